//! The columns of an input, and which of them holds the board.

use rustc_hash::FxHashSet;

use super::dialect::Dialect;
use super::options::InputOptions;
use crate::base::{Error, Result, quoted, quoted_list};
use crate::game::{Symbols, resembles_board, unwrap_cell};

const BOARD_NAMES: [&str; 5] = ["board", "state", "currentState", "current_state", "position"];

/// The keys and list positions that lead from a column to a value inside it.
pub(super) type Path = Vec<String>;

/// The start of a text, as far as it is read to find the header.
#[derive(Clone, Copy)]
pub(super) struct Head<'a> {
    pub(super) text: &'a [u8],
    pub(super) is_whole: bool,
    pub(super) first_line: u64,
}

/// What the first rows say.
pub(super) struct Found {
    pub(super) layout: Layout,
    /// The lines before the first row of data.
    pub(super) lines: u64,
    pub(super) has_rows: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Syntax {
    Delimited(Dialect),
    /// With the first objects and lists of each column, as their source.
    Json(Vec<Vec<String>>),
    /// With the reason for each column that cannot be read as it is.
    #[cfg(feature = "arrow")]
    Table(arrow_schema::SchemaRef, Vec<Option<String>>),
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// All different.
    pub(super) names: Vec<String>,
    pub(super) board: usize,
    pub(super) board_path: Path,
    pub(super) syntax: Syntax,
}

impl Layout {
    pub(super) fn new(names: Vec<String>, board: usize, syntax: Syntax) -> Self {
        Self { names, board, board_path: Path::new(), syntax }
    }

    #[cfg_attr(not(feature = "arrow"), allow(unused_variables))]
    pub(super) fn metadata(&self, key: &str) -> Option<&str> {
        match &self.syntax {
            #[cfg(feature = "arrow")]
            Syntax::Table(schema, _) => schema.metadata().get(key).map(String::as_str),
            _ => None,
        }
    }

    /// The needed columns in their order, and with `wants_all` every other that can be read.
    pub(super) fn columns_to_decode(
        &self,
        needed: impl Iterator<Item = usize>,
        wants_all: bool,
    ) -> Result<Vec<usize>> {
        let refusals: &[Option<String>] = match &self.syntax {
            #[cfg(feature = "arrow")]
            Syntax::Table(_, refusals) => refusals,
            _ => &[],
        };
        let mut is_decoded: Vec<_> =
            refusals.iter().map(|refusal| wants_all && refusal.is_none()).collect();
        for column in needed.filter(|&column| column < refusals.len()) {
            if let Some(what) = &refusals[column] {
                let error =
                    Error::data(format!("its type is {what}, which cannot be carried unchanged"));
                return Err(error
                    .in_column(&self.names[column])
                    .help("leave it out with `keep`, or store it as text"));
            }
            is_decoded[column] = true;
        }
        Ok((0..is_decoded.len()).filter(|&column| is_decoded[column]).collect())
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

/// The column that a user means: by its name, in any letter case, by its number from 1, or as the
/// start of a path.
pub(super) fn find_column(names: &[String], wanted: &str) -> Option<(usize, Path)> {
    let named = |wanted: &str| {
        let exact = names.iter().position(|name| name == wanted);
        exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
    };
    let by_number =
        || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
    let by_path = |(dot, _)| {
        Some((named(&wanted[..dot])?, wanted[dot + 1..].split('.').map(String::from).collect()))
    };
    let whole = named(wanted).or_else(by_number).map(|column| (column, Path::new()));
    whole.or_else(|| wanted.rmatch_indices('.').find_map(by_path))
}

pub(super) fn dotted(name: &str, path: &[String]) -> String {
    path.iter().fold(name.into(), |name, step| name + "." + step)
}

pub(super) fn no_such_column(names: &[String], wanted: &str, option: &str) -> Error {
    Error::usage(format!("`{option}` names {}, but there is no such column", quoted(wanted)))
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

    pub(super) fn holds_boards(self) -> bool {
        self.boards > 0 && 2 * self.boards >= self.filled
    }
}

/// A field inside a column that has the name of a board.
pub(super) type Nested = (usize, Path, Evidence);

/// Finds the board column, from the options, then the names, then the cells.
pub(super) fn find_board(
    names: &[String],
    evidence: &[Evidence],
    nested: &[Nested],
    options: &InputOptions,
    notices: &mut Vec<String>,
) -> Result<(usize, Path)> {
    if let Some(wanted) = &options.board_column {
        return find_column(names, wanted)
            .ok_or_else(|| no_such_column(names, wanted, "board_column"));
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
    let passing = |test: &dyn Fn(usize) -> bool| {
        (0..names.len())
            .filter(|&column| test(column))
            .map(|column| (column, Path::new()))
            .collect()
    };
    let mut ranks: Vec<Vec<_>> = tests.map(passing).into();
    ranks.insert(
        2,
        nested
            .iter()
            .filter(|field| field.2.holds_boards())
            .map(|field| (field.0, field.1.clone()))
            .collect(),
    );
    for mut found in ranks {
        found.retain(|place| Some(place) != answer.as_ref());
        let mut shown = found.iter().map(|(column, path)| dotted(&names[*column], path));
        if found.len() > 1 {
            let cause =
                format!("more than one column could hold the board: {}", quoted_list(shown));
            return Err(Error::data(cause).help("pick one with `board_column`"));
        }
        if let Some(name) = shown.next() {
            notices.extend(
                (!is_board_name(&name))
                    .then(|| format!("the boards are in column {}", quoted(name))),
            );
            return Ok(found.remove(0));
        }
    }
    Err(Error::data(format!("no column holds boards; the columns are {}", quoted_list(names)))
        .help("name one with `board_column`, or check `delimiter`, `skip_rows` and `symbols`"))
}
