//! The two traits that a format implements to be read. A `BlockSource` cuts an input into blocks,
//! one thread at a time, and a `BlockDecoder` decodes one block, in parallel with the others.

use std::sync::Arc;

use super::binding::Binding;
use super::layout::{Layout, TopRows};
use crate::base::{Buffer, Location, Result};
use crate::batch::{Batch, RowPosition};

/// One open input, as a stream of whole rows. One thread at a time calls it.
pub(crate) trait BlockSource: Send {
    fn start(&self) -> InputStart;

    /// Cuts off the rows for about `output_left` bytes of output, or returns `None` at the end. It
    /// may add to `text`.
    fn read(
        &mut self,
        binding: &Binding,
        text: &mut Buffer,
        size: BlockSize,
        output_left: usize,
    ) -> Result<Option<UndecodedRows>>;

    /// The work that prepares later rows, if the format has any that threads can share.
    fn read_ahead(&self) -> Option<Arc<dyn ReadAhead>> {
        None
    }
}

/// Work on rows that the source has not reached yet. Any thread may do it between two blocks.
pub(crate) trait ReadAhead: Send + Sync {
    /// Works until enough is prepared, or until other threads have taken all the work.
    fn run(&self);
}

/// Turns the rows that a source has cut off into batches. This is the work that runs in parallel.
pub(crate) trait BlockDecoder: Send {
    /// Completes the text of the block, before anything is decoded. The next block's thread may
    /// wait for this. An error is kept for `fill`.
    fn load(&mut self, _text: &mut Buffer) {}

    /// Adds the next rows, or bad rows, to an empty batch. Returns false if there were none left.
    fn fill(&mut self, binding: &Binding, batch: &mut Batch) -> Result<bool>;

    /// Called for a row of the batch that has no board. Returns whether the whole row is empty, in
    /// which case it counts the row as such.
    fn skip_if_empty(&mut self, _batch: &mut Batch, _row: usize) -> bool {
        false
    }

    /// Called after some boards of the batch were cleaned. `is_good` is false for the bad rows.
    fn boards_were_cleaned(&mut self, _batch: &mut Batch, _is_good: &[bool]) -> Result<()> {
        Ok(())
    }

    /// A bad row as the input has it.
    fn row_text(&mut self, batch: &Batch, position: RowPosition) -> String;

    fn progress(&self) -> DecodeProgress;
}

pub(crate) struct InputStart {
    /// `None` if the input is empty.
    pub(crate) layout: Option<Arc<Layout>>,
    pub(crate) top: TopRows,
    pub(crate) first_location: Location,
}

/// Some whole rows of one input.
pub(crate) struct UndecodedRows {
    pub(crate) decoder: Box<dyn BlockDecoder>,
    /// The bytes of the stored file that these rows come from, which the progress bar counts.
    pub(crate) stored_bytes: u64,
    pub(crate) expected_output: usize,
}

/// How far a decoder has got.
#[derive(Clone, Copy, Default)]
pub(crate) struct DecodeProgress {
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
    /// The threads of the job. They decide how far a file is read ahead, but never where it is cut.
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(crate) threads: usize,
}

impl BlockSize {
    /// The bytes of output for each byte of input, if a row holds about `plus_per_row` times `+`.
    pub(crate) fn growth(self, plus_per_row: usize) -> usize {
        (2 + self.boards_per_pair * plus_per_row / 2).max(self.output_bytes >> 21)
    }
}
