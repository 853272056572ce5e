//! Checks games that were played, and finds their mistakes.

mod game_state;
mod job;
mod log;
mod step;

pub use game_state::verdicts;
pub use job::{Replay, replay};
