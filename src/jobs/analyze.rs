//! The main job: boards in, moves and verdicts out.

use super::key_counts::SplitTally;
use super::runner::{Frame, Reading};
use super::{RowOptions, RunOptions, Splits, Summary, Task};
use crate::base::{Error, Result};
use crate::batch::Batch;
use crate::columns::{Column, MoveColumn, NamedColumn, Rows};
use crate::game::{GameOptions, Needs};
use crate::input::{self, Input, InputOptions, Inputs};
use crate::output::{Output, OutputOptions};
use crate::plan::{Plan, Request, RowKind};

/// The options of [`analyze`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Analyze {
    /// Adds `outcome`, `grundy`, `winning_move_count` and `winning_moves`.
    pub solve: bool,
    /// The [result columns](crate::Column), in place of the default ones.
    pub columns: Option<Vec<String>>,
    /// Writes one row for each move.
    pub per_move: bool,
    /// The input columns to carry; all if `None`.
    pub keep: Option<Vec<String>>,
    /// Adds the column `split`.
    pub split: Option<Splits>,
    /// What the column `prompt` asks, and `explanation` answers.
    pub task: Task,
    /// Reads only the start of each input, writes nothing, and returns the plan in the summary.
    pub dry_run: bool,
    /// The game.
    pub game: GameOptions,
    /// How to read.
    pub input: InputOptions,
    /// Which rows are left out.
    pub rows: RowOptions,
    /// How to write.
    pub output: OutputOptions,
    /// Threads, progress and cancelling.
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
    let frame = Frame {
        inputs,
        rows: Some(&options.rows),
        may_be_partitioned: true,
        is_dry_run: options.dry_run,
        reads_raw_files: options.input.raw_files,
        ..Frame::new(output, &options.game, &options.output, &options.run)
    };
    frame.run(|job, sources, outputs| {
        let splits = options.split.as_ref();
        let unsolved = MoveColumn::SOLVE.into_iter().filter(|_| options.per_move);
        let request = Request {
            keep: options.keep.as_deref(),
            results: options.results()?,
            unwritten: unsolved.map(MoveColumn::named).collect(),
            needs: Needs::MOVES.when(options.per_move),
            row_kind: if options.per_move { RowKind::Move } else { RowKind::Board },
            task: options.task,
            splits,
            target: Some(Reading::target(job, outputs)),
            ..Request::new(&options.input, &options.rows.filters)
        };
        let reading = Reading::plan(job, outputs, sources, request)?;
        if options.dry_run {
            reading.report(outputs);
            return Ok(());
        }
        let count_splits = |rows: &Rows, _: Option<&[bool]>, tally: &mut SplitTally| {
            rows.splits
                .into_iter()
                .for_each(|(splits, indices)| tally.add(splits, indices, rows.boards.found));
        };
        let tally = reading.run(job, outputs, count_splits)?;
        if let Some(splits) = splits.filter(|_| outputs.summary.has_read_all()) {
            tally.report(splits, &mut outputs.summary);
        }
        Ok(())
    })
}

/// The name, or the path, of the column in which [`analyze`] would find the boards.
///
/// `answer_column` names one that holds something else, however much it looks like boards.
pub fn find_board_column(
    input: Input,
    options: &InputOptions,
    answer_column: Option<&str>,
) -> Result<String, Error> {
    let options =
        InputOptions { answer_column: answer_column.map(String::from), ..options.clone() };
    let sources = input::list(vec![input], options.raw_files, &mut Vec::new())?;
    let inputs = Inputs::open(sources, options.clone(), &Default::default())?;
    let plan = Plan::resolve(&Request::new(&options, &[]), &inputs.survey)?;
    Ok(plan.selection.slots[Batch::BOARD].path.to_string())
}

impl Analyze {
    /// The computed columns to write, in order.
    fn results(&self) -> Result<Vec<NamedColumn>> {
        let mut of_board = match &self.columns {
            Some(names) => Column::list(names)?,
            None if self.per_move => Vec::new(),
            None => Column::DEFAULT.into(),
        };
        let mut of_move = Vec::new();
        if self.per_move {
            of_move.extend(MoveColumn::DEFAULT);
            of_move.extend(MoveColumn::SOLVE.into_iter().filter(|_| self.solve));
        } else if self.solve {
            let missing: Vec<_> =
                Column::SOLVE.iter().filter(|column| !of_board.contains(column)).collect();
            of_board.extend(missing);
        }
        let of_board = of_board.into_iter().map(Column::with_field);
        let of_move = of_move.into_iter().map(MoveColumn::named);
        Ok(of_board.chain(of_move).chain(self.split.iter().map(|_| Splits::column())).collect())
    }
}
