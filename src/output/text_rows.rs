//! Puts the rows of a text format together: the hot loop of the main job.
//!
//! Short cells are first staged a column at a time, so that the pass over the rows is left with a
//! few copies of fixed width. Each may write past its cell, into what the next one overwrites.
//! Every cell ends in a separator, and a row's last becomes its end.

use std::ops::Range;

use super::numbers::{NUMBER_BYTES, write_int};
use crate::base::Buffer;
use crate::base::simd::{self, WINDOW, bits};
use crate::batch::{Item, Lists, NULL, Span, Text};
use crate::game::MoveSet;

const CHUNK: usize = 32;

/// A column, or what stands between two.
pub(super) enum Piece<'a> {
    Literal(&'a [u8]),
    Ints(&'a [u64]),
    /// The words, whether they get quotes, and each row's place among them.
    Choices(&'a [&'a str], bool, &'a [u64]),
    Cells(Cells<'a>),
    Boards(&'a Lists<'a>),
}

/// For each row, the text from the start of one cell to the end of another.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    padded: &'a [u8],
    first: &'a [Span],
    pub(super) last: &'a [Span],
    end: Option<u8>,
}

impl<'a> Piece<'a> {
    pub(super) const LONGEST_CHOICE: usize = 12;

    pub(super) fn cells(text: &'a Text, end: Option<u8>) -> Self {
        Self::Cells(Cells {
            padded: text.bytes.padded(),
            first: &text.spans,
            last: &text.spans,
            end,
        })
    }

    /// The most bytes that it takes in a row, if it is staged.
    #[inline(always)]
    fn staged_width(&self) -> Option<usize> {
        match self {
            Self::Literal(bytes) => Some(bytes.len()),
            Self::Ints(numbers) => Some(if are_small(numbers) { 4 } else { NUMBER_BYTES }),
            Self::Choices(words, ..) => {
                Some(words.iter().fold(4, |longest, word| word.len().max(longest)) + 3)
            }
            Self::Cells(_) | Self::Boards(_) => None,
        }
    }
}

#[inline(always)]
fn are_small(numbers: &[u64]) -> bool {
    numbers.iter().fold(0, |all, number| all | number) < 256
}

/// Some short columns side by side, in a slot for each row.
#[derive(Debug, Default)]
struct Stage {
    slots: Vec<u8>,
    stride: usize,
    /// Where each row's text ends.
    ends: Vec<u32>,
}

#[derive(Clone, Copy)]
struct NextBoards<'a> {
    moves: &'a MoveSet,
    pairs: Option<&'a [u64]>,
    of_row: &'a [usize],
    padded: &'a [u8],
    spans: &'a [Span],
    minus: u8,
}

/// What a row holds is a few of these, each with up to three parts in this order.
#[derive(Clone, Copy, Default)]
struct Segment<'a> {
    cells: Option<Cells<'a>>,
    stage: Option<(&'a [u8], usize, &'a [u32])>,
    boards: Option<NextBoards<'a>>,
}

#[derive(Debug)]
pub(super) struct RowAssembler {
    separator: u8,
    is_json: bool,
    /// Each small number with its separator, and their length in the last byte.
    numbers: Box<[[u8; 8]; 256]>,
    stages: Vec<Stage>,
}

impl RowAssembler {
    pub(super) fn new(separator: u8, is_json: bool) -> Self {
        let numbers = Box::new(std::array::from_fn(|number| {
            entry(&[itoa::Buffer::new().format(number)], separator)
        }));
        Self { separator, is_json, numbers, stages: Vec::new() }
    }

    pub(super) fn write(&mut self, pieces: &[Piece], rows: usize, out: &mut Buffer) {
        simd::tuned(
            #[inline(always)]
            |_| self.write_tuned(pieces, rows, out),
        );
    }

    #[inline(always)]
    fn write_tuned(&mut self, pieces: &[Piece], rows: usize, out: &mut Buffer) {
        let is_staged = |piece: &Piece| !matches!(piece, Piece::Cells(_) | Piece::Boards(_));
        let groups = pieces.chunk_by(|a, b| is_staged(a) && is_staged(b));
        let (mut stages, mut most) = (std::mem::take(&mut self.stages), rows + 4 * WINDOW);
        for (index, group) in groups.clone().filter(|group| is_staged(&group[0])).enumerate() {
            stages.resize_with(stages.len().max(index + 1), Stage::default);
            self.stage(group, rows, &mut stages[index]);
        }
        let (mut segments, mut staged) = (vec![Segment::default()], stages.iter());
        for group in groups {
            let last = segments[segments.len() - 1];
            let is_taken = last.boards.is_some()
                || (matches!(group[0], Piece::Cells(_))
                    && (last.cells.is_some() || last.stage.is_some()));
            segments.extend(is_taken.then(Segment::default));
            let segment = segments.last_mut().expect("there is one from the start");
            match group[0] {
                Piece::Cells(cells) => {
                    let sum = |spans: &[Span], place: fn(&Span) -> u32| {
                        spans.iter().map(place).fold(0, u32::wrapping_add)
                    };
                    most += rows
                        + sum(cells.last, |span| span.end)
                            .wrapping_sub(sum(cells.first, |span| span.start))
                            as usize;
                    segment.cells = Some(cells);
                }
                Piece::Boards(Lists { moves, boards, item: Item::NextBoard(text, minus) }) => {
                    most += boards
                        .iter()
                        .map(|&board| {
                            moves.counts[board] as usize * (text.spans[board].len() + 3) + 1
                        })
                        .sum::<usize>();
                    let (pairs, padded) = (moves.pairs(), text.bytes.padded());
                    segment.boards = Some(NextBoards {
                        moves,
                        pairs,
                        of_row: boards,
                        padded,
                        spans: &text.spans,
                        minus: *minus,
                    });
                }
                _ => {
                    segment.stage = staged
                        .next()
                        .map(|stage| (&stage.slots[..], stage.stride, &stage.ends[..]));
                    most += segment.stage.map_or(0, |stage| rows * stage.1);
                }
            }
        }
        let room = out.room(most);
        // The usual shapes get loops of their own, in which the compiler drops the inner one.
        let written = match (&segments[..], self.is_json) {
            (&[Segment { cells: Some(cells), stage: Some(stage), boards: None }], false) => {
                assemble(
                    &[Segment { cells: Some(cells), stage: Some(stage), boards: None }],
                    rows,
                    false,
                    self.separator,
                    room,
                )
            }
            (&[only], false) => assemble(&[only], rows, false, self.separator, room),
            (segments, is_json) => assemble(segments, rows, is_json, self.separator, room),
        };
        out.advance(written);
        self.stages = stages;
    }

    #[inline(always)]
    fn stage(&self, pieces: &[Piece], rows: usize, stage: &mut Stage) {
        let widths: Vec<_> = pieces
            .iter()
            .filter_map(
                #[inline(always)]
                |piece| piece.staged_width(),
            )
            .collect();
        let Stage { slots, stride, ends } = stage;
        *stride = (widths.iter().sum::<usize>() + 16).next_multiple_of(16);
        slots.resize(slots.len().max(rows * *stride + CHUNK), 0);
        ends.clear();
        ends.extend((0..rows as u32).map(|row| row * *stride as u32));
        let (slots, null) = (&mut slots[..], if self.is_json { "null" } else { "" });
        for (piece, width) in pieces.iter().zip(widths) {
            match *piece {
                Piece::Literal(bytes) => {
                    for part in bytes.chunks(16) {
                        let text = simd::window_of::<16>(part);
                        for end in ends.iter_mut() {
                            *window(slots, *end as usize) = text;
                            *end += part.len() as u32;
                        }
                    }
                }
                Piece::Ints(numbers) if width < NUMBER_BYTES => {
                    append(slots, ends, numbers, |number| self.numbers[number as usize % 256])
                }
                Piece::Ints(numbers) => {
                    let null: [u8; 8] = entry(&[null], self.separator);
                    for (end, &number) in ends.iter_mut().zip(numbers) {
                        let room = window(slots, *end as usize);
                        room[..8].copy_from_slice(&null);
                        *end += if number == NULL {
                            null[7].into()
                        } else {
                            write_int(number, self.separator, room) as u32
                        };
                    }
                }
                Piece::Choices(words, is_quoted, places) => {
                    let quote = if is_quoted { "\"" } else { "" };
                    let entries =
                        words.iter().map(|word| entry(&[quote, word, quote], self.separator));
                    let entries: Vec<[u8; 16]> =
                        entries.chain([entry(&[null], self.separator)]).collect();
                    append(slots, ends, places, |place| {
                        entries[(place as usize).min(entries.len() - 1)]
                    });
                }
                Piece::Cells(_) | Piece::Boards(_) => {}
            }
        }
    }
}

/// Some text and a separator, with their length in the last byte.
fn entry<const N: usize>(parts: &[&str], separator: u8) -> [u8; N] {
    let (mut entry, mut len) = ([separator; N], 0);
    for part in parts {
        entry[len..len + part.len()].copy_from_slice(part.as_bytes());
        len += part.len();
    }
    entry[N - 1] = len as u8 + 1;
    entry
}

#[inline(always)]
fn append<const N: usize>(
    slots: &mut [u8],
    ends: &mut [u32],
    values: &[u64],
    entry_of: impl Fn(u64) -> [u8; N],
) {
    for (end, &value) in ends.iter_mut().zip(values) {
        let entry = entry_of(value);
        *window(slots, *end as usize) = entry;
        *end += u32::from(entry[N - 1]);
    }
}

#[inline(always)]
fn window<const N: usize>(bytes: &mut [u8], at: usize) -> &mut [u8; N] {
    bytes[at..at + N].as_mut_array().expect("the range is that long")
}

/// Copies a stretch of padded text to the start of `out`, and perhaps more.
#[inline(always)]
fn copy(padded: &[u8], stretch: Range<usize>, out: &mut [u8]) {
    let (from, len) = (stretch.start, stretch.end - stretch.start);
    if len <= WINDOW {
        out[..WINDOW].copy_from_slice(&padded[from..from + WINDOW]);
    } else if len <= 2 * WINDOW {
        out[..2 * WINDOW].copy_from_slice(&padded[from..from + 2 * WINDOW]);
    } else {
        out[..len].copy_from_slice(&padded[stretch]);
    }
}

/// Returns the bytes written.
#[inline(always)]
fn assemble(
    segments: &[Segment],
    rows: usize,
    is_json: bool,
    separator: u8,
    out: &mut [u8],
) -> usize {
    let mut at = 0;
    for row in 0..rows {
        for segment in segments {
            if let Some(Cells { padded, first, last, end }) = segment.cells {
                let (start, stop) = (first[row].start as usize, last[row].end as usize);
                copy(padded, start..stop, &mut out[at..]);
                at += stop - start;
                out[at] = end.unwrap_or(0);
                at += usize::from(end.is_some());
            }
            if let Some((slots, stride, ends)) = segment.stage {
                let (start, mut done) = (row * stride, 0);
                let len = ends[row] as usize - start;
                while {
                    window::<CHUNK>(out, at + done)
                        .copy_from_slice(&slots[start + done..][..CHUNK]);
                    done += CHUNK;
                    done < len
                } {}
                at += len;
            }
            if let Some(boards) = &segment.boards {
                let end = if is_json {
                    boards.write::<1>(row, out, at)
                } else {
                    boards.write::<0>(row, out, at)
                };
                at = end + usize::from(end == at);
                out[at - 1] = if is_json { b']' } else { separator };
            }
        }
        if is_json {
            out[at - 1] = b'}';
            at += 1;
        }
        out[at - 1] = b'\n';
    }
    at
}

impl NextBoards<'_> {
    /// Writes a row's boards, each between `QUOTES` quotes and with a gap behind. Returns the end.
    #[inline(always)]
    fn write<const QUOTES: usize>(&self, row: usize, out: &mut [u8], mut at: usize) -> usize {
        let board = self.of_row[row];
        let (span, minus, ending) =
            (self.spans[board], self.minus, if QUOTES == 1 { *b"\"," } else { *b"  " });
        let len = span.len();
        if let Some(pairs) = self.pairs {
            // A next board is one copy of fixed width and two small stores.
            let cells: [u8; WINDOW] =
                *self.padded[span.start as usize..].first_chunk().expect("it is padded");
            for start in bits(pairs[board]) {
                let next = window::<{ 2 * WINDOW + 2 }>(out, at);
                next[0] = b'"';
                next[QUOTES..][..WINDOW].copy_from_slice(&cells);
                next[QUOTES + start..][..2].copy_from_slice(&[minus; 2]);
                next[QUOTES + len % 128..][..2].copy_from_slice(&ending);
                at += len + 2 * QUOTES + 1;
            }
            return at;
        }
        self.moves.for_each(
            board,
            #[inline(always)]
            |step| {
                out[at] = b'"';
                let next = &mut out[at + QUOTES..];
                copy(self.padded, span.range(), next);
                step.flip(next, len, minus);
                next[len..len + 2].copy_from_slice(&ending);
                at += len + 2 * QUOTES + 1;
            },
        );
        at
    }
}
