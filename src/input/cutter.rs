//! Cuts text into blocks of whole rows. The cuts depend on the data alone, not on how it arrives.

use super::dialect::{self, Dialect};
use super::opening::{Bytes, read_error};
use crate::base::{Buffer, Error, Result};

const MAX_ROW_BYTES: usize = 64 << 20;

pub(super) struct Cutter<'a> {
    /// `None` once it has ended.
    bytes: Option<Bytes<'a>>,
    /// `None` where every line is a row.
    dialect: Option<Dialect>,
    /// The start of a row that did not fit in the last block.
    rest: Vec<u8>,
}

pub(super) enum Cut {
    Rows,
    /// These rows are the last.
    LastRows,
    /// The next row is past the limit, so nothing after it can be read.
    Overlong(Error),
}

impl<'a> Cutter<'a> {
    pub(super) fn new(bytes: Bytes<'a>, dialect: Option<Dialect>) -> Self {
        Self { bytes: Some(bytes), dialect, rest: Vec::new() }
    }

    /// Appends about `size` bytes, or more if one row needs it.
    pub(super) fn cut(&mut self, block: &mut Buffer, mut size: usize) -> Result<Cut> {
        // A row of the largest size, its CRLF, and nothing more.
        const MOST: usize = MAX_ROW_BYTES + 2;
        let first = block.len();
        block.append(&self.rest);
        self.rest.clear();
        self.rest.shrink_to(1 << 20);
        while let Some(bytes) = &mut self.bytes {
            if !block.fill_to(first + size.min(MOST), bytes).map_err(read_error)? {
                self.bytes = None;
                break;
            }
            let end = match self.dialect {
                Some(dialect) => dialect.last_record_end(&block[first..]),
                None => dialect::last_line_end(&block[first..]),
            };
            if let Some(end) = end.map(|end| first + end) {
                self.rest.extend_from_slice(&block[end..]);
                block.truncate(end);
                break;
            }
            let read = block.len() - first;
            if read >= MOST {
                let error = overlong(dialect::last_line_end(&block[first..]).is_some());
                self.bytes = None;
                block.truncate(first);
                return Ok(Cut::Overlong(error));
            }
            size = read + read.div_ceil(2);
        }
        Ok(if self.bytes.is_none() { Cut::LastRows } else { Cut::Rows })
    }
}

fn overlong(is_in_quotes: bool) -> Error {
    let limit = format!("the limit of {} MiB for an input row", MAX_ROW_BYTES >> 20);
    match is_in_quotes {
        true => {
            Error::data(format!("unclosed quote: a quote in this row is still open at {limit}"))
                .help("close the quote")
        }
        false => Error::limit(format!("the row is past {limit}"))
            .help("check that the file has line ends, or shorten the row"),
    }
}
