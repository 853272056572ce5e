//! Lists the files that the inputs name. A missing one is found here, before any work is done.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::{DirEntry, WalkDir};

use super::hugging_face;
use super::input::Input;
use super::logged_table::{LoggedTable, is_iceberg_metadata};
use crate::base::{Error, Result, literal, os};
use crate::storage::extensions::{Extensions, NULL_PARTITION};
use crate::storage::identity::{Identity, folder_of};
use crate::storage::parts::origin::Origin;
use crate::storage::parts::reading::{
    check_parts, finish_commit, is_finished, is_own_folder, own_folder_around,
};
use crate::storage::parts::receipt::id_of_part;
use crate::storage::summary_mark::is_summary_file;

/// The options that decide which files a job reads.
#[derive(Clone, Copy, Default)]
pub(crate) struct ListingRules {
    /// Whether files are read as they are, whatever a log or a receipt says about them.
    pub(crate) reads_raw_files: bool,
    /// Whether the user has named the format, so that a file's extension does not matter.
    pub(crate) knows_format: bool,
    pub(crate) is_dry_run: bool,
}

/// One input: a file or a stream, and never a folder.
pub(crate) struct Source<'a> {
    pub(crate) input: Input<'a>,
    /// Its name in messages. That of a reader or a table in memory is empty.
    pub(crate) name: String,
    /// `None` unless it is a regular file.
    pub(crate) metadata: Option<Metadata>,
    /// The `name=value` folders in its path.
    pub(crate) partitions: Vec<(String, Option<String>)>,
    /// Why it is a bad file, if its name alone says so.
    pub(crate) refusal: Option<Error>,
}

impl Source<'_> {
    /// Its path if it is a regular file, which can be opened twice.
    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.input {
            Input::Path(path) if self.metadata.is_some() => Some(path),
            _ => None,
        }
    }

    pub(crate) fn origin(&self) -> Origin {
        match (self.path(), &self.metadata) {
            (Some(path), Some(metadata)) => Origin::of_file(path, metadata),
            _ => Origin::Stream,
        }
    }

    fn identity(&self) -> Option<Identity> {
        Identity::of_open(self.metadata.as_ref()?).or_else(|| Identity::of(self.path()?))
    }
}

/// Adds a notice for each file of a folder that is skipped.
pub(crate) fn list_sources<'a>(
    inputs: Vec<Input<'a>>,
    rules: ListingRules,
    notices: &mut Vec<String>,
) -> Result<Vec<Source<'a>>> {
    if inputs.iter().filter(|input| matches!(input, Input::Stdin)).count() > 1 {
        return Err(Error::usage("standard input is named twice").help("give - once"));
    }
    if !rules.reads_raw_files {
        check_named_parts(&inputs)?;
    }
    let mut sources = Vec::new();
    for input in inputs {
        let mut partitions = Vec::new();
        let (name, metadata) = match &input {
            Input::Path(path) => {
                let metadata = fs::metadata(path).map_err(|error| unreadable(path, error))?;
                if metadata.is_dir() {
                    sources.extend(sources_in(path, rules, notices)?);
                    continue;
                }
                partitions = partitions_in(path);
                (path.display().to_string(), Some(metadata))
            }
            Input::Stdin => {
                let metadata = os::duplicate(&io::stdin()).and_then(|file| file.metadata());
                ("standard input".into(), metadata.ok())
            }
            _ => (String::new(), None),
        };
        let metadata = metadata.filter(Metadata::is_file);
        sources.push(Source { input, name, metadata, partitions, refusal: None });
    }
    refuse_repeats(&sources)?;
    if !rules.reads_raw_files {
        refuse_files_of_tables(&sources)?;
    }
    Ok(sources)
}

/// Checks the parts of ours that are named one by one, as by a shell's glob, against their
/// receipts.
fn check_named_parts(inputs: &[Input]) -> Result<()> {
    let mut ids_by_folder = BTreeMap::<&Path, FxHashSet<u64>>::new();
    for input in inputs {
        if let Input::Path(path) = input
            && let Some(id) = id_of_part(&path.file_name().unwrap_or_default().to_string_lossy())
        {
            ids_by_folder.entry(folder_of(path)).or_default().insert(id);
        }
    }
    let mut ids_by_root = BTreeMap::<PathBuf, FxHashSet<u64>>::new();
    for (folder, ids) in ids_by_folder {
        if let Some(root) = own_folder_around(folder) {
            ids_by_root.entry(root).or_default().extend(ids);
        }
    }
    ids_by_root.iter().try_for_each(|(root, ids)| check_parts(root, |id| ids.contains(&id)))
}

/// Refuses a file that would be read twice, under whatever names.
fn refuse_repeats(sources: &[Source]) -> Result<()> {
    let mut first_names = FxHashMap::default();
    for source in sources {
        let Some(identity) = source.identity() else { continue };
        if let Some(first) = first_names.insert(identity, &source.name) {
            let cause = format!("this file is named twice, first as {}", literal(first));
            return Err(Error::usage(cause).in_file(&source.name).help("name it once"));
        }
    }
    Ok(())
}

/// Refuses the Parquet files of a Delta, Iceberg or Hudi table, however they were named.
fn refuse_files_of_tables(sources: &[Source]) -> Result<()> {
    let mut seen_folders = FxHashSet::default();
    for path in sources.iter().filter_map(Source::path) {
        if ["parquet", "pq"].contains(&&Extensions::of(path).extension[..])
            && (seen_folders.insert(path.parent()) || path.is_symlink())
            && let Some(table) = LoggedTable::with_deleted_rows_around(path)
        {
            return Err(table.refusal());
        }
    }
    Ok(())
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::io("open it", error).in_file(&path.display().to_string())
}

/// Whether an entry of a folder may hold rows. The others are skipped without a notice.
fn is_visible(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if entry.depth() == 0 {
        true
    } else if !entry.file_type().is_dir() {
        !name.starts_with(['.', '_'])
    } else if name.starts_with('_') {
        name.contains('=')
    } else {
        !name.starts_with('.') && name != "lost+found" && !is_iceberg_metadata(entry.path())
    }
}

/// The inputs in a folder. A finished folder of ours without parts is an empty input.
fn sources_in(
    folder: &Path,
    rules: ListingRules,
    notices: &mut Vec<String>,
) -> Result<Vec<Source<'static>>> {
    let around = own_folder_around(folder).filter(|_| !is_own_folder(folder));
    if let Some(root) = around.filter(|_| !rules.reads_raw_files) {
        finish_commit(&root, rules.is_dry_run)?;
        if is_finished(&root) {
            check_parts(&root, |_| true)?;
        }
    }
    let sources = files_under(folder, rules, notices)?;
    if !rules.reads_raw_files {
        refuse_converted_parts(&sources)?;
    }
    if !sources.is_empty() {
        return Ok(sources);
    }
    let name = folder.display().to_string();
    if is_own_folder(folder) && is_finished(folder) {
        let input = Input::Reader(Box::new(io::empty()));
        return Ok(vec![Source {
            input,
            name,
            metadata: None,
            partitions: Vec::new(),
            refusal: None,
        }]);
    }
    Err(Error::data("the folder holds no file")
        .in_file(&name)
        .help("names that begin with . or _ are skipped; name such files one by one"))
}

fn files_under(
    folder: &Path,
    rules: ListingRules,
    notices: &mut Vec<String>,
) -> Result<Vec<Source<'static>>> {
    let (reads_raw_files, earlier_notices) = (rules.reads_raw_files, notices.len());
    let failed = |error: walkdir::Error| {
        let path = error.path().unwrap_or(folder).to_owned();
        unreadable(&path, error.into())
    };
    let refuse = |table: Option<LoggedTable>| match table {
        Some(table) if !reads_raw_files => Err(table.refusal()),
        _ => Ok(()),
    };
    let (mut sources, mut leftovers) = (Vec::new(), FxHashSet::default());
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(failed)?;
        let path = entry.path();
        let mut skip = |why: &str| {
            notices.push(format!("skipped {}, which {why}", literal(path.display())));
        };
        if entry.file_type().is_dir() {
            let is_checked = is_own_folder(path) && !reads_raw_files;
            if is_checked && finish_commit(path, rules.is_dry_run)? {
                // The walk has listed this folder as it was before.
                notices.truncate(earlier_notices);
                return files_under(folder, rules, notices);
            }
            refuse(LoggedTable::at(path))?;
            if is_checked {
                check_parts(path, |_| true)?;
            }
            leftovers.extend(hugging_face::leftovers(path)?);
        } else if describes_dataset(path) {
            skip("describes the dataset");
        } else if is_left_by_another_program(path) {
            skip("is a backup or a file of the system");
        } else if leftovers.contains(path) {
            skip("is not part of the Hugging Face dataset beside it");
        } else if entry.file_type().is_file() {
            sources.push(Source {
                name: path.display().to_string(),
                metadata: Some(entry.metadata().map_err(failed)?),
                partitions: partitions_in(path),
                refusal: unknown_extension(path).filter(|_| !rules.knows_format),
                input: Input::Path(entry.into_path()),
            });
        }
    }
    refuse(LoggedTable::above_partition(folder))?;
    Ok(sources)
}

/// The error for a file in a folder that may be anything, such as an unfinished download.
fn unknown_extension(path: &Path) -> Option<Error> {
    let extensions = Extensions::of(path);
    if extensions.are_readable() {
        return None;
    }
    let cause =
        format!(".{} is not the extension of a known format", literal(&extensions.extension));
    Some(
        Error::data(cause)
            .help("read it with `input_format`, or leave it out with `bad_files=skip`"),
    )
}

/// Refuses a part of ours that is beside a copy in another format, which would double its rows.
fn refuse_converted_parts(sources: &[Source]) -> Result<()> {
    let mut first_names = FxHashMap::default();
    for path in sources.iter().filter_map(Source::path) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(id) = id_of_part(&name) else { continue };
        if let Some(first) = first_names.insert((path.parent(), id), path) {
            return Err(Error::data(format!(
                "it holds the same rows as {}",
                literal(first.display())
            ))
            .in_file(&path.display().to_string())
            .help("move one of the two out of the folder, or name the files that you mean"));
        }
    }
    Ok(())
}

/// A README, a licence, the notes of a Hugging Face dataset, or the summary of one of our jobs.
fn describes_dataset(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
    let is_readme_or_licence = ["readme", "license", "licence", "copying"].contains(&stem)
        && ["", "md", "txt", "rst"].contains(&ending);
    is_readme_or_licence
        || hugging_face::is_metadata(path)
        || (ending.ends_with("json") && is_summary_file(path))
}

fn is_left_by_another_program(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with('~') || name.ends_with(".bak") || name == "thumbs.db" || name == "desktop.ini"
}

/// The names and the values of the folders such as `day=1` in a file's path, as it was typed.
fn partitions_in(file: &Path) -> Vec<(String, Option<String>)> {
    let decoded = |text: &str| {
        percent_encoding::percent_decode_str(text).decode_utf8().map_or(text.into(), String::from)
    };
    let mut folders = Vec::new();
    for step in folder_of(file).components() {
        match step {
            Component::Normal(name) => folders.push(name.to_string_lossy()),
            Component::ParentDir => _ = folders.pop(),
            _ => {}
        }
    }
    let mut partitions = Vec::new();
    for folder in folders {
        if let Some((name, value)) = folder.split_once('=')
            && !name.is_empty()
        {
            partitions.push((decoded(name), (value != NULL_PARTITION).then(|| decoded(value))));
        }
    }
    partitions
}
