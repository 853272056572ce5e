//! A set of short texts, numbered in the order of their arrival. It allocates nothing for each.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

#[derive(Debug, Default)]
pub(crate) struct TextSet {
    /// All texts back to back, and where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Each text's number, and enough of its hash for the table to grow without reading it.
    table: HashTable<(u32, u32)>,
}

fn short_hash(text: &[u8]) -> u32 {
    FxBuildHasher.hash_one(text) as u32
}

/// The table uses both the highest and the lowest bits of a hash.
fn table_hash(short: u32) -> u64 {
    u64::from(short).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl TextSet {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// About the memory that it takes.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len() + 24 * self.len()
    }

    #[inline]
    pub(crate) fn get(&self, number: usize) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[number]]
    }

    #[inline]
    fn find(&self, text: &[u8], hash: u32) -> Option<usize> {
        let is_it =
            |&(number, known): &(u32, u32)| known == hash && self.get(number as usize) == text;
        self.table.find(table_hash(hash), is_it).map(|&(number, _)| number as usize)
    }

    #[inline]
    pub(crate) fn contains(&self, text: &[u8]) -> bool {
        self.find(text, short_hash(text)).is_some()
    }

    /// Returns the number of a text, which is added if it is new.
    #[inline]
    pub(crate) fn insert(&mut self, text: &[u8]) -> usize {
        let hash = short_hash(text);
        if let Some(number) = self.find(text, hash) {
            return number;
        }
        let number = u32::try_from(self.len()).expect("memory ends long before 2^32 texts");
        self.table.insert_unique(table_hash(hash), (number, hash), |&(_, hash)| table_hash(hash));
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
        number as usize
    }

    /// Frees the memory for looking texts up. Only `get` may be called afterwards.
    pub(crate) fn freeze(&mut self) {
        self.table = HashTable::new();
    }
}
