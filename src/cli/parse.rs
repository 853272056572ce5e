//! The values of flags.

use std::ops::RangeInclusive;

/// A whole number, also as `1_000_000`, `1,000,000` or `1e6`.
pub(super) fn number(text: &str) -> Result<u64, String> {
    let is_grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let digits = text.trim().replace(['_', ','], "").to_lowercase();
    let (digits, power) = digits.split_once('e').unwrap_or((&digits, "0"));
    let value = || digits.parse::<u64>().ok()?.checked_mul(10u64.checked_pow(power.parse().ok()?)?);
    value()
        .filter(|_| is_grouped)
        .ok_or_else(|| "give a whole number of 0 or more that fits in 64 bits".into())
}

pub(super) fn lengths(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let clamped = |cells| usize::try_from(cells).unwrap_or(usize::MAX);
    match (number(first), number(last.trim_start_matches('='))) {
        (Ok(first), Ok(last)) => Ok(clamped(first)..=clamped(last)),
        _ => Err("give a length such as 20, or a range such as 12..32".into()),
    }
}

/// Bytes: `KB`, `MB` and `GB` are powers of 1000; `K`, `KiB` and so on are powers of 1024.
pub(super) fn size(text: &str) -> Result<u64, &'static str> {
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

pub(super) fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        [byte] => Ok(*byte),
        _ => Err("give one ASCII character, or tab"),
    }
}
