//! What an output folder remembers about its parts: version 1 of this stored format.
//!
//! `_flipgame/` holds an empty file `version-1`, and an empty file for each finished input:
//!
//! ```text
//! ID.FINGERPRINT.PARTS.BYTES.COUNT.COUNT…      all in hexadecimal
//! ```
//!
//! The facts are in the names because Polars refuses a folder that holds any file with content
//! other than its parts. Creating a name is also atomic, so no kill can leave half a receipt.

pub(super) const FOLDER: &str = "_flipgame";
pub(super) const VERSION_FILE: &str = "version-1";

/// Written just before an input's parts get their names. It holds only if they all did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Receipt {
    /// A hash of the input's name. It is also in the names of the input's parts.
    pub(super) id: u64,
    /// A hash of the input's size and time and of the job's options, or 0 if it cannot be resumed.
    pub(super) fingerprint: u64,
    pub(super) parts: u64,
    pub(super) bytes: u64,
    /// What the input added to the summary.
    pub(super) counts: Vec<u64>,
}

impl Receipt {
    pub(super) fn file_name(&self) -> String {
        let numbers = [self.id, self.fingerprint, self.parts, self.bytes]
            .into_iter()
            .chain(self.counts.iter().copied());
        numbers.map(|number| format!("{number:x}")).collect::<Vec<_>>().join(".")
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let numbers: Option<Vec<_>> =
            name.split('.').map(|digits| u64::from_str_radix(digits, 16).ok()).collect();
        let [id, fingerprint, parts, bytes, ref counts @ ..] = numbers?[..] else { return None };
        Some(Self { id, fingerprint, parts, bytes, counts: counts.to_vec() })
    }
}

/// `part-STEM-ID`, where the stem keeps the parts in the order of their inputs.
pub(super) fn part_stem(input: &str, id: u64) -> String {
    let plain: String =
        input.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let stem = plain[plain.len().saturating_sub(100)..].trim_start_matches('_');
    format!("part-{}-{id:016x}", if stem.is_empty() { "0" } else { stem })
}

/// The id in the name of a part.
pub(super) fn id_of_part(name: &str) -> Option<u64> {
    let (stem, extension) = name.strip_prefix("part-")?.split_once('.')?;
    let (_, id) = stem.split_once('-')?;
    let is_part = id.len() == 16 && ["csv", "tsv", "jsonl", "parquet"].contains(&extension);
    u64::from_str_radix(id, 16).ok().filter(|_| is_part)
}
