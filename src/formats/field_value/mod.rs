//! What a field holds. Filters, groups, `unique`, `distinct` and `types` all ask
//! [`FieldValue::read`].

mod decimal;
pub(crate) mod time;

use std::cmp::Ordering;

pub(crate) use decimal::{Decimal, without_sign};
use decimal::{are_digits, is_grouped, split_at_mark};
use time::{Timestamp, parse_time_of_day};

use super::csv::guard::without_guard;
use crate::base::simd::window_of;
use crate::base::{Buffer, Error, quoted};
use crate::batch::NumberStyle;

#[derive(Clone, Copy, Debug)]
pub(crate) enum FieldValue<'a> {
    /// An empty field, or a null.
    Nothing,
    Bool(bool),
    Number {
        number: Decimal<'a>,
        /// The zeros at the end of `3.10`, which may be another version than `3.1`.
        version_zeros: usize,
    },
    /// A text such as `0300` or `12e4567`. It equals only the same text, but is ordered as a
    /// number.
    Code(&'a [u8], Decimal<'a>),
    Timestamp(Timestamp),
    /// Nanoseconds since midnight.
    TimeOfDay(i128),
    Text(&'a [u8]),
    /// A number between semicolons whose point may separate thousands, as in `1.250`.
    UnclearNumber(&'a [u8]),
}

/// A field without the spaces around it, and without the apostrophe of the formula guard.
#[inline]
pub(crate) fn bare(field: &[u8]) -> &[u8] {
    let is_bare = |byte: &u8| byte.is_ascii_graphic() && *byte != b'\'';
    if field.first().is_some_and(is_bare) && field.last().is_some_and(is_bare) {
        return field;
    }
    str::from_utf8(field).map_or(field, |text| without_guard(text.trim_start()).trim().as_bytes())
}

impl<'a> FieldValue<'a> {
    #[inline]
    pub(crate) fn read(field: &'a [u8], style: NumberStyle) -> Self {
        let text = bare(field);
        match text.first() {
            None => Self::Nothing,
            Some(b'0'..=b'9' | b'+' | b'-' | b'.' | b',' | b'i' | b'I') => {
                Self::read_number_or_time(text, style)
            }
            _ if text.eq_ignore_ascii_case(b"true") => Self::Bool(true),
            _ if text.eq_ignore_ascii_case(b"false") => Self::Bool(false),
            _ => Self::Text(text),
        }
    }

    /// The value of a field that is known to be text.
    #[inline]
    pub(crate) fn read_text(field: &'a [u8]) -> Self {
        match bare(field) {
            [] => Self::Nothing,
            text => Self::Text(text),
        }
    }

    fn read_number_or_time(text: &'a [u8], style: NumberStyle) -> Self {
        let Some(number) = Decimal::parse(text, style) else {
            let timestamp = Timestamp::parse(text).map(Self::Timestamp);
            let time = timestamp.or_else(|| parse_time_of_day(text).map(Self::TimeOfDay));
            return time.unwrap_or(Self::Text(text));
        };
        match style {
            NumberStyle::Typed => Self::number(number),
            NumberStyle::Semicolons if is_grouped(without_sign(text), b'.') => {
                Self::UnclearNumber(text)
            }
            _ if is_code(text) => Self::Code(text, number),
            NumberStyle::NamedComma => Self::number(number),
            _ => Self::Number { number, version_zeros: version_zeros(text) },
        }
    }

    pub(crate) fn number(number: Decimal<'a>) -> Self {
        Self::Number { number, version_zeros: 0 }
    }

    /// The number that it is, or that a code looks like.
    pub(crate) fn to_number(self) -> Option<Decimal<'a>> {
        match self {
            Self::Number { number, .. } | Self::Code(_, number) => Some(number),
            _ => None,
        }
    }

    /// Where a boolean is wanted, 1 and 0 are booleans too.
    pub(crate) fn to_bool(self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(flag),
            Self::Number { number, .. } => match number.to_i64()? {
                0 => Some(false),
                1 => Some(true),
                _ => None,
            },
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn equals(self, other: FieldValue) -> bool {
        match (self, other) {
            (Self::Nothing, FieldValue::Nothing) => true,
            (Self::Text(one), FieldValue::Text(other)) => one == other,
            (Self::Code(one, _), FieldValue::Code(other, _)) => one == other,
            (Self::Code(..), _) | (_, FieldValue::Code(..)) => false,
            _ => self.compare(other) == Some(Ordering::Equal),
        }
    }

    /// The order of two values, or `None` unless both are of one kind.
    #[inline]
    pub(crate) fn compare(self, other: FieldValue) -> Option<Ordering> {
        match (self, other) {
            (Self::Bool(one), FieldValue::Bool(other)) => Some(one.cmp(&other)),
            (Self::Timestamp(one), FieldValue::Timestamp(other)) => {
                Some(one.nanos.cmp(&other.nanos))
            }
            (Self::TimeOfDay(one), FieldValue::TimeOfDay(other)) => Some(one.cmp(&other)),
            (Self::Text(one), FieldValue::Text(other)) => Some(one.cmp(other)),
            _ => Some(self.to_number()?.compare(other.to_number()?)),
        }
    }

    /// The order in which groups are listed: numbers, nothing, times, booleans and then text.
    /// Two values tie only if they are equal.
    pub(crate) fn sort_order(self, other: FieldValue) -> Ordering {
        let by_value = || self.compare(other).unwrap_or(Ordering::Equal);
        let by_code = || self.code().cmp(&other.code());
        self.sort_class().cmp(&other.sort_class()).then_with(by_value).then_with(by_code)
    }

    /// A sort key that never contradicts `sort_order`, but may tie where that does not.
    pub(crate) fn sort_key(self) -> [u64; 4] {
        let class = self.sort_class();
        match self {
            Self::Number { number, .. } | Self::Code(_, number) => {
                let [sign, magnitude, digits] = number.sort_key();
                [class, sign, magnitude, digits]
            }
            Self::Timestamp(Timestamp { nanos, .. }) | Self::TimeOfDay(nanos) => {
                let unsigned = nanos.abs_diff(i128::MIN);
                [class, (unsigned >> 64) as u64, unsigned as u64, 0]
            }
            Self::Nothing => [class, 0, 0, 0],
            Self::Bool(flag) => [class, flag.into(), 0, 0],
            Self::Text(text) | Self::UnclearNumber(text) => {
                let start: [[u8; 8]; 4] = bytemuck::cast(window_of::<32>(text));
                let [first, second, third, fourth] = start.map(u64::from_be_bytes);
                // Text has the last class, so the first word has space for its first bytes too.
                [class.saturating_add(first), second, third, fourth]
            }
        }
    }

    fn sort_class(self) -> u64 {
        match self {
            Self::Number { .. } | Self::Code(..) => 0,
            Self::Nothing => 1,
            Self::Timestamp(_) => 2,
            Self::TimeOfDay(_) => 3,
            Self::Bool(_) => 4,
            Self::Text(_) | Self::UnclearNumber(_) => 5,
        }
    }

    fn code(self) -> Option<&'a [u8]> {
        if let Self::Code(text, _) = self { Some(text) } else { None }
    }

    /// Appends bytes that only equal values share. `3.1` and `3.10` get different ones, because
    /// merging two versions could not be undone.
    pub(crate) fn append_identity(self, bytes: &mut Buffer) {
        // A code sorts among the numbers but equals none, so its first byte is larger than those of
        // all classes.
        bytes.push(self.sort_class() as u8 + if self.code().is_some() { 8 } else { 0 });
        match self {
            Self::Nothing => {}
            Self::Bool(flag) => bytes.push(flag.into()),
            Self::Number { number, version_zeros } => {
                number.append_identity(bytes);
                (0..version_zeros).for_each(|_| bytes.push(b'0'));
            }
            Self::Timestamp(Timestamp { nanos, .. }) | Self::TimeOfDay(nanos) => {
                bytes.append(&nanos.to_le_bytes());
            }
            Self::Code(text, _) | Self::Text(text) | Self::UnclearNumber(text) => {
                bytes.append(text);
            }
        }
    }

    pub(crate) fn identity(self) -> Vec<u8> {
        let mut bytes = Buffer::default();
        self.append_identity(&mut bytes);
        bytes.to_vec()
    }

    /// Fails for an unclear number.
    pub(crate) fn check(self) -> Result<Self, Error> {
        let Self::UnclearNumber(text) = self else { return Ok(self) };
        let cause =
            format!("the point in {} could be a decimal mark or separate thousands", quoted(text));
        Err(Error::data(cause)
            .help("pass `decimal_mark=,` if it separates thousands, or else `decimal_mark=.`"))
    }
}

fn is_code(number: &[u8]) -> bool {
    match split_at_mark(number, |byte| !byte.is_ascii_digit()) {
        Some((before, after)) => {
            let is_e = number[before.len()].eq_ignore_ascii_case(&b'e');
            is_e && are_digits(after)
        }
        None => number.len() > 1 && number[0] == b'0',
    }
}

/// Counts the zeros that end a number which could be a version: one in `3.10`, none in `-3.10`.
/// `1.0` and `1.00` have none, as they are the same version too.
fn version_zeros(number: &[u8]) -> usize {
    match split_at_mark(number, |byte| byte == b'.') {
        Some((whole, fraction))
            if !whole.is_empty() && are_digits(whole) && are_digits(fraction) =>
        {
            fraction.iter().rev().position(|&digit| digit != b'0').unwrap_or(0)
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line holds the spellings of one value. The lines are in the order of groups.
    const VALUES: &[&[&str]] = &[
        &["-inf", "'-Infinity"],
        &["-5", "'-5", " -5.0 "],
        &["1", "1.0", "1.00", "+1", "10e-1"],
        &["300", "3e+2", "3.0e2"],
        &["0300"],
        &["3e2"],
        &["inf", "Infinity"],
        &["", " ", "\u{a0}"],
        &["-0001-12-31"],
        &["2024-06-01", "2024-6-1", "2024-06-01T00:00", "2024-06-01 02:00:00+02"],
        &["+10000-01-01"],
        &["01:02", "01:02:00.0"],
        &["false", "FALSE"],
        &["true", "True"],
        &["'a"],
        &["1,5"],
        &["1:02"],
        &["1:2"],
        &["2024-06-01 1:02"],
        &["=a", "'=a"],
        &["NaN"],
        &["Red"],
        &["info"],
        &["red", "red\t"],
    ];

    fn read(text: &str) -> FieldValue<'_> {
        FieldValue::read(text.as_bytes(), NumberStyle::Point)
    }

    #[test]
    fn equality_order_and_identity_agree() {
        let mut ranked = Vec::new();
        for (rank, spellings) in VALUES.iter().enumerate() {
            ranked.extend(spellings.iter().map(|&text| (rank, text, read(text))));
        }
        for &(rank, text, value) in &ranked {
            for &(other_rank, other_text, other) in &ranked {
                let (order, pair) = (rank.cmp(&other_rank), format!("{text:?} {other_text:?}"));
                assert_eq!(value.sort_order(other), order, "{pair}");
                assert_eq!(value.equals(other), order.is_eq(), "{pair}");
                assert_eq!(value.identity() == other.identity(), order.is_eq(), "{pair}");
                let by_key = value.sort_key().cmp(&other.sort_key());
                assert!(by_key == order || by_key.is_eq(), "{pair}");
            }
        }
    }

    #[test]
    fn two_versions_are_equal_numbers_with_different_identities() {
        assert!(read("3.1").equals(read("3.10")));
        assert_ne!(read("3.1").identity(), read("3.10").identity());
        for (text, style) in [("3.10", NumberStyle::Typed), ("3,10", NumberStyle::Semicolons)] {
            assert_eq!(FieldValue::read(text.as_bytes(), style).identity(), read("3.1").identity());
        }
    }

    #[test]
    fn between_semicolons_a_point_is_unclear_only_if_it_could_separate_thousands() {
        let is_clear =
            |text: &str| FieldValue::read(text.as_bytes(), NumberStyle::Semicolons).check().is_ok();
        assert!(
            ["0.125", "1.5", "1,250", "1234.567", "1.2500", "10.0.0.1"].into_iter().all(is_clear)
        );
        assert!(!["1.250", "-12.000", "999.999"].into_iter().any(is_clear));
    }
}
