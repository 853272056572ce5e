//! Arrow IPC, in its file form (Feather) and its stream form.

use std::io::{BufReader, Read};

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;

use super::batches::Batches;
use super::catching_panics;
use crate::base::{Error, Result, literal};
use crate::input::source::opening::Opened;

pub(in crate::input) fn open(opened: Opened) -> Result<Batches> {
    let is_file_form = opened.start.starts_with(b"ARROW1");
    let file = BufReader::new(opened.into_seekable()?);
    let reader = catching_panics(|| -> Result<Box<dyn RecordBatchReader + Send>, ArrowError> {
        Ok(match is_file_form {
            true => Box::new(FileReader::try_new(file, None)?),
            false => Box::new(StreamReader::try_new(WholeStream(file), None)?),
        })
    });
    let mut reader = reader.map_err(|complaint| {
        Error::data(format!(
            "cannot read it as Arrow; it may be cut off or damaged: {}",
            literal(complaint)
        ))
        .help("copy it again")
    })?;
    let schema = reader.schema();
    let batches = std::iter::from_fn(move || {
        catching_panics(|| reader.next().transpose()).map_err(ArrowError::IpcError).transpose()
    });
    Batches::of_stream(Box::new(RecordBatchIterator::new(batches, schema)), "Arrow IPC")
}

/// Fails at the end of the file. Writers end a stream with a marker, after which nothing is read,
/// so a stream that reaches the end of its file has lost batches.
struct WholeStream<R>(R);

impl<R: Read> Read for WholeStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => {
                Err(std::io::Error::other("the stream is cut off before its end marker"))
            }
            count => Ok(count),
        }
    }
}
