//! A row on its way from a reader to a writer, whatever the formats.

use crate::game::{Cells, Symbols};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum CellKind {
    #[default]
    Text,
    /// A JSON value other than a string, as its source.
    Json,
    Null,
}

/// Where a cell's text stands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) len: u32,
    pub(crate) kind: CellKind,
}

impl Span {
    pub(crate) const NULL: Self = Self { start: 0, len: 0, kind: CellKind::Null };

    #[inline(always)]
    pub(crate) fn new(start: usize, end: usize, kind: CellKind) -> Self {
        Self { start: start as u32, len: (end - start) as u32, kind }
    }

    #[inline(always)]
    pub(crate) fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..][..self.len as usize]
    }
}

/// An input row with a good board. Its cells stand in the order of the first input's columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub(crate) board: Cells<'a>,
    /// Valid UTF-8 wherever a span points.
    pub(crate) text: &'a [u8],
    pub(crate) spans: &'a [Span],
    /// The board was clean as it stood, and no cell holds a comma, a quote, a tab or a line end.
    pub(crate) is_plain: bool,
    /// At least the bytes of all cells.
    pub(crate) size: usize,
    /// The row's place in its Arrow batch, and whether its board had to be cleaned there.
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(crate) origin: (usize, bool),
}

impl<'a> Row<'a> {
    pub(crate) fn new(board: Cells<'a>, text: &'a [u8], spans: &'a [Span]) -> Self {
        Self {
            board,
            text,
            spans,
            is_plain: false,
            size: text.len() + board.len,
            origin: (0, false),
        }
    }

    #[inline(always)]
    pub(crate) fn cell(&self, column: usize) -> &'a [u8] {
        self.spans[column].of(self.text)
    }
}

/// Rows that go through the mask kernels together, one column at a time.
pub(crate) const BATCH_ROWS: usize = 128;
/// The most text that the rows of one batch have.
pub(crate) const BATCH_BYTES: usize = 8 << 10;

/// One value for each row of a batch. Entries past its rows mean nothing.
pub(crate) type PerRow<T> = [T; BATCH_ROWS];

/// The boards of a batch, each of 1 to 64 cells.
#[derive(Debug)]
pub(crate) struct Boards {
    pub(crate) count: usize,
    pub(crate) masks: PerRow<u64>,
    pub(crate) lens: PerRow<u8>,
    /// Where each stands in the text, with a window's room behind it.
    pub(crate) starts: PerRow<usize>,
}

impl Default for Boards {
    fn default() -> Self {
        Self { count: 0, masks: [0; _], lens: [0; _], starts: [0; _] }
    }
}

impl Boards {
    #[inline(always)]
    pub(crate) fn set(&mut self, row: usize, start: usize, len: usize, mask: u64) {
        let row = row % BATCH_ROWS;
        (self.starts[row], self.lens[row], self.masks[row]) = (start, len as u8, mask);
    }
}

/// Plain rows that follow each other in the input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch<'a> {
    pub(crate) boards: &'a Boards,
    pub(crate) symbols: Symbols,
    pub(crate) text: &'a [u8],
    /// `width` for each row. The board has no span, and the rows of a table have none at all.
    pub(crate) spans: &'a [Span],
    pub(crate) width: usize,
    /// The place of the first row in its Arrow batch.
    pub(crate) first_index: usize,
}

impl<'a> Batch<'a> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.boards.count.min(BATCH_ROWS)
    }

    #[inline(always)]
    pub(crate) fn board(&self, row: usize) -> Cells<'a> {
        Cells::new(
            &self.text[self.boards.starts[row]..],
            self.boards.lens[row].into(),
            self.symbols,
        )
    }

    pub(crate) fn row(&self, row: usize) -> Row<'a> {
        let (board, spans) = (self.board(row), &self.spans[row * self.width..][..self.width]);
        let size = board.len + spans.iter().map(|span| span.len as usize).sum::<usize>();
        Row {
            board,
            text: self.text,
            spans,
            is_plain: true,
            size,
            origin: (self.first_index + row, false),
        }
    }
}
