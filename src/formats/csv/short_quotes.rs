//! Quotes a column of short fields, without a branch that depends on a field.

use std::borrow::Cow;

use crate::base::Buffer;
use crate::base::simd::{Cpu, tuned, window_of};
use crate::batch::{Span, Text};

const MAX_FIELD_BYTES: usize = 32;
/// Each field gets a slot of its own, with room for both quotes.
const SLOT_BYTES: usize = MAX_FIELD_BYTES + 2;

pub(super) enum ShortQuoting {
    NoneNeeded,
    Quoted(Text<'static>),
    /// Some field is long, or holds a quote that has to be doubled.
    DoesNotApply,
}

pub(super) fn quote_short_fields(text: &Text, separator: u8) -> ShortQuoting {
    let (bytes, spans) = (text.bytes.padded(), &text.spans[..]);
    tuned(
        #[inline(always)]
        |cpu| {
            let window = |span: &Span| window_of::<MAX_FIELD_BYTES>(&bytes[span.start as usize..]);
            let (mut needs_quotes, mut longest) = (vec![false; spans.len()], 0);
            for (span, needs_quotes) in spans.iter().zip(&mut needs_quotes) {
                let special = cpu.find(&window(span), [b'\n', b'\r', b'"', separator], 0);
                *needs_quotes = (special.trailing_zeros() as usize) < span.len();
                longest = span.len().max(longest);
            }
            if longest > MAX_FIELD_BYTES {
                return ShortQuoting::DoesNotApply;
            }
            if !needs_quotes.contains(&true) {
                return ShortQuoting::NoneNeeded;
            }
            in_slots(cpu, bytes, spans, &needs_quotes)
                .map_or(ShortQuoting::DoesNotApply, ShortQuoting::Quoted)
        },
    )
}

/// Puts quotes around every field. The span of a field that needs none leaves them out. `None` if a
/// field holds a quote.
#[inline(always)]
fn in_slots(
    cpu: Cpu,
    bytes: &[u8],
    spans: &[Span],
    needs_quotes: &[bool],
) -> Option<Text<'static>> {
    let (mut slots, mut quoted, mut has_quote) = (Buffer::default(), spans.to_vec(), false);
    let spare = slots.spare(SLOT_BYTES * spans.len()).as_chunks_mut::<SLOT_BYTES>().0;
    for (row, (slot, span)) in spare.iter_mut().zip(&mut quoted).enumerate() {
        let (window, len) =
            (window_of::<MAX_FIELD_BYTES>(&bytes[span.start as usize..]), span.len());
        has_quote |= (cpu.find(&window, [b'"'], 0).trailing_zeros() as usize) < len;
        slot[0] = b'"';
        slot[1..=MAX_FIELD_BYTES].copy_from_slice(&window);
        slot[1 + len] = b'"';
        let (start, quotes) = (SLOT_BYTES * row + 1, usize::from(needs_quotes[row]));
        *span = Span::new(start - quotes, start + len + quotes, span.kind);
    }
    slots.advance(SLOT_BYTES * spans.len());
    slots.pad();
    let text =
        Text { bytes: Cow::Owned(slots), spans: quoted.into(), is_plain: false, in_row: None };
    (!has_quote).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batch::FieldKind;

    #[test]
    fn short_fields_get_the_quotes_that_the_csv_crate_gives_them() {
        for len in 1..=MAX_FIELD_BYTES + 1 {
            for (index, special) in (0..len).flat_map(|index| b",\n\r\";".map(|byte| (index, byte)))
            {
                let mut field = vec![b'a'; len];
                field[index] = special;
                let fields = [&b"x"[..], &field, b"", b"y"];
                let mut plain = csv::Writer::from_writer(Vec::new());
                plain.write_record(fields).unwrap();
                let plain = plain.into_inner().unwrap();

                let text = Text::of(fields.iter().map(|field| (field, FieldKind::Text)));
                let written = match quote_short_fields(&text, b',') {
                    ShortQuoting::NoneNeeded => text,
                    ShortQuoting::Quoted(quoted) => quoted,
                    ShortQuoting::DoesNotApply => {
                        assert!(special == b'"' || len > MAX_FIELD_BYTES);
                        continue;
                    }
                };
                let row = [0, 1, 2, 3].map(|row| written.field(row)).join(&b',');
                assert_eq!(row, plain[..plain.len() - 1]);
            }
        }
    }
}
