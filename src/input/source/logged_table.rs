//! Delta, Iceberg and Hudi tables. A log says which of their rows count, and the Parquet files
//! still hold the others.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::{Error, literal};

pub(super) struct LoggedTable {
    root: PathBuf,
    format: &'static str,
    /// The Python expression that gives the table's true rows.
    rows_in_python: &'static str,
}

impl LoggedTable {
    /// The table whose root is this folder.
    pub(super) fn at(folder: &Path) -> Option<Self> {
        let (format, rows_in_python) = if folder.join("_delta_log").is_dir() {
            ("Delta", "DeltaTable(path).scan()")
        } else if has_iceberg_metadata(folder) {
            ("Iceberg", "table.scan().to_arrow_batch_reader()")
        } else if folder.join(".hoodie").is_dir() {
            ("Hudi", "pyarrow.Table.from_batches(table.read())")
        } else {
            return None;
        };
        Some(Self { root: folder.into(), format, rows_in_python })
    }

    /// The table that a path lies in. The folders between need not be named `name=value`: Hudi
    /// names them by the value alone, and Delta and Iceberg may use random names.
    pub(super) fn around(path: &Path) -> Option<Self> {
        fs::canonicalize(path).ok()?.ancestors().skip(1).find_map(Self::at)
    }

    pub(super) fn refusal(&self) -> Error {
        let Self { root, format, rows_in_python } = self;
        let rows_in_spark = format!("spark.read.format(\"{}\").load(path)", format.to_lowercase());
        Error::data(format!(
            "this folder is a table in the {format} format, whose files may hold deleted rows"
        ))
        .in_file(&root.display().to_string())
        .help(format!("in Python, call flipgame.analyze({rows_in_python})"))
        .or_help(&format!("in Spark flipgame.spark.analyze({rows_in_spark})"))
    }

    pub(super) fn notice(&self) -> String {
        format!(
            "the files of the {} table {} are read without its log, so deleted rows are read too",
            self.format,
            literal(self.root.display())
        )
    }
}

/// Iceberg numbers its versions, as in `v3.metadata.json` or `00003-UUID.gz.metadata.json`.
fn has_iceberg_metadata(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder.join("metadata")).into_iter().flatten().flatten();
    entries.any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_numbered = name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        is_numbered && name.contains(".metadata.json")
    })
}
