//! One game, and what all threads share about it: values, quotients and the search's tables.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use crate::base::{Result, lock};
use crate::game::quotient::{Effort, Quotient, QuotientBuilder};
use crate::game::search::{PastQuotient, Search, SearchQuestion};
use crate::game::values::{RunValues, Sequence};
use crate::game::{Interrupt, Key, Variant};

pub(crate) struct Engine {
    pub(crate) variant: Variant,
    pub(crate) uses_theory: bool,
    pub(in crate::game) search_limit: u64,
    pub(crate) interrupt: Interrupt,
    threads: usize,
    /// The values of runs in normal play, and the latest snapshot of them.
    sequence: OnceLock<Mutex<(Sequence, RunValues)>>,
    /// The misère quotient for outcomes, and the finer one for Grundy values.
    quotients: [OnceLock<Mutex<QuotientBuilder>>; 2],
    searches: [OnceLock<Search>; 3],
    past_quotient: OnceLock<PastQuotient>,
}

impl Engine {
    /// Without `uses_theory`, every answer comes from a search. `threads` is the most that may work
    /// on one search.
    pub(crate) fn new(
        variant: Variant,
        uses_theory: bool,
        search_limit: u64,
        threads: usize,
        interrupt: Interrupt,
    ) -> Arc<Self> {
        let (sequence, quotients, searches) = Default::default();
        Arc::new(Self {
            variant,
            uses_theory,
            search_limit,
            interrupt,
            threads,
            sequence,
            quotients,
            searches,
            past_quotient: OnceLock::new(),
        })
    }

    /// Whether a board's value is the xor of its runs' values.
    pub(crate) fn uses_values(&self) -> bool {
        self.uses_theory && !self.variant.misere
    }

    /// The normal-play values of the runs of up to `run` cells.
    pub(crate) fn values(&self, run: usize) -> Result<RunValues> {
        let new = || (Sequence::new(self.variant.rules.clone(), None), RunValues::default()).into();
        let (sequence, snapshot) = &mut *lock(self.sequence.get_or_init(new));
        if !snapshot.covers(run) {
            *snapshot = RunValues::up_to(sequence, run, &self.interrupt)?;
        }
        Ok(snapshot.clone())
    }

    /// The misère quotient, built towards `run` for as long as `effort` lasts.
    pub(crate) fn quotient(
        &self,
        of_values: bool,
        run: usize,
        effort: Effort,
    ) -> Result<Arc<Quotient>> {
        self.quotient_builder(of_values).reach(run, effort, &self.interrupt)
    }

    pub(crate) fn quotient_builder(&self, of_values: bool) -> MutexGuard<'_, QuotientBuilder> {
        let new = || QuotientBuilder::new(self.variant.rules.clone(), of_values).into();
        lock(self.quotients[usize::from(of_values)].get_or_init(new))
    }

    /// The prover of outcomes for boards past the quotient. `quotient` must have had the full
    /// effort.
    pub(in crate::game) fn past_quotient(&self, quotient: &Arc<Quotient>) -> &PastQuotient {
        self.past_quotient.get_or_init(|| PastQuotient::new(&self.variant.rules, quotient.clone()))
    }

    pub(in crate::game) fn search(
        &self,
        question: SearchQuestion,
        keys: &[&Key],
    ) -> Result<Vec<u32>> {
        let new = || Search::new(&self.variant, question, self.uses_theory, self.threads);
        let search = self.searches[question as usize].get_or_init(new);
        let rows: Vec<_> = keys.iter().copied().filter(|key| key.ring().is_none()).collect();
        let mut of_rows = search.answers(&rows, &self.interrupt)?.into_iter();
        let mut answers = Vec::with_capacity(keys.len());
        for key in keys {
            let Some(ring) = key.ring() else {
                answers.push(of_rows.next().unwrap_or(0));
                continue;
            };
            // Every move on a full ring leaves a single run.
            let splits = self.variant.rules.ring_splits(ring);
            let next: Vec<_> = splits.map(|split| Key::of_runs([split.right])).collect();
            let of_next = search.answers(&next.iter().collect::<Vec<_>>(), &self.interrupt)?;
            answers.push(question.combine(self.variant.misere, &of_next));
        }
        Ok(answers)
    }
}
