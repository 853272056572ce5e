//! Turns a user's column name into a typed reference. Every option that names a column comes here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Grading, PlannedGrading, Request};
use crate::base::{Error, Result, quoted};
use crate::batch::{Batch, Field, Kind};
use crate::columns::{Column, ColumnRef, NamedColumn};
use crate::input::{
    CellType, ColumnNames, ColumnPath, InputFile, InputOptions, LateKeys, Layout, Purpose,
    Selection, Slot, Survey, Syntax,
};

/// These computed columns were added when datasets already had columns with their names, so an
/// input's column wins unless the computed one is written.
const YIELDING: [&str; 4] = ["prompt", "explanation", "sample", "read_by"];

/// The columns of all inputs as one table: those of the first input, or in a union those of all.
pub(super) fn input_columns(options: &InputOptions, survey: &Survey) -> Vec<String> {
    let counted = survey.layouts().take(if options.union { usize::MAX } else { 1 });
    let source = options.source_column.as_ref();
    let own = counted.clone().flat_map(|(_, layout)| &layout.names);
    let partitions = counted.flat_map(|(file, _)| &file.constants).map(|constant| &constant.0);
    let of_empty_input = ["board".to_string()].into_iter().chain(options.answer_column.clone());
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
pub(super) struct Resolver<'a> {
    request: &'a Request<'a>,
    pub(super) survey: &'a Survey,
    inputs: Vec<Surveyed<'a>>,
    pub(super) table: &'a [String],
    names: ColumnNames<'a>,
    cell_types: FxHashMap<ColumnPath, CellType>,
    pub(super) slots: Vec<Slot>,
    slot_numbers: FxHashMap<(ColumnPath, Purpose), usize>,
    pub(super) carries_all: bool,
    pub(super) late_keys: LateKeys,
    pub(super) notices: Vec<String>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        request: &'a Request,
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
            cell_types: FxHashMap::default(),
            slots: Vec::new(),
            slot_numbers: FxHashMap::default(),
            carries_all: false,
            late_keys: LateKeys::Ignored,
            notices: Vec::new(),
        };
        let leader = survey.leading_layout();
        let board = leader.map_or(ColumnPath::whole("board"), |layout| layout.board_path());
        for (name, cell_type) in &request.input.types.0 {
            let path = resolver.input_path(name, "types")?;
            if path != board {
                resolver.cell_types.insert(path, *cell_type);
            } else if *cell_type != CellType::Text {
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

    /// Any column, computed or read. A computed one wins, and `input_NAME` then means the input's.
    pub(super) fn find(&mut self, name: &str, option: &str) -> Result<NamedColumn> {
        let is_input = |name: &str| self.names.exact(name).is_some();
        let name = if is_input(name) { name } else { name.trim() };
        if let Some(computed) = self.computed(name) {
            if is_input(name) {
                self.notices.push(format!(
                    "`{option}` takes the computed {name}; input_{name} names the input's column"
                ));
            }
            return Ok(computed);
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
    pub(super) fn has_column(&self, name: &str) -> bool {
        let is_input = |name| self.names.exact(name).is_some();
        self.computed(name).is_some()
            || is_input(name)
            || name.strip_prefix("input_").is_some_and(is_input)
    }

    fn computed(&self, name: &str) -> Option<NamedColumn> {
        let named = |columns: &[NamedColumn]| {
            columns.iter().find(|column| *column.field.name == *name).cloned()
        };
        let yields = YIELDING.contains(&name) && self.names.find(name).is_some();
        let unwritten =
            || named(&self.request.unwritten).or(Column::named(name).map(Column::with_field));
        named(&self.request.results).or_else(|| unwritten().filter(|_| !yields))
    }

    /// An input column, by its name, its number or a path into it.
    pub(super) fn input_path(&self, name: &str, option: &str) -> Result<ColumnPath> {
        let found = self
            .names
            .find(name)
            .map(|(column, steps)| ColumnPath { column: self.table[column].clone(), steps });
        let may_come_late = option == "answer_column" && self.expects_late_answers();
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

    fn expects_late_answers(&self) -> bool {
        let mut syntaxes = self.inputs.iter().map(|input| &input.layout.syntax);
        syntaxes.any(|syntax| matches!(syntax, Syntax::Json { expects_late_answers: true, .. }))
    }

    pub(super) fn answers(&mut self, grading: Grading) -> Result<PlannedGrading> {
        let path = self.input_path(grading.answer_column, "answer_column")?;
        let answer_slot = self.slot(path, Purpose::Answer);
        if answer_slot == Batch::BOARD {
            return Err(Error::usage("the answers and the boards are the same column")
                .help("check `answer_column` and `board_column`"));
        }
        Ok(PlannedGrading {
            judge: grading.judge.clone(),
            answer_slot,
            is_unconfirmed: self.expects_late_answers(),
        })
    }

    pub(super) fn input(&mut self, path: ColumnPath, purpose: Purpose) -> NamedColumn {
        let slot = self.slot(path, purpose);
        NamedColumn { column: ColumnRef::Input(slot), field: self.field(slot) }
    }

    fn slot(&mut self, path: ColumnPath, purpose: Purpose) -> usize {
        if self.slots.first().is_some_and(|board| board.path == path) {
            return Batch::BOARD;
        }
        if let Some(&slot) = self.slot_numbers.get(&(path.clone(), purpose)) {
            return slot;
        }
        let is_converted = matches!(purpose, Purpose::Carry | Purpose::Compare);
        let cell_type = self.cell_types.get(&path).copied().filter(|_| is_converted);
        self.slot_numbers.insert((path.clone(), purpose), self.slots.len());
        self.slots.push(Slot {
            #[cfg(feature = "arrow")]
            typed: {
                let is_typed = self.request.target.is_some_and(|target| target.is_typed);
                let keeps_type = is_typed && purpose == Purpose::Carry && cell_type.is_none();
                keeps_type.then(|| self.common_type(&path)).flatten()
            },
            path,
            purpose,
            cell_type,
        });
        self.slots.len() - 1
    }

    fn field(&self, slot: usize) -> Field {
        let Slot { path, cell_type, .. } = &self.slots[slot];
        let kind = if slot == Batch::BOARD { Kind::Board } else { Kind::Carried };
        #[cfg(not(feature = "arrow"))]
        let _ = cell_type;
        Field {
            name: path.to_string().into(),
            kind,
            #[cfg(feature = "arrow")]
            typed: match cell_type {
                Some(cell_type) => {
                    Some(arrow_schema::Field::new("", cell_type.in_arrow(), true).into())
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
                    fields.extend(crate::input::field_at(&schema.fields()[column], &path.steps));
                }
                (Some(_), _) if layout.has_rows => return None,
                (None, _) if file.constants.iter().any(|constant| constant.0 == path.column) => {
                    return None;
                }
                _ => {}
            }
        }
        crate::input::widest(fields)
    }

    pub(super) fn split_names(&self) -> Vec<String> {
        self.request.splits.map_or(Vec::new(), |splits| splits.names().to_vec())
    }

    pub(super) fn finish(self) -> (Selection, Vec<String>) {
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
