//! What makes an input the same as one that an earlier job wrote parts for.

use std::fs::Metadata;
use std::io;
use std::path::{Component, Path, PathBuf};

use super::content::stamp_of;
use crate::base::fnv_hash;
use crate::storage::extensions::names_in_other_forms;

/// Where the rows of some parts come from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// A regular file as the user named it, and its stamp from before it was opened.
    File(PathBuf, u64),
    /// A description of a job that gives the same rows each time, such as `generate` with a seed.
    Recipe(String),
    /// Standard input, a pipe or a table in memory. It is never the same as an earlier one.
    Stream,
}

impl Origin {
    pub(crate) fn of_file(path: &Path, metadata: &Metadata) -> Self {
        Self::File(path.into(), stamp_of(metadata))
    }
}

/// An input that gets parts of its own.
#[derive(Clone)]
pub(crate) struct PartSource {
    pub(crate) origin: Origin,
    /// Changes whenever its parts would. `None` if `resume` can never keep them.
    pub(crate) fingerprint: Option<u64>,
    /// The fingerprint that a receipt of version 2 has for it, if the input is unchanged.
    pub(crate) fingerprint_of_version_2: Option<u64>,
}

/// How a folder knows an input.
pub(super) struct InputName {
    pub(super) id: u64,
    /// The text that the names of its parts are made from.
    pub(super) label: String,
    /// The ids that a receipt of version 1 may have for it.
    pub(super) ids_of_version_1: Vec<u64>,
}

impl InputName {
    /// A file is known by its path from the folder, with links followed. So its spelling does not
    /// matter, and neither does moving the two together. `root` must be canonical.
    pub(super) fn of_file(path: &Path, root: &Path) -> io::Result<Self> {
        let label = relative_path(root, &path.canonicalize()?);
        // Version 1 hashed the name as it was typed.
        let typed = path.display().to_string();
        let bare = typed.trim_start_matches("./");
        let spellings = [bare.to_string(), format!("./{bare}"), typed.clone()];
        Ok(Self {
            id: fnv_hash(label.bytes()),
            label,
            ids_of_version_1: spellings.map(|spelling| fnv_hash(spelling.bytes())).into(),
        })
    }

    /// The ids of the same file in other formats and compressions.
    pub(super) fn ids_in_other_forms(&self) -> impl Iterator<Item = u64> {
        names_in_other_forms(&self.label).into_iter().map(|label| fnv_hash(label.bytes()))
    }

    pub(super) fn of_recipe(recipe: &str) -> Self {
        Self { id: fnv_hash(recipe.bytes()), label: String::new(), ids_of_version_1: Vec::new() }
    }

    /// The stream with this number. Its parts sort after those of the streams before it.
    pub(super) fn of_stream(number: u64) -> Self {
        let label = format!("stream {number:06}");
        Self { id: fnv_hash(label.bytes()), label, ids_of_version_1: Vec::new() }
    }
}

/// The path from a folder to a file, with `/` between its steps on every system.
fn relative_path(folder: &Path, file: &Path) -> String {
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let down = file.components().skip(shared);
    let mut steps = Vec::new();
    for step in up.chain(down).map(Component::as_os_str) {
        // Escaping keeps two names apart that differ only in bytes which are not UTF-8.
        let escaped = || step.as_encoded_bytes().escape_ascii().to_string();
        steps.push(step.to_str().map_or_else(escaped, String::from));
    }
    steps.join("/")
}
