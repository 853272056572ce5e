//! Types for the fields of text inputs, which have none of their own.

use std::io::Write;
use std::str::FromStr;

use chrono::{NaiveDateTime, NaiveTime, Timelike};

use super::literals::{Decimal, parse_bool, parse_timestamp};
use crate::base::option_values::list;
use crate::base::{Buffer, Error, Result, quoted};
use crate::batch::{Batch, FieldKind, Span};

/// A type that a user can give to a carried column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldType {
    /// A 64-bit signed integer. `3.0` fits, since pandas writes integers so beside a gap.
    Int,
    /// A 64-bit float.
    Float,
    /// `true` or `false` in any letter case, or `1` or `0`.
    Bool,
    /// A date such as `2024-06-01`.
    Date,
    /// A date and time in microseconds, without a zone. A time with an offset is converted to UTC.
    Timestamp,
    /// Text, whatever type the input has.
    Text,
}

const NAMES: [(&str, FieldType); 6] = [
    ("int", FieldType::Int),
    ("float", FieldType::Float),
    ("bool", FieldType::Bool),
    ("date", FieldType::Date),
    ("timestamp", FieldType::Timestamp),
    ("text", FieldType::Text),
];

/// The types of some columns, parsed from a text such as `id=int,day=date`.
///
/// The types are `int`, `float`, `bool`, `date`, `timestamp` and `text`.
#[derive(Clone, Debug, Default)]
pub struct ColumnTypes(pub(crate) Vec<(String, FieldType)>);

impl FromStr for ColumnTypes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut types = Self::default();
        for pair in list(text).map_err(|error| Error::usage(error.to_string()))? {
            let (column, name) = pair.rsplit_once('=').unwrap_or((&pair, ""));
            types.push(column.trim(), name)?;
        }
        Ok(types)
    }
}

impl ColumnTypes {
    /// Gives one more column a type, by the type's name. The column's name may hold commas.
    pub fn push(&mut self, column: &str, type_name: &str) -> Result<(), Error> {
        let named = NAMES.iter().find(|(name, _)| *name == type_name.trim()).ok_or_else(|| {
            let names = NAMES.map(|(name, _)| name).join(", ");
            Error::usage(format!(
                "{} is no type for the column {}",
                quoted(type_name),
                quoted(column)
            ))
            .help(format!("write NAME=TYPE, with one of {names}"))
        })?;
        self.0.push((column.into(), named.1));
        Ok(())
    }
}

impl FieldType {
    pub(crate) fn name(self) -> &'static str {
        NAMES[self as usize].0
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn in_arrow(self) -> arrow_schema::DataType {
        use arrow_schema::{DataType, TimeUnit};
        match self {
            Self::Int => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Bool => DataType::Boolean,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::Text => DataType::Utf8,
        }
    }

    /// Rewrites one column of a batch in this type's usual spelling. Returns the rows that do not fit.
    pub(crate) fn convert(self, batch: &mut Batch, column: usize) -> Vec<(usize, Error)> {
        let (base, mut rewritten) = (batch.text.len(), Buffer::default());
        let mut misfits = Vec::new();
        let spans = &mut batch.spans[column * batch.capacity..][..batch.rows];
        for (row, span) in spans.iter_mut().enumerate() {
            let field = span.of(&batch.text);
            if field.is_empty() || (self != Self::Text && field.trim_ascii().is_empty()) {
                *span = Span::NULL;
            } else if self == Self::Text {
                span.kind = FieldKind::Text;
            } else {
                let start = base + rewritten.len();
                let text = str::from_utf8(field).unwrap_or_default().trim();
                match self.rewrite(text, batch.has_decimal_comma, &mut rewritten) {
                    Some(kind) => *span = Span::new(start, base + rewritten.len(), kind),
                    None => misfits.push((row, self.misfit(field))),
                }
            }
        }
        batch.text.append(&rewritten);
        batch.text.pad();
        batch.verbatim = None;
        batch.is_plain = false;
        misfits
    }

    fn rewrite(self, field: &str, has_decimal_comma: bool, text: &mut Buffer) -> Option<FieldKind> {
        match self {
            Self::Int => {
                let number = Decimal::parse(field, has_decimal_comma)?.to_i64()?;
                text.append(itoa::Buffer::new().format(number).as_bytes());
            }
            Self::Float => {
                let number = match Decimal::parse(field, has_decimal_comma) {
                    Some(decimal) => decimal.to_f64()?,
                    // The words inf and NaN.
                    None => field.parse().ok().filter(|_| !field.contains(char::is_numeric))?,
                };
                text.append(ryu::Buffer::new().format(number).as_bytes());
                return Some(if number.is_finite() { FieldKind::Json } else { FieldKind::Text });
            }
            Self::Bool => write!(text, "{}", parse_bool(field)?).ok()?,
            Self::Date => {
                let time = parse_timestamp(field).filter(|time| time.time() == NaiveTime::MIN)?;
                return write!(text, "{}", time.date()).ok().map(|()| FieldKind::Text);
            }
            Self::Timestamp => {
                let fits = |time: &NaiveDateTime| {
                    time.nanosecond().is_multiple_of(1000) && time.nanosecond() < 1_000_000_000
                };
                return write!(text, "{:?}", parse_timestamp(field).filter(fits)?)
                    .ok()
                    .map(|()| FieldKind::Text);
            }
            Self::Text => return None,
        }
        Some(FieldKind::Json)
    }

    fn misfit(self, field: &[u8]) -> Error {
        Error::data(format!("{} does not fit the type {}", quoted(field), self.name()))
            .help("correct the field, or give the column another type in `types`")
    }
}
