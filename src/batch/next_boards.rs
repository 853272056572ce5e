//! The one loop that writes next boards as plain bytes, for text and for Arrow. Only Parquet's
//! lists of boards are made elsewhere, since they are written already compressed.
//!
//! A next board is one fixed-width copy of its board, and one small store for the flipped cells.

use super::text::{FieldKind, Span, Text};
use crate::base::simd::{Half, WINDOW, bits};
use crate::base::{Buffer, simd};
use crate::game::{Move, MoveSet};

/// What is written around each next board.
pub(crate) mod frame {
    /// Nothing, so the boards follow each other directly.
    pub(crate) const BARE: usize = 0;
    /// A space after it, as in a CSV field.
    pub(crate) const SPACED: usize = 1;
    /// Quotes around it and a comma after it, as in a JSON list.
    pub(crate) const JSON: usize = 3;
}

/// The most that writing may touch past the end of the last board.
pub(crate) const OVERHANG: usize = 2 * WINDOW;

/// The boards of a batch, checked once so that copying them needs no bounds checks.
#[derive(Clone, Copy)]
pub(crate) struct NextBoards<'a> {
    padded: &'a [u8],
    spans: &'a [Span],
    minus: u8,
    longest: usize,
}

impl<'a> NextBoards<'a> {
    #[inline(always)]
    pub(crate) fn new(boards: &'a Text, minus: u8) -> Self {
        let (padded, spans) = (boards.bytes.padded(), &boards.spans[..]);
        let (mut end, mut longest) = (0, 0);
        for span in spans {
            end = end.max(span.end.max(span.start));
            longest = longest.max(span.end.wrapping_sub(span.start));
        }
        // A span that runs backwards has a wrapped length, which is past every end.
        assert!(end as usize + WINDOW <= padded.len() && longest <= end);
        Self { padded, spans, minus, longest: longest as usize }
    }

    /// The exact bytes of a board's list, where `FRAME` bytes go around each next board.
    #[inline(always)]
    pub(crate) fn list_len<const FRAME: usize>(&self, moves: &MoveSet, board: usize) -> usize {
        moves.counts()[board] as usize * (self.spans[board].len() + FRAME)
    }

    /// Writes the board after each of its `moves` at `at`. Returns where the list ends.
    ///
    /// # Safety
    /// `list_len` and `OVERHANG` bytes must be writable at `at`.
    #[inline(always)]
    pub(crate) unsafe fn write_list<const FRAME: usize>(
        &self,
        moves: &MoveSet,
        board: usize,
        mut at: *mut u8,
    ) -> *mut u8 {
        let source = self.source(board);
        match moves.pairs().filter(|_| self.longest <= WINDOW) {
            Some(pairs) => {
                for start in bits(pairs[board]) {
                    // SAFETY: a `MoveSet` counts the bits of its starts, so the list has room for
                    // this board. A pair starts within a window, so its flip is within the
                    // overhang.
                    at = unsafe {
                        source.write::<FRAME>(at, true, |cells| {
                            cells.add(start).cast::<[u8; 2]>().write([self.minus; 2])
                        })
                    };
                }
            }
            None if self.longest <= WINDOW
                && let Some(widest @ ..=4) = moves.widest_in_one_word() =>
            {
                moves.for_each(
                    board,
                    #[inline(always)]
                    // SAFETY: as above. Each of the flipped cells is within the overhang.
                    |Move { start, width }| unsafe {
                        at = source.write::<FRAME>(at, true, |cells| {
                            // The two ends and the middle cover any such width, without a branch on
                            // it.
                            *cells.add(start) = self.minus;
                            *cells.add(start + width - 1) = self.minus;
                            if widest > 2 {
                                *cells.add(start + (width - 1) / 2) = self.minus;
                                *cells.add(start + width / 2) = self.minus;
                            }
                        })
                    },
                )
            }
            None => moves.for_each(
                board,
                #[inline(always)]
                // SAFETY: as above, the list has room for one board for each move.
                |step| at = unsafe { source.write_move::<FRAME>(step, at) },
            ),
        }
        at
    }

    /// Appends the list of each of `boards`.
    #[inline(always)]
    pub(crate) fn append_lists<const FRAME: usize>(
        &self,
        moves: &MoveSet,
        boards: &[usize],
        out: &mut Buffer,
    ) {
        let len = boards.iter().map(|&board| self.list_len::<FRAME>(moves, board)).sum();
        let mut at = out.spare(len + OVERHANG).as_mut_ptr();
        for &board in boards {
            // SAFETY: `spare` holds all the lists and the overhang.
            at = unsafe { self.write_list::<FRAME>(moves, board, at) };
        }
        out.advance(len);
    }

    /// A column with the board `boards[row]` after `moves[row]`, or null where that is `None`.
    pub(crate) fn after_moves(
        &self,
        boards: &[usize],
        moves: impl Iterator<Item = Option<Move>>,
    ) -> Text<'static> {
        let (mut bytes, mut spans) = (Buffer::default(), vec![Span::NULL; boards.len()]);
        let len: usize = boards.iter().map(|&board| self.spans[board].len()).sum();
        let (spare, mut end) = (bytes.spare(len + OVERHANG).as_mut_ptr(), 0);
        simd::tuned(
            #[inline(always)]
            |_| {
                for ((span, &board), step) in spans.iter_mut().zip(boards).zip(moves) {
                    let (source, Some(step)) = (self.source(board), step) else { continue };
                    // SAFETY: `spare` holds one copy of each of `boards`, and the overhang.
                    unsafe { source.write_move::<{ frame::BARE }>(step, spare.add(end)) };
                    *span = Span::new(end, end + source.len, FieldKind::Text);
                    end += source.len;
                }
            },
        );
        bytes.advance(end);
        Text {
            bytes: std::borrow::Cow::Owned(bytes),
            spans: spans.into(),
            is_plain: true,
            in_row: None,
        }
    }

    #[inline(always)]
    fn source(&self, board: usize) -> LoadedBoard<'a> {
        let span = self.spans[board];
        // SAFETY: `new` has checked that a window can be read at the start of every span.
        let (cells, halves) = unsafe {
            let cells = self.padded.get_unchecked(span.start as usize..);
            (cells, cells.as_ptr().cast::<[Half; 2]>().read_unaligned())
        };
        LoadedBoard { cells, halves, len: span.len(), minus: self.minus, longest: self.longest }
    }
}

/// One board, with its first window in registers.
struct LoadedBoard<'a> {
    cells: &'a [u8],
    halves: [Half; 2],
    len: usize,
    minus: u8,
    longest: usize,
}

impl LoadedBoard<'_> {
    /// # Safety
    /// The board, its frame and `OVERHANG` bytes must be writable at `at`.
    #[inline(always)]
    unsafe fn write_move<const FRAME: usize>(&self, step: Move, at: *mut u8) -> *mut u8 {
        // SAFETY: the slice is the copy that was just written, and `flip` checks its bounds.
        unsafe {
            self.write::<FRAME>(at, self.len <= WINDOW, |cells| {
                step.flip(std::slice::from_raw_parts_mut(cells, self.len), self.len, self.minus);
            })
        }
    }

    /// # Safety
    /// As for `write_move`. `flip` gets the start of the copy.
    #[inline(always)]
    unsafe fn write<const FRAME: usize>(
        &self,
        at: *mut u8,
        fits_window: bool,
        flip: impl FnOnce(*mut u8),
    ) -> *mut u8 {
        // SAFETY: no store reaches further than a window past the board and its frame.
        unsafe {
            let cells = at.add(usize::from(FRAME == frame::JSON));
            cells.cast::<Half>().write_unaligned(self.halves[0]);
            if self.longest > WINDOW / 2 {
                cells.cast::<Half>().add(1).write_unaligned(self.halves[1]);
            }
            if !fits_window {
                cells.copy_from_nonoverlapping(self.cells.as_ptr(), self.len);
            }
            flip(cells);
            if FRAME == frame::JSON {
                *at = b'"';
                cells.add(self.len).cast::<[u8; 2]>().write(*b"\",");
            } else if FRAME == frame::SPACED {
                *cells.add(self.len) = b' ';
            }
            at.add(self.len + FRAME)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;
    use crate::game::{Masks, Symbols};

    /// The lengths on both sides of every width at which the kernel takes another code path.
    const LENGTHS: [usize; 11] = [1, 2, 3, 31, 32, 33, 63, 64, 65, 128, 129];

    /// The source and the target are allocated to the byte, so that valgrind sees any stray access.
    #[test]
    fn a_list_stays_within_its_room_at_every_boundary() {
        for (rules, circular) in
            [("0.07", false), ("0.07", true), ("0.7777", false), ("0.00007", true)]
        {
            for len in LENGTHS {
                let board = vec![b'+'; len];
                let spans = vec![Span::new(0, len, FieldKind::Text)].into();
                let text = Text {
                    bytes: Cow::Owned(Buffer::tight(&board)),
                    spans,
                    is_plain: true,
                    in_row: None,
                };
                let (mut masks, mut moves) = (Masks::default(), MoveSet::default());
                masks.load(
                    text.bytes.padded(),
                    std::iter::once(0..len),
                    Symbols::default(),
                    circular,
                );
                moves.find(&masks, &rules.parse().unwrap(), true);

                let mut expected = Vec::new();
                for step in moves.list(0) {
                    let mut next = board.clone();
                    (step.start..step.start + step.width).for_each(|cell| next[cell % len] = b'-');
                    expected.extend([b"\"", &next[..], b"\","].concat());
                }
                let boards = NextBoards::new(&text, b'-');
                let mut spare = vec![0; boards.list_len::<{ frame::JSON }>(&moves, 0) + OVERHANG];
                let start = spare.as_mut_ptr();
                // SAFETY: `spare` is what `write_list` asks for, and the end lies within it.
                let written = unsafe {
                    boards
                        .write_list::<{ frame::JSON }>(&moves, 0, start)
                        .offset_from_unsigned(start)
                };
                assert_eq!(spare[..written], expected, "{rules}, {len} cells");
            }
        }
    }

    #[test]
    #[should_panic = "WINDOW"]
    fn a_board_without_padding_is_refused() {
        let spans = vec![Span::new(0, 3, FieldKind::Text)].into();
        let text =
            Text { bytes: Cow::Owned(Buffer::tight(b"++")), spans, is_plain: true, in_row: None };
        NextBoards::new(&text, b'-');
    }
}
