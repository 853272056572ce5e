//! What a command adds to the road: rows and columns of its own, and figures that it counts.

use std::cell::OnceCell;

use super::ledger::Fate;
use super::plan::resolved::Plan;
use super::row_size::has_small_rows;
use crate::base::Result;
use crate::batch::{Boards, ColumnRef, ColumnValues, OwnColumns, Rows};

/// A command's work on one batch of evaluated boards.
pub(crate) trait Step: OwnColumns + Clone + Sync {
    type Tally: Tally;

    /// Starts on a batch.
    fn begin(&mut self, boards: Boards) -> Result<()>;

    /// Makes the batch's next output rows the current ones. Returns false if none are left.
    fn next_rows(&mut self, boards: Boards) -> Result<bool>;

    /// Counts the current rows. `keeps` tells which of them pass the filters, unless all do.
    fn count(&self, rows: &Rows, keeps: Option<&[bool]>, tally: &mut Self::Tally);
}

/// What a command counts beyond the common figures. Each block has one, and they are merged in order.
pub(crate) trait Tally: Default + Send {
    fn merge(&mut self, part: Self);
}

/// The step of a command that only counts boards.
pub(crate) struct Counting<'a, T> {
    count: &'a (dyn Fn(&Rows, &mut T) + Sync),
    has_rows: bool,
}

impl<'a, T> Counting<'a, T> {
    pub(crate) fn new(count: &'a (dyn Fn(&Rows, &mut T) + Sync)) -> Self {
        Self { count, has_rows: false }
    }
}

impl<T> Clone for Counting<'_, T> {
    fn clone(&self) -> Self {
        Self::new(self.count)
    }
}

impl<T> OwnColumns for Counting<'_, T> {}

impl<T: Tally> Step for Counting<'_, T> {
    type Tally = T;

    fn begin(&mut self, _: Boards) -> Result<()> {
        self.has_rows = true;
        Ok(())
    }

    fn next_rows(&mut self, _: Boards) -> Result<bool> {
        Ok(std::mem::take(&mut self.has_rows))
    }

    fn count(&self, rows: &Rows, _: Option<&[bool]>, tally: &mut T) {
        (self.count)(rows, tally);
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
    pub(crate) fn add(&mut self, input: usize, of_block: T, fate: Fate) {
        if input != self.latest_input {
            self.earlier.merge(std::mem::take(&mut self.latest));
            self.latest_input = input;
        }
        match fate {
            Fate::Written => self.latest.merge(of_block),
            Fate::BlockDropped => {}
            Fate::InputDropped => self.latest = T::default(),
        }
    }

    pub(crate) fn total(mut self) -> T {
        self.earlier.merge(self.latest);
        self.earlier
    }
}

/// The plan's output columns for one batch.
pub(crate) struct OutputColumns<'a> {
    sources: &'a [ColumnRef],
    boards: Boards<'a>,
    /// A column of the boards is computed once, however many rows each board gives.
    of_boards: Vec<OnceCell<ColumnValues<'a>>>,
    pub(crate) are_small: bool,
}

impl<'a> OutputColumns<'a> {
    pub(crate) fn new(plan: &'a Plan, boards: Boards<'a>) -> Self {
        let of_boards = plan.output.iter().map(|_| OnceCell::new()).collect();
        Self {
            sources: &plan.output,
            boards,
            of_boards,
            are_small: has_small_rows(plan, boards.batch),
        }
    }

    pub(crate) fn of<'r>(&'r self, rows: &Rows<'r>) -> Vec<ColumnValues<'r>> {
        let mut columns = Vec::with_capacity(self.sources.len());
        for (&source, of_boards) in self.sources.iter().zip(&self.of_boards) {
            columns.push(match rows.own.board_of_row() {
                Some(boards) if source.is_of_board() => of_boards
                    .get_or_init(|| Rows::of_boards(self.boards).values(source))
                    .take(boards),
                _ => rows.values(source),
            });
        }
        columns
    }
}
