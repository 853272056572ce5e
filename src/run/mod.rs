//! Parallel, ordered and bounded, with progress and cancelling. Knows no game and no format.

mod pipeline;
mod progress;

pub(crate) use pipeline::{Extent, Turn, in_order, pool};
pub(crate) use progress::PartProgress;
pub use progress::Progress;
