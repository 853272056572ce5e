//! A fixed hash of text, and the rows of each key in bounded memory.

use rustc_hash::FxHashMap;

use crate::error::{counted, grouped};

/// Keys past this many are not told apart.
const MAX_KEYS: usize = 400_000;

/// The finaliser of SplitMix64: a permutation in which every bit moves all others.
pub(super) fn mix(mut word: u64) -> u64 {
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// 64-bit FNV-1a. Users' splits rest on it, so it never changes.
pub(super) fn hash(text: impl IntoIterator<Item = u8>) -> u64 {
    text.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// Rows by the hash of their key and a small label, such as their split.
#[derive(Debug, Default)]
pub(super) struct KeyCounts {
    rows: FxHashMap<(u64, u8), u64>,
    is_cut_short: bool,
}

impl KeyCounts {
    pub(super) fn add(&mut self, key_text: &[u8], label: u8) {
        *self.rows.entry((hash(key_text.iter().copied()), label)).or_default() += 1;
    }

    pub(super) fn absorb(&mut self, part: Self) {
        for (key, rows) in part.rows {
            if self.rows.len() < MAX_KEYS || self.rows.contains_key(&key) {
                *self.rows.entry(key).or_default() += rows;
            } else {
                self.is_cut_short = true;
            }
        }
    }

    /// The rows of each key with this label, most first.
    pub(super) fn rows_per_key(&self, label: u8) -> Vec<u64> {
        let mut rows: Vec<_> =
            self.rows.iter().filter(|(key, _)| key.1 == label).map(|(_, &rows)| rows).collect();
        rows.sort_unstable_by(|a, b| b.cmp(a));
        rows
    }

    pub(super) fn describe(&self, label: u8) -> String {
        let keys = self.rows.keys().filter(|key| key.1 == label).count();
        if self.is_cut_short {
            format!("at least {} distinct keys", grouped(keys))
        } else {
            counted(keys as u64, "distinct key")
        }
    }
}
