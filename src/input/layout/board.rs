//! Chooses the board column: by the user's option, else by its name, else by its first cells.

use super::names::{ColumnNames, ColumnPath, distinct_names};
use super::{BoardColumn, Layout, Syntax, TopRows};
use crate::base::{Error, Result, quoted, quoted_list};
use crate::game::{Symbols, resembles_board, unwrap_cell};
use crate::input::InputOptions;

const BOARD_NAMES: [&str; 5] = ["board", "state", "currentState", "current_state", "position"];

pub(in crate::input) fn is_board_name(name: &str) -> bool {
    BOARD_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// What the first cells of a column look like.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::input) struct Evidence {
    filled: usize,
    boards: usize,
}

impl Evidence {
    /// The counts for a column that was not sampled. They rule it out as the board column.
    #[cfg(feature = "arrow")]
    pub(in crate::input) const NOT_BOARDS: Self = Self { filled: 1, boards: 0 };

    pub(in crate::input) fn add(&mut self, cell: &str, symbols: Symbols) {
        self.filled += usize::from(!unwrap_cell(cell).is_empty());
        self.boards += usize::from(resembles_board(cell, symbols));
    }

    pub(in crate::input) fn holds_boards(self) -> bool {
        self.boards > 0 && 2 * self.boards >= self.filled
    }
}

/// A column, or a field inside one that has a name such as `board`.
#[derive(Clone, Debug)]
pub(in crate::input) struct NestedField {
    pub(in crate::input) column: usize,
    pub(in crate::input) steps: Vec<String>,
    pub(in crate::input) evidence: Evidence,
}

/// Why a column could be the board column, best reason first.
///
/// A column with the right name and no boards still ranks: its rows are the ones to report as bad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    NamedAndHoldsBoards,
    BoardWithSomeOrNone,
    NestedAndHoldsBoards,
    HoldsBoards,
    CalledBoard,
    Named,
    LastResort,
}

/// All that a format has found out about its columns.
pub(in crate::input) struct BoardSearch<'a> {
    /// The names as the input has them, perhaps with repeats.
    pub(in crate::input) written_names: Vec<String>,
    pub(in crate::input) evidence: Vec<Evidence>,
    pub(in crate::input) nested: Vec<NestedField>,
    pub(in crate::input) has_rows: bool,
    pub(in crate::input) options: &'a InputOptions,
    /// The layout of the job's first input with boards, if this input is another one.
    pub(in crate::input) leader: Option<&'a Layout>,
}

impl BoardSearch<'_> {
    pub(in crate::input) fn layout(self, syntax: Syntax) -> Result<Layout> {
        let mut notices = Vec::new();
        let names = distinct_names(&self.written_names, &mut notices);
        let index = ColumnNames::new(&names);
        let board = match &self.options.board_column {
            Some(wanted) => {
                let (column, steps) =
                    index.find(wanted).ok_or_else(|| index.not_found(wanted, "board_column"))?;
                BoardColumn { column, steps, ..BoardColumn::default() }
            }
            None => self.choose(&index)?,
        };
        let has_boards =
            self.shows_boards(&board) || (self.has_rows && self.options.board_column.is_some());
        let top = TopRows::default();
        let mut layout =
            Layout { syntax, names, board, top, has_rows: self.has_rows, has_boards, notices };
        let name = layout.board_path().to_string();
        if self.options.board_column.is_none() && self.has_rows && !is_board_name(&name) {
            layout.notices.push(format!("the boards are in column {}", quoted(name)));
        }
        Ok(layout)
    }

    fn shows_boards(&self, board: &BoardColumn) -> bool {
        let mut nested = self.nested.iter().filter(|field| field.column == board.column);
        self.evidence[board.column].boards > 0
            || nested.any(|field| field.steps == board.steps && field.evidence.boards > 0)
    }

    fn is_called_board(&self, column: usize) -> bool {
        self.written_names[column].eq_ignore_ascii_case("board")
    }

    /// A shard follows the leading input, unless its own cells clearly point to another column.
    fn choose(&self, names: &ColumnNames) -> Result<BoardColumn> {
        let own = self.guess(names);
        let of_leader = self.leader.and_then(|leader| {
            let ColumnPath { column, steps } = leader.board_path();
            Some(BoardColumn { column: names.exact(&column)?, steps, ..BoardColumn::default() })
        });
        match (own, of_leader) {
            (Ok(own), Some(shared))
                if self.shows_boards(&own) && !self.is_called_board(shared.column) =>
            {
                Ok(own)
            }
            (_, Some(shared)) => Ok(shared),
            (Err(_), None) if !self.has_rows && !self.written_names.is_empty() => {
                Ok(BoardColumn { column: self.written_names.len() - 1, ..BoardColumn::default() })
            }
            (own, None) => own,
        }
    }

    fn claim(&self, column: usize) -> Option<Claim> {
        let evidence = self.evidence[column];
        let is_named = is_board_name(&self.written_names[column]);
        let is_called_board = self.is_called_board(column);
        Some(if is_named && evidence.holds_boards() {
            Claim::NamedAndHoldsBoards
        } else if is_called_board && (evidence.boards > 0 || evidence.filled == 0) {
            Claim::BoardWithSomeOrNone
        } else if evidence.holds_boards() {
            Claim::HoldsBoards
        } else if is_called_board {
            Claim::CalledBoard
        } else if is_named {
            Claim::Named
        } else if evidence.boards > 0 || self.written_names.len() == 1 {
            Claim::LastResort
        } else {
            return None;
        })
    }

    fn guess(&self, names: &ColumnNames) -> Result<BoardColumn> {
        let answers = self.options.answer_column.as_ref().and_then(|name| names.find(name));
        let is_answers = |column: usize, steps: &[String]| {
            answers.as_ref().is_some_and(|answers| answers.0 == column && answers.1 == steps)
        };
        let columns = 0..self.written_names.len();
        let whole =
            columns.clone().filter_map(|column| Some((self.claim(column)?, column, &[][..])));
        let nested = (self.nested.iter().filter(|field| field.evidence.holds_boards()))
            .map(|field| (Claim::NestedAndHoldsBoards, field.column, &field.steps[..]));
        let mut candidates: Vec<_> =
            whole.chain(nested).filter(|&(_, column, steps)| !is_answers(column, steps)).collect();
        let best = candidates.iter().map(|candidate| candidate.0).min();
        candidates.retain(|candidate| Some(candidate.0) == best);
        let [(claim, column, steps)] = candidates[..] else {
            let paths = candidates.iter().map(|&(_, column, steps)| {
                let column = self.written_names[column].clone();
                ColumnPath { column, steps: steps.to_vec() }.to_string()
            });
            return Err(self.no_single_column(paths.collect()));
        };
        let is_guess = !(steps.is_empty() && self.is_called_board(column));
        let is_rival = |&other: &usize| {
            let Evidence { filled, boards } = self.evidence[other];
            let would_compete =
                is_board_name(&self.written_names[other]) || claim >= Claim::HoldsBoards;
            let lost_for_lack_of_boards =
                boards == 0 && (self.is_called_board(other) || (filled == 0 && would_compete));
            is_guess && other != column && lost_for_lack_of_boards && !is_answers(other, &[])
        };
        Ok(BoardColumn {
            column,
            steps: steps.to_vec(),
            is_guess,
            rivals: columns.filter(is_rival).collect(),
        })
    }

    fn no_single_column(&self, candidates: Vec<String>) -> Error {
        if !candidates.is_empty() {
            let candidates = quoted_list(candidates);
            return Error::data(format!("more than one column could hold the board: {candidates}"))
                .help("pick one with `board_column`");
        }
        let columns = quoted_list(&self.written_names);
        Error::data(format!("no column holds boards; the columns are {columns}"))
            .help("name one with `board_column`, or check `delimiter`, `skip_rows` and `symbols`")
    }
}
