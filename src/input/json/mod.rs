//! JSON Lines and JSON arrays: finding the keys and the board, and decoding the rows.

pub(super) mod array;
mod decoder;
mod keys;
mod scan;
mod template;

pub(super) use decoder::JsonDecoder;
pub(super) use keys::{detect, is_likely};
pub(super) use scan::find;
#[cfg(feature = "arrow")]
pub(super) use scan::list_position;
