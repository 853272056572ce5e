//! Compressed output.

use std::io::{self, Write};

use super::extensions::Compression;
use crate::base::{Buffer, Error, Result};

/// Makes each piece a gzip member or a zstd frame of its own; joined, they are one valid file.
pub(crate) struct Compressor {
    compression: Compression,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

impl Compressor {
    pub(crate) fn new(compression: Compression) -> Self {
        Self { compression, zstd: None }
    }

    pub(crate) fn compress(&mut self, plain: &[u8], packed: &mut Buffer) -> Result<()> {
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
        let size = zstd.compress_to_buffer(
            plain,
            packed.spare(zstd::zstd_safe::compress_bound(plain.len())),
        )?;
        packed.advance(size);
        Ok(())
    }
}
