//! The two traits that a format implements to be written.

use std::any::Any;
use std::io::{self, Write};

use crate::base::{Buffer, Error, Result};
use crate::batch::ColumnValues;
use crate::batch::Lists;
use crate::storage::{Compression, Compressor, OutputFile};

/// A format, set up for the columns of one table. A folder's parts share one.
pub(crate) trait TableWriter: Send + Sync {
    /// The output that one block of input should give.
    fn block_bytes(&self) -> usize;

    /// An encoder for one thread.
    fn encoder(self: std::sync::Arc<Self>) -> Box<dyn RowEncoder>;

    fn write_header(&self, sink: &mut Sink) -> Result<()>;

    fn write_footer(&self, _sink: &mut Sink) -> Result<()> {
        Ok(())
    }
}

/// Collects rows. This is the work that runs in parallel, so `write_to` should only copy.
pub(crate) trait RowEncoder: Send {
    /// Adds at least one row.
    fn encode(&mut self, columns: &[ColumnValues]) -> Result<()>;

    /// Adds a row for each of the `moves`: the fields of its board, its start, its width and its
    /// next board. Returns false, and adds nothing, if the format has no faster way to that than
    /// `encode`.
    fn encode_moves(&mut self, _of_boards: &[ColumnValues], _moves: &Lists) -> Result<bool> {
        Ok(false)
    }

    /// About how many bytes the rows take that are not sealed yet.
    fn size(&self) -> usize;

    /// Finishes encoding and compressing, so that little is left for this thread's turn to write.
    fn seal(&mut self) -> Result<()>;

    /// Writes what is sealed, and empties the encoder even if that fails.
    fn write_to(&mut self, sink: &mut Sink) -> Result<()>;

    /// The rows so far, if they are text. Text can be written early at no cost, whereas Parquet
    /// would get small row groups.
    fn text(&mut self) -> Option<&mut Buffer> {
        None
    }
}

pub(crate) enum SinkTarget<'a> {
    File(OutputFile),
    Writer(&'a mut (dyn Write + Send)),
    #[cfg(feature = "arrow")]
    Arrow(&'a mut Vec<arrow_array::RecordBatch>),
    Discard,
}

/// Where one table goes.
pub(crate) struct Sink<'a> {
    pub(crate) target: SinkTarget<'a>,
    /// What the format has to remember between the header and the footer.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub(crate) state: Option<Box<dyn Any + Send>>,
    /// The fields that the formula guard has changed.
    pub(crate) guarded: u64,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(target: SinkTarget<'a>) -> Self {
        Self { target, state: None, guarded: 0 }
    }

    fn with_stream(&mut self, action: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match &mut self.target {
            SinkTarget::File(file) => {
                action(file).map_err(|error| Error::output(error).in_file(file.name()))
            }
            SinkTarget::Writer(writer) => action(writer).map_err(Error::output),
            #[cfg(feature = "arrow")]
            SinkTarget::Arrow(_) => {
                Err(Error::usage("this output is text, and no table")
                    .help("name a file with `output`"))
            }
            SinkTarget::Discard => Ok(()),
        }
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.with_stream(|stream| stream.write_all(bytes))
    }

    /// Writes text as it is, or as one compressed member.
    pub(crate) fn write_text(
        &mut self,
        plain: &[u8],
        compression: Option<Compression>,
    ) -> Result<()> {
        let Some(compression) = compression else { return self.write(plain) };
        let mut compressed = Buffer::default();
        Compressor::new(compression).compress(plain, &mut compressed)?;
        self.write(&compressed)
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        match self.target {
            SinkTarget::File(_) | SinkTarget::Writer(_) => {
                self.with_stream(|stream| stream.flush())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn file(&mut self) -> Option<&mut OutputFile> {
        if let SinkTarget::File(file) = &mut self.target { Some(file) } else { None }
    }

    pub(crate) fn take_file(&mut self) -> Option<OutputFile> {
        match std::mem::replace(&mut self.target, SinkTarget::Discard) {
            SinkTarget::File(file) => Some(file),
            _ => None,
        }
    }
}
