//! Chooses the board column: by the user's option, else by its name, else by its first fields.

use super::column_names::{ColumnNames, ColumnPath, distinct_names};
use super::input_options::InputOptions;
use super::layout::{BoardColumn, Layout, Syntax, TopRows};
use crate::base::{Error, Result, quoted, quoted_list};
use crate::game::{Symbols, resembles_board, unwrap_field};

const BOARD_NAMES: [&str; 5] = ["board", "state", "currentState", "current_state", "position"];

pub(crate) fn is_board_name(name: &str) -> bool {
    BOARD_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// What the first fields of a column look like.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Evidence {
    filled: usize,
    boards: usize,
    /// The fields that are just `-`, which is a board but more often means "nothing".
    lone_dashes: usize,
}

impl Evidence {
    /// The counts for a column that was not sampled. They rule it out as the board column.
    #[cfg(feature = "arrow")]
    pub(crate) const NOT_BOARDS: Self = Self { filled: 1, boards: 0, lone_dashes: 0 };

    pub(crate) fn add(&mut self, cell: &str, symbols: Symbols) {
        self.filled += usize::from(!unwrap_field(cell).is_empty());
        self.boards += usize::from(resembles_board(cell, symbols));
        self.lone_dashes += usize::from(unwrap_field(cell) == "-");
    }

    /// Whether at least half of the filled fields are boards.
    pub(crate) fn holds_boards(self) -> bool {
        self.boards > 0 && 2 * self.boards >= self.filled
    }

    /// Whether it holds boards, and not only `-`.
    pub(crate) fn holds_real_boards(self) -> bool {
        self.holds_boards() && self.boards > self.lone_dashes
    }
}

/// A column, or a field inside one that has a name such as `board`.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub(crate) column: usize,
    pub(crate) steps: Vec<String>,
    pub(crate) evidence: Evidence,
}

/// All that a format has found out about its columns.
pub(crate) struct BoardSearch<'a> {
    /// The names as the input has them, perhaps with repeats.
    pub(crate) written_names: Vec<String>,
    pub(crate) evidence: Vec<Evidence>,
    pub(crate) nested: Vec<Candidate>,
    pub(crate) has_rows: bool,
    pub(crate) options: &'a InputOptions,
    /// The layout of the job's first input with boards, if this input is another one.
    pub(crate) reference: Option<&'a Layout>,
}

impl BoardSearch<'_> {
    pub(crate) fn layout(self, syntax: Syntax) -> Result<Layout> {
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

    /// A shard follows the reference input, unless its own fields clearly point to another column.
    fn choose(&self, names: &ColumnNames) -> Result<BoardColumn> {
        let own = self.guess(names);
        let of_reference = self.reference.and_then(|reference| {
            let ColumnPath { column, steps } = reference.board_path();
            Some(BoardColumn { column: names.exact(&column)?, steps, ..BoardColumn::default() })
        });
        match (own, of_reference) {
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

    /// Follows the rule in `docs/input.md`: the first kind of column that the input has decides.
    fn guess(&self, names: &ColumnNames) -> Result<BoardColumn> {
        let text_column = self.options.text_column.as_ref().and_then(|name| names.find(name));
        let is_text_column = |field: &Candidate| {
            text_column
                .as_ref()
                .is_some_and(|(column, steps)| *column == field.column && *steps == field.steps)
        };
        let whole = |(column, &evidence)| Candidate { column, steps: Vec::new(), evidence };
        let mut fields: Vec<_> = self.evidence.iter().enumerate().map(whole).collect();
        fields.extend(self.nested.iter().cloned());
        fields.retain(|field| !is_text_column(field));

        let has_real_boards = fields.iter().any(|field| field.evidence.holds_real_boards());
        let holds_boards = |field: &Candidate| {
            if has_real_boards {
                field.evidence.holds_real_boards()
            } else {
                field.evidence.holds_boards()
            }
        };
        let is_nested = |field: &Candidate| !field.steps.is_empty();
        let is_named = |field: &Candidate| {
            !is_nested(field) && is_board_name(&self.written_names[field.column])
        };
        let is_called_board =
            |field: &Candidate| !is_nested(field) && self.is_called_board(field.column);
        let has_some_boards =
            |field: &Candidate| field.evidence.boards > field.evidence.lone_dashes;
        // The name of such a column suggests boards, but its fields do not.
        let is_in_doubt = |field: &Candidate| {
            has_real_boards
                && (is_called_board(field) || (is_named(field) && field.evidence.holds_boards()))
        };
        let kinds: [&dyn Fn(&Candidate) -> bool; 7] = [
            &|field| is_named(field) && holds_boards(field),
            &|field| is_called_board(field) && has_some_boards(field),
            &|field| is_nested(field) && holds_boards(field),
            &|field| holds_boards(field) || is_in_doubt(field),
            &is_called_board,
            &is_named,
            &|field| !is_nested(field) && (field.evidence.boards > 0 || self.evidence.len() == 1),
        ];
        let of_kind = |is_of_kind: &dyn Fn(&Candidate) -> bool| -> Vec<_> {
            fields.iter().filter(|field| is_of_kind(field)).collect()
        };
        let candidates =
            kinds.into_iter().map(of_kind).find(|found| !found.is_empty()).unwrap_or_default();
        let [chosen] = candidates[..] else { return Err(self.no_single_column(&candidates)) };

        // These columns could have been chosen if the sample had shown a board in them.
        let is_guess = !is_called_board(chosen);
        let could_be_chosen = |other: &Candidate| {
            let would_compete = is_named(other) || !(is_named(chosen) || is_nested(chosen));
            let is_unseen = is_called_board(other) || (other.evidence.filled == 0 && would_compete);
            is_guess
                && !is_nested(other)
                && other.column != chosen.column
                && other.evidence.boards == 0
                && is_unseen
        };
        let other_candidates =
            of_kind(&could_be_chosen).into_iter().map(|candidate| candidate.column).collect();
        Ok(BoardColumn {
            column: chosen.column,
            steps: chosen.steps.clone(),
            is_guess,
            other_candidates,
        })
    }

    fn no_single_column(&self, candidates: &[&Candidate]) -> Error {
        if candidates.is_empty() {
            let columns = quoted_list(&self.written_names);
            return Error::data(format!("no column holds boards; the columns are {columns}")).help(
                "name one with `board_column`, or check `delimiter`, `skip_rows` and `symbols`",
            );
        }
        let path = |field: &&Candidate| {
            let column = self.written_names[field.column].clone();
            ColumnPath { column, steps: field.steps.clone() }.to_string()
        };
        let candidates = quoted_list(candidates.iter().map(path));
        Error::data(format!("more than one column could hold the board: {candidates}"))
            .help("pick one with `board_column`")
    }
}
