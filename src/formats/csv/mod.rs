//! CSV and TSV. `separator`, `header`, `ruler`, `width` and `layout` follow the rules in
//! `docs/input.md`, in that order.

pub(crate) mod decoder;
pub(crate) mod dialect;
pub(crate) mod guard;
pub(crate) mod header;
pub(crate) mod later_header;
pub(crate) mod layout;
mod marks;
mod move_lines;
pub(crate) mod reader;
pub(crate) mod record;
pub(crate) mod row_width;
mod ruler;
pub(crate) mod sample;
pub(crate) mod separator;
pub(crate) mod short_quotes;
pub(crate) mod width;
pub(crate) mod writer;
