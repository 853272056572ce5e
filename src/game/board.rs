//! A board that owns its cells, for the library's users.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use super::values::{Sequence, Values};
use super::{Cells, Grundy, MAX_CELLS, Outcome, Position, Step, Symbols, Variant, Watch, clean};
use crate::error::Error;

/// A row of up to 10,000,000 cells, each `+` or `-`.
///
/// Its methods play the Flip Game; [`Game`](crate::Game) plays other rules on it.
///
/// ```
/// let board: flipgame::Board = "+++-++".parse()?;
/// let next: Vec<String> = board.next_states().iter().map(|b| b.to_string()).collect();
/// assert_eq!(next, ["--+-++", "+---++", "+++---"]);
/// assert!(!board.outcome().is_win());
/// # Ok::<(), flipgame::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Board(Vec<u8>);

/// A move: it flips `width` cells from `start` on. On a ring it may wrap round the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Move {
    /// The first flipped cell, counted from 0.
    pub start: usize,
    /// How many cells it flips.
    pub width: usize,
}

impl Board {
    /// The number of cells.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the board has no cells.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The moves from left to right, each found when it is asked for.
    ///
    /// ```
    /// let board: flipgame::Board = "+++-++".parse()?;
    /// assert_eq!(board.moves().map(|m| m.start).collect::<Vec<_>>(), [0, 1, 4]);
    /// # Ok::<(), flipgame::Error>(())
    /// ```
    pub fn moves(&self) -> impl Iterator<Item = Move> + use<> {
        self.position(&Variant::default()).into_moves().map(Move::from)
    }

    /// The board after a move, or `None` if the move's cells are not all `+` on this board.
    ///
    /// ```
    /// let board: flipgame::Board = "+++".parse()?;
    /// let first = board.moves().next().unwrap();
    /// let next = board.play(first).unwrap();
    /// assert_eq!(next.to_string(), "--+");
    /// assert_eq!(next.play(first), None);
    /// # Ok::<(), flipgame::Error>(())
    /// ```
    pub fn play(&self, Move { start, width }: Move) -> Option<Board> {
        let fits = start < self.len() && width <= self.len();
        let all_plus = fits && (start..start + width).all(|cell| self.0[cell % self.len()] == b'+');
        all_plus.then(|| self.after(Step { start, width, left: 0, right: 0 }))
    }

    /// The board after each move. `n` cells can give `n²` bytes, where [`moves`](Self::moves) is linear.
    ///
    /// ```
    /// for text in ["", "+-+"] {
    ///     assert!(text.parse::<flipgame::Board>()?.next_states().is_empty());
    /// }
    /// # Ok::<(), flipgame::Error>(())
    /// ```
    pub fn next_states(&self) -> Vec<Board> {
        self.next_states_in(&Variant::default())
    }

    /// The Sprague-Grundy value, in time linear in the board.
    pub fn grundy(&self) -> Grundy {
        static VALUES: LazyLock<Values> = LazyLock::new(|| {
            let mut sequence = Sequence::new(Default::default());
            sequence.reach(MAX_CELLS, &Watch::default()).expect("0.07 has a short period");
            sequence.values()
        });
        VALUES.of_runs(self.position(&Variant::default()).live_runs())
    }

    /// Whether the player to move wins.
    pub fn outcome(&self) -> Outcome {
        self.grundy().outcome()
    }

    pub(crate) fn cells(&self) -> Cells<'_> {
        Cells::new(&self.0, self.len(), Symbols::default())
    }

    pub(crate) fn position(&self, variant: &Variant) -> Position {
        let mut position = Position::new(variant);
        position.load(self.cells());
        position
    }

    pub(crate) fn next_states_in(&self, variant: &Variant) -> Vec<Board> {
        self.position(variant).moves().map(|step| self.after(step)).collect()
    }

    fn after(&self, step: Step) -> Board {
        let mut next = self.clone();
        step.flip(&mut next.0, b'-');
        next
    }
}

/// Reads a board as a cell of a file is read, except that the empty text is the empty board.
impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut cells = Vec::new();
        if !text.is_empty() {
            clean(text.as_bytes(), Symbols::default(), &mut cells)?;
        }
        Ok(Self(cells))
    }
}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Board(\"{self}\")")
    }
}
