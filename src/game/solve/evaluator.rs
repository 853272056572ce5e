//! Answers whatever is needed about many boards at once: by values or a quotient where they apply,
//! and by search where they do not.

use std::sync::Arc;

use super::equal_games::EqualGames;
use super::key_cache::{KeyCache, KeyEntry, NO_CODE};
use crate::base::{Error, ErrorKind, Result, fnv_hash};
use crate::game::facts::FactFinder;
use crate::game::position::fold::Fold;
use crate::game::position::moves::Cut;
use crate::game::quotient::{Effort, Quotient};
use crate::game::search::{Bound, SearchGoal};
use crate::game::values::RunValues;
use crate::game::{Engine, Masks, Move, MoveSet, Needs, Symbols};

const MAX_LINE_BYTES: u64 = 64 << 20;

/// The rows that are past a limit, each with its reason.
pub(crate) type Refusals = Vec<(usize, Error)>;

/// One thread's access to an engine. Its public fields hold the latest results, as far as needed.
pub(crate) struct Evaluator {
    pub(crate) engine: Arc<Engine>,
    pub(crate) search_limit: u64,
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
    follower: Option<Box<Self>>,
    run_values: Option<(RunValues, Box<Fold>)>,
    quotients: [Option<(Arc<Quotient>, Box<Fold>)>; 2],
    /// Whether each row's value had to be searched for. Empty if none had.
    is_searched: Vec<bool>,
    key_ids: Vec<u64>,
    keyed: Option<Box<Keyed>>,
}

/// The caches for results that depend only on a board's key. They are built on first use.
struct Keyed {
    cache: KeyCache,
    bound: Bound,
    facts: FactFinder,
    equal_games: EqualGames,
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
            follower: None,
            run_values: None,
            quotients: [None, None],
            is_searched: Vec::new(),
            key_ids: Vec::new(),
            keyed: None,
        }
    }

    /// For the boards that arise from one which has met the search limit: none of them is harder.
    pub(crate) fn without_search_limit(engine: &Arc<Engine>) -> Self {
        Self { search_limit: u64::MAX - 1, ..Self::new(engine) }
    }

    /// Checks every limit, and finds whatever needs no search.
    pub(crate) fn refusals(&mut self, masks: &Masks, needs: Needs) -> Result<Refusals> {
        let mut refusals = Refusals::new();
        self.is_searched.clear();
        if needs.intersects(Needs::KEYED) {
            self.look_up_keys(masks);
            self.prepare_keys(needs, &mut refusals)?;
        }
        match needs.intersects(Needs::VERDICT) {
            true if self.engine.uses_values() => self.by_values(masks, &mut refusals)?,
            true => self.by_quotient(masks, question_for(needs), needs, &mut refusals)?,
            false => {}
        }
        refusals.sort_by_key(|refusal| refusal.0);
        refusals.dedup_by_key(|refusal| refusal.0);
        Ok(refusals)
    }

    /// Computes `needs` for every board. If any board is past a limit, it returns those and
    /// computes nothing.
    pub(crate) fn evaluate(&mut self, masks: &Masks, needs: Needs) -> Result<Refusals> {
        self.evaluate_watched(masks, needs, &mut |_| {})
    }

    /// As `evaluate`. During a search, `on_searched` hears how many of the rows are done.
    pub(crate) fn evaluate_watched(
        &mut self,
        masks: &Masks,
        needs: Needs,
        on_searched: &mut dyn FnMut(usize),
    ) -> Result<Refusals> {
        let (refusals, question) = (self.refusals(masks, needs)?, question_for(needs));
        let judges_moves = needs.intersects(Needs::WINNING_MOVES | Needs::NEXT_VALUES);
        if !refusals.is_empty() {
            return Ok(refusals);
        }
        if !self.is_searched.is_empty() {
            let rows: Vec<_> = (0..masks.rows()).filter(|&row| self.is_searched[row]).collect();
            self.search(question, rows.iter().copied(), on_searched)?;
            rows.into_iter().for_each(|row| self.values[row] = self.answer(row, question));
        }
        if needs.intersects(Needs::REMOTENESS | Needs::BEST_MOVE) {
            self.search(SearchGoal::Remoteness, 0..masks.rows(), on_searched)?;
        }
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
        let entries = self.keyed.as_ref().map_or(&[][..], |keyed| &keyed.cache.entries);
        self.key_ids.iter().map(move |&id| &entries[id as usize])
    }

    /// Whether any value came from the search.
    pub(crate) fn was_searched(&self) -> bool {
        self.is_searched.contains(&true)
    }

    pub(crate) fn remoteness(&self) -> Vec<u64> {
        self.keys()
            .map(|entry| entry.answers[SearchGoal::Remoteness as usize].unwrap_or(0).into())
            .collect()
    }

    fn answer(&self, row: usize, question: SearchGoal) -> u64 {
        let entries = self.keyed.as_ref().map_or(&[][..], |keyed| &keyed.cache.entries);
        entries[self.key_ids[row] as usize].answers[question as usize].unwrap_or(0).into()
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

    /// Looks up the rows that a misère quotient covers, and marks the others for the search.
    ///
    /// The full effort is spent only for a board that the search refuses. Whatever other rows made
    /// the quotient cover, that effort would have covered too, so no refusal depends on them.
    fn by_quotient(
        &mut self,
        masks: &Masks,
        question: SearchGoal,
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
                let keyed = self.keyed.as_mut().expect("the keys are looked up");
                let entry = &keyed.cache.entries[self.key_ids[row] as usize];
                if run as usize >= reach
                    && let Err(error) =
                        keyed.bound.admit(&self.engine, question, &entry.key, self.search_limit)
                {
                    reach = self.extend_quotient(question, run as usize, Effort::FULL)?;
                    refusals.extend((run as usize >= reach).then_some((row, error)));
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

    /// Returns the shortest run that the quotient does not cover.
    fn extend_quotient(
        &mut self,
        question: SearchGoal,
        run: usize,
        effort: Effort,
    ) -> Result<usize> {
        let held = &mut self.quotients[question as usize];
        let reach =
            |held: &Option<(Arc<Quotient>, _)>| held.as_ref().map_or(0, |held| held.0.reach());
        if self.engine.uses_theory && run >= reach(held) {
            let quotient = self.engine.quotient(question == SearchGoal::Grundy, run, effort)?;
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

    /// For each board, a number that only the boards with its key have, if the key is small enough.
    pub(crate) fn key_codes(&mut self, masks: &Masks) -> Vec<Option<u64>> {
        let mut codes = Vec::new();
        Self::keyed(&mut self.keyed, &self.engine).cache.find_codes(masks, &mut codes);
        codes.into_iter().map(|code| Some(code).filter(|&code| code != NO_CODE)).collect()
    }

    fn look_up_keys(&mut self, masks: &Masks) {
        Self::keyed(&mut self.keyed, &self.engine).cache.look_up(
            masks,
            &mut self.key_ids,
            self.key_memory,
        );
    }

    fn keyed<'k>(keyed: &'k mut Option<Box<Keyed>>, engine: &Engine) -> &'k mut Keyed {
        let rules = &engine.variant.rules;
        keyed.get_or_insert_with(|| {
            let (cache, equal_games) =
                (KeyCache::new(rules.clone()), EqualGames::new(rules.clone()));
            Box::new(Keyed {
                cache,
                bound: Bound::new(rules.clone()),
                facts: FactFinder::new(),
                equal_games,
            })
        })
    }

    fn prepare_keys(&mut self, needs: Needs, refusals: &mut Refusals) -> Result<()> {
        let keyed = self.keyed.as_mut().expect("the keys are looked up");
        for (row, &id) in self.key_ids.iter().enumerate() {
            if !keyed.cache.entries[id as usize].meets.contains(needs) {
                unless_refused(
                    keyed.prepare(&self.engine, id as usize, needs, self.search_limit),
                    row,
                    refusals,
                )?;
            }
        }
        Ok(())
    }

    fn search(
        &mut self,
        question: SearchGoal,
        rows: impl Iterator<Item = usize>,
        on_searched: &mut dyn FnMut(usize),
    ) -> Result<()> {
        /// Enough boards for idle threads to help with, and few enough for the progress to move.
        const BOARDS_AT_ONCE: usize = 8;
        let keyed = self.keyed.as_mut().expect("the keys are looked up");
        let id_of = |row: usize| self.key_ids[row] as usize;
        let open: Vec<_> = rows
            .filter(|&row| keyed.cache.entries[id_of(row)].answers[question as usize].is_none())
            .collect();
        for rows in open.chunks(BOARDS_AT_ONCE) {
            keyed.search(&self.engine, question, rows.iter().map(|&row| id_of(row)))?;
            on_searched(rows[rows.len() - 1] + 1);
        }
        Ok(())
    }

    fn judge_moves(
        &mut self,
        masks: &Masks,
        question: SearchGoal,
        keeps_values: bool,
    ) -> Result<()> {
        let Self {
            engine,
            moves,
            values,
            winning_moves,
            next_values,
            is_searched,
            key_ids,
            keyed,
            ..
        } = self;
        let (boards, values) = ((&*moves, masks, &engine.variant.rules), &values[..]);
        let looks_at = |row: usize| keeps_values || values[row] != 0;
        next_values.clear();
        let mut judge = |value: u32| {
            if keeps_values {
                next_values.push(value);
            }
            value == 0
        };
        if engine.uses_values() {
            let Some((runs, fold)) = &self.run_values else { return Ok(()) };
            if let Some(pairs) = moves.pairs().filter(|_| !keeps_values && masks.rows() > 16) {
                winning_moves.pick_pairs((pairs, masks, boards.2), &fold.of_run, values);
                return Ok(());
            }
            winning_moves.pick(
                boards,
                looks_at,
                #[inline(always)]
                |row, Cut { run, left, right }| {
                    let others = if masks.is_full_ring(row) {
                        0
                    } else {
                        values[row] as u32 ^ runs.of_run(run).0
                    };
                    judge(others ^ runs.of_run(left).0 ^ runs.of_run(right).0)
                },
            );
            return Ok(());
        }
        let (quotient, mut failure) = (self.quotients[question as usize].as_ref(), Ok(()));
        let (mut others, mut others_row) = (Vec::new(), usize::MAX);
        winning_moves.pick(boards, looks_at, |row, cut| match (quotient, &mut *keyed) {
            (_, Some(keyed)) if is_searched.get(row) == Some(&true) => {
                judge(keyed.after(engine, question, key_ids[row], cut, &mut failure))
            }
            (Some((quotient, _)), _) => {
                if std::mem::replace(&mut others_row, row) != row {
                    quotient.cofactors(masks.runs(row), &mut others);
                }
                judge(quotient.value_after(&others, cut.run, [cut.left, cut.right]))
            }
            _ => unreachable!("a row is covered or searched"),
        });
        failure
    }

    /// Plays the perfect games of all boards side by side, a ply at a time.
    fn find_best_lines(&mut self, masks: &Masks) -> Result<Refusals> {
        let plies = self.remoteness();
        let too_long =
            (0..masks.rows()).filter(|&row| plies[row] * masks.lens[row] > MAX_LINE_BYTES);
        let refusal = || {
            Error::limit("its best_line would take more than 64 MiB")
                .help("leave best_line out of `columns`")
        };
        let refusals: Refusals = too_long.map(|row| (row, refusal())).collect();
        if !refusals.is_empty() {
            return Ok(refusals);
        }
        let (mut cells, mut places) = (Vec::new(), Vec::new());
        for row in 0..masks.rows() {
            places.push(cells.len()..cells.len() + masks.lens[row] as usize);
            cells.extend(masks.cells(row));
        }
        let follower =
            self.follower.get_or_insert_with(|| Self::without_search_limit(&self.engine).into());
        let mut later = Masks::default();
        self.best_lines = vec![Vec::new(); masks.rows()];
        for _ in 0..plies.into_iter().max().unwrap_or(0) {
            later.load(
                &cells,
                places.iter().cloned(),
                Symbols::default(),
                self.engine.variant.circular,
            );
            follower.evaluate_one(&later, Needs::BEST_MOVE)?;
            for (row, place) in places.iter().enumerate() {
                if let Some(step) = follower.best_moves.first(row) {
                    step.flip(&mut cells[place.clone()], place.len(), b'-');
                    self.best_lines[row].push(step);
                }
            }
        }
        Ok(Refusals::new())
    }

    /// A move to a remoteness one lower also changes the outcome, so no outcome is needed.
    fn find_best_moves(&mut self, masks: &Masks) -> Result<()> {
        let (plies, mut failure, mut found_in) = (self.remoteness(), Ok(()), usize::MAX);
        let Self { engine, moves, best_moves, key_ids, keyed, .. } = self;
        let keyed = keyed.as_mut().expect("the keys are looked up");
        best_moves.pick(
            (moves, masks, &engine.variant.rules),
            |_| true,
            |row, cut| {
                let is_best = found_in != row
                    && u64::from(keyed.after(
                        engine,
                        SearchGoal::Remoteness,
                        key_ids[row],
                        cut,
                        &mut failure,
                    )) + 1
                        == plies[row];
                found_in = if is_best { row } else { found_in };
                is_best
            },
        );
        failure
    }
}

impl Keyed {
    #[cold]
    fn prepare(
        &mut self,
        engine: &Engine,
        id: usize,
        needs: Needs,
        search_limit: u64,
    ) -> Result<()> {
        let entry = &mut self.cache.entries[id];
        let needs = needs | entry.meets;
        if needs.intersects(Needs::REMOTENESS | Needs::BEST_MOVE) {
            self.bound.admit(engine, SearchGoal::Remoteness, &entry.key, search_limit)?;
        }
        if needs.intersects(Needs::FACTS) {
            entry.facts = self.facts.find(&engine.variant, needs, &entry.key, &engine.interrupt)?;
        }
        if needs.intersects(Needs::KEY) {
            entry.text = entry.key.text();
            entry.hash = fnv_hash(entry.text.bytes());
        }
        if needs.intersects(Needs::GAME_KEY) {
            entry.game_text = self.equal_games.simplest(&entry.key).text();
            entry.game_hash = fnv_hash(entry.game_text.bytes());
        }
        let counts =
            [&entry.facts.reachable_count, &entry.facts.terminal_count, &entry.facts.game_count];
        let texts = counts.into_iter().chain([
            &entry.text,
            &entry.game_text,
            &entry.facts.position_counts,
            &entry.facts.perft,
        ]);
        self.cache.bytes += texts.map(String::capacity).sum::<usize>();
        entry.meets = needs;
        Ok(())
    }

    /// Answers those entries that have no answer yet, all in one search.
    fn search(
        &mut self,
        engine: &Engine,
        question: SearchGoal,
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
    fn after(
        &mut self,
        engine: &Engine,
        question: SearchGoal,
        id: u64,
        cut: Cut,
        failure: &mut Result<()>,
    ) -> u32 {
        let next = self.cache.after(id as usize, cut);
        if self.cache.entries[next].answers[question as usize].is_none() && failure.is_ok() {
            *failure = self.search(engine, question, [next].into_iter());
        }
        self.cache.entries[next].answers[question as usize].unwrap_or(0)
    }
}

/// What is searched for an outcome: the Grundy value, where that is needed anyway.
fn question_for(needs: Needs) -> SearchGoal {
    if needs.intersects(Needs::GRUNDY | Needs::NEXT_VALUES) {
        SearchGoal::Grundy
    } else {
        SearchGoal::Outcome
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
