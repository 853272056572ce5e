//! What `analyze` adds to the road: duplicates, the split of each board, and a row for each move.

use super::unique::Seen;
use crate::base::Result;
use crate::batch::{Boards, ColumnRef, ColumnValues, OwnColumns, Splits};
use crate::jobs::key_counts::SplitTally;
use crate::jobs::move_rows::{MoveColumn, MoveRows};
use crate::pipeline::plan::resolved::Plan;
use crate::pipeline::relay::Turn;
use crate::pipeline::step::{RowSlice, Sifted, Step};

/// The number of the column `split`. Those of the moves come before it.
pub(crate) const SPLIT_COLUMN: usize = MoveColumn::ALL.len();

#[derive(Clone)]
pub(crate) struct AnalyzeStep<'a> {
    splits: Option<&'a Splits>,
    seen: Option<&'a Seen>,
    split_of_board: Vec<u64>,
    /// `None` if each board has one row.
    moves: Option<MoveRows>,
}

impl<'a> AnalyzeStep<'a> {
    pub(crate) fn new(splits: Option<&'a Splits>, per_move: bool, seen: Option<&'a Seen>) -> Self {
        Self { splits, seen, split_of_board: Vec::new(), moves: per_move.then(MoveRows::default) }
    }
}

impl OwnColumns for AnalyzeStep<'_> {
    fn board_of_row(&self) -> Option<&[usize]> {
        self.moves.as_ref().map(|moves| &moves.boards[..])
    }

    fn values<'a>(&'a self, number: usize, boards: Boards<'a>) -> ColumnValues<'a> {
        match (self.splits.filter(|_| number == SPLIT_COLUMN), &self.moves) {
            (Some(splits), None) => splits.labels(&self.split_of_board),
            (Some(splits), Some(moves)) => {
                splits.labels(&self.split_of_board).into_rows(&moves.boards)
            }
            (None, Some(moves)) => moves.values(MoveColumn::ALL[number], boards),
            (None, None) => unreachable!("a plan names only the columns that were declared"),
        }
    }
}

impl Step for AnalyzeStep<'_> {
    type Tally = SplitTally;

    fn sift(&mut self, boards: Boards, turn: &mut Turn) -> Result<Sifted> {
        self.seen.map_or(Ok(Sifted::default()), |seen| seen.sift(boards, turn))
    }

    fn begin(&mut self, boards: Boards) -> Result<()> {
        if let Some(splits) = self.splits {
            self.split_of_board = splits.indices(boards.batch, boards.found);
        }
        if let Some(moves) = &mut self.moves {
            moves.rewind();
        }
        Ok(())
    }

    fn next_rows(&mut self, boards: Boards, is_first: bool) -> Result<bool> {
        Ok(match &mut self.moves {
            Some(moves) => moves.next_slice(boards),
            None => is_first,
        })
    }

    fn columns_before_moves<'p>(&self, plan: &'p Plan) -> Option<&'p [ColumnRef]> {
        let before = plan
            .output
            .strip_suffix(&MoveColumn::DEFAULT.map(|column| ColumnRef::Own(column as usize)))?;
        (plan.row_filters.is_empty() && before.iter().all(|column| column.is_of_board()))
            .then_some(before)
    }

    /// A split counts boards, so a batch is counted only once.
    fn count(&self, slice: &RowSlice, tally: &mut SplitTally) {
        if let Some(splits) = self.splits.filter(|_| slice.is_first) {
            tally.add(splits, &self.split_of_board, slice.rows.boards.found);
        }
    }
}
