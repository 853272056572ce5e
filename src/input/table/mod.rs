//! Arrow tables as input, whether read from Parquet or Arrow IPC, or handed over in memory.

mod batches;
mod decoder;
#[cfg(feature = "parquet")]
mod int96;
#[cfg(feature = "parquet")]
pub(super) mod ipc;
#[cfg(feature = "parquet")]
mod joined;
mod old_calendar;
#[cfg(feature = "parquet")]
pub(super) mod parquet;
#[cfg(feature = "parquet")]
mod parquet_types;
mod paths;
mod printing;
mod types;

pub(super) use batches::Batches;
pub(super) use decoder::{TableDecoder, retype_boards};
pub(crate) use old_calendar::OldCalendar;
pub(crate) use paths::field_at;
pub(crate) use types::widest;

/// The Parquet and Arrow decoders panic on some damaged files, which is bad input like any other.
#[cfg(feature = "parquet")]
fn catching_panics<T, E: ToString>(decode: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)) {
        Ok(decoded) => decoded.map_err(|error| error.to_string()),
        Err(_) => Err("its pages contradict each other".into()),
    }
}
