//! A board that owns its cells, for the library's users.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use crate::base::{Error, serde_as_text};
use crate::game::values::{RunValues, Sequence};
use crate::game::{
    Grundy, Interrupt, MAX_BOARD_CELLS, Masks, Move, MoveSet, Outcome, Symbols, Variant, clean,
};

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
        self.moves_in(&Variant::default())
    }

    /// The board after each move. `n` cells can give `n²` bytes, where [`moves`](Self::moves) is
    /// linear.
    ///
    /// ```
    /// for text in ["", "+-+"] {
    ///     assert!(text.parse::<flipgame::Board>()?.next_states().is_empty());
    /// }
    /// # Ok::<(), flipgame::Error>(())
    /// ```
    pub fn next_states(&self) -> Vec<Board> {
        self.moves().map(|step| self.after(step)).collect()
    }

    /// The Sprague-Grundy value, in time linear in the board.
    pub fn grundy(&self) -> Grundy {
        static VALUES: LazyLock<RunValues> = LazyLock::new(|| {
            let mut sequence = Sequence::new(Default::default(), None);
            RunValues::up_to(&mut sequence, MAX_BOARD_CELLS, &Interrupt::default())
                .expect("0.07 has a short period")
        });
        VALUES.of_runs(self.0.split(|&cell| cell == b'-').map(<[u8]>::len))
    }

    /// Whether the player to move wins.
    pub fn outcome(&self) -> Outcome {
        self.grundy().outcome()
    }

    /// Reads a board that is written with other characters than `+` and `-`.
    pub fn parse_with(text: &str, symbols: Symbols) -> Result<Self, Error> {
        let mut cells = Vec::new();
        if !text.is_empty() {
            clean(text.as_bytes(), symbols, &mut cells)?;
        }
        if symbols != Symbols::default() {
            cells
                .iter_mut()
                .for_each(|cell| *cell = if *cell == symbols.plus { b'+' } else { b'-' });
        }
        Ok(Self(cells))
    }

    /// The cells, each `b'+'` or `b'-'`.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(crate) fn load(&self, masks: &mut Masks, circular: bool) {
        masks.load(&self.0, std::iter::once(0..self.len()), Symbols::default(), circular);
    }

    pub(in crate::game) fn moves_in(
        &self,
        variant: &Variant,
    ) -> impl Iterator<Item = Move> + use<> {
        let (mut masks, mut moves) = (Masks::default(), MoveSet::default());
        self.load(&mut masks, variant.circular);
        moves.find(&masks, &variant.rules, true);
        (0..moves.word_count(0)).flat_map(move |word| {
            let mut some = Vec::new();
            moves.for_each_in(0, word, |step| some.push(step));
            some
        })
    }

    pub(crate) fn after(&self, step: Move) -> Board {
        let mut next = self.clone();
        step.flip(&mut next.0, self.len(), b'-');
        next
    }
}

/// Reads a board as a cell of a file is read, except that the empty text is the empty board.
impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse_with(text, Symbols::default())
    }
}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.0))
    }
}

serde_as_text!(Board);

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Board(\"{self}\")")
    }
}
