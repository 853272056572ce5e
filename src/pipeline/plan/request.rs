//! What a job asks for, with its columns still named as the user named them.

use super::filter::Filter;
use crate::batch::{Column, ColumnRef, NamedColumn, Settings, Task};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::game::{GameOptions, Needs};

pub(crate) struct PlanRequest<'a> {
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
    /// The option that names `input.text_column`, for messages.
    pub(crate) text_option: &'static str,
    /// Columns that the command computes for other boards, which are no larger than the input's.
    pub(crate) of_positions: Vec<Column>,
    /// What decides the values of the command's own columns.
    pub(crate) own_settings: Settings,
    /// `None` if the job writes no rows, and only counts them.
    pub(crate) output: Option<OutputKind<'a>>,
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
    /// One of the boards that arise from a board, or a move from one.
    Position,
    /// One of any number of other rows that the command makes from a board.
    Other,
}

/// What the plan has to know about the output.
#[derive(Clone, Copy, Default)]
pub(crate) struct OutputKind<'a> {
    pub(crate) format: Format,
    /// Whether carried columns keep their types, as in Parquet and Arrow.
    pub(crate) is_typed: bool,
    pub(crate) replaces: bool,
    pub(crate) partition_by: &'a [String],
}

impl<'a> PlanRequest<'a> {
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
            text_option: "",
            of_positions: Vec::new(),
            own_settings: Settings::default(),
            output: None,
            keeps_rejects: false,
            game: GameOptions::default(),
        }
    }

    /// What decides which rows there are and what they hold, beside the game and the columns.
    pub(crate) fn settings(&self, mut conditions: Vec<String>) -> Settings {
        let mut settings = Settings::default();
        let Self { input, .. } = self;
        settings.add("symbols", [input.symbols.plus, input.symbols.minus].map(char::from));
        settings.add("task", self.task);
        conditions.sort();
        settings.add("where", conditions);
        let mut types: Vec<_> =
            input.types.0.iter().map(|(name, kind)| (name, kind.name())).collect();
        types.sort();
        settings.add("types", types);
        settings.extend(&self.own_settings);
        settings
    }

    pub(crate) fn needs_of(&self, column: ColumnRef) -> Needs {
        match column {
            ColumnRef::Input(_) => Needs::NOTHING,
            ColumnRef::Board(column) => column.needs(self.task),
            ColumnRef::Own(_) => {
                let mut declared = self.results.iter().chain(&self.unwritten);
                declared
                    .find(|named| named.column == column)
                    .map_or(Needs::NOTHING, |named| named.needs)
            }
        }
    }
}
