//! From evaluated rows to finished files.
//!
//! Each thread encodes rows with its `row_writer`, which flushes them to the one `ordered_sink`.
//! That passes them to a `destination`, and `outputs` gives all files their names at the end.

pub(crate) mod columns;
pub(crate) mod destination;
mod earlier_rejects;
pub(crate) mod encoding;
pub(crate) mod folder;
pub(crate) mod options;
pub(crate) mod ordered_sink;
pub(crate) mod outputs;
pub(crate) mod parallel_rows;
pub(crate) mod partition;
mod rejected_row;
pub(crate) mod rejects;
pub(crate) mod row_counts;
pub(crate) mod row_writer;
pub(crate) mod summary_file;
