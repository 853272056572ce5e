//! Puts the rows of a text format together: the hot loop of the main job.
//!
//! A field is one copy of fixed width, which may write past it into what the next one overwrites.
//! Every field ends in a separator, and a row's last becomes its end.

use super::short_fields::{PACKED_BYTES, ShortFields};
use crate::base::simd::WINDOW;
use crate::base::{Buffer, simd};
use crate::batch::next_boards::{OVERHANG, frame};
use crate::batch::{Item, Lists, NextBoards, Span, Text};
use crate::game::MoveSet;

/// For each row, the text from the start of one field to the end of another, and a byte after it.
#[derive(Clone, Copy)]
pub(crate) struct CopiedFields<'a> {
    padded: &'a [u8],
    first: &'a [Span],
    last: &'a [Span],
    end: Option<u8>,
}

/// The three word arrays of some short fields, and a mask for the row number, which is 0 if all
/// rows share one field.
#[derive(Clone, Copy)]
struct ShortWords<'a>([&'a [u64]; 3], usize);

/// For each row, a list of next boards.
#[derive(Clone, Copy)]
struct BoardLists<'a> {
    next_boards: NextBoards<'a>,
    moves: &'a MoveSet,
    board_of_row: &'a [usize],
}

/// A piece of every row: copied fields, then short fields, then a list of boards. Each part is
/// optional.
#[derive(Clone, Copy, Default)]
struct Segment<'a> {
    fields: Option<CopiedFields<'a>>,
    /// A range of `RowParts::shorts`.
    shorts: (usize, usize),
    boards: Option<BoardLists<'a>>,
}

/// The parts of some rows. Each is checked as it is added, so that `write` needs no check.
pub(crate) struct RowParts<'a> {
    rows: usize,
    segments: Vec<Segment<'a>>,
    shorts: Vec<ShortWords<'a>>,
}

impl<'a> RowParts<'a> {
    pub(crate) fn new(rows: usize, columns: usize) -> Self {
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

    pub(crate) fn fields(&mut self, text: &'a Text, end: Option<u8>) {
        let spans = &text.spans[..self.rows];
        self.segment(|_| true).fields =
            Some(CopiedFields { padded: text.bytes.padded(), first: spans, last: spans, end });
    }

    /// Makes the fields that were added last run on to the end of these.
    pub(crate) fn extend_fields(&mut self, text: &'a Text) {
        if let Some(Segment { fields: Some(fields), .. }) = self.segments.last_mut() {
            fields.last = &text.spans[..self.rows];
        }
    }

    pub(crate) fn short(&mut self, fields: &'a ShortFields) {
        let is_constant = fields.parts[0].len() == 1;
        let parts =
            fields.parts.each_ref().map(|part| &part[..if is_constant { 1 } else { self.rows }]);
        self.segment(|last| last.boards.is_some()).shorts.1 += 1;
        self.shorts.push(ShortWords(parts, if is_constant { 0 } else { usize::MAX }));
    }

    pub(crate) fn boards(&mut self, Lists { moves, boards, item }: &'a Lists) {
        let Item::NextBoard(text, minus) = item else { return };
        let next_boards = simd::tuned(
            #[inline(always)]
            |_| NextBoards::new(text, *minus),
        );
        let boards = BoardLists { next_boards, moves, board_of_row: &boards[..self.rows] };
        self.segment(|last| last.boards.is_some()).boards = Some(boards);
    }

    pub(crate) fn write(self, is_json: bool, separator: u8, out: &mut Buffer) {
        simd::tuned(
            #[inline(always)]
            |_| {
                let most = self.check();
                let Self { rows, segments, shorts } = &self;
                let spare = out.spare(most).as_mut_ptr();
                // SAFETY: `check` has passed, and `spare` is as large as it said.
                let written = unsafe {
                    // The usual shapes get loops of their own, in which the compiler drops the
                    // inner ones.
                    let ending = |fields, boards| [Segment { fields, shorts: (0, 1), boards }];
                    let has_pairs = |boards: &BoardLists| boards.moves.pairs().is_some();
                    match (&segments[..], &shorts[..]) {
                        _ if is_json => {
                            assemble::<1>(RowShape::of(segments, shorts), *rows, b']', spare)
                        }
                        (&[Segment { fields: Some(fields), boards: None, .. }], &[short]) => {
                            let (segments, shorts) = (ending(Some(fields), None), [short]);
                            assemble::<0>(RowShape::of(&segments, &shorts), *rows, separator, spare)
                        }
                        (
                            &[Segment { fields: Some(fields), boards: Some(boards), .. }],
                            &[short],
                        ) if has_pairs(&boards) => {
                            let (segments, shorts) = (ending(Some(fields), Some(boards)), [short]);
                            assemble::<0>(RowShape::of(&segments, &shorts), *rows, separator, spare)
                        }
                        (
                            &[
                                ref first @ ..,
                                Segment {
                                    fields: Some(fields),
                                    shorts: (0, 1),
                                    boards: Some(boards),
                                },
                            ],
                            &[short],
                        ) if has_pairs(&boards)
                            && let Some(leading) = only_fields(first) =>
                        {
                            let (segments, shorts) = (ending(Some(fields), Some(boards)), [short]);
                            let shape =
                                RowShape { leading: &leading, ..RowShape::of(&segments, &shorts) };
                            assemble::<0>(shape, *rows, separator, spare)
                        }
                        (
                            &[
                                Segment { fields, shorts: (0, 1), boards: None },
                                Segment { fields: Some(last), boards: None, .. },
                            ],
                            &[short],
                        ) => {
                            let (segments, shorts) = (ending(fields, None), [short]);
                            let shape = RowShape {
                                last_fields: Some(last),
                                ..RowShape::of(&segments, &shorts)
                            };
                            assemble::<0>(shape, *rows, separator, spare)
                        }
                        (
                            &[
                                Segment {
                                    fields: Some(fields),
                                    shorts: (0, 1),
                                    boards: Some(boards),
                                },
                                Segment { fields: None, boards: None, .. },
                            ],
                            &[short, last],
                        ) if has_pairs(&boards) => {
                            let (segments, shorts) = (ending(Some(fields), Some(boards)), [short]);
                            let shape = RowShape {
                                last_short: Some(last),
                                ..RowShape::of(&segments, &shorts)
                            };
                            assemble::<0>(shape, *rows, separator, spare)
                        }
                        _ => assemble::<0>(RowShape::of(segments, shorts), *rows, separator, spare),
                    }
                };
                out.advance(written);
            },
        );
    }

    /// Asserts that every span is followed by a window of padding, and that each row writes at
    /// least one byte. Returns the most that can be written.
    #[inline(always)]
    fn check(&self) -> usize {
        let mut most = self.rows * ((2 * PACKED_BYTES) * self.shorts.len() + 1) + 2 * OVERHANG;
        for Segment { fields, boards, .. } in &self.segments {
            if let Some(CopiedFields { padded, first, last, .. }) = fields {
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

/// The copied fields of some segments, if they hold nothing else.
fn only_fields<'a>(segments: &[Segment<'a>]) -> Option<Vec<CopiedFields<'a>>> {
    let is_plain =
        |segment: &Segment| segment.shorts.0 == segment.shorts.1 && segment.boards.is_none();
    segments.iter().map(|segment| segment.fields.filter(|_| is_plain(segment))).collect()
}

impl CopiedFields<'_> {
    /// Returns the end of what it has written. A field that `is_mostly_short` may take half a copy.
    ///
    /// # Safety
    /// As for `assemble`, with `row` among its rows.
    #[inline(always)]
    unsafe fn write(&self, row: usize, is_mostly_short: bool, at: *mut u8) -> *mut u8 {
        // SAFETY: `check` has bounded the span, and counted it and the byte after it.
        unsafe {
            let start = self.first.get_unchecked(row).start as usize;
            let len = self.last.get_unchecked(row).end as usize - start;
            let from = self.padded.as_ptr().add(start);
            if is_mostly_short && len <= WINDOW / 2 {
                put::<{ WINDOW / 2 }>(from, at);
            } else {
                copy(from, len, at);
            }
            *at.add(len) = self.end.unwrap_or(0);
            at.add(len + usize::from(self.end.is_some()))
        }
    }
}

impl ShortWords<'_> {
    /// Returns the end of what it has written.
    ///
    /// # Safety
    /// As for `assemble`, with `row` among its rows.
    #[inline(always)]
    unsafe fn write(self, row: usize, at: *mut u8) -> *mut u8 {
        let Self([lows, highs, lens], mask) = self;
        let index = row & mask;
        // SAFETY: each part has the masked row, and `check` has counted the most that the masked
        // length can be.
        unsafe {
            let (low, high) = (*lows.get_unchecked(index), *highs.get_unchecked(index));
            let len = *lens.get_unchecked(index) as usize;
            at.cast::<[u64; 2]>().write_unaligned([low.to_le(), high.to_le()]);
            at.add(len % (2 * PACKED_BYTES))
        }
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

/// The parts of each row, in order. The fields before and after the segments could be segments too,
/// but the compiler would not unroll the loop over them.
struct RowShape<'s, 'a> {
    leading: &'s [CopiedFields<'a>],
    segments: &'s [Segment<'a>],
    /// The short fields that the segments refer to.
    shorts: &'s [ShortWords<'a>],
    last_fields: Option<CopiedFields<'a>>,
    last_short: Option<ShortWords<'a>>,
}

impl<'s, 'a> RowShape<'s, 'a> {
    #[inline(always)]
    fn of(segments: &'s [Segment<'a>], shorts: &'s [ShortWords<'a>]) -> Self {
        Self { leading: &[], segments, shorts, last_fields: None, last_short: None }
    }
}

/// Returns the bytes written. `QUOTES` is 1 for JSON, and `closing` ends a list of boards.
///
/// # Safety
/// The parts must be those of a `RowParts` that has passed `check`, and `out` must have the room it asked for.
#[inline(always)]
unsafe fn assemble<const QUOTES: usize>(
    RowShape { leading, segments, shorts, last_fields, last_short }: RowShape,
    rows: usize,
    closing: u8,
    out: *mut u8,
) -> usize {
    let mut at = out;
    // SAFETY: every part has `rows` entries, `check` has bounded each span and all that is written,
    // and a short field's length is masked. Only bytes that were written are written again.
    unsafe {
        for row in 0..rows {
            for fields in leading {
                at = fields.write(row, true, at);
            }
            for segment in segments {
                if let Some(fields) = &segment.fields {
                    at = fields.write(row, !leading.is_empty(), at);
                }
                for short in shorts.get_unchecked(segment.shorts.0..segment.shorts.1) {
                    at = short.write(row, at);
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
            if let Some(fields) = &last_fields {
                at = fields.write(row, false, at);
            }
            if let Some(short) = last_short {
                at = short.write(row, at);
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

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;
    use crate::batch::FieldKind;

    fn text_of(content: &[u8], start: usize, end: usize) -> Text<'static> {
        let spans = vec![Span::new(start, end, FieldKind::Text); 2].into();
        Text { bytes: Cow::Owned(Buffer::tight(content)), spans, is_plain: true, in_row: None }
    }

    /// The source and the output are allocated to the byte, so that valgrind sees any stray access.
    #[test]
    fn rows_stay_within_their_room_at_every_boundary() {
        for len in [0, 1, 63, 64, 65, 127, 128, 129, 300] {
            for short_len in [1, 8, 9, PACKED_BYTES] {
                let field: Vec<u8> = (b'a'..=b'z').cycle().take(len).collect();
                let (text, short) = (
                    text_of(&field, 0, len),
                    ShortFields::constant(&[b'7'; PACKED_BYTES][..short_len]),
                );
                let mut parts = RowParts::new(2, 2);
                parts.fields(&text, Some(b','));
                parts.short(&short);
                let mut spare = vec![0; parts.check()];
                // SAFETY: `check` has passed, and `spare` is as large as it said.
                let written = unsafe {
                    assemble::<0>(
                        RowShape::of(&parts.segments, &parts.shorts),
                        2,
                        b',',
                        spare.as_mut_ptr(),
                    )
                };
                let row =
                    [&field[..], b",", &[b'7'; PACKED_BYTES][..short_len - 1], b"\n"].concat();
                assert_eq!(spare[..written], row.repeat(2));
            }
        }
    }

    #[test]
    #[should_panic = "is_backwards"]
    fn a_span_that_runs_backwards_is_refused() {
        let (text, mut parts) = (text_of(b"abc", 2, 1), RowParts::new(2, 1));
        parts.fields(&text, Some(b','));
        parts.write(false, b',', &mut Buffer::default());
    }
}
