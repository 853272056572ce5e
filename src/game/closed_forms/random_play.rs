//! Play in which both sides move uniformly at random. No run's course depends on the others.
//!
//! Sums carry two words of precision, so that the one rounding to `f64` comes last and nine
//! decimals are right even on a tie.

use twofloat::TwoFloat;

use super::limits::{MAX_TABLE_RUN, check_run};
use crate::base::Result;
use crate::game::rules::Split;
use crate::game::{Key, Rules};

/// A value that cannot affect a printed result, but is far above the slow subnormal numbers.
const NEGLIGIBLE: f64 = 1e-40;

fn number(value: usize) -> TwoFloat {
    TwoFloat::from(value as f64)
}

/// The mean over all moves of what `value` gives each split, or `None` without moves.
fn mean(
    splits: impl Iterator<Item = Split>,
    value: impl Fn(Split) -> TwoFloat,
) -> Option<TwoFloat> {
    let add =
        |(sum, moves), split: Split| (sum + value(split) * split.moves as f64, moves + split.moves);
    let (sum, moves) = splits.fold((number(0), 0), add);
    (moves > 0).then(|| sum / moves as f64)
}

/// For each run, the mean of -1 to the power of its plies. These multiply over runs.
#[derive(Debug, Default)]
pub(super) struct Parity {
    by_run: Vec<TwoFloat>,
    last_nonzero: usize,
}

impl Parity {
    pub(super) fn win_chance(&mut self, rules: &Rules, key: &Key, misere: bool) -> Result<f64> {
        // The Flip Game's parities die out within a few hundred cells, so it needs no limit.
        if !rules.is_flip_game() {
            check_run("random_win_chance", rules, key, MAX_TABLE_RUN)?;
        }
        while self.by_run.len() <= key.longest() && !self.has_died_out(rules) {
            let parity = self.after_a_move(rules.splits(self.by_run.len()));
            if parity.hi() != 0.0 {
                self.last_nonzero = self.by_run.len();
            }
            self.by_run.push(parity);
        }
        let parity = match key.ring() {
            Some(ring) => self.after_a_move(rules.ring_splits(ring)),
            None => {
                key.lengths().fold(number(1), |product, run| flushed(product * self.of_run(run)))
            }
        };
        let chance = (number(1) + if misere { parity } else { -parity }) / 2.0;
        Ok(flushed(chance).hi().max(0.0))
    }

    /// Whether every split of every longer run has a part whose parity is 0.
    fn has_died_out(&self, rules: &Rules) -> bool {
        self.by_run.len() > 2 * self.last_nonzero + rules.widest() + 2
    }

    fn of_run(&self, run: usize) -> TwoFloat {
        self.by_run.get(run).copied().unwrap_or(number(0))
    }

    fn after_a_move(&self, splits: impl Iterator<Item = Split>) -> TwoFloat {
        let rest = mean(splits, |split| self.of_run(split.left) * self.of_run(split.right));
        rest.map_or(number(1), |rest| flushed(-rest))
    }
}

fn flushed(value: TwoFloat) -> TwoFloat {
    if value.hi().abs() < NEGLIGIBLE { number(0) } else { value }
}

/// The mean number of plies, which adds over runs.
#[derive(Debug, Default)]
pub(super) struct MeanPlies {
    /// The means of the runs that were short enough to keep.
    by_run: Vec<TwoFloat>,
}

impl MeanPlies {
    pub(super) fn of(&mut self, rules: &Rules, key: &Key) -> f64 {
        let longest = key.longest();
        if self.by_run.len() <= longest.min(MAX_TABLE_RUN) {
            self.by_run = means(rules).take((2 * longest).min(MAX_TABLE_RUN) + 1).collect();
        }
        // Longer runs are asked for in rising order, and met in one pass that keeps none of them.
        let mut longer = (longest > MAX_TABLE_RUN).then(|| means(rules).enumerate());
        let mut of_run = |run: usize| match self.by_run.get(run) {
            Some(&mean) => mean,
            None => longer
                .iter_mut()
                .flatten()
                .find(|found| found.0 == run)
                .map_or(number(0), |found| found.1),
        };
        let (mut sum, mut moves) = (number(0), 0);
        let Some(ring) = key.ring() else {
            key.runs()
                .iter()
                .rev()
                .for_each(|runs| sum += of_run(runs.len as usize) * f64::from(runs.count));
            return sum.hi();
        };
        for split in rules.ring_splits(ring).collect::<Vec<_>>().iter().rev() {
            sum += of_run(split.right) * split.moves as f64;
            moves += split.moves;
        }
        (sum / moves as f64 + 1.0).hi()
    }
}

/// The means of the runs of 0, 1, 2, … cells, each in constant time.
fn means(rules: &Rules) -> impl Iterator<Item = TwoFloat> {
    // Of the last few runs: the mean, and the sum of the means of all shorter runs.
    let mut recent = vec![(number(0), number(0)); (rules.widest() + 1).next_power_of_two()];
    let (wrap, mut shorter) = (recent.len() - 1, number(0));
    (0..).map(move |run| {
        let mut sum = number(0);
        for flip in rules.flips().iter().take_while(|flip| flip.width < run) {
            let (one_piece, two_pieces) = recent[(run - flip.width) & wrap];
            for (pieces, part) in [(1, one_piece), (2, two_pieces)] {
                if flip.leaves(pieces) {
                    sum += part;
                }
            }
        }
        // Each move has a mirror image, so each part occurs twice.
        let moves = rules.move_count(run);
        let mean = if moves == 0 { number(0) } else { sum / (moves as f64 / 2.0) + 1.0 };
        recent[run & wrap] = (mean, shorter);
        shorter += mean;
        mean
    })
}
