//! Computes and caches the results that depend only on a board's key.

use crate::base::{Result, fnv_hash};
use crate::game::closed_forms::ClosedFormTables;
use crate::game::position::moves::Cut;
use crate::game::search::{Bound, Prover, SearchQuestion};
use crate::game::solve::equal_games::EqualGames;
use crate::game::solve::key_cache::KeyCache;
use crate::game::{Engine, Needs, Rules};

/// An evaluator builds these on first use.
pub(super) struct KeyCaches {
    pub(super) cache: KeyCache,
    pub(super) bound: Bound,
    closed_forms: ClosedFormTables,
    equal_games: EqualGames,
    pub(super) prover: Prover,
}

impl KeyCaches {
    pub(super) fn new(rules: &Rules) -> Self {
        Self {
            cache: KeyCache::new(rules.clone()),
            bound: Bound::new(rules.clone()),
            closed_forms: ClosedFormTables::new(),
            equal_games: EqualGames::new(rules.clone()),
            prover: Prover::default(),
        }
    }

    /// Checks the limits for one key, and fills in what `needs` asks of it without a search.
    #[cold]
    pub(super) fn prepare(
        &mut self,
        engine: &Engine,
        id: usize,
        needs: Needs,
        search_limit: u64,
    ) -> Result<()> {
        let entry = &mut self.cache.entries[id];
        let needs = needs | entry.meets;
        if needs.intersects(Needs::REMOTENESS | Needs::BEST_MOVE) {
            self.bound.admit(engine, SearchQuestion::Remoteness, &entry.key, search_limit)?;
        }
        if needs.intersects(Needs::CLOSED_FORMS) {
            entry.closed_forms =
                self.closed_forms.find(&engine.variant, needs, &entry.key, &engine.interrupt)?;
        }
        if needs.intersects(Needs::KEY) {
            entry.text = entry.key.text();
            entry.hash = fnv_hash(entry.text.bytes());
        }
        if needs.intersects(Needs::GAME_KEY) {
            entry.game_text = self.equal_games.simplest(&entry.key).text();
            entry.game_hash = fnv_hash(entry.game_text.bytes());
        }
        let counts = [
            &entry.closed_forms.reachable_count,
            &entry.closed_forms.terminal_count,
            &entry.closed_forms.game_count,
        ];
        let texts = counts.into_iter().chain([
            &entry.text,
            &entry.game_text,
            &entry.closed_forms.position_counts,
            &entry.closed_forms.perft,
        ]);
        self.cache.bytes += texts.map(String::capacity).sum::<usize>();
        entry.meets = needs;
        Ok(())
    }

    /// Answers those entries that have no answer yet, all in one search.
    pub(super) fn search(
        &mut self,
        engine: &Engine,
        question: SearchQuestion,
        ids: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let entries = &mut self.cache.entries;
        let open: Vec<_> =
            ids.filter(|&id| entries[id].answers[question as usize].is_none()).collect();
        if !open.is_empty() {
            let keys: Vec<_> = open.iter().map(|&id| &entries[id].key).collect();
            for (answer, id) in engine.search(question, &keys)?.into_iter().zip(open) {
                entries[id].answers[question as usize] = Some(answer);
            }
        }
        Ok(())
    }

    /// The answer after a move. It means nothing once `failure` holds an error.
    pub(super) fn after(
        &mut self,
        engine: &Engine,
        question: SearchQuestion,
        id: u64,
        cut: Cut,
        failure: &mut Result<()>,
    ) -> u32 {
        let proof = self.cache.entries[id as usize].proof.as_ref();
        if let (SearchQuestion::Outcome, Some(wins)) =
            (question, proof.and_then(|proof| proof.is_winning(cut)))
        {
            return u32::from(!wins);
        }
        let next = self.cache.after(id as usize, cut);
        if self.cache.entries[next].answers[question as usize].is_none() && failure.is_ok() {
            *failure = self.search(engine, question, [next].into_iter());
        }
        self.cache.entries[next].answers[question as usize].unwrap_or(0)
    }
}
