//! Turns one part of a block into batches with clean boards, whatever its format.

use std::sync::Arc;

use super::stream::{RawRows, RowsPart};
use super::{Binding, Purpose, SlotSource};
use crate::base::{Error, Result};
use crate::batch::{BadRow, Batch, CellKind, RowPosition, Span};
use crate::game::{MAX_BOARD_CELLS, clean, resembles_board};
use crate::input::Syntax;
use crate::input::delimited::DelimitedDecoder;
use crate::input::json::JsonDecoder;
#[cfg(feature = "arrow")]
use crate::input::table::TableDecoder;
use crate::input::text::cursor::TextCursor;
use crate::input::text::lines::line_at;

enum FormatDecoder {
    Delimited(DelimitedDecoder),
    Json(JsonDecoder),
    #[cfg(feature = "arrow")]
    Table(TableDecoder),
}

pub(crate) struct Decoder {
    binding: Arc<Binding>,
    format: FormatDecoder,
    /// For a table, only its `line` is used, and counts rows.
    cursor: TextCursor,
    start: usize,
    /// The length of the block's own text. A batch appends its rewritten cells behind that.
    text_len: usize,
    column_count: usize,
    overlong: Option<Error>,
    pub(crate) padded_rows: u64,
}

impl Decoder {
    pub(crate) fn new(part: RowsPart, batch: &mut Batch) -> Result<Self> {
        let binding = part.binding;
        let mut format = match binding.layout.syntax {
            Syntax::Delimited { dialect, width, .. } => {
                let board = binding.layout.board.column;
                FormatDecoder::Delimited(DelimitedDecoder::new(dialect, width, board))
            }
            _ => FormatDecoder::Json(JsonDecoder::default()),
        };
        let (mut cursor, mut overlong) = (TextCursor::default(), None);
        match (part.rows, &mut format) {
            (RawRows::Text(range, charset), _) => {
                cursor = TextCursor::new(&batch.text, range, charset)
            }
            (RawRows::Overlong(error), _) => overlong = Some(error),
            #[cfg(feature = "arrow")]
            (RawRows::Table(rows), format) => {
                *format = FormatDecoder::Table(TableDecoder::new(rows, &binding)?)
            }
        }
        batch.columns = binding.batch_columns();
        batch.has_decimal_comma =
            binding.layout.dialect().is_some_and(|dialect| dialect.delimiter == b';');
        #[cfg(feature = "arrow")]
        batch.arrays.clear();
        let own_columns = binding.layout.dialect().map_or(0, |_| binding.layout.names.len());
        Ok(Self {
            column_count: batch.columns.iter().fold(own_columns, |count, &at| count.max(at + 1)),
            binding,
            format,
            start: cursor.at,
            cursor,
            text_len: batch.text.len(),
            overlong,
            padded_rows: 0,
        })
    }

    /// Fills the batch with the next rows, their masks included. Returns false at the end.
    pub(crate) fn next(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.text.truncate(self.text_len);
        batch.text.pad();
        batch.begin(self.column_count);
        let before = (self.cursor.at, self.cursor.line);
        if let Some(error) = self.overlong.take() {
            self.cursor.give_up(RowPosition::default(), error, batch);
        }
        self.cursor.short_rows.clear();
        match &mut self.format {
            FormatDecoder::Delimited(decoder) => decoder.fill(&mut self.cursor, batch),
            FormatDecoder::Json(decoder) => decoder.fill(&mut self.cursor, &self.binding, batch),
            #[cfg(feature = "arrow")]
            FormatDecoder::Table(decoder) => {
                decoder.fill(&mut self.cursor.line, &self.binding, batch)?
            }
        }
        self.fill_constants(batch);
        self.check_rivals(batch);
        if !batch.load_masks() {
            self.clean_boards(batch)?;
        }
        self.padded_rows += self.cursor.short_rows.len() as u64;
        self.convert_types(batch);
        Ok(before != (self.cursor.at, self.cursor.line) || !batch.bad_rows.is_empty())
    }

    fn fill_constants(&self, batch: &mut Batch) {
        for (slot, source) in self.binding.sources.iter().enumerate() {
            if let SlotSource::Constant(value) = source {
                let span = value.as_ref().map_or(Span::NULL, |text| {
                    Span::appended(&mut batch.text, text.as_bytes(), CellKind::Text)
                });
                batch.column_mut(batch.columns[slot]).fill(span);
                batch.is_plain = false;
            }
        }
    }

    /// Ends the job at the first board in a column that was guessed to hold none.
    fn check_rivals(&self, batch: &mut Batch) {
        let slots = self.binding.selection.slots.iter().enumerate();
        for (slot, rival) in slots.filter(|(_, slot)| slot.purpose == Purpose::Rival) {
            let cells = batch.cells(slot);
            let has_board = |&row: &usize| {
                let cell = cells.cell(row);
                !cell.is_empty() && resembles_board(&String::from_utf8_lossy(cell), batch.symbols)
            };
            if let Some(row) = (0..batch.rows).find(has_board) {
                let error = self.binding.wrong_guess(&rival.path.column);
                batch.bad_rows.push(BadRow::ending_job(batch.positions[row], error));
                batch.rows = row;
            }
        }
    }

    #[cold]
    fn clean_boards(&mut self, batch: &mut Batch) -> Result<()> {
        let (name, column) = (self.binding.board_name(), batch.columns[Batch::BOARD]);
        let mut keeps = vec![true; batch.rows];
        let mut board = Vec::new();
        let text_len = batch.text.len();
        for (row, keeps) in keeps.iter_mut().enumerate() {
            let cell = batch.column_mut(column)[row].of(&batch.text);
            if cell.len() <= MAX_BOARD_CELLS && batch.symbols.spell(cell) {
                continue;
            }
            let Err(error) = clean(cell, batch.symbols, &mut board) else {
                batch.column_mut(column)[row] =
                    Span::appended(&mut batch.text, &board, CellKind::Text);
                batch.verbatim = None;
                continue;
            };
            let is_header = !name.is_empty()
                && cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell) == name.as_bytes();
            let position = batch.positions[row];
            *keeps = false;
            self.cursor.short_rows.retain(|&short| short != row);
            if let FormatDecoder::Delimited(decoder) = &mut self.format
                && decoder.is_blank(&batch.text[position.start as usize..self.cursor.end])
            {
                self.cursor.empty_rows += 1;
            } else if is_header {
                let error =
                    Error::data("the header stands here again, as in files that were joined")
                        .help("give the files as separate inputs");
                batch.bad_rows.push(BadRow::new(position, error));
            } else {
                batch.bad_rows.push(BadRow::new(position, error.in_column(&name)));
            }
        }
        if batch.text.len() > text_len {
            #[cfg(feature = "arrow")]
            crate::input::table::retype_boards(batch, &keeps)?;
        }
        batch.retain(&keeps);
        Ok(())
    }

    fn convert_types(&self, batch: &mut Batch) {
        for (index, slot) in self.binding.selection.slots.iter().enumerate() {
            let Some(cell_type) = slot.cell_type else { continue };
            let misfits = cell_type.convert(batch, batch.columns[index]);
            batch.reject(misfits, &slot.path.to_string());
        }
    }

    /// A bad row as the input has it. A table's row is given as JSON.
    pub(crate) fn row_text(&mut self, batch: &Batch, position: RowPosition) -> String {
        let rest = || &batch.text[position.start as usize..self.cursor.end];
        let text = match &mut self.format {
            FormatDecoder::Delimited(decoder) => decoder.first_row(rest()),
            FormatDecoder::Json(_) => line_at(rest(), 0).0,
            #[cfg(feature = "arrow")]
            FormatDecoder::Table(decoder) => return decoder.row_as_json(position.offset as usize),
        };
        String::from_utf8_lossy(text).trim_end_matches(['\n', '\r']).into()
    }

    /// The lines of a text, or the rows of a table, that have been decoded.
    pub(crate) fn lines_passed(&self) -> u64 {
        self.cursor.line.into()
    }

    pub(crate) fn empty_rows(&self) -> u64 {
        self.cursor.empty_rows
    }

    /// The share of the part that has been decoded, from 0 to 1.
    pub(crate) fn share_done(&self) -> f64 {
        let (done, all) = match &self.format {
            #[cfg(feature = "arrow")]
            FormatDecoder::Table(decoder) => (self.cursor.line as usize, decoder.row_count()),
            _ => (self.cursor.at - self.start, self.cursor.end - self.start),
        };
        done as f64 / all.max(1) as f64
    }
}
