//! What a format has to do to be read.

use std::sync::Arc;

use super::binding::Binding;
use super::layout::{Layout, TopRows};
use crate::base::{Buffer, Place, Result};
use crate::batch::{Batch, RowPosition};

/// One open input, as a stream of whole rows. One thread at a time calls it.
pub(crate) trait TableReader: Send {
    fn start(&self) -> InputStart;

    /// Cuts off rows for about `room` bytes of output, or `None` at the end. It may add to `text`.
    fn read(
        &mut self,
        binding: &Binding,
        text: &mut Buffer,
        size: BlockSize,
        room: usize,
    ) -> Result<Option<RawRows>>;
}

/// Turns the rows that a reader has cut off into batches. This is the work that runs in parallel.
pub(crate) trait RowDecoder: Send {
    /// Adds the next rows, or bad rows, to an empty batch. Returns false if there were none left.
    fn fill(&mut self, binding: &Binding, batch: &mut Batch) -> Result<bool>;

    /// Told of a row of the batch that turned out to have no board. Returns whether the whole row is
    /// empty, in which case it counts that.
    fn passes_over(&mut self, _batch: &mut Batch, _row: usize) -> bool {
        false
    }

    /// Told that some boards of the batch were cleaned. The others are bad where `is_good` says so.
    fn boards_were_cleaned(&mut self, _batch: &mut Batch, _is_good: &[bool]) -> Result<()> {
        Ok(())
    }

    /// A bad row as the input has it.
    fn row_text(&mut self, batch: &Batch, position: RowPosition) -> String;

    fn passed(&self) -> Passed;
}

pub(crate) struct InputStart {
    /// `None` if the input is empty.
    pub(crate) layout: Option<Arc<Layout>>,
    pub(crate) top: TopRows,
    pub(crate) first_place: Place,
}

/// Some whole rows of one input.
pub(crate) struct RawRows {
    pub(crate) decoder: Box<dyn RowDecoder>,
    /// The bytes of the stored file that these rows stand for, which the progress bar counts.
    pub(crate) stored_bytes: u64,
    pub(crate) expected_output: usize,
}

/// How far a decoder has got.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passed {
    /// The lines of a text, or the rows of a table.
    pub(crate) lines: u64,
    pub(crate) empty_rows: u64,
    pub(crate) padded_rows: u64,
    /// From 0 to 1.
    pub(crate) share: f64,
}

/// Blocks are sized so that each gives about the same amount of output.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockSize {
    pub(crate) output_bytes: usize,
    /// How many copies of its board a row's output holds, for every two `+` on that board.
    pub(crate) boards_per_pair: usize,
    /// Whether a file may be decompressed ahead of the workers, on a thread of its own.
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(crate) reads_ahead: bool,
}

impl BlockSize {
    /// The bytes of output for each byte of input, if a row holds about `plus_per_row` times `+`.
    pub(crate) fn growth(self, plus_per_row: usize) -> usize {
        (2 + self.boards_per_pair * plus_per_row / 2).max(self.output_bytes >> 21)
    }
}
