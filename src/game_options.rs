//! The options that choose a game. They are flags too, so they are not part of `game`.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::option_values::number;
use crate::game::{Engine, Game, Interrupt, Rules, Variant};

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
    /// An octal code, flip, kayles, dawsons-kayles or dawsons-chess.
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
    /// How many positions the search for one board may take. A harder board is a bad row.
    #[arg(long, value_name = "POSITIONS", default_value_t = DEFAULT_SEARCH_LIMIT, value_parser = number::<u64>, hide_short_help = true)]
    pub search_limit: u64,
    /// Whether `rules` was chosen on purpose. Only then may a job read a table that was made under
    /// a game with other rules, or with a ring or misère play that this one lacks. The same holds
    /// for grading the replies to prompts of another game.
    #[serde(skip)]
    #[arg(skip)]
    pub rules_are_named: bool,
}

impl GameOptions {
    /// Whether the user chose the rules, so that the game is meant whatever an input states.
    pub(crate) fn names_rules(&self) -> bool {
        self.rules_are_named || self.rules != Rules::default()
    }

    /// `threads` is the most that may work on one search.
    pub(crate) fn engine(&self, threads: usize, interrupt: Interrupt) -> Arc<Engine> {
        let uses_theory = self.solver == SolverKind::Auto;
        Engine::new(self.variant(), uses_theory, self.search_limit, threads, interrupt)
    }

    pub(crate) fn variant(&self) -> Variant {
        Variant { rules: self.rules.clone(), circular: self.circular, misere: self.misere }
    }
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

impl Game {
    /// The game that `options` describe.
    pub fn new(options: &GameOptions) -> Self {
        Self::with_engine(options.engine(1, Interrupt::default()))
    }

    /// As [`new`](Self::new), but long work often calls `is_cancelled`, and fails once that is
    /// true.
    pub fn cancellable(
        options: &GameOptions,
        is_cancelled: impl Fn() -> bool + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self::with_engine(options.engine(1, Interrupt::when(is_cancelled)))
    }
}

impl Default for Game {
    fn default() -> Self {
        Self::new(&GameOptions::default())
    }
}
