//! Puts the rows of a text format together: the hot loop of the main job.
//!
//! A cell is one copy of fixed width, which may write past it into what the next one overwrites.
//! Every cell ends in a separator, and a row's last becomes its end.

use super::short_cells::{PACKED_BYTES, ShortCells};
use crate::base::Buffer;
use crate::base::simd::{self, WINDOW};
use crate::batch::next_boards::{OVERHANG, frame};
use crate::batch::{Item, Lists, NextBoards, Span, Text};
use crate::game::MoveSet;

/// For each row, the text from the start of one cell to the end of another, and a byte behind it.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    padded: &'a [u8],
    first: &'a [Span],
    last: &'a [Span],
    end: Option<u8>,
}

/// The three word arrays of some short cells, and a mask for the row number, which is 0 if all rows
/// share one cell.
#[derive(Clone, Copy)]
struct Short<'a>([&'a [u64]; 3], usize);

/// For each row, a list of next boards.
#[derive(Clone, Copy)]
struct BoardLists<'a> {
    next_boards: NextBoards<'a>,
    moves: &'a MoveSet,
    board_of_row: &'a [usize],
}

/// A piece of every row: copied cells, then short cells, then a list of boards. Each part is
/// optional.
#[derive(Clone, Copy, Default)]
struct Segment<'a> {
    cells: Option<Cells<'a>>,
    /// A range of `RowParts::shorts`.
    shorts: (usize, usize),
    boards: Option<BoardLists<'a>>,
}

/// The parts of some rows. Each is checked as it is added, so that `write` needs no check.
pub(super) struct RowParts<'a> {
    rows: usize,
    segments: Vec<Segment<'a>>,
    shorts: Vec<Short<'a>>,
}

impl<'a> RowParts<'a> {
    pub(super) fn new(rows: usize, columns: usize) -> Self {
        Self { rows, segments: Vec::new(), shorts: Vec::with_capacity(columns) }
    }

    fn segment(&mut self, is_taken: impl Fn(&Segment) -> bool) -> &mut Segment<'a> {
        if self.segments.last().is_none_or(is_taken) {
            self.segments.push(Segment {
                shorts: (self.shorts.len(), self.shorts.len()),
                ..Segment::default()
            });
        }
        self.segments.last_mut().expect("there is one by now")
    }

    pub(super) fn cells(&mut self, text: &'a Text, end: Option<u8>) {
        let spans = &text.spans[..self.rows];
        self.segment(|_| true).cells =
            Some(Cells { padded: text.bytes.padded(), first: spans, last: spans, end });
    }

    /// Makes the cells that were added last run on to the end of these.
    pub(super) fn extend_cells(&mut self, text: &'a Text) {
        if let Some(Segment { cells: Some(cells), .. }) = self.segments.last_mut() {
            cells.last = &text.spans[..self.rows];
        }
    }

    pub(super) fn short(&mut self, cells: &'a ShortCells) {
        let is_constant = cells.parts[0].len() == 1;
        let parts =
            cells.parts.each_ref().map(|part| &part[..if is_constant { 1 } else { self.rows }]);
        self.segment(|last| last.boards.is_some()).shorts.1 += 1;
        self.shorts.push(Short(parts, if is_constant { 0 } else { usize::MAX }));
    }

    pub(super) fn boards(&mut self, Lists { moves, boards, item }: &'a Lists) {
        let Item::NextBoard(text, minus) = item else { return };
        let next_boards = simd::tuned(
            #[inline(always)]
            |_| NextBoards::new(text, *minus),
        );
        let boards = BoardLists { next_boards, moves, board_of_row: &boards[..self.rows] };
        self.segment(|last| last.boards.is_some()).boards = Some(boards);
    }

    pub(super) fn write(self, is_json: bool, separator: u8, out: &mut Buffer) {
        simd::tuned(
            #[inline(always)]
            |_| {
                let most = self.check();
                let Self { rows, segments, shorts } = &self;
                let room = out.room(most).as_mut_ptr();
                // SAFETY: `check` has passed, and the room is as large as it said.
                let written = unsafe {
                    // The usual shapes get loops of their own, in which the compiler drops the inner ones.
                    let usual =
                        |cells, boards| [Segment { cells: Some(cells), shorts: (0, 1), boards }];
                    match (&segments[..], &shorts[..]) {
                        _ if is_json => assemble::<1>(segments, shorts, *rows, b']', room),
                        (&[Segment { cells: Some(cells), boards: None, .. }], &[short]) => {
                            assemble::<0>(&usual(cells, None), &[short], *rows, separator, room)
                        }
                        (&[Segment { cells: Some(cells), boards: Some(boards), .. }], &[short])
                            if boards.moves.pairs().is_some() =>
                        {
                            assemble::<0>(
                                &usual(cells, Some(boards)),
                                &[short],
                                *rows,
                                separator,
                                room,
                            )
                        }
                        (
                            &[
                                Segment { cells: Some(cells), shorts: (0, 1), boards: None },
                                Segment { cells: Some(next_board), boards: None, .. },
                            ],
                            &[short],
                        ) => {
                            let ([first], last) = (
                                usual(cells, None),
                                Segment { cells: Some(next_board), ..Segment::default() },
                            );
                            assemble::<0>(&[first, last], &[short], *rows, separator, room)
                        }
                        _ => assemble::<0>(segments, shorts, *rows, separator, room),
                    }
                };
                out.advance(written);
            },
        );
    }

    /// Asserts that every span has a window's room behind it, and that each row writes a byte at
    /// least. Returns the most that can be written.
    #[inline(always)]
    fn check(&self) -> usize {
        let mut most = self.rows * ((2 * PACKED_BYTES) * self.shorts.len() + 1) + 2 * OVERHANG;
        for Segment { cells, boards, .. } in &self.segments {
            if let Some(Cells { padded, first, last, .. }) = cells {
                let (mut sum, mut end, mut is_backwards) = (0, 0, false);
                for (first, last) in first.iter().zip(*last) {
                    (sum, end) =
                        (sum + u64::from(last.end.wrapping_sub(first.start)), last.end.max(end));
                    is_backwards |= last.end < first.start;
                }
                assert!(!is_backwards && end as usize + WINDOW <= padded.len());
                most += sum as usize + self.rows;
            }
            if let Some(BoardLists { next_boards, moves, board_of_row }) = boards {
                let size =
                    |&board: &usize| next_boards.list_len::<{ frame::JSON }>(moves, board) + 1;
                most += board_of_row.iter().map(size).sum::<usize>();
            }
        }
        most
    }
}

/// # Safety
/// `N` bytes must be readable at `from` and writable at `to`.
#[inline(always)]
unsafe fn put<const N: usize>(from: *const u8, to: *mut u8) {
    // SAFETY: as the caller promises.
    unsafe { to.cast::<[u8; N]>().write_unaligned(from.cast::<[u8; N]>().read_unaligned()) }
}

/// # Safety
/// `len` bytes and a window more must be readable at `from` and writable at `to`.
#[inline(always)]
unsafe fn copy(from: *const u8, len: usize, to: *mut u8) {
    // SAFETY: no copy reaches more than a window past `len`.
    unsafe {
        put::<WINDOW>(from, to);
        if len > 2 * WINDOW {
            to.copy_from_nonoverlapping(from, len);
        } else if len > WINDOW {
            put::<WINDOW>(from.add(WINDOW), to.add(WINDOW));
        }
    }
}

/// Returns the bytes written. `QUOTES` is 1 for JSON, and `closing` ends a list of boards.
///
/// # Safety
/// The parts must be those of a `RowParts` that has passed `check`, and `out` must have the room it asked for.
#[inline(always)]
unsafe fn assemble<const QUOTES: usize>(
    segments: &[Segment],
    shorts: &[Short],
    rows: usize,
    closing: u8,
    out: *mut u8,
) -> usize {
    let mut at = out;
    // SAFETY: every part has `rows` entries, `check` has bounded each span and all that is written,
    // and a short cell's length is masked. Only bytes that were written are written again.
    unsafe {
        for row in 0..rows {
            for segment in segments {
                if let Some(Cells { padded, first, last, end }) = segment.cells {
                    let start = first.get_unchecked(row).start as usize;
                    let len = last.get_unchecked(row).end as usize - start;
                    copy(padded.as_ptr().add(start), len, at);
                    *at.add(len) = end.unwrap_or(0);
                    at = at.add(len + usize::from(end.is_some()));
                }
                for &Short(parts, mask) in shorts.get_unchecked(segment.shorts.0..segment.shorts.1)
                {
                    let [low, high, len] = [0, 1, 2].map(
                        #[inline(always)]
                        |part| *parts[part].get_unchecked(row & mask),
                    );
                    at.cast::<[u64; 2]>().write_unaligned([low.to_le(), high.to_le()]);
                    at = at.add(len as usize % (2 * PACKED_BYTES));
                }
                if let Some(BoardLists { next_boards, moves, board_of_row }) = &segment.boards {
                    let board = *board_of_row.get_unchecked(row);
                    let end = match QUOTES {
                        0 => next_boards.write_list::<{ frame::SPACED }>(moves, board, at),
                        _ => next_boards.write_list::<{ frame::JSON }>(moves, board, at),
                    };
                    at = end.add(usize::from(end == at));
                    *at.sub(1) = closing;
                }
            }
            assert!(at > out);
            if QUOTES == 1 {
                *at.sub(1) = b'}';
            }
            at = at.add(QUOTES);
            *at.sub(1) = b'\n';
        }
        at.offset_from_unsigned(out)
    }
}
