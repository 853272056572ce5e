//! How the threads of a job take blocks, keep them in order, and merge what they have counted.

pub(crate) mod aggregate;
pub(crate) mod block_queue;
