//! The files that the inputs stand for. A missing one is found here, before any work is done.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::{DirEntry, WalkDir};

use super::hugging_face;
use super::input::Input;
use super::logged_table::{LoggedTable, is_iceberg_metadata};
use crate::base::{Error, Result, literal, os};
use crate::storage::endings::{Endings, NULL_PARTITION};
use crate::storage::identity::Identity;
use crate::storage::parts::origin::Origin;
use crate::storage::parts::receipt::id_of_part;
use crate::storage::summary_mark::is_summary_file;

/// One input: a file or a stream, and never a folder.
pub(crate) struct Source<'a> {
    pub(crate) input: Input<'a>,
    /// Its name in messages. That of a reader or a table in memory is empty.
    pub(crate) name: String,
    /// `None` unless it is a regular file.
    pub(crate) metadata: Option<Metadata>,
    /// The `name=value` folders on the way to it.
    pub(crate) partitions: Vec<(String, Option<String>)>,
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
        self.path().map_or(Origin::Stream, |path| Origin::File(path.into()))
    }

    fn identity(&self) -> Option<Identity> {
        Identity::of_open(self.metadata.as_ref()?).or_else(|| Identity::of(self.path()?))
    }
}

/// Adds a notice for each file of a folder that is skipped.
pub(crate) fn list_sources<'a>(
    inputs: Vec<Input<'a>>,
    reads_raw_files: bool,
    notices: &mut Vec<String>,
) -> Result<Vec<Source<'a>>> {
    if inputs.iter().filter(|input| matches!(input, Input::Stdin)).count() > 1 {
        return Err(Error::usage("standard input is named twice").help("give - once"));
    }
    let mut sources = Vec::new();
    for input in inputs {
        let (name, metadata) = match &input {
            Input::Path(path) => {
                let metadata = fs::metadata(path).map_err(|error| unreadable(path, error))?;
                if metadata.is_dir() {
                    sources.extend(files_under(path, reads_raw_files, notices)?);
                    continue;
                }
                (path.display().to_string(), Some(metadata))
            }
            Input::Stdin => {
                let metadata = os::duplicate(&io::stdin()).and_then(|file| file.metadata());
                ("standard input".into(), metadata.ok())
            }
            _ => (String::new(), None),
        };
        let metadata = metadata.filter(Metadata::is_file);
        sources.push(Source { input, name, metadata, partitions: Vec::new() });
    }
    refuse_repeats(&sources)?;
    if !reads_raw_files {
        refuse_files_of_tables(&sources)?;
    }
    Ok(sources)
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
        if ["parquet", "pq"].contains(&&Endings::of(path).extension[..])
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

/// Whether an entry of a folder may hold rows. The others are passed over without a notice.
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

fn files_under(
    folder: &Path,
    reads_raw_files: bool,
    notices: &mut Vec<String>,
) -> Result<Vec<Source<'static>>> {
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
            refuse(LoggedTable::at(path))?;
            leftovers.extend(hugging_face::leftovers(path)?);
        } else if describes_dataset(path) {
            skip("describes the dataset");
        } else if is_left_by_another_program(path) {
            skip("is a backup or a file of the system");
        } else if leftovers.contains(path) {
            skip("is no part of the Hugging Face dataset beside it");
        } else if entry.file_type().is_file() {
            sources.push(Source {
                name: path.display().to_string(),
                metadata: Some(entry.metadata().map_err(failed)?),
                partitions: partitions_between(folder, path),
                input: Input::Path(entry.into_path()),
            });
        }
    }
    refuse(LoggedTable::above_partition(folder))?;
    if !reads_raw_files {
        refuse_converted_parts(&sources)?;
    }
    if sources.is_empty() {
        let error = Error::data("the folder holds no file")
            .help("names that begin with . or _ are passed over; name such files one by one");
        return Err(error.in_file(&folder.display().to_string()));
    }
    Ok(sources)
}

/// Refuses a part of ours that lies beside a copy in another format, which would double its rows.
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

/// The names and the values of the folders such as `day=1` on the way from `folder` to `file`.
fn partitions_between(folder: &Path, file: &Path) -> Vec<(String, Option<String>)> {
    let decoded = |text: &str| {
        percent_encoding::percent_decode_str(text).decode_utf8().map_or(text.into(), String::from)
    };
    let between = file.parent().and_then(|parent| parent.strip_prefix(folder).ok());
    let mut partitions = Vec::new();
    for step in between.into_iter().flatten() {
        if let Some((name, value)) = step.to_string_lossy().split_once('=')
            && !name.is_empty()
        {
            partitions.push((decoded(name), (value != NULL_PARTITION).then(|| decoded(value))));
        }
    }
    partitions
}
