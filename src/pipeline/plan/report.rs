//! A plan as a dry run shows it.

use std::fmt;

use serde::Serialize;

use super::resolved::Plan;
use crate::base::printable;
use crate::batch::{Batch, ColumnRef, ColumnSchema, Kind};
use crate::formats::binding::{InputFile, Purpose};
use crate::formats::column_names::ColumnNames;
use crate::formats::layout::Syntax;
use crate::pipeline::input::sample::InputSample;
use crate::storage::InputChanges;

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
    /// For an output folder: what would become of each of its inputs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<PlannedChange>,
}

/// What would become of one input of an output folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlannedChange {
    /// `add`, `keep`, `replace` or `remove`.
    pub action: String,
    /// The input's name, or the path of its first part if the job does not name it.
    pub input: String,
}

impl PlannedChange {
    pub(crate) fn list(InputChanges { added, kept, replaced, removed }: InputChanges) -> Vec<Self> {
        let mut changes = Vec::new();
        for (action, inputs) in
            [("add", added), ("keep", kept), ("replace", replaced), ("remove", removed)]
        {
            changes.extend(inputs.into_iter().map(|input| Self { action: action.into(), input }));
        }
        changes
    }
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
    pub(crate) fn new(field: &ColumnSchema, source: &str) -> Self {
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
    pub(crate) fn report(&self, sample: &InputSample) -> PlanReport {
        let names = ColumnNames::new(&self.selection.names);
        let board = &self.selection.slots[Batch::BOARD].path;
        let filters = self.board_filters.iter().chain(&self.row_filters);
        PlanReport {
            inputs: sample.files.iter().map(PlannedInput::new).collect(),
            filters: filters.map(|filter| filter.description()).collect(),
            columns: self.planned_columns(),
            board_position: if board.steps.is_empty() { names.exact(&board.column) } else { None },
            examined_positions: self.examined_positions(&names),
            changes: Vec::new(),
        }
    }

    fn planned_columns(&self) -> Vec<PlannedColumn> {
        let mut columns = Vec::new();
        for (index, (field, &column)) in self.schema.fields.iter().zip(&self.output).enumerate() {
            // The late keys of JSON are written too, but are no column.
            if field.kind == Kind::Members {
                continue;
            }
            let mut planned = PlannedColumn::new(field, "computed");
            if let ColumnRef::Input(slot) = column {
                planned.source = "input".into();
                if let Some(field_type) = self.selection.slots[slot].field_type {
                    planned.type_name = field_type.name().into();
                }
            }
            if self.schema.partitions.contains(&index) {
                planned.source = "partition".into();
            }
            columns.push(planned);
        }
        columns
    }

    fn examined_positions(&self, names: &ColumnNames) -> Vec<usize> {
        let mut positions = Vec::new();
        for (index, slot) in self.selection.slots.iter().enumerate() {
            let is_only_copied = index != Batch::BOARD
                && slot.purpose == Purpose::Carry
                && slot.path.steps.is_empty()
                && slot.field_type.is_none();
            if !is_only_copied {
                positions.extend(names.exact(&slot.path.column));
            }
        }
        positions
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
        if !self.changes.is_empty() {
            writeln!(f, "inputs of the output folder:")?;
        }
        for PlannedChange { action, input } in &self.changes {
            writeln!(f, "  {action:7}  {}", printable(input))?;
        }
        writeln!(f, "output columns:")?;
        let name_lengths = self.columns.iter().map(|column| column.name.chars().count());
        let width = name_lengths.max().unwrap_or(0).min(40);
        for PlannedColumn { name, type_name, source } in &self.columns {
            writeln!(f, "  {:width$}  {:12}  {source}", printable(name), printable(type_name))?;
        }
        Ok(())
    }
}
