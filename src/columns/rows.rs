//! A reference to any column, and the rows of a batch from which its values come.

use super::grading::{GradeColumn, Graded};
use super::{Boards, Column, MoveColumn, MoveRows, Splits};
use crate::batch::{ColumnValues, Field};

/// What a column's name has been resolved to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ColumnRef {
    /// An input column, by its slot in the batch.
    Input(usize),
    Board(Column),
    Split,
    Move(MoveColumn),
    Grade(GradeColumn),
}

impl ColumnRef {
    /// Whether its values come from the input row and its board alone.
    pub(crate) fn is_of_board(self) -> bool {
        matches!(self, Self::Input(_) | Self::Board(_))
    }
}

/// A column with the name and the type under which it is written.
#[derive(Clone, Debug)]
pub(crate) struct NamedColumn {
    pub(crate) column: ColumnRef,
    pub(crate) field: Field,
}

/// Some output rows. One board has several if there is a row for each move or for each reply.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) boards: Boards<'a>,
    /// The board of each row, or `None` if each board has one row.
    pub(crate) board_of_row: Option<&'a [usize]>,
    /// The split of each board.
    pub(crate) splits: Option<(&'a Splits, &'a [u64])>,
    pub(crate) moves: Option<&'a MoveRows>,
    pub(crate) graded: Option<&'a Graded>,
}

impl<'a> Rows<'a> {
    pub(crate) fn of_boards(boards: Boards<'a>) -> Self {
        Self { boards, board_of_row: None, splits: None, moves: None, graded: None }
    }

    pub(crate) fn len(&self) -> usize {
        self.board_of_row.map_or(self.boards.batch.rows, <[usize]>::len)
    }

    pub(crate) fn board(&self, row: usize) -> usize {
        self.board_of_row.map_or(row, |boards| boards[row])
    }

    pub(crate) fn values(&self, column: ColumnRef) -> ColumnValues<'a> {
        const PLANNED: &str = "a plan names only the columns that its rows have";
        let of_boards = match column {
            ColumnRef::Move(column) => {
                return self.moves.expect(PLANNED).values(column, self.boards);
            }
            ColumnRef::Grade(column) => return self.graded.expect(PLANNED).values(column),
            ColumnRef::Input(slot) => self.boards.batch.values(slot),
            ColumnRef::Board(column) => (column.compute)(self.boards),
            ColumnRef::Split => {
                let (splits, indices) = self.splits.expect(PLANNED);
                splits.labels(indices)
            }
        };
        self.spread(of_boards)
    }

    /// As `values`, but an input column is always its text, even if it keeps a type in the output.
    pub(crate) fn printable(&self, column: ColumnRef) -> ColumnValues<'a> {
        match column {
            ColumnRef::Input(slot) => {
                self.spread(ColumnValues::Text(self.boards.batch.cells(slot)))
            }
            computed => self.values(computed),
        }
    }

    /// Repeats each board's value for all the output rows of that board.
    fn spread(&self, of_boards: ColumnValues<'a>) -> ColumnValues<'a> {
        match self.board_of_row {
            Some(boards) => of_boards.into_rows(boards),
            None => of_boards,
        }
    }
}
