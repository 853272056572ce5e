//! Turns a user's column name into a typed reference. Every option that names a column comes here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::request::PlanRequest;
use crate::base::{Error, Result, quoted};
use crate::batch::{Batch, Column, Heading, Kind, NamedColumn};
use crate::formats::binding::{InputFile, LateKeys, Purpose, Selection, Slot};
use crate::formats::column_names::{ColumnNames, ColumnPath};
use crate::formats::field_types::FieldType;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, Syntax};
use crate::pipeline::input::survey::Survey;

/// The input column that a command reads itself, as text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TextColumn {
    pub(crate) slot: usize,
    /// Whether no sampled row had it, so that its name may be a typing error.
    pub(crate) is_unconfirmed: bool,
}

/// The columns of all inputs as one table: those of the first input, or in a union those of all.
pub(crate) fn input_columns(options: &InputOptions, survey: &Survey) -> Vec<String> {
    let counted = survey.layouts().take(if options.union { usize::MAX } else { 1 });
    let source = options.source_column.as_ref();
    let own = counted.clone().flat_map(|(_, layout)| &layout.names);
    let partitions = counted.flat_map(|(file, _)| &file.constants).map(|constant| &constant.0);
    let of_empty_input = ["board".to_string()].into_iter().chain(options.text_column.clone());
    let names = (own.cloned())
        .chain(of_empty_input.filter(|_| survey.leader.is_none()))
        .chain(partitions.filter(|&name| Some(name) != source).chain(source).cloned());
    let mut seen = FxHashSet::default();
    names.filter(|name| seen.insert(name.clone())).collect()
}

/// A surveyed input, with an index of its columns.
struct Surveyed<'a> {
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    file: &'a InputFile,
    layout: &'a Layout,
    names: ColumnNames<'a>,
}

/// Hands out a slot of the batch for each input column that is named.
pub(crate) struct Resolver<'a> {
    request: &'a PlanRequest<'a>,
    pub(crate) survey: &'a Survey,
    inputs: Vec<Surveyed<'a>>,
    pub(crate) table: &'a [String],
    names: ColumnNames<'a>,
    field_types: FxHashMap<ColumnPath, FieldType>,
    pub(crate) slots: Vec<Slot>,
    slot_numbers: FxHashMap<(ColumnPath, Purpose), usize>,
    pub(crate) carries_all: bool,
    pub(crate) late_keys: LateKeys,
    pub(crate) notices: Vec<String>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(
        request: &'a PlanRequest,
        survey: &'a Survey,
        table: &'a [String],
    ) -> Result<Self> {
        let inputs = survey.layouts().map(|(file, layout)| Surveyed {
            file,
            layout,
            names: ColumnNames::new(&layout.names),
        });
        let mut resolver = Self {
            request,
            survey,
            inputs: inputs.collect(),
            table,
            names: ColumnNames::new(table),
            field_types: FxHashMap::default(),
            slots: Vec::new(),
            slot_numbers: FxHashMap::default(),
            carries_all: false,
            late_keys: LateKeys::Ignored,
            notices: Vec::new(),
        };
        let leader = survey.leading_layout();
        let board = leader.map_or(ColumnPath::whole("board"), |layout| layout.board_path());
        for (name, field_type) in &request.input.types.0 {
            let path = resolver.input_path(name, "types")?;
            if path != board {
                resolver.field_types.insert(path, *field_type);
            } else if *field_type != FieldType::Text {
                return Err(Error::usage(format!("the boards in {} are text", quoted(name)))
                    .help("leave them out of `types`"));
            }
        }
        resolver.slot(board, Purpose::Carry);
        if let Some(layout) = leader {
            for &rival in &layout.board.rivals {
                resolver.slot(ColumnPath::whole(&layout.names[rival]), Purpose::Rival);
            }
        }
        Ok(resolver)
    }

    /// Any column, computed or read. A written column comes first, then an input's, then a
    /// result that is not written. `input_NAME` always means the input's.
    pub(crate) fn find(&mut self, name: &str, option: &str) -> Result<NamedColumn> {
        let is_input = |name: &str| self.names.exact(name).is_some();
        let name = if is_input(name) { name } else { name.trim() };
        if let Some(computed) = self.computed(name) {
            if !is_input(name) {
                return Ok(computed);
            } else if self.is_written(name) {
                self.notices.push(format!(
                    "`{option}` takes the computed {name}; input_{name} names the input's column"
                ));
                return Ok(computed);
            }
            self.notices.push(format!(
                "`{option}` takes the input's {name}, since the computed one is not written"
            ));
        }
        let name = name
            .strip_prefix("input_")
            .filter(|&bare| is_input(bare) && !is_input(name))
            .unwrap_or(name);
        let path = self
            .input_path(name, option)
            .map_err(|error| error.or_help("any result column of analyze"))?;
        Ok(self.input(path, Purpose::Compare))
    }

    /// Whether `name` is exactly the name of a column, and not just a number or a path.
    pub(crate) fn has_column(&self, name: &str) -> bool {
        let is_input = |name| self.names.exact(name).is_some();
        self.computed(name).is_some()
            || is_input(name)
            || name.strip_prefix("input_").is_some_and(is_input)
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
        results.iter().any(|column| *column.field.name == *name)
            || groups.iter().any(|(_, group)| group.trim() == name)
            || partitions.iter().any(|partition| partition.trim() == name)
    }

    /// An input column, by its name, its number or a path into it.
    pub(crate) fn input_path(&self, name: &str, option: &str) -> Result<ColumnPath> {
        let found = self
            .names
            .find(name)
            .map(|(column, steps)| ColumnPath { column: self.table[column].clone(), steps });
        let may_come_late = option == self.request.text_option && self.expects_late_text();
        let exists = |path: &ColumnPath| {
            let has_it = |input: &Surveyed| {
                input
                    .names
                    .exact(&path.column)
                    .is_some_and(|column| input.layout.has_path(column, &path.steps))
            };
            path.steps.is_empty() || may_come_late || self.inputs.iter().any(has_it)
        };
        found
            .filter(exists)
            .ok_or_else(|| self.names.not_found(name, option).in_file(self.first_file()))
    }

    fn first_file(&self) -> &'a str {
        self.survey.layouts().next().map_or("", |(file, _)| &file.name)
    }

    fn expects_late_text(&self) -> bool {
        let mut syntaxes = self.inputs.iter().map(|input| &input.layout.syntax);
        syntaxes.any(|syntax| matches!(syntax, Syntax::Json { expects_late_text: true, .. }))
    }

    pub(crate) fn text_column(&mut self) -> Result<Option<TextColumn>> {
        let Some(name) = &self.request.input.text_column else { return Ok(None) };
        let option = self.request.text_option;
        let path = self.input_path(name, option)?;
        let slot = self.slot(path, Purpose::Text);
        if slot == Batch::BOARD {
            return Err(Error::usage(format!("`{option}` and the boards are the same column"))
                .help(format!("check `{option}` and `board_column`")));
        }
        Ok(Some(TextColumn { slot, is_unconfirmed: self.expects_late_text() }))
    }

    pub(crate) fn input(&mut self, path: ColumnPath, purpose: Purpose) -> NamedColumn {
        let slot = self.slot(path, purpose);
        NamedColumn::of_input(slot, self.field(slot))
    }

    fn slot(&mut self, path: ColumnPath, purpose: Purpose) -> usize {
        if self.slots.first().is_some_and(|board| board.path == path) {
            return Batch::BOARD;
        }
        if let Some(&slot) = self.slot_numbers.get(&(path.clone(), purpose)) {
            return slot;
        }
        let is_converted = matches!(purpose, Purpose::Carry | Purpose::Compare);
        let field_type = self.field_types.get(&path).copied().filter(|_| is_converted);
        self.slot_numbers.insert((path.clone(), purpose), self.slots.len());
        self.slots.push(Slot {
            #[cfg(feature = "arrow")]
            typed: {
                let is_typed = self.request.output.is_some_and(|output| output.is_typed);
                let keeps_type = is_typed && purpose == Purpose::Carry && field_type.is_none();
                keeps_type.then(|| self.common_type(&path)).flatten()
            },
            path,
            purpose,
            field_type,
        });
        self.slots.len() - 1
    }

    fn field(&self, slot: usize) -> Heading {
        let Slot { path, field_type, .. } = &self.slots[slot];
        let kind = if slot == Batch::BOARD { Kind::Board } else { Kind::Carried };
        #[cfg(not(feature = "arrow"))]
        let _ = field_type;
        Heading {
            name: path.to_string().into(),
            kind,
            #[cfg(feature = "arrow")]
            typed: match field_type {
                Some(field_type) => {
                    Some(arrow_schema::Field::new("", field_type.in_arrow(), true).into())
                }
                None => self.common_type(path),
            },
        }
    }

    /// The type that holds a column of every input, or `None` if only text does.
    #[cfg(feature = "arrow")]
    fn common_type(&self, path: &ColumnPath) -> Option<arrow_schema::FieldRef> {
        let mut fields = Vec::new();
        for Surveyed { file, layout, names } in &self.inputs {
            match (names.exact(&path.column), &layout.syntax) {
                (Some(column), Syntax::Table { schema, .. }) => {
                    fields.extend(crate::formats::arrow::paths::field_at(
                        &schema.fields()[column],
                        &path.steps,
                    ));
                }
                (Some(_), _) if layout.has_rows => return None,
                (None, _) if file.constants.iter().any(|constant| constant.0 == path.column) => {
                    return None;
                }
                _ => {}
            }
        }
        crate::formats::arrow::types::widest(fields)
    }

    pub(crate) fn finish(self) -> (Selection, Vec<String>) {
        let selection = Selection {
            first_file: self.first_file().into(),
            names: self.table.to_vec(),
            slots: self.slots,
            is_union: self.request.input.union,
            carries_all: self.carries_all,
            late_keys: self.late_keys,
            shows_bad_rows: self.request.keeps_rejects,
            game: self.request.game.clone(),
        };
        (selection, self.notices)
    }
}
