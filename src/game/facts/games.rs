//! The number of whole games.

use super::by_plies::{ByPlies, add_after_moves, interleave, product};
use super::count::Count;
use super::limits::{check_cells, check_run};
use crate::base::Result;
use crate::game::{Interrupt, Key, Rules};

const MAX_FLIP_CELLS: usize = 10_000;
const MAX_OTHER_CELLS: usize = 1_000;
/// The table for other rules costs the fourth power of this.
const MAX_OTHER_RUN: usize = 128;

#[derive(Debug, Default)]
pub(super) struct GameCounts {
    by_run: Vec<ByPlies>,
    binomials: Vec<Vec<Count>>,
}

impl GameCounts {
    pub(super) fn of(&mut self, rules: &Rules, key: &Key, interrupt: &Interrupt) -> Result<Count> {
        if rules.is_flip_game() {
            check_cells("game_count", rules, key, MAX_FLIP_CELLS)?;
        } else {
            check_run("game_count", rules, key, MAX_OTHER_RUN)?;
            check_cells("game_count", rules, key, MAX_OTHER_CELLS)?;
        }
        let mut of_runs = |runs: &[usize]| {
            if rules.is_flip_game() {
                flip_games(runs, interrupt)
            } else {
                self.by_table(rules, runs, interrupt)
            }
        };
        match key.ring() {
            Some(ring) => rules
                .ring_splits(ring)
                .map(|split| Ok(&of_runs(&[split.right])? * &split.moves.into()))
                .sum(),
            None => of_runs(&key.lengths().collect::<Vec<_>>()),
        }
    }

    /// `runs` come longest first.
    fn by_table(&mut self, rules: &Rules, runs: &[usize], interrupt: &Interrupt) -> Result<Count> {
        for run in self.by_run.len()..=runs.first().copied().unwrap_or(0) {
            interrupt.check()?;
            let mut games = vec![Count::from(usize::from(!rules.has_move(run)))];
            for split in rules.splits(run) {
                let rest = interleave(
                    &self.by_run[split.left],
                    &self.by_run[split.right],
                    &mut self.binomials,
                );
                add_after_moves(&mut games, split.moves, &rest);
            }
            self.by_run.push(games);
        }
        let add_run = |games: ByPlies, &run: &usize| {
            interrupt.check().map(|()| interleave(&games, &self.by_run[run], &mut self.binomials))
        };
        Ok(runs.iter().try_fold(vec![Count::ONE], add_run)?.into_iter().sum())
    }
}

/// In the Flip Game a final board fixes its `k` moves, which can come in any of `k!` orders.
fn flip_games(runs: &[usize], interrupt: &Interrupt) -> Result<Count> {
    let add_run = |boards: ByPlies, &run: &usize| {
        let of_run = final_boards(run);
        interrupt.check().map(|()| product(&boards, &of_run))
    };
    let boards = runs.iter().try_fold(vec![Count::ONE], add_run)?;
    // Horner's rule for the sum of boards[k] * k!.
    Ok(boards.iter().enumerate().rev().fold(Count::ZERO, |sum, (plies, boards)| {
        let mut sum = &sum * &(plies + 1).into();
        sum += boards;
        sum
    }))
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
        let (mut table, never) = (GameCounts::default(), Interrupt::default());
        for run in 0..=70 {
            let runs = [run, run / 2, run / 7];
            assert_eq!(
                flip_games(&runs, &never).unwrap(),
                table.by_table(&Rules::default(), &runs, &never).unwrap(),
                "{runs:?}"
            );
        }
        assert!(matches!(flip_games(&[70], &never), Ok(Count::Big(_))));
    }
}
