//! Follows one game, and judges each move.

use std::sync::Arc;

use crate::base::{Error, Result};
use crate::game::quotient::{Effort, RunProduct};
use crate::game::values::RunValues;
use crate::game::{Board, Engine, Evaluator, Game, Masks, MinusCells, Move, Needs, Rules, Symbols};
use crate::jobs::legal_moves::LegalMoves;
use crate::jobs::verdict::Verdict;

/// The verdict on each move of a game, as [`replay`](super::replay) gives it. An illegal move is
/// the last.
///
/// ```
/// use flipgame::{Game, Move, jobs::{Verdict, verdicts}};
///
/// let found = verdicts(&Game::default(), &"++++".parse()?, &[Move::new(0, 2), Move::new(2, 2)])?;
/// assert_eq!(found, [Verdict::Blunder, Verdict::Winning]);
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn verdicts(game: &Game, board: &Board, moves: &[Move]) -> Result<Vec<Verdict>, Error> {
    let mut state = GameState::new(&game.engine, Symbols::default(), Needs::OUTCOME);
    game.ask(board, Needs::OUTCOME, |evaluator| state.start(board.as_bytes(), evaluator, 0))??;
    let mut verdicts = Vec::new();
    for &step in moves {
        if !state.allows(step) {
            verdicts.push(Verdict::Illegal);
            break;
        }
        verdicts.push(state.play(step)?);
    }
    Ok(verdicts)
}

pub(crate) struct GameState {
    engine: Arc<Engine>,
    symbols: Symbols,
    cells: Vec<u8>,
    /// The same cells, in which the ends of a run are quick to find.
    minus_cells: MinusCells,
    is_full_ring: bool,
    /// It is 0 if the player to move loses. Where runs have values, it is the board's Grundy value.
    value: u64,
    run_values: RunValues,
    /// The runs of the board in the misère quotient, if the game has one.
    product: Option<RunProduct>,
    /// Evaluates a board in full, where neither values nor the quotient tell its outcome.
    evaluator: Evaluator,
    /// What the job will ask about each board of a game.
    needs: Needs,
    /// Whether a later board of this game may be past the search limit.
    may_be_refused: bool,
    masks: Masks,
}

impl Clone for GameState {
    fn clone(&self) -> Self {
        Self::new(&self.engine, self.symbols, self.needs)
    }
}

impl GameState {
    pub(crate) fn new(engine: &Arc<Engine>, symbols: Symbols, needs: Needs) -> Self {
        let evaluator = Evaluator::new(engine);
        Self {
            engine: engine.clone(),
            symbols,
            cells: Vec::new(),
            minus_cells: MinusCells::default(),
            is_full_ring: false,
            value: 0,
            run_values: RunValues::default(),
            product: None,
            evaluator,
            needs,
            may_be_refused: false,
            masks: Masks::default(),
        }
    }

    /// Begins a game on `board`, whose outcome `evaluator` holds in the row `row`.
    pub(crate) fn start(&mut self, board: &[u8], evaluator: &Evaluator, row: usize) -> Result<()> {
        self.cells.clear();
        self.cells.extend_from_slice(board);
        self.minus_cells.load(board, self.symbols.plus);
        self.value = evaluator.values[row];
        self.may_be_refused = evaluator.needed_proof(row);
        self.evaluator.set_limited(self.may_be_refused);
        self.is_full_ring = self.engine.variant.circular && !board.contains(&self.symbols.minus);
        if self.engine.uses_values() && !self.run_values.covers(board.len()) {
            self.load_masks();
            let longest = self.masks.runs(0).max().unwrap_or(0);
            self.run_values = self.engine.values(longest.max(128))?;
        }
        if self.engine.uses_theory && self.engine.variant.misere {
            self.load_product()?;
        }
        Ok(())
    }

    fn load_product(&mut self) -> Result<()> {
        self.load_masks();
        let longest = self.masks.runs(0).max().unwrap_or(0);
        let mut product = match self.product.take() {
            Some(product) if longest < product.reach() => product,
            _ => RunProduct::new(self.engine.quotient(false, longest, Effort::QUICK)?),
        };
        product.clear();
        self.masks.runs(0).for_each(|run| product.add(run));
        self.product = Some(product);
        Ok(())
    }

    fn load_masks(&mut self) {
        let board = std::iter::once(0..self.cells.len());
        self.masks.load(&self.cells, board, self.symbols, self.engine.variant.circular);
    }

    /// On a ring, the cells are numbered on past its end.
    fn is_plus(&self, cell: usize) -> bool {
        let len = self.cells.len();
        let cell = if self.engine.variant.circular && cell >= len { cell % len } else { cell };
        self.cells.get(cell) == Some(&self.symbols.plus)
    }

    /// Makes a legal move, and judges it.
    pub(crate) fn play(&mut self, step: Move) -> Result<Verdict> {
        let (len, could_win) = (self.cells.len(), self.value != 0);
        step.flip(&mut self.cells, len, self.symbols.minus);
        for cell in step.start..step.start + step.width {
            self.minus_cells.insert(if cell < len { cell } else { cell - len });
        }
        let was_full_ring = std::mem::take(&mut self.is_full_ring);
        let (left, right) =
            if was_full_ring { (0, len - step.width) } else { self.pieces_beside(step) };
        let run = left + step.width + right;
        if self.engine.uses_values() {
            let other_runs = if was_full_ring { 0 } else { self.value ^ self.value_of(run) };
            self.value = other_runs ^ self.value_of(left) ^ self.value_of(right);
        } else {
            self.value = self.outcome_after(run, [left, right])?;
        }
        Ok(Verdict::of_legal_move(self.value == 0, could_win))
    }

    /// The board's value once a run has become two pieces, in a game whose runs have no values.
    #[inline(never)]
    fn outcome_after(&mut self, run: usize, pieces: [usize; 2]) -> Result<u64> {
        if let Some(product) = &mut self.product {
            product.remove(run);
            pieces.into_iter().for_each(|piece| product.add(piece));
            if let Some(value) = product.value() {
                return Ok(value.into());
            }
        }
        self.load_masks();
        // A refusal has to show now, while the game can still become a bad row.
        let later_needs = (self.needs & Needs::WINNING_MOVES).when(self.may_be_refused);
        self.evaluator.evaluate_one(&self.masks, Needs::OUTCOME | later_needs)?;
        Ok(self.evaluator.values[0])
    }

    fn value_of(&self, run: usize) -> u64 {
        self.run_values.of_run(run).get().into()
    }

    /// The lengths of the runs on the two sides of a move that has been made.
    fn pieces_beside(&self, step: Move) -> (usize, usize) {
        let (bits, len) = (&self.minus_cells, self.cells.len());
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

impl LegalMoves for GameState {
    fn cells(&self) -> &[u8] {
        &self.cells
    }

    fn symbols(&self) -> Symbols {
        self.symbols
    }

    fn rules(&self) -> &Rules {
        &self.engine.variant.rules
    }

    #[inline]
    fn allows(&self, Move { start, width, .. }: Move) -> bool {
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

    fn has_move(&mut self) -> bool {
        self.load_masks();
        let rules = &self.engine.variant.rules;
        if self.is_full_ring {
            rules.ring_has_move(self.cells.len())
        } else {
            self.masks.runs(0).any(|run| rules.has_move(run))
        }
    }
}
