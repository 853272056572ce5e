//! The rows of each key in bounded memory.

use rustc_hash::FxHashMap;

use crate::base::{counted, grouped};

/// Keys past this many are not told apart.
const MAX_KEYS: usize = 400_000;

/// The finaliser of SplitMix64: a permutation in which every bit moves all others.
pub(super) fn mix(mut word: u64) -> u64 {
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// Rows by the hash of their key and a small label, such as their split.
#[derive(Debug, Default)]
pub(super) struct KeyCounts {
    rows: FxHashMap<(u64, u8), u64>,
    is_cut_short: bool,
}

impl KeyCounts {
    pub(super) fn add(&mut self, key_hash: u64, label: u8) {
        *self.rows.entry((key_hash, label)).or_default() += 1;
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

    pub(super) fn describe(&self, label: u8, noun: &str) -> String {
        let keys = self.rows.keys().filter(|key| key.1 == label).count();
        if self.is_cut_short {
            format!("at least {} distinct {noun}s", grouped(keys))
        } else {
            counted(keys as u64, &format!("distinct {noun}"))
        }
    }
}
