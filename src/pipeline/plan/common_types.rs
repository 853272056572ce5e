//! The Arrow type that a column has in all inputs together.

use arrow_schema::FieldRef;

use super::resolver::{IndexedInput, Resolver};
use crate::base::{literal, quoted};
use crate::formats::arrow::paths::field_at;
use crate::formats::arrow::types::{is_text, unpacked, widest};
use crate::formats::binding::Purpose;
use crate::formats::column_names::ColumnPath;
use crate::formats::layout::Syntax;

impl IndexedInput<'_> {
    /// The field at a path, if the input is a typed table and has it.
    fn field_at(&self, path: &ColumnPath) -> Option<FieldRef> {
        let Syntax::Table { schema, .. } = &self.layout.syntax else { return None };
        let column = self.names.exact(&path.column)?;
        field_at(&schema.fields()[column], &path.steps)
    }
}

impl Resolver<'_> {
    /// The type to which a slot's values are cast, so that the shards agree on each value.
    pub(super) fn type_to_cast_to(&self, path: &ColumnPath, purpose: Purpose) -> Option<FieldRef> {
        match purpose {
            Purpose::Carry if self.request.output?.is_typed => self.common_type(path),
            Purpose::Filter | Purpose::Label => {
                let common = self.common_type(path)?;
                let of_values = unpacked(common.data_type()).clone();
                (!is_text(&of_values))
                    .then(|| common.as_ref().clone().with_data_type(of_values).into())
            }
            _ => None,
        }
    }

    /// The type that holds a column of every input, or `None` if only text does.
    pub(super) fn common_type(&self, path: &ColumnPath) -> Option<FieldRef> {
        let mut fields = Vec::new();
        for input @ IndexedInput { file, layout, names } in &self.inputs {
            match (names.exact(&path.column), &layout.syntax) {
                (Some(_), Syntax::Table { .. }) => fields.extend(input.field_at(path)),
                (Some(_), _) if layout.has_rows => return None,
                (None, _) if file.constants.iter().any(|constant| constant.0 == path.column) => {
                    return None;
                }
                _ => {}
            }
        }
        widest(fields)
    }

    /// A warning for each carried column that has a type in some input, but no common type.
    pub(crate) fn lost_types(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.request.output.is_some_and(|kind| kind.is_typed) {
            return warnings;
        }
        for slot in &self.slots {
            if slot.purpose == Purpose::Carry && slot.typed.is_none() && slot.field_type.is_none() {
                warnings.extend(self.lost_type(&slot.path));
            }
        }
        warnings
    }

    fn lost_type(&self, path: &ColumnPath) -> Option<String> {
        let with_column =
            self.inputs.iter().filter(|input| input.names.exact(&path.column).is_some());
        let mut with_rows = with_column.filter(|input| input.layout.has_rows);
        let type_in = |input: &IndexedInput| Some(input.field_at(path)?.data_type().clone());
        let (typed, data_type) = with_rows
            .clone()
            .find_map(|input| Some((input, type_in(input).filter(|kind| !is_text(kind))?)))?;
        let other = with_rows.rfind(|input| type_in(input).as_ref() != Some(&data_type))?;
        Some(format!(
            "the column {} is {} in {} but not in {}, so it is text in the whole folder; \
             `types` can give it one type",
            quoted(path.to_string()),
            literal(&data_type),
            literal(&typed.file.name),
            literal(&other.file.name),
        ))
    }
}
