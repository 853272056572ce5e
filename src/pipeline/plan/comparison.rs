//! How a filter reads the fields of a column, and the value that it compares them with.

use std::cmp::Ordering;

use chrono::{NaiveDateTime, NaiveTime};

use crate::formats::literals::{Decimal, parse_bool, parse_time, parse_timestamp};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Comparison {
    Number,
    /// Numbers of a typed column, which may be infinite.
    TypedNumber,
    Bool,
    /// A date, or a date with a time.
    Timestamp,
    Time,
    /// One of a fixed set of words.
    Choice(Vec<String>),
    /// Text that the user has declared as such, so that it may be ordered.
    Text,
    /// Boards, keys, lists, durations and whatever else is only ever equal or not.
    Unordered,
    /// Text without a type. A value decides how it is read, and between two such columns each row does.
    Untyped,
}

/// A field or a value, parsed for comparing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Comparable<'a> {
    Number(Decimal<'a>),
    Bool(bool),
    Timestamp(NaiveDateTime),
    Time(NaiveTime),
    Text(&'a str),
    /// Empty, null, or a word such as `NA`.
    Missing,
    /// It has digits, but is not of the comparison's kind.
    Misfit,
}

impl Comparable<'_> {
    /// `None` unless both are of one kind.
    pub(crate) fn compare(self, other: Comparable) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(a), Comparable::Number(b)) => Some(a.compare(b)),
            (Self::Bool(a), Comparable::Bool(b)) => Some(a.cmp(&b)),
            (Self::Timestamp(a), Comparable::Timestamp(b)) => Some(a.cmp(&b)),
            (Self::Time(a), Comparable::Time(b)) => Some(a.cmp(&b)),
            (Self::Text(a), Comparable::Text(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }

    pub(crate) fn is_known(self) -> bool {
        !matches!(self, Self::Missing | Self::Misfit)
    }
}

/// Whether a value is a code such as `0300` or `12e4567`, which only looks like a number.
fn is_code(value: &str) -> bool {
    let are_digits =
        |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match value.split_once(['e', 'E']) {
        Some((before, behind)) => are_digits(before) && are_digits(behind),
        None => value.strip_prefix('0').is_some_and(are_digits),
    }
}

impl Comparison {
    #[cfg(feature = "arrow")]
    pub(crate) fn of_arrow(data_type: &arrow_schema::DataType) -> Self {
        use arrow_schema::DataType::*;
        match data_type {
            Dictionary(_, values) => Self::of_arrow(values),
            RunEndEncoded(_, values) => Self::of_arrow(values.data_type()),
            Boolean => Self::Bool,
            Date32 | Date64 | Timestamp(..) => Self::Timestamp,
            Time32(_) | Time64(_) => Self::Time,
            Utf8 | LargeUtf8 | Utf8View | Null => Self::Untyped,
            number if number.is_numeric() => Self::TypedNumber,
            _ => Self::Unordered,
        }
    }

    /// How untyped text is compared with `value`.
    pub(crate) fn of_value(value: &str, is_ordering: bool) -> Self {
        match Self::Untyped.read(value.as_bytes(), false) {
            Comparable::Number(_) if is_ordering || !is_code(value) => Self::Number,
            Comparable::Timestamp(_) => Self::Timestamp,
            Comparable::Time(_) => Self::Time,
            _ => Self::Unordered,
        }
    }

    pub(crate) fn has_order(&self) -> bool {
        !matches!(self, Self::Choice(_) | Self::Unordered)
    }

    /// Spaces around a field do not count.
    #[inline]
    pub(crate) fn read<'a>(&self, field: &'a [u8], has_decimal_comma: bool) -> Comparable<'a> {
        let text = str::from_utf8(field).unwrap_or_default().trim();
        let number = || Decimal::parse(text, has_decimal_comma).map(Comparable::Number);
        let timestamp = || parse_timestamp(text).map(Comparable::Timestamp);
        let time = || parse_time(text).map(Comparable::Time);
        let parsed = match self {
            Self::TypedNumber if matches!(text, "inf" | "-inf") => {
                Some(Comparable::Number(Decimal::infinite(text == "-inf")))
            }
            Self::Number | Self::TypedNumber => number(),
            Self::Bool => parse_bool(text).map(Comparable::Bool),
            Self::Timestamp => timestamp(),
            Self::Time => time(),
            Self::Text => (!text.is_empty()).then_some(Comparable::Text(text)),
            Self::Choice(_) | Self::Unordered => Some(Comparable::Text(text)),
            Self::Untyped => number().or_else(timestamp).or_else(time),
        };
        parsed.unwrap_or_else(|| match text.contains(char::is_numeric) {
            true => Comparable::Misfit,
            false => Comparable::Missing,
        })
    }

    pub(crate) fn can_hold(&self, value: &str) -> bool {
        match self {
            Self::Choice(words) => words.iter().any(|word| word == value),
            _ => self.read(value.as_bytes(), false).is_known(),
        }
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Number | Self::TypedNumber => "a number such as 1000 or 0.5".into(),
            Self::Bool => "true or false".into(),
            Self::Timestamp => {
                "a date such as 2024-06-01, or a time such as 2024-06-01 12:00:00".into()
            }
            Self::Time => "a time such as 12:00:00".into(),
            Self::Choice(words) => format!("one of {}", words.join(", ")),
            Self::Text | Self::Unordered => "text".into(),
            Self::Untyped => "a number or an ISO date, as the other column has".into(),
        }
    }

    /// How to compare two columns. Untyped text is read as the other column's type.
    pub(crate) fn shared_with(self, other: Self) -> Option<Self> {
        let is_text = |one: &Self| matches!(one, Self::Choice(_) | Self::Text | Self::Unordered);
        match (self, other) {
            (Self::Untyped, typed) | (typed, Self::Untyped) => Some(typed),
            (one, other) if one == other => Some(one),
            (one, other) => (is_text(&one) && is_text(&other)).then_some(Self::Unordered),
        }
    }
}
