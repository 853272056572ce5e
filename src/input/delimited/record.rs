//! Parses one record at a time, for the header and for rows that the fast scan cannot settle.
//!
//! The `csv` crate's parser reads each cell. It accepts any bytes, so this file adds the checks
//! for broken quotes. It is driven cell by cell, since a dialect may treat some quotes as text.

use csv_core::ReadFieldResult;

use super::dialect::Dialect;
use crate::base::{Buffer, Error};
use crate::batch::{CellKind, Span};
use crate::input::text::lines::{after_line_end, count_line_ends, is_blank, line_at};

#[derive(Debug)]
pub(super) struct RecordParser {
    dialect: Dialect,
    /// Built on first use, because most blocks need none.
    parser: Option<Box<csv_core::Reader>>,
    /// The unquoted cells of all records since the caller last cleared it.
    pub(super) text: Buffer,
    /// The cells of the latest record.
    pub(super) spans: Vec<Span>,
    /// The number of cells up to the last that is not blank, even past the room in `spans`.
    pub(super) filled: usize,
    /// The number of all its fields.
    pub(super) count: usize,
    pub(super) fault: Option<QuoteFault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct QuoteFault {
    /// The position of the opening quote.
    pub(super) at: usize,
    /// Whether the quote runs to the end of the text. If not, text follows the closing quote.
    pub(super) is_unclosed: bool,
    /// Whether the quote holds a line end, so that nobody can tell where its row ends.
    pub(super) swallows_lines: bool,
}

/// How much of the text one cell took.
struct ParsedCell {
    len: usize,
    is_unclosed: bool,
}

impl RecordParser {
    pub(super) fn new(dialect: Dialect) -> Self {
        let (text, spans) = (Buffer::default(), Vec::new());
        Self { dialect, parser: None, text, spans, filled: 0, count: 0, fault: None }
    }

    /// Parses the record at `at`, and keeps up to `max_cells` of it. Returns where the next begins.
    pub(super) fn read(&mut self, text: &[u8], mut at: usize, max_cells: usize) -> usize {
        self.spans.clear();
        self.filled = 0;
        self.fault = None;
        for cells in 1.. {
            let start = self.text.len();
            at += text[at..].iter().take_while(|&&byte| self.dialect.is_padding(byte)).count();
            at += self.read_cell(text, at);
            if !is_blank(&self.text[start..]) {
                self.filled = cells;
            }
            self.count = cells;
            if cells <= max_cells {
                self.spans.push(Span::new(start, self.text.len(), CellKind::Text));
            }
            if text.get(at) != Some(&self.dialect.delimiter) {
                break;
            }
            at += 1;
        }
        after_line_end(text, at)
    }

    /// Appends the cell at `at`, and returns its length in `text`.
    fn read_cell(&mut self, text: &[u8], at: usize) -> usize {
        let rest = &text[at..];
        if !rest.starts_with(b"\"") || !self.dialect.has_quotes() || self.is_literal_quote(rest) {
            return self.parse(rest, false).len;
        }
        let start = self.text.len();
        let ParsedCell { len, is_unclosed } = self.parse(rest, true);
        let spaces = rest[..len].iter().rev().take_while(|&&byte| byte == b' ').count();
        if !is_unclosed && is_well_quoted(&rest[..len - spaces], &self.text[start..]) {
            self.text.truncate(self.text.len() - spaces);
            return len;
        }
        let swallows_lines = count_line_ends(rest[..len].trim_ascii_end()) > 0;
        if self.fault.is_none_or(|earlier| swallows_lines && !earlier.swallows_lines) {
            self.fault = Some(QuoteFault { at, is_unclosed, swallows_lines });
        }
        len
    }

    /// In TSV, a quote is text if it closes in the middle of its cell: `"Hamlet" is a play`.
    fn is_literal_quote(&mut self, rest: &[u8]) -> bool {
        if !self.dialect.doubts_quotes() {
            return false;
        }
        let start = self.text.len();
        let cell = rest[..self.parse(rest, false).len].trim_ascii_end();
        self.text.truncate(start);
        let closes_early =
            !self.parse(cell, true).is_unclosed && !is_well_quoted(cell, &self.text[start..]);
        self.text.truncate(start);
        closes_early
    }

    fn parse(&mut self, rest: &[u8], is_quoted: bool) -> ParsedCell {
        let delimiter = self.dialect.delimiter;
        let parser = self.parser.get_or_insert_with(|| {
            Box::new(csv_core::ReaderBuilder::new().delimiter(delimiter).build())
        });
        parser.reset();
        if !is_quoted {
            // Once inside a cell, the parser keeps quotes, a byte-order mark and an empty line.
            parser.read_field(b"\0", &mut [0]);
        }
        let mut len = 0;
        while len < rest.len() {
            let (result, read, written) = parser.read_field(&rest[len..], self.text.room(1024));
            self.text.advance(written);
            len += read;
            if let ReadFieldResult::Field { .. } = result {
                return ParsedCell { len: len - 1, is_unclosed: false };
            }
        }
        let (after_delimiter, ..) = parser.read_field(&[delimiter], &mut [0; 2]);
        ParsedCell { len, is_unclosed: after_delimiter == ReadFieldResult::InputEmpty }
    }
}

/// Whether `raw` is exactly `cell` between quotes, with each of its own quotes doubled.
fn is_well_quoted(raw: &[u8], cell: &[u8]) -> bool {
    let quotes = |text: &[u8]| memchr::memchr_iter(b'"', text).count();
    raw.ends_with(b"\"") && quotes(raw) == 2 + 2 * quotes(cell)
}

/// The error for a row whose `\"` shows why it cannot be read, if it has one.
pub(super) fn backslash_error(row: &[u8]) -> Option<Error> {
    memchr::memmem::find(row, b"\\\"")?;
    let cause = "a quote is escaped with a backslash (\\\"), as Spark and MySQL write it, \
                 where CSV doubles it";
    let help = "export with doubled quotes (in Spark: .option(\"escape\", '\"')) or as Parquet";
    Some(Error::data(cause).help(help))
}

impl QuoteFault {
    pub(super) fn error(self, text: &[u8]) -> Error {
        let cause = if self.is_unclosed {
            "unclosed quote: it opens a cell here and is never closed"
        } else if self.swallows_lines {
            "unclosed quote: it opens a cell here and runs on into a later line"
        } else {
            "text follows the closing quote of a cell, so a quote is unclosed or not doubled"
        };
        let help = "close the quote and double each quote inside it, \
                    or pass `quote=none` if quotes are text";
        backslash_error(line_at(text, self.at).0).unwrap_or_else(|| Error::data(cause).help(help))
    }
}
