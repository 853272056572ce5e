//! Picks boards without repeats. All are chosen before any is written, and held at a bit a cell.

use rustc_hash::FxHashSet;

use super::packed::{PackedBoards, check_room};
use super::quota::{Supply, UnitGrid};
use super::random::DrawPurpose;
use super::sieve::{Class, Sieve};
use super::sweep;
use crate::base::{Error, Result, grouped};
use crate::jobs::sameness::Unique;

pub(super) struct Picker<'a> {
    sieve: Sieve<'a>,
    by_key: bool,
    /// For each length, the boards of each class.
    picked: Vec<Vec<PackedBoards>>,
    /// The fingerprints of the picked boards. A collision may skip a board, but never repeats one.
    /// Keys recur across lengths, so they all use the first set. Boards get a set for each length,
    /// which is small enough to stay in the processor's cache.
    seen: Vec<FxHashSet<u64>>,
    round: u64,
}

impl<'a> Picker<'a> {
    /// Refuses at once what can be told from the numbers alone.
    pub(super) fn new(sieve: Sieve<'a>, unique: Unique, splits: usize) -> Result<Self> {
        let (lengths, count, by_key) =
            (sieve.request.lengths.clone(), sieve.sample.count, unique != Unique::Board);
        let variant = &sieve.request.job.engine.variant;
        let (available, what) = match by_key {
            true => {
                let rings = lengths.clone().filter(|&ring| {
                    variant.circular && variant.rules.ring_splits(ring).next().is_some()
                });
                (
                    sweep::key_count(variant, *lengths.end()).saturating_add(rings.count() as u64),
                    if unique == Unique::Game { "games" } else { "keys" },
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
        // Keys are only a bound on games. Where all keys can be tried, that gives the true number.
        let is_bound = unique == Unique::Game;
        if count > available && !(is_bound && sweep::can_sweep(variant, *lengths.end(), true)) {
            let cause = format!(
                "these lengths have {} {} distinct {what}, fewer than the {} asked for",
                if is_bound { "at most" } else { "only" },
                grouped(available),
                grouped(count)
            );
            return Err(Error::limit(cause).help("lower `count`, or widen `length`"));
        }
        check_room(count, lengths.start().midpoint(*lengths.end()))?;
        let picked = |length: usize| vec![PackedBoards::new(length); splits * sieve.sample.unit()];
        Ok(Self {
            seen: vec![FxHashSet::default(); lengths.clone().count()],
            picked: lengths.map(picked).collect(),
            sieve,
            by_key,
            round: 0,
        })
    }

    /// For each length, its boards in random order.
    pub(super) fn finish(self) -> Vec<PackedBoards> {
        let Self { sieve, picked, .. } = self;
        let join = |(length, picked): (usize, Vec<PackedBoards>)| {
            let mut boards: Vec<_> = picked.iter().flat_map(PackedBoards::iter).collect();
            sieve.sample.stream(DrawPurpose::Order, length, 0).shuffle(&mut boards);
            PackedBoards::joined(length, &boards)
        };
        sieve.request.lengths.clone().zip(picked).map(join).collect()
    }

    /// Draws boards of one length until each class has its `wanted` number, or nothing new is left.
    fn top_up(&mut self, index: usize, length: usize, wanted: &[u64]) -> Result<()> {
        let Self { sieve, by_key, picked, seen, round } = self;
        let (request, picked) = (sieve.request, &mut picked[index]);
        let mut missing: u64 =
            wanted.iter().zip(&*picked).map(|(wanted, boards)| wanted - boards.len()).sum();
        if missing == 0 {
            return Ok(());
        }
        if picked.len() > 1 || *round > 1 {
            // A key may have found its class full, or have been given back. Now it could be picked.
            sieve.shown_keys = FxHashSet::default();
        }
        let seen = &mut seen[if *by_key { 0 } else { index }];
        let all_boards = 2u64.saturating_pow(length.min(64) as u32);
        seen.reserve(if *by_key { 0 } else { missing.min(all_boards) as usize });
        let can_sweep = sieve.sample.density.allows_every_board()
            && sweep::can_sweep(&request.job.engine.variant, length, *by_key);
        let patience = sieve.patience(if can_sweep { 200 } else { 2000 });
        let (mut stream, mut misses) =
            (sieve.sample.stream(DrawPurpose::Unique, length, *round), 0);
        // Returns whether the board was taken, and whether more are missing.
        let mut offer = |class: Option<Class>, board: &[u8]| {
            let is_new = |class: &Class| {
                picked[class.index].len() < wanted[class.index] && seen.insert(class.fingerprint)
            };
            let taken = class.filter(is_new);
            if let Some(Class { index, fingerprint }) = taken {
                picked[index].push(fingerprint, board, request.symbols.plus);
                missing -= 1;
            }
            (taken.is_some(), missing > 0)
        };
        sieve.draw(&mut stream, length, |class, board| {
            let (is_taken, wants_more) = offer(class, board);
            misses = if is_taken { 0 } else { misses + 1 };
            wants_more && misses < patience
        })?;
        let visit = |board: &[u8]| sieve.visit_one(board, |class, board| offer(class, board).1);
        match (can_sweep && misses > 0, *by_key) {
            (false, _) => Ok(()),
            (true, true) => sweep::keys(request, &mut stream, length, visit),
            (true, false) => sweep::boards(request, &mut stream, length, visit),
        }
    }

    /// Leaves each split of a length no more than `units`, in whole units, and returns what it has.
    fn trim(&mut self, index: usize, units: &[u64]) -> Vec<u64> {
        let seen = &mut self.seen[if self.by_key { 0 } else { index }];
        let splits = self.picked[index].chunks_mut(self.sieve.sample.unit()).zip(units);
        let trim = |(picked, &units): (&mut [PackedBoards], &u64)| {
            let whole = picked.iter().map(PackedBoards::len).fold(units, u64::min);
            picked.iter_mut().for_each(|boards| boards.give_back_above(whole, seen));
            whole
        };
        splits.map(trim).collect()
    }
}

impl Supply for Picker<'_> {
    /// Short lengths pick first, since their keys are those of the longer ones too.
    fn provide(&mut self, wanted: &UnitGrid) -> Result<UnitGrid> {
        self.round += 1;
        wanted.iter().enumerate().for_each(|(index, units)| _ = self.trim(index, units));
        let lengths = self.sieve.request.lengths.clone().zip(wanted).enumerate();
        lengths
            .map(|(index, (length, units))| {
                self.top_up(index, length, &self.sieve.per_class(units))
                    .map(|()| self.trim(index, units))
            })
            .collect()
    }
}
