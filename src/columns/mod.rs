//! The result columns: one table declares each, and every format and front end follows it.

pub(crate) mod keyed;
pub(crate) mod quick;
mod sink;

pub(crate) use sink::{Kind, Measure, Sink};

use crate::error::{Error, Result, quoted};
use crate::game::{Cells, Needs, Solver};

/// What is known of a column without computing it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declaration {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) needs: Needs,
    pub(crate) meaning: &'static str,
}

macro_rules! columns {
    (|$solver:ident, $cells:ident, $sink:ident| $($id:ident $name:literal $kind:ident $needs:ident $meaning:literal => $value:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Column {
            $($id),*
        }

        impl Column {
            pub(crate) const ALL: &[Self] = &[$(Self::$id),*];

            pub(crate) fn declaration(self) -> Declaration {
                match self {
                    $(Self::$id => Declaration { name: $name, kind: Kind::$kind, needs: Needs::$needs, meaning: $meaning }),*
                }
            }

            /// Writes the value for `cells`, which `solver` has loaded.
            pub(crate) fn write(self, $solver: &mut Solver, $cells: Cells, $sink: &mut impl Sink) {
                match self {
                    $(Self::$id => $value),*
                }
            }
        }
    };
}

columns! {
    |solver, cells, sink|
    Length "length" Int NOTHING "cells on the board"
        => sink.int(cells.len as u64);
    PlusCount "plus_count" Int NOTHING "cells that are +"
        => sink.int(solver.position.plus_count as u64);
    RunCount "run_count" Int NOTHING "runs of +"
        => sink.int(solver.position.run_count as u64);
    LongestRun "longest_run" Int NOTHING "cells in the longest run"
        => sink.int(solver.position.longest_run as u64);
    MoveCount "move_count" Int NOTHING "legal moves"
        => sink.int(solver.position.move_count as u64);
    Moves "moves" Boards NOTHING "the board after each move, left to right"
        => sink.boards(cells, solver.position.moves());
    Outcome "outcome" Word OUTCOME "win or lose, for the player to move"
        => sink.outcome(solver.outcome());
    Grundy "grundy" Int GRUNDY "the smallest value that no next board has; 0 means lose"
        => sink.int(solver.grundy().get().into());
    WinningMoveCount "winning_move_count" Int OUTCOME "moves that win"
        => sink.int(solver.winning_moves().count() as u64);
    WinningMoves "winning_moves" Boards OUTCOME "the board after each winning move"
        => sink.boards(cells, solver.winning_moves());
    Key "key" Word KEY "the runs that have a move; boards with one key are the same game"
        => sink.word(solver.key_text());
    MoveStarts "move_starts" Ints NOTHING "where each move starts, from 0"
        => sink.ints(solver.position.moves().map(|step| step.start as u64));
    MoveWidths "move_widths" Ints NOTHING "how many cells each move flips"
        => sink.ints(solver.position.moves().map(|step| step.width as u64));
    MoveGrundies "move_grundies" Ints GRUNDY "the value after each move"
        => sink.ints(solver.valued_moves().map(|(_, value)| value.get().into()));
    WinningStarts "winning_starts" Ints OUTCOME "where each winning move starts"
        => sink.ints(solver.winning_moves().map(|step| step.start as u64));
    WinningWidths "winning_widths" Ints OUTCOME "how many cells each winning move flips"
        => sink.ints(solver.winning_moves().map(|step| step.width as u64));
    Remoteness "remoteness" Int REMOTENESS "plies when the winner hurries and the loser delays"
        => sink.int(solver.remoteness().into());
    BestMove "best_move" Board REMOTENESS "the board after the leftmost move of such play"
        => match solver.best_move() { Some(step) => sink.board(cells, Some(step)), None => sink.null() };
    MinPlies "min_plies" Int PLIES "plies of the shortest game"
        => sink.int(solver.facts().min_plies as u64);
    MaxPlies "max_plies" Int PLIES "plies of the longest game"
        => sink.int(solver.facts().max_plies as u64);
    ReachableCount "reachable_count" Word REACHABLE "boards that can arise, this one included"
        => sink.word(solver.facts().reachable_count.as_bytes());
    TerminalCount "terminal_count" Word TERMINAL "final boards that can arise"
        => sink.word(solver.facts().terminal_count.as_bytes());
    GameCount "game_count" Word GAMES "whole games"
        => sink.word(solver.facts().game_count.as_bytes());
    RandomWinChance "random_win_chance" Float RANDOM_WIN "the mover's chance to win when both move at random"
        => sink.float(solver.facts().random_win_chance);
    RandomMeanPlies "random_mean_plies" Float RANDOM_PLIES "mean plies when both move at random"
        => sink.float(solver.facts().random_mean_plies);
}

impl Column {
    pub(crate) const DEFAULT: &[Self] = &[
        Self::Length,
        Self::PlusCount,
        Self::RunCount,
        Self::LongestRun,
        Self::MoveCount,
        Self::Moves,
    ];
    pub(crate) const SOLVE: &[Self] =
        &[Self::Outcome, Self::Grundy, Self::WinningMoveCount, Self::WinningMoves];

    pub(crate) fn name(self) -> &'static str {
        self.declaration().name
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|column| column.name() == name)
    }

    /// The columns of a list of names, in its order.
    pub(crate) fn list(names: &[String]) -> Result<Vec<Self>> {
        let mut columns = Vec::new();
        for name in names.iter().map(|name| name.trim()) {
            let column = Self::named(name).ok_or_else(|| {
                let all: Vec<_> = Self::ALL.iter().map(|column| column.name()).collect();
                Error::usage(format!("there is no result column {}", quoted(name)))
                    .help(format!("the columns are {}", all.join(", ")))
            })?;
            if columns.contains(&column) {
                return Err(Error::usage(format!("the column {name} is asked for twice"))
                    .help("name it once"));
            }
            columns.push(column);
        }
        Ok(columns)
    }

    pub(crate) fn needs_of(columns: &[Self]) -> Needs {
        columns.iter().fold(Needs::NOTHING, |needs, column| needs | column.declaration().needs)
    }
}
