//! Reads a range of the pages of a column chunk, so that threads can decode one chunk in parallel.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::storage::{FileCursor, SharedFile};

/// Most page headers fit in one read of this size.
const HEADER_BYTES: usize = 512;
/// A range of fewer stored bytes would not be worth the cost of its own decoder.
const MIN_RANGE_BYTES: u64 = 64 << 10;

/// Some consecutive data pages of a column chunk.
#[derive(Clone)]
pub(super) struct PageRange {
    bytes: Range<u64>,
    pub(super) dictionary: Option<Page>,
    starts_chunk: bool,
}

impl PageRange {
    /// All data pages of a chunk. This decompresses its dictionary.
    pub(super) fn of_chunk(file: &SharedFile, chunk: &ColumnChunkMetaData) -> Result<Self> {
        let (start, len) = chunk.byte_range();
        let mut range = Self { bytes: start..start + len, dictionary: None, starts_chunk: true };
        let (mut pages, source) = open_pages(file, chunk, range.bytes.clone())?;
        if pages.peek_next_page()?.is_some_and(|page| page.is_dict) {
            range.dictionary = pages.get_next_page()?;
            range.bytes.start = source.end_of_last_page.load(Relaxed);
        }
        Ok(range)
    }

    /// Cuts the pages of a column that is not repeated into ranges, and returns each with its rows.
    /// The chunk should have `rows` in all.
    pub(super) fn split(
        self,
        file: &SharedFile,
        chunk: &ColumnChunkMetaData,
        rows: usize,
    ) -> Vec<(Self, Range<usize>)> {
        // Each range decodes the dictionary again, so a large dictionary needs large ranges.
        let dictionary_bytes = self.dictionary.as_ref().map_or(0, |page| page.buffer().len());
        let min_bytes = MIN_RANGE_BYTES.max(dictionary_bytes as u64 / 4);
        let (mut ranges, mut rest, mut first_row) = (Vec::new(), self, 0);
        for PageStart { offset, row } in page_starts(file, chunk, rest.bytes.clone()) {
            if offset - rest.bytes.start >= min_bytes && first_row < row && row < rows {
                let pages = Self { bytes: rest.bytes.start..offset, ..rest.clone() };
                ranges.push((pages, first_row..row));
                (rest.bytes.start, rest.starts_chunk, first_row) = (offset, false, row);
            }
        }
        ranges.push((rest, first_row..rows));
        ranges
    }

    pub(super) fn reader(
        &self,
        file: &SharedFile,
        chunk: &ColumnChunkMetaData,
    ) -> Result<Box<dyn PageReader>> {
        let (data_pages, _) = open_pages(file, chunk, self.bytes.clone())?;
        let mut dictionary = self.dictionary.clone();
        // The first range shows the dictionary in any case, as a categorical keeps unused entries.
        let next_pages = dictionary.take_if(|_| self.starts_chunk).into_iter().collect();
        Ok(Box::new(RangeReader { data_pages, dictionary, next_pages }))
    }
}

struct PageStart {
    offset: u64,
    row: usize,
}

/// The list ends at a damaged header. Decoding reports that again, after the rows before it.
fn page_starts(
    file: &SharedFile,
    chunk: &ColumnChunkMetaData,
    bytes: Range<u64>,
) -> Vec<PageStart> {
    let (mut starts, mut row) = (Vec::new(), 0);
    let Ok((mut pages, source)) = open_pages(file, chunk, bytes) else { return starts };
    while let Ok(Some(PageMetadata { num_levels: Some(rows), .. })) = pages.peek_next_page() {
        starts.push(PageStart { offset: source.start_of_last_header.load(Relaxed), row });
        row = row.saturating_add(rows);
        if pages.skip_next_page().is_err() {
            break;
        }
    }
    starts
}

fn open_pages(
    file: &SharedFile,
    chunk: &ColumnChunkMetaData,
    bytes: Range<u64>,
) -> Result<(SerializedPageReader<PageSource>, Arc<PageSource>)> {
    let only_these_bytes = ColumnChunkMetaData::builder(chunk.column_descr_ptr())
        .set_compression(chunk.compression())
        .set_data_page_offset(bytes.start as i64)
        .set_total_compressed_size((bytes.end - bytes.start) as i64)
        .build()?;
    let source = Arc::new(PageSource {
        file: file.clone(),
        start_of_last_header: bytes.start.into(),
        end_of_last_page: bytes.start.into(),
    });
    // The number of rows matters only together with a page index.
    let pages = SerializedPageReader::new(source.clone(), &only_these_bytes, 0, None)?;
    Ok((pages, source))
}

/// The file as the library reads it. The library does not say where a page is, but its reads show
/// it.
struct PageSource {
    file: SharedFile,
    start_of_last_header: AtomicU64,
    end_of_last_page: AtomicU64,
}

impl Length for PageSource {
    fn len(&self) -> u64 {
        self.file.len
    }
}

impl ChunkReader for PageSource {
    type T = BufReader<FileCursor>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        self.start_of_last_header.store(start, Relaxed);
        Ok(BufReader::with_capacity(HEADER_BYTES, self.file.cursor_at(start)))
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes> {
        let end = start.saturating_add(len as u64);
        if end > self.file.len {
            return Err(ParquetError::EOF("a page ends after the file".into()));
        }
        self.end_of_last_page.store(end, Relaxed);
        let mut bytes = vec![0; len];
        self.file.cursor_at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// Gives the data pages of a range, and the dictionary before the first page that needs it.
struct RangeReader {
    data_pages: SerializedPageReader<PageSource>,
    /// `None` once it has been given.
    dictionary: Option<Page>,
    next_pages: VecDeque<Page>,
}

impl PageReader for RangeReader {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        if self.next_pages.is_empty()
            && let Some(page) = self.data_pages.get_next_page()?
        {
            if matches!(page.encoding(), Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY) {
                self.next_pages.extend(self.dictionary.take());
            }
            self.next_pages.push_back(page);
        }
        Ok(self.next_pages.pop_front())
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.data_pages.at_record_boundary()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        Err(ParquetError::NYI("only a reader that skips rows looks ahead".into()))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}

impl Iterator for RangeReader {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}
