//! Finds misère values from the quotient. A row that the quotient does not cover is marked for the
//! search, gets a proof, or is refused.

use std::sync::Arc;

use super::{Evaluator, KeyCaches, Refusals};
use crate::base::{Error, Result};
use crate::game::position::fold::Fold;
use crate::game::quotient::{Effort, Quotient};
use crate::game::search::SearchQuestion;
use crate::game::solve::proofs::{self, ProofGoal};
use crate::game::{Masks, Needs};

/// What becomes of a row that the quotient has not covered so far.
enum Admission {
    /// The quotient covers it now, or it is proved, or it can be searched whole.
    Admitted,
    Refused(Error),
    /// A proof was tried, and has run out of work.
    GaveUp(Error),
}

impl Evaluator {
    /// Looks up the rows that a misère quotient covers, and marks the others for the search.
    ///
    /// The full effort is spent only for a board that the search refuses. Whatever other rows made
    /// the quotient cover, that effort would have covered too, so no refusal depends on them.
    pub(super) fn by_quotient(
        &mut self,
        masks: &Masks,
        question: SearchQuestion,
        needs: Needs,
        refusals: &mut Refusals,
    ) -> Result<()> {
        let longest = masks.longest_runs();
        let longest_of_all = longest.iter().max().map_or(0, |&run| run as usize);
        let mut reach = self.extend_quotient(question, longest_of_all, Effort::QUICK)?;
        if longest_of_all >= reach {
            if !needs.intersects(Needs::KEYED) {
                self.look_up_keys(masks);
            }
            for (row, &run) in longest.iter().enumerate() {
                if (run as usize) < reach {
                    continue;
                }
                match self.check_uncovered_row(row, question, needs, &mut reach)? {
                    Admission::Admitted => {}
                    Admission::Refused(error) => refusals.push((row, error)),
                    Admission::GaveUp(error) => {
                        // Giving up takes a while, and this row may end the job.
                        refusals.push((row, error));
                        return Ok(());
                    }
                }
            }
            self.is_searched.extend(longest.iter().map(|&run| run as usize >= reach));
        }
        self.values.clear();
        if let Some((quotient, fold)) = &self.quotients[question as usize] {
            let of_run = |run| quotient.of_run(run).unwrap_or(0);
            fold.apply(masks, &mut self.values, of_run, |a, b| quotient.product(a, b));
            self.values.iter_mut().for_each(|element| *element = quotient.value(*element).into());
            for &row in masks.full_rings.iter().filter(|&&row| (longest[row] as usize) < reach) {
                let rules = &self.engine.variant.rules;
                self.values[row] = quotient.of_ring(rules, masks.lens[row] as usize).into();
            }
        }
        self.values.resize(masks.rows(), 0);
        Ok(())
    }

    /// Tries, in this order: the bound of the whole search, the full quotient, and a proof.
    fn check_uncovered_row(
        &mut self,
        row: usize,
        question: SearchQuestion,
        needs: Needs,
        reach: &mut usize,
    ) -> Result<Admission> {
        let proof_goal = ProofGoal::of(&self.engine, question, needs);
        // Even an evaluator without a limit tries a proof before a search past the job's limit.
        let limit = if proof_goal.is_some() { self.engine.search_limit } else { self.search_limit };
        let Err(too_large) = self.admit(row, question, limit) else {
            return Ok(Admission::Admitted);
        };

        let longest_run = self.entry(row).key.longest();
        *reach = self.extend_quotient(question, longest_run, Effort::FULL)?;
        if longest_run < *reach {
            return Ok(Admission::Admitted);
        }

        let Some(goal) = proof_goal else { return Ok(Admission::Refused(too_large)) };
        if self.prove(row, goal)? {
            return Ok(Admission::Admitted);
        }
        // No proof was found. An evaluator with a higher limit than the job's may still search.
        if self.search_limit > limit && self.admit(row, question, self.search_limit).is_ok() {
            return Ok(Admission::Admitted);
        }
        Ok(match &self.entry(row).proof {
            Some(proof) => Admission::GaveUp(proofs::refusal(proof, limit)),
            None => Admission::Refused(too_large),
        })
    }

    /// Fails unless a row can be searched whole within `limit`.
    fn admit(&mut self, row: usize, question: SearchQuestion, limit: u64) -> Result<()> {
        let key_caches = self.key_caches.as_mut().expect("the keys are looked up");
        let key = &key_caches.cache.entries[self.key_ids[row] as usize].key;
        key_caches.bound.admit(&self.engine, question, key, limit)
    }

    /// Tries a proof past the quotient, which must have had the full effort. Returns whether it
    /// ended.
    fn prove(&mut self, row: usize, goal: ProofGoal) -> Result<bool> {
        let KeyCaches { cache, prover, .. } =
            self.key_caches.as_deref_mut().expect("the keys are looked up");
        let Some((quotient, _)) = &self.quotients[SearchQuestion::Outcome as usize] else {
            return Ok(false);
        };
        proofs::prove(
            &self.engine,
            quotient,
            prover,
            &mut cache.entries[self.key_ids[row] as usize],
            goal,
        )
    }

    /// Returns the shortest run that the quotient does not cover.
    fn extend_quotient(
        &mut self,
        question: SearchQuestion,
        run: usize,
        effort: Effort,
    ) -> Result<usize> {
        let held = &mut self.quotients[question as usize];
        let reach =
            |held: &Option<(Arc<Quotient>, _)>| held.as_ref().map_or(0, |held| held.0.reach());
        if self.engine.uses_theory && run >= reach(held) {
            let quotient = self.engine.quotient(question == SearchQuestion::Grundy, run, effort)?;
            if quotient.reach() > reach(held) {
                let fold = Fold::new(
                    |run| quotient.of_run(run).unwrap_or(0),
                    |a, b| quotient.product(a, b),
                );
                *held = Some((quotient, fold));
            }
        }
        Ok(reach(held))
    }
}
