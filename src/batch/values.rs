//! One column of a batch, of any type. Every encoder takes these, and nothing else.

use std::borrow::Cow;

use super::next_boards::{NextBoards, frame};
use super::text::{FieldKind, Span, Text};
use crate::base::{Buffer, append_float, append_int};
use crate::game::MoveSet;

/// Represents a missing number or word.
pub(crate) const NULL: u64 = u64::MAX;
pub(crate) const OUTCOMES: &[&str] = &["lose", "win"];
pub(crate) const BOOLEANS: &[&str] = &["false", "true"];

/// A column of words that flipgame itself has computed.
pub(crate) fn words<T: AsRef<[u8]>>(words: impl Iterator<Item = T>) -> ColumnValues<'static> {
    ColumnValues::Text(Text {
        is_plain: true,
        ..Text::of(words.map(|word| (word, FieldKind::Text)))
    })
}

/// What a list holds for each move.
#[derive(Clone, Debug)]
pub(crate) enum Item<'a> {
    /// The boards, and their symbol for `-`.
    NextBoard(Text<'a>, u8),
    Start,
    Width,
    /// One number for each move of each board, and the index of each board's first.
    Number(&'a [u32], Cow<'a, [usize]>),
}

/// A list for each row, with an item for each of some moves.
#[derive(Clone, Debug)]
pub(crate) struct Lists<'a> {
    pub(crate) moves: &'a MoveSet,
    /// The board of each row.
    pub(crate) boards: Cow<'a, [usize]>,
    pub(crate) item: Item<'a>,
}

impl Lists<'_> {
    /// The items of a board's list, unless they are boards.
    #[inline(always)]
    pub(crate) fn for_each_number(&self, board: usize, mut each: impl FnMut(u64)) {
        match &self.item {
            Item::Number(numbers, firsts) => {
                let numbers = &numbers[firsts[board]..][..self.moves.counts()[board] as usize];
                numbers.iter().for_each(|&number| each(number.into()));
            }
            item => {
                let is_start = matches!(item, Item::Start);
                self.moves.for_each(
                    board,
                    #[inline(always)]
                    |step| each(if is_start { step.start } else { step.width } as u64),
                );
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum ColumnValues<'a> {
    Ints(Cow<'a, [u64]>),
    /// NaN is null.
    Floats(Cow<'a, [f64]>),
    /// Each row's index in a short list of words.
    Choices(Vec<&'a str>, Cow<'a, [u64]>),
    Text(Text<'a>),
    Lists(Lists<'a>),
    /// Some rows of a typed input.
    #[cfg(feature = "arrow")]
    Typed(&'a arrow_array::ArrayRef, Cow<'a, [usize]>),
}

impl<'a> ColumnValues<'a> {
    pub(crate) fn ints(numbers: impl Iterator<Item = u64>) -> Self {
        Self::Ints(numbers.collect())
    }

    pub(crate) fn choices(words: &'a [&'a str], indices: Vec<u64>) -> Self {
        Self::Choices(words.into(), indices.into())
    }

    pub(crate) fn floats(numbers: impl Iterator<Item = Option<f64>>) -> Self {
        Self::Floats(numbers.map(|number| number.unwrap_or(f64::NAN)).collect())
    }

    /// The outcomes of Grundy values, of which 0 loses.
    pub(crate) fn outcomes(values: &[u64]) -> Self {
        let outcomes =
            values.iter().map(|&value| if value == NULL { NULL } else { u64::from(value != 0) });
        Self::choices(OUTCOMES, outcomes.collect())
    }

    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Ints(numbers) | Self::Choices(_, numbers) => numbers.len(),
            Self::Floats(numbers) => numbers.len(),
            Self::Text(text) => text.spans.len(),
            Self::Lists(lists) => lists.boards.len(),
            #[cfg(feature = "arrow")]
            Self::Typed(_, rows) => rows.len(),
        }
    }

    /// A column of the given rows, which may come in any order and more than once.
    pub(crate) fn take(&self, rows: &[usize]) -> ColumnValues<'_> {
        self.borrowed().into_rows(rows)
    }

    /// As `take`, but what is not copied moves into the result.
    pub(crate) fn into_rows(self, rows: &[usize]) -> Self {
        fn taken<T: Copy>(values: &[T], rows: &[usize]) -> Cow<'static, [T]> {
            rows.iter().map(|&row| values[row]).collect()
        }
        match self {
            Self::Ints(numbers) => Self::Ints(taken(&numbers, rows)),
            Self::Floats(numbers) => Self::Floats(taken(&numbers, rows)),
            Self::Choices(words, indices) => Self::Choices(words, taken(&indices, rows)),
            Self::Text(text) => Self::Text(Text { spans: taken(&text.spans, rows), ..text }),
            Self::Lists(lists) => {
                Self::Lists(Lists { boards: taken(&lists.boards, rows), ..lists })
            }
            #[cfg(feature = "arrow")]
            Self::Typed(array, indices) => Self::Typed(array, taken(&indices, rows)),
        }
    }

    /// Makes some rows null. A list cannot be null, and stays as it is.
    pub(crate) fn with_nulls(mut self, rows: &[usize]) -> Self {
        for &row in rows {
            match &mut self {
                Self::Ints(numbers) | Self::Choices(_, numbers) => numbers.to_mut()[row] = NULL,
                Self::Floats(numbers) => numbers.to_mut()[row] = f64::NAN,
                Self::Text(text) => text.spans.to_mut()[row] = Span::NULL,
                _ => {}
            }
        }
        self
    }

    pub(crate) fn borrowed(&self) -> ColumnValues<'_> {
        match self {
            Self::Ints(numbers) => ColumnValues::Ints(numbers[..].into()),
            Self::Floats(numbers) => ColumnValues::Floats(numbers[..].into()),
            Self::Choices(words, indices) => {
                ColumnValues::Choices(words[..].into(), indices[..].into())
            }
            Self::Text(text) => ColumnValues::Text(Text {
                bytes: Cow::Borrowed(&text.bytes),
                spans: text.spans[..].into(),
                ..*text
            }),
            Self::Lists(Lists { moves, boards, item }) => {
                ColumnValues::Lists(Lists { moves, boards: boards[..].into(), item: item.clone() })
            }
            #[cfg(feature = "arrow")]
            Self::Typed(array, indices) => ColumnValues::Typed(array, indices[..].into()),
        }
    }

    /// A row's value as `print` writes it. Text is not copied.
    #[inline]
    pub(crate) fn printed<'s>(&'s self, row: usize, scratch: &'s mut Buffer) -> &'s [u8] {
        self.printed_with_kind(row, scratch).0
    }

    #[inline]
    pub(crate) fn printed_with_kind<'s>(
        &'s self,
        row: usize,
        scratch: &'s mut Buffer,
    ) -> (&'s [u8], FieldKind) {
        if let Self::Text(text) = self {
            return (text.field(row), text.spans[row].kind);
        }
        scratch.truncate(0);
        let kind = self.print(row, scratch);
        (scratch, kind)
    }

    /// Appends a row's value as CSV holds it, without quotes or a guard.
    pub(crate) fn print(&self, row: usize, text: &mut Buffer) -> FieldKind {
        match self {
            Self::Ints(numbers) | Self::Choices(_, numbers) if numbers[row] == NULL => {
                return FieldKind::Null;
            }
            Self::Floats(numbers) if numbers[row].is_nan() => return FieldKind::Null,
            Self::Ints(numbers) => append_int(numbers[row], text),
            Self::Floats(numbers) => append_float(numbers[row], text),
            Self::Choices(words, indices) => text.append(words[indices[row] as usize].as_bytes()),
            Self::Text(fields) => {
                text.append(fields.field(row));
                return fields.spans[row].kind;
            }
            Self::Lists(lists) => {
                let (board, start) = (lists.boards[row], text.len());
                match &lists.item {
                    Item::NextBoard(boards, minus) => NextBoards::new(boards, *minus)
                        .append_lists::<{ frame::SPACED }>(lists.moves, &[board], text),
                    _ => lists.for_each_number(board, |item| {
                        append_int(item, text);
                        text.push(b' ');
                    }),
                }
                text.truncate(start.max(text.len().saturating_sub(1)));
            }
            #[cfg(feature = "arrow")]
            Self::Typed(..) => {}
        }
        match self {
            Self::Ints(_) | Self::Floats(_) => FieldKind::Json,
            Self::Choices(words, _) if **words == *BOOLEANS => FieldKind::Json,
            _ => FieldKind::Text,
        }
    }

    /// At least the bytes that all rows take in CSV, with a separator each and without quotes.
    pub(crate) fn size_bound(&self) -> u64 {
        match self {
            Self::Text(fields) => fields.spans.iter().map(|span| span.len() as u64 + 1).sum(),
            Self::Lists(Lists { moves, boards, item }) => {
                let size = |board: usize| {
                    if let Item::NextBoard(fields, _) = item {
                        fields.spans[board].len() as u64
                    } else {
                        10
                    }
                };
                boards.iter().map(|&board| moves.counts()[board] * (size(board) + 1) + 1).sum()
            }
            Self::Choices(words, indices) => {
                (indices.len() * (1 + words.iter().map(|word| word.len()).max().unwrap_or(0)))
                    as u64
            }
            _ => 24 * self.rows() as u64,
        }
    }

    /// The bytes that `print` would append.
    pub(crate) fn printed_len(&self, row: usize) -> u64 {
        match self {
            Self::Ints(numbers) if numbers[row] != NULL => {
                u64::from(numbers[row].checked_ilog10().unwrap_or(0)) + 1
            }
            Self::Text(fields) => fields.spans[row].len() as u64,
            Self::Lists(lists) => {
                let (board, mut bytes) = (lists.boards[row], 0);
                match &lists.item {
                    Item::NextBoard(boards, _) => {
                        bytes = lists.moves.counts()[board] * (boards.spans[board].len() as u64 + 1)
                    }
                    _ => lists.for_each_number(board, |item| {
                        bytes += u64::from(item.checked_ilog10().unwrap_or(0)) + 2
                    }),
                }
                bytes.saturating_sub(1)
            }
            _ => self.printed(row, &mut Buffer::default()).len() as u64,
        }
    }
}
