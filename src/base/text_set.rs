//! A set of short texts, numbered in the order of their arrival. It allocates nothing for each.
//!
//! A large set spends its time waiting for memory. It has a table of its own, since a library's
//! gives no way to fetch the slots of many texts at once. With hashbrown's table, `unique` takes
//! 1.7 times as long, and grouping by board 1.3 times.
//!
//! A set that all threads of a job fill is split by hash into [`BUCKETS`] sets, called buckets.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::buckets::Buckets;
use super::simd::{WINDOW, prefetch};

/// The number of buckets, and so of the threads that can insert at once.
pub(crate) const BUCKETS: usize = 64;
/// The number of texts that are prefetched together.
pub(crate) const FETCHED_AT_ONCE: usize = 64;
/// A table with fewer slots stays in the cache, even beside the other buckets.
const LARGE_TABLE: usize = 1 << 9;
/// About the memory that a set takes for a text, beyond the text's bytes.
pub(crate) const BYTES_PER_TEXT: usize = 24;

/// A list of texts, stored in one buffer.
#[derive(Debug, Default)]
pub(crate) struct TextList {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl TextList {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The bytes of all texts.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    fn range(&self, number: usize) -> Range<usize> {
        number.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[number]
    }

    #[inline]
    pub(crate) fn get(&self, number: usize) -> &[u8] {
        &self.bytes[self.range(number)]
    }

    /// Prefetches the offset of a text, so that a later `prefetch` of the text need not wait.
    #[inline]
    pub(crate) fn prefetch_offset(&self, number: usize) {
        prefetch(&self.ends[number]);
    }

    #[inline]
    pub(crate) fn prefetch(&self, number: usize) {
        let text = self.get(number);
        if let (Some(first), Some(last)) = (text.first(), text.last()) {
            prefetch(first);
            prefetch(last);
        }
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|number| self.get(number))
    }

    #[inline]
    pub(crate) fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
    }

    /// As `push`. A short text takes one copy of fixed width, so its length costs no branch.
    #[inline]
    fn push_from(&mut self, other: &Self, number: usize) {
        let range = other.range(number);
        match other.bytes[range.start..].first_chunk::<WINDOW>() {
            Some(window) if range.len() <= WINDOW => {
                let end = self.bytes.len() + range.len();
                self.bytes.extend_from_slice(window);
                self.bytes.truncate(end);
                self.ends.push(end);
            }
            _ => self.push(&other.bytes[range]),
        }
    }
}

/// A text of some list, by its number.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HashedText {
    /// It is odd, or 0 in a free slot. It differs between machines, so no output may depend on it.
    hash: u32,
    number: u32,
}

impl HashedText {
    #[inline]
    pub(crate) fn new(text: &[u8], number: usize) -> Self {
        let hash = (FxBuildHasher.hash_one(text).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        let number = u32::try_from(number).expect("memory ends long before 2^32 texts");
        Self { hash: hash | 1, number }
    }

    pub(crate) fn number(self) -> usize {
        self.number as usize
    }

    /// A bucket comes from the low bits of the hash, and a slot from the high ones.
    pub(crate) fn bucket(self) -> usize {
        (self.hash >> 1) as usize % BUCKETS
    }
}

pub(crate) fn bucket_of(text: &[u8]) -> usize {
    HashedText::new(text, 0).bucket()
}

/// Some texts in the order of their buckets.
pub(crate) struct ByBucket(Buckets<HashedText>);

impl ByBucket {
    /// Each text comes with its bucket. The texts of a bucket keep their order.
    pub(crate) fn new(texts: impl Iterator<Item = (usize, HashedText)> + Clone) -> Self {
        Self(Buckets::new(BUCKETS, texts))
    }

    /// Each text goes to the bucket of its own hash.
    pub(crate) fn by_hash(texts: &[HashedText]) -> Self {
        Self::new(texts.iter().map(|&text| (text.bucket(), text)))
    }

    pub(crate) fn get(&self, bucket: usize) -> &[HashedText] {
        self.0.get(bucket)
    }
}

#[derive(Debug, Default)]
pub(crate) struct TextSet {
    texts: TextList,
    /// A text is in the first free slot from its hash's home slot on (linear probing). A quarter of
    /// the slots stay free.
    slots: Vec<HashedText>,
}

impl TextSet {
    pub(crate) fn len(&self) -> usize {
        self.texts.len()
    }

    pub(crate) fn texts(&self) -> &TextList {
        &self.texts
    }

    pub(crate) fn into_texts(self) -> TextList {
        self.texts
    }

    /// Every text with its hash, in order.
    pub(crate) fn hashed(&self) -> Vec<HashedText> {
        // A free slot is written to one extra entry at the end, which saves a branch.
        let mut hashed = vec![HashedText::default(); self.len() + 1];
        for &slot in &self.slots {
            hashed[if slot.hash == 0 { self.len() } else { slot.number() }] = slot;
        }
        hashed.pop();
        hashed
    }

    /// The slot at which the search for a hash begins. A larger hash never has an earlier home, so
    /// a growing table is copied from front to back.
    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 32) as usize
    }

    /// The first slot from the home of `hash` on that is free, or for which `is_it` holds.
    #[inline]
    fn probe(&self, hash: u32, is_it: impl Fn(HashedText) -> bool) -> usize {
        let mut index = self.home(hash);
        while self.slots[index].hash != 0 && !is_it(self.slots[index]) {
            index = (index + 1) & (self.slots.len() - 1);
        }
        index
    }

    #[inline]
    fn find_slot(&self, text: &[u8], hash: u32) -> usize {
        self.probe(hash, |slot| slot.hash == hash && self.texts.get(slot.number()) == text)
    }

    #[inline]
    pub(crate) fn contains(&self, text: &[u8]) -> bool {
        let hash = HashedText::new(text, 0).hash;
        !self.slots.is_empty() && self.slots[self.find_slot(text, hash)].hash != 0
    }

    /// Returns the number of a text, which is added if it is new.
    #[inline]
    pub(crate) fn insert(&mut self, text: &[u8]) -> usize {
        self.reserve(1);
        let new = HashedText::new(text, self.len());
        let index = self.find_slot(text, new.hash);
        if self.slots[index].hash == 0 {
            self.slots[index] = new;
            self.texts.push(text);
        }
        self.slots[index].number()
    }

    /// As `insert` for some texts of `list`, but faster if the set is large.
    pub(crate) fn insert_all(&mut self, list: &TextList, texts: &[HashedText]) -> Vec<usize> {
        let mut numbers = Vec::with_capacity(texts.len());
        for some in texts.chunks(FETCHED_AT_ONCE) {
            self.reserve(some.len());
            if self.slots.len() >= LARGE_TABLE {
                self.prefetch(some);
            }
            for text in some {
                let index = self.find_slot(list.get(text.number()), text.hash);
                if self.slots[index].hash == 0 {
                    self.slots[index] = HashedText { hash: text.hash, number: self.len() as u32 };
                    self.texts.push_from(list, text.number());
                }
                numbers.push(self.slots[index].number());
            }
        }
        numbers
    }

    /// Brings into the cache what inserting some texts will read. The loads of one loop do not
    /// depend on each other, so the processor waits for their cache misses together.
    fn prefetch(&self, texts: &[HashedText]) {
        texts.iter().for_each(|text| prefetch(&self.slots[self.home(text.hash)]));
        let (mut likely_numbers, mut found) = ([0; FETCHED_AT_ONCE], 0);
        for text in texts {
            // Most texts are in their home slot or one of the next.
            let slots = self.slots[self.home(text.hash)..].iter().take(3);
            let matching = |slot: &HashedText| u32::from(slot.hash == text.hash) * slot.number;
            let number = slots.map(matching).max().unwrap_or(0) as usize;
            likely_numbers[found] = number;
            found += usize::from(number > 0);
        }
        likely_numbers[..found].iter().for_each(|&number| self.texts.prefetch_offset(number));
        likely_numbers[..found].iter().for_each(|&number| self.texts.prefetch(number));
    }

    /// Makes sure that there are slots for `more` texts.
    #[inline]
    fn reserve(&mut self, more: usize) {
        if 4 * (self.len() + more) > 3 * self.slots.len() {
            self.grow(self.len() + more);
        }
    }

    #[cold]
    fn grow(&mut self, texts: usize) {
        assert!(u32::try_from(texts).is_ok(), "memory ends long before 2^32 texts");
        // Each block fills a new set, so a small one grows fourfold.
        let least = (4 * self.slots.len()).clamp(4, 1 << 14);
        let larger =
            vec![HashedText::default(); (texts * 4 / 3 + 1).next_power_of_two().max(least)];
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot.hash != 0 {
                let index = self.probe(slot.hash, |_| false);
                self.slots[index] = slot;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::base::mix;

    /// There are enough texts for some to share their whole hash. A few are longer than a window.
    #[test]
    fn texts_get_the_numbers_that_a_plain_map_gives() {
        let text = |number: u64| number.to_string().repeat(if number % 99 == 1 { 13 } else { 1 });
        let texts: Vec<_> = (0..400_000).map(|draw| text(mix(draw) % 300_000)).collect();
        let (mut set, mut plain) = (TextSet::default(), HashMap::new());
        for some in texts.chunks(1000) {
            assert_eq!(set.contains(some[0].as_bytes()), plain.contains_key(&some[0]));
            let (mut list, mut hashed) = (TextList::default(), Vec::new());
            for text in some {
                hashed.push(HashedText::new(text.as_bytes(), list.len()));
                list.push(text.as_bytes());
            }
            for (text, number) in some.iter().zip(set.insert_all(&list, &hashed)) {
                let next = plain.len();
                assert_eq!(number, *plain.entry(text).or_insert(next));
                assert_eq!(set.insert(text.as_bytes()), number);
                assert_eq!(set.texts().get(number), text.as_bytes());
            }
        }
        let mut hashes: Vec<_> = set.hashed().iter().map(|text| text.hash).collect();
        hashes.sort_unstable();
        assert!(hashes[0] != 0 && hashes.windows(2).any(|pair| pair[0] == pair[1]));
    }
}
