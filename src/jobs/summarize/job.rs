//! The options of `summarize`, and its table.

use std::ops::Range;

use super::figures::{Figures, Statistics};
use super::page::{Charted, Report, report_page};
use crate::base::option_values::{list, not_offered, number};
use crate::base::{Error, Result, counted, quoted};
use crate::batch::{BATCH_ROWS, Column, ColumnRef, Heading, Kind, NamedColumn, OutputSchema, Rows};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::game::{GameOptions, Needs};
use crate::jobs::groups::{GroupTable, Groups, SortedGroups};
use crate::jobs::sameness::Unique;
use crate::pipeline::job::Job;
use crate::pipeline::made_rows::make_rows;
use crate::pipeline::options::{RowOptions, RunOptions};
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::plan::report::PlannedColumn;
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::reading::Reading;
use crate::pipeline::relay::Extent;
use crate::pipeline::setup::JobSetup;
use crate::pipeline::step::{Counting, Tally};
use crate::pipeline::summary::Summary;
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
    /// Add the number of different boards, keys or games.
    #[arg(long, value_name = "WHAT")]
    pub distinct: Option<Unique>,
    /// Only this many groups with the most boards, largest first.
    #[arg(long, value_name = "N", value_parser = number::<usize>)]
    pub top: Option<usize>,
    /// Tell how each input would be read and what would be written, and write nothing.
    #[arg(long, hide_short_help = true)]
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
    let mut setup = setup.reading(inputs, &options.input, &options.rows, options.dry_run);
    setup.may_be_page = true;
    setup.recipe = Some("summarize".into());
    let (job, sources, mut outputs) = setup.open()?;
    let worked = write_summary(options, &job, sources, &mut outputs);
    outputs.finish(worked)
}

/// The groups that were asked for, and those that a page charts.
#[derive(Default)]
struct Groupings {
    asked: Groups<Figures>,
    charted: Charted,
}

impl Tally for Groupings {
    fn merge(&mut self, part: Self) {
        self.asked.merge(part.asked);
        self.charted.merge(part.charted);
    }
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
        Ok(Statistics { of, distinct: self.distinct })
    }
}

fn write_summary(
    options: &Summarize,
    job: &Job,
    sources: Vec<Source>,
    outputs: &mut Outputs,
) -> Result<()> {
    let is_page = outputs.main.format == Format::Html;
    let (names, statistics) = (options.group_names()?, options.statistics()?);
    let request = PlanRequest {
        groups: names.iter().map(|name| ("by", &name[..])).collect(),
        needs: statistics.needs() | if is_page { Needs::GRUNDY } else { Needs::OUTCOME },
        ..PlanRequest::new(&options.input, &options.rows.filters)
    };
    let reading = Reading::plan(job, outputs, sources, request)?;
    let by = reading.plan.groups.clone();
    if by
        .iter()
        .enumerate()
        .any(|(place, named)| by[..place].iter().any(|other| other.column == named.column))
    {
        return Err(Error::usage("`by` names a column twice").help("name it once"));
    }
    let mut table = GroupTable {
        by: by.iter().map(|named| named.field.clone()).collect(),
        figures: statistics.columns(&[]).into_iter().map(|(heading, _)| heading).collect(),
    };
    if by.is_empty() {
        table.by.push(Heading::new("group", Kind::Word));
    }
    if options.dry_run {
        let is_input = |place: usize| {
            matches!(by.get(place), Some(NamedColumn { column: ColumnRef::Input(_), .. }))
        };
        let headings = table.by.iter().chain(&table.figures).enumerate();
        reading.report(outputs).columns = headings
            .map(|(place, heading)| {
                PlannedColumn::new(heading, if is_input(place) { "input" } else { "computed" })
            })
            .collect();
        return Ok(());
    }

    let count = |rows: &Rows, tally: &mut Groupings| {
        let labels: Vec<_> = by.iter().map(|named| rows.printable(named.column)).collect();
        statistics.add(rows.boards, &labels, &mut tally.asked);
        if is_page {
            tally.charted.add(rows.boards);
        }
    };
    let Groupings { asked, charted } = reading.run(job, outputs, Counting(&count))?;
    let mut groups = asked.sort(by.len(), job.threads)?;
    let names: Vec<_> = table.by.iter().map(|heading| &*heading.name).collect();
    let quoted_names: Vec<_> = names.iter().map(quoted).collect();
    outputs.summary.findings.push(format!(
        "{} by {}",
        counted(groups.len() as u64, "group"),
        quoted_names.join(", ")
    ));
    let mut total = Figures::default();
    if is_page {
        (0..groups.len()).for_each(|place| total.add_counts(groups.figures(place)));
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
                charted,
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
    groups: &SortedGroups<Figures>,
    statistics: &Statistics,
) -> Result<()> {
    let row_bytes = groups.longest_key() + 8 * schema.fields.len();
    let mut next = 0;
    let fill = |places: &mut Range<usize>, output_bytes: usize| {
        *places = next..groups.len().min(next + 1 + output_bytes / row_bytes);
        next = places.end;
        Ok(Extent::last_if(next == groups.len()))
    };
    make_rows(
        job,
        outputs,
        schema,
        fill,
        || (),
        |places, (), out| {
            for first in places.clone().step_by(BATCH_ROWS) {
                let places = first..places.end.min(first + BATCH_ROWS);
                let mut columns = groups.label_columns(places.clone(), label_columns);
                let figures: Vec<_> = places.map(|place| groups.figures(place)).collect();
                columns.extend(statistics.columns(&figures).into_iter().map(|(_, values)| values));
                out.encode(&columns)?;
            }
            Ok(())
        },
    )
}
