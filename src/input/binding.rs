//! The columns that a job reads, and where one input has each of them.

use super::layout::{Layout, Path, Syntax};

/// Why a job reads a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To write it, with its type if the output has types.
    Carry,
    /// To compare it as it would be printed.
    Compare,
    /// To read what a player wrote, so that bytes are text.
    Answer,
}

#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) column: String,
    pub(super) path: Path,
    pub(super) purpose: Purpose,
    /// The type that it has in the output, if it keeps one.
    #[cfg(feature = "arrow")]
    pub(super) typed: Option<arrow_schema::FieldRef>,
}

/// What becomes of a JSON key that the first rows lack.
#[derive(Clone, Debug, Default)]
pub(super) enum LateKeys {
    /// No output would show it.
    #[default]
    Ignored,
    Refused,
    /// They get a slot behind all others. These names are taken.
    Passed(Vec<String>),
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    Column(usize),
    /// The same in every row: a partition, the file's name, or null for a missing column.
    Constant(Option<String>),
    LateKeys,
}

#[derive(Debug)]
pub(crate) struct Binding {
    pub(crate) file: String,
    /// The input's place among all.
    pub(crate) number: usize,
    pub(super) layout: Layout,
    pub(super) slots: std::sync::Arc<[Slot]>,
    /// For each slot, and for the late keys.
    pub(super) origins: Vec<Origin>,
    pub(super) late_keys: LateKeys,
    /// The columns of a table that are decoded, in their order.
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(super) decoded: Vec<usize>,
}

impl Binding {
    pub(crate) fn board_name(&self) -> String {
        super::layout::dotted(&self.slots[0].column, &self.slots[0].path)
    }

    pub(crate) fn metadata(&self, key: &str) -> Option<&str> {
        self.layout.metadata(key)
    }

    /// The batch's column for each slot, and how many it needs. Delimited text fills all of its own.
    pub(super) fn columns(&self) -> (Vec<usize>, usize) {
        let is_delimited = matches!(self.layout.syntax, Syntax::Delimited(_));
        let mut count = if is_delimited { self.layout.names.len() } else { 0 };
        let columns = self.origins.iter().map(|origin| match origin {
            Origin::Column(column) if is_delimited => *column,
            _ => {
                count += 1;
                count - 1
            }
        });
        (columns.collect(), count)
    }
}
