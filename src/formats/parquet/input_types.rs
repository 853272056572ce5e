//! The Arrow types that hold a Parquet file's values unchanged, and the Parquet types that have no
//! such type.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, TimeUnit};
use base64::Engine;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::{ColumnDescriptor, Type as SchemaNode};
use serde_json::Value;

use super::damage::guarded;
use super::int96;
use crate::base::Result;
use crate::batch::with_leaves;
use crate::formats::arrow::types::is_text;

/// Spark keeps its own schema here, with the types that Parquet has no name for.
const SPARK_SCHEMA: &str = "org.apache.spark.sql.parquet.row.metadata";

/// The types under which no value changes, and for each column that has none, what it holds.
pub(crate) fn faithful_types(
    file: &Arc<File>,
    footer: &Arc<ParquetMetaData>,
) -> Result<(ArrowReaderMetadata, Vec<Option<&'static str>>)> {
    let load = |options| guarded(|| ArrowReaderMetadata::try_new(footer.clone(), options));
    let hinted = load(ArrowReaderOptions::new());
    let has_unknown_types = hinted.is_err();
    let usual =
        hinted.or_else(|_| load(ArrowReaderOptions::new().with_skip_arrow_metadata(true)))?;
    let mut stored = Vec::new();
    for field in stored_schema(footer).iter().flat_map(|schema| schema.fields()) {
        with_leaves(field, &mut |leaf| {
            stored.push(leaf.data_type().clone());
            leaf
        });
    }
    let mut leaves = footer.file_metadata().schema_descr().columns().iter().enumerate();
    let (mut fields, mut refusals) = (Vec::new(), Vec::new());
    let roots = footer.file_metadata().schema().get_fields();
    let spark = usual
        .schema()
        .metadata()
        .get(SPARK_SCHEMA)
        .and_then(|json| serde_json::from_str(json).ok());
    let spark: Value = spark.unwrap_or_default();
    for (index, field) in usual.schema().fields().iter().enumerate() {
        let is_variant = roots.get(index).is_some_and(|root| has_variant(root));
        let mut refusal =
            unfit_spark_type(&spark["fields"][index]).or(is_variant.then_some("a VARIANT"));
        fields.push(with_leaves(field, &mut |field| {
            let Some((leaf, column)) = leaves.next() else { return field };
            refusal = refusal.take().or(unfit_type(column, &field, has_unknown_types));
            // A writer that stores its Arrow schema, as pyarrow does, has named the unit and the
            // zone.
            if column.physical_type() != Type::INT96 || stored.get(leaf).is_some() {
                return faithful_leaf(field, column, stored.get(leaf));
            }
            match int96::exact_unit(file, footer, leaf, !spark.is_null()) {
                Some(unit) => field.with_data_type(DataType::Timestamp(unit, Some("UTC".into()))),
                None => {
                    refusal = Some("an INT96 timestamp with both nanoseconds and far-off years");
                    field
                }
            }
        }));
        refusals.push(refusal);
    }
    let mut notes = usual.schema().metadata().clone();
    for pair in footer
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten()
        .filter(|pair| pair.key != "ARROW:schema")
    {
        notes.insert(pair.key.clone(), pair.value.clone().unwrap_or_default());
    }
    let faithful = load(
        ArrowReaderOptions::new().with_schema(Arc::new(Schema::new_with_metadata(fields, notes))),
    );
    Ok((faithful.unwrap_or(usual), refusals))
}

/// The Arrow types that the writer had. The reader uses them only where they match exactly.
fn stored_schema(footer: &ParquetMetaData) -> Option<Schema> {
    let pair = footer
        .file_metadata()
        .key_value_metadata()?
        .iter()
        .find(|pair| pair.key == "ARROW:schema")?;
    let bytes = base64::prelude::BASE64_STANDARD.decode(pair.value.as_ref()?).ok()?;
    guarded(|| arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes)).ok()
}

fn unfit_type(
    column: &ColumnDescriptor,
    field: &Field,
    has_unknown_types: bool,
) -> Option<&'static str> {
    match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::INTERVAL, _) => Some("an interval"),
        (_, None) if has_unknown_types && *field.data_type() == DataType::FixedSizeBinary(16) => {
            Some("a 128-bit integer (Int128)")
        }
        (_, Some(LogicalType::Geometry { .. } | LogicalType::Geography { .. })) => {
            Some("a geometry")
        }
        _ => None,
    }
}

fn faithful_leaf(mut field: Field, column: &ColumnDescriptor, stored: Option<&DataType>) -> Field {
    use DataType::*;
    if let Some(LogicalType::Time(time)) = column.logical_type_ref()
        && time.is_adjusted_to_u_t_c
    {
        field.metadata_mut().insert("adjusted_to_utc".to_string(), String::new());
    }
    let data_type = match (field.data_type(), stored) {
        // The library reads INT96 as nanoseconds, which reach only from 1677 to 2262.
        (Timestamp(TimeUnit::Nanosecond, zone), _)
            if column.physical_type() == Type::INT96 && stored != Some(field.data_type()) =>
        {
            Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        (Timestamp(unit, Some(_)), Some(Timestamp(_, Some(zone)))) => {
            Timestamp(*unit, Some(zone.clone()))
        }
        (Binary, _) if column.converted_type() == ConvertedType::ENUM => Utf8,
        (Date64, _) if column.physical_type() == Type::INT32 => Date32,
        (Dictionary(_, values), _) if !values.is_primitive() && !is_text(values) => {
            (**values).clone()
        }
        // A file's dictionaries may have more entries than the keys that it states can number.
        (Dictionary(keys, values), _) if keys.primitive_width() < Some(4) => {
            Dictionary(Int32.into(), values.clone())
        }
        _ => return field,
    };
    field.with_data_type(data_type)
}

fn has_variant(node: &SchemaNode) -> bool {
    matches!(node.get_basic_info().logical_type_ref(), Some(LogicalType::Variant(_)))
        || (node.is_group() && node.get_fields().iter().any(|inner| has_variant(inner)))
}

/// Finds, in a type of Spark's schema, one that would come out as plain numbers or bytes.
fn unfit_spark_type(spark_type: &Value) -> Option<&'static str> {
    match spark_type {
        Value::String(name) if name == "variant" => Some("a VARIANT"),
        Value::String(name) if name.starts_with("interval") => Some("a Spark interval"),
        Value::Array(fields) => fields.iter().find_map(unfit_spark_type),
        Value::Object(parts) => ["type", "fields", "elementType", "keyType", "valueType"]
            .iter()
            .find_map(|part| unfit_spark_type(parts.get(*part)?)),
        _ => None,
    }
}
