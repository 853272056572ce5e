//! The job: decides which boards to make, and writes them.

use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;
use std::sync::Mutex;

use rustc_hash::FxHashSet;

use super::allocation::{Allocation, Chunk};
use super::random::Density;
use super::request::{GenerateRequest, RandomBoards};
use crate::base::option_values::{lengths, not_offered, number};
use crate::base::{Error, ErrorKind, Result, grouped, lock, quoted};
use crate::batch::{
    BATCH_ROWS, Batch, Boards, Column, ColumnValues, Kind, OutputSchema, Rows, Settings, Splits,
    Task,
};
use crate::formats::input_options::InputOptions;
use crate::game::{BitsToCells, Evaluator, MAX_BOARD_CELLS, Needs, Symbols};
use crate::game_options::GameOptions;
use crate::jobs::key_counts::SplitCounts;
use crate::jobs::unique::Unique;
use crate::pipeline::evaluate::unique_key::UniqueKey;
use crate::pipeline::job::Job;
use crate::pipeline::job::options::RunOptions;
use crate::pipeline::job::setup::JobSetup;
use crate::pipeline::job::summary::{Subject, Summary};
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::output::row_writer::RowWriter;
use crate::pipeline::parallel::aggregate::Aggregate;
use crate::pipeline::parallel::block_queue::BlockKind;
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::produce::produce_rows;
use crate::pipeline::scan::Scan;
use crate::pipeline::step::CountingStep;
use crate::storage::{Input, Source};

/// Row numbers must still fit in signed 64-bit columns.
const MAX_COUNT: u64 = 1_000_000_000_000_000_000;

/// The options of [`generate`].
#[derive(Clone, Debug, clap::Args)]
#[command(mut_args(not_offered(&["resume", "replace"])))]
#[non_exhaustive]
pub struct Generate {
    /// The cells of a board: one number, or a range that includes both ends.
    #[arg(long, value_name = "N|A..B", value_parser = lengths)]
    pub length: RangeInclusive<usize>,
    /// This many random boards, shared evenly among the lengths. Without it there is every board.
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    pub count: Option<u64>,
    /// The same seed always gives the same boards. Without one, a seed is picked and reported.
    #[arg(long, value_name = "S", value_parser = number::<u64>)]
    pub seed: Option<u64>,
    /// The chance that a cell is +.
    #[arg(long, value_name = "P", default_value = "0.5")]
    pub density: f64,
    /// As many wins as losses within each length and split.
    #[arg(long)]
    pub balance: bool,
    /// What no two rows may share.
    #[arg(long, value_name = "WHAT")]
    pub unique: Option<Unique>,
    /// The characters for + and -, such as 10.
    #[arg(
        long,
        value_name = "AB",
        default_value = "+-",
        allow_hyphen_values = true,
        hide_short_help = true
    )]
    pub symbols: Symbols,
    /// Adds the column `split`.
    #[command(flatten)]
    pub split: Option<Splits>,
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

impl Default for Generate {
    fn default() -> Self {
        Self {
            length: 1..=1,
            count: None,
            seed: None,
            density: 0.5,
            balance: false,
            unique: None,
            split: None,
            symbols: Symbols::default(),
            game: GameOptions::default(),
            output: OutputOptions::default(),
            run: RunOptions::default(),
        }
    }
}

impl Generate {
    /// A seed that differs from call to call.
    pub fn random_seed() -> u64 {
        RandomState::new().hash_one(()) >> 16
    }

    /// What decides which boards are drawn, unless the seed is left to chance.
    fn recipe(&self) -> Option<String> {
        let mut recipe = Settings::default();
        recipe.add("generate", [self.length.start(), self.length.end()]);
        recipe.add("count", self.count);
        recipe.add("seed", self.seed);
        recipe.add("density", self.density);
        recipe.add("balance", self.balance);
        recipe.add("unique", &self.unique);
        (self.count.is_none() || self.seed.is_some()).then(|| recipe.text().into())
    }

    fn schema(&self) -> Result<OutputSchema> {
        let mut schema = OutputSchema::of(&[("id", Kind::Int), ("board", Kind::Board)]);
        schema.fields.extend(self.split.as_ref().map(|splits| splits.column(0).field));
        schema.settings.add("symbols", [self.symbols.plus, self.symbols.minus].map(char::from));
        if let Some(splits) = &self.split {
            splits.add_to(&mut schema.settings);
        }
        for name in &self.output.partition_by {
            let computed = Column::named(name).filter(|column| !column.kind.is_list());
            schema.fields.extend(computed.map(|column| column.column_schema()));
            match schema.fields.iter().position(|field| *field.name == *name) {
                Some(place) if name != "board" && !schema.partitions.contains(&place) => {
                    schema.partitions.push(place)
                }
                _ => {
                    return Err(Error::usage(format!(
                        "the column {} cannot name a partition",
                        quoted(name)
                    ))
                    .help(
                        "give `partition_by` split, or a result column such as length or outcome",
                    ));
                }
            }
        }
        Ok(schema)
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

/// Writes `id` and `board`. No board has the same game key as a board in `exclude`.
///
/// ```
/// use flipgame::jobs::{self, Generate, Output};
///
/// let (mut options, mut table) = (Generate::default(), Vec::new());
/// options.length = 2..=2;
/// jobs::generate(Vec::new(), Output::Writer(&mut table), &options)?;
/// assert_eq!(table, b"id,board\n1,++\n2,+-\n3,-+\n4,--\n");
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn generate(exclude: Vec<Input>, output: Output, options: &Generate) -> Result<Summary, Error> {
    let mut setup = JobSetup::new(output, &options.game, &options.output, &options.run);
    setup.inputs = exclude;
    setup.allows_partitions = true;
    setup.recipe = options.recipe();
    let (job, sources, mut outputs) = setup.open()?;
    let result = write_boards(options, &job, sources, &mut outputs);
    outputs.finish(result)
}

fn unique_key_of(unique: &Unique) -> Result<UniqueKey> {
    unique.of_boards().ok_or_else(|| {
        Error::usage("`unique` cannot take a column here").help("give board, key or game")
    })
}

fn write_boards(
    options: &Generate,
    job: &Job,
    sources: Vec<Source>,
    outputs: &mut Outputs,
) -> Result<()> {
    options.check()?;
    let schema = options.schema()?;
    let Generate { symbols, balance, .. } = *options;
    let unique = options.unique.as_ref().map(unique_key_of).transpose()?;
    let (splits, excluded) =
        (options.split.as_ref(), excluded_games(job, outputs, sources, symbols)?);
    outputs.summary = Summary { subject: Subject::Boards, ..Summary::default() };
    let request = GenerateRequest {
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
        RandomBoards { count, seed, density: Density::new(options.density), balance }
    });
    let allocation = Allocation::prepare(&request, sample.as_ref(), &mut outputs.summary.notices)?;
    job.progress.start(allocation.boards());

    let mut chunks = allocation.chunks(&request).peekable();
    let read = |block: &mut Vec<Chunk>, output_bytes| {
        let mut bytes = 0;
        while let Some(chunk) = chunks.next_if(|_| 2 * bytes < output_bytes) {
            bytes += chunk.bytes();
            block.push(chunk);
        }
        Ok(if bytes > 4 * output_bytes && chunks.peek().is_some() {
            BlockKind::Large
        } else {
            BlockKind::last_if(chunks.peek().is_none())
        })
    };
    let new_state = || (request.batch(), request.evaluator());
    let total = Mutex::new(SplitCounts::default());
    produce_rows(job, outputs, schema, read, new_state, |block, (batch, evaluator), out| {
        let mut aggregate = SplitCounts::default();
        for chunk in block.drain(..) {
            batch.text.clear();
            allocation.make(&request, &chunk, evaluator, &mut batch.text)?;
            job.progress.advance(chunk.boards);
            write_chunk(options, &chunk, batch, evaluator, &mut aggregate, out)?;
        }
        if splits.is_some() {
            // The key counts have a limit, so only a fixed order of merging gives fixed figures.
            out.turn.wait()?;
            lock(&total).merge(aggregate);
        }
        Ok(())
    })?;
    if let Some(splits) = splits {
        lock(&total).report(splits, &mut outputs.summary);
    }
    Ok(())
}

/// The batch's text holds the chunk's boards without separators.
fn write_chunk(
    options: &Generate,
    chunk: &Chunk,
    batch: &mut Batch,
    evaluator: &mut Evaluator,
    aggregate: &mut SplitCounts,
    out: &mut RowWriter,
) -> Result<()> {
    let (splits, task) = (options.split.as_ref(), Task::default());
    let partitions: Vec<_> =
        options.output.partition_by.iter().filter_map(|name| Column::named(name)).collect();
    let of_splits = splits.map_or(Needs::NOTHING, Splits::needs);
    let needs = partitions.iter().fold(of_splits, |needs, column| needs | column.needs(task));
    for first in (0..chunk.boards).step_by(BATCH_ROWS) {
        let count = (chunk.boards - first).min(BATCH_ROWS as u64);
        batch.fill_with_boards(chunk.length, first as usize, count as usize);
        if splits.is_some() || !partitions.is_empty() {
            batch.load_masks();
            evaluator.evaluate_one(&batch.masks, needs)?;
        }
        let indices = splits.map(|splits| splits.indices(batch, evaluator)).unwrap_or_default();
        if splits.is_some() {
            aggregate.add(&indices, evaluator, |_| true);
        }
        let ids = ColumnValues::ints(chunk.first_id + first..chunk.first_id + first + count);
        let mut columns = vec![ids, batch.values(Batch::BOARD)];
        columns.extend(splits.map(|splits| splits.labels(&indices)));
        columns.extend(
            partitions.iter().map(|column| (column.compute)(Boards { batch, evaluator, task })),
        );
        out.write_rows(&columns)?;
        out.counts.boards += count;
    }
    Ok(())
}

#[derive(Default)]
struct GameHashes(FxHashSet<u64>);

impl Aggregate for GameHashes {
    fn merge(&mut self, part: Self) {
        self.0.extend(part.0);
    }
}

fn excluded_games(
    job: &Job,
    outputs: &mut Outputs,
    sources: Vec<Source>,
    symbols: Symbols,
) -> Result<FxHashSet<u64>> {
    let mut games = GameHashes::default();
    // Each file gets its own plan, since the files may name their board columns differently.
    for source in sources {
        let input = InputOptions { symbols, ..InputOptions::default() };
        let request = PlanRequest { needs: Needs::GAME_KEY, ..PlanRequest::new(&input, &[]) };
        let add_games = |rows: &Rows, games: &mut GameHashes| {
            games.0.extend(rows.boards.evaluator.keys().map(|key| key.game_hash));
        };
        let found = Scan::plan(job, outputs, vec![source], request)
            .and_then(|scan| scan.run(job, outputs, CountingStep(&add_games)));
        // The usual advice names options for reading, which this job does not have.
        let advice =
            "correct the file, or copy its good rows with flipgame analyze and exclude that copy";
        games.merge(found.map_err(|error| {
            if error.line().is_some() && error.kind() == ErrorKind::Data {
                error.with_only_help(advice)
            } else {
                error
            }
        })?);
    }
    Ok(games.0)
}
