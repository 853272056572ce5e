//! CSV, TSV and JSON Lines, with their formula guard and their compression.

mod compress;
mod encoder;
mod guard;
mod rows;
mod short_cells;

pub(super) use compress::Compressor;
pub(super) use encoder::TextEncoder;
pub use guard::FormulaGuard;
