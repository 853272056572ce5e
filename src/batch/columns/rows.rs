//! A reference to any column, and the rows of a batch from which its values come.

use super::board::Column;
use super::boards::{Boards, Task};
use crate::batch::schema::{ColumnSchema, Kind, Words};
use crate::batch::values::ColumnValues;
use crate::game::Needs;

/// What a column's name has been resolved to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ColumnRef {
    /// An input column, by its slot in the batch.
    Input(usize),
    Board(Column),
    /// One that the command computes itself, by a number of the command's choice.
    Command(usize),
}

impl ColumnRef {
    /// Whether its values come from the input row and its board alone.
    pub(crate) fn is_of_board(self) -> bool {
        !matches!(self, Self::Command(_))
    }
}

/// A column with all that a plan has to know about it.
#[derive(Clone, Debug)]
pub(crate) struct NamedColumn {
    pub(crate) column: ColumnRef,
    pub(crate) field: ColumnSchema,
    /// What the evaluator has to find for it.
    pub(crate) needs: Needs,
    pub(crate) words: Words,
}

impl NamedColumn {
    pub(crate) fn of_input(slot: usize, field: ColumnSchema) -> Self {
        Self { column: ColumnRef::Input(slot), field, needs: Needs::NOTHING, words: Words::Any }
    }

    pub(crate) fn of_board(column: Column, task: Task) -> Self {
        Self {
            column: ColumnRef::Board(column),
            field: column.column_schema(),
            needs: column.needs(task),
            words: column.words(),
        }
    }

    pub(crate) fn own(number: usize, name: &str, kind: Kind, needs: Needs) -> Self {
        Self {
            column: ColumnRef::Command(number),
            field: ColumnSchema::new(name, kind),
            needs,
            words: Words::Any,
        }
    }

    pub(crate) fn one_of(self, words: &[impl AsRef<str>]) -> Self {
        Self {
            words: Words::OneOf(words.iter().map(|word| word.as_ref().into()).collect()),
            ..self
        }
    }
}

/// The columns that a command adds to some output rows.
pub(crate) trait CommandColumns {
    /// The board of each row, or `None` if each board has one row.
    fn board_of_row(&self) -> Option<&[usize]> {
        None
    }

    /// The values of `ColumnRef::Command(number)`.
    fn values<'a>(&'a self, number: usize, _boards: Boards<'a>) -> ColumnValues<'a> {
        unreachable!("the command has declared no column {number}")
    }
}

impl CommandColumns for () {}

/// Some output rows.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) boards: Boards<'a>,
    pub(crate) own: &'a dyn CommandColumns,
}

impl<'a> Rows<'a> {
    pub(crate) fn of_boards(boards: Boards<'a>) -> Self {
        Self { boards, own: &() }
    }

    pub(crate) fn len(&self) -> usize {
        self.own.board_of_row().map_or(self.boards.batch.rows, <[usize]>::len)
    }

    pub(crate) fn board(&self, row: usize) -> usize {
        self.own.board_of_row().map_or(row, |boards| boards[row])
    }

    pub(crate) fn values(&self, column: ColumnRef) -> ColumnValues<'a> {
        match column {
            ColumnRef::Input(slot) => self.spread(self.boards.batch.values(slot)),
            ColumnRef::Board(column) => self.spread((column.compute)(self.boards)),
            ColumnRef::Command(number) => self.own.values(number, self.boards),
        }
    }

    /// As `values`, but an input column is always its text, even if it keeps a type in the output.
    pub(crate) fn printable(&self, column: ColumnRef) -> ColumnValues<'a> {
        match column {
            ColumnRef::Input(slot) => {
                self.spread(ColumnValues::Text(self.boards.batch.fields(slot)))
            }
            computed => self.values(computed),
        }
    }

    /// Repeats each board's value for all the output rows of that board.
    fn spread(&self, of_boards: ColumnValues<'a>) -> ColumnValues<'a> {
        match self.own.board_of_row() {
            Some(boards) => of_boards.into_rows(boards),
            None => of_boards,
        }
    }
}
