//! A decoder's place in the text of a block.

use std::ops::Range;

use super::charset::Charset;
use crate::base::Error;
use crate::batch::{BadRow, Batch, RowPosition};

/// A batch is full once its rows take this much text.
const BATCH_BYTES: usize = 64 << 10;

/// A place in a part of a block. Lines count from 0 at the part's start.
#[derive(Debug, Default)]
pub(in crate::input) struct TextCursor {
    pub(in crate::input) at: usize,
    pub(in crate::input) end: usize,
    pub(in crate::input) line: u32,
    /// From `at` up to here the text is known to be valid.
    pub(in crate::input) valid_end: usize,
    charset: Charset,
    pub(in crate::input) empty_rows: u64,
    /// The rows of the batch that were padded.
    pub(in crate::input) short_rows: Vec<usize>,
}

impl TextCursor {
    pub(in crate::input) fn new(
        text: &[u8],
        Range { start, end }: Range<usize>,
        charset: Charset,
    ) -> Self {
        let valid_end = start + charset.valid_len(&text[start..end]);
        Self { at: start, end, valid_end, charset, ..Self::default() }
    }

    pub(in crate::input) fn position(&self) -> RowPosition {
        RowPosition { offset: self.line, start: self.at as u32 }
    }

    /// Whether a batch that began at `first` may take another row.
    pub(in crate::input) fn has_more_for(&self, batch: &Batch, first: usize) -> bool {
        self.at < self.end
            && batch.rows + batch.bad_rows.len() < batch.capacity
            && self.at - first < BATCH_BYTES
    }

    /// Moves past a row, and checks its encoding.
    #[inline]
    pub(in crate::input) fn pass(
        &mut self,
        text: &[u8],
        next: usize,
        lines: u32,
    ) -> Result<(), Error> {
        let row = std::mem::replace(&mut self.at, next)..next;
        self.line += lines;
        if next <= self.valid_end {
            return Ok(());
        }
        self.valid_end = next + self.charset.valid_len(&text[next..self.end]);
        self.charset.check(&text[row])
    }

    /// Reports a row whose end is unknown, so that no later row can be found.
    pub(in crate::input) fn give_up(
        &mut self,
        position: RowPosition,
        error: Error,
        batch: &mut Batch,
    ) {
        self.at = self.end;
        batch.bad_rows.push(BadRow::ending_input(position, error));
    }
}
