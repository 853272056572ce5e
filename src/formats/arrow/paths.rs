//! Paths into nested columns: by a struct's field, a list's position or a map's key.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt64Array};
use arrow_schema::{ArrowError, DataType, FieldRef};

use crate::base::Result;
use crate::batch::cast;
use crate::formats::json::scan::list_position;

pub(crate) fn field_at(field: &FieldRef, path: &[String]) -> Option<FieldRef> {
    use DataType::*;
    path.iter().try_fold(field.clone(), |field, step| match field.data_type() {
        Struct(fields) => Some(fields.find(step)?.1.clone()),
        List(item) | LargeList(item) | FixedSizeList(item, _) => {
            step.parse::<isize>().ok().map(|_| item.clone())
        }
        Map(entries, _) if let Struct(pair) = entries.data_type() => Some(pair[1].clone()),
        _ => None,
    })
}

/// The path must be one that `field_at` finds. A row is null where any step is missing.
pub(crate) fn array_at(array: &ArrayRef, path: &[String]) -> Result<ArrayRef, ArrowError> {
    path.iter().try_fold(array.clone(), |array, step| {
        let take = |values: &ArrayRef, index: &dyn Fn(usize) -> Option<usize>| {
            let indices = (0..array.len())
                .map(|row| index(row).filter(|_| array.is_valid(row)).map(|index| index as u64));
            arrow_select::take::take(values, &indices.collect::<UInt64Array>(), None)
        };
        match array.data_type() {
            DataType::Struct(_) => {
                let values = array.as_struct().column_by_name(step).expect("the path is known");
                if array.null_count() == 0 { Ok(values.clone()) } else { take(values, &Some) }
            }
            DataType::Map(..) => {
                let (map, keys) = (array.as_map(), cast(array.as_map().keys(), &DataType::Utf8)?);
                let entries = |row: usize| {
                    map.value_offsets()[row] as usize..map.value_offsets()[row + 1] as usize
                };
                take(map.values(), &|row| {
                    entries(row).rfind(|&entry| keys.as_string::<i32>().value(entry) == step)
                })
            }
            DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
                let lists = cast(&array, &DataType::LargeList(item.clone()))?;
                let lists = lists.as_list::<i64>();
                take(lists.values(), &|row| {
                    let position = list_position(step, lists.value_length(row) as usize)?;
                    Some(lists.value_offsets()[row] as usize + position)
                })
            }
            _ => unreachable!("the path is known"),
        }
    })
}
