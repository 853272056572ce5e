//! The columns that are computed from a board. One table declares and computes each of them.

use super::boards::{Boards, Task};
use super::prompts;
use crate::base::{Error, Result, quoted};
use crate::batch::next_boards::NextBoards;
use crate::batch::rows::Batch;
use crate::batch::schema::{ColumnSchema, Kind, Words};
use crate::batch::values::{ColumnValues, Item, OUTCOMES, words};
use crate::game::{Evaluator, KeyEntry, Needs};

/// A result column of `analyze`.
///
/// ```
/// let first = flipgame::Column::ALL[0];
/// assert_eq!((first.name(), first.meaning()), ("length", "cells on the board"));
/// ```
#[derive(Clone, Copy)]
pub struct Column {
    name: &'static str,
    pub(crate) kind: Kind,
    needs: Needs,
    meaning: &'static str,
    /// The evaluator must have met the column's needs.
    pub(crate) compute: for<'a> fn(Boards<'a>) -> ColumnValues<'a>,
}

impl std::fmt::Debug for Column {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Column").field(&self.name).finish()
    }
}

macro_rules! columns {
    (|$boards:ident, $batch:ident, $evaluator:ident| $($name:ident $kind:ident $needs:ident $meaning:literal => $values:expr;)*) => {
        &[$(Column {
            name: stringify!($name),
            kind: Kind::$kind,
            needs: Needs::$needs,
            meaning: $meaning,
            #[allow(unused_variables)]
            compute: |$boards| {
                let Boards { batch: $batch, evaluator: $evaluator, .. } = $boards;
                $values
            },
        }),*]
    };
}

impl Column {
    /// All of them. The default ones come first, and then those that `solve` adds.
    pub const ALL: &[Self] = columns! {
        |boards, batch, evaluator|
        length Int NOTHING "cells on the board"
            => ColumnValues::Ints(batch.masks.lens[..].into());
        plus_count Int NOTHING "cells that are +"
            => ColumnValues::Ints(batch.masks.plus_counts().into());
        run_count Int NOTHING "runs: groups of adjacent +"
            => ColumnValues::Ints(batch.masks.run_counts().into());
        longest_run Int NOTHING "cells in the longest run"
            => ColumnValues::Ints(batch.masks.longest_runs().into());
        move_count Int NOTHING "legal moves"
            => ColumnValues::Ints(evaluator.moves.counts().into());
        moves Boards MOVES "the board after each move, left to right"
            => batch.next_boards(&evaluator.moves);
        outcome Word OUTCOME "win or lose, for the player to move"
            => ColumnValues::outcomes(&evaluator.values);
        grundy Int GRUNDY "the Grundy value, which is 0 when the player to move loses"
            => ColumnValues::Ints(evaluator.values[..].into());
        winning_move_count Int WINNING_MOVES "moves that win"
            => ColumnValues::Ints(evaluator.winning_moves.counts().into());
        winning_moves Boards WINNING_MOVES "the board after each winning move"
            => batch.next_boards(&evaluator.winning_moves);
        key Word KEY "the lengths of the runs that have a move, longest first"
            => by_key(evaluator, |entry| &entry.text);
        game_key Word GAME_KEY "the key, simplified so that boards that play alike share it"
            => by_key(evaluator, |entry| &entry.game_text);
        move_starts Ints MOVES "where each move starts, from 0"
            => batch.lists(&evaluator.moves, Item::Start);
        move_widths Ints MOVES "how many cells each move flips"
            => batch.lists(&evaluator.moves, Item::Width);
        move_grundies Ints NEXT_VALUES "the Grundy value after each move"
            => batch.lists(&evaluator.moves, Item::Number(&evaluator.next_values, evaluator.moves.firsts().into()));
        winning_starts Ints WINNING_MOVES "where each winning move starts"
            => batch.lists(&evaluator.winning_moves, Item::Start);
        winning_widths Ints WINNING_MOVES "how many cells each winning move flips"
            => batch.lists(&evaluator.winning_moves, Item::Width);
        remoteness Int REMOTENESS "moves in the game if the winner hurries and the loser delays"
            => ColumnValues::Ints(evaluator.remoteness().into());
        best_move Board BEST_MOVE "the board after the first move of that game"
            => best_moves(boards);
        min_plies Int PLIES "moves in the shortest possible game"
            => ColumnValues::ints(evaluator.keys().map(|entry| entry.closed_forms.min_plies as u64));
        max_plies Int PLIES "moves in the longest possible game"
            => ColumnValues::ints(evaluator.keys().map(|entry| entry.closed_forms.max_plies as u64));
        reachable_count Word REACHABLE "boards that can arise, this one included"
            => by_key(evaluator, |entry| &entry.closed_forms.reachable_count);
        terminal_count Word TERMINAL "final boards that can arise"
            => by_key(evaluator, |entry| &entry.closed_forms.terminal_count);
        game_count Word GAMES "different games that can be played"
            => by_key(evaluator, |entry| &entry.closed_forms.game_count);
        random_win_chance Float RANDOM_WIN "the chance that the player to move wins if both move at random"
            => ColumnValues::floats(evaluator.keys().map(|entry| Some(entry.closed_forms.random_win_chance)));
        random_mean_plies Float RANDOM_PLIES "mean moves in the game if both move at random"
            => ColumnValues::floats(evaluator.keys().map(|entry| Some(entry.closed_forms.random_mean_plies)));
        position_counts Words POSITION_COUNTS "boards that are first reached after 0, 1, 2, … moves"
            => by_key(evaluator, |entry| &entry.closed_forms.position_counts);
        perft Words PERFT "sequences of 0, 1, 2, … legal moves"
            => by_key(evaluator, |entry| &entry.closed_forms.perft);
        best_line Words BEST_LINE "the board after each move of the game that best_move begins"
            => best_lines(boards);
        prompt Carried NOTHING "a question about the board for a language model"
            => prompts::prompts(boards);
        explanation Carried WINNING_MOVES "a worked solution to that question"
            => prompts::explanations(boards);
    };
    /// The columns that are written unless others are asked for.
    pub const DEFAULT: &[Self] = Self::ALL.split_at(6).0;
    /// The columns that `solve` adds.
    pub const SOLVE: &[Self] = Self::ALL.split_at(6).1.split_at(4).0;

    /// Its name in the header.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// What it holds, in a line.
    pub fn meaning(self) -> &'static str {
        self.meaning
    }

    pub(crate) fn column_schema(self) -> ColumnSchema {
        ColumnSchema::new(self.name, self.kind)
    }

    pub(crate) fn needs(self, task: Task) -> Needs {
        if self.lists_moves_in_prose(task) { Needs::MOVES } else { self.needs }
    }

    /// What a filter may compare it with, if its type does not tell.
    pub(crate) fn words(self) -> Words {
        match self.name {
            "outcome" => Words::OneOf(OUTCOMES.iter().map(|&word| word.into()).collect()),
            _ if self.kind == Kind::Word && self.needs.intersects(Needs::CLOSED_FORMS) => {
                Words::Digits
            }
            _ => Words::Any,
        }
    }

    /// Whether it is text that holds every next board. Such text has to be made to be measured.
    pub(crate) fn lists_moves_in_prose(self, task: Task) -> bool {
        task == Task::Moves && self.name == "explanation"
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|column| column.name == name)
    }

    /// Adds those of `wanted` that a list lacks.
    pub(crate) fn add_missing(columns: &mut Vec<Self>, wanted: &[Self]) {
        for column in wanted {
            if !columns.contains(column) {
                columns.push(*column);
            }
        }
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
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn by_key(evaluator: &Evaluator, text: fn(&KeyEntry) -> &String) -> ColumnValues<'static> {
    words(evaluator.keys().map(text))
}

fn best_moves(Boards { batch, evaluator, .. }: Boards) -> ColumnValues<'static> {
    let cells = batch.fields(Batch::BOARD);
    let moves = (0..batch.rows).map(|row| evaluator.best_moves.first(row));
    ColumnValues::Text(
        NextBoards::new(&cells, batch.symbols.minus).after_moves(batch.all_rows(), moves),
    )
}

fn best_lines(Boards { batch, evaluator, .. }: Boards) -> ColumnValues<'static> {
    let boards = batch.fields(Batch::BOARD);
    words(evaluator.best_lines.iter().enumerate().map(|(row, moves)| {
        let (mut cells, mut line) = (boards.field(row).to_vec(), Vec::new());
        for step in moves {
            step.flip(&mut cells, batch.masks.lens[row] as usize, batch.symbols.minus);
            line.extend(&cells);
            line.push(b' ');
        }
        line.pop();
        line
    }))
}
