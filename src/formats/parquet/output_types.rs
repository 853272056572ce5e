//! The Arrow types that Parquet lacks.

use std::sync::Arc;

use arrow_schema::{DataType, Schema, SchemaRef, TimeUnit};

use crate::base::{Error, Result};
use crate::batch::{has_part, with_leaves};

/// The schema with each type replaced by one that every reader of Parquet knows.
pub(crate) fn storable(schema: &Schema) -> Result<SchemaRef> {
    let mut fields = Vec::new();
    for field in schema.fields() {
        if has_part(field, |part| matches!(part.data_type(), DataType::Union(..))) {
            return Err(Error::data("its type is a union, which Parquet cannot hold")
                .in_column(field.name())
                .help("leave it out with `keep`"));
        }
        fields.push(with_leaves(field, &mut |leaf| {
            let data_type = storable_leaf(leaf.data_type());
            leaf.with_data_type(data_type)
        }));
    }
    Ok(Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone())))
}

/// Parquet has no unit of seconds, and its dates count days. The library would write such columns
/// as bare integers.
fn storable_leaf(data_type: &DataType) -> DataType {
    use DataType::*;
    match data_type {
        Timestamp(TimeUnit::Second, zone) => Timestamp(TimeUnit::Millisecond, zone.clone()),
        Time32(TimeUnit::Second) => Time32(TimeUnit::Millisecond),
        Date64 => Date32,
        // The categories of several inputs or batches together may outgrow small keys.
        Dictionary(keys, values) if keys.primitive_width() < Some(4) => {
            Dictionary(Int32.into(), storable_leaf(values).into())
        }
        Dictionary(keys, values) => Dictionary(keys.clone(), storable_leaf(values).into()),
        RunEndEncoded(_, values) => storable_leaf(values.data_type()),
        other => other.clone(),
    }
}
