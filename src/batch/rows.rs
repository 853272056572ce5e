//! A few hundred input rows, by column.

use std::borrow::Cow;

use super::number_style::NumberStyle;
use super::text::{FieldKind, Span, Text};
use super::values::{ColumnValues, Item, Lists};
use crate::base::{Buffer, Error};
use crate::game::{Masks, MoveSet, Symbols};

/// Enough rows to share the cost of each dispatch, and few enough to stay in the L1 cache.
pub(crate) const BATCH_ROWS: usize = 512;

static EACH_ROW: [usize; BATCH_ROWS] = {
    let (mut rows, mut row) = ([0; BATCH_ROWS], 0);
    while row < BATCH_ROWS {
        rows[row] = row;
        row += 1;
    }
    rows
};

/// The position of a row in its segment of the block.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowPosition {
    /// The number of lines, or of a table's rows, before it.
    pub(crate) offset: u32,
    /// Where its text begins.
    pub(crate) start: u32,
}

/// A row that was removed from its batch because of an error.
#[derive(Debug)]
pub(crate) struct BadRow {
    pub(crate) position: RowPosition,
    pub(crate) error: Error,
    pub(crate) severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    /// The row can be set aside.
    RowOnly,
    /// The rest of its input cannot be read, as after a quote that never closes.
    EndsInput,
    /// The row casts doubt on those that were already written.
    EndsJob,
}

impl BadRow {
    pub(crate) fn stops_reading(&self, keeps_rejects: bool) -> bool {
        !keeps_rejects || self.severity != Severity::RowOnly
    }

    pub(crate) fn new(position: RowPosition, error: Error) -> Self {
        Self { position, error, severity: Severity::RowOnly }
    }

    pub(crate) fn ending_input(position: RowPosition, error: Error) -> Self {
        Self { position, error, severity: Severity::EndsInput }
    }

    pub(crate) fn ending_job(position: RowPosition, error: Error) -> Self {
        Self { position, error, severity: Severity::EndsJob }
    }
}

/// Says that the first columns appear in the text exactly as CSV would write them. The span of a
/// quoted field still leaves its quotes out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Verbatim {
    pub(crate) delimiter: u8,
    pub(crate) columns: usize,
}

/// Each column that a job reads has a numbered slot here. The boards have the first.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// A block's text, and after it the fields that had to be rewritten.
    pub(crate) text: Buffer,
    pub(crate) rows: usize,
    /// The fields, column by column. Each column has room for `capacity` rows.
    pub(crate) spans: Vec<Span>,
    pub(crate) capacity: usize,
    /// The column of each slot. Slots may share one, and some columns have no slot.
    pub(crate) columns: Vec<usize>,
    pub(crate) positions: Vec<RowPosition>,
    /// Whether no field holds a comma, a quote, a backslash or a control character.
    pub(crate) is_plain: bool,
    pub(crate) verbatim: Option<Verbatim>,
    /// How the fields that are text write their numbers.
    pub(crate) number_style: NumberStyle,
    /// For each slot that keeps its type: its values, and the offset of the first.
    #[cfg(feature = "arrow")]
    pub(crate) arrays: Vec<Option<(arrow_array::ArrayRef, u32)>>,
    pub(crate) symbols: Symbols,
    pub(crate) circular: bool,
    pub(crate) masks: Masks,
    pub(crate) bad_rows: Vec<BadRow>,
}

impl Batch {
    pub(crate) const BOARD: usize = 0;

    /// Empties the batch, and makes room for rows with this many columns.
    pub(crate) fn begin(&mut self, columns: usize) {
        self.capacity = (16 * BATCH_ROWS / columns).clamp(1, BATCH_ROWS);
        self.spans.resize(columns * self.capacity, Span::NULL);
        self.positions.resize(self.capacity, RowPosition::default());
        (self.rows, self.is_plain, self.verbatim) = (0, false, None);
    }

    /// Takes boards of one length, which follow each other directly in `text`, from the one at
    /// `first` on.
    pub(crate) fn fill_with_boards(&mut self, length: usize, first: usize, count: usize) {
        self.begin(1);
        (self.rows, self.is_plain, self.columns) = (count, true, vec![0]);
        for (span, board) in self.spans.iter_mut().zip(first..first + count) {
            *span = Span::new(board * length, (board + 1) * length, FieldKind::Text);
        }
        self.text.pad();
    }

    pub(crate) fn column_mut(&mut self, column: usize) -> &mut [Span] {
        &mut self.spans[column * self.capacity..][..self.rows]
    }

    pub(crate) fn fields(&self, slot: usize) -> Text<'_> {
        let column = self.columns[slot];
        Text {
            bytes: Cow::Borrowed(&self.text),
            spans: self.spans[column * self.capacity..][..self.rows].into(),
            is_plain: self.is_plain || slot == Self::BOARD,
            in_row: self
                .verbatim
                .filter(|row| column < row.columns)
                .map(|row| (column, row.delimiter)),
        }
    }

    /// A slot with its type, if it has kept one.
    pub(crate) fn values(&self, slot: usize) -> ColumnValues<'_> {
        #[cfg(feature = "arrow")]
        if let Some(Some((array, first))) = self.arrays.get(slot) {
            let indices = self.positions[..self.rows]
                .iter()
                .map(|position| (position.offset - first) as usize);
            return ColumnValues::Typed(array, indices.collect());
        }
        ColumnValues::Text(self.fields(slot))
    }

    /// The numbers of all rows, in order.
    pub(crate) fn all_rows(&self) -> &'static [usize] {
        &EACH_ROW[..self.rows]
    }

    pub(crate) fn lists<'a>(&self, moves: &'a MoveSet, item: Item<'a>) -> ColumnValues<'a> {
        ColumnValues::Lists(Lists { moves, boards: self.all_rows().into(), item })
    }

    pub(crate) fn next_boards<'a>(&'a self, moves: &'a MoveSet) -> ColumnValues<'a> {
        self.lists(moves, Item::NextBoard(self.fields(Self::BOARD), self.symbols.minus))
    }

    /// Returns whether every board is clean.
    pub(crate) fn load_masks(&mut self) -> bool {
        self.text.pad();
        let boards = &self.spans[self.columns[Self::BOARD] * self.capacity..][..self.rows];
        self.masks.load(
            self.text.padded(),
            boards.iter().map(Span::range),
            self.symbols,
            self.circular,
        )
    }

    pub(crate) fn retain(&mut self, keeps: &[bool]) {
        fn compact<T: Copy>(values: &mut [T], keeps: &[bool]) -> usize {
            keeps.iter().enumerate().fold(0, |kept, (row, &keeps)| {
                values[kept] = values[row];
                kept + usize::from(keeps)
            })
        }
        // The rows after the last that is kept need not move.
        let keeps = &keeps[..keeps.iter().rposition(|&keeps| keeps).map_or(0, |last| last + 1)];
        self.spans.chunks_mut(self.capacity).for_each(|spans| _ = compact(spans, keeps));
        self.rows = compact(&mut self.positions, keeps);
        self.load_masks();
    }

    /// Removes rows as bad rows. Their errors name `column`.
    pub(crate) fn reject(&mut self, rows: Vec<(usize, Error)>, column: &str) {
        if rows.is_empty() {
            return;
        }
        let mut keeps = vec![true; self.rows];
        for (row, error) in rows {
            keeps[row] = false;
            self.bad_rows.push(BadRow::new(self.positions[row], error.in_column(column)));
        }
        self.retain(&keeps);
    }
}
