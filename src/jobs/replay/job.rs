//! The options of `replay`, and what they ask of the pipeline.

use super::game_state::GameState;
use super::step::{ReplayColumn, ReplaySettings, ReplayStep};
use crate::base::option_values::list;
use crate::base::{Error, Result, quoted};
use crate::batch::{Column, NamedColumn, Task};
use crate::formats::input_options::InputOptions;
use crate::game::Needs;
use crate::game_options::GameOptions;
use crate::jobs::answer::{AnswerForms, AnswerKind};
use crate::jobs::positions::{Positions, ask_about_positions};
use crate::jobs::shared_flags::{SharedFlags, shared_help};
use crate::pipeline::job::Job;
use crate::pipeline::job::options::{RowOptions, RunOptions};
use crate::pipeline::job::setup::JobSetup;
use crate::pipeline::job::summary::{Subject, Summary};
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::plan::resolver::TextColumn;
use crate::pipeline::scan::Scan;
use crate::storage::{Input, Source};

/// The options of [`replay`].
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Replay {
    /// The column, or a path, that holds each game's moves: as a list, or with spaces between them.
    #[arg(long, value_name = "NAME")]
    pub moves_column: String,
    /// Write one row for each ply.
    #[arg(long)]
    pub per_move: bool,
    /// Result columns of analyze, for the first board, or in a row of a ply for its position.
    #[arg(long, value_name = "LIST", value_parser = list)]
    pub columns: Option<std::vec::Vec<String>>,
    #[doc = shared_help!(answer_kind)]
    #[arg(answer_kind_flag())]
    pub answer_kind: AnswerKind,
    #[doc = shared_help!(index_base)]
    #[arg(index_base_flag())]
    pub index_base: u8,
    #[doc = shared_help!(keep)]
    #[arg(keep_flag(), value_parser = list)]
    pub keep: Option<std::vec::Vec<String>>,
    #[doc = shared_help!(task)]
    #[arg(task_flag())]
    pub task: Task,
    #[doc = shared_help!(dry_run)]
    #[arg(dry_run_flag())]
    pub dry_run: bool,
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

/// Plays the game in each row from its board, and writes how it went.
///
/// ```
/// use flipgame::jobs::{self, Input, Output, Replay};
///
/// let mut options = Replay::default();
/// options.moves_column = "game".into();
/// let (games, mut table) = (Input::Reader(Box::new(&b"board,game\n++++,0 2\n"[..])), Vec::new());
/// jobs::replay(vec![games], Output::Writer(&mut table), &options)?;
/// assert!(table.ends_with(b"++++,0 2,2,finished,second,1,1,0,----\n"));
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn replay(inputs: Vec<Input>, output: Output, options: &Replay) -> Result<Summary, Error> {
    let setup = JobSetup::new(output, &options.game, &options.output, &options.run);
    let setup =
        setup.with_inputs(inputs, &options.input, &options.rows, options.dry_run).carrying_rows();
    let (job, sources, mut outputs) = setup.open()?;
    let result = options.run_on(&job, sources, &mut outputs);
    outputs.finish(result)
}

impl Replay {
    fn run_on(&self, job: &Job, sources: Vec<Source>, outputs: &mut Outputs) -> Result<()> {
        let symbols = self.input.symbols;
        let forms = AnswerForms {
            task: Task::Move,
            kind: self.answer_kind,
            symbols,
            asked: b"",
            index_base: self.index_base,
        };
        forms.check()?;
        let input =
            InputOptions { text_column: Some(self.moves_column.clone()), ..self.input.clone() };
        let request =
            PlanRequest { output: Some(outputs.kind(&self.output)), ..self.request(&input)? };
        let scan = Scan::plan(job, outputs, sources, request)?;
        if self.dry_run {
            scan.report(job, outputs)?;
            return Ok(());
        }
        let TextColumn { slot, is_unconfirmed } =
            scan.plan.text_column.expect("the request names one");
        if is_unconfirmed {
            let cause =
                format!("none of the first rows has the column {}", quoted(&self.moves_column));
            return Err(Error::usage(cause).help("check `moves_column`"));
        }
        let settings = ReplaySettings {
            log_name: &self.moves_column,
            log_slot: slot,
            forms,
            is_misere: self.game.misere,
            per_move: self.per_move.then_some(scan.plan.needs),
        };
        let needs_of_positions = settings.per_move.unwrap_or_default();
        let step = ReplayStep::new(
            settings,
            GameState::new(&job.engine, symbols, needs_of_positions),
            Positions::new(&job.engine, symbols, self.task),
        );
        outputs.summary.subject = Subject::Games;
        let endings = scan.run(job, outputs, step)?;
        if outputs.summary.has_read_all() {
            outputs.summary.findings.push(endings.describe());
        }
        Ok(())
    }

    fn request<'a>(&'a self, input: &'a InputOptions) -> Result<PlanRequest<'a>> {
        let columns = Column::list(self.columns.as_deref().unwrap_or_default())?;
        let mut request = PlanRequest::new(input, &self.rows.filters);
        (request.keep, request.task) = (self.keep.as_deref(), self.task);
        (request.needs, request.text_option) = (Needs::OUTCOME, "moves_column");
        if self.per_move {
            let (before, after) = ReplayColumn::OF_PLY.split_at(3);
            request.results.extend(before.iter().map(|column| column.named()));
            ask_about_positions(&mut request, &columns);
            request.results.extend(after.iter().map(|column| column.named()));
        } else {
            request
                .results
                .extend(columns.iter().map(|&column| NamedColumn::of_board(column, self.task)));
            request.results.extend(ReplayColumn::OF_GAME.map(ReplayColumn::named));
        }
        request.own_settings.add("moves_column", &self.moves_column);
        request.own_settings.add("answer_kind", self.answer_kind);
        request.own_settings.add("index_base", self.index_base);
        Ok(request)
    }
}
