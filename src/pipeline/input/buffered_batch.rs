//! The rows of a batch, buffered while the rest of their block is decoded.

use crate::base::Error;
use crate::batch::{BadRow, Batch, RowPosition, Span, Verbatim};

#[derive(Default)]
pub(crate) struct BufferedBatch {
    /// The rows that have been left out of it.
    pub(crate) filtered: u64,
    pub(crate) duplicates: u64,
    /// The batch's text after that of its block.
    own_text: Vec<u8>,
    /// The fields, column by column.
    spans: Vec<Span>,
    positions: Vec<RowPosition>,
    /// Which rows are still wanted.
    keeps: Vec<bool>,
    is_plain: bool,
    verbatim: Option<Verbatim>,
    #[cfg(feature = "arrow")]
    arrays: Vec<Option<(arrow_array::ArrayRef, u32)>>,
    bad_rows: Vec<BadRow>,
}

impl BufferedBatch {
    /// Takes the rows of a batch, in which the block's text ends at `block_text_len`.
    pub(super) fn take_from(&mut self, batch: &mut Batch, block_text_len: usize) {
        self.own_text = batch.text[block_text_len..].to_vec();
        self.spans.reserve_exact(batch.spans.len() / batch.capacity * batch.rows);
        for column in batch.spans.chunks(batch.capacity) {
            self.spans.extend_from_slice(&column[..batch.rows]);
        }
        self.positions = batch.positions[..batch.rows].to_vec();
        self.keeps = vec![true; batch.rows];
        (self.is_plain, self.verbatim) = (batch.is_plain, batch.verbatim);
        #[cfg(feature = "arrow")]
        self.arrays.clone_from(&batch.arrays);
        self.bad_rows = std::mem::take(&mut batch.bad_rows);
    }

    /// Fills an empty batch of the same block with the rows that are still wanted.
    pub(super) fn put_into(self, batch: &mut Batch) {
        let rows = self.rows();
        batch.text.append(&self.own_text);
        for (index, column) in batch.spans.chunks_mut(batch.capacity).enumerate() {
            column[..rows].copy_from_slice(&self.spans[index * rows..][..rows]);
        }
        batch.positions[..rows].copy_from_slice(&self.positions);
        (batch.rows, batch.is_plain, batch.verbatim) = (rows, self.is_plain, self.verbatim);
        #[cfg(feature = "arrow")]
        batch.arrays.clone_from(&self.arrays);
        batch.bad_rows = self.bad_rows;
        batch.retain(&self.keeps);
    }

    pub(crate) fn rows(&self) -> usize {
        self.positions.len()
    }

    pub(crate) fn drop_duplicate(&mut self, row: usize) {
        self.keeps[row] = false;
        self.duplicates += 1;
    }

    pub(crate) fn reject(&mut self, row: usize, error: Error) {
        self.keeps[row] = false;
        self.bad_rows.push(BadRow::new(self.positions[row], error));
    }
}
