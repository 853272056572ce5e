//! The main job: boards in, moves and verdicts out.

mod job;
mod step;

pub use job::{Analyze, analyze};
