//! Evaluates a batch, and takes out the rows that fail a filter or are past a limit.

use super::job::Job;
use super::plan::condition::MisfitRow;
use super::plan::resolved::Plan;
use super::progress::PartProgress;
use super::row_size::RowLimit;
use super::step::Sifted;
use crate::base::{Error, ErrorKind, Result};
use crate::batch::{BadRow, Batch, Boards, Rows};
use crate::game::{Evaluator, Needs};

/// The values of runs on longer boards may take a while, so their progress is shown.
const LONG_BOARD: usize = 1 << 16;

pub(crate) struct Sifter<'a> {
    job: &'a Job,
    plan: &'a Plan,
    evaluator: Evaluator,
    limit: RowLimit,
    keeps_rejects: bool,
}

impl<'a> Sifter<'a> {
    pub(crate) fn new(job: &'a Job, plan: &'a Plan, keeps_rejects: bool) -> Self {
        let limit = RowLimit::new(plan, job.output_options.max_row_bytes);
        Self { job, plan, evaluator: Evaluator::new(&job.engine), limit, keeps_rejects }
    }

    /// Applies one filter after the other, so that a row that is left out meets no later limit.
    /// Returns the number of rows that were left out.
    pub(crate) fn filter(&mut self, batch: &mut Batch, progress: &mut PartProgress) -> Result<u64> {
        self.drop_rows_behind_stop(batch);
        let mut left_out = 0;
        for condition in &self.plan.board_filters {
            self.find(condition.needs(), batch, progress)?;
            let mut keeps = vec![true; batch.rows];
            let misfits = condition.apply(&Rows::of_boards(self.boards(batch)), &mut keeps);
            let failed = keeps.iter().filter(|&&keeps| !keeps).count();
            left_out += (failed - misfits.len()) as u64;
            self.retain(batch, keeps, misfits);
        }
        for condition in &self.plan.row_filters {
            let misfits = condition.misfits_in_input(batch);
            if !misfits.is_empty() {
                self.retain(batch, vec![true; batch.rows], misfits);
            }
        }
        Ok(left_out)
    }

    /// Finds all that the plan needs. A board that is past a limit becomes a bad row.
    pub(crate) fn evaluate(
        &mut self,
        batch: &mut Batch,
        progress: &mut PartProgress,
    ) -> Result<()> {
        if self.limit.must_count_moves_first(batch) {
            self.find(Needs::NOTHING, batch, progress)?;
            let refused = self.limit.rows_with_too_many_moves(self.boards(batch));
            self.reject(batch, refused);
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

    /// Takes out what a command has sifted out. Returns the number of duplicates.
    pub(crate) fn take_out(
        &mut self,
        sifted: Sifted,
        batch: &mut Batch,
        progress: &mut PartProgress,
    ) -> Result<u64> {
        let Sifted { refused, duplicates } = sifted;
        if refused.is_empty() && duplicates.is_empty() {
            return Ok(0);
        }
        let mut keeps = vec![true; batch.rows];
        duplicates.iter().for_each(|&row| keeps[row] = false);
        for (row, error) in refused {
            keeps[row] = false;
            batch.bad_rows.push(BadRow::new(batch.positions[row], error));
        }
        self.retain(batch, keeps, Vec::new());
        self.find(self.plan.needs, batch, progress)?;
        Ok(duplicates.len() as u64)
    }

    pub(crate) fn boards<'b>(&'b self, batch: &'b Batch) -> Boards<'b> {
        Boards { batch, found: &self.evaluator, task: self.plan.task }
    }

    fn find(&mut self, needs: Needs, batch: &mut Batch, progress: &mut PartProgress) -> Result<()> {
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
        self.drop_rows_behind_stop(batch);
    }

    fn retain(&self, batch: &mut Batch, mut keeps: Vec<bool>, misfits: Vec<MisfitRow>) {
        for MisfitRow { row, column, error } in misfits {
            keeps[row] = false;
            batch.bad_rows.push(BadRow::new(batch.positions[row], error.in_column(&column)));
        }
        batch.retain(&keeps);
        self.drop_rows_behind_stop(batch);
    }

    /// If a bad row stops the reading, no row behind it may be written.
    fn drop_rows_behind_stop(&self, batch: &mut Batch) {
        let stops = batch.bad_rows.iter().filter(|bad| bad.stops_reading(self.keeps_rejects));
        if let Some(first) = stops.map(|bad| bad.position.offset).min() {
            let keeps: Vec<_> =
                batch.positions[..batch.rows].iter().map(|row| row.offset < first).collect();
            batch.retain(&keeps);
        }
    }
}
