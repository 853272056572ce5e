//! The verdicts on an answer.

use std::fmt;

use serde::Serialize;

/// The verdict on a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The move wins.
    Winning,
    /// The move is legal, and throws a win away.
    Blunder,
    /// The move is legal, and no move wins.
    ForcedLoss,
    /// It rightly says that there is no move.
    NoMove,
    /// It names no legal move.
    Illegal,
    /// The outcome or the list is right.
    Correct,
    /// The outcome or the list is wrong.
    Wrong,
    /// It holds no answer, or several.
    Unreadable,
}

impl Verdict {
    pub(crate) const NAMES: &[&str] = &[
        "winning",
        "blunder",
        "forced_loss",
        "no_move",
        "illegal",
        "correct",
        "wrong",
        "unreadable",
    ];

    /// The verdict on a legal move, given whether it wins and whether any move does.
    pub(crate) fn of_legal_move(wins: bool, could_win: bool) -> Self {
        match (wins, could_win) {
            (true, _) => Self::Winning,
            (false, true) => Self::Blunder,
            (false, false) => Self::ForcedLoss,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize])
    }
}
