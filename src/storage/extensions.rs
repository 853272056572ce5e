//! What the names of files and folders say.

use std::path::Path;

/// The folder name that represents a null partition value, as Hive and Spark write it.
pub(crate) const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Whether a folder is named `name=value`.
pub(super) fn is_partition_folder(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.to_string_lossy().contains('='))
}

/// The extensions of the formats that can be read.
const READABLE: [&str; 12] = [
    "csv", "tsv", "tab", "txt", "jsonl", "ndjson", "json", "parquet", "pq", "arrow", "arrows",
    "feather",
];
const COMPRESSED: [(&str, Compression); 3] =
    [("gz", Compression::Gzip), ("zst", Compression::Zstd), ("zstd", Compression::Zstd)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
}

/// What the extensions of a name such as `boards.tsv.gz` say.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extensions {
    /// The extension before that of the compression, in lower case.
    pub(crate) extension: String,
    pub(crate) compression: Option<Compression>,
}

impl Extensions {
    pub(crate) fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (rest, last) = name.rsplit_once('.').unwrap_or_default();
        let (name, compression) = match COMPRESSED.iter().find(|(ending, _)| *ending == last) {
            Some(&(_, compression)) => (rest, Some(compression)),
            None => (&name[..], None),
        };
        Self { extension: name.rsplit_once('.').map_or("", |parts| parts.1).into(), compression }
    }

    /// Whether a file so named is read as part of a folder.
    pub(crate) fn are_readable(&self) -> bool {
        self.extension.is_empty() || READABLE.contains(&&self.extension[..])
    }
}

/// The names that a file would have in each format and compression, such as `a.csv.gz` for `a.csv`.
pub(crate) fn names_in_other_forms(name: &str) -> Vec<String> {
    fn without<'n>(name: &'n str, extensions: &[&str]) -> &'n str {
        match name.rsplit_once('.') {
            Some((rest, ending)) if extensions.contains(&&ending.to_lowercase()[..]) => rest,
            _ => name,
        }
    }
    let compressed = COMPRESSED.map(|(ending, _)| ending);
    let uncompressed = without(name, &compressed);
    let stem = without(uncompressed, &READABLE);
    let mut plain = vec![uncompressed.to_string(), stem.to_string()];
    plain.extend(READABLE.map(|extension| format!("{stem}.{extension}")));

    let mut names = Vec::new();
    for plain in plain {
        names.extend(compressed.map(|ending| format!("{plain}.{ending}")));
        names.push(plain);
    }
    names.retain(|other| other != name);
    names
}
