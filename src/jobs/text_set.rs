//! A set of short texts, numbered in the order of their arrival. It allocates nothing for each.
//!
//! A large set spends its time waiting for memory. It has a table of its own, since a library's gives
//! no way to fetch the slots of many texts at once.

use std::hash::BuildHasher;
use std::hint::black_box;

use rustc_hash::FxBuildHasher;

/// The texts whose slots are fetched together.
const FETCHED_AT_ONCE: usize = 64;
/// A table with fewer slots stays in the cache by itself.
const LARGE_TABLE: usize = 1 << 15;

#[derive(Debug, Default)]
pub(crate) struct TextSet {
    /// All texts back to back, and where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// A text stands in the first free slot from the home of its hash on. A quarter stays free.
    slots: Vec<TextSlot>,
}

#[derive(Clone, Copy, Debug, Default)]
struct TextSlot {
    /// It is odd, or 0 if the slot is free.
    hash: u32,
    number: u32,
}

fn hash_of(text: &[u8]) -> u32 {
    (FxBuildHasher.hash_one(text).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32 | 1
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

    pub(crate) fn texts(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|number| self.get(number))
    }

    /// The slot at which the search for a hash begins. A larger hash never has an earlier home, so a
    /// growing table is copied from front to back.
    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 32) as usize
    }

    /// The first slot from the home of `hash` on that is free, or for which `is_it` holds.
    #[inline]
    fn probe(&self, hash: u32, is_it: impl Fn(TextSlot) -> bool) -> usize {
        let mut place = self.home(hash);
        while self.slots[place].hash != 0 && !is_it(self.slots[place]) {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }

    #[inline]
    fn place_of(&self, text: &[u8], hash: u32) -> usize {
        self.probe(hash, |slot| slot.hash == hash && self.get(slot.number as usize) == text)
    }

    #[inline]
    pub(crate) fn contains(&self, text: &[u8]) -> bool {
        !self.slots.is_empty() && self.slots[self.place_of(text, hash_of(text))].hash != 0
    }

    /// Returns the number of a text, which is added if it is new.
    #[inline]
    pub(crate) fn insert(&mut self, text: &[u8]) -> usize {
        self.insert_hashed(text, hash_of(text))
    }

    /// As `insert` for each text, but faster if the set is large.
    pub(crate) fn insert_all<'t>(&mut self, texts: impl Iterator<Item = &'t [u8]>) -> Vec<usize> {
        let hashed: Vec<_> = texts.map(|text| (text, hash_of(text))).collect();
        let mut numbers = Vec::with_capacity(hashed.len());
        for some in hashed.chunks(FETCHED_AT_ONCE) {
            self.fetch(some);
            numbers.extend(some.iter().map(|&(text, hash)| self.insert_hashed(text, hash)));
        }
        numbers
    }

    /// Brings into the cache what inserting some texts will read. The loads of one loop do not depend
    /// on each other, so the processor waits for their cache misses together.
    fn fetch(&self, hashed: &[(&[u8], u32)]) {
        if self.slots.len() < LARGE_TABLE {
            return;
        }
        for &(_, hash) in hashed {
            black_box(self.slots[self.home(hash)].hash);
        }
        let mut likely_numbers = [0; FETCHED_AT_ONCE];
        for (number, &(_, hash)) in likely_numbers.iter_mut().zip(hashed) {
            *number = self.slots[self.probe(hash, |slot| slot.hash == hash)].number;
        }
        for number in likely_numbers {
            black_box(self.get(number as usize).last().copied());
        }
    }

    #[inline]
    fn insert_hashed(&mut self, text: &[u8], hash: u32) -> usize {
        if 4 * (self.len() + 1) > 3 * self.slots.len() {
            self.grow();
        }
        let place = self.place_of(text, hash);
        if self.slots[place].hash == 0 {
            let number = u32::try_from(self.len()).expect("memory ends long before 2^32 texts");
            self.slots[place] = TextSlot { hash, number };
            self.bytes.extend_from_slice(text);
            self.ends.push(self.bytes.len());
        }
        self.slots[place].number as usize
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![TextSlot::default(); (2 * self.slots.len()).max(4)];
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot.hash != 0 {
                let place = self.probe(slot.hash, |_| false);
                self.slots[place] = slot;
            }
        }
    }

    /// Frees the memory for looking texts up. Only `get` may be called afterwards.
    pub(crate) fn freeze(&mut self) {
        self.slots = Vec::new();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::base::mix;

    /// There are enough texts for some to share their whole hash.
    #[test]
    fn texts_get_the_numbers_that_a_plain_map_gives() {
        let texts: Vec<_> = (0..400_000).map(|draw| (mix(draw) % 300_000).to_string()).collect();
        let (mut set, mut plain) = (TextSet::default(), HashMap::new());
        for some in texts.chunks(1000) {
            assert_eq!(set.contains(some[0].as_bytes()), plain.contains_key(&some[0]));
            let numbers = set.insert_all(some.iter().map(String::as_bytes));
            for (text, number) in some.iter().zip(numbers) {
                let next = plain.len();
                assert_eq!(number, *plain.entry(text).or_insert(next));
                assert_eq!(
                    (set.insert(text.as_bytes()), set.get(number)),
                    (number, text.as_bytes())
                );
            }
        }
        let mut hashes: Vec<_> = set.texts().map(hash_of).collect();
        hashes.sort_unstable();
        assert!(hashes.windows(2).any(|pair| pair[0] == pair[1]));
    }
}
