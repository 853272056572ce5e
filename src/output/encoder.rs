//! A worker's way into the output, whatever the format.

#[cfg(feature = "arrow")]
use super::arrow::ArrowEncoder;
use super::compress::Compressor;
use super::guard::FormulaGuard;
#[cfg(feature = "parquet")]
use super::parquet::{ColumnChunk, ROW_GROUP_BYTES, RowGroupEncoder, Setup};
use super::text::TextEncoder;
use crate::base::{Buffer, Result};
use crate::batch::{Compression, Field, Format, Values};

/// What a block's text should come to: little enough to stay in the core's cache until it is written.
const TEXT_BYTES: usize = 512 << 10;
/// Offsets are 32 bits wide, and this keeps a record batch far below that.
#[cfg(feature = "arrow")]
const RECORD_BATCH_BYTES: usize = 8 << 20;

/// Makes an encoder for each worker.
pub(crate) enum Encoders {
    /// For a job that only counts.
    Nothing,
    Text(Vec<Field>, Format, FormulaGuard, Option<Compression>),
    #[cfg(feature = "arrow")]
    Arrow(Vec<Field>, arrow_schema::SchemaRef),
    #[cfg(feature = "parquet")]
    Parquet(std::sync::Arc<Setup>),
}

impl Encoders {
    /// The output that one block should give.
    pub(crate) fn block_bytes(&self) -> usize {
        match self {
            Self::Nothing | Self::Text(..) => TEXT_BYTES,
            #[cfg(feature = "arrow")]
            Self::Arrow(..) => RECORD_BATCH_BYTES,
            #[cfg(feature = "parquet")]
            Self::Parquet(_) => ROW_GROUP_BYTES,
        }
    }

    pub(crate) fn make(&self) -> Encoder {
        Encoder(match self {
            Self::Nothing => State::Nothing,
            Self::Text(fields, format, guard, compression) => State::Text(
                TextEncoder::new(fields, *format, *guard),
                compression.map(Compressor::new),
                Buffer::default(),
            ),
            #[cfg(feature = "arrow")]
            Self::Arrow(fields, schema) => State::Arrow(
                ArrowEncoder::new(schema.clone(), fields.iter().map(|field| field.kind)),
                Vec::new(),
            ),
            #[cfg(feature = "parquet")]
            Self::Parquet(setup) => State::Parquet(RowGroupEncoder::new(setup), Vec::new()),
        })
    }
}

pub(crate) struct Encoder(pub(super) State);

/// Each format's open rows, and then those that are sealed and wait to be written.
#[allow(clippy::large_enum_variant, reason = "there is one for each thread")]
pub(super) enum State {
    Nothing,
    Text(TextEncoder, Option<Compressor>, Buffer),
    #[cfg(feature = "arrow")]
    Arrow(ArrowEncoder, Vec<arrow_array::RecordBatch>),
    #[cfg(feature = "parquet")]
    Parquet(RowGroupEncoder, Vec<ColumnChunk>),
}

impl Encoder {
    /// Adds some rows.
    pub(crate) fn encode(&mut self, columns: &[Values]) -> Result<()> {
        match &mut self.0 {
            _ if columns.first().is_none_or(|first| first.rows() == 0) => {}
            State::Nothing => {}
            State::Text(text, ..) => text.encode(columns),
            #[cfg(feature = "arrow")]
            State::Arrow(arrow, _) => arrow.encode(columns.iter())?,
            #[cfg(feature = "parquet")]
            State::Parquet(group, _) => group.encode(columns)?,
        }
        Ok(())
    }

    /// Whether the block has given so much more than it should that its rows have to go out now.
    pub(crate) fn is_full(&self) -> bool {
        match &self.0 {
            State::Nothing => false,
            State::Text(text, ..) => text.bytes.len() >= 3 * TEXT_BYTES,
            #[cfg(feature = "arrow")]
            State::Arrow(arrow, _) => arrow.size >= 4 * RECORD_BATCH_BYTES,
            #[cfg(feature = "parquet")]
            State::Parquet(group, _) => group.size >= 2 * ROW_GROUP_BYTES,
        }
    }

    /// Whether rows that are written early cost nothing, as they would in small row groups.
    pub(crate) fn is_text(&self) -> bool {
        matches!(self.0, State::Text(..))
    }

    /// Lets a large row use memory that is kept for such rows, and gives it back when called again.
    pub(crate) fn swap_memory(&mut self, other: &mut Buffer) {
        if let State::Text(text, ..) = &mut self.0 {
            std::mem::swap(&mut text.bytes, other);
        }
    }

    /// Does all that can be done before it is this worker's turn to write.
    pub(crate) fn seal(&mut self) -> Result<()> {
        match &mut self.0 {
            State::Text(text, Some(compressor), sealed) if !text.bytes.is_empty() => {
                compressor.compress(&text.bytes, sealed)?;
                text.bytes.truncate(0);
            }
            State::Nothing | State::Text(..) => {}
            #[cfg(feature = "arrow")]
            State::Arrow(arrow, sealed) => sealed.extend(arrow.take()?),
            #[cfg(feature = "parquet")]
            State::Parquet(group, sealed) => *sealed = group.take()?,
        }
        Ok(())
    }
}
