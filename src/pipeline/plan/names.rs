//! The rule for a name that may be an input's column or a result. Every such option comes here.

use super::compared::ComparedColumn;
use super::request::PlanRequest;
use super::resolver::Resolver;
use super::value_type::ValueType;
use crate::base::{Error, Result, quoted};
use crate::batch::{Batch, Column, ColumnRef, NamedColumn};
use crate::formats::binding::Purpose;
use crate::formats::column_names::ColumnPath;

/// What a column's name refers to.
enum ResolvedName {
    Input(ColumnPath),
    Result(NamedColumn),
}

impl Resolver<'_> {
    /// Any column, computed or read. `input_NAME` and `result_NAME` say which is meant. A bare name
    /// that could be either means the result if the job writes it, and is an error otherwise.
    pub(crate) fn find(
        &mut self,
        name: &str,
        option: &str,
        purpose: Purpose,
    ) -> Result<ComparedColumn> {
        let name = if self.is_input(name) { name } else { name.trim() };
        let named = match self.meaning(name, option)? {
            ResolvedName::Result(result) => result,
            ResolvedName::Input(path) => self.input(path, purpose),
        };
        if self.is_input(name) && *named.field.name != *name && self.is_full_name(name) {
            self.notices.push(format!(
                "`{option}` takes {name} for the column {}; input_{name} names the input's {name}",
                named.field.name
            ));
        }
        let value_type = match named.column {
            ColumnRef::Input(slot) => ValueType::of_input(&named, self.slots[slot].field_type),
            _ => ValueType::of_result(&named),
        };
        Ok(ComparedColumn { named, value_type })
    }

    fn meaning(&mut self, name: &str, option: &str) -> Result<ResolvedName> {
        if let Some(result) =
            name.strip_prefix("result_").and_then(|bare| self.result(bare, option))
        {
            return Ok(ResolvedName::Result(result));
        }
        if let Some(bare) = self.after_input_prefix(name, option)
            && let Ok(path) = self.input_path(bare, option)
        {
            return Ok(ResolvedName::Input(path));
        }
        let Some(result) = self.result(name, option) else {
            let path = self.input_path(name, option);
            return path
                .map(ResolvedName::Input)
                .map_err(|error| error.or_help("any result column of analyze"));
        };
        let is_same_column =
            result.column == ColumnRef::Input(Batch::BOARD) && *result.field.name == *name;
        if self.is_input(name) && !is_same_column {
            if !self.is_written(&result.field.name) {
                let cause = format!(
                    "`{option}` names {}, which could be the input's column or the result",
                    quoted(name)
                );
                return Err(
                    Error::usage(cause).help(format!("write input_{name} or result_{name}"))
                );
            }
            self.notices.push(format!(
                "`{option}` takes the computed {name}; input_{name} names the input's column"
            ));
        }
        Ok(ResolvedName::Result(result))
    }

    /// The `NAME` of `input_NAME`. A column that is really called `input_text` keeps its name,
    /// unless the prefix is the only way to name the column `text`.
    fn after_input_prefix<'n>(&self, name: &'n str, option: &str) -> Option<&'n str> {
        let bare = name.strip_prefix("input_")?;
        let is_needed = self.is_input(bare) && self.result(bare, option).is_some();
        (is_needed || !self.is_input(name)).then_some(bare)
    }

    /// Whether `name` is exactly the name of a column, and not just a number or a path.
    pub(crate) fn has_column(&self, name: &str) -> bool {
        self.is_input(name) || self.computed(name).is_some() || self.is_full_name(name)
    }

    /// Whether `name` is the name of a column after `input_` or `result_`.
    fn is_full_name(&self, name: &str) -> bool {
        // `input_1` is more likely a word than the first column.
        let names_input = |bare: &str| {
            self.is_input(bare)
                || (bare.parse::<usize>().is_err() && self.input_path(bare, "").is_ok())
        };
        name.strip_prefix("input_").is_some_and(names_input)
            || name.strip_prefix("result_").is_some_and(|bare| self.computed(bare).is_some())
    }

    /// `input_NAME` and `result_NAME`, where those columns exist. A full name needs neither.
    pub(crate) fn full_names(&self, name: &str) -> Vec<String> {
        if self.is_full_name(name) {
            return Vec::new();
        }
        let of_input = self.is_input(name).then(|| format!("input_{name}"));
        let of_result = self.computed(name).map(|_| format!("result_{name}"));
        of_input.into_iter().chain(of_result).collect()
    }

    /// The result that `option` knows by this name. `unique` and `distinct` know two more names.
    fn result(&self, name: &str, option: &str) -> Option<NamedColumn> {
        match (option, name) {
            ("unique" | "distinct", "board") => {
                Some(NamedColumn::of_input(Batch::BOARD, self.field(Batch::BOARD)))
            }
            ("unique" | "distinct", "game") => self.computed("game_key"),
            _ => self.computed(name),
        }
    }

    fn computed(&self, name: &str) -> Option<NamedColumn> {
        let mut declared = self.request.results.iter().chain(&self.request.unwritten);
        let of_command = declared.find(|column| *column.field.name == *name).cloned();
        of_command.or_else(|| Some(NamedColumn::of_board(Column::named(name)?, self.request.task)))
    }

    /// Whether the output has a result of this name: as a column, a group or a partition.
    fn is_written(&self, name: &str) -> bool {
        let PlanRequest { results, groups, output, .. } = self.request;
        let partitions = output.map_or(&[][..], |output| output.partition_by);
        let names_it = |written: &str| {
            let written = written.trim();
            written.strip_prefix("result_").unwrap_or(written) == name
        };
        results.iter().any(|column| *column.field.name == *name)
            || groups.iter().any(|group| names_it(group))
            || partitions.iter().any(|partition| names_it(partition))
    }
}
