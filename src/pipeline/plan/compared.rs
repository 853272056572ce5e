//! A column whose fields are compared, and a value that the user gives to compare them with.

use std::sync::Arc;

use super::value_type::ValueType;
use crate::base::{Buffer, Error, Result, quoted};
use crate::batch::{
    Batch, ColumnRef, ColumnValues, FieldKind, NamedColumn, NumberStyle, Rows, Text,
};
use crate::formats::field_value::FieldValue;

/// A column that a filter, a group or `unique` looks at.
#[derive(Clone, Debug)]
pub(crate) struct ComparedColumn {
    pub(crate) named: NamedColumn,
    pub(crate) value_type: ValueType,
}

/// A row with a field that cannot be compared.
pub(crate) struct IncomparableRow {
    pub(crate) row: usize,
    pub(crate) column: Arc<str>,
    pub(crate) error: Error,
}

impl ComparedColumn {
    pub(crate) fn fields<'a>(&'a self, rows: &Rows<'a>) -> ComparedFields<'a> {
        let values = match self.value_type {
            ValueType::Timestamp { .. } | ValueType::TimeOfDay => rows.values(self.named.column),
            _ => rows.printable(self.named.column),
        };
        ComparedFields { values, column: self, style: rows.boards.batch.number_style }
    }

    /// Calls `visit` with each row and its field, before the batch is evaluated. A result column
    /// has no fields yet.
    pub(crate) fn visit_input_fields(&self, batch: &Batch, mut visit: impl FnMut(usize, Field)) {
        let ColumnRef::Input(slot) = self.named.column else { return };
        let fields = batch.fields(slot);
        for (row, span) in fields.spans.iter().enumerate() {
            let style = batch.number_style.of_field(span.kind);
            visit(row, Field::read(fields.field(row), style, &self.value_type));
        }
    }

    /// The rows of a batch in which it holds an unclear number.
    pub(crate) fn unclear_numbers(&self, batch: &Batch) -> Vec<IncomparableRow> {
        let mut mismatches = Vec::new();
        if batch.number_style == NumberStyle::Semicolons {
            self.visit_input_fields(batch, |row, field| {
                if let Err(error) = field.value.check() {
                    mismatches.push(IncomparableRow {
                        row,
                        column: self.named.field.name.clone(),
                        error,
                    });
                }
            });
        }
        mismatches
    }
}

/// The fields of a compared column in some rows.
pub(crate) struct ComparedFields<'a> {
    pub(crate) values: ColumnValues<'a>,
    pub(crate) column: &'a ComparedColumn,
    /// The style of the fields that are text.
    pub(crate) style: NumberStyle,
}

/// One field of a compared column.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    /// It is empty for a typed date or time.
    pub(crate) text: &'a [u8],
    pub(crate) style: NumberStyle,
    pub(crate) value: FieldValue<'a>,
}

impl<'a> Field<'a> {
    #[inline]
    pub(crate) fn read(text: &'a [u8], style: NumberStyle, value_type: &ValueType) -> Self {
        Self { text, style, value: value_type.read(text, style) }
    }
}

impl ComparedFields<'_> {
    #[inline]
    pub(crate) fn get<'s>(&'s self, row: usize, scratch: &'s mut Buffer) -> Field<'s> {
        #[cfg(feature = "arrow")]
        if let ColumnValues::Typed(array, indices) = &self.values {
            let value = crate::formats::arrow::times::typed_time(array, indices[row]);
            return Field { text: b"", style: NumberStyle::Typed, value };
        }
        let (text, kind) = self.values.printed_with_kind(row, scratch);
        Field::read(text, self.style.of_field(kind), &self.column.value_type)
    }

    /// Each row's [`FieldValue::identity`].
    pub(crate) fn identities(&self) -> Text<'static> {
        let mut scratch = Buffer::default();
        Text::build(0..self.values.rows(), |row, bytes| {
            self.get(row, &mut scratch).value.append_identity(bytes);
            FieldKind::Text
        })
    }
}

/// A value in a filter or a baseline, as the user wrote it.
#[derive(Clone, Debug)]
pub(crate) struct WrittenValue {
    /// It has no quotes around it.
    pub(crate) text: String,
    pub(crate) is_quoted: bool,
}

impl WrittenValue {
    pub(crate) fn new(written: &str) -> Self {
        let written = written.trim();
        let inside = |quote: char| written.strip_prefix(quote)?.strip_suffix(quote);
        match inside('\'').or_else(|| inside('"')) {
            Some(text) => Self { text: text.into(), is_quoted: true },
            None => Self { text: written.into(), is_quoted: false },
        }
    }

    /// The type by which a column is compared with it. Quotes make untyped fields text.
    pub(crate) fn type_beside(&self, column_type: &ValueType) -> ValueType {
        match column_type {
            ValueType::Untyped if self.is_quoted => ValueType::Unordered,
            other => other.clone(),
        }
    }

    /// Reads it as a field is read. `style` is that of the job's first input.
    pub(crate) fn read(&self, value_type: &ValueType, style: NumberStyle) -> GivenValue<'_> {
        let text = self.text.as_bytes();
        let as_text = value_type.read(text, style);
        // Typed numbers are printed with a point, so a user may write 0.5 or 1e16 for them too.
        let as_typed = match as_text {
            FieldValue::Code(..) if text.starts_with(b"0") => as_text,
            FieldValue::Code(..) | FieldValue::Text(_) => value_type.read(text, NumberStyle::Typed),
            _ => as_text,
        };
        let as_text = if *value_type == ValueType::Untyped { as_text } else { as_typed };
        GivenValue { text, as_text, as_typed }
    }
}

/// A user's value, ready to be compared with fields.
#[derive(Clone, Copy)]
pub(crate) struct GivenValue<'a> {
    text: &'a [u8],
    /// Its value beside a field of text.
    as_text: FieldValue<'a>,
    /// Its value beside a JSON number, or in a typed column.
    pub(crate) as_typed: FieldValue<'a>,
}

impl GivenValue<'_> {
    /// Refuses an unclear number. `option` is the one that gave the value.
    pub(crate) fn check(self, option: &str) -> Result<Self> {
        if self.as_text.check().is_ok() {
            return Ok(self);
        }
        let cause = format!(
            "`{option}` has {}, whose point could be a decimal mark or separate thousands",
            quoted(self.text)
        );
        Err(Error::usage(cause)
            .help("write it without the point, or with a decimal comma")
            .or_help("name the mark with `decimal_mark`"))
    }

    /// The same spelling is always equal, also in a shard that writes its numbers in another style.
    #[inline]
    pub(crate) fn equals(self, field: Field) -> bool {
        let value = if field.style == NumberStyle::Typed { self.as_typed } else { self.as_text };
        field.value.equals(value) || (field.text == self.text && !self.text.is_empty())
    }
}
