//! How many fields a row may have.

use super::record::backslash_error;
use crate::base::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RowWidth {
    /// The fields that are columns. Any further ones must be empty.
    pub(crate) columns: usize,
    /// The most fields that a row may have.
    pub(crate) most: usize,
    /// A last row with fewer fields than this, and without a line end, was cut off.
    pub(crate) whole: usize,
}

impl RowWidth {
    pub(crate) fn exactly(columns: usize) -> Self {
        Self { columns, most: columns, whole: columns }
    }

    /// Checks a row of `text` that has so many `fields`, of which the first `filled` hold
    /// something.
    pub(crate) fn check_surplus(self, text: &[u8], fields: usize, filled: usize) -> Result<()> {
        if filled > self.columns || fields > self.most {
            let (has, may_have) =
                if fields > self.most { (fields, self.most) } else { (filled, self.columns) };
            let cause = format!("the row has {has} fields, more than the {may_have} of the table");
            let help = "put quotes around a field that holds the separator, name the extra columns \
                        in the header, or skip a title with `skip_rows`";
            return Err(backslash_error(text).unwrap_or_else(|| Error::data(cause).help(help)));
        }
        Ok(())
    }

    pub(crate) fn check_end(self, text: &[u8], fields: usize) -> Result<()> {
        if fields < self.whole && !has_line_end(text) {
            return Err(Error::data(format!(
                "the last row has only {fields} of {} fields and no line end, so it was cut off",
                self.whole
            ))
            .help("copy the file again, or add a line end if the row is whole"));
        }
        Ok(())
    }
}

pub(crate) fn has_line_end(text: &[u8]) -> bool {
    matches!(text.last(), Some(b'\n' | b'\r'))
}
