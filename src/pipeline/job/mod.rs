//! What every job has, whether or not it reads rows: its setup, options, progress and summary.

pub(crate) mod options;
pub(crate) mod progress;
pub(crate) mod setup;
mod state;
pub(crate) mod summary;

pub(crate) use state::{Job, core_count};
