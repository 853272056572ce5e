//! The rows of a block of delimited text: plain ones where they stand, the rest through `Dialect`.

use super::block::{Scratch, TextCursor};
use super::dialect::{self, Dialect, count_lines};
use super::layout::Layout;
use crate::error::{Error, Result};
use crate::game::{Cells, MAX_CELLS, Symbols, mask};
use crate::record::{CellKind, Row, Span};
use crate::simd::{self, WINDOW};

pub(super) struct DelimitedRows<'a> {
    pub(super) cursor: TextCursor<'a>,
    pub(super) dialect: Dialect,
}

impl<'a> DelimitedRows<'a> {
    /// Hands plain rows to `visit` until it declines one, or one is not plain.
    #[inline(always)]
    pub(super) fn while_plain(
        &mut self,
        layout: &Layout,
        spans: &mut [Span],
        mut visit: impl FnMut(&Row) -> bool,
    ) {
        let TextCursor { padded, mut at, mut line, is_valid, .. } = self.cursor;
        let shape = Shape::new(layout, self.dialect);
        while let Some((board, next)) = if is_valid { shape.read(padded, at, spans) } else { None }
        {
            if !visit(&plain_row(board, padded, spans, next - at)) {
                break;
            }
            (at, line) = (next, line + 1);
        }
        (self.cursor.at, self.cursor.line) = (at, line);
    }

    pub(super) fn next<'s>(
        &mut self,
        layout: &Layout,
        scratch: &'s mut Scratch,
    ) -> Option<Result<Row<'s>>>
    where
        'a: 's,
    {
        let cursor = &mut self.cursor;
        let (text, width) = (cursor.text(), layout.names.len());
        if cursor.is_valid
            && let Some((board, next)) =
                Shape::new(layout, self.dialect).read(cursor.padded, cursor.at, &mut scratch.spans)
        {
            let size = cursor.take_row(next, 1).len();
            return Some(Ok(plain_row(board, cursor.padded, &scratch.spans, size)));
        }
        let raw = loop {
            if cursor.at == text.len() {
                return None;
            }
            let next = self.dialect.read(text, cursor.at, width, &mut scratch.record);
            let raw = cursor.take_row(next, count_lines(&text[cursor.at..next]));
            if scratch.record.filled > 0 || scratch.record.fault.is_some() {
                break raw;
            }
            scratch.counts.empty += 1;
        };
        let record = &scratch.record;
        if let Some(fault) = record.fault {
            cursor.row_line += count_lines(&text[cursor.row_start..fault.at]);
            cursor.is_lost = fault.swallows_lines;
            return Some(Err(fault.error(text)));
        }
        if let Err(error) = cursor.charset.check(raw) {
            return Some(Err(error));
        }
        if record.filled > width {
            let cause =
                format!("the row has {} cells, more than the {width} of the header", record.filled);
            let help = "put quotes around a cell that holds the separator, or name the extra columns in the header";
            return Some(Err(
                dialect::backslash_error(raw).unwrap_or_else(|| Error::data(cause).help(help))
            ));
        }
        for (column, &slot) in layout.slots.iter().enumerate() {
            scratch.spans[slot] = record.spans.get(column).copied().unwrap_or_default();
        }
        let is_short = record.spans.len() < width;
        let Scratch { record, spans, board, counts } = scratch;
        let row = super::block::clean_row(layout, &record.text, spans, board);
        counts.padded += u64::from(is_short && row.is_ok());
        Some(row)
    }
}

#[inline(always)]
fn plain_row<'a>(board: Cells<'a>, text: &'a [u8], spans: &'a [Span], size: usize) -> Row<'a> {
    Row { board, text, spans, is_plain: true, size, origin: (0, false) }
}

/// What a plain row looks like: every cell there, the board clean, and quotes only around cells
/// that do not need them.
#[derive(Clone, Copy)]
struct Shape<'a> {
    /// The slots of the columns before the board, of the board, and of those after it.
    before: &'a [usize],
    board: usize,
    after: &'a [usize],
    delimiter: u8,
    symbols: Symbols,
}

impl<'a> Shape<'a> {
    #[inline(always)]
    fn new(layout: &'a Layout, dialect: Dialect) -> Self {
        let (before, rest) = layout.slots.split_at(layout.board);
        Self {
            before,
            board: rest[0],
            after: &rest[1..],
            delimiter: dialect.delimiter,
            symbols: layout.symbols,
        }
    }

    /// The board of the plain row at `at`, and where the next row begins. `text` ends in a window
    /// of zeros, which stops every scan.
    #[inline(always)]
    fn read<'t>(
        self,
        text: &'t [u8],
        mut at: usize,
        spans: &mut [Span],
    ) -> Option<(Cells<'t>, usize)> {
        for &slot in self.before {
            at = self.read_cell(text, at, &mut spans[slot])?;
            at = expect(text, at, self.delimiter)?;
        }
        let board = match self.read_board(text, at) {
            Some(board) => {
                at += board.len;
                board
            }
            None => {
                let board = self.read_board(text, expect(text, at, b'"')?)?;
                at = expect(text, at + 1 + board.len, b'"')?;
                board
            }
        };
        let start = text.len() - board.padded.len();
        spans[self.board] = Span::new(start, start + board.len, CellKind::Text);
        for &slot in self.after {
            at = expect(text, at, self.delimiter)?;
            at = self.read_cell(text, at, &mut spans[slot])?;
        }
        match text.get(at..)?.first_chunk()? {
            [b'\n', _] => Some((board, at + 1)),
            [b'\r', b'\n'] => Some((board, at + 2)),
            [b'\r', _] => Some((board, at + 1)),
            _ => None,
        }
    }

    #[inline(always)]
    fn read_cell(self, text: &[u8], at: usize, span: &mut Span) -> Option<usize> {
        if let Some(start) = expect(text, at, b'"') {
            let end = self.next_special(text, start)?;
            *span = Span::new(start, end, CellKind::Text);
            return expect(text, end, b'"');
        }
        let end = self.next_special(text, at)?;
        *span = Span::new(at, end, CellKind::Text);
        Some(end)
    }

    #[inline(always)]
    fn next_special(self, text: &[u8], mut at: usize) -> Option<usize> {
        loop {
            let special = simd::special_bits(text.get(at..)?.first_chunk()?, self.delimiter);
            if special != 0 {
                return Some(at + special.trailing_zeros() as usize);
            }
            at += 16;
        }
    }

    /// One compare per symbol finds the board's end, validates it and gives its mask.
    #[inline(always)]
    fn read_board(self, text: &[u8], at: usize) -> Option<Cells<'_>> {
        let padded = text.get(at..)?;
        let (plus, mut len) = mask::leading_board(padded.first_chunk()?, self.symbols);
        let mask = plus & mask::low_bits(len);
        let mut more = len;
        while more == WINDOW && self.symbols.has(*padded.get(len)?) {
            more = mask::leading_board(padded.get(len..)?.first_chunk()?, self.symbols).1;
            len += more;
        }
        (1..=MAX_CELLS).contains(&len).then_some(Cells { padded, len, mask, symbols: self.symbols })
    }
}

#[inline(always)]
fn expect(text: &[u8], at: usize, byte: u8) -> Option<usize> {
    (*text.get(at)? == byte).then_some(at + 1)
}
