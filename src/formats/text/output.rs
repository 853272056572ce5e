//! What the writers of text share: their style, their buffer, and the text of numbers.

use crate::base::simd::{find_16, low_bits, window_of};
use crate::base::{Buffer, Result, append_float, append_int};
use crate::batch::{ColumnValues, FieldKind, Item, Lists, NULL, Text};
use crate::formats::csv::guard::FormulaGuard;
use crate::formats::writing::Sink;
use crate::storage::{Compression, Compressor};

/// The text that one block aims at: little enough to stay in the core's cache until it is written.
pub(crate) const TEXT_BLOCK_BYTES: usize = 512 << 10;

#[derive(Clone, Copy)]
pub(crate) struct TextStyle {
    pub(crate) compression: Option<Compression>,
    pub(crate) guard: FormulaGuard,
    pub(crate) has_bom: bool,
}

/// Rows of text that are encoded, and not yet written to a sink.
pub(crate) struct TextOutput {
    pub(crate) open: Buffer,
    compressor: Option<Compressor>,
    compressed: Buffer,
}

impl TextOutput {
    pub(crate) fn new(style: TextStyle) -> Self {
        let compressor = style.compression.map(Compressor::new);
        Self { open: Buffer::default(), compressor, compressed: Buffer::default() }
    }

    pub(crate) fn seal(&mut self) -> Result<()> {
        if let Some(compressor) = self.compressor.as_mut().filter(|_| !self.open.is_empty()) {
            compressor.compress(&self.open, &mut self.compressed)?;
            self.open.truncate(0);
        }
        Ok(())
    }

    pub(crate) fn write_to(&mut self, sink: &mut Sink) -> Result<()> {
        let written =
            sink.write(if self.compressor.is_some() { &self.compressed } else { &self.open });
        self.open.truncate(0);
        self.compressed.clear();
        written
    }
}

/// How a format writes nulls and lists.
pub(crate) struct Literals {
    pub(crate) null: &'static [u8],
    /// What is written before the items of a list, between them and after them.
    pub(crate) list: (&'static [u8], u8, &'static [u8]),
}

impl Literals {
    /// The text of a column of numbers or of lists of numbers, or `None` for any other column.
    pub(crate) fn numbers(&self, values: &ColumnValues) -> Option<Text<'static>> {
        Some(match values {
            ColumnValues::Ints(numbers) => Text::build(numbers.iter(), |&number, text| {
                if number == NULL {
                    text.append(self.null)
                } else {
                    append_int(number, text)
                }
                FieldKind::Json
            }),
            ColumnValues::Floats(numbers) => Text::build(numbers.iter(), |&number, text| {
                if number.is_nan() {
                    text.append(self.null)
                } else {
                    append_float(number, text)
                }
                FieldKind::Json
            }),
            ColumnValues::Lists(lists) if !matches!(lists.item, Item::NextBoard(..)) => {
                self.number_lists(lists)
            }
            _ => return None,
        })
    }

    fn number_lists(&self, lists: &Lists) -> Text<'static> {
        let (opening, gap, closing) = self.list;
        Text::build(lists.boards.iter(), |&board, text| {
            opening.iter().for_each(|&byte| text.push(byte));
            lists.for_each_number(
                board,
                #[inline(always)]
                |number| {
                    append_int(number, text);
                    text.push(gap);
                },
            );
            text.truncate(text.len() - usize::from(lists.moves.counts()[board] > 0));
            closing.iter().for_each(|&byte| text.push(byte));
            FieldKind::Json
        })
    }
}

/// Whether the first `len` bytes of `padded` hold one of `special`, or a byte below `floor`.
#[inline(always)]
pub(crate) fn has_any<const N: usize>(
    padded: &[u8],
    len: usize,
    special: [u8; N],
    floor: u8,
) -> bool {
    let found = |at: usize| u64::from(find_16(&window_of(&padded[at..]), special, floor));
    (0..len).step_by(16).any(|at| found(at) & low_bits(len - at) != 0)
}
