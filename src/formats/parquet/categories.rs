//! A dictionary of strings, in its own order and with its unused entries.
//!
//! pandas takes its categories from the dictionary page, which the library would fill in the order
//! of the rows.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use parquet::basic::Encoding;
use parquet::column::page::CompressedPage;
use parquet::errors::Result;
use parquet::schema::types::ColumnDescPtr;
use rustc_hash::FxHashMap;

use super::pages::{OwnChunk, chunk, data_page, dictionary_page, push_keys, push_presence};
use crate::batch::cast;

#[derive(Default)]
pub(crate) struct Categories {
    places: FxHashMap<String, u32>,
    /// The dictionary page.
    entries: Vec<u8>,
    /// The latest dictionary, and the place of each of its entries.
    latest: Option<(ArrayRef, Vec<u32>)>,
    pages: Vec<CompressedPage>,
    rows: usize,
}

impl Categories {
    pub(crate) fn add(&mut self, column: &ArrayRef) -> Result<()> {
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
        let is_present = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let mut page = Vec::new();
        push_presence(column.len(), Some(is_present), &mut page);
        let rows = if places.is_empty() { Vec::new() } else { dictionary.normalized_keys() };
        let present = rows.into_iter().enumerate().filter(|&(row, _)| is_present(row));
        let keys: Vec<_> = present.map(|(_, key)| u64::from(places[key])).collect();
        push_keys(&keys, self.places.len(), &mut page);
        self.pages.push(data_page(&page, column.len(), Encoding::RLE_DICTIONARY)?);
        self.rows += column.len();
        Ok(())
    }

    pub(crate) fn close(mut self, column: &ColumnDescPtr) -> Result<OwnChunk> {
        self.pages.insert(0, dictionary_page(&self.entries, self.places.len())?);
        chunk(column, self.pages, self.rows, None)
    }
}
