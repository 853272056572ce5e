//! How many rows each key has, in bounded memory, and what that says about a dataset's splits.

use rustc_hash::FxHashMap;

use crate::base::{Error, counted, grouped};
use crate::batch::Splits;
use crate::game::Evaluator;
use crate::pipeline::job::summary::Summary;
use crate::pipeline::parallel::aggregate::Aggregate;

/// Keys past this many are not told apart.
const MAX_KEYS: usize = 400_000;
/// A split gets a warning if this many games, or fewer, hold half of its rows.
const FEW_GAMES: usize = 5;
/// A thread numbers its keys as it sees them, so the common ones are among the first so many.
const COMMON_KEYS: usize = 1024;

/// Rows by the hash of their key and a small label, such as their split.
#[derive(Debug, Default)]
pub(super) struct KeyCounts {
    rows: FxHashMap<(u64, u8), u64>,
    /// All rows of each label, also those whose keys are not told apart.
    rows_by_label: Vec<u64>,
    /// Rows that `merge` has not added to the others yet, by the number of their key. In a small
    /// map many keys are new, and each of those would cost a mispredicted branch.
    by_number: Vec<CommonKey>,
    is_cut_short: bool,
}

/// The key of one row.
#[derive(Clone, Copy)]
pub(super) struct LabelledKey {
    /// Its number in this thread's evaluator, which may have been another key's before.
    pub(super) number: u64,
    pub(super) hash: u64,
    pub(super) label: u8,
}

#[derive(Clone, Copy, Debug, Default)]
struct CommonKey {
    hash: u64,
    label: u8,
    rows: u32,
}

impl KeyCounts {
    #[inline]
    pub(super) fn add(&mut self, keys: impl Iterator<Item = LabelledKey>) {
        let mut by_number = std::mem::take(&mut self.by_number);
        by_number.resize(COMMON_KEYS, CommonKey::default());
        for LabelledKey { number, hash, label } in keys {
            // The operators `|` and `&` make this one branch, which nearly always goes the same
            // way.
            let has_room = |known: &&mut CommonKey| {
                (known.rows == 0)
                    | ((known.hash == hash) & (known.label == label) & (known.rows < u32::MAX))
            };
            match by_number.get_mut(number as usize).filter(has_room) {
                Some(known) => *known = CommonKey { hash, label, rows: known.rows + 1 },
                None => self.add_rare(hash, label),
            }
        }
        self.by_number = by_number;
    }

    fn add_rare(&mut self, hash: u64, label: u8) {
        *self.rows.entry((hash, label)).or_default() += 1;
        self.add_to_label(label.into(), 1);
    }

    fn add_to_label(&mut self, label: usize, rows: u64) {
        if label >= self.rows_by_label.len() {
            self.rows_by_label.resize(label + 1, 0);
        }
        self.rows_by_label[label] += rows;
    }

    /// The counts can be read only from a total that they were merged into.
    pub(super) fn merge(&mut self, part: Self) {
        let mut counts = Vec::with_capacity(part.by_number.len() + part.rows.len());
        for key in part.by_number.iter().filter(|key| key.rows > 0) {
            self.add_to_label(key.label.into(), key.rows.into());
            counts.push(((key.hash, key.label), key.rows.into()));
        }
        for (label, &rows) in part.rows_by_label.iter().enumerate() {
            self.add_to_label(label, rows);
        }
        counts.extend(part.rows);
        if self.rows.len() < MAX_KEYS && self.rows.len() + counts.len() > MAX_KEYS {
            // The keys' numbers depend on the threads, but which keys are kept must not.
            counts.sort_unstable();
        }
        for (key, rows) in counts {
            if self.rows.len() < MAX_KEYS || self.rows.contains_key(&key) {
                *self.rows.entry(key).or_default() += rows;
            } else {
                self.is_cut_short = true;
            }
        }
        self.is_cut_short |= part.is_cut_short;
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

/// The error for a split of the rows that `option` gives, one for each move.
pub(super) fn cannot_split_moves(option: &str) -> Error {
    Error::usage(format!(
        "`split` cannot be combined with `{option}`: a move has two boards, and its next board \
         may belong to another split"
    ))
    .help(format!("leave out `{option}` and split the boards, with their moves as a list"))
}

#[derive(Debug, Default)]
pub(crate) struct SplitCounts {
    keys: KeyCounts,
}

impl Aggregate for SplitCounts {
    fn merge(&mut self, part: Self) {
        self.keys.merge(part.keys);
    }
}

impl SplitCounts {
    /// Counts the written boards of a batch, given the index of each board's split.
    pub(super) fn add(
        &mut self,
        indices: &[u64],
        evaluator: &Evaluator,
        is_written: impl Fn(usize) -> bool,
    ) {
        let numbers = evaluator.key_numbers();
        let written = evaluator.keys().enumerate().filter(|&(row, _)| is_written(row));
        self.keys.add(written.map(|(row, key)| LabelledKey {
            number: numbers[row],
            hash: key.game_hash,
            label: indices[row] as u8,
        }));
    }

    pub(super) fn report(&self, splits: &Splits, summary: &mut Summary) {
        for (index, name) in splits.names().iter().enumerate() {
            let rows = self.keys.rows_by_label.get(index).copied().unwrap_or(0);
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
                    "split {name} depends on a few games: half of its rows have just {}; \
                     longer or denser boards give more",
                    counted(last as u64 + 1, "game")
                ));
            }
        }
    }
}
