//! The batch, which every format decodes to and encodes from, and its typed columns.

#[cfg(feature = "arrow")]
mod arrow_types;
mod field;
mod format;
pub(crate) mod next_boards;
mod rows;
mod settings;
mod values;

#[cfg(feature = "parquet")]
pub(crate) use arrow_types::has_part;
#[cfg(feature = "arrow")]
pub(crate) use arrow_types::{cast, in_arrow, with_leaves};
pub(crate) use field::{Field, Kind, OutputSchema};
pub use format::Format;
#[cfg(not(feature = "parquet"))]
pub(crate) use format::built_without_parquet;
pub(crate) use format::{Compression, Endings, NULL_PARTITION};
pub(crate) use next_boards::NextBoards;
pub(crate) use rows::{BATCH_ROWS, BadRow, Batch, Consequence, RowPosition, Verbatim};
pub(crate) use settings::Settings;
pub(crate) use values::{
    BOOLEANS, CellKind, ColumnValues, Item, Lists, NULL, OUTCOMES, Span, Text, words,
};
