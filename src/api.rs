//! The library's way in: other games than the default, and whole batches.

use std::io::{Read, Write};
use std::sync::Arc;

use crate::error::Error;
use crate::game::{DEFAULT_SEARCH_LIMIT, Engine, Needs, Solver, Variant, Watch};
use crate::input::{Input, InputOptions};
use crate::jobs::{self, Ends, Job, Summary};
use crate::output::{OutputOptions, Rejects, Target};
use crate::{Board, Format, FormulaGuard, Grundy, Move, Outcome, Rules, SolverKind};

/// Which game is played, and how it is solved. The default is the Flip Game.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameOptions {
    /// The moves that are allowed.
    pub rules: Rules,
    /// Whether the last cell touches the first.
    pub circular: bool,
    /// Whether the player who cannot move wins.
    pub misere: bool,
    /// How outcomes and values are found.
    pub solver: SolverKind,
    /// The most positions that one board's search may need.
    pub search_limit: u64,
}

impl Default for GameOptions {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            circular: false,
            misere: false,
            solver: SolverKind::Auto,
            search_limit: DEFAULT_SEARCH_LIMIT,
        }
    }
}

impl GameOptions {
    pub(crate) fn engine(&self, watch: Arc<Watch>) -> Arc<Engine> {
        let variant =
            Variant { rules: self.rules.clone(), circular: self.circular, misere: self.misere };
        Engine::new(variant, self.solver, self.search_limit, watch)
    }
}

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
/// assert_eq!(board.play(best).unwrap().to_string(), "-+");
/// # Ok::<(), flipgame::Error>(())
/// ```
#[derive(Clone)]
pub struct Game(Arc<Engine>);

impl Game {
    /// The game that `options` describe.
    pub fn new(options: &GameOptions) -> Self {
        Self(options.engine(Arc::default()))
    }

    /// The moves by start and then by width, each found when it is asked for.
    pub fn moves(&self, board: &Board) -> impl Iterator<Item = Move> + use<> {
        board.position(&self.0.variant).into_moves().map(Move::from)
    }

    /// The board after each move.
    pub fn next_states(&self, board: &Board) -> Vec<Board> {
        board.next_states_in(&self.0.variant)
    }

    /// Whether the player to move wins. This and the methods below fail only past a limit.
    pub fn outcome(&self, board: &Board) -> Result<Outcome, Error> {
        Ok(self.solver(board, Needs::OUTCOME)?.outcome())
    }

    /// The smallest value that no next board has. In misère play a board without moves has 1.
    pub fn grundy(&self, board: &Board) -> Result<Grundy, Error> {
        Ok(self.solver(board, Needs::GRUNDY)?.grundy())
    }

    /// The plies of the game when the winner hurries and the loser delays.
    pub fn remoteness(&self, board: &Board) -> Result<u32, Error> {
        Ok(self.solver(board, Needs::REMOTENESS)?.remoteness())
    }

    /// The leftmost move of such a game, if there is any move.
    pub fn best_move(&self, board: &Board) -> Result<Option<Move>, Error> {
        Ok(self.solver(board, Needs::REMOTENESS)?.best_move().map(Move::from))
    }

    fn solver(&self, board: &Board, needs: Needs) -> Result<Solver, Error> {
        let mut solver = Solver::new(&self.0, needs);
        solver.load(board.cells()).map(|()| solver)
    }
}

impl Default for Game {
    fn default() -> Self {
        Self::new(&GameOptions::default())
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Game({})", self.0.variant)
    }
}

/// What [`analyze`] reads and writes. Each field is the flag of that name in `flipgame analyze`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnalyzeOptions {
    /// The game.
    pub game: GameOptions,
    /// Adds `outcome`, `grundy`, `winning_move_count` and `winning_moves`.
    pub solve: bool,
    /// The result columns, in place of the default ones.
    pub columns: Option<Vec<String>>,
    /// Writes one row for each move.
    pub per_move: bool,
    /// The name or number of the board column. It is detected if `None`.
    pub board_column: Option<String>,
    /// The input columns to carry; all if `None`.
    pub keep: Option<Vec<String>>,
    /// The format of the input. It is detected if `None`.
    pub input_format: Option<Format>,
    /// The format of the output.
    pub format: Format,
    /// Which cells are guarded against spreadsheets.
    pub formula_guard: FormulaGuard,
    /// The number of threads; 0 is one for each core.
    pub threads: usize,
}

impl AnalyzeOptions {
    pub(crate) fn run<'a>(
        &self,
        input: Input<'a>,
        target: Target<'a>,
        watch: Arc<Watch>,
    ) -> Result<Summary, Error> {
        let job = Job {
            engine: self.game.engine(watch),
            threads: self.threads,
            input: InputOptions {
                board_column: self.board_column.clone(),
                format: self.input_format,
                ..Default::default()
            },
            output: OutputOptions {
                format: self.format,
                guard: self.formula_guard,
                keep: self.keep.clone(),
                ..Default::default()
            },
        };
        let request = jobs::analyze::Request {
            columns: self.columns.clone(),
            solve: self.solve,
            per_move: self.per_move,
            splits: None,
        };
        jobs::analyze::run(
            &job,
            &request,
            Ends { inputs: vec![input], target, rejects: Rejects::Fatal },
        )
    }
}

/// Analyses every board of `input` in parallel, and writes the rows to `output` in their order.
///
/// The first bad row is the error; `output` then holds the rows before it.
///
/// ```
/// let mut options = flipgame::AnalyzeOptions::default();
/// options.columns = Some(vec!["moves".into(), "outcome".into()]);
/// let mut output = Vec::new();
/// let summary = flipgame::analyze("id,board\n1,+++\n".as_bytes(), &mut output, &options)?;
/// assert_eq!(output, b"id,board,moves,outcome\n1,+++,--+ +--,win\n");
/// assert_eq!((summary.boards, summary.wins), (1, Some(1)));
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn analyze(
    input: impl Read + Send,
    mut output: impl Write + Send,
    options: &AnalyzeOptions,
) -> Result<Summary, Error> {
    options.run(
        Input::Stream(String::new(), Box::new(input)),
        Target::Bytes(&mut output),
        Arc::default(),
    )
}
