//! The plan, and how a request becomes one.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::carry::{output_columns, rename_clashes};
use super::compared::ComparedColumn;
use super::condition::Condition;
use super::request::{PlanRequest, RowKind};
use super::resolver::{Resolver, TextColumn, input_columns};
use crate::base::{Error, Result};
use crate::batch::{Batch, Column, ColumnRef, Kind, NumberStyle, OutputSchema, Rows, Task};
use crate::formats::binding::{Purpose, Selection};
use crate::game::Needs;
use crate::pipeline::input::sample::InputSample;

/// What a job reads, computes and writes. It never changes once rows are read.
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
    /// The slot of the request's `checked_column`.
    pub(crate) checked_slot: Option<usize>,
    /// The source of each column of `schema`. Empty if the job writes no rows.
    pub(crate) output: Vec<ColumnRef>,
    pub(crate) schema: OutputSchema,
    /// Set if `output` is this many columns of the board, followed by `move_start`, `move_width`
    /// and `next_board`, and no filter looks at the moves. Such rows have a fast path.
    pub(crate) columns_before_moves: Option<usize>,
    /// One for each of the request's `groups`.
    pub(crate) groups: Vec<ComparedColumn>,
    /// One for each of the request's `key_columns`.
    pub(crate) key_columns: Vec<ComparedColumn>,
    /// The style in which the user writes a number for each of `groups`.
    pub(crate) group_styles: Vec<NumberStyle>,
    pub(crate) notices: Vec<String>,
    /// A warning for each carried column that is typed in some inputs, but is written as text.
    pub(crate) lost_types: Vec<String>,
}

impl Plan {
    pub(crate) fn resolve(request: &PlanRequest, sample: &InputSample) -> Result<Self> {
        let table = input_columns(request.input, sample);
        let mut resolver = Resolver::new(request, sample, &table)?;
        let mut conditions = Vec::new();
        for filter in request.filters {
            conditions.push(Condition::resolve(filter, &mut resolver)?);
        }
        let text_column = resolver.text_column()?;
        let checked_slot = resolver.checked_slot();
        let groups = group_columns(request.groups, &mut resolver)?;
        let group_styles = groups.iter().map(|group| resolver.style_beside(group)).collect();
        let mut key_columns = Vec::new();
        for (option, name) in &request.key_columns {
            key_columns.push(resolver.find(name, option, Purpose::Label)?);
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
        needs.extend(groups.iter().chain(&key_columns).map(|column| column.named.needs));
        needs.extend(row_filters.iter().map(Condition::needs));
        #[cfg(feature = "arrow")]
        let lost_types = resolver.lost_types();
        #[cfg(not(feature = "arrow"))]
        let lost_types = Vec::new();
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
            checked_slot,
            output,
            schema,
            columns_before_moves: None,
            groups,
            key_columns,
            group_styles,
            notices,
            lost_types,
        })
    }

    /// Puts the output's columns into the order of `names`, if they have just these names.
    pub(crate) fn order_columns(&mut self, names: &[String]) {
        let fields = &self.schema.fields;
        // The late keys of JSON are no column, and keep their place.
        let indices: Vec<_> =
            (0..fields.len()).filter(|&at| fields[at].kind != Kind::Members).collect();
        let mut by_name: FxHashMap<_, _> =
            indices.iter().map(|&at| (&*fields[at].name, at)).collect();
        let wanted: Vec<_> = names.iter().filter_map(|name| by_name.remove(&name[..])).collect();
        if wanted.len() != names.len() || wanted.len() != indices.len() {
            return;
        }
        let mut order: Vec<_> = (0..fields.len()).collect();
        for (&index, old_index) in indices.iter().zip(wanted) {
            order[index] = old_index;
        }
        self.schema.fields = order.iter().map(|&at| fields[at].clone()).collect();
        self.output = order.iter().map(|&at| self.output[at]).collect();
        for partition in &mut self.schema.partitions {
            *partition =
                order.iter().position(|at| at == partition).expect("every column has a new place");
        }
    }

    pub(crate) fn board_name(&self) -> String {
        self.selection.slots[Batch::BOARD].path.to_string()
    }

    /// The columns whose values the job groups by or tells apart.
    pub(crate) fn labels(&self) -> impl Iterator<Item = &ComparedColumn> {
        self.groups.iter().chain(&self.key_columns)
    }

    /// Which rows pass the row filters, if there are any.
    pub(crate) fn apply_row_filters(&self, rows: &Rows) -> Option<Vec<bool>> {
        if self.row_filters.is_empty() {
            return None;
        }
        let mut keeps = vec![true; rows.len()];
        for condition in &self.row_filters {
            // The rows that a condition would find bad were removed before the evaluation.
            condition.apply(rows, &mut keeps);
        }
        Some(keeps)
    }
}

/// The columns of `by`. An input's column that has the name of a result among them is `input_NAME`.
fn group_columns(names: &[String], resolver: &mut Resolver) -> Result<Vec<ComparedColumn>> {
    let mut groups: Vec<ComparedColumn> = Vec::new();
    for name in names {
        let group = resolver.find(name, "by", Purpose::Label)?;
        if groups.iter().any(|other| other.named.column == group.named.column) {
            return Err(Error::usage("`by` names a column twice").help("name it once"));
        }
        groups.push(group);
    }
    let is_input = |group: &ComparedColumn| matches!(group.named.column, ColumnRef::Input(_));
    let results = groups.iter().filter(|group| !is_input(group));
    let results: Vec<_> = results.map(|group| group.named.field.clone()).collect();
    for group in groups.iter_mut().filter(|group| is_input(group)) {
        let field = std::slice::from_mut(&mut group.named.field);
        rename_clashes(field, &results, false, &mut resolver.notices);
    }
    Ok(groups)
}
