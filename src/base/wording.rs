//! The wording of messages: users' text, numbers, and the names of options.
//!
//! A message names an option between backticks, as `keep` or `search_limit=5`, and each front end
//! spells that its own way. A backtick in a user's text is doubled until then.

use std::fmt;

/// Spells an option in a message, given as its field's name with perhaps `=` and a value.
pub type OptionStyle = fn(&str) -> String;

pub(crate) fn as_field(option: &str) -> String {
    format!("`{option}`")
}

pub(crate) fn spelled(message: &str, style: OptionStyle) -> String {
    let (mut text, mut rest) = (String::new(), message);
    while let Some((before, (option, after))) =
        rest.split_once('`').and_then(|(before, more)| Some((before, more.split_once('`')?)))
    {
        text += before;
        text += &if option.is_empty() { "`".into() } else { style(option) };
        rest = after;
    }
    text + rest
}

/// Text from outside, such as a path, as part of a message.
pub(crate) fn literal(text: impl fmt::Display) -> String {
    printable(&text.to_string()).replace('`', "``")
}

/// Escapes the characters that could control a terminal or be invisible in it.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let hidden = matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
        if c.is_control() || hidden {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// A user's text as a message shows it: in quotes, short and printable.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 40;
    let bytes = text.as_ref();
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * SHOWN + 4)]);
    let shown: String = text.chars().take(SHOWN).collect();
    let more = if shown.len() < text.len() { "…" } else { "" };
    format!("\"{}{more}\"", literal(shown))
}

/// Names in quotes, separated by commas; a long list is cut short.
pub(crate) fn quoted_list<T: AsRef<[u8]>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 20;
    let mut shown: Vec<_> = names.into_iter().take(SHOWN + 1).map(quoted).collect();
    if let Some(last) = shown.get_mut(SHOWN) {
        *last = "…".into();
    }
    shown.join(", ")
}

/// A number with commas between its thousands.
pub(crate) fn grouped(number: impl fmt::Display) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// "1 row", "1,200 rows".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(count))
}
