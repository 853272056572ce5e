//! The options of `expand`, and what they ask of the pipeline.

use super::page::write_graph;
use super::step::{ExpandStep, Expansion, PLY, POSITION, SPLIT, edge_column, needs_of_positions};
use crate::base::option_values::{list, number};
use crate::base::{Error, Result, counted};
use crate::batch::{Column, Kind, NamedColumn, Splits, Task};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::game::{GameOptions, Needs};
use crate::jobs::move_rows::MoveColumn;
use crate::jobs::positions::{Positions, ask_about_positions};
use crate::pipeline::job::Job;
use crate::pipeline::options::{RowOptions, RunOptions};
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::reading::Reading;
use crate::pipeline::setup::JobSetup;
use crate::pipeline::summary::Summary;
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
    /// A board with more positions is a bad row. The default is 1,000,000,000.
    #[arg(long, value_name = "N", value_parser = number::<u64>, hide_short_help = true)]
    pub max_positions: Option<u64>,
    /// The input columns to carry, in this order. The default is all.
    #[arg(long, value_name = "LIST", value_parser = list, hide_short_help = true)]
    pub keep: Option<std::vec::Vec<String>>,
    /// What the column prompt asks, and explanation answers.
    #[arg(long, default_value = "move", hide_short_help = true)]
    pub task: Task,
    /// Tell how each input would be read and what would be written, and write nothing.
    #[arg(long, hide_short_help = true)]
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
        setup.reading(inputs, &options.input, &options.rows, options.dry_run).carrying();
    setup.may_be_page = true;
    let (job, sources, mut outputs) = setup.open()?;
    let worked = options.run_on(&job, sources, &mut outputs);
    outputs.finish(worked)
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
            );
        }
        let request = PlanRequest { output: Some(outputs.kind(&self.output)), ..self.request()? };
        let reading = Reading::plan(job, outputs, sources, request)?;
        if self.dry_run {
            reading.report(outputs);
            return Ok(());
        }
        let expansion = Expansion {
            variant: &job.engine.variant,
            depth,
            max_positions: self.max_positions.unwrap_or(DEFAULT_MAX_POSITIONS),
            has_edges: self.edges,
            splits: self.split.as_ref(),
            needs: needs_of_positions(&reading.plan),
        };
        let positions = Positions::new(&job.engine, self.input.symbols, self.task);
        let tally = reading.run(job, outputs, ExpandStep::new(&expansion, positions))?;
        let summary = &mut outputs.summary;
        summary
            .findings
            .push(counted(summary.written_rows, if self.edges { "edge" } else { "position" }));
        if let Some(splits) = self.split.as_ref().filter(|_| summary.has_read_all()) {
            tally.report(splits, summary);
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
