//! Lists of next boards, written straight as snappy pages.
//!
//! Each board is the one before it but for a few cells, and the moves say which. So there is
//! nothing to search for: those cells are a literal, and the rest is a copy from one board back.

use parquet::basic::Encoding;
use parquet::column::page::CompressedPage;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescPtr;

use super::pages::{Chunk, chunk, data_page, push_levels, push_varint};
use crate::base::Buffer;
use crate::base::simd::{self, WINDOW};
use crate::batch::{Item, Lists};
use crate::game::Move;

const PAGE_BYTES: usize = 1 << 20;
/// A plain value has its length in front.
const PREFIX: usize = 4;

#[derive(Default)]
pub(super) struct NextBoards {
    /// The page at hand: its values compressed, their plain size, and its entries with their levels.
    snappy: Buffer,
    plain_len: usize,
    entries: usize,
    repetitions: Vec<u8>,
    definitions: Vec<u8>,
    pages: Vec<CompressedPage>,
    rows: usize,
}

impl NextBoards {
    /// Returns the plain size of what it has added.
    pub(super) fn add(&mut self, lists: &Lists) -> Result<usize> {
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
            + boards.iter().map(|&board| moves.counts[board].max(1) as usize).sum::<usize>();
        // Most entries go on with their list (1) and hold a board (3).
        self.repetitions.resize(entries.div_ceil(8), u8::MAX);
        self.definitions.resize(2 * entries.div_ceil(8), u8::MAX);
        for &board in boards.iter() {
            let (count, span) = (moves.counts[board] as usize, cells.spans[board]);
            self.repetitions[self.entries / 8] &= !(1 << (self.entries % 8));
            self.definitions[self.entries / 4] &=
                !(u8::from(count == 0) << (2 * (self.entries % 4) + 1));
            (self.entries, self.plain_len) =
                (self.entries + count.max(1), self.plain_len + count * (PREFIX + span.len()));
            let (padded, len, snappy) =
                (&cells.bytes.padded()[span.start as usize..], span.len(), &mut self.snappy);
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
                            return step.flip(&mut snappy[start..], len, *minus);
                        }
                    };
                    copy(len - written + PREFIX + from, PREFIX + len, snappy);
                    literal_tag(to - from, snappy);
                    snappy.append_padded(&padded[from..], to - from);
                    let start = snappy.len() - (to - from);
                    Move::new(step.start - from, step.width).flip(
                        &mut snappy[start..],
                        to - from,
                        *minus,
                    );
                    written = to;
                },
            );
            if written < len {
                copy(len - written, PREFIX + len, snappy);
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
        self.pages.push(data_page(
            [&page[..], &tag, &levels, &self.snappy].concat(),
            plain_len,
            self.entries,
            Encoding::PLAIN,
        ));
        self.snappy.clear();
        (self.plain_len, self.entries, self.repetitions, self.definitions) = Default::default();
        Ok(())
    }

    pub(super) fn close(mut self, column: &ColumnDescPtr) -> Result<Chunk> {
        if self.entries > 0 {
            self.close_page()?;
        }
        chunk(column, self.pages, self.rows)
    }
}

/// Announces that so many bytes follow as they are.
#[inline(always)]
fn literal_tag(len: usize, snappy: &mut Buffer) {
    if len <= 60 {
        snappy.push(((len - 1) << 2) as u8);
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
        let (part, room) = (len.min(WINDOW), snappy.room(5));
        room[0] = ((part - 1) << 2) as u8 | 2 | u8::from(is_far);
        room[1..].copy_from_slice(&(back as u32).to_le_bytes());
        snappy.advance(if is_far { 5 } else { 3 });
        len -= part;
    }
}
