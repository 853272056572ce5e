//! The batch, which every format decodes to and encodes from, and its typed columns.

mod field;
mod format;
mod rows;
mod values;

pub(crate) use field::{Field, Kind, Table};
#[cfg(feature = "arrow")]
pub(crate) use field::{cast, in_arrow};
pub use format::Format;
#[cfg(not(feature = "parquet"))]
pub(crate) use format::built_without_parquet;
pub(crate) use format::{Compression, Endings};
pub(crate) use rows::{BATCH_ROWS, Batch, Origin};
pub(crate) use values::{BOOLEANS, CellKind, Item, Lists, NULL, Span, Text, Values, words};
