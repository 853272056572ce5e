//! The main job: boards in, moves and verdicts out.

mod job;
pub(crate) mod moves;
mod step;

pub use job::{Analyze, analyze};
