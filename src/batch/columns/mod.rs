//! The result columns, each declared and computed once.
//!
//! A job only says which columns it wants, as `ColumnRef`s. `Rows::values` gives any of them.

pub(super) mod board;
pub(super) mod boards;
pub(super) mod prompts;
pub(super) mod rows;
pub(super) mod split;
