//! The first lines of a delimited file, parsed with one separator.

use super::dialect::Dialect;
use super::record::{QuoteFault, RecordParser};
use crate::base::{Error, Place, quoted};
use crate::formats::board_column::is_board_name;
use crate::formats::input_options::InputOptions;
use crate::formats::text::head::Head;
use crate::formats::text::lines::{count_line_ends, line_at};
use crate::game::{Symbols, clean, resembles_board};

/// The sample ends this many lines after the first board.
const SAMPLE_ROWS: usize = 200;
/// With fewer lines from the first board on, more of the file should be sampled.
const ENOUGH_ROWS: usize = 32;
pub(crate) const MAX_COLUMNS: usize = 1 << 16;
/// Enough of a field to judge it, and more than any name.
const SAMPLE_FIELD_BYTES: usize = 64 << 10;

/// A line that is not empty. Quotes may have joined several into one.
pub(crate) struct Line {
    /// Its byte range in the head of the file.
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// The number of lines before it, empty ones included.
    pub(crate) number: u64,
    pub(crate) fields: Vec<String>,
    /// The number of fields up to the last that is not blank.
    pub(crate) filled: usize,
    pub(crate) is_comment: bool,
    pub(crate) fault: Option<QuoteFault>,
}

impl Line {
    /// A field without the spaces around it. One that the line lacks is empty.
    pub(crate) fn field(&self, column: usize) -> &str {
        let field = self.fields.get(column).map_or("", String::as_str);
        field.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
    }

    pub(crate) fn columns(&self) -> std::ops::Range<usize> {
        0..self.fields.len()
    }
}

pub(crate) struct Sample<'a> {
    pub(crate) head: Head<'a>,
    pub(crate) options: &'a InputOptions,
    pub(crate) dialect: Dialect,
    /// Where the lines begin: behind a `sep=;` line, if there is one.
    pub(crate) start: usize,
    pub(crate) lines: Vec<Line>,
    /// Whether a longer head would add nothing that matters.
    pub(crate) is_sufficient: bool,
}

/// `# see ++` and `#TYPE x` are comments, but `#,board` and `#1,++` are not, and neither is `#NAME?`.
fn is_comment(line: &[u8], delimiter: u8, symbols: Symbols) -> bool {
    let is_one_field = || !line.contains(&delimiter);
    let is_damaged_board = || resembles_board(&String::from_utf8_lossy(line), symbols);
    line.starts_with(b"# ") || (line.starts_with(b"#") && is_one_field() && !is_damaged_board())
}

impl<'a> Sample<'a> {
    pub(crate) fn parse(
        head: Head<'a>,
        start: usize,
        dialect: Dialect,
        options: &'a InputOptions,
    ) -> Self {
        let mut sample =
            Self { head, options, dialect, start, lines: Vec::new(), is_sufficient: false };
        let mut parser = RecordParser::new(dialect);
        let (mut at, mut number, mut rows, mut fields) = (start, 0, 0, 0);
        while at < head.text.len() && rows < SAMPLE_ROWS && fields < 4 * MAX_COLUMNS {
            let (text, line_end) = line_at(head.text, at);
            let is_comment = is_comment(text, dialect.delimiter, options.symbols);
            // A quote in a comment must not swallow the lines below it.
            let limit = if is_comment { at + text.len() } else { head.text.len() };
            parser.text.truncate(0);
            let end = parser.read(&head.text[..limit], at, MAX_COLUMNS + 1).max(line_end);
            if rows > 0 && sample.is_cut_by_head(end, parser.fault) {
                break;
            }
            if parser.filled > 0 || parser.fault.is_some() {
                let line = Line {
                    start: at,
                    end,
                    number,
                    fields: parser
                        .spans
                        .iter()
                        .map(|span| shortened(span.of(&parser.text)))
                        .collect(),
                    filled: parser.filled.min(MAX_COLUMNS + 1),
                    is_comment,
                    fault: parser.fault.filter(|_| !is_comment),
                };
                rows += usize::from(rows > 0 || sample.holds_board(&line));
                fields += line.fields.len();
                sample.lines.push(line);
            }
            at = end;
            number += 1;
        }
        sample.is_sufficient = rows >= ENOUGH_ROWS || fields >= 4 * MAX_COLUMNS;
        sample
    }

    /// Whether a line that was read up to `end` goes on behind the head.
    pub(crate) fn is_cut_by_head(&self, end: usize, fault: Option<QuoteFault>) -> bool {
        let text = self.head.text;
        let is_open = !text.ends_with(b"\n") || fault.is_some_and(|fault| fault.is_unclosed);
        !self.head.is_whole && end == text.len() && is_open
    }

    pub(crate) fn has_board_at(&self, line: &Line, column: usize) -> bool {
        resembles_board(line.field(column), self.options.symbols)
    }

    /// Whether some field is a board, be it damaged. In a header, `+` and `-` may name columns.
    pub(crate) fn holds_board(&self, line: &Line) -> bool {
        let mut boards =
            line.columns().filter(|&column| self.has_board_at(line, column)).peekable();
        if line.is_comment || boards.peek().is_none() {
            return false;
        }
        boards.any(|column| line.field(column).len() > 1)
            || self.named_columns(line).next().is_none()
    }

    /// Whether some field is a board without any damage. Under the wrong separator, `1;++++` is not.
    pub(crate) fn holds_clean_board(&self, line: &Line) -> bool {
        let is_clean = |field: &String| {
            resembles_board(field, self.options.symbols)
                && clean(field.as_bytes(), self.options.symbols, &mut Vec::new()).is_ok()
        };
        line.fault.is_none() && !line.is_comment && line.fields.iter().any(is_clean)
    }

    /// The columns in which a line has the name of a board column.
    pub(crate) fn named_columns(&self, line: &Line) -> impl Iterator<Item = usize> {
        let wanted =
            self.options.board_column.as_ref().filter(|name| name.parse::<usize>().is_err());
        line.columns().filter(move |&column| match wanted {
            Some(wanted) => line.field(column).eq_ignore_ascii_case(wanted),
            None => is_board_name(line.field(column)),
        })
    }

    pub(crate) fn text_of(&self, line: &Line) -> &[u8] {
        &self.head.text[line.start..line.end]
    }

    /// A line's text, as a message shows it.
    pub(crate) fn shown(&self, line: &Line) -> String {
        quoted(line_at(self.head.text, line.start).0)
    }

    /// The number that an editor shows for the line in which a byte of the head stands.
    pub(crate) fn line_number(&self, at: usize) -> u64 {
        self.head.first_line + count_line_ends(&self.head.text[..at])
    }

    pub(crate) fn error_at(&self, line: &Line, error: Error) -> Error {
        error.at(Place::Line(self.line_number(line.start)))
    }

    pub(crate) fn quote_error(&self, fault: QuoteFault) -> Error {
        fault.error(self.head.text).at(Place::Line(self.line_number(fault.at)))
    }
}

fn shortened(field: &[u8]) -> String {
    String::from_utf8_lossy(&field[..field.len().min(SAMPLE_FIELD_BYTES)]).into()
}
