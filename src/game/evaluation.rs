//! Many boards at once, given as 0 and 1, for programs that feed a network or step environments.

use std::ops::Range;

use super::play::{Game, Workspace};
use super::{Grundy, Move, Needs, Outcome, Symbols};
use crate::base::Error;

/// How much [`Game::evaluate`] works out. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// The legal moves.
    Moves,
    /// Who wins, and by which moves.
    WinningMoves,
    /// The Grundy values.
    Grundy,
}

/// The results for some boards, each known by its index. A method gives `None`, or no moves, for
/// what the [`Detail`] did not include.
pub struct Evaluation {
    game: Game,
    /// `None` only while it goes back to the game.
    workspace: Option<Box<Workspace>>,
    detail: Detail,
}

impl Game {
    /// Evaluates each of `boards`, which are ranges of `cells`. A cell is 1 for `+` and 0 for `-`.
    ///
    /// ```
    /// use flipgame::{Detail, Game, Move};
    ///
    /// let cells = [1, 1, 1, 1, /* the second board */ 1, 0];
    /// let found = Game::default().evaluate(&cells, &[0..4, 4..6], Detail::WinningMoves)?;
    /// assert_eq!((found.move_count(0), found.move_count(1)), (3, 0));
    /// found.for_each_winning_move(0, |step| assert_eq!(step, Move::new(1, 2)));
    /// # Ok::<(), flipgame::Error>(())
    /// ```
    pub fn evaluate(
        &self,
        cells: &[u8],
        boards: &[Range<usize>],
        detail: Detail,
    ) -> Result<Evaluation, Error> {
        let mut workspace = self.take_workspace();
        let are_inside =
            boards.iter().all(|board| board.start <= board.end && board.end <= cells.len());
        let (symbols, circular) = (Symbols { plus: 1, minus: 0 }, self.engine.variant.circular);
        if !(are_inside && workspace.masks.load(cells, boards.iter().cloned(), symbols, circular)) {
            return Err(Error::usage("each board must have 1 to 10,000,000 cells, each 0 or 1"));
        }
        let needs = match detail {
            Detail::Moves => Needs::MOVES,
            Detail::WinningMoves => Needs::WINNING_MOVES,
            Detail::Grundy => Needs::WINNING_MOVES | Needs::GRUNDY,
        };
        if !boards.is_empty() {
            workspace.evaluator.evaluate_one(&workspace.masks, needs)?;
        }
        Ok(Evaluation { game: self.clone(), workspace: Some(workspace), detail })
    }
}

impl Evaluation {
    #[inline]
    fn evaluator(&self) -> &super::Evaluator {
        &self.workspace.as_ref().expect("it is there until the drop").evaluator
    }

    /// The number of legal moves on a board.
    #[inline]
    pub fn move_count(&self, board: usize) -> u64 {
        self.evaluator().moves.counts()[board]
    }

    /// Calls `each` with a board's legal moves, by start and then by width.
    #[inline]
    pub fn for_each_move(&self, board: usize, each: impl FnMut(Move)) {
        self.evaluator().moves.for_each(board, each);
    }

    /// Calls `each` with a board's winning moves.
    #[inline]
    pub fn for_each_winning_move(&self, board: usize, each: impl FnMut(Move)) {
        if self.detail != Detail::Moves {
            self.evaluator().winning_moves.for_each(board, each);
        }
    }

    /// Whether the player to move wins a board.
    pub fn outcome(&self, board: usize) -> Option<Outcome> {
        (self.detail != Detail::Moves)
            .then(|| Outcome::from_win(self.evaluator().values[board] != 0))
    }

    /// A board's Grundy value.
    pub fn grundy(&self, board: usize) -> Option<Grundy> {
        (self.detail == Detail::Grundy).then(|| Grundy(self.evaluator().values[board] as u32))
    }
}

impl Drop for Evaluation {
    fn drop(&mut self) {
        self.workspace.take().into_iter().for_each(|workspace| self.game.give_back(workspace));
    }
}
