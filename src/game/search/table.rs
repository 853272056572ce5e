//! The transposition table for packed positions. It holds whole keys, so a hit is never wrong.

use super::atoms::CODE_BITS;
use crate::simd;

const ANSWER_BITS: u32 = 64 - CODE_BITS;
const WAYS: usize = 8;

/// One cache line of entries, each a code above its answer. 0 is free, as no code is 0.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Bucket([u64; WAYS]);

#[derive(Debug)]
pub(super) struct Table {
    buckets: Vec<Bucket>,
    len: usize,
}

impl Default for Table {
    fn default() -> Self {
        Self { buckets: vec![Bucket::default(); 64], len: 0 }
    }
}

impl Table {
    /// Past this size new answers push old ones out, which costs time but no exactness.
    pub(super) const MAX_BYTES: usize = 512 << 20;

    #[inline]
    fn hash(code: u64) -> u64 {
        let mixed = code.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed ^ mixed >> 32
    }

    #[inline]
    fn index(&self, code: u64) -> usize {
        Self::hash(code) as usize & (self.buckets.len() - 1)
    }

    #[inline]
    pub(super) fn prefetch(&self, code: u64) {
        simd::prefetch(&self.buckets[self.index(code)]);
    }

    #[inline]
    pub(super) fn get(&self, code: u64) -> Option<u32> {
        let entries = self.buckets[self.index(code)].0;
        let closest = entries
            .iter()
            .fold(u64::MAX, |closest, entry| closest.min(entry ^ code << ANSWER_BITS));
        (closest >> ANSWER_BITS == 0).then_some(closest as u32)
    }

    #[inline]
    pub(super) fn insert(&mut self, code: u64, answer: u32) {
        debug_assert!(code >> CODE_BITS == 0 && answer >> ANSWER_BITS == 0);
        if 2 * self.len > WAYS * self.buckets.len()
            && size_of_val(&self.buckets[..]) < Self::MAX_BYTES
        {
            self.grow();
        }
        self.len += 1;
        self.put(code << ANSWER_BITS | u64::from(answer));
    }

    #[inline]
    fn put(&mut self, entry: u64) {
        let index = self.index(entry >> ANSWER_BITS);
        let entries = &mut self.buckets[index].0;
        let used = entries.iter().filter(|&&entry| entry != 0).count();
        entries[if used < WAYS { used } else { self.len % WAYS }] = entry;
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Bucket::default(); 2 * self.buckets.len()];
        let old = std::mem::replace(&mut self.buckets, larger);
        old.iter()
            .flat_map(|bucket| bucket.0)
            .filter(|&entry| entry != 0)
            .for_each(|entry| self.put(entry));
    }
}
