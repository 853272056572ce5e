//! Every column that a job can compute, each declared and computed once.
//!
//! A job only says which columns it wants, as [`ColumnRef`]s. [`Rows::values`] gives any of them.

mod board;
pub(crate) mod grading;
mod lessons;
mod moves;
mod rows;
mod split;

pub(crate) use board::Boards;
pub use board::Column;
pub(crate) use moves::{MoveColumn, MoveRows};
pub(crate) use rows::{ColumnRef, NamedColumn, Rows};
pub use split::{SplitBy, Splits};
