//! The boards of a request, cut into chunks that any thread can make, each from its own numbers.

use super::classifier::Classifier;
use super::listing;
use super::packed::PackedBoards;
use super::quota::{QuotaResult, UnitGrid, distribute};
use super::random::DrawPurpose;
use super::request::{GenerateRequest, RandomBoards};
use super::unique::UniqueSampler;
use crate::base::{Buffer, Error, Result, counted, grouped};
use crate::game::Evaluator;

/// Admits every board of 1 to 32 cells.
const MAX_ALL: u64 = 1 << 33;
const MAX_LENGTHS: usize = 100_000;
/// Each chunk has its own random stream, so changing this size would change the boards of every
/// seed.
const CHUNK_BYTES: usize = 1 << 18;

pub(super) struct Allocation<'a> {
    /// The units of each length and split.
    units: UnitGrid,
    source: BoardSource<'a>,
}

enum BoardSource<'a> {
    All,
    Drawn(&'a RandomBoards),
    /// Boards that were chosen beforehand, and how many of them make a unit of a quota.
    Picked(u64, Vec<PackedBoards>),
}

#[derive(Clone, Debug)]
pub(super) struct Chunk {
    pub(super) length: usize,
    pub(super) first_id: u64,
    pub(super) boards: u64,
    /// Its number among the chunks of its length, and the boards in those before it.
    number: u64,
    earlier: u64,
    units: Vec<u64>,
}

impl Chunk {
    pub(super) fn bytes(&self) -> usize {
        self.boards as usize * (self.length + 8)
    }
}

impl<'a> Allocation<'a> {
    /// Decides how many boards each length and split gets, or says why the request cannot be met.
    pub(super) fn prepare(
        request: &'a GenerateRequest,
        sample: Option<&'a RandomBoards>,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        let Some(sample) = sample else { return Self::all(request) };
        let (first, lengths) = (*request.lengths.start(), request.lengths.clone().count());
        if lengths > MAX_LENGTHS {
            let cause = format!(
                "`length` spans {} lengths, past the limit of {}",
                grouped(lengths),
                grouped(MAX_LENGTHS)
            );
            return Err(Error::limit(cause).help("narrow it"));
        }
        let unit = sample.unit() as u64;
        if sample.count % unit != 0 {
            let cause =
                format!("{} boards cannot be as many wins as losses", grouped(sample.count));
            return Err(Error::limit(cause).help("give `balance` an even `count`"));
        }
        let quotas = request
            .splits
            .map_or(vec![sample.count / unit], |splits| splits.quotas(sample.count / unit));
        let mut evaluator = request.evaluator();
        let mut classifier = Classifier::new(request, sample, &mut evaluator);
        let (shared, source) = match request.unique {
            None => (distribute(lengths, &quotas, &mut classifier)?, BoardSource::Drawn(sample)),
            Some(unique) => {
                let mut sampler = UniqueSampler::new(classifier, unique, quotas.len())?;
                (
                    distribute(lengths, &quotas, &mut sampler)?,
                    BoardSource::Picked(unit, sampler.finish()),
                )
            }
        };
        match shared {
            QuotaResult::Met(units, ran_out) => {
                let listed: Vec<_> =
                    ran_out.iter().take(20).map(|index| (first + index).to_string()).collect();
                let more = if ran_out.len() > listed.len() { ", …" } else { "" };
                let lengths = counted(ran_out.len() as u64, "length");
                notices.extend((!listed.is_empty()).then(|| {
                    format!(
                        "{lengths} ran out of fitting boards and passed a share on: {}{more}",
                        listed.join(", ")
                    )
                }));
                Ok(Self { units, source })
            }
            QuotaResult::Short { split, available } => {
                Err(shortage(request, sample, split, available * unit, quotas[split] * unit))
            }
        }
    }

    fn all(request: &GenerateRequest) -> Result<Self> {
        if let Some(picked) = listing::chosen_boards(request)? {
            return Ok(Self {
                units: picked.iter().map(|boards| vec![boards.len()]).collect(),
                source: BoardSource::Picked(1, picked),
            });
        }
        let (first, last) = (*request.lengths.start(), *request.lengths.end());
        let count = (last < 127).then(|| (2u128 << last) - (1 << first));
        if count.is_none_or(|count| count > MAX_ALL.into()) {
            let count = count.map_or_else(|| format!("at least 2^{last}"), grouped);
            return Err(Error::limit(format!(
                "`all` would give {count} boards, past the limit of {}",
                grouped(MAX_ALL)
            ))
            .help("draw a sample with `count`"));
        }
        Ok(Self {
            units: request.lengths.clone().map(|length| vec![1 << length]).collect(),
            source: BoardSource::All,
        })
    }

    fn unit(&self) -> u64 {
        match self.source {
            BoardSource::All => 1,
            BoardSource::Drawn(sample) => sample.unit() as u64,
            BoardSource::Picked(unit, _) => unit,
        }
    }

    pub(super) fn boards(&self) -> u64 {
        self.units.iter().flatten().sum::<u64>() * self.unit()
    }

    /// By length. The chunks of a length share each split's units evenly.
    pub(super) fn chunks(&self, request: &GenerateRequest) -> impl Iterator<Item = Chunk> + Send {
        let (unit, mut next_id) = (self.unit(), 1);
        request.lengths.clone().zip(&self.units).flat_map(move |(length, units)| {
            let boards = units.iter().sum::<u64>() * unit;
            let (first_id, chunks) =
                (next_id, boards.div_ceil((CHUNK_BYTES / (length + 8)).max(1) as u64));
            next_id += boards;
            let before = move |number: u64| {
                units.iter().map(move |&units| {
                    (u128::from(units) * u128::from(number) / u128::from(chunks)) as u64
                })
            };
            (0..chunks).map(move |number| {
                let units: Vec<_> = before(number + 1)
                    .zip(before(number))
                    .map(|(end, start)| end - start)
                    .collect();
                let earlier = before(number).sum::<u64>() * unit;
                Chunk {
                    length,
                    first_id: first_id + earlier,
                    boards: units.iter().sum::<u64>() * unit,
                    number,
                    earlier,
                    units,
                }
            })
        })
    }

    /// Appends the boards of a chunk to `cells` without separators.
    pub(super) fn make(
        &self,
        request: &GenerateRequest,
        chunk: &Chunk,
        evaluator: &mut Evaluator,
        cells: &mut Buffer,
    ) -> Result<()> {
        let Chunk { length, boards, number, earlier, .. } = *chunk;
        let bits_to_cells = &request.bits_to_cells;
        match &self.source {
            BoardSource::All => (earlier..earlier + boards).for_each(|index| {
                bits_to_cells.append(length, || listing::nth_board(index, length), cells)
            }),
            BoardSource::Picked(_, picked) => {
                for index in earlier..earlier + boards {
                    let mut words =
                        picked[length - request.lengths.start()].cells(index as usize).iter();
                    bits_to_cells.append(length, || words.next().copied().unwrap_or(0), cells);
                }
            }
            BoardSource::Drawn(sample) if !request.needs_classifier(sample) => {
                let mut stream = sample.stream(DrawPurpose::Rows, length, number);
                bits_to_cells.append(boards as usize * length, || stream.cells(), cells);
            }
            BoardSource::Drawn(sample) => {
                let (mut stream, mut found) =
                    (sample.stream(DrawPurpose::Rows, length, number), Buffer::default());
                Classifier::new(request, sample, evaluator).fill(
                    &mut stream,
                    length,
                    &chunk.units,
                    &mut found,
                )?;
                // The rarest class is found last, so the order would reveal the label.
                let mut boards: Vec<_> = found.chunks(length).collect();
                stream.shuffle(&mut boards);
                boards.into_iter().for_each(|board| cells.append(board));
            }
        }
        Ok(())
    }
}

fn shortage(
    request: &GenerateRequest,
    sample: &RandomBoards,
    split: usize,
    available: u64,
    wanted: u64,
) -> Error {
    let balanced = if sample.balance { " with as many wins as losses" } else { "" };
    let distinct = if request.unique.is_some() { " and no repeats" } else { "" };
    let distinct = if sample.balance { distinct.into() } else { distinct.replace("and", "with") };
    let split = request
        .splits
        .map_or(String::new(), |splits| format!(" for split {}", splits.names()[split]));
    let cause = format!(
        "cannot find {}{split}{balanced}{distinct}: found only {}",
        counted(wanted, "board"),
        grouped(available)
    );
    let error =
        Error::limit(cause).help("widen `length`, lower `count` or bring `density` nearer to 0.5");
    if request.splits.is_some() { error.or_help("try another `split_seed`") } else { error }
}
