//! What a job asks for, with its columns still named as the user named them.

use super::filter::Filter;
use crate::batch::{Column, ColumnRef, NamedColumn, Settings, Task};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::game::Needs;
use crate::game_options::GameOptions;

pub(crate) struct PlanRequest<'a> {
    pub(crate) input: &'a InputOptions,
    pub(crate) filters: &'a [Filter],
    /// The input columns to carry; all if `None`.
    pub(crate) keep: Option<&'a [String]>,
    /// The computed columns to write after the carried ones.
    pub(crate) results: Vec<NamedColumn>,
    /// Further columns of this job that an option may name.
    pub(crate) unwritten: Vec<NamedColumn>,
    /// The columns of `by`, which the job groups by and writes.
    pub(crate) groups: &'a [String],
    /// The columns whose values the job only tells apart: the option that names each, and the name.
    pub(crate) key_columns: Vec<(&'static str, &'a str)>,
    /// What the job needs beyond its columns.
    pub(crate) needs: Needs,
    pub(crate) row_kind: RowKind,
    pub(crate) task: Task,
    /// The option that names `input.text_column`, for messages.
    pub(crate) text_option: &'static str,
    /// An input column that the command checks, if there is one of exactly this name.
    pub(crate) checked_column: Option<&'static str>,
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

/// What one output row represents.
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
            groups: &[],
            key_columns: Vec::new(),
            needs: Needs::NOTHING,
            row_kind: RowKind::Board,
            task: Task::default(),
            text_option: "",
            checked_column: None,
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
        if let Some(mark) = input.decimal_mark {
            settings.add("decimal_mark", mark);
        }
        settings.extend(&self.own_settings);
        settings
    }

    /// Whether the job may compare the values of an input's column, and so needs its type.
    pub(crate) fn may_compare_input(&self) -> bool {
        let partitions = self.output.map_or(&[][..], |output| output.partition_by);
        let names = self.groups.iter().chain(partitions).map(String::as_str);
        let mut names = names.chain(self.key_columns.iter().map(|&(_, name)| name));
        let is_result = |name: &str| Column::named(name.trim_start_matches("result_")).is_some();
        !self.filters.is_empty() || !names.all(is_result)
    }

    pub(crate) fn needs_of(&self, column: ColumnRef) -> Needs {
        match column {
            ColumnRef::Input(_) => Needs::NOTHING,
            ColumnRef::Board(column) => column.needs(self.task),
            ColumnRef::Command(_) => {
                let mut declared = self.results.iter().chain(&self.unwritten);
                declared
                    .find(|named| named.column == column)
                    .map_or(Needs::NOTHING, |named| named.needs)
            }
        }
    }
}
