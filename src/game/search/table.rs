//! The transposition table for packed positions, which all threads share without a lock.
//!
//! An entry is one word that holds a whole position, so a hit is never wrong and never torn. No
//! entry refers to any other memory, so relaxed atomics are enough on every processor: a thread
//! that sees a store late only repeats some work.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::atoms::CODE_BITS;
use crate::base::simd;

const ANSWER_BITS: u32 = 64 - CODE_BITS;
const WAYS: usize = 8;

/// One cache line of entries, each a code above its answer. 0 is free, as no code is 0.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Bucket([AtomicU64; WAYS]);

#[derive(Debug)]
pub(super) struct AnswerTable {
    buckets: Vec<Bucket>,
    stored: AtomicUsize,
    max_bytes: usize,
}

impl AnswerTable {
    /// Past this size new answers push old ones out, which costs time but no exactness.
    pub(super) const MAX_BYTES: usize = 512 << 20;

    pub(super) fn new(max_bytes: usize) -> Self {
        let buckets = (0..max_bytes.min(64 << 10) / size_of::<Bucket>()).map(|_| Bucket::default());
        Self { buckets: buckets.collect(), stored: 0.into(), max_bytes }
    }

    /// The bucket comes from the hash's high bits, so that growing the table reads and writes
    /// buckets in order.
    #[inline]
    fn bucket(&self, code: u64) -> &Bucket {
        let mixed = code.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        &self.buckets[((u128::from(mixed) * self.buckets.len() as u128) >> 64) as usize]
    }

    #[inline]
    pub(super) fn prefetch(&self, code: u64) {
        simd::prefetch(self.bucket(code));
    }

    #[inline]
    pub(super) fn get(&self, code: u64) -> Option<u32> {
        let entries = self.bucket(code).0.iter().map(|entry| entry.load(Relaxed));
        let closest =
            entries.fold(u64::MAX, |closest, entry| closest.min(entry ^ code << ANSWER_BITS));
        (closest >> ANSWER_BITS == 0).then_some(closest as u32)
    }

    /// Two threads may pick one slot, and then one answer is forgotten.
    #[inline]
    pub(super) fn insert(&self, code: u64, answer: u32) {
        debug_assert!(code >> CODE_BITS == 0 && answer >> ANSWER_BITS == 0);
        let entries = &self.bucket(code).0;
        let used = entries.iter().filter(|entry| entry.load(Relaxed) != 0).count();
        let way = if used < WAYS { used } else { (code % 251) as usize % WAYS };
        entries[way].store(code << ANSWER_BITS | u64::from(answer), Relaxed);
    }

    /// Counts some more inserts, and tells whether it is time to `grow`.
    pub(super) fn is_crowded_after(&self, inserts: usize) -> bool {
        let stored = self.stored.fetch_add(inserts, Relaxed) + inserts;
        2 * stored > WAYS * self.buckets.len() && size_of_val(&self.buckets[..]) < self.max_bytes
    }

    #[cfg(test)]
    pub(super) fn inserts(&self) -> usize {
        self.stored.load(Relaxed)
    }

    pub(super) fn grow(&mut self) {
        if self.is_crowded_after(0) {
            let larger = (0..2 * self.buckets.len()).map(|_| Bucket::default()).collect();
            let old = std::mem::replace(&mut self.buckets, larger);
            let entries = old.into_iter().flat_map(|bucket| bucket.0).map(AtomicU64::into_inner);
            for entry in entries.filter(|&entry| entry != 0) {
                self.insert(entry >> ANSWER_BITS, (entry % (1 << ANSWER_BITS)) as u32);
            }
        }
    }
}
