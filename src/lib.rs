//! Exact, fast analysis of Flip Game boards, one at a time or in bulk.
//!
//! A board is a row of `+` and `-`. A move turns two adjacent `+` into `--`, and whoever cannot
//! move loses.
//!
//! ```
//! use flipgame::{Board, Outcome};
//!
//! let board: Board = "+++-++".parse()?;
//! let next: Vec<String> = board.next_states().iter().map(Board::to_string).collect();
//! assert_eq!(next, ["--+-++", "+---++", "+++---"]);
//! assert_eq!(board.outcome(), Outcome::Lose);
//! # Ok::<(), flipgame::Error>(())
//! ```
//!
//! [`Game`] plays other octal rules, rings and misère play. [`analyze`] runs the main job, and
//! [`jobs`] has every command with all of its options.

mod base;
mod batch;
pub mod cli;
mod formats;
mod game;
mod game_options;
pub mod jobs;
mod pipeline;
mod storage;

pub use base::{Error, ErrorKind, OptionStyle};
pub use batch::Column;
pub use formats::csv::guard::FormulaGuard;
pub use formats::format::Format;
pub use game::{
    Board, Detail, Evaluation, Game, Grundy, MAX_BOARD_CELLS, Move, Outcome, Rules, RunGames,
    Symbols,
};
pub use game_options::{GameOptions, SolverKind};
pub use jobs::{Summary, analyze};
