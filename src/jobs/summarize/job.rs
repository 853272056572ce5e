//! The options of `summarize`, and its table.

use std::ops::Range;

use super::distinct::DistinctValues;
use super::group_stats::{GroupStats, Statistics};
use super::page::{ChartData, Report, report_page};
use crate::base::option_values::{list, not_offered, number};
use crate::base::text_set::BUCKETS;
use crate::base::{Error, Result, counted, quoted};
use crate::batch::{BATCH_ROWS, Column, ColumnRef, ColumnSchema, Kind, OutputSchema, Rows};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::game::Needs;
use crate::game_options::GameOptions;
use crate::jobs::groups::{
    BucketedGroups, GroupFields, GroupTable, Groups, SortedGroups, TaskPool, sort_groups,
};
use crate::jobs::shared_flags::{SharedFlags, shared_help};
use crate::jobs::unique::Unique;
use crate::pipeline::job::Job;
use crate::pipeline::job::options::{RowOptions, RunOptions};
use crate::pipeline::job::setup::JobSetup;
use crate::pipeline::job::summary::Summary;
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::parallel::aggregate::{Aggregate, BucketVisits};
use crate::pipeline::parallel::block_queue::BlockKind;
use crate::pipeline::plan::compared::ComparedColumn;
use crate::pipeline::plan::report::{PlannedChange, PlannedColumn};
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::produce::produce_rows;
use crate::pipeline::scan::Scan;
use crate::pipeline::step::CountingStep;
use crate::storage::{Input, Source};

/// The options of [`summarize`].
#[derive(Clone, Debug, Default, clap::Args)]
#[command(mut_args(not_offered(&["resume", "replace", "partition_by"])))]
#[non_exhaustive]
pub struct Summarize {
    /// The input or result columns to group by, or none for one total. The default is length.
    #[arg(long, value_name = "LIST")]
    pub by: Option<String>,
    /// Add the mean, sd, min, median and max of these result columns.
    #[arg(long, value_name = "LIST", default_value = "", hide_default_value = true, value_parser = list)]
    pub of: std::vec::Vec<String>,
    /// Add the number of different boards, keys, games, or values of a column.
    #[arg(long, value_name = "COLUMN", value_parser = str::parse::<Unique>)]
    pub distinct: Option<Unique>,
    /// Only this many groups with the most boards, largest first.
    #[arg(long, value_name = "N", value_parser = number::<usize>)]
    pub top: Option<usize>,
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

/// Counts the wins and the moves of each group of boards.
///
/// ```
/// use flipgame::jobs::{self, Input, Output, Summarize};
///
/// let (boards, mut table) = (Input::Reader(Box::new(&b"++\n+-\n"[..])), Vec::new());
/// jobs::summarize(vec![boards], Output::Writer(&mut table), &Summarize::default())?;
/// assert!(table.starts_with(b"length,boards,wins,losses,"));
/// assert!(table.ends_with(b"\n2,2,1,1,0.500000000,1,0.500000000,1\n"));
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn summarize(
    inputs: Vec<Input>,
    output: Output,
    options: &Summarize,
) -> Result<Summary, Error> {
    let setup = JobSetup::new(output, &options.game, &options.output, &options.run);
    let mut setup = setup.with_inputs(inputs, &options.input, &options.rows, options.dry_run);
    setup.allows_html = true;
    setup.recipe = Some("summarize".into());
    let (job, sources, mut outputs) = setup.open()?;
    let result = write_summary(options, &job, sources, &mut outputs);
    outputs.finish(result)
}

/// The groups that were asked for, and those that a page charts.
#[derive(Default)]
struct SummaryAggregate {
    asked: Groups<GroupStats>,
    distinct: DistinctValues,
    chart_data: ChartData,
}

impl Aggregate for SummaryAggregate {
    fn merge(&mut self, part: Self) {
        self.asked.merge(part.asked);
        self.distinct.merge(part.distinct);
        self.chart_data.merge(part.chart_data);
    }

    /// The charts are small, so the first bucket takes them whole.
    fn merge_into(mut self, buckets: &mut BucketVisits<Self>) -> Result<()> {
        let mut asked = BucketedGroups::new(self.asked, buckets.block_number());
        let pairs = self.distinct.by_bucket();
        for bucket in 0..BUCKETS {
            buckets.visit_next(|total| {
                asked.merge_bucket(bucket, &mut total.asked);
                total.distinct.add_from(&self.distinct, pairs.get(bucket));
                total.chart_data.merge(std::mem::take(&mut self.chart_data));
            })?;
        }
        Ok(())
    }
}

fn sort_buckets(
    buckets: Vec<SummaryAggregate>,
    by: &[ComparedColumn],
    threads: usize,
) -> Result<(SortedGroups<GroupStats>, ChartData)> {
    let (mut lists, mut distinct, mut chart_data) = (Vec::new(), Vec::new(), ChartData::default());
    for bucket in buckets {
        lists.push(bucket.asked.into_list());
        distinct.push(bucket.distinct);
        chart_data.merge(bucket.chart_data);
    }
    distinct.retain(|values| values.len() > 0);
    let pool = TaskPool::new(threads, distinct.iter().map(DistinctValues::len).sum())?;
    lists.extend(pool.map(distinct, |values| values.into_groups(by)));
    Ok((sort_groups(lists, by, threads)?, chart_data))
}

impl Summarize {
    /// The names of the columns to group by. There are none for one total.
    fn group_names(&self) -> Result<Vec<String>> {
        let mut names = list(self.by.as_deref().unwrap_or("length"))
            .map_err(|error| Error::usage(error.to_string()))?;
        if names == ["none"] {
            names.clear();
        }
        Ok(names)
    }

    fn statistics(&self) -> Result<Statistics> {
        let of = Column::list(&self.of)?;
        if let Some(column) = of.iter().find(|column| column.kind != Kind::Int) {
            let numbers: Vec<_> = Column::ALL
                .iter()
                .filter(|column| column.kind == Kind::Int)
                .map(|column| column.name())
                .collect();
            return Err(Error::usage(format!(
                "`of` takes columns of small whole numbers, and {} is none",
                column.name()
            ))
            .help(format!("these are {}", numbers.join(", "))));
        }
        Ok(Statistics { of, distinct: None })
    }
}

fn write_summary(
    options: &Summarize,
    job: &Job,
    sources: Vec<Source>,
    outputs: &mut Outputs,
) -> Result<()> {
    let is_page = outputs.main.format == Format::Html;
    let (names, mut statistics) = (options.group_names()?, options.statistics()?);
    let request = PlanRequest {
        groups: &names,
        key_columns: options.distinct.iter().map(|column| ("distinct", column.name())).collect(),
        needs: statistics.needs() | if is_page { Needs::GRUNDY } else { Needs::OUTCOME },
        ..PlanRequest::new(&options.input, &options.rows.filters)
    };
    let scan = Scan::plan(job, outputs, sources, request)?;
    let by = scan.plan.groups.clone();
    if let Some(distinct) = &options.distinct {
        let column = scan.plan.key_columns[0].clone();
        statistics.distinct = Some((format!("distinct_{}", distinct.name()), column));
    }
    let mut table = GroupTable {
        by: by.iter().map(|column| column.named.field.clone()).collect(),
        figures: statistics.columns(&[]).into_iter().map(|(column, _)| column).collect(),
    };
    if by.is_empty() {
        table.by.push(ColumnSchema::new("group", Kind::Word));
    }
    if options.dry_run {
        let is_input = |index: usize| {
            by.get(index).is_some_and(|column| matches!(column.named.column, ColumnRef::Input(_)))
        };
        let column_schemas = table.by.iter().chain(&table.figures).enumerate();
        let columns = column_schemas
            .map(|(index, column)| {
                PlannedColumn::new(column, if is_input(index) { "input" } else { "computed" })
            })
            .collect();
        let schema = job.described(table.schema(&outputs.main, &mut Vec::new()));
        let changes = outputs.main.preview(&schema, &[outputs.main.own_source()], true)?;
        let report = scan.report(job, outputs)?;
        report.columns = columns;
        report.changes = changes.map(PlannedChange::list).unwrap_or_default();
        return Ok(());
    }

    let count = |rows: &Rows, aggregate: &mut SummaryAggregate| {
        let fields = GroupFields::new(&by, rows);
        statistics.add(rows.boards, &fields, &mut aggregate.asked);
        if let Some((_, column)) = &statistics.distinct {
            aggregate.distinct.add(rows.boards, &fields, column);
        }
        if is_page {
            aggregate.chart_data.add(rows.boards);
        }
    };
    let buckets = scan.run_with_buckets(job, outputs, CountingStep(&count))?;
    let (mut groups, chart_data) = sort_buckets(buckets, &by, job.threads)?;
    let names: Vec<_> = table.by.iter().map(|column| &*column.name).collect();
    let quoted_names: Vec<_> = names.iter().map(quoted).collect();
    outputs.summary.findings.push(format!(
        "{} by {}",
        counted(groups.len() as u64, "group"),
        quoted_names.join(", ")
    ));
    let mut total = GroupStats::default();
    if is_page {
        groups.figures(0..groups.len()).for_each(|figures| total.add_counts(figures));
    }
    if let Some(top) = options.top {
        groups.keep_largest(top, |figures| figures.boards);
    }
    if is_page {
        let rejected = outputs.summary.rejected_rows;
        let page = report_page(
            job,
            Report {
                by: names,
                statistics: &statistics,
                groups: &groups,
                total,
                chart_data,
                rejected,
            },
        );
        return outputs.main.write_text(page.render(groups.len()).as_bytes());
    }
    let label_columns = table.by.len();
    let schema = table.schema(&outputs.main, &mut outputs.summary.notices);
    write_table(job, outputs, schema, label_columns, &groups, &statistics)
}

fn write_table(
    job: &Job,
    outputs: &mut Outputs,
    schema: OutputSchema,
    label_columns: usize,
    groups: &SortedGroups<GroupStats>,
    statistics: &Statistics,
) -> Result<()> {
    let row_bytes = groups.longest_key() + 8 * schema.fields.len();
    let mut next = 0;
    let fill = |indices: &mut Range<usize>, output_bytes: usize| {
        *indices = next..groups.len().min(next + 1 + output_bytes / row_bytes);
        next = indices.end;
        Ok(BlockKind::last_if(next == groups.len()))
    };
    produce_rows(
        job,
        outputs,
        schema,
        fill,
        || (),
        |indices, (), out| {
            for first in indices.clone().step_by(BATCH_ROWS) {
                let indices = first..indices.end.min(first + BATCH_ROWS);
                groups.prefetch(indices.clone());
                let mut columns = groups.label_columns(indices.clone(), label_columns);
                let figures: Vec<_> = groups.figures(indices).collect();
                columns.extend(statistics.columns(&figures).into_iter().map(|(_, values)| values));
                out.write_rows(&columns)?;
            }
            Ok(())
        },
    )
}
