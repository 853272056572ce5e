//! What `replay` adds to the road: it plays each row's game through.

use std::ops::Range;

use super::log::{small_number, split_log};
use super::referee::Referee;
use crate::base::{Buffer, ErrorKind, Result, grouped};
use crate::batch::{
    Batch, Boards, ColumnValues, FieldKind, Kind, NULL, NamedColumn, NextBoards, OwnColumns, Span,
    words,
};
use crate::game::{Move, Needs};
use crate::jobs::answer::{AnswerForms, AnswerKind};
use crate::jobs::positions::{FIRST_FREE_COLUMN, Positions};
use crate::jobs::verdict::Verdict;
use crate::pipeline::relay::Turn;
use crate::pipeline::step::{RowSlice, Sifted, Step, Tally};

const ENDINGS: &[&str] = &["finished", "unfinished", "illegal", "unreadable"];
const PLAYERS: &[&str] = &["first", "second"];

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Finished,
    Unfinished,
    Illegal,
    Unreadable,
}

#[derive(Clone, Copy)]
pub(crate) enum ReplayColumn {
    Plies,
    Ending,
    Winner,
    FirstMistake,
    FirstPlayerBlunders,
    SecondPlayerBlunders,
    FinalBoard,
    Ply,
    Player,
    Position,
    NextBoard,
    Verdict,
}

impl ReplayColumn {
    pub(crate) const OF_GAME: [Self; 7] = [
        Self::Plies,
        Self::Ending,
        Self::Winner,
        Self::FirstMistake,
        Self::FirstPlayerBlunders,
        Self::SecondPlayerBlunders,
        Self::FinalBoard,
    ];
    pub(crate) const OF_PLY: [Self; 5] =
        [Self::Ply, Self::Player, Self::Position, Self::NextBoard, Self::Verdict];

    pub(crate) fn named(self) -> NamedColumn {
        let own = |name, kind| {
            NamedColumn::own(FIRST_FREE_COLUMN + self as usize, name, kind, Needs::NOTHING)
        };
        match self {
            Self::Plies => own("plies", Kind::Int),
            Self::Ending => own("ending", Kind::Word).one_of(ENDINGS),
            Self::Winner => own("winner", Kind::Word).one_of(PLAYERS),
            Self::FirstMistake => own("first_mistake", Kind::Int),
            Self::FirstPlayerBlunders => own("first_player_blunders", Kind::Int),
            Self::SecondPlayerBlunders => own("second_player_blunders", Kind::Int),
            Self::FinalBoard => own("final_board", Kind::Board),
            Self::Ply => own("ply", Kind::Int),
            Self::Player => own("player", Kind::Word).one_of(PLAYERS),
            Self::Position => own("position", Kind::Board),
            Self::NextBoard => own("next_board", Kind::Board),
            Self::Verdict => own("verdict", Kind::Word).one_of(Verdict::NAMES),
        }
    }
}

/// One entry of a log. Only a legal one has a move.
#[derive(Clone, Copy)]
struct Played {
    step: Option<Move>,
    verdict: Verdict,
}

#[derive(Clone)]
struct PlayedGame {
    /// Its entries among those of the batch.
    entries: Range<usize>,
    plies: u64,
    ending: Ending,
    final_board: Span,
}

/// How many games have each ending.
#[derive(Default)]
pub(crate) struct EndingCounts([u64; 4]);

impl Tally for EndingCounts {
    fn merge(&mut self, part: Self) {
        self.0.iter_mut().zip(part.0).for_each(|(games, more)| *games += more);
    }
}

impl EndingCounts {
    pub(crate) fn describe(&self) -> String {
        let counts: Vec<_> = self
            .0
            .iter()
            .zip(ENDINGS)
            .map(|(&games, ending)| format!("{} {ending}", grouped(games)))
            .collect();
        format!("games: {}", counts.join(", "))
    }
}

/// How the logs are read, and what is written.
#[derive(Clone, Copy)]
pub(crate) struct Replaying<'a> {
    pub(crate) log_name: &'a str,
    pub(crate) log_slot: usize,
    pub(crate) forms: AnswerForms<'a>,
    pub(crate) is_misere: bool,
    /// With a row for each ply: what has to be found for its position.
    pub(crate) per_move: Option<Needs>,
}

#[derive(Clone)]
pub(crate) struct ReplayStep<'a> {
    replaying: Replaying<'a>,
    referee: Referee,
    games: Vec<PlayedGame>,
    entries: Vec<Played>,
    final_boards: Buffer,
    /// Where the next row of plies stands: a game, an entry of it, and the board before that.
    next_game: usize,
    next_entry: usize,
    cells: Buffer,
    /// The current rows of plies: their boards, and each one's ply and entry. Empty games have none.
    positions: Positions,
    plies: Vec<Option<(u64, Played)>>,
}

impl<'a> ReplayStep<'a> {
    pub(crate) fn new(replaying: Replaying<'a>, referee: Referee, positions: Positions) -> Self {
        let (games, entries, plies) = Default::default();
        let (final_boards, cells) = Default::default();
        Self {
            replaying,
            referee,
            games,
            entries,
            final_boards,
            next_game: 0,
            next_entry: 0,
            cells,
            positions,
            plies,
        }
    }

    /// Plays the moves on the referee's board, up to the first that is not legal.
    fn play(&mut self, moves: &[&str]) -> Result<()> {
        let (first, forms) = (self.entries.len(), self.replaying.forms);
        let (mut plies, mut ending) = (0, None);
        for text in moves {
            let named = match small_number(text).or_else(|| text.parse().ok()) {
                Some(start) if forms.kind != AnswerKind::Board => {
                    self.referee.move_at(start, None, forms.index_base)
                }
                _ => {
                    let answer = AnswerForms { asked: &self.referee.cells, ..forms }
                        .read(text.trim_matches(['"', '\'']));
                    self.referee.move_named(answer, forms.index_base)
                }
            };
            match named {
                Ok(step) => {
                    let verdict = self.referee.play(step)?;
                    self.entries.push(Played { step: Some(step), verdict });
                    plies += 1;
                }
                Err(verdict) => {
                    self.entries.push(Played { step: None, verdict });
                    ending = Some(match verdict {
                        Verdict::NoMove => Ending::Finished,
                        Verdict::Unreadable => Ending::Unreadable,
                        _ => Ending::Illegal,
                    });
                    break;
                }
            }
        }
        let ending = ending.unwrap_or_else(|| {
            if self.referee.has_move() { Ending::Unfinished } else { Ending::Finished }
        });
        let final_board =
            Span::appended(&mut self.final_boards, &self.referee.cells, FieldKind::Text);
        self.games.push(PlayedGame {
            entries: first..self.entries.len(),
            plies,
            ending,
            final_board,
        });
        Ok(())
    }

    fn next_plies(&mut self, Boards { batch, .. }: Boards, needs: Needs) -> Result<bool> {
        let (boards, minus) = (batch.fields(Batch::BOARD), batch.symbols.minus);
        self.positions.clear();
        self.plies.clear();
        while self.next_game < self.games.len() && !self.positions.is_full() {
            let entries = &self.entries[self.games[self.next_game].entries.clone()];
            let played = entries.get(self.next_entry).copied();
            if self.next_entry == 0 {
                self.cells.truncate(0);
                // The row of an empty game stands on a board without moves, so that its lists are empty.
                self.cells.append(if played.is_some() {
                    boards.field(self.next_game)
                } else {
                    std::slice::from_ref(&minus)
                });
            }
            self.positions.push(&self.cells, self.next_game);
            self.next_entry += 1;
            self.plies.push(played.map(|played| (self.next_entry as u64, played)));
            if let Some(step) = played.and_then(|played| played.step) {
                let len = self.cells.len();
                step.flip(&mut self.cells, len, minus);
            }
            if self.next_entry >= entries.len() {
                (self.next_game, self.next_entry) = (self.next_game + 1, 0);
            }
        }
        self.positions.finish(Some(needs))?;
        Ok(!self.plies.is_empty())
    }

    fn of_games(&self, number: impl Fn(&PlayedGame, &[Played]) -> u64) -> Vec<u64> {
        self.games.iter().map(|game| number(game, &self.entries[game.entries.clone()])).collect()
    }

    fn of_plies(&self, number: impl Fn(u64, Played) -> u64) -> Vec<u64> {
        self.plies.iter().map(|row| row.map_or(NULL, |(ply, played)| number(ply, played))).collect()
    }

    fn winner(&self, game: &PlayedGame) -> u64 {
        let to_move = game.plies % 2;
        match game.ending {
            Ending::Unfinished => NULL,
            Ending::Finished if self.replaying.is_misere => to_move,
            Ending::Finished | Ending::Illegal | Ending::Unreadable => 1 - to_move,
        }
    }

    fn of_position<'v>(&self, values: ColumnValues<'v>) -> ColumnValues<'v> {
        let empty_games: Vec<_> =
            (0..self.plies.len()).filter(|&row| self.plies[row].is_none()).collect();
        values.with_nulls(&empty_games)
    }
}

fn first_mistake(entries: &[Played]) -> u64 {
    let is_mistake = |played: &Played| {
        matches!(played.verdict, Verdict::Blunder | Verdict::Illegal | Verdict::Unreadable)
    };
    entries.iter().position(is_mistake).map_or(NULL, |place| place as u64 + 1)
}

fn blunders(entries: &[Played], player: usize) -> u64 {
    entries
        .iter()
        .skip(player)
        .step_by(2)
        .filter(|played| played.verdict == Verdict::Blunder)
        .count() as u64
}

impl OwnColumns for ReplayStep<'_> {
    fn board_of_row(&self) -> Option<&[usize]> {
        self.replaying.per_move.map(|_| &self.positions.origins[..])
    }

    fn values<'a>(&'a self, number: usize, _: Boards<'a>) -> ColumnValues<'a> {
        let Some(own) = number.checked_sub(FIRST_FREE_COLUMN) else {
            return self.of_position(self.positions.values(number));
        };
        let ints = |numbers: Vec<u64>| ColumnValues::Ints(numbers.into());
        let batch = &self.positions.batch;
        match ReplayColumn::OF_GAME
            .iter()
            .chain(&ReplayColumn::OF_PLY)
            .nth(own)
            .expect("it was declared")
        {
            ReplayColumn::Plies => ints(self.of_games(|game, _| game.plies)),
            ReplayColumn::Ending => {
                ColumnValues::choices(ENDINGS, self.of_games(|game, _| game.ending as u64))
            }
            ReplayColumn::Winner => {
                ColumnValues::choices(PLAYERS, self.of_games(|game, _| self.winner(game)))
            }
            ReplayColumn::FirstMistake => ints(self.of_games(|_, entries| first_mistake(entries))),
            ReplayColumn::FirstPlayerBlunders => {
                ints(self.of_games(|_, entries| blunders(entries, 0)))
            }
            ReplayColumn::SecondPlayerBlunders => {
                ints(self.of_games(|_, entries| blunders(entries, 1)))
            }
            ReplayColumn::FinalBoard => {
                words(self.games.iter().map(|game| game.final_board.of(&self.final_boards)))
            }
            ReplayColumn::Ply => ints(self.of_plies(|ply, _| ply)),
            ReplayColumn::Player => {
                ColumnValues::choices(PLAYERS, self.of_plies(|ply, _| (ply + 1) % 2))
            }
            ReplayColumn::Position => self.of_position(batch.values(Batch::BOARD)),
            ReplayColumn::NextBoard => {
                let moves = self.plies.iter().map(|row| row.and_then(|(_, played)| played.step));
                let boards = batch.fields(Batch::BOARD);
                ColumnValues::Text(
                    NextBoards::new(&boards, batch.symbols.minus)
                        .after_moves(batch.all_rows(), moves),
                )
            }
            ReplayColumn::Verdict => ColumnValues::choices(
                Verdict::NAMES,
                self.of_plies(|_, played| played.verdict as u64),
            ),
        }
    }
}

impl Step for ReplayStep<'_> {
    type Tally = EndingCounts;

    /// The games are played here already, since only that shows which rows are bad.
    fn sift(&mut self, Boards { batch, found, .. }: Boards, _: &mut Turn) -> Result<Sifted> {
        let (boards, logs) = (batch.fields(Batch::BOARD), batch.fields(self.replaying.log_slot));
        let logs: Vec<_> =
            (0..batch.rows).map(|row| String::from_utf8_lossy(logs.field(row))).collect();
        let (mut sifted, mut moves) = (Sifted::default(), Vec::new());
        self.games.clear();
        self.entries.clear();
        self.final_boards.clear();
        for (row, log) in logs.iter().enumerate() {
            if let Err(error) = split_log(log, &mut moves) {
                sifted.refused.push((row, error.in_column(self.replaying.log_name)));
                continue;
            }
            self.referee.start(boards.field(row), found.values[row])?;
            match self.play(&moves) {
                Err(error) if error.kind() == ErrorKind::Limit => sifted.refused.push((row, error)),
                played => played?,
            }
        }
        Ok(sifted)
    }

    fn begin(&mut self, boards: Boards) -> Result<()> {
        // The rows behind one that stops the job are gone too.
        self.games.truncate(boards.batch.rows);
        (self.next_game, self.next_entry) = (0, 0);
        Ok(())
    }

    fn next_rows(&mut self, boards: Boards, is_first: bool) -> Result<bool> {
        match self.replaying.per_move {
            Some(needs) => self.next_plies(boards, needs),
            None => Ok(is_first),
        }
    }

    /// The games are counted with the first slice. A filter on single plies leaves out no game.
    fn count(&self, slice: &RowSlice, tally: &mut EndingCounts) {
        if !slice.is_first {
            return;
        }
        for (row, game) in self.games.iter().enumerate() {
            let is_kept = self.replaying.per_move.is_some() || slice.is_kept(row);
            tally.0[game.ending as usize] += u64::from(is_kept);
        }
    }
}
