//! One row for each group of boards, or a page about them.

use std::collections::BTreeMap;

use super::drive::{BlockWriter, Tally};
use super::groups::{Cell, Groups, write_table};
use super::job::{self, Common, Job};
use super::options::{RowOptions, RunOptions};
use super::rows::{Named, Reading};
use super::summary::Summary;
use crate::base::{Error, Result, counted, grouped, quoted};
use crate::batch::{CellKind, Field, Format, Kind, Values};
use crate::game::{GameOptions, Needs};
use crate::input::{Input, InputOptions};
use crate::output::html::{Bars, Height, Page, percent};
use crate::output::{Output, OutputOptions};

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
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summarize {
    /// An input column, a result column, or `none` for one total. `None` is `length`.
    pub by: Option<String>,
    /// The game.
    pub game: GameOptions,
    /// How to read.
    pub input: InputOptions,
    /// Which rows are left out.
    pub rows: RowOptions,
    /// How to write. The format may be [`Format::Html`].
    pub output: OutputOptions,
    /// Threads, progress and cancelling.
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
    fn absorb(&mut self, other: Self) {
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

/// The groups that were asked for and, for a page, those by length, by moves and by value.
#[derive(Default)]
struct Groupings([Groups<Figures>; 4]);

impl Tally for Groupings {
    fn absorb(&mut self, part: Self) {
        self.0.iter_mut().zip(part.0).for_each(|(groups, more)| groups.absorb(more));
    }
}

/// Counts the wins and the moves of each group of boards.
pub fn summarize(
    inputs: Vec<Input>,
    output: Output,
    options: &Summarize,
) -> Result<Summary, Error> {
    let common = Common {
        game: &options.game,
        output: &options.output,
        run: &options.run,
        rows: Some(&options.rows),
        may_be_page: true,
    };
    job::run(common, inputs, (output, None), |job, sources, outputs| {
        let mut reading = Reading::open(
            (job, outputs),
            sources,
            (options.input.clone(), &options.rows),
            Vec::new(),
        )?;
        let name = options.by.as_deref().unwrap_or("length");
        let by = (name != "none")
            .then(|| reading.find(name, "by").map_err(|error| error.or_help("none")))
            .transpose()?;
        let field = by.map_or(Field::new("group", Kind::Word), |by| reading.group_field(by));
        let is_page = outputs.main.format == Format::Html;
        reading.dataset.keeps_types = false;
        reading.needs = if is_page { Needs::GRUNDY } else { Needs::OUTCOME };
        reading.columns.extend(
            by.and_then(|by| if let Named::Result(column) = by { Some(column) } else { None }),
        );

        let Groupings([groups, plotted @ ..]) =
            reading.run((job, outputs), None, |rows, out: &mut BlockWriter<Groupings>| {
                let (batch, found) = (rows.batch, rows.found);
                let add = |row: usize, figures: &mut Figures| {
                    let moves = found.moves.counts[row];
                    figures.absorb(Figures {
                        boards: 1,
                        wins: (found.values[row] != 0).into(),
                        terminal: (moves == 0).into(),
                        moves,
                        max_moves: moves,
                    });
                };
                let input =
                    by.filter(|_| rows.columns.is_empty()).map(|by| by.values(batch, found, &[]));
                let [groups, plotted @ ..] = &mut out.tally.0;
                groups.add(
                    if input.is_some() { input.as_slice() } else { &rows.columns },
                    0..batch.rows,
                    add,
                );
                for (groups, numbers) in plotted
                    .iter_mut()
                    .zip([&batch.masks.lens, &found.moves.counts, &found.values])
                    .filter(|_| is_page)
                {
                    groups.add(&[Values::Ints(numbers.into())], 0..batch.rows, add);
                }
                rows.count(None, &mut out.counts);
                Ok(())
            })?;
        outputs.check_rejects(true)?;
        let mut groups = groups.sorted(usize::from(by.is_some()));
        for (cells, _) in &mut groups {
            cells.extend(by.is_none().then(|| ("all".into(), CellKind::Text)));
            // The boards without a best move are a group like any other.
            if matches!(by, Some(Named::Result(_))) && cells[0].1 == CellKind::Null {
                cells[0].1 = CellKind::Text;
            }
        }
        outputs.summary.findings.push(format!(
            "{} by {}",
            counted(groups.len() as u64, "group"),
            quoted(&*field.name)
        ));
        if is_page {
            let page = page(job, &field.name, &groups, plotted, outputs.summary.rejected_rows);
            return outputs.main.write_text(page.render(groups.len()).as_bytes());
        }
        write_table(
            (job, &mut outputs.main),
            (vec![field], &FIELDS),
            &groups,
            columns,
            &mut outputs.summary.notices,
        )
    })
}

fn columns(groups: &[(Vec<Cell>, Figures)]) -> Vec<Values<'static>> {
    let ints =
        |number: fn(&Figures) -> u64| Values::ints(groups.iter().map(|group| number(&group.1)));
    let means = |sum: fn(&Figures) -> u64| {
        Values::floats(groups.iter().map(|group| group.1.mean(sum(&group.1))))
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
    groups: &[(Vec<Cell>, Figures)],
    plotted: [Groups<Figures>; 3],
    rejected: u64,
) -> Page {
    let mut total = Figures::default();
    groups.iter().for_each(|group| total.absorb(group.1));
    let numbered = |(cells, figures): (Vec<Cell>, Figures)| {
        Some((cells[0].0.parse().ok()?, [figures.boards, figures.wins]))
    };
    let [lengths, moves, values] = plotted.map(|groups| {
        groups.sorted(1).into_iter().filter_map(numbered).collect::<BTreeMap<_, _>>()
    });
    let rejected = if rejected > 0 {
        format!(" {} set aside.", counted(rejected, "bad row"))
    } else {
        String::new()
    };
    let row = |(cells, figures): &(Vec<Cell>, Figures)| {
        [cells[0].0.clone()].into_iter().chain(figures.shown().map(|shown| shown.1)).collect()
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
