//! The rows of a block of delimited text: plain ones where they stand, the rest through `Dialect`.

use super::block::{Scratch, TextCursor};
use super::dialect::{self, Dialect, count_lines};
use super::layout::Layout;
use super::plain::{Shape, find_line_ends};
use crate::error::{Error, Result};

use crate::record::{BATCH_BYTES, BATCH_ROWS, Batch, Row, Span};
use crate::simd::{Cpu, WINDOW};

pub(super) struct DelimitedRows<'a> {
    pub(super) cursor: TextCursor<'a>,
    dialect: Dialect,
    /// How far to look for the next batch: not far, while batches keep ending early.
    reach: usize,
}

const LEAST_REACH: usize = 4 * WINDOW;

impl<'a> DelimitedRows<'a> {
    pub(super) fn new(mut cursor: TextCursor<'a>, dialect: Dialect) -> Self {
        cursor.may_be_plain &= !dialect.is_spaced;
        Self { cursor, dialect, reach: LEAST_REACH }
    }

    /// Reads the plain rows with short boards that come next, if any.
    ///
    /// The line ends are found first, so that no row has to wait for the one before it.
    #[inline(always)]
    pub(super) fn batch<'s>(
        &mut self,
        cpu: Cpu,
        layout: &Layout,
        scratch: &'s mut Scratch,
    ) -> Batch<'s>
    where
        'a: 's,
    {
        let TextCursor { padded: text, at: start, may_be_plain, .. } = self.cursor;
        let (shape, width) = (Shape::new(cpu, layout, self.dialect), layout.names.len());
        let (mut ends, Scratch { boards, batch_spans, .. }) = ([0; BATCH_ROWS + WINDOW], scratch);
        let lines = if may_be_plain {
            find_line_ends(cpu, &text[start..], self.reach, &mut ends)
        } else {
            0
        };
        batch_spans.resize(width * BATCH_ROWS.min(BATCH_BYTES / width + 1), Span::NULL);

        let (count, at) = shape.read_rows(text, start, &ends[..lines], batch_spans, boards);
        boards.count = count;
        self.reach =
            if count == lines && lines > 0 { BATCH_BYTES.min(4 * self.reach) } else { LEAST_REACH };
        (self.cursor.at, self.cursor.line) = (at, self.cursor.line + count as u64);
        Batch { boards, symbols: layout.symbols, text, spans: batch_spans, width, first_index: 0 }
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
        if cursor.may_be_plain
            && let Some((board, next)) = Shape::new(Cpu::ANY, layout, self.dialect).read_row(
                cursor.padded,
                cursor.at,
                &mut scratch.spans,
            )
        {
            let size = cursor.take_row(next, 1).len();
            return Some(Ok(Row {
                is_plain: true,
                size,
                ..Row::new(board, cursor.padded, &scratch.spans)
            }));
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
        let Scratch { record, spans, board, counts, .. } = scratch;
        let row = super::block::clean_row(layout, &record.text, spans, board);
        counts.padded += u64::from(is_short && row.is_ok());
        Some(row)
    }
}
