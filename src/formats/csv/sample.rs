//! The first lines of a delimited file, parsed with one separator.

use super::dialect::Dialect;
use super::record::{QuoteFault, RecordParser};
use crate::base::{Error, Location, quoted};
use crate::formats::board_column::{Evidence, is_board_name};
use crate::formats::input_options::InputOptions;
use crate::formats::text::lines::{count_line_ends, line_at};
use crate::formats::text::prefix::Prefix;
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
    /// Its byte range in the prefix of the file.
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// The number of lines before it, empty ones included.
    pub(crate) number: u64,
    pub(crate) fields: Vec<String>,
    /// The number of fields up to the last that is not blank.
    pub(crate) filled: usize,
    pub(crate) is_comment: bool,
    /// Whether it is a header in which a name looks like a board, as `+/-` and `C++` do.
    has_names_like_boards: bool,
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
    pub(crate) prefix: Prefix<'a>,
    pub(crate) options: &'a InputOptions,
    pub(crate) dialect: Dialect,
    /// Where the lines begin: after a `sep=;` line, if there is one.
    pub(crate) start: usize,
    pub(crate) lines: Vec<Line>,
    /// Whether a longer prefix would add nothing that matters.
    pub(crate) is_sufficient: bool,
}

/// `# see ++` and `#TYPE x` are comments, but `#,board` and `#1,++` are not, and neither is
/// `#NAME?`.
fn is_comment(line: &[u8], delimiter: u8, symbols: Symbols) -> bool {
    let is_one_field = || !line.contains(&delimiter);
    let is_damaged_board = || resembles_board(&String::from_utf8_lossy(line), symbols);
    line.starts_with(b"# ") || (line.starts_with(b"#") && is_one_field() && !is_damaged_board())
}

impl<'a> Sample<'a> {
    pub(crate) fn parse(
        prefix: Prefix<'a>,
        start: usize,
        dialect: Dialect,
        options: &'a InputOptions,
    ) -> Self {
        let mut sample =
            Self { prefix, options, dialect, start, lines: Vec::new(), is_sufficient: false };
        let mut parser = RecordParser::new(dialect);
        let (mut at, mut number, mut rows, mut fields) = (start, 0, 0, 0);
        while at < prefix.text.len() && rows < SAMPLE_ROWS && fields < 4 * MAX_COLUMNS {
            let (text, line_end) = line_at(prefix.text, at);
            let is_comment = is_comment(text, dialect.delimiter, options.symbols);
            // A quote in a comment must not swallow the lines below it.
            let limit = if is_comment { at + text.len() } else { prefix.text.len() };
            parser.text.truncate(0);
            let end = parser.read(&prefix.text[..limit], at, MAX_COLUMNS + 1).max(line_end);
            if rows > 0 && sample.is_cut_by_prefix(end, parser.fault) {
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
                    has_names_like_boards: false,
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
        for index in 0..sample.lines.len() {
            sample.lines[index].has_names_like_boards =
                sample.holds_board(&sample.lines[index]) && sample.names_boards_below(index);
        }
        sample
    }

    /// Whether a line has a board name above a column of boards, or is a header without rows.
    fn names_boards_below(&self, index: usize) -> bool {
        let (line, below) = (&self.lines[index], &self.lines[index + 1..]);
        self.named_columns(line).any(|named| {
            if below.is_empty() {
                let is_long_board =
                    |column| self.has_clean_board_at(line, column) && line.field(column).len() > 1;
                return !line.columns().any(is_long_board);
            }
            let mut evidence = Evidence::default();
            for row in below {
                evidence.add(row.field(named), self.options.symbols);
            }
            evidence.holds_boards()
        })
    }

    /// Whether a line that was read up to `end` goes on past the prefix.
    pub(crate) fn is_cut_by_prefix(&self, end: usize, fault: Option<QuoteFault>) -> bool {
        let text = self.prefix.text;
        let is_open = !text.ends_with(b"\n") || fault.is_some_and(|fault| fault.is_unclosed);
        !self.prefix.is_whole && end == text.len() && is_open
    }

    pub(crate) fn has_board_at(&self, line: &Line, column: usize) -> bool {
        resembles_board(line.field(column), self.options.symbols)
    }

    pub(crate) fn has_clean_board_at(&self, line: &Line, column: usize) -> bool {
        self.has_board_at(line, column)
            && clean(line.field(column).as_bytes(), self.options.symbols, &mut Vec::new()).is_ok()
    }

    /// Whether some field is a board, even a damaged one.
    pub(crate) fn holds_board(&self, line: &Line) -> bool {
        !line.is_comment
            && !line.has_names_like_boards
            && line.columns().any(|column| self.has_board_at(line, column))
    }

    /// Whether some field is a board without any damage. Under the wrong separator, `1;++++` is
    /// not.
    pub(crate) fn holds_clean_board(&self, line: &Line) -> bool {
        line.fault.is_none()
            && self.holds_board(line)
            && line.columns().any(|column| self.has_clean_board_at(line, column))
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
        &self.prefix.text[line.start..line.end]
    }

    /// A line's text, as a message shows it.
    pub(crate) fn shown(&self, line: &Line) -> String {
        quoted(line_at(self.prefix.text, line.start).0)
    }

    /// The line number, as an editor shows it, of a byte of the prefix.
    pub(crate) fn line_number(&self, at: usize) -> u64 {
        self.prefix.first_line + count_line_ends(&self.prefix.text[..at])
    }

    pub(crate) fn error_at(&self, line: &Line, error: Error) -> Error {
        error.at(Location::Line(self.line_number(line.start)))
    }

    pub(crate) fn quote_error(&self, fault: QuoteFault) -> Error {
        fault.error(self.prefix.text).at(Location::Line(self.line_number(fault.at)))
    }
}

fn shortened(field: &[u8]) -> String {
    String::from_utf8_lossy(&field[..field.len().min(SAMPLE_FIELD_BYTES)]).into()
}

pub(crate) fn is_number(field: &str) -> bool {
    field.contains(|c: char| c.is_ascii_digit()) && field.parse::<f64>().is_ok()
}
