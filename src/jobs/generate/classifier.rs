//! Sorts boards into the classes that quotas are set for: by split, and if balanced by outcome.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::quota::{Supply, UnitGrid};
use super::random::{DrawPurpose, RandomCells};
use super::request::{GenerateRequest, RandomBoards};
use crate::base::{Buffer, Error, Result, mix};
use crate::batch::SplitBy;
use crate::batch::{BATCH_ROWS, Batch};
use crate::game::{Evaluator, Needs, words_of};
use crate::pipeline::evaluate::unique_key::UniqueKey;

/// A length has boards of a class if a trial draws this many. A rarer class would take too long to
/// fill.
const TRIAL_HITS: u64 = 4;

/// No more keys than this are remembered, at about 15 bytes each.
const MAX_SEEN_KEYS: usize = 10_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Class {
    /// The classes of one split have consecutive indices.
    pub(super) index: usize,
    /// A hash of whatever `unique` forbids repeating: the board, its key or its game key.
    pub(super) fingerprint: u64,
}

pub(super) struct Classifier<'a> {
    pub(super) request: &'a GenerateRequest<'a>,
    pub(super) sample: &'a RandomBoards,
    batch: Batch,
    evaluator: &'a mut Evaluator,
    /// Under `unique` by key or game: the codes of the keys that were passed to `visit`. A further
    /// board with such a key cannot be picked, so it is passed without a class, and not evaluated.
    pub(super) seen_keys: FxHashSet<u64>,
}

impl<'a> Classifier<'a> {
    pub(super) fn new(
        request: &'a GenerateRequest,
        sample: &'a RandomBoards,
        evaluator: &'a mut Evaluator,
    ) -> Self {
        Self { request, sample, batch: request.batch(), evaluator, seen_keys: FxHashSet::default() }
    }

    /// Calls `visit` with each board in the batch's text, and with its class unless it is excluded,
    /// for as long as `visit` returns true. Returns whether it still does.
    fn visit_all(
        &mut self,
        length: usize,
        mut visit: impl FnMut(Option<Class>, &[u8]) -> bool,
    ) -> Result<bool> {
        let (request, boards) = (self.request, self.batch.text.len() / length);
        request.job.engine.interrupt.check()?;
        let splits_by_board = request.splits.is_some_and(|splits| splits.by == SplitBy::Board);
        if !matches!(request.unique, Some(UniqueKey::Key | UniqueKey::Game)) || splits_by_board {
            return self.evaluate_and_visit(length, 0..boards, visit);
        }
        // Once the common keys are taken, nearly every draw repeats one, and needs no evaluation.
        for first in (0..boards).step_by(BATCH_ROWS) {
            self.batch.fill_with_boards(length, first, BATCH_ROWS.min(boards - first));
            self.batch.load_masks();
            let codes = self.evaluator.key_codes(&self.batch.masks);
            // The look-ups get a loop of their own, in which their cache misses overlap.
            let is_seen =
                |code: &Option<u64>| code.is_some_and(|code| self.seen_keys.contains(&code));
            let repeats: Vec<_> = codes.iter().map(is_seen).collect();
            for (board, (code, is_repeat)) in (first..).zip(codes.into_iter().zip(repeats)) {
                let wants_more = if is_repeat {
                    visit(None, &self.batch.text[board * length..][..length])
                } else {
                    self.seen_keys.extend(code.filter(|_| self.seen_keys.len() < MAX_SEEN_KEYS));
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
        let request = self.request;
        if request.unique == Some(UniqueKey::Board) && !request.needs_classifier(self.sample) {
            // There is one class, and no board needs to be evaluated.
            let class = |board| Class { index: 0, fingerprint: hash_of_cells(board, request) };
            return Ok(self
                .batch
                .text
                .chunks(length)
                .all(|board| visit(Some(class(board)), board)));
        }
        for first in boards.clone().step_by(BATCH_ROWS) {
            let refusal = self.evaluate(length, first, BATCH_ROWS.min(boards.end - first))?;
            let splits = request.splits.map(|splits| splits.indices(&self.batch, self.evaluator));
            let cells = self.batch.text[first * length..].chunks(length);
            for (row, (key, board)) in self.evaluator.keys().zip(cells).enumerate() {
                let split = splits.as_ref().map_or(0, |splits| splits[row] as usize);
                let is_win = self.sample.balance && self.evaluator.values[row] != 0;
                let index = split * self.sample.unit() + usize::from(is_win);
                let fingerprint = match request.unique {
                    None => 0,
                    Some(UniqueKey::Board) => hash_of_cells(board, request),
                    Some(UniqueKey::Key) => mix(key.hash),
                    Some(UniqueKey::Game) => mix(key.game_hash),
                };
                let is_excluded = request.excludes(key.game_hash);
                let class = if is_excluded { None } else { Some(Class { index, fingerprint }) };
                if !visit(class, board) {
                    return Ok(false);
                }
            }
            // A board past a limit is an error only if all boards before it were wanted.
            if let Some(error) = refusal {
                return Err(error);
            }
        }
        Ok(true)
    }

    /// Evaluates `count` boards from `first` on. If one is past a limit, it evaluates only those
    /// before it, and returns that board's error.
    fn evaluate(&mut self, length: usize, first: usize, mut count: usize) -> Result<Option<Error>> {
        let needs = self.request.needs() | Needs::OUTCOME.when(self.sample.balance);
        let mut refusal = None;
        loop {
            self.batch.fill_with_boards(length, first, count);
            self.batch.load_masks();
            let refusals = self.evaluator.evaluate(&self.batch.masks, needs)?;
            let Some((row, error)) = refusals.into_iter().next() else { return Ok(refusal) };
            count = row;
            refusal = Some(error);
        }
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
    pub(super) fn max_draws(&self, base: u64) -> u64 {
        let smallest_share = self.request.splits.map_or(1.0, |splits| splits.smallest_share());
        base.max((200.0 / smallest_share) as u64).min(1 << 22)
    }

    /// Calls `visit` with random boards for as long as it returns true.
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
    fn fillable_splits(&mut self, length: usize, wanted: &[u64]) -> Result<Vec<bool>> {
        let mut missing = self.per_class(wanted);
        for hits in missing.iter_mut().filter(|boards| **boards > 0) {
            *hits = TRIAL_HITS;
        }
        // Long boards are costly to draw, and short ones are so few that fewer draws meet them all.
        let affordable = ((1 << 24) / length as u64).clamp(200, 1 << 16);
        let mut draws = self.max_draws(affordable.min(64 << length.min(16)));
        let mut stream = self.sample.stream(DrawPurpose::Trial, length, 0);
        self.draw(&mut stream, length, |class, _| {
            if let Some(class) = class {
                missing[class.index] = missing[class.index].saturating_sub(1);
            }
            draws -= 1;
            draws > 0 && missing.iter().any(|&hits| hits > 0)
        })?;
        let by_split = missing.chunks(self.sample.unit());
        Ok(by_split.map(|classes| classes.iter().all(|&hits| hits == 0)).collect())
    }
}

fn hash_of_cells(board: &[u8], request: &GenerateRequest) -> u64 {
    let words = words_of(board, request.symbols.plus);
    words.fold(mix(board.len() as u64), |hash, word| mix(hash ^ word))
}

/// With repeats allowed, a class that occurs at all can fill any quota.
impl Supply for Classifier<'_> {
    fn provide(&mut self, wanted: &UnitGrid) -> Result<UnitGrid> {
        let mut provided = wanted.clone();
        if !self.request.needs_classifier(self.sample) {
            return Ok(provided);
        }
        for (length, by_split) in self.request.lengths.clone().zip(&mut provided) {
            if by_split.iter().all(|&units| units == 0) {
                continue;
            }
            let can_fill = self.fillable_splits(length, by_split)?;
            for (units, can_fill) in by_split.iter_mut().zip(can_fill) {
                if !can_fill {
                    *units = 0;
                }
            }
        }
        Ok(provided)
    }
}
