//! What will be asked about each board, beyond its runs and its number of moves.

use std::ops::BitOr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs(u16);

impl Needs {
    pub(crate) const NOTHING: Self = Self(0);
    pub(crate) const MOVES: Self = Self(1);
    pub(crate) const OUTCOME: Self = Self(1 << 1);
    pub(crate) const GRUNDY: Self = Self(1 << 2);
    pub(crate) const WINNING_MOVES: Self = Self(1 << 3);
    pub(crate) const NEXT_VALUES: Self = Self(1 << 4);
    pub(crate) const REMOTENESS: Self = Self(1 << 5);
    pub(crate) const BEST_MOVE: Self = Self(1 << 6);
    pub(crate) const KEY: Self = Self(1 << 7);
    pub(crate) const GAME_KEY: Self = Self(1 << 8);
    pub(crate) const PLIES: Self = Self(1 << 9);
    pub(crate) const REACHABLE: Self = Self(1 << 10);
    pub(crate) const TERMINAL: Self = Self(1 << 11);
    pub(crate) const GAMES: Self = Self(1 << 12);
    pub(crate) const RANDOM_WIN: Self = Self(1 << 13);
    pub(crate) const RANDOM_PLIES: Self = Self(1 << 14);

    /// The needs that require knowing who wins.
    pub(crate) const VERDICT: Self = Self(0b1111 << 1);
    /// The needs that are cached by the board's key: `REMOTENESS` and all later bits.
    pub(crate) const KEYED: Self = Self(u16::MAX << 5);
    /// The needs that `Facts` answers: `PLIES` and all later bits.
    pub(crate) const FACTS: Self = Self(u16::MAX << 9);

    /// Whether any of `other` is needed.
    #[inline(always)]
    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether all of `other` is needed.
    #[inline(always)]
    pub(crate) fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    pub(crate) fn when(self, is_wanted: bool) -> Self {
        if is_wanted { self } else { Self::NOTHING }
    }
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
