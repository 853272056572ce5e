//! What `analyze` adds to the worker loop: the split of each board, and a row for each move.

use crate::base::Result;
use crate::batch::{Boards, ColumnRef, ColumnValues, CommandColumns, Splits};
use crate::jobs::key_counts::SplitCounts;
use crate::jobs::move_rows::{MoveColumn, MoveRows};
use crate::pipeline::plan::resolved::Plan;
use crate::pipeline::step::{Rejections, RowSlice, Step};

/// The number of the column `split`. Those of the moves come before it.
pub(crate) const SPLIT_COLUMN: usize = MoveColumn::ALL.len();

/// The value for `Plan::columns_before_moves`.
pub(super) fn columns_before_moves(plan: &Plan) -> Option<usize> {
    let of_moves = MoveColumn::DEFAULT.map(|column| ColumnRef::Command(column as usize));
    let before = plan.output.strip_suffix(&of_moves)?;
    let are_of_board = before.iter().all(|column| column.is_of_board());
    (are_of_board && plan.row_filters.is_empty()).then_some(before.len())
}

#[derive(Clone)]
pub(crate) struct AnalyzeStep<'a> {
    splits: Option<&'a Splits>,
    split_of_board: Vec<u64>,
    /// `None` if each board has one row.
    moves: Option<MoveRows>,
}

impl<'a> AnalyzeStep<'a> {
    pub(crate) fn new(splits: Option<&'a Splits>, per_move: bool) -> Self {
        Self { splits, split_of_board: Vec::new(), moves: per_move.then(MoveRows::default) }
    }
}

impl CommandColumns for AnalyzeStep<'_> {
    fn board_of_row(&self) -> Option<&[usize]> {
        self.moves.as_ref().map(|moves| &moves.boards[..])
    }

    fn values<'a>(&'a self, number: usize, boards: Boards<'a>) -> ColumnValues<'a> {
        match (self.splits.filter(|_| number == SPLIT_COLUMN), &self.moves) {
            (Some(splits), _) => splits.labels(&self.split_of_board),
            (None, Some(moves)) => moves.values(MoveColumn::ALL[number], boards),
            (None, None) => unreachable!("a plan names only the columns that were declared"),
        }
    }
}

impl Step for AnalyzeStep<'_> {
    type Aggregate = SplitCounts;

    fn process(&mut self, boards: Boards) -> Result<Rejections> {
        if let Some(splits) = self.splits {
            self.split_of_board = splits.indices(boards.batch, boards.evaluator);
        }
        if let Some(moves) = &mut self.moves {
            moves.rewind();
        }
        Ok(Rejections::default())
    }

    fn next_slice(&mut self, boards: Boards, is_first: bool) -> Result<bool> {
        Ok(match &mut self.moves {
            Some(moves) => moves.next_slice(boards),
            None => is_first,
        })
    }

    fn aggregate(&self, slice: &RowSlice, aggregate: &mut SplitCounts) {
        if self.splits.is_some() {
            let evaluator = slice.rows.boards.evaluator;
            aggregate.add(&self.split_of_board, evaluator, |row| slice.is_kept(row));
        }
    }
}
