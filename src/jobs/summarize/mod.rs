//! One row for each group of boards, or a page about them.

mod distribution;
mod figures;
mod job;
mod page;

pub use job::{Summarize, summarize};
