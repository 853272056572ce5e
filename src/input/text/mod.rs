//! What all text formats share: encodings, lines, the sample at the top, and cutting into blocks.

pub(super) mod charset;
pub(super) mod cursor;
pub(super) mod cutter;
pub(super) mod head;
pub(super) mod lines;
