//! One row of a rejects file.

use serde::Deserialize;

use crate::batch::{ColumnValues, FieldKind, Kind, Text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a row with the columns file, line, reason and row")]
pub(super) struct RejectedRow {
    pub(super) file: String,
    pub(super) line: u64,
    pub(super) reason: String,
    pub(super) row: String,
}

impl RejectedRow {
    pub(super) const COLUMNS: [(&str, Kind); 4] = [
        ("file", Kind::Carried),
        ("line", Kind::Int),
        ("reason", Kind::Carried),
        ("row", Kind::Carried),
    ];

    /// The values of some rows, in the order of `COLUMNS`.
    pub(super) fn column_values(rows: &[Self]) -> [ColumnValues<'static>; 4] {
        let texts = |field: fn(&Self) -> &String| {
            ColumnValues::Text(Text::of(rows.iter().map(|row| (field(row), FieldKind::Text))))
        };
        [
            texts(|reject| &reject.file),
            ColumnValues::ints(rows.iter().map(|reject| reject.line)),
            texts(|reject| &reject.reason),
            texts(|reject| &reject.row),
        ]
    }
}
