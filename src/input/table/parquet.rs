//! Parquet files as a stream of Arrow batches.

use std::cell::Cell;
use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use base64::Engine;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::ColumnDescriptor;

use super::batches::{BatchStream, Batches, SAMPLE_ROWS, Store};
use super::types::with_leaves;
use crate::base::{Error, Result, literal};
use crate::input::opening::{Opened, read_error};
use crate::run::Progress;

/// The decoded size that a batch aims at.
const BATCH_BYTES: usize = 1 << 20;

#[derive(Clone)]
struct ParquetFile {
    file: Arc<std::fs::File>,
    metadata: ArrowReaderMetadata,
    progress: Progress,
    /// The bytes that reading it adds to the progress.
    work: u64,
}

pub(in crate::input) fn open(mut opened: Opened, progress: &Progress) -> Result<Batches> {
    // Parquet is read from its end, so a stream has to land in a file first.
    let (file, work) = match opened.file {
        Some(file) => {
            let size = file.metadata().map_err(read_error)?.len();
            (file, size.saturating_sub(opened.start.len() as u64))
        }
        None => {
            let mut file = tempfile::tempfile()
                .map_err(|error| Error::io("make a temporary file for it", error))?;
            io::copy(&mut opened.bytes, &mut file).map_err(read_error)?;
            (file, 0)
        }
    };
    let footer = Arc::new(guarded(|| ParquetMetaDataReader::new().parse_and_finish(&file))?);
    let (metadata, refusals) = faithful_types(&footer)?;
    let (schema, has_rows) =
        (metadata.schema().clone(), footer.row_groups().iter().any(|group| group.num_rows() > 0));
    let file = ParquetFile { file: file.into(), metadata, progress: progress.clone(), work };
    Ok(Batches { refusals, ..Batches::new(schema, has_rows, Box::new(file)) })
}

/// The types under which no value changes, and for each column that has none, what it holds.
fn faithful_types(
    footer: &Arc<ParquetMetaData>,
) -> Result<(ArrowReaderMetadata, Vec<Option<String>>)> {
    let load = |options| guarded(|| ArrowReaderMetadata::try_new(footer.clone(), options));
    let hinted = load(ArrowReaderOptions::new());
    let has_unknown_types = hinted.is_err();
    let usual =
        hinted.or_else(|_| load(ArrowReaderOptions::new().with_skip_arrow_metadata(true)))?;
    let mut stored = Vec::new();
    for field in stored_schema(footer).iter().flat_map(|schema| schema.fields()) {
        with_leaves(field, &mut |leaf| {
            stored.push(leaf.data_type().clone());
            leaf
        });
    }
    let (columns, mut leaf) = (footer.file_metadata().schema_descr().columns(), 0);
    let (mut fields, mut refusals) = (Vec::new(), Vec::new());
    for field in usual.schema().fields() {
        let mut refusal = None;
        fields.push(with_leaves(field, &mut |field| {
            leaf += 1;
            let Some(column) = columns.get(leaf - 1) else { return field };
            refusal = refusal.take().or(unfit_type(column, &field, has_unknown_types));
            faithful_leaf(field, column, stored.get(leaf - 1), footer.num_row_groups())
        }));
        refusals.push(refusal.map(String::from));
    }
    let mut notes = usual.schema().metadata().clone();
    for pair in footer
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten()
        .filter(|pair| pair.key != "ARROW:schema")
    {
        notes.insert(pair.key.clone(), pair.value.clone().unwrap_or_default());
    }
    let faithful = load(
        ArrowReaderOptions::new().with_schema(Arc::new(Schema::new_with_metadata(fields, notes))),
    );
    Ok((faithful.unwrap_or(usual), refusals))
}

/// The Arrow types that the writer had. The reader heeds them only where they match exactly.
fn stored_schema(footer: &ParquetMetaData) -> Option<Schema> {
    let pair = footer
        .file_metadata()
        .key_value_metadata()?
        .iter()
        .find(|pair| pair.key == "ARROW:schema")?;
    let bytes = base64::prelude::BASE64_STANDARD.decode(pair.value.as_ref()?).ok()?;
    guarded(|| arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes)).ok()
}

fn unfit_type(
    column: &ColumnDescriptor,
    field: &Field,
    has_unknown_types: bool,
) -> Option<&'static str> {
    match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::INTERVAL, _) => Some("an interval"),
        (_, None) if has_unknown_types && *field.data_type() == DataType::FixedSizeBinary(16) => {
            Some("a 128-bit integer (Int128)")
        }
        (_, Some(LogicalType::Geometry { .. } | LogicalType::Geography { .. })) => {
            Some("a geometry")
        }
        _ => None,
    }
}

fn faithful_leaf(
    mut field: Field,
    column: &ColumnDescriptor,
    stored: Option<&DataType>,
    row_groups: usize,
) -> Field {
    use DataType::*;
    if let Some(LogicalType::Time(time)) = column.logical_type_ref()
        && time.is_adjusted_to_u_t_c
    {
        field.metadata_mut().insert("adjusted_to_utc".to_string(), String::new());
    }
    let data_type = match (field.data_type(), stored) {
        // Nanoseconds reach only from 1677 to 2262.
        (Timestamp(TimeUnit::Nanosecond, zone), _)
            if column.physical_type() == Type::INT96 && stored != Some(field.data_type()) =>
        {
            Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        (Timestamp(unit, Some(_)), Some(Timestamp(_, Some(zone)))) => {
            Timestamp(*unit, Some(zone.clone()))
        }
        (Date64, _) if column.physical_type() == Type::INT32 => Date32,
        (Dictionary(_, values), _) if !values.is_primitive() && !super::types::is_text(values) => {
            (**values).clone()
        }
        // Each row group may have its own dictionary, and together they may outgrow small keys.
        (Dictionary(keys, values), _) if row_groups > 1 && keys.primitive_width() < Some(4) => {
            Dictionary(Int32.into(), values.clone())
        }
        _ => return field,
    };
    field.with_data_type(data_type)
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

    fn first_rows(&self, columns: &[usize], rows: usize) -> Result<Option<RecordBatch>> {
        let first =
            self.metadata.metadata().row_groups().iter().position(|group| group.num_rows() > 0);
        let mut reader = self.reader(columns, first.into_iter().collect(), rows)?;
        guarded(|| reader.next().transpose())
    }
}

impl Store for ParquetFile {
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>> {
        Ok(self.first_rows(&[column], SAMPLE_ROWS)?.map(|batch| batch.column(0).clone()))
    }

    fn read(&mut self, columns: &[usize]) -> Result<BatchStream> {
        let (file, columns, footer) =
            (self.clone(), columns.to_vec(), self.metadata.metadata().clone());
        // A dictionary hides the size of its rows from the metadata, so a few rows are measured too.
        let measured = self.first_rows(&columns, 8)?.map_or(0, |batch| {
            let plain = batch
                .columns()
                .iter()
                .filter(|column| !matches!(column.data_type(), DataType::Dictionary(..)));
            plain.map(|column| column.to_data().get_slice_memory_size().unwrap_or(0)).sum::<usize>()
                / batch.num_rows()
        });
        let all_rows = footer.file_metadata().num_rows().max(1) as f64;
        // One reader for each row group, since a batch across two loses the order of their dictionaries.
        let read_group = move |index: usize| -> BatchStream {
            let (group, file) = (footer.row_group(index), file.clone());
            let is_read =
                |&leaf: &usize| columns.contains(&group.schema_descr().get_column_root_idx(leaf));
            let stated: i64 = (0..group.num_columns())
                .filter(is_read)
                .map(|leaf| group.column(leaf).uncompressed_size())
                .fold(0, i64::saturating_add);
            let row_bytes = measured.max((stated / group.num_rows().max(1)) as usize).max(16);
            let mut reader =
                match file.reader(&columns, vec![index], (BATCH_BYTES / row_bytes).max(1)) {
                    Ok(reader) => reader,
                    Err(error) => return Box::new([Err(error)].into_iter()),
                };
            let mut missing = group.num_rows();
            Box::new(std::iter::from_fn(move || {
                let batch = guarded(|| {
                    match reader.next().transpose().map_err(|error| error.to_string())? {
                        None if missing != 0 => {
                            Err("a row group does not hold the rows that it states".into())
                        }
                        batch => Ok::<_, String>(batch),
                    }
                });
                let rows = batch.iter().flatten().map(RecordBatch::num_rows).sum::<usize>();
                missing -= rows as i64;
                file.progress.advance((file.work as f64 * rows as f64 / all_rows) as u64);
                batch.transpose()
            }))
        };
        Ok(Box::new((0..self.metadata.metadata().num_row_groups()).flat_map(read_group)))
    }
}

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Keeps the panics that `guarded` turns into errors from being printed as well.
fn silence_caught_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_GUARDED.get() {
            print(panic);
        }
    }));
}

/// The decoder panics on some damaged files, which is bad input like any other.
fn guarded<T, E: Display>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static SILENCED: std::sync::Once = std::sync::Once::new();
    SILENCED.call_once(silence_caught_panics);
    IS_GUARDED.set(true);
    let decoded = catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(false);
    let complaint = match decoded {
        Ok(Ok(decoded)) => return Ok(decoded),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its pages contradict each other".into(),
    };
    Err(Error::data(format!(
        "cannot read it as Parquet; it may be cut off or damaged: {}",
        literal(complaint)
    ))
    .help("copy it again, or write it with snappy, zstd, gzip, brotli or lz4"))
}
