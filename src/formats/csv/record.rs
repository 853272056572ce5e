//! Parses one record at a time, for the header and for rows that the fast scan cannot split.
//!
//! The `csv` crate's parser reads each field. It accepts any bytes, so this file adds the checks
//! for broken quotes. It is driven field by field, since a dialect may treat some quotes as text.

use csv_core::ReadFieldResult;

use super::dialect::Dialect;
use crate::base::{Buffer, Error};
use crate::batch::{FieldKind, Span};
use crate::formats::text::lines::{after_line_end, count_line_ends, is_blank, line_at};

#[derive(Clone, Debug)]
pub(crate) struct RecordParser {
    dialect: Dialect,
    /// Built on first use, because most blocks need none.
    parser: Option<Box<csv_core::Reader>>,
    /// The unquoted fields of all records since the caller last cleared it.
    pub(crate) text: Buffer,
    /// The fields of the latest record.
    pub(crate) spans: Vec<Span>,
    /// The number of fields up to the last that is not blank, even if they do not fit in `spans`.
    pub(crate) filled: usize,
    /// The number of all its fields.
    pub(crate) count: usize,
    pub(crate) fault: Option<QuoteFault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct QuoteFault {
    /// The position of the opening quote.
    pub(crate) at: usize,
    /// Whether the quote runs to the end of the text. If not, text follows the closing quote.
    pub(crate) is_unclosed: bool,
    /// Whether the quote holds a line end, so that nobody can tell where its row ends.
    pub(crate) swallows_lines: bool,
}

/// How much of the text one field took.
struct ParsedField {
    len: usize,
    is_unclosed: bool,
}

impl RecordParser {
    pub(crate) fn new(dialect: Dialect) -> Self {
        let (text, spans) = (Buffer::default(), Vec::new());
        Self { dialect, parser: None, text, spans, filled: 0, count: 0, fault: None }
    }

    /// Parses the record at `at`, and keeps up to `max_fields` of it. Returns where the next
    /// begins.
    pub(crate) fn read(&mut self, text: &[u8], mut at: usize, max_fields: usize) -> usize {
        self.spans.clear();
        self.filled = 0;
        self.fault = None;
        for fields in 1.. {
            let start = self.text.len();
            at += text[at..].iter().take_while(|&&byte| self.dialect.is_padding(byte)).count();
            at += self.read_field(text, at);
            if !is_blank(&self.text[start..]) {
                self.filled = fields;
            }
            self.count = fields;
            if fields <= max_fields {
                self.spans.push(Span::new(start, self.text.len(), FieldKind::Text));
            }
            if text.get(at) != Some(&self.dialect.delimiter) {
                break;
            }
            at += 1;
        }
        after_line_end(text, at)
    }

    /// Appends the field at `at`, and returns its length in `text`.
    fn read_field(&mut self, text: &[u8], at: usize) -> usize {
        let rest = &text[at..];
        if !rest.starts_with(b"\"") || !self.dialect.has_quotes() || self.is_literal_quote(rest) {
            return self.parse(rest, false).len;
        }
        let start = self.text.len();
        let ParsedField { len, is_unclosed } = self.parse(rest, true);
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

    /// In TSV, a quote is text if it closes in the middle of its field: `"Hamlet" is a play`.
    fn is_literal_quote(&mut self, rest: &[u8]) -> bool {
        if !self.dialect.doubts_quotes() {
            return false;
        }
        let start = self.text.len();
        let field = rest[..self.parse(rest, false).len].trim_ascii_end();
        self.text.truncate(start);
        let closes_early =
            !self.parse(field, true).is_unclosed && !is_well_quoted(field, &self.text[start..]);
        self.text.truncate(start);
        closes_early
    }

    fn parse(&mut self, rest: &[u8], is_quoted: bool) -> ParsedField {
        let delimiter = self.dialect.delimiter;
        let parser = self.parser.get_or_insert_with(|| {
            Box::new(csv_core::ReaderBuilder::new().delimiter(delimiter).build())
        });
        parser.reset();
        if !is_quoted {
            // Once inside a field, the parser keeps quotes, a byte-order mark and an empty line.
            parser.read_field(b"\0", &mut [0]);
        }
        let mut len = 0;
        while len < rest.len() {
            let (result, read, written) = parser.read_field(&rest[len..], self.text.spare(1024));
            self.text.advance(written);
            len += read;
            if let ReadFieldResult::Field { .. } = result {
                return ParsedField { len: len - 1, is_unclosed: false };
            }
        }
        let (after_delimiter, ..) = parser.read_field(&[delimiter], &mut [0; 2]);
        ParsedField { len, is_unclosed: after_delimiter == ReadFieldResult::InputEmpty }
    }
}

/// Whether `raw` is exactly `cell` between quotes, with each of its own quotes doubled.
fn is_well_quoted(raw: &[u8], field: &[u8]) -> bool {
    let quotes = |text: &[u8]| memchr::memchr_iter(b'"', text).count();
    raw.ends_with(b"\"") && quotes(raw) == 2 + 2 * quotes(field)
}

/// The error for a row whose `\"` shows why it cannot be read, if it has one.
pub(crate) fn backslash_error(row: &[u8]) -> Option<Error> {
    memchr::memmem::find(row, b"\\\"")?;
    let cause = "a quote is escaped with a backslash (\\\"), as Spark and MySQL write it, \
                 where CSV doubles it";
    let help = "export with doubled quotes (in Spark: .option(\"escape\", '\"')) or as Parquet";
    Some(Error::data(cause).help(help))
}

impl QuoteFault {
    pub(crate) fn error(self, text: &[u8]) -> Error {
        let cause = if self.is_unclosed {
            "unclosed quote: it opens a field here and is never closed"
        } else if self.swallows_lines {
            "unclosed quote: it opens a field here and runs on into a later line"
        } else {
            "text follows the closing quote of a field, so a quote is unclosed or not doubled"
        };
        let help = "close the quote and double each quote inside it, \
                    or pass `quote=none` if quotes are text";
        backslash_error(line_at(text, self.at).0).unwrap_or_else(|| Error::data(cause).help(help))
    }
}
