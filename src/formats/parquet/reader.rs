//! Parquet files as a stream of Arrow batches.

use std::fs::File;
use std::sync::{Arc, mpsc};

use arrow_array::{ArrayRef, RecordBatch};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::serialized_reader::SerializedPageReader;

use super::damage::{damaged, guarded};
use super::input_types::faithful_types;
use crate::base::{Error, Result};
use crate::formats::arrow::batches::{BatchStream, Batches, SAMPLE_ROWS, Store};
use crate::formats::arrow::joined::refuse_joined;
use crate::formats::arrow::old_calendar::OldCalendar;
use crate::storage::{Opened, read_error};

/// The decoded size that a batch aims at.
const BATCH_BYTES: usize = 1 << 20;
/// The size that a batch would have if every row repeated the longest entry of its dictionaries.
const WORST_BATCH_BYTES: usize = 4 << 20;

#[derive(Clone)]
struct ParquetFile {
    file: Arc<File>,
    metadata: ArrowReaderMetadata,
}

pub(crate) fn open(opened: Opened) -> Result<Batches> {
    let file = Arc::new(opened.into_seekable()?);
    let size = file.metadata().map_err(read_error)?.len();
    let footer = Arc::new(guarded(|| ParquetMetaDataReader::new().parse_and_finish(&*file))?);
    refuse_joined(&file, end_of_contents(&footer), b"PAR1")?;
    let (metadata, unreadable) = faithful_types(&file, &footer)?;
    let has_rows = footer.row_groups().iter().any(|group| group.num_rows() > 0);
    let schema = metadata.schema().clone();
    let file = ParquetFile { file, metadata };
    let mut batches = Batches::new(schema, "Parquet", has_rows, Box::new(file));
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
    fn reader(
        &self,
        columns: &[usize],
        groups: Vec<usize>,
        rows: usize,
    ) -> Result<ParquetRecordBatchReader> {
        let file = self.file.try_clone().map_err(read_error)?;
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone());
        let projection = ProjectionMask::roots(builder.parquet_schema(), columns.iter().copied());
        guarded(|| {
            builder
                .with_projection(projection)
                .with_row_groups(groups)
                .with_batch_size(rows)
                .build()
        })
    }

    /// How many rows of a row group make one batch.
    fn batch_rows(&self, columns: &[usize], group: &RowGroupMetaData) -> Result<usize> {
        let rows = group.num_rows().max(1) as usize;
        let (mut mean_row, mut worst_row) = (0usize, 0usize);
        for (leaf, chunk) in group.columns().iter().enumerate() {
            if columns.binary_search(&group.schema_descr().get_column_root_idx(leaf)).is_ok() {
                let bytes = chunk
                    .uncompressed_size()
                    .max(chunk.unencoded_byte_array_data_bytes().unwrap_or(0));
                mean_row = mean_row.saturating_add(bytes.max(0) as usize / rows);
                let values_per_row = (chunk.num_values().max(0) as usize).div_ceil(rows);
                worst_row = worst_row.saturating_add(
                    values_per_row.saturating_mul(self.longest_entry(chunk, rows)?),
                );
            }
        }
        Ok((BATCH_BYTES / mean_row.max(16)).min(WORST_BATCH_BYTES / worst_row.max(1)).max(1))
    }

    /// The longest value in a chunk's dictionary. The metadata does not show how often it repeats.
    fn longest_entry(&self, chunk: &ColumnChunkMetaData, rows: usize) -> Result<usize> {
        if chunk.column_type() != Type::BYTE_ARRAY {
            return Ok(chunk.column_descr().type_length().max(8) as usize);
        }
        let first_page = guarded(|| {
            let mut pages = SerializedPageReader::new(self.file.clone(), chunk, rows, None)?;
            let has_dictionary = pages.peek_next_page()?.is_some_and(|page| page.is_dict);
            if has_dictionary { pages.get_next_page() } else { Ok(None) }
        })?;
        let Some(Page::DictionaryPage { buf, .. }) = first_page else { return Ok(0) };
        // Each entry is its length in four bytes, and then its bytes.
        let (mut entries, mut longest) = (&buf[..], 0);
        while let Some((len, rest)) = entries.split_first_chunk() {
            let len = (u32::from_le_bytes(*len) as usize).min(rest.len());
            longest = longest.max(len);
            entries = &rest[len..];
        }
        Ok(longest)
    }

    /// Each row group has its own reader: a batch across two would lose their dictionaries' order.
    fn read_group(&self, columns: &[usize], index: usize) -> Result<BatchStream> {
        let group = self.metadata.metadata().row_group(index);
        let mut reader = self.reader(columns, vec![index], self.batch_rows(columns, group)?)?;
        let mut missing = group.num_rows();
        let mut next = move || {
            let batch = guarded(|| reader.next().transpose())?;
            missing -= batch.as_ref().map_or(0, RecordBatch::num_rows) as i64;
            match batch {
                None if missing != 0 => {
                    Err(damaged("a row group does not hold the rows that it states"))
                }
                batch => Ok(batch),
            }
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

impl Store for ParquetFile {
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>> {
        let groups = self.metadata.metadata().row_groups();
        let Some(first) = groups.iter().position(|group| group.num_rows() > 0) else {
            return Ok(None);
        };
        let rows = self.batch_rows(&[column], &groups[first])?.min(SAMPLE_ROWS);
        let mut reader = self.reader(&[column], vec![first], rows)?;
        Ok(guarded(|| reader.next().transpose())?.map(|batch| batch.column(0).clone()))
    }

    fn read(&mut self, columns: &[usize], reads_ahead: bool) -> Result<BatchStream> {
        let (file, columns) = (self.clone(), columns.to_vec());
        let footer = self.metadata.metadata();
        let batches = (0..footer.num_row_groups()).flat_map(move |index| {
            file.read_group(&columns, index)
                .unwrap_or_else(|error| Box::new([Err(error)].into_iter()))
        });
        let bytes = footer
            .row_groups()
            .iter()
            .map(RowGroupMetaData::total_byte_size)
            .fold(0, i64::saturating_add);
        if reads_ahead && bytes > BATCH_BYTES as i64 {
            read_ahead(batches)
        } else {
            Ok(Box::new(batches))
        }
    }
}

/// Decompresses and decodes on a thread of its own, so that the workers do not wait in turn for that.
fn read_ahead(
    batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
) -> Result<BatchStream> {
    let (sender, receiver) = mpsc::sync_channel(2);
    let decode = move || {
        for batch in batches.map(Some).chain([None]) {
            let has_failed = matches!(batch, Some(Err(_)));
            if sender.send(batch).is_err() || has_failed {
                break;
            }
        }
    };
    std::thread::Builder::new()
        .spawn(decode)
        .map_err(|error| Error::io("start a thread", error))?;
    // The end is a message of its own, so that a thread that dies cannot pass for it.
    let next =
        move || receiver.recv().unwrap_or_else(|_| Some(Err(damaged("its decoder stopped"))));
    Ok(Box::new(std::iter::from_fn(next)))
}
