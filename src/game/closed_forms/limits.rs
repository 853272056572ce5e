//! The error for a board that is too large for a column.

use crate::base::{Error, Result, grouped};
use crate::game::{Key, Rules};

/// The longest run for a table whose cost grows with the square of its length.
pub(super) const MAX_TABLE_RUN: usize = 10_000;

pub(super) fn check_run(column: &str, rules: &Rules, key: &Key, limit: usize) -> Result<()> {
    check(column, rules, "a run of", key.longest(), limit)
}

pub(super) fn check_cells(column: &str, rules: &Rules, key: &Key, limit: usize) -> Result<()> {
    check(column, rules, "runs with moves that add up to", key.cells(), limit)
}

fn check(column: &str, rules: &Rules, what: &str, cells: usize, limit: usize) -> Result<()> {
    if cells <= limit {
        return Ok(());
    }
    let (cells, limit) = (grouped(cells), grouped(limit));
    Err(Error::limit(format!(
        "the board has {what} {cells} cells, past the limit of {limit} for {column} under {rules}"
    ))
    .help(format!("leave {column} out of `columns`")))
}
