//! One row for each group of boards, or a page about them.

use std::collections::BTreeMap;

use super::groups::{Group, GroupTable, Groups, Label, write_groups};
use crate::base::option_values::not_offered;
use crate::base::{Error, Result, counted, grouped, quoted};
use crate::batch::{Boards, ColumnRef, ColumnValues, FieldKind, Heading, Kind, OutputSchema, Rows};
use crate::formats::format::Format;
use crate::formats::html::{Bars, Height};
use crate::formats::html::{Page, percent};
use crate::formats::input_options::InputOptions;
use crate::game::{GameOptions, Needs};
use crate::pipeline::job::Job;
use crate::pipeline::options::{RowOptions, RunOptions};
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::plan::report::PlannedColumn;
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::reading::Reading;
use crate::pipeline::setup::JobSetup;
use crate::pipeline::step::{Counting, Tally};
use crate::pipeline::summary::Summary;
use crate::storage::{Input, Source};

const FIELDS: [(&str, Kind); 7] = [
    ("boards", Kind::Int),
    ("wins", Kind::Int),
    ("losses", Kind::Int),
    ("win_rate", Kind::Float),
    ("terminal", Kind::Int),
    ("mean_moves", Kind::Float),
    ("max_moves", Kind::Int),
];

/// The options of [`summarize`].
#[derive(Clone, Debug, Default, clap::Args)]
#[command(
    mut_arg("resume", not_offered),
    mut_arg("replace", not_offered),
    mut_arg("partition_by", not_offered)
)]
#[non_exhaustive]
pub struct Summarize {
    /// An input column, a result column, or none for one total. The default is length.
    #[arg(long, value_name = "COLUMN")]
    pub by: Option<String>,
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

#[derive(Clone, Copy, Debug, Default)]
struct Figures {
    boards: u64,
    wins: u64,
    terminal: u64,
    moves: u64,
    max_moves: u64,
}

impl Tally for Figures {
    #[inline]
    fn merge(&mut self, other: Self) {
        self.boards += other.boards;
        self.wins += other.wins;
        self.terminal += other.terminal;
        self.moves += other.moves;
        self.max_moves = self.max_moves.max(other.max_moves);
    }
}

impl Figures {
    fn mean(&self, sum: u64) -> Option<f64> {
        (self.boards > 0).then(|| sum as f64 / self.boards as f64)
    }

    fn shown(&self) -> [(&'static str, String); 7] {
        [
            ("boards", grouped(self.boards)),
            ("wins", grouped(self.wins)),
            ("losses", grouped(self.boards - self.wins)),
            ("win rate", percent(self.mean(self.wins))),
            ("without a move", grouped(self.terminal)),
            ("mean moves", self.mean(self.moves).map_or("–".into(), |mean| format!("{mean:.2}"))),
            ("most moves", grouped(self.max_moves)),
        ]
    }
}

/// The groups that were asked for, and those that a page charts.
#[derive(Default)]
struct Groupings {
    asked: Groups<Figures>,
    /// The figures for the page's three charts: by length, by number of moves and by Grundy value.
    charted: [Groups<Figures>; 3],
}

impl Tally for Groupings {
    fn merge(&mut self, part: Self) {
        self.asked.merge(part.asked);
        self.charted.iter_mut().zip(part.charted).for_each(|(groups, more)| groups.merge(more));
    }
}

impl Groupings {
    fn add(&mut self, rows: &Rows, by: Option<ColumnRef>, is_page: bool) {
        let Boards { batch, found, .. } = rows.boards;
        let add = |row: usize, figures: &mut Figures| {
            let moves = found.moves.counts()[row];
            let (wins, terminal) = ((found.values[row] != 0).into(), (moves == 0).into());
            figures.merge(Figures { boards: 1, wins, terminal, moves, max_moves: moves });
        };
        self.asked.add(by.map(|by| rows.printable(by)).as_slice(), 0..batch.rows, add);
        if is_page {
            for (groups, numbers) in self.charted.iter_mut().zip([
                &batch.masks.lens,
                found.moves.counts(),
                &found.values,
            ]) {
                groups.add(&[ColumnValues::Ints(numbers.into())], 0..batch.rows, add);
            }
        }
    }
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

fn write_summary(
    options: &Summarize,
    job: &Job,
    sources: Vec<Source>,
    outputs: &mut Outputs,
) -> Result<()> {
    let is_page = outputs.main.format == Format::Html;
    let name = Some(options.by.as_deref().unwrap_or("length")).filter(|&name| name != "none");
    let request = PlanRequest {
        groups: Vec::from_iter(name.map(|name| ("by", name))),
        needs: if is_page { Needs::GRUNDY } else { Needs::OUTCOME },
        ..PlanRequest::new(&options.input, &options.rows.filters)
    };
    let reading = Reading::plan(job, outputs, sources, request)?;
    let named = reading.plan.groups.first();
    let by = named.map(|named| named.column);
    let field = named.map_or(Heading::new("group", Kind::Word), |named| named.field.clone());
    let table = GroupTable { by: vec![field.clone()], figures: OutputSchema::of(&FIELDS).fields };
    if options.dry_run {
        let source = if let Some(ColumnRef::Input(_)) = by { "input" } else { "computed" };
        let figures = table.figures.iter().map(|field| PlannedColumn::new(field, "computed"));
        reading.report(outputs).columns =
            [PlannedColumn::new(&field, source)].into_iter().chain(figures).collect();
        return Ok(());
    }
    let count = |rows: &Rows, tally: &mut Groupings| tally.add(rows, by, is_page);
    let Groupings { asked, charted } = reading.run(job, outputs, Counting::new(&count))?;
    let groups = labelled(asked, by);
    outputs.summary.findings.push(format!(
        "{} by {}",
        counted(groups.len() as u64, "group"),
        quoted(&*field.name)
    ));
    if is_page {
        let page = page(job, &field.name, &groups, charted, outputs.summary.rejected_rows);
        return outputs.main.write_text(page.render(groups.len()).as_bytes());
    }
    let schema = table.schema(&outputs.main, &mut outputs.summary.notices);
    write_groups(job, &mut outputs.main, schema, &groups, |range| columns(&groups[range]))
}

/// The groups in order, each with one label.
fn labelled(groups: Groups<Figures>, by: Option<ColumnRef>) -> Vec<Group<Figures>> {
    let mut groups = groups.sorted(usize::from(by.is_some()));
    if by.is_none() {
        for group in &mut groups {
            group.labels.push(Label { text: "all".into(), kind: FieldKind::Text });
        }
    }
    groups
}

fn columns(groups: &[Group<Figures>]) -> Vec<ColumnValues<'static>> {
    let ints = |number: fn(&Figures) -> u64| {
        ColumnValues::ints(groups.iter().map(|group| number(&group.figures)))
    };
    let means = |sum: fn(&Figures) -> u64| {
        ColumnValues::floats(groups.iter().map(|group| group.figures.mean(sum(&group.figures))))
    };
    vec![
        ints(|group| group.boards),
        ints(|group| group.wins),
        ints(|group| group.boards - group.wins),
        means(|group| group.wins),
        ints(|group| group.terminal),
        means(|group| group.moves),
        ints(|group| group.max_moves),
    ]
}

fn page(
    job: &Job,
    by: &str,
    groups: &[Group<Figures>],
    charted: [Groups<Figures>; 3],
    rejected: u64,
) -> Page {
    let mut total = Figures::default();
    groups.iter().for_each(|group| total.merge(group.figures));
    let numbered = |Group { labels, figures }: Group<Figures>| {
        Some((labels[0].text.parse().ok()?, [figures.boards, figures.wins]))
    };
    let [lengths, moves, values] = charted.map(|groups| {
        groups.sorted(1).into_iter().filter_map(numbered).collect::<BTreeMap<_, _>>()
    });
    let rejected = if rejected > 0 {
        format!(" {} set aside.", counted(rejected, "bad row"))
    } else {
        String::new()
    };
    let row = |Group { labels, figures }: &Group<Figures>| {
        [labels[0].text.clone()].into_iter().chain(figures.shown().map(|shown| shown.1)).collect()
    };
    Page {
        title: "flipgame report",
        introduction: format!(
            "Rules {}. A win is one for the player to move, when both play perfectly.{rejected}",
            job.engine.variant
        ),
        cards: total.shown()[..6].into(),
        bars: vec![
            Bars::new("Win rate by length", "length", &lengths, Height::WinRate),
            Bars::new("Move counts", "legal moves", &moves, Height::Boards),
            Bars::new("Grundy values", "Grundy value", &values, Height::Boards),
        ],
        table_title: format!("Boards by {by}"),
        heads: [by]
            .into_iter()
            .chain(total.shown().map(|shown| shown.0))
            .map(String::from)
            .collect(),
        rows: groups.iter().take(Page::MAX_ROWS).map(row).collect(),
        ..Page::default()
    }
}
