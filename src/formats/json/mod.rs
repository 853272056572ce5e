//! JSON Lines, and JSON arrays as input.

pub(crate) mod array;
pub(crate) mod decoder;
pub(crate) mod keys;
pub(crate) mod reader;
pub(crate) mod scan;
pub(crate) mod template;
pub(crate) mod writer;
