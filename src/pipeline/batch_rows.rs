//! From a batch of evaluated boards to its encoded rows.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Mutex;

use super::ledger::BlockFate;
use super::plan::resolved::Plan;
use super::progress::PartProgress;
use super::relay::{Extent, Relay};
use super::row_size::has_small_rows;
use super::row_writer::RowWriter;
use super::step::{RowSlice, Step, Tally, Workload};
use crate::base::{Result, lock};
use crate::batch::{Boards, ColumnRef, ColumnValues, Rows};

/// A batch with more output than this many blocks is shared among all threads.
const BLOCKS_FOR_SHARING: u64 = 3;

pub(crate) struct BatchRows<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) boards: Boards<'a>,
}

impl BatchRows<'_> {
    /// Encodes and counts all rows that `step` makes. Returns the number of boards that are kept.
    pub(crate) fn encode<S: Step>(
        &self,
        step: &mut S,
        tally: &mut S::Tally,
        progress: &mut PartProgress,
        out: &mut RowWriter,
    ) -> Result<u64> {
        step.begin(self.boards)?;
        let mut keeps = None;
        let units_per_block =
            |load: Workload| (out.block_bytes() / load.bytes_per_unit).max(1) as u64;
        match step.workload().map(|load| (load.units, units_per_block(load))) {
            Some((units, per_block)) if units > BLOCKS_FOR_SHARING * per_block => {
                self.share_out(step, (units, per_block), tally, progress, out)?;
            }
            _ => keeps = self.encode_here(step, tally, out)?,
        }
        Ok(out.counts.add_boards(self.plan, self.boards, keeps.as_deref()))
    }

    /// Returns which of the last rows have passed the filters, unless all have.
    fn encode_here<S: Step>(
        &self,
        step: &mut S,
        tally: &mut S::Tally,
        out: &mut RowWriter,
    ) -> Result<Option<Vec<bool>>> {
        let columns = OutputColumns::new(self.plan, self.boards);
        if columns.are_small && self.encode_plain_moves(step, out)? {
            return Ok(None);
        }
        let (mut keeps, mut is_first) = (None, true);
        while step.next_rows(self.boards, is_first)? {
            let rows = Rows { boards: self.boards, own: step };
            keeps = self.plan.passing(&rows);
            step.count(&RowSlice { rows, keeps: keeps.as_deref(), is_first }, tally);
            out.encode_kept(&columns.of(&rows), keeps.as_deref(), columns.are_small)?;
            is_first = false;
        }
        Ok(keeps)
    }

    /// The rows of one board's moves share their first fields, which are then encoded only once.
    fn encode_plain_moves(&self, step: &impl Step, out: &mut RowWriter) -> Result<bool> {
        let Boards { batch, found, .. } = self.boards;
        let Some(shared) = step.columns_before_moves(self.plan).filter(|_| batch.rows > 0) else {
            return Ok(false);
        };
        let of_boards: Vec<_> =
            shared.iter().map(|&column| Rows::of_boards(self.boards).values(column)).collect();
        let ColumnValues::Lists(moves) = batch.next_boards(&found.moves) else { return Ok(false) };
        out.encode_moves(&of_boards, &moves)
    }

    /// Waits for the block's turn, and runs a relay of its own within it. The job's other threads
    /// soon wait for their turns, so the cores are free for it.
    fn share_out<S: Step>(
        &self,
        step: &S,
        (units, per_block): (u64, u64),
        tally: &mut S::Tally,
        progress: &mut PartProgress,
        out: &mut RowWriter,
    ) -> Result<()> {
        if let BlockFate::BlockDropped = out.write_block()? {
            return Ok(());
        }
        let mut next = 0;
        let pieces = Relay::new(move |piece: &mut Range<u64>| {
            *piece = next..units.min(next + per_block);
            next = piece.end;
            Ok(Extent::last_if(next == units))
        });
        let in_order = Mutex::new((tally, progress));
        out.with_all_threads(&pieces, |out| {
            let (mut step, mut piece) = (step.clone(), 0..0);
            while pieces.read(&mut piece, &mut out.turn)? {
                let mut of_piece = S::Tally::default();
                step.keep_to(piece.clone());
                self.encode_here(&mut step, &mut of_piece, out)?;
                out.write_block()?;
                let (tally, progress) = &mut *lock(&in_order);
                tally.merge(of_piece);
                progress.units_done(piece.end, units);
            }
            Ok(())
        })
    }
}

/// The plan's output columns for one batch.
struct OutputColumns<'a> {
    sources: &'a [ColumnRef],
    boards: Boards<'a>,
    /// A column of the boards is computed once, however many rows each board gives.
    of_boards: Vec<OnceCell<ColumnValues<'a>>>,
    are_small: bool,
}

impl<'a> OutputColumns<'a> {
    fn new(plan: &'a Plan, boards: Boards<'a>) -> Self {
        let of_boards = plan.output.iter().map(|_| OnceCell::new()).collect();
        Self {
            sources: &plan.output,
            boards,
            of_boards,
            are_small: has_small_rows(plan, boards.batch),
        }
    }

    fn of<'r>(&'r self, rows: &Rows<'r>) -> Vec<ColumnValues<'r>> {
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
