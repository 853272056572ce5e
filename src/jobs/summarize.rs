//! One row for each group of boards, or a page about them.

use std::cmp::Ordering;
use std::io;

use rustc_hash::FxHashMap;

use super::drive::{Out, Tally, write_table};
use super::rows::{self, Reading, RowJob, RowLimit};
use super::{Ends, Job, Summary};
use crate::columns::quick::Quick;
use crate::columns::{Column, Kind, Sink};
use crate::error::{Result, quoted};
use crate::game::{Cells, Needs, Solver, mask};
use crate::input::{InputOptions, Layout, Rows, Source};
use crate::output::html::{self, Distributions, Stats};
use crate::output::{
    Carried, Delimited, FormulaGuard, OutputOptions, Plan, RowSink, Target, compress_all,
};
use crate::record::{CellKind, Row, Span};
use crate::simd;

const FIELDS: [(&str, Kind); 7] = [
    ("boards", Kind::Int),
    ("wins", Kind::Int),
    ("losses", Kind::Int),
    ("win_rate", Kind::Float),
    ("terminal", Kind::Int),
    ("mean_moves", Kind::Float),
    ("max_moves", Kind::Int),
];

/// The one group of `--by none`.
const WHOLE: &[u8] = b"all";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum By {
    Nothing,
    Input(usize),
    Result(Column),
}

impl By {
    /// A result column comes before an input column of its name, which is then `input_NAME`.
    fn find(name: &str, layout: &Layout, notices: &mut Vec<String>) -> Result<Self> {
        let input = |name: &str| layout.names.iter().position(|other| other == name);
        if name == "none" {
            return Ok(Self::Nothing);
        }
        if let Some(column) = Column::named(name) {
            notices.extend(input(name).map(|_| {
                format!(
                    "grouped by the computed {name}; --by input_{name} takes the input's column"
                )
            }));
            return Ok(Self::Result(column));
        }
        let column = input(name).or_else(|| input(name.strip_prefix("input_")?));
        column
            .map_or_else(|| layout.column(name, "--by"), Ok)
            .map(Self::Input)
            .map_err(|error| error.or_help("any result column of analyze, or none"))
    }
}

/// A group is its cell: the kind as one byte, then the text.
#[derive(Debug, Default)]
struct Groups {
    by_cell: FxHashMap<Vec<u8>, Stats>,
    /// The boards of up to 64 cells by length, where that or nothing is what groups them.
    short: Vec<Stats>,
    distributions: Distributions,
}

impl Groups {
    #[inline(always)]
    fn of(&mut self, key: &[u8]) -> &mut Stats {
        if !self.by_cell.contains_key(key) {
            self.by_cell.insert(key.into(), Stats::default());
        }
        self.by_cell.get_mut(key).expect("it has just been put in")
    }
}

impl Tally for Groups {
    fn absorb(&mut self, part: Self) {
        part.by_cell
            .into_iter()
            .for_each(|(key, stats)| self.by_cell.entry(key).or_default().absorb(stats));
        self.short.resize(self.short.len().max(part.short.len()), Stats::default());
        self.short.iter_mut().zip(part.short).for_each(|(stats, more)| stats.absorb(more));
        self.distributions.absorb(part.distributions);
    }
}

pub(crate) fn run(job: &Job, by: &str, as_html: bool, ends: Ends) -> Result<Summary> {
    let options = InputOptions { ignores_new_keys: true, ..job.input.clone() };
    let (mut source, layout) = Source::open(ends.inputs, options, job.engine.watch.clone())?;
    let by = By::find(by, &layout, &mut source.notices)?;
    let columns: Vec<_> = if let By::Result(column) = by { vec![column] } else { Vec::new() };
    let needs = Column::needs_of(&columns) | if as_html { Needs::GRUNDY } else { Needs::OUTCOME };

    // The first pass writes nothing, but a group's cell is held to the limit of a row.
    let options = OutputOptions {
        guard: FormulaGuard::Off,
        max_row_bytes: job.output.max_row_bytes,
        ..Default::default()
    };
    let plan = Plan::new(&options, Vec::new(), FIELDS.into())?;
    let limit = RowLimit { plan: &plan, columns: &columns, more_boards: 0 };
    let grouping = Grouping { job, by, board: layout.board, needs, as_html, limit };
    let reading = Reading {
        source,
        repeats_boards: false,
        reads: if let By::Input(column) = by { Some(column) } else { None },
    };
    let done =
        rows::run(job, &grouping, reading, &plan, (Target::Bytes(&mut io::sink()), ends.rejects))?;
    let (mut summary, mut groups) = (done.summary, done.tally);

    for (length, stats) in std::mem::take(&mut groups.short)
        .into_iter()
        .enumerate()
        .filter(|(_, stats)| stats.boards > 0)
    {
        groups
            .of(&if by == By::Nothing {
                whole_key()
            } else {
                key_of(CellKind::Json, length.to_string().as_bytes())
            })
            .absorb(stats);
    }
    if by == By::Nothing {
        groups.of(&whole_key());
    }
    let mut table: Vec<_> = groups.by_cell.into_iter().collect();
    table.sort_by_cached_key(|(key, _)| (Number::of(&key[1..]), key[1..].to_vec(), key[0]));
    let group = group_column(by, &layout);
    match ends.target {
        Target::Bytes(bytes) if as_html => {
            let rows: Vec<_> = table
                .iter()
                .map(|(key, stats)| (String::from_utf8_lossy(&key[1..]), *stats))
                .collect();
            let page = html::page(
                &job.engine.variant,
                &group.name,
                &rows,
                &groups.distributions,
                summary.rejected_rows,
            );
            compress_all(page.as_bytes(), job.output.compression, bytes)?;
        }
        target => {
            let mut plan = Plan::new(&job.output, vec![group.clone()], FIELDS.into())?;
            plan.rename_clashes(target.is_typed(job.output.format), &mut summary.notices);
            let write = |out: &mut Out<()>| {
                table.iter().try_for_each(|(key, stats)| write_group(key, stats, out))
            };
            summary.guarded_cells = write_table(job, &plan, target, write)?.guarded_cells;
        }
    }
    summary.findings.push(format!(
        "{} by {}",
        crate::error::counted(table.len() as u64, "group"),
        quoted(&group.name)
    ));
    Ok(summary)
}

fn key_of(kind: CellKind, text: &[u8]) -> Vec<u8> {
    [&[kind as u8], text].concat()
}

fn whole_key() -> Vec<u8> {
    key_of(CellKind::Text, WHOLE)
}

fn group_column(by: By, layout: &Layout) -> Carried {
    match by {
        By::Nothing => Carried::from_text("group", Kind::Word),
        By::Result(column) => Carried::from_text(column.name(), column.declaration().kind),
        By::Input(column) => Carried::of(layout, column).into_first_cell(),
    }
}

fn write_group(key: &[u8], stats: &Stats, out: &mut Out<()>) -> Result<()> {
    let kind = [CellKind::Text, CellKind::Json, CellKind::Null][usize::from(key[0])];
    let sink = out.sink();
    sink.carry(&Row::new(
        Cells::new(&[], 0, Default::default()),
        key,
        &[Span::new(1, key.len(), kind)],
    ));
    let mean = |sink: &mut crate::output::AnySink, mean: Option<f64>| match mean {
        Some(mean) => sink.float(mean),
        None => sink.null(),
    };
    [stats.boards, stats.wins, stats.losses()].into_iter().for_each(|count| sink.int(count));
    mean(sink, stats.win_rate());
    sink.int(stats.terminal);
    mean(sink, stats.mean_moves());
    sink.int(stats.max_moves);
    out.end_row()
}

/// Orders the groups that are numbers by size, before all others.
#[derive(PartialEq)]
struct Number(f64);

impl Number {
    fn of(text: &[u8]) -> Self {
        let number = str::from_utf8(text).ok().and_then(|text| text.parse::<f64>().ok());
        Self(number.filter(|number| number.is_finite()).unwrap_or(f64::INFINITY))
    }
}

impl Eq for Number {}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

struct Grouping<'a> {
    job: &'a Job,
    by: By,
    board: usize,
    needs: Needs,

    as_html: bool,
    limit: RowLimit<'a>,
}

impl RowJob for Grouping<'_> {
    /// The second part is where a group's key is put together.
    type Worker = (Solver, Delimited, Option<Quick>);
    type Tally = Groups;

    fn worker(&self) -> Self::Worker {
        let columns = [self.limit.columns, &[Column::Outcome]].concat();
        let quick = (!self.as_html).then(|| Quick::new(&columns, &self.job.engine)).flatten();
        (Solver::new(&self.job.engine, self.needs), Delimited::new(self.limit.plan), quick)
    }

    fn quick_rows(
        &self,
        (_, key, quick): &mut Self::Worker,
        rows: &mut Rows,
        out: &mut Out<Groups>,
    ) {
        let Some(quick) = quick else { return };
        let (groups, counts) = (&mut out.account.tally, &mut out.account.counts);
        let needs_only_lengths = matches!(self.by, By::Nothing | By::Result(Column::Length));
        groups.short.resize(mask::MAX_CELLS + 1, Stats::default());
        simd::tuned(
            #[inline(always)]
            move |cpu| {
                while let Some(batch) = rows.batch(cpu) {
                    quick.compute(&batch);
                    counts.add_batch(quick, batch.len());
                    let result =
                        quick.columns(batch.boards).next().expect("there is the outcome at least");
                    for row in 0..batch.len() {
                        let stats = if needs_only_lengths {
                            &mut groups.short[usize::from(batch.boards.lens[row])]
                        } else {
                            groups.of(self.key_of(&batch.row(row), key, |key| {
                                result.write(row, batch.board(row), key)
                            }))
                        };
                        stats.add(quick.move_counts[row].into(), quick.values[row] != 0);
                    }
                }
            },
        );
    }

    fn load(
        &self,
        (solver, ..): &mut Self::Worker,
        row: &Row,
        out: &mut Out<Groups>,
    ) -> Result<()> {
        solver.load(row.board)?;
        self.limit.check(solver, row, out)
    }

    fn row(
        &self,
        (solver, key, _): &mut Self::Worker,
        row: &Row,
        out: &mut Out<Groups>,
    ) -> Result<()> {
        let write_result =
            |key: &mut Delimited| self.limit.columns[0].write(solver, row.board, key);
        let stats = out.account.tally.of(self.key_of(row, key, write_result));
        let (moves, wins) = (solver.position.move_count, solver.outcome().is_win());
        stats.add(moves, wins);
        out.account.counts.add(moves, wins);
        if self.as_html {
            out.account.tally.distributions.add(row.board.len, moves, solver.grundy());
        }
        Ok(())
    }
}

impl Grouping<'_> {
    /// Puts a row's group together in `key`.
    #[inline(always)]
    fn key_of<'k>(
        &self,
        row: &Row,
        key: &'k mut Delimited,
        write_result: impl FnOnce(&mut Delimited),
    ) -> &'k [u8] {
        key.bytes.clear();
        let (kind, text) = match self.by {
            By::Nothing => (CellKind::Text, WHOLE),
            By::Input(column) if column == self.board => (CellKind::Text, row.board.bytes()),
            By::Input(column) => (row.spans[column].kind, row.cell(column)),
            By::Result(column) => {
                let is_number = matches!(column.declaration().kind, Kind::Int | Kind::Float);
                key.bytes.push(if is_number { CellKind::Json } else { CellKind::Text } as u8);
                write_result(key);
                return &key.bytes[..key.bytes.len() - 1];
            }
        };
        key.bytes.push(kind as u8);
        key.bytes.append(text);
        &key.bytes
    }
}
