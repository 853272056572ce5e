//! Checks games that were played, and finds their mistakes.

mod job;
mod log;
mod referee;
mod step;

pub use job::{Replay, replay};
pub use referee::verdicts;
