//! Arrow tables: those in memory, Arrow IPC files, and what Parquet is decoded to.

pub(crate) mod batches;
#[cfg_attr(not(feature = "parquet"), allow(dead_code))]
pub(crate) mod decode_queue;
pub(crate) mod decoder;
#[cfg(feature = "parquet")]
pub(crate) mod ipc;
#[cfg(feature = "parquet")]
pub(crate) mod joined;
pub(crate) mod old_calendar;
pub(crate) mod panics;
pub(crate) mod paths;
pub(crate) mod printing;
pub(crate) mod times;
pub(crate) mod types;
pub(crate) mod writer;
