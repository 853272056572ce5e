//! The job: a verdict for each row, and the scores.

use super::columns::GradeColumn;
use super::options::Grade;
use super::prompts::{PROMPT_COLUMN, PromptCheck};
use super::score::Score;
use super::score_groups::{ScoreGroup, list_groups, write_groups};
use super::score_table::{Baseline, ScoreTable};
use super::step::{GradeAggregate, GradeSettings, GradeStep};
use crate::base::{Error, Result, quoted};
use crate::batch::{Column, ColumnSchema, NamedColumn, Settings, Task};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::game::Needs;
use crate::jobs::groups::{GroupTable, sort_groups};
use crate::pipeline::job::Job;
use crate::pipeline::job::setup::JobSetup;
use crate::pipeline::job::summary::Summary;
use crate::pipeline::output::options::Output;
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::parallel::aggregate::merge_all;
use crate::pipeline::plan::compared::{ComparedColumn, WrittenValue};
use crate::pipeline::plan::request::{PlanRequest, RowKind};
use crate::pipeline::plan::resolved::Plan;
use crate::pipeline::plan::resolver::TextColumn;
use crate::pipeline::scan::Scan;
use crate::storage::{Input, Source};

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
    options
        .check(scores.is_some())
        .map_err(|error| error.with_option_style(options.run.option_style))?;
    let setup = JobSetup::new(output, &options.game, &options.output, &options.run);
    let mut setup =
        setup.with_inputs(inputs, &options.input, &options.rows, options.dry_run).carrying_rows();
    setup.side_table = scores.map(|scores| (scores, "the scores"));
    setup.recipe = Some("scores".into());
    let (job, sources, mut outputs) = setup.open()?;
    let result = options.run_on(&job, sources, &mut outputs);
    outputs.finish(result)
}

impl Grade {
    fn run_on(&self, job: &Job, sources: Vec<Source>, outputs: &mut Outputs) -> Result<()> {
        let input =
            InputOptions { text_column: Some(self.answer_column.clone()), ..self.input.clone() };
        let request =
            PlanRequest { output: Some(outputs.kind(&self.output)), ..self.request(&input)? };
        let scan = Scan::plan(job, outputs, sources, request)?;
        let by = scan.plan.groups.clone();
        let baseline = self.baseline_in(&scan.plan)?;
        if self.dry_run {
            scan.report(job, outputs)?;
            return Ok(());
        }
        let TextColumn { slot, is_unconfirmed } =
            scan.plan.text_column.expect("the request names one");
        let settings = GradeSettings {
            judge: &self.judge,
            answer_slot: slot,
            prompts: scan.plan.checked_slot.zip(PromptCheck::of(&self.game, self.input.symbols)),
            has_samples: self.samples,
            by: &by,
            cluster: self.cluster_column().map(|_| scan.plan.key_columns[0].clone()),
            keeps_boards: baseline.is_some() || !self.pass_at.is_empty(),
            keeps_votes: !self.pass_at.is_empty(),
        };
        let mut buckets = scan.run_with_buckets(job, outputs, GradeStep::new(&settings))?;
        let groups =
            buckets.iter_mut().map(|bucket| std::mem::take(&mut bucket.groups).into_list());
        let (groups, aggregate) = (groups.collect(), merge_all(buckets));
        if !outputs.summary.has_read_all() && outputs.side_table.is_some() {
            return Err(Error::usage(
                "`scores` needs every row, but the folder has some inputs already",
            )
            .help("name only the new inputs, or grade the whole folder for its scores"));
        } else if !outputs.summary.has_read_all() {
            return Ok(());
        } else if is_unconfirmed && !aggregate.has_answers {
            let name = quoted(&self.answer_column);
            return Err(Error::usage(format!(
                "`answer_column` names {name}, but there is no such column in any row"
            ))
            .help("check the path, and that some request has succeeded"));
        }
        let groups = list_groups(sort_groups(groups, &by, job.threads)?, &by);
        self.summarize(&groups, &aggregate, &mut outputs.summary);
        let table = ScoreTable::new(self, &groups, baseline)?;
        write_scores(job, outputs, &table, &groups, &by, self.judge.task)
    }

    fn baseline_in(&self, plan: &Plan) -> Result<Option<Baseline>> {
        // The request lists the column of the baseline after that of the cluster.
        let Some(((name, value), named)) = self.baseline_parts()?.zip(plan.key_columns.last())
        else {
            return Ok(None);
        };
        let is_it = |by: &ComparedColumn| by.named.column == named.named.column;
        let column = plan.groups.iter().position(is_it).ok_or_else(|| {
            Error::usage(format!(
                "`baseline` names the column {}, which does not group the scores",
                quoted(name)
            ))
            .help("add it to `by`")
        })?;
        let (value, style) = (WrittenValue::new(value), plan.group_styles[column]);
        let value_type = value.type_beside(&named.value_type);
        value.read(&value_type, style).check("baseline")?;
        Ok(Some(Baseline { column, value, value_type, style }))
    }

    fn request<'a>(&'a self, input: &'a InputOptions) -> Result<PlanRequest<'a>> {
        let task = self.judge.task;
        let expected = match task {
            Task::Move => "winning_moves",
            Task::Outcome => "outcome",
            Task::Moves => "moves",
        };
        let mut expected =
            NamedColumn::of_board(Column::named(expected).expect("these are columns"), task);
        expected.field.name = "expected".into();
        let mut results = Vec::from_iter(self.samples.then(|| GradeColumn::Sample.named()));
        results.extend([GradeColumn::Verdict.named(), GradeColumn::Correct.named(), expected]);
        results.extend(self.show_answer.then(|| GradeColumn::ReadAs.named()));
        results.extend(self.show_method.then(|| GradeColumn::ReadBy.named()));
        let cluster = self.cluster_column().map(|name| ("cluster", name));
        let baseline = self.baseline_parts()?.map(|(column, _)| ("baseline", column));
        let mut own_settings = Settings::default();
        own_settings.add("answer_column", &self.answer_column);
        own_settings.add("answer_kind", self.judge.answer_kind);
        own_settings.add("index_base", self.judge.index_base);
        own_settings.add("extract", self.judge.extract.to_string());
        Ok(PlanRequest {
            keep: self.keep.as_deref(),
            results,
            unwritten: vec![GradeColumn::ReadAs.named(), GradeColumn::ReadBy.named()],
            groups: &self.by,
            key_columns: cluster.into_iter().chain(baseline).collect(),
            needs: Needs::KEY | task.needs(),
            row_kind: if self.samples { RowKind::Other } else { RowKind::Board },
            task,
            text_option: "answer_column",
            checked_column: (!self.game.names_rules()).then_some(PROMPT_COLUMN),
            own_settings,
            ..PlanRequest::new(input, &self.rows.filters)
        })
    }

    fn summarize(&self, groups: &[ScoreGroup], aggregate: &GradeAggregate, summary: &mut Summary) {
        let total = Score::sum(groups.iter().map(|group| &group.score));
        summary.accuracy = total.all.right.rate();
        summary.findings.extend(total.describe(self.judge.task));
        summary.findings.push(aggregate.keys.describe(0, "key"));
        let lacks_samples = |k: u64| {
            groups
                .iter()
                .any(|group| !group.score.boards.is_empty() && group.score.pass_at(k).is_none())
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
    groups: &[ScoreGroup],
    by: &[ComparedColumn],
    task: Task,
) -> Result<()> {
    let Some(scores) = &mut outputs.side_table else { return Ok(()) };
    let by: Vec<ColumnSchema> = by.iter().map(|column| column.named.field.clone()).collect();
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
