//! Dates and times of day, read from ISO 8601 text.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Timelike, Utc};

pub(crate) const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// A date with a time. A date alone means its midnight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timestamp {
    /// Nanoseconds since 1970. A time with an offset has been converted to UTC.
    pub(crate) nanos: i128,
    pub(crate) has_offset: bool,
}

impl Timestamp {
    /// Reads a date, perhaps with a time after `T` or a space.
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        // With fewer digits for the year, 01-02-03 could be read in three ways. ISO gives a sign to
        // a year outside 0 to 9999.
        let unsigned = super::decimal::without_sign(text);
        let year_digits = unsigned.iter().position(|byte| !byte.is_ascii_digit())?;
        if year_digits < 4 || unsigned[year_digits] != b'-' {
            return None;
        }
        let text = str::from_utf8(text).ok()?;
        let Some((date, rest)) = text.split_once(['T', ' ']) else {
            let midnight = text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN);
            return Some(Self::of(midnight.and_utc(), false));
        };
        let (clock, zone) =
            rest.split_at(rest.find(['+', '-', 'Z', 'U', ' ']).unwrap_or(rest.len()));
        let local = date.parse::<NaiveDate>().ok()?.and_time(parse_clock(clock.as_bytes())?);
        let utc = match zone.trim_start() {
            "" | "UTC" => local.and_utc(),
            // This format also takes Z, and an offset without minutes, as DuckDB writes it.
            offset => DateTime::parse_from_str(&format!("{local:?}{offset}"), "%FT%T%.f%#z")
                .ok()?
                .to_utc(),
        };
        Some(Self::of(utc, !zone.is_empty()))
    }

    fn of(time: DateTime<Utc>, has_offset: bool) -> Self {
        let nanos = i128::from(time.timestamp()) * NANOS_PER_SECOND + i128::from(time.nanosecond());
        Self { nanos, has_offset }
    }

    pub(crate) fn to_date_time(self) -> Option<NaiveDateTime> {
        let seconds = i64::try_from(self.nanos.div_euclid(NANOS_PER_SECOND)).ok()?;
        let nanos = self.nanos.rem_euclid(NANOS_PER_SECOND) as u32;
        Some(DateTime::from_timestamp(seconds, nanos)?.naive_utc())
    }
}

/// Reads a time of day, as nanoseconds since midnight.
pub(super) fn parse_time_of_day(text: &[u8]) -> Option<i128> {
    let clock = parse_clock(text)?;
    let seconds = i128::from(clock.num_seconds_from_midnight());
    Some(seconds * NANOS_PER_SECOND + i128::from(clock.nanosecond()))
}

/// Each part must have two digits, since `1:2` is more often a ratio or a score.
fn parse_clock(text: &[u8]) -> Option<NaiveTime> {
    let is_part = |at: usize| matches!(text.get(at..at + 2), Some([b'0'..=b'5', b'0'..=b'9']));
    let has_part_after = |colon: usize| text.get(colon) == Some(&b':') && is_part(colon + 1);
    let has_two_digits = is_part(0) && has_part_after(2) && (text.len() == 5 || has_part_after(5));
    if has_two_digits { str::from_utf8(text).ok()?.parse().ok() } else { None }
}
