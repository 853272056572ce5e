//! Numbers, times and booleans as text holds them. Filters and `types` both read them here.

use std::cmp::Ordering;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

/// A decimal number, with all of its digits. It is `0.DIGITS` times ten to the `magnitude`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decimal<'a> {
    is_negative: bool,
    /// The digits that stood before and behind the decimal mark, without leading zeros.
    digits: [&'a str; 2],
    magnitude: i64,
}

impl<'a> Decimal<'a> {
    /// Reads a number such as `-12`, `.5` or `1e-7`.
    pub(crate) fn parse(text: &'a str, has_decimal_comma: bool) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
            None => (unsigned, 0),
        };
        let is_mark = |c: char| c == '.' || (c == ',' && has_decimal_comma);
        let (whole, fraction) = mantissa.split_once(is_mark).unwrap_or((mantissa, ""));
        let are_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        if whole.len() + fraction.len() == 0 || !are_digits(whole) || !are_digits(fraction) {
            return None;
        }
        let whole = whole.trim_start_matches('0');
        let kept = if whole.is_empty() { fraction.trim_start_matches('0') } else { fraction };
        let magnitude =
            whole.len() as i64 - (fraction.len() - kept.len()) as i64 + i64::from(exponent);
        Some(Self { is_negative: text.starts_with('-'), digits: [whole, kept], magnitude })
    }

    /// Infinity, which typed columns of floats can hold.
    pub(crate) fn infinite(is_negative: bool) -> Self {
        Self { is_negative, digits: ["1", ""], magnitude: i64::MAX }
    }

    fn digit_count(self) -> usize {
        self.digits[0].len() + self.digits[1].len()
    }

    /// Its digits, and then zeros without end.
    fn padded_digits(self) -> impl Iterator<Item = u8> {
        self.digits.into_iter().flat_map(str::bytes).chain(std::iter::repeat(b'0'))
    }

    fn sign(self) -> i8 {
        match (self.digit_count(), self.is_negative) {
            (0, _) => 0,
            (_, true) => -1,
            (_, false) => 1,
        }
    }

    pub(crate) fn compare(self, other: Self) -> Ordering {
        if self.sign() != other.sign() || self.sign() == 0 {
            return self.sign().cmp(&other.sign());
        }
        let count = self.digit_count().max(other.digit_count());
        let by_digits = || self.padded_digits().take(count).cmp(other.padded_digits().take(count));
        let by_size = self.magnitude.cmp(&other.magnitude).then_with(by_digits);
        if self.is_negative { by_size.reverse() } else { by_size }
    }

    /// `None` unless it is a whole number that fits.
    pub(crate) fn to_i64(self) -> Option<i64> {
        if self.sign() == 0 {
            return Some(0);
        }
        let whole_digits = usize::try_from(self.magnitude).ok().filter(|&digits| digits <= 19)?;
        let mut fraction = self.padded_digits().take(self.digit_count()).skip(whole_digits);
        if fraction.any(|digit| digit != b'0') {
            return None;
        }
        let whole = self.padded_digits().take(whole_digits);
        let size = whole.fold(0, |size, digit| 10 * size + i128::from(digit - b'0'));
        i64::try_from(i128::from(self.sign()) * size).ok()
    }

    /// The nearest float, unless the number is too large for one.
    pub(crate) fn to_f64(self) -> Option<f64> {
        let Self { is_negative, digits: [whole, fraction], magnitude } = self;
        let sign = if is_negative { "-" } else { "" };
        let number: f64 = format!("{sign}0.{whole}{fraction}e{magnitude}").parse().ok()?;
        number.is_finite().then_some(number)
    }
}

pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    let is_one_of = |word: &str, digit: &str| text.eq_ignore_ascii_case(word) || text == digit;
    if is_one_of("true", "1") { Some(true) } else { is_one_of("false", "0").then_some(false) }
}

pub(crate) fn parse_time(text: &str) -> Option<NaiveTime> {
    text.parse().ok()
}

/// An ISO 8601 date, perhaps with a time after `T` or a space. An offset is converted to UTC.
pub(crate) fn parse_timestamp(text: &str) -> Option<NaiveDateTime> {
    // With fewer digits for the year, 01-02-03 could be read in three ways.
    if text.bytes().position(|byte| !byte.is_ascii_digit()) != Some(4) {
        return None;
    }
    let (date, rest) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
    let (time, zone) = rest.split_at(rest.find(['+', '-', 'Z', 'U', ' ']).unwrap_or(rest.len()));
    let local = date.parse::<NaiveDate>().ok()?.and_time(parse_time(time)?);
    match zone.trim_start() {
        "" | "UTC" => Some(local),
        // This format also takes Z, and an offset without minutes, as DuckDB writes it.
        offset => DateTime::parse_from_str(&format!("{local:?}{offset}"), "%FT%T%.f%#z")
            .ok()
            .map(|time| time.naive_utc()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(text: &str) -> Decimal<'_> {
        Decimal::parse(text, false).unwrap()
    }

    #[test]
    fn numbers_are_ordered_by_all_their_digits() {
        let ascending: [&[&str]; 9] = [
            &["-1e400"],
            &["-12", "-012.0", "-1.2E1"],
            &["-0.05", "-5e-2"],
            &["0", "-0.0", "+.0", "0e99"],
            &["1e-400"],
            &["0.1", ".10"],
            &["0.10000000000000000001"],
            &["9007199254740992", "9007199254740992."],
            &["9007199254740993"],
        ];
        let ranked = || {
            (0..)
                .zip(ascending)
                .flat_map(|(rank, texts)| texts.iter().map(move |text| (rank, text)))
        };
        for (rank, text) in ranked() {
            for (other_rank, other) in ranked() {
                assert_eq!(
                    decimal(text).compare(decimal(other)),
                    i32::cmp(&rank, &other_rank),
                    "{text} {other}"
                );
            }
            assert_eq!(
                decimal(text).to_f64(),
                text.parse().ok().filter(|number: &f64| number.is_finite())
            );
        }
        for text in ["", ".", "-", "1,5", "1.2.3", "1e", "--1", "0x1", "inf", "1 000"] {
            assert!(Decimal::parse(text, false).is_none(), "{text}");
        }
    }

    #[test]
    fn only_whole_numbers_that_fit_are_integers() {
        let texts =
            ["3.0", "-3e2", "120e-1", "-9223372036854775808", "9223372036854775808", "1.5", "0.01"];
        let expected = [Some(3), Some(-300), Some(12), Some(i64::MIN), None, None, None];
        assert_eq!(texts.map(|text| decimal(text).to_i64()), expected);
    }
}
