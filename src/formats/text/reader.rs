//! Reads any text format that has a `RowParser`.

use std::ops::Range;
use std::sync::Arc;

use super::charset::Charset;
use super::cursor::TextCursor;
use super::cutter::{Cutter, Cutting};
use super::head::HeadReader;
use super::lines::{count_line_ends, count_lines};
use crate::base::{Buffer, Error, Place, Result};
use crate::batch::{Batch, RowPosition};
use crate::formats::binding::Binding;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, TopRows};
use crate::formats::reading::{BlockSize, InputStart, Passed, RawRows, RowDecoder, TableReader};
use crate::storage::BytesRead;

/// What a text format adds to the shared reader.
pub(crate) trait RowParser: Clone + Send + 'static {
    /// The end of the last whole row of `text`, which begins with a row.
    fn last_row_end(&self, text: &[u8]) -> Option<usize>;

    /// Adds rows to a batch, from the cursor on.
    fn fill(&mut self, cursor: &mut TextCursor, binding: &Binding, batch: &mut Batch);

    /// The row that `text` begins with, and whether it is empty.
    fn first_row<'t>(&mut self, text: &'t [u8]) -> (&'t [u8], bool);
}

pub(crate) struct TextReader<'a, P> {
    cutter: Cutter<'a>,
    charset: Charset,
    /// `None` if the input holds only empty lines.
    content: Option<(Arc<Layout>, P)>,
    /// The lines above the first row, including those that `skip_rows` passed over.
    top: TopRows,
    pub(crate) first_place: Place,
    plus: u8,
    /// The mean number of `+` in the latest rows, which tells how much output a row gives.
    plus_per_row: usize,
    bytes_read: BytesRead,
}

impl<'a, P: RowParser> TextReader<'a, P> {
    /// Goes on from the first row, given what a format has `found` in the head.
    pub(crate) fn new(
        mut head: HeadReader<'a>,
        found: Result<Option<(Arc<Layout>, P)>>,
        options: &InputOptions,
    ) -> Result<Self> {
        // If damage cut the sample short before any board, the damage is the error to report.
        let has_boards = matches!(&found, Ok(Some((layout, _))) if layout.has_boards);
        if let Some(damage) = head.failure.take_if(|_| !has_boards) {
            return Err(damage);
        }
        let content = found?;
        let mut top = match &content {
            Some((layout, _)) => layout.top,
            None if head.rest.is_some() => {
                return Err(
                    Error::data("the first megabytes are all blank").help("pass `skip_rows`")
                );
            }
            None => {
                let lines = count_lines(&head.head);
                TopRows { lines, header_line: None, skipped: lines }
            }
        };
        head.skip_lines(top.lines);
        top.lines += head.skipped;
        top.skipped += head.skipped;
        let plus = options.symbols.plus;
        Ok(Self {
            plus_per_row: plus_per_row(&head.head, plus),
            cutter: Cutter::new(head.take_bytes()),
            charset: head.charset,
            content,
            top,
            first_place: Place::Line(top.lines + 1),
            plus,
            bytes_read: head.bytes_read,
        })
    }
}

/// The mean number of `+` in the first rows of `text`.
fn plus_per_row(text: &[u8], plus: u8) -> usize {
    let sample = &text[..text.len().min(2048)];
    memchr::memchr_iter(plus, sample).count() / count_line_ends(sample).max(1) as usize
}

impl<P: RowParser> TableReader for TextReader<'_, P> {
    fn start(&self) -> InputStart {
        let layout = self.content.as_ref().map(|(layout, _)| layout.clone());
        InputStart { layout, top: self.top, first_place: self.first_place }
    }

    fn read(
        &mut self,
        _: &Binding,
        text: &mut Buffer,
        size: BlockSize,
        room: usize,
    ) -> Result<Option<RawRows>> {
        let Some((_, parser)) = &self.content else { return Ok(None) };
        let (first, growth) = (text.len(), size.growth(self.plus_per_row));
        let cut =
            self.cutter.cut(text, (room / growth).max(1), |text| parser.last_row_end(text))?;
        let added = text.len() - first;
        self.plus_per_row = plus_per_row(&text[first..], self.plus);
        let (expected_output, stored_bytes, overlong) = match cut {
            Cutting::Rows => (room, self.bytes_read.take(added as u64), None),
            Cutting::LastRows => (added * growth, self.bytes_read.take(u64::MAX), None),
            Cutting::Overlong(error) => (room, 0, Some(error)),
            Cutting::Ended => return Ok(None),
        };
        let decoder = TextDecoder {
            parser: parser.clone(),
            stretch: first..text.len(),
            cursor: TextCursor::new(first..text.len(), self.charset),
            overlong,
            padded_rows: 0,
        };
        Ok(Some(RawRows { decoder: Box::new(decoder), stored_bytes, expected_output }))
    }
}

struct TextDecoder<P> {
    parser: P,
    /// Where its rows stand in the text of the block.
    stretch: Range<usize>,
    cursor: TextCursor,
    /// Stands in for a row that is too long to be cut out.
    overlong: Option<Error>,
    /// Those of the batches before the one at hand.
    padded_rows: u64,
}

impl<P: RowParser> RowDecoder for TextDecoder<P> {
    fn fill(&mut self, binding: &Binding, batch: &mut Batch) -> Result<bool> {
        self.padded_rows += self.cursor.short_rows.drain(..).count() as u64;
        if let Some(error) = self.overlong.take() {
            self.cursor.give_up(RowPosition::default(), error, batch);
            return Ok(true);
        } else if self.cursor.at == self.cursor.end {
            return Ok(false);
        } else if self.cursor.at == self.stretch.start {
            self.cursor.check_encoding_ahead(&batch.text);
        }
        self.parser.fill(&mut self.cursor, binding, batch);
        Ok(true)
    }

    fn passes_over(&mut self, batch: &mut Batch, row: usize) -> bool {
        self.cursor.short_rows.retain(|&short| short != row);
        let text = &batch.text[batch.positions[row].start as usize..self.cursor.end];
        let (_, is_empty) = self.parser.first_row(text);
        self.cursor.empty_rows += u64::from(is_empty);
        is_empty
    }

    fn row_text(&mut self, batch: &Batch, position: RowPosition) -> String {
        let (row, _) = self.parser.first_row(&batch.text[position.start as usize..self.cursor.end]);
        String::from_utf8_lossy(row).trim_end_matches(['\n', '\r']).into()
    }

    fn passed(&self) -> Passed {
        Passed {
            lines: self.cursor.line.into(),
            empty_rows: self.cursor.empty_rows,
            padded_rows: self.padded_rows + self.cursor.short_rows.len() as u64,
            share: (self.cursor.at - self.stretch.start) as f64 / self.stretch.len().max(1) as f64,
        }
    }
}
