//! CSV and TSV. Every cell is written with a separator behind it; the row's last becomes its end.

mod batch;

use super::encoder::write_row_by_row;
use super::{FormulaGuard, Plan, RowSink};
use crate::Format;
use crate::buffer::Buffer;
use crate::columns::Sink;
use crate::columns::quick::Values;
use crate::game::{Cells, Outcome, Step, mask};
use crate::record::{Batch, CellKind, Row};

/// Stands for the board among the carried columns.
const BOARD: usize = usize::MAX;

#[derive(Debug)]
pub(crate) struct Delimited {
    pub(crate) bytes: Buffer,
    pub(super) guarded: u64,
    delimiter: u8,
    guard: FormulaGuard,
    carried: Vec<usize>,
    is_single_column: bool,
    staging: Box<batch::Staging>,
}

impl Delimited {
    pub(crate) fn new(plan: &Plan) -> Self {
        let delimiter = if plan.options.format == Format::Tsv { b'\t' } else { b',' };
        Self {
            bytes: Buffer::default(),
            guarded: 0,
            delimiter,
            staging: batch::Staging::new(delimiter).into(),
            guard: plan.options.guard,
            carried: plan
                .carried
                .iter()
                .map(|carried| if carried.is_board { BOARD } else { carried.column })
                .collect(),
            is_single_column: plan.names().count() == 1,
        }
    }

    /// Any text, guarded and quoted as needed.
    #[inline(never)]
    pub(super) fn text(&mut self, text: &[u8]) {
        let is_guarded = self.guard.concerns(text);
        let is_special =
            |&byte: &u8| byte == self.delimiter || matches!(byte, b'"' | b'\n' | b'\r');
        let quote: &[u8] = if text.iter().any(is_special) { b"\"" } else { b"" };
        self.guarded += u64::from(is_guarded);
        self.bytes.append(quote);
        self.bytes.append(if is_guarded { b"'" } else { b"" });
        for part in text.split_inclusive(|&byte| byte == b'"') {
            self.bytes.append(part);
            self.bytes.append(if part.ends_with(b"\"") { b"\"" } else { b"" });
        }
        self.bytes.append(quote);
        self.bytes.push(self.delimiter);
    }

    /// Guards the board or boards written from `start` on, if everything is to be guarded.
    #[inline(always)]
    fn guard_boards(&mut self, start: usize) {
        if self.guard == FormulaGuard::All {
            self.guard_written(start);
        }
    }

    #[cold]
    fn guard_written(&mut self, start: usize) {
        let end = self.bytes.len();
        if self.guard.concerns(&self.bytes[start..end - 1]) {
            self.bytes.push(0);
            self.bytes.copy_within(start..end, start + 1);
            self.bytes[start] = b'\'';
            self.guarded += 1;
        }
    }

    /// A row of one empty cell would be a blank line, which readers skip.
    #[cold]
    fn quote_if_empty(&mut self) {
        let len = self.bytes.len();
        if len == 1 || self.bytes[len - 2] == b'\n' {
            self.bytes.truncate(len - 1);
            self.bytes.append(b"\"\"\n");
        }
    }
}

impl RowSink for Delimited {
    #[inline(always)]
    fn write_batch<'a>(
        &mut self,
        batch: &Batch,
        columns: impl Iterator<Item = Values<'a>> + Clone,
    ) {
        if self.copies(batch) {
            self.copy_batch(batch, columns)
        } else {
            write_row_by_row(self, batch, columns)
        }
    }

    #[inline(always)]
    fn carry(&mut self, row: &Row) {
        for index in 0..self.carried.len() {
            let Some(span) = row.spans.get(self.carried[index]) else {
                self.board(row.board, None);
                continue;
            };
            let (padded, len) = (&row.text[span.start as usize..], span.len as usize);
            if row.is_plain
                && padded.first().is_some_and(|&first| !FormulaGuard::may_concern(first))
            {
                self.bytes.append_short::<32>(padded, len, self.delimiter);
            } else if span.kind == CellKind::Json && padded[0] == b'-' {
                self.word(&padded[..len]);
            } else {
                self.text(&padded[..len]);
            }
        }
    }

    #[inline(always)]
    fn end_row(&mut self) {
        if let Some(last) = self.bytes.last_mut() {
            *last = b'\n';
        }
        if self.is_single_column {
            self.quote_if_empty();
        }
    }

    #[inline(always)]
    fn size(&self) -> usize {
        self.bytes.len()
    }
}

impl Sink for Delimited {
    #[inline(always)]
    fn null(&mut self) {
        self.bytes.push(self.delimiter);
    }

    #[inline(always)]
    fn int(&mut self, value: u64) {
        self.bytes.append_int(value, self.delimiter);
    }

    fn float(&mut self, value: f64) {
        self.bytes.append_float(value, self.delimiter);
    }

    fn boolean(&mut self, value: bool) {
        self.word(if value { b"true" } else { b"false" });
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8]) {
        self.bytes.append(word);
        self.bytes.push(self.delimiter);
    }

    #[inline(always)]
    fn outcome(&mut self, outcome: Outcome) {
        self.bytes.append_outcome(outcome, self.delimiter);
    }

    #[inline(always)]
    fn board(&mut self, cells: Cells, step: Option<Step>) {
        let start = self.bytes.len();
        self.bytes.append_short::<{ mask::MAX_CELLS }>(cells.padded, cells.len, self.delimiter);
        if let Some(step) = step {
            step.flip(&mut self.bytes[start..start + cells.len], cells.symbols.minus);
        }
        self.guard_boards(start);
    }

    #[inline(always)]
    fn ints(&mut self, values: impl Iterator<Item = u64>) {
        let start = self.bytes.len();
        for value in values {
            self.bytes.append_int(value, b' ');
        }
        self.bytes.close_list(start, self.delimiter);
    }

    fn boards(&mut self, cells: Cells, steps: impl Iterator<Item = Step>) {
        let start = self.bytes.len();
        for step in steps {
            let at = self.bytes.len();
            self.bytes.append_short::<{ mask::MAX_CELLS }>(cells.padded, cells.len, b' ');
            step.flip(&mut self.bytes[at..at + cells.len], cells.symbols.minus);
        }
        self.bytes.close_list(start, self.delimiter);
        self.guard_boards(start);
    }
}
