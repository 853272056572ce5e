//! Parquet files as a stream of Arrow batches.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};

use super::damage::guarded;
use super::group_tasks::Projection;
use super::input_types::faithful_types;
use crate::base::Result;
use crate::formats::arrow::batches::{ArrowInput, BatchSource, BatchStream, SAMPLE_ROWS};
use crate::formats::arrow::decode_queue::{BatchPosition, DecodeQueue};
use crate::formats::arrow::joined::refuse_joined;
use crate::formats::arrow::old_calendar::OldCalendar;
use crate::storage::{OpenedInput, SharedFile};

struct ParquetFile {
    file: SharedFile,
    metadata: ArrowReaderMetadata,
    queue: Arc<DecodeQueue>,
}

pub(crate) fn open(opened: OpenedInput) -> Result<ArrowInput> {
    let file = opened.into_seekable()?;
    let size = file.len;
    let footer = Arc::new(guarded(|| ParquetMetaDataReader::new().parse_and_finish(&*file.file))?);
    refuse_joined(&file.file, end_of_contents(&footer), b"PAR1")?;
    let (metadata, unreadable) = faithful_types(&file.file, &footer)?;
    let has_rows = footer.row_groups().iter().any(|group| group.num_rows() > 0);
    let (schema, queue) = (metadata.schema().clone(), Arc::<DecodeQueue>::default());
    let file = ParquetFile { file, metadata, queue: queue.clone() };
    let mut batches = ArrowInput::new(schema, "Parquet", has_rows, Box::new(file));
    batches.queue = Some(queue);
    batches.unreadable = unreadable;
    let notes = footer.file_metadata().key_value_metadata().map_or(&[][..], |notes| notes);
    batches.old_calendar = OldCalendar::of(|key| {
        let note = notes.iter().find(|note| note.key == key)?;
        Some(note.value.as_deref().unwrap_or_default())
    });
    batches.stored_bytes_per_row = size as f64 / footer.file_metadata().num_rows().max(1) as f64;
    Ok(batches)
}

/// The end of the last column chunk or page index, both of which may hold any text.
fn end_of_contents(footer: &ParquetMetaData) -> u64 {
    let ends = |chunk: &ColumnChunkMetaData| {
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        let (index, index_len) = (chunk.column_index_offset(), chunk.column_index_length());
        [
            start.saturating_add(chunk.compressed_size()),
            index.unwrap_or(0).saturating_add(index_len.unwrap_or(0).into()),
        ]
    };
    let chunks = footer.row_groups().iter().flat_map(RowGroupMetaData::columns);
    chunks.flat_map(ends).fold(0, i64::max) as u64
}

impl ParquetFile {
    /// The number and the rows of each row group that is not empty.
    fn filled_groups(&self) -> impl Iterator<Item = (usize, usize)> {
        let is_filled = |group: &RowGroupMetaData| {
            group.num_rows() != 0 || group.columns().iter().any(|chunk| chunk.num_values() != 0)
        };
        let groups = self.metadata.metadata().row_groups().iter().enumerate();
        groups
            .filter(move |(_, group)| is_filled(group))
            .map(|(index, group)| (index, group.num_rows() as usize))
    }
}

impl BatchSource for ParquetFile {
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>> {
        let Some((group, _)) = self.filled_groups().next() else { return Ok(None) };
        let projection = Projection::new(&self.file, &self.metadata, &[column])?;
        let mut first = projection.slices(group)?.swap_remove(0);
        first.batch_rows = first.batch_rows.min(SAMPLE_ROWS);
        Ok(first.decode_next()?.columns().first().cloned())
    }

    fn read(&mut self, columns: &[usize]) -> Result<BatchStream> {
        let projection = Projection::new(&self.file, &self.metadata, columns)?;
        for (group, _) in self.filled_groups() {
            projection.add_group(group, &self.queue);
        }
        let mut rows = JoinedColumns {
            queue: self.queue.clone(),
            schema: guarded(|| self.metadata.schema().project(columns))?.into(),
            groups: self.filled_groups().collect(),
            row: 0,
            decoded: vec![None; projection.column_sets.len()],
        };
        Ok(Box::new(std::iter::from_fn(move || rows.next().transpose())))
    }
}

/// Puts columns that were decoded separately together again. Their batches end at different rows.
struct JoinedColumns {
    queue: Arc<DecodeQueue>,
    schema: SchemaRef,
    /// The number and the rows of each row group that is left.
    groups: VecDeque<(usize, usize)>,
    /// The next row of the first of them.
    row: usize,
    /// For each column set, the rows from there on that have been taken from the queue.
    decoded: Vec<Option<RecordBatch>>,
}

impl JoinedColumns {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        let Some(&(group, group_rows)) = self.groups.front() else { return Ok(None) };
        let mut batches = Vec::new();
        for (column_set, decoded) in self.decoded.iter_mut().enumerate() {
            batches.push(match decoded.take() {
                Some(batch) => batch,
                None => self.queue.take(BatchPosition { group, row: self.row, column_set })?,
            });
        }
        let rows = batches.iter().map(RecordBatch::num_rows).min().unwrap_or(group_rows);
        let mut columns = Vec::new();
        for (batch, decoded) in batches.iter().zip(&mut self.decoded) {
            columns.extend(batch.columns().iter().map(|column| column.slice(0, rows)));
            let rows_left = batch.num_rows() - rows;
            *decoded = (rows_left > 0).then(|| batch.slice(rows, rows_left));
        }
        self.row += rows;
        if self.row == group_rows {
            self.groups.pop_front();
            self.row = 0;
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        guarded(|| RecordBatch::try_new_with_options(self.schema.clone(), columns, &options))
            .map(Some)
    }
}
