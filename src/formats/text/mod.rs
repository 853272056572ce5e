//! What CSV and JSON share: encodings, lines, cutting into blocks, and putting rows together.

pub(crate) mod assembly;
pub(crate) mod blocks;
pub(crate) mod charset;
pub(crate) mod chunker;
pub(crate) mod cursor;
pub(crate) mod lines;
pub(crate) mod output;
pub(crate) mod prefix;
pub(crate) mod row_boundary;
pub(crate) mod short_fields;
