//! Types for the fields of text inputs, which have none of their own.

use std::io::Write;
use std::str::FromStr;

use chrono::{NaiveTime, Timelike};

use super::field_value::{FieldValue, bare, without_sign};
use crate::base::option_values::list;
use crate::base::{Buffer, Error, Result, quoted};
use crate::batch::{Batch, FieldKind, Span};

/// A type that a user can give to a carried column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldType {
    /// A 64-bit signed integer. `3.0` fits, since pandas writes integers that way in a column with
    /// nulls.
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

    /// Rewrites one column of a batch in this type's usual spelling. Returns the rows that do not
    /// fit.
    pub(crate) fn convert(self, batch: &mut Batch, column: usize) -> Vec<(usize, Error)> {
        let (base, mut rewritten) = (batch.text.len(), Buffer::default());
        let mut mismatches = Vec::new();
        let spans = &mut batch.spans[column * batch.capacity..][..batch.rows];
        for (row, span) in spans.iter_mut().enumerate() {
            let field = span.of(&batch.text);
            if self == Self::Text {
                *span = if field.is_empty() {
                    Span::NULL
                } else {
                    Span { kind: FieldKind::Text, ..*span }
                };
                continue;
            }
            let start = base + rewritten.len();
            match FieldValue::read(field, batch.number_style.of_field(span.kind)).check() {
                Ok(FieldValue::Nothing) => *span = Span::NULL,
                Ok(value) => match self.rewrite(field, value, &mut rewritten) {
                    Some(kind) => *span = Span::new(start, base + rewritten.len(), kind),
                    None => mismatches.push((row, self.type_mismatch(field))),
                },
                Err(error) => mismatches.push((row, error)),
            }
        }
        batch.text.append(&rewritten);
        batch.text.pad();
        batch.verbatim = None;
        batch.is_plain = false;
        mismatches
    }

    /// Appends a field's value in this type's usual spelling. `None` if it does not fit the type.
    fn rewrite(self, field: &[u8], value: FieldValue, text: &mut Buffer) -> Option<FieldKind> {
        match (self, value) {
            (Self::Int, _) => {
                let number = value.to_number()?.to_i64()?;
                text.append(itoa::Buffer::new().format(number).as_bytes());
                Some(FieldKind::Json)
            }
            (Self::Float, FieldValue::Text(word))
                if without_sign(word).eq_ignore_ascii_case(b"nan") =>
            {
                text.append(b"NaN");
                Some(FieldKind::Text)
            }
            (Self::Float, _) => {
                // A decimal number has only one zero, but a float keeps the sign of `-0.0`.
                let sign = if bare(field).starts_with(b"-") { -1.0 } else { 1.0 };
                let number = value.to_number()?.to_f64()?.copysign(sign);
                text.append(ryu::Buffer::new().format(number).as_bytes());
                Some(if number.is_finite() { FieldKind::Json } else { FieldKind::Text })
            }
            (Self::Bool, _) => {
                write!(text, "{}", value.to_bool()?).ok()?;
                Some(FieldKind::Json)
            }
            (Self::Date, FieldValue::Timestamp(time)) => {
                let midnight = time.to_date_time().filter(|time| time.time() == NaiveTime::MIN)?;
                write!(text, "{}", midnight.date()).ok()?;
                Some(FieldKind::Text)
            }
            (Self::Timestamp, FieldValue::Timestamp(time)) => {
                let time = time.to_date_time().filter(|time| time.nanosecond() % 1000 == 0)?;
                write!(text, "{time:?}").ok()?;
                Some(FieldKind::Text)
            }
            _ => None,
        }
    }

    fn type_mismatch(self, field: &[u8]) -> Error {
        Error::data(format!("{} does not fit the type {}", quoted(field), self.name()))
            .help("correct the field, or give the column another type in `types`")
    }
}
