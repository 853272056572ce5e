//! The state of many games in progress, which the learning environments step together.

use std::ops::RangeInclusive;

use flipgame::GameOptions;
use flipgame::{Board, Detail, Error, Game, Move};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyRange;
use pyo3::types::{PyByteArray, PyDict};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::arrays::{PaddedRows, action_of, padding_of};
use crate::errors::raise;
use crate::settings::from_keywords;

/// Drawing gives up after this many boards in a row that do not fit.
const MAX_DRAWS: usize = 10_000;

/// The bytes of the cells, the legal actions and the rewards. A game has ended if its reward is not
/// 0.
type Observation<'py> = [Bound<'py, PyByteArray>; 3];

/// What changes as the games go on: cells, lengths, legal actions, rewards, and each random
/// stream's seed and position.
type SavedState = (Vec<u8>, Vec<usize>, Vec<u8>, Vec<i8>, Vec<([u8; 32], u128)>);

#[pyclass(module = "flipgame._native")]
pub(crate) struct Matches {
    game: Game,
    is_misere: bool,
    lengths: RangeInclusive<usize>,
    density: f64,
    must_be_winnable: bool,
    /// The chance that the opponent moves at random. `None` if both sides are the caller's.
    opponent: Option<f64>,
    /// One random stream that all games share, or one for each game.
    streams: Vec<ChaCha8Rng>,
    /// The keywords that it was made with, for a copy.
    options: Py<PyDict>,
    rows: PaddedRows,
    /// The size of one game's action mask.
    #[pyo3(get)]
    actions: usize,
    legal: Vec<u8>,
    /// For the player who made the last action: 1, -1, or 0 while the game goes on.
    rewards: Vec<i8>,
}

/// One number, or the two ends.
fn lengths_of(value: Option<Bound<PyAny>>) -> PyResult<RangeInclusive<usize>> {
    let wrong =
        || PyTypeError::new_err("length= takes a number, or a pair that includes both ends");
    let value = value.filter(|value| !value.is_instance_of::<PyRange>()).ok_or_else(wrong)?;
    if let Ok(cells) = value.extract() {
        return Ok(cells..=cells);
    }
    let [first, last] = value.extract::<[usize; 2]>().map_err(|_| wrong())?;
    Ok(first..=last)
}

fn is_chance(number: f64) -> bool {
    (0.0..=1.0).contains(&number)
}

#[pymethods]
impl Matches {
    #[new]
    fn new(count: usize, opponent: Option<f64>, options: &Bound<PyDict>) -> PyResult<Self> {
        let of_game = options.copy()?;
        let take = |name: &str| -> PyResult<Option<Bound<PyAny>>> {
            let value = options.get_item(name)?;
            if value.is_some() {
                of_game.del_item(name)?;
            }
            Ok(value.filter(|value| !value.is_none()))
        };
        let lengths = lengths_of(take("length")?)?;
        let density = take("density")?.map_or(Ok(0.5), |value| value.extract())?;
        let must_be_winnable = take("winnable")?.map_or(Ok(false), |value| value.extract())?;
        let game: GameOptions = from_keywords(Some(&of_game))?;
        let stride = *lengths.end();
        let actions = game.rules.widest().saturating_mul(stride);
        if lengths.is_empty() || *lengths.start() == 0 || actions.saturating_mul(count) > 1 << 32 {
            return Err(PyValueError::new_err(
                "length= takes 1 cell or more, the shorter first, and under 4 GiB of masks in all",
            ));
        } else if !is_chance(density) || !opponent.is_none_or(is_chance) {
            return Err(PyValueError::new_err("density= and opponent= take a chance from 0 to 1"));
        }
        Ok(Self {
            game: Game::new(&game),
            is_misere: game.misere,
            lengths,
            density,
            must_be_winnable,
            opponent,
            streams: vec![ChaCha8Rng::seed_from_u64(0)],
            options: options.copy()?.unbind(),
            rows: PaddedRows {
                cells: vec![0; count * stride],
                lengths: vec![stride; count],
                stride,
                padding: padding_of(&game),
            },
            actions,
            legal: vec![0; count * actions],
            rewards: vec![0; count],
        })
    }

    /// The cells in an observation.
    #[getter]
    fn stride(&self) -> usize {
        self.rows.stride
    }

    /// The length of each board without its padding, as 64-bit integers.
    fn lengths<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        let lengths = self.rows.lengths.iter().map(|&length| (length as i64).to_ne_bytes());
        PyByteArray::new(py, lengths.collect::<Vec<_>>().as_flattened())
    }

    /// Ends these games where they are, so that their next step starts a new one.
    fn truncate(&mut self, rows: Vec<usize>) {
        for row in rows {
            self.rewards[row] = -1;
        }
    }

    /// The value that follows a board's last cell.
    #[getter]
    fn padding(&self) -> u8 {
        self.rows.padding
    }

    /// Gives all games one random stream.
    fn seed(&mut self, seed: u64) {
        self.streams = vec![ChaCha8Rng::seed_from_u64(seed)];
    }

    /// Gives one game a random stream of its own. The others must get theirs before the next step.
    fn seed_one(&mut self, row: usize, seed: u64) {
        self.streams.resize(self.rewards.len(), self.streams[0].clone());
        self.streams[row] = ChaCha8Rng::seed_from_u64(seed);
    }

    /// Restarts the games in `rows`, on `boards` or else on random boards.
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        rows: Vec<usize>,
        boards: Option<Vec<String>>,
    ) -> PyResult<Observation<'py>> {
        match boards {
            None => self.draw(rows.clone())?,
            Some(boards) => self.set_boards(&rows, &boards)?,
        }
        rows.iter().for_each(|&row| self.rewards[row] = 0);
        let under_way: Vec<_> =
            (0..self.rewards.len()).filter(|&row| self.rewards[row] == 0).collect();
        self.find_legal(&under_way).map_err(raise)?;
        if rows.iter().any(|&row| self.rewards[row] != 0) {
            return Err(PyValueError::new_err("the board has no legal move"));
        }
        Ok(self.observed(py))
    }

    fn __getnewargs__(&self, py: Python) -> (usize, Option<f64>, Py<PyDict>) {
        (self.rewards.len(), self.opponent, self.options.clone_ref(py))
    }

    fn __getstate__(&self) -> SavedState {
        let streams = self.streams.iter().map(|stream| (stream.get_seed(), stream.get_word_pos()));
        let PaddedRows { cells, lengths, .. } = &self.rows;
        (
            cells.clone(),
            lengths.clone(),
            self.legal.clone(),
            self.rewards.clone(),
            streams.collect(),
        )
    }

    fn __setstate__(&mut self, saved: SavedState) {
        let streams;
        (self.rows.cells, self.rows.lengths, self.legal, self.rewards, streams) = saved;
        self.streams.clear();
        for (seed, position) in streams {
            let mut stream = ChaCha8Rng::from_seed(seed);
            stream.set_word_pos(position);
            self.streams.push(stream);
        }
    }

    /// Plays one action in each game, given as 64-bit integers. A game that had ended restarts
    /// instead.
    fn step<'py>(&mut self, py: Python<'py>, actions: &[u8]) -> PyResult<Observation<'py>> {
        if actions.len() != 8 * self.rewards.len() {
            return Err(PyValueError::new_err("give one action for each environment"));
        }
        let (mut moved, mut ended) = (Vec::new(), Vec::new());
        for (row, action) in actions.as_chunks().0.iter().enumerate() {
            let action = usize::try_from(i64::from_ne_bytes(*action)).unwrap_or(usize::MAX);
            if std::mem::take(&mut self.rewards[row]) != 0 {
                ended.push(row);
            } else if action < self.actions && self.legal[row * self.actions + action] == 1 {
                self.play(row, Move::new(action % self.rows.stride, action / self.rows.stride + 1));
                moved.push(row);
            } else {
                self.rewards[row] = -1;
            }
        }
        if let Some(randomness) = self.opponent {
            self.reply(&moved, randomness).map_err(raise)?;
            moved.retain(|&row| self.rewards[row] == 0);
        }
        self.draw(ended.clone())?;
        self.find_legal(&[moved, ended].concat()).map_err(raise)?;
        Ok(self.observed(py))
    }
}

impl Matches {
    fn observed<'py>(&self, py: Python<'py>) -> Observation<'py> {
        let rewards: Vec<_> = self.rewards.iter().map(|&reward| reward as u8).collect();
        [&self.rows.cells, &self.legal, &rewards].map(|bytes| PyByteArray::new(py, bytes))
    }

    fn stream(&mut self, row: usize) -> &mut ChaCha8Rng {
        let last = self.streams.len() - 1;
        &mut self.streams[row.min(last)]
    }

    fn below(&mut self, row: usize, bound: usize) -> usize {
        ((u128::from(self.stream(row).next_u32()) * bound as u128) >> 32) as usize
    }

    fn play(&mut self, row: usize, step: Move) {
        let (len, cells) = (self.rows.lengths[row], self.rows.row_mut(row));
        // On a ring a move may wrap round the end.
        (step.start..step.start + step.width)
            .for_each(|cell| cells[cell.min(cell.wrapping_sub(len))] = 0);
    }

    /// The reward of the player who has left the other without a move.
    fn reward_for_last_move(&self) -> i8 {
        if self.is_misere { -1 } else { 1 }
    }

    /// A perfect opponent takes any winning move, which needs no search in normal play.
    fn reply(&mut self, rows: &[usize], randomness: f64) -> Result<(), Error> {
        let detail = if randomness < 1.0 { Detail::WinningMoves } else { Detail::Moves };
        let evaluation = self.rows.evaluate(&self.game, rows, detail)?;
        let mut choices = Vec::new();
        for (board, &row) in rows.iter().enumerate() {
            choices.clear();
            if randomness == 0.0
                || f64::from(self.stream(row).next_u32()) >= randomness * 2f64.powi(32)
            {
                evaluation.for_each_winning_move(board, |step| choices.push(step));
            }
            if choices.is_empty() {
                evaluation.for_each_move(board, |step| choices.push(step));
            }
            match choices.get(self.below(row, choices.len())) {
                Some(&step) => self.play(row, step),
                None => self.rewards[row] = self.reward_for_last_move(),
            }
        }
        Ok(())
    }

    /// Fills the action masks of `rows`, and clears all others. A game without a move ends here.
    fn find_legal(&mut self, rows: &[usize]) -> Result<(), Error> {
        let evaluation = self.rows.evaluate(&self.game, rows, Detail::Moves)?;
        let reward = self.reward_for_last_move() * if self.opponent.is_some() { -1 } else { 1 };
        self.legal.fill(0);
        for (board, &row) in rows.iter().enumerate() {
            let legal = &mut self.legal[row * self.actions..][..self.actions];
            evaluation.for_each_move(board, |step| legal[action_of(step, self.rows.stride)] = 1);
            if evaluation.move_count(board) == 0 {
                self.rewards[row] = reward;
            }
        }
        Ok(())
    }

    fn set_boards(&mut self, rows: &[usize], boards: &[String]) -> PyResult<()> {
        if boards.len() != self.rewards.len() {
            return Err(PyValueError::new_err("give one board, or one for each environment"));
        }
        for &row in rows {
            let board: Board = boards[row].parse().map_err(raise)?;
            if board.is_empty() || board.len() > self.rows.stride {
                return Err(PyValueError::new_err(format!(
                    "the board must have 1 to {} cells",
                    self.rows.stride
                )));
            }
            self.rows.set(row, &board);
        }
        Ok(())
    }

    /// Draws boards for `rows` until each has a move and, if that is asked for, can be won.
    fn draw(&mut self, mut rows: Vec<usize>) -> PyResult<()> {
        let detail = if self.must_be_winnable { Detail::WinningMoves } else { Detail::Moves };
        let threshold = (self.density * 65_536.0).round() as u32;
        for _ in 0..MAX_DRAWS {
            if rows.is_empty() {
                return Ok(());
            }
            for &row in &rows {
                let (shortest, longest) = (*self.lengths.start(), *self.lengths.end());
                let len = shortest + self.below(row, longest - shortest + 1);
                let stream = row.min(self.streams.len() - 1);
                for four in self.rows.resize(row, len).chunks_mut(4) {
                    let bits = self.streams[stream].next_u64();
                    for (cell, lane) in four.iter_mut().zip(0..) {
                        *cell = u8::from(u32::from((bits >> (16 * lane)) as u16) < threshold);
                    }
                }
            }
            let evaluation = self.rows.evaluate(&self.game, &rows, detail).map_err(raise)?;
            let fits = |board| {
                evaluation.move_count(board) > 0
                    && evaluation.outcome(board).is_none_or(|outcome| outcome.is_win())
            };
            rows = rows
                .iter()
                .enumerate()
                .filter(|&(board, _)| !fits(board))
                .map(|(_, &row)| row)
                .collect();
        }
        Err(PyValueError::new_err(
            "no drawn board has a move, or can be won: raise length= or change density=",
        ))
    }
}
