//! The values of the plan's output columns for one batch.

use std::cell::OnceCell;

use super::row_writer::RowWriter;
use crate::base::Result;
use crate::batch::{Boards, ColumnValues, Rows};
use crate::pipeline::evaluate::row_size::has_small_rows;
use crate::pipeline::plan::resolved::Plan;

pub(crate) struct OutputColumns<'a> {
    plan: &'a Plan,
    boards: Boards<'a>,
    /// A column of the boards is computed once, however many rows each board gives.
    of_boards: Vec<OnceCell<ColumnValues<'a>>>,
    pub(crate) has_small_rows: bool,
}

impl<'a> OutputColumns<'a> {
    pub(crate) fn new(plan: &'a Plan, boards: Boards<'a>) -> Self {
        let of_boards = plan.output.iter().map(|_| OnceCell::new()).collect();
        Self { plan, boards, of_boards, has_small_rows: has_small_rows(plan, boards.batch) }
    }

    pub(crate) fn values<'r>(&'r self, rows: &Rows<'r>) -> Vec<ColumnValues<'r>> {
        let mut columns = Vec::with_capacity(self.plan.output.len());
        for (&source, cached) in self.plan.output.iter().zip(&self.of_boards) {
            let values = match rows.own.board_of_row() {
                Some(boards) if source.is_of_board() => {
                    let compute = || Rows::of_boards(self.boards).values(source);
                    cached.get_or_init(compute).take(boards)
                }
                _ => rows.values(source),
            };
            columns.push(values);
        }
        columns
    }

    /// The fast path for a row per move: the fields of a board are encoded once, and copied for
    /// each of its moves. Returns false, and writes nothing, if the plan or the format does not
    /// allow that.
    pub(crate) fn try_write_moves(&self, out: &mut RowWriter) -> Result<bool> {
        let Boards { batch, evaluator, .. } = self.boards;
        let Some(count) = self.plan.columns_before_moves else { return Ok(false) };
        if !self.has_small_rows || batch.rows == 0 {
            return Ok(false);
        }
        let rows = Rows::of_boards(self.boards);
        let shared: Vec<_> =
            self.plan.output[..count].iter().map(|&column| rows.values(column)).collect();
        let ColumnValues::Lists(moves) = batch.next_boards(&evaluator.moves) else {
            return Ok(false);
        };
        out.write_moves(&shared, &moves)
    }
}
