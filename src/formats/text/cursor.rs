//! A decoder's position in the text of a block.

use super::charset::Charset;
use crate::base::{Error, Result};
use crate::batch::{BadRow, Batch, RowPosition};

/// A batch is full once its rows take this much text.
const BATCH_BYTES: usize = 64 << 10;

/// A position in a segment of a block. Lines count from 0 at the segment's start.
#[derive(Debug, Default)]
pub(crate) struct TextCursor {
    pub(crate) at: usize,
    pub(crate) end: usize,
    pub(crate) line: u32,
    /// From `at` up to here the text is known to be valid.
    pub(crate) valid_end: usize,
    charset: Charset,
    pub(crate) empty_rows: u64,
    /// The rows of the batch that were padded.
    pub(crate) short_rows: Vec<usize>,
}

impl TextCursor {
    pub(crate) fn new(charset: Charset) -> Self {
        Self { charset, ..Self::default() }
    }

    /// Finds how far the text from here on is valid.
    pub(crate) fn check_encoding_ahead(&mut self, text: &[u8]) {
        self.valid_end = self.at + self.charset.valid_len(&text[self.at..self.end]);
    }

    pub(crate) fn position(&self) -> RowPosition {
        RowPosition { offset: self.line, start: self.at as u32 }
    }

    /// Whether a batch that began at `first` may take another row.
    pub(crate) fn has_more_for(&self, batch: &Batch, first: usize) -> bool {
        self.at < self.end
            && batch.rows + batch.bad_rows.len() < batch.capacity
            && self.at - first < BATCH_BYTES
    }

    /// Moves past a row, and checks its encoding.
    #[inline]
    pub(crate) fn pass(&mut self, text: &[u8], next: usize, lines: u32) -> Result<(), Error> {
        let row = std::mem::replace(&mut self.at, next)..next;
        self.line += lines;
        if next <= self.valid_end {
            return Ok(());
        }
        self.check_encoding_ahead(text);
        self.charset.check(&text[row])
    }

    /// Reports a row whose end is unknown, so that no later row can be found.
    pub(crate) fn give_up(&mut self, position: RowPosition, error: Error, batch: &mut Batch) {
        self.at = self.end;
        batch.bad_rows.push(BadRow::ending_input(position, error));
    }
}
