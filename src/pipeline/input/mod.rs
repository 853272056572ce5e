//! From the inputs to batches.
//!
//! `sample` reads the start of the inputs, for the plan. `blocks` then cuts all inputs into blocks,
//! each of which has a segment for every input that it covers. `block_batches` and
//! `segment_batches` decode a block.

pub(crate) mod block_batches;
pub(crate) mod blocks;
pub(crate) mod buffered_batch;
pub(crate) mod sample;
pub(crate) mod segment_batches;
