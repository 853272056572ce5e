//! Conditions on rows.

use std::cmp::Ordering;
use std::str::FromStr;

use crate::base::{Buffer, Error, Result, quoted};
use crate::batch::{NULL, Values};

/// A condition on a column, parsed from a text such as `outcome=win` or `length<=64`.
///
/// The operators are `=`, `!=`, `<`, `<=`, `>` and `>=`. If the value is a number, cells are compared
/// as numbers, and one that is none passes only `!=`. Else they are compared as text.
#[derive(Clone, Debug)]
pub struct Filter {
    pub(super) column: String,
    /// Whether a cell passes that is less than the value, equal to it, or greater.
    passes: [bool; 3],
    text: String,
    number: Option<Number>,
}

/// Integers are compared exactly.
#[derive(Clone, Copy, Debug)]
struct Number(Option<i128>, f64);

impl Number {
    fn of(text: &str) -> Option<Self> {
        let rough =
            text.parse::<f64>().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit()))?;
        Some(Self(text.parse().ok(), rough))
    }

    fn compare(self, other: Self) -> Option<Ordering> {
        self.0.zip(other.0).map(|(a, b)| a.cmp(&b)).or(self.1.partial_cmp(&other.1))
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let operators = ["!=", "<=", ">=", "==", "=", "<", ">"];
        let found = text.char_indices().find_map(|(at, _)| {
            Some((at, *operators.iter().find(|&operator| text[at..].starts_with(operator))?))
        });
        let Some((at, operator)) = found.filter(|&(at, _)| !text[..at].trim().is_empty()) else {
            return Err(Error::usage(format!("{} is no condition", quoted(text)))
                .help("write COLUMN=VALUE, or compare with !=, <, <=, > or >="));
        };
        let passes = if operator == "!=" {
            [true, false, true]
        } else {
            ['<', '=', '>'].map(|sign| operator.contains(sign))
        };
        let value = text[at + operator.len()..].trim();
        Ok(Self {
            column: text[..at].trim().into(),
            passes,
            text: value.into(),
            number: Number::of(value),
        })
    }
}

impl Filter {
    /// The column that it tests.
    pub fn column(&self) -> &str {
        &self.column
    }

    fn accepts(&self, order: Option<Ordering>) -> bool {
        order.map_or(self.passes == [true, false, true], |order| {
            self.passes[(order as i8 + 1) as usize]
        })
    }

    fn accepts_cell(&self, cell: &[u8]) -> bool {
        self.accepts(match self.number {
            Some(value) => {
                str::from_utf8(cell).ok().and_then(|cell| Number::of(cell.trim())?.compare(value))
            }
            None => Some(cell.cmp(self.text.as_bytes())),
        })
    }

    /// Clears `keeps` for the rows that do not pass.
    pub(super) fn apply(&self, values: &Values, keeps: &mut [bool]) {
        let mut cell = Buffer::default();
        for (row, keeps) in keeps.iter_mut().enumerate() {
            *keeps &= match (values, self.number) {
                (Values::Ints(numbers), Some(Number(Some(value), _))) if numbers[row] != NULL => {
                    self.accepts(Some(i128::from(numbers[row]).cmp(&value)))
                }
                (Values::Text(text), _) => self.accepts_cell(text.cell(row)),
                _ => {
                    cell.clear();
                    values.print(row, &mut cell);
                    self.accepts_cell(&cell)
                }
            };
        }
    }
}
