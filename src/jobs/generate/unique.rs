//! Picks boards without repeats. All are chosen before any is written, and held at a bit a cell.

use rustc_hash::FxHashSet;

use super::classifier::{Class, Classifier};
use super::exhaustive;
use super::packed::{PackedBoards, check_memory};
use super::quota::{Supply, UnitGrid};
use super::random::DrawPurpose;
use crate::base::{Error, Result, grouped};
use crate::pipeline::evaluate::unique_key::UniqueKey;

pub(super) struct UniqueSampler<'a> {
    classifier: Classifier<'a>,
    by_key: bool,
    /// For each length, the boards of each class.
    picked: Vec<Vec<PackedBoards>>,
    /// The fingerprints of the picked boards. A collision may skip a board, but never repeats one.
    /// Keys recur across lengths, so they all use the first set. Boards get a set for each length,
    /// which is small enough to stay in the processor's cache.
    seen: Vec<FxHashSet<u64>>,
    round: u64,
}

impl<'a> UniqueSampler<'a> {
    /// Refuses at once what can be told from the numbers alone.
    pub(super) fn new(
        classifier: Classifier<'a>,
        unique: UniqueKey,
        splits: usize,
    ) -> Result<Self> {
        let (lengths, count, by_key) = (
            classifier.request.lengths.clone(),
            classifier.sample.count,
            unique != UniqueKey::Board,
        );
        let variant = &classifier.request.job.engine.variant;
        let (available, what) = if by_key {
            let rings = lengths
                .clone()
                .filter(|&ring| variant.circular && variant.rules.ring_has_move(ring));
            (
                exhaustive::key_count(variant, *lengths.end()).saturating_add(rings.count() as u64),
                if unique == UniqueKey::Game { "games" } else { "keys" },
            )
        } else {
            (
                lengths
                    .clone()
                    .map(|length| 2u64.saturating_pow(length.min(64) as u32))
                    .fold(0, u64::saturating_add),
                "boards",
            )
        };
        // Keys are only a bound on games. Where all keys can be tried, that gives the true number.
        let is_bound = unique == UniqueKey::Game;
        if count > available
            && !(is_bound && exhaustive::can_enumerate(variant, *lengths.end(), true))
        {
            let cause = format!(
                "these lengths have {} {} distinct {what}, fewer than the {} asked for",
                if is_bound { "at most" } else { "only" },
                grouped(available),
                grouped(count)
            );
            return Err(Error::limit(cause).help("lower `count`, or widen `length`"));
        }
        check_memory(count, lengths.start().midpoint(*lengths.end()))?;
        let picked =
            |length: usize| vec![PackedBoards::new(length); splits * classifier.sample.unit()];
        Ok(Self {
            seen: vec![FxHashSet::default(); lengths.clone().count()],
            picked: lengths.map(picked).collect(),
            classifier,
            by_key,
            round: 0,
        })
    }

    /// For each length, its boards in random order.
    pub(super) fn finish(self) -> Vec<PackedBoards> {
        let Self { classifier, picked, .. } = self;
        let join = |(length, picked): (usize, Vec<PackedBoards>)| {
            let mut boards: Vec<_> = picked.iter().flat_map(PackedBoards::iter).collect();
            classifier.sample.stream(DrawPurpose::Order, length, 0).shuffle(&mut boards);
            PackedBoards::joined(length, &boards)
        };
        classifier.request.lengths.clone().zip(picked).map(join).collect()
    }

    /// Draws boards of one length until each class has its `wanted` number, or nothing new is left.
    fn top_up(&mut self, index: usize, length: usize, wanted: &[u64]) -> Result<()> {
        let Self { classifier, by_key, picked, seen, round } = self;
        let (request, picked) = (classifier.request, &mut picked[index]);
        let mut missing: u64 =
            wanted.iter().zip(&*picked).map(|(wanted, boards)| wanted - boards.len()).sum();
        if missing == 0 {
            return Ok(());
        }
        if picked.len() > 1 || *round > 1 {
            // A key may have found its class full, or have been given back. Now it could be picked.
            classifier.seen_keys = FxHashSet::default();
        }
        let seen = &mut seen[if *by_key { 0 } else { index }];
        let all_boards = 2u64.saturating_pow(length.min(64) as u32);
        seen.reserve(if *by_key { 0 } else { missing.min(all_boards) as usize });
        let can_enumerate = classifier.sample.density.allows_every_board()
            && exhaustive::can_enumerate(&request.job.engine.variant, length, *by_key);
        let max_draws = classifier.max_draws(if can_enumerate { 200 } else { 2000 });
        let (mut stream, mut misses) =
            (classifier.sample.stream(DrawPurpose::Unique, length, *round), 0);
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
        classifier.draw(&mut stream, length, |class, board| {
            let (is_taken, wants_more) = offer(class, board);
            misses = if is_taken { 0 } else { misses + 1 };
            wants_more && misses < max_draws
        })?;
        let visit =
            |board: &[u8]| classifier.visit_one(board, |class, board| offer(class, board).1);
        match (can_enumerate && misses > 0, *by_key) {
            (false, _) => Ok(()),
            (true, true) => exhaustive::keys(request, &mut stream, length, visit),
            (true, false) => exhaustive::boards(request, &mut stream, length, visit),
        }
    }

    /// Leaves each split of a length no more than `units`, in whole units, and returns what it has.
    fn trim(&mut self, index: usize, units: &[u64]) -> Vec<u64> {
        let seen = &mut self.seen[if self.by_key { 0 } else { index }];
        let splits = self.picked[index].chunks_mut(self.classifier.sample.unit()).zip(units);
        let trim = |(picked, &units): (&mut [PackedBoards], &u64)| {
            let whole = picked.iter().map(PackedBoards::len).fold(units, u64::min);
            picked.iter_mut().for_each(|boards| boards.give_back_above(whole, seen));
            whole
        };
        splits.map(trim).collect()
    }
}

impl Supply for UniqueSampler<'_> {
    /// Short lengths pick first, since their keys are those of the longer ones too.
    fn provide(&mut self, wanted: &UnitGrid) -> Result<UnitGrid> {
        self.round += 1;
        wanted.iter().enumerate().for_each(|(index, units)| _ = self.trim(index, units));
        let lengths = self.classifier.request.lengths.clone().zip(wanted).enumerate();
        lengths
            .map(|(index, (length, units))| {
                self.top_up(index, length, &self.classifier.per_class(units))
                    .map(|()| self.trim(index, units))
            })
            .collect()
    }
}
