//! A row on its way from a reader to a writer, whatever the formats.

use crate::game::Cells;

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
