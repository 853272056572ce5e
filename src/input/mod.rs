//! Bytes or Arrow tables to batches: one file for each format, and finding the header and the board.

mod binding;
mod block;
mod charset;
mod cutter;
mod dataset;
mod delimited;
mod dialect;
mod header;
mod json;
mod json_array;
mod jsonl;
mod layout;
mod listing;
mod opening;
mod options;
mod stream;
#[cfg(feature = "arrow")]
mod table;
mod text;

pub(crate) use binding::{Binding, Purpose};
pub(crate) use block::{Block, Decoder};
pub(crate) use dataset::Dataset;
pub(crate) use listing::{Source, list};
pub use options::{Input, InputOptions, Quote};
pub(crate) use stream::{BlockSize, Part};
