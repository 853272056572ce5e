//! The values of runs as boards need them: a table that threads share without a lock.

use std::sync::Arc;

use super::period::Period;
use super::sequence::Sequence;
use super::value_vec::ValueVec;
use crate::base::Result;
use crate::game::grundy::mex;
use crate::game::{Grundy, Interrupt, Rules};

/// The longest run of a board that is valued without a proved period.
pub(crate) const MAX_RUN_WITHOUT_PERIOD: usize = 2_000_000;

/// A snapshot of the run values found so far. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunValues {
    table: Arc<[u16]>,
    period: Option<Period>,
    /// The snapshot covers the runs that are shorter than this.
    reach: usize,
}

impl RunValues {
    /// Extends a sequence to `run` on this thread, and takes a snapshot of it.
    pub(crate) fn up_to(
        sequence: &mut Sequence,
        run: usize,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        let needs_period = run > MAX_RUN_WITHOUT_PERIOD;
        if needs_period {
            sequence.require_quick_period(run, MAX_RUN_WITHOUT_PERIOD, interrupt)?;
        }
        // A little more than is asked for, so that the next board seldom needs a new snapshot.
        let up_to = run.min(MAX_RUN_WITHOUT_PERIOD) | 255;
        sequence.reach(up_to, false, |_: &ValueVec, _| interrupt.check())?;
        let (values, period) = (sequence.values(), sequence.period(usize::MAX));
        let reach = match period {
            Some(_) if needs_period => usize::MAX,
            Some(_) => MAX_RUN_WITHOUT_PERIOD + 1,
            None => values.len().min(MAX_RUN_WITHOUT_PERIOD + 1),
        };
        Ok(Self { table: (0..values.len()).map(|run| values.get(run)).collect(), period, reach })
    }

    pub(crate) fn covers(&self, run: usize) -> bool {
        run < self.reach
    }

    #[inline(always)]
    pub(crate) fn of_run(&self, run: usize) -> Grundy {
        let repeated = || self.table[self.period.map_or(run, |period| period.earliest_like(run))];
        Grundy(self.table.get(run).copied().unwrap_or_else(repeated).into())
    }

    /// The largest value of a run of up to `up_to` cells.
    pub(crate) fn largest(&self, up_to: usize) -> Grundy {
        Grundy(self.table.iter().take(up_to.saturating_add(1)).copied().max().unwrap_or(0).into())
    }

    /// The period of runs, even if its proof took too long for it to lift the limit on a run's
    /// length.
    pub(crate) fn known_period(&self) -> Option<Period> {
        self.period
    }

    pub(crate) fn of_runs(&self, runs: impl Iterator<Item = usize>) -> Grundy {
        runs.fold(Grundy(0), |sum, run| sum ^ self.of_run(run))
    }

    pub(crate) fn of_ring(&self, rules: &Rules, ring: usize) -> Grundy {
        Grundy(mex(rules.ring_splits(ring).map(|split| self.of_run(split.right).0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sparse_space_and_periods_agree_with_the_plain_mex() {
        let codes = "0.07 0.6 0.007 0.16 0.56 0.127 0.106 0.104 0.376 0.77 0.3 0.4 0.644 0.0405";
        for code in codes.split(' ') {
            let rules: Rules = code.parse().unwrap();
            let fast = RunValues::up_to(
                &mut Sequence::new(rules.clone(), None),
                4000,
                &Interrupt::default(),
            )
            .unwrap();
            let mut plain = Vec::<usize>::new();
            for run in 0..=4000 {
                let mut seen = [false; 2048];
                rules
                    .splits(run)
                    .for_each(|split| seen[plain[split.left] ^ plain[split.right]] = true);
                plain.push(seen.iter().position(|&seen| !seen).unwrap());
                assert_eq!(fast.of_run(run).0 as usize, plain[run], "{code}, run {run}");
            }
        }
    }
}
