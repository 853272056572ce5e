//! Typed values as cells of text.

use std::io::Write;
use std::sync::{Arc, LazyLock};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

use super::types::with_leaves;
use crate::base::Buffer;
use crate::batch::{CellKind, cast};

/// Appends the value of a row that is not null.
pub(super) type Printer<'a> =
    Box<dyn FnMut(usize, &mut Buffer) -> Result<CellKind, ArrowError> + 'a>;

/// The bytes of a row in any kind of text column.
pub(super) fn bytes_of<'a>(array: &'a dyn Array) -> Option<Box<dyn Fn(usize) -> &'a [u8] + 'a>> {
    Some(match array.data_type() {
        DataType::Null => Box::new(|_| &[]),
        DataType::Utf8 => {
            let array = array.as_string::<i32>();
            Box::new(|row| array.value(row).as_bytes())
        }
        DataType::LargeUtf8 => {
            let array = array.as_string::<i64>();
            Box::new(|row| array.value(row).as_bytes())
        }
        DataType::Utf8View => {
            let array = array.as_string_view();
            Box::new(|row| array.value(row).as_bytes())
        }
        DataType::Binary => Box::new(|row| array.as_binary::<i32>().value(row)),
        DataType::LargeBinary => Box::new(|row| array.as_binary::<i64>().value(row)),
        DataType::BinaryView => Box::new(|row| array.as_binary_view().value(row)),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let keys = if dictionary.values().is_empty() {
                Vec::new()
            } else {
                dictionary.normalized_keys()
            };
            let values = bytes_of(dictionary.values())?;
            Box::new(move |row| keys.get(row).map_or(&[], |&key| values(key)))
        }
        _ => return None,
    })
}

/// The same instants, with every time zone made UTC. Printing a named zone would take a database
/// of them, which costs each start of the program several milliseconds.
pub(super) fn in_utc(field: &Field, array: &ArrayRef) -> Result<(FieldRef, ArrayRef), ArrowError> {
    fn retyped(data_type: &DataType) -> DataType {
        match data_type {
            DataType::Timestamp(unit, Some(_)) => DataType::Timestamp(*unit, Some("+00:00".into())),
            DataType::Dictionary(keys, values) => {
                DataType::Dictionary(keys.clone(), retyped(values).into())
            }
            other => other.clone(),
        }
    }
    let field = field.clone().with_data_type(array.data_type().clone());
    let field =
        with_leaves(&field, &mut |leaf| leaf.clone().with_data_type(retyped(leaf.data_type())));
    let array = if field.data_type() == array.data_type() {
        array.clone()
    } else {
        cast(array, field.data_type())?
    };
    Ok((field.into(), array))
}

pub(super) fn printer<'a>(
    field: &'a FieldRef,
    array: &'a dyn Array,
) -> Result<Printer<'a>, ArrowError> {
    static JSON: LazyLock<EncoderOptions> = LazyLock::new(|| {
        EncoderOptions::default()
            .with_explicit_nulls(true)
            .with_encoder_factory(Arc::new(OddScalars))
    });
    fn appending<'a>(
        kind: CellKind,
        mut print: impl FnMut(usize, &mut Buffer) -> Result<(), ArrowError> + 'a,
    ) -> Printer<'a> {
        Box::new(move |row, text| {
            let start = text.len();
            print(row, text)?;
            Ok(if matches!(&text[start..], b"NaN" | b"inf" | b"-inf") {
                CellKind::Text
            } else {
                kind
            })
        })
    }
    macro_rules! number {
        ($type:ty, $digits:ty) => {{
            let numbers = array.as_primitive::<$type>().values();
            appending(CellKind::Json, |row, text| {
                Ok(text.append(<$digits>::new().format(numbers[row]).as_bytes()))
            })
        }};
    }
    let values = if let DataType::Dictionary(_, values) = array.data_type() {
        values
    } else {
        array.data_type()
    };
    Ok(match array.data_type() {
        DataType::Int32 => number!(Int32Type, itoa::Buffer),
        DataType::Int64 => number!(Int64Type, itoa::Buffer),
        DataType::Float32 => number!(Float32Type, ryu::Buffer),
        DataType::Float64 => number!(Float64Type, ryu::Buffer),
        _ if let Some(bytes) = bytes_of(array).filter(|_| values.is_string()) => {
            appending(CellKind::Text, move |row, text| {
                text.append(bytes(row));
                Ok(())
            })
        }
        DataType::FixedSizeBinary(16) if is_uuid(field) => {
            appending(CellKind::Text, |row, text| {
                let digits: String = array
                    .as_fixed_size_binary()
                    .value(row)
                    .iter()
                    .map(|byte| format!("{byte:02x}"))
                    .collect();
                let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]);
                text.append(groups.join("-").as_bytes());
                Ok(())
            })
        }
        _ if values.is_nested() => {
            let (mut encoder, mut json) = (make_encoder(field, array, &JSON)?, Vec::new());
            appending(CellKind::Json, move |row, text| {
                json.clear();
                encoder.encode(row, &mut json);
                text.append(&json);
                Ok(())
            })
        }
        _ => {
            let (formatter, kind) = (
                ArrayFormatter::try_new(array, &FormatOptions::new())?,
                if values.is_numeric() || *values == DataType::Boolean {
                    CellKind::Json
                } else {
                    CellKind::Text
                },
            );
            appending(kind, move |row, text| {
                text.append(formatter.value(row).try_to_string()?.as_bytes());
                Ok(())
            })
        }
    })
}

fn is_uuid(field: &Field) -> bool {
    field.extension_type_name() == Some("arrow.uuid")
}

/// Inside lists and structs, prints UUIDs and what is not finite as they are printed outside.
#[derive(Debug)]
struct OddScalars;

struct OddScalar<'a>(Printer<'a>, Option<NullableEncoder<'a>>, Buffer);

impl EncoderFactory for OddScalars {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        static USUAL: LazyLock<EncoderOptions> = LazyLock::new(EncoderOptions::default);
        let is_float = array.data_type().is_floating();
        let is_uuid = is_uuid(field) && *array.data_type() == DataType::FixedSizeBinary(16);
        if !is_float && !is_uuid {
            return Ok(None);
        }
        let usual = is_float.then(|| make_encoder(field, array, &USUAL)).transpose()?;
        Ok(Some(NullableEncoder::new(
            Box::new(OddScalar(printer(field, array)?, usual, Buffer::default())),
            array.nulls().cloned(),
        )))
    }
}

impl Encoder for OddScalar<'_> {
    fn encode(&mut self, row: usize, json: &mut Vec<u8>) {
        let Self(printer, usual, text) = self;
        text.truncate(0);
        match (printer(row, text), usual) {
            (Ok(CellKind::Json), Some(usual)) => usual.encode(row, json),
            // Writing to memory cannot fail.
            _ => _ = write!(json, "\"{}\"", String::from_utf8_lossy(text)),
        }
    }
}
