//! Counts sequences of moves under any rules, from a table by run length.

use super::by_plies::{ByPlies, add_after_moves, interleave};
use super::count::Count;
use crate::base::Result;
use crate::game::{Interrupt, Rules};

/// The longest run that the table should be asked for. Its cost is the fourth power of this.
pub(super) const MAX_RUN: usize = 128;

#[derive(Debug)]
pub(super) struct SequenceTable {
    /// Whether a sequence counts only if no move is left after it.
    only_whole_games: bool,
    by_run: Vec<ByPlies>,
    binomials: Vec<Vec<Count>>,
}

impl SequenceTable {
    pub(super) fn new(only_whole_games: bool) -> Self {
        Self { only_whole_games, by_run: Vec::new(), binomials: Vec::new() }
    }

    /// The sequences on a row that has these runs.
    pub(super) fn count(
        &mut self,
        rules: &Rules,
        runs: &[usize],
        interrupt: &Interrupt,
    ) -> Result<ByPlies> {
        let mut counts = vec![Count::ONE];
        for &run in runs {
            while self.by_run.len() <= run {
                interrupt.check()?;
                self.add_next_run(rules);
            }
            interrupt.check()?;
            counts = interleave(&counts, &self.by_run[run], &mut self.binomials);
        }
        Ok(counts)
    }

    fn add_next_run(&mut self, rules: &Rules) {
        let run = self.by_run.len();
        let may_stop_here = !self.only_whole_games || !rules.has_move(run);
        let mut counts = vec![Count::from(usize::from(may_stop_here))];
        for split in rules.splits(run) {
            let (left, right) = (&self.by_run[split.left], &self.by_run[split.right]);
            let rest = interleave(left, right, &mut self.binomials);
            add_after_moves(&mut counts, split.moves, &rest);
        }
        self.by_run.push(counts);
    }
}
