//! A dictionary of strings, in its own order and with its unused entries.
//!
//! pandas takes its categories from the dictionary page, which the library would fill in the order
//! of the rows. Every row group repeats that page, so a large dictionary without an order keeps
//! only the entries that its row group uses.

use arrow_array::cast::AsArray;
use arrow_array::{AnyDictionaryArray, Array, ArrayRef};
use arrow_schema::DataType;
use parquet::basic::Encoding;
use parquet::column::page::CompressedPage;
use parquet::errors::Result;
use parquet::schema::types::ColumnDescPtr;
use rustc_hash::FxHashMap;

use super::pages::{EncodedChunk, chunk, data_page, dictionary_page, push_keys, push_presence};
use crate::batch::cast;

/// A dictionary with more entries than this is a large one.
const MAX_WHOLE_ENTRIES: usize = 1 << 15;

#[derive(Default)]
pub(crate) struct Categories {
    is_ordered: bool,
    indices: FxHashMap<String, u32>,
    /// The dictionary page.
    entries: Vec<u8>,
    /// The latest dictionary, and the index of each of its entries.
    latest: Option<(ArrayRef, Vec<u32>)>,
    pages: Vec<CompressedPage>,
    rows: usize,
}

impl Categories {
    pub(crate) fn new(is_ordered: bool) -> Self {
        Self { is_ordered, ..Self::default() }
    }

    /// The index of each string in the dictionary page, to which new ones are added.
    fn indices_of(&mut self, strings: &ArrayRef) -> Result<Vec<u32>> {
        let strings = cast(strings, &DataType::LargeUtf8)?;
        let mut index = |entry: &str| {
            let next = self.indices.len() as u32;
            *self.indices.entry(entry.into()).or_insert_with(|| {
                self.entries.extend((entry.len() as u32).to_le_bytes());
                self.entries.extend(entry.as_bytes());
                next
            })
        };
        Ok(strings.as_string::<i64>().iter().map(|entry| entry.map_or(0, &mut index)).collect())
    }

    fn indices_of_rows(&mut self, dictionary: &dyn AnyDictionaryArray) -> Result<Vec<u32>> {
        let values = dictionary.values();
        if values.is_empty() || (values.len() > MAX_WHOLE_ENTRIES && !self.is_ordered) {
            return self.indices_of(&arrow_select::take::take(values, dictionary.keys(), None)?);
        }
        let is_same = |(known, _): &(ArrayRef, Vec<u32>)| known.to_data().ptr_eq(&values.to_data());
        let indices = match self.latest.take().filter(is_same) {
            Some((_, indices)) => indices,
            None => self.indices_of(values)?,
        };
        let of_rows = dictionary.normalized_keys().into_iter().map(|key| indices[key]).collect();
        self.latest = Some((values.clone(), indices));
        Ok(of_rows)
    }

    pub(crate) fn add(&mut self, column: &ArrayRef) -> Result<()> {
        let nulls = column.logical_nulls();
        let is_present = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let mut page = Vec::new();
        push_presence(column.len(), Some(is_present), &mut page);
        let indices = self.indices_of_rows(column.as_any_dictionary())?.into_iter().enumerate();
        let keys: Vec<_> = indices
            .filter(|&(row, _)| is_present(row))
            .map(|(_, index)| u64::from(index))
            .collect();
        push_keys(&keys, self.indices.len(), &mut page);
        self.pages.push(data_page(&page, column.len(), Encoding::RLE_DICTIONARY)?);
        self.rows += column.len();
        Ok(())
    }

    pub(crate) fn close(mut self, column: &ColumnDescPtr) -> Result<EncodedChunk> {
        self.pages.insert(0, dictionary_page(&self.entries, self.indices.len())?);
        chunk(column, self.pages, self.rows, None)
    }
}
