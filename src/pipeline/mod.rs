//! What every command runs on. Nothing here knows a command.
//!
//! Start at `worker`, which is the main job on one page. `scan` plans a job that reads rows and
//! starts its workers, and `produce` does the same for a job that makes its own rows. A command
//! adds its own work as a `step`. The folders are the stages: `job`, `plan`, `input`, `evaluate`
//! and `output`, with `parallel` for what coordinates the threads.

pub(crate) mod evaluate;
pub(crate) mod input;
pub(crate) mod job;
pub(crate) mod output;
pub(crate) mod parallel;
pub(crate) mod plan;
pub(crate) mod produce;
pub(crate) mod scan;
pub(crate) mod step;
mod worker;
