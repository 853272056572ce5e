//! What will be asked about each board, beyond its runs and its number of moves.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Needs: u32 {
        const MOVES = 1;
        const OUTCOME = 1 << 1;
        const GRUNDY = 1 << 2;
        const WINNING_MOVES = 1 << 3;
        const NEXT_VALUES = 1 << 4;
        const REMOTENESS = 1 << 5;
        const BEST_MOVE = 1 << 6;
        const KEY = 1 << 7;
        const GAME_KEY = 1 << 8;
        const PLIES = 1 << 9;
        const REACHABLE = 1 << 10;
        const TERMINAL = 1 << 11;
        const GAMES = 1 << 12;
        const RANDOM_WIN = 1 << 13;
        const RANDOM_PLIES = 1 << 14;
        const POSITION_COUNTS = 1 << 15;
        const PERFT = 1 << 16;
        const LATER_BEST_MOVES = 1 << 17;
        /// Every board that can arise will be asked the same, and none of those may be refused.
        const ALL_LATER_BOARDS = 1 << 18;
    }
}

impl Needs {
    pub(crate) const NOTHING: Self = Self::empty();
    pub(crate) const BEST_LINE: Self = Self::BEST_MOVE.union(Self::LATER_BEST_MOVES);
    /// The needs that require knowing who wins.
    pub(crate) const VERDICT: Self =
        Self::OUTCOME.union(Self::GRUNDY).union(Self::WINNING_MOVES).union(Self::NEXT_VALUES);
    /// The needs that are cached by the board's key.
    pub(crate) const KEYED: Self =
        Self::all().difference(Self::MOVES.union(Self::VERDICT).union(Self::ALL_LATER_BOARDS));
    /// The needs that `ClosedForms` answers.
    pub(crate) const CLOSED_FORMS: Self = Self::KEYED
        .difference(Self::REMOTENESS.union(Self::BEST_LINE).union(Self::KEY).union(Self::GAME_KEY));

    pub(crate) fn when(self, is_wanted: bool) -> Self {
        if is_wanted { self } else { Self::NOTHING }
    }
}
