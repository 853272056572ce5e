//! The Sprague-Grundy values of single runs in normal play, computed from the rules.

mod cells;
mod check;
mod colouring;
mod guess;
mod long;
mod period;
mod sparse;

use std::sync::Arc;

use super::grundy::mex;
use super::{Grundy, Interrupt, Rules};
use crate::base::{Error, Result, grouped};
pub(crate) use cells::Cells;
pub(crate) use long::{LongSequence, MAX_LONG_RUN};
pub(crate) use period::Period;
use sparse::ValueTable;

/// The longest run of a board that is valued without a proved period.
pub(crate) const MAX_RUN_WITHOUT_PERIOD: usize = 2_000_000;
/// The work spent looking for a period before a longer run is refused: well under a second.
const PERIOD_HUNT_WORK: u64 = 500_000_000;

/// A table grows through fixed lengths, at each of which a period is looked for.
const FIRST_STOP: usize = 256;

fn stop_after(stop: usize) -> usize {
    stop + (stop / 4).next_multiple_of(FIRST_STOP)
}

/// A snapshot of the run values found so far. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunValues {
    table: Arc<[u16]>,
    period: Option<Period>,
    /// The snapshot covers the runs that are shorter than this.
    reach: usize,
}

impl RunValues {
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

/// The values of one game, extended on demand.
#[derive(Debug)]
pub(crate) struct Sequence {
    rules: Rules,
    table: ValueTable,
    period: Option<Period>,
    /// Whether the period came within the work of a hunt, however it was in fact found. Only such
    /// a period lifts the limit, so that no refusal depends on what was asked before.
    is_period_cheap: bool,
    next_stop: usize,
    /// The longest run that is valued without a period.
    pub(crate) limit: usize,
    snapshot: RunValues,
}

impl Sequence {
    pub(crate) fn new(rules: Rules) -> Self {
        let table = ValueTable::new(rules.clone());
        Self {
            rules,
            table,
            period: None,
            is_period_cheap: false,
            next_stop: FIRST_STOP,
            limit: MAX_RUN_WITHOUT_PERIOD,
            snapshot: RunValues::default(),
        }
    }

    pub(crate) fn values(&mut self) -> RunValues {
        if self.snapshot.table.len() < self.table.len() {
            self.take_snapshot();
        }
        self.snapshot.clone()
    }

    /// Makes `values` cover `run`.
    pub(crate) fn reach(&mut self, run: usize, interrupt: &Interrupt) -> Result<()> {
        let needs_period = run > self.limit;
        let target = run.min(self.limit);
        let in_budget = |table: &ValueTable| table.work() <= PERIOD_HUNT_WORK;
        while self.period.is_none()
            && self.table.len() <= target
            && (!needs_period || in_budget(&self.table))
        {
            interrupt.check()?;
            self.table.extend_to(self.next_stop.min(self.table.len() + 256))?;
            if self.table.len() == self.next_stop {
                self.look_for_period();
                self.table.choose_colouring();
                self.next_stop = stop_after(self.next_stop);
            }
        }
        if needs_period && !self.is_period_cheap {
            let cause = format!(
                "a run of {} cells is past the limit of {} for {}, whose values have no period that is quick to prove",
                grouped(run),
                grouped(self.limit),
                self.rules
            );
            return Err(Error::limit(cause).help("keep the runs within the limit"));
        }
        Ok(())
    }

    fn look_for_period(&mut self) {
        self.period = Period::prove(self.table.values(), &self.rules);
        self.is_period_cheap = self.period.is_some() && self.table.work() <= PERIOD_HUNT_WORK;
    }

    fn take_snapshot(&mut self) {
        let reach = match self.period {
            Some(_) if self.is_period_cheap => usize::MAX,
            Some(_) => self.limit + 1,
            None => self.table.len().min(self.limit + 1),
        };
        self.snapshot = RunValues { table: self.table.values().into(), period: self.period, reach };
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
            let mut sequence = Sequence::new(rules.clone());
            sequence.reach(4000, &Interrupt::default()).unwrap();
            let (fast, mut plain) = (sequence.values(), Vec::<usize>::new());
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
