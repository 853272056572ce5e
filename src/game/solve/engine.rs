//! One game, and what all threads share about it: values, quotients and the search's tables.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use serde::{Deserialize, Serialize};

use crate::base::option_values::number;
use crate::base::{Result, lock};
use crate::game::quotient::{Effort, Quotient, QuotientBuilder};
use crate::game::search::{Search, SearchGoal};
use crate::game::values::{RunValues, Sequence};
use crate::game::{Interrupt, Key, Rules, Variant};

/// Admits every 0.07 board of up to 64 cells, and single runs of up to 96.
const DEFAULT_SEARCH_LIMIT: u64 = 10_000_000;

/// How outcomes and values are found. Both ways give the same answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SolverKind {
    /// By Sprague-Grundy values or a misère quotient; by search only where they fail.
    #[default]
    Auto,
    /// By a search of whole positions that never combines runs.
    Search,
}

/// Which game is played, and how it is solved. The default is the Flip Game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Game")]
#[non_exhaustive]
pub struct GameOptions {
    /// The moves: an octal code, flip, kayles, dawsons-kayles or dawsons-chess.
    #[arg(long, value_name = "CODE", default_value = "flip")]
    pub rules: Rules,
    /// The last cell touches the first.
    #[arg(long)]
    pub circular: bool,
    /// Whoever cannot move wins.
    #[arg(long)]
    pub misere: bool,
    /// How outcomes and values are found.
    #[arg(long, default_value = "auto", hide_short_help = true)]
    pub solver: SolverKind,
    /// Refuse a board whose search may need more positions.
    #[arg(long, value_name = "POSITIONS", default_value_t = DEFAULT_SEARCH_LIMIT, value_parser = number::<u64>, hide_short_help = true)]
    pub search_limit: u64,
    /// Whether `rules` was chosen on purpose. Only then may a job read a table that was made under
    /// a game with other rules, or with a ring or misère play that this one lacks.
    #[serde(skip)]
    #[arg(skip)]
    pub rules_are_named: bool,
}

impl Default for GameOptions {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            circular: false,
            misere: false,
            solver: SolverKind::Auto,
            search_limit: DEFAULT_SEARCH_LIMIT,
            rules_are_named: false,
        }
    }
}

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
}

impl Engine {
    /// `threads` is the most that may work on one search.
    pub(crate) fn new(options: &GameOptions, threads: usize, interrupt: Interrupt) -> Arc<Self> {
        let GameOptions { circular, misere, search_limit, .. } = *options;
        let (sequence, quotients, searches) = Default::default();
        Arc::new(Self {
            variant: Variant { rules: options.rules.clone(), circular, misere },
            uses_theory: options.solver == SolverKind::Auto,
            search_limit,
            interrupt,
            threads,
            sequence,
            quotients,
            searches,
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

    pub(in crate::game) fn search(&self, question: SearchGoal, keys: &[&Key]) -> Result<Vec<u32>> {
        let new = || Search::new(&self.variant, question, self.uses_theory, self.threads);
        let search = self.searches[question as usize].get_or_init(new);
        let rows: Vec<_> = keys.iter().copied().filter(|key| key.ring().is_none()).collect();
        let mut of_rows = search.answers(&rows, &self.interrupt)?.into_iter();
        let answer = |key: &&Key| {
            let Some(ring) = key.ring() else { return Ok(of_rows.next().unwrap_or(0)) };
            let next: Vec<_> = self
                .variant
                .rules
                .ring_splits(ring)
                .map(|split| Key::of_runs([split.right]))
                .collect();
            let answers = search.answers(&next.iter().collect::<Vec<_>>(), &self.interrupt)?;
            Ok(question.combine(self.variant.misere, &answers))
        };
        keys.iter().map(answer).collect()
    }
}
