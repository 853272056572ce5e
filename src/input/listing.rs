//! The files that the inputs stand for. A missing one is found here, before any work is done.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use super::options::Input;
use crate::base::{Error, Result, os};

/// An input that is no folder.
pub(crate) struct Source<'a> {
    pub(crate) input: Input<'a>,
    /// For messages. It may be empty.
    pub(crate) name: String,
    /// If it is a regular file.
    pub(crate) metadata: Option<Metadata>,
    /// The `name=value` folders on the way to it.
    pub(super) partitions: Vec<(String, Option<String>)>,
}

pub(crate) fn list(inputs: Vec<Input>) -> Result<Vec<Source>> {
    if inputs.iter().filter(|input| matches!(input, Input::Stdin)).count() > 1 {
        return Err(Error::usage("standard input is named twice").help("give - once"));
    }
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
                sources.extend(files_under(folder)?)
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

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::io("open it", error).in_file(&path.display().to_string())
}

fn files_under(folder: &Path) -> Result<Vec<Source<'static>>> {
    let is_data = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['.', '_'])
    };
    let failed = |error: walkdir::Error| {
        let path = error.path().unwrap_or(folder).to_owned();
        unreadable(&path, error.into())
    };
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_data)
    {
        let entry = entry.map_err(failed)?;
        if entry.file_type().is_file() {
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
    if sources.is_empty() {
        let error = Error::data("the folder holds no file")
            .help("names that begin with . or _ are passed over; name such files one by one");
        return Err(error.in_file(&folder.display().to_string()));
    }
    Ok(sources)
}

fn partition(folder: &str) -> Option<(String, Option<String>)> {
    let (name, value) = folder.split_once('=').filter(|(name, _)| !name.is_empty())?;
    let decoded = |text: &str| {
        percent_encoding::percent_decode_str(text).decode_utf8().map_or(text.into(), String::from)
    };
    Some((decoded(name), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value))))
}
