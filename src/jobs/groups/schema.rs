//! The columns of a table of groups.

use crate::batch::{ColumnSchema, Kind, OutputSchema};
use crate::pipeline::output::destination::Destination;
use crate::pipeline::plan::carry::rename_clashes;

/// A table with the labels of each group, and then its figures.
pub(crate) struct GroupTable {
    pub(crate) by: Vec<ColumnSchema>,
    pub(crate) figures: Vec<ColumnSchema>,
}

impl GroupTable {
    pub(crate) fn schema(self, output: &Destination, notices: &mut Vec<String>) -> OutputSchema {
        let mut fields: Vec<_> = self.by.into_iter().map(held_as_text).collect();
        rename_clashes(&mut fields, &self.figures, output.is_typed, notices);
        fields.extend(self.figures);
        OutputSchema { fields, ..OutputSchema::default() }
    }
}

/// A group keeps its type only if its text is sure to give that type back.
fn held_as_text(field: ColumnSchema) -> ColumnSchema {
    #[cfg(feature = "arrow")]
    let field = {
        use arrow_schema::DataType::{Boolean, Date32, Timestamp};
        let of_kind =
            || arrow_schema::Field::new("", crate::batch::in_arrow(field.kind), true).into();
        let typed = field.typed.clone().unwrap_or_else(of_kind);
        let is_safe = typed.data_type().is_numeric()
            || matches!(typed.data_type(), Boolean | Date32 | Timestamp(_, None));
        ColumnSchema { typed: is_safe.then_some(typed), ..field }
    };
    ColumnSchema { kind: Kind::Carried, ..field }
}
