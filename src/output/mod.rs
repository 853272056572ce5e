//! Batches to bytes: one folder for each format, and the files and folders that appear whole.

#[cfg(feature = "arrow")]
mod arrow;
mod destination;
mod encoder;
pub(crate) mod file;
mod folder;
pub(crate) mod html;
#[cfg(feature = "parquet")]
mod parquet;
mod rejects;
mod table_writer;
mod text;

pub(crate) use destination::Destination;
pub use destination::{Output, OutputOptions};
pub(crate) use encoder::{Encoder, Encoding};
pub(crate) use folder::PartSource;
pub(crate) use rejects::Rejects;
pub use text::FormulaGuard;
