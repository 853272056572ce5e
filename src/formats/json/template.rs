//! The fast way to read JSON Lines: most rows differ from the one before only in their values.
//!
//! Without it, the benchmark's job on JSON Lines takes 1.6 times as long.

use super::scan::{Member, integer_end, string_end};
use crate::base::simd::window_of;
use crate::batch::{FieldKind, Span};

const PIECE: usize = 16;

/// The text before each value of a row, such as `{"id":` and `,"board":`.
#[derive(Clone, Default)]
pub(crate) struct Template(Vec<Lead>);

/// A text of up to `PIECE` bytes, compared as one number, and any bytes after those.
#[derive(Clone)]
struct Lead {
    piece: u128,
    mask: u128,
    rest: Vec<u8>,
    len: usize,
}

impl Template {
    /// Learns from a row that begins at `start`.
    pub(crate) fn of(text: &[u8], mut start: usize, members: &[Member]) -> Self {
        let lead = |(_, value): &Member| {
            let lead = &text[std::mem::replace(&mut start, value.end)..value.start];
            let (piece, rest) = lead.split_at(lead.len().min(PIECE));
            let mask = u128::MAX >> (8 * (PIECE - piece.len()));
            Lead {
                piece: u128::from_le_bytes(window_of(piece)) & mask,
                mask,
                rest: rest.to_vec(),
                len: lead.len(),
            }
        };
        Self(members.iter().map(lead).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives `each` the column and the field of every value, and returns where the line ends.
    /// Returns `None` for a row of another form, or with more than plain strings and integers.
    #[inline(always)]
    pub(crate) fn read(
        &self,
        text: &[u8],
        mut at: usize,
        mut each: impl FnMut(usize, Span),
    ) -> Option<usize> {
        for (column, lead) in self.0.iter().enumerate() {
            let first_byte = *text.get(at + lead.len)?;
            if u128::from_le_bytes(window_of(&text[at..])) & lead.mask != lead.piece
                || (lead.len > PIECE && !text[at + PIECE..].starts_with(&lead.rest))
            {
                return None;
            }
            let start = at + lead.len;
            if first_byte == b'"' {
                at = string_end(text, start)?;
                each(column, Span::new(start + 1, at - 1, FieldKind::Text));
            } else {
                at = integer_end(text, start)?;
                each(column, Span::new(start, at, FieldKind::Json));
            }
        }
        matches!(text.get(at..at + 2)?, b"}\n" | b"}\r").then_some(at + 1)
    }
}
