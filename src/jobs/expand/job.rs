//! The options of `expand`, and what they ask of the pipeline.

use super::page::write_graph;
use super::step::{
    ExpandSettings, ExpandStep, PLY, POSITION, SPLIT, edge_column, needs_of_positions,
};
use crate::base::option_values::{list, number};
use crate::base::{Error, Result, counted};
use crate::batch::{Column, Kind, NamedColumn, Splits, Task};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::game::Needs;
use crate::game_options::GameOptions;
use crate::jobs::key_counts::cannot_split_moves;
use crate::jobs::move_rows::MoveColumn;
use crate::jobs::positions::{Positions, ask_about_positions};
use crate::jobs::shared_flags::{SharedFlags, shared_help};
use crate::pipeline::job::Job;
use crate::pipeline::job::options::{RowOptions, RunOptions};
use crate::pipeline::job::setup::JobSetup;
use crate::pipeline::job::summary::Summary;
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::scan::Scan;
use crate::storage::{Input, Source};

const DEFAULT_MAX_POSITIONS: u64 = 1_000_000_000;

/// The options of [`expand`].
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Expand {
    /// Only the boards up to this many moves away.
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    pub depth: Option<u64>,
    /// Write a row for each move between the boards.
    #[arg(long)]
    pub edges: bool,
    /// Also decide who wins each position, and by which moves.
    #[arg(long)]
    pub solve: bool,
    /// Result columns of analyze, for each position.
    #[arg(long, value_name = "LIST", value_parser = list)]
    pub columns: Option<std::vec::Vec<String>>,
    /// A board with more positions is a bad row. The default is 1,000,000,000, and 500 for a page.
    #[arg(long, value_name = "N", value_parser = number::<u64>, hide_short_help = true)]
    pub max_positions: Option<u64>,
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

/// Writes a row for each different board that can arise from each input board, by `ply`.
///
/// ```
/// use flipgame::jobs::{self, Expand, Input, Output};
///
/// let (boards, mut table) = (Input::Reader(Box::new(&b"board\n+++\n"[..])), Vec::new());
/// jobs::expand(vec![boards], Output::Writer(&mut table), &Expand::default())?;
/// assert_eq!(table, b"board,ply,position\n+++,0,+++\n+++,1,--+\n+++,1,+--\n");
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn expand(inputs: Vec<Input>, output: Output, options: &Expand) -> Result<Summary, Error> {
    let setup = JobSetup::new(output, &options.game, &options.output, &options.run);
    let mut setup =
        setup.with_inputs(inputs, &options.input, &options.rows, options.dry_run).carrying_rows();
    setup.allows_html = true;
    let (job, sources, mut outputs) = setup.open()?;
    let result = options.run_on(&job, sources, &mut outputs);
    outputs.finish(result)
}

impl Expand {
    fn run_on(&self, job: &Job, sources: Vec<Source>, outputs: &mut Outputs) -> Result<()> {
        let depth = self.depth.map_or(usize::MAX, |depth| depth.try_into().unwrap_or(usize::MAX));
        if outputs.main.format == Format::Html {
            if self.columns.is_some() || self.split.is_some() || self.dry_run {
                return Err(Error::usage("the page draws positions and moves, and has no columns")
                    .help("leave out `columns`, `split` and `dry_run`"));
            }
            return write_graph(
                job,
                sources,
                outputs,
                PlanRequest::new(&self.input, &self.rows.filters),
                depth,
                self.max_positions,
            );
        }
        if self.split.is_some() && self.edges {
            return Err(cannot_split_moves("edges"));
        }
        let mut request =
            PlanRequest { output: Some(outputs.kind(&self.output)), ..self.request()? };
        request.needs |= Needs::ALL_LATER_BOARDS;
        let scan = Scan::plan(job, outputs, sources, request)?;
        if self.dry_run {
            scan.report(job, outputs)?;
            return Ok(());
        }
        let settings = ExpandSettings {
            variant: &job.engine.variant,
            depth,
            max_positions: self.max_positions.unwrap_or(DEFAULT_MAX_POSITIONS),
            has_edges: self.edges,
            splits: self.split.as_ref(),
            needs: needs_of_positions(&scan.plan),
        };
        let positions = Positions::new(&job.engine, self.input.symbols, self.task);
        let aggregate = scan.run(job, outputs, ExpandStep::new(&settings, positions))?;
        let summary = &mut outputs.summary;
        summary
            .findings
            .push(counted(summary.written_rows, if self.edges { "edge" } else { "position" }));
        if let Some(splits) = self.split.as_ref().filter(|_| summary.has_read_all()) {
            aggregate.report(splits, summary);
        }
        Ok(())
    }

    fn request(&self) -> Result<PlanRequest<'_>> {
        let mut columns = Column::list(self.columns.as_deref().unwrap_or_default())?;
        if self.solve && !self.edges {
            Column::add_missing(&mut columns, Column::SOLVE);
        }
        let mut request = PlanRequest::new(&self.input, &self.rows.filters);
        (request.keep, request.task) = (self.keep.as_deref(), self.task);
        request.results.push(NamedColumn::own(PLY, "ply", Kind::Int, Needs::NOTHING));
        request.results.push(NamedColumn::own(POSITION, "position", Kind::Board, Needs::NOTHING));
        ask_about_positions(&mut request, &columns);
        if self.edges {
            request.results.extend(MoveColumn::DEFAULT.map(edge_column));
            let solved = if self.solve { &mut request.results } else { &mut request.unwritten };
            solved.extend(MoveColumn::SOLVE.map(edge_column));
        }
        request.own_settings.add("depth", self.depth);
        if let Some(splits) = &self.split {
            request.results.push(splits.column(SPLIT));
            splits.add_to(&mut request.own_settings);
        }
        Ok(request)
    }
}
