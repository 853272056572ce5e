//! Parquet. Workers encode and compress whole row groups; the writer only joins them.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnPath;

use super::Plan;
use super::arrow::unwritable;
use crate::columns::Kind;
use crate::error::{Error, Result};

/// The decoded size that a row group aims at. One that has twice as much ends within its block.
pub(super) const ROW_GROUP_BYTES: usize = 24 << 20;

fn failure(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => match cause.downcast::<io::Error>() {
            Ok(cause) => Error::output(*cause),
            Err(cause) => unwritable(cause),
        },
        other => unwritable(other),
    }
}

pub(super) struct File<'a>(SerializedFileWriter<&'a mut (dyn Write + Send)>);

impl<'a> File<'a> {
    pub(super) fn new(
        bytes: &'a mut (dyn Write + Send),
        plan: &Plan,
        schema: &SchemaRef,
    ) -> Result<(Self, RowGroupEncoder)> {
        let mut metadata: Vec<_> = schema
            .metadata()
            .iter()
            .map(|(key, value)| KeyValue::new(key.clone(), value.clone()))
            .collect();
        metadata.sort_by(|a, b| a.key.cmp(&b.key));
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(metadata))
            // An index of pages would be held until the end, and so grow with the rows.
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_dictionary_page_size_limit(128 << 10);
        // Boards seldom repeat, and nobody looks for a range of them.
        for &(name, _) in plan.results.iter().filter(|result| result.1 == Kind::Boards) {
            let path = ColumnPath::new([name, "list", "item"].map(String::from).into());
            properties = properties
                .set_column_dictionary_enabled(path.clone(), false)
                .set_column_statistics_enabled(path, EnabledStatistics::None);
        }
        let writer = ArrowWriter::try_new(bytes, schema.clone(), Some(properties.build()))
            .map_err(failure)?;
        let (file, factory) = writer.into_serialized_writer().map_err(failure)?;
        Ok((
            Self(file),
            RowGroupEncoder { factory: Arc::new(factory), columns: Vec::new(), bytes: 0 },
        ))
    }

    pub(super) fn append(&mut self, row_group: Vec<ArrowColumnChunk>) -> Result<()> {
        let mut writer = self.0.next_row_group().map_err(failure)?;
        row_group
            .into_iter()
            .try_for_each(|chunk| chunk.append_to_row_group(&mut writer))
            .map_err(failure)?;
        writer.close().map(drop).map_err(failure)
    }

    pub(super) fn finish(self) -> Result<()> {
        self.0.close().map(drop).map_err(failure)
    }
}

/// Collects batches into one row group at a time.
pub(super) struct RowGroupEncoder {
    factory: Arc<ArrowRowGroupWriterFactory>,
    columns: Vec<ArrowColumnWriter>,
    bytes: usize,
}

impl RowGroupEncoder {
    pub(super) fn another(&self) -> Self {
        Self { factory: self.factory.clone(), columns: Vec::new(), bytes: 0 }
    }

    pub(super) fn add(&mut self, batch: &RecordBatch, bytes: usize) -> Result<()> {
        if self.columns.is_empty() {
            // The index matters only to encryption.
            self.columns = self.factory.create_column_writers(0).map_err(failure)?;
        }
        let mut writers = self.columns.iter_mut();
        for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            let leaves = compute_leaves(field, column).map_err(failure)?;
            leaves
                .iter()
                .zip(&mut writers)
                .try_for_each(|(leaf, writer)| writer.write(leaf))
                .map_err(failure)?;
        }
        self.bytes += bytes;
        Ok(())
    }

    /// The row group, if it is time to end it; else nothing.
    pub(super) fn take(&mut self, ends_block: bool) -> Result<Vec<ArrowColumnChunk>> {
        if !ends_block && self.bytes < 2 * ROW_GROUP_BYTES {
            return Ok(Vec::new());
        }
        self.bytes = 0;
        self.columns.drain(..).map(|column| column.close().map_err(failure)).collect()
    }
}
