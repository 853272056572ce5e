//! What an output folder remembers about the parts of one input. `docs/internals/formats.md`
//! describes this stored format.
//!
//! A receipt is an empty file, and its facts are in its name: Polars refuses a folder that holds
//! any file with content other than its parts. Creating a name is also atomic, so no kill can leave
//! half a receipt.

use super::content::ContentHashes;
use crate::base::fnv_hash;

/// The folder of the receipts, inside an output folder.
pub(crate) const RECEIPTS: &str = "_flipgame";
/// The empty file that says that a folder's last job has finished.
pub(crate) const SUCCESS: &str = "_SUCCESS";

/// The indices of the rejected and of the written rows among a receipt's counts.
const REJECTED: usize = 2;
const WRITTEN: usize = 9;

/// Written just before an input's parts get their names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Receipt {
    /// Identifies the input, and is in the names of its parts too.
    pub(super) id: u64,
    /// `None` in a receipt of version 1.
    pub(super) signature: Option<PartSignature>,
    /// A hash of all that the parts' bytes depend on, or 0 if they must be redone.
    pub(super) fingerprint: u64,
    /// `None` in a receipt of version 1 or 2.
    pub(super) content: Option<ContentHashes>,
    pub(super) parts: u64,
    pub(super) bytes: u64,
    /// What the input added to the summary.
    pub(super) counts: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PartSignature {
    /// A hash of the settings that all parts of one table share.
    pub(super) table: u64,
    /// The `pattern_of` each of the parts.
    pub(super) pattern: u64,
}

impl Receipt {
    pub(super) fn file_name(&self) -> String {
        let mut numbers = vec![self.id];
        let mut prefix = "";
        if let Some(signature) = self.signature {
            prefix = "v2.";
            numbers.extend([signature.table, signature.pattern]);
        }
        if let Some(content) = self.content {
            prefix = "v3.";
            numbers.extend([content.stamp, content.checksum]);
        }
        numbers.extend([self.fingerprint, self.parts, self.bytes]);
        numbers.extend(&self.counts);
        let digits: Vec<_> = numbers.iter().map(|number| format!("{number:x}")).collect();
        prefix.to_string() + &digits.join(".")
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let (version, fields) = match name.split_once('.')? {
            ("v2", fields) => (2, fields),
            ("v3", fields) => (3, fields),
            _ => (1, name),
        };
        let numbers = fields.split('.').map(|digits| u64::from_str_radix(digits, 16).ok());
        let mut numbers = numbers.collect::<Option<Vec<_>>>()?.into_iter();
        let id = numbers.next()?;
        let (mut signature, mut content) = (None, None);
        if version >= 2 {
            signature = Some(PartSignature { table: numbers.next()?, pattern: numbers.next()? });
        }
        if version >= 3 {
            content = Some(ContentHashes { stamp: numbers.next()?, checksum: numbers.next()? });
        }
        let (fingerprint, parts, bytes) = (numbers.next()?, numbers.next()?, numbers.next()?);
        Some(Self { id, signature, fingerprint, content, parts, bytes, counts: numbers.collect() })
    }

    /// Whether it is known that its parts hold no row.
    pub(super) fn has_no_rows(&self) -> bool {
        self.parts == 0 || self.counts.get(WRITTEN) == Some(&0)
    }

    pub(super) fn had_bad_rows(&self) -> bool {
        self.counts.get(REJECTED).is_some_and(|&rows| rows > 0)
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
