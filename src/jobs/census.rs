//! Exact counts over all boards of some lengths.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use crate::base::option_values::{lengths, not_offered};
use crate::base::{Buffer, Error, Result, grouped};
use crate::batch::{ColumnValues, FieldKind, Kind, OutputSchema, Text, words};
use crate::formats::format::Format;
use crate::formats::html::{Axes, Lines, Point};
use crate::formats::html::{Page, percent};
use crate::game::census::{Algebra, Counter, Examples};
use crate::game::quotient::Effort;
use crate::game::{Engine, Symbols};
use crate::game_options::GameOptions;
use crate::pipeline::job::Job;
use crate::pipeline::job::options::RunOptions;
use crate::pipeline::job::setup::JobSetup;
use crate::pipeline::job::summary::{Subject, Summary};
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::parallel::block_queue::BlockKind;
use crate::pipeline::produce::produce_rows;

const MAX_LENGTH: usize = 100_000;
/// The most additions of one machine word that a census may take: a few minutes.
const MAX_WORK: f64 = 3e11;
const MAX_BYTES: f64 = 4e9;

/// What a census counts by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CensusBy {
    /// A row for each length, with its wins and losses.
    #[default]
    Outcome,
    /// A row for each length and value.
    Grundy,
}

/// The options of [`census`].
#[derive(Clone, Debug, clap::Args)]
#[command(mut_args(not_offered(&["resume", "replace", "partition_by"])))]
#[non_exhaustive]
pub struct Census {
    /// The cells of a board: one number, or a range that includes both ends.
    #[arg(long, value_name = "N|A..B", value_parser = lengths)]
    pub length: RangeInclusive<usize>,
    /// What to count by.
    #[arg(long, value_name = "WHAT", default_value = "outcome")]
    pub by: CensusBy,
    /// The chance that a cell is +, which weights the win rate.
    #[arg(long, value_name = "P")]
    pub density: Option<f64>,
    /// Add the first such board in dictionary order; by outcome, the first that loses.
    #[arg(long)]
    pub example: bool,
    /// The characters for + and -, such as 10.
    #[arg(
        long,
        value_name = "AB",
        default_value = "+-",
        allow_hyphen_values = true,
        hide_short_help = true
    )]
    pub symbols: Symbols,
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

impl Default for Census {
    fn default() -> Self {
        Self {
            length: 1..=1,
            by: CensusBy::Outcome,
            density: None,
            example: false,
            symbols: Symbols::default(),
            game: GameOptions::default(),
            output: OutputOptions::default(),
            run: RunOptions::default(),
        }
    }
}

/// One length: its boards by value, and the chance that one of them wins.
struct CountedLength {
    length: usize,
    boards: Vec<BigUint>,
    win_rate: f64,
}

/// Counts all `2^n` boards of each length. The counts are exact, and so are written as text.
///
/// ```
/// use flipgame::jobs::{self, Census, Output};
///
/// let (mut options, mut table) = (Census::default(), Vec::new());
/// options.length = 3..=3;
/// jobs::census(Output::Writer(&mut table), &options)?;
/// assert_eq!(table, b"length,boards,wins,losses,win_rate\n3,8,3,5,0.375000000\n");
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn census(output: Output, options: &Census) -> Result<Summary, Error> {
    let mut setup = JobSetup::new(output, &options.game, &options.output, &options.run);
    setup.allows_html = true;
    setup.recipe = Some(format!("census {}..{}", options.length.start(), options.length.end()));
    let (job, _, mut outputs) = setup.open()?;
    let result = write_census(options, &job, &mut outputs);
    outputs.finish(result)
}

fn write_census(options: &Census, job: &Job, outputs: &mut Outputs) -> Result<()> {
    let (first, last, by_value) =
        (*options.length.start(), *options.length.end(), options.by == CensusBy::Grundy);
    if first > last {
        return Err(Error::usage("`length` is empty").help("give the shorter length first"));
    } else if options.density.is_some_and(|density| by_value || !(0.0..=1.0).contains(&density)) {
        return Err(Error::usage("`density` is a chance that weights the win rate")
            .help("give a number from 0 to 1, and leave `by=grundy` out"));
    }
    if !job.engine.uses_theory {
        return Err(Error::usage("a census visits no board, so it cannot use `solver=search`")
            .help("to count by search, pipe generate --all into summarize"));
    }
    let algebra = algebra(&job.engine, last, by_value)?;
    let examples = options.example.then(|| Examples::new(&algebra));
    let (mut counter, mut chances) = (
        Counter::<BigUint>::new(&algebra, 1.0),
        options.density.map(|density| Counter::<f64>::new(&algebra, density)),
    );
    job.progress.start((last as u64 + 1).pow(2));
    let counted = (0..=last).map(|length| {
        job.engine.interrupt.check()?;
        job.progress.advance(2 * length as u64 + 1);
        let boards = counter.next_length();
        let loss_rate =
            chances.as_mut().map_or(share(&boards[0], length), |chances| chances.next_length()[0]);
        Ok(CountedLength { length, boards, win_rate: (1.0 - loss_rate).max(0.0) })
    });
    let mut counted = counted.filter(|counted: &Result<_>| {
        !counted.as_ref().is_ok_and(|counted| counted.length < first)
    });
    outputs.summary.subject = Subject::Lengths;
    if outputs.main.format == Format::Html {
        outputs.summary.boards = (last - first) as u64 + 1;
        let (page, rows) = page(job, options, counted)?;
        return outputs.main.write_text(page.render(rows).as_bytes());
    }
    // Counting is serial, while the workers turn the counts into decimals.
    let read = |block: &mut Vec<CountedLength>, output_bytes: usize| {
        let mut bytes = 0;
        while bytes < output_bytes {
            let Some(next) = counted.next().transpose()? else { return Ok(BlockKind::Last) };
            bytes += next.boards.len() * (next.length + 32);
            block.push(next);
        }
        Ok(BlockKind::Usual)
    };
    produce_rows(
        job,
        outputs,
        schema(options),
        read,
        || (),
        |block, (), out| {
            out.counts.boards += block.len() as u64;
            out.write_rows(&columns(&std::mem::take(block), options, examples.as_ref()))
        },
    )
}

fn schema(options: &Census) -> OutputSchema {
    let mut fields = match options.by {
        CensusBy::Grundy => {
            vec![("length", Kind::Int), ("grundy", Kind::Int), ("boards", Kind::Word)]
        }
        CensusBy::Outcome => vec![
            ("length", Kind::Int),
            ("boards", Kind::Word),
            ("wins", Kind::Word),
            ("losses", Kind::Word),
            ("win_rate", Kind::Float),
        ],
    };
    fields.extend(options.example.then_some(("example", Kind::Board)));
    OutputSchema::of(&fields)
}

fn algebra(engine: &Engine, last: usize, by_value: bool) -> Result<Algebra> {
    let (rules, circular) = (&engine.variant.rules, engine.variant.circular);
    let too_long = |why: String| {
        Err(Error::limit(format!("a census of {} cells is past {why}", grouped(last)))
            .help("lower `length`, or summarize a sample from generate"))
    };
    if last > MAX_LENGTH {
        return too_long(format!("the limit of {}", grouped(MAX_LENGTH)));
    }
    let algebra = if engine.variant.misere {
        let quotient = engine.quotient(by_value, last, Effort::FULL)?;
        if last >= quotient.reach() {
            return too_long(format!(
                "the misère quotient of {rules}, which reaches {}",
                quotient.reach() - 1
            ));
        }
        Algebra {
            order: quotient.order(),
            values: (0..quotient.order() as u64)
                .map(|element| quotient.value(element).into())
                .collect(),
            runs: (0..=last)
                .filter_map(|run| quotient.of_run(run))
                .map(|element| element as usize)
                .collect(),
            full_rings: circular
                .then(|| (0..=last).map(|ring| quotient.of_ring(rules, ring).into()).collect()),
            period: quotient.period,
            product: Box::new(move |a, b| quotient.product(a as u64, b as u64) as usize),
        }
    } else {
        let values = engine.values(last)?;
        let order = (values.largest(last).get() as usize + 1).next_power_of_two();
        Algebra {
            order,
            product: Box::new(|a, b| a ^ b),
            values: (0..order as u64).collect(),
            runs: (0..=last).map(|run| values.of_run(run).get() as usize).collect(),
            full_rings: circular
                .then(|| (0..=last).map(|ring| values.of_ring(rules, ring).get().into()).collect()),
            period: values.known_period(),
        }
    };
    let bytes = (algebra.terms() * algebra.order) as f64 * (last as f64 / 4.0 + 64.0);
    if bytes > MAX_BYTES || bytes * last as f64 / 32.0 > MAX_WORK {
        return too_long(format!("the limit on its work under {rules}"));
    }
    Ok(algebra)
}

/// The share of `boards` among all boards of this length.
fn share(boards: &BigUint, length: usize) -> f64 {
    let shift = boards.bits().saturating_sub(64);
    u64::try_from(boards >> shift).unwrap_or(0) as f64 * 2f64.powi(shift as i32 - length as i32)
}

fn columns(
    block: &[CountedLength],
    options: &Census,
    examples: Option<&Examples>,
) -> Vec<ColumnValues<'static>> {
    let values = |counted: &CountedLength| {
        (0..counted.boards.len())
            .filter(|&value| {
                if options.by == CensusBy::Grundy {
                    counted.boards[value] != BigUint::ZERO
                } else {
                    value == 0
                }
            })
            .collect::<Vec<_>>()
    };
    let rows: Vec<_> = block
        .iter()
        .flat_map(|counted| values(counted).into_iter().map(move |value| (counted, value)))
        .collect();
    let counts = |count: &dyn Fn(&CountedLength, usize) -> BigUint| {
        words(rows.iter().map(|&(counted, value)| count(counted, value).to_string()))
    };
    let mut columns = vec![ColumnValues::ints(rows.iter().map(|row| row.0.length as u64))];
    let of_value = counts(&|counted, value| counted.boards[value].clone());
    match options.by {
        CensusBy::Grundy => {
            columns.extend([ColumnValues::ints(rows.iter().map(|row| row.1 as u64)), of_value])
        }
        CensusBy::Outcome => columns.extend([
            counts(&|counted, _| counted.boards.iter().sum()),
            counts(&|counted, _| counted.boards[1..].iter().sum()),
            of_value,
            ColumnValues::floats(rows.iter().map(|row| Some(row.0.win_rate))),
        ]),
    }
    let example =
        |examples: &Examples, &(counted, value): &(&CountedLength, usize), text: &mut Buffer| {
            if counted.boards[value] == BigUint::ZERO {
                return FieldKind::Null;
            }
            let runs = examples.first(counted.length, |found| found == value as u64);
            text.append(
                &runs
                    .into_iter()
                    .map(|run| vec![options.symbols.plus; run])
                    .collect::<Vec<_>>()
                    .join(&options.symbols.minus),
            );
            FieldKind::Text
        };
    columns.extend(examples.map(|examples| {
        ColumnValues::Text(Text::build(rows.iter(), |row, text| example(examples, row, text)))
    }));
    columns
}

/// The page, and the rows of its table. It shows shares, since the counts have thousands of digits.
fn page(
    job: &Job,
    options: &Census,
    counted: impl Iterator<Item = Result<CountedLength>>,
) -> Result<(Page, usize)> {
    let by_value = options.by == CensusBy::Grundy;
    let (mut x_values, mut series, mut rows, mut last) =
        (Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new(), None);
    for (x_index, counted) in counted.enumerate() {
        let CountedLength { length, boards, win_rate } = counted?;
        let shares = boards
            .iter()
            .enumerate()
            .filter(|(_, boards)| **boards != BigUint::ZERO)
            .map(|(value, boards)| (value, share(boards, length)));
        for (value, share) in if by_value { shares.collect() } else { vec![(0, win_rate)] } {
            series.entry(value).or_default().push(Point { x_index, share, interval: None });
            rows.push(
                [length.to_string()]
                    .into_iter()
                    .chain(by_value.then(|| value.to_string()))
                    .chain([format!("{share:.9}")])
                    .collect(),
            );
        }
        x_values.push(length.to_string());
        last = Some((length, win_rate));
    }
    let series: Vec<_> = series
        .into_iter()
        .map(|(value, points)| {
            (if by_value { format!("value {value}") } else { String::new() }, points)
        })
        .collect();
    let (what, all_rows) = (if by_value { "share" } else { "win rate" }, rows.len());
    let weighted = options
        .density
        .map_or(String::new(), |density| format!(", with a chance of {density} for each +"));
    rows.truncate(Page::MAX_ROWS);
    let page = Page {
        title: "flipgame census",
        introduction: format!(
            "Rules {}. All boards of each length are counted{weighted}. CSV output holds the exact counts.",
            job.engine.variant
        ),
        cards: last
            .iter()
            .flat_map(|&(length, rate)| {
                [("longest board", grouped(length)), ("win rate there", percent(Some(rate)))]
            })
            .collect(),
        lines: vec![Lines::new(Axes { x: "length", y: what }, &x_values, &series, &[], "")],
        table_title: "Boards by length".into(),
        heads: ["length"]
            .into_iter()
            .chain(by_value.then_some("Grundy value"))
            .chain([what])
            .map(String::from)
            .collect(),
        rows,
        ..Page::default()
    };
    Ok((page, all_rows))
}
