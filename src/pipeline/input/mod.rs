//! From the inputs to batches: a first look at each, then blocks, then clean boards.

pub(crate) mod decoder;
pub(crate) mod reader;
pub(crate) mod survey;
