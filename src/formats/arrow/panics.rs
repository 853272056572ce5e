//! Damaged files on which a library panics.

use crate::base::Result;

/// The Parquet and Arrow decoders panic on some damaged files, which is bad input like any other.
pub(crate) fn catching_panics<T, E: ToString>(
    decode: impl FnOnce() -> Result<T, E>,
) -> Result<T, String> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)) {
        Ok(decoded) => decoded.map_err(|error| error.to_string()),
        Err(_) => Err("its pages contradict each other".into()),
    }
}
