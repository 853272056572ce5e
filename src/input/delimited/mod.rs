//! CSV and TSV: finding the separator and the header, and decoding the rows.

mod decoder;
mod dialect;
mod header;
mod record;
mod sample;

pub(super) use decoder::DelimitedDecoder;
pub(crate) use dialect::Dialect;
pub(super) use header::{detect, shares_header};
pub(super) use sample::Sample;
