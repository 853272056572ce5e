//! Splits the field that holds a game into its moves.

use crate::base::simd::{bits, find_16, low_bits, window_of};
use crate::base::{Error, Result, quoted};

/// The moves of a list such as `[2, 0]`, or of a text with spaces or commas between them.
pub(crate) fn split_log<'a>(field: &'a str, moves: &mut Vec<&'a str>) -> Result<()> {
    let field = field.trim();
    split_items(field, moves)
        .ok_or_else(|| no_list(field, "its brackets or quotes do not pair"))?;
    if moves.len() == 1 && field.starts_with('[') && field.ends_with(']') {
        split_items(&field[1..field.len() - 1], moves)
            .ok_or_else(|| no_list(field, "its brackets do not pair"))?;
    } else if moves.len() == 1 && field.starts_with(['(', '{']) {
        return Err(no_list(field, "it could be one move or several"));
    }
    Ok(())
}

fn no_list(field: &str, why: &str) -> Error {
    Error::data(format!("{} is no list of moves: {why}", quoted(field)))
        .help("write a list such as [2, 0], or the moves with spaces between them")
}

/// Splits at the commas and spaces that stand outside all brackets and double quotes.
fn split_items<'a>(text: &'a str, items: &mut Vec<&'a str>) -> Option<()> {
    split_plain(text, items).or_else(|| split_nested(text, items))
}

/// Splits 16 bytes at a time. Gives up at a bracket, a quote or a control character.
fn split_plain<'a>(text: &'a str, items: &mut Vec<&'a str>) -> Option<()> {
    items.clear();
    let mut start = 0;
    for base in (0..text.len()).step_by(16) {
        let window = window_of(&text.as_bytes()[base..]);
        if u64::from(find_16(&window, *b"\"[](){}", b' ')) & low_bits(text.len() - base) != 0 {
            return None;
        }
        for bit in bits(find_16(&window, *b", ", 0).into()) {
            if start < base + bit {
                items.push(&text[start..base + bit]);
            }
            start = base + bit + 1;
        }
    }
    if start < text.len() {
        items.push(&text[start..]);
    }
    Some(())
}

fn split_nested<'a>(text: &'a str, items: &mut Vec<&'a str>) -> Option<()> {
    items.clear();
    let (mut start, mut depth, mut is_quoted) = (0, 0usize, false);
    for (at, byte) in text.bytes().chain([b' ']).enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'[' | b'(' | b'{' => depth += 1,
            b']' | b')' | b'}' => depth = depth.checked_sub(1)?,
            b',' | b' ' | b'\t' | b'\r' | b'\n' if depth == 0 => {
                if start < at {
                    items.push(&text[start..at]);
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    (depth == 0 && !is_quoted).then_some(())
}

/// A number of one or two digits. Nothing branches on its length, which cannot be predicted.
#[inline]
pub(crate) fn small_number(text: &str) -> Option<i64> {
    let first = text.as_bytes().first()?.wrapping_sub(b'0');
    let last = text.as_bytes().last()?.wrapping_sub(b'0');
    let tens = i64::from(first) * (text.len() as i64 - 1);
    ((text.len() <= 2) & (first < 10) & (last < 10)).then_some(10 * tens + i64::from(last))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::mix;

    #[test]
    fn the_fast_ways_agree_with_the_plain_ones() {
        let pieces = ["0", "7", "31", " ", ",", "+", ":", "é", "/", "\t", "]", "\""];
        for seed in 0..20_000u64 {
            // Most texts do without the last three pieces, at which the fast split gives up.
            let known = pieces.len() as u64 - if seed % 4 == 0 { 0 } else { 3 };
            let piece = |place: u64| pieces[(mix(100 * seed + place) % known) as usize];
            let text: String = (0..seed % 41).map(piece).collect();
            let (mut fast, mut plain) = (Vec::new(), Vec::new());
            assert_eq!(split_items(&text, &mut fast), split_nested(&text, &mut plain));
            assert_eq!(fast, plain);
            for item in plain {
                let is_small = item.len() <= 2 && !item.starts_with('+');
                assert_eq!(small_number(item), item.parse().ok().filter(|_| is_small));
            }
        }
    }
}
