//! The Parquet pages of a result column of integers, such as `length`.
//!
//! Most values are small, so each one's index in the dictionary is looked up in an array. The
//! library would hash every value.

use parquet::basic::Encoding;
use parquet::column::page::CompressedPage;
use parquet::errors::Result;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::ColumnDescPtr;

use super::pages::{EncodedChunk, chunk, data_page, dictionary_page, push_keys, push_presence};
use crate::batch::NULL;

const PAGE_ROWS: usize = 16 << 10;
/// Once a value reaches this, the rest of the row group is written without the dictionary.
const SMALL: u64 = 1 << 12;
const NO_INDEX: u16 = u16::MAX;

#[derive(Default)]
pub(crate) struct IntegerPages {
    /// The rows of the current page.
    open: Vec<u64>,
    /// The dictionary, and each value's index in it.
    entries: Vec<u64>,
    indices: Vec<u16>,
    /// The least and the greatest value of the closed pages.
    bounds: Option<(u64, u64)>,
    pages: Vec<CompressedPage>,
    rows: usize,
    nulls: usize,
}

impl IntegerPages {
    /// Returns the plain size of what it has added.
    pub(crate) fn add(&mut self, numbers: &[u64]) -> Result<usize> {
        self.open.extend_from_slice(numbers);
        if self.open.len() >= PAGE_ROWS {
            self.close_page()?;
        }
        Ok(size_of_val(numbers))
    }

    fn close_page(&mut self) -> Result<()> {
        let (rows, mut page) = (self.open.len(), Vec::new());
        let has_nulls = self.open.contains(&NULL);
        push_presence(rows, has_nulls.then_some(|row| self.open[row] != NULL), &mut page);
        if has_nulls {
            self.open.retain(|&number| number != NULL);
        }
        if !self.open.is_empty() {
            let widen = |(min, max): (u64, u64), &number: &u64| (min.min(number), max.max(number));
            self.bounds = Some(self.open.iter().fold(self.bounds.unwrap_or((NULL, 0)), widen));
        }
        let max = self.bounds.map_or(0, |(_, max)| max);
        let encoding = if max < SMALL {
            self.indices.resize(max as usize + 1, NO_INDEX);
            self.replace_by_indices();
            push_keys(&self.open, self.entries.len(), &mut page);
            Encoding::RLE_DICTIONARY
        } else {
            page.extend(self.open.iter().flat_map(|number| number.to_le_bytes()));
            Encoding::PLAIN
        };
        self.pages.push(data_page(&page, rows, encoding)?);
        self.rows += rows;
        self.nulls += rows - self.open.len();
        self.open.clear();
        Ok(())
    }

    fn replace_by_indices(&mut self) {
        for number in &mut self.open {
            let index = &mut self.indices[*number as usize];
            if *index == NO_INDEX {
                *index = self.entries.len() as u16;
                self.entries.push(*number);
            }
            *number = u64::from(*index);
        }
    }

    pub(crate) fn close(mut self, column: &ColumnDescPtr) -> Result<EncodedChunk> {
        if !self.open.is_empty() {
            self.close_page()?;
        }
        if self.pages.first().is_some_and(|page| page.encoding() == Encoding::RLE_DICTIONARY) {
            let plain: Vec<u8> =
                self.entries.iter().flat_map(|entry| entry.to_le_bytes()).collect();
            self.pages.insert(0, dictionary_page(&plain, self.entries.len())?);
        }
        let (min, max) = self.bounds.map(|(min, max)| (min as i64, max as i64)).unzip();
        let statistics = ValueStatistics::new(min, max, None, Some(self.nulls as u64), false)
            .with_backwards_compatible_min_max(true);
        chunk(column, self.pages, self.rows, Some(Statistics::Int64(statistics)))
    }
}
