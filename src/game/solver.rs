//! Who wins a board and how: by values where they apply, by search where they do not.

use std::ops::BitOr;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::facts::FactFinder;
use super::mask::{self, RunValues};
use super::search::{Bound, Question, Search};
use super::values::{Period, Sequence, Values};
use super::{Cells, Facts, Grundy, Key, Outcome, Position, Step, Variant, Watch};
use crate::error::{Error, Result, grouped};

/// Admits every 0.07 board of up to 64 cells, and single runs of up to 96.
pub(crate) const DEFAULT_SEARCH_LIMIT: u64 = 10_000_000;
/// Runs in the keys that one solver remembers per question.
const MEMO_RUNS: usize = 1 << 17;

/// How outcomes and values are found. Both ways give the same answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SolverKind {
    /// By Sprague-Grundy values, in time linear in the board; by search only where they fail.
    #[default]
    Auto,
    /// By a search of whole positions that never xors runs.
    Search,
}

/// What will be asked about each board, beyond its runs and moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs(u16);

impl Needs {
    pub(crate) const NOTHING: Self = Self(0);
    pub(crate) const KEY: Self = Self(1);
    pub(crate) const OUTCOME: Self = Self(1 << 1);
    pub(crate) const GRUNDY: Self = Self(1 << 2);
    pub(crate) const REMOTENESS: Self = Self(1 << 3);
    pub(crate) const PLIES: Self = Self(1 << 4);
    pub(crate) const REACHABLE: Self = Self(1 << 5);
    pub(crate) const TERMINAL: Self = Self(1 << 6);
    pub(crate) const GAMES: Self = Self(1 << 7);
    pub(crate) const RANDOM_WIN: Self = Self(1 << 8);
    pub(crate) const RANDOM_PLIES: Self = Self(1 << 9);
    /// An outcome, be it read off a value.
    pub(crate) const VERDICT: Self = Self(Self::OUTCOME.0 | Self::GRUNDY.0);
    /// `PLIES` and all after it.
    const FACTS: Self = Self(u16::MAX << 4);

    /// Whether any of `other` is needed.
    #[inline(always)]
    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What the solvers of one job share. They take turns at it, as each would else redo the same work.
#[derive(Debug)]
pub(crate) struct Engine {
    pub(crate) variant: Variant,
    method: SolverKind,
    search_limit: u64,
    pub(crate) watch: Arc<Watch>,
    sequence: Mutex<Sequence>,
    searches: [Mutex<Option<Search>>; 3],
}

impl Engine {
    pub(crate) fn new(
        variant: Variant,
        method: SolverKind,
        search_limit: u64,
        watch: Arc<Watch>,
    ) -> Arc<Self> {
        let sequence = Mutex::new(Sequence::new(variant.rules.clone()));
        Arc::new(Self {
            variant,
            method,
            search_limit,
            watch,
            sequence,
            searches: Default::default(),
        })
    }

    /// Whether a board's value is the xor of its runs' values.
    pub(crate) fn uses_values(&self) -> bool {
        self.method == SolverKind::Auto && !self.variant.misere
    }

    /// The normal-play values of the runs of up to `run` cells.
    pub(crate) fn values(&self, run: usize) -> Result<Values> {
        let mut sequence = self.sequence.lock().unwrap_or_else(PoisonError::into_inner);
        sequence.reach(run, &self.watch)?;
        Ok(sequence.values())
    }

    /// The period that the runs of up to `up_to` cells prove. Misère play has none.
    pub(crate) fn period(&self, up_to: usize) -> Result<Option<Period>> {
        if self.variant.misere {
            return Ok(None);
        }
        self.values(up_to)?;
        let values =
            self.sequence.lock().unwrap_or_else(PoisonError::into_inner).with_latest_period();
        Ok(values.period(&self.variant.rules, self.variant.circular, up_to))
    }

    /// The table for the mask kernels, if they play this game.
    pub(crate) fn run_values(&self) -> Option<RunValues> {
        let fits = self.variant == Variant::default() && self.method == SolverKind::Auto;
        let values = fits.then(|| self.values(mask::MAX_CELLS).ok())??;
        RunValues::new(|run| values.of_run(run))
    }

    fn search(&self, question: Question, key: &Key) -> u32 {
        let Variant { rules, misere, .. } = &self.variant;
        let mut search =
            self.searches[question as usize].lock().unwrap_or_else(PoisonError::into_inner);
        let search = search.get_or_insert_with(|| {
            Search::new(rules.clone(), *misere, question, self.method == SolverKind::Auto)
        });
        // A stopped job writes nothing more, so any answer does.
        let mut answer = |key: &Key| search.answer(key, &self.watch).unwrap_or(0);
        let Some(ring) = key.ring() else { return answer(key) };
        let mut next = Key::default();
        let answers = rules.ring_splits(ring).map(|split| {
            next.reset(false);
            next.add(split.right);
            answer(&next)
        });
        question.combine(*misere, &answers.collect::<Vec<_>>())
    }
}

/// The answers that one solver has had from the engine, so that it seldom has to wait for it.
#[derive(Debug, Default)]
struct Memo {
    answers: FxHashMap<Key, u32>,
    runs: usize,
}

impl Memo {
    fn ask(&mut self, engine: &Engine, question: Question, key: &Key) -> u32 {
        if let Some(&answer) = self.answers.get(key) {
            return answer;
        }
        if self.runs > MEMO_RUNS {
            *self = Self::default();
        }
        let answer = engine.search(question, key);
        self.runs += key.runs().len() + 1;
        self.answers.insert(key.clone(), answer);
        answer
    }
}

/// Answers questions about one board at a time. `load` checks every limit, so no answer can fail.
#[derive(Debug)]
pub(crate) struct Solver {
    engine: Arc<Engine>,
    needs: Needs,
    pub(crate) position: Position,
    key: Key,
    key_text: Vec<u8>,
    answers: Answers,
    bound: Bound,
    search_limit: u64,
    facts: FactFinder,
}

/// The part of a solver that answers, apart so that it can be asked while the moves are walked.
#[derive(Debug)]
pub(crate) struct Answers {
    engine: Arc<Engine>,
    /// Whether `values` answer, not the search.
    uses_values: bool,
    /// What is searched for an outcome: the Grundy value, where that is needed anyway.
    verdict: Question,
    values: Values,
    value: Grundy,
    is_ring: bool,
    memos: [Memo; 3],
    next_key: Key,
}

impl Solver {
    pub(crate) fn new(engine: &Arc<Engine>, needs: Needs) -> Self {
        let answers = Answers {
            engine: engine.clone(),
            uses_values: engine.uses_values(),
            verdict: if needs.has(Needs::GRUNDY) { Question::Grundy } else { Question::Outcome },
            values: Values::default(),
            value: Grundy(0),
            is_ring: false,
            memos: Default::default(),
            next_key: Key::default(),
        };
        Self {
            engine: engine.clone(),
            needs,
            position: Position::new(&engine.variant),
            key: Key::default(),
            key_text: Vec::new(),
            answers,
            bound: Bound::new(engine.variant.rules.clone()),
            search_limit: engine.search_limit,
            facts: FactFinder::new(engine.variant.clone(), needs),
        }
    }

    pub(crate) fn lift_search_limit(&mut self) {
        self.search_limit = u64::MAX;
    }

    pub(crate) fn load(&mut self, cells: Cells) -> Result<()> {
        self.position.load(cells);
        self.prepare()
    }

    /// Loads one run of `len` cells, or a full ring.
    pub(crate) fn load_all_plus(&mut self, len: usize) -> Result<()> {
        self.position.load_all_plus(len);
        self.prepare()
    }

    fn prepare(&mut self) -> Result<()> {
        let Self { needs, position, answers, .. } = self;
        let by_values = answers.uses_values && needs.has(Needs::VERDICT);
        let searches = needs.has(Needs::REMOTENESS) || (needs.has(Needs::VERDICT) && !by_values);
        if searches || needs.has(Needs::KEY | Needs::FACTS) {
            position.fill_key(&mut self.key);
        }
        if searches {
            let limit = self.search_limit;
            check_search_limit(self.bound.positions(&self.key, limit), limit)?;
        }
        if needs.has(Needs::FACTS) {
            self.facts.load(&self.key)?;
        }
        if by_values {
            if !answers.values.covers(position.longest_run) {
                answers.values = self.engine.values(position.longest_run)?;
            }
            answers.is_ring = position.is_ring();
            answers.value = match answers.is_ring {
                true => answers.values.of_ring(&self.engine.variant.rules, position.len),
                false => answers.values.of_runs(position.live_runs()),
            };
        }
        Ok(())
    }

    pub(crate) fn key_text(&mut self) -> &[u8] {
        self.key_text.clear();
        self.key.write_text(&mut self.key_text);
        &self.key_text
    }

    pub(crate) fn facts(&self) -> &Facts {
        self.facts.current()
    }

    pub(crate) fn grundy(&mut self) -> Grundy {
        match self.answers.uses_values {
            true => self.answers.value,
            false => Grundy(self.answers.ask(Question::Grundy, &self.key)),
        }
    }

    pub(crate) fn outcome(&mut self) -> Outcome {
        match self.answers.uses_values {
            true => self.answers.value.outcome(),
            false => Outcome::from_win(self.answers.ask(self.answers.verdict, &self.key) != 0),
        }
    }

    pub(crate) fn remoteness(&mut self) -> u32 {
        self.answers.ask(Question::Remoteness, &self.key)
    }

    /// Each move with the value that it leaves.
    pub(crate) fn valued_moves(&mut self) -> impl Iterator<Item = (Step, Grundy)> {
        let Self { position, key, answers, .. } = self;
        position.moves().map(|step| (step, Grundy(answers.after(Question::Grundy, key, step))))
    }

    /// Each move, and whether it wins.
    pub(crate) fn judged_moves(&mut self) -> impl Iterator<Item = (Step, bool)> {
        let Self { position, key, answers, .. } = self;
        position.moves().map(|step| (step, answers.after(answers.verdict, key, step) == 0))
    }

    pub(crate) fn winning_moves(&mut self) -> impl Iterator<Item = Step> {
        let most = if self.outcome().is_win() { usize::MAX } else { 0 };
        self.judged_moves().take(most).filter_map(|(step, wins)| wins.then_some(step))
    }

    pub(crate) fn grundy_after(&mut self, step: Step) -> Grundy {
        Grundy(self.answers.after(Question::Grundy, &self.key, step))
    }

    /// The leftmost move of perfect play. One ply less can only be a move to the other outcome.
    pub(crate) fn best_move(&mut self) -> Option<Step> {
        let plies = self.remoteness();
        let Self { position, key, answers, .. } = self;
        position.moves().find(|&step| answers.after(Question::Remoteness, key, step) + 1 == plies)
    }
}

impl Answers {
    fn ask(&mut self, question: Question, key: &Key) -> u32 {
        self.memos[question as usize].ask(&self.engine, question, key)
    }

    #[inline(always)]
    fn after(&mut self, question: Question, key: &Key, step: Step) -> u32 {
        if !self.uses_values || question == Question::Remoteness {
            return self.search_after(question, key, step);
        }
        let others =
            if self.is_ring { Grundy(0) } else { self.value ^ self.values.of_run(step.run()) };
        (others ^ self.values.of_run(step.left) ^ self.values.of_run(step.right)).0
    }

    fn search_after(&mut self, question: Question, key: &Key, step: Step) -> u32 {
        self.next_key.set_to_all_but(key, step.run());
        for part in [step.left, step.right] {
            if self.engine.variant.rules.has_move(part) {
                self.next_key.add(part);
            }
        }
        self.memos[question as usize].ask(&self.engine, question, &self.next_key)
    }
}

fn check_search_limit(bound: u64, limit: u64) -> Result<()> {
    if bound <= limit && bound < u64::MAX {
        return Ok(());
    }
    let other_way =
        "ask for nothing that needs a search (remoteness, best_move, --misere, --solver search)";
    Err(if bound == u64::MAX {
        Error::limit("the board is too large to search under any --search-limit").help(other_way)
    } else {
        let cause = format!(
            "the search may need {} positions, past the limit of {}",
            grouped(bound),
            grouped(limit)
        );
        Error::limit(cause).help(format!("pass --search-limit {bound}")).or_help(other_way)
    })
}
