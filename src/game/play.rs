//! Any game, one board at a time. A board is evaluated as a batch of one.

use std::sync::{Arc, Mutex};

use super::{Board, Engine, Evaluator, Grundy, Masks, Move, Needs, Outcome};
use crate::base::{Error, lock};

/// Any octal game, on a row or a ring, in normal or misère play.
///
/// It keeps what it has computed, and its clones share that, across threads too.
///
/// ```
/// use flipgame::{Board, Game, GameOptions};
///
/// let mut options = GameOptions::default();
/// options.rules = "kayles".parse()?;
/// options.misere = true;
/// let game = Game::new(&options);
///
/// let board: Board = "++".parse()?;
/// assert_eq!(game.next_states(&board).len(), 3);
/// assert!(game.outcome(&board)?.is_win());
/// let best = game.best_move(&board)?.unwrap();
/// assert_eq!(game.play(&board, best).unwrap().to_string(), "-+");
/// # Ok::<(), flipgame::Error>(())
/// ```
#[derive(Clone)]
pub struct Game {
    pub(crate) engine: Arc<Engine>,
    /// The workspaces that no call is using.
    #[expect(clippy::vec_box, reason = "a workspace is large, and moves at every call")]
    idle: Arc<Mutex<Vec<Box<Workspace>>>>,
}

/// The memory for one evaluation, which is kept from call to call.
pub(super) struct Workspace {
    pub(super) evaluator: Evaluator,
    pub(super) masks: Masks,
}

impl Game {
    pub(crate) fn with_engine(engine: Arc<Engine>) -> Self {
        Self { engine, idle: Arc::default() }
    }

    /// The moves by start and then by width, each found when it is asked for.
    pub fn moves(&self, board: &Board) -> impl Iterator<Item = Move> + use<> {
        board.moves_in(&self.engine.variant)
    }

    /// How many moves there are.
    pub fn move_count(&self, board: &Board) -> u64 {
        self.ask(board, Needs::NOTHING, |evaluator| evaluator.moves.counts()[0]).unwrap_or_default()
    }

    /// The board after each move.
    pub fn next_states(&self, board: &Board) -> Vec<Board> {
        let moves =
            self.ask(board, Needs::MOVES, |evaluator| evaluator.moves.list(0)).unwrap_or_default();
        moves.into_iter().map(|step| board.after(step)).collect()
    }

    /// The board after a move, or `None` if this game does not allow the move.
    ///
    /// ```
    /// use flipgame::{Board, Game, Move};
    ///
    /// let (game, board) = (Game::default(), "++-+".parse::<Board>()?);
    /// assert_eq!(game.play(&board, Move::new(0, 2)), Some("---+".parse()?));
    /// assert_eq!(game.play(&board, Move::new(3, 2)), None); // only a ring wraps round
    /// # Ok::<(), flipgame::Error>(())
    /// ```
    pub fn play(&self, board: &Board, step: Move) -> Option<Board> {
        let is_legal =
            self.ask(board, Needs::MOVES, |evaluator| evaluator.moves.contains(0, step)).ok()?;
        is_legal.then(|| board.after(step))
    }

    /// Whether the player to move wins. This and the methods below fail only past a limit.
    pub fn outcome(&self, board: &Board) -> Result<Outcome, Error> {
        self.ask(board, Needs::OUTCOME, |evaluator| Outcome::from_win(evaluator.values[0] != 0))
    }

    /// The Grundy value, which is 0 when the player to move loses. In misère play a board without
    /// moves has the value 1.
    pub fn grundy(&self, board: &Board) -> Result<Grundy, Error> {
        self.ask(board, Needs::GRUNDY, |evaluator| Grundy(evaluator.values[0] as u32))
    }

    /// The moves that leave the other player a lost board.
    ///
    /// ```
    /// use flipgame::{Game, Move};
    ///
    /// assert_eq!(Game::default().winning_moves(&"++++".parse()?)?, [Move::new(1, 2)]);
    /// # Ok::<(), flipgame::Error>(())
    /// ```
    pub fn winning_moves(&self, board: &Board) -> Result<Vec<Move>, Error> {
        self.ask(board, Needs::WINNING_MOVES, |evaluator| evaluator.winning_moves.list(0))
    }

    /// The number of moves in the game when the winner hurries and the loser delays.
    pub fn remoteness(&self, board: &Board) -> Result<u32, Error> {
        self.ask(board, Needs::REMOTENESS, |evaluator| evaluator.remoteness()[0] as u32)
    }

    /// The leftmost move of such a game, if there is any move.
    pub fn best_move(&self, board: &Board) -> Result<Option<Move>, Error> {
        self.ask(board, Needs::BEST_MOVE, |evaluator| evaluator.best_moves.first(0))
    }

    pub(crate) fn ask<T>(
        &self,
        board: &Board,
        needs: Needs,
        read: impl FnOnce(&Evaluator) -> T,
    ) -> Result<T, Error> {
        let mut workspace = self.take_workspace();
        let Workspace { evaluator, masks } = &mut *workspace;
        board.load(masks, self.engine.variant.circular);
        let answer = evaluator.evaluate_one(masks, needs).map(|()| read(evaluator));
        self.give_back(workspace);
        answer
    }

    pub(super) fn take_workspace(&self) -> Box<Workspace> {
        let idle = lock(&self.idle).pop();
        idle.unwrap_or_else(|| {
            Box::new(Workspace { evaluator: Evaluator::new(&self.engine), masks: Masks::default() })
        })
    }

    pub(super) fn give_back(&self, workspace: Box<Workspace>) {
        lock(&self.idle).push(workspace);
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Game({})", self.engine.variant)
    }
}
