//! Splits the field that holds a game into its moves.

use crate::base::{Error, Result, quoted};
use crate::formats::csv::guard::without_guard;

/// How JSON, Python, R and SQL write a null. `none` is not among them: it says that no move is
/// left.
const NULLS: [&str; 7] = ["null", "NULL", "None", "NA", "<NA>", "NaN", "nan"];

/// The items of a list such as `[2, 0]`, `{2,0}` or `2 0`, without the padding at its end.
pub(crate) fn split_log<'a>(field: &'a str, moves: &mut Vec<&'a str>) -> Result<()> {
    let field = without_guard(field).trim();
    let unpaired = |Unpaired| no_list(field, "its brackets or quotes do not pair");
    split_items(field, moves).map_err(unpaired)?;
    let mut list = field;
    let is_enclosed = moves.len() == 1
        && matches!(field.as_bytes(), [b'[', .., b']'] | [b'{', .., b'}'] | [b'(', .., b')']);
    if is_enclosed {
        if field.starts_with('(') {
            return Err(no_list(field, "it could be one move or several"));
        }
        list = &field[1..field.len() - 1];
        split_items(list, moves).map_err(unpaired)?;
    }
    while moves.pop_if(|item| is_padding(item)).is_some() {}

    if has_gap(list) {
        return Err(no_list(field, "a move is missing between two separators"));
    }
    // NumPy prints a list of floats as `[2. 0.]`. Anywhere else, `1.` is the number of a move.
    let ends_in_point = |item: &&str| item.ends_with('.');
    if moves.iter().any(ends_in_point) && !(is_enclosed && moves.iter().all(ends_in_point)) {
        return Err(no_list(field, "its moves are numbered"));
    }
    Ok(())
}

pub(crate) fn no_list(field: &str, why: &str) -> Error {
    Error::data(format!("{} is no list of moves: {why}", quoted(field)))
        .help("write a list such as [2, 0], or the moves with spaces between them")
}

/// Whether an item only fills a list up to a fixed length: a null, `-1`, or a pair such as
/// `[-1, -1]`.
fn is_padding(item: &str) -> bool {
    let is_negative = |text: &str| {
        text.starts_with('-') && text.parse::<f64>().is_ok_and(|number| number <= -1.0)
    };
    let mut parts = item.trim_matches(['[', ']', '(', ')']).split(',').map(str::trim);
    !item.starts_with(|c: char| c.is_ascii_digit())
        && parts.all(|part| is_negative(part) || NULLS.contains(&part))
}

/// Whether a move follows an empty item, as in `0,,2`. Skipping that item would swap the players.
fn has_gap(list: &str) -> bool {
    if memchr::memchr3(b',', b';', b'|', list.as_bytes()).is_none() {
        return false;
    }
    let mut is_item_empty = true;
    for byte in list.trim_end_matches([',', ';', '|', ' ']).bytes().filter(|&byte| byte != b' ') {
        let is_separator = matches!(byte, b',' | b';' | b'|');
        if is_separator && is_item_empty {
            return true;
        }
        is_item_empty = is_separator;
    }
    false
}

/// A bracket or a quote has no partner.
struct Unpaired;

/// Splits at the spaces, commas, semicolons and `|` outside all brackets and double quotes.
fn split_items<'a>(text: &'a str, items: &mut Vec<&'a str>) -> Result<(), Unpaired> {
    items.clear();
    let (mut start, mut depth, mut is_quoted) = (0, 0usize, false);
    for (at, byte) in text.bytes().chain([b' ']).enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'[' | b'(' | b'{' => depth += 1,
            b']' | b')' | b'}' => depth = depth.checked_sub(1).ok_or(Unpaired)?,
            b',' | b';' | b'|' | b' ' | b'\t' | b'\r' | b'\n' if depth == 0 => {
                if start < at {
                    items.push(&text[start..at]);
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    if depth == 0 && !is_quoted { Ok(()) } else { Err(Unpaired) }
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

    #[test]
    fn small_numbers_are_those_of_the_standard_library() {
        let mut pieces = vec![String::new(), "31".into(), "é".into()];
        pieces.extend((' '..='~').map(String::from));
        let pairs =
            pieces.iter().flat_map(|first| pieces.iter().map(move |second| (first, second)));
        for (first, second) in pairs {
            let item = format!("{first}{second}");
            let is_small = item.len() <= 2 && !item.starts_with(['+', '-']);
            assert_eq!(small_number(&item), item.parse().ok().filter(|_| is_small));
        }
    }
}
