//! The rules for the number of fields in a row.

use std::collections::BTreeMap;

use super::row_width::{RowWidth, has_line_end};
use super::sample::{Line, Sample};
use crate::base::{Error, Result};

pub(crate) struct CommonestWidth {
    /// Of several that are equally common, the smallest.
    pub(crate) fields: usize,
    /// Another number of fields that is as common.
    tied_with: Option<usize>,
}

pub(crate) fn commonest_width<'a>(rows: impl Iterator<Item = &'a Line>) -> CommonestWidth {
    let mut counts = BTreeMap::<usize, usize>::new();
    for row in rows {
        *counts.entry(row.fields.len()).or_default() += 1;
    }
    let most = counts.values().max().copied();
    let mut commonest =
        counts.into_iter().filter(|&(_, count)| Some(count) == most).map(|(fields, _)| fields);
    CommonestWidth { fields: commonest.next().unwrap_or(1), tied_with: commonest.next() }
}

/// The width under a header of `fields` fields, of which the first `named` are not blank.
pub(crate) fn under_header(
    sample: &Sample,
    fields: usize,
    named: usize,
    rows: &[Line],
) -> Result<RowWidth> {
    let mut width = RowWidth { most: fields, ..RowWidth::exactly(columns(fields, named, rows)) };
    // Short rows and rows with extra text say nothing about a separator at the end.
    let full_rows = || rows.iter().filter(|row| row.fields.len() >= fields && row.filled <= fields);
    let usual = commonest_width(full_rows()).fields;
    if usual > fields {
        if let Some(odd) = full_rows().find(|row| row.fields.len() == fields) {
            let error =
                Error::data("most rows have more fields than the header, but this one has not")
                    .help("end the header in as many separators as the rows");
            return Err(sample.error_at(odd, error));
        }
        width.most = usual;
    }
    let ended_rows = rows.iter().filter(|row| has_line_end(sample.text_of(row)));
    if commonest_width(ended_rows).fields == width.most {
        width.whole = width.most;
    }
    Ok(width)
}

/// Without a header, a row may have as many fields as most rows have.
pub(crate) fn without_header(sample: &Sample, rows: &[Line]) -> Result<RowWidth> {
    let has_boards = rows.iter().any(|row| sample.holds_board(row));
    let voters = || rows.iter().filter(|row| !has_boards || sample.holds_board(row));
    let CommonestWidth { fields, tied_with } = commonest_width(voters());
    if let Some(wider) = voters().find(|row| Some(row.fields.len()) == tied_with) {
        let cause = format!(
            "there is no header, and as many rows have {} fields as have {fields}",
            wider.fields.len()
        );
        let error = Error::data(cause).help("add a header, or check `delimiter`");
        return Err(sample.error_at(wider, error));
    }
    Ok(RowWidth { columns: columns(fields, 1, rows), most: fields, whole: fields })
}

/// Last fields that have no name, and that no row fills, come from separators at the line's end.
fn columns(fields: usize, named: usize, rows: &[Line]) -> usize {
    let fitting = rows.iter().filter(|row| row.fields.len() <= fields);
    fitting.map(|row| row.filled).fold(named.max(1), usize::max)
}
