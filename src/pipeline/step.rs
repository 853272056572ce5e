//! The interface by which a command adds its own work to the worker loop.

use std::ops::Range;

use super::parallel::aggregate::Aggregate;
use crate::base::{Error, Result};
use crate::batch::{Boards, CommandColumns, Rows};

/// A command's work on one batch of evaluated boards. Each thread has its own clone.
pub(crate) trait Step: CommandColumns + Clone + Sync {
    type Aggregate: Aggregate;

    /// Does the command's work on the boards, such as playing their games, and returns the rows
    /// that it rejects. The later calls for this batch get the boards without those rows, and
    /// without all rows after one that ends the job.
    fn process(&mut self, _boards: Boards) -> Result<Rejections> {
        Ok(Rejections::default())
    }

    /// Prepares the next slice of output rows, and returns false if none is left. A command that
    /// has one row for each board has just one slice.
    fn next_slice(&mut self, _boards: Boards, is_first: bool) -> Result<bool> {
        Ok(is_first)
    }

    /// Adds the current slice to the command's counts.
    fn aggregate(&self, slice: &RowSlice, aggregate: &mut Self::Aggregate);

    fn as_divisible(&mut self) -> Option<&mut dyn DivisibleOutput> {
        None
    }
}

/// A step whose output for one batch can be so large that all threads should share the work.
pub(crate) trait DivisibleOutput {
    /// `None` if this batch is not worth dividing.
    fn output_size(&self, boards: Boards) -> Option<OutputSize>;

    /// Makes `next_slice` cover only these units, such as positions 0 to 999.
    fn select(&mut self, units: Range<u64>);
}

#[derive(Clone, Copy)]
pub(crate) struct OutputSize {
    pub(crate) units: u64,
    pub(crate) bytes_per_unit: usize,
}

/// Some output rows of a batch.
pub(crate) struct RowSlice<'a> {
    pub(crate) rows: Rows<'a>,
    /// Which of them pass the filters, unless all do.
    pub(crate) keeps: Option<&'a [bool]>,
    pub(crate) is_first: bool,
}

impl RowSlice<'_> {
    pub(crate) fn is_kept(&self, row: usize) -> bool {
        self.keeps.is_none_or(|keeps| keeps[row])
    }
}

#[derive(Default)]
pub(crate) struct Rejections {
    /// Each is a row of the batch, with its error.
    pub(crate) bad_rows: Vec<(usize, Error)>,
    /// A row that ends the job, even if bad rows are set aside.
    pub(crate) fatal: Option<(usize, Error)>,
}

/// The step of a command that only counts boards.
pub(crate) struct CountingStep<'a, T>(pub(crate) &'a (dyn Fn(&Rows, &mut T) + Sync));

impl<T> Clone for CountingStep<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<T> CommandColumns for CountingStep<'_, T> {}

impl<T: Aggregate> Step for CountingStep<'_, T> {
    type Aggregate = T;

    fn aggregate(&self, slice: &RowSlice, aggregate: &mut T) {
        (self.0)(&slice.rows, aggregate);
    }
}
