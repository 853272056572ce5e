//! The job: a verdict for each row, and the scores.

use super::score::Score;
use super::score_table::{Baseline, ScoreTable};
use super::tally::{GradeTally, Scoring};
use crate::base::{Error, Result, quoted};
use crate::batch::{Field, Format};
use crate::columns::grading::{GradeColumn, Judge, Task};
use crate::columns::{Column, NamedColumn, Rows};
use crate::game::{GameOptions, Needs};
use crate::input::{Input, InputOptions};
use crate::jobs::groups::{Group, GroupTable, write_groups};
use crate::jobs::runner::{Frame, Job, Outputs, Reading};
use crate::jobs::{RowOptions, RunOptions, Summary};
use crate::output::{Output, OutputOptions};
use crate::plan::{Grading, Request, RowKind};

/// The options of [`grade`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Grade {
    /// The column, or the path, that holds the replies.
    pub answer_column: String,
    /// How the replies are read.
    pub judge: Judge,
    /// Adds `read_as`: the answer as it was understood.
    pub show_answer: bool,
    /// Adds `read_by`: how the answer was found.
    pub show_method: bool,
    /// The answer column holds a list of replies. Each gets its own row, numbered in `sample`.
    pub samples: bool,
    /// The input and result columns that group the scores.
    pub by: Vec<String>,
    /// The intervals treat rows with the same value in this column as dependent. `None` is
    /// `game_key`, and `none` treats all rows as independent.
    pub cluster: Option<String>,
    /// `COLUMN=VALUE`, where the column is one of `by`. Each group is compared with that group.
    pub baseline: Option<String>,
    /// Adds `pass_at_K` to the scores for each of these, and `majority`.
    pub pass_at: Vec<u64>,
    /// The input columns to carry; all if `None`.
    pub keep: Option<Vec<String>>,
    /// Reads only the start of each input, writes nothing, and returns the plan in the summary.
    pub dry_run: bool,
    /// The game.
    pub game: GameOptions,
    /// How to read.
    pub input: InputOptions,
    /// Which rows are left out.
    pub rows: RowOptions,
    /// How to write the rows. The name of the scores' file tells their format.
    pub output: OutputOptions,
    /// Threads, progress and cancelling.
    pub run: RunOptions,
}

/// Writes each row with `verdict`, `correct` and `expected`, and to `scores` a row for each group.
///
/// ```
/// use flipgame::jobs::{self, Grade, Input, Output};
///
/// let mut options = Grade::default();
/// options.answer_column = "reply".into();
/// let replies = Input::Reader(Box::new(&b"board,reply\n++++,Answer: +--+\n++++,--++\n"[..]));
/// let summary = jobs::grade(vec![replies], Output::Discard, None, &options)?;
/// assert_eq!(summary.accuracy, Some(0.5));
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn grade<'a>(
    inputs: Vec<Input>,
    output: Output<'a>,
    scores: Option<Output<'a>>,
    options: &Grade,
) -> Result<Summary, Error> {
    let frame = Frame {
        inputs,
        scores,
        rows: Some(&options.rows),
        may_be_partitioned: true,
        is_dry_run: options.dry_run,
        reads_raw_files: options.input.raw_files,
        recipe: Some("scores".into()),
        ..Frame::new(output, &options.game, &options.output, &options.run)
    };
    frame.run(|job, sources, outputs| {
        options.check(outputs.scores.is_some())?;
        let input = InputOptions {
            answer_column: Some(options.answer_column.clone()),
            ..options.input.clone()
        };
        let request =
            Request { target: Some(Reading::target(job, outputs)), ..options.request(&input)? };
        let reading = Reading::plan(job, outputs, sources, request)?;
        let groups = reading.plan.groups.clone();
        let (by, others) = groups.split_at(options.by.len());
        let baseline = options.baseline_among(by, others.last())?;
        if options.dry_run {
            reading.report(outputs);
            return Ok(());
        }
        let is_unconfirmed =
            reading.plan.grading.as_ref().is_some_and(|grading| grading.is_unconfirmed);
        let scoring = Scoring {
            judge: &options.judge,
            by: by.iter().map(|named| named.column).collect(),
            cluster: options.cluster_column().map(|_| others[0].column),
            keeps_boards: baseline.is_some() || !options.pass_at.is_empty(),
            keeps_votes: !options.pass_at.is_empty(),
        };
        let count = |rows: &Rows, keeps: Option<&[bool]>, tally: &mut GradeTally| {
            scoring.add(rows, keeps, tally)
        };
        let mut tally = reading.run(job, outputs, count)?;
        if !outputs.summary.has_read_all() {
            return Ok(());
        } else if is_unconfirmed && !tally.has_answers {
            let name = quoted(&options.answer_column);
            return Err(Error::usage(format!(
                "`answer_column` names {name}, but there is no such column in any row"
            ))
            .help("check the path, and that some request has succeeded"));
        }
        let groups = std::mem::take(&mut tally.groups).sorted(by.len());
        options.summarize(&groups, &tally, &mut outputs.summary);
        let table = ScoreTable::new(options, &groups, baseline)?;
        write_scores(job, outputs, &table, &groups, by, options.judge.task)
    })
}

impl Grade {
    pub(super) fn cluster_column(&self) -> Option<&str> {
        Some(self.cluster.as_deref().unwrap_or("game_key")).filter(|&name| name != "none")
    }

    fn check(&self, has_scores: bool) -> Result<()> {
        self.judge.check(self.input.symbols)?;
        let for_scores = [
            ("by", !self.by.is_empty()),
            ("baseline", self.baseline.is_some()),
            ("pass_at", !self.pass_at.is_empty()),
        ];
        if let Some((option, _)) = for_scores.iter().find(|&&(_, is_given)| is_given && !has_scores)
        {
            return Err(Error::usage(format!("`{option}` is for the scores"))
                .help("name a file for them with `scores`"));
        }
        let is_repeated = |(index, k): (usize, &u64)| *k == 0 || self.pass_at[..index].contains(k);
        if self.pass_at.iter().enumerate().any(is_repeated) {
            return Err(Error::usage("`pass_at` takes numbers of samples")
                .help("give each once, and none below 1"));
        }
        Ok(())
    }

    fn baseline_parts(&self) -> Result<Option<(&str, &str)>> {
        let Some(baseline) = &self.baseline else { return Ok(None) };
        let (column, value) = baseline.split_once('=').ok_or_else(|| {
            Error::usage(format!("{} names no group", quoted(baseline)))
                .help("give `baseline=COLUMN=VALUE`")
        })?;
        Ok(Some((column.trim(), value.trim())))
    }

    /// `named` is the last of the plan's groups, which is the baseline's column if there is one.
    fn baseline_among(
        &self,
        by: &[NamedColumn],
        named: Option<&NamedColumn>,
    ) -> Result<Option<Baseline<'_>>> {
        let Some(((name, value), named)) = self.baseline_parts()?.zip(named) else {
            return Ok(None);
        };
        let column = by.iter().position(|by| by.column == named.column).ok_or_else(|| {
            Error::usage(format!(
                "`baseline` names the column {}, which does not group the scores",
                quoted(name)
            ))
            .help("add it to `by`")
        })?;
        Ok(Some(Baseline { column, value }))
    }

    fn request<'a>(&'a self, input: &'a InputOptions) -> Result<Request<'a>> {
        let task = self.judge.task;
        let expected = match task {
            Task::Move => "winning_moves",
            Task::Outcome => "outcome",
            Task::Moves => "moves",
        };
        let mut expected = Column::named(expected).expect("these are columns").with_field();
        expected.field.name = "expected".into();
        let mut results = Vec::from_iter(self.samples.then(|| GradeColumn::Sample.named()));
        results.extend([GradeColumn::Verdict.named(), GradeColumn::Correct.named(), expected]);
        results.extend(self.show_answer.then(|| GradeColumn::ReadAs.named()));
        results.extend(self.show_method.then(|| GradeColumn::ReadBy.named()));
        let by = self.by.iter().map(|name| ("by", &name[..]));
        let cluster = self.cluster_column().map(|name| ("cluster", name));
        let baseline = self.baseline_parts()?.map(|(column, _)| ("baseline", column));
        Ok(Request {
            keep: self.keep.as_deref(),
            results,
            unwritten: vec![GradeColumn::ReadAs.named(), GradeColumn::ReadBy.named()],
            groups: by.chain(cluster).chain(baseline).collect(),
            needs: Needs::KEY,
            row_kind: if self.samples { RowKind::Sample } else { RowKind::Board },
            task,
            grading: Some(Grading { judge: &self.judge, answer_column: &self.answer_column }),
            ..Request::new(input, &self.rows.filters)
        })
    }

    fn summarize(&self, groups: &[Group<Score>], tally: &GradeTally, summary: &mut Summary) {
        let total = Score::sum(groups.iter().map(Group::figures));
        summary.accuracy = total.all.right.rate();
        summary.findings.extend(total.describe(self.judge.task));
        summary.findings.push(tally.keys.describe(0, "key"));
        let lacks_samples = |k: u64| {
            groups
                .iter()
                .any(|group| !group.figures.boards.is_empty() && group.figures.pass_at(k).is_none())
        };
        for k in self.pass_at.iter().filter(|&&k| lacks_samples(k)) {
            summary
                .warnings
                .push(format!("pass_at_{k} is empty where some board has fewer than {k} replies"));
        }
    }
}

fn write_scores(
    job: &Job,
    outputs: &mut Outputs,
    table: &ScoreTable,
    groups: &[Group<Score>],
    by: &[NamedColumn],
    task: Task,
) -> Result<()> {
    let Some(scores) = &mut outputs.scores else { return Ok(()) };
    let by: Vec<Field> = by.iter().map(|named| named.field.clone()).collect();
    if scores.format != Format::Html {
        let schema =
            GroupTable { by, figures: table.fields() }.schema(scores, &mut outputs.summary.notices);
        return write_groups(job, scores, schema, groups, |range| table.columns(range));
    }
    let counted = match task {
        Task::Move => "boards that can be won, on which the reply wins",
        Task::Outcome => "outcomes that are right",
        Task::Moves => "lists of moves that are right",
    };
    let introduction = format!("Rules {}. Accuracy is the share of {counted}.", job.engine.variant);
    let names: Vec<_> = by.iter().map(|field| &*field.name).collect();
    scores.write_text(table.page(introduction, &names).as_bytes())
}
