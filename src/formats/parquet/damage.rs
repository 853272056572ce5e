//! The error for a file that the library cannot decode.

use crate::base::{Error, Result, literal};
use crate::formats::arrow::panics::catching_panics;

pub(crate) fn guarded<T, E: ToString>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    catching_panics(decode).map_err(|complaint| damaged(&complaint))
}

pub(crate) fn damaged(complaint: &str) -> Error {
    Error::data(format!(
        "cannot read it as Parquet; it may be cut off or damaged: {}",
        literal(complaint)
    ))
    .help("copy it again, or write it with snappy, zstd, gzip, brotli or lz4")
}
