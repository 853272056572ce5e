//! What an output folder remembers about the parts of one input. `docs/formats.md` describes this
//! stored format.
//!
//! A receipt is an empty file, and its facts are in its name: Polars refuses a folder that holds
//! any file with content other than its parts. Creating a name is also atomic, so no kill can leave
//! half a receipt.

use crate::base::fnv_hash;

/// The folder of the receipts, inside an output folder.
pub(crate) const RECEIPTS: &str = "_flipgame";
/// The empty file that says that a folder's last job has finished.
pub(crate) const SUCCESS: &str = "_SUCCESS";

/// Written just before an input's parts get their names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Receipt {
    /// Stands for the input, and is in the names of its parts too.
    pub(super) id: u64,
    /// `None` in a receipt of version 1.
    pub(super) form: Option<PartForm>,
    /// A hash of all that the parts' bytes depend on, or 0 if they must be redone.
    pub(super) fingerprint: u64,
    pub(super) parts: u64,
    pub(super) bytes: u64,
    /// What the input added to the summary.
    pub(super) counts: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PartForm {
    /// A hash of the settings that all parts of one table share.
    pub(super) table: u64,
    /// The `pattern_of` each of the parts.
    pub(super) pattern: u64,
}

impl Receipt {
    pub(super) fn file_name(&self) -> String {
        let mut numbers = vec![self.id];
        let mut name = String::new();
        if let Some(form) = self.form {
            name.push_str("v2.");
            numbers.extend([form.table, form.pattern]);
        }
        numbers.extend([self.fingerprint, self.parts, self.bytes]);
        numbers.extend(&self.counts);
        let digits: Vec<_> = numbers.iter().map(|number| format!("{number:x}")).collect();
        name + &digits.join(".")
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let of_version_2 = name.strip_prefix("v2.");
        let mut numbers = Vec::new();
        for digits in of_version_2.unwrap_or(name).split('.') {
            numbers.push(u64::from_str_radix(digits, 16).ok()?);
        }
        let (id, form, rest) = match (of_version_2, &numbers[..]) {
            (Some(_), &[id, table, pattern, ref rest @ ..]) => {
                (id, Some(PartForm { table, pattern }), rest)
            }
            (None, &[id, ref rest @ ..]) => (id, None, rest),
            _ => return None,
        };
        let &[fingerprint, parts, bytes, ref counts @ ..] = rest else { return None };
        Some(Self { id, form, fingerprint, parts, bytes, counts: counts.to_vec() })
    }
}

/// `part-STEM-ID.EXTENSION`, where the stem keeps the parts in the order of their inputs.
pub(super) fn part_name(input: &str, id: u64, extension: &str) -> String {
    let plain: String =
        input.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let stem = plain[plain.len().saturating_sub(100)..].trim_start_matches('_');
    format!("part-{}-{id:016x}.{extension}", if stem.is_empty() { "0" } else { stem })
}

/// The id in the name of a part.
pub(crate) fn id_of_part(name: &str) -> Option<u64> {
    let (stem, extension) = name.strip_prefix("part-")?.split_once('.')?;
    let (_, id) = stem.split_once('-')?;
    let is_part = id.len() == 16 && extension.chars().all(|c| c.is_ascii_alphanumeric());
    u64::from_str_radix(id, 16).ok().filter(|_| is_part)
}

/// A hash of a part's path without the values of its partitions, such as `day=/part-a-1f.csv`.
///
/// All parts of one input share it, while a user's converted or moved copy of one does not.
pub(super) fn pattern_of(path: &str) -> u64 {
    let mut pattern = String::new();
    for name in path.split('/') {
        match name.split_once('=') {
            Some((column, _)) => pattern.extend([column, "=/"]),
            None => pattern.push_str(name),
        }
    }
    fnv_hash(pattern.bytes())
}
