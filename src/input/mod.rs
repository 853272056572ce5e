//! Bytes to rows: compression, encoding, dialect, and finding the board.

mod block;
mod charset;
mod cutter;
mod delimited;
mod dialect;
mod header;
mod jsonl;
mod layout;
mod opening;
#[cfg(feature = "parquet")]
mod parquet;
mod plain;
mod source;
#[cfg(any(test, fuzzing))]
pub(crate) mod survey;
#[cfg(feature = "arrow")]
mod table;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use block::{Block, BlockSize, RowCounts, Rows};
pub(crate) use layout::Layout;
pub(crate) use opening::Input;
#[cfg(feature = "parquet")]
pub(crate) use parquet::silence_caught_panics;
pub(crate) use source::Source;

use crate::Format;
use crate::game::Symbols;

pub(crate) const MAX_ROW_BYTES: usize = 64 << 20;

/// How to read the inputs. Whatever is `None` is detected.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputOptions {
    /// A name, or a number from 1.
    pub(crate) board_column: Option<String>,
    pub(crate) delimiter: Option<u8>,
    pub(crate) no_header: bool,
    pub(crate) skip_rows: u64,
    pub(crate) encoding: Option<&'static encoding_rs::Encoding>,
    pub(crate) format: Option<Format>,
    pub(crate) symbols: Symbols,
    /// A column that may look like boards but is known to be something else.
    pub(crate) answer_column: Option<String>,
    /// Whether a JSON key that the first rows lack may be passed over, as no output would show it.
    pub(crate) ignores_new_keys: bool,
}
