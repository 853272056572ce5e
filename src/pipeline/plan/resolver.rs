//! The columns of a job's inputs, and the slot of the batch for each one that the job reads.

use rustc_hash::{FxHashMap, FxHashSet};

use super::compared::ComparedColumn;
use super::request::PlanRequest;
use crate::base::{Error, Result, quoted};
use crate::batch::{Batch, ColumnRef, ColumnSchema, Kind, NamedColumn, NumberStyle};
use crate::formats::binding::{InputFile, LateKeys, Purpose, Selection, Slot};
use crate::formats::column_names::{ColumnNames, ColumnPath};
use crate::formats::field_types::FieldType;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, Syntax};
use crate::pipeline::input::sample::InputSample;

/// The input column that a command reads itself, as text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TextColumn {
    pub(crate) slot: usize,
    /// Whether no sampled row had it, so that its name may be a typing error.
    pub(crate) is_unconfirmed: bool,
}

/// The columns of all inputs as one table: those of the first input, or in a union those of all.
pub(crate) fn input_columns(options: &InputOptions, sample: &InputSample) -> Vec<String> {
    let counted = sample.layouts().take(if options.union { usize::MAX } else { 1 });
    let source = options.source_column.as_ref();
    let own = counted.clone().flat_map(|(_, layout)| &layout.names);
    let partitions = counted.flat_map(|(file, _)| &file.constants).map(|constant| &constant.0);
    let of_empty_input = ["board".to_string()].into_iter().chain(options.text_column.clone());
    let names = (own.cloned())
        .chain(of_empty_input.filter(|_| sample.reference.is_none()))
        .chain(partitions.filter(|&name| Some(name) != source).chain(source).cloned());
    let mut seen = FxHashSet::default();
    names.filter(|name| seen.insert(name.clone())).collect()
}

/// A sampled input, with an index of its columns.
pub(super) struct IndexedInput<'a> {
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(super) file: &'a InputFile,
    pub(super) layout: &'a Layout,
    pub(super) names: ColumnNames<'a>,
}

/// Hands out a slot of the batch for each input column that is named.
pub(crate) struct Resolver<'a> {
    pub(super) request: &'a PlanRequest<'a>,
    pub(crate) sample: &'a InputSample,
    pub(super) inputs: Vec<IndexedInput<'a>>,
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
        sample: &'a InputSample,
        table: &'a [String],
    ) -> Result<Self> {
        let inputs = sample.layouts().map(|(file, layout)| IndexedInput {
            file,
            layout,
            names: ColumnNames::new(&layout.names),
        });
        let mut resolver = Self {
            request,
            sample,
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
        let reference = sample.reference_layout();
        let board = reference.map_or(ColumnPath::whole("board"), |layout| layout.board_path());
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
        if let Some(layout) = reference {
            for &candidate in &layout.board.other_candidates {
                resolver.slot(ColumnPath::whole(&layout.names[candidate]), Purpose::Candidate);
            }
        }
        Ok(resolver)
    }

    /// The style in which the user writes a number for a column: that of the first input. Beside a
    /// result, semicolons in the input do not make a point unclear.
    pub(crate) fn style_beside(&self, column: &ComparedColumn) -> NumberStyle {
        let named = self.request.input.decimal_mark;
        let style = self.sample.reference_layout().map(|layout| layout.number_style(named));
        match (style.unwrap_or_default(), column.named.column) {
            (NumberStyle::Semicolons, ColumnRef::Board(_) | ColumnRef::Command(_)) => {
                NumberStyle::Point
            }
            (style, _) => style,
        }
    }

    pub(super) fn is_input(&self, name: &str) -> bool {
        self.names.exact(name).is_some()
    }

    /// An input column, by its name, its number or a path into it.
    pub(crate) fn input_path(&self, name: &str, option: &str) -> Result<ColumnPath> {
        let found = self
            .names
            .find(name)
            .map(|(column, steps)| ColumnPath { column: self.table[column].clone(), steps });
        // An empty input has no header, and so lacks no column.
        if self.inputs.is_empty() {
            return Ok(found.unwrap_or_else(|| ColumnPath::whole(name)));
        }
        let may_come_late = option == self.request.text_option && self.expects_late_text();
        let exists = |path: &ColumnPath| {
            let has_it = |input: &IndexedInput| {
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
        self.sample.layouts().next().map_or("", |(file, _)| &file.name)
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

    pub(crate) fn checked_slot(&mut self) -> Option<usize> {
        let name = self.request.checked_column.filter(|name| self.is_input(name))?;
        Some(self.slot(ColumnPath::whole(name), Purpose::Check))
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
        let is_converted = matches!(purpose, Purpose::Carry | Purpose::Filter | Purpose::Label);
        let field_type = self.field_types.get(&path).copied().filter(|_| is_converted);
        self.slot_numbers.insert((path.clone(), purpose), self.slots.len());
        self.slots.push(Slot {
            #[cfg(feature = "arrow")]
            typed: field_type.is_none().then(|| self.type_to_cast_to(&path, purpose)).flatten(),
            path,
            purpose,
            field_type,
        });
        self.slots.len() - 1
    }

    pub(super) fn field(&self, slot: usize) -> ColumnSchema {
        let Slot { path, field_type, .. } = &self.slots[slot];
        let kind = if slot == Batch::BOARD { Kind::Board } else { Kind::Carried };
        #[cfg(not(feature = "arrow"))]
        let _ = field_type;
        ColumnSchema {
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

    pub(crate) fn finish(self) -> (Selection, Vec<String>) {
        let selection = Selection {
            first_file: self.first_file().into(),
            names: self.table.to_vec(),
            slots: self.slots,
            is_union: self.request.input.union,
            decimal_mark: self.request.input.decimal_mark,
            carries_all: self.carries_all,
            late_keys: self.late_keys,
            shows_bad_rows: self.request.keeps_rejects,
            game: self.request.game.clone(),
        };
        (selection, self.notices)
    }
}
