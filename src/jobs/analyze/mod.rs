//! The main job: boards in, moves and verdicts out.

mod job;
mod step;
mod unique;

pub use job::{Analyze, analyze};
