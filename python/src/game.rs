//! One board at a time.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use flipgame::jobs::Judge;
use flipgame::{Board, Error, GameOptions, Move};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::arrays::{ArrayBytes, Arrays, PaddedRows, padding_of};
use crate::errors::raise;
use crate::settings::from_keywords;

/// The limit on a list of next boards, which is the same as on a row of the command's output.
const MAX_STATES_BYTES: u64 = 64 << 20;
/// The games that `can_win` and `next_states` keep, with all that they have computed.
const KEPT_GAMES: usize = 8;

/// How many forks lie between the first process and this one.
static FORKS: AtomicU64 = AtomicU64::new(0);

/// Python calls this in the child of every fork.
#[pyfunction]
pub(crate) fn after_fork() {
    FORKS.fetch_add(1, Relaxed);
}

thread_local! {
    /// The exception that a signal handler raised during this thread's call, and when the handlers
    /// last ran.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
    static LAST_CHECK: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Runs Python's signal handlers, and tells whether one raised. Only long computations call this.
fn is_interrupted() -> bool {
    if LAST_CHECK.get().is_none_or(|last| last.elapsed() > Duration::from_millis(20)) {
        RAISED.set(Python::attach(|py| py.check_signals()).err());
        LAST_CHECK.set(Some(Instant::now()));
    }
    RAISED.with_borrow(Option::is_some)
}

/// Any octal game, on a row or a ring, in normal or misère play. A move is `(start, width)`.
#[pyclass(name = "Game", frozen, subclass, module = "flipgame._native")]
pub(crate) struct SharedGame {
    /// The game, and the value of `FORKS` when it was made. The lock is taken only under the GIL,
    /// so no thread holds it during a fork.
    game: Mutex<(flipgame::Game, u64)>,
    options: GameOptions,
}

fn parse(board: &str) -> PyResult<Board> {
    board.parse().map_err(raise)
}

fn pair(step: Move) -> (usize, usize) {
    (step.start, step.width)
}

impl SharedGame {
    fn of(options: GameOptions) -> Self {
        let game = flipgame::Game::cancellable(&options, is_interrupted);
        Self { game: Mutex::new((game, FORKS.load(Relaxed))), options }
    }

    /// After a fork the game is built again: a thread that no longer exists may hold its tables.
    fn game(&self) -> flipgame::Game {
        let mut game = self.game.lock().unwrap_or_else(PoisonError::into_inner);
        let forks = FORKS.load(Relaxed);
        if game.1 != forks {
            let fresh = flipgame::Game::cancellable(&self.options, is_interrupted);
            std::mem::forget(std::mem::replace(&mut *game, (fresh, forks)));
        }
        game.0.clone()
    }

    fn kept(given: Option<&Bound<PyDict>>) -> PyResult<Self> {
        static KEPT: LazyLock<Mutex<Vec<SharedGame>>> = LazyLock::new(Mutex::default);
        let options = from_keywords::<GameOptions>(given)?;
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let game = match kept.iter().find(|known| known.options == options) {
            Some(known) => known.game(),
            None => {
                kept.truncate(KEPT_GAMES - 1);
                kept.insert(0, Self::of(options.clone()));
                kept[0].game()
            }
        };
        Ok(Self { game: Mutex::new((game, FORKS.load(Relaxed))), options })
    }

    /// Without the GIL, since another thread's search may be waiting for it while it holds a table.
    fn ask<T: Send>(
        &self,
        py: Python,
        board: &str,
        ask: impl FnOnce(&flipgame::Game, &Board) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let board = parse(board)?;
        self.detached(py, |game| ask(game, &board))
    }

    fn detached<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&flipgame::Game) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let game = self.game();
        py.detach(|| work(&game)).map_err(|error| RAISED.take().unwrap_or_else(|| raise(error)))
    }

    fn arrays<'py>(&self, py: Python<'py>, rows: PaddedRows) -> PyResult<ArrayBytes<'py>> {
        Ok(self.detached(py, |game| Arrays::new(game, self.widest(), rows))?.into_python(py))
    }
}

#[pymethods]
impl SharedGame {
    #[new]
    #[pyo3(signature = (rules = None, **options))]
    fn new(
        py: Python,
        rules: Option<Bound<PyAny>>,
        options: Option<Bound<PyDict>>,
    ) -> PyResult<Self> {
        let options = options.unwrap_or_else(|| PyDict::new(py));
        options.set_item("rules", rules)?;
        from_keywords(Some(&options)).map(Self::of)
    }

    /// The keywords that make this game.
    #[getter]
    fn options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let json = serde_json::to_string(&self.options)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        py.import("json")?.call_method1("loads", (json,))
    }

    /// The most cells that one move flips.
    #[getter]
    fn widest(&self) -> usize {
        self.options.rules.widest()
    }

    /// The legal moves, by start and then by width.
    fn moves(&self, board: &str) -> PyResult<Vec<(usize, usize)>> {
        Ok(self.game().moves(&parse(board)?).map(pair).collect())
    }

    /// The board after a move. Raises `ValueError` if the move is illegal.
    fn play(&self, board: &str, r#move: [i64; 2]) -> PyResult<String> {
        let [start, width] = r#move.map(|number| usize::try_from(number).unwrap_or(usize::MAX));
        let next =
            self.game().play(&parse(board)?, Move::new(start, width)).map(|next| next.to_string());
        next.ok_or_else(|| {
            PyValueError::new_err(format!(
                "({}, {}) is no legal move on this board",
                r#move[0], r#move[1]
            ))
        })
    }

    /// The board after each move.
    fn next_states(&self, board: &str) -> PyResult<Vec<String>> {
        let board = parse(board)?;
        if board.len() > 64
            && self.game().move_count(&board) * board.len() as u64 > MAX_STATES_BYTES
        {
            let advice = "ask analyze for the column move_starts";
            return Err(PyValueError::new_err(format!(
                "the next boards are past the limit of {} MiB; {advice}",
                MAX_STATES_BYTES >> 20
            )));
        }
        Ok(self.game().next_states(&board).iter().map(Board::to_string).collect())
    }

    /// Whether the player to move wins, when both play perfectly.
    fn can_win(&self, py: Python, board: &str) -> PyResult<bool> {
        self.ask(py, board, |game, board| game.outcome(board).map(|outcome| outcome.is_win()))
    }

    /// The Grundy value, which is 0 when the player to move loses.
    fn grundy(&self, py: Python, board: &str) -> PyResult<u32> {
        self.ask(py, board, |game, board| game.grundy(board).map(|value| value.get()))
    }

    /// The moves that leave the other player a lost board.
    fn winning_moves(&self, py: Python, board: &str) -> PyResult<Vec<(usize, usize)>> {
        self.ask(py, board, |game, board| {
            Ok(game.winning_moves(board)?.into_iter().map(pair).collect())
        })
    }

    /// The leftmost move of play in which the winner hurries and the loser delays, or `None`.
    fn best_move(&self, py: Python, board: &str) -> PyResult<Option<(usize, usize)>> {
        self.ask(py, board, |game, board| Ok(game.best_move(board)?.map(pair)))
    }

    /// The verdict on a reply, as `flipgame.grade` gives it. `None` is an empty reply.
    #[pyo3(signature = (board, reply, **options))]
    fn grade(
        &self,
        py: Python,
        board: &str,
        reply: &Bound<PyAny>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<String> {
        let (judge, reply) = (from_keywords::<Judge>(options)?, text_of(reply)?);
        self.ask(py, board, |game, board| Ok(judge.verdict(game, board, &reply)?.to_string()))
    }

    /// Raises `ValueError` if flipgame wrote this prompt for another game.
    fn _check_prompt(&self, prompt: &str) -> PyResult<()> {
        flipgame::jobs::check_prompt(&self.options, prompt).map_err(raise)
    }

    /// Whether a reply is correct, or `None` if no answer could win. It takes the keywords of
    /// `grade`.
    #[pyo3(signature = (board, reply, **options))]
    fn correct(
        &self,
        py: Python,
        board: &str,
        reply: &Bound<PyAny>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Option<bool>> {
        let (judge, reply) = (from_keywords::<Judge>(options)?, text_of(reply)?);
        self.ask(py, board, |game, board| judge.correct(game, board, &reply))
    }

    /// The legal move that a reply names, or `None`. It takes the keywords of `grade`.
    #[pyo3(signature = (board, reply, **options))]
    fn read_move(
        &self,
        py: Python,
        board: &str,
        reply: &Bound<PyAny>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Option<(usize, usize)>> {
        let (judge, reply) = (from_keywords::<Judge>(options)?, text_of(reply)?);
        self.ask(py, board, |game, board| Ok(judge.legal_move(game, board, &reply)?.map(pair)))
    }

    /// The verdict on each move of a game, as `replay` gives it. An illegal move is the last.
    fn verdicts(
        &self,
        py: Python,
        board: &str,
        moves: Vec<(usize, usize)>,
    ) -> PyResult<Vec<String>> {
        let moves: Vec<_> =
            moves.into_iter().map(|(start, width)| Move::new(start, width)).collect();
        let verdicts =
            self.ask(py, board, |game, board| flipgame::jobs::verdicts(game, board, &moves))?;
        Ok(verdicts.iter().map(ToString::to_string).collect())
    }

    fn arrays_of_text<'py>(
        &self,
        py: Python<'py>,
        boards: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<ArrayBytes<'py>> {
        let board = |(index, given): (usize, &Bound<PyAny>)| {
            let bad = |reason: &str| {
                PyValueError::new_err(format!("row {} (index {index}): {reason}", index + 1))
            };
            let board = given
                .str()?
                .to_string_lossy()
                .parse::<Board>()
                .map_err(|error| bad(&error.reason()))?;
            if board.is_empty() { Err(bad("the board is missing")) } else { Ok(board) }
        };
        let boards = boards.iter().enumerate().map(board).collect::<PyResult<Vec<_>>>()?;
        self.arrays(py, PaddedRows::of_boards(&boards, padding_of(&self.options)))
    }

    fn arrays_of_cells<'py>(
        &self,
        py: Python<'py>,
        cells: &[u8],
        lengths: Vec<usize>,
        stride: usize,
    ) -> PyResult<ArrayBytes<'py>> {
        let padding = padding_of(&self.options);
        let mut rows = PaddedRows { cells: cells.into(), lengths, stride, padding };
        for row in 0..rows.lengths.len() {
            rows.resize(row, rows.lengths[row]);
        }
        self.arrays(py, rows)
    }
}

/// A reply as a file would hold it: messages and moves as JSON, and anything else as its `str`.
fn text_of(reply: &Bound<PyAny>) -> PyResult<String> {
    let py = reply.py();
    if let Ok(text) = reply.cast::<pyo3::types::PyString>() {
        Ok(text.to_string_lossy().into())
    } else if reply.is_none() {
        Ok(String::new())
    } else if let Ok([start, width]) = reply.extract::<[i64; 2]>() {
        Ok(format!("{start}:{width}"))
    } else if reply.is_instance_of::<PyList>()
        || reply.is_instance_of::<PyTuple>()
        || reply.is_instance_of::<PyDict>()
    {
        let options = PyDict::new(py);
        options.set_item("default", py.get_type::<pyo3::types::PyString>())?;
        py.import("json")?.call_method("dumps", (reply,), Some(&options))?.extract()
    } else {
        Ok(reply.str()?.to_string_lossy().into())
    }
}

/// The board after each move, from left to right. It takes the keywords of `Game`.
#[pyfunction]
#[pyo3(signature = (board, **game))]
pub(crate) fn next_states(board: &str, game: Option<&Bound<PyDict>>) -> PyResult<Vec<String>> {
    static FLIP: LazyLock<SharedGame> = LazyLock::new(|| SharedGame::of(GameOptions::default()));
    if game.is_none() {
        FLIP.next_states(board)
    } else {
        SharedGame::kept(game)?.next_states(board)
    }
}

/// Whether the player to move wins, when both play perfectly. It takes the keywords of `Game`.
#[pyfunction]
#[pyo3(signature = (board, **game))]
pub(crate) fn can_win(py: Python, board: &str, game: Option<&Bound<PyDict>>) -> PyResult<bool> {
    if game.is_none() {
        Ok(parse(board)?.outcome().is_win())
    } else {
        SharedGame::kept(game)?.can_win(py, board)
    }
}
