//! A condition on rows, as the user wrote it.

use std::cmp::Ordering;
use std::str::FromStr;

use super::compared::WrittenValue;
use crate::base::{Error, Result, quoted};

/// A condition on a column, parsed from a text such as `outcome=win` or `length<=64`.
///
/// The operators are `=`, `!=`, `<`, `<=`, `>` and `>=`. The value may name another column, unless
/// it is in quotes. A job compares by the column's type, and refuses a value that the column cannot
/// hold.
#[derive(Clone, Debug)]
pub struct Filter {
    pub(crate) column: String,
    pub(crate) operator: Operator,
    pub(crate) value: WrittenValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// Longer spellings come first, so that `<=` is not read as `<`.
const OPERATORS: [(&str, Operator); 7] = [
    ("!=", Operator::Unequal),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("==", Operator::Equal),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
];

impl Operator {
    /// `None` means that the two cannot be compared, which only `!=` accepts.
    #[inline(always)]
    pub(crate) fn accepts(self, order: Option<Ordering>) -> bool {
        let Some(order) = order else { return self == Self::Unequal };
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    pub(crate) fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::Unequal)
    }

    pub(crate) fn sign(self) -> &'static str {
        OPERATORS.iter().rfind(|known| known.1 == self).map_or("", |known| known.0)
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = text.char_indices().find_map(|(at, _)| {
            Some((at, *OPERATORS.iter().find(|(sign, _)| text[at..].starts_with(sign))?))
        });
        let Some((at, (sign, operator))) = found.filter(|&(at, _)| !text[..at].trim().is_empty())
        else {
            return Err(Error::usage(format!("{} is no condition", quoted(text)))
                .help("write COLUMN=VALUE, or compare with !=, <, <=, > or >="));
        };
        let value = &text[at + sign.len()..];
        if value.trim_start().starts_with(['=', '<', '>', '!']) {
            return Err(Error::usage(format!("{} has an unknown sign", quoted(text)))
                .help("compare with =, !=, <, <=, > or >=")
                .or_help("put a value that begins with such a sign in quotes"));
        }
        Ok(Self { column: text[..at].trim().into(), operator, value: WrittenValue::new(value) })
    }
}

impl Filter {
    /// The column that it tests.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// The further conditions that the value seems to hold, as in `1 and length<9`.
    pub(crate) fn hidden_conditions(&self) -> Vec<Self> {
        let WrittenValue { text, is_quoted } = &self.value;
        // The value of `u='a' or u='b'` only seems to be in quotes.
        if *is_quoted && !text.contains(['\'', '"']) {
            return Vec::new();
        }
        let joiners = [" and ", " AND ", " or ", " OR ", "&", "|", ",", ";"];
        let parts = joiners.iter().flat_map(|joiner| text.split(joiner).skip(1));
        parts.filter_map(|part| part.parse().ok()).collect()
    }
}
