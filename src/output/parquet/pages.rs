//! Column chunks from pages that we encode ourselves. The library writes their headers.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

pub(super) type Chunk = (Bytes, ColumnCloseResult);

pub(super) fn push_varint(mut value: usize, bytes: &mut Vec<u8>) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// Appends values that are packed already, as one run of so many groups of eight.
pub(super) fn push_packed(groups: usize, packed: &[u8], bytes: &mut Vec<u8>) {
    push_varint(groups << 1 | 1, bytes);
    bytes.extend_from_slice(packed);
}

/// The same for levels, which have their length in front.
pub(super) fn push_levels(groups: usize, packed: &[u8], bytes: &mut Vec<u8>) {
    let mut run = Vec::new();
    push_packed(groups, packed, &mut run);
    bytes.extend((run.len() as u32).to_le_bytes().into_iter().chain(run));
}

pub(super) fn data_page(
    snappy: Vec<u8>,
    plain_len: usize,
    values: usize,
    encoding: Encoding,
) -> CompressedPage {
    let (def_level_encoding, rep_level_encoding) = (Encoding::RLE, Encoding::RLE);
    let page = Page::DataPage {
        buf: snappy.into(),
        num_values: values as u32,
        encoding,
        def_level_encoding,
        rep_level_encoding,
        statistics: None,
    };
    CompressedPage::new(page, plain_len)
}

/// A dictionary page, if there is one, comes first.
pub(super) fn chunk(
    column: &ColumnDescPtr,
    pages: Vec<CompressedPage>,
    rows: usize,
) -> Result<Chunk> {
    let mut sink = TrackedWrite::new(Vec::with_capacity(
        pages.iter().map(|page| page.compressed_size() + 64).sum(),
    ));
    let (mut writer, mut encodings) =
        (SerializedPageWriter::new(&mut sink), vec![Encoding::PLAIN, Encoding::RLE]);
    let (mut plain_len, mut values, mut dictionary_len) = (0, 0, 0);
    for page in pages {
        let is_dictionary = page.compressed_page().is_dictionary_page();
        let written = writer.write_page(page)?;
        plain_len += written.uncompressed_size as i64;
        if is_dictionary {
            encodings.push(Encoding::RLE_DICTIONARY);
            dictionary_len = written.bytes_written as i64;
        } else {
            values += i64::from(written.num_values);
        }
    }
    let bytes = Bytes::from(sink.into_inner()?);
    let metadata = ColumnChunkMetaData::builder(column.clone())
        .set_compression(Compression::SNAPPY)
        .set_encodings(encodings)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(plain_len)
        .set_num_values(values)
        .set_dictionary_page_offset((dictionary_len > 0).then_some(0))
        .set_data_page_offset(dictionary_len)
        .build()?;
    let (bytes_written, rows_written) = (bytes.len() as u64, rows as u64);
    Ok((
        bytes,
        ColumnCloseResult {
            bytes_written,
            rows_written,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        },
    ))
}
