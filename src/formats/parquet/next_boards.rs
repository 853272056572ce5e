//! Lists of next boards, written straight as snappy pages.
//!
//! Each board is the one before it but for a few cells, and the moves say which. So there is
//! nothing to search for: those cells are a literal, and the rest is a copy from one board back.

use parquet::basic::Encoding;
use parquet::column::page::CompressedPage;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescPtr;

use super::pages::{EncodedChunk, chunk, push_levels, push_varint, snappy_data_page};
use crate::base::simd::{WINDOW, bits};
use crate::base::{Buffer, simd};
use crate::batch::{Item, Lists};
use crate::game::{Move, MoveSet};

const PAGE_BYTES: usize = 1 << 20;
/// A plain value has its length in front.
const PREFIX: usize = 4;
/// The longest literal whose tag is one byte.
const SHORT_LITERAL: usize = 60;
/// The longest board that fits in such a literal, together with its length.
const SHORT_BOARD: usize = SHORT_LITERAL - PREFIX;

#[derive(Default)]
pub(crate) struct BoardPages {
    /// The current page: its values compressed, their plain size, and its entries with their
    /// levels.
    snappy: Buffer,
    plain_len: usize,
    entries: usize,
    repetitions: Vec<u8>,
    definitions: Vec<u8>,
    pages: Vec<CompressedPage>,
    rows: usize,
}

impl BoardPages {
    /// Returns the plain size of what it has added.
    pub(crate) fn add(&mut self, lists: &Lists) -> Result<usize> {
        let before = self.plain_len;
        simd::tuned(
            #[inline(always)]
            |_| self.add_rows(lists),
        );
        let added = self.plain_len - before;
        if self.plain_len + self.entries >= PAGE_BYTES {
            self.close_page()?;
        }
        Ok(added)
    }

    #[inline(always)]
    fn add_rows(&mut self, Lists { moves, boards, item }: &Lists) {
        let Item::NextBoard(cells, minus) = item else { return };
        let entries = self.entries
            + boards.iter().map(|&board| moves.counts()[board].max(1) as usize).sum::<usize>();
        // Most entries go on with their list (1) and hold a board (3).
        self.repetitions.resize(entries.div_ceil(8), u8::MAX);
        self.definitions.resize(2 * entries.div_ceil(8), u8::MAX);
        let pairs = moves.pairs();
        for &board in boards.iter() {
            let (count, span) = (moves.counts()[board] as usize, cells.spans[board]);
            self.repetitions[self.entries / 8] &= !(1 << (self.entries % 8));
            self.definitions[self.entries / 4] &=
                !(u8::from(count == 0) << (2 * (self.entries % 4) + 1));
            (self.entries, self.plain_len) =
                (self.entries + count.max(1), self.plain_len + count * (PREFIX + span.len()));
            let (padded, len) = (&cells.bytes.padded()[span.start as usize..], span.len());
            let (cells, snappy) = ((padded, len), &mut self.snappy);
            match pairs {
                Some(pairs) if len <= SHORT_BOARD => {
                    push_pair_moves(pairs[board], cells, *minus, snappy)
                }
                _ => push_moves(moves, board, cells, *minus, snappy),
            }
        }
        self.rows += boards.len();
    }

    fn close_page(&mut self) -> Result<()> {
        let mut levels = Vec::new();
        push_levels(self.repetitions.len(), &self.repetitions, &mut levels);
        push_levels(self.repetitions.len(), &self.definitions, &mut levels);
        let (plain_len, mut page, mut tag) =
            (levels.len() + self.plain_len, Vec::new(), Buffer::default());
        if i32::try_from(plain_len).is_err() {
            return Err(ParquetError::General(
                "one row holds more than 2 GiB in one column".into(),
            ));
        }
        push_varint(plain_len, &mut page);
        literal_tag(levels.len(), &mut tag);
        self.pages.push(snappy_data_page(
            [&page[..], &tag, &levels, &self.snappy].concat(),
            plain_len,
            self.entries,
            Encoding::PLAIN,
        ));
        self.snappy.clear();
        (self.plain_len, self.entries, self.repetitions, self.definitions) = Default::default();
        Ok(())
    }

    pub(crate) fn close(mut self, column: &ColumnDescPtr) -> Result<EncodedChunk> {
        if self.entries > 0 {
            self.close_page()?;
        }
        chunk(column, self.pages, self.rows, None)
    }
}

/// Appends the next boards of one board, whose `len` cells begin `padded`.
#[inline(always)]
fn push_moves(
    moves: &MoveSet,
    board: usize,
    (padded, len): (&[u8], usize),
    minus: u8,
    snappy: &mut Buffer,
) {
    // The cells that the last move flipped, and how far the last board is written.
    let (mut last, mut written) = (None::<(usize, usize)>, len);
    moves.for_each(
        board,
        #[inline(always)]
        |step| {
            let end = step.start + step.width;
            let (from, to) = match last.replace((step.start, end)) {
                Some((_, last_end)) if last_end.max(end) > len => (0, len),
                Some((last_start, last_end)) => (last_start, last_end.max(end)),
                None => {
                    literal_tag(PREFIX + len, snappy);
                    snappy.append(&(len as u32).to_le_bytes());
                    snappy.append_padded(padded, len);
                    let start = snappy.len() - len;
                    return step.flip(&mut snappy[start..], len, minus);
                }
            };
            copy(len - written + PREFIX + from, PREFIX + len, snappy);
            literal_tag(to - from, snappy);
            snappy.append_padded(&padded[from..], to - from);
            let start = snappy.len() - (to - from);
            Move::new(step.start - from, step.width).flip(&mut snappy[start..], to - from, minus);
            written = to;
        },
    );
    if written < len {
        copy(len - written, PREFIX + len, snappy);
    }
}

/// The same bytes as `push_moves`, for a short board whose moves flip the pairs at `starts`.
///
/// Each next board then takes one copy and one literal, with tags of fixed size.
#[inline(always)]
fn push_pair_moves(starts: u64, (padded, len): (&[u8], usize), minus: u8, snappy: &mut Buffer) {
    let mut starts = bits(starts);
    let Some(mut last) = starts.next() else { return };

    let back = PREFIX + len;

    // Three bytes: the length, the kind of copy, and the distance.
    let copy_tag = |len: usize| (len as u32).wrapping_sub(1) << 2 & 0xff | 2 | (back as u32) << 8;

    // A move takes four bytes of tags, its own two cells and those since the move before it. So
    // all moves together take at most seven bytes for each cell.
    let spare = snappy.spare(1 + back + 7 * len + 2 * WINDOW);
    spare[0] = short_literal_tag(back);
    spare[1..][..PREFIX].copy_from_slice(&(len as u32).to_le_bytes());
    spare[1 + PREFIX..][..WINDOW].copy_from_slice(&padded[..WINDOW]);
    spare[1 + PREFIX + last..][..2].fill(minus);
    let (mut end, mut written) = (1 + back, len);
    for start in starts {
        let literal = start + 2 - last;
        let tags =
            copy_tag(len - written + PREFIX + last) | u32::from(short_literal_tag(literal)) << 24;
        let next = &mut spare[end..][..4 + WINDOW + 2];
        next[..4].copy_from_slice(&tags.to_le_bytes());
        next[4..][..WINDOW].copy_from_slice(&padded[last..][..WINDOW]);
        next[4 + (start - last) % WINDOW..][..2].fill(minus);
        (end, written, last) = (end + 4 + literal, start + 2, start);
    }
    // The rest of the last board, which may be nothing.
    spare[end..][..4].copy_from_slice(&copy_tag(len - written).to_le_bytes());
    snappy.advance(end + 3 * usize::from(written < len));
}

/// The one-byte tag of a literal of up to `SHORT_LITERAL` bytes.
#[inline(always)]
fn short_literal_tag(len: usize) -> u8 {
    ((len - 1) << 2) as u8
}

/// Announces that so many bytes follow as they are.
#[inline(always)]
fn literal_tag(len: usize, snappy: &mut Buffer) {
    if len <= SHORT_LITERAL {
        snappy.push(short_literal_tag(len));
    } else {
        snappy.push(63 << 2);
        snappy.append(&(len as u32 - 1).to_le_bytes());
    }
}

/// Repeats `len` bytes from `back` bytes earlier.
#[inline(always)]
fn copy(mut len: usize, back: usize, snappy: &mut Buffer) {
    let is_far = back > usize::from(u16::MAX);
    while len > 0 {
        let (part, spare) = (len.min(WINDOW), snappy.spare(5));
        spare[0] = ((part - 1) << 2) as u8 | 2 | u8::from(is_far);
        spare[1..].copy_from_slice(&(back as u32).to_le_bytes());
        snappy.advance(if is_far { 5 } else { 3 });
        len -= part;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every board of up to 12 cells, and boards of each short length with moves at both ends.
    fn short_boards() -> impl Iterator<Item = Vec<u8>> {
        let cells = |len: usize, pluses: u64| {
            (0..len).map(|cell| if pluses >> cell & 1 == 1 { b'+' } else { b'-' }).collect()
        };
        let all = (2..=12).flat_map(move |len| (0..1 << len).map(move |mask| cells(len, mask)));
        let ends = |len: usize| [u64::MAX, 3, 3 << (len - 2), 3 | 3 << (len - 2)];
        all.chain((2..=SHORT_BOARD).flat_map(move |len| ends(len).map(|mask| cells(len, mask))))
    }

    #[test]
    fn pair_moves_decompress_to_the_next_boards() {
        for board in short_boards() {
            let (mut starts, mut plain) = (0, Vec::new());
            for start in (0..board.len() - 1).filter(|&start| board[start..][..2] == *b"++") {
                starts |= 1 << start;
                plain.extend((board.len() as u32).to_le_bytes());
                plain.extend([&board[..start], b"--", &board[start + 2..]].concat());
            }
            let (padded, mut snappy) = ([&board[..], &[0; WINDOW]].concat(), Buffer::default());
            push_pair_moves(starts, (&padded, board.len()), b'-', &mut snappy);
            let mut page = Vec::new();
            push_varint(plain.len(), &mut page);
            page.extend_from_slice(&snappy);
            assert_eq!(snap::raw::Decoder::new().decompress_vec(&page).unwrap(), plain);
        }
    }
}
