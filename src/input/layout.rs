//! The columns of an input, and which of them holds the board.

use rustc_hash::FxHashSet;

use super::InputOptions;
use super::dialect::Dialect;
use crate::error::{Error, Result, quoted, quoted_list};
use crate::game::{Symbols, resembles_board, unwrap_cell};

const BOARD_NAMES: [&str; 5] = ["board", "state", "currentState", "current_state", "position"];

#[derive(Clone, Debug)]
pub(super) enum Syntax {
    Delimited(Dialect),
    Jsonl {
        ignores_new_keys: bool,
    },
    #[cfg(feature = "arrow")]
    Table(arrow_schema::SchemaRef),
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) file: String,
    /// All different.
    pub(crate) names: Vec<String>,
    pub(crate) board: usize,
    pub(super) syntax: Syntax,
    pub(super) symbols: Symbols,
    /// Where each column stands in the first input.
    pub(super) slots: Vec<usize>,
}

impl Layout {
    pub(super) fn new(names: Vec<String>, board: usize, syntax: Syntax, symbols: Symbols) -> Self {
        Self {
            file: String::new(),
            slots: (0..names.len()).collect(),
            names,
            board,
            syntax,
            symbols,
        }
    }

    /// The types of the columns, where the input has any.
    #[cfg(feature = "arrow")]
    pub(crate) fn schema(&self) -> Option<&arrow_schema::SchemaRef> {
        if let Syntax::Table(schema) = &self.syntax { Some(schema) } else { None }
    }
}

pub(super) fn is_board_name(name: &str) -> bool {
    BOARD_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub(super) fn numbered_name(index: usize) -> String {
    format!("column_{}", index + 1)
}

/// Makes the names distinct. Only the first may stay empty, as pandas and R write their index.
pub(super) fn distinct_names(mut names: Vec<String>, notices: &mut Vec<String>) -> Vec<String> {
    let mut taken: FxHashSet<String> = names.iter().cloned().collect();
    let (mut seen, mut renamed) = (FxHashSet::default(), Vec::new());
    for (index, name) in names.iter_mut().enumerate() {
        if (index == 0 || !name.is_empty()) && seen.insert(name.clone()) {
            continue;
        }
        let stem = if name.is_empty() { numbered_name(index) } else { name.clone() };
        let mut candidates = (2..=9).chain(index + 1..).map(|number| format!("{stem}_{number}"));
        *name = if taken.contains(&stem) {
            candidates.find(|new| !taken.contains(new)).unwrap_or_default()
        } else {
            stem.clone()
        };
        taken.insert(name.clone());
        renamed.push(name.clone());
    }
    if !renamed.is_empty() {
        notices.push(format!(
            "columns with a repeated or empty name are now {}",
            quoted_list(renamed)
        ));
    }
    names
}

/// The column that a user means: by its name, or else in any letter case, or by its number from 1.
fn find_column(names: &[String], wanted: &str) -> Option<usize> {
    let by_number =
        || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
    let exact = names.iter().position(|name| name == wanted);
    exact
        .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
        .or_else(by_number)
}

impl Layout {
    /// As `find_column`, with an error that names the flag.
    pub(crate) fn column(&self, wanted: &str, flag: &str) -> Result<usize> {
        find_column(&self.names, wanted)
            .ok_or_else(|| no_such_column(&self.names, wanted, flag).in_file(&self.file))
    }
}

fn no_such_column(names: &[String], wanted: &str, flag: &str) -> Error {
    Error::usage(format!("{flag} names {}, but there is no such column", quoted(wanted)))
        .help(format!("the columns are {}", quoted_list(names)))
}

/// What the first cells of a column look like.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Evidence {
    filled: usize,
    boards: usize,
}

impl Evidence {
    pub(super) fn add(&mut self, cell: &str, symbols: Symbols) {
        self.filled += usize::from(!unwrap_cell(cell).is_empty());
        self.boards += usize::from(resembles_board(cell, symbols));
    }

    fn holds_boards(self) -> bool {
        self.boards > 0 && 2 * self.boards >= self.filled
    }
}

/// Finds the board column, from the options, then the names, then the cells.
pub(super) fn find_board(
    names: &[String],
    evidence: &[Evidence],
    options: &InputOptions,
    notices: &mut Vec<String>,
) -> Result<usize> {
    if let Some(wanted) = &options.board_column {
        return find_column(names, wanted)
            .ok_or_else(|| no_such_column(names, wanted, "--board-column"));
    }
    let answer = options.answer_column.as_ref().and_then(|name| find_column(names, name));
    let is_named = |column: usize| is_board_name(&names[column]);
    // A column with the right name and few or no boards is still the one whose faults to report.
    let tests: [&dyn Fn(usize) -> bool; 6] = [
        &|column| is_named(column) && evidence[column].holds_boards(),
        &|column| {
            names[column].eq_ignore_ascii_case("board")
                && (evidence[column].boards > 0 || evidence[column].filled == 0)
        },
        &|column| evidence[column].holds_boards(),
        &|column| names[column].eq_ignore_ascii_case("board"),
        &is_named,
        &|column| evidence[column].boards > 0 || names.len() == 1,
    ];
    for test in tests {
        let found: Vec<_> =
            (0..names.len()).filter(|&column| Some(column) != answer && test(column)).collect();
        match found[..] {
            [] => {}
            [column] => {
                if !is_named(column) {
                    notices.push(format!("the boards are in column {}", quoted(&names[column])));
                }
                return Ok(column);
            }
            _ => {
                let candidates = quoted_list(found.iter().map(|&column| &names[column]));
                return Err(Error::data(format!(
                    "more than one column could hold the board: {candidates}"
                ))
                .help("pick one with --board-column"));
            }
        }
    }
    Err(Error::data(format!("no column holds boards; the columns are {}", quoted_list(names)))
        .help("name one with --board-column, or check --delimiter, --skip-rows and --symbols"))
}
