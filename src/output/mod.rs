//! Rows to bytes: one file for each format, and the file that appears whole or not at all.

#[cfg(feature = "arrow")]
mod arrow;
mod delimited;
mod encoder;
pub(crate) mod file;
mod guard;
pub(crate) mod html;
mod jsonl;
#[cfg(feature = "parquet")]
mod parquet;
mod plan;
mod rejects;
mod text;
mod writer;

pub(crate) use delimited::Delimited;
pub(crate) use encoder::{AnySink, Encoded, Encoder, RowSink, with_sink};
pub use guard::FormulaGuard;
pub(crate) use plan::{Carried, OutputOptions, Plan};
pub(crate) use rejects::{Rejects, RejectsFile};
pub(crate) use writer::{Target, Writer, compress_all};
