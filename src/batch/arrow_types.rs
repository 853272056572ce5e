//! What input and output both need to know about Arrow's types.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

use super::schema::Kind;
use crate::base::Result;

/// A cast that fails where the default would put a null.
pub(crate) fn cast(array: &dyn Array, to: &DataType) -> Result<ArrayRef, ArrowError> {
    let options = arrow_cast::CastOptions { safe: false, ..Default::default() };
    arrow_cast::cast_with_options(array, to, &options)
}

/// Integers are signed, as Spark has no others.
pub(crate) fn in_arrow(kind: Kind) -> DataType {
    match kind {
        Kind::Int => DataType::Int64,
        Kind::Float => DataType::Float64,
        Kind::Bool => DataType::Boolean,
        Kind::Word | Kind::Board | Kind::Carried | Kind::Members => DataType::Utf8,
        Kind::Ints => DataType::new_list(DataType::Int64, true),
        Kind::Boards | Kind::Words => DataType::new_list(DataType::Utf8, true),
    }
}

/// The field with `change` made to each type in it that holds no other, depth first.
pub(crate) fn with_leaves(field: &Field, change: &mut impl FnMut(Field) -> Field) -> Field {
    use DataType::*;
    let mut inner = |field: &FieldRef| Arc::new(with_leaves(field, change));
    let data_type = match field.data_type() {
        List(item) => List(inner(item)),
        LargeList(item) => LargeList(inner(item)),
        ListView(item) => ListView(inner(item)),
        LargeListView(item) => LargeListView(inner(item)),
        FixedSizeList(item, len) => FixedSizeList(inner(item), *len),
        Map(entries, is_sorted) => Map(inner(entries), *is_sorted),
        Struct(fields) => Struct(fields.iter().map(inner).collect()),
        _ => return change(field.clone()),
    };
    field.clone().with_data_type(data_type)
}

/// Whether `test` holds for the field, or for any field inside it.
#[cfg(feature = "parquet")]
pub(crate) fn has_part(field: &FieldRef, test: impl Fn(&Field) -> bool) -> bool {
    arrow_schema::Schema::new([field.clone()]).flattened_fields().into_iter().any(test)
}
