//! Judges a player's reply on each row, and scores groups of rows.

mod run;
mod score;
mod score_table;
mod statistics;
mod tally;

pub use run::{Grade, grade};
