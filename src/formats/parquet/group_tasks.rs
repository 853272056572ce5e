//! Divides a row group into decoding tasks: by column, and within a plain column by page.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::DataType;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Type;
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};

use super::damage::{damaged, guarded};
use super::page_ranges::PageRange;
use crate::base::{Error, Result};
use crate::formats::arrow::decode_queue::{BatchPosition, DecodeQueue};
use crate::storage::SharedFile;

/// The decoded size that a batch aims at, with all its columns.
const BATCH_BYTES: usize = 1 << 20;
/// The size that a batch would have if every row repeated the longest entry of its dictionaries.
const WORST_BATCH_BYTES: usize = 4 << 20;
/// In a wider table, neighbouring columns are decoded together, or the tasks would be too small.
const MAX_COLUMN_SETS: usize = 64;

/// Some columns of a file, ready to be decoded.
pub(super) struct Projection {
    file: SharedFile,
    footer: Arc<ParquetMetaData>,
    pub(super) column_sets: Vec<ColumnSet>,
}

/// The columns that one task decodes.
pub(super) struct ColumnSet {
    levels: FieldLevels,
    /// Its leaf columns, as Parquet numbers them, in order.
    leaves: Vec<usize>,
    /// Whether it is one column whose pages can be decoded separately. The pages of a list may end
    /// within a row, and the batches of a categorical have to share one dictionary.
    splits_by_page: bool,
}

/// Some rows of a column set that decode without the rows before them. It gives several batches.
pub(super) struct ColumnSlice {
    projection: Arc<Projection>,
    /// The position of its next batch.
    position: BatchPosition,
    end_row: usize,
    pub(super) batch_rows: usize,
    /// One for each leaf of the column set.
    pages: Vec<PageRange>,
    /// It is made by the thread that decodes the first batch.
    reader: Option<ParquetRecordBatchReader>,
}

impl Projection {
    pub(super) fn new(
        file: &SharedFile,
        metadata: &ArrowReaderMetadata,
        columns: &[usize],
    ) -> Result<Arc<Self>> {
        let (schema, fields) = (metadata.parquet_schema(), metadata.schema().fields());
        let mut column_sets = Vec::new();
        for columns in columns.chunks(columns.len().div_ceil(MAX_COLUMN_SETS).max(1)) {
            let mask = ProjectionMask::roots(schema, columns.iter().copied());
            let leaves: Vec<_> =
                (0..schema.num_columns()).filter(|&leaf| mask.leaf_included(leaf)).collect();
            let data_type = fields[columns[0]].data_type();
            let splits_by_page = leaves.len() == 1
                && !data_type.is_nested()
                && !matches!(data_type, DataType::Dictionary(..));
            let levels = guarded(|| parquet_to_arrow_field_levels(schema, mask, Some(fields)))?;
            column_sets.push(ColumnSet { levels, leaves, splits_by_page });
        }
        Ok(Arc::new(Self { file: file.clone(), footer: metadata.metadata().clone(), column_sets }))
    }

    /// The slices of a row group. The first is that of its first rows and first columns.
    pub(super) fn slices(self: &Arc<Self>, group_index: usize) -> Result<Vec<ColumnSlice>> {
        let group = self.footer.row_group(group_index);
        let rows = usize::try_from(group.num_rows()).unwrap_or(0);
        if rows == 0 {
            return Err(wrong_row_count());
        }
        let mut row_size = RowSize::default();
        let mut pages_of_sets = Vec::new();
        for set in &self.column_sets {
            let mut pages = Vec::new();
            for chunk in set.leaves.iter().map(|&leaf| group.column(leaf)) {
                let all_pages = guarded(|| PageRange::of_chunk(&self.file, chunk))?;
                row_size.add(chunk, &all_pages, rows);
                pages.push(all_pages);
            }
            pages_of_sets.push(pages);
        }

        let mut slices = Vec::new();
        for (column_set, mut pages) in pages_of_sets.into_iter().enumerate() {
            let mut add_slice = |pages, rows: Range<usize>| {
                // Batches of equal size avoid a tiny one at the end of each slice.
                let batches = rows.len().div_ceil(row_size.rows_per_batch());
                slices.push(ColumnSlice {
                    projection: self.clone(),
                    position: BatchPosition { group: group_index, row: rows.start, column_set },
                    end_row: rows.end,
                    batch_rows: rows.len().div_ceil(batches),
                    pages,
                    reader: None,
                });
            };
            let set = &self.column_sets[column_set];
            if set.splits_by_page {
                let chunk = group.column(set.leaves[0]);
                for (range, rows) in pages.remove(0).split(&self.file, chunk, rows) {
                    add_slice(vec![range], rows);
                }
            } else {
                add_slice(pages, 0..rows);
            }
        }
        Ok(slices)
    }

    /// Adds the task for the first batch of a row group. That task adds the others.
    pub(super) fn add_group(self: &Arc<Self>, group: usize, queue: &DecodeQueue) {
        let projection = self.clone();
        queue.add(BatchPosition::start_of(group), BATCH_BYTES, move |queue| {
            let mut slices = projection.slices(group)?;
            let first = slices.remove(0);
            slices.into_iter().for_each(|slice| slice.add_to(queue));
            first.decode_and_go_on(queue)
        });
    }
}

/// The decoded bytes of a row, as far as a row group's metadata and dictionaries show them.
#[derive(Default)]
struct RowSize {
    mean: usize,
    /// If every value were the longest of its dictionary. Nothing shows how often that repeats.
    worst: usize,
}

impl RowSize {
    fn add(&mut self, chunk: &ColumnChunkMetaData, pages: &PageRange, rows: usize) {
        let unencoded_bytes = chunk.unencoded_byte_array_data_bytes().unwrap_or(0);
        let bytes = chunk.uncompressed_size().max(unencoded_bytes).max(0) as usize;
        self.mean = self.mean.saturating_add(bytes / rows);

        let longest_value = match (chunk.column_type(), &pages.dictionary) {
            (Type::BYTE_ARRAY, Some(dictionary)) => longest_entry(dictionary.buffer()),
            (Type::BYTE_ARRAY, None) => 0,
            _ => chunk.column_descr().type_length().max(8) as usize,
        };
        let values_per_row = (chunk.num_values().max(0) as usize).div_ceil(rows);
        self.worst = self.worst.saturating_add(values_per_row.saturating_mul(longest_value));
    }

    fn rows_per_batch(&self) -> usize {
        (BATCH_BYTES / self.mean.max(16)).min(WORST_BATCH_BYTES / self.worst.max(1)).max(1)
    }
}

/// Each entry of a dictionary of byte arrays is its length in four bytes, and then its bytes.
fn longest_entry(mut entries: &[u8]) -> usize {
    let mut longest = 0;
    while let Some((len, rest)) = entries.split_first_chunk() {
        let len = (u32::from_le_bytes(*len) as usize).min(rest.len());
        longest = longest.max(len);
        entries = &rest[len..];
    }
    longest
}

fn wrong_row_count() -> Error {
    damaged("a row group does not hold the rows that it states")
}

impl ColumnSlice {
    fn add_to(self, queue: &DecodeQueue) {
        let expected_bytes = BATCH_BYTES / self.projection.column_sets.len();
        queue.add(self.position, expected_bytes, |queue| self.decode_and_go_on(queue));
    }

    fn decode_and_go_on(mut self, queue: &DecodeQueue) -> Result<RecordBatch> {
        let batch = self.decode_next()?;
        if self.position.row < self.end_row {
            self.add_to(queue);
        }
        Ok(batch)
    }

    /// The next batch, which has at least one row.
    pub(super) fn decode_next(&mut self) -> Result<RecordBatch> {
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => guarded(|| {
                let levels = &self.column_set().levels;
                ParquetRecordBatchReader::try_new_with_row_groups(
                    levels,
                    self,
                    self.batch_rows,
                    None,
                )
            })?,
        };
        let mut next_batch = || guarded(|| reader.next().transpose());
        let batch =
            next_batch()?.filter(|batch| batch.num_rows() > 0).ok_or_else(wrong_row_count)?;
        self.position.row += batch.num_rows();
        let is_last = self.position.row >= self.end_row;
        if is_last && (self.position.row > self.end_row || next_batch()?.is_some()) {
            return Err(wrong_row_count());
        }
        self.reader = Some(reader);
        Ok(batch)
    }

    fn column_set(&self) -> &ColumnSet {
        &self.projection.column_sets[self.position.column_set]
    }

    fn group(&self) -> &RowGroupMetaData {
        self.projection.footer.row_group(self.position.group)
    }
}

/// To the library, a slice looks like a file with one row group.
impl RowGroups for ColumnSlice {
    fn num_rows(&self) -> usize {
        self.end_row - self.position.row
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>, ParquetError> {
        let pages = &self.pages[self.column_set().leaves.partition_point(|&other| other < leaf)];
        let reader = pages.reader(&self.projection.file, self.group().column(leaf))?;
        Ok(Box::new(OneChunk(Some(reader))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group()))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.projection.footer
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}
