//! Dates that Spark wrote in its old calendar, which is Julian before October 1582.
//!
//! Every other reader takes them for Gregorian, and so is days off. Spark itself refuses them.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{ArrowError, DataType, TimeUnit};

use crate::base::{Error, Result};
use crate::batch::cast;

/// 15 October 1582 and 1 January 1900, in days from 1970.
const FIRST_GREGORIAN_DAY: i64 = -141_427;
const FIRST_DAY_OF_1900: i64 = -25_567;

#[derive(Clone, Copy, Debug)]
pub(crate) struct OldCalendar {
    /// Outside UTC, the old calendar also has other offsets for the time zones before 1900.
    first_day_of_timestamps: i64,
}

impl OldCalendar {
    /// `metadata` looks a key up in a Parquet file's metadata.
    #[cfg(feature = "parquet")]
    pub(crate) fn of<'a>(metadata: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let spark = |key: &str| metadata(&format!("org.apache.spark.{key}"));
        let is_marked = spark("legacyDateTime").is_some() || spark("legacyINT96").is_some();
        // Spark has marked such files since 3.0, and those with INT96 since 3.1.
        let is_too_old_to_mark = match spark("version") {
            Some(version) => ["1.", "2.", "3.0."].iter().any(|old| version.starts_with(old)),
            None => spark("sql.parquet.row.metadata").is_some(),
        };
        let is_utc = matches!(spark("timeZone"), Some("UTC" | "Etc/UTC" | "GMT" | "Z"));
        let first_day_of_timestamps = if is_utc { FIRST_GREGORIAN_DAY } else { FIRST_DAY_OF_1900 };
        (is_marked || is_too_old_to_mark).then_some(Self { first_day_of_timestamps })
    }

    pub(crate) fn error() -> Error {
        Error::data("the date is in Spark's old calendar, and so early that it would be read wrongly")
            .help("write the file again in Spark 3.1 or later, with the rebase modes for writing set to CORRECTED")
            .or_help("leave the column out with `keep`")
    }

    /// For each row, whether it holds a date that the two calendars disagree on.
    pub(crate) fn early_rows(self, array: &ArrayRef) -> Result<Vec<bool>, ArrowError> {
        let mut is_early = match array.data_type() {
            DataType::Date32 => is_below(&cast(array, &DataType::Int32)?, FIRST_GREGORIAN_DAY)?,
            DataType::Timestamp(unit, _) => {
                let per_second = match unit {
                    TimeUnit::Second => 1,
                    TimeUnit::Millisecond => 1_000,
                    TimeUnit::Microsecond => 1_000_000,
                    TimeUnit::Nanosecond => 1_000_000_000,
                };
                is_below(array, (self.first_day_of_timestamps * 86_400).saturating_mul(per_second))?
            }
            DataType::Struct(_) => {
                let mut in_any_field = vec![false; array.len()];
                for field in array.as_struct().columns() {
                    for (any, is_early) in in_any_field.iter_mut().zip(self.early_rows(field)?) {
                        *any |= is_early;
                    }
                }
                in_any_field
            }
            DataType::List(_) => {
                let lists = array.as_list::<i32>();
                in_any_item(&self.early_rows(lists.values())?, lists.value_offsets())
            }
            DataType::Map(..) => {
                let entries: ArrayRef = std::sync::Arc::new(array.as_map().entries().clone());
                in_any_item(&self.early_rows(&entries)?, array.as_map().value_offsets())
            }
            _ => vec![false; array.len()],
        };
        for (row, is_early) in is_early.iter_mut().enumerate() {
            *is_early &= array.is_valid(row);
        }
        Ok(is_early)
    }
}

fn is_below(numbers: &ArrayRef, limit: i64) -> Result<Vec<bool>, ArrowError> {
    let numbers = cast(numbers, &DataType::Int64)?;
    Ok(numbers.as_primitive::<Int64Type>().values().iter().map(|&number| number < limit).collect())
}

fn in_any_item(items: &[bool], offsets: &[i32]) -> Vec<bool> {
    offsets
        .windows(2)
        .map(|ends| items[ends[0] as usize..ends[1] as usize].contains(&true))
        .collect()
}
