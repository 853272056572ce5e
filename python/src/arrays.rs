//! Boards, their moves and their values as padded arrays, which Python wraps without a copy.

use flipgame::{Board, Detail, Error, Game, GameOptions, Move};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// Few enough boards that their masks stay in the cache.
const BOARDS_AT_ONCE: usize = 512;

/// Boards as rows of 0 and 1, each padded to `stride` cells.
pub(crate) struct PaddedRows {
    pub(crate) cells: Vec<u8>,
    pub(crate) lengths: Vec<usize>,
    pub(crate) stride: usize,
    pub(crate) padding: u8,
}

/// On a ring, a padding 0 could not be told from a cell that cuts the ring open.
pub(crate) fn padding_of(game: &GameOptions) -> u8 {
    if game.circular { 2 } else { 0 }
}

/// The bytes of `cells`, `lengths`, `legal`, `winning` and `grundy`, and the cells in a row.
pub(crate) type ArrayBytes<'py> = ([Bound<'py, PyByteArray>; 5], usize);

pub(crate) struct Arrays {
    rows: PaddedRows,
    legal: Vec<u8>,
    winning: Vec<u8>,
    grundy: Vec<u8>,
}

/// The index of a move among a board's flags. It is also the move's action in an environment.
pub(crate) fn action_of(step: Move, stride: usize) -> usize {
    (step.width - 1) * stride + step.start
}

impl PaddedRows {
    pub(crate) fn of_boards(boards: &[Board], padding: u8) -> Self {
        let lengths: Vec<_> = boards.iter().map(Board::len).collect();
        let stride = lengths.iter().copied().max().unwrap_or(0);
        let mut rows = Self { cells: vec![0; stride * boards.len()], lengths, stride, padding };
        boards.iter().enumerate().for_each(|(row, board)| rows.set(row, board));
        rows
    }

    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [u8] {
        &mut self.cells[row * self.stride..][..self.stride]
    }

    /// The board must fit the stride.
    pub(crate) fn set(&mut self, row: usize, board: &Board) {
        for (flag, &cell) in self.resize(row, board.len()).iter_mut().zip(board.as_bytes()) {
            *flag = u8::from(cell == b'+');
        }
    }

    /// Gives a row a new length and its padding, and returns its cells.
    pub(crate) fn resize(&mut self, row: usize, len: usize) -> &mut [u8] {
        self.lengths[row] = len;
        let value = self.padding;
        let (cells, padding) = self.row_mut(row).split_at_mut(len);
        padding.fill(value);
        cells
    }

    pub(crate) fn evaluate(
        &self,
        game: &Game,
        rows: &[usize],
        detail: Detail,
    ) -> Result<flipgame::Evaluation, Error> {
        let range = |&row: &usize| row * self.stride..row * self.stride + self.lengths[row];
        game.evaluate(&self.cells, &rows.iter().map(range).collect::<Vec<_>>(), detail)
    }
}

impl Arrays {
    pub(crate) fn new(game: &Game, widest: usize, rows: PaddedRows) -> Result<Self, Error> {
        let (count, flags) = (rows.lengths.len(), widest * rows.stride);
        let (mut legal, mut winning) = (vec![0; count * flags], vec![0; count * flags]);
        let mut grundy = Vec::with_capacity(8 * count);
        for some in Vec::from_iter(0..count).chunks(BOARDS_AT_ONCE) {
            let evaluation = rows.evaluate(game, some, Detail::Grundy)?;
            for (board, row) in some.iter().enumerate() {
                evaluation.for_each_move(board, |step| {
                    legal[row * flags + action_of(step, rows.stride)] = 1
                });
                evaluation.for_each_winning_move(board, |step| {
                    winning[row * flags + action_of(step, rows.stride)] = 1
                });
                grundy.extend(
                    i64::from(evaluation.grundy(board).unwrap_or_default().get()).to_ne_bytes(),
                );
            }
        }
        Ok(Self { rows, legal, winning, grundy })
    }

    pub(crate) fn into_python(self, py: Python) -> ArrayBytes {
        let lengths: Vec<_> =
            self.rows.lengths.iter().flat_map(|&len| (len as i64).to_ne_bytes()).collect();
        let arrays = [self.rows.cells, lengths, self.legal, self.winning, self.grundy];
        (arrays.map(|bytes| PyByteArray::new(py, &bytes)), self.rows.stride)
    }
}
