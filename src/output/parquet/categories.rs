//! A dictionary of strings, in its own order and with its unused entries.
//!
//! pandas takes its categories from the dictionary page, which the library would fill in the order
//! of the rows.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescPtr;
use rustc_hash::FxHashMap;

use super::pages::{Chunk, chunk, data_page, push_levels, push_packed};
use crate::batch::cast;

#[derive(Default)]
pub(super) struct Categories {
    places: FxHashMap<String, u32>,
    /// The dictionary page.
    entries: Vec<u8>,
    /// The latest dictionary, and the place of each of its entries.
    latest: Option<(ArrayRef, Vec<u32>)>,
    pages: Vec<CompressedPage>,
    rows: usize,
}

fn compressed(plain: &[u8]) -> Result<Vec<u8>> {
    snap::raw::Encoder::new()
        .compress_vec(plain)
        .map_err(|error| ParquetError::External(error.into()))
}

impl Categories {
    pub(super) fn add(&mut self, column: &ArrayRef) -> Result<()> {
        let (dictionary, nulls) = (column.as_any_dictionary(), column.logical_nulls());
        let values = dictionary.values();
        if self.latest.as_ref().is_none_or(|latest| !latest.0.to_data().ptr_eq(&values.to_data())) {
            let place = |entry: &str| {
                let next = self.places.len() as u32;
                *self.places.entry(entry.into()).or_insert_with(|| {
                    self.entries
                        .extend((entry.len() as u32).to_le_bytes().iter().chain(entry.as_bytes()));
                    next
                })
            };
            let (strings, mut place) = (cast(values, &DataType::LargeUtf8)?, place);
            let places = strings
                .as_string::<i64>()
                .iter()
                .map(|entry| entry.map_or(0, &mut place))
                .collect();
            self.latest = Some((values.clone(), places));
        }
        let places = self.latest.as_ref().map_or(&[][..], |latest| &latest.1);
        let width = (self.places.len().max(2) - 1).ilog2() as usize / 8 + 1;
        let (mut levels, mut keys) = (vec![0; column.len().div_ceil(8)], Vec::new());
        let rows = if places.is_empty() { Vec::new() } else { dictionary.normalized_keys() };
        for (row, key) in rows
            .into_iter()
            .enumerate()
            .filter(|&(row, _)| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)))
        {
            levels[row / 8] |= 1 << (row % 8);
            keys.extend_from_slice(&places[key].to_le_bytes()[..width]);
        }
        let (mut page, groups) = (Vec::new(), keys.len().div_ceil(8 * width));
        keys.resize(8 * width * groups, 0);
        push_levels(levels.len(), &levels, &mut page);
        page.push(8 * width as u8);
        push_packed(groups, &keys, &mut page);
        self.pages.push(data_page(
            compressed(&page)?,
            page.len(),
            column.len(),
            Encoding::RLE_DICTIONARY,
        ));
        self.rows += column.len();
        Ok(())
    }

    pub(super) fn close(mut self, column: &ColumnDescPtr) -> Result<Chunk> {
        let (buf, num_values) = (compressed(&self.entries)?.into(), self.places.len() as u32);
        let page =
            Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false };
        self.pages.insert(0, CompressedPage::new(page, self.entries.len()));
        chunk(column, self.pages, self.rows)
    }
}
