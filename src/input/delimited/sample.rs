//! The first records of a delimited file, parsed with the separator that explains them best.

use super::dialect::Dialect;
use super::record::{QuoteFault, RecordParser};
use crate::game::{Symbols, resembles_board};
use crate::input::InputOptions;
use crate::input::text::head::Head;
use crate::input::text::lines::line_at;

/// The sample ends this many records after the first board.
const SAMPLE_ROWS: usize = 200;
/// With fewer records from the first board on, more of the file should be sampled.
const ENOUGH_ROWS: usize = 32;
pub(super) const MAX_COLUMNS: usize = 1 << 16;
/// Enough of a cell to judge it, and more than any name.
const SAMPLE_CELL_BYTES: usize = 64 << 10;

/// A record that is not blank.
#[derive(Clone)]
pub(super) struct Record {
    /// The record's byte range in the head of the file.
    pub(super) start: usize,
    pub(super) end: usize,
    /// The number of records before it, blank ones included.
    pub(super) number: u64,
    pub(super) cells: Vec<String>,
    /// The number of cells up to the last that is not blank.
    pub(super) filled: usize,
    /// The same for all records between two blank lines.
    pub(super) paragraph: usize,
    pub(super) is_comment: bool,
    /// Whether it is no comment, and some cell looks like a board.
    pub(super) resembles_data: bool,
    pub(super) fault: Option<QuoteFault>,
}

impl Record {
    pub(super) fn named_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    pub(super) fn is_blank_at(&self, column: usize) -> bool {
        self.cells.get(column).is_none_or(|cell| cell.trim().is_empty())
    }
}

/// `#1,++` is a row and `#NAME?` a broken one, but `# see ++` is a comment.
fn is_comment(cells: &[String], symbols: Symbols) -> bool {
    let first = cells[0].trim_start();
    let has_data = || {
        cells[1..].iter().any(|cell| resembles_board(cell, symbols))
            || (first.ends_with(['?', '!', 'A']) && resembles_board(first, symbols))
    };
    first.starts_with("# ") || (first.starts_with('#') && !has_data())
}

pub(in crate::input) struct Sample<'a> {
    pub(super) head: Head<'a>,
    pub(super) options: &'a InputOptions,
    pub(super) dialect: Dialect,
    /// Where the records begin: after a `sep=;` line, if there is one.
    pub(super) start: usize,
    pub(super) records: Vec<Record>,
    /// Whether a longer head would add nothing that matters.
    pub(in crate::input) is_sufficient: bool,
}

impl<'a> Sample<'a> {
    pub(in crate::input) fn take(
        head: Head<'a>,
        prefers_tab: bool,
        options: &'a InputOptions,
    ) -> Self {
        let (declared, start) = declared_delimiter(head.text).unzip();
        let parse = |delimiter, is_spaced| {
            let dialect = Dialect { delimiter, is_spaced, quote: options.quote };
            Self::parse(head, start.unwrap_or(0), dialect, options)
        };
        let candidates = match options.delimiter.or(declared) {
            Some(delimiter) => vec![delimiter],
            None if prefers_tab => b"\t,;|".to_vec(),
            None => b",;\t|".to_vec(),
        };
        let mut best = parse(candidates[0], false);
        for &delimiter in &candidates[1..] {
            if memchr::memchr(delimiter, head.text).is_some() {
                let other = parse(delimiter, false);
                if other.merit() > best.merit() {
                    best = other;
                }
            }
        }
        if best.has_spaced_delimiters() { parse(best.dialect.delimiter, true) } else { best }
    }

    fn parse(head: Head<'a>, start: usize, dialect: Dialect, options: &'a InputOptions) -> Self {
        let mut parser = RecordParser::new(dialect);
        let mut records = Vec::new();
        let (mut at, mut number, mut paragraph) = (start, 0, 0);
        let (mut rows, mut cell_count) = (0, 0);
        while at < head.text.len() && rows < SAMPLE_ROWS && cell_count < 4 * MAX_COLUMNS {
            parser.text.truncate(0);
            let end = parser.read(head.text, at, MAX_COLUMNS + 1);
            let is_cut_off = !head.is_whole && parser.fault.is_some_and(|fault| fault.is_unclosed);
            if is_cut_off && rows > 0 {
                break;
            } else if parser.filled == 0 && parser.fault.is_none() {
                paragraph += 1;
            } else {
                let cells = parser.spans.iter().map(|span| span.of(&parser.text));
                let cells: Vec<String> = cells
                    .map(|cell| &cell[..cell.len().min(SAMPLE_CELL_BYTES)])
                    .map(|cell| String::from_utf8_lossy(cell).into())
                    .collect();
                let is_comment = is_comment(&cells, options.symbols);
                let resembles_data =
                    !is_comment && cells.iter().any(|cell| resembles_board(cell, options.symbols));
                rows += usize::from(resembles_data || (rows > 0 && !is_comment));
                cell_count += cells.len();
                records.push(Record {
                    start: at,
                    end,
                    number,
                    cells,
                    filled: parser.filled.min(MAX_COLUMNS + 1),
                    paragraph,
                    is_comment,
                    resembles_data,
                    fault: parser.fault,
                });
            }
            at = end;
            number += 1;
        }
        let is_sufficient = rows >= ENOUGH_ROWS || cell_count >= 4 * MAX_COLUMNS;
        Self { head, options, dialect, start, records, is_sufficient }
    }

    /// How well the delimiter explains the text: by a named header, by boards, then by width.
    fn merit(&self) -> (bool, usize, usize) {
        let is_sound = |record: &&Record| record.fault.is_none();
        let data = || self.records.iter().filter(|record| record.resembles_data);
        let first = data().next().or(self.records.first());
        let width = first.filter(is_sound).map_or(0, |record| record.cells.len());
        let is_named = self.named_header().is_some_and(|header| is_sound(&&self.records[header]));
        (is_named, data().filter(is_sound).count(), width)
    }

    /// Whether the header, or else the first row, has a space after each delimiter.
    fn has_spaced_delimiters(&self) -> bool {
        let top = self.named_header().or(self.first_data()).unwrap_or(0);
        let Some(record) = self.records.get(top) else { return false };
        let raw = &self.head.text[record.start..record.end];
        let followers =
            || memchr::memchr_iter(self.dialect.delimiter, raw).filter_map(|at| raw.get(at + 1));
        self.dialect.delimiter != b' '
            && record.cells.len() > 1
            && followers().all(|byte| b" \r\n".contains(byte))
            && followers().any(|&byte| byte == b' ')
    }

    pub(super) fn first_data(&self) -> Option<usize> {
        self.records.iter().position(|record| record.resembles_data)
    }
}

/// The delimiter in Excel's first line `sep=;`, and where the next line begins.
fn declared_delimiter(text: &[u8]) -> Option<(u8, usize)> {
    let (line, next) = line_at(text, 0);
    let line = line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line);
    let (word, rest) = line.split_at_checked(4)?;
    let &delimiter = rest.first().filter(|byte| byte.is_ascii() && !b"\"\0".contains(byte))?;
    let is_alone = rest.iter().all(|&byte| byte == delimiter || byte == b' ');
    (word.eq_ignore_ascii_case(b"sep=") && is_alone).then_some((delimiter, next))
}
