//! All inputs of a job as one table: their columns, and one stream of blocks.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::{Binding, LateKeys, Origin, Purpose, Slot};
use super::block::Block;
use super::layout::{Layout, Path, Syntax, dotted, find_column, no_such_column};
use super::listing::Source;
use super::options::{Input, InputOptions};
use super::stream::{BlockSize, Stream};
use crate::base::{Error, Result, literal, quoted, quoted_list};
use crate::batch::{Batch, Field, Kind};
use crate::run::{Extent, Progress};

const MAX_NOTICES: usize = 50;
/// Each part counts as at least this much output, which bounds the parts in a block.
const LEAST_PART_BYTES: usize = 1 << 10;

/// An input, and what is known of it so far.
struct Member<'a> {
    name: String,
    number: usize,
    /// The columns that come from its path, and from no row.
    constants: Vec<(String, Option<String>)>,
    unopened: Option<Input<'a>>,
    stream: Option<Stream<'a>>,
    /// And whether it has rows.
    layout: Option<(Layout, bool)>,
}

pub(crate) struct Dataset<'a> {
    members: VecDeque<Member<'a>>,
    binding: Option<Arc<Binding>>,
    options: InputOptions,
    progress: Progress,
    /// Whether carried columns keep their types.
    pub(crate) keeps_types: bool,
    /// The first input's columns or, in a union, those of all.
    pub(crate) names: Vec<String>,
    first_file: String,
    slots: Vec<Slot>,
    /// The slots, once reading has begun.
    settled: Option<Arc<[Slot]>>,
    late_keys: LateKeys,
    /// Whether every column is carried, so that all inputs must have the same.
    carries_all: bool,
    /// Whether a bad row is to be shown whole, though only some columns are read.
    pub(crate) shows_bad_rows: bool,
    pub(crate) notices: Vec<String>,
}

impl<'a> Dataset<'a> {
    /// Reads as far as it takes to know the columns. Types and a union need a look at every input.
    pub(crate) fn open(
        sources: Vec<Source<'a>>,
        options: InputOptions,
        needs_types: bool,
        progress: &Progress,
    ) -> Result<Self> {
        options.check()?;
        let (members, binding, names, first_file, slots, settled, late_keys, notices) =
            Default::default();
        let progress = progress.clone();
        let mut dataset = Self {
            members,
            binding,
            options,
            progress,
            keeps_types: false,
            names,
            first_file,
            slots,
            settled,
            late_keys,
            carries_all: false,
            shows_bad_rows: false,
            notices,
        };
        let mut has_rows = false;
        for (number, Source { input, name, metadata, mut partitions }) in
            sources.into_iter().enumerate()
        {
            partitions.extend(
                dataset.options.source_column.clone().map(|column| (column, Some(name.clone()))),
            );
            let mut member = Member {
                name,
                number,
                constants: partitions,
                unopened: Some(input),
                stream: None,
                layout: None,
            };
            match &member.unopened {
                _ if has_rows && !needs_types && !dataset.options.union => {}
                // A file is opened again later, so that thousands of them are not open at once.
                Some(Input::Path(path)) if has_rows && metadata.is_some() => {
                    let stream = Stream::open(
                        Input::Path(path.clone()),
                        &dataset.options,
                        &Progress::default(),
                        &mut Vec::new(),
                    );
                    member.layout = stream
                        .map_err(|error| error.in_file(&member.name))?
                        .map(|stream| (stream.layout, stream.has_rows));
                    dataset.progress.check()?;
                }
                _ => dataset.open_member(&mut member)?,
            }
            has_rows |= member.layout.as_ref().is_some_and(|layout| layout.1);
            member.stream.take_if(|stream| !stream.has_rows && !has_rows);
            dataset.members.push_back(member);
        }
        dataset.settle_columns();
        Ok(dataset)
    }

    fn open_member(&mut self, member: &mut Member<'a>) -> Result<()> {
        let Some(input) = member.unopened.take() else { return Ok(()) };
        let mut notices = Vec::new();
        member.stream = Stream::open(input, &self.options, &self.progress, &mut notices)
            .map_err(|error| error.in_file(&member.name))?;
        member.layout =
            member.stream.as_ref().map(|stream| (stream.layout.clone(), stream.has_rows));
        notices.extend(member.stream.is_none().then(|| "the input is empty".into()));
        self.note(&member.name, notices);
        Ok(())
    }

    fn note(&mut self, file: &str, notices: impl IntoIterator<Item = String>) {
        let prefix = if file.is_empty() { String::new() } else { format!("{}: ", literal(file)) };
        self.notices.extend(notices.into_iter().map(|notice| format!("{prefix}{notice}")));
        if self.notices.len() > MAX_NOTICES {
            self.notices.splice(MAX_NOTICES.., ["further notices are left out".into()]);
        }
    }

    fn layouts(&self) -> impl Iterator<Item = (&Member<'a>, &Layout)> + Clone {
        self.members.iter().filter_map(|member| Some((member, &member.layout.as_ref()?.0)))
    }

    /// The input that settles the board column: the first with rows.
    fn leading(&self) -> Option<(&Member<'a>, &Layout)> {
        self.layouts()
            .find(|(member, _)| matches!(member.layout, Some((_, true))))
            .or(self.layouts().next())
    }

    fn settle_columns(&mut self) {
        let counted = self.layouts().take(if self.options.union { usize::MAX } else { 1 });
        let partitions = counted
            .clone()
            .flat_map(|(member, _)| member.constants.iter().map(|constant| &constant.0));
        let source = self.options.source_column.as_ref();
        let fallback =
            ["board".into(), self.options.answer_column.clone().unwrap_or("board".into())];
        let names = counted
            .flat_map(|(_, layout)| &layout.names)
            .chain(fallback.iter().filter(|_| self.leading().is_none()));
        let mut seen = FxHashSet::default();
        let names = names.chain(partitions.filter(|&name| Some(name) != source)).chain(source);
        let names = names.filter(|&name| seen.insert(name)).cloned().collect();
        let (column, path) = self.leading().map_or(("board".into(), Path::new()), |(_, layout)| {
            (layout.names[layout.board].clone(), layout.board_path.clone())
        });
        let first_file =
            self.layouts().next().map_or(String::new(), |(member, _)| member.name.clone());
        (self.names, self.first_file) = (names, first_file);
        self.add_slot(column, path, Purpose::Carry);
    }

    /// Makes the batches hold a column, which `option` has named. Returns its slot.
    pub(crate) fn select(&mut self, wanted: &str, option: &str, purpose: Purpose) -> Result<usize> {
        let is_there = |(column, path): &(usize, Path)| {
            let column = &self.names[*column];
            path.is_empty()
                || self.layouts().any(|(_, layout)| {
                    layout
                        .names
                        .iter()
                        .position(|name| name == column)
                        .is_some_and(|column| has_path(layout, column, path))
                })
        };
        let found = find_column(&self.names, wanted).filter(is_there);
        let (column, path) = found
            .ok_or_else(|| no_such_column(&self.names, wanted, option).in_file(&self.first_file))?;
        let column = self.names[column].clone();
        let is_same = |(index, slot): &(usize, &Slot)| {
            slot.column == column
                && slot.path == path
                && (slot.purpose == purpose || *index == Batch::BOARD)
        };
        let known = self.slots.iter().enumerate().find(is_same).map(|known| known.0);
        Ok(known.unwrap_or_else(|| self.add_slot(column, path, purpose)))
    }

    /// The slots of the columns that `keep` names, or else of all.
    pub(crate) fn select_kept(&mut self, keep: Option<&[String]>) -> Result<Vec<usize>> {
        let Some(keep) = keep else {
            (self.carries_all, self.late_keys) = (true, LateKeys::Refused);
            let (board, names) = (self.slots[Batch::BOARD].clone(), self.names.clone());
            let slot = |name: String| {
                if name == board.column && board.path.is_empty() {
                    Batch::BOARD
                } else {
                    self.add_slot(name, Path::new(), Purpose::Carry)
                }
            };
            return Ok(names.into_iter().map(slot).collect());
        };
        let mut slots = Vec::new();
        for name in keep {
            let slot = self.select(name, "keep", Purpose::Carry)?;
            if slots.contains(&slot) {
                return Err(Error::usage(format!("`keep` names {} twice", quoted(name)))
                    .help("name it once"));
            }
            slots.push(slot);
        }
        Ok(slots)
    }

    /// Gives the JSON keys that the first rows lack a slot, unless no output would show them.
    /// It is the last slot, so no column may be selected after this.
    pub(crate) fn pass_late_keys(&mut self, taken: Vec<String>) -> Option<usize> {
        let has_json = self.members.len() > 1
            || self.layouts().any(|(_, layout)| matches!(layout.syntax, Syntax::Json(_)));
        (self.carries_all && has_json).then(|| {
            self.late_keys = LateKeys::Passed(taken);
            self.slots.len()
        })
    }

    fn add_slot(&mut self, column: String, path: Path, purpose: Purpose) -> usize {
        self.slots.push(Slot {
            column,
            path,
            purpose,
            #[cfg(feature = "arrow")]
            typed: None,
        });
        self.slots.len() - 1
    }

    /// The type that holds a column of every input, or `None` if only text does.
    #[cfg(feature = "arrow")]
    fn common_type(&self, column: &str, path: &[String]) -> Option<arrow_schema::FieldRef> {
        let fields = self.layouts().filter_map(|(member, layout)| {
            match (layout.names.iter().position(|name| name == column), &layout.syntax) {
                (Some(index), Syntax::Table(schema, _)) => {
                    super::table::field_at(&schema.fields()[index], path).map(Some)
                }
                (Some(_), _) => matches!(member.layout, Some((_, true))).then_some(None),
                (None, _) => {
                    member.constants.iter().any(|constant| constant.0 == column).then_some(None)
                }
            }
        });
        super::table::widest(fields.collect::<Option<_>>()?)
    }

    pub(crate) fn field(&self, slot: usize) -> Field {
        let Slot { column, path, .. } = &self.slots[slot];
        #[cfg_attr(not(feature = "arrow"), allow(unused_mut))]
        let mut field = Field::new(
            &dotted(column, path),
            if slot == Batch::BOARD { Kind::Board } else { Kind::Carried },
        );
        #[cfg(feature = "arrow")]
        {
            field.typed = self.common_type(column, path);
        }
        field
    }

    /// What the inputs seen so far have stored under `key`.
    pub(crate) fn metadata(&self, key: &str) -> impl Iterator<Item = &str> {
        self.layouts().filter_map(move |(_, layout)| layout.metadata(key))
    }

    pub(crate) fn input_count(&self) -> usize {
        self.members.len()
    }

    fn bind(&self, member: &Member) -> Result<Option<Arc<Binding>>> {
        let Some((layout, has_rows)) = &member.layout else { return Ok(None) };
        let slots = self.settled.clone().unwrap_or_default();
        let mut origins: FxHashMap<_, _> = member
            .constants
            .iter()
            .map(|(name, value)| (name, Origin::Constant(value.clone())))
            .collect();
        origins.extend(
            layout.names.iter().zip(0..).map(|(name, column)| (name, Origin::Column(column))),
        );
        if let Some(name) =
            self.options.source_column.as_ref().filter(|name| layout.names.contains(name))
        {
            return Err(Error::usage(format!("it has a column {} already", quoted(name)))
                .help("give `source_column` another name"));
        }
        let origin = |slot: &Slot| {
            let origin = origins.get(&slot.column)?;
            let is_there = slot.path.is_empty()
                || matches!((origin, &layout.syntax), (Origin::Column(_), Syntax::Json(_)))
                || matches!(origin, &Origin::Column(column) if has_path(layout, column, &slot.path));
            is_there.then(|| origin.clone())
        };
        let found: Vec<_> = slots.iter().map(origin).collect();
        if !self.options.union
            && (found.iter().any(Option::is_none)
                || (self.carries_all && origins.len() != self.names.len()))
        {
            let these =
                layout.names.iter().chain(member.constants.iter().map(|constant| &constant.0));
            let cause = format!(
                "its columns are {}, but those of {} are {}",
                quoted_list(these),
                literal(&self.first_file),
                quoted_list(&self.names)
            );
            return Err(Error::data(cause).help(
                "pass `union` to fill the gaps with nulls, or pick the shared columns with `keep`",
            ));
        }
        let (here, there) = (
            dotted(&layout.names[layout.board], &layout.board_path),
            dotted(&slots[0].column, &slots[0].path),
        );
        if *has_rows && here != there {
            let cause = format!(
                "its boards are in column {}, but those of {} in {}",
                quoted(here),
                literal(&self.first_file),
                quoted(there)
            );
            return Err(Error::data(cause).help("pick one with `board_column`"));
        }
        if *has_rows
            && found[Batch::BOARD]
                .as_ref()
                .is_none_or(|_| !has_path(layout, layout.board, &layout.board_path))
        {
            return Err(no_such_column(&layout.names, &here, "board_column"));
        }
        let mut origins: Vec<_> =
            found.into_iter().map(|origin| origin.unwrap_or(Origin::Constant(None))).collect();
        if let LateKeys::Passed(_) = self.late_keys {
            origins.push(if let Syntax::Json(_) = layout.syntax {
                Origin::LateKeys
            } else {
                Origin::Constant(None)
            });
        }
        let decoded = layout.columns_to_decode(
            origins.iter().filter_map(|origin| {
                if let Origin::Column(column) = origin { Some(*column) } else { None }
            }),
            self.shows_bad_rows,
        )?;
        let (file, layout, late_keys) =
            (member.name.clone(), layout.clone(), self.late_keys.clone());
        Ok(Some(Arc::new(Binding {
            file,
            number: member.number,
            layout,
            slots,
            origins,
            late_keys,
            decoded,
        })))
    }

    /// Fills a block, from as many inputs as that takes.
    pub(crate) fn read(&mut self, block: &mut Block, size: BlockSize) -> Result<Extent> {
        block.clear();
        if self.settled.is_none() {
            #[cfg(feature = "arrow")]
            for index in 0..self.slots.len() {
                let is_kept = self.keeps_types && self.slots[index].purpose == Purpose::Carry;
                self.slots[index].typed = is_kept.then(|| self.field(index).typed).flatten();
            }
            self.settled = Some(self.slots[..].into());
        }
        let mut room = size.output_bytes;
        while room > size.output_bytes / 4 {
            let Some(mut member) = self.members.pop_front() else { return Ok(Extent::Last) };
            match self.read_member(&mut member, block, size, room) {
                Ok(output) => room = room.saturating_sub(output),
                Err(error) => {
                    block.failure = Some(error.in_file(&member.name));
                    return Ok(Extent::Last);
                }
            }
            match member.stream.as_ref().filter(|stream| !stream.has_ended) {
                Some(_) => self.members.push_front(member),
                None => {
                    self.note(&member.name, member.stream.and_then(|stream| stream.last_notice()));
                    self.binding = None;
                }
            }
        }
        Ok(if block.batch.text.len() > size.output_bytes.max(2 << 20) {
            Extent::Large
        } else {
            Extent::Usual
        })
    }

    fn read_member(
        &mut self,
        member: &mut Member<'a>,
        block: &mut Block,
        size: BlockSize,
        room: usize,
    ) -> Result<usize> {
        if self.binding.is_none() {
            self.open_member(member)?;
            self.binding = self.bind(member)?;
        }
        let (Some(stream), Some(binding)) = (&mut member.stream, &self.binding) else {
            return Ok(0);
        };
        let Some((part, output)) =
            stream.read(binding, &mut block.batch.text, self.options.symbols.plus, size, room)?
        else {
            return Ok(0);
        };
        block.parts.push(part);
        Ok(output.max(LEAST_PART_BYTES))
    }
}

fn has_path(layout: &Layout, column: usize, path: &[String]) -> bool {
    match &layout.syntax {
        _ if path.is_empty() => true,
        Syntax::Delimited(_) => false,
        Syntax::Json(samples) => {
            samples[column].iter().any(|value| super::json::find(value.as_bytes(), path).is_some())
        }
        #[cfg(feature = "arrow")]
        Syntax::Table(schema, _) => {
            super::table::field_at(&schema.fields()[column], path).is_some()
        }
    }
}
