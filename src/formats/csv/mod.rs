//! CSV and TSV. `separator`, `header`, `width` and `layout` follow the rules in `docs/files.md`, in
//! that order.

pub(crate) mod decoder;
pub(crate) mod dialect;
pub(crate) mod guard;
pub(crate) mod header;
pub(crate) mod layout;
mod move_lines;
pub(crate) mod reader;
pub(crate) mod record;
pub(crate) mod row_width;
pub(crate) mod sample;
pub(crate) mod separator;
pub(crate) mod width;
pub(crate) mod writer;
