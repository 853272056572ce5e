//! Splits rows into fields by their marks: the offsets of the bytes that may end a field.

use super::dialect::Dialect;
use crate::batch::{FieldKind, RowPosition, Span};

/// A position in the text and in its marks, and what the rows before it have contained.
#[derive(Clone, Copy)]
pub(super) struct MarkCursor {
    pub(super) at: usize,
    pub(super) mark: usize,
    pub(super) is_plain: bool,
    /// Whether a field has quotes that CSV would not write, or lacks those that it would.
    pub(super) has_odd_quotes: bool,
}

impl MarkCursor {
    /// The fast path for the usual shape, `id,board`. It reads rows for as long as each has just a
    /// separator and an LF for marks, and returns their number.
    #[inline(always)]
    pub(super) fn two_field_rows(
        &mut self,
        text: &[u8],
        marks: &[u32],
        delimiter: u8,
        first_line: u32,
        (firsts, seconds): (&mut [Span], &mut [Span]),
        positions: &mut [RowPosition],
    ) -> usize {
        let (pairs, _) = marks[self.mark..].as_chunks::<2>();
        // Zipping the slices spares the loop their bounds checks.
        let outputs = positions.iter_mut().zip(firsts.iter_mut().zip(seconds));
        let mut rows = 0;
        for (&[separator, end], (position, (first, second))) in pairs.iter().zip(outputs) {
            let (separator, end) = (separator as usize, end as usize);
            if (text[separator] != delimiter) | (text[end] != b'\n') {
                break;
            }
            *first = Span::new(self.at, separator, FieldKind::Text);
            *second = Span::new(separator + 1, end, FieldKind::Text);
            *position = RowPosition { offset: first_line + rows as u32, start: self.at as u32 };
            self.at = end + 1;
            rows += 1;
        }
        self.mark += 2 * rows;
        rows
    }

    /// Reads a row whose only marks are its separators and its LF or CRLF.
    #[inline(always)]
    pub(super) fn unquoted_row(
        mut self,
        text: &[u8],
        marks: &[u32],
        delimiter: u8,
        width: usize,
        mut store: impl FnMut(usize, Span),
    ) -> Option<Self> {
        let (&end, separators) = marks.get(self.mark..self.mark + width)?.split_last()?;
        for (column, &separator) in separators.iter().enumerate() {
            if text[separator as usize] != delimiter {
                return None;
            }
            store(column, Span::new(self.at, separator as usize, FieldKind::Text));
            self.at = separator as usize + 1;
        }
        let line_end_len = match text[end as usize..] {
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            _ => return None,
        };
        store(width - 1, Span::new(self.at, end as usize, FieldKind::Text));
        self.at = end as usize + line_end_len;
        self.mark += separators.len() + line_end_len;
        (self.mark <= marks.len()).then_some(self)
    }

    /// Reads a row in which every field is quoted and holds no mark, as many exporters write all
    /// rows.
    #[inline(always)]
    pub(super) fn quoted_row(
        mut self,
        text: &[u8],
        marks: &[u32],
        delimiter: u8,
        width: usize,
        mut store: impl FnMut(usize, Span),
    ) -> Option<Self> {
        // Each field has three marks: its two quotes, and the byte after it.
        let fields = marks.get(self.mark..self.mark + 3 * width)?.as_chunks::<3>().0;
        self.mark += 3 * width;
        for (column, &[_, close, _]) in fields.iter().enumerate() {
            let close = close as usize;
            let &[quote, after, next] = text.get(close..)?.first_chunk()?;
            let is_crlf = (after == b'\r') & (next == b'\n');
            let is_ended =
                if column + 1 < width { after == delimiter } else { is_crlf | (after == b'\n') };
            if (text[self.at] != b'"') | (quote != b'"') | !is_ended {
                return None;
            }
            store(column, Span::new(self.at + 1, close, FieldKind::Text));
            self.at = close + 2 + usize::from(is_crlf);
            self.mark += usize::from(is_crlf);
        }
        (self.mark <= marks.len()).then_some(Self { has_odd_quotes: true, ..self })
    }

    /// The next field, unless its row needs the `RecordParser` or the marks have run out.
    #[inline(always)]
    pub(super) fn field(
        &mut self,
        text: &[u8],
        marks: &[u32],
        dialect: Dialect,
        is_last: bool,
    ) -> Option<Span> {
        let mut end = *marks.get(self.mark)? as usize;
        let mut span = Span::new(self.at, end, FieldKind::Text);
        if text[end] != if is_last { b'\n' } else { dialect.delimiter } {
            let is_quoted = text[self.at] == b'"' && dialect.has_quotes();
            self.mark += usize::from(is_quoted);
            let mut needs_quotes = false;
            loop {
                end = *marks.get(self.mark)? as usize;
                match text[end] {
                    b'"' if dialect.is_spaced => return None,
                    b'"' if is_quoted => break,
                    b'\n' | b'\r' if is_quoted => return None,
                    b'\n' | b'\r' => break,
                    byte if byte == dialect.delimiter && !is_quoted => break,
                    byte => {
                        needs_quotes |= (byte == dialect.delimiter) | (byte == b'"');
                        (self.is_plain, self.mark) = (false, self.mark + 1);
                    }
                }
            }
            self.has_odd_quotes |= is_quoted != needs_quotes;
            span = Span::new(self.at + usize::from(is_quoted), end, FieldKind::Text);
            if is_quoted {
                (end, self.mark) = (end + 1, self.mark + 1);
            }
            match (is_last, *text.get(end)?) {
                (true, b'\r') if text.get(end + 1) == Some(&b'\n') => {
                    (end, self.mark) = (end + 1, self.mark + 1)
                }
                (true, b'\n' | b'\r') => {}
                (false, byte) if byte == dialect.delimiter => {}
                _ => return None,
            }
        }
        (self.at, self.mark) = (end + 1, self.mark + 1);
        Some(span)
    }
}
