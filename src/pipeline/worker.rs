//! The loop that every thread runs, and so the path of every row from input to output.

use super::evaluate::batch_evaluator::BatchEvaluator;
use super::evaluate::duplicates::SeenValues;
use super::input::block_batches::BlockBatches;
use super::input::blocks::Block;
use super::job::Job;
use super::job::progress::SegmentProgress;
use super::output::columns::OutputColumns;
use super::output::parallel_rows::Pieces;
use super::output::row_writer::RowWriter;
use super::parallel::aggregate::SharedAggregate;
use super::parallel::block_queue::BlockQueue;
use super::plan::resolved::Plan;
use super::step::{RowSlice, Step};
use crate::base::Result;
use crate::batch::{Boards, Rows};

/// What the threads of a job share while they read.
pub(super) struct Worker<'a, S: Step> {
    pub(super) job: &'a Job,
    pub(super) plan: &'a Plan,
    pub(super) blocks: BlockQueue<'a, Block>,
    pub(super) keeps_rejects: bool,
    /// `None` unless only the first row of each value is wanted.
    pub(super) seen: Option<SeenValues>,
    /// The command's own part of the work. Each thread takes a clone.
    pub(super) step: S,
    pub(super) totals: SharedAggregate<S::Aggregate>,
}

impl<S: Step> Worker<'_, S> {
    /// The main job. Each thread runs this until the inputs end.
    pub(super) fn run(&self, out: &mut RowWriter) -> Result<()> {
        let (job, plan) = (self.job, self.plan);
        let mut block = Block::default();
        let mut evaluator = BatchEvaluator::new(job, plan, self.keeps_rejects);
        let mut step = self.step.clone();

        // Read: the threads take turns to cut a block from the inputs, and each loads its own
        // bytes.
        while self.blocks.read(&mut block, &mut out.turn)? {
            block.load();
            if let Some(seen) = &self.seen {
                // For `unique`, a first pass decodes, filters and evaluates the whole block.
                seen.drop_duplicates(job, &mut block, &mut evaluator, &mut out.turn)?;
            }
            let mut batches = BlockBatches::new(job, &mut block, self.keeps_rejects);
            let mut aggregate = S::Aggregate::default();
            let batch = &mut block.batch;

            // Decode: the next rows become a batch of columns, with their boards as bit masks.
            while batches.decode_next(batch, out)? {
                let progress = &mut batches.progress;

                // Filter: a row that fails one condition is not evaluated for the next.
                evaluator.evaluate_and_apply_filters(batch, progress, &mut out.counts.filtered)?;

                // Evaluate: find the moves, and whatever else the plan needs.
                evaluator.evaluate(batch, progress)?;

                // Process: the command does its own work, such as replaying games or grading
                // replies.
                let rejections = step.process(evaluator.boards(batch))?;
                evaluator.reject_rows(rejections, batch, progress)?;

                // Write: the rows go into this thread's buffer, which is flushed early if it fills
                // up.
                let boards = evaluator.boards(batch);
                let keeps = self.write_batch(boards, &mut step, &mut aggregate, progress, out)?;
                progress.end_batch(out.counts.add_boards(plan, boards, keeps.as_deref()));
            }

            // Flush: wait until all earlier blocks are in the output, and add the rest of this one.
            let status = out.flush()?;
            out.turn.release()?;

            // No later block's output waits for the work from here on.
            self.totals.add(aggregate, out.input, status, &out.turn)?;
            block.read_ahead();

            // An idle thread must not hold on to the memory of a large row.
            if block.is_large() {
                block = Block::default();
                evaluator = BatchEvaluator::new(job, plan, self.keeps_rejects);
            }
        }
        Ok(())
    }

    /// Calls `write_rows` on this thread or, for a very large output, piece by piece on all
    /// threads.
    fn write_batch(
        &self,
        boards: Boards,
        step: &mut S,
        aggregate: &mut S::Aggregate,
        progress: &mut SegmentProgress,
        out: &mut RowWriter,
    ) -> Result<Option<Vec<bool>>> {
        let plan = self.plan;
        let Some(pieces) = Pieces::of(step, boards, out.block_bytes()) else {
            return write_rows(plan, boards, step, aggregate, out);
        };
        pieces.write_on_all_threads(step, aggregate, progress, out, |step, aggregate, out| {
            write_rows(plan, boards, step, aggregate, out).map(drop)
        })?;
        Ok(None)
    }
}

/// Makes, filters, counts and writes the output rows of a batch. Returns which rows of the last
/// slice have passed the filters, unless all have.
fn write_rows<S: Step>(
    plan: &Plan,
    boards: Boards,
    step: &mut S,
    aggregate: &mut S::Aggregate,
    out: &mut RowWriter,
) -> Result<Option<Vec<bool>>> {
    let columns = OutputColumns::new(plan, boards);
    if columns.try_write_moves(out)? {
        return Ok(None);
    }
    let mut keeps = None;
    let mut is_first = true;
    while step.next_slice(boards, is_first)? {
        let rows = Rows { boards, own: step };
        // The filters on a command's own columns can run only now that those exist.
        keeps = plan.apply_row_filters(&rows);
        step.aggregate(&RowSlice { rows, keeps: keeps.as_deref(), is_first }, aggregate);
        out.write_kept_rows(&columns.values(&rows), keeps.as_deref(), columns.has_small_rows)?;
        is_first = false;
    }
    Ok(keeps)
}
