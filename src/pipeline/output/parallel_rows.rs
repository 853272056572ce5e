//! Lets all threads write the output of one batch, if it is far larger than a block should be.

use std::ops::Range;
use std::sync::Mutex;

use super::ordered_sink::WriteStatus;
use super::row_writer::RowWriter;
use crate::base::{Result, lock};
use crate::batch::Boards;
use crate::pipeline::job::progress::SegmentProgress;
use crate::pipeline::parallel::aggregate::Aggregate;
use crate::pipeline::parallel::block_queue::{BlockKind, BlockQueue};
use crate::pipeline::step::{OutputSize, Step};

/// A batch with more output than this many blocks is divided.
const MIN_BLOCKS: u64 = 3;

/// The output of a batch, divided into pieces that each fill one block.
pub(crate) struct Pieces {
    units: u64,
    units_per_piece: u64,
}

impl Pieces {
    /// `None` if one thread should write the whole batch.
    pub(crate) fn of(step: &mut impl Step, boards: Boards, block_bytes: usize) -> Option<Self> {
        let OutputSize { units, bytes_per_unit } = step.as_divisible()?.output_size(boards)?;
        let units_per_piece = (block_bytes / bytes_per_unit).max(1) as u64;
        (units > MIN_BLOCKS * units_per_piece).then_some(Self { units, units_per_piece })
    }

    /// Waits for the block's turn, and then calls `write_rows` for each piece on a second thread
    /// pool. The job's other threads soon wait for their turns, so the cores are free for that
    /// pool.
    pub(crate) fn write_on_all_threads<S: Step>(
        self,
        step: &S,
        aggregate: &mut S::Aggregate,
        progress: &mut SegmentProgress,
        out: &mut RowWriter,
        write_rows: impl Fn(&mut S, &mut S::Aggregate, &mut RowWriter) -> Result<()> + Sync,
    ) -> Result<()> {
        if let WriteStatus::BlockDropped = out.flush()? {
            return Ok(());
        }
        let Self { units, units_per_piece } = self;
        let mut next = 0;
        let pieces = BlockQueue::new(move |piece: &mut Range<u64>| {
            *piece = next..units.min(next + units_per_piece);
            next = piece.end;
            Ok(BlockKind::last_if(next == units))
        });
        let totals = Mutex::new((aggregate, progress));
        out.with_all_threads(&pieces, |out| {
            let mut step = step.clone();
            let mut piece = 0..0;
            while pieces.read(&mut piece, &mut out.turn)? {
                let mut of_piece = S::Aggregate::default();
                step.as_divisible().expect("only such a step has pieces").select(piece.clone());
                write_rows(&mut step, &mut of_piece, out)?;
                out.flush()?;

                // It is still this piece's turn, so the aggregates are merged in order.
                let (aggregate, progress) = &mut *lock(&totals);
                aggregate.merge(of_piece);
                progress.units_done(piece.end, units);
            }
            Ok(())
        })
    }
}
