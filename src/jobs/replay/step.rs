//! What `replay` adds to the worker loop: it plays each row's game.

use std::ops::Range;

use super::game_state::GameState;
use super::log::{no_list, small_number, split_log};
use crate::base::{Buffer, ErrorKind, Result, grouped, quoted};
use crate::batch::{
    Batch, Boards, ColumnValues, CommandColumns, FieldKind, Kind, NULL, NamedColumn, NextBoards,
    Span, words,
};
use crate::game::{Move, Needs};
use crate::jobs::answer::{Answer, AnswerForms, AnswerKind};
use crate::jobs::legal_moves::LegalMoves;
use crate::jobs::positions::{FIRST_FREE_COLUMN, Positions};
use crate::jobs::verdict::Verdict;
use crate::pipeline::parallel::aggregate::Aggregate;
use crate::pipeline::step::{Rejections, RowSlice, Step};

const ENDINGS: &[&str] = &["finished", "unfinished", "illegal"];
const PLAYERS: &[&str] = &["first", "second"];

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Finished,
    Unfinished,
    Illegal,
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
struct LogEntry {
    step: Option<Move>,
    verdict: Verdict,
}

#[derive(Clone)]
struct PlayedGame {
    /// Its entries among those of the batch.
    entries: Range<usize>,
    plies: u64,
    ending: Ending,
    /// Whether no move is left on its final board.
    is_over: bool,
    final_board: Span,
}

/// How many games have each ending.
#[derive(Default)]
pub(crate) struct EndingCounts([u64; ENDINGS.len()]);

impl Aggregate for EndingCounts {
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
pub(crate) struct ReplaySettings<'a> {
    pub(crate) log_name: &'a str,
    pub(crate) log_slot: usize,
    pub(crate) forms: AnswerForms<'a>,
    pub(crate) is_misere: bool,
    /// With a row for each ply: what has to be found for its position.
    pub(crate) per_move: Option<Needs>,
}

#[derive(Clone)]
pub(crate) struct ReplayStep<'a> {
    settings: ReplaySettings<'a>,
    state: GameState,
    games: Vec<PlayedGame>,
    entries: Vec<LogEntry>,
    final_boards: Buffer,
    /// The position of the next row of plies: a game, an entry of it, and the board before that.
    next_game: usize,
    next_entry: usize,
    cells: Buffer,
    /// The current rows of plies: their boards, and each one's ply and entry. Empty games have
    /// none.
    positions: Positions,
    plies: Vec<Option<(u64, LogEntry)>>,
}

impl<'a> ReplayStep<'a> {
    pub(crate) fn new(
        settings: ReplaySettings<'a>,
        state: GameState,
        positions: Positions,
    ) -> Self {
        let (games, entries, plies) = Default::default();
        let (final_boards, cells) = Default::default();
        Self {
            settings,
            state,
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

    /// Plays the moves of `log` on the current board, up to the first that is not legal.
    fn play(&mut self, log: &str, mut moves: &[&str]) -> Result<()> {
        let (first, forms) = (self.entries.len(), self.settings.forms);
        if let [start, rest @ ..] = moves
            && self.is_start_board(start)
        {
            moves = rest;
        }
        let (mut plies, mut is_illegal) = (0, false);
        let mut moves = moves.iter();
        for text in moves.by_ref() {
            let named = match small_number(text) {
                Some(start) if forms.kind != AnswerKind::Board => {
                    self.state.move_at(start, None, forms.index_base)
                }
                _ => {
                    let answer = self.read_move(log, text)?;
                    self.state.move_named(&answer, forms.index_base)
                }
            };
            let verdict = match named {
                Ok(step) => self.state.play(step)?,
                Err(Verdict::Unreadable) => {
                    return Err(no_list(log, &format!("several moves start at {}", quoted(text)))
                        .help("write each move as START:WIDTH, or as the next board"));
                }
                Err(verdict) => verdict,
            };
            self.entries.push(LogEntry { step: named.ok(), verdict });
            plies += u64::from(named.is_ok());
            if verdict == Verdict::Illegal {
                is_illegal = true;
                break;
            }
        }
        // The items after an illegal move must be moves too. Otherwise the field may be no log at
        // all, and it is a bad row and not a lost game.
        for text in moves {
            self.read_move(log, text)?;
        }

        let is_over = !self.state.has_move();
        let ending = match (is_illegal, is_over) {
            (true, _) => Ending::Illegal,
            (false, true) => Ending::Finished,
            (false, false) => Ending::Unfinished,
        };
        let final_board =
            Span::appended(&mut self.final_boards, self.state.cells(), FieldKind::Text);
        let entries = first..self.entries.len();
        self.games.push(PlayedGame { entries, plies, ending, is_over, final_board });
        Ok(())
    }

    fn is_start_board(&self, text: &str) -> bool {
        let forms = self.settings.forms;
        let is_start = forms.kind != AnswerKind::Board && small_number(text).is_some();
        !is_start && forms.board(text).is_some_and(|board| board == self.state.cells())
    }

    fn read_move(&self, log: &str, text: &str) -> Result<Answer> {
        let forms = AnswerForms { asked: self.state.cells(), ..self.settings.forms };
        // On a longer board, a lone `-` is a dash or means a missing log.
        let is_lone_sign = |answer: &Answer| {
            matches!(answer, Answer::Board(board) if board.len() == 1) && forms.asked.len() > 1
        };
        let answer = match text.parse() {
            Ok(start) if forms.kind != AnswerKind::Board => Some(Answer::Start(start, None)),
            _ => forms.read(text.trim_matches(['"', '\''])).filter(|answer| !is_lone_sign(answer)),
        };
        answer.ok_or_else(|| no_list(log, &format!("{} is no move", quoted(text))))
    }

    fn next_plies(&mut self, Boards { batch, .. }: Boards, needs: Needs) -> Result<bool> {
        let (boards, minus) = (batch.fields(Batch::BOARD), batch.symbols.minus);
        self.positions.clear();
        self.plies.clear();
        while self.next_game < self.games.len() && !self.positions.is_full() {
            let entries = &self.entries[self.games[self.next_game].entries.clone()];
            let entry = entries.get(self.next_entry).copied();
            if self.next_entry == 0 {
                self.cells.truncate(0);
                // The row of an empty game has a board without moves, so that its lists are empty.
                self.cells.append(if entry.is_some() {
                    boards.field(self.next_game)
                } else {
                    std::slice::from_ref(&minus)
                });
            }
            self.positions.push(&self.cells, self.next_game);
            self.next_entry += 1;
            self.plies.push(entry.map(|entry| (self.next_entry as u64, entry)));
            if let Some(step) = entry.and_then(|entry| entry.step) {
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

    fn of_games(&self, number: impl Fn(&PlayedGame, &[LogEntry]) -> u64) -> Vec<u64> {
        self.games.iter().map(|game| number(game, &self.entries[game.entries.clone()])).collect()
    }

    fn of_plies(&self, number: impl Fn(u64, LogEntry) -> u64) -> Vec<u64> {
        self.plies.iter().map(|row| row.map_or(NULL, |(ply, entry)| number(ply, entry))).collect()
    }

    fn winner(&self, game: &PlayedGame) -> u64 {
        let to_move = game.plies % 2;
        match game.ending {
            Ending::Unfinished => NULL,
            _ if game.is_over && self.settings.is_misere => to_move,
            Ending::Finished | Ending::Illegal => 1 - to_move,
        }
    }

    fn of_position<'v>(&self, values: ColumnValues<'v>) -> ColumnValues<'v> {
        let empty_games: Vec<_> =
            (0..self.plies.len()).filter(|&row| self.plies[row].is_none()).collect();
        values.with_nulls(&empty_games)
    }
}

fn first_mistake(entries: &[LogEntry]) -> u64 {
    let is_mistake =
        |entry: &LogEntry| matches!(entry.verdict, Verdict::Blunder | Verdict::Illegal);
    entries.iter().position(is_mistake).map_or(NULL, |index| index as u64 + 1)
}

fn blunders(entries: &[LogEntry], player: usize) -> u64 {
    entries.iter().skip(player).step_by(2).filter(|entry| entry.verdict == Verdict::Blunder).count()
        as u64
}

impl CommandColumns for ReplayStep<'_> {
    fn board_of_row(&self) -> Option<&[usize]> {
        self.settings.per_move.map(|_| &self.positions.origins[..])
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
                let moves = self.plies.iter().map(|row| row.and_then(|(_, entry)| entry.step));
                let boards = batch.fields(Batch::BOARD);
                ColumnValues::Text(
                    NextBoards::new(&boards, batch.symbols.minus)
                        .after_moves(batch.all_rows(), moves),
                )
            }
            ReplayColumn::Verdict => ColumnValues::choices(
                Verdict::NAMES,
                self.of_plies(|_, entry| entry.verdict as u64),
            ),
        }
    }
}

impl Step for ReplayStep<'_> {
    type Aggregate = EndingCounts;

    /// Plays the game of each row. One whose log cannot be read is rejected.
    fn process(&mut self, Boards { batch, evaluator, .. }: Boards) -> Result<Rejections> {
        let (boards, logs) = (batch.fields(Batch::BOARD), batch.fields(self.settings.log_slot));
        let logs: Vec<_> =
            (0..batch.rows).map(|row| String::from_utf8_lossy(logs.field(row))).collect();
        let (mut rejections, mut moves) = (Rejections::default(), Vec::new());
        self.games.clear();
        self.entries.clear();
        self.final_boards.clear();
        for (row, log) in logs.iter().enumerate() {
            if let Err(error) = split_log(log, &mut moves) {
                rejections.bad_rows.push((row, error.in_column(self.settings.log_name)));
                continue;
            }
            self.state.start(boards.field(row), evaluator, row)?;
            match self.play(log, &moves) {
                Err(error) if error.kind() == ErrorKind::Data => {
                    rejections.bad_rows.push((row, error.in_column(self.settings.log_name)));
                }
                Err(error) if error.kind() == ErrorKind::Limit => {
                    rejections.bad_rows.push((row, error))
                }
                result => result?,
            }
        }
        Ok(rejections)
    }

    fn next_slice(&mut self, boards: Boards, is_first: bool) -> Result<bool> {
        if is_first {
            // The rows after a fatal bad row are gone too.
            self.games.truncate(boards.batch.rows);
            (self.next_game, self.next_entry) = (0, 0);
        }
        match self.settings.per_move {
            Some(needs) => self.next_plies(boards, needs),
            None => Ok(is_first),
        }
    }

    /// The games are counted with the first slice. A filter on single plies leaves out no game.
    fn aggregate(&self, slice: &RowSlice, aggregate: &mut EndingCounts) {
        if !slice.is_first {
            return;
        }
        for (row, game) in self.games.iter().enumerate() {
            let is_kept = self.settings.per_move.is_some() || slice.is_kept(row);
            aggregate.0[game.ending as usize] += u64::from(is_kept);
        }
    }
}
