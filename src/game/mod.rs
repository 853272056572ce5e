//! Boards, rules, moves and values. Pure: no files, no flags, and no threads of its own.

mod board;
mod cells;
mod facts;
mod grundy;
mod key;
pub(crate) mod mask;
mod position;
mod rules;
mod search;
mod solver;
pub(crate) mod values;
mod watch;

pub use board::{Board, Move};
pub(crate) use cells::{Cells, MAX_CELLS, Symbols, clean, resembles_board, unwrap_cell};
pub(crate) use facts::Facts;
pub use grundy::{Grundy, Outcome};
pub(crate) use key::Key;
pub(crate) use position::{Position, Step};
pub use rules::Rules;
pub(crate) use rules::Variant;
pub use solver::SolverKind;
pub(crate) use solver::{DEFAULT_SEARCH_LIMIT, Engine, Needs, Solver};
pub use watch::Watch;
