//! The boards that can arise from each board, or the moves between them.

mod job;
mod page;
mod step;

pub use job::{Expand, expand};
