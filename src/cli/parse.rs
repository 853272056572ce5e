//! The values of flags.

use std::ops::RangeInclusive;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use encoding_rs::Encoding;

use crate::error::grouped;
use crate::game::MAX_CELLS;

/// Leaves room to count on in signed 64-bit columns.
const MAX_COUNT: u64 = 1_000_000_000_000_000_000;

/// One of some words, each of which stands for a value.
pub(crate) fn choice<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let value = |word: String| {
        choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1).ok_or("not a choice")
    };
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(value)
}

/// A whole number, also as `1_000_000`, `1,000,000` or `1e6`.
pub(crate) fn number(text: &str) -> Result<u64, String> {
    let is_grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let digits = text.trim().replace(['_', ','], "").to_lowercase();
    let (digits, power) = digits.split_once('e').unwrap_or((&digits, "0"));
    let value = || digits.parse::<u64>().ok()?.checked_mul(10u64.checked_pow(power.parse().ok()?)?);
    value()
        .filter(|_| is_grouped)
        .ok_or_else(|| "give a whole number of 0 or more that fits in 64 bits".into())
}

pub(crate) fn count(text: &str) -> Result<u64, String> {
    let most = MAX_COUNT.min(isize::MAX as u64);
    number(text).and_then(|count| {
        if count <= most { Ok(count) } else { Err(format!("the limit is {}", grouped(most))) }
    })
}

pub(crate) fn lengths(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (number(first), number(last.trim_start_matches('='))) {
        (Ok(first), Ok(last)) if first > last => Err("the shorter length comes first".into()),
        (Ok(0), Ok(_)) => Err("a board in a file needs at least 1 cell".into()),
        (Ok(_), Ok(last)) if last > MAX_CELLS as u64 => {
            Err(format!("the limit is {} cells", grouped(MAX_CELLS)))
        }
        (Ok(first), Ok(last)) => Ok(first as usize..=last as usize),
        _ => Err("give a length such as 20, or a range such as 12..32".into()),
    }
}

pub(crate) fn chance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|chance| (0.0..=1.0).contains(chance))
        .ok_or("give a number from 0 to 1")
}

/// Bytes: `KB`, `MB` and `GB` are powers of 1000; `K`, `KiB` and so on are powers of 1024.
pub(crate) fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_lowercase();
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = &text[digits.len()..];
    let power =
        unit.chars().next().and_then(|prefix| "kmgt".find(prefix)).map_or(0, |index| index + 1);
    let base = match &unit[power.min(1)..] {
        "" | "ib" => Some(1024f64),
        "b" => Some(1000.0),
        _ => None,
    };
    let bytes = base
        .zip(digits.trim().replace('_', "").parse::<f64>().ok())
        .map(|(base, count)| count * base.powi(power as i32));
    bytes
        .filter(|&bytes| bytes >= 1.0)
        .map(|bytes| bytes as u64)
        .ok_or("give a size such as 500000, 200MB or 1GiB")
}

pub(crate) fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        [b'"' | b'\n' | b'\r' | 0] => Err("a quote or a line end cannot separate cells"),
        [byte] => Ok(*byte),
        _ => Err("give one ASCII character, or tab"),
    }
}

/// The labels of the web, and the spellings that Python users know.
pub(crate) fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    let label = name.to_lowercase().replace('_', "-");
    let label = label
        .trim_end_matches("-sig")
        .replace("16-", "16")
        .replace("utf16", "utf-16")
        .replace("latin-", "latin")
        .replace("mac-roman", "mac");
    let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    known(name)
        .or(known(&label))
        .ok_or("give a name such as utf-8, utf-16le, windows-1252, shift_jis or macintosh")
}
