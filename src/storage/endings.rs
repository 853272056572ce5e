//! What the names of files and folders say.

use std::path::Path;

/// The folder name that stands for a null partition value, as Hive and Spark write it.
pub(crate) const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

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
}
