//! Arrow IPC, in its file form (Feather) and its stream form.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, Field, FieldRef, SchemaRef};

use super::batches::Batches;
use super::joined::{joined_files, refuse_joined};
use super::panics::catching_panics;
use crate::base::{Error, Result, literal};
use crate::batch::has_part;
use crate::storage::{Opened, read_error};

const MAGIC: &[u8] = b"ARROW1";

pub(crate) fn open(opened: Opened, reads_raw_files: bool) -> Result<Batches> {
    let is_file_form = opened.start.starts_with(MAGIC);
    let file = BufReader::new(opened.into_seekable()?);
    if is_file_form {
        let mut reader = guarded(|| FileReader::try_new(file, None))?;
        return batches_of(reader.schema(), move || next_of_file(&mut reader));
    }
    let mut reader = guarded(|| StreamReader::try_new(WholeMessages(file), None))?;
    batches_of(reader.schema(), move || next_of_stream(&mut reader, reads_raw_files))
}

fn batches_of(
    schema: SchemaRef,
    mut next: impl FnMut() -> Result<Option<RecordBatch>> + Send + 'static,
) -> Result<Batches> {
    let unreadable = schema.fields().iter().map(unfit_type).collect();
    let next = move || next().map_err(|error| ArrowError::ExternalError(error.into())).transpose();
    let reader = RecordBatchIterator::new(std::iter::from_fn(next), schema);
    let mut batches = Batches::of_stream(Box::new(reader), "Arrow IPC")?;
    batches.unreadable = unreadable;
    Ok(batches)
}

/// A VARIANT would come out as the bytes of its encoding.
fn unfit_type(field: &FieldRef) -> Option<&'static str> {
    let is_variant = |part: &Field| part.extension_type_name() == Some("arrow.parquet.variant");
    has_part(field, is_variant).then_some("a VARIANT")
}

fn next_of_file(reader: &mut FileReader<BufReader<File>>) -> Result<Option<RecordBatch>> {
    let batch = guarded(|| reader.next().transpose())?;
    if batch.is_none() {
        let used = match reader.num_batches() {
            0 => 0,
            _ => reader.get_mut().stream_position().map_err(read_error)?,
        };
        refuse_joined(reader.get_ref().get_ref(), used, MAGIC)?;
    }
    Ok(batch)
}

fn next_of_stream(
    reader: &mut StreamReader<WholeMessages>,
    reads_raw_files: bool,
) -> Result<Option<RecordBatch>> {
    // The format makes the end marker optional, though the usual writers never omit it.
    if reader.get_mut().is_at_end()? {
        let cause = "the stream has no end marker, so its writer may have been stopped";
        let error = Error::data(cause).help("write it again, or pass `raw_files` if it is whole");
        return if reads_raw_files { Ok(None) } else { Err(error) };
    }
    let batch = guarded(|| reader.next().transpose())?;
    if batch.is_none() && !reader.get_mut().is_at_end()? {
        return Err(joined_files());
    }
    Ok(batch)
}

/// Fails at the end of the file. The library would take a message that is cut off within its first
/// bytes for the end of the stream.
struct WholeMessages(BufReader<File>);

impl WholeMessages {
    fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.0.fill_buf().map_err(read_error)?.is_empty())
    }
}

impl Read for WholeMessages {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::Error::other("it ends within a message")),
            count => Ok(count),
        }
    }
}

fn guarded<T>(decode: impl FnOnce() -> Result<T, ArrowError>) -> Result<T> {
    catching_panics(decode).map_err(|complaint| {
        Error::data(format!(
            "cannot read it as Arrow; it may be cut off or damaged: {}",
            literal(complaint)
        ))
        .help("copy it again")
    })
}
