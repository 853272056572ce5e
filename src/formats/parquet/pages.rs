//! Column chunks from pages that we encode ourselves. The library writes their headers.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

pub(crate) type EncodedChunk = (Bytes, ColumnCloseResult);

pub(crate) fn push_varint(mut value: usize, bytes: &mut Vec<u8>) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// Appends levels that are packed already, as one run of so many groups of eight. They have their
/// length in front.
pub(crate) fn push_levels(groups: usize, packed: &[u8], bytes: &mut Vec<u8>) {
    push_run_of_levels(groups << 1 | 1, packed, bytes);
}

fn push_run_of_levels(header: usize, levels: &[u8], bytes: &mut Vec<u8>) {
    let mut varint = Vec::new();
    push_varint(header, &mut varint);
    bytes.extend(((varint.len() + levels.len()) as u32).to_le_bytes());
    bytes.extend(varint);
    bytes.extend_from_slice(levels);
}

/// Appends the levels of a column that is not nested. Without `is_present`, no row is null.
pub(crate) fn push_presence(
    rows: usize,
    is_present: Option<impl Fn(usize) -> bool>,
    bytes: &mut Vec<u8>,
) {
    let Some(is_present) = is_present else { return push_run_of_levels(rows << 1, &[1], bytes) };
    let mut packed = vec![0; rows.div_ceil(8)];
    for row in 0..rows {
        packed[row / 8] |= u8::from(is_present(row)) << (row % 8);
    }
    push_levels(packed.len(), &packed, bytes);
}

/// Appends indices into a dictionary of so many entries: their width in bits, and one packed run.
pub(crate) fn push_keys(keys: &[u64], entries: usize, bytes: &mut Vec<u8>) {
    let (width, groups) = ((entries.max(2) - 1).ilog2() as usize + 1, keys.len().div_ceil(8));
    bytes.push(width as u8);
    if keys.is_empty() {
        return;
    }
    push_varint(groups << 1 | 1, bytes);
    let end = bytes.len() + groups * width;
    let (mut pending, mut pending_bits) = (0, 0);
    for key in keys {
        pending |= key << pending_bits;
        pending_bits += width;
        if pending_bits >= 32 {
            bytes.extend((pending as u32).to_le_bytes());
            (pending, pending_bits) = (pending >> 32, pending_bits - 32);
        }
    }
    bytes.extend(pending.to_le_bytes());
    bytes.resize(end, 0);
}

fn compressed(plain: &[u8]) -> Result<Vec<u8>> {
    let snappy = snap::raw::Encoder::new().compress_vec(plain);
    snappy.map_err(|error| ParquetError::External(error.into()))
}

pub(crate) fn dictionary_page(plain: &[u8], entries: usize) -> Result<CompressedPage> {
    let page = Page::DictionaryPage {
        buf: compressed(plain)?.into(),
        num_values: entries as u32,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    };
    Ok(CompressedPage::new(page, plain.len()))
}

/// `values` counts the nulls too.
pub(crate) fn data_page(plain: &[u8], values: usize, encoding: Encoding) -> Result<CompressedPage> {
    Ok(snappy_data_page(compressed(plain)?, plain.len(), values, encoding))
}

pub(crate) fn snappy_data_page(
    snappy: Vec<u8>,
    plain_len: usize,
    values: usize,
    encoding: Encoding,
) -> CompressedPage {
    let page = Page::DataPage {
        buf: snappy.into(),
        num_values: values as u32,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    CompressedPage::new(page, plain_len)
}

/// A dictionary page, if there is one, comes first.
pub(crate) fn chunk(
    column: &ColumnDescPtr,
    pages: Vec<CompressedPage>,
    rows: usize,
    statistics: Option<Statistics>,
) -> Result<EncodedChunk> {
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
    let mut metadata = ColumnChunkMetaData::builder(column.clone())
        .set_compression(Compression::SNAPPY)
        .set_encodings(encodings)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(plain_len)
        .set_num_values(values)
        .set_dictionary_page_offset((dictionary_len > 0).then_some(0))
        .set_data_page_offset(dictionary_len);
    if let Some(statistics) = statistics {
        metadata = metadata.set_statistics(statistics);
    }
    let metadata = metadata.build()?;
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
