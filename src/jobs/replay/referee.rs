//! Follows one game, and judges each move.

use std::sync::Arc;

use crate::base::{Error, Result};
use crate::game::values::RunValues;
use crate::game::{Board, CellBits, Engine, Evaluator, Game, Masks, Move, Needs, Symbols};
use crate::jobs::answer::{Answer, flipped};
use crate::jobs::verdict::Verdict;

/// The verdict on each move of a game, as [`replay`](super::replay) gives it. An illegal move is the last.
///
/// ```
/// use flipgame::{Game, Move, jobs::{Verdict, verdicts}};
///
/// let found = verdicts(&Game::default(), &"++++".parse()?, &[Move::new(0, 2), Move::new(2, 2)])?;
/// assert_eq!(found, [Verdict::Blunder, Verdict::Winning]);
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn verdicts(game: &Game, board: &Board, moves: &[Move]) -> Result<Vec<Verdict>, Error> {
    let mut referee = Referee::new(&game.engine, Symbols::default());
    referee.start(board.as_bytes(), game.ask(board, Needs::OUTCOME, |found| found.values[0])?)?;
    let mut verdicts = Vec::new();
    for &step in moves {
        if !referee.allows(step) {
            verdicts.push(Verdict::Illegal);
            break;
        }
        verdicts.push(referee.play(step)?);
    }
    Ok(verdicts)
}

pub(crate) struct Referee {
    engine: Arc<Engine>,
    symbols: Symbols,
    pub(crate) cells: Vec<u8>,
    /// The same cells, in which the ends of a run are quick to find.
    bits: CellBits,
    is_full_ring: bool,
    /// It is 0 if the player to move loses. Where runs have values, it is the board's Grundy value.
    value: u64,
    run_values: RunValues,
    /// For a game whose runs have no values, each board is evaluated in full.
    evaluator: Evaluator,
    masks: Masks,
}

impl Clone for Referee {
    fn clone(&self) -> Self {
        Self::new(&self.engine, self.symbols)
    }
}

impl Referee {
    pub(crate) fn new(engine: &Arc<Engine>, symbols: Symbols) -> Self {
        let evaluator = Evaluator::without_search_limit(engine);
        Self {
            engine: engine.clone(),
            symbols,
            cells: Vec::new(),
            bits: CellBits::default(),
            is_full_ring: false,
            value: 0,
            run_values: RunValues::default(),
            evaluator,
            masks: Masks::default(),
        }
    }

    /// `value` is what an evaluator has found for the board's outcome.
    pub(crate) fn start(&mut self, board: &[u8], value: u64) -> Result<()> {
        self.cells.clear();
        self.cells.extend_from_slice(board);
        self.bits.load(board, self.symbols.plus);
        self.value = value;
        self.is_full_ring = self.engine.variant.circular && !board.contains(&self.symbols.minus);
        if self.engine.uses_values() && !self.run_values.covers(board.len()) {
            self.load_masks();
            let longest = self.masks.runs(0).max().unwrap_or(0);
            self.run_values = self.engine.values(longest.max(128))?;
        }
        Ok(())
    }

    fn load_masks(&mut self) {
        let board = std::iter::once(0..self.cells.len());
        self.masks.load(&self.cells, board, self.symbols, self.engine.variant.circular);
    }

    pub(crate) fn has_move(&mut self) -> bool {
        self.load_masks();
        let rules = &self.engine.variant.rules;
        match self.is_full_ring {
            true => rules.ring_splits(self.cells.len()).next().is_some(),
            false => self.masks.runs(0).any(|run| rules.has_move(run)),
        }
    }

    /// On a ring, the cells are numbered on past its end.
    fn is_plus(&self, cell: usize) -> bool {
        let len = self.cells.len();
        let cell = if self.engine.variant.circular && cell >= len { cell % len } else { cell };
        self.cells.get(cell) == Some(&self.symbols.plus)
    }

    #[inline]
    pub(crate) fn allows(&self, Move { start, width, .. }: Move) -> bool {
        let (len, variant) = (self.cells.len(), &self.engine.variant);
        let Some(flip) = variant.rules.flips().iter().find(|flip| flip.width == width) else {
            return false;
        };
        if start >= len || width > len || !(start..start + width).all(|cell| self.is_plus(cell)) {
            return false;
        }
        if self.is_full_ring {
            // Flipping the whole ring is one move, which starts at 0.
            return flip.fits(0, len - width) && (width < len || start == 0);
        }
        let before = if start > 0 {
            start - 1
        } else if variant.circular {
            len - 1
        } else {
            len
        };
        flip.fits(self.is_plus(before).into(), self.is_plus(start + width).into())
    }

    /// The legal move that an answer names, or the verdict on one that names none.
    pub(crate) fn move_named(
        &mut self,
        answer: Option<Answer>,
        index_base: u8,
    ) -> Result<Move, Verdict> {
        let step = match answer.ok_or(Verdict::Unreadable)? {
            Answer::Board(next) => flipped(&self.cells, &next, self.symbols),
            Answer::Start(start, width) => return self.move_at(start, width, index_base),
            Answer::NoMove if !self.has_move() => return Err(Verdict::NoMove),
            _ => None,
        };
        step.filter(|&step| self.allows(step)).ok_or(Verdict::Illegal)
    }

    /// As `move_named`, for a start. Without a width, only one move may start there.
    #[inline(always)]
    pub(crate) fn move_at(
        &self,
        start: i64,
        width: Option<i64>,
        index_base: u8,
    ) -> Result<Move, Verdict> {
        let start = usize::try_from(start.saturating_sub(index_base.into()))
            .map_err(|_| Verdict::Illegal)?;
        let mut found = None;
        for flip in self.engine.variant.rules.flips() {
            let step = Move::new(start, flip.width);
            let is_named = width.is_none_or(|width| width == flip.width as i64);
            if is_named && self.allows(step) {
                if found.is_some() {
                    return Err(Verdict::Unreadable);
                }
                found = Some(step);
            }
        }
        found.ok_or(Verdict::Illegal)
    }

    /// Makes a legal move, and judges it.
    pub(crate) fn play(&mut self, step: Move) -> Result<Verdict> {
        let (len, could_win) = (self.cells.len(), self.value != 0);
        step.flip(&mut self.cells, len, self.symbols.minus);
        self.bits.turn_over(step.start, step.width);
        if !self.engine.uses_values() {
            self.load_masks();
            self.evaluator.evaluate_one(&self.masks, Needs::OUTCOME)?;
            self.value = self.evaluator.values[0];
        } else if self.is_full_ring {
            self.value = self.value_of(len - step.width);
        } else {
            let (left, right) = self.pieces_beside(step);
            let run = left + step.width + right;
            self.value ^= self.value_of(run) ^ self.value_of(left) ^ self.value_of(right);
        }
        self.is_full_ring = false;
        Ok(match (self.value == 0, could_win) {
            (true, _) => Verdict::Winning,
            (false, true) => Verdict::Blunder,
            (false, false) => Verdict::ForcedLoss,
        })
    }

    fn value_of(&self, run: usize) -> u64 {
        self.run_values.of_run(run).get().into()
    }

    /// The lengths of the runs on the two sides of a move that has been made.
    fn pieces_beside(&self, step: Move) -> (usize, usize) {
        let (bits, len) = (&self.bits, self.cells.len());
        let end = step.start + step.width;
        let end = if end > len { end - len } else { end };
        let (mut left, mut right) = (bits.plus_before(step.start), bits.plus_from(end));
        if self.engine.variant.circular && left == step.start {
            left += bits.plus_before(len);
        }
        if self.engine.variant.circular && end + right == len {
            right += bits.plus_from(0);
        }
        (left, right)
    }
}
