//! The number of whole games.

use super::by_plies::{ByPlies, product};
use super::count::Count;
use super::limits::{check_cells, check_run};
use super::sequences::{self, SequenceTable};
use crate::base::Result;
use crate::game::{Interrupt, Key, Rules};

const MAX_FLIP_CELLS: usize = 10_000;
const MAX_OTHER_CELLS: usize = 1_000;

#[derive(Debug)]
pub(super) struct GameCounts {
    table: SequenceTable,
}

impl GameCounts {
    pub(super) fn new() -> Self {
        Self { table: SequenceTable::new(true) }
    }

    pub(super) fn of(&mut self, rules: &Rules, key: &Key, interrupt: &Interrupt) -> Result<Count> {
        if rules.is_flip_game() {
            check_cells("game_count", rules, key, MAX_FLIP_CELLS)?;
        } else {
            check_run("game_count", rules, key, sequences::MAX_RUN)?;
            check_cells("game_count", rules, key, MAX_OTHER_CELLS)?;
        }
        let Some(ring) = key.ring() else {
            return self.of_row(rules, &key.lengths().collect::<Vec<_>>(), interrupt);
        };
        let mut games = Count::ZERO;
        for split in rules.ring_splits(ring) {
            games += &(&self.of_row(rules, &[split.right], interrupt)? * &split.moves.into());
        }
        Ok(games)
    }

    fn of_row(&mut self, rules: &Rules, runs: &[usize], interrupt: &Interrupt) -> Result<Count> {
        if rules.is_flip_game() {
            return flip_games(runs, interrupt);
        }
        Ok(self.table.count(rules, runs, interrupt)?.into_iter().sum())
    }
}

/// In the Flip Game a final board fixes its `k` moves, which can come in any of `k!` orders.
fn flip_games(runs: &[usize], interrupt: &Interrupt) -> Result<Count> {
    let mut boards = vec![Count::ONE];
    for &run in runs {
        interrupt.check()?;
        boards = product(&boards, &final_boards(run));
    }
    // Horner's rule for the sum of boards[k] * k!.
    let mut games = Count::ZERO;
    for (plies, boards) in boards.iter().enumerate().rev() {
        games = &games * &(plies + 1).into();
        games += boards;
    }
    Ok(games)
}

/// `k` moves leave `run - 2k` single `+` in the `k + 1` places between and around them.
fn final_boards(run: usize) -> ByPlies {
    let mut boards = vec![Count::ZERO; run / 2 + 1];
    let mut ways = Count::from(if run % 2 == 1 { run / 2 + 1 } else { 1 });
    for plies in ((run + 1) / 3..=run / 2).rev() {
        let (places, singles) = (plies + 1, run - 2 * plies);
        let free = places - singles;
        // From C(places, singles) to C(places - 1, singles + 2).
        let next = ways
            .scaled(free, places)
            .scaled(free.saturating_sub(1), singles + 1)
            .scaled(free.saturating_sub(2), singles + 2);
        boards[plies] = std::mem::replace(&mut ways, next);
    }
    boards
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_form_agrees_with_the_table_far_past_64_bits() {
        let (mut table, never) = (SequenceTable::new(true), Interrupt::default());
        for run in 0..=70 {
            let runs = [run, run / 2, run / 7];
            assert_eq!(
                flip_games(&runs, &never).unwrap(),
                table.count(&Rules::default(), &runs, &never).unwrap().into_iter().sum(),
                "{runs:?}"
            );
        }
        assert!(matches!(flip_games(&[70], &never), Ok(Count::Big(_))));
    }
}
