//! Dates and times of a typed column, as values that a filter can compare.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_schema::DataType;
use arrow_schema::TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};

use crate::formats::field_value::FieldValue;
use crate::formats::field_value::time::{NANOS_PER_SECOND, Timestamp};

/// The value in a row of a column of dates or times. It is not printed, so it may be of any year.
pub(crate) fn typed_time(array: &dyn Array, row: usize) -> FieldValue<'static> {
    if array.is_null(row) {
        return FieldValue::Nothing;
    }
    macro_rules! count {
        ($type:ty) => {
            i128::from(array.as_primitive::<$type>().value(row))
        };
    }
    let nanos = match array.data_type() {
        DataType::Date32 => count!(Date32Type) * 86_400 * NANOS_PER_SECOND,
        DataType::Date64 => count!(Date64Type) * 1_000_000,
        DataType::Timestamp(Second, _) => count!(TimestampSecondType) * NANOS_PER_SECOND,
        DataType::Timestamp(Millisecond, _) => count!(TimestampMillisecondType) * 1_000_000,
        DataType::Timestamp(Microsecond, _) => count!(TimestampMicrosecondType) * 1000,
        DataType::Timestamp(Nanosecond, _) => count!(TimestampNanosecondType),
        DataType::Time32(Second) => count!(Time32SecondType) * NANOS_PER_SECOND,
        DataType::Time32(_) => count!(Time32MillisecondType) * 1_000_000,
        DataType::Time64(Microsecond) => count!(Time64MicrosecondType) * 1000,
        DataType::Time64(_) => count!(Time64NanosecondType),
        other => unreachable!("the plan keeps only dates and times unprinted, not {other}"),
    };
    match array.data_type() {
        DataType::Time32(_) | DataType::Time64(_) => FieldValue::TimeOfDay(nanos),
        DataType::Timestamp(_, Some(zone)) => {
            FieldValue::Timestamp(Timestamp { nanos, has_offset: !zone.is_empty() })
        }
        _ => FieldValue::Timestamp(Timestamp { nanos, has_offset: false }),
    }
}
