//! What is counted for each group, and the columns that show it.

use super::distribution::Distribution;
use crate::batch::{Boards, Column, ColumnValues, Heading, Kind, NULL, Task};
use crate::game::{Evaluator, Needs};
use crate::jobs::groups::Groups;
use crate::jobs::sameness::Unique;
use crate::jobs::text_set::TextSet;
use crate::pipeline::step::Tally;

#[derive(Debug, Default)]
pub(crate) struct Figures {
    pub(crate) boards: u64,
    pub(crate) wins: u64,
    pub(crate) terminal: u64,
    pub(crate) moves: u64,
    pub(crate) max_moves: u64,
    /// It is boxed, since there may be millions of groups that need none.
    extras: Option<Box<Extras>>,
}

#[derive(Debug, Default)]
struct Extras {
    /// One for each column of `of`.
    distributions: Vec<Distribution>,
    distinct: TextSet,
}

impl Tally for Figures {
    fn merge(&mut self, other: Self) {
        self.add_counts(&other);
        match (&mut self.extras, other.extras) {
            (Some(extras), Some(more)) => {
                extras
                    .distributions
                    .iter_mut()
                    .zip(&more.distributions)
                    .for_each(|(own, more)| own.merge(more));
                extras.distinct.insert_all(more.distinct.texts());
            }
            (extras @ None, more) => *extras = more,
            (Some(_), None) => {}
        }
    }
}

impl Figures {
    pub(crate) fn add_counts(&mut self, other: &Self) {
        self.boards += other.boards;
        self.wins += other.wins;
        self.terminal += other.terminal;
        self.moves += other.moves;
        self.max_moves = self.max_moves.max(other.max_moves);
    }

    #[inline]
    pub(crate) fn add_board(&mut self, found: &Evaluator, row: usize) {
        let moves = found.moves.counts()[row];
        self.boards += 1;
        self.wins += u64::from(found.values[row] != 0);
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
    pub(crate) distinct: Option<Unique>,
}

impl Statistics {
    pub(crate) fn needs(&self) -> Needs {
        let of_columns = self.of.iter().map(|column| column.needs(Task::default()));
        of_columns.chain(self.distinct.map(Unique::needs)).collect()
    }

    /// Adds a batch of boards to their groups.
    pub(crate) fn add(&self, boards: Boards, by: &[ColumnValues], groups: &mut Groups<Figures>) {
        let rows = 0..boards.batch.rows;
        if self.of.is_empty() && self.distinct.is_none() {
            return groups.add(by, rows, |row, figures| figures.add_board(boards.found, row));
        }
        let numbers_of = |column: &Column| match (column.compute)(boards) {
            ColumnValues::Ints(numbers) => numbers,
            _ => unreachable!("only whole numbers have statistics"),
        };
        let columns: Vec<_> = self.of.iter().map(numbers_of).collect();
        let texts = self.distinct.map(|sameness| sameness.texts(boards));
        let new_extras = || {
            Box::new(Extras {
                distributions: self.of.iter().map(|_| Distribution::default()).collect(),
                distinct: TextSet::default(),
            })
        };
        groups.add(by, rows, |row, figures| {
            figures.add_board(boards.found, row);
            let extras = figures.extras.get_or_insert_with(new_extras);
            for (distribution, numbers) in extras.distributions.iter_mut().zip(&columns) {
                distribution.add(numbers[row], 1);
            }
            if let Some(texts) = &texts {
                extras.distinct.insert(texts[row]);
            }
        });
    }

    /// The columns of figures for some groups, each with its heading.
    pub(crate) fn columns(&self, groups: &[&Figures]) -> Vec<(Heading, ColumnValues<'static>)> {
        let ints = |name: &str, number: &dyn Fn(&Figures) -> Option<u64>| {
            (
                Heading::new(name, Kind::Int),
                ColumnValues::ints(groups.iter().map(|group| number(group).unwrap_or(NULL))),
            )
        };
        let floats = |name: &str, number: &dyn Fn(&Figures) -> Option<f64>| {
            (
                Heading::new(name, Kind::Float),
                ColumnValues::floats(groups.iter().map(|group| number(group))),
            )
        };
        let mut columns = vec![
            ints("boards", &|group| Some(group.boards)),
            ints("wins", &|group| Some(group.wins)),
            ints("losses", &|group| Some(group.boards - group.wins)),
            floats("win_rate", &|group| group.mean(group.wins)),
            ints("terminal", &|group| Some(group.terminal)),
            floats("mean_moves", &|group| group.mean(group.moves)),
            ints("max_moves", &|group| Some(group.max_moves)),
        ];
        for (place, column) in self.of.iter().enumerate() {
            let name = column.name();
            columns.extend([
                floats(&format!("mean_{name}"), &|group| distribution(group, place)?.mean()),
                floats(&format!("sd_{name}"), &|group| {
                    distribution(group, place)?.standard_deviation()
                }),
                ints(&format!("min_{name}"), &|group| distribution(group, place)?.min()),
                floats(&format!("median_{name}"), &|group| distribution(group, place)?.median()),
                ints(&format!("max_{name}"), &|group| distribution(group, place)?.max()),
            ]);
        }
        if let Some(sameness) = self.distinct {
            let count = |group: &Figures| {
                Some(group.extras.as_ref().map_or(0, |extras| extras.distinct.len() as u64))
            };
            columns.push(ints(&format!("distinct_{}", sameness.name()), &count));
        }
        columns
    }
}

fn distribution(group: &Figures, place: usize) -> Option<&Distribution> {
    group.extras.as_ref()?.distributions.get(place)
}
