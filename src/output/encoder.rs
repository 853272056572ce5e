//! A worker's way into the output, whatever the format.

use std::io::{self, Write};

#[cfg(feature = "arrow")]
use super::arrow::Columns;
use super::delimited::Delimited;
use super::jsonl::Jsonl;
use crate::buffer::Buffer;
use crate::columns::Sink;
use crate::columns::quick::Values;
use crate::error::{Error, Result};
use crate::format::Compression;
use crate::game::{Cells, Step};
use crate::input::Block;
use crate::record::{Batch, Row};

/// A sink for whole rows.
pub(crate) trait RowSink: Sink + Sized {
    /// Begins a row with the cells that it takes over from the input.
    fn carry(&mut self, row: &Row);
    fn end_row(&mut self);
    /// About how many bytes are held.
    fn size(&self) -> usize;

    /// Writes whole rows: the carried cells of `batch`, and then `columns`.
    fn write_batch<'a>(
        &mut self,
        batch: &Batch,
        columns: impl Iterator<Item = Values<'a>> + Clone,
    ) {
        write_row_by_row(self, batch, columns);
    }
}

#[inline(never)]
pub(super) fn write_row_by_row<'a>(
    sink: &mut impl RowSink,
    batch: &Batch,
    columns: impl Iterator<Item = Values<'a>> + Clone,
) {
    for index in 0..batch.len() {
        let row = batch.row(index);
        sink.carry(&row);
        columns.clone().for_each(|column| column.write(index, row.board, sink));
        sink.end_row();
    }
}

pub(crate) enum AnySink {
    Delimited(Delimited),
    Jsonl(Jsonl),
    #[cfg(feature = "arrow")]
    Columns(Columns),
}

/// Runs `$body` with an encoder's sink as its own type, so that a loop in it has no dispatch.
macro_rules! with_sink {
    ($any:expr, |$sink:ident| $body:expr) => {
        match $any {
            $crate::output::AnySink::Delimited($sink) => $body,
            $crate::output::AnySink::Jsonl($sink) => $body,
            #[cfg(feature = "arrow")]
            $crate::output::AnySink::Columns($sink) => $body,
        }
    };
}
pub(crate) use with_sink;

macro_rules! delegate {
    ($($method:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $method(&mut self, $($argument: $type),*) {
            with_sink!(self, |sink| sink.$method($($argument),*))
        }
    )*};
}

impl Sink for AnySink {
    delegate! {
        null();
        int(value: u64);
        float(value: f64);
        boolean(value: bool);
        word(word: &[u8]);
        outcome(outcome: crate::Outcome);
        board(cells: Cells, step: Option<Step>);
        ints(values: impl Iterator<Item = u64>);
        boards(cells: Cells, steps: impl Iterator<Item = Step>);
    }
}

impl RowSink for AnySink {
    delegate! {
        carry(row: &Row);
        end_row();
    }

    fn size(&self) -> usize {
        with_sink!(self, |sink| sink.size())
    }
}

/// Rows that are ready to be written.
#[derive(Default)]
pub(crate) struct Encoded {
    pub(super) bytes: Buffer,
    pub(crate) guarded: u64,
    #[cfg(feature = "arrow")]
    pub(super) batch: Option<arrow_array::RecordBatch>,
    #[cfg(feature = "parquet")]
    pub(super) row_group: Vec<parquet::arrow::arrow_writer::ArrowColumnChunk>,
}

pub(crate) struct Encoder {
    pub(crate) sink: AnySink,
    /// The size at which the rows so far are to be taken.
    pub(crate) full_at: usize,
    pub(super) compressor: Option<Compressor>,
    #[cfg(feature = "parquet")]
    pub(super) row_groups: Option<super::parquet::RowGroupEncoder>,
}

impl Encoder {
    #[cfg_attr(not(feature = "arrow"), allow(unused_variables))]
    pub(crate) fn begin(&mut self, block: &Block) {
        #[cfg(feature = "arrow")]
        if let AnySink::Columns(columns) = &mut self.sink {
            columns.take_from(block.batch.as_ref());
        }
    }

    /// Moves the rows so far into `encoded`, and returns about how many bytes wait there.
    #[cfg_attr(not(feature = "parquet"), allow(unused_variables))]
    pub(crate) fn take(&mut self, encoded: &mut Encoded, ends_block: bool) -> Result<usize> {
        let bytes = match &mut self.sink {
            AnySink::Delimited(sink) => {
                encoded.guarded = std::mem::take(&mut sink.guarded);
                &mut sink.bytes
            }
            AnySink::Jsonl(sink) => &mut sink.bytes,
            #[cfg(feature = "arrow")]
            AnySink::Columns(columns) => {
                let size = columns.size();
                encoded.batch = columns.finish()?;
                #[cfg(feature = "parquet")]
                if let Some(row_groups) = &mut self.row_groups {
                    encoded
                        .batch
                        .take()
                        .iter()
                        .try_for_each(|batch| row_groups.add(batch, size))?;
                    encoded.row_group = row_groups.take(ends_block)?;
                    return Ok(encoded
                        .row_group
                        .iter()
                        .map(|chunk| chunk.close().bytes_written as usize)
                        .sum());
                }
                // Batches in memory are kept anyway, so their waiting costs nothing.
                return Ok(0);
            }
        };
        match &mut self.compressor {
            Some(compressor) if !bytes.is_empty() => {
                compressor.compress(bytes, &mut encoded.bytes)?
            }
            _ => std::mem::swap(bytes, &mut encoded.bytes),
        }
        bytes.clear();
        Ok(encoded.bytes.len())
    }
}

/// Makes each piece a gzip member or a zstd frame of its own; joined, they are one valid file.
pub(super) struct Compressor {
    compression: Compression,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

impl Compressor {
    pub(super) fn new(compression: Compression) -> Self {
        Self { compression, zstd: None }
    }

    pub(super) fn compress(&mut self, plain: &[u8], packed: &mut Buffer) -> Result<()> {
        self.try_compress(plain, packed).map_err(|error| Error::io("compress the output", error))
    }

    fn try_compress(&mut self, plain: &[u8], packed: &mut Buffer) -> io::Result<()> {
        if self.compression == Compression::Gzip {
            let mut gzip = flate2::write::GzEncoder::new(packed, flate2::Compression::new(3));
            return gzip.write_all(plain).and_then(|()| gzip.try_finish());
        }
        let zstd = match &mut self.zstd {
            Some(zstd) => zstd,
            none => none.insert(zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?),
        };
        zstd.include_checksum(true)?;
        let size = zstd
            .compress_to_buffer(plain, packed.room(zstd::zstd_safe::compress_bound(plain.len())))?;
        packed.advance(size);
        Ok(())
    }
}
