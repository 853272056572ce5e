//! Cuts text into blocks of whole rows. The cuts depend on the data alone, not on how it arrives.

use super::lines::last_line_end;
use crate::base::{Buffer, Error, Result};
use crate::storage::{Bytes, read_error};

const MAX_ROW_BYTES: usize = 64 << 20;

pub(crate) struct Cutter<'a> {
    /// `None` once it has ended.
    bytes: Option<Bytes<'a>>,
    /// The start of a row that did not fit in the last block.
    rest: Vec<u8>,
    /// A read error, held back until the whole rows before it are delivered.
    failure: Option<Error>,
}

pub(crate) enum Cutting {
    Rows,
    /// These rows are the last.
    LastRows,
    /// The next row is past the limit, so nothing after it can be read.
    Overlong(Error),
    /// There were no rows left.
    Ended,
}

impl<'a> Cutter<'a> {
    pub(crate) fn new(bytes: Bytes<'a>) -> Self {
        Self { bytes: Some(bytes), rest: Vec::new(), failure: None }
    }

    /// Appends about `size` bytes, or more if one row needs it. `last_row_end` finds where to cut.
    pub(crate) fn cut(
        &mut self,
        block: &mut Buffer,
        mut size: usize,
        last_row_end: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<Cutting> {
        // A row of the largest size, its CRLF, and nothing more.
        const MOST: usize = MAX_ROW_BYTES + 2;
        if self.bytes.is_none() {
            return self.failure.take().map_or(Ok(Cutting::Ended), Err);
        }
        let first = block.len();
        block.append(&self.rest);
        self.rest.clear();
        self.rest.shrink_to(1 << 20);
        while let Some(bytes) = &mut self.bytes {
            match block.fill_to(first + size.min(MOST), bytes) {
                Ok(true) => {}
                Ok(false) => {
                    self.bytes = None;
                    break;
                }
                Err(error) => self.failure = Some(read_error(error)),
            }
            let end = last_row_end(&block[first..]);
            if self.failure.is_some() {
                block.truncate(first + end.unwrap_or(0));
                self.bytes = None;
                break;
            }
            if let Some(end) = end.map(|end| first + end) {
                self.rest.extend_from_slice(&block[end..]);
                block.truncate(end);
                break;
            }
            let read = block.len() - first;
            if read >= MOST {
                let error = overlong(last_line_end(&block[first..]).is_some());
                self.bytes = None;
                block.truncate(first);
                return Ok(Cutting::Overlong(error));
            }
            size = read + read.div_ceil(2);
        }
        Ok(if self.bytes.is_none() { Cutting::LastRows } else { Cutting::Rows })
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
