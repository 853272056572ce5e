//! The grammar of delimited text: one record at a time, and where records end.

use memchr::{memchr, memchr2_iter, memchr3, memrchr, memrchr2};

use super::options::Quote;
use crate::base::{Buffer, Error};
use crate::batch::{CellKind, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dialect {
    pub(super) delimiter: u8,
    /// Whether the spaces after a delimiter belong to it, as in files typed with `, `.
    pub(super) is_spaced: bool,
    pub(super) quote: Option<Quote>,
}

/// The cells of one record, unquoted.
#[derive(Debug, Default)]
pub(super) struct Record {
    /// Those of earlier records stay, until the reader clears it.
    pub(super) text: Buffer,
    pub(super) spans: Vec<Span>,
    /// The cells up to the last that is not blank, counting those for which `spans` had no room.
    pub(super) filled: usize,
    pub(super) fault: Option<QuoteFault>,
    parser: Option<Box<csv_core::Reader>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct QuoteFault {
    /// Where the quote opened.
    pub(super) at: usize,
    /// Whether it runs to the end of the input, as against closing in the middle of a cell.
    pub(super) is_unclosed: bool,
    /// Whether it took in a line end, so that nobody can tell where its row ends.
    pub(super) swallows_lines: bool,
}

pub(super) fn is_blank(cell: &[u8]) -> bool {
    // 0x1a is the end-of-file mark of old Windows tools.
    let is_space = |c: char| c.is_whitespace() || matches!(c, '\u{1a}' | '\u{feff}');
    !cell.first().is_some_and(u8::is_ascii_graphic)
        && str::from_utf8(cell).is_ok_and(|cell| cell.chars().all(is_space))
}

/// The line that Markdown puts around text pasted from a chat. It holds no data.
fn is_fence(line: &[u8]) -> bool {
    line.strip_prefix(b"```").is_some_and(|language| language.iter().all(u8::is_ascii_lowercase))
}

/// The position after the line end at `at`, or the end of the text.
pub(super) fn after_line_end(text: &[u8], at: usize) -> usize {
    text.len().min(at + 1 + usize::from(text[at..].starts_with(b"\r\n")))
}

/// The line that begins at `at`, without its end, and where the next begins.
pub(super) fn line_at(text: &[u8], at: usize) -> (&[u8], usize) {
    let end = memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |found| at + found);
    (&text[at..end], after_line_end(text, end))
}

/// Line ends as an editor counts them.
pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

/// The position after the last line end. A CR at the very end may yet be followed by its LF.
pub(super) fn last_line_end(text: &[u8]) -> Option<usize> {
    memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text)).map(|at| at + 1)
}

/// The quote that closes a cell whose text begins at `at`.
fn closing_quote(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

impl Dialect {
    fn ends_cell(self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\n' || byte == b'\r'
    }

    fn is_padding(self, byte: u8) -> bool {
        self.is_spaced && byte == b' '
    }

    /// Reads the record at `at`, keeping up to `max_cells` of it. Returns where the next begins.
    pub(super) fn read(
        self,
        text: &[u8],
        mut at: usize,
        max_cells: usize,
        record: &mut Record,
    ) -> usize {
        record.spans.clear();
        (record.filled, record.fault) = (0, None);
        for cells in 1.. {
            let start = record.text.len();
            let opening = at + text[at..].iter().take_while(|&&byte| self.is_padding(byte)).count();
            at = match text.get(opening) {
                Some(b'"') if self.opens_cell(text, opening) => {
                    self.read_quoted(text, opening, record)
                }
                _ => {
                    let end = self.cell_end(text, opening);
                    record.text.append(&text[opening..end]);
                    end
                }
            };
            if !is_blank(&record.text[start..]) {
                record.filled = cells;
            }
            if cells <= max_cells {
                record.spans.push(Span::new(start, record.text.len(), CellKind::Text));
            }
            if text.get(at) != Some(&self.delimiter) {
                break;
            }
            at += 1;
        }
        if record.spans.len() == 1
            && record.filled == 1
            && is_fence(record.spans[0].of(&record.text))
        {
            record.filled = 0;
        }
        after_line_end(text, at)
    }

    pub(super) fn has_quotes(self) -> bool {
        self.quote != Some(Quote::None)
    }

    /// Many writers of TSV never quote, so unless told otherwise its quotes may be text.
    pub(super) fn doubts_quotes(self) -> bool {
        self.delimiter == b'\t' && self.quote.is_none()
    }

    /// A quote is text if it closes in the middle of its cell, as in `"Hamlet" is a play`.
    fn opens_cell(self, text: &[u8], opening: usize) -> bool {
        let closes_early = || {
            let cell = text[opening..self.cell_end(text, opening)].trim_ascii_end();
            closing_quote(cell, 1).is_some_and(|closing| closing + 1 < cell.len())
        };
        self.has_quotes() && !(self.doubts_quotes() && closes_early())
    }

    fn cell_end(self, text: &[u8], at: usize) -> usize {
        memchr3(self.delimiter, b'\n', b'\r', &text[at..]).map_or(text.len(), |found| at + found)
    }

    fn read_quoted(self, text: &[u8], opening: usize, record: &mut Record) -> usize {
        let closing = closing_quote(text, opening + 1);
        let inner = &text[opening + 1..closing.unwrap_or(text.len())];
        let end = closing.map_or(text.len(), |closing| self.cell_end(text, closing + 1));
        if closing.is_none_or(|closing| text[closing + 1..end].iter().any(|&byte| byte != b' ')) {
            let swallows_lines = count_lines(inner.trim_ascii_end()) > 0
                || (closing.is_some() && count_lines(inner) > 0);
            let fault = QuoteFault { at: opening, is_unclosed: closing.is_none(), swallows_lines };
            if record.fault.is_none_or(|earlier| swallows_lines && !earlier.swallows_lines) {
                record.fault = Some(fault);
            }
        }
        let quoted = &text[opening..closing.map_or(text.len(), |closing| closing + 1)];
        let parser = record.parser.get_or_insert_with(|| Box::new(csv_core::Reader::new()));
        parser.reset();
        let (_, _, written) = parser.read_field(quoted, record.text.room(quoted.len()));
        record.text.advance(written);
        end
    }

    /// The end of the last whole record of `text`, which begins with a record.
    ///
    /// A lone quote after an ordinary byte either closes a cell or is text in an unquoted one. In
    /// both cases no quote is open behind it, so the scan can start at the last such quote.
    pub(super) fn last_record_end(self, text: &[u8]) -> Option<usize> {
        let text = &text[..last_line_end(text)?];
        let mut end = text.len();
        while let Some(quote) = memrchr(b'"', &text[..end]).filter(|_| self.has_quotes()) {
            let is_ordinary =
                |&byte: &u8| !self.ends_cell(byte) && !self.is_padding(byte) && byte != b'"';
            if text[..quote].last().is_some_and(is_ordinary) && text[quote + 1] != b'"' {
                return self.scan(text, quote + 1).or_else(|| self.scan(text, 0));
            }
            end = quote;
        }
        if end == text.len() { Some(end) } else { self.scan(text, 0) }
    }

    /// The last record end after `at`, where no quote is open.
    fn scan(self, text: &[u8], mut at: usize) -> Option<usize> {
        let mut last = None;
        loop {
            let quote = memchr(b'"', &text[at..]).map(|found| at + found);
            let outside = &text[at..quote.unwrap_or(text.len())];
            last = memrchr2(b'\n', b'\r', outside).map(|found| at + found + 1).or(last);
            let Some(quote) = quote else { return last };
            let before = text[..quote].iter().rfind(|&&byte| !self.is_padding(byte));
            let opens = before.is_none_or(|&byte| self.ends_cell(byte));
            match if opens { closing_quote(text, quote + 1) } else { Some(quote) } {
                Some(closing) => at = closing + 1,
                None => return last,
            }
        }
    }
}

/// The error for a row whose `\"` shows why it cannot be read, if it has one.
pub(super) fn backslash_error(row: &[u8]) -> Option<Error> {
    memchr::memmem::find(row, b"\\\"").map(|_| {
        Error::data("a quote is escaped with a backslash (\\\"), as Spark and MySQL write it, where CSV doubles it")
            .help("export with doubled quotes (in Spark: .option(\"escape\", '\"')) or as Parquet")
    })
}

impl QuoteFault {
    pub(super) fn error(self, text: &[u8]) -> Error {
        backslash_error(line_at(text, self.at).0).unwrap_or_else(|| {
            Error::data(match self {
                Self { is_unclosed: true, .. } => "unclosed quote: it opens a cell here and is never closed",
                Self { swallows_lines: true, .. } => "unclosed quote: it opens a cell here and runs on into a later line",
                _ => "text follows the closing quote of a cell, so a quote is unclosed or not doubled",
            })
            .help("close the quote and double each quote inside it, or pass `quote=none` if quotes are text")
        })
    }
}
