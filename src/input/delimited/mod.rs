//! CSV and TSV. `separator`, `header`, `width` and `layout` follow the rules in `docs/files.md`, in
//! that order, and `decoder` reads the rows.

mod decoder;
mod dialect;
mod header;
mod layout;
mod record;
mod sample;
mod separator;
mod width;

pub(super) use decoder::DelimitedDecoder;
pub(crate) use dialect::Dialect;
pub(super) use layout::{detect, shares_header};
pub(super) use separator::samples;
pub(crate) use width::RowWidth;
