//! Decodes delimited text. A vector scan marks every byte that may end a field. A row that cannot
//! be split by the marks alone goes through the `RecordParser`, and joins the same batch.

use std::ops::Range;

use super::dialect::Dialect;
use super::marks::MarkCursor;
use super::record::RecordParser;
use super::row_width::RowWidth;
use crate::base::simd::{Cpu, WINDOW, low_bits, window_of};
use crate::base::{Error, simd};
use crate::batch::{BadRow, Batch, RowPosition, Span, Verbatim};
use crate::formats::binding::Binding;
use crate::formats::text::blocks::TextParser;
use crate::formats::text::cursor::TextCursor;
use crate::formats::text::lines::count_line_ends;
use crate::game::{Symbols, resembles_board};

/// The text that is scanned at once.
const SCAN_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub(crate) struct CsvParser {
    dialect: Dialect,
    /// The number of columns.
    width: usize,
    row_width: RowWidth,
    board: usize,
    /// The offsets of the separators, line ends, quotes and whatever else an encoder has to look
    /// at.
    marks: Vec<u32>,
    /// The range of `marks` that has not been read yet.
    unread: Range<usize>,
    /// Whether the marked text has a comma that is no separator. Such a comma gets no mark.
    has_comma: bool,
    record: RecordParser,
}

impl CsvParser {
    pub(crate) fn new(dialect: Dialect, row_width: RowWidth, board: usize) -> Self {
        Self {
            dialect,
            width: row_width.columns,
            row_width,
            board,
            marks: Vec::new(),
            unread: 0..0,
            has_comma: false,
            record: RecordParser::new(dialect),
        }
    }

    #[inline(always)]
    fn scan(&mut self, cpu: Cpu, text: &[u8], cursor: &TextCursor) {
        let (end, mut count) = (cursor.valid_end.min(cursor.at + SCAN_BYTES), 0);
        self.marks.resize(self.marks.len().max(end - cursor.at + WINDOW), 0);
        // All loads come first, so that none waits to learn where an earlier store goes.
        let mut windows = [0; SCAN_BYTES / WINDOW];
        for (found, base) in windows.iter_mut().zip((cursor.at..end).step_by(WINDOW)) {
            *found = cpu.find(
                &window_of::<WINDOW>(&text[base..]),
                [self.dialect.delimiter, b'"', b'\\'],
                b' ',
            ) & low_bits(end - base);
        }
        for (mut found, base) in windows.into_iter().zip((cursor.at..end).step_by(WINDOW)) {
            let spare = &mut self.marks[count..count + WINDOW];
            count += found.count_ones() as usize;
            // Write six offsets even if fewer were found: a fixed count avoids a mispredicted
            // branch.
            for marks in spare.chunks_mut(6) {
                for mark in marks {
                    *mark = base as u32 + found.trailing_zeros();
                    found &= found.wrapping_sub(1);
                }
                if found == 0 {
                    break;
                }
            }
        }
        self.unread = 0..count;
        self.has_comma =
            self.dialect.delimiter != b',' && memchr::memchr(b',', &text[cursor.at..end]).is_some();
    }

    /// Reads rows for as long as they are plain. Returns whether the marks ran out.
    #[inline(never)]
    fn read_plain_rows(&mut self, cursor: &mut TextCursor, batch: &mut Batch) -> bool {
        let width = self.width;
        let (text, marks, capacity) =
            (&batch.text[..cursor.end], &self.marks[..self.unread.end], batch.capacity);
        let (spans, dialect) = (&mut batch.spans[..width * capacity], self.dialect);
        let mut walk = MarkCursor {
            at: cursor.at,
            mark: self.unread.start,
            is_plain: batch.is_plain && !self.has_comma,
            has_odd_quotes: false,
        };
        let (mut row, mut line, mut ran_out) = (batch.rows, cursor.line, false);
        if width == 2 {
            let (firsts, seconds) = spans.split_at_mut(capacity);
            let columns = (&mut firsts[row..], &mut seconds[row..]);
            let positions = &mut batch.positions[row..capacity];
            let rows =
                walk.two_field_rows(text, marks, dialect.delimiter, line, columns, positions);
            row += rows;
            line += rows as u32;
        }
        // Each of the three loops takes more kinds of row than the one before, but is slower.
        for position in &mut batch.positions[row..capacity] {
            let store = |column: usize, span| spans[column * capacity + row] = span;
            let Some(next) = walk.unquoted_row(text, marks, dialect.delimiter, width, store) else {
                break;
            };
            *position = RowPosition { offset: line, start: walk.at as u32 };
            (walk, row, line) = (next, row + 1, line + 1);
        }
        if text.get(walk.at) == Some(&b'"') && dialect.has_quotes() && !dialect.is_spaced {
            for position in &mut batch.positions[row..capacity] {
                let store = |column: usize, span| spans[column * capacity + row] = span;
                let Some(next) = walk.quoted_row(text, marks, dialect.delimiter, width, store)
                else {
                    break;
                };
                *position = RowPosition { offset: line, start: walk.at as u32 };
                (walk, row, line) = (next, row + 1, line + 1);
            }
        }
        'rows: for position in &mut batch.positions[row..capacity] {
            let mut next = walk;
            for column in 0..width {
                let is_last = column + 1 == width;
                let Some(span) = next.field(text, marks, dialect, is_last) else {
                    ran_out = next.mark >= marks.len();
                    break 'rows;
                };
                spans[column * capacity + row] = span;
            }
            *position = RowPosition { offset: line, start: walk.at as u32 };
            (walk, row, line) = (next, row + 1, line + 1);
        }
        (cursor.at, cursor.line, self.unread.start) = (walk.at, line, walk.mark.min(marks.len()));
        (batch.rows, batch.is_plain) = (row, walk.is_plain);
        if walk.has_odd_quotes {
            batch.verbatim = None;
        }
        ran_out
    }

    #[cold]
    fn read_awkward_row(&mut self, cursor: &mut TextCursor, batch: &mut Batch) {
        let (text, width, mut position) =
            (&batch.text[..cursor.end], self.width, cursor.position());
        let next = self.record.read(text, cursor.at, width);
        let (raw, record) = (&text[cursor.at..next], &self.record);
        let encoded = cursor.pass(text, next, count_line_ends(raw) as u32);
        if let Some(fault) = record.fault {
            position.offset += count_line_ends(&text[position.start as usize..fault.at]) as u32;
            let error = fault.error(text);
            if fault.swallows_lines {
                return cursor.give_up(position, error, batch);
            }
            return batch.bad_rows.push(BadRow::new(position, error));
        }
        if record.filled == 0 {
            cursor.empty_rows += 1;
            return;
        }
        if self.may_hide_rows(raw, batch.symbols) {
            return cursor.give_up(position, hidden_rows(), batch);
        }
        let checked = encoded
            .and_then(|()| self.row_width.check_surplus(raw, record.count, record.filled))
            .and_then(|()| self.row_width.check_end(raw, record.count));
        if let Err(error) = checked {
            return batch.bad_rows.push(BadRow::new(position, error));
        }

        // The record's text will be appended to that of the batch.
        let base = batch.text.len() as u32;
        let shifted =
            |span: &Span| Span { start: base + span.start, end: base + span.end, ..*span };
        for column in 0..width {
            batch.spans[column * batch.capacity + batch.rows] =
                record.spans.get(column).map_or(Span::default(), shifted);
        }
        if record.spans.len() < width {
            cursor.short_rows.push(batch.rows);
        }
        batch.positions[batch.rows] = position;
        batch.rows += 1;
        batch.is_plain = false;
        batch.verbatim = None;
    }

    /// Removes the spaces that belong to the separator. The `RecordParser` has done so for its
    /// rows, whose spans lie past the end of the text.
    fn trim_leading_spaces(&self, batch: &mut Batch) {
        batch.verbatim = None;
        let text = &batch.text;
        for column in batch.spans.chunks_mut(batch.capacity).take(self.width) {
            for span in &mut column[..batch.rows] {
                if span.end as usize <= text.len() {
                    let spaces = span.of(text).iter().take_while(|&&byte| byte == b' ').count();
                    span.start += spaces as u32;
                }
            }
        }
    }

    /// Whether a record of several lines reads as so many full rows if its quotes are text.
    fn may_hide_rows(&self, record: &[u8], symbols: Symbols) -> bool {
        if !self.dialect.doubts_quotes() || count_line_ends(record.trim_ascii_end()) == 0 {
            return false;
        }
        let mut unquoted = csv::ReaderBuilder::new();
        unquoted.delimiter(self.dialect.delimiter).quoting(false).has_headers(false);
        let is_row = |fields: csv::ByteRecord| {
            fields.len() == self.width
                && resembles_board(&String::from_utf8_lossy(&fields[self.board]), symbols)
        };
        unquoted.from_reader(record).into_byte_records().all(|fields| fields.is_ok_and(is_row))
    }
}

fn hidden_rows() -> Error {
    let cause = "a quote opens a field here that takes in further lines, \
                 each of which could be a row of its own";
    Error::data(cause)
        .help("pass `quote=none` if they are rows, or `quote=double` if they are one field")
}

impl TextParser for CsvParser {
    fn last_row_end(&self, text: &[u8]) -> Option<usize> {
        self.dialect.last_record_end(text)
    }

    fn fill(&mut self, cursor: &mut TextCursor, _: &Binding, batch: &mut Batch) {
        let first = cursor.at;
        self.record.text.clear();
        batch.is_plain = true;
        batch.verbatim = Some(Verbatim { delimiter: self.dialect.delimiter, columns: self.width });
        // Where the latest scan began. A row that is longer than a scan must not be scanned
        // forever.
        let mut scanned_from = None;
        while cursor.has_more_for(batch, first) {
            let needs_marks = self.read_plain_rows(cursor, batch);
            if batch.rows == batch.capacity || cursor.at == cursor.end {
                break;
            }
            if needs_marks && scanned_from != Some(cursor.at) {
                scanned_from = Some(cursor.at);
                simd::tuned(
                    #[inline(always)]
                    |cpu| self.scan(cpu, batch.text.padded(), cursor),
                );
            } else {
                self.read_awkward_row(cursor, batch);
                let unread = &self.marks[self.unread.clone()];
                self.unread.start += unread.partition_point(|&mark| (mark as usize) < cursor.at);
            }
        }
        if self.dialect.is_spaced {
            self.trim_leading_spaces(batch);
        }
        batch.text.append(&self.record.text);
    }

    fn first_row<'t>(&mut self, text: &'t [u8]) -> (&'t [u8], bool) {
        self.record.text.clear();
        let end = self.record.read(text, 0, self.width);
        (&text[..end], self.record.filled == 0)
    }
}
