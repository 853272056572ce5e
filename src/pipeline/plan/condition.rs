//! A filter that has been checked against the types of its columns, and applying it to rows.

use std::cmp::Ordering;

use super::compared::{ComparedColumn, Field, GivenValue, IncomparableRow, WrittenValue};
use super::filter::{Filter, Operator};
use super::resolver::Resolver;
use super::value_type::ValueType;
use crate::base::{Buffer, Error, Result, quoted};
use crate::batch::{Batch, ColumnRef, ColumnValues, Kind, NULL, NumberStyle, Rows};
use crate::formats::binding::Purpose;
use crate::formats::field_value::FieldValue;
use crate::game::Needs;

#[derive(Debug)]
enum Operand {
    /// A value, and the style in which it writes a number.
    Value(WrittenValue, NumberStyle),
    Column(ComparedColumn),
}

/// Both sides are read by the type of `left`.
#[derive(Debug)]
pub(crate) struct Condition {
    left: ComparedColumn,
    operator: Operator,
    right: Operand,
}

impl Condition {
    pub(crate) fn resolve(filter: &Filter, resolver: &mut Resolver) -> Result<Self> {
        let mut left = resolver.find(&filter.column, "where", Purpose::Filter)?;
        if filter.hidden_conditions().iter().any(|hidden| resolver.has_column(&hidden.column)) {
            let cause =
                format!("{} looks like more than one condition", quoted(&filter.value.text));
            return Err(Error::usage(cause)
                .help("repeat `where` for each; a row is kept if it passes all of them"));
        }
        let style = resolver.style_beside(&left);
        let right = if names_column(filter, &left, style, resolver)? {
            let mut right = resolver.find(&filter.value.text, "where", Purpose::Filter)?;
            let shared = left.value_type.shared_with(&right.value_type);
            left.value_type = shared.ok_or_else(|| cannot_hold(filter, &left.value_type))?;
            right.value_type = left.value_type.clone();
            Operand::Column(right)
        } else {
            left.value_type = type_beside_value(filter, &left, style)?;
            Operand::Value(filter.value.clone(), style)
        };
        if filter.operator.is_ordering() && !left.value_type.has_order() {
            let help = "its values have no order, so compare them with = or !=";
            return Err(cannot_order(filter).help(help));
        }
        Ok(Self { left, operator: filter.operator, right })
    }

    /// The condition in words, for a dry run and for a folder's receipts.
    pub(crate) fn description(&self) -> String {
        let right = match &self.right {
            Operand::Column(column) => format!("the column {}", column.named.field.name),
            Operand::Value(WrittenValue { text, is_quoted: true }, _) => {
                format!("the text {text:?}")
            }
            Operand::Value(WrittenValue { text, .. }, _) => format!("{text:?}"),
        };
        format!("{} {} {right}", self.left.named.field.name, self.operator.sign())
    }

    fn compared_columns(&self) -> impl Iterator<Item = &ComparedColumn> {
        let right = if let Operand::Column(right) = &self.right { Some(right) } else { None };
        [&self.left].into_iter().chain(right)
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = ColumnRef> {
        self.compared_columns().map(|column| column.named.column)
    }

    pub(crate) fn needs(&self) -> Needs {
        self.compared_columns().map(|column| column.named.needs).collect()
    }

    /// Clears `keeps` for the rows that do not pass. Returns the bad rows, which never pass.
    pub(crate) fn apply(&self, rows: &Rows, keeps: &mut [bool]) -> Vec<IncomparableRow> {
        let mismatches = match &self.right {
            Operand::Value(value, style) => self.apply_with_value(rows, value, *style, keeps),
            Operand::Column(right) => self.apply_with_column(rows, right, keeps),
        };
        mismatches.iter().for_each(|mismatch| keeps[mismatch.row] = false);
        mismatches
    }

    fn apply_with_value(
        &self,
        rows: &Rows,
        written: &WrittenValue,
        style: NumberStyle,
        keeps: &mut [bool],
    ) -> Vec<IncomparableRow> {
        let (fields, value_type) = (self.left.fields(rows), &self.left.value_type);
        let value = written.read(value_type, style);
        let mut mismatches = Vec::new();
        match (&fields.values, written.text.parse::<u64>()) {
            // Computed numbers and words are compared without printing each.
            (ColumnValues::Ints(numbers), Ok(value)) => {
                for (keeps, &number) in keeps.iter_mut().zip(numbers.iter()) {
                    *keeps &= self.operator.accepts((number != NULL).then(|| number.cmp(&value)));
                }
            }
            (ColumnValues::Choices(words, indices), _) => {
                let passes = |word: &&str| {
                    self.passes(Field::read(word.as_bytes(), NumberStyle::Typed, value_type), value)
                };
                let passing: Vec<_> = words.iter().chain(&[""]).map(passes).collect();
                for (keeps, &index) in keeps.iter_mut().zip(indices.iter()) {
                    *keeps &= passing[(index as usize).min(words.len())];
                }
            }
            _ => {
                let mut scratch = Buffer::default();
                for (row, keeps) in keeps.iter_mut().enumerate() {
                    let field = fields.get(row, &mut scratch);
                    *keeps &= self.passes(field, value);
                    if self.is_type_mismatch(field) {
                        mismatches.push(self.type_mismatch(row, &self.left, field));
                    }
                }
            }
        }
        mismatches
    }

    #[inline]
    fn passes(&self, field: Field, value: GivenValue) -> bool {
        self.operator.accepts(if self.operator.is_ordering() {
            field.value.compare(value.as_typed)
        } else {
            value.equals(field).then_some(Ordering::Equal)
        })
    }

    fn apply_with_column(
        &self,
        rows: &Rows,
        right: &ComparedColumn,
        keeps: &mut [bool],
    ) -> Vec<IncomparableRow> {
        let (left_fields, right_fields) = (self.left.fields(rows), right.fields(rows));
        let (mut left_scratch, mut right_scratch) = (Buffer::default(), Buffer::default());
        let (is_ordering, value_type) = (self.operator.is_ordering(), &self.left.value_type);
        let mut mismatches = Vec::new();
        for (row, keeps) in keeps.iter_mut().enumerate() {
            let one = left_fields.get(row, &mut left_scratch);
            let other = right_fields.get(row, &mut right_scratch);
            let can_order =
                is_ordering && value_type.holds(one.value) && value_type.holds(other.value);
            let order = if is_ordering {
                one.value.compare(other.value).filter(|_| can_order)
            } else {
                one.value.equals(other.value).then_some(Ordering::Equal)
            };
            *keeps &= self.operator.accepts(order);
            if self.is_type_mismatch(other) {
                mismatches.push(self.type_mismatch(row, right, other));
            } else if self.is_type_mismatch(one) || (can_order && order.is_none()) {
                mismatches.push(self.type_mismatch(row, &self.left, one));
            }
        }
        mismatches
    }

    /// The bad rows of a condition that can be applied only later, when rows can no longer be set
    /// aside. It compares at most one input column.
    pub(crate) fn incomparable_inputs(&self, batch: &Batch) -> Vec<IncomparableRow> {
        let mut mismatches = Vec::new();
        for column in self.compared_columns() {
            column.visit_input_fields(batch, |row, field| {
                if self.is_type_mismatch(field) {
                    mismatches.push(self.type_mismatch(row, column, field));
                }
            });
        }
        mismatches
    }

    /// Whether a field makes a bad row. A word such as `NA` does not: it only fails to be ordered.
    #[inline]
    fn is_type_mismatch(&self, field: Field) -> bool {
        let value_type = &self.left.value_type;
        match field.value {
            FieldValue::UnclearNumber(_) => true,
            FieldValue::Timestamp(_) if matches!(value_type, ValueType::Timestamp { .. }) => {
                !value_type.holds(field.value)
            }
            value => {
                self.operator.is_ordering()
                    && !value_type.holds(value)
                    && String::from_utf8_lossy(field.text).contains(char::is_numeric)
            }
        }
    }

    #[cold]
    fn type_mismatch(&self, row: usize, column: &ComparedColumn, field: Field) -> IncomparableRow {
        let error = field.value.check().err().unwrap_or_else(|| {
            let verb = if self.operator.is_ordering() { "order" } else { "compare" };
            let (text, wanted) = (quoted(field.text), column.value_type.describe());
            let help = match column.value_type {
                ValueType::Number => "correct the field, name its `decimal_mark`",
                _ => "correct the field",
            };
            Error::data(format!("`where` cannot {verb} {text}, which is not {wanted}"))
                .help(help)
                .or_help("order the column as text with `types=NAME=text`")
        });
        IncomparableRow { row, column: column.named.field.name.clone(), error }
    }
}

/// Whether the right side of a filter is a column. Fails if it could be a column or a value.
fn names_column(
    filter: &Filter,
    left: &ComparedColumn,
    style: NumberStyle,
    resolver: &Resolver,
) -> Result<bool> {
    let WrittenValue { text, is_quoted } = &filter.value;
    if *is_quoted || !resolver.has_column(text) {
        return Ok(false);
    }
    // A number is a number, even in a file from pandas whose columns are called 0 and 1.
    if !matches!(FieldValue::read(text.as_bytes(), style), FieldValue::Text(_)) {
        return Ok(false);
    }
    let could_be_word = match &left.value_type {
        ValueType::Untyped => !filter.operator.is_ordering(),
        ValueType::Text => true,
        ValueType::Choice(words) => words.contains(text),
        ValueType::Unordered => left.named.field.kind == Kind::Carried,
        _ => false,
    };
    let spellings = resolver.full_names(text);
    if !could_be_word || spellings.is_empty() {
        return Ok(true);
    }
    Err(Error::usage(format!("in `where`, {} could mean a word or a column", quoted(text)))
        .help(format!("write {} for the column", spellings.join(" or ")))
        .or_help("put it in quotes for the word"))
}

/// The type by which a column is compared with a value. Fails if the column cannot hold the value.
fn type_beside_value(
    filter: &Filter,
    left: &ComparedColumn,
    style: NumberStyle,
) -> Result<ValueType> {
    let value_type = filter.value.type_beside(&left.value_type);
    let value = filter.value.read(&value_type, style).check("where")?.as_typed;
    let is_ordering = filter.operator.is_ordering();
    if left.value_type == ValueType::Untyped {
        return match ValueType::for_ordering_by(value) {
            _ if !is_ordering => Ok(value_type),
            Some(ordered) => Ok(ordered),
            None => Err(cannot_order(filter)
                .help(if filter.value.is_quoted {
                    "write a number or a date without quotes"
                } else {
                    "give a number such as 0.5 or a date such as 2024-06-01"
                })
                .or_help("order the column as text with `types=NAME=text`")),
        };
    }
    // An empty value asks for the nulls or the empty lists, and a column of floats may hold NaN.
    let asks_for_missing = matches!(value, FieldValue::Nothing | FieldValue::Text(b"NaN"));
    let can_be_missing =
        !matches!(left.named.column, ColumnRef::Board(_)) || value_type == ValueType::Unordered;
    if value_type.holds(value) || (asks_for_missing && can_be_missing && !is_ordering) {
        return Ok(value_type);
    }
    Err(cannot_hold(filter, &value_type))
}

fn cannot_hold(filter: &Filter, value_type: &ValueType) -> Error {
    let (column, value) = (quoted(&filter.column), quoted(&filter.value.text));
    Error::usage(format!("`where` compares the column {column} with {value}, which it cannot hold"))
        .help(format!("give {}, or the name of another such column", value_type.describe()))
}

fn cannot_order(filter: &Filter) -> Error {
    let (column, value) = (quoted(&filter.column), quoted(&filter.value.text));
    Error::usage(format!("`where` cannot order the column {column} by {value}"))
}
