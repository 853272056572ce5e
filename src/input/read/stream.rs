//! One open input, of any format, as a stream of whole rows.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use super::{Binding, InputStart};
use crate::base::{Buffer, Error, Place, Result, os};
use crate::batch::{Endings, Format};
use crate::input::source::opening::{self, BytesRead, Opened};
#[cfg(feature = "arrow")]
use crate::input::table::Batches;
use crate::input::text::charset::Charset;
use crate::input::text::cutter::Cut;
use crate::input::text::head::{self, TextInput};
use crate::input::{Input, InputOptions, Layout};

/// Blocks are sized so that each gives about the same amount of output.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockSize {
    pub(crate) output_bytes: usize,
    /// How many copies of its board a row's output holds, for every two `+` on that board.
    pub(crate) boards_per_pair: usize,
    /// Whether a file may be decompressed ahead of the workers, on a thread of its own.
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(crate) reads_ahead: bool,
}

impl BlockSize {
    /// The bytes of output for each byte of input, if a row holds about `plus_per_row` times `+`.
    pub(in crate::input) fn growth(self, plus_per_row: usize) -> usize {
        (2 + self.boards_per_pair * plus_per_row / 2).max(self.output_bytes >> 21)
    }
}

/// Some whole rows of one input.
pub(crate) struct RowsPart {
    pub(crate) binding: Arc<Binding>,
    /// The bytes of the stored file that these rows stand for, which the progress bar counts.
    pub(crate) stored_bytes: u64,
    pub(super) expected_output: usize,
    pub(super) rows: RawRows,
}

pub(super) enum RawRows {
    /// A range of the block's text.
    Text(Range<usize>, Charset),
    /// Stands in for a row that is too long to be cut out.
    Overlong(Error),
    #[cfg(feature = "arrow")]
    Table(arrow_array::RecordBatch),
}

enum Content<'a> {
    Text(Box<TextInput<'a>>, BytesRead),
    #[cfg(feature = "arrow")]
    Table(Batches),
}

pub(super) struct Stream<'a> {
    /// `None` if the input is empty.
    pub(super) layout: Option<Arc<Layout>>,
    content: Content<'a>,
}

impl<'a> Stream<'a> {
    /// Reads as far as it takes to know the columns.
    pub(super) fn open(
        input: Input<'a>,
        options: &InputOptions,
        leader: Option<&Arc<Layout>>,
    ) -> Result<Self> {
        let unopened = |error| Error::io("open it", error);
        let opened = match input {
            Input::Path(path) => {
                opening::open_file(File::open(&path).map_err(unopened)?, Endings::of(&path))?
            }
            Input::Stdin => {
                let file = os::duplicate(&std::io::stdin()).map_err(unopened)?;
                opening::open_file(file, Endings::default())?
            }
            Input::Reader(bytes) => opening::open_stream(bytes, None, Endings::default())?,
            #[cfg(feature = "arrow")]
            Input::Arrow(reader) => {
                return Self::of_table(Batches::of_stream(reader, "Arrow")?, options, leader);
            }
        };
        if is_parquet(&opened, options) || is_arrow_ipc(&opened) {
            #[cfg(feature = "parquet")]
            return match is_parquet(&opened, options) {
                true => {
                    Self::of_table(crate::input::table::parquet::open(opened)?, options, leader)
                }
                false => Self::of_table(
                    crate::input::table::ipc::open(opened, options.raw_files)?,
                    options,
                    leader,
                ),
            };
            #[cfg(not(feature = "parquet"))]
            return Err(crate::batch::built_without_parquet());
        }
        let bytes_read = opened.bytes_read.clone();
        let text = head::open(opened, options, leader)?;
        Ok(Self { layout: text.layout.clone(), content: Content::Text(text.into(), bytes_read) })
    }

    #[cfg(feature = "arrow")]
    fn of_table(
        batches: Batches,
        options: &InputOptions,
        leader: Option<&Arc<Layout>>,
    ) -> Result<Self> {
        let layout = batches.detect(options, leader.map(Arc::as_ref))?;
        Ok(Self { layout: Some(layout.into()), content: Content::Table(batches) })
    }

    pub(super) fn start(&self) -> InputStart {
        let (top, first_place): (_, Place) = match &self.content {
            Content::Text(text, _) => (text.top, text.first_place),
            #[cfg(feature = "arrow")]
            Content::Table(_) => (Default::default(), Place::Row(1)),
        };
        InputStart { layout: self.layout.clone(), top, first_place }
    }

    /// Reads rows for about `room` bytes of output, or `None` at the end. Text is added to `text`.
    pub(super) fn read(
        &mut self,
        binding: &Arc<Binding>,
        text: &mut Buffer,
        plus: u8,
        size: BlockSize,
        room: usize,
    ) -> Result<Option<RowsPart>> {
        let binding = binding.clone();
        match &mut self.content {
            Content::Text(input, bytes_read) => {
                let (first, growth) = (text.len(), size.growth(input.plus_per_row));
                let cut = input.cutter.cut(text, (room / growth).max(1))?;
                let added = &text[first..];
                input.plus_per_row = head::plus_per_row(added, plus);
                let rows = RawRows::Text(first..text.len(), input.charset);
                let (rows, expected_output, stored_bytes) = match cut {
                    Cut::Rows => (rows, room, bytes_read.take(added.len() as u64)),
                    Cut::LastRows => (rows, added.len() * growth, bytes_read.take(u64::MAX)),
                    Cut::Overlong(error) => (RawRows::Overlong(error), room, 0),
                    Cut::Ended => return Ok(None),
                };
                Ok(Some(RowsPart { binding, stored_bytes, expected_output, rows }))
            }
            #[cfg(feature = "arrow")]
            Content::Table(batches) => {
                let slice = batches.next(&binding, room, size)?;
                Ok(slice.map(|(rows, expected_output)| {
                    let stored_bytes =
                        (batches.stored_bytes_per_row * rows.num_rows() as f64) as u64;
                    RowsPart { binding, stored_bytes, expected_output, rows: RawRows::Table(rows) }
                }))
            }
        }
    }
}

fn is_parquet(opened: &Opened, options: &InputOptions) -> bool {
    // 0x15 begins every page header, which tells the magic number from a column named PAR1.
    options.format.or(opened.endings.format()) == Some(Format::Parquet)
        || (opened.start.starts_with(b"PAR1") && opened.start.contains(&0x15))
}

/// The file form begins with a magic number, and the stream form with a continuation marker.
fn is_arrow_ipc(opened: &Opened) -> bool {
    ["arrow", "arrows", "feather"].contains(&&opened.endings.extension[..])
        || opened.start.starts_with(b"ARROW1\0\0")
        || opened.start.starts_with(&[0xff; 4])
}
