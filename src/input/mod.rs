//! Files, folders and Arrow tables to batches.
//!
//! Reading has two steps. [`Inputs`] looks at the start of the inputs and finds their [`Layout`]s.
//! Once a plan has made its [`Selection`] from those, a [`Reader`] reads every input to its end.

mod cell_types;
mod delimited;
mod json;
mod layout;
mod literals;
mod options;
mod read;
mod source;
#[cfg(feature = "arrow")]
mod table;
mod text;

pub(crate) use cell_types::CellType;
pub use cell_types::ColumnTypes;
pub(crate) use layout::{ColumnNames, ColumnPath, Layout, Syntax, TopRows};
pub(crate) use literals::{Decimal, parse_bool, parse_time, parse_timestamp};
pub use options::{BadFiles, Input, InputOptions, Quote};
pub(crate) use read::{
    Binding, Block, BlockSize, Decoder, HeaderCheck, InputFile, InputStart, Inputs, LateKeys, Part,
    Purpose, Reader, RowsPart, Selection, Slot, Survey,
};
pub(crate) use source::{Source, list};
#[cfg(feature = "arrow")]
pub(crate) use table::{field_at, widest};
