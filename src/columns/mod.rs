//! The result columns: one table declares and computes each, and every front end follows it.

use crate::base::{Error, Result, quoted};
use crate::batch::{Batch, Field, Item, Kind, Values, words};
use crate::game::{Evaluator, KeyEntry, Needs};

/// A result column of `analyze`.
///
/// ```
/// let first = flipgame::Column::ALL[0];
/// assert_eq!((first.name(), first.meaning()), ("length", "cells on the board"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Column {
    name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) needs: Needs,
    meaning: &'static str,
    /// From a batch, and an evaluator that has met the needs on it.
    pub(crate) compute: for<'a> fn(&'a Batch, &'a Evaluator) -> Values<'a>,
}

macro_rules! columns {
    (|$batch:ident, $found:ident| $($name:ident $kind:ident $needs:ident $meaning:literal => $values:expr;)*) => {
        &[$(Column {
            name: stringify!($name),
            kind: Kind::$kind,
            needs: Needs::$needs,
            meaning: $meaning,
            #[allow(unused_variables)]
            compute: |$batch, $found| $values,
        }),*]
    };
}

impl Column {
    /// All of them. The default ones come first, and then those that `solve` adds.
    pub const ALL: &[Self] = columns! {
        |batch, found|
        length Int NOTHING "cells on the board"
            => Values::Ints(batch.masks.lens[..].into());
        plus_count Int NOTHING "cells that are +"
            => Values::Ints(batch.masks.plus_counts().into());
        run_count Int NOTHING "runs of +"
            => Values::Ints(batch.masks.run_counts().into());
        longest_run Int NOTHING "cells in the longest run"
            => Values::Ints(batch.masks.longest_runs().into());
        move_count Int NOTHING "legal moves"
            => Values::Ints(found.moves.counts[..].into());
        moves Boards MOVES "the board after each move, left to right"
            => batch.next_boards(&found.moves);
        outcome Word OUTCOME "win or lose, for the player to move"
            => Values::outcomes(&found.values);
        grundy Int GRUNDY "the smallest value that no next board has; 0 means lose"
            => Values::Ints(found.values[..].into());
        winning_move_count Int WINNING_MOVES "moves that win"
            => Values::Ints(found.winning_moves.counts[..].into());
        winning_moves Boards WINNING_MOVES "the board after each winning move"
            => batch.next_boards(&found.winning_moves);
        key Word KEY "the runs that have a move; boards with one key are the same game"
            => by_key(found, |entry| &entry.text);
        game_key Word GAME_KEY "the key, with each run as the shortest runs that have its game tree"
            => by_key(found, |entry| &entry.game_text);
        move_starts Ints MOVES "where each move starts, from 0"
            => batch.lists(&found.moves, Item::Start);
        move_widths Ints MOVES "how many cells each move flips"
            => batch.lists(&found.moves, Item::Width);
        move_grundies Ints NEXT_VALUES "the value after each move"
            => batch.lists(&found.moves, Item::Number(&found.next_values, found.moves.firsts().into()));
        winning_starts Ints WINNING_MOVES "where each winning move starts"
            => batch.lists(&found.winning_moves, Item::Start);
        winning_widths Ints WINNING_MOVES "how many cells each winning move flips"
            => batch.lists(&found.winning_moves, Item::Width);
        remoteness Int REMOTENESS "plies when the winner hurries and the loser delays"
            => Values::Ints(found.remoteness().into());
        best_move Board BEST_MOVE "the board after the leftmost move of such play"
            => Values::Text(batch.cells(Batch::BOARD).after_moves(
                batch.symbols.minus,
                (0..batch.rows).map(|row| (row, found.best_moves.list(row).pop())),
            ));
        min_plies Int PLIES "plies of the shortest game"
            => Values::ints(found.keys().map(|entry| entry.facts.min_plies as u64));
        max_plies Int PLIES "plies of the longest game"
            => Values::ints(found.keys().map(|entry| entry.facts.max_plies as u64));
        reachable_count Word REACHABLE "boards that can arise, this one included"
            => by_key(found, |entry| &entry.facts.reachable_count);
        terminal_count Word TERMINAL "final boards that can arise"
            => by_key(found, |entry| &entry.facts.terminal_count);
        game_count Word GAMES "whole games"
            => by_key(found, |entry| &entry.facts.game_count);
        random_win_chance Float RANDOM_WIN "the mover's chance to win when both move at random"
            => Values::floats(found.keys().map(|entry| Some(entry.facts.random_win_chance)));
        random_mean_plies Float RANDOM_PLIES "mean plies when both move at random"
            => Values::floats(found.keys().map(|entry| Some(entry.facts.random_mean_plies)));
    };
    /// Those that are written unless others are asked for.
    pub const DEFAULT: &[Self] = Self::ALL.split_at(6).0;
    /// Those that `solve` adds.
    pub const SOLVE: &[Self] = Self::ALL.split_at(6).1.split_at(4).0;

    /// Its name in the header.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// What it holds, in a line.
    pub fn meaning(self) -> &'static str {
        self.meaning
    }

    pub(crate) fn field(self) -> Field {
        Field::new(self.name, self.kind)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|column| column.name == name)
    }

    /// The columns of a list of names, in its order.
    pub(crate) fn list(names: &[String]) -> Result<Vec<Self>> {
        let mut columns = Vec::new();
        for name in names.iter().map(|name| name.trim()) {
            let column = Self::named(name).ok_or_else(|| {
                let all: Vec<_> = Self::ALL.iter().map(|column| column.name).collect();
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
        columns.iter().fold(Needs::NOTHING, |needs, column| needs | column.needs)
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn by_key(found: &Evaluator, text: fn(&KeyEntry) -> &String) -> Values<'static> {
    words(found.keys().map(text))
}
