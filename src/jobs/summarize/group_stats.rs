//! What is counted for each group, and the columns that show it.

use super::distribution::{ColumnStats, Distributions};
use crate::batch::{Boards, Column, ColumnSchema, ColumnValues, Kind, NULL, Task};
use crate::game::{Evaluator, Needs};
use crate::jobs::groups::{GroupFields, Groups};
use crate::pipeline::parallel::aggregate::Aggregate;
use crate::pipeline::plan::compared::ComparedColumn;

#[derive(Debug, Default)]
pub(crate) struct GroupStats {
    pub(crate) boards: u64,
    pub(crate) wins: u64,
    pub(crate) terminal: u64,
    pub(crate) moves: u64,
    pub(crate) max_moves: u64,
    /// It is boxed, since there may be millions of groups that need none.
    extras: Option<Box<OptionalStats>>,
}

#[derive(Debug, Default)]
struct OptionalStats {
    /// The distributions of the columns of `of`.
    distributions: Distributions,
    distinct: u64,
}

impl Aggregate for GroupStats {
    fn merge(&mut self, other: Self) {
        self.add_counts(&other);
        match (&mut self.extras, other.extras) {
            (Some(extras), Some(more)) => {
                extras.distributions.merge(more.distributions);
                extras.distinct += more.distinct;
            }
            (extras @ None, more) => *extras = more,
            (Some(_), None) => {}
        }
    }
}

impl GroupStats {
    /// Figures that count nothing but some different values.
    pub(super) fn of_distinct(distinct: u64) -> Self {
        Self {
            extras: Some(Box::new(OptionalStats { distinct, ..OptionalStats::default() })),
            ..Self::default()
        }
    }

    pub(crate) fn add_counts(&mut self, other: &Self) {
        self.boards += other.boards;
        self.wins += other.wins;
        self.terminal += other.terminal;
        self.moves += other.moves;
        self.max_moves = self.max_moves.max(other.max_moves);
    }

    #[inline]
    pub(crate) fn add_board(&mut self, evaluator: &Evaluator, row: usize) {
        let moves = evaluator.moves.counts()[row];
        self.boards += 1;
        self.wins += u64::from(evaluator.values[row] != 0);
        self.terminal += u64::from(moves == 0);
        self.moves += moves;
        self.max_moves = self.max_moves.max(moves);
    }

    pub(crate) fn mean(&self, sum: u64) -> Option<f64> {
        (self.boards > 0).then(|| sum as f64 / self.boards as f64)
    }
}

/// The statistics that are asked for beyond the usual figures.
pub(crate) struct Statistics {
    pub(crate) of: Vec<Column>,
    /// The name of the figure that counts the values of a column, and that column.
    pub(crate) distinct: Option<(String, ComparedColumn)>,
}

impl Statistics {
    pub(crate) fn needs(&self) -> Needs {
        self.of.iter().map(|column| column.needs(Task::default())).collect()
    }

    /// Adds a batch of boards to their groups.
    pub(crate) fn add(&self, boards: Boards, by: &GroupFields, groups: &mut Groups<GroupStats>) {
        let rows = 0..boards.batch.rows;
        if self.of.is_empty() {
            return groups.add(by, rows, |row, figures| figures.add_board(boards.evaluator, row));
        }
        let numbers_of = |column: &Column| match (column.compute)(boards) {
            ColumnValues::Ints(numbers) => numbers,
            _ => unreachable!("only whole numbers have statistics"),
        };
        let columns: Vec<_> = self.of.iter().map(numbers_of).collect();
        groups.add(by, rows, |row, figures| {
            figures.add_board(boards.evaluator, row);
            figures.extras.get_or_insert_default().distributions.add_row(&columns, row);
        });
    }

    /// The columns of figures for some groups, each with its schema.
    pub(crate) fn columns(
        &self,
        groups: &[&GroupStats],
    ) -> Vec<(ColumnSchema, ColumnValues<'static>)> {
        let mut columns = vec![
            ints("boards", groups, |group| Some(group.boards)),
            ints("wins", groups, |group| Some(group.wins)),
            ints("losses", groups, |group| Some(group.boards - group.wins)),
            floats("win_rate", groups, |group| group.mean(group.wins)),
            ints("terminal", groups, |group| Some(group.terminal)),
            floats("mean_moves", groups, |group| group.mean(group.moves)),
            ints("max_moves", groups, |group| Some(group.max_moves)),
        ];
        let mut scratch = Vec::new();
        for (index, column) in self.of.iter().enumerate() {
            let describe = |group: &&GroupStats| {
                group.extras.as_ref()?.distributions.describe(index, &mut scratch)
            };
            let described: Vec<Option<ColumnStats>> = groups.iter().map(describe).collect();
            let name = column.name();
            columns.extend([
                floats(&format!("mean_{name}"), &described, |group| Some(group?.mean)),
                floats(&format!("sd_{name}"), &described, |group| group?.standard_deviation),
                ints(&format!("min_{name}"), &described, |group| Some(group?.min)),
                floats(&format!("median_{name}"), &described, |group| Some(group?.median)),
                ints(&format!("max_{name}"), &described, |group| Some(group?.max)),
            ]);
        }
        if let Some((name, _)) = &self.distinct {
            let count =
                |group: &GroupStats| group.extras.as_ref().map_or(0, |extras| extras.distinct);
            columns.push(ints(name, groups, |group| Some(count(group))));
        }
        columns
    }
}

fn ints<G: Copy>(
    name: &str,
    groups: &[G],
    number: impl Fn(G) -> Option<u64>,
) -> (ColumnSchema, ColumnValues<'static>) {
    let numbers = groups.iter().map(|&group| number(group).unwrap_or(NULL));
    (ColumnSchema::new(name, Kind::Int), ColumnValues::ints(numbers))
}

fn floats<G: Copy>(
    name: &str,
    groups: &[G],
    number: impl Fn(G) -> Option<f64>,
) -> (ColumnSchema, ColumnValues<'static>) {
    (
        ColumnSchema::new(name, Kind::Float),
        ColumnValues::floats(groups.iter().map(|&group| number(group))),
    )
}
