//! Boards, rules, moves, values and search. Nothing here touches files, progress or flags.

pub(crate) mod census;
mod closed_forms;
mod descendants;
mod evaluation;
mod genus;
mod grundy;
mod play;
mod position;
pub(crate) mod quotient;
mod rules;
mod search;
mod solve;
pub(crate) mod values;

pub(crate) use descendants::{BoardWalk, Descendants};
pub use evaluation::{Detail, Evaluation};
pub(crate) use genus::GenusSearch;
pub use grundy::{Grundy, Outcome};
pub use play::Game;
pub(crate) use position::{
    BitsToCells, CellBits, Key, KeyText, Masks, MinusCells, MoveSet, clean, resembles_board,
    unwrap_field, words_of,
};
pub use position::{Board, MAX_BOARD_CELLS, Move, Symbols};
pub(crate) use rules::Variant;
pub use rules::{Rules, RunGames};
pub(crate) use solve::{Engine, EqualGames, Evaluator, Interrupt, KeyEntry, Needs};
