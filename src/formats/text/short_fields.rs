//! Neighbouring short fields, packed into 16 bytes for each row.
//!
//! They are put together a column at a time and by shifts alone. No store's address then waits for
//! a load, and the compiler vectorises the loop.

use crate::base::simd;
use crate::base::simd::window_of;
use crate::batch::{ColumnValues, NULL};

pub(crate) const PACKED_BYTES: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct ShortFields {
    /// For each row: its first eight bytes, the next eight, and how many there are.
    pub(crate) parts: [Vec<u64>; 3],
    /// The most bytes that a row may have.
    pub(crate) most: usize,
}

/// Up to seven bytes, with their number in the top byte.
fn word(parts: &[&[u8]]) -> u64 {
    let bytes = parts.iter().copied().flatten().zip(0..7);
    bytes.fold(0, |word, (&byte, index)| word + (u64::from(byte) << (8 * index)) + (1 << 56))
}

/// Makes the word of a number below 100, with `end` after it.
fn number_word(end: u8) -> impl Fn(u64) -> u64 + Copy {
    let (short, long) = (word(&[b"0", &[end]]), word(&[b"00", &[end]]));
    #[inline(always)]
    move |number| {
        let tens = (u64::from(number as u32) * 103) >> 10;
        if tens == 0 { short + number } else { long + tens + ((number - 10 * tens) << 8) }
    }
}

fn are_below_100(numbers: &[u64], added: u64) -> bool {
    simd::tuned(
        #[inline(always)]
        |_| {
            let mut all = 0;
            for &number in numbers {
                let number = number.wrapping_add(added);
                all |= number | number.wrapping_add(128 - 100);
            }
            all < 128
        },
    )
}

/// A column whose every field, with its quotes and its separator, fits in a word.
pub(crate) enum ShortColumn<'a> {
    SmallNumbers(&'a [u64], u8),
    /// The same, but some are null, which is written as this word.
    SmallNumbersOrNull(&'a [u64], u8, u64),
    /// Each word that it can hold, then that for null, and the index of each row among them.
    Words(Vec<u64>, &'a [u64]),
}

impl<'a> ShortColumn<'a> {
    /// Words are put between two `quote`s, and every field is followed by `end`.
    pub(crate) fn of(values: &'a ColumnValues, quote: &[u8], null: &[u8], end: u8) -> Option<Self> {
        match values {
            ColumnValues::Ints(numbers) if are_below_100(numbers, 0) => {
                Some(Self::SmallNumbers(numbers, end))
            }
            // Adding one makes null 0.
            ColumnValues::Ints(numbers) if are_below_100(numbers, 1) => {
                Some(Self::SmallNumbersOrNull(numbers, end, word(&[null, &[end]])))
            }
            ColumnValues::Choices(words, indices)
                if words.iter().all(|text| text.len() + 2 * quote.len() < 7) =>
            {
                let words = words.iter().map(|text| word(&[quote, text.as_bytes(), quote, &[end]]));
                Some(Self::Words(words.chain([word(&[null, &[end]])]).collect(), indices))
            }
            _ => None,
        }
    }

    /// The most bytes that a row takes.
    pub(crate) fn most(&self) -> usize {
        match self {
            Self::SmallNumbers(..) => 3,
            Self::SmallNumbersOrNull(.., null) => (null >> 56).max(3) as usize,
            Self::Words(words, _) => {
                words.iter().map(|word| word >> 56).max().unwrap_or(0) as usize
            }
        }
    }
}

impl ShortFields {
    pub(crate) fn add_column(&mut self, column: &ShortColumn) {
        match column {
            ShortColumn::SmallNumbers(numbers, end) => {
                self.add(column.most(), numbers, number_word(*end))
            }
            &ShortColumn::SmallNumbersOrNull(numbers, end, null) => {
                let word_of = number_word(end);
                self.add(
                    column.most(),
                    numbers,
                    #[inline(always)]
                    move |number| if number == NULL { null } else { word_of(number) },
                );
            }
            ShortColumn::Words(words, indices) => self.add_words(column.most(), words, indices),
        }
    }

    /// The same text for all rows.
    pub(crate) fn constant(text: &[u8]) -> Self {
        let bytes = u128::from_le_bytes(window_of(text));
        let len = text.len().min(PACKED_BYTES);
        Self {
            parts: [bytes as u64, (bytes >> 64) as u64, len as u64].map(|part| vec![part]),
            most: len,
        }
    }

    pub(crate) fn reset(&mut self, rows: usize) {
        self.most = 0;
        self.parts.iter_mut().for_each(|part| part.resize(rows, 0));
    }

    /// An index past the end means the last word.
    fn add_words(&mut self, most: usize, words: &[u64], indices: &[u64]) {
        match *words {
            [first, second, other] => self.add(
                most,
                indices,
                #[inline(always)]
                move |index| {
                    if index == 0 {
                        first
                    } else if index == 1 {
                        second
                    } else {
                        other
                    }
                },
            ),
            _ => self.add(
                most,
                indices,
                #[inline(always)]
                move |index| words[(index as usize).min(words.len() - 1)],
            ),
        }
    }

    #[inline(always)]
    fn add(&mut self, most: usize, values: &[u64], word_of: impl Fn(u64) -> u64 + Copy) {
        let (kept, [low, high, lens]) =
            (if self.most == 0 { 0 } else { u64::MAX }, &mut self.parts);
        self.most += most;
        simd::tuned(
            #[inline(always)]
            |_| append(low, high, lens, kept, values, word_of),
        );
    }
}

/// Separate arguments tell the compiler that the slices do not overlap.
#[inline(always)]
fn append(
    low: &mut [u64],
    high: &mut [u64],
    lens: &mut [u64],
    kept: u64,
    values: &[u64],
    word_of: impl Fn(u64) -> u64,
) {
    let left = |word: u64, by: u64| if by < 64 { word << by } else { 0 };
    let right = |word: u64, by: u64| if by < 64 { word >> by } else { 0 };
    for (((low, high), len), &value) in low.iter_mut().zip(high).zip(lens).zip(values) {
        let (word, used) = (word_of(value), *len & kept);
        let (text, shift) = (word << 8 >> 8, 8 * used);
        *low = *low & kept | left(text, shift);
        *high = *high & kept
            | left(text, shift.wrapping_sub(64))
            | right(text, 64u64.wrapping_sub(shift));
        *len = used + (word >> 56);
    }
}
