//! The fast reader, for rows that can be used where they stand. `Dialect::read` is its twin.

use super::dialect::Dialect;
use super::layout::Layout;
use crate::game::{Cells, MAX_CELLS, Symbols, mask};
use crate::record::{BATCH_ROWS, Boards, CellKind, Span};
use crate::simd::{self, Cpu, WINDOW};

/// The longest line in a batch. Each place in it fits in a byte, which spares the bounds checks.
const SHORT_LINE: usize = 255;

/// Notes where the first lines end, within `reach` bytes, and returns how many.
#[inline(always)]
pub(super) fn find_line_ends(
    cpu: Cpu,
    text: &[u8],
    reach: usize,
    ends: &mut [u16; BATCH_ROWS + WINDOW],
) -> usize {
    let mut count = 0;
    for (index, window) in text.as_chunks::<WINDOW>().0.iter().take(reach / WINDOW).enumerate() {
        let mut found = cpu.equal_bits(window, b'\n');
        let Some(room) = ends.get_mut(count..count + WINDOW) else { break };
        count += found.count_ones() as usize;
        // Four at a time, whether or not there are so many, which spares a guess at their number.
        for four in room.as_chunks_mut::<4>().0 {
            for end in four {
                *end = (index * WINDOW) as u16 + found.trailing_zeros() as u16 + 1;
                found &= found.wrapping_sub(1);
            }
            if found == 0 {
                break;
            }
        }
    }
    count.min(BATCH_ROWS)
}

/// What a plain row looks like: every cell there, the board clean, and quotes only around cells
/// that do not need them.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    /// The slots of the columns before the board, of the board, and of those after it.
    before: &'a [usize],
    board: usize,
    after: &'a [usize],
    delimiter: u8,
    symbols: Symbols,
    cpu: Cpu,
}

/// The text from a row's start on. It ends in a window of zeros, which stops every scan.
#[derive(Clone, Copy)]
struct Line<'t, const LAST: usize> {
    text: &'t [u8],
    /// Where it stands in its block.
    start: usize,
}

impl<'t, const LAST: usize> Line<'t, LAST> {
    #[inline(always)]
    fn bytes<const N: usize>(self, at: usize) -> Option<&'t [u8; N]> {
        self.text.get(at & LAST..)?.first_chunk()
    }

    #[inline(always)]
    fn after(self, at: usize, byte: u8) -> Option<usize> {
        (*self.bytes(at)? == [byte]).then_some(at + 1)
    }

    #[inline(always)]
    fn span(self, start: usize, end: usize) -> Span {
        Span::new(self.start + start, self.start + end, CellKind::Text)
    }
}

/// A board's place in its line, its length and its mask.
type Found = (usize, usize, u64);

impl<'a> Shape<'a> {
    #[inline(always)]
    pub(super) fn new(cpu: Cpu, layout: &'a Layout, dialect: Dialect) -> Self {
        let (before, rest) = layout.slots.split_at(layout.board);
        Self {
            before,
            board: rest[0],
            after: &rest[1..],
            delimiter: dialect.delimiter,
            symbols: layout.symbols,
            cpu,
        }
    }

    /// The board of the plain row at `start`, and where the next row begins.
    pub(super) fn read_row<'t>(
        self,
        text: &'t [u8],
        start: usize,
        spans: &mut [Span],
    ) -> Option<(Cells<'t>, usize)> {
        let line = Line::<{ usize::MAX }> { text: &text[start..], start };
        let ((at, len, _), end) = self.read_cells(line, spans)?;
        spans[self.board] = line.span(at, at + len);
        let line_end = match line.bytes(end)? {
            b"\r\n" => 2,
            [b'\n' | b'\r', _] => 1,
            _ => return None,
        };
        Some((Cells::new(&line.text[at..], len, self.symbols), start + end + line_end))
    }

    /// Reads short lines for as long as each is one plain row. Returns how many, and where the
    /// next begins. The boards get no spans.
    #[inline(always)]
    pub(super) fn read_rows(
        self,
        text: &[u8],
        start: usize,
        ends: &[u16],
        spans: &mut [Span],
        boards: &mut Boards,
    ) -> (usize, usize) {
        match self {
            // `id,board` gets a loop of its own, in which the compiler drops those over the columns.
            Self { before: [0], board: 1, after: [], .. } => {
                Self { before: &[0], board: 1, after: &[], ..self }
                    .read_lines(text, start, ends, spans, boards)
            }
            _ => self.read_lines(text, start, ends, spans, boards),
        }
    }

    #[inline(always)]
    fn read_lines(
        self,
        text: &[u8],
        first: usize,
        ends: &[u16],
        spans: &mut [Span],
        boards: &mut Boards,
    ) -> (usize, usize) {
        let (mut count, mut start) = (0, first);
        for (spans, &end) in
            spans.chunks_exact_mut(self.before.len() + 1 + self.after.len()).zip(ends)
        {
            let next = first + usize::from(end);
            let Some(text) =
                text.get(start..start + SHORT_LINE + WINDOW).filter(|_| next - start <= SHORT_LINE)
            else {
                break;
            };
            let line = Line::<SHORT_LINE> { text, start };
            let Some(((at, len, mask), end)) = self.read_cells(line, spans) else { break };
            if !matches!(line.bytes(end), Some([b'\n', _] | b"\r\n")) {
                break;
            }
            boards.set(count, start + at, len, mask);
            (count, start) = (count + 1, next);
        }
        (count, start)
    }

    /// Returns the board, and where the last cell ends.
    #[inline(always)]
    fn read_cells<const LAST: usize>(
        self,
        line: Line<LAST>,
        spans: &mut [Span],
    ) -> Option<(Found, usize)> {
        let mut at = 0;
        for &slot in self.before {
            at = line.after(self.read_cell(line, at, &mut spans[slot])?, self.delimiter)?;
        }
        let board;
        if let Some(start) = line.after(at, b'"') {
            board = self.read_board(line, start)?;
            at = line.after(start + board.1, b'"')?;
        } else {
            board = self.read_board(line, at)?;
            at += board.1;
        }
        for &slot in self.after {
            at = self.read_cell(line, line.after(at, self.delimiter)?, &mut spans[slot])?;
        }
        Some((board, at))
    }

    #[inline(always)]
    fn read_cell<const LAST: usize>(
        self,
        line: Line<LAST>,
        at: usize,
        span: &mut Span,
    ) -> Option<usize> {
        if let Some(start) = line.after(at, b'"') {
            let end = self.next_special(line, start)?;
            *span = line.span(start, end);
            return line.after(end, b'"');
        }
        let end = self.next_special(line, at)?;
        *span = line.span(at, end);
        Some(end)
    }

    #[inline(always)]
    fn next_special<const LAST: usize>(self, line: Line<LAST>, mut at: usize) -> Option<usize> {
        loop {
            let special = simd::special_bits(line.bytes(at)?, self.delimiter);
            if special != 0 {
                return Some(at + special.trailing_zeros() as usize);
            }
            at += 16;
        }
    }

    /// One compare per symbol finds the board's end, validates it and gives its mask.
    #[inline(always)]
    fn read_board<const LAST: usize>(self, line: Line<LAST>, at: usize) -> Option<Found> {
        let (plus, mut len) = mask::leading_board(self.cpu, line.bytes(at)?, self.symbols);
        let (mask, mut more) = (plus & mask::low_bits(len), len);
        // In a short line a longer board is cut here, and fails on what follows it.
        while LAST != SHORT_LINE && more == WINDOW {
            more = mask::leading_board(self.cpu, line.bytes(at + len)?, self.symbols).1;
            len += more;
        }
        (1..=MAX_CELLS).contains(&len).then_some((at, len, mask))
    }
}
