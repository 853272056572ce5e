//! Turns one segment of a block into batches with clean boards, whatever its format.

use std::collections::VecDeque;
use std::sync::Arc;

use super::buffered_batch::BufferedBatch;
use crate::base::{Buffer, Result};
use crate::batch::{BadRow, Batch, FieldKind, RowPosition, Severity, Span};
use crate::formats::binding::{Binding, Purpose, SlotSource};
use crate::formats::csv::later_header;
use crate::formats::csv::record::RecordParser;
use crate::formats::reading::{BlockDecoder, DecodeProgress};
use crate::game::{MAX_BOARD_CELLS, clean, resembles_board};
use crate::pipeline::output::row_counts::RowCounts;

pub(crate) struct SegmentBatches {
    binding: Arc<Binding>,
    rows: Box<dyn BlockDecoder>,
    /// The length of the block's own text. A batch appends its rewritten fields after that.
    text_len: usize,
    column_count: usize,
    /// The batches that `decode_all` has decoded, and the error that ended them, if any.
    buffered: VecDeque<Result<BufferedBatch>>,
}

impl SegmentBatches {
    pub(crate) fn new(binding: Arc<Binding>, rows: Box<dyn BlockDecoder>) -> Self {
        Self { binding, rows, text_len: 0, column_count: 0, buffered: VecDeque::new() }
    }

    /// As `BlockDecoder::load`.
    pub(crate) fn load(&mut self, text: &mut Buffer) {
        self.rows.load(text);
    }

    /// Gives the batch the columns of this segment.
    pub(crate) fn start(&mut self, batch: &mut Batch) {
        let Binding { layout, selection, .. } = &*self.binding;
        batch.columns = self.binding.batch_columns();
        batch.number_style = layout.number_style(selection.decimal_mark);
        #[cfg(feature = "arrow")]
        batch.arrays.clear();
        let own_columns = layout.dialect().map_or(0, |_| layout.names.len());
        self.column_count = batch.columns.iter().fold(own_columns, |count, &at| count.max(at + 1));
        self.text_len = batch.text.len();
    }

    /// Fills the batch with the next rows, their masks included. Returns false at the end. The rows
    /// that were left out of a buffered batch are added to `counts`.
    pub(crate) fn next(&mut self, batch: &mut Batch, counts: &mut RowCounts) -> Result<bool> {
        let Some(buffered) = self.buffered.pop_front().transpose()? else {
            return self.decode(batch);
        };
        counts.filtered += buffered.filtered;
        counts.duplicates += buffered.duplicates;
        self.empty(batch);
        buffered.put_into(batch);
        Ok(true)
    }

    /// Decodes all batches now, and buffers them for `next`. Each is first given to `examine`, with
    /// the share of the segment that is decoded. Returns false if `examine` did, or if the input is
    /// damaged.
    pub(crate) fn decode_all(
        &mut self,
        batch: &mut Batch,
        mut examine: impl FnMut(&mut Batch, f64, &mut BufferedBatch) -> Result<bool>,
    ) -> Result<bool> {
        self.start(batch);
        let mut reads_on = true;
        while reads_on {
            match self.decode(batch) {
                Ok(true) => {
                    let mut buffered = BufferedBatch::default();
                    reads_on = examine(batch, self.progress().share, &mut buffered)?;
                    buffered.take_from(batch, self.text_len);
                    self.buffered.push_back(Ok(buffered));
                }
                Ok(false) => break,
                Err(error) => {
                    self.buffered.push_back(Err(error));
                    batch.bad_rows.clear();
                    reads_on = false;
                }
            }
        }
        self.empty(batch);
        Ok(reads_on)
    }

    pub(crate) fn buffered_batches(&mut self) -> impl Iterator<Item = &mut BufferedBatch> {
        self.buffered.iter_mut().flatten()
    }

    fn empty(&self, batch: &mut Batch) {
        batch.text.truncate(self.text_len);
        batch.text.pad();
        batch.begin(self.column_count);
    }

    fn decode(&mut self, batch: &mut Batch) -> Result<bool> {
        self.empty(batch);
        if !self.rows.fill(&self.binding, batch)? {
            return Ok(false);
        }
        self.fill_constants(batch);
        self.check_candidates(batch);
        if !batch.load_masks() {
            self.clean_boards(batch)?;
        }
        if !batch.bad_rows.is_empty() {
            self.recognise_headers(batch);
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
    fn check_candidates(&self, batch: &mut Batch) {
        let slots = self.binding.selection.slots.iter().enumerate();
        for (slot, candidate) in slots.filter(|(_, slot)| slot.purpose == Purpose::Candidate) {
            let fields = batch.fields(slot);
            let has_board = |&row: &usize| {
                let field = fields.field(row);
                !field.is_empty() && resembles_board(&String::from_utf8_lossy(field), batch.symbols)
            };
            if let Some(row) = (0..batch.rows).find(has_board) {
                let error = self.binding.wrong_guess(&candidate.path.column);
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
            *keeps = false;
            if !self.rows.skip_if_empty(batch, row) {
                batch.bad_rows.push(BadRow::new(batch.positions[row], error.in_column(&name)));
            }
        }
        if batch.text.len() > text_len {
            self.rows.boards_were_cleaned(batch, &keeps)?;
        }
        batch.retain(&keeps);
        Ok(())
    }

    #[cold]
    fn recognise_headers(&mut self, batch: &mut Batch) {
        let layout = &self.binding.layout;
        let Some(dialect) = layout.dialect() else { return };
        // Building a parser takes far longer than parsing a row.
        let mut parser = RecordParser::new(dialect);
        let mut bad_rows = std::mem::take(&mut batch.bad_rows);
        for bad in bad_rows.iter_mut().filter(|bad| bad.severity == Severity::RowOnly) {
            let text = self.rows.row_text(batch, bad.position);
            later_header::recognise(bad, &text, layout, &mut parser);
        }
        batch.bad_rows = bad_rows;
    }

    fn convert_types(&self, batch: &mut Batch) {
        let mut converted = Vec::new();
        for (index, slot) in self.binding.selection.slots.iter().enumerate() {
            let Some(field_type) = slot.field_type else { continue };
            // In delimited text, the slots of one column share their fields.
            if converted.contains(&batch.columns[index]) {
                continue;
            }
            converted.push(batch.columns[index]);
            let mismatches = field_type.convert(batch, batch.columns[index]);
            batch.reject(mismatches, &slot.path.to_string());
        }
    }

    /// A bad row as the input has it. A table's row is given as JSON.
    pub(crate) fn row_text(&mut self, batch: &Batch, position: RowPosition) -> String {
        self.rows.row_text(batch, position)
    }

    pub(crate) fn progress(&self) -> DecodeProgress {
        self.rows.progress()
    }
}
