//! All inputs of a job, one after another, as one stream of blocks.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::block::{Block, BlockSize};
use super::charset::Charset;
use super::cutter::{Cut, Cutter};
use super::dialect::{Dialect, count_lines};
use super::layout::{Layout, Syntax};
use super::opening::{self, Input};
#[cfg(feature = "arrow")]
use super::table::{self, Batches};
use super::{InputOptions, text};
use crate::Format;
use crate::error::{Error, Place, Result, printable, quoted, quoted_list};
use crate::format::Endings;
use crate::game::Watch;

enum Stream<'a> {
    Text(Cutter<'a>, Charset),
    #[cfg(feature = "arrow")]
    Table(Batches),
}

struct OpenInput<'a> {
    layout: Arc<Layout>,
    stream: Stream<'a>,
    first_place: Option<Place>,
    /// In the latest block; `None` before the first.
    plus_per_row: Option<usize>,
}

pub(crate) struct Source<'a> {
    waiting: std::vec::IntoIter<Input<'a>>,
    current: Option<OpenInput<'a>>,
    options: InputOptions,
    watch: Arc<Watch>,
    /// The columns of the first input, which all others must have.
    first: Option<Layout>,
    /// Whether any input so far had rows, which settle the board column.
    has_rows: bool,
    /// Whether the output keeps the first input's types, so that all others must have them too.
    pub(crate) keeps_types: bool,
    pub(crate) notices: Vec<String>,
}

impl<'a> Source<'a> {
    /// Reads as far as it takes to know the columns.
    pub(crate) fn open(
        inputs: Vec<Input<'a>>,
        options: InputOptions,
        watch: Arc<Watch>,
    ) -> Result<(Self, Layout)> {
        let (waiting, notices) = (inputs.into_iter(), Vec::new());
        let mut source = Self {
            waiting,
            current: None,
            options,
            watch,
            first: None,
            has_rows: false,
            keeps_types: false,
            notices,
        };
        while source.open_next()? && !source.has_rows {}
        let nothing = || {
            let syntax = Syntax::Delimited(Dialect { delimiter: b',', is_spaced: false });
            let names = ["board".into()]
                .into_iter()
                .chain(source.options.answer_column.clone().filter(|name| name != "board"));
            Layout::new(names.collect(), 0, syntax, source.options.symbols)
        };
        let layout = source.first.clone().unwrap_or_else(nothing);
        Ok((source, layout))
    }

    /// Fills in the next block, and returns by how much a large row has swollen it.
    pub(crate) fn read(&mut self, block: &mut Block, size: BlockSize) -> Result<Option<usize>> {
        loop {
            if let Some(input) = &mut self.current {
                let file = input.layout.clone();
                if let Some(bytes) =
                    input.read(block, size).map_err(|error| error.in_file(&file.file))?
                {
                    #[cfg(feature = "arrow")]
                    if let Some(first) = &self.first {
                        table::conform(&mut block.batch, &file, first, self.keeps_types)
                            .map_err(|error| error.in_file(&file.file))?;
                    }
                    return Ok(Some(bytes));
                }
            }
            if !self.open_next()? {
                return Ok(None);
            }
        }
    }

    /// Closes the current input and opens the next that is not empty.
    fn open_next(&mut self) -> Result<bool> {
        if let Some(OpenInput { layout, stream: Stream::Text(_, charset), .. }) =
            self.current.take()
        {
            self.note(&layout.file, charset.notice());
        }
        while let Some(input) = self.waiting.next() {
            let (file, mut notices) = (input.name(), Vec::new());
            let opened =
                self.open_input(input, &mut notices).map_err(|error| error.in_file(&file))?;
            let Some((mut layout, stream, first_place, has_rows)) = opened else {
                self.note(&file, Some("the input is empty".into()));
                continue;
            };
            self.note(&file, notices);
            layout.file = file.clone();
            let first = self.first.get_or_insert_with(|| layout.clone());
            align(&mut layout, first, has_rows, self.has_rows)
                .map_err(|error| error.in_file(&file))?;
            self.has_rows |= has_rows;
            self.current = Some(OpenInput {
                layout: layout.into(),
                stream,
                first_place: Some(first_place),
                plus_per_row: None,
            });
            return Ok(true);
        }
        Ok(false)
    }

    fn open_input(
        &self,
        input: Input<'a>,
        notices: &mut Vec<String>,
    ) -> Result<Option<(Layout, Stream<'a>, Place, bool)>> {
        #[cfg(feature = "arrow")]
        let as_table = |mut batches: Batches, notices: &mut Vec<String>| {
            let (layout, has_rows) = batches.detect(&self.options, notices)?;
            Ok(Some((layout, Stream::Table(batches), Place::Row(1), has_rows)))
        };
        let opened = match input {
            Input::Path(path) => opening::open_path(&path, &self.watch)?,
            Input::Stream(_, bytes) => {
                opening::open_stream(bytes, None, Endings::default(), &self.watch)?
            }
            #[cfg(feature = "arrow")]
            Input::Table(reader) => return as_table(Batches::of_stream(reader), notices),
        };
        let is_named_parquet =
            self.options.format.or(opened.endings.format()) == Some(Format::Parquet);
        if is_named_parquet || (opened.start.starts_with(b"PAR1") && opened.start.contains(&0x15)) {
            #[cfg(feature = "parquet")]
            return as_table(super::parquet::open(opened, &self.watch)?, notices);
            #[cfg(not(feature = "parquet"))]
            return Err(crate::format::built_without_parquet());
        }
        Ok(text::open(opened, &self.options, notices)?.map(
            |text::Text { cutter, charset, found }| {
                (
                    found.layout,
                    Stream::Text(cutter, charset),
                    Place::Line(found.lines + 1),
                    found.has_rows,
                )
            },
        ))
    }

    fn note(&mut self, file: &str, notices: impl IntoIterator<Item = String>) {
        let prefix = if file.is_empty() { String::new() } else { format!("{}: ", printable(file)) };
        self.notices.extend(notices.into_iter().map(|notice| format!("{prefix}{notice}")));
    }
}

/// Maps the columns of `layout` onto those of the first input.
fn align(
    layout: &mut Layout,
    first: &mut Layout,
    has_rows: bool,
    is_board_settled: bool,
) -> Result<()> {
    let places: FxHashMap<_, _> = first.names.iter().zip(0..).collect();
    let slot = |name| places.get(name).copied();
    let slots = layout.names.iter().map(slot).collect::<Option<Vec<_>>>();
    layout.slots = slots.filter(|slots| slots.len() == first.names.len()).ok_or_else(|| {
        let (these, those) = (quoted_list(&layout.names), quoted_list(&first.names));
        Error::data(format!("its columns are {these}, but those of {} are {those}", first.file))
            .help("give inputs with the same columns, in any order, or run them apart")
    })?;
    let board = layout.slots[layout.board];
    if !has_rows || board == first.board {
        layout.board =
            layout.slots.iter().position(|&slot| slot == first.board).unwrap_or(layout.board);
    } else if is_board_settled {
        let (here, there) = (quoted(&first.names[board]), quoted(&first.names[first.board]));
        return Err(Error::data(format!(
            "its boards are in column {here}, but those of {} in {there}",
            first.file
        ))
        .help("pick one with --board-column"));
    } else {
        first.board = board;
    }
    Ok(())
}

impl OpenInput<'_> {
    fn read(&mut self, block: &mut Block, size: BlockSize) -> Result<Option<usize>> {
        /// Enough for a first guess at the rows, and for a sample of each block.
        const SAMPLE_BYTES: usize = 4096;
        block.layout = Some(self.layout.clone());
        block.first_place = self.first_place.take();
        match &mut self.stream {
            Stream::Text(cutter, charset) => {
                #[cfg(feature = "arrow")]
                block.batch.take();
                let wanted = self
                    .plus_per_row
                    .map_or(SAMPLE_BYTES.min(size.output_bytes), |plus| size.input_bytes(plus));
                block.fault = match cutter.cut(&mut block.text, wanted)? {
                    Cut::End => return Ok(None),
                    Cut::Rows => None,
                    Cut::Overlong(error) => Some(error),
                };
                charset.settle(&block.text);
                block.charset = *charset;
                let sample = &block.text[..block.text.len().min(SAMPLE_BYTES / 2)];
                let plus = memchr::memchr_iter(self.layout.symbols.plus, sample).count();
                self.plus_per_row = Some(plus / count_lines(sample).max(1) as usize);
                // A block that is as large as it was meant to be is no reason to wait.
                Ok(Some(block.text.len().saturating_sub(wanted)))
            }
            #[cfg(feature = "arrow")]
            Stream::Table(batches) => {
                block.text.clear();
                block.batch = batches.next(&self.layout, size)?;
                Ok(block.batch.as_ref().map(|_| 0))
            }
        }
    }
}
