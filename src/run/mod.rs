//! Parallel, ordered and bounded, with progress and cancelling. Knows no game and no format.

mod pipeline;
mod progress;

pub(crate) use pipeline::{Extent, Turn, in_order, pool};
pub use progress::Progress;
