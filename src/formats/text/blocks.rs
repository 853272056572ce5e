//! The block source and the block decoder for any text format that has a `TextParser`.

use std::ops::Range;
use std::sync::Arc;

use super::charset::Charset;
use super::chunker::{ChunkEnd, Chunker, SAMPLE_BYTES};
use super::cursor::TextCursor;
use super::lines::{count_line_ends, count_lines};
use super::prefix::PrefixReader;
use super::row_boundary::{ChunkChain, LinkedChunk};
use crate::base::{Buffer, Error, Location, Result};
use crate::batch::{Batch, RowPosition};
use crate::formats::binding::Binding;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, TopRows};
use crate::formats::reading::{
    BlockDecoder, BlockSize, BlockSource, DecodeProgress, InputStart, UndecodedRows,
};
use crate::storage::BytesRead;

/// What a text format adds to the shared source and decoder.
pub(crate) trait TextParser: Clone + Send + 'static {
    /// The end of the last whole row of `text`, which begins with a row.
    fn last_row_end(&self, text: &[u8]) -> Option<usize>;

    /// Adds rows to a batch, from the cursor on.
    fn fill(&mut self, cursor: &mut TextCursor, binding: &Binding, batch: &mut Batch);

    /// The row that `text` begins with, and whether it is empty.
    fn first_row<'t>(&mut self, text: &'t [u8]) -> (&'t [u8], bool);
}

pub(crate) struct TextBlockSource<'a, P> {
    chunker: Chunker<'a>,
    chain: ChunkChain,
    charset: Charset,
    /// `None` if the input holds only empty lines.
    content: Option<(Arc<Layout>, P)>,
    /// The lines above the first row, including those that `skip_rows` skipped.
    top: TopRows,
    pub(crate) first_location: Location,
    plus: u8,
    /// The mean number of `+` in the latest rows, which tells how much output a row gives.
    plus_per_row: usize,
    bytes_read: BytesRead,
}

impl<'a, P: TextParser> TextBlockSource<'a, P> {
    /// Continues from the first row, given what a format has `found` in the prefix.
    pub(crate) fn new(
        mut reader: PrefixReader<'a>,
        found: Result<Option<(Arc<Layout>, P)>>,
        options: &InputOptions,
    ) -> Result<Self> {
        // If damage cut the sample short before any board, the damage is the error to report.
        let has_boards = matches!(&found, Ok(Some((layout, _))) if layout.has_boards);
        if let Some(damage) = reader.failure.take_if(|_| !has_boards) {
            return Err(damage);
        }
        let content = found?;
        let mut top = match &content {
            Some((layout, _)) => layout.top,
            None if reader.rest.is_some() => {
                return Err(
                    Error::data("the first megabytes are all blank").help("pass `skip_rows`")
                );
            }
            None => {
                let lines = count_lines(&reader.prefix);
                TopRows { lines, header_line: None, skipped: lines }
            }
        };
        reader.skip_lines(top.lines);
        top.lines += reader.skipped;
        top.skipped += reader.skipped;
        let plus = options.symbols.plus;
        Ok(Self {
            plus_per_row: plus_per_row(&reader.prefix, plus),
            chunker: reader.take_chunker(),
            chain: ChunkChain::default(),
            charset: reader.charset,
            content,
            top,
            first_location: Location::Line(top.lines + 1),
            plus,
            bytes_read: reader.bytes_read,
        })
    }
}

/// The mean number of `+` in the first rows of `text`.
fn plus_per_row(text: &[u8], plus: u8) -> usize {
    let sample = &text[..text.len().min(SAMPLE_BYTES)];
    memchr::memchr_iter(plus, sample).count() / count_line_ends(sample).max(1) as usize
}

impl<P: TextParser> BlockSource for TextBlockSource<'_, P> {
    fn start(&self) -> InputStart {
        let layout = self.content.as_ref().map(|(layout, _)| layout.clone());
        InputStart { layout, top: self.top, first_location: self.first_location }
    }

    fn read(
        &mut self,
        _: &Binding,
        text: &mut Buffer,
        size: BlockSize,
        output_left: usize,
    ) -> Result<Option<UndecodedRows>> {
        let Some((_, parser)) = &self.content else { return Ok(None) };
        let growth = size.growth(self.plus_per_row);
        let count_plus = |sample: &[u8]| self.plus_per_row = plus_per_row(sample, self.plus);
        let Some(chunk) = self.chunker.cut(text, (output_left / growth).max(1), count_plus)? else {
            return Ok(None);
        };
        let len = chunk.range.len();
        let unread = chunk.unread.as_ref().map_or(0, |(gap, _)| gap.len());
        let (expected_output, read) = match chunk.end {
            ChunkEnd::Cut => (output_left, self.bytes_read.take((len - unread) as u64)),
            ChunkEnd::Input | ChunkEnd::Broken => (len * growth, self.bytes_read.take(u64::MAX)),
        };
        let decoder = TextBlockDecoder {
            parser: parser.clone(),
            chunk: Some(self.chain.link(chunk)),
            failure: None,
            range: 0..0,
            cursor: TextCursor::new(self.charset),
            overlong: None,
            padded_rows: 0,
        };
        let stored_bytes = read + unread as u64;
        Ok(Some(UndecodedRows { decoder: Box::new(decoder), stored_bytes, expected_output }))
    }
}

struct TextBlockDecoder<P> {
    parser: P,
    /// `None` once it is loaded.
    chunk: Option<LinkedChunk>,
    /// Why the chunk could not be loaded.
    failure: Option<Error>,
    /// The range of its rows in the text of the block.
    range: Range<usize>,
    cursor: TextCursor,
    /// The error for the row after the last, if that is too long to be cut out.
    overlong: Option<Error>,
    /// The padded rows of the earlier batches.
    padded_rows: u64,
}

impl<P: TextParser> BlockDecoder for TextBlockDecoder<P> {
    fn load(&mut self, text: &mut Buffer) {
        let Some(chunk) = self.chunk.take() else { return };
        match chunk.load(text, |text| self.parser.last_row_end(text)) {
            Ok(rows) => {
                (self.cursor.at, self.cursor.end) = (rows.range.start, rows.range.end);
                self.range = rows.range;
                self.overlong = rows.overlong;
            }
            Err(error) => self.failure = Some(error),
        }
    }

    fn fill(&mut self, binding: &Binding, batch: &mut Batch) -> Result<bool> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        self.padded_rows += self.cursor.short_rows.drain(..).count() as u64;
        if self.cursor.at == self.cursor.end {
            let Some(error) = self.overlong.take() else { return Ok(false) };
            self.cursor.give_up(self.cursor.position(), error, batch);
            return Ok(true);
        }
        if self.cursor.at == self.range.start {
            self.cursor.check_encoding_ahead(&batch.text);
        }
        self.parser.fill(&mut self.cursor, binding, batch);
        Ok(true)
    }

    fn skip_if_empty(&mut self, batch: &mut Batch, row: usize) -> bool {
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

    fn progress(&self) -> DecodeProgress {
        DecodeProgress {
            lines: self.cursor.line.into(),
            empty_rows: self.cursor.empty_rows,
            padded_rows: self.padded_rows + self.cursor.short_rows.len() as u64,
            share: (self.cursor.at - self.range.start) as f64 / self.range.len().max(1) as f64,
        }
    }
}
