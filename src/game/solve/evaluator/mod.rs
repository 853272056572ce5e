//! Answers whatever is needed about many boards at once: by values or a quotient where they apply,
//! and by search where they do not.

mod best_play;
mod by_quotient;
mod key_caches;
mod winning_moves;

use std::sync::Arc;

use super::key_cache::{KeyEntry, NO_CODE};
use crate::base::{Error, ErrorKind, Result};
use crate::game::position::fold::Fold;
use crate::game::quotient::Quotient;
use crate::game::search::SearchQuestion;
use crate::game::values::RunValues;
use crate::game::{Engine, Masks, Move, MoveSet, Needs};
use key_caches::KeyCaches;

/// The rows that are past a limit, each with its reason.
pub(crate) type Refusals = Vec<(usize, Error)>;

/// One thread's access to an engine. Its public fields hold the latest results, as far as needed.
pub(crate) struct Evaluator {
    pub(crate) engine: Arc<Engine>,
    search_limit: u64,
    /// About how many bytes may go to remembering what depends on a board's key.
    pub(crate) key_memory: usize,
    pub(crate) moves: MoveSet,
    /// Grundy values; if only outcomes were needed, any numbers that are 0 for a loss.
    pub(crate) values: Vec<u64>,
    pub(crate) winning_moves: MoveSet,
    /// The value after each move of each board in turn.
    pub(crate) next_values: Vec<u32>,
    /// The moves of play in which the winner hurries and the loser delays.
    pub(crate) best_moves: MoveSet,
    /// All moves of that play, for each board.
    pub(crate) best_lines: Vec<Vec<Move>>,
    /// Evaluates the later boards of those lines.
    line_evaluator: Option<Box<Self>>,
    run_values: Option<(RunValues, Box<Fold>)>,
    quotients: [Option<(Arc<Quotient>, Box<Fold>)>; 2],
    /// Whether each row's value had to be searched for. Empty if none had.
    is_searched: Vec<bool>,
    key_ids: Vec<u64>,
    key_caches: Option<Box<KeyCaches>>,
}

impl Evaluator {
    pub(crate) fn new(engine: &Arc<Engine>) -> Self {
        Self {
            engine: engine.clone(),
            search_limit: engine.search_limit,
            key_memory: 2 << 20,
            moves: MoveSet::default(),
            values: Vec::new(),
            winning_moves: MoveSet::default(),
            next_values: Vec::new(),
            best_moves: MoveSet::default(),
            best_lines: Vec::new(),
            line_evaluator: None,
            run_values: None,
            quotients: [None, None],
            is_searched: Vec::new(),
            key_ids: Vec::new(),
            key_caches: None,
        }
    }

    /// For the boards that arise from one which can be searched whole: none of them is harder.
    pub(crate) fn without_search_limit(engine: &Arc<Engine>) -> Self {
        let mut evaluator = Self::new(engine);
        evaluator.set_limited(false);
        evaluator
    }

    pub(crate) fn set_limited(&mut self, is_limited: bool) {
        self.search_limit = if is_limited { self.engine.search_limit } else { u64::MAX - 1 };
    }

    /// Checks every limit, and finds whatever needs no search.
    pub(crate) fn refusals(&mut self, masks: &Masks, needs: Needs) -> Result<Refusals> {
        let mut refusals = Refusals::new();
        self.is_searched.clear();
        if needs.intersects(Needs::KEYED) {
            self.look_up_keys(masks);
            self.prepare_keys(needs, &mut refusals)?;
        }
        if needs.intersects(Needs::VERDICT) {
            if self.engine.uses_values() {
                self.by_values(masks, &mut refusals)?;
            } else {
                self.by_quotient(masks, question_for(needs), needs, &mut refusals)?;
            }
        }
        refusals.sort_by_key(|refusal| refusal.0);
        refusals.dedup_by_key(|refusal| refusal.0);
        Ok(refusals)
    }

    /// Computes `needs` for every board. If any board is past a limit, it returns at least one of
    /// those and computes nothing.
    pub(crate) fn evaluate(&mut self, masks: &Masks, needs: Needs) -> Result<Refusals> {
        self.evaluate_watched(masks, needs, &mut |_| {})
    }

    /// As `evaluate`. During a search, `on_searched` is called with the number of rows that are
    /// done.
    pub(crate) fn evaluate_watched(
        &mut self,
        masks: &Masks,
        needs: Needs,
        on_searched: &mut dyn FnMut(usize),
    ) -> Result<Refusals> {
        let refusals = self.refusals(masks, needs)?;
        if !refusals.is_empty() {
            return Ok(refusals);
        }
        let question = question_for(needs);
        if !self.is_searched.is_empty() {
            let rows: Vec<_> = (0..masks.rows()).filter(|&row| self.is_searched[row]).collect();
            self.search(question, rows.iter().copied(), on_searched)?;
            for row in rows {
                self.values[row] = self.answer(row, question);
            }
        }
        if needs.intersects(Needs::REMOTENESS | Needs::BEST_MOVE) {
            self.search(SearchQuestion::Remoteness, 0..masks.rows(), on_searched)?;
        }
        let judges_moves = needs.intersects(Needs::WINNING_MOVES | Needs::NEXT_VALUES);
        let keeps_starts = judges_moves || needs.intersects(Needs::MOVES | Needs::BEST_MOVE);
        self.moves.find(masks, &self.engine.variant.rules, keeps_starts);
        if judges_moves {
            self.judge_moves(masks, question, needs.intersects(Needs::NEXT_VALUES))?;
        }
        if needs.intersects(Needs::BEST_MOVE) {
            self.find_best_moves(masks)?;
        }
        if needs.intersects(Needs::LATER_BEST_MOVES) {
            return self.find_best_lines(masks);
        }
        Ok(refusals)
    }

    /// As `evaluate`, but a board past a limit is an error.
    pub(crate) fn evaluate_one(&mut self, masks: &Masks, needs: Needs) -> Result<()> {
        self.evaluate(masks, needs)?.pop().map_or(Ok(()), |refusal| Err(refusal.1))
    }

    /// What is known of each row's key.
    pub(crate) fn keys(&self) -> impl ExactSizeIterator<Item = &KeyEntry> + Clone {
        let entries =
            self.key_caches.as_ref().map_or(&[][..], |key_caches| &key_caches.cache.entries);
        self.key_ids.iter().map(move |&id| &entries[id as usize])
    }

    /// The index of each row's key in this evaluator's cache, which may be emptied between batches.
    pub(crate) fn key_numbers(&self) -> &[u64] {
        &self.key_ids
    }

    /// Whether any value came from the search.
    pub(crate) fn was_searched(&self) -> bool {
        self.is_searched.contains(&true)
    }

    /// Whether a row was too large to search whole. A board that arises from it may be refused.
    pub(crate) fn needed_proof(&self, row: usize) -> bool {
        self.is_searched.get(row) == Some(&true) && self.entry(row).proof.is_some()
    }

    fn entry(&self, row: usize) -> &KeyEntry {
        let key_caches = self.key_caches.as_ref().expect("the keys are looked up");
        &key_caches.cache.entries[self.key_ids[row] as usize]
    }

    pub(crate) fn remoteness(&self) -> Vec<u64> {
        self.keys()
            .map(|entry| entry.answers[SearchQuestion::Remoteness as usize].unwrap_or(0).into())
            .collect()
    }

    fn answer(&self, row: usize, question: SearchQuestion) -> u64 {
        self.entry(row).answers[question as usize].unwrap_or(0).into()
    }

    fn by_values(&mut self, masks: &Masks, refusals: &mut Refusals) -> Result<()> {
        let covers = |known: &Option<(RunValues, _)>, run| {
            known.as_ref().is_some_and(|known| known.0.covers(run))
        };
        if !covers(&self.run_values, masks.longest_board) {
            for (row, run) in masks.longest_runs().into_iter().enumerate() {
                if !covers(&self.run_values, run as usize) {
                    let found =
                        unless_refused(self.engine.values(run.max(128) as usize), row, refusals)?;
                    if let Some(values) = found {
                        let fold = Fold::new(|run| values.of_run(run).0.into(), |a, b| a ^ b);
                        self.run_values = Some((values, fold));
                    }
                }
            }
        }
        self.values.clear();
        if let Some((values, fold)) = self.run_values.as_ref().filter(|_| refusals.is_empty()) {
            fold.apply(masks, &mut self.values, |run| values.of_run(run).0.into(), |a, b| a ^ b);
            for &row in &masks.full_rings {
                let ring = masks.lens[row] as usize;
                self.values[row] = values.of_ring(&self.engine.variant.rules, ring).0.into();
            }
        }
        Ok(())
    }

    /// For each board, a number that only the boards with its key have, if the key is small enough.
    pub(crate) fn key_codes(&mut self, masks: &Masks) -> Vec<Option<u64>> {
        let mut codes = Vec::new();
        Self::key_caches(&mut self.key_caches, &self.engine).cache.find_codes(masks, &mut codes);
        codes.into_iter().map(|code| Some(code).filter(|&code| code != NO_CODE)).collect()
    }

    fn look_up_keys(&mut self, masks: &Masks) {
        Self::key_caches(&mut self.key_caches, &self.engine).cache.look_up(
            masks,
            &mut self.key_ids,
            self.key_memory,
        );
    }

    fn key_caches<'k>(
        key_caches: &'k mut Option<Box<KeyCaches>>,
        engine: &Engine,
    ) -> &'k mut KeyCaches {
        key_caches.get_or_insert_with(|| Box::new(KeyCaches::new(&engine.variant.rules)))
    }

    fn prepare_keys(&mut self, needs: Needs, refusals: &mut Refusals) -> Result<()> {
        let key_caches = self.key_caches.as_mut().expect("the keys are looked up");
        for (row, &id) in self.key_ids.iter().enumerate() {
            if !key_caches.cache.entries[id as usize].meets.contains(needs) {
                unless_refused(
                    key_caches.prepare(&self.engine, id as usize, needs, self.search_limit),
                    row,
                    refusals,
                )?;
            }
        }
        Ok(())
    }

    fn search(
        &mut self,
        question: SearchQuestion,
        rows: impl Iterator<Item = usize>,
        on_searched: &mut dyn FnMut(usize),
    ) -> Result<()> {
        /// Enough boards for idle threads to help with, and few enough for the progress to move.
        const BOARDS_AT_ONCE: usize = 8;
        let key_caches = self.key_caches.as_mut().expect("the keys are looked up");
        let id_of = |row: usize| self.key_ids[row] as usize;
        let open: Vec<_> = rows
            .filter(|&row| {
                key_caches.cache.entries[id_of(row)].answers[question as usize].is_none()
            })
            .collect();
        for rows in open.chunks(BOARDS_AT_ONCE) {
            key_caches.search(&self.engine, question, rows.iter().map(|&row| id_of(row)))?;
            on_searched(rows[rows.len() - 1] + 1);
        }
        Ok(())
    }
}

/// What is searched for an outcome: the Grundy value, where that is needed anyway.
fn question_for(needs: Needs) -> SearchQuestion {
    if needs.intersects(Needs::GRUNDY | Needs::NEXT_VALUES) {
        SearchQuestion::Grundy
    } else {
        SearchQuestion::Outcome
    }
}

/// Notes a limit as the row's refusal. Any other error ends the work.
fn unless_refused<T>(result: Result<T>, row: usize, refusals: &mut Refusals) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Limit => {
            refusals.push((row, error));
            Ok(None)
        }
        other => other.map(Some),
    }
}
