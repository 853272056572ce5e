//! Delimited text to batches. A vector scan marks every byte that may end a field. A row that the
//! marks alone cannot settle goes through the `RecordParser`, and joins the same batch.

use std::ops::Range;

use super::dialect::Dialect;
use super::record::RecordParser;
use super::row_width::RowWidth;
use crate::base::simd::{Cpu, WINDOW, low_bits, window_of};
use crate::base::{Error, simd};
use crate::batch::{BadRow, Batch, FieldKind, RowPosition, Span, Verbatim};
use crate::formats::binding::Binding;
use crate::formats::text::cursor::TextCursor;
use crate::formats::text::lines::count_line_ends;
use crate::formats::text::reader::RowParser;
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
    /// The places of the separators, line ends, quotes and whatever else an encoder has to look at.
    marks: Vec<u32>,
    /// The range of `marks` that has not been read yet.
    unread: Range<usize>,
    record: RecordParser,
}

/// Where the walk over the marks stands, and what it has met.
#[derive(Clone, Copy)]
struct MarkWalk {
    at: usize,
    mark: usize,
    is_plain: bool,
    /// Whether a field has quotes that CSV would not write, or lacks those that it would.
    has_odd_quotes: bool,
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
                [self.dialect.delimiter, b',', b'"', b'\\'],
                b' ',
            ) & low_bits(end - base);
        }
        for (mut found, base) in windows.into_iter().zip((cursor.at..end).step_by(WINDOW)) {
            let room = &mut self.marks[count..count + WINDOW];
            count += found.count_ones() as usize;
            // Six at a time, whether or not there are so many, which spares a guess at their number.
            for marks in room.chunks_mut(6) {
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
    }

    /// Reads rows for as long as they are plain. Returns whether the marks ran out.
    #[inline(never)]
    fn read_plain_rows(&mut self, cursor: &mut TextCursor, batch: &mut Batch) -> bool {
        let width = self.width;
        let (text, marks, capacity) =
            (&batch.text[..cursor.end], &self.marks[..self.unread.end], batch.capacity);
        let (spans, dialect) = (&mut batch.spans[..width * capacity], self.dialect);
        let mut walk = MarkWalk {
            at: cursor.at,
            mark: self.unread.start,
            is_plain: batch.is_plain,
            has_odd_quotes: false,
        };
        let (mut row, mut line, mut ran_out) = (batch.rows, cursor.line, false);
        if let (2, (firsts, seconds)) = (width, spans.split_at_mut(capacity)) {
            // The usual shape, `id,board`, needs no walk while its marks are what they should be.
            let pairs =
                marks[walk.mark..].as_chunks().0.iter().zip(&mut batch.positions[row..capacity]);
            let before = line;
            for ((&[middle, end], position), (first, second)) in
                pairs.zip(firsts[row..].iter_mut().zip(&mut seconds[row..]))
            {
                if (text[middle as usize] != dialect.delimiter) | (text[end as usize] != b'\n') {
                    break;
                }
                (*first, *second) = (
                    Span::new(walk.at, middle as usize, FieldKind::Text),
                    Span::new(middle as usize + 1, end as usize, FieldKind::Text),
                );
                *position = RowPosition { offset: line, start: walk.at as u32 };
                (walk.at, line) = (end as usize + 1, line + 1);
            }
            (row, walk.mark) =
                (row + (line - before) as usize, walk.mark + 2 * (line - before) as usize);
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
        batch.verbatim.take_if(|_| walk.has_odd_quotes);
        ran_out
    }

    #[cold]
    fn read_awkward_row(&mut self, cursor: &mut TextCursor, batch: &mut Batch) {
        let (text, width, mut position) =
            (&batch.text[..cursor.end], self.width, cursor.position());
        let next = self.record.read(text, cursor.at, width);
        let (raw, record) = (&text[cursor.at..next], &self.record);
        let encoded = cursor.pass(text, next, count_line_ends(raw) as u32);
        let error = if let Some(fault) = record.fault {
            position.offset += count_line_ends(&text[position.start as usize..fault.at]) as u32;
            if fault.swallows_lines {
                return cursor.give_up(position, fault.error(text), batch);
            }
            fault.error(text)
        } else if record.filled == 0 {
            cursor.empty_rows += 1;
            return;
        } else if self.may_hide_rows(raw, batch.symbols) {
            let error = Error::data(
                "a quote opens a field here that takes in further lines, each of which could be a row of its own",
            );
            return cursor.give_up(
                position,
                error.help(
                    "pass `quote=none` if they are rows, or `quote=double` if they are one field",
                ),
                batch,
            );
        } else if let Err(error) = encoded {
            error
        } else if let Err(error) = self.row_width.check_surplus(raw, record.count, record.filled) {
            error
        } else if let Err(error) = self.row_width.check_end(raw, record.count) {
            error
        } else {
            let base = batch.text.len() as u32;
            for column in 0..width {
                let shifted =
                    |span: &Span| Span { start: base + span.start, end: base + span.end, ..*span };
                batch.spans[column * batch.capacity + batch.rows] =
                    record.spans.get(column).map_or(Span::default(), shifted);
            }
            cursor.short_rows.extend((record.spans.len() < width).then_some(batch.rows));
            batch.positions[batch.rows] = position;
            (batch.rows, batch.is_plain, batch.verbatim) = (batch.rows + 1, false, None);
            return;
        };
        batch.bad_rows.push(BadRow::new(position, error));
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

impl RowParser for CsvParser {
    fn last_row_end(&self, text: &[u8]) -> Option<usize> {
        self.dialect.last_record_end(text)
    }

    fn fill(&mut self, cursor: &mut TextCursor, _: &Binding, batch: &mut Batch) {
        let (first, mut is_fresh) = (cursor.at, false);
        self.record.text.clear();
        batch.is_plain = true;
        batch.verbatim = Some(Verbatim { delimiter: self.dialect.delimiter, columns: self.width });
        while cursor.has_more_for(batch, first) {
            let before = cursor.at;
            let ran_out = self.read_plain_rows(cursor, batch);
            if batch.rows == batch.capacity || cursor.at == cursor.end {
                break;
            }
            is_fresh = ran_out && !(is_fresh && cursor.at == before);
            if is_fresh {
                simd::tuned(
                    #[inline(always)]
                    |cpu| self.scan(cpu, batch.text.padded(), cursor),
                );
            } else {
                self.read_awkward_row(cursor, batch);
                let passed = self.marks[self.unread.clone()]
                    .partition_point(|&mark| (mark as usize) < cursor.at);
                self.unread.start += passed;
            }
        }
        if self.dialect.is_spaced {
            batch.verbatim = None;
            let text = &batch.text;
            for spans in batch.spans.chunks_mut(batch.capacity).take(self.width) {
                for span in
                    spans[..batch.rows].iter_mut().filter(|span| span.end as usize <= text.len())
                {
                    span.start +=
                        span.of(text).iter().take_while(|&&byte| byte == b' ').count() as u32;
                }
            }
        }
        batch.text.append(&self.record.text);
    }

    fn first_row<'t>(&mut self, text: &'t [u8]) -> (&'t [u8], bool) {
        self.record.text.clear();
        let end = self.record.read(text, 0, self.width);
        (&text[..end], self.record.filled == 0)
    }
}

impl MarkWalk {
    /// Passes a row in which every field is quoted and holds no mark, as many exporters write all rows.
    #[inline(always)]
    fn quoted_row(
        mut self,
        text: &[u8],
        marks: &[u32],
        delimiter: u8,
        width: usize,
        mut store: impl FnMut(usize, Span),
    ) -> Option<Self> {
        // Each field has three marks: its two quotes, and the byte behind it.
        let fields = marks.get(self.mark..self.mark + 3 * width)?.as_chunks::<3>().0;
        self.mark += 3 * width;
        for (column, &[_, close, _]) in fields.iter().enumerate() {
            let close = close as usize;
            let &[quote, behind, next] = text.get(close..)?.first_chunk()?;
            let is_crlf = (behind == b'\r') & (next == b'\n');
            let is_ended =
                if column + 1 < width { behind == delimiter } else { is_crlf | (behind == b'\n') };
            if (text[self.at] != b'"') | (quote != b'"') | !is_ended {
                return None;
            }
            store(column, Span::new(self.at + 1, close, FieldKind::Text));
            self.at = close + 2 + usize::from(is_crlf);
            self.mark += usize::from(is_crlf);
        }
        (self.mark <= marks.len()).then_some(Self { has_odd_quotes: true, ..self })
    }

    /// The next field, unless its row is awkward or the marks have run out.
    #[inline(always)]
    fn field(
        &mut self,
        text: &[u8],
        marks: &[u32],
        dialect: Dialect,
        is_last: bool,
    ) -> Option<Span> {
        let mut end = *marks.get(self.mark)? as usize;
        let mut span = Span::new(self.at, end, FieldKind::Text);
        if text[end] != if is_last { b'\n' } else { dialect.delimiter } {
            let is_quoted = text[self.at] == b'"' && dialect.has_quotes();
            self.mark += usize::from(is_quoted);
            let mut needs_quotes = false;
            loop {
                end = *marks.get(self.mark)? as usize;
                match text[end] {
                    b'"' if dialect.is_spaced => return None,
                    b'"' if is_quoted => break,
                    b'\n' | b'\r' if is_quoted => return None,
                    b'\n' | b'\r' => break,
                    byte if byte == dialect.delimiter && !is_quoted => break,
                    byte => {
                        needs_quotes |= (byte == dialect.delimiter) | (byte == b'"');
                        (self.is_plain, self.mark) = (false, self.mark + 1);
                    }
                }
            }
            self.has_odd_quotes |= is_quoted != needs_quotes;
            span = Span::new(self.at + usize::from(is_quoted), end, FieldKind::Text);
            if is_quoted {
                (end, self.mark) = (end + 1, self.mark + 1);
            }
            match (is_last, *text.get(end)?) {
                (true, b'\r') if text.get(end + 1) == Some(&b'\n') => {
                    (end, self.mark) = (end + 1, self.mark + 1)
                }
                (true, b'\n' | b'\r') => {}
                (false, byte) if byte == dialect.delimiter => {}
                _ => return None,
            }
        }
        (self.at, self.mark) = (end + 1, self.mark + 1);
        Some(span)
    }
}
