//! The job: settles which boards there are to be, and writes them.

use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::allocation::{Allocation, Chunk};
use super::random::{BitsToCells, Density};
use super::request::{Request, Sample, Unique};
use crate::base::{Error, Result, grouped};
use crate::batch::{BATCH_ROWS, Batch, Kind, Table, Values};
use crate::game::{Evaluator, GameOptions, MAX_BOARD_CELLS, Needs, Symbols};
use crate::input::{Input, InputOptions, Source};
use crate::jobs::drive::{BlockWriter, Tally, drive};
use crate::jobs::job::{self, Common, Job, Outputs};
use crate::jobs::options::{RowOptions, RunOptions};
use crate::jobs::rows::Reading;
use crate::jobs::split::{SplitTally, Splits};
use crate::jobs::summary::{Subject, Summary};
use crate::output::{Output, OutputOptions};
use crate::run::Extent;

/// Leaves room to count on in signed 64-bit columns.
const MAX_COUNT: u64 = 1_000_000_000_000_000_000;

/// The options of [`generate`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generate {
    /// The cells of a board.
    pub length: RangeInclusive<usize>,
    /// So many random boards in all, shared evenly among the lengths. `None` asks for every board.
    pub count: Option<u64>,
    /// The same seed always gives the same boards. Without one, a notice tells which was picked.
    pub seed: Option<u64>,
    /// The chance that a cell is `+`.
    pub density: f64,
    /// As many wins as losses within each length and split.
    pub balance: bool,
    /// What no two rows may share.
    pub unique: Option<Unique>,
    /// Adds the column `split`.
    pub split: Option<Splits>,
    /// The characters for `+` and `-`.
    pub symbols: Symbols,
    /// The game.
    pub game: GameOptions,
    /// How to write.
    pub output: OutputOptions,
    /// Threads, progress and cancelling.
    pub run: RunOptions,
}

impl Default for Generate {
    fn default() -> Self {
        let (count, seed, balance, unique, split, symbols, game, output, run) = Default::default();
        Self {
            length: 1..=1,
            count,
            seed,
            density: 0.5,
            balance,
            unique,
            split,
            symbols,
            game,
            output,
            run,
        }
    }
}

impl Generate {
    /// A seed that differs from call to call.
    pub fn random_seed() -> u64 {
        RandomState::new().hash_one(()) >> 16
    }

    fn check(&self) -> Result<()> {
        let (first, last) = (*self.length.start(), *self.length.end());
        let (cause, help): (String, _) = if first == 0 || first > last || last > MAX_BOARD_CELLS {
            (
                "`length` is out of range".into(),
                format!("give 1 to {} cells, the shorter length first", grouped(MAX_BOARD_CELLS)),
            )
        } else if !(0.0..=1.0).contains(&self.density) {
            ("`density` is a chance".into(), "give a number from 0 to 1".into())
        } else if self.count > Some(MAX_COUNT) {
            (format!("`count` is past the limit of {}", grouped(MAX_COUNT)), "lower it".into())
        } else if self.count.is_none()
            && (self.seed.is_some() || self.balance || self.density != 0.5)
        {
            (
                "`seed`, `density` and `balance` are for random boards".into(),
                "give a `count`".into(),
            )
        } else if last as u64 + 3 > self.output.max_row_bytes {
            return Err(Error::limit(format!(
                "a board of {} cells is past the limit for an output row",
                grouped(last)
            ))
            .help("raise `max_row_bytes`"));
        } else {
            return Ok(());
        };
        Err(Error::usage(cause).help(help))
    }
}

/// Writes `id` and `board`. No board is of a game that stands in `exclude`.
pub fn generate(exclude: Vec<Input>, output: Output, options: &Generate) -> Result<Summary, Error> {
    let common = Common {
        game: &options.game,
        output: &options.output,
        run: &options.run,
        rows: None,
        may_be_page: false,
    };
    job::run(common, exclude, (output, None), |job, sources, outputs| {
        options.check()?;
        let Generate { unique, symbols, balance, .. } = *options;
        let (splits, excluded) =
            (options.split.as_ref(), excluded_games((job, outputs), sources, symbols)?);
        outputs.summary = Summary {
            subject: Subject::Boards,
            warnings: std::mem::take(&mut outputs.summary.warnings),
            ..Summary::default()
        };
        let request = Request {
            job,
            lengths: options.length.clone(),
            splits,
            unique,
            excluded,
            symbols,
            bits_to_cells: BitsToCells::new(symbols),
        };
        let sample = options.count.map(|count| {
            let seed = options.seed.unwrap_or_else(Generate::random_seed);
            outputs.summary.notices.extend(
                options.seed.is_none().then(|| format!("`seed={seed}` gives these boards again")),
            );
            Sample { count, seed, density: Density::new(options.density), balance }
        });
        let allocation =
            Allocation::prepare(&request, sample.as_ref(), &mut outputs.summary.notices)?;
        job.progress.start(allocation.boards());

        let mut chunks = allocation.chunks(&request).peekable();
        let read = |(block, ..): &mut (Vec<Chunk>, Batch, Evaluator), output_bytes| {
            let mut bytes = 0;
            while let Some(chunk) = chunks.next_if(|_| 2 * bytes < output_bytes) {
                bytes += chunk.bytes();
                block.push(chunk);
            }
            Ok(if bytes > 4 * output_bytes && chunks.peek().is_some() {
                Extent::Large
            } else {
                Extent::last_if(chunks.peek().is_none())
            })
        };
        let mut table = Table::of(&[("id", Kind::Int), ("board", Kind::Board)]);
        table.fields.extend(splits.map(|_| Splits::field()));
        let worker = || (Vec::new(), request.batch(), Evaluator::new(&job.engine));
        let tally =
            drive((job, outputs), Some(table), worker, read, |(block, batch, evaluator), out| {
                block.drain(..).try_for_each(|chunk| {
                    batch.text.clear();
                    allocation.make(&request, &chunk, &mut batch.text)?;
                    job.progress.advance(chunk.boards);
                    write_chunk(splits, &chunk, batch, evaluator, out)
                })
            })?;
        splits.iter().for_each(|splits| splits.report(&tally, &mut outputs.summary));
        Ok(())
    })
}

/// The batch's text holds the chunk's boards back to back.
fn write_chunk(
    splits: Option<&Splits>,
    chunk: &Chunk,
    batch: &mut Batch,
    evaluator: &mut Evaluator,
    out: &mut BlockWriter<SplitTally>,
) -> Result<()> {
    let names = splits.map(Splits::names).unwrap_or_default();
    for first in (0..chunk.boards).step_by(BATCH_ROWS) {
        let count = (chunk.boards - first).min(BATCH_ROWS as u64);
        batch.fill_with_boards(chunk.length, first as usize, count as usize);
        let mut labels = None;
        if let Some(splits) = splits {
            batch.load_masks();
            evaluator.evaluate_one(&batch.masks, splits.needs())?;
            let indices = splits.indices(batch, evaluator);
            splits.count(&indices, evaluator, &mut out.tally);
            labels = Some(Values::Choices(&names, indices.into()));
        }
        let ids = Values::ints(chunk.first_id + first..chunk.first_id + first + count);
        out.write(
            &[ids, batch.values(Batch::BOARD)].into_iter().chain(labels).collect::<Vec<_>>(),
        )?;
        out.counts.boards += count;
    }
    Ok(())
}

#[derive(Default)]
struct Games(FxHashSet<u64>);

impl Tally for Games {
    fn absorb(&mut self, part: Self) {
        self.0.extend(part.0);
    }
}

fn excluded_games(
    (job, outputs): (&Job, &mut Outputs),
    sources: Vec<Source>,
    symbols: Symbols,
) -> Result<FxHashSet<u64>> {
    let mut games = Games::default();
    // Each on its own, since they need not have their boards in columns of one name.
    for source in sources {
        let input = InputOptions { symbols, ..InputOptions::default() };
        let mut reading = Reading::open(
            (job, outputs),
            vec![source],
            (input, &RowOptions::default()),
            Vec::new(),
        )?;
        (reading.needs, reading.dataset.keeps_types) = (Needs::GAME_KEY, false);
        games.absorb(reading.run((job, outputs), None, |rows, out: &mut BlockWriter<Games>| {
            out.tally.0.extend(rows.found.keys().map(|key| key.game_hash));
            Ok(())
        })?);
    }
    Ok(games.0)
}
