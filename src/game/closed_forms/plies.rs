//! The shortest and the longest game. Both add over runs.

use super::limits::{MAX_TABLE_RUN, check_run};
use crate::base::Result;
use crate::game::rules::Split;
use crate::game::{Key, Rules};

#[derive(Debug, Default)]
pub(super) struct Plies {
    by_run: Vec<(usize, usize)>,
}

impl Plies {
    pub(super) fn of(&mut self, rules: &Rules, key: &Key) -> Result<(usize, usize)> {
        if !rules.is_flip_game() {
            check_run("min_plies and max_plies", rules, key, MAX_TABLE_RUN)?;
            for run in self.by_run.len()..=key.longest() {
                self.by_run.push(after_a_move(rules.splits(run), |run| self.by_run[run]));
            }
        }
        let of_run = |run: usize| {
            if rules.is_flip_game() { ((run + 1) / 3, run / 2) } else { self.by_run[run] }
        };
        Ok(match key.ring() {
            Some(ring) => after_a_move(rules.ring_splits(ring), of_run),
            None => key.lengths().map(of_run).fold((0, 0), add),
        })
    }
}

fn add(a: (usize, usize), b: (usize, usize)) -> (usize, usize) {
    (a.0 + b.0, a.1 + b.1)
}

fn after_a_move(
    splits: impl Iterator<Item = Split>,
    of_run: impl Fn(usize) -> (usize, usize),
) -> (usize, usize) {
    let options = splits.map(|split| add(of_run(split.left), of_run(split.right)));
    options.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).map_or((0, 0), |rest| add(rest, (1, 1)))
}
