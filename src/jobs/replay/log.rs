//! Splits the field that holds a game into its moves.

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
