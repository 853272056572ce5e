//! Turns one part of a block into batches with clean boards, whatever its format.

use std::sync::Arc;

use crate::base::{Error, Result};
use crate::batch::{BadRow, Batch, FieldKind, RowPosition, Span};
use crate::formats::binding::{Binding, Purpose, SlotSource};
use crate::formats::reading::{Passed, RowDecoder};
use crate::game::{MAX_BOARD_CELLS, clean, resembles_board};

pub(crate) struct Decoder {
    binding: Arc<Binding>,
    rows: Box<dyn RowDecoder>,
    /// The length of the block's own text. A batch appends its rewritten fields behind that.
    text_len: usize,
    column_count: usize,
}

impl Decoder {
    pub(crate) fn new(binding: Arc<Binding>, rows: Box<dyn RowDecoder>, batch: &mut Batch) -> Self {
        let dialect = binding.layout.dialect();
        batch.columns = binding.batch_columns();
        batch.has_decimal_comma = dialect.is_some_and(|dialect| dialect.delimiter == b';');
        #[cfg(feature = "arrow")]
        batch.arrays.clear();
        let own_columns = dialect.map_or(0, |_| binding.layout.names.len());
        let column_count = batch.columns.iter().fold(own_columns, |count, &at| count.max(at + 1));
        Self { binding, rows, text_len: batch.text.len(), column_count }
    }

    /// Fills the batch with the next rows, their masks included. Returns false at the end.
    pub(crate) fn next(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.text.truncate(self.text_len);
        batch.text.pad();
        batch.begin(self.column_count);
        if !self.rows.fill(&self.binding, batch)? {
            return Ok(false);
        }
        self.fill_constants(batch);
        self.check_rivals(batch);
        if !batch.load_masks() {
            self.clean_boards(batch)?;
        }
        self.convert_types(batch);
        Ok(true)
    }

    fn fill_constants(&self, batch: &mut Batch) {
        for (slot, source) in self.binding.sources.iter().enumerate() {
            if let SlotSource::Constant(value) = source {
                let span = value.as_ref().map_or(Span::NULL, |text| {
                    Span::appended(&mut batch.text, text.as_bytes(), FieldKind::Text)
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
            let fields = batch.fields(slot);
            let has_board = |&row: &usize| {
                let field = fields.field(row);
                !field.is_empty() && resembles_board(&String::from_utf8_lossy(field), batch.symbols)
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
            let field = batch.column_mut(column)[row].of(&batch.text);
            if field.len() <= MAX_BOARD_CELLS && batch.symbols.spell(field) {
                continue;
            }
            let Err(error) = clean(field, batch.symbols, &mut board) else {
                batch.column_mut(column)[row] =
                    Span::appended(&mut batch.text, &board, FieldKind::Text);
                batch.verbatim = None;
                continue;
            };
            let is_header = !name.is_empty()
                && field.strip_prefix("\u{feff}".as_bytes()).unwrap_or(field) == name.as_bytes();
            let position = batch.positions[row];
            *keeps = false;
            if self.rows.passes_over(batch, row) {
                continue;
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
            self.rows.boards_were_cleaned(batch, &keeps)?;
        }
        batch.retain(&keeps);
        Ok(())
    }

    fn convert_types(&self, batch: &mut Batch) {
        for (index, slot) in self.binding.selection.slots.iter().enumerate() {
            let Some(field_type) = slot.field_type else { continue };
            let misfits = field_type.convert(batch, batch.columns[index]);
            batch.reject(misfits, &slot.path.to_string());
        }
    }

    /// A bad row as the input has it. A table's row is given as JSON.
    pub(crate) fn row_text(&mut self, batch: &Batch, position: RowPosition) -> String {
        self.rows.row_text(batch, position)
    }

    pub(crate) fn passed(&self) -> Passed {
        self.rows.passed()
    }
}
