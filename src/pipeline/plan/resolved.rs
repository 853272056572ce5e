//! The plan, and how a request becomes one.

use std::sync::Arc;

use super::carry::output_columns;
use super::condition::Condition;
use super::names::{Resolver, TextColumn, input_columns};
use super::request::{PlanRequest, RowKind};
use crate::base::Result;
use crate::batch::{Batch, Column, ColumnRef, NamedColumn, OutputSchema, Rows, Task};
use crate::formats::binding::Selection;
use crate::game::Needs;
use crate::pipeline::input::survey::Survey;

/// What a job reads, computes and writes. It never changes once it is made.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) selection: Arc<Selection>,
    /// Conditions on the input row and its board. A row that fails one is not evaluated further.
    pub(crate) board_filters: Vec<Condition>,
    /// Conditions on a command's own columns, which come after the evaluation.
    pub(crate) row_filters: Vec<Condition>,
    /// What the evaluator has to find for the boards that pass `board_filters`.
    pub(crate) needs: Needs,
    pub(crate) row_kind: RowKind,
    pub(crate) of_positions: Vec<Column>,
    pub(crate) task: Task,
    pub(crate) text_column: Option<TextColumn>,
    /// The source of each column of `schema`. Empty if the job writes no rows.
    pub(crate) output: Vec<ColumnRef>,
    pub(crate) schema: OutputSchema,
    /// One for each of the request's `groups`.
    pub(crate) groups: Vec<NamedColumn>,
    pub(crate) notices: Vec<String>,
}

impl Plan {
    pub(crate) fn resolve(request: &PlanRequest, survey: &Survey) -> Result<Self> {
        let table = input_columns(request.input, survey);
        let mut resolver = Resolver::new(request, survey, &table)?;
        let mut conditions = Vec::new();
        for filter in request.filters {
            conditions.push(Condition::resolve(filter, &mut resolver)?);
        }
        let text_column = resolver.text_column()?;
        let mut groups = Vec::new();
        for (option, name) in &request.groups {
            groups.push(resolver.find(name, option)?);
        }
        let (output, mut schema) = match request.output {
            Some(kind) => output_columns(request, kind, &mut resolver)?,
            None => Default::default(),
        };
        schema.settings = request.settings(conditions.iter().map(Condition::description).collect());
        let (board_filters, row_filters): (Vec<_>, Vec<_>) = conditions
            .into_iter()
            .partition(|condition| condition.columns().all(ColumnRef::is_of_board));

        let mut needs = request.needs;
        needs.extend(output.iter().map(|&column| request.needs_of(column)));
        needs.extend(groups.iter().map(|group| group.needs));
        needs.extend(row_filters.iter().map(Condition::needs));
        let (selection, notices) = resolver.finish();
        Ok(Self {
            selection: selection.into(),
            board_filters,
            row_filters,
            needs,
            row_kind: request.row_kind,
            of_positions: request.of_positions.clone(),
            task: request.task,
            text_column,
            output,
            schema,
            groups,
            notices,
        })
    }

    pub(crate) fn board_name(&self) -> String {
        self.selection.slots[Batch::BOARD].path.to_string()
    }

    /// Which rows pass the row filters, if there are any.
    pub(crate) fn passing(&self, rows: &Rows) -> Option<Vec<bool>> {
        if self.row_filters.is_empty() {
            return None;
        }
        let mut keeps = vec![true; rows.len()];
        for condition in &self.row_filters {
            // The rows that a condition would find bad were taken out before the evaluation.
            condition.apply(rows, &mut keeps);
        }
        Some(keeps)
    }
}
