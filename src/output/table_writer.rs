//! The serial end of one table: its header, its rows in order, and its footer.

use std::io::Write;

use super::encoder::{Encoder, Encoding, State};
use super::text::{Compressor, TextEncoder};
use crate::base::{Buffer, Error, Result};
use crate::batch::Compression;
use crate::storage::OutputFile;

pub(super) enum Sink<'a> {
    File(OutputFile),
    Writer(&'a mut (dyn Write + Send)),
    #[cfg(feature = "arrow")]
    Arrow(&'a mut Vec<arrow_array::RecordBatch>),
    Discard,
}

pub(super) struct TableWriter<'a> {
    pub(super) sink: Sink<'a>,
    #[cfg(feature = "parquet")]
    parquet: Option<Box<super::parquet::FileWriter>>,
    /// The cells that the formula guard has changed.
    pub(super) guarded: u64,
}

impl Sink<'_> {
    fn with_stream(
        &mut self,
        action: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<()> {
        match self {
            Self::File(file) => {
                action(file).map_err(|error| Error::output(error).in_file(file.name()))
            }
            Self::Writer(writer) => action(writer).map_err(Error::output),
            _ => Ok(()),
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.with_stream(|stream| stream.write_all(bytes))
    }
}

impl<'a> TableWriter<'a> {
    pub(super) fn new(sink: Sink<'a>) -> Self {
        Self {
            sink,
            #[cfg(feature = "parquet")]
            parquet: None,
            guarded: 0,
        }
    }

    pub(super) fn write_header(&mut self, encoding: &Encoding) -> Result<()> {
        match (encoding, &mut self.sink) {
            (Encoding::Text { fields, format, guard, compression, has_bom }, _) => {
                let header = TextEncoder::header(fields, *format, *guard)?;
                self.guarded += header.guarded;
                let mark = if *has_bom { "\u{feff}" } else { "" };
                self.write_text(&[mark.as_bytes(), &header.bytes].concat(), *compression)?;
            }
            #[cfg(feature = "arrow")]
            (Encoding::Arrow { schema, .. }, Sink::Arrow(batches)) => {
                batches.push(arrow_array::RecordBatch::new_empty(schema.clone()));
            }
            #[cfg(feature = "parquet")]
            (Encoding::Parquet(setup), _) => {
                self.parquet = Some(super::parquet::FileWriter::new(setup)?.into())
            }
            _ => {}
        }
        Ok(())
    }

    /// Writes text as it is, or as one compressed member.
    pub(super) fn write_text(
        &mut self,
        plain: &[u8],
        compression: Option<Compression>,
    ) -> Result<()> {
        let Some(compression) = compression else { return self.sink.write(plain) };
        let mut compressed = Buffer::default();
        Compressor::new(compression).compress(plain, &mut compressed)?;
        self.sink.write(&compressed)
    }

    /// Writes what an encoder has sealed, and empties it even if that fails.
    pub(super) fn write(&mut self, encoder: &mut Encoder) -> Result<()> {
        match &mut encoder.0 {
            State::Nothing | State::Partitioned(_) => Ok(()),
            State::Text { open, compressor, compressed } => {
                self.guarded += std::mem::take(&mut open.guarded);
                let written =
                    self.sink.write(if compressor.is_some() { compressed } else { &open.bytes });
                open.bytes.truncate(0);
                compressed.clear();
                written
            }
            #[cfg(feature = "arrow")]
            State::Arrow { sealed, .. } => {
                if let Sink::Arrow(batches) = &mut self.sink {
                    batches.append(sealed);
                }
                Ok(())
            }
            #[cfg(feature = "parquet")]
            State::Parquet { sealed, .. } => match &mut self.parquet {
                Some(file) if !sealed.is_empty() => {
                    self.sink.write(&file.append(std::mem::take(sealed))?)
                }
                _ => Ok(()),
            },
        }
    }

    /// Writes the footer. A file is left to be committed.
    pub(super) fn finish(&mut self) -> Result<()> {
        #[cfg(feature = "parquet")]
        if let Some(file) = self.parquet.take() {
            self.sink.write(&file.finish()?)?;
        }
        self.sink.with_stream(|stream| stream.flush())
    }

    pub(super) fn take_file(&mut self) -> Option<OutputFile> {
        match std::mem::replace(&mut self.sink, Sink::Discard) {
            Sink::File(file) => Some(file),
            _ => None,
        }
    }
}
