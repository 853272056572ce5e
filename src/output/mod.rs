//! Batches to bytes: one folder for each format.

#[cfg(feature = "arrow")]
mod arrow;
mod destination;
mod encoder;
mod folder;
pub(crate) mod html;
#[cfg(feature = "parquet")]
mod parquet;
mod rejects;
mod table_writer;
mod text;

pub(crate) use destination::{Destination, Opening};
pub use destination::{Output, OutputOptions};
pub(crate) use encoder::{Encoder, Encoding};
pub(crate) use rejects::Rejects;
pub use text::FormulaGuard;
