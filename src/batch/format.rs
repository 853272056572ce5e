//! File formats, and how a file's name tells them.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// The folder name that stands for a null partition value, as Hive and Spark write it.
pub(crate) const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// A format of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Comma-separated values. As input, any common separator.
    #[default]
    Csv,
    /// Tab-separated values, quoted as CSV is.
    Tsv,
    /// JSON Lines: one object a line. As input, a JSON array too.
    Jsonl,
    /// Apache Parquet. It needs the cargo feature `parquet`, which is on by default.
    Parquet,
    /// A page with charts. It is for `summarize`, `census`, `values` and the scores of `grade`.
    Html,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
}

/// What the endings of a name such as `boards.tsv.gz` say.
#[derive(Clone, Debug, Default)]
pub(crate) struct Endings {
    /// The ending before that of the compression, in lower case.
    pub(crate) extension: String,
    pub(crate) compression: Option<Compression>,
}

impl Endings {
    pub(crate) fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (name, compression) = match name.rsplit_once('.') {
            Some((rest, "gz")) => (rest, Some(Compression::Gzip)),
            Some((rest, "zst" | "zstd")) => (rest, Some(Compression::Zstd)),
            _ => (&name[..], None),
        };
        Self { extension: name.rsplit_once('.').map_or("", |parts| parts.1).into(), compression }
    }

    pub(crate) fn format(&self) -> Option<Format> {
        match &self.extension[..] {
            "csv" => Some(Format::Csv),
            "tsv" | "tab" => Some(Format::Tsv),
            "jsonl" | "ndjson" | "json" => Some(Format::Jsonl),
            "parquet" | "pq" => Some(Format::Parquet),
            "html" | "htm" => Some(Format::Html),
            _ => None,
        }
    }
}

#[cfg(not(feature = "parquet"))]
pub(crate) fn built_without_parquet() -> crate::Error {
    crate::Error::usage("this build of flipgame has no Parquet support")
        .help("install it with its default features")
}
