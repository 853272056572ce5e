//! What a command adds to the road: rows and columns of its own, and figures that it counts.

use std::ops::Range;

use super::ledger::BlockFate;
use super::plan::resolved::Plan;
use super::relay::Turn;
use crate::base::{Error, Result};
use crate::batch::{Boards, ColumnRef, OwnColumns, Rows};

/// A command's work on one batch of evaluated boards.
pub(crate) trait Step: OwnColumns + Clone + Sync {
    type Tally: Tally;

    /// Names the boards of a batch that are to give no rows. If that depends on the rows before
    /// them, it can wait for the block's `turn`.
    fn sift(&mut self, _boards: Boards, _turn: &mut Turn) -> Result<Sifted> {
        Ok(Sifted::default())
    }

    /// Starts on the boards that are left.
    fn begin(&mut self, _boards: Boards) -> Result<()> {
        Ok(())
    }

    /// A batch's output rows come in slices. Makes the next slice the current one, and returns false
    /// if none is left. Most commands have just one.
    fn next_rows(&mut self, _boards: Boards, is_first: bool) -> Result<bool> {
        Ok(is_first)
    }

    /// Adds the current slice to the command's own figures.
    fn count(&self, slice: &RowSlice, tally: &mut Self::Tally);

    /// The columns before `move_start`, `move_width` and `next_board`, if the plan ends in those three
    /// and filters no move. Such rows can be encoded at once, without `next_rows` or `count`.
    fn columns_before_moves<'p>(&self, _plan: &'p Plan) -> Option<&'p [ColumnRef]> {
        None
    }

    /// How much output the batch will give, if it can be divided among threads.
    fn workload(&self) -> Option<Workload> {
        None
    }

    /// Makes `next_rows` go through only these units of the workload, such as positions 0 to 999.
    fn keep_to(&mut self, _units: Range<u64>) {}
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
pub(crate) struct Sifted {
    /// These become bad rows.
    pub(crate) refused: Vec<(usize, Error)>,
    pub(crate) duplicates: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Workload {
    pub(crate) units: u64,
    pub(crate) bytes_per_unit: usize,
}

/// What a command counts beyond the common figures. Each block has one, and they are merged in order.
pub(crate) trait Tally: Default + Send {
    fn merge(&mut self, part: Self);
}

/// The step of a command that only counts boards.
pub(crate) struct Counting<'a, T>(pub(crate) &'a (dyn Fn(&Rows, &mut T) + Sync));

impl<T> Clone for Counting<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<T> OwnColumns for Counting<'_, T> {}

impl<T: Tally> Step for Counting<'_, T> {
    type Tally = T;

    fn count(&self, slice: &RowSlice, tally: &mut T) {
        (self.0)(&slice.rows, tally);
    }
}

/// The tallies of the written blocks. That of the latest input is kept apart, as it may be dropped.
#[derive(Default)]
pub(crate) struct Tallies<T> {
    earlier: T,
    latest: T,
    latest_input: usize,
}

impl<T: Tally> Tallies<T> {
    pub(crate) fn add(&mut self, input: usize, of_block: T, fate: BlockFate) {
        if input != self.latest_input {
            self.earlier.merge(std::mem::take(&mut self.latest));
            self.latest_input = input;
        }
        match fate {
            BlockFate::Written => self.latest.merge(of_block),
            BlockFate::BlockDropped => {}
            BlockFate::InputDropped => self.latest = T::default(),
        }
    }

    pub(crate) fn total(mut self) -> T {
        self.earlier.merge(self.latest);
        self.earlier
    }
}
