//! Arrow IPC, in its file form (Feather) and its stream form.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{FileDecoder, StreamReader, read_footer_length};
use arrow_ipc::{Block, root_as_footer};
use arrow_schema::{ArrowError, Field, FieldRef, SchemaRef};

use super::batches::ArrowInput;
use super::decode_queue::{BatchPosition, DecodeQueue};
use super::joined::{joined_files, refuse_joined};
use super::panics::catching_panics;
use crate::base::{Error, Result, literal};
use crate::batch::has_part;
use crate::storage::{FileCursor, OpenedInput, SharedFile, read_error};

const MAGIC: &[u8] = b"ARROW1";
/// The file form ends with the length of its footer and the magic number.
const TRAILER_BYTES: usize = 10;

pub(crate) fn open(opened: OpenedInput, reads_raw_files: bool) -> Result<ArrowInput> {
    let is_file_form = opened.start.starts_with(MAGIC);
    let file = opened.into_seekable()?;
    if is_file_form {
        return open_file_form(file);
    }
    // A stream may change its dictionaries from one batch to the next, so one thread reads it.
    let messages = WholeMessages(BufReader::new(file.cursor_at(0)));
    let mut reader = guarded(|| StreamReader::try_new(messages, None))?;
    batches_of(reader.schema(), move || next_of_stream(&mut reader, reads_raw_files))
}

/// The footer lists the record batches, so each is a task of its own.
fn open_file_form(file: SharedFile) -> Result<ArrowInput> {
    let Footer { schema, decoder, blocks } = guarded(|| read_footer(&file))?;
    let used = blocks.iter().map(|block| bytes_of(block).end).max().unwrap_or(0);
    refuse_joined(&file.file, used, MAGIC)?;

    let (queue, decoder) = (Arc::new(DecodeQueue::default()), Arc::new(decoder));
    let position = BatchPosition::start_of;
    for (index, &block) in blocks.iter().enumerate() {
        let (file, decoder, bytes) = (file.clone(), decoder.clone(), bytes_of(&block));
        queue.add(position(index), (bytes.end - bytes.start).min(file.len) as usize, move |_| {
            let decode = || decoder.read_record_batch(&block, &read_bytes(&file, bytes)?);
            guarded(decode)?.ok_or_else(|| damaged("a record batch is missing"))
        });
    }
    let (mut indices, own_queue) = (0..blocks.len(), queue.clone());
    let next = move || indices.next().map(|index| own_queue.take(position(index))).transpose();
    let mut batches = batches_of(schema, next)?;
    batches.queue = Some(queue);
    Ok(batches)
}

struct Footer {
    schema: SchemaRef,
    /// It has read the dictionaries.
    decoder: FileDecoder,
    /// The byte range of each record batch.
    blocks: Vec<Block>,
}

fn read_footer(file: &SharedFile) -> Result<Footer, ArrowError> {
    let invalid = |complaint: &str| ArrowError::ParseError(complaint.into());
    let footer_end = file.len.saturating_sub(TRAILER_BYTES as u64);
    let mut trailer = [0; TRAILER_BYTES];
    file.cursor_at(footer_end).read_exact(&mut trailer)?;
    let footer_start = footer_end.checked_sub(read_footer_length(trailer)? as u64);
    let footer_start = footer_start.ok_or_else(|| invalid("the footer is longer than the file"))?;
    let bytes = read_bytes(file, footer_start..footer_end)?;
    let footer = root_as_footer(&bytes).map_err(|error| invalid(&error.to_string()))?;

    let stored_schema = footer.schema().ok_or_else(|| invalid("the footer has no schema"))?;
    if !stored_schema.endianness().equals_to_target_endianness() {
        return Err(invalid("its byte order is not that of this machine"));
    }
    let schema = Arc::new(try_fb_to_schema(stored_schema)?);
    let mut decoder = FileDecoder::new(schema.clone(), footer.version());
    for block in footer.dictionaries().into_iter().flatten() {
        decoder.read_dictionary(block, &read_bytes(file, bytes_of(block))?)?;
    }
    let blocks = footer.recordBatches().ok_or_else(|| invalid("the footer lists no batches"))?;
    Ok(Footer { schema, decoder, blocks: blocks.iter().copied().collect() })
}

/// A damaged footer may give negative numbers. They become a range past the end of any file.
fn bytes_of(block: &Block) -> Range<u64> {
    let start = block.offset() as u64;
    let len = (block.metaDataLength() as u64).saturating_add(block.bodyLength() as u64);
    start..start.saturating_add(len)
}

fn read_bytes(file: &SharedFile, range: Range<u64>) -> Result<Buffer, ArrowError> {
    if range.end > file.len {
        return Err(ArrowError::ParseError("the footer points past the end of the file".into()));
    }
    let mut bytes = MutableBuffer::from_len_zeroed((range.end - range.start) as usize);
    file.cursor_at(range.start).read_exact(&mut bytes)?;
    Ok(bytes.into())
}

fn batches_of(
    schema: SchemaRef,
    mut next: impl FnMut() -> Result<Option<RecordBatch>> + Send + 'static,
) -> Result<ArrowInput> {
    let unreadable = schema.fields().iter().map(unfit_type).collect();
    let next = move || next().map_err(|error| ArrowError::ExternalError(error.into())).transpose();
    let reader = RecordBatchIterator::new(std::iter::from_fn(next), schema);
    let mut batches = ArrowInput::of_stream(Box::new(reader), "Arrow IPC")?;
    batches.unreadable = unreadable;
    Ok(batches)
}

/// A VARIANT would come out as the bytes of its encoding.
fn unfit_type(field: &FieldRef) -> Option<&'static str> {
    let is_variant = |part: &Field| part.extension_type_name() == Some("arrow.parquet.variant");
    has_part(field, is_variant).then_some("a VARIANT")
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
struct WholeMessages(BufReader<FileCursor>);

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
    catching_panics(decode).map_err(|complaint| damaged(&complaint))
}

fn damaged(complaint: &str) -> Error {
    let complaint = literal(complaint);
    Error::data(format!("cannot read it as Arrow; it may be cut off or damaged: {complaint}"))
        .help("copy it again")
}
