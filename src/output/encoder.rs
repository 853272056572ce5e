//! A worker's way into the output, whatever the format.

use std::sync::Arc;

#[cfg(feature = "arrow")]
use super::arrow::ArrowEncoder;
use super::folder::{Partitioner, Partitioning};
#[cfg(feature = "parquet")]
use super::parquet::{ColumnChunk, ROW_GROUP_BYTES, RowGroupEncoder, Setup};
use super::text::{Compressor, FormulaGuard, TextEncoder};
use crate::base::{Buffer, Result};
use crate::batch::{ColumnValues, Compression, Field, Format};

/// The text that one block aims at: little enough to stay in the core's cache until it is written.
const TEXT_BYTES: usize = 512 << 10;
/// Larger blocks, so that each partition's file gets more than a few rows at a time.
const PARTITIONED_TEXT_BYTES: usize = 4 << 20;
/// Offsets are 32 bits wide, and this keeps a record batch far below that.
#[cfg(feature = "arrow")]
const RECORD_BATCH_BYTES: usize = 8 << 20;

/// How an output is encoded. It makes an encoder for each worker.
#[derive(Clone)]
pub(crate) enum Encoding {
    /// No rows are encoded, because the job only counts them.
    Nothing,
    Text {
        fields: Vec<Field>,
        format: Format,
        guard: FormulaGuard,
        compression: Option<Compression>,
        has_bom: bool,
    },
    #[cfg(feature = "arrow")]
    Arrow {
        fields: Vec<Field>,
        schema: arrow_schema::SchemaRef,
    },
    #[cfg(feature = "parquet")]
    Parquet(Arc<Setup>),
    Partitioned(Arc<Partitioning>),
}

impl Encoding {
    /// The output that one block should give.
    pub(crate) fn block_bytes(&self) -> usize {
        match self {
            Self::Nothing | Self::Text { .. } => TEXT_BYTES,
            #[cfg(feature = "arrow")]
            Self::Arrow { .. } => RECORD_BATCH_BYTES,
            #[cfg(feature = "parquet")]
            Self::Parquet(_) => ROW_GROUP_BYTES,
            Self::Partitioned(partitioning) => {
                partitioning.of_parts.block_bytes().max(PARTITIONED_TEXT_BYTES)
            }
        }
    }

    pub(crate) fn encoder(&self) -> Encoder {
        Encoder(match self {
            Self::Nothing => State::Nothing,
            Self::Text { fields, format, guard, compression, .. } => State::Text {
                open: TextEncoder::new(fields, *format, *guard),
                compressor: compression.map(Compressor::new),
                compressed: Buffer::default(),
            },
            #[cfg(feature = "arrow")]
            Self::Arrow { fields, schema } => State::Arrow {
                open: ArrowEncoder::new(schema.clone(), fields.iter().map(|field| field.kind)),
                sealed: Vec::new(),
            },
            #[cfg(feature = "parquet")]
            Self::Parquet(setup) => {
                State::Parquet { open: RowGroupEncoder::new(setup), sealed: Vec::new() }
            }
            Self::Partitioned(partitioning) => {
                State::Partitioned(Partitioner::new(partitioning.clone()))
            }
        })
    }
}

pub(crate) struct Encoder(pub(super) State);

/// Rows are open while more may join them. Sealed rows wait to be written.
#[allow(clippy::large_enum_variant, reason = "there is one for each thread")]
pub(super) enum State {
    Nothing,
    Text {
        open: TextEncoder,
        compressor: Option<Compressor>,
        compressed: Buffer,
    },
    #[cfg(feature = "arrow")]
    Arrow {
        open: ArrowEncoder,
        sealed: Vec<arrow_array::RecordBatch>,
    },
    #[cfg(feature = "parquet")]
    Parquet {
        open: RowGroupEncoder,
        sealed: Vec<ColumnChunk>,
    },
    Partitioned(Partitioner),
}

impl Encoder {
    /// Adds some rows.
    pub(crate) fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        match &mut self.0 {
            _ if columns.first().is_none_or(|first| first.rows() == 0) => Ok(()),
            State::Nothing => Ok(()),
            State::Text { open, .. } => open.encode(columns),
            #[cfg(feature = "arrow")]
            State::Arrow { open, .. } => open.encode(columns.iter()),
            #[cfg(feature = "parquet")]
            State::Parquet { open, .. } => open.encode(columns),
            State::Partitioned(partitioner) => partitioner.encode(columns),
        }
    }

    /// About how many bytes the open rows take.
    pub(super) fn size(&self) -> usize {
        match &self.0 {
            State::Nothing => 0,
            State::Text { open, .. } => open.bytes.len(),
            #[cfg(feature = "arrow")]
            State::Arrow { open, .. } => open.size,
            #[cfg(feature = "parquet")]
            State::Parquet { open, .. } => open.size(),
            State::Partitioned(partitioner) => partitioner.size,
        }
    }

    /// Whether the block has given so much more than it should that its rows have to go out now.
    pub(crate) fn is_full(&self) -> bool {
        let limit = match &self.0 {
            State::Nothing | State::Text { .. } => 3 * TEXT_BYTES,
            #[cfg(feature = "arrow")]
            State::Arrow { .. } => 4 * RECORD_BATCH_BYTES,
            #[cfg(feature = "parquet")]
            State::Parquet { .. } => 2 * ROW_GROUP_BYTES,
            State::Partitioned(_) => 8 * PARTITIONED_TEXT_BYTES,
        };
        self.size() >= limit
    }

    /// Text can be written early at no cost, whereas Parquet would get small row groups.
    pub(crate) fn is_text(&self) -> bool {
        matches!(self.0, State::Text { .. })
    }

    /// Lets a large row use memory that is kept for such rows. A second call gives it back.
    pub(crate) fn swap_memory(&mut self, other: &mut Buffer) {
        if let State::Text { open, .. } = &mut self.0 {
            std::mem::swap(&mut open.bytes, other);
        }
    }

    /// Does all that can be done before it is this worker's turn to write.
    pub(crate) fn seal(&mut self) -> Result<()> {
        match &mut self.0 {
            State::Text { open, compressor: Some(compressor), compressed }
                if !open.bytes.is_empty() =>
            {
                compressor.compress(&open.bytes, compressed)?;
                open.bytes.truncate(0);
            }
            State::Nothing | State::Text { .. } => {}
            #[cfg(feature = "arrow")]
            State::Arrow { open, sealed } => sealed.extend(open.take()?),
            #[cfg(feature = "parquet")]
            State::Parquet { open, sealed } => *sealed = open.take()?,
            State::Partitioned(partitioner) => partitioner.seal()?,
        }
        Ok(())
    }
}
