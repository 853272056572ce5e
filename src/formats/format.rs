//! The formats, and what the rest of the program has to know about each.

use serde::{Deserialize, Serialize};

use crate::storage::Extensions;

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
    /// A page with charts. Only the commands that make a small table write one.
    Html,
}

impl Format {
    /// Its file extensions, the usual one first.
    pub(crate) fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Csv => &["csv"],
            Self::Tsv => &["tsv", "tab"],
            Self::Jsonl => &["jsonl", "ndjson", "json"],
            Self::Parquet => &["parquet", "pq"],
            Self::Html => &["html", "htm"],
        }
    }

    pub(crate) fn named_by(extensions: &Extensions) -> Option<Self> {
        let mut formats = <Self as clap::ValueEnum>::value_variants().iter().copied();
        formats.find(|format| format.extensions().contains(&&extensions.extension[..]))
    }

    /// Whether it is binary and compressed inside, and keeps the types of carried columns.
    pub(crate) fn is_typed(self) -> bool {
        self == Self::Parquet
    }

    /// Whether a spreadsheet opens it.
    pub(crate) fn is_delimited(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use clap::ValueEnum;

    use super::*;

    /// `storage` may not import the formats, so it has its own list of their extensions.
    #[test]
    fn a_folder_is_read_for_the_extensions_of_every_format_but_html() {
        for &format in Format::value_variants() {
            for extension in format.extensions() {
                let name = format!("boards.{extension}");
                let is_read = Extensions::of(Path::new(&name)).are_readable();
                assert_eq!(is_read, format != Format::Html, "{name}");
            }
        }
    }
}
