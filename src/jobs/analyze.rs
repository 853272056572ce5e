//! The main job: boards in, moves and verdicts out.

use super::drive::{Counts, Out};
use super::rows::{self, Reading, RowJob, RowLimit};
use super::split::{SplitTally, Splits};
use super::{Ends, Job, Summary};
use crate::columns::quick::Quick;
use crate::columns::{Column, Kind, Sink};
use crate::error::Result;
use crate::game::{Needs, Solver, Step, mask};
use crate::input::Rows;
use crate::output::{Carried, Plan, RowSink, with_sink};
use crate::record::{BATCH_BYTES, Row};
use crate::simd;

const MOVE_FIELDS: [(&str, Kind); 3] =
    [("move_start", Kind::Int), ("move_width", Kind::Int), ("next_board", Kind::Board)];
const SOLVED_MOVE_FIELDS: [(&str, Kind); 3] =
    [("next_outcome", Kind::Word), ("next_grundy", Kind::Int), ("is_winning", Kind::Bool)];

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub(crate) columns: Option<Vec<String>>,
    pub(crate) solve: bool,
    pub(crate) per_move: bool,
    pub(crate) splits: Option<Splits>,
}

impl Request {
    fn board_columns(&self) -> Result<Vec<Column>> {
        let mut columns = match &self.columns {
            Some(names) => Column::list(names)?,
            None if self.per_move => Vec::new(),
            None => Column::DEFAULT.into(),
        };
        if self.solve && !self.per_move {
            columns.extend(
                Column::SOLVE.iter().filter(|column| !columns.contains(column)).collect::<Vec<_>>(),
            );
        }
        Ok(columns)
    }

    fn move_fields(&self) -> Vec<(&'static str, Kind)> {
        let solved = SOLVED_MOVE_FIELDS.into_iter().filter(|_| self.solve);
        MOVE_FIELDS.into_iter().chain(solved).filter(|_| self.per_move).collect()
    }
}

pub(crate) fn run(job: &Job, request: &Request, ends: Ends) -> Result<Summary> {
    let columns = request.board_columns()?;
    let (mut source, layout) = job.open(ends.inputs, &ends.target, job.input.clone())?;
    let fields = columns.iter().map(|column| (column.name(), column.declaration().kind));
    let fields =
        fields.chain(request.move_fields()).chain(request.splits.iter().map(|_| Splits::FIELD));
    let mut plan = Plan::new(&job.output, Carried::kept(&layout, &job.output)?, fields.collect())?;
    plan.rename_clashes(ends.target.is_typed(job.output.format), &mut source.notices);

    let wanted = |is_wanted: bool, needs| if is_wanted { needs } else { Needs::NOTHING };
    let needs = Column::needs_of(&columns)
        | wanted(request.solve, Needs::GRUNDY)
        | wanted(request.splits.is_some(), Needs::KEY);

    let limit = RowLimit { plan: &plan, columns: &columns, more_boards: request.per_move.into() };
    let fits =
        limit.bound(BATCH_BYTES, mask::MAX_CELLS, mask::MAX_CELLS) <= job.output.max_row_bytes;
    let allows_batches = fits && !request.per_move && request.splits.is_none();
    let analysis = Analysis {
        job,
        request,
        needs,
        allows_batches,
        limit,
        move_fields: request.move_fields().len(),
    };
    let repeats_boards =
        request.per_move || plan.results.iter().any(|field| field.1 == Kind::Boards);
    let reading = Reading { source, repeats_boards, reads: None };
    let mut done = rows::run(job, &analysis, reading, &plan, (ends.target, ends.rejects))?;

    done.summary.wins.take_if(|_| !needs.has(Needs::VERDICT));
    request.splits.iter().for_each(|splits| splits.report(&done.tally, &mut done.summary));
    Ok(done.summary)
}

struct Analysis<'a> {
    job: &'a Job,
    request: &'a Request,
    needs: Needs,
    allows_batches: bool,
    limit: RowLimit<'a>,
    move_fields: usize,
}

impl RowJob for Analysis<'_> {
    type Worker = (Solver, Option<Quick>);
    type Tally = SplitTally;

    fn worker(&self) -> Self::Worker {
        let engine = &self.job.engine;
        (
            Solver::new(engine, self.needs),
            self.allows_batches.then(|| Quick::new(self.limit.columns, engine)).flatten(),
        )
    }

    fn quick_rows(
        &self,
        (_, quick): &mut Self::Worker,
        rows: &mut Rows,
        out: &mut Out<SplitTally>,
    ) {
        if let Some(quick) = quick {
            let (full_at, counts) = (out.encoder.full_at, &mut out.account.counts);
            with_sink!(&mut out.encoder.sink, |sink| write_batches(
                quick, rows, sink, full_at, counts
            ));
        }
    }

    fn load(
        &self,
        (solver, _): &mut Self::Worker,
        row: &Row,
        out: &mut Out<SplitTally>,
    ) -> Result<()> {
        solver.load(row.board)?;
        self.limit.check(solver, row, out)
    }

    fn row(
        &self,
        (solver, _): &mut Self::Worker,
        row: &Row,
        out: &mut Out<SplitTally>,
    ) -> Result<()> {
        let wins = self.needs.has(Needs::VERDICT) && solver.outcome().is_win();
        out.account.counts.add(solver.position.move_count, wins);
        let split = self
            .request
            .splits
            .as_ref()
            .map(|splits| splits.label(solver, row.board, &mut out.account.tally));
        if !self.request.per_move || solver.position.move_count == 0 {
            return self.write(solver, row, None, split, out);
        }
        solver
            .position
            .clone()
            .into_moves()
            .try_for_each(|step| self.write(solver, row, Some(step), split, out))
    }
}

impl Analysis<'_> {
    fn write(
        &self,
        solver: &mut Solver,
        row: &Row,
        step: Option<Step>,
        split: Option<&str>,
        out: &mut Out<SplitTally>,
    ) -> Result<()> {
        let sink = out.sink();
        sink.carry(row);
        for column in self.limit.columns {
            column.write(solver, row.board, sink);
        }
        if let Some(step) = step {
            sink.int(step.start as u64);
            sink.int(step.width as u64);
            sink.board(row.board, Some(step));
            if self.request.solve {
                let value = solver.grundy_after(step);
                sink.outcome(value.outcome());
                sink.int(value.get().into());
                sink.boolean(!value.outcome().is_win());
            }
        } else {
            (0..self.move_fields).for_each(|_| sink.null());
        }
        split.into_iter().for_each(|name| sink.word(name.as_bytes()));
        out.end_row()
    }
}

/// The hot loop of the main job: a batch is read, computed and written, each by a loop of its own.
#[inline(never)]
fn write_batches(
    quick: &mut Quick,
    rows: &mut Rows,
    sink: &mut impl RowSink,
    full_at: usize,
    counts: &mut Counts,
) {
    simd::tuned(
        #[inline(always)]
        move |cpu| {
            while let Some(batch) = if sink.size() < full_at { rows.batch(cpu) } else { None } {
                quick.compute(&batch);
                sink.write_batch(&batch, quick.columns(batch.boards));
                counts.add_batch(quick, batch.len());
            }
        },
    );
}
