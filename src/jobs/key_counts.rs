//! How many rows each key has, in bounded memory, and what that says about a dataset's splits.

use rustc_hash::FxHashMap;

use crate::base::{counted, grouped};
use crate::batch::Splits;
use crate::game::Evaluator;
use crate::pipeline::step::Tally;
use crate::pipeline::summary::Summary;

/// Keys past this many are not told apart.
const MAX_KEYS: usize = 400_000;
/// A split gets a warning if this many games, or fewer, hold half of its rows.
const FEW_GAMES: usize = 5;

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

    pub(super) fn merge(&mut self, part: Self) {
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

#[derive(Debug, Default)]
pub(crate) struct SplitTally {
    rows: Vec<u64>,
    keys: KeyCounts,
}

impl Tally for SplitTally {
    fn merge(&mut self, part: Self) {
        self.rows.resize(self.rows.len().max(part.rows.len()), 0);
        self.rows.iter_mut().zip(part.rows).for_each(|(rows, more)| *rows += more);
        self.keys.merge(part.keys);
    }
}

impl SplitTally {
    /// Counts the boards of a batch, given the index of each one's split.
    pub(super) fn add(&mut self, splits: &Splits, indices: &[u64], found: &Evaluator) {
        self.rows.resize(splits.names().len(), 0);
        self.keys.rows.reserve(indices.len());
        for (&index, key) in indices.iter().zip(found.keys()) {
            self.rows[index as usize] += 1;
            self.keys.add(key.game_hash, index as u8);
        }
    }

    pub(super) fn report(&self, splits: &Splits, summary: &mut Summary) {
        for (index, name) in splits.names().iter().enumerate() {
            let rows = self.rows.get(index).copied().unwrap_or(0);
            let keys = self.keys.describe(index as u8, "game");
            summary.findings.push(format!("split {name}: {}, {keys}", counted(rows, "row")));
            let mut held = 0;
            let last_of_half = self.keys.rows_per_key(index as u8).iter().position(|key_rows| {
                held += key_rows;
                2 * held >= rows
            });
            if rows == 0 {
                summary.warnings.push(format!(
                    "split {name} is empty; try more boards or another `split_seed`"
                ));
            } else if let Some(last @ ..FEW_GAMES) = last_of_half {
                summary.warnings.push(format!(
                    "split {name} rests on a few games: half of its rows have just {}; \
                     longer or denser boards give more",
                    counted(last as u64 + 1, "game")
                ));
            }
        }
    }
}
