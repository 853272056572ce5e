//! A filter that has been checked against the types of its columns, and applying it to rows.

use std::cmp::Ordering;

use super::Filter;
use super::filter::Operator;
use super::names::Resolver;
use crate::base::{Buffer, Error, Result, quoted};
use crate::batch::{ColumnValues, Kind, NULL, OUTCOMES};
use crate::columns::{ColumnRef, MoveColumn, NamedColumn, Rows};
use crate::input::{CellType, parse_bool, parse_time, parse_timestamp};

/// How the cells of a column are compared.
#[derive(Clone, Debug, PartialEq)]
enum Comparison {
    Number,
    Bool,
    /// A date, or a date with a time.
    Timestamp,
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    Time,
    /// One of a fixed set of words.
    Choice(Vec<String>),
    /// Always as text, even if it looks like a number: boards and keys.
    Exact,
    /// Text without a type. It is compared as a number with a number.
    Untyped,
}

/// A cell or a value, parsed for comparing.
#[derive(Clone, Debug, PartialEq)]
enum Key<'a> {
    Number(Number<'a>),
    Bool(bool),
    Timestamp(chrono::NaiveDateTime),
    Time(chrono::NaiveTime),
    Text(&'a [u8]),
    /// A null, or a cell that does not fit its column's type.
    Incomparable,
}

/// Integers are compared exactly, however many digits they have.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Number<'a> {
    rough: f64,
    /// The digits without a sign or leading zeros, if it is an integer.
    digits: Option<&'a str>,
}

impl<'a> Number<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let rough = text.parse().ok()?;
        let digits = text.trim_start_matches(['+', '-']).trim_start_matches('0');
        Some(Self {
            rough,
            digits: digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(digits),
        })
    }

    fn compare(self, other: Self) -> Option<Ordering> {
        let rough = self.rough.partial_cmp(&other.rough)?;
        let (Some(a), Some(b), Ordering::Equal) = (self.digits, other.digits, rough) else {
            return Some(rough);
        };
        let by_size = (a.len(), a).cmp(&(b.len(), b));
        Some(if self.rough < 0.0 { by_size.reverse() } else { by_size })
    }
}

impl Key<'_> {
    fn compare(&self, other: &Key) -> Option<Ordering> {
        match (self, other) {
            (Key::Number(a), Key::Number(b)) => a.compare(*b),
            (Key::Bool(a), Key::Bool(b)) => Some(a.cmp(b)),
            (Key::Timestamp(a), Key::Timestamp(b)) => Some(a.cmp(b)),
            (Key::Time(a), Key::Time(b)) => Some(a.cmp(b)),
            (Key::Text(a), Key::Text(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

impl Comparison {
    fn of(named: &NamedColumn, resolver: &Resolver) -> Self {
        let choice = |words: &[&str]| Self::Choice(words.iter().map(|&word| word.into()).collect());
        match (named.column, named.field.kind) {
            (_, Kind::Int | Kind::Float) => Self::Number,
            (_, Kind::Bool) => Self::Bool,
            (_, Kind::Board | Kind::Boards) => Self::Exact,
            (ColumnRef::Split, _) => Self::Choice(resolver.split_names()),
            (ColumnRef::Move(MoveColumn::NextOutcome), _) => choice(OUTCOMES),
            (ColumnRef::Grade(column), _) if let Some(words) = column.choices() => choice(words),
            (ColumnRef::Board(column), Kind::Word) => match column.name() {
                "outcome" => choice(OUTCOMES),
                "key" | "game_key" => Self::Exact,
                _ => Self::Number,
            },
            (ColumnRef::Input(slot), _) => match resolver.slots[slot].cell_type {
                Some(CellType::Int | CellType::Float) => Self::Number,
                Some(CellType::Bool) => Self::Bool,
                Some(CellType::Date | CellType::Timestamp) => Self::Timestamp,
                Some(CellType::Text) => Self::Exact,
                #[cfg(feature = "arrow")]
                None if let Some(typed) = &named.field.typed => Self::of_arrow(typed.data_type()),
                None => Self::Untyped,
            },
            _ => Self::Untyped,
        }
    }

    #[cfg(feature = "arrow")]
    fn of_arrow(data_type: &arrow_schema::DataType) -> Self {
        use arrow_schema::DataType::*;
        match data_type {
            Dictionary(_, values) => Self::of_arrow(values),
            Boolean => Self::Bool,
            Date32 | Date64 | Timestamp(..) => Self::Timestamp,
            Time32(_) | Time64(_) => Self::Time,
            number if number.is_numeric() => Self::Number,
            _ => Self::Untyped,
        }
    }

    #[inline]
    fn key<'a>(&self, cell: &'a [u8]) -> Key<'a> {
        let text = || str::from_utf8(cell).unwrap_or_default().trim();
        let key = match self {
            Self::Number => Number::parse(text()).map(Key::Number),
            Self::Bool => parse_bool(text()).map(Key::Bool),
            Self::Timestamp => parse_timestamp(text()).map(Key::Timestamp),
            Self::Time => parse_time(text()).map(Key::Time),
            Self::Choice(_) | Self::Exact => Some(Key::Text(cell)),
            // In untyped text, "inf" and "nan" are words.
            Self::Untyped => {
                let number = Number::parse(text()).filter(|_| cell.iter().any(u8::is_ascii_digit));
                Some(number.map_or(Key::Text(cell), Key::Number))
            }
        };
        key.unwrap_or(Key::Incomparable)
    }

    fn can_hold(&self, value: &str) -> bool {
        match self {
            Self::Choice(words) => words.iter().any(|word| word == value),
            _ => self.key(value.as_bytes()) != Key::Incomparable,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Number => "a number such as 1000 or 0.5".into(),
            Self::Bool => "true or false".into(),
            Self::Timestamp => {
                "a date such as 2024-06-01, or a time such as 2024-06-01 12:00:00".into()
            }
            Self::Time => "a time such as 12:00:00".into(),
            Self::Choice(words) => format!("one of {}", words.join(", ")),
            Self::Exact | Self::Untyped => "text".into(),
        }
    }

    /// How to compare two columns. Untyped text is read as the other column's type.
    fn shared_with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Untyped, typed) | (typed, Self::Untyped) => Some(typed),
            (Self::Choice(_) | Self::Exact, Self::Choice(_) | Self::Exact) => Some(Self::Exact),
            (one, other) => (one == other).then_some(one),
        }
    }
}

#[derive(Debug)]
enum Operand {
    Value(String),
    Column(ColumnRef),
}

#[derive(Debug)]
pub(crate) struct Condition {
    column: ColumnRef,
    operator: Operator,
    operand: Operand,
    comparison: Comparison,
    /// The condition in words, for a dry run.
    pub(crate) description: String,
}

impl Condition {
    pub(super) fn resolve(filter: &Filter, resolver: &mut Resolver) -> Result<Self> {
        let Filter { column: name, operator, value } = filter;
        let named = resolver.find(name, "where")?;
        if filter.hidden_conditions().iter().any(|hidden| resolver.has_column(&hidden.column)) {
            return Err(Error::usage(format!(
                "{} looks like more than one condition",
                quoted(value)
            ))
            .help("repeat `where` for each; a row is kept if it passes all of them"));
        }
        let comparison = Comparison::of(&named, resolver);
        let is_literal = match comparison {
            Comparison::Untyped => !operator.is_ordering() || Number::parse(value).is_some(),
            Comparison::Exact => named.field.kind == Kind::Carried && !operator.is_ordering(),
            _ => comparison.can_hold(value),
        };
        let (operand, comparison) = if !is_literal && resolver.has_column(value) {
            let other = resolver.find(value, "where")?;
            let shared = comparison.clone().shared_with(Comparison::of(&other, resolver));
            (Operand::Column(other.column), shared.ok_or_else(|| misfit(filter, &comparison))?)
        } else {
            let comparison = for_value(&named, filter, comparison)?;
            (Operand::Value(value.clone()), comparison)
        };
        let right = if let Operand::Column(_) = operand {
            format!("the column {value}")
        } else {
            format!("{value:?}")
        };
        let description = format!("{} {} {right}", named.field.name, operator.sign());
        Ok(Self { column: named.column, operator: *operator, operand, comparison, description })
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = ColumnRef> + use<> {
        let other = if let Operand::Column(other) = self.operand { Some(other) } else { None };
        [self.column].into_iter().chain(other)
    }

    /// Clears `keeps` for the rows that do not pass.
    pub(crate) fn apply(&self, rows: &Rows, keeps: &mut [bool]) {
        let values = rows.printable(self.column);
        match &self.operand {
            Operand::Value(value) => self.compare_with_value(&values, value, keeps),
            Operand::Column(other) => self.compare_columns(&values, &rows.printable(*other), keeps),
        }
    }

    fn compare_with_value(&self, values: &ColumnValues, value: &str, keeps: &mut [bool]) {
        let key = self.comparison.key(value.as_bytes());
        let accepts = |cell: &[u8]| self.operator.accepts(self.comparison.key(cell).compare(&key));
        match (values, value.parse::<u64>()) {
            (ColumnValues::Ints(numbers), Ok(value)) => {
                for (keeps, &number) in keeps.iter_mut().zip(numbers.iter()) {
                    *keeps &= self.operator.accepts((number != NULL).then(|| number.cmp(&value)));
                }
            }
            (ColumnValues::Choices(words, places), _) => {
                let passing: Vec<_> =
                    words.iter().chain(&[""]).map(|word| accepts(word.as_bytes())).collect();
                for (keeps, &place) in keeps.iter_mut().zip(places.iter()) {
                    *keeps &= passing[(place as usize).min(words.len())];
                }
            }
            _ => {
                let mut scratch = Buffer::default();
                for (row, keeps) in keeps.iter_mut().enumerate() {
                    *keeps &= accepts(values.printed(row, &mut scratch));
                }
            }
        }
    }

    fn compare_columns(&self, left: &ColumnValues, right: &ColumnValues, keeps: &mut [bool]) {
        let (mut left_scratch, mut right_scratch) = (Buffer::default(), Buffer::default());
        for (row, keeps) in keeps.iter_mut().enumerate() {
            let (left, right) =
                (left.printed(row, &mut left_scratch), right.printed(row, &mut right_scratch));
            let order = self.comparison.key(left).compare(&self.comparison.key(right));
            let has_null = self.operator.is_ordering() && (left.is_empty() || right.is_empty());
            *keeps &= !has_null && self.operator.accepts(order);
        }
    }
}

/// How a column is compared with a value, or an error if the column cannot hold that value.
fn for_value(named: &NamedColumn, filter: &Filter, comparison: Comparison) -> Result<Comparison> {
    let value = &filter.value[..];
    let can_be_null = !matches!(named.column, ColumnRef::Board(_) | ColumnRef::Split);
    // An empty value asks for the nulls, and NaN equals nothing but its own name.
    let asks_for_missing =
        can_be_null && ["", "NaN"].contains(&value) && !filter.operator.is_ordering();
    match comparison {
        Comparison::Untyped if matches!(comparison.key(value.as_bytes()), Key::Text(_)) => {
            Ok(Comparison::Exact)
        }
        _ if asks_for_missing => Ok(Comparison::Exact),
        _ if comparison.can_hold(value) => Ok(comparison),
        _ => Err(misfit(filter, &comparison)),
    }
}

fn misfit(filter: &Filter, comparison: &Comparison) -> Error {
    let (column, value) = (quoted(&filter.column), quoted(&filter.value));
    Error::usage(format!("`where` compares the column {column} with {value}, which it cannot hold"))
        .help(format!("give {}, or the name of another such column", comparison.describe()))
}
