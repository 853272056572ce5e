//! The batch, which every format decodes to and encodes from, and its typed columns.

#[cfg(feature = "arrow")]
mod arrow_types;
mod columns;
pub(crate) mod next_boards;
mod number_style;
mod rows;
mod schema;
mod settings;
mod text;
mod values;

#[cfg(feature = "parquet")]
pub(crate) use arrow_types::has_part;
#[cfg(feature = "arrow")]
pub(crate) use arrow_types::{cast, in_arrow, with_leaves};
pub use columns::board::Column;
pub(crate) use columns::boards::Boards;
pub use columns::boards::Task;
pub(crate) use columns::prompts::describe_game;
pub(crate) use columns::rows::{ColumnRef, CommandColumns, NamedColumn, Rows};
pub use columns::split::{SplitBy, Splits};
pub(crate) use next_boards::NextBoards;
pub(crate) use number_style::NumberStyle;
pub(crate) use rows::{BATCH_ROWS, BadRow, Batch, RowPosition, Severity, Verbatim};
pub(crate) use schema::{ColumnSchema, Kind, OutputSchema, Words};
pub(crate) use settings::Settings;
pub(crate) use text::{FieldKind, Span, Text};
pub(crate) use values::{BOOLEANS, ColumnValues, Item, Lists, NULL, OUTCOMES, words};
