//! One row for each group of boards, or a page about them.

mod distinct;
mod distribution;
mod group_stats;
mod job;
mod page;

pub use job::{Summarize, summarize};
