//! A plan as a dry run shows it.

use std::fmt;

use serde::Serialize;

use super::resolved::Plan;
use crate::base::printable;
use crate::batch::{Batch, ColumnRef, Heading};
use crate::formats::binding::{InputFile, Purpose};
use crate::formats::column_names::ColumnNames;
use crate::formats::field_types::FieldType;
use crate::formats::layout::Syntax;
use crate::pipeline::input::survey::Survey;

/// What a job would read and write. It displays as the text of `--dry-run`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlanReport {
    /// Each input, in order.
    pub inputs: Vec<PlannedInput>,
    /// Each condition, in words.
    pub filters: Vec<String>,
    /// The columns of the output.
    pub columns: Vec<PlannedColumn>,
    /// The position of the boards among the input columns, from 0, unless they are nested.
    pub board_position: Option<usize>,
    /// The positions of the input columns whose values matter. The others are at most copied.
    pub examined_positions: Vec<usize>,
}

/// How one input would be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlannedInput {
    /// Its name. That of a reader or a table is empty.
    pub file: String,
    /// Its format, in words. `None` if it is empty, or is skipped as damaged.
    pub format: Option<String>,
    /// The line of its header, from 1.
    pub header_line: Option<u64>,
    /// The name or the path of its boards.
    pub board_column: Option<String>,
}

/// One column of the output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlannedColumn {
    /// Its name in the output.
    pub name: String,
    /// Its type, such as `int` or `list of text`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// `input`, `computed` or `partition`.
    pub source: String,
}

impl PlannedColumn {
    pub(crate) fn new(field: &Heading, source: &str) -> Self {
        Self { name: field.name.to_string(), type_name: field.type_name(), source: source.into() }
    }
}

impl PlannedInput {
    fn new(file: &InputFile) -> Self {
        let Some(layout) = &file.layout else {
            return Self { file: file.name.clone(), ..Self::default() };
        };
        let format = match &layout.syntax {
            Syntax::Delimited { dialect, .. } => {
                format!("text separated by {}", dialect.delimiter_name())
            }
            Syntax::Json { .. } => "JSON".into(),
            #[cfg(feature = "arrow")]
            Syntax::Table { format, .. } => format.to_string(),
        };
        Self {
            file: file.name.clone(),
            format: Some(format),
            header_line: layout.top.header_line,
            board_column: Some(layout.board_path().to_string()),
        }
    }
}

impl Plan {
    pub(crate) fn report(&self, survey: &Survey) -> PlanReport {
        let (slots, names) = (&self.selection.slots, ColumnNames::new(&self.selection.names));
        let mut columns = Vec::new();
        for (index, (field, column)) in self.schema.fields.iter().zip(&self.output).enumerate() {
            let slot =
                if let ColumnRef::Input(slot) = *column { Some(slots.get(slot)) } else { None };
            let source = match slot {
                _ if self.schema.partitions.contains(&index) => "partition",
                Some(Some(_)) => "input",
                // The late keys of JSON are no column.
                Some(None) => continue,
                None => "computed",
            };
            let mut planned = PlannedColumn::new(field, source);
            if let Some(name) = slot.flatten().and_then(|slot| slot.field_type).map(FieldType::name)
            {
                planned.type_name = name.into();
            }
            columns.push(planned);
        }
        let examined = slots.iter().enumerate().filter(|&(index, slot)| {
            index == Batch::BOARD
                || slot.purpose != Purpose::Carry
                || !slot.path.steps.is_empty()
                || slot.field_type.is_some()
        });
        let board = &slots[Batch::BOARD].path;
        let conditions = self.board_filters.iter().chain(&self.row_filters);
        PlanReport {
            inputs: survey.files.iter().map(PlannedInput::new).collect(),
            filters: conditions.map(|condition| condition.description()).collect(),
            columns,
            board_position: names.exact(&board.column).filter(|_| board.steps.is_empty()),
            examined_positions: examined
                .filter_map(|(_, slot)| names.exact(&slot.path.column))
                .collect(),
        }
    }
}

impl fmt::Display for PlanReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for PlannedInput { file, format, header_line, board_column } in &self.inputs {
            write!(f, "input {}: ", printable(file))?;
            let (Some(format), Some(board)) = (format, board_column) else {
                writeln!(f, "no rows to read")?;
                continue;
            };
            let header = header_line
                .map_or("no header line".into(), |line| format!("header on line {line}"));
            writeln!(f, "{format}, {header}, boards in \"{}\"", printable(board))?;
        }
        for filter in &self.filters {
            writeln!(f, "keep rows where {}", printable(filter))?;
        }
        writeln!(f, "output columns:")?;
        let width = self
            .columns
            .iter()
            .map(|column| column.name.chars().count())
            .max()
            .unwrap_or(0)
            .min(40);
        self.columns.iter().try_for_each(|PlannedColumn { name, type_name, source }| {
            writeln!(f, "  {:width$}  {:12}  {source}", printable(name), printable(type_name))
        })
    }
}
