//! Typed values as fields of text.

use std::sync::{Arc, LazyLock};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

use crate::base::{Buffer, Result};
use crate::batch::{FieldKind, cast, with_leaves};

/// Appends the value of a row that is not null.
pub(crate) type Printer<'a> =
    Box<dyn FnMut(usize, &mut Buffer) -> Result<FieldKind, ArrowError> + 'a>;

/// The bytes of a row in any kind of text column.
pub(crate) fn bytes_of<'a>(array: &'a dyn Array) -> Option<Box<dyn Fn(usize) -> &'a [u8] + 'a>> {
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

/// The same values in a form that the printers take: without run-end encoding, and with every time
/// zone made UTC. Printing a named zone would take a database of them, which costs each start of
/// the program several milliseconds.
pub(crate) fn for_printing(
    field: &Field,
    array: &ArrayRef,
) -> Result<(FieldRef, ArrayRef), ArrowError> {
    fn retyped(data_type: &DataType) -> DataType {
        match data_type {
            // An empty zone means none, and not UTC.
            DataType::Timestamp(unit, Some(zone)) => {
                DataType::Timestamp(*unit, (!zone.is_empty()).then(|| "+00:00".into()))
            }
            DataType::RunEndEncoded(_, values) => retyped(values.data_type()),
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

pub(crate) fn printer<'a>(
    field: &'a FieldRef,
    array: &'a dyn Array,
) -> Result<Printer<'a>, ArrowError> {
    static JSON: LazyLock<EncoderOptions> = LazyLock::new(|| {
        EncoderOptions::default()
            .with_explicit_nulls(true)
            .with_encoder_factory(Arc::new(NestedValues))
    });
    fn appending<'a>(
        kind: FieldKind,
        mut print: impl FnMut(usize, &mut Buffer) -> Result<(), ArrowError> + 'a,
    ) -> Printer<'a> {
        Box::new(move |row, text| {
            let start = text.len();
            print(row, text)?;
            Ok(if matches!(&text[start..], b"NaN" | b"inf" | b"-inf") {
                FieldKind::Text
            } else {
                kind
            })
        })
    }
    macro_rules! number {
        ($type:ty, $digits:ty) => {{
            let numbers = array.as_primitive::<$type>().values();
            appending(FieldKind::Json, |row, text| {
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
            appending(FieldKind::Text, move |row, text| {
                text.append(bytes(row));
                Ok(())
            })
        }
        DataType::FixedSizeBinary(16) if is_uuid(field) => {
            appending(FieldKind::Text, |row, text| {
                let uuid = text.spare(36);
                uuid.fill(b'-');
                let indices = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
                for (index, byte) in
                    indices.into_iter().zip(array.as_fixed_size_binary().value(row))
                {
                    uuid[index] = b"0123456789abcdef"[usize::from(byte >> 4)];
                    uuid[index + 1] = b"0123456789abcdef"[usize::from(byte & 15)];
                }
                text.advance(36);
                Ok(())
            })
        }
        _ if values.is_nested() => {
            let (mut encoder, mut json) = (make_encoder(field, array, &JSON)?, Vec::new());
            appending(FieldKind::Json, move |row, text| {
                json.clear();
                encoder.encode(row, &mut json);
                if memchr::memchr(UNPRINTABLE, &json).is_some() {
                    return Err(ArrowError::CastError("a time inside it is out of range".into()));
                }
                text.append(&json);
                Ok(())
            })
        }
        _ => {
            let (formatter, kind) = (
                ArrayFormatter::try_new(array, &FormatOptions::new())?,
                if values.is_numeric() || *values == DataType::Boolean {
                    FieldKind::Json
                } else {
                    FieldKind::Text
                },
            );
            let mut printed = String::new();
            appending(kind, move |row, text| {
                printed.clear();
                formatter.value(row).write(&mut printed)?;
                text.append(printed.as_bytes());
                Ok(())
            })
        }
    })
}

fn is_uuid(field: &Field) -> bool {
    field.extension_type_name() == Some("arrow.uuid")
}

/// Marks a nested value that failed to print. The library's encoders cannot return an error, and
/// valid JSON never holds this byte.
const UNPRINTABLE: u8 = 0;

/// Prints the nested values that the library would print wrongly or refuse.
#[derive(Debug)]
struct NestedValues;

impl EncoderFactory for NestedValues {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        options: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        static USUAL: LazyLock<EncoderOptions> = LazyLock::new(EncoderOptions::default);
        let scalar = |finite| {
            Ok::<_, ArrowError>(Box::new(Scalar {
                printer: printer(field, array)?,
                finite,
                text: Buffer::default(),
            }))
        };
        let encoder: Box<dyn Encoder> = match array.data_type() {
            float if float.is_floating() => scalar(Some(make_encoder(field, array, &USUAL)?))?,
            time if time.is_temporal() => scalar(None)?,
            DataType::FixedSizeBinary(16) if is_uuid(field) => scalar(None)?,
            DataType::Map(..) if !array.as_map().key_type().is_string() => {
                let map = array.as_map();
                let fields = map.entries().fields();
                let keys = make_encoder(&fields[0], map.keys(), options)?;
                let values = make_encoder(&fields[1], map.values(), options)?;
                Box::new(MapWithAnyKeys { offsets: map.value_offsets(), keys, values })
            }
            _ => return Ok(None),
        };
        Ok(Some(NullableEncoder::new(encoder, array.nulls().cloned())))
    }
}

/// A time, a UUID or a float that is not finite, as a string of the text that it has on its own.
struct Scalar<'a> {
    printer: Printer<'a>,
    /// The library's encoder, for finite floats.
    finite: Option<NullableEncoder<'a>>,
    text: Buffer,
}

impl Encoder for Scalar<'_> {
    fn encode(&mut self, row: usize, json: &mut Vec<u8>) {
        self.text.truncate(0);
        match ((self.printer)(row, &mut self.text), &mut self.finite) {
            (Err(_), _) => json.push(UNPRINTABLE),
            (Ok(FieldKind::Json), Some(finite)) => finite.encode(row, json),
            _ => {
                [b"\"", &self.text[..], b"\""].iter().for_each(|part| json.extend_from_slice(part))
            }
        }
    }
}

/// A map as an object. JSON's keys are strings, so the key 1 becomes "1".
struct MapWithAnyKeys<'a> {
    offsets: &'a [i32],
    keys: NullableEncoder<'a>,
    values: NullableEncoder<'a>,
}

impl Encoder for MapWithAnyKeys<'_> {
    fn encode(&mut self, row: usize, json: &mut Vec<u8>) {
        json.push(b'{');
        let entries = self.offsets[row] as usize..self.offsets[row + 1] as usize;
        for entry in entries.clone() {
            json.extend((entry > entries.start).then_some(b','));
            let mut key = Vec::new();
            self.keys.encode(entry, &mut key);
            if !key.starts_with(b"\"") && !key.contains(&UNPRINTABLE) {
                key = serde_json::Value::from(String::from_utf8_lossy(&key)).to_string().into();
            }
            json.extend(key);
            json.push(b':');
            if self.values.is_null(entry) {
                json.extend(b"null")
            } else {
                self.values.encode(entry, json)
            }
        }
        json.push(b'}');
    }
}
