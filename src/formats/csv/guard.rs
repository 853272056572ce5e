//! Keeps text from running as a formula when the output is opened in a spreadsheet.

use serde::{Deserialize, Serialize};

/// Which fields of CSV and TSV output get a `'` in front, which makes a spreadsheet show them as
/// text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FormulaGuard {
    /// Only carried fields that could call something.
    #[default]
    Auto,
    /// Every text field that begins like a formula, boards included.
    All,
    /// None.
    Off,
}

impl FormulaGuard {
    /// Whether any mode guards a field that begins with this byte.
    #[inline(always)]
    pub(crate) fn may_concern(first: u8) -> bool {
        static FIRST_BYTES: [bool; 256] = {
            let (mut table, mut byte) = ([false; 256], 0);
            while byte < 256 {
                table[byte] = matches!(byte as u8, b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r');
                byte += 1;
            }
            table
        };
        FIRST_BYTES[usize::from(first)]
    }

    pub(crate) fn concerns(self, field: &[u8]) -> bool {
        match (self, field) {
            (Self::Auto, [b'=', ..]) => true,
            (Self::Auto, [b'+' | b'-' | b'@', rest @ ..]) => {
                memchr::memchr3(b'(', b'|', b'!', rest).is_some()
            }
            (Self::All, [first, ..]) => Self::may_concern(*first) && !is_plain_number(field),
            _ => false,
        }
    }
}

/// A field as it was before it was guarded. The quotes around a board, as in `'+--+'`, stay.
pub(crate) fn without_guard(field: &str) -> &str {
    let Some(rest) = field.strip_prefix('\'') else { return field };
    let is_guarded = rest.bytes().next().is_some_and(FormulaGuard::may_concern);
    let is_quoted_board = rest.trim_start_matches(['+', '-', ' ']).starts_with('\'');
    if is_guarded && !is_quoted_board { rest } else { field }
}

fn is_plain_number(field: &[u8]) -> bool {
    let begins_with_digit = matches!(field, [_, b'0'..=b'9' | b'.', ..]);
    begins_with_digit && str::from_utf8(field).is_ok_and(|text| text.parse::<f64>().is_ok())
}
