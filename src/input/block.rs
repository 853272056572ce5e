//! A block as a worker gets it, and the one way from any of its parts to batches with clean boards.

use std::sync::Arc;

use super::binding::{Binding, Origin as SlotOrigin};
use super::delimited::{DelimitedDecoder, TextCursor};
use super::dialect::line_at;
use super::jsonl::JsonDecoder;
use super::layout::Syntax;
use super::stream::{Part, Rows};
#[cfg(feature = "arrow")]
use super::table::TableDecoder;
use crate::base::{Error, Result};
use crate::batch::{Batch, CellKind, Origin, Span};
use crate::game::{MAX_BOARD_CELLS, clean};

#[derive(Default)]
pub(crate) struct Block {
    /// Its text holds that of all parts.
    pub(crate) batch: Batch,
    pub(crate) parts: Vec<Part>,
    /// Why nothing could be read after these parts.
    pub(crate) failure: Option<Error>,
}

impl Block {
    pub(super) fn clear(&mut self) {
        self.batch.text.clear();
        self.parts.clear();
    }
}

enum Format {
    Delimited(DelimitedDecoder),
    Json(JsonDecoder),
    #[cfg(feature = "arrow")]
    Table(TableDecoder),
}

pub(crate) struct Decoder {
    binding: Arc<Binding>,
    format: Format,
    cursor: TextCursor,
    /// The end of the block's own text, and the columns that a batch needs.
    text_len: usize,
    column_count: usize,
    overlong: Option<Error>,
    pub(crate) padded_rows: u64,
}

impl Decoder {
    pub(crate) fn new(part: Part, batch: &mut Batch) -> Result<Self> {
        let (binding, mut overlong, mut cursor) = (part.binding, None, TextCursor::default());
        #[cfg(feature = "arrow")]
        let mut table = None;
        match part.rows {
            Rows::Text(stretch, charset) => {
                cursor = TextCursor::new(&mut batch.text, stretch, charset)
            }
            Rows::Overlong(error) => overlong = Some(error),
            #[cfg(feature = "arrow")]
            Rows::Table(rows) => {
                table = Some(
                    TableDecoder::new(rows, &binding)
                        .map_err(|error| error.in_file(&binding.file))?,
                )
            }
        }
        let format = match binding.layout.syntax {
            Syntax::Delimited(dialect) => {
                Format::Delimited(DelimitedDecoder::new(dialect, &binding.layout))
            }
            Syntax::Json(_) => Format::Json(JsonDecoder::default()),
            #[cfg(feature = "arrow")]
            Syntax::Table(..) => Format::Table(table.expect("a table's part holds a batch")),
        };
        let column_count;
        (batch.columns, column_count) = binding.columns();
        #[cfg(feature = "arrow")]
        batch.arrays.clear();
        Ok(Self {
            binding,
            format,
            cursor,
            text_len: batch.text.len(),
            column_count,
            overlong,
            padded_rows: 0,
        })
    }

    /// Fills the batch with the next rows, its masks included. Returns false at the end.
    pub(crate) fn next(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.text.truncate(self.text_len);
        batch.text.pad();
        batch.begin(self.column_count);
        let before = (self.cursor.at, self.cursor.line);
        if let Some(error) = self.overlong.take() {
            self.cursor.lose(Origin::default(), error, batch);
        }
        self.cursor.short_rows.clear();
        match &mut self.format {
            Format::Delimited(decoder) => decoder.fill(&mut self.cursor, batch),
            Format::Json(decoder) => decoder.fill(&mut self.cursor, &self.binding, batch),
            #[cfg(feature = "arrow")]
            Format::Table(decoder) => decoder
                .fill(&mut self.cursor.line, &self.binding, batch)
                .map_err(|error| error.in_file(&self.binding.file))?,
        }
        for (slot, origin) in self.binding.origins.iter().enumerate() {
            if let SlotOrigin::Constant(value) = origin {
                let span = value.as_ref().map_or(Span::NULL, |text| {
                    Span::appended(&mut batch.text, text.as_bytes(), CellKind::Text)
                });
                batch.column_mut(batch.columns[slot]).fill(span);
                batch.is_plain = false;
            }
        }
        if !batch.load_masks() {
            self.clean_boards(batch)?;
        }
        self.padded_rows += self.cursor.short_rows.len() as u64;
        Ok(before != (self.cursor.at, self.cursor.line) || !batch.faults.is_empty())
    }

    #[cold]
    fn clean_boards(&mut self, batch: &mut Batch) -> Result<()> {
        let (name, column) = (self.binding.board_name(), batch.columns[Batch::BOARD]);
        let (mut keeps, mut board, mut is_changed) = (vec![true; batch.rows], Vec::new(), false);
        for (row, keeps) in keeps.iter_mut().enumerate() {
            let cell = batch.column_mut(column)[row].of(&batch.text);
            if cell.len() <= MAX_BOARD_CELLS && batch.symbols.spell(cell) {
                continue;
            }
            let Err(error) = clean(cell, batch.symbols, &mut board) else {
                batch.column_mut(column)[row] =
                    Span::appended(&mut batch.text, &board, CellKind::Text);
                (batch.verbatim, is_changed) = (None, true);
                continue;
            };
            let is_header = !name.is_empty()
                && cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell) == name.as_bytes();
            let origin = batch.origins[row];
            *keeps = false;
            self.cursor.short_rows.retain(|&short| short != row);
            if let Format::Delimited(decoder) = &mut self.format
                && decoder.is_blank(&batch.text[origin.start as usize..self.cursor.end])
            {
                self.cursor.empty_rows += 1;
            } else if is_header {
                let error =
                    Error::data("the header stands here again, as in files that were joined");
                batch.faults.push((origin, error.help("give the files as separate inputs")));
            } else {
                batch.faults.push((origin, error.in_column(&name)));
            }
        }
        #[cfg(feature = "arrow")]
        if is_changed {
            super::table::retype_boards(batch, &keeps)?;
        }
        let _ = is_changed;
        batch.retain(&keeps);
        Ok(())
    }

    /// A bad row as text, or `None` if it is unclear where it ends, so that no later row can be read.
    pub(crate) fn row_text(&mut self, batch: &Batch, origin: Origin) -> Option<String> {
        if self.cursor.lost_at == Some(origin.offset) {
            return None;
        }
        let rest = || &batch.text[origin.start as usize..self.cursor.end];
        let text = match &mut self.format {
            Format::Delimited(decoder) => decoder.first_row(rest()),
            Format::Json(_) => line_at(rest(), 0).0,
            #[cfg(feature = "arrow")]
            Format::Table(decoder) => return Some(decoder.row_as_json(origin.offset as usize)),
        };
        Some(String::from_utf8_lossy(text).trim_end_matches(['\n', '\r']).into())
    }

    /// The lines or rows passed so far, and the empty ones among them.
    pub(crate) fn passed(&self) -> (u64, u64) {
        (self.cursor.line.into(), self.cursor.empty_rows)
    }
}
