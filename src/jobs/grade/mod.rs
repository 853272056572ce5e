//! Judges a player's reply on each row, and scores groups of rows.

mod columns;
mod job;
mod options;
mod prompts;
pub(crate) mod replies;
mod score;
mod score_groups;
mod score_table;
mod statistics;
mod step;

pub use job::grade;
pub use options::Grade;
pub use prompts::check_prompt;
