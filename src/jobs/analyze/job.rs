//! The options of `analyze`, and what they ask of the pipeline.

use super::step::{AnalyzeStep, SPLIT_COLUMN, columns_before_moves};
use crate::base::option_values::list;
use crate::base::{Error, Result};
use crate::batch::{Column, NamedColumn, Splits, Task};
use crate::formats::input_options::{BadFiles, InputOptions};
use crate::game_options::GameOptions;
use crate::jobs::key_counts::cannot_split_moves;
use crate::jobs::move_rows::MoveColumn;
use crate::jobs::shared_flags::{SharedFlags, shared_help};
use crate::jobs::unique::Unique;
use crate::pipeline::job::Job;
use crate::pipeline::job::options::{RowOptions, RunOptions};
use crate::pipeline::job::setup::JobSetup;
use crate::pipeline::job::summary::Summary;
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::plan::compared::ComparedColumn;
use crate::pipeline::plan::request::{PlanRequest, RowKind};
use crate::pipeline::scan::Scan;
use crate::storage::{Input, Source};

/// The options of [`analyze`].
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Analyze {
    /// Also decide who wins, and by which moves.
    #[arg(long)]
    pub solve: bool,
    /// The result columns, in place of the default ones.
    #[arg(long, value_name = "LIST", value_parser = list)]
    pub columns: Option<std::vec::Vec<String>>,
    /// Write one row for each move.
    #[arg(long)]
    pub per_move: bool,
    /// Keep only the first row of each board, key, game, or value of a column.
    #[arg(long, value_name = "COLUMN", value_parser = str::parse::<Unique>, hide_short_help = true)]
    pub unique: Option<Unique>,
    #[doc = shared_help!(keep)]
    #[arg(keep_flag(), value_parser = list)]
    pub keep: Option<std::vec::Vec<String>>,
    #[doc = shared_help!(task)]
    #[arg(task_flag())]
    pub task: Task,
    #[doc = shared_help!(dry_run)]
    #[arg(dry_run_flag())]
    pub dry_run: bool,
    /// Adds the column `split`.
    #[command(flatten)]
    pub split: Option<Splits>,
    /// How to read.
    #[command(flatten)]
    pub input: InputOptions,
    /// Which rows are left out.
    #[command(flatten)]
    pub rows: RowOptions,
    /// How to write.
    #[command(flatten)]
    pub output: OutputOptions,
    /// The game.
    #[command(flatten)]
    pub game: GameOptions,
    /// Threads, progress and cancelling.
    #[command(flatten)]
    pub run: RunOptions,
}

/// Writes each row of the inputs, followed by the results for its board.
///
/// ```
/// use flipgame::jobs::{self, Analyze, Input, Output};
///
/// let mut options = Analyze::default();
/// options.columns = Some(vec!["move_count".into(), "outcome".into()]);
/// let (boards, mut table) = (Input::Reader(Box::new(&b"id,board\n7,++++\n"[..])), Vec::new());
/// jobs::analyze(vec![boards], Output::Writer(&mut table), &options)?;
/// assert_eq!(table, b"id,board,move_count,outcome\n7,++++,3,win\n");
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn analyze(inputs: Vec<Input>, output: Output, options: &Analyze) -> Result<Summary, Error> {
    let setup = JobSetup::new(output, &options.game, &options.output, &options.run);
    let setup =
        setup.with_inputs(inputs, &options.input, &options.rows, options.dry_run).carrying_rows();
    let (job, sources, mut outputs) = setup.open()?;
    let result = options.run_on(&job, sources, &mut outputs);
    outputs.finish(result)
}

impl Analyze {
    fn run_on(&self, job: &Job, sources: Vec<Source>, outputs: &mut Outputs) -> Result<()> {
        let splits = self.split.as_ref();
        if splits.is_some() && self.per_move {
            return Err(cannot_split_moves("per_move"));
        }
        let mut request = PlanRequest {
            keep: self.keep.as_deref(),
            results: self.results()?,
            task: self.task,
            output: Some(outputs.kind(&self.output)),
            ..PlanRequest::new(&self.input, &self.rows.filters)
        };
        if self.per_move {
            request.unwritten = MoveColumn::SOLVE.map(MoveColumn::named).into();
            request.row_kind = RowKind::Move;
        }
        if let Some(splits) = splits {
            splits.add_to(&mut request.own_settings);
        }
        if let Some(unique) = &self.unique {
            self.check_unique()?;
            request.key_columns.push(("unique", unique.name()));
            request.own_settings.add("unique", unique);
        }
        let mut scan = Scan::plan(job, outputs, sources, request)?;
        scan.unique = scan.plan.key_columns.first().map(unique_column).transpose()?;
        scan.plan.columns_before_moves = columns_before_moves(&scan.plan);
        if self.dry_run {
            scan.report(job, outputs)?;
            return Ok(());
        }
        let aggregate = scan.run(job, outputs, AnalyzeStep::new(splits, self.per_move))?;
        if let Some(splits) = splits.filter(|_| outputs.summary.has_read_all()) {
            aggregate.report(splits, &mut outputs.summary);
        }
        Ok(())
    }

    /// A first row that another run has written, or that is dropped again, cannot be accounted for.
    fn check_unique(&self) -> Result<()> {
        let skips_files = self.input.bad_files == BadFiles::Skip;
        if self.output.resume || self.output.append || self.output.update || skips_files {
            return Err(Error::usage("`unique` needs every row of every input in one run")
                .help("leave out `resume`, `append`, `update` and `bad_files`, or run `unique` on the finished folder"));
        }
        Ok(())
    }

    /// The computed columns to write, in order.
    fn results(&self) -> Result<Vec<NamedColumn>> {
        let mut of_board = match &self.columns {
            Some(names) => Column::list(names)?,
            None if self.per_move => Vec::new(),
            None => Column::DEFAULT.into(),
        };
        if self.solve && !self.per_move {
            Column::add_missing(&mut of_board, Column::SOLVE);
        }
        let mut results: Vec<_> =
            of_board.into_iter().map(|column| NamedColumn::of_board(column, self.task)).collect();
        if self.per_move {
            results.extend(MoveColumn::DEFAULT.map(MoveColumn::named));
        }
        if self.per_move && self.solve {
            results.extend(MoveColumn::SOLVE.map(MoveColumn::named));
        }
        results.extend(self.split.as_ref().map(|splits| splits.column(SPLIT_COLUMN)));
        Ok(results)
    }
}

fn unique_column(column: &ComparedColumn) -> Result<ComparedColumn> {
    if !column.named.column.is_of_board() {
        let name = &column.named.field.name;
        return Err(Error::usage(format!("`unique` picks input rows, before {name} is computed"))
            .help("write the rows first, and run `unique` on that output"));
    }
    Ok(column.clone())
}
