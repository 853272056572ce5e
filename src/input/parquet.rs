//! Parquet files as a stream of Arrow batches.

use std::cell::Cell;
use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};

use super::opening::{Opened, read_error};
use super::table::Batches;
use crate::error::{Error, Result};
use crate::game::Watch;

/// The decoded size that a batch aims at.
const BATCH_BYTES: usize = 4 << 20;
const MAX_BATCH_ROWS: usize = 1 << 17;

pub(super) fn open(mut opened: Opened, watch: &Arc<Watch>) -> Result<Batches> {
    // Parquet is read from its end, so a stream has to land in a file first.
    let (file, uncounted_bytes) = match opened.file {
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
    let metadata = guarded(|| ArrowReaderMetadata::load(&file, Default::default()))?;
    let reader = |rows: usize| {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            file.try_clone().map_err(read_error)?,
            metadata.clone(),
        );
        guarded(|| builder.with_batch_size(rows).build())
    };
    // A dictionary hides the size of its rows from the metadata, so a few rows are measured too.
    let row_bytes = |batch: RecordBatch| {
        let bytes = batch
            .columns()
            .iter()
            .map(|column| column.to_data().get_slice_memory_size().unwrap_or(0));
        bytes.sum::<usize>() / batch.num_rows().max(1)
    };
    let mut probe = reader(8)?;
    let measured = guarded(|| probe.next().transpose())?.map_or(0, row_bytes);
    let groups = metadata.metadata().row_groups().iter();
    let stated =
        groups.map(|group| (group.total_byte_size() / group.num_rows().max(1)) as usize).max();
    let mut batches =
        reader((BATCH_BYTES / measured.max(stated.unwrap_or(0)).max(1)).clamp(1, MAX_BATCH_ROWS))?;

    let (rows, watch) =
        (metadata.metadata().file_metadata().num_rows().max(1) as f64, watch.clone());
    let report = move |batch: &RecordBatch| {
        watch
            .done
            .fetch_add((uncounted_bytes as f64 * batch.num_rows() as f64 / rows) as u64, Relaxed);
    };
    let next = move || {
        guarded(|| batches.next().transpose()).transpose().map(|batch| batch.inspect(&report))
    };
    Ok(Batches::new(metadata.schema().clone(), std::iter::from_fn(next)))
}

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Keeps the panics that `guarded` turns into errors from being printed as well.
pub(crate) fn silence_caught_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_GUARDED.get() {
            print(panic);
        }
    }));
}

/// The decoder panics on some damaged files, which is bad input like any other.
fn guarded<T, E: Display>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    IS_GUARDED.set(true);
    let decoded = catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(false);
    let complaint = match decoded {
        Ok(Ok(decoded)) => return Ok(decoded),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its pages contradict each other".into(),
    };
    Err(Error::data(format!(
        "cannot read it as Parquet; it may be cut off or damaged: {complaint}"
    ))
    .help("copy it again, or write it with snappy, zstd, gzip or lz4"))
}
