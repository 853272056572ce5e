//! A block of input as a worker gets it, and its rows.

use std::sync::Arc;

use super::charset::Charset;
use super::delimited::DelimitedRows;
use super::dialect::Record;
use super::jsonl;
use super::layout::{Layout, Syntax};
#[cfg(feature = "arrow")]
use super::table::TableRows;
use crate::buffer::Buffer;
use crate::error::{Error, Place, Result};
use crate::game::{Cells, clean};
use crate::record::{Batch, Boards, Row, Span};
use crate::simd::{Cpu, WINDOW};

/// How large blocks are to be: so that each gives about the same amount of output.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockSize {
    pub(crate) output_bytes: usize,
    /// Whether a row's output holds its board once for each move.
    pub(crate) repeats_boards: bool,
}

impl BlockSize {
    /// The input bytes for a block whose rows hold about `plus_per_row` plus signs.
    pub(super) fn input_bytes(self, plus_per_row: usize) -> usize {
        let growth = 2 + if self.repeats_boards { plus_per_row / 2 } else { 0 };
        (self.output_bytes / growth).clamp(1, 2 << 20)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(super) layout: Option<Arc<Layout>>,
    /// The place of the first row, in the first block of an input.
    pub(crate) first_place: Option<Place>,
    pub(super) text: Buffer,
    pub(super) charset: Charset,
    /// Stands in for a row that could not even be cut out.
    pub(super) fault: Option<Error>,
    #[cfg(feature = "arrow")]
    pub(crate) batch: Option<arrow_array::RecordBatch>,
    /// The batch as its cells are printed.
    #[cfg(feature = "arrow")]
    printable: Option<arrow_array::RecordBatch>,
    pub(super) scratch: Scratch,
}

/// Rows that gave no board or were not as the header has them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowCounts {
    pub(crate) empty: u64,
    pub(crate) padded: u64,
}

/// The memory that rows are put together in.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) record: Record,
    pub(super) spans: Vec<Span>,
    pub(super) board: Vec<u8>,
    pub(super) counts: RowCounts,
    pub(super) boards: Boards,
    pub(super) batch_spans: Vec<Span>,
}

pub(super) fn clean_row<'a>(
    layout: &Layout,
    text: &'a [u8],
    spans: &'a [Span],
    board: &'a mut Vec<u8>,
) -> Result<Row<'a>> {
    let cells = clean_board(layout, spans[layout.slots[layout.board]].of(text), board)?;
    Ok(Row::new(cells, text, spans))
}

pub(super) fn clean_board<'a>(
    layout: &Layout,
    cell: &[u8],
    board: &'a mut Vec<u8>,
) -> Result<Cells<'a>> {
    let name = &layout.names[layout.board];
    clean(cell, layout.symbols, board).map_err(|error| {
        match cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell) == name.as_bytes()
            && !name.is_empty()
        {
            true => Error::data("the header stands here again, as in files that were joined")
                .help("give the files as separate inputs"),
            false => error.in_column(name),
        }
    })?;
    let len = board.len();
    board.resize(len + WINDOW, 0);
    Ok(Cells::new(board, len, layout.symbols))
}

/// A place in a block of text. Lines count from 0 at the block's start.
pub(super) struct TextCursor<'a> {
    /// The text and a window of zeros.
    pub(super) padded: &'a [u8],
    pub(super) charset: Charset,
    /// False if rows need a closer look, as when not all of the text is UTF-8.
    pub(super) may_be_plain: bool,
    pub(super) at: usize,
    pub(super) line: u64,
    pub(super) row_start: usize,
    pub(super) row_line: u64,
    /// Whether the last row's fault makes it unclear where the next begins.
    pub(super) is_lost: bool,
}

impl<'a> TextCursor<'a> {
    pub(super) fn text(&self) -> &'a [u8] {
        &self.padded[..self.padded.len() - WINDOW]
    }

    /// Moves past a row of `lines` lines that ends at `end`, and returns it.
    pub(super) fn take_row(&mut self, end: usize, lines: u64) -> &'a [u8] {
        (self.row_start, self.row_line) = (self.at, self.line);
        (self.at, self.line) = (end, self.line + lines);
        &self.padded[self.row_start..end]
    }
}

enum Reader<'a> {
    Delimited(DelimitedRows<'a>),
    Jsonl(TextCursor<'a>),
    #[cfg(feature = "arrow")]
    Table(TableRows<'a>),
}

pub(crate) struct Rows<'a> {
    layout: &'a Layout,
    reader: Reader<'a>,
    scratch: &'a mut Scratch,
    fault: Option<Error>,
}

impl Block {
    /// The bytes of its text.
    pub(crate) fn size(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn layout(&self) -> &Arc<Layout> {
        self.layout.as_ref().expect("a block is filled before it is used")
    }

    /// `as_text` lists the columns of a table whose cells are needed as text.
    #[cfg_attr(not(feature = "arrow"), allow(unused_variables))]
    pub(crate) fn rows(&mut self, as_text: &[usize]) -> Result<Rows<'_>> {
        let layout = self.layout.as_ref().expect("a block is filled before it is used");
        self.scratch.spans.clear();
        self.scratch.spans.resize(layout.names.len(), Span::NULL);

        self.charset.convert(&mut self.text);
        let may_be_plain = self.charset == Charset::Undecided
            || encoding_rs::Encoding::utf8_valid_up_to(&self.text) == self.text.len();
        let (padded, charset, is_lost) = (self.text.padded(), self.charset, self.fault.is_some());
        let cursor = TextCursor {
            padded,
            charset,
            may_be_plain,
            at: 0,
            line: 0,
            row_start: 0,
            row_line: 0,
            is_lost,
        };
        let reader = match layout.syntax {
            Syntax::Delimited(dialect) => Reader::Delimited(DelimitedRows::new(cursor, dialect)),
            Syntax::Jsonl { .. } => Reader::Jsonl(cursor),
            #[cfg(feature = "arrow")]
            Syntax::Table(_) => {
                let batch = self.batch.as_ref().expect("a table's block holds a batch");
                let batch = self.printable.insert(super::table::in_utc(batch)?);
                Reader::Table(
                    TableRows::new(batch, layout, as_text)
                        .map_err(|error| error.in_file(&layout.file))?,
                )
            }
        };
        Ok(Rows { layout, reader, scratch: &mut self.scratch, fault: self.fault.take() })
    }
}

impl Rows<'_> {
    /// The next rows, for as long as they need no more than a look and their boards fit in a word.
    /// `next` goes on from there, and reads such rows alike.
    #[inline(always)]
    pub(crate) fn batch(&mut self, cpu: Cpu) -> Option<Batch<'_>> {
        let batch = match &mut self.reader {
            Reader::Delimited(rows) => rows.batch(cpu, self.layout, self.scratch),
            Reader::Jsonl(_) => return None,
            #[cfg(feature = "arrow")]
            Reader::Table(rows) => rows.batch(cpu, self.layout, &mut self.scratch.boards),
        };
        (batch.len() > 0).then_some(batch)
    }

    pub(crate) fn next(&mut self) -> Option<Result<Row<'_>>> {
        if let Some(fault) = self.fault.take() {
            return Some(Err(fault));
        }
        match &mut self.reader {
            Reader::Delimited(rows) => rows.next(self.layout, self.scratch),
            Reader::Jsonl(cursor) => jsonl::next_row(cursor, self.layout, self.scratch),
            #[cfg(feature = "arrow")]
            Reader::Table(rows) => rows.next(self.layout, self.scratch),
        }
    }

    /// Sends every row through the slow reader.
    #[cfg(any(test, fuzzing))]
    pub(super) fn distrust(&mut self) {
        if let Reader::Delimited(rows) = &mut self.reader {
            rows.cursor.may_be_plain = false;
        }
    }

    /// How many lines or rows into the block the row stands that `next` gave last.
    pub(crate) fn last_offset(&self) -> u64 {
        match &self.reader {
            Reader::Delimited(DelimitedRows { cursor, .. }) | Reader::Jsonl(cursor) => {
                cursor.row_line
            }
            #[cfg(feature = "arrow")]
            Reader::Table(rows) => rows.passed() as u64 - 1,
        }
    }

    /// Whether it is clear where that row ends, so that the rows after it can be read.
    pub(crate) fn is_on_track(&self) -> bool {
        !matches!(&self.reader, Reader::Delimited(DelimitedRows { cursor, .. }) | Reader::Jsonl(cursor) if cursor.is_lost)
    }

    /// That row as text.
    pub(crate) fn last_text(&self) -> String {
        match &self.reader {
            Reader::Delimited(DelimitedRows { cursor, .. }) | Reader::Jsonl(cursor) => {
                let text = String::from_utf8_lossy(&cursor.padded[cursor.row_start..cursor.at]);
                text.trim_end_matches(['\n', '\r']).into()
            }
            #[cfg(feature = "arrow")]
            Reader::Table(rows) => rows.last_as_json(),
        }
    }

    /// The lines or rows passed so far, and the counts since this was last asked.
    pub(crate) fn finish(&mut self) -> (u64, RowCounts) {
        let passed = match &self.reader {
            Reader::Delimited(DelimitedRows { cursor, .. }) | Reader::Jsonl(cursor) => cursor.line,
            #[cfg(feature = "arrow")]
            Reader::Table(rows) => rows.passed() as u64,
        };
        (passed, std::mem::take(&mut self.scratch.counts))
    }
}
