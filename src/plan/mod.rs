//! Options and layouts in, a [`Plan`] out. Everything about a job is decided here, once.
//!
//! Nothing in this folder touches a file, so its tests need none.

mod carry;
mod comparison;
mod condition;
mod filter;
mod metadata;
mod names;
mod report;
mod request;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use carry::rename_clashes;
pub(crate) use condition::{Condition, MisfitRow};
pub use filter::Filter;
pub use report::{PlanReport, PlannedColumn, PlannedInput};
pub(crate) use request::{Grading, Request, RowKind, Target};

use crate::base::Result;
use crate::batch::OutputSchema;
use crate::columns::grading::{Judge, Task};
use crate::columns::{ColumnRef, NamedColumn, Splits};
use crate::game::Needs;
use crate::input::{Selection, Survey};
use names::Resolver;

/// What a job reads, computes and writes. It never changes once it is made.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) selection: Arc<Selection>,
    /// Conditions on the input row and its board. A row that fails one is not evaluated further.
    pub(crate) board_filters: Vec<Condition>,
    /// Conditions on a split, a move or a verdict, which come after the evaluation.
    pub(crate) row_filters: Vec<Condition>,
    /// What the evaluator has to find for the boards that pass `board_filters`.
    pub(crate) needs: Needs,
    pub(crate) row_kind: RowKind,
    pub(crate) task: Task,
    pub(crate) splits: Option<Splits>,
    pub(crate) grading: Option<PlannedGrading>,
    /// The source of each field of `schema`. Empty if the job writes no rows.
    pub(crate) output: Vec<ColumnRef>,
    pub(crate) schema: OutputSchema,
    /// One for each of the request's `groups`.
    pub(crate) groups: Vec<NamedColumn>,
    pub(crate) notices: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct PlannedGrading {
    pub(crate) judge: Judge,
    pub(crate) answer_slot: usize,
    /// Whether no sampled row had the answer column, so that its name may be a typing error.
    pub(crate) is_unconfirmed: bool,
}

impl Plan {
    pub(crate) fn resolve(request: &Request, survey: &Survey) -> Result<Self> {
        let table = names::input_columns(request.input, survey);
        let mut resolver = Resolver::new(request, survey, &table)?;
        let conditions =
            request.filters.iter().map(|filter| Condition::resolve(filter, &mut resolver));
        let conditions = conditions.collect::<Result<Vec<_>>>()?;
        let grading = request.grading.map(|grading| resolver.answers(grading)).transpose()?;
        let groups = request.groups.iter().map(|(option, name)| resolver.find(name, option));
        let groups = groups.collect::<Result<Vec<_>>>()?;
        let (output, mut schema) = match request.target {
            Some(target) => carry::output_columns(request, target, &mut resolver)?,
            None => Default::default(),
        };
        schema.settings = request.settings(&conditions);
        let (board_filters, row_filters): (Vec<_>, Vec<_>) = conditions
            .into_iter()
            .partition(|condition| condition.columns().all(ColumnRef::is_of_board));

        let used = (output.iter().copied())
            .chain(groups.iter().map(|group| group.column))
            .chain(row_filters.iter().flat_map(Condition::columns));
        let needs = used.fold(request.needs, |needs, column| needs | request.needs_of(column));
        let (selection, notices) = resolver.finish();
        Ok(Self {
            selection: selection.into(),
            board_filters,
            row_filters,
            needs,
            row_kind: request.row_kind,
            task: request.task,
            splits: request.splits.cloned(),
            grading,
            output,
            schema,
            groups,
            notices,
        })
    }
}
