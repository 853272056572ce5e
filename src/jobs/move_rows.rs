//! The columns of `per_move` output, which has a row for each move.

use crate::batch::{
    BATCH_ROWS, BOOLEANS, Batch, Boards, ColumnValues, Kind, NULL, NamedColumn, NextBoards,
    OUTCOMES,
};
use crate::game::{Move, Needs};
use crate::pipeline::evaluate::row_size::SLICE_BYTES;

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
    pub(crate) const ALL: [Self; 6] = [
        Self::Start,
        Self::Width,
        Self::NextBoard,
        Self::NextOutcome,
        Self::NextGrundy,
        Self::IsWinning,
    ];
    pub(crate) const DEFAULT: [Self; 3] = [Self::Start, Self::Width, Self::NextBoard];
    pub(crate) const SOLVE: [Self; 3] = [Self::NextOutcome, Self::NextGrundy, Self::IsWinning];

    pub(crate) fn named(self) -> NamedColumn {
        let own = |name, kind, needs| NamedColumn::own(self as usize, name, kind, needs);
        match self {
            Self::Start => own("move_start", Kind::Int, Needs::MOVES),
            Self::Width => own("move_width", Kind::Int, Needs::MOVES),
            Self::NextBoard => own("next_board", Kind::Board, Needs::MOVES),
            Self::NextOutcome => {
                own("next_outcome", Kind::Word, Needs::NEXT_VALUES).one_of(OUTCOMES)
            }
            Self::NextGrundy => own("next_grundy", Kind::Int, Needs::NEXT_VALUES),
            Self::IsWinning => own("is_winning", Kind::Bool, Needs::NEXT_VALUES),
        }
    }
}

/// Some consecutive moves of a batch. A board without moves has one row, whose fields are null.
#[derive(Clone, Debug, Default)]
pub(crate) struct MoveRows {
    /// Whether a board without moves has no row instead.
    pub(crate) skips_final_boards: bool,
    pub(crate) boards: Vec<usize>,
    starts: Vec<u64>,
    widths: Vec<u64>,
    /// The number of moves in the batch before the first of these.
    earlier_moves: usize,
    /// Where the next slice begins: a board, a word of 64 cells in it, and a move in that word.
    next_board: usize,
    next_word: usize,
    next_move: usize,
}

impl MoveRows {
    /// Goes to the start of a batch.
    pub(crate) fn rewind(&mut self) {
        self.starts.clear();
        (self.earlier_moves, self.next_board, self.next_word, self.next_move) = (0, 0, 0, 0);
    }

    /// Takes the next moves, a bounded number of them, as one board can have millions.
    pub(crate) fn next_slice(&mut self, Boards { batch, evaluator, .. }: Boards) -> bool {
        let limit =
            (SLICE_BYTES as usize / batch.masks.longest_board.max(1)).clamp(1, 2 * BATCH_ROWS);
        self.earlier_moves += self.starts.iter().filter(|&&start| start != NULL).count();
        self.boards.clear();
        self.starts.clear();
        self.widths.clear();
        while self.next_board < batch.rows && self.boards.len() < limit {
            let (board, first_row) = (self.next_board, self.boards.len());
            let has_moves = evaluator.moves.counts()[board] > 0;
            if has_moves {
                evaluator.moves.for_each_in(
                    board,
                    self.next_word,
                    #[inline(always)]
                    |step| self.push(board, step.start as u64, step.width as u64),
                );
            } else if !self.skips_final_boards {
                self.push(board, NULL, NULL);
            }
            if (self.next_move > 0 || self.boards.len() > limit) && self.cut_word(first_row, limit)
            {
                break;
            }
            self.next_word += 1;
            if !has_moves || self.next_word == evaluator.moves.word_count(board) {
                (self.next_board, self.next_word) = (board + 1, 0);
            }
        }
        !self.boards.is_empty()
    }

    /// Of the word whose moves begin at `first_row`, drops those that an earlier slice had and
    /// those past `limit`. Returns whether some are left for the next slice.
    fn cut_word(&mut self, first_row: usize, limit: usize) -> bool {
        let done = first_row..first_row + self.next_move;
        self.boards.drain(done.clone());
        self.starts.drain(done.clone());
        self.widths.drain(done);
        let has_more = self.boards.len() > limit;
        self.next_move = if has_more { self.next_move + limit - first_row } else { 0 };
        self.boards.truncate(limit);
        self.starts.truncate(limit);
        self.widths.truncate(limit);
        has_more
    }

    #[inline(always)]
    fn push(&mut self, board: usize, start: u64, width: u64) {
        self.boards.push(board);
        self.starts.push(start);
        self.widths.push(width);
    }

    pub(crate) fn values<'a>(&'a self, column: MoveColumn, boards: Boards<'a>) -> ColumnValues<'a> {
        let next_values = || {
            let mut values = boards.evaluator.next_values[self.earlier_moves..].iter();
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
                let cells = boards.batch.fields(Batch::BOARD);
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
