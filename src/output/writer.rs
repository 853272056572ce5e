//! The serial end of an output: its header, its pieces in order, and its footer.

use std::io::Write;

#[cfg(feature = "arrow")]
use super::arrow::{self, Columns};
use super::encoder::{AnySink, Compressor, Encoded, Encoder, RowSink};
use super::jsonl::Jsonl;
#[cfg(feature = "parquet")]
use super::parquet;
use super::{Delimited, Plan};
use crate::Format;
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::format::Compression;
use crate::game::Variant;

/// What a block's text should come to: little enough to stay in the core's cache until it is written.
const BLOCK_BYTES: usize = 512 << 10;

/// Where an output goes.
pub(crate) enum Target<'a> {
    Bytes(&'a mut (dyn Write + Send)),
    /// The first batch is empty, so that the schema is known even without rows.
    #[cfg(feature = "arrow")]
    Batches(&'a mut Vec<arrow_array::RecordBatch>),
}

impl Target<'_> {
    /// Whether carried columns go out with their types, not as text.
    pub(crate) fn is_typed(&self, format: Format) -> bool {
        format == Format::Parquet || !matches!(self, Self::Bytes(_))
    }
}

enum State<'a> {
    Plain(Target<'a>),
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet::File<'a>>),
}

pub(crate) struct Writer<'a>(State<'a>);

/// Makes an encoder for each worker.
pub(crate) struct Encoders<'p> {
    plan: &'p Plan,
    /// The output that one block should give.
    pub(crate) block_bytes: usize,
    #[cfg(feature = "arrow")]
    schema: Option<arrow_schema::SchemaRef>,
    #[cfg(feature = "parquet")]
    row_groups: Option<std::sync::Mutex<parquet::RowGroupEncoder>>,
}

impl Encoders<'_> {
    pub(crate) fn make(&self) -> Encoder {
        let options = &self.plan.options;
        let sink = match options.format {
            Format::Jsonl => AnySink::Jsonl(Jsonl::new(self.plan)),
            _ => AnySink::Delimited(Delimited::new(self.plan)),
        };
        #[cfg(feature = "arrow")]
        let sink = self
            .schema
            .clone()
            .map_or(sink, |schema| AnySink::Columns(Columns::new(self.plan, schema)));
        Encoder {
            sink,
            // Parquet takes its rows in small batches, and keeps them encoded.
            full_at: 2 * if options.format == Format::Parquet {
                BLOCK_BYTES
            } else {
                self.block_bytes
            },
            compressor: options.compression.map(Compressor::new),
            #[cfg(feature = "parquet")]
            row_groups: self
                .row_groups
                .as_ref()
                .and_then(|first| Some(first.lock().ok()?.another())),
        }
    }
}

impl<'a> Writer<'a> {
    /// Writes the header. The last value tells how many of its cells were guarded.
    #[cfg_attr(not(feature = "arrow"), allow(unused_variables, unused_mut))]
    pub(crate) fn open<'p>(
        target: Target<'a>,
        plan: &'p Plan,
        variant: &Variant,
    ) -> Result<(Self, Encoders<'p>, u64)> {
        let mut encoders = Encoders {
            plan,
            block_bytes: BLOCK_BYTES,
            #[cfg(feature = "arrow")]
            schema: None,
            #[cfg(feature = "parquet")]
            row_groups: None,
        };
        match target {
            #[cfg(feature = "arrow")]
            Target::Batches(batches) => {
                batches.push(arrow_array::RecordBatch::new_empty(
                    encoders.schema.insert(arrow::schema(plan, variant)).clone(),
                ));
                encoders.block_bytes = arrow::MAX_BATCH_BYTES / 2;
                Ok((Self(State::Plain(Target::Batches(batches))), encoders, 0))
            }
            #[cfg(feature = "parquet")]
            Target::Bytes(bytes) if plan.options.format == Format::Parquet => {
                let (file, row_groups) = parquet::File::new(
                    bytes,
                    plan,
                    encoders.schema.insert(arrow::schema(plan, variant)),
                )?;
                (encoders.row_groups, encoders.block_bytes) =
                    (Some(row_groups.into()), parquet::ROW_GROUP_BYTES);
                Ok((Self(State::Parquet(file.into())), encoders, 0))
            }
            #[cfg(not(feature = "parquet"))]
            Target::Bytes(_) if plan.options.format == Format::Parquet => {
                Err(crate::format::built_without_parquet())
            }
            Target::Bytes(bytes) => {
                let mut header = Delimited::new(plan);
                if plan.options.format != Format::Jsonl {
                    plan.names().for_each(|name| header.text(name.as_bytes()));
                    header.end_row();
                }
                compress_all(&header.bytes, plan.options.compression, bytes)?;
                Ok((Self(State::Plain(Target::Bytes(bytes))), encoders, header.guarded))
            }
        }
    }

    /// Writes `encoded` and leaves it empty.
    pub(crate) fn write(&mut self, encoded: &mut Encoded) -> Result<()> {
        match &mut self.0 {
            State::Plain(Target::Bytes(bytes)) => {
                bytes.write_all(&encoded.bytes).map_err(Error::output)?
            }
            #[cfg(feature = "arrow")]
            State::Plain(Target::Batches(batches)) => batches.extend(encoded.batch.take()),
            #[cfg(feature = "parquet")]
            State::Parquet(_) if encoded.row_group.is_empty() => {}
            #[cfg(feature = "parquet")]
            State::Parquet(file) => file.append(std::mem::take(&mut encoded.row_group))?,
        }
        encoded.bytes.clear();
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<()> {
        match self.0 {
            State::Plain(Target::Bytes(bytes)) => bytes.flush().map_err(Error::output),
            #[cfg(feature = "arrow")]
            State::Plain(Target::Batches(_)) => Ok(()),
            #[cfg(feature = "parquet")]
            State::Parquet(file) => file.finish(),
        }
    }
}

/// Writes `plain` as it is, or as one compressed member.
pub(crate) fn compress_all(
    plain: &[u8],
    compression: Option<Compression>,
    bytes: &mut dyn Write,
) -> Result<()> {
    let mut packed = Buffer::default();
    if let Some(compression) = compression {
        Compressor::new(compression).compress(plain, &mut packed)?;
    }
    bytes.write_all(if compression.is_some() { &packed } else { plain }).map_err(Error::output)
}
