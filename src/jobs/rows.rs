//! What the jobs that read boards share: the loop over rows, bad rows, and the size of a row.

use super::Job;
use super::drive::{BadRow, Done, Out, Tally, drive};
use crate::columns::{Column, Measure};
use crate::error::{Error, ErrorKind, Result, grouped};
use crate::game::Solver;
use crate::input::{Block, BlockSize, Rows, Source};
use crate::output::{Plan, Rejects, Target};
use crate::pipeline::SMALL_BYTES;
use crate::record::Row;

pub(super) trait RowJob: Sync {
    type Worker;
    type Tally: Tally;

    fn worker(&self) -> Self::Worker;

    /// Does as many of the next rows as the mask kernels can. `row` is its twin.
    fn quick_rows(
        &self,
        _worker: &mut Self::Worker,
        _rows: &mut Rows,
        _out: &mut Out<Self::Tally>,
    ) {
    }

    /// Checks every limit that the row might pass. An error makes it a bad row.
    fn load(&self, worker: &mut Self::Worker, row: &Row, out: &mut Out<Self::Tally>) -> Result<()>;

    /// Writes a loaded row. An error ends the job.
    fn row(&self, worker: &mut Self::Worker, row: &Row, out: &mut Out<Self::Tally>) -> Result<()>;
}

/// What a job asks of its input.
pub(super) struct Reading<'a> {
    pub(super) source: Source<'a>,
    pub(super) repeats_boards: bool,
    /// A column that the job reads, whether or not it is carried.
    pub(super) reads: Option<usize>,
}

pub(super) fn run<J: RowJob>(
    job: &Job,
    row_job: &J,
    reading: Reading,
    plan: &Plan,
    ends: (Target, Rejects),
) -> Result<Done<J::Tally>> {
    let Reading { mut source, repeats_boards, reads } = reading;
    let carried_as_text =
        plan.carried.iter().filter(|carried| !(source.keeps_types && carried.is_typed()));
    let as_text: Vec<_> = carried_as_text.map(|carried| carried.column).chain(reads).collect();
    let goes_on = ends.1.are_kept();
    let read = |block: &mut Block, output_bytes| {
        source.read(block, BlockSize { output_bytes, repeats_boards })
    };
    let work = |worker: &mut J::Worker, block: &mut Block, out: &mut Out<J::Tally>| {
        let layout = block.layout().clone();
        out.account.start = block.first_place.map(|place| (layout.clone(), place));
        out.encoder.begin(block);
        let mut rows = block.rows(&as_text)?;
        while !job.engine.watch.is_stopped() {
            row_job.quick_rows(worker, &mut rows, out);
            out.pass_on_if_full()?;
            let Some(row) = rows.next() else { break };
            let in_board_column = |error: Error| error.in_column(&layout.names[layout.board]);
            match row.and_then(|row| {
                row_job.load(worker, &row, out).map(|()| row).map_err(in_board_column)
            }) {
                Ok(row) => row_job.row(worker, &row, out)?,
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                Err(error) => {
                    let text = rows
                        .is_on_track()
                        .then(|| if goes_on { rows.last_text() } else { String::new() });
                    let is_last = text.is_none() || !goes_on;
                    out.account.bad_rows.push(BadRow { offset: rows.last_offset(), error, text });
                    if is_last {
                        break;
                    }
                }
            }
        }
        out.account.end = rows.finish();
        drop(rows);
        // What a large row has taken must not sit with an idle thread.
        if block.size() > 4 * SMALL_BYTES {
            (*block, *worker) = (Block::default(), row_job.worker());
        }
        Ok(())
    };
    let mut done = drive(job, plan, ends, read, || row_job.worker(), work)?;
    done.summary.notices = source.notices;
    Ok(done)
}

/// Holds output rows to `--max-row-bytes`, counted as CSV, before any of a row is written.
pub(super) struct RowLimit<'a> {
    pub(super) plan: &'a Plan,
    pub(super) columns: &'a [Column],
    /// Boards that a row holds besides those of the input and the columns.
    pub(super) more_boards: usize,
}

impl RowLimit<'_> {
    /// At least the size of any row with these figures. No count has 12 digits per cell.
    #[inline(always)]
    pub(super) fn bound(&self, input_bytes: usize, cells: usize, moves: usize) -> u64 {
        let per_column = (moves as u64 + 12) * (cells as u64 + 12);
        (input_bytes + self.plan.carried.len()) as u64
            + per_column * (self.plan.results.len() as u64)
    }

    /// Rows up to this size need no closer look.
    fn small(&self) -> u64 {
        self.plan.options.max_row_bytes.min(SMALL_BYTES as u64)
    }

    pub(super) fn check<T: Tally>(
        &self,
        solver: &mut Solver,
        row: &Row,
        out: &mut Out<T>,
    ) -> Result<()> {
        if self.bound(row.size, row.board.len, solver.position.move_count) <= self.small() {
            return Ok(());
        }
        let cell_bytes = |carried: &crate::output::Carried| {
            1 + if carried.is_board { row.board.len } else { row.cell(carried.column).len() }
        };
        let bytes = self.plan.carried.iter().map(cell_bytes).sum::<usize>()
            + self.more_boards * (row.board.len + 1);
        let (mut measure, limit) =
            (Measure { bytes: bytes as u64 }, self.plan.options.max_row_bytes);
        for &column in self.columns {
            match column {
                // Known without a walk over millions of moves.
                Column::Moves => {
                    measure.bytes +=
                        (solver.position.move_count as u64 * (row.board.len as u64 + 1)).max(1)
                }
                _ => column.write(solver, row.board, &mut measure),
            }
            if measure.bytes > limit {
                return Err(too_large(measure.bytes, limit, Some(column)));
            }
        }
        if measure.bytes > limit {
            Err(too_large(measure.bytes, limit, None))
        } else {
            out.admit(measure.bytes as usize)
        }
    }
}

fn too_large(bytes: u64, limit: u64, column: Option<Column>) -> Error {
    let cause = format!(
        "its output row would take {} bytes or more, past the limit of {}",
        grouped(bytes),
        grouped(limit)
    );
    let help = match column {
        Some(Column::Moves) => {
            "moves grows with the square of the board: ask --columns for move_starts instead"
        }
        Some(Column::WinningMoves) => {
            "winning_moves grows with the square of the board: ask --columns for winning_starts or move_starts instead"
        }
        _ => "ask for fewer --columns (move_starts is the smallest list of moves) or --keep fewer",
    };
    Error::limit(cause).help(help).or_help("raise --max-row-bytes")
}
