//! The files that the inputs stand for. A missing one is found here, before any work is done.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::hugging_face;
use super::logged_table::LoggedTable;
use crate::base::{Error, Result, literal, os};
use crate::batch::{Endings, Format, NULL_PARTITION};
use crate::input::Input;

/// One input: a file or a stream, and never a folder.
pub(crate) struct Source<'a> {
    pub(crate) input: Input<'a>,
    /// Its name in messages. That of a reader or a table in memory is empty.
    pub(crate) name: String,
    /// `None` unless it is a regular file.
    pub(crate) metadata: Option<Metadata>,
    /// The `name=value` folders on the way to it.
    pub(in crate::input) partitions: Vec<(String, Option<String>)>,
}

impl Source<'_> {
    pub(crate) fn is_path(&self) -> bool {
        matches!(self.input, Input::Path(_))
    }
}

/// Adds a notice for each file of a folder that is skipped, and for each table read without its log.
pub(crate) fn list<'a>(
    inputs: Vec<Input<'a>>,
    notices: &mut Vec<String>,
) -> Result<Vec<Source<'a>>> {
    if inputs.iter().filter(|input| matches!(input, Input::Stdin)).count() > 1 {
        return Err(Error::usage("standard input is named twice").help("give - once"));
    }
    notices.extend(notices_of_tables(&inputs));
    let mut sources = Vec::new();
    for input in inputs {
        let (name, metadata) = match &input {
            Input::Path(path) => (
                path.display().to_string(),
                Some(fs::metadata(path).map_err(|error| unreadable(path, error))?),
            ),
            Input::Stdin => (
                "standard input".into(),
                os::duplicate(&io::stdin()).and_then(|file| file.metadata()).ok(),
            ),
            _ => (String::new(), None),
        };
        match &input {
            Input::Path(folder) if metadata.as_ref().is_some_and(Metadata::is_dir) => {
                sources.extend(files_under(folder, notices)?)
            }
            _ => sources.push(Source {
                input,
                name,
                metadata: metadata.filter(Metadata::is_file),
                partitions: Vec::new(),
            }),
        }
    }
    Ok(sources)
}

/// A notice for each Delta, Iceberg or Hudi table whose files are named one by one. They are not
/// refused, since the table's own library may have listed the live ones. But a shell's `*` also
/// lists those with deleted rows.
fn notices_of_tables(inputs: &[Input]) -> Vec<String> {
    let (mut folders, mut notices) = (FxHashSet::default(), Vec::new());
    for input in inputs {
        if let Input::Path(path) = input
            && has_parquet_name(path)
            && folders.insert(path.parent())
            && let Some(notice) = LoggedTable::around(path).map(|table| table.notice())
            && !notices.contains(&notice)
        {
            notices.push(notice);
        }
    }
    notices
}

fn has_parquet_name(path: &Path) -> bool {
    Endings::of(path).format() == Some(Format::Parquet)
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::io("open it", error).in_file(&path.display().to_string())
}

fn files_under(folder: &Path, notices: &mut Vec<String>) -> Result<Vec<Source<'static>>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_partition =
            entry.file_type().is_dir() && name.starts_with('_') && name.contains('=');
        entry.depth() == 0 || is_partition || !name.starts_with(['.', '_'])
    };
    let failed = |error: walkdir::Error| {
        let path = error.path().unwrap_or(folder).to_owned();
        unreadable(&path, error.into())
    };
    let (mut sources, mut leftovers) = (Vec::new(), FxHashSet::default());
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry.map_err(failed)?;
        if entry.file_type().is_dir() {
            if let Some(table) = LoggedTable::at(entry.path()) {
                return Err(table.refusal());
            }
            leftovers.extend(hugging_face::leftovers(entry.path())?);
        } else if is_readme_or_licence(entry.path()) || hugging_face::is_metadata(entry.path()) {
            notices.push(format!(
                "skipped {}, which describes the dataset",
                literal(entry.path().display())
            ));
        } else if leftovers.contains(entry.path()) {
            notices.push(format!(
                "skipped {}, which is no part of the Hugging Face dataset beside it",
                literal(entry.path().display())
            ));
        } else if entry.file_type().is_file() {
            let between = entry.path().parent().and_then(|parent| parent.strip_prefix(folder).ok());
            sources.push(Source {
                name: entry.path().display().to_string(),
                metadata: Some(entry.metadata().map_err(failed)?),
                partitions: between
                    .into_iter()
                    .flatten()
                    .filter_map(|name| partition(&name.to_string_lossy()))
                    .collect(),
                input: Input::Path(entry.into_path()),
            });
        }
    }
    // A partition of a table is no safer to read than the table.
    if sources.iter().any(|source| has_parquet_name(Path::new(&source.name)))
        && let Some(table) = LoggedTable::around(folder)
    {
        return Err(table.refusal());
    }
    if sources.is_empty() {
        let error = Error::data("the folder holds no file")
            .help("names that begin with . or _ are passed over; name such files one by one");
        return Err(error.in_file(&folder.display().to_string()));
    }
    Ok(sources)
}

fn is_readme_or_licence(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
    ["readme", "license", "licence", "copying"].contains(&stem)
        && ["", "md", "txt", "rst"].contains(&ending)
}

/// The name and the value in a folder's name such as `day=1`.
fn partition(folder: &str) -> Option<(String, Option<String>)> {
    let (name, value) = folder.split_once('=').filter(|(name, _)| !name.is_empty())?;
    let decoded = |text: &str| {
        percent_encoding::percent_decode_str(text).decode_utf8().map_or(text.into(), String::from)
    };
    Some((decoded(name), (value != NULL_PARTITION).then(|| decoded(value))))
}
