//! The type by which the fields of a column are compared.

use crate::batch::{Kind, NamedColumn, NumberStyle, Words};
use crate::formats::field_types::FieldType;
use crate::formats::field_value::FieldValue;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ValueType {
    /// Text without a type. Each field has the value that it spells.
    Untyped,
    Number,
    Bool,
    /// A date, or a date with a time.
    Timestamp {
        /// In a zone other than UTC, a time without an offset could be meant in either.
        needs_offset: bool,
    },
    TimeOfDay,
    /// Text that the user has declared as such, so that it may be ordered.
    Text,
    /// One of a fixed set of words.
    Choice(Vec<String>),
    /// Boards, keys, lists, durations and whatever else is only ever equal or not.
    Unordered,
}

impl ValueType {
    pub(crate) fn of_result(named: &NamedColumn) -> Self {
        match (named.field.kind, &named.words) {
            (Kind::Int | Kind::Float, _) | (_, Words::Digits) => Self::Number,
            (Kind::Bool, _) => Self::Bool,
            (_, Words::OneOf(words)) => Self::Choice(words.clone()),
            (_, Words::Any) => Self::Unordered,
        }
    }

    /// `field_type` is the type that the user gave the column.
    pub(crate) fn of_input(named: &NamedColumn, field_type: Option<FieldType>) -> Self {
        match field_type {
            _ if named.field.kind == Kind::Board => Self::Unordered,
            Some(FieldType::Int | FieldType::Float) => Self::Number,
            Some(FieldType::Bool) => Self::Bool,
            Some(FieldType::Date | FieldType::Timestamp) => Self::Timestamp { needs_offset: false },
            Some(FieldType::Text) => Self::Text,
            #[cfg(feature = "arrow")]
            None if let Some(typed) = &named.field.typed => Self::of_arrow(typed.data_type()),
            None => Self::Untyped,
        }
    }

    #[cfg(feature = "arrow")]
    fn of_arrow(data_type: &arrow_schema::DataType) -> Self {
        use arrow_schema::DataType::*;
        const UTC: [&str; 9] = ["", "UTC", "utc", "Etc/UTC", "GMT", "Z", "+00:00", "+0000", "+00"];
        match crate::formats::arrow::types::unpacked(data_type) {
            Boolean => Self::Bool,
            Timestamp(_, Some(zone)) => Self::Timestamp { needs_offset: !UTC.contains(&&**zone) },
            Date32 | Date64 | Timestamp(_, None) => Self::Timestamp { needs_offset: false },
            Time32(_) | Time64(_) => Self::TimeOfDay,
            // A CSV that was converted to Parquet holds its numbers as strings.
            Utf8 | LargeUtf8 | Utf8View | Null => Self::Untyped,
            number if number.is_numeric() => Self::Number,
            _ => Self::Unordered,
        }
    }

    /// The type by which untyped text is ordered against a value, if that value has an order.
    pub(crate) fn for_ordering_by(value: FieldValue) -> Option<Self> {
        match value {
            FieldValue::Number { .. } | FieldValue::Code(..) => Some(Self::Number),
            FieldValue::Timestamp(_) => Some(Self::Timestamp { needs_offset: false }),
            FieldValue::TimeOfDay(_) => Some(Self::TimeOfDay),
            _ => None,
        }
    }

    pub(crate) fn has_order(&self) -> bool {
        !matches!(self, Self::Choice(_) | Self::Unordered)
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Self::Text | Self::Choice(_) | Self::Unordered)
    }

    /// The value of a field. Among numbers `007` is a number, and among booleans `1` is a boolean.
    #[inline]
    pub(crate) fn read<'a>(&self, field: &'a [u8], style: NumberStyle) -> FieldValue<'a> {
        if self.is_text() {
            return FieldValue::read_text(field);
        }
        let value = FieldValue::read(field, style);
        match (self, value) {
            (Self::Number, FieldValue::Code(_, number)) => FieldValue::number(number),
            (Self::Bool, _) => value.to_bool().map_or(value, FieldValue::Bool),
            _ => value,
        }
    }

    /// Whether a value is of this type. Untyped text counts as holding just what can be ordered.
    pub(crate) fn holds(&self, value: FieldValue) -> bool {
        match (self, value) {
            (Self::Untyped, _) => Self::for_ordering_by(value).is_some(),
            (Self::Timestamp { needs_offset }, FieldValue::Timestamp(time)) => {
                time.has_offset || !needs_offset
            }
            (Self::Choice(words), FieldValue::Text(text)) => {
                words.iter().any(|word| word.as_bytes() == text)
            }
            (Self::Number, FieldValue::Number { .. })
            | (Self::Bool, FieldValue::Bool(_))
            | (Self::TimeOfDay, FieldValue::TimeOfDay(_))
            | (Self::Text | Self::Unordered, FieldValue::Text(_)) => true,
            _ => false,
        }
    }

    pub(crate) fn describe(&self) -> String {
        let description = match self {
            Self::Untyped => "a number or an ISO date, as the other column has",
            Self::Number => "a number such as 1000 or 0.5",
            Self::Bool => "true or false",
            Self::Timestamp { needs_offset: false } => {
                "a date such as 2024-06-01, or a time such as 2024-06-01 12:00:00"
            }
            Self::Timestamp { needs_offset: true } => {
                "a time with an offset such as 2024-06-01 12:00:00+02:00, since the column's zone is not UTC"
            }
            Self::TimeOfDay => "a time such as 12:00:00",
            Self::Text | Self::Unordered => "text",
            Self::Choice(words) => return format!("one of {}", words.join(", ")),
        };
        description.into()
    }

    /// The type by which two columns are compared. Untyped text is read as the other column's type.
    pub(crate) fn shared_with(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Untyped, typed) | (typed, Self::Untyped) => Some(typed.clone()),
            (Self::Timestamp { needs_offset: one }, Self::Timestamp { needs_offset: other }) => {
                Some(Self::Timestamp { needs_offset: *one || *other })
            }
            _ if self == other => Some(self.clone()),
            _ => (self.is_text() && other.is_text()).then_some(Self::Unordered),
        }
    }
}
