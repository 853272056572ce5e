//! Batches to bytes: one file for each format, and the file that appears whole or not at all.

#[cfg(feature = "arrow")]
mod arrow;
mod compress;
mod destination;
mod encoder;
pub(crate) mod file;
mod guard;
pub(crate) mod html;
mod numbers;
#[cfg(feature = "parquet")]
mod parquet;
mod rejects;
mod short_cells;
mod text;
mod text_rows;

pub(crate) use destination::Destination;
pub use destination::{Output, OutputOptions};
pub(crate) use encoder::{Encoder, Encoders};
pub use guard::FormulaGuard;
pub(crate) use rejects::Rejects;
