//! A filter that has been checked against the types of its columns, and applying it to rows.

use std::sync::Arc;

use super::comparison::{Comparable, Comparison};
use super::filter::{Filter, Operator};
use super::names::Resolver;
use crate::base::{Buffer, Error, Result, quoted};
use crate::batch::{Batch, ColumnRef, ColumnValues, Kind, NULL, NamedColumn, Rows, Words};
use crate::formats::field_types::FieldType;
use crate::game::Needs;

#[derive(Debug)]
enum Operand {
    Value(String),
    Column(NamedColumn),
}

#[derive(Debug)]
pub(crate) struct Condition {
    left: NamedColumn,
    operator: Operator,
    right: Operand,
    comparison: Comparison,
}

/// A row whose field a filter cannot order.
pub(crate) struct MisfitRow {
    pub(crate) row: usize,
    pub(crate) column: Arc<str>,
    pub(crate) error: Error,
}

fn comparison_of(named: &NamedColumn, resolver: &Resolver) -> Comparison {
    match (named.column, named.field.kind) {
        (_, Kind::Int | Kind::Float) => Comparison::TypedNumber,
        (_, Kind::Bool) => Comparison::Bool,
        (_, Kind::Board | Kind::Boards | Kind::Ints) => Comparison::Unordered,
        (ColumnRef::Input(slot), _) => match resolver.slots[slot].field_type {
            Some(FieldType::Int | FieldType::Float) => Comparison::TypedNumber,
            Some(FieldType::Bool) => Comparison::Bool,
            Some(FieldType::Date | FieldType::Timestamp) => Comparison::Timestamp,
            Some(FieldType::Text) => Comparison::Text,
            #[cfg(feature = "arrow")]
            None if let Some(typed) = &named.field.typed => Comparison::of_arrow(typed.data_type()),
            None => Comparison::Untyped,
        },
        _ => match &named.words {
            Words::Any => Comparison::Unordered,
            Words::Digits => Comparison::TypedNumber,
            Words::OneOf(words) => Comparison::Choice(words.clone()),
        },
    }
}

impl Condition {
    pub(crate) fn resolve(filter: &Filter, resolver: &mut Resolver) -> Result<Self> {
        let Filter { column: name, operator, value } = filter;
        let left = resolver.find(name, "where")?;
        if filter.hidden_conditions().iter().any(|hidden| resolver.has_column(&hidden.column)) {
            return Err(Error::usage(format!(
                "{} looks like more than one condition",
                quoted(value)
            ))
            .help("repeat `where` for each; a row is kept if it passes all of them"));
        }
        let of_left = comparison_of(&left, resolver);
        let is_ordering = operator.is_ordering();
        let must_be_value = match of_left {
            Comparison::Untyped => !is_ordering || of_left.can_hold(value),
            Comparison::Text | Comparison::Unordered => {
                left.field.kind == Kind::Carried && !is_ordering
            }
            _ => of_left.can_hold(value),
        };
        let (right, comparison) = if !must_be_value && resolver.has_column(value) {
            let right = resolver.find(value, "where")?;
            let shared = of_left.clone().shared_with(comparison_of(&right, resolver));
            (Operand::Column(right), shared.ok_or_else(|| cannot_hold(filter, &of_left))?)
        } else {
            (Operand::Value(value.clone()), with_value(&left, filter, of_left.clone())?)
        };
        if is_ordering && !comparison.has_order() {
            return Err(cannot_order(filter, of_left == Comparison::Untyped));
        }
        Ok(Self { left, operator: *operator, right, comparison })
    }

    /// The condition in words, for a dry run and for a folder's receipts.
    pub(crate) fn description(&self) -> String {
        let right = match &self.right {
            Operand::Column(column) => format!("the column {}", column.field.name),
            Operand::Value(value) => format!("{value:?}"),
        };
        format!("{} {} {right}", self.left.field.name, self.operator.sign())
    }

    fn named_columns(&self) -> impl Iterator<Item = &NamedColumn> {
        let right = if let Operand::Column(right) = &self.right { Some(right) } else { None };
        [&self.left].into_iter().chain(right)
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = ColumnRef> {
        self.named_columns().map(|named| named.column)
    }

    pub(crate) fn needs(&self) -> Needs {
        self.named_columns().map(|named| named.needs).collect()
    }

    /// Clears `keeps` for the rows that do not pass. Returns those among them that are bad rows.
    pub(crate) fn apply(&self, rows: &Rows, keeps: &mut [bool]) -> Vec<MisfitRow> {
        let left = rows.printable(self.left.column);
        let has_decimal_comma = rows.boards.batch.has_decimal_comma;
        let (right, value) = match &self.right {
            Operand::Value(value) if self.apply_at_once(&left, value, keeps) => return Vec::new(),
            Operand::Value(value) => (None, self.comparison.read(value.as_bytes(), false)),
            Operand::Column(right) => {
                (Some((right, rows.printable(right.column))), Comparable::Missing)
            }
        };
        let (mut misfits, mut left_text, mut right_text) =
            (Vec::new(), Buffer::default(), Buffer::default());
        for (row, keeps) in keeps.iter_mut().enumerate() {
            let field = left.printed(row, &mut left_text);
            let other_field =
                right.as_ref().map(|(_, values)| values.printed(row, &mut right_text));
            let one = self.comparison.read(field, has_decimal_comma);
            let other =
                other_field.map_or(value, |field| self.comparison.read(field, has_decimal_comma));
            let order = one.compare(other);
            *keeps &= self.operator.accepts(order);
            if order.is_some() || !self.operator.is_ordering() {
                continue;
            }
            if let (Comparable::Misfit, Some((column, _)), Some(field)) =
                (other, &right, other_field)
            {
                misfits.push(self.misfit(row, column, field));
            } else if matches!(one, Comparable::Misfit) || (one.is_known() && other.is_known()) {
                misfits.push(self.misfit(row, &self.left, field));
            }
        }
        misfits
    }

    /// Compares computed numbers and words without printing them. Returns false for other columns.
    fn apply_at_once(&self, values: &ColumnValues, value: &str, keeps: &mut [bool]) -> bool {
        match (values, value.parse::<u64>()) {
            (ColumnValues::Ints(numbers), Ok(value)) => {
                for (keeps, &number) in keeps.iter_mut().zip(numbers.iter()) {
                    *keeps &= self.operator.accepts((number != NULL).then(|| number.cmp(&value)));
                }
            }
            (ColumnValues::Choices(words, places), _) => {
                let value = self.comparison.read(value.as_bytes(), false);
                let passes = |word: &&str| {
                    self.operator
                        .accepts(self.comparison.read(word.as_bytes(), false).compare(value))
                };
                let passing: Vec<_> = words.iter().chain(&[""]).map(passes).collect();
                for (keeps, &place) in keeps.iter_mut().zip(places.iter()) {
                    *keeps &= passing[(place as usize).min(words.len())];
                }
            }
            _ => return false,
        }
        true
    }

    /// The bad rows of a condition that can be applied only later, when rows can no longer be set
    /// aside. It orders at most one input column.
    pub(crate) fn misfits_in_input(&self, batch: &Batch) -> Vec<MisfitRow> {
        let mut misfits = Vec::new();
        for named in self.named_columns().filter(|_| self.operator.is_ordering()) {
            let ColumnRef::Input(slot) = named.column else { continue };
            let fields = batch.fields(slot);
            for row in 0..batch.rows {
                if let Comparable::Misfit =
                    self.comparison.read(fields.field(row), batch.has_decimal_comma)
                {
                    misfits.push(self.misfit(row, named, fields.field(row)));
                }
            }
        }
        misfits
    }

    fn misfit(&self, row: usize, column: &NamedColumn, field: &[u8]) -> MisfitRow {
        let cause = format!(
            "`where` cannot order {}, which is not {}",
            quoted(field),
            self.comparison.describe()
        );
        let error = Error::data(cause)
            .help("correct the field, or order the column as text with `types=NAME=text`");
        MisfitRow { row, column: column.field.name.clone(), error }
    }
}

/// How a column is compared with a value, or an error if the column cannot hold that value.
fn with_value(named: &NamedColumn, filter: &Filter, comparison: Comparison) -> Result<Comparison> {
    let (value, is_ordering) = (&filter.value[..], filter.operator.is_ordering());
    let can_be_null = !matches!(named.column, ColumnRef::Board(_));
    // An empty value asks for the nulls, and NaN equals nothing but its own name.
    let asks_for_missing = can_be_null && ["", "NaN"].contains(&value) && !is_ordering;
    match comparison {
        Comparison::Untyped => Ok(Comparison::of_value(value, is_ordering)),
        _ if asks_for_missing => Ok(Comparison::Unordered),
        _ if comparison.can_hold(value) => Ok(comparison),
        _ => Err(cannot_hold(filter, &comparison)),
    }
}

fn cannot_hold(filter: &Filter, comparison: &Comparison) -> Error {
    let (column, value) = (quoted(&filter.column), quoted(&filter.value));
    Error::usage(format!("`where` compares the column {column} with {value}, which it cannot hold"))
        .help(format!("give {}, or the name of another such column", comparison.describe()))
}

fn cannot_order(filter: &Filter, is_untyped: bool) -> Error {
    let (column, value) = (quoted(&filter.column), quoted(&filter.value));
    let error = Error::usage(format!("`where` cannot order the column {column} by {value}"));
    match is_untyped {
        true => error
            .help("give a number such as 0.5 or a date such as 2024-06-01")
            .or_help("order the column as text with `types=NAME=text`"),
        false => error.help("its values have no order, so compare them with = or !="),
    }
}
