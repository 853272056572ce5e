//! Arrow tables as input, be they read from Parquet or handed over in memory.

mod batches;
mod decoder;
#[cfg(feature = "parquet")]
pub(super) mod parquet;
mod paths;
mod printing;
mod types;

pub(super) use batches::Batches;
pub(super) use decoder::{TableDecoder, retype_boards};
pub(super) use paths::field_at;
pub(super) use types::widest;
