//! Boards in their three forms (text, bit masks and keys), and the moves on them.

mod board;
mod cell_bits;
mod cells;
pub(super) mod fold;
mod key;
pub(super) mod masks;
mod minus_cells;
pub(super) mod moves;

pub use board::Board;
pub(crate) use cell_bits::{BitsToCells, CellBits, words_of};
pub use cells::{MAX_BOARD_CELLS, Symbols};
pub(crate) use cells::{clean, resembles_board, unwrap_field};
pub(crate) use key::{Key, KeyText};
pub(crate) use masks::Masks;
pub(crate) use minus_cells::MinusCells;
pub use moves::Move;
pub(crate) use moves::MoveSet;
