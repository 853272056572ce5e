//! How a thread encodes rows for an output: as one table, by partition, or not at all.

use std::sync::Arc;

use super::partition::{Partitioner, Partitioning};
use crate::base::{Buffer, Result};
use crate::batch::ColumnValues;
use crate::batch::Lists;
use crate::formats::text::output::TEXT_BLOCK_BYTES;
use crate::formats::writing::{RowEncoder, Sink, TableWriter};

/// Makes an encoder for each thread.
#[derive(Clone)]
pub(crate) enum Encoding {
    /// The job only counts its rows.
    Nothing,
    Whole(Arc<dyn TableWriter>),
    Partitioned(Arc<Partitioning>),
}

impl Encoding {
    /// The output that one block should give.
    pub(crate) fn block_bytes(&self) -> usize {
        match self {
            Self::Nothing => TEXT_BLOCK_BYTES,
            Self::Whole(writer) => writer.block_bytes(),
            Self::Partitioned(partitioning) => {
                partitioning.of_parts.block_bytes().max(PARTITIONED_BLOCK_BYTES)
            }
        }
    }

    pub(crate) fn encoder(&self) -> Encoder {
        match self {
            Self::Nothing => Encoder::Nothing,
            Self::Whole(writer) => {
                let mut rows = writer.clone().encoder();
                let blocks = if rows.text().is_some() { 3 } else { 2 };
                Encoder::Whole { rows, limit: blocks * writer.block_bytes(), has_rows: false }
            }
            Self::Partitioned(partitioning) => {
                Encoder::Partitioned(Partitioner::new(partitioning.clone()))
            }
        }
    }
}

/// Larger blocks, so that each partition's file gets more than a few rows at a time.
const PARTITIONED_BLOCK_BYTES: usize = 4 << 20;

pub(crate) enum Encoder {
    Nothing,
    Whole { rows: Box<dyn RowEncoder>, limit: usize, has_rows: bool },
    Partitioned(Partitioner),
}

impl Encoder {
    /// Adds some rows.
    pub(crate) fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        if columns.first().is_none_or(|first| first.rows() == 0) {
            return Ok(());
        }
        match self {
            Self::Nothing => Ok(()),
            Self::Whole { rows, has_rows, .. } => {
                *has_rows = true;
                rows.encode(columns)
            }
            Self::Partitioned(partitioner) => partitioner.encode(columns),
        }
    }

    /// As `RowEncoder::encode_moves`.
    pub(crate) fn encode_moves(
        &mut self,
        of_boards: &[ColumnValues],
        moves: &Lists,
    ) -> Result<bool> {
        let Self::Whole { rows, has_rows, .. } = self else { return Ok(false) };
        let is_encoded = rows.encode_moves(of_boards, moves)?;
        *has_rows |= is_encoded;
        Ok(is_encoded)
    }

    /// Whether the block has given so much more than it should that its rows have to be flushed
    /// now.
    pub(crate) fn is_full(&self) -> bool {
        match self {
            Self::Nothing => false,
            Self::Whole { rows, limit, .. } => rows.size() >= *limit,
            Self::Partitioned(partitioner) => partitioner.size >= 8 * PARTITIONED_BLOCK_BYTES,
        }
    }

    fn text(&mut self) -> Option<&mut Buffer> {
        if let Self::Whole { rows, .. } = self { rows.text() } else { None }
    }

    pub(crate) fn is_text(&mut self) -> bool {
        self.text().is_some()
    }

    /// Lets a large row use memory that is kept for such rows. A second call gives it back.
    pub(crate) fn swap_memory(&mut self, other: &mut Buffer) {
        if let Some(text) = self.text() {
            std::mem::swap(text, other);
        }
    }

    /// Finishes encoding and compressing, so that little is left for this thread's turn to write.
    pub(crate) fn seal(&mut self) -> Result<()> {
        match self {
            Self::Nothing => Ok(()),
            Self::Whole { rows, .. } => rows.seal(),
            Self::Partitioned(partitioner) => partitioner.seal(),
        }
    }

    /// Writes the sealed rows of a table that has no partitions.
    pub(crate) fn write_to(&mut self, sink: &mut Sink) -> Result<()> {
        match self {
            Self::Nothing => Ok(()),
            Self::Whole { rows, has_rows, .. } => {
                *has_rows = false;
                rows.write_to(sink)
            }
            Self::Partitioned(_) => unreachable!("only a folder has partitions"),
        }
    }
}
