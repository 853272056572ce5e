//! Judges a player's reply on each row, and scores groups of rows.

mod answer;
mod extract;
mod judge;
mod run;
mod score;

pub use answer::{AnswerKind, Task};
pub use extract::Extract;
pub use judge::{Judge, Verdict};
pub use run::{Grade, grade};
