//! Sorts boards into the classes that quotas are set for: by split, and if balanced by outcome.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::quota::{Supply, UnitGrid};
use super::random::{DrawPurpose, RandomCells};
use super::request::{Generation, RandomBoards};
use crate::base::{Buffer, Result, mix};
use crate::batch::SplitBy;
use crate::batch::{BATCH_ROWS, Batch};
use crate::game::{Evaluator, Needs, words_of};
use crate::jobs::sameness::Unique;

/// A length has boards of a class if a trial draws this many. A rarer class would take too long to
/// fill.
const TRIAL_HITS: u64 = 4;

/// No more keys than this are remembered, at about 15 bytes each.
const MAX_SHOWN_KEYS: usize = 10_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Class {
    /// The classes of one split stand side by side.
    pub(super) index: usize,
    /// A hash of whatever `unique` forbids repeating: the board, its key or its game key.
    pub(super) fingerprint: u64,
}

pub(super) struct Sieve<'a> {
    pub(super) request: &'a Generation<'a>,
    pub(super) sample: &'a RandomBoards,
    batch: Batch,
    evaluator: &'a mut Evaluator,
    /// Under `unique` by key or game: the codes of the keys that `visit` has been shown. A further
    /// board with such a key cannot be picked, so it is shown without a class, and not evaluated.
    pub(super) shown_keys: FxHashSet<u64>,
}

impl<'a> Sieve<'a> {
    pub(super) fn new(
        request: &'a Generation,
        sample: &'a RandomBoards,
        evaluator: &'a mut Evaluator,
    ) -> Self {
        Self {
            request,
            sample,
            batch: request.batch(),
            evaluator,
            shown_keys: FxHashSet::default(),
        }
    }

    /// Shows each board in the batch's text to `visit`, with its class unless it is excluded, for as
    /// long as that returns true. Returns whether it still does.
    fn visit_all(
        &mut self,
        length: usize,
        mut visit: impl FnMut(Option<Class>, &[u8]) -> bool,
    ) -> Result<bool> {
        let (request, boards) = (self.request, self.batch.text.len() / length);
        request.job.engine.interrupt.check()?;
        let splits_by_board = request.splits.is_some_and(|splits| splits.by == SplitBy::Board);
        if !matches!(request.unique, Some(Unique::Key | Unique::Game)) || splits_by_board {
            return self.evaluate_and_visit(length, 0..boards, visit);
        }
        // Once the common keys are taken, nearly every draw repeats one, and needs no evaluation.
        for first in (0..boards).step_by(BATCH_ROWS) {
            self.batch.fill_with_boards(length, first, BATCH_ROWS.min(boards - first));
            self.batch.load_masks();
            let codes = self.evaluator.key_codes(&self.batch.masks);
            // The look-ups get a loop of their own, in which their cache misses overlap.
            let is_shown =
                |code: &Option<u64>| code.is_some_and(|code| self.shown_keys.contains(&code));
            let repeats: Vec<_> = codes.iter().map(is_shown).collect();
            for (board, (code, is_repeat)) in (first..).zip(codes.into_iter().zip(repeats)) {
                let wants_more = if is_repeat {
                    visit(None, &self.batch.text[board * length..][..length])
                } else {
                    self.shown_keys.extend(code.filter(|_| self.shown_keys.len() < MAX_SHOWN_KEYS));
                    self.evaluate_and_visit(length, board..board + 1, &mut visit)?
                };
                if !wants_more {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// As `visit_all`, for some of the boards.
    fn evaluate_and_visit(
        &mut self,
        length: usize,
        boards: Range<usize>,
        mut visit: impl FnMut(Option<Class>, &[u8]) -> bool,
    ) -> Result<bool> {
        let Self { request, sample, batch, evaluator, .. } = self;
        let needs = request.needs() | Needs::OUTCOME.when(sample.balance);
        let of_cells = |board: &[u8]| {
            let words = words_of(board, request.symbols.plus);
            words.fold(mix(length as u64), |fingerprint, word| mix(fingerprint ^ word))
        };
        if request.unique == Some(Unique::Board) && !request.sieves(sample) {
            // There is one class, and no board needs to be evaluated.
            let class = |board| Some(Class { index: 0, fingerprint: of_cells(board) });
            return Ok(batch.text.chunks(length).all(|board| visit(class(board), board)));
        }
        for first in boards.clone().step_by(BATCH_ROWS) {
            let mut count = BATCH_ROWS.min(boards.end - first);
            // A board past a limit counts only if it is reached.
            let mut refusal = None;
            while let Some((row, error)) = {
                batch.fill_with_boards(length, first, count);
                batch.load_masks();
                evaluator.evaluate(&batch.masks, needs)?.into_iter().next()
            } {
                (count, refusal) = (row, Some(error));
            }
            let splits = request.splits.map(|splits| splits.indices(batch, evaluator));
            for ((row, key), board) in
                evaluator.keys().enumerate().zip(batch.text[first * length..].chunks(length))
            {
                let split = splits.as_ref().map_or(0, |splits| splits[row] as usize);
                let index = split * sample.unit()
                    + usize::from(sample.balance && evaluator.values[row] != 0);
                let fingerprint = match request.unique {
                    None => 0,
                    Some(Unique::Board) => of_cells(board),
                    Some(Unique::Key) => mix(key.hash),
                    Some(Unique::Game) => mix(key.game_hash),
                };
                if !visit(
                    (!request.excludes(key.game_hash)).then_some(Class { index, fingerprint }),
                    board,
                ) {
                    return Ok(false);
                }
            }
            refusal.map_or(Ok(()), Err)?;
        }
        Ok(true)
    }

    pub(super) fn visit_one(
        &mut self,
        board: &[u8],
        visit: impl FnMut(Option<Class>, &[u8]) -> bool,
    ) -> Result<bool> {
        self.batch.text.truncate(0);
        self.batch.text.append(board);
        self.visit_all(board.len(), visit)
    }

    /// The boards of each class in so many units of each split.
    pub(super) fn per_class(&self, units: &[u64]) -> Vec<u64> {
        units.iter().flat_map(|&units| std::iter::repeat_n(units, self.sample.unit())).collect()
    }

    /// How many draws to allow where `base` would do for splits of ordinary size.
    pub(super) fn patience(&self, base: u64) -> u64 {
        let smallest_share = self.request.splits.map_or(1.0, |splits| splits.smallest_share());
        base.max((200.0 / smallest_share) as u64).min(1 << 22)
    }

    /// Shows random boards to `visit` for as long as it returns true.
    pub(super) fn draw(
        &mut self,
        stream: &mut RandomCells,
        length: usize,
        mut visit: impl FnMut(Option<Class>, &[u8]) -> bool,
    ) -> Result<()> {
        loop {
            self.batch.text.truncate(0);
            self.request.bits_to_cells.append(
                (1024 / length).max(1) * length,
                || stream.cells(),
                &mut self.batch.text,
            );
            if !self.visit_all(length, &mut visit)? {
                return Ok(());
            }
        }
    }

    /// Appends random boards to `cells` until each split has its `units`.
    pub(super) fn fill(
        &mut self,
        stream: &mut RandomCells,
        length: usize,
        units: &[u64],
        cells: &mut Buffer,
    ) -> Result<()> {
        let mut missing = self.per_class(units);
        let mut total: u64 = missing.iter().sum();
        if total == 0 {
            return Ok(());
        }
        self.draw(stream, length, |class, board| {
            if let Some(missing @ 1..) = class.map(|class| &mut missing[class.index]) {
                (*missing, total) = (*missing - 1, total - 1);
                cells.append(board);
            }
            total > 0
        })
    }

    /// Whether each of the `wanted` splits can be filled at this length.
    fn try_out(&mut self, length: usize, wanted: &[u64]) -> Result<Vec<bool>> {
        let mut missing: Vec<_> = self
            .per_class(wanted)
            .iter()
            .map(|&boards| if boards > 0 { TRIAL_HITS } else { 0 })
            .collect();
        // Short boards are few and long ones costly.
        let mut draws = self
            .patience(((1 << 24) / length as u64).clamp(200, 1 << 16).min(64 << length.min(16)));
        self.draw(&mut self.sample.stream(DrawPurpose::Trial, length, 0), length, |class, _| {
            class
                .into_iter()
                .for_each(|class| missing[class.index] = missing[class.index].saturating_sub(1));
            draws -= 1;
            draws > 0 && missing.iter().any(|&hits| hits > 0)
        })?;
        Ok(missing
            .chunks(self.sample.unit())
            .map(|classes| classes.iter().all(|&hits| hits == 0))
            .collect())
    }
}

/// With repeats allowed, a class that occurs at all can fill any quota.
impl Supply for Sieve<'_> {
    fn provide(&mut self, wanted: &UnitGrid) -> Result<UnitGrid> {
        let mut provided = wanted.clone();
        if !self.request.sieves(self.sample) {
            return Ok(provided);
        }
        for (length, units) in self
            .request
            .lengths
            .clone()
            .zip(&mut provided)
            .filter(|(_, units)| units.iter().any(|&units| units > 0))
        {
            for (is_there, units) in self.try_out(length, units)?.into_iter().zip(units) {
                *units *= u64::from(is_there);
            }
        }
        Ok(provided)
    }
}
