//! The Grundy value and the outcome of a board.

use std::fmt;
use std::ops::BitXor;

use serde::{Deserialize, Serialize};

/// A Sprague-Grundy value: the smallest value that no next board has.
///
/// In normal play, the value of several boards together is the xor of their values.
///
/// ```
/// use flipgame::Board;
///
/// let value = |text: &str| text.parse::<Board>().unwrap().grundy();
/// assert_eq!(value("++++").get(), 2);
/// assert_eq!(value("++++-++"), value("++++") ^ value("++"));
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Grundy(pub(crate) u32);

impl Grundy {
    /// The value as a number.
    pub fn get(self) -> u32 {
        self.0
    }

    /// The player to move loses exactly when the value is 0.
    pub fn outcome(self) -> Outcome {
        Outcome::from_win(self.0 != 0)
    }
}

impl BitXor for Grundy {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }
}

impl fmt::Display for Grundy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How the game ends for the player to move, when both play perfectly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The player to move wins.
    Win,
    /// The player to move loses.
    Lose,
}

impl Outcome {
    /// Whether the player to move wins.
    pub fn is_win(self) -> bool {
        self == Self::Win
    }

    pub(crate) fn from_win(wins: bool) -> Self {
        if wins { Self::Win } else { Self::Lose }
    }

    pub(crate) fn name(self) -> &'static str {
        if self.is_win() { "win" } else { "lose" }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The smallest number that is not among `values`.
pub(super) fn mex(values: impl Iterator<Item = u32> + Clone) -> u32 {
    let mut base = 0;
    loop {
        let offsets = values.clone().map(|value| value.wrapping_sub(base));
        let seen = offsets.fold(0, |seen, offset| seen | 1u64.unbounded_shl(offset));
        if seen != u64::MAX {
            return base + seen.trailing_ones();
        }
        base += 64;
    }
}
