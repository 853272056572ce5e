//! How many boards, and how many sequences of moves, there are at each ply.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::by_plies::{ByPlies, add_after_moves, product};
use super::count::Count;
use super::limits::{check_cells, check_run};
use super::sequences::{self, SequenceTable};
use crate::base::Result;
use crate::game::descendants::Paths;
use crate::game::{Interrupt, Key, Rules};

/// The text of a list grows with the square of this.
const MAX_CELLS: usize = 1_000;

#[derive(Debug)]
pub(super) struct PlyCounts {
    /// By the length of a run, and whether it is a full ring.
    boards: FxHashMap<(usize, bool), ByPlies>,
    sequences: SequenceTable,
}

impl PlyCounts {
    pub(super) fn new() -> Self {
        Self { boards: FxHashMap::default(), sequences: SequenceTable::new(false) }
    }

    /// The boards of the runs combine freely, and their plies add.
    pub(super) fn position_counts(&mut self, rules: &Rules, key: &Key) -> Result<String> {
        check_limits("position_counts", rules, key)?;
        let mut counts = vec![Count::ONE];
        for run in key.lengths() {
            let is_ring = key.ring().is_some();
            let of_run = match self.boards.entry((run, is_ring)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => entry.insert(boards_of(run, is_ring, rules)?),
            };
            counts = product(&counts, of_run);
        }
        Ok(spaced(&counts))
    }

    pub(super) fn perft(
        &mut self,
        rules: &Rules,
        key: &Key,
        interrupt: &Interrupt,
    ) -> Result<String> {
        check_limits("perft", rules, key)?;
        let Some(ring) = key.ring() else {
            return Ok(spaced(&self.sequences(
                rules,
                &key.lengths().collect::<Vec<_>>(),
                interrupt,
            )?));
        };
        let mut counts = vec![Count::ONE];
        for split in rules.ring_splits(ring) {
            let rest = self.sequences(rules, &[split.right], interrupt)?;
            add_after_moves(&mut counts, split.moves, &rest);
        }
        Ok(spaced(&counts))
    }

    fn sequences(
        &mut self,
        rules: &Rules,
        runs: &[usize],
        interrupt: &Interrupt,
    ) -> Result<ByPlies> {
        if rules.is_flip_game() {
            return Ok(flip_sequences(runs));
        }
        self.sequences.count(rules, runs, interrupt)
    }
}

/// In the Flip Game a board fixes its k moves, which can come in any of k! orders.
fn flip_sequences(runs: &[usize]) -> ByPlies {
    let mut counts = vec![Count::ONE];
    for &run in runs {
        counts = product(&counts, &flip_boards(run));
    }
    let mut orders = Count::ONE;
    for (plies, count) in counts.iter_mut().enumerate().skip(1) {
        orders = &orders * &plies.into();
        *count = &*count * &orders;
    }
    counts
}

fn check_limits(column: &str, rules: &Rules, key: &Key) -> Result<()> {
    check_cells(column, rules, key, MAX_CELLS)?;
    check_run(column, rules, key, if rules.is_flip_game() { MAX_CELLS } else { sequences::MAX_RUN })
}

fn boards_of(run: usize, is_ring: bool, rules: &Rules) -> Result<ByPlies> {
    match (rules.is_flip_game(), is_ring) {
        (true, false) => Ok(flip_boards(run)),
        (true, true) => {
            // Either no move flips the last cell with the first, or one does.
            let mut counts = flip_boards(run);
            add_after_moves(&mut counts, 1, &flip_boards(run - 2));
            if run.is_multiple_of(2) {
                // Both ways to flip the whole ring give one board.
                counts[run / 2] = Count::ONE;
            }
            Ok(counts)
        }
        (false, _) => boards_by_paths(run, is_ring, rules),
    }
}

fn boards_by_paths(run: usize, is_ring: bool, rules: &Rules) -> Result<ByPlies> {
    let paths = Paths::new(std::slice::from_ref(&(0..run)), is_ring, rules, run)?;
    let mut counts = paths.boards_by_ply(Count::ZERO, Count::ONE, |sum, more| *sum += more);
    counts.retain(|count| *count != Count::ZERO);
    Ok(counts)
}

/// In the Flip Game a run of n has C(n - k, k) boards at ply k.
fn flip_boards(run: usize) -> ByPlies {
    let mut counts = vec![Count::ONE];
    for plies in 0..run / 2 {
        let free = run - 2 * plies;
        counts.push(counts[plies].scaled(free * (free - 1), (plies + 1) * (run - plies)));
    }
    counts
}

fn spaced(counts: &ByPlies) -> String {
    counts.iter().map(Count::to_string).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_forms_agree_with_the_tables_far_past_64_bits() {
        let (rules, mut table) = (Rules::default(), SequenceTable::new(false));
        for run in 2..=110 {
            for is_ring in [false, true] {
                let by_paths = boards_by_paths(run, is_ring, &rules).unwrap();
                assert_eq!(boards_of(run, is_ring, &rules).unwrap(), by_paths, "{run} {is_ring}");
            }
        }
        for run in 0..=60 {
            let by_table = table.count(&rules, &[run], &Interrupt::default()).unwrap();
            assert_eq!(flip_sequences(&[run]), by_table);
        }
    }
}
