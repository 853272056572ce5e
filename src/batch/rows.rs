//! A few hundred input rows, by column.

use std::borrow::Cow;

use super::values::{CellKind, Item, Lists, Span, Text, Values};
use crate::base::{Buffer, Error};
use crate::game::{Masks, MoveSet, Symbols};

/// Enough to share the cost of each dispatch, and few enough to stay in the first cache.
pub(crate) const BATCH_ROWS: usize = 512;

static EACH_ROW: [usize; BATCH_ROWS] = {
    let (mut rows, mut row) = ([0; BATCH_ROWS], 0);
    while row < BATCH_ROWS {
        rows[row] = row;
        row += 1;
    }
    rows
};

/// Where a row came from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    /// The lines, or a table's rows, before it in its part of the block.
    pub(crate) offset: u32,
    /// Where its text begins.
    pub(crate) start: u32,
}

/// A job reads some columns, and each has a slot. The boards have the first.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// A block's text, and behind it the cells that had to be rewritten.
    pub(crate) text: Buffer,
    pub(crate) rows: usize,
    /// For each column in turn, `capacity` cells.
    pub(crate) spans: Vec<Span>,
    pub(crate) capacity: usize,
    /// The column of each slot. Slots may share one, and some columns have no slot.
    pub(crate) columns: Vec<usize>,
    pub(crate) origins: Vec<Origin>,
    /// Whether every cell is text without a comma, a quote, a backslash or a control character.
    pub(crate) is_plain: bool,
    /// The separator and the number of the first columns that stand in the text as they are.
    pub(crate) verbatim: Option<(u8, usize)>,
    /// For each slot that keeps its type: its values, and the offset of the first.
    #[cfg(feature = "arrow")]
    pub(crate) arrays: Vec<Option<(arrow_array::ArrayRef, u32)>>,
    pub(crate) symbols: Symbols,
    pub(crate) circular: bool,
    pub(crate) masks: Masks,
    /// The rows that were taken out as bad.
    pub(crate) faults: Vec<(Origin, Error)>,
}

impl Batch {
    pub(crate) const BOARD: usize = 0;

    /// Makes it empty, with room for rows of so many columns.
    pub(crate) fn begin(&mut self, columns: usize) {
        self.capacity = (16 * BATCH_ROWS / columns).clamp(1, BATCH_ROWS);
        self.spans.resize(columns * self.capacity, Span::NULL);
        self.origins.resize(self.capacity, Origin::default());
        (self.rows, self.is_plain, self.verbatim) = (0, false, None);
    }

    /// Takes boards of one length, which stand back to back in `text`, from the one at `first` on.
    pub(crate) fn fill_with_boards(&mut self, length: usize, first: usize, count: usize) {
        self.begin(1);
        (self.rows, self.is_plain, self.columns) = (count, true, vec![0]);
        for (span, board) in self.spans.iter_mut().zip(first..first + count) {
            *span = Span::new(board * length, (board + 1) * length, CellKind::Text);
        }
        self.text.pad();
    }

    pub(crate) fn column_mut(&mut self, column: usize) -> &mut [Span] {
        &mut self.spans[column * self.capacity..][..self.rows]
    }

    pub(crate) fn cells(&self, slot: usize) -> Text<'_> {
        let column = self.columns[slot];
        Text {
            bytes: Cow::Borrowed(&self.text),
            spans: self.spans[column * self.capacity..][..self.rows].into(),
            is_plain: self.is_plain || slot == Self::BOARD,
            in_row: self.verbatim.filter(|row| column < row.1).map(|row| (column, row.0)),
        }
    }

    /// A slot with its type, if it has kept one.
    pub(crate) fn values(&self, slot: usize) -> Values<'_> {
        #[cfg(feature = "arrow")]
        if let Some(Some((array, first))) = self.arrays.get(slot) {
            let places =
                self.origins[..self.rows].iter().map(|origin| (origin.offset - first) as usize);
            return Values::Typed(array, places.collect());
        }
        Values::Text(self.cells(slot))
    }

    pub(crate) fn lists<'a>(&self, moves: &'a MoveSet, item: Item<'a>) -> Values<'a> {
        Values::Lists(Lists { moves, boards: EACH_ROW[..self.rows].into(), item })
    }

    pub(crate) fn next_boards<'a>(&'a self, moves: &'a MoveSet) -> Values<'a> {
        self.lists(moves, Item::NextBoard(self.cells(Self::BOARD), self.symbols.minus))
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
        self.spans.chunks_mut(self.capacity).for_each(|spans| _ = compact(spans, keeps));
        self.rows = compact(&mut self.origins, keeps);
        self.load_masks();
    }

    /// Takes rows out as bad.
    pub(crate) fn reject(&mut self, rows: Vec<(usize, Error)>) {
        let mut keeps = vec![true; self.rows];
        for (row, error) in rows {
            keeps[row] = false;
            self.faults.push((self.origins[row], error));
        }
        self.retain(&keeps);
    }
}
