//! What a job asks for, with its columns still named as the user named them.

use super::{Condition, Filter};
use crate::batch::{Format, Settings};
use crate::columns::grading::{Judge, Task};
use crate::columns::{ColumnRef, NamedColumn, Splits};
use crate::game::{GameOptions, Needs};
use crate::input::InputOptions;

pub(crate) struct Request<'a> {
    pub(crate) input: &'a InputOptions,
    pub(crate) filters: &'a [Filter],
    /// The input columns to carry; all if `None`.
    pub(crate) keep: Option<&'a [String]>,
    /// The computed columns to write behind the carried ones.
    pub(crate) results: Vec<NamedColumn>,
    /// Further columns of this job that an option may name.
    pub(crate) unwritten: Vec<NamedColumn>,
    /// The columns that the job groups by: the option that names each, and the name.
    pub(crate) groups: Vec<(&'static str, &'a str)>,
    /// What the job needs beyond its columns.
    pub(crate) needs: Needs,
    pub(crate) row_kind: RowKind,
    pub(crate) task: Task,
    pub(crate) splits: Option<&'a Splits>,
    pub(crate) grading: Option<Grading<'a>>,
    /// `None` if the job writes no rows, and only counts them.
    pub(crate) target: Option<Target<'a>>,
    /// Whether bad rows are set aside, so that they must be read whole.
    pub(crate) keeps_rejects: bool,
    /// The game that the job plays, which an input must not contradict.
    pub(crate) game: GameOptions,
}

/// What one output row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowKind {
    Board,
    Move,
    /// One of several replies about a board.
    Sample,
}

#[derive(Clone, Copy)]
pub(crate) struct Grading<'a> {
    pub(crate) judge: &'a Judge,
    pub(crate) answer_column: &'a str,
}

/// What the plan has to know about the output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Target<'a> {
    pub(crate) format: Format,
    /// Whether carried columns keep their types, as in Parquet and Arrow.
    pub(crate) is_typed: bool,
    pub(crate) replaces: bool,
    pub(crate) partition_by: &'a [String],
}

impl<'a> Request<'a> {
    /// A request that reads the boards and nothing else.
    pub(crate) fn new(input: &'a InputOptions, filters: &'a [Filter]) -> Self {
        Self {
            input,
            filters,
            keep: None,
            results: Vec::new(),
            unwritten: Vec::new(),
            groups: Vec::new(),
            needs: Needs::NOTHING,
            row_kind: RowKind::Board,
            task: Task::default(),
            splits: None,
            grading: None,
            target: None,
            keeps_rejects: false,
            game: GameOptions::default(),
        }
    }

    /// What decides which rows there are and what they hold, beside the game and the columns.
    pub(super) fn settings(&self, conditions: &[Condition]) -> Settings {
        let mut settings = Settings::default();
        let Self { input, .. } = self;
        settings.add("symbols", [input.symbols.plus, input.symbols.minus].map(char::from));
        settings.add("task", self.task);
        let mut conditions: Vec<_> = conditions.iter().map(Condition::description).collect();
        conditions.sort();
        settings.add("where", conditions);
        let mut types: Vec<_> =
            input.types.0.iter().map(|(name, kind)| (name, kind.name())).collect();
        types.sort();
        settings.add("types", types);
        if let Some(splits) = self.splits {
            splits.add_to(&mut settings);
        }
        if let Some(Grading { judge, answer_column }) = self.grading {
            settings.add("answer_column", answer_column);
            settings.add("answer_kind", judge.answer_kind);
            settings.add("index_base", judge.index_base);
            settings.add("extract", judge.extract.to_string());
        }
        settings
    }

    pub(super) fn needs_of(&self, column: ColumnRef) -> Needs {
        match column {
            ColumnRef::Input(_) => Needs::NOTHING,
            ColumnRef::Board(column) => column.needs(self.task),
            ColumnRef::Split => self.splits.map_or(Needs::NOTHING, Splits::needs),
            ColumnRef::Move(column) => column.needs(),
            ColumnRef::Grade(_) => self.task.needs(),
        }
    }
}
