//! The one road for every row: decode, filter, evaluate, count and write.

use super::drive::{BlockWriter, SLICE_BYTES, Tally};
use super::job::Job;
use super::ledger::{Counts, Event};
use super::limits::RowLimit;
use crate::base::{Error, ErrorKind, Result};
use crate::batch::{BATCH_ROWS, BadRow, Batch, ColumnValues, Consequence};
use crate::columns::grading::Graded;
use crate::columns::{Boards, ColumnRef, MoveRows, Rows};
use crate::game::{Evaluator, Needs, Symbols};
use crate::input::{Block, Decoder, Part, RowsPart};
use crate::plan::{MisfitRow, Plan, RowKind};
use crate::run::PartProgress;

/// The values of runs on longer boards may take a while, so their progress is shown.
const LONG_BOARD: usize = 1 << 16;

/// Adds some rows to a job's own tally. The flags tell which of them pass the row filters.
pub(in crate::jobs) trait CountRows<T>:
    Fn(&Rows, Option<&[bool]>, &mut T) + Sync
{
}

impl<T, F: Fn(&Rows, Option<&[bool]>, &mut T) + Sync> CountRows<T> for F {}

/// What one thread keeps from block to block.
pub(super) struct Worker {
    pub(super) block: Block,
    evaluator: Evaluator,
}

/// A batch on its way, with what is needed to take rows out of it.
struct Current<'w> {
    batch: &'w mut Batch,
    evaluator: &'w mut Evaluator,
    progress: &'w mut PartProgress,
}

pub(super) struct BatchRunner<'a, C> {
    job: &'a Job,
    plan: &'a Plan,
    symbols: Symbols,
    keeps_rejects: bool,
    board_name: String,
    limit: RowLimit,
    count: C,
}

impl<'a, C> BatchRunner<'a, C> {
    pub(super) fn new(
        job: &'a Job,
        plan: &'a Plan,
        symbols: Symbols,
        keeps_rejects: bool,
        count: C,
    ) -> Self {
        let board_name = plan.selection.slots[Batch::BOARD].path.to_string();
        let limit = RowLimit::new(plan, job.output_options.max_row_bytes);
        Self { job, plan, symbols, keeps_rejects, board_name, limit, count }
    }

    pub(super) fn new_worker(&self) -> Worker {
        let batch = Batch {
            symbols: self.symbols,
            circular: self.job.engine.variant.circular,
            ..Batch::default()
        };
        Worker {
            block: Block { batch, parts: Vec::new() },
            evaluator: Evaluator::new(&self.job.engine),
        }
    }

    pub(super) fn run_block<T: Tally>(
        &self,
        worker: &mut Worker,
        out: &mut BlockWriter<T>,
    ) -> Result<()>
    where
        C: CountRows<T>,
    {
        let Worker { block: Block { batch, parts }, evaluator } = worker;
        let is_large = batch.text.len() > 4 << 20;
        for (input, part) in parts.drain(..) {
            out.input = input;
            match part {
                Part::Start(start) => out.send_event(Event::Started(start))?,
                Part::Rows(rows) => {
                    if !self.run_part(rows, batch, evaluator, out)? {
                        break;
                    }
                }
                Part::End => out.send_event(Event::Ended)?,
                Part::Failure(error) => out.send_event(Event::Failed(error))?,
                Part::Mismatch(error) => return Err(error),
            }
        }
        // An idle thread must not hold on to the memory of a large row.
        if is_large {
            *worker = self.new_worker();
        }
        Ok(())
    }

    /// Returns whether the rest of the input may be read.
    fn run_part<T: Tally>(
        &self,
        part: RowsPart,
        batch: &mut Batch,
        evaluator: &mut Evaluator,
        out: &mut BlockWriter<T>,
    ) -> Result<bool>
    where
        C: CountRows<T>,
    {
        let mut progress = PartProgress::new(&self.job.progress, part.stored_bytes);
        let mut decoder = match Decoder::new(part, batch) {
            Ok(decoder) => decoder,
            Err(error) => return out.send_event(Event::Failed(error)).map(|()| false),
        };
        loop {
            match decoder.next(batch) {
                Ok(true) => self.job.engine.interrupt.check()?,
                Ok(false) => break,
                Err(error) => return out.send_event(Event::Failed(error)).map(|()| false),
            }
            progress.begin_batch(decoder.share_done(), batch.rows);
            let boards =
                self.run_batch(Current { batch, evaluator, progress: &mut progress }, out)?;
            progress.end_batch(boards);
            batch.bad_rows.sort_by_key(|bad| bad.position.offset);
            for bad in std::mem::take(&mut batch.bad_rows) {
                let (stops, text) = (self.stops_at(&bad), decoder.row_text(batch, bad.position));
                let BadRow { position, error, consequence } = bad;
                out.send_event(Event::BadRow {
                    offset: position.offset.into(),
                    error,
                    text,
                    consequence,
                })?;
                if stops {
                    return Ok(false);
                }
            }
        }
        let counts = Counts {
            empty: decoder.empty_rows(),
            padded: decoder.padded_rows,
            ..Counts::default()
        };
        out.send_event(Event::Counted { counts, lines: decoder.lines_passed() })?;
        Ok(true)
    }

    fn stops_at(&self, bad: &BadRow) -> bool {
        !self.keeps_rejects || bad.consequence != Consequence::RowOnly
    }

    /// Returns the number of boards that were analysed.
    fn run_batch<T: Tally>(&self, mut current: Current, out: &mut BlockWriter<T>) -> Result<u64>
    where
        C: CountRows<T>,
    {
        self.drop_rows_behind_stop(current.batch);
        out.counts.filtered += self.filter_boards(&mut current)?;
        self.prepare_long_boards(&mut current)?;
        loop {
            self.evaluate(&mut current, self.plan.needs)?;
            let too_large = self.limit.rows_past(self.boards(&current));
            if too_large.is_empty() {
                return self.write_boards(self.boards(&current), out);
            }
            self.reject(current.batch, too_large);
        }
    }

    fn boards<'c>(&self, current: &'c Current) -> Boards<'c> {
        Boards { batch: current.batch, found: current.evaluator, task: self.plan.task }
    }

    fn reject(&self, batch: &mut Batch, rows: Vec<(usize, Error)>) {
        batch.reject(rows, &self.board_name);
        self.drop_rows_behind_stop(batch);
    }

    /// If a bad row stops the reading, no row behind it may be written.
    fn drop_rows_behind_stop(&self, batch: &mut Batch) {
        let stops = batch.bad_rows.iter().filter(|bad| self.stops_at(bad));
        if let Some(first) = stops.map(|bad| bad.position.offset).min() {
            let keeps: Vec<_> =
                batch.positions[..batch.rows].iter().map(|row| row.offset < first).collect();
            batch.retain(&keeps);
        }
    }

    /// Evaluates the boards, and takes out those that are past a limit.
    fn evaluate(&self, current: &mut Current, needs: Needs) -> Result<()> {
        loop {
            let on_searched = &mut |rows| current.progress.rows_done(rows);
            match current.evaluator.evaluate_watched(&current.batch.masks, needs, on_searched)? {
                refusals if refusals.is_empty() => return Ok(()),
                refusals => self.reject(current.batch, refusals),
            }
        }
    }

    /// Applies one filter after the other, so that a row that is left out meets no later limit.
    /// Returns the number of rows that were left out.
    fn filter_boards(&self, current: &mut Current) -> Result<u64> {
        let mut left_out = 0;
        for condition in &self.plan.board_filters {
            let needs = condition.columns().fold(Needs::NOTHING, |needs, column| match column {
                ColumnRef::Board(column) => needs | column.needs(self.plan.task),
                _ => needs,
            });
            self.evaluate(current, needs)?;
            let mut keeps = vec![true; current.batch.rows];
            let misfits = condition.apply(&Rows::of_boards(self.boards(current)), &mut keeps);
            left_out += (keeps.iter().filter(|&&keeps| !keeps).count() - misfits.len()) as u64;
            self.retain(current.batch, keeps, misfits);
        }
        for condition in &self.plan.row_filters {
            let misfits = condition.misfits_in_input(current.batch);
            if !misfits.is_empty() {
                self.retain(current.batch, vec![true; current.batch.rows], misfits);
            }
        }
        Ok(left_out)
    }

    fn retain(&self, batch: &mut Batch, mut keeps: Vec<bool>, misfits: Vec<MisfitRow>) {
        for MisfitRow { row, column, error } in misfits {
            keeps[row] = false;
            batch.bad_rows.push(BadRow::new(batch.positions[row], error.in_column(&column)));
        }
        batch.retain(&keeps);
        self.drop_rows_behind_stop(batch);
    }

    /// Refuses a list of far too many moves before it is made, and shows the progress of long runs.
    fn prepare_long_boards(&self, current: &mut Current) -> Result<()> {
        if self.limit.must_count_moves_first(current.batch) {
            self.evaluate(current, Needs::NOTHING)?;
            let refused = self.limit.rows_with_too_many_moves(self.boards(current));
            self.reject(current.batch, refused);
        }
        let needs_values = self.plan.needs.has(Needs::VERDICT) && self.job.engine.uses_values();
        if current.batch.masks.longest_board > LONG_BOARD && needs_values {
            let longest = current.batch.masks.longest_runs().into_iter().max().unwrap_or(0);
            // A run past the limit becomes a bad row when it is evaluated.
            match self.job.prepare_values(longest as usize) {
                Err(error) if error.kind() != ErrorKind::Limit => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Writes and counts the rows of evaluated boards. Returns the number of boards that are kept.
    fn write_boards<T: Tally>(&self, boards: Boards, out: &mut BlockWriter<T>) -> Result<u64>
    where
        C: CountRows<T>,
    {
        let plan = self.plan;
        let splits =
            plan.splits.as_ref().map(|splits| (splits, splits.indices(boards.batch, boards.found)));
        let graded = plan.grading.as_ref().map(|grading| {
            Graded::new(
                &grading.judge,
                boards,
                grading.answer_slot,
                plan.row_kind == RowKind::Sample,
            )
        });
        let mut rows = Rows::of_boards(boards);
        rows.splits = splits.as_ref().map(|(splits, indices)| (*splits, &indices[..]));
        rows.graded = graded.as_ref();
        let mut kept_boards = None;
        match plan.row_kind {
            RowKind::Move => {
                (self.count)(&rows, None, &mut out.tally);
                self.write_moves(rows, out)?;
            }
            RowKind::Board | RowKind::Sample => {
                if plan.row_kind == RowKind::Sample {
                    rows.board_of_row = graded.as_ref().map(|graded| &graded.boards[..]);
                }
                let keeps = self.passing(&rows);
                (self.count)(&rows, keeps.as_deref(), &mut out.tally);
                let columns: Vec<_> =
                    plan.output.iter().map(|&column| rows.values(column)).collect();
                self.write_rows(&rows, &columns, keeps.as_deref(), out)?;
                kept_boards = keeps.filter(|_| plan.row_kind == RowKind::Board);
            }
        }
        Ok(self.count_boards(boards, kept_boards.as_deref(), &mut out.counts))
    }

    /// The columns of the boards are computed once, however many slices their moves fill.
    fn write_moves<T: Tally>(&self, boards: Rows, out: &mut BlockWriter<T>) -> Result<()> {
        let of_board = |&column: &ColumnRef| {
            (!matches!(column, ColumnRef::Move(_))).then(|| boards.values(column))
        };
        let of_boards: Vec<_> = self.plan.output.iter().map(of_board).collect();
        let longest = boards.boards.batch.masks.longest_board.max(1);
        let limit = (SLICE_BYTES as usize / longest).clamp(1, 2 * BATCH_ROWS);
        MoveRows::for_each_slice(boards.boards, limit, |moves| {
            let rows = Rows { board_of_row: Some(&moves.boards), moves: Some(moves), ..boards };
            let columns =
                self.plan.output.iter().zip(&of_boards).map(
                    |(&column, of_boards)| match of_boards {
                        Some(values) => values.take(&moves.boards),
                        None => rows.values(column),
                    },
                );
            self.write_rows(
                &rows,
                &columns.collect::<Vec<_>>(),
                self.passing(&rows).as_deref(),
                out,
            )
        })
    }

    /// Which rows pass the row filters, if there are any.
    fn passing(&self, rows: &Rows) -> Option<Vec<bool>> {
        if self.plan.row_filters.is_empty() {
            return None;
        }
        let mut keeps = vec![true; rows.len()];
        for condition in &self.plan.row_filters {
            // `filter_boards` has taken out the rows that these would find bad.
            condition.apply(rows, &mut keeps);
        }
        Some(keeps)
    }

    fn write_rows<T: Tally>(
        &self,
        rows: &Rows,
        columns: &[ColumnValues],
        keeps: Option<&[bool]>,
        out: &mut BlockWriter<T>,
    ) -> Result<()> {
        if let Some(keeps) = keeps {
            let kept: Vec<_> = (0..keeps.len()).filter(|&row| keeps[row]).collect();
            out.counts.written += kept.len() as u64;
            return out.write(&columns.iter().map(|values| values.take(&kept)).collect::<Vec<_>>());
        }
        out.counts.written += rows.len() as u64;
        // Measuring the rows would cost more than it can save, when short boards bound their size.
        let batch = rows.boards.batch;
        let is_small = batch.masks.longest_board <= 32
            && batch.text.len() < SLICE_BYTES as usize / 2
            && self.job.engine.variant.rules.widest() <= 3
            && self.plan.row_kind != RowKind::Sample;
        if is_small { out.write_slice(columns) } else { out.write(columns) }
    }

    fn count_boards(
        &self,
        Boards { batch, found, .. }: Boards,
        keeps: Option<&[bool]>,
        counts: &mut Counts,
    ) -> u64 {
        let sum = |numbers: &[u64], most: u64| -> u64 {
            let numbers = numbers.iter().map(|&number| number.min(most));
            match keeps {
                None => numbers.sum(),
                Some(keeps) => {
                    numbers.zip(keeps).map(|(number, &keeps)| number * u64::from(keeps)).sum()
                }
            }
        };
        let boards = keeps.map_or(batch.rows, |keeps| keeps.iter().filter(|&&keeps| keeps).count());
        counts.boards += boards as u64;
        counts.filtered += (batch.rows - boards) as u64;
        counts.moves += sum(&found.moves.counts, u64::MAX);
        if self.plan.needs.has(Needs::VERDICT) {
            counts.wins += sum(&found.values, 1);
        }
        boards as u64
    }
}
