//! The values of options, as people type them. Every option of one kind is read by one function.

use std::ops::RangeInclusive;
use std::path::PathBuf;

/// A whole number, also as `1_000_000`, `1,000,000` or `1e6`.
pub(crate) fn number<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let is_grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let digits = text.trim().replace(['_', ','], "").to_lowercase();
    let (digits, power) = digits.split_once('e').unwrap_or((&digits, "0"));
    let value = || digits.parse::<u64>().ok()?.checked_mul(10u64.checked_pow(power.parse().ok()?)?);
    value()
        .filter(|_| is_grouped)
        .and_then(|value| value.try_into().ok())
        .ok_or_else(|| "give a whole number of 0 or more that fits in 64 bits".into())
}

pub(crate) fn lengths(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let clamped = |cells: u64| usize::try_from(cells).unwrap_or(usize::MAX);
    match (number(first), number(last.trim_start_matches('='))) {
        (Ok(first), Ok(last)) => Ok(clamped(first)..=clamped(last)),
        _ => Err("give a length such as 20, or a range such as 12..32".into()),
    }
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
        [byte] => Ok(*byte),
        _ => Err("give one ASCII character, or tab, or space"),
    }
}

/// A list is one row of CSV, so a name that holds a comma is quoted: `"Time, s",board`.
pub(crate) fn list(text: &str) -> Result<Vec<String>, csv::Error> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    let rows = reader.deserialize().collect::<Result<Vec<Vec<String>>, _>>()?;
    Ok(rows.concat())
}

pub(crate) fn numbers(text: &str) -> Result<Vec<u64>, String> {
    list(text).map_err(|error| error.to_string())?.iter().map(|item| number(item)).collect()
}

/// The path of a side file, where `-` is standard output.
pub(crate) fn side_file(path: PathBuf) -> PathBuf {
    if path.as_os_str() == "-" { "/dev/stdout".into() } else { path }
}

/// Hides from a command's help the shared options that it has no use for.
pub(crate) fn not_offered(names: &[&str]) -> impl FnMut(clap::Arg) -> clap::Arg {
    |option| {
        let is_named = names.contains(&option.get_id().as_str());
        option.hide(is_named)
    }
}
