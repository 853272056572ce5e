//! A whole batch as delimited text: the hot loop of the main job. Writing row by row is its twin.
//!
//! The short cells are first put together a column at a time, so that the pass over the rows is
//! left with a few copies of fixed width.

use super::{BOARD, Delimited};
use crate::columns::Column;
use crate::columns::quick::Values;
use crate::game::mask::{self, MAX_CELLS};
use crate::output::FormulaGuard;
use crate::output::text::{window, write_pair_flips};
use crate::record::{BATCH_BYTES, BATCH_ROWS, Batch, PerRow};

/// Holds all columns that are `Small` or `Outcomes` at once, separators included.
const STRETCH: usize = 32;
/// There is a stretch before each of the other columns, and one after the last.
const MAX_STRETCHES: usize = Column::ALL.len();
/// Holds any such other cell, except for next boards: 63 starts are the most.
const LIST: usize = 192;

/// The short cells between two lists, for each row.
#[derive(Clone, Debug)]
struct Stretch {
    text: PerRow<[u8; STRETCH + 8]>,
    lens: PerRow<u8>,
}

/// A short cell and its separator, with their length in the last byte.
type Word = [u8; 8];

#[derive(Debug)]
pub(super) struct Staging {
    numbers: [Word; 128],
    outcomes: [Word; 2],
    stretches: [Stretch; MAX_STRETCHES],
}

impl Staging {
    pub(super) fn new(delimiter: u8) -> Self {
        let word = |text: &str| {
            let mut word = [delimiter; 8];
            word[..text.len()].copy_from_slice(text.as_bytes());
            word[7] = text.len() as u8 + 1;
            word
        };
        Self {
            numbers: std::array::from_fn(|number| word(itoa::Buffer::new().format(number))),
            outcomes: [false, true].map(|wins| word(crate::Outcome::from_win(wins).name())),
            stretches: std::array::from_fn(|_| Stretch { text: [[0; _]; _], lens: [0; _] }),
        }
    }
}

impl Stretch {
    #[inline(always)]
    fn add(&mut self, values: &[u8], word_of: impl Fn(u8) -> Word) {
        for ((text, len), &value) in self.text.iter_mut().zip(&mut self.lens).zip(values) {
            let word = word_of(value);
            text[usize::from(*len) % STRETCH..][..8].copy_from_slice(&word);
            *len += word[7];
        }
    }
}

impl Delimited {
    /// Whether the carried cells can go out exactly as they came in.
    #[inline(always)]
    pub(super) fn copies(&self, batch: &Batch) -> bool {
        let is_untouched = |&column: &usize| {
            let cells = || (0..batch.len()).map(|row| batch.spans[row * batch.width + column]);
            let mut is_suspect = false;
            for span in cells() {
                is_suspect |= FormulaGuard::may_concern(batch.text[span.start as usize]);
            }
            !is_suspect || !cells().any(|span| self.guard.concerns(span.of(batch.text)))
        };
        self.guard != FormulaGuard::All
            && !self.is_single_column
            && self.carried.iter().filter(|&&column| column != BOARD).all(is_untouched)
    }

    #[inline(always)]
    pub(super) fn copy_batch<'a>(
        &mut self,
        batch: &Batch,
        columns: impl Iterator<Item = Values<'a>>,
    ) {
        let (rows, Staging { numbers, outcomes, stretches }) = (batch.len(), &mut *self.staging);
        let (mut lists, mut list_count) = ([None; MAX_STRETCHES], 0);
        // The board may be carried from a table, whose rows have no text of their own.
        let mut most = BATCH_BYTES + rows * (MAX_CELLS + 1 + self.carried.len() + STRETCH);
        stretches[0].lens = [0; _];
        for column in columns {
            let stretch = &mut stretches[list_count];
            match column {
                Values::Small(values) => {
                    stretch.add(&values[..rows], |value| numbers[usize::from(value) % 128])
                }
                Values::Outcomes(values) => {
                    stretch.add(&values[..rows], |value| outcomes[usize::from(value != 0)])
                }
                _ => {
                    most += rows * (LIST + STRETCH);
                    if let Values::Flips(starts) = column {
                        most += (MAX_CELLS + 1)
                            * starts[..rows]
                                .iter()
                                .map(|starts| starts.count_ones() as usize)
                                .sum::<usize>();
                    }
                    lists[list_count] = Some(column);
                    list_count += 1;
                    stretches[list_count].lens = [0; _];
                }
            }
        }
        let ends_in_list = list_count > 0 && stretches[list_count].lens[0] == 0;
        let parts = list_count + usize::from(!ends_in_list);
        let writing = Writing {
            batch,
            carried: &self.carried,
            delimiter: self.delimiter,
            numbers,
            stretches: &stretches[..parts],
            lists: &lists,
        };
        let room = self.bytes.room(most + 4 * MAX_CELLS);
        // The usual shapes get loops of their own, in which the compiler drops the inner ones.
        let written = match (writing.carried, parts, lists[0]) {
            (&[column, BOARD], 1, None) if column != BOARD => Writing {
                carried: &[column, BOARD],
                stretches: &stretches[..1],
                lists: &[None],
                ..writing
            }
            .rows(room),
            (&[column, BOARD], 1, Some(Values::Flips(starts))) if column != BOARD => Writing {
                carried: &[column, BOARD],
                stretches: &stretches[..1],
                lists: &[Some(Values::Flips(starts))],
                ..writing
            }
            .rows(room),
            _ => writing.rows(room),
        };
        self.bytes.advance(written);
    }
}

#[derive(Clone, Copy)]
struct Writing<'a> {
    batch: &'a Batch<'a>,
    carried: &'a [usize],
    delimiter: u8,
    numbers: &'a [Word; 128],
    stretches: &'a [Stretch],
    /// The column of varying width after each stretch.
    lists: &'a [Option<Values<'a>>],
}

impl Writing<'_> {
    /// Writes numbers with a space after each, and returns where they end.
    #[inline(always)]
    fn numbers(self, out: &mut [u8], mut at: u32, numbers: impl Iterator<Item = usize>) -> u32 {
        for number in numbers {
            let (word, room) = (self.numbers[number % 128], window::<8>(out, at));
            *room = word;
            room[usize::from(word[7] - 1) % 8] = b' ';
            at += u32::from(word[7]);
        }
        at
    }

    /// Returns the bytes written. Places are `u32`, so that adding to one cannot overflow and each
    /// copy takes one bounds check.
    #[inline(always)]
    fn rows(self, out: &mut [u8]) -> usize {
        let (Batch { text, spans, width, boards, symbols, .. }, delimiter) =
            (*self.batch, self.delimiter);
        let (mut at, mut first_span) = (0u32, 0);
        for row in 0..boards.count.min(BATCH_ROWS) {
            let board = &text[boards.starts[row]..][..MAX_CELLS];
            let cells = boards.lens[row] % 128;
            for &column in self.carried {
                if column == BOARD {
                    let room = window::<128>(out, at);
                    room[..MAX_CELLS].copy_from_slice(board);
                    room[usize::from(cells)] = delimiter;
                    at += u32::from(cells) + 1;
                    continue;
                }
                let span = spans[first_span + column];
                let (start, len) = (span.start as usize, span.len as usize);
                if len < 32 {
                    let room = window::<32>(out, at);
                    room.copy_from_slice(&text[start..start + 32]);
                    room[len] = delimiter;
                } else {
                    out[at as usize..][..len].copy_from_slice(span.of(text));
                    out[at as usize + len] = delimiter;
                }
                at += span.len + 1;
            }
            for (stretch, list) in self.stretches.iter().zip(self.lists) {
                window::<STRETCH>(out, at).copy_from_slice(&stretch.text[row][..STRETCH]);
                at += u32::from(stretch.lens[row]);
                let list_start = at;
                match list {
                    Some(Values::Flips(starts)) => {
                        at = write_pair_flips(out, at, board, cells, symbols.minus, starts[row], 1)
                    }
                    Some(Values::Starts(starts)) => {
                        at = self.numbers(out, at, mask::bits(starts[row]))
                    }
                    Some(Values::Lists(counts, lists)) => {
                        at = self.numbers(
                            out,
                            at,
                            lists[row][..counts[row].into()].iter().map(|&number| number.into()),
                        )
                    }
                    Some(Values::Widths(starts)) => {
                        window::<{ 2 * MAX_CELLS }>(out, at)
                            .copy_from_slice([*b"2 "; MAX_CELLS].as_flattened());
                        at += 2 * starts[row].count_ones();
                    }
                    Some(Values::Keyed(places, values)) => {
                        let value = &values[usize::from(places[row])];
                        *window(out, at) = value.text;
                        at += u32::from(value.len) + 1;
                    }
                    _ => break,
                }
                at += u32::from(at == list_start);
                out[at as usize - 1] = delimiter;
            }
            out[at as usize - 1] = b'\n';
            first_span += width;
        }
        at as usize
    }
}
