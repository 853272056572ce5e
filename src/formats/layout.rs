//! What the start of an input says: its format, its columns, and which of them holds the boards.

use super::column_names::ColumnPath;
use super::csv::dialect::Dialect;
use super::csv::row_width::RowWidth;
use super::input_options::DecimalMark;
use crate::batch::NumberStyle;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) syntax: Syntax,
    /// The names of the columns, made distinct.
    pub(crate) names: Vec<String>,
    pub(crate) board: BoardColumn,
    pub(crate) top: TopRows,
    /// Whether the sample held any row. The reader reads to the end either way.
    pub(crate) has_rows: bool,
    /// Whether the sample held a board in the board column.
    pub(crate) has_boards: bool,
    /// What was detected, for the user to check.
    pub(crate) notices: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Syntax {
    Delimited {
        dialect: Dialect,
        width: RowWidth,
        /// The text up to the end of the header. A shard that begins with it has the same layout.
        shared_top: Option<Vec<u8>>,
    },
    Json {
        /// For each column, the objects and lists that the first rows hold in it.
        samples: Vec<Vec<String>>,
        /// Whether the first rows lack the job's text column, but look like failed requests.
        expects_late_text: bool,
    },
    #[cfg(feature = "arrow")]
    Table {
        format: &'static str,
        schema: arrow_schema::SchemaRef,
        /// For each column that cannot be read unchanged, the name of its type.
        unreadable: Vec<Option<&'static str>>,
        old_calendar: Option<crate::formats::arrow::old_calendar::OldCalendar>,
    },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BoardColumn {
    pub(crate) column: usize,
    /// The path to the board inside that column, if it is nested.
    pub(crate) steps: Vec<String>,
    /// Whether a column named `board` would have been chosen instead.
    pub(crate) is_guess: bool,
    /// The columns that were not chosen only because the sample had no board in them. A later board
    /// in one of them shows that the guess may be wrong.
    pub(crate) other_candidates: Vec<usize>,
}

/// The lines above the first row of a text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TopRows {
    pub(crate) lines: u64,
    pub(crate) header_line: Option<u64>,
    /// The records among those lines other than the header: titles, comments, rulers and blanks.
    pub(crate) skipped: u64,
}

impl Layout {
    /// How its text writes numbers. `named` is the decimal mark that the user gave.
    pub(crate) fn number_style(&self, named: Option<DecimalMark>) -> NumberStyle {
        let has_semicolons = self.dialect().is_some_and(|dialect| dialect.delimiter == b';');
        match named {
            Some(DecimalMark::Point) => NumberStyle::NamedPoint,
            Some(DecimalMark::Comma) => NumberStyle::NamedComma,
            None if has_semicolons => NumberStyle::Semicolons,
            None => NumberStyle::Point,
        }
    }

    pub(crate) fn board_path(&self) -> ColumnPath {
        ColumnPath {
            column: self.names[self.board.column].clone(),
            steps: self.board.steps.clone(),
        }
    }

    pub(crate) fn dialect(&self) -> Option<Dialect> {
        if let Syntax::Delimited { dialect, .. } = self.syntax { Some(dialect) } else { None }
    }

    /// Whether it is CSV or TSV without a header.
    pub(crate) fn lacks_header(&self) -> bool {
        self.dialect().is_some() && self.top.header_line.is_none()
    }

    pub(crate) fn is_json(&self) -> bool {
        matches!(self.syntax, Syntax::Json { .. })
    }

    pub(crate) fn is_table(&self) -> bool {
        self.dialect().is_none() && !self.is_json()
    }

    /// What a typed input has stored under `key`.
    #[cfg_attr(not(feature = "arrow"), allow(unused_variables))]
    pub(crate) fn metadata(&self, key: &str) -> Option<&str> {
        match &self.syntax {
            #[cfg(feature = "arrow")]
            Syntax::Table { schema, .. } => schema.metadata().get(key).map(String::as_str),
            _ => None,
        }
    }

    /// Whether `steps` lead to a value inside a column, as far as the sample shows.
    pub(crate) fn has_path(&self, column: usize, steps: &[String]) -> bool {
        match &self.syntax {
            _ if steps.is_empty() => true,
            Syntax::Delimited { .. } => false,
            Syntax::Json { samples, .. } => samples[column]
                .iter()
                .any(|value| super::json::scan::find(value.as_bytes(), steps).is_some()),
            #[cfg(feature = "arrow")]
            Syntax::Table { schema, .. } => {
                super::arrow::paths::field_at(&schema.fields()[column], steps).is_some()
            }
        }
    }

    /// A comma-separated layout with a header, for tests that need no file.
    #[cfg(test)]
    pub(crate) fn of_csv(header: &str, board: usize) -> Self {
        let dialect = Dialect { delimiter: b',', is_spaced: false, quote: None };
        Self {
            syntax: Syntax::Delimited {
                dialect,
                width: RowWidth::exactly(header.split(',').count()),
                shared_top: None,
            },
            names: header.split(',').map(String::from).collect(),
            board: BoardColumn { column: board, ..BoardColumn::default() },
            top: TopRows { lines: 1, header_line: Some(1), skipped: 0 },
            has_rows: true,
            has_boards: true,
            notices: Vec::new(),
        }
    }
}
