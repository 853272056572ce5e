//! Extends a quotient run by run, under a budget of work that is the same on every machine.

use std::sync::Arc;

use super::monoid::Quotient;
use super::refine::RefinedMonoid;
use super::verify::{RunCounts, least_failure};
use crate::base::Result;
use crate::game::values::Period;
use crate::game::{Interrupt, Rules};

const DEFAULT_MAX_ORDER: usize = 8192;

/// A budget for all the work on one quotient. A unit takes about a nanosecond.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort(u64);

impl Effort {
    /// The budget for any misère board. It is small, because the search can answer what the
    /// quotient does not.
    pub(crate) const QUICK: Self = Self(20_000_000);
    /// The budget before a board is refused. Never lower it: a board that one release answers, all
    /// later ones must.
    pub(crate) const FULL: Self = Self(1_000_000_000);
    /// The budget when the user asks for the quotient itself.
    pub(crate) const UNLIMITED: Self = Self(u64::MAX);
}

#[derive(Debug)]
pub(crate) struct QuotientBuilder {
    rules: Rules,
    proved: Arc<Quotient>,
    /// The unproved quotient that covers one more run than `proved`. `None` once it has passed
    /// `max_order`.
    candidate: Option<Quotient>,
    work: u64,
    /// The most elements that a candidate may have. Its table of products grows as their square.
    pub(crate) max_order: usize,
    /// Whether it shares work with the current thread pool. No other task in that pool may use it.
    pub(crate) is_parallel: bool,
}

impl QuotientBuilder {
    pub(crate) fn new(rules: Rules, of_values: bool) -> Self {
        let proved = Quotient::trivial(of_values);
        Self {
            rules,
            candidate: Some(proved.clone()),
            proved: proved.into(),
            work: 0,
            max_order: DEFAULT_MAX_ORDER,
            is_parallel: false,
        }
    }

    /// The steps are the same whatever was asked before, so the reach depends on `effort` alone.
    pub(crate) fn reach(
        &mut self,
        run: usize,
        effort: Effort,
        interrupt: &Interrupt,
    ) -> Result<Arc<Quotient>> {
        while self.proved.reach() <= run && self.work < effort.0 && self.candidate.is_some() {
            interrupt.check()?;
            self.candidate = self.candidate.take().and_then(|candidate| self.step(candidate));
        }
        Ok(self.proved.clone())
    }

    fn step(&mut self, mut candidate: Quotient) -> Option<Quotient> {
        if candidate.by_run.len() == self.proved.by_run.len() {
            return self.with_next_run(candidate);
        }
        if let Some(failure) =
            least_failure(&candidate, &self.rules, self.is_parallel, &mut self.work)
        {
            return self.repaired(&candidate, &failure);
        }
        candidate.period = Period::prove(&candidate.by_run, &self.rules);
        self.proved = candidate.clone().into();
        Some(candidate)
    }

    fn with_next_run(&mut self, mut candidate: Quotient) -> Option<Quotient> {
        let run = candidate.by_run.len();
        candidate.by_run.push(0);
        if self.rules.has_move(run) {
            let mut refined =
                RefinedMonoid::new(&candidate, &[(run, 2)], self.max_order, &mut self.work)?;
            refined.evaluate(&self.rules, &mut self.work);
            match refined.element_like_last_run() {
                Some(element) => candidate.by_run[run] = element,
                None => return refined.reduce(self.is_parallel, &mut self.work),
            }
        }
        Some(candidate)
    }

    /// Refines the candidate with counters for some runs of `failure`, until that position has a
    /// state of its own.
    ///
    /// One run is tried first, shortest first: candidates on the way then stay far smaller.
    fn repaired(&mut self, candidate: &Quotient, failure: &RunCounts) -> Option<Quotient> {
        let counters: Vec<_> =
            failure.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() + 1)).collect();
        let longest = (2..=counters.len()).map(|runs| &counters[..runs]);
        counters.chunks(1).rev().chain(longest).find_map(|counters| {
            let mut refined =
                RefinedMonoid::new(candidate, counters, self.max_order, &mut self.work)?;
            if !refined.sets_apart(failure) {
                return None;
            }
            refined.evaluate(&self.rules, &mut self.work);
            refined.reduce(self.is_parallel, &mut self.work)
        })
    }
}
