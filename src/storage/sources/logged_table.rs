//! Folders whose files are not simply their rows: a log or a mark says which of them count.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::Error;
use crate::storage::extensions::is_partition_folder;
use crate::storage::parts::reading::{is_finished, is_own_folder};

pub(crate) struct LoggedTable {
    root: PathBuf,
    log: Log,
}

#[derive(Clone, Copy)]
enum Log {
    /// A table whose Parquet files still hold deleted rows: its format, and the Python expression
    /// that gives its true rows.
    OfRows(&'static str, &'static str),
    /// The output of Spark's streaming, whose failed tasks leave files behind.
    SparkSink,
    /// Databricks marks which files each write has added and removed.
    CommitMarks,
    /// A folder of our own parts without `_SUCCESS`.
    Unfinished,
}

impl LoggedTable {
    /// The table whose root is this folder.
    pub(crate) fn at(folder: &Path) -> Option<Self> {
        let log =
            Self::log_of_whole(folder).or(has_commit_marks(folder).then_some(Log::CommitMarks));
        Some(Self { root: folder.into(), log: log? })
    }

    /// A log that also applies to the folders inside this one.
    fn log_of_whole(folder: &Path) -> Option<Log> {
        Some(if folder.join("_delta_log").is_dir() {
            Log::OfRows("Delta", "DeltaTable(path).scan()")
        } else if is_iceberg_metadata(&folder.join("metadata")) {
            Log::OfRows("Iceberg", "table.scan().to_arrow_batch_reader()")
        } else if folder.join(".hoodie").is_dir() {
            Log::OfRows("Hudi", "pyarrow.Table.from_batches(table.read())")
        } else if folder.join("_spark_metadata").is_dir() {
            Log::SparkSink
        } else if is_own_folder(folder) && !is_finished(folder) {
            Log::Unfinished
        } else {
            return None;
        })
    }

    /// The Delta, Iceberg or Hudi table that a path is in. The folders between need not be named
    /// `name=value`: Hudi names them by the value alone, and Delta and Iceberg may use random
    /// names.
    pub(crate) fn with_deleted_rows_around(path: &Path) -> Option<Self> {
        for root in fs::canonicalize(path).ok()?.ancestors().skip(1) {
            if let Some(log @ Log::OfRows(..)) = Self::log_of_whole(root) {
                return Some(Self { root: root.into(), log });
            }
        }
        None
    }

    /// The table of which this folder is a `name=value` partition.
    pub(crate) fn above_partition(folder: &Path) -> Option<Self> {
        let folder = fs::canonicalize(folder).ok()?;
        let root = folder.ancestors().find(|path| !is_partition_folder(path))?;
        Some(Self { root: root.into(), log: Self::log_of_whole(root)? })
    }

    pub(crate) fn refusal(&self) -> Error {
        let in_spark = |format: &str| {
            format!(
                "in Spark, call flipgame.spark.analyze(spark.read.format(\"{format}\").load(path))"
            )
        };
        let error = match self.log {
            Log::OfRows(format, rows_in_python) => Error::data(format!(
                "this folder is a table in the {format} format, whose files may hold deleted rows"
            ))
            .help(format!("in Python, call flipgame.analyze({rows_in_python})"))
            .or_help(&in_spark(&format.to_lowercase())),
            Log::SparkSink => Error::data(
                "this folder is a Spark streaming sink, and only _spark_metadata says which files count",
            )
            .help(in_spark("parquet")),
            Log::CommitMarks => Error::data(
                "this folder has _started_ or _committed_ marks, and only they say which files count",
            )
            .help(in_spark("parquet")),
            Log::Unfinished => Error::data(
                "this folder has no _SUCCESS, so the job that wrote it has not finished and rows may be missing",
            )
            .help("run that job again, with `resume`"),
        };
        error
            .in_file(&self.root.display().to_string())
            .and_help("`raw_files` reads the files anyway")
    }
}

fn has_name(folder: &Path, fits: impl Fn(&str) -> bool) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| fits(&entry.file_name().to_string_lossy()))
}

fn has_commit_marks(folder: &Path) -> bool {
    has_name(folder, |name| name.starts_with("_started_") || name.starts_with("_committed_"))
}

/// Iceberg numbers its versions, as in `v3.metadata.json` or `00003-UUID.gz.metadata.json`.
pub(crate) fn is_iceberg_metadata(folder: &Path) -> bool {
    folder.ends_with("metadata")
        && has_name(folder, |name| {
            let is_numbered =
                name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
            is_numbered && name.contains(".metadata.json")
        })
}
