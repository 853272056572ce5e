//! The boards of a request, cut into chunks that any thread can make, each from its own numbers.

use super::dealer::Purpose;
use super::quota::{Shared, Table, share_out};
use super::sieve::Sieve;
use super::unique::{Hand, Picker};
use super::{Random, Setting};
use crate::buffer::Buffer;
use crate::error::{Error, Result, counted, grouped};

/// Admits every board of 1 to 32 cells.
const MAX_ALL: u64 = 1 << 33;
const MAX_LENGTHS: usize = 100_000;
/// Part of what a seed means, so it never changes.
const CHUNK_BYTES: usize = 1 << 18;

pub(super) struct Stock<'a> {
    /// The units of each length and split.
    units: Table,
    origin: Origin<'a>,
}

enum Origin<'a> {
    All,
    Drawn(&'a Random),
    Picked(&'a Random, Vec<Hand>),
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

impl<'a> Stock<'a> {
    /// Settles how many boards each length and split gets, or says why the request cannot be met.
    pub(super) fn prepare(
        setting: &'a Setting,
        random: Option<&'a Random>,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        let Some(random) = random else { return Self::all(setting) };
        let (first, lengths) = (*setting.lengths.start(), setting.lengths.clone().count());
        if lengths > MAX_LENGTHS {
            let cause = format!(
                "--length spans {} lengths, past the limit of {}",
                grouped(lengths),
                grouped(MAX_LENGTHS)
            );
            return Err(Error::limit(cause).help("narrow it"));
        }
        let unit = random.unit() as u64;
        if random.count % unit != 0 {
            let cause =
                format!("{} boards cannot be as many wins as losses", grouped(random.count));
            return Err(Error::limit(cause).help("give --balance an even --count"));
        }
        let quotas = setting
            .splits
            .map_or(vec![random.count / unit], |splits| splits.quotas(random.count / unit));
        let mut sieve = Sieve::new(setting, random);
        let (shared, origin) = match random.unique {
            None => (share_out(lengths, &quotas, &mut sieve)?, Origin::Drawn(random)),
            Some(unique) => {
                let mut picker = Picker::new(sieve, unique, quotas.len())?;
                (share_out(lengths, &quotas, &mut picker)?, Origin::Picked(random, picker.finish()))
            }
        };
        match shared {
            Shared::Met(units, ran_out) => {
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
                Ok(Self { units, origin })
            }
            Shared::Short { split, available } => {
                Err(shortage(setting, random, split, available * unit, quotas[split] * unit))
            }
        }
    }

    fn all(setting: &Setting) -> Result<Self> {
        let (first, last) = (*setting.lengths.start(), *setting.lengths.end());
        let count = (last < 127).then(|| (2u128 << last) - (1 << first));
        if count.is_none_or(|count| count > MAX_ALL.into()) {
            let count = count.map_or_else(|| format!("at least 2^{last}"), grouped);
            return Err(Error::limit(format!(
                "--all would give {count} boards, past the limit of {}",
                grouped(MAX_ALL)
            ))
            .help("draw a sample with --count"));
        }
        Ok(Self {
            units: setting.lengths.clone().map(|length| vec![1 << length]).collect(),
            origin: Origin::All,
        })
    }

    fn unit(&self) -> u64 {
        match self.origin {
            Origin::All => 1,
            Origin::Drawn(random) | Origin::Picked(random, _) => random.unit() as u64,
        }
    }

    pub(super) fn boards(&self) -> u64 {
        self.units.iter().flatten().sum::<u64>() * self.unit()
    }

    /// By length. The chunks of a length share each split's units evenly.
    pub(super) fn chunks(&self, setting: &Setting) -> impl Iterator<Item = Chunk> + Send {
        let (unit, mut next_id) = (self.unit(), 1);
        setting.lengths.clone().zip(&self.units).flat_map(move |(length, units)| {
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

    /// Appends the boards of a chunk to `cells`, back to back.
    pub(super) fn make(&self, setting: &Setting, chunk: &Chunk, cells: &mut Buffer) -> Result<()> {
        let Chunk { length, boards, number, earlier, .. } = *chunk;
        let speller = &setting.speller;
        match &self.origin {
            // As in a dictionary, with `+` before `-`.
            Origin::All => (earlier..earlier + boards).for_each(|index| {
                speller.append(length, || !index.reverse_bits() >> (64 - length), cells)
            }),
            Origin::Picked(_, hands) => {
                for index in earlier..earlier + boards {
                    let mut words =
                        hands[length - setting.lengths.start()].cells(index as usize).iter();
                    speller.append(length, || words.next().copied().unwrap_or(0), cells);
                }
            }
            Origin::Drawn(random) if !setting.sieves(random) => {
                let mut dealer = random.dealer(Purpose::Rows, length, number);
                speller.append(boards as usize * length, || dealer.cells(), cells);
            }
            Origin::Drawn(random) => {
                let (mut dealer, mut found) =
                    (random.dealer(Purpose::Rows, length, number), Buffer::default());
                Sieve::new(setting, random).fill(&mut dealer, length, &chunk.units, &mut found)?;
                // The rarest class is found last, so the order would give the label away.
                let mut boards: Vec<_> = found.chunks(length).collect();
                dealer.shuffle(&mut boards);
                boards.into_iter().for_each(|board| cells.append(board));
            }
        }
        Ok(())
    }
}

fn shortage(
    setting: &Setting,
    random: &Random,
    split: usize,
    available: u64,
    wanted: u64,
) -> Error {
    let balanced = if random.balance { " with as many wins as losses" } else { "" };
    let distinct = if random.unique.is_some() { " and no repeats" } else { "" };
    let distinct = if random.balance { distinct.into() } else { distinct.replace("and", "with") };
    let split = setting
        .splits
        .map_or(String::new(), |splits| format!(" for split {}", splits.names()[split]));
    let cause = format!(
        "cannot find {}{split}{balanced}{distinct}: found only {}",
        counted(wanted, "board"),
        grouped(available)
    );
    let error =
        Error::limit(cause).help("widen --length, lower --count or bring --density nearer to 0.5");
    if setting.splits.is_some() { error.or_help("try another --split-seed") } else { error }
}
