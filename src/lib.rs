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
//! [`Game`] plays other octal rules, rings and misère play. [`analyze`] runs a whole batch, from
//! any reader to any writer.

mod api;
mod buffer;
mod cli;
mod columns;
mod error;
mod format;
#[cfg(fuzzing)]
pub mod fuzzing;
mod game;
mod input;
#[doc(hidden)]
pub mod internal;
mod jobs;
mod os;
mod output;
mod pipeline;
mod record;
mod simd;

pub use api::{AnalyzeOptions, Game, GameOptions, analyze};
pub use error::{Error, ErrorKind};
pub use format::Format;
pub use game::{Board, Grundy, Move, Outcome, Rules, SolverKind};
pub use jobs::Summary;
pub use output::FormulaGuard;
