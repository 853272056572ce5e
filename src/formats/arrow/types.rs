//! Arrow types: which hold text, and the one that holds the values of several.

use arrow_schema::{ArrowError, DataType, FieldRef};

use crate::base::{Error, literal};

pub(crate) fn unreadable(error: ArrowError) -> Error {
    match error {
        ArrowError::ExternalError(own) if own.is::<Error>() => *own.downcast().expect("it is ours"),
        _ => {
            Error::data(format!("cannot read the table: {}", literal(error))).help("write it again")
        }
    }
}

pub(crate) fn is_text(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Dictionary(_, values) => is_text(values),
        other => {
            matches!(other, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | Null)
        }
    }
}

/// The type of the values themselves, without a dictionary or run-end encoding around them.
pub(crate) fn unpacked(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => unpacked(values),
        DataType::RunEndEncoded(_, values) => unpacked(values.data_type()),
        other => other,
    }
}

/// `None` if only text holds them all. The order of the fields decides nothing but names and notes.
pub(crate) fn widest(mut fields: Vec<FieldRef>) -> Option<FieldRef> {
    // Text has to win over a dictionary, and a float over two integers, in any order.
    fields.sort_by_key(|field| (field.data_type().is_null(), !field.data_type().is_floating()));
    let first = fields.first()?.clone();
    fields.iter().try_fold(first, |wide, field| wider_field(&wide, field))
}

fn wider_field(a: &FieldRef, b: &FieldRef) -> Option<FieldRef> {
    let kept = if a.data_type().is_null() { b } else { a };
    let is_alike = a.data_type().is_null()
        || b.data_type().is_null()
        || a.extension_type_name() == b.extension_type_name();
    let field = kept
        .as_ref()
        .clone()
        .with_data_type(wider(a.data_type(), b.data_type()).filter(|_| is_alike)?);
    Some(field.with_nullable(a.is_nullable() || b.is_nullable()).into())
}

fn wider(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    let is_binary = |data_type: &DataType| matches!(data_type, Binary | LargeBinary | BinaryView);
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (Dictionary(_, a), Dictionary(_, b)) => Dictionary(Int32.into(), wider(a, b)?.into()),
        (Dictionary(_, values), other) | (other, Dictionary(_, values)) => wider(values, other)?,
        _ if is_text(a) && is_text(b) => {
            if is_binary(a) || is_binary(b) {
                LargeBinary
            } else {
                LargeUtf8
            }
        }
        (Float16 | Float32, Float16 | Float32) => Float32,
        _ if [a, b].iter().all(|one| one.is_floating() || one.is_integer())
            && (a.is_floating() || b.is_floating()) =>
        {
            Float64
        }
        _ if a.is_integer() && b.is_integer() => {
            let is_signed = a.is_signed_integer() || b.is_signed_integer();
            let bytes = |one: &DataType| {
                one.primitive_width()
                    .map(|bytes| bytes << usize::from(is_signed && one.is_unsigned_integer()))
            };
            let types = if is_signed {
                [Int8, Int16, Int32, Int64]
            } else {
                [UInt8, UInt16, UInt32, UInt64]
            };
            types
                .get(bytes(a).max(bytes(b))?.ilog2() as usize)
                .cloned()
                .unwrap_or(Decimal128(20, 0))
        }
        (Timestamp(a, a_zone), Timestamp(b, b_zone)) if a_zone.is_some() == b_zone.is_some() => {
            Timestamp(
                *a.max(b),
                if a_zone == b_zone { a_zone.clone() } else { Some("+00:00".into()) },
            )
        }
        (Duration(a), Duration(b)) => Duration(*a.max(b)),
        (Date32 | Date64, Date32 | Date64) => Date64,
        (List(a), List(b)) => List(wider_field(a, b)?),
        (List(a) | LargeList(a), List(b) | LargeList(b)) => LargeList(wider_field(a, b)?),
        (Struct(a), Struct(b))
            if a.iter().map(|field| field.name()).eq(b.iter().map(|field| field.name())) =>
        {
            Struct(a.iter().zip(b).map(|(a, b)| wider_field(a, b)).collect::<Option<_>>()?)
        }
        _ => {
            let (a, b) = (digits(a)?, digits(b)?);
            let (whole, decimals) = (a.0.max(b.0), a.1.max(b.1));
            Decimal128(
                u8::try_from(whole + decimals).ok().filter(|&all| all <= 38)?,
                decimals as i8,
            )
        }
    })
}

/// Of an exact number: the digits before the point, and after it.
fn digits(data_type: &DataType) -> Option<(i16, i16)> {
    use DataType::*;
    match *data_type {
        Decimal32(all, after) | Decimal64(all, after) | Decimal128(all, after) => {
            Some((i16::from(all) - i16::from(after), after.into()))
        }
        _ => data_type.is_integer().then_some((20, 0)),
    }
}
