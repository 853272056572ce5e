//! Delimited text to batches. A scan marks every byte that may end a cell; a row that the marks
//! alone cannot settle goes through `Dialect`, and joins the same batch.

use std::ops::Range;

use encoding_rs::Encoding;

use super::charset::Charset;
use super::dialect::{self, Dialect, Record, count_lines};
use super::layout::Layout;
use crate::base::simd::{self, Cpu, WINDOW, low_bits, window_of};
use crate::base::{Buffer, Error};
use crate::batch::{Batch, CellKind, Origin, Span};
use crate::game::{Symbols, resembles_board};

/// The text that is scanned at once, and at which a batch is full.
const SCAN_BYTES: usize = 16 << 10;
const BATCH_BYTES: usize = 64 << 10;

/// A place in a part of a block. Lines count from 0 at the part's start.
#[derive(Debug, Default)]
pub(super) struct TextCursor {
    pub(super) at: usize,
    pub(super) end: usize,
    pub(super) line: u32,
    /// From `at` up to here the text is known to be UTF-8.
    valid_end: usize,
    charset: Charset,
    pub(super) empty_rows: u64,
    /// The rows of the batch that were padded.
    pub(super) short_rows: Vec<usize>,
    /// The line of a fault after which no row can be found.
    pub(super) lost_at: Option<u32>,
}

impl TextCursor {
    pub(super) fn new(text: &mut Buffer, stretch: Range<usize>, charset: Charset) -> Self {
        let Range { start, end } = charset.convert(text, stretch);
        let valid_end = if let Charset::Undecided = charset {
            end
        } else {
            start + Encoding::utf8_valid_up_to(&text[start..end])
        };
        Self { at: start, end, valid_end, charset, ..Self::default() }
    }

    pub(super) fn origin(&self) -> Origin {
        Origin { offset: self.line, start: self.at as u32 }
    }

    /// Whether a batch that began at `first` may take another row.
    pub(super) fn has_more_for(&self, batch: &Batch, first: usize) -> bool {
        self.at < self.end
            && batch.rows + batch.faults.len() < batch.capacity
            && self.at - first < BATCH_BYTES
    }

    /// Moves past a row, and checks its encoding.
    #[inline]
    pub(super) fn pass(&mut self, text: &[u8], next: usize, lines: u32) -> Result<(), Error> {
        let row = std::mem::replace(&mut self.at, next)..next;
        self.line += lines;
        if next <= self.valid_end {
            return Ok(());
        }
        self.valid_end = next + Encoding::utf8_valid_up_to(&text[next..self.end]);
        self.charset.check(&text[row])
    }

    pub(super) fn lose(&mut self, origin: Origin, error: Error, batch: &mut Batch) {
        (self.at, self.lost_at) = (self.end, Some(origin.offset));
        batch.faults.push((origin, error));
    }
}

pub(super) struct DelimitedDecoder {
    dialect: Dialect,
    width: usize,
    board: usize,
    /// The places of the separators, line ends, quotes and whatever else an encoder has to look at.
    marks: Vec<u32>,
    /// Those that are not yet passed.
    unread: Range<usize>,
    record: Record,
}

/// Where the walk over the marks stands, and what it has met.
#[derive(Clone, Copy)]
struct Walk {
    at: usize,
    mark: usize,
    is_plain: bool,
    has_quotes: bool,
}

impl DelimitedDecoder {
    pub(super) fn new(dialect: Dialect, layout: &Layout) -> Self {
        Self {
            dialect,
            width: layout.names.len(),
            board: layout.board,
            marks: Vec::new(),
            unread: 0..0,
            record: Record::default(),
        }
    }

    pub(super) fn fill(&mut self, cursor: &mut TextCursor, batch: &mut Batch) {
        let (first, mut is_fresh) = (cursor.at, false);
        self.record.text.clear();
        (batch.is_plain, batch.verbatim) = (true, Some((self.dialect.delimiter, self.width)));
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
        let mut walk = Walk {
            at: cursor.at,
            mark: self.unread.start,
            is_plain: batch.is_plain,
            has_quotes: false,
        };
        let (mut row, mut line, mut ran_out) = (batch.rows, cursor.line, false);
        if let (2, (firsts, seconds)) = (width, spans.split_at_mut(capacity)) {
            // The usual shape, `id,board`, needs no walk while its marks are what they should be.
            let pairs =
                marks[walk.mark..].as_chunks().0.iter().zip(&mut batch.origins[row..capacity]);
            let before = line;
            for ((&[middle, end], origin), (first, second)) in
                pairs.zip(firsts[row..].iter_mut().zip(&mut seconds[row..]))
            {
                if (text[middle as usize] != dialect.delimiter) | (text[end as usize] != b'\n') {
                    break;
                }
                (*first, *second) = (
                    Span::new(walk.at, middle as usize, CellKind::Text),
                    Span::new(middle as usize + 1, end as usize, CellKind::Text),
                );
                *origin = Origin { offset: line, start: walk.at as u32 };
                (walk.at, line) = (end as usize + 1, line + 1);
            }
            (row, walk.mark) =
                (row + (line - before) as usize, walk.mark + 2 * (line - before) as usize);
        }
        'rows: for origin in &mut batch.origins[row..capacity] {
            let mut next = walk;
            for column in 0..width {
                let is_last = column + 1 == width;
                let Some(span) = next.cell(text, marks, dialect, is_last) else {
                    ran_out = next.mark >= marks.len();
                    break 'rows;
                };
                spans[column * capacity + row] = span;
            }
            *origin = Origin { offset: line, start: walk.at as u32 };
            (walk, row, line) = (next, row + 1, line + 1);
        }
        (cursor.at, cursor.line, self.unread.start) = (walk.at, line, walk.mark.min(marks.len()));
        (batch.rows, batch.is_plain) = (row, walk.is_plain);
        batch.verbatim.take_if(|_| walk.has_quotes);
        ran_out
    }

    #[cold]
    fn read_awkward_row(&mut self, cursor: &mut TextCursor, batch: &mut Batch) {
        let (text, width, mut origin) = (&batch.text[..cursor.end], self.width, cursor.origin());
        let next = self.dialect.read(text, cursor.at, width, &mut self.record);
        let (raw, record) = (&text[cursor.at..next], &self.record);
        let encoded = cursor.pass(text, next, count_lines(raw) as u32);
        let error = if let Some(fault) = record.fault {
            origin.offset += count_lines(&text[origin.start as usize..fault.at]) as u32;
            if fault.swallows_lines {
                return cursor.lose(origin, fault.error(text), batch);
            }
            fault.error(text)
        } else if record.filled == 0 {
            cursor.empty_rows += 1;
            return;
        } else if self.may_hide_rows(raw, batch.symbols) {
            let error = Error::data(
                "a quote opens a cell here that takes in further lines, each of which could be a row of its own",
            );
            return cursor.lose(
                origin,
                error.help(
                    "pass `quote=none` if they are rows, or `quote=double` if they are one cell",
                ),
                batch,
            );
        } else if let Err(error) = encoded {
            error
        } else if record.filled > width {
            let cause =
                format!("the row has {} cells, more than the {width} of the header", record.filled);
            let help = "put quotes around a cell that holds the separator, or name the extra columns in the header";
            dialect::backslash_error(raw).unwrap_or_else(|| Error::data(cause).help(help))
        } else {
            let base = batch.text.len() as u32;
            for column in 0..width {
                let shifted =
                    |span: &Span| Span { start: base + span.start, end: base + span.end, ..*span };
                batch.spans[column * batch.capacity + batch.rows] =
                    record.spans.get(column).map_or(Span::default(), shifted);
            }
            cursor.short_rows.extend((record.spans.len() < width).then_some(batch.rows));
            batch.origins[batch.rows] = origin;
            (batch.rows, batch.is_plain, batch.verbatim) = (batch.rows + 1, false, None);
            return;
        };
        batch.faults.push((origin, error));
    }

    /// Whether a record of several lines reads as so many full rows if its quotes are text.
    fn may_hide_rows(&self, record: &[u8], symbols: Symbols) -> bool {
        let lines =
            record.split(|&byte| byte == b'\n' || byte == b'\r').filter(|line| !line.is_empty());
        let is_row = |line: &[u8]| {
            let cells: Vec<_> = line.split(|&byte| byte == self.dialect.delimiter).collect();
            cells.len() == self.width
                && resembles_board(&String::from_utf8_lossy(cells[self.board]), symbols)
        };
        self.dialect.doubts_quotes()
            && lines.clone().nth(1).is_some()
            && lines.into_iter().all(is_row)
    }

    /// The record that `text` begins with.
    pub(super) fn first_row<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        self.record.text.clear();
        &text[..self.dialect.read(text, 0, self.width, &mut self.record)]
    }

    pub(super) fn is_blank(&mut self, text: &[u8]) -> bool {
        self.first_row(text);
        self.record.filled == 0
    }
}

impl Walk {
    /// The next cell, unless its row is awkward or the marks have run out.
    #[inline(always)]
    fn cell(
        &mut self,
        text: &[u8],
        marks: &[u32],
        dialect: Dialect,
        is_last: bool,
    ) -> Option<Span> {
        let mut end = *marks.get(self.mark)? as usize;
        let mut span = Span::new(self.at, end, CellKind::Text);
        if text[end] != if is_last { b'\n' } else { dialect.delimiter } {
            let is_quoted = text[self.at] == b'"' && dialect.has_quotes();
            self.mark += usize::from(is_quoted);
            loop {
                end = *marks.get(self.mark)? as usize;
                match text[end] {
                    b'"' if dialect.is_spaced => return None,
                    b'"' if is_quoted => break,
                    b'\n' | b'\r' if is_quoted => return None,
                    b'\n' | b'\r' => break,
                    byte if byte == dialect.delimiter && !is_quoted => break,
                    _ => (self.is_plain, self.mark) = (false, self.mark + 1),
                }
            }
            span = Span::new(self.at + usize::from(is_quoted), end, CellKind::Text);
            if is_quoted {
                (end, self.mark, self.has_quotes) = (end + 1, self.mark + 1, true);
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
