//! The files that the inputs stand for. A missing one is found here, before any work is done.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use crate::base::{Error, Result, literal, os};
use crate::batch::NULL_PARTITION;
use crate::input::Input;

/// The files beside a Hugging Face dataset's Arrow or Parquet files that hold no rows.
const DATASET_METADATA: [&str; 4] =
    ["dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"];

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

/// Adds a notice for each file of a folder that is skipped.
pub(crate) fn list<'a>(
    inputs: Vec<Input<'a>>,
    notices: &mut Vec<String>,
) -> Result<Vec<Source<'a>>> {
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

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::io("open it", error).in_file(&path.display().to_string())
}

fn files_under(folder: &Path, notices: &mut Vec<String>) -> Result<Vec<Source<'static>>> {
    // A partition of a table is no safer to read than the table.
    let mut inner = fs::canonicalize(folder).map_err(|error| unreadable(folder, error))?;
    let is_inner = |name: &std::ffi::OsStr| name == "data" || name.to_string_lossy().contains('=');
    while inner.file_name().is_some_and(is_inner) && inner.pop() {
        refuse_table_format(&inner)?;
    }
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
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry.map_err(failed)?;
        if entry.file_type().is_dir() {
            refuse_table_format(entry.path())?;
        } else if is_documentation(entry.path()) {
            notices.push(format!(
                "skipped {}, which describes the dataset",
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
    if sources.is_empty() {
        let error = Error::data("the folder holds no file")
            .help("names that begin with . or _ are passed over; name such files one by one");
        return Err(error.in_file(&folder.display().to_string()));
    }
    Ok(sources)
}

/// Refuses a table whose files still hold rows that its log has deleted.
fn refuse_table_format(folder: &Path) -> Result<()> {
    let is_iceberg = || {
        let mut entries = fs::read_dir(folder.join("metadata")).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().contains(".metadata.json"))
    };
    let (format, in_python) = if folder.join("_delta_log").is_dir() {
        ("Delta", "DeltaTable(path).to_pyarrow_dataset()")
    } else if is_iceberg() {
        ("Iceberg", "table.scan().to_arrow_batch_reader()")
    } else if folder.join(".hoodie").is_dir() {
        ("Hudi", "pyarrow.Table.from_batches(table.read_snapshot())")
    } else {
        return Ok(());
    };
    let spark = format!("spark.read.format(\"{}\").load(path)", format.to_lowercase());
    Err(Error::data(format!(
        "this folder is a table in the {format} format, whose files may hold deleted rows"
    ))
    .in_file(&folder.display().to_string())
    .help(format!("in Python, call flipgame.analyze({in_python})"))
    .or_help(&format!("in Spark flipgame.spark.analyze({spark})")))
}

/// Whether a file is a README, a licence, or the metadata of a Hugging Face dataset.
fn is_documentation(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
    let is_prose = ["", "md", "txt", "rst"].contains(&ending);
    // Any program might call its rows state.json, so that name counts only beside the others.
    let is_saved_dataset =
        || name != "state.json" || path.with_file_name("dataset_info.json").exists();
    (is_prose && ["readme", "license", "licence", "copying"].contains(&stem))
        || (DATASET_METADATA.contains(&&name[..]) && is_saved_dataset())
}

fn partition(folder: &str) -> Option<(String, Option<String>)> {
    let (name, value) = folder.split_once('=').filter(|(name, _)| !name.is_empty())?;
    let decoded = |text: &str| {
        percent_encoding::percent_decode_str(text).decode_utf8().map_or(text.into(), String::from)
    };
    Some((decoded(name), (value != NULL_PARTITION).then(|| decoded(value))))
}
