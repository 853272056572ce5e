//! What CSV and JSON share: encodings, lines, cutting into blocks, and putting rows together.

pub(crate) mod assembly;
pub(crate) mod charset;
pub(crate) mod cursor;
pub(crate) mod cutter;
pub(crate) mod head;
pub(crate) mod lines;
pub(crate) mod output;
pub(crate) mod reader;
pub(crate) mod short_fields;
