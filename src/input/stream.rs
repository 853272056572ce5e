//! One open input, of any format, as a stream of parts of blocks.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use super::binding::Binding;
use super::charset::Charset;
use super::cutter::Cut;
use super::layout::Layout;
use super::options::{Input, InputOptions};
#[cfg(feature = "arrow")]
use super::table::Batches;
use super::{opening, text};
use crate::base::{Buffer, Error, Place, Result, os};
use crate::batch::{Endings, Format};
use crate::run::Progress;

/// How large blocks are to be: so that each gives about the same amount of output.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockSize {
    pub(crate) output_bytes: usize,
    /// How many times a row's output holds its board, for every two `+` in it.
    pub(crate) boards_per_pair: usize,
}

impl BlockSize {
    /// The output for each byte of rows that hold about so many `+`.
    fn growth(self, plus_per_row: usize) -> usize {
        (2 + self.boards_per_pair * plus_per_row / 2).max(self.output_bytes >> 21)
    }
}

/// Some whole rows of one input.
pub(crate) struct Part {
    pub(crate) binding: Arc<Binding>,
    /// The place of the first row, in the first part of an input.
    pub(crate) first_place: Option<Place>,
    pub(super) rows: Rows,
}

pub(super) enum Rows {
    /// Their place in the block's text.
    Text(Range<usize>, Charset),
    /// Stands in for a row that could not even be cut out.
    Overlong(Error),
    #[cfg(feature = "arrow")]
    Table(arrow_array::RecordBatch),
}

enum Content<'a> {
    Text(Box<text::Text<'a>>),
    #[cfg(feature = "arrow")]
    Table(Batches),
}

pub(super) struct Stream<'a> {
    pub(super) layout: Layout,
    pub(super) has_rows: bool,
    pub(super) has_ended: bool,
    first_place: Option<Place>,
    content: Content<'a>,
}

impl<'a> Stream<'a> {
    /// Reads as far as it takes to know the columns. `None` if the input is empty.
    pub(super) fn open(
        input: Input<'a>,
        options: &InputOptions,
        progress: &Progress,
        notices: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let unopened = |error| Error::io("open it", error);
        let opened = match input {
            Input::Path(path) => opening::open_file(
                File::open(&path).map_err(unopened)?,
                Endings::of(&path),
                progress,
            )?,
            Input::Stdin => opening::open_file(
                os::duplicate(&std::io::stdin()).map_err(unopened)?,
                Endings::default(),
                progress,
            )?,
            Input::Reader(bytes) => {
                opening::open_stream(bytes, None, Endings::default(), progress)?
            }
            #[cfg(feature = "arrow")]
            Input::Arrow(reader) => {
                return Self::of_table(Batches::in_memory(reader)?, options, notices);
            }
        };
        let is_named_parquet = options.format.or(opened.endings.format()) == Some(Format::Parquet);
        if is_named_parquet || (opened.start.starts_with(b"PAR1") && opened.start.contains(&0x15)) {
            #[cfg(feature = "parquet")]
            return Self::of_table(
                super::table::parquet::open(opened, progress)?,
                options,
                notices,
            );
            #[cfg(not(feature = "parquet"))]
            return Err(crate::batch::built_without_parquet());
        }
        Ok(text::open(opened, options, notices)?.map(|text| Self {
            layout: text.found.layout.clone(),
            has_rows: text.found.has_rows,
            has_ended: false,
            first_place: Some(text.first_place),
            content: Content::Text(text.into()),
        }))
    }

    #[cfg(feature = "arrow")]
    fn of_table(
        batches: Batches,
        options: &InputOptions,
        notices: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let (layout, has_rows) = (batches.detect(options, notices)?, batches.has_rows);
        Ok(Some(Self {
            layout,
            has_rows,
            has_ended: false,
            first_place: Some(Place::Row(1)),
            content: Content::Table(batches),
        }))
    }

    /// Reads rows for about `room` bytes of output. Returns them with the output that they should give.
    pub(super) fn read(
        &mut self,
        binding: &Arc<Binding>,
        text: &mut Buffer,
        plus: u8,
        size: BlockSize,
        room: usize,
    ) -> Result<Option<(Part, usize)>> {
        let (rows, output) = match &mut self.content {
            Content::Text(input) => {
                let (first, growth) = (text.len(), size.growth(input.plus_per_row));
                let cut = input.cutter.cut(text, (room / growth).max(1))?;
                self.has_ended = !matches!(cut, Cut::Rows);
                input.charset.settle(&text[first..]);
                input.plus_per_row = text::plus_per_row(&text[first..], plus);
                let rows = Rows::Text(first..text.len(), input.charset.clone());
                match cut {
                    Cut::Rows => (rows, room),
                    Cut::LastRows => (rows, (text.len() - first) * growth),
                    Cut::Overlong(error) => (Rows::Overlong(error), room),
                }
            }
            #[cfg(feature = "arrow")]
            Content::Table(batches) => {
                let Some((batch, output)) =
                    batches.next(binding, room, |cells| size.growth(cells / 2))?
                else {
                    self.has_ended = true;
                    return Ok(None);
                };
                (Rows::Table(batch), output)
            }
        };
        Ok(Some((
            Part { binding: binding.clone(), first_place: self.first_place.take(), rows },
            output,
        )))
    }

    /// What is known only once all is read.
    pub(super) fn last_notice(&self) -> Option<String> {
        match &self.content {
            Content::Text(input) => input.charset.notice(),
            #[cfg(feature = "arrow")]
            Content::Table(_) => None,
        }
    }
}
