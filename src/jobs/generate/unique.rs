//! Picks boards without repeats. All are chosen before any is written, and held at a bit a cell.

use rustc_hash::FxHashSet;

use super::dealer::Purpose;
use super::quota::{Supply, Table};
use super::sieve::Sieve;
use super::{Unique, sweep};
use crate::error::{Error, Result, grouped};
use crate::game::{Cells, mask};
use crate::jobs::keys::{hash, mix};

const MAX_BOARDS: u64 = 100_000_000;
const MAX_CELLS: u64 = 1 << 33;

/// Boards of one length, each as its fingerprint and then its cells.
#[derive(Clone, Debug, Default)]
pub(super) struct Hand {
    words: Vec<u64>,
    stride: usize,
}

impl Hand {
    fn len(&self) -> u64 {
        (self.words.len() / self.stride) as u64
    }

    pub(super) fn cells(&self, index: usize) -> &[u64] {
        &self.words[index * self.stride..][1..self.stride]
    }

    fn give_back_above(&mut self, boards: u64, seen: &mut FxHashSet<u64>) {
        let kept = self.len().min(boards) as usize * self.stride;
        self.words
            .drain(kept..)
            .step_by(self.stride)
            .for_each(|fingerprint| _ = seen.remove(&fingerprint));
    }
}

pub(super) struct Picker<'a> {
    sieve: Sieve<'a>,
    by_key: bool,
    /// For each length, a hand for each class.
    hands: Vec<Vec<Hand>>,
    /// Two boards with one fingerprint count as one, which may skip a board but never repeats one.
    seen: FxHashSet<u64>,
    round: u64,
}

impl<'a> Picker<'a> {
    /// Refuses at once what can be told from the numbers alone.
    pub(super) fn new(sieve: Sieve<'a>, unique: Unique, splits: usize) -> Result<Self> {
        let (lengths, count, by_key) =
            (sieve.setting.lengths.clone(), sieve.random.count, unique == Unique::Key);
        let variant = &sieve.setting.job.engine.variant;
        let (available, what) = match by_key {
            true => {
                let rings = lengths.clone().filter(|&ring| {
                    variant.circular && variant.rules.ring_splits(ring).next().is_some()
                });
                (
                    sweep::key_count(variant, *lengths.end()).saturating_add(rings.count() as u64),
                    "keys",
                )
            }
            false => (
                lengths
                    .clone()
                    .map(|length| 2u64.saturating_pow(length.min(64) as u32))
                    .fold(0, u64::saturating_add),
                "boards",
            ),
        };
        if count > available {
            let cause = format!(
                "these lengths have only {} distinct {what}, fewer than the {} asked for",
                grouped(available),
                grouped(count)
            );
            return Err(Error::limit(cause).help("lower --count, or widen --length"));
        }
        if count > MAX_BOARDS || count * lengths.start().midpoint(*lengths.end()) as u64 > MAX_CELLS
        {
            let cause = format!(
                "--unique holds at most {} boards and {} cells",
                grouped(MAX_BOARDS),
                grouped(MAX_CELLS)
            );
            return Err(Error::limit(cause)
                .help("lower --count, or leave --unique out: long boards hardly ever repeat"));
        }
        let hands = |length: usize| {
            vec![
                Hand { words: Vec::new(), stride: 1 + length.div_ceil(64) };
                splits * sieve.random.unit()
            ]
        };
        Ok(Self {
            hands: lengths.map(hands).collect(),
            sieve,
            by_key,
            seen: FxHashSet::default(),
            round: 0,
        })
    }

    /// For each length, its boards in random order.
    pub(super) fn finish(self) -> Vec<Hand> {
        let Self { sieve, hands, .. } = self;
        let join = |(length, hands): (usize, Vec<Hand>)| {
            let mut boards: Vec<_> =
                hands.iter().flat_map(|hand| hand.words.chunks(hand.stride)).collect();
            sieve.random.dealer(Purpose::Order, length, 0).shuffle(&mut boards);
            Hand { words: boards.concat(), stride: hands[0].stride }
        };
        sieve.setting.lengths.clone().zip(hands).map(join).collect()
    }

    /// Draws until the hands of a length hold `wanted`, or nothing new is left.
    fn top_up(&mut self, index: usize, length: usize, wanted: &[u64]) -> Result<()> {
        let Self { sieve, by_key, hands, seen, round } = self;
        let (setting, hands) = (sieve.setting, &mut hands[index]);
        let mut missing: u64 =
            wanted.iter().zip(&*hands).map(|(wanted, hand)| wanted - hand.len()).sum();
        if missing == 0 {
            return Ok(());
        }
        let can_sweep = sieve.random.density.allows_every_board()
            && sweep::can_sweep(&setting.job.engine.variant, length, *by_key);
        let patience = sieve.patience(if can_sweep { 200 } else { 2000 });
        let (mut dealer, mut misses) = (sieve.random.dealer(Purpose::Unique, length, *round), 0);
        // Returns whether the board was taken, and whether more are missing.
        let mut offer = |sieve: &mut Sieve, board: Cells| {
            let class = sieve.class_of(board)?;
            let words = (0..length)
                .step_by(64)
                .map(|base| mask::of(&board.padded[base..], length - base, board.symbols.plus));
            let fingerprint = match by_key {
                true => mix(hash(sieve.solver.key_text().iter().copied())),
                false => words
                    .clone()
                    .fold(mix(length as u64), |fingerprint, word| mix(fingerprint ^ word)),
            };
            let is_taken = hands[class].len() < wanted[class] && seen.insert(fingerprint);
            if is_taken {
                hands[class].words.extend([fingerprint].into_iter().chain(words));
                missing -= 1;
            }
            Ok((is_taken, missing > 0))
        };
        sieve.draw(&mut dealer, length, |sieve, board| {
            let (is_taken, wants_more) = offer(sieve, board)?;
            misses = if is_taken { 0 } else { misses + 1 };
            Ok(wants_more && misses < patience)
        })?;
        let visit = |board: Cells| offer(sieve, board).map(|(_, wants_more)| wants_more);
        match (can_sweep && misses > 0, *by_key) {
            (false, _) => Ok(()),
            (true, true) => sweep::keys(setting, &mut dealer, length, visit),
            (true, false) => sweep::boards(setting, &mut dealer, length, visit),
        }
    }

    /// Leaves each split of a length no more than `units`, in whole units, and returns what it has.
    fn trim(&mut self, index: usize, units: &[u64]) -> Vec<u64> {
        let splits = self.hands[index].chunks_mut(self.sieve.random.unit()).zip(units);
        let trim = |(hands, &units): (&mut [Hand], &u64)| {
            let whole = hands.iter().map(Hand::len).fold(units, u64::min);
            hands.iter_mut().for_each(|hand| hand.give_back_above(whole, &mut self.seen));
            whole
        };
        splits.map(trim).collect()
    }
}

impl Supply for Picker<'_> {
    /// Short lengths pick first, since their keys are those of the longer ones too.
    fn provide(&mut self, wanted: &Table) -> Result<Table> {
        self.round += 1;
        wanted.iter().enumerate().for_each(|(index, units)| _ = self.trim(index, units));
        let lengths = self.sieve.setting.lengths.clone().zip(wanted).enumerate();
        lengths
            .map(|(index, (length, units))| {
                self.top_up(index, length, &self.sieve.per_class(units))
                    .map(|()| self.trim(index, units))
            })
            .collect()
    }
}
