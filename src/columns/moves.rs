//! The columns of `per_move` output, which has a row for each move.

use super::{Boards, ColumnRef, NamedColumn};
use crate::base::Result;
use crate::batch::{BOOLEANS, Batch, ColumnValues, Field, Kind, NULL, NextBoards};
use crate::game::{Move, Needs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MoveColumn {
    Start,
    Width,
    NextBoard,
    NextOutcome,
    NextGrundy,
    IsWinning,
}

impl MoveColumn {
    pub(crate) const DEFAULT: [Self; 3] = [Self::Start, Self::Width, Self::NextBoard];
    pub(crate) const SOLVE: [Self; 3] = [Self::NextOutcome, Self::NextGrundy, Self::IsWinning];

    pub(crate) fn named(self) -> NamedColumn {
        let field = match self {
            Self::Start => Field::new("move_start", Kind::Int),
            Self::Width => Field::new("move_width", Kind::Int),
            Self::NextBoard => Field::new("next_board", Kind::Board),
            Self::NextOutcome => Field::new("next_outcome", Kind::Word),
            Self::NextGrundy => Field::new("next_grundy", Kind::Int),
            Self::IsWinning => Field::new("is_winning", Kind::Bool),
        };
        NamedColumn { column: ColumnRef::Move(self), field }
    }

    pub(crate) fn needs(self) -> Needs {
        if Self::SOLVE.contains(&self) { Needs::NEXT_VALUES } else { Needs::MOVES }
    }
}

/// Some consecutive moves of a batch. A board without moves has one row, whose cells are null.
#[derive(Debug, Default)]
pub(crate) struct MoveRows {
    pub(crate) boards: Vec<usize>,
    starts: Vec<u64>,
    widths: Vec<u64>,
    /// The number of moves in the batch before the first of these.
    earlier_moves: usize,
}

impl MoveRows {
    /// Calls `each` with about `limit` rows at a time, as one board can have millions of moves.
    pub(crate) fn for_each_slice(
        boards: Boards,
        limit: usize,
        mut each: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        let moves = &boards.found.moves;
        let mut slice = Self::default();
        for board in 0..boards.batch.rows {
            if moves.counts[board] == 0 {
                slice.push(board, NULL, NULL);
                continue;
            }
            for word in 0..moves.word_count(board) {
                moves.for_each_in(
                    board,
                    word,
                    #[inline(always)]
                    |step| slice.push(board, step.start as u64, step.width as u64),
                );
                while slice.boards.len() >= limit {
                    let rest = slice.split_off(limit);
                    each(&slice)?;
                    slice.continue_with(rest);
                }
            }
        }
        if slice.boards.is_empty() { Ok(()) } else { each(&slice) }
    }

    #[inline(always)]
    fn push(&mut self, board: usize, start: u64, width: u64) {
        self.boards.push(board);
        self.starts.push(start);
        self.widths.push(width);
    }

    fn split_off(&mut self, rows: usize) -> Self {
        let moves = self.starts[..rows].iter().filter(|&&start| start != NULL).count();
        Self {
            boards: self.boards.split_off(rows),
            starts: self.starts.split_off(rows),
            widths: self.widths.split_off(rows),
            earlier_moves: self.earlier_moves + moves,
        }
    }

    /// Replaces the rows, and keeps the memory.
    fn continue_with(&mut self, rest: Self) {
        self.boards.clone_from(&rest.boards);
        self.starts.clone_from(&rest.starts);
        self.widths.clone_from(&rest.widths);
        self.earlier_moves = rest.earlier_moves;
    }

    pub(super) fn values<'a>(&'a self, column: MoveColumn, boards: Boards<'a>) -> ColumnValues<'a> {
        let next_values = || {
            let mut values = boards.found.next_values[self.earlier_moves..].iter();
            let next = move |&start: &u64| if start == NULL { None } else { values.next() };
            self.starts.iter().map(next).map(|value| value.map_or(NULL, |&value| value.into()))
        };
        match column {
            MoveColumn::Start => ColumnValues::Ints(self.starts[..].into()),
            MoveColumn::Width => ColumnValues::Ints(self.widths[..].into()),
            MoveColumn::NextBoard => {
                let moves = self.starts.iter().zip(&self.widths);
                let moves = moves.map(|(&start, &width)| {
                    (start != NULL).then(|| Move::new(start as usize, width as usize))
                });
                let cells = boards.batch.cells(Batch::BOARD);
                ColumnValues::Text(
                    NextBoards::new(&cells, boards.batch.symbols.minus)
                        .after_moves(&self.boards, moves),
                )
            }
            MoveColumn::NextOutcome => ColumnValues::outcomes(&next_values().collect::<Vec<_>>()),
            MoveColumn::NextGrundy => ColumnValues::ints(next_values()),
            MoveColumn::IsWinning => {
                let wins = next_values()
                    .map(|value| if value == NULL { NULL } else { u64::from(value == 0) });
                ColumnValues::choices(BOOLEANS, wins.collect())
            }
        }
    }
}
