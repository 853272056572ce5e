//! Evaluates a batch, and removes the rows that fail a filter or are past a limit.

use super::row_size::RowLimit;
use crate::base::{Error, ErrorKind, Result};
use crate::batch::{BadRow, Batch, Boards, Rows};
use crate::game::{Evaluator, Needs};
use crate::pipeline::job::Job;
use crate::pipeline::job::progress::SegmentProgress;
use crate::pipeline::plan::compared::IncomparableRow;
use crate::pipeline::plan::condition::Condition;
use crate::pipeline::plan::resolved::Plan;
use crate::pipeline::step::Rejections;

/// The values of runs on longer boards may take a while, so their progress is shown.
const LONG_BOARD: usize = 1 << 16;

pub(crate) struct BatchEvaluator<'a> {
    job: &'a Job,
    plan: &'a Plan,
    evaluator: Evaluator,
    limit: RowLimit,
    keeps_rejects: bool,
}

impl<'a> BatchEvaluator<'a> {
    pub(crate) fn new(job: &'a Job, plan: &'a Plan, keeps_rejects: bool) -> Self {
        let limit = RowLimit::new(plan, job.output_options.max_row_bytes);
        Self { job, plan, evaluator: Evaluator::new(&job.engine), limit, keeps_rejects }
    }

    /// Removes the rows that fail a filter on their board, and adds their number to `filtered`.
    /// Each filter evaluates just what it needs, so that a row that fails it meets no later limit.
    pub(crate) fn evaluate_and_apply_filters(
        &mut self,
        batch: &mut Batch,
        progress: &mut SegmentProgress,
        filtered: &mut u64,
    ) -> Result<()> {
        for filter in &self.plan.board_filters {
            self.drop_rows_after_fatal_error(batch);
            self.find(filter.needs(), batch, progress)?;
            *filtered += self.apply_filter(filter, batch);
        }
        self.reject_incomparable_rows(batch);
        Ok(())
    }

    /// Removes the rows that fail a filter, and returns their number.
    fn apply_filter(&self, filter: &Condition, batch: &mut Batch) -> u64 {
        let mut keeps = vec![true; batch.rows];
        let incomparable = filter.apply(&Rows::of_boards(self.boards(batch)), &mut keeps);
        let failed = keeps.iter().filter(|&&keeps| !keeps).count() - incomparable.len();
        self.retain(batch, keeps, incomparable);
        failed as u64
    }

    /// Rejects the rows that have a field which a later filter or a group cannot compare.
    fn reject_incomparable_rows(&self, batch: &mut Batch) {
        self.drop_rows_after_fatal_error(batch);
        for filter in &self.plan.row_filters {
            self.reject_fields(filter.incomparable_inputs(batch), batch);
        }
        for label in self.plan.labels() {
            self.reject_fields(label.unclear_numbers(batch), batch);
        }
    }

    /// Finds all that the plan needs. A board that is past a limit becomes a bad row.
    pub(crate) fn evaluate(
        &mut self,
        batch: &mut Batch,
        progress: &mut SegmentProgress,
    ) -> Result<()> {
        if self.limit.must_count_moves_first(batch) {
            self.find(Needs::NOTHING, batch, progress)?;
            let bad_rows = self.limit.rows_with_too_many_moves(self.boards(batch));
            self.reject(batch, bad_rows);
        }
        self.prepare_long_runs(batch)?;
        loop {
            self.find(self.plan.needs, batch, progress)?;
            let too_large = self.limit.rows_past(self.boards(batch));
            if too_large.is_empty() {
                return Ok(());
            }
            self.reject(batch, too_large);
        }
    }

    /// Removes the rows that a command has rejected, and evaluates the rest in their new places.
    pub(crate) fn reject_rows(
        &mut self,
        rejections: Rejections,
        batch: &mut Batch,
        progress: &mut SegmentProgress,
    ) -> Result<()> {
        let Rejections { bad_rows, fatal } = rejections;
        if bad_rows.is_empty() && fatal.is_none() {
            return Ok(());
        }
        let mut keeps = vec![true; batch.rows];
        for (row, error) in bad_rows {
            keeps[row] = false;
            batch.bad_rows.push(BadRow::new(batch.positions[row], error));
        }
        if let Some((row, error)) = fatal {
            batch.bad_rows.push(BadRow::ending_job(batch.positions[row], error));
        }
        self.retain(batch, keeps, Vec::new());
        self.find(self.plan.needs, batch, progress)
    }

    /// Whether the batch has a bad row after which nothing more is read.
    pub(crate) fn stops_reading(&self, batch: &Batch) -> bool {
        batch.bad_rows.iter().any(|bad| bad.stops_reading(self.keeps_rejects))
    }

    pub(crate) fn boards<'b>(&'b self, batch: &'b Batch) -> Boards<'b> {
        Boards { batch, evaluator: &self.evaluator, task: self.plan.task }
    }

    fn find(
        &mut self,
        needs: Needs,
        batch: &mut Batch,
        progress: &mut SegmentProgress,
    ) -> Result<()> {
        loop {
            let on_searched = &mut |rows| progress.rows_done(rows);
            let refusals = self.evaluator.evaluate_watched(&batch.masks, needs, on_searched)?;
            if refusals.is_empty() {
                return Ok(());
            }
            self.reject(batch, refusals);
        }
    }

    fn prepare_long_runs(&self, batch: &Batch) -> Result<()> {
        let needs_values =
            self.plan.needs.intersects(Needs::VERDICT) && self.job.engine.uses_values();
        if batch.masks.longest_board <= LONG_BOARD || !needs_values {
            return Ok(());
        }
        let longest = batch.masks.longest_runs().into_iter().max().unwrap_or(0);
        match self.job.prepare_values(longest as usize) {
            // A run past the limit becomes a bad row when it is evaluated.
            Err(error) if error.kind() == ErrorKind::Limit => Ok(()),
            prepared => prepared,
        }
    }

    fn reject(&self, batch: &mut Batch, rows: Vec<(usize, Error)>) {
        batch.reject(rows, &self.plan.board_name());
        self.drop_rows_after_fatal_error(batch);
    }

    fn reject_fields(&self, incomparable: Vec<IncomparableRow>, batch: &mut Batch) {
        if !incomparable.is_empty() {
            self.retain(batch, vec![true; batch.rows], incomparable);
        }
    }

    fn retain(&self, batch: &mut Batch, mut keeps: Vec<bool>, incomparable: Vec<IncomparableRow>) {
        for IncomparableRow { row, column, error } in incomparable {
            keeps[row] = false;
            batch.bad_rows.push(BadRow::new(batch.positions[row], error.in_column(&column)));
        }
        batch.retain(&keeps);
        self.drop_rows_after_fatal_error(batch);
    }

    /// Drops the rows after a fatal bad row, so that they are not written.
    fn drop_rows_after_fatal_error(&self, batch: &mut Batch) {
        let stops = batch.bad_rows.iter().filter(|bad| bad.stops_reading(self.keeps_rejects));
        if let Some(first) = stops.map(|bad| bad.position.offset).min() {
            let keeps: Vec<_> =
                batch.positions[..batch.rows].iter().map(|row| row.offset < first).collect();
            batch.retain(&keeps);
        }
    }
}
