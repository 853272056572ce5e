//! Parquet. Workers encode and compress whole row groups; the writer only joins them.

use std::sync::Arc;

use arrow_schema::{DataType, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::Compression;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnDescPtr, ColumnPath};

use super::categories::Categories;
use super::float_order;
use super::integers::IntegerPages;
use super::next_boards::BoardPages;
use super::output_types::storable;
use super::pages::EncodedChunk;
use crate::base::Result;
use crate::batch::{ColumnValues, Kind, OutputSchema};
use crate::formats::arrow::writer::{ArrowEncoder, arrow_schema_of, unwritable};
use crate::formats::writing::{RowEncoder, Sink, TableWriter};

/// The decoded size that a row group aims at.
const ROW_GROUP_BYTES: usize = 24 << 20;

/// Writes to memory, which the caller empties after each step.
struct FileWriter(SerializedFileWriter<Vec<u8>>);

/// What each worker needs to encode row groups.
pub(crate) struct ParquetWriter {
    properties: WriterProperties,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    kinds: Vec<Kind>,
    /// Each leaf column, with the field that it belongs to.
    leaves: Vec<(usize, ColumnDescPtr)>,
}

enum ColumnChunk {
    /// A chunk that the parquet crate has encoded.
    Library(ArrowColumnChunk),
    /// A chunk that one of our own page writers has encoded.
    Encoded(EncodedChunk),
}

fn open(
    schema: &SchemaRef,
    properties: &WriterProperties,
) -> Result<(SerializedFileWriter<Vec<u8>>, ArrowRowGroupWriterFactory)> {
    let writer = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties.clone()));
    writer.and_then(ArrowWriter::into_serialized_writer).map_err(unwritable)
}

impl ParquetWriter {
    pub(crate) fn new(table: &OutputSchema) -> Result<Self> {
        let mut metadata: Vec<_> = table
            .metadata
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
        // Skip min/max statistics for boards: range queries on them are useless.
        for field in table.fields.iter().filter(|field| field.kind == Kind::Board) {
            properties = properties.set_column_statistics_enabled(
                ColumnPath::from(&*field.name),
                EnabledStatistics::None,
            );
        }
        let schema = storable(&arrow_schema_of(table))?;
        let properties = properties.build();
        let (file, factory) = open(&schema, &properties)?;
        let columns = file.schema_descr();
        let leaves = (0..columns.num_columns())
            .map(|leaf| (columns.get_column_root_idx(leaf), columns.column(leaf)))
            .collect();
        let kinds = table.fields.iter().map(|field| field.kind).collect();
        Ok(Self { properties, factory, schema, kinds, leaves })
    }
}

impl TableWriter for ParquetWriter {
    fn block_bytes(&self) -> usize {
        ROW_GROUP_BYTES
    }

    fn encoder(self: Arc<Self>) -> Box<dyn RowEncoder> {
        Box::new(RowGroupEncoder::new(&self))
    }

    fn write_header(&self, sink: &mut Sink) -> Result<()> {
        sink.state = Some(Box::new(FileWriter::new(self)?));
        Ok(())
    }

    fn write_footer(&self, sink: &mut Sink) -> Result<()> {
        let file = sink.state.take().and_then(|state| state.downcast::<FileWriter>().ok());
        sink.write(&file.expect(HAS_HEADER).finish()?)
    }
}

const HAS_HEADER: &str = "the header has put the file into the sink";

impl RowEncoder for RowGroupEncoder {
    fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        self.add(columns)
    }

    fn size(&self) -> usize {
        self.size + self.arrays.size
    }

    fn seal(&mut self) -> Result<()> {
        self.sealed = self.take()?;
        Ok(())
    }

    fn write_to(&mut self, sink: &mut Sink) -> Result<()> {
        if self.sealed.is_empty() {
            return Ok(());
        }
        let file = sink.state.as_mut().and_then(|state| state.downcast_mut::<FileWriter>());
        let bytes = file.expect(HAS_HEADER).append(std::mem::take(&mut self.sealed))?;
        sink.write(&bytes)
    }
}

impl FileWriter {
    fn new(setup: &ParquetWriter) -> Result<Self> {
        Ok(Self(open(&setup.schema, &setup.properties)?.0))
    }

    /// Returns the file's next bytes.
    fn append(&mut self, row_group: Vec<ColumnChunk>) -> Result<Vec<u8>> {
        let len = |chunk: &ColumnChunk| match chunk {
            ColumnChunk::Library(chunk) => chunk.close().bytes_written,
            ColumnChunk::Encoded((_, close)) => close.bytes_written,
        };
        self.0.inner_mut().reserve(row_group.iter().map(len).sum::<u64>() as usize + (8 << 10));
        let mut writer = self.0.next_row_group().map_err(unwritable)?;
        let append = |chunk| match chunk {
            ColumnChunk::Library(chunk) => chunk.append_to_row_group(&mut writer),
            ColumnChunk::Encoded((bytes, close)) => writer.append_column(&bytes, close),
        };
        row_group
            .into_iter()
            .try_for_each(append)
            .and_then(|()| writer.close())
            .map_err(unwritable)?;
        Ok(std::mem::take(self.0.inner_mut()))
    }

    /// Returns the file's last bytes.
    fn finish(self) -> Result<Vec<u8>> {
        let leaves = self.0.schema_descr().num_columns();
        let mut bytes = self.0.into_inner().map_err(unwritable)?;
        float_order::relabel(&mut bytes, leaves);
        Ok(bytes)
    }
}

enum ColumnWriter {
    /// `None` until the column's first values are encoded. Such a writer takes much memory, and a
    /// partitioned output has thousands of row groups open.
    Library(Option<Box<ArrowColumnWriter>>),
    Categories(Categories),
    IntegerPages(IntegerPages),
    BoardPages(BoardPages),
}

/// Whether a kind's writer takes its values as Arrow arrays, and not as they are computed.
///
/// Through the library, lists of boards make the default job take 2.5 times as long, and integers make
/// a job that writes only integers take 1.3 times as long.
fn goes_through_arrow(kind: Kind) -> bool {
    !matches!(kind, Kind::Int | Kind::Boards)
}

/// Collects batches into one row group at a time.
struct RowGroupEncoder {
    setup: Arc<ParquetWriter>,
    /// Builds the arrays of the fields that go through Arrow.
    arrays: ArrowEncoder,
    /// A writer for each leaf column. Empty until the row group has a row.
    writers: Vec<ColumnWriter>,
    /// About the decoded bytes of the group so far, without those in `arrays`.
    size: usize,
    /// The row group that waits to be written.
    sealed: Vec<ColumnChunk>,
}

impl RowGroupEncoder {
    fn new(setup: &Arc<ParquetWriter>) -> Self {
        let others: Vec<_> = (0..setup.kinds.len())
            .filter(|&field| goes_through_arrow(setup.kinds[field]))
            .collect();
        let schema = setup.schema.project(&others).expect("these are its own fields");
        let arrays =
            ArrowEncoder::new(schema.into(), others.iter().map(|&field| setup.kinds[field]));
        Self { setup: setup.clone(), arrays, writers: Vec::new(), size: 0, sealed: Vec::new() }
    }

    fn add(&mut self, columns: &[ColumnValues]) -> Result<()> {
        let ParquetWriter { schema, kinds, leaves, .. } = &*self.setup;
        if self.writers.is_empty() {
            let writer = |&(field, _): &(usize, _)| match schema.field(field).data_type() {
                _ if kinds[field] == Kind::Boards => {
                    ColumnWriter::BoardPages(BoardPages::default())
                }
                _ if kinds[field] == Kind::Int => {
                    ColumnWriter::IntegerPages(IntegerPages::default())
                }
                DataType::Dictionary(_, values) if values.is_string() => ColumnWriter::Categories(
                    Categories::new(schema.field(field).dict_is_ordered() == Some(true)),
                ),
                _ => ColumnWriter::Library(None),
            };
            self.writers = leaves.iter().map(writer).collect();
        }
        for (writer, &(field, _)) in self.writers.iter_mut().zip(leaves) {
            let added = match (writer, &columns[field]) {
                (ColumnWriter::BoardPages(writer), ColumnValues::Lists(lists)) => writer.add(lists),
                (ColumnWriter::IntegerPages(writer), ColumnValues::Ints(numbers)) => {
                    writer.add(numbers)
                }
                _ => Ok(0),
            };
            self.size += added.map_err(unwritable)?;
        }
        self.arrays.add(
            columns
                .iter()
                .zip(kinds)
                .filter(|column| goes_through_arrow(*column.1))
                .map(|column| column.0),
        )?;
        if self.arrays.size > 512 << 10 { self.encode_arrays() } else { Ok(()) }
    }

    fn encode_arrays(&mut self) -> Result<()> {
        if self.writers.iter().any(|writer| matches!(writer, ColumnWriter::Library(None))) {
            // The row group's index matters only to encryption.
            let created = self.setup.factory.create_column_writers(0).map_err(unwritable)?;
            for (writer, created) in self.writers.iter_mut().zip(created) {
                if let ColumnWriter::Library(writer) = writer {
                    *writer = Some(Box::new(created));
                }
            }
        }
        self.size += self.arrays.size;
        for batch in self.arrays.take()? {
            let mut writers = self.writers.iter_mut().filter(|writer| {
                matches!(writer, ColumnWriter::Library(_) | ColumnWriter::Categories(_))
            });
            for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                for (leaf, writer) in
                    compute_leaves(field, column).map_err(unwritable)?.iter().zip(&mut writers)
                {
                    match writer {
                        ColumnWriter::Library(Some(writer)) => {
                            writer.write(leaf).map_err(unwritable)?
                        }
                        ColumnWriter::Categories(writer) => {
                            writer.add(column).map_err(unwritable)?
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }

    /// Ends the row group. It is empty if it has no rows.
    fn take(&mut self) -> Result<Vec<ColumnChunk>> {
        self.encode_arrays()?;
        self.size = 0;
        let close = |(writer, (_, column)): (ColumnWriter, &(usize, ColumnDescPtr))| match writer {
            ColumnWriter::Library(writer) => {
                let mut chunk = writer.expect("it was just created").close()?;
                float_order::adjust_statistics(&mut chunk.close_mut().metadata)?;
                Ok(ColumnChunk::Library(chunk))
            }
            ColumnWriter::Categories(writer) => writer.close(column).map(ColumnChunk::Encoded),
            ColumnWriter::IntegerPages(writer) => writer.close(column).map(ColumnChunk::Encoded),
            ColumnWriter::BoardPages(writer) => writer.close(column).map(ColumnChunk::Encoded),
        };
        self.writers
            .drain(..)
            .zip(&self.setup.leaves)
            .map(close)
            .collect::<ParquetResult<_>>()
            .map_err(unwritable)
    }
}
