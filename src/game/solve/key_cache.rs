//! One thread's cache of whatever depends on a board's runs alone. Most datasets hold few keys.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashMap;

use crate::game::closed_forms::ClosedForms;
use crate::game::position::fold::Fold;
use crate::game::position::moves::Cut;
use crate::game::search::Proof;
use crate::game::{Key, Masks, Needs, Rules};

/// The code of a key that is a ring, or too large for one.
pub(in crate::game) const NO_CODE: u64 = u64::MAX;
/// Runs below this have a prime.
const CODED_RUNS: usize = 128;

/// What is known about one key. A field is filled in only once some column has needed it.
#[derive(Debug, Default)]
pub(crate) struct KeyEntry {
    pub(in crate::game) key: Key,
    code: u64,
    /// The needs for which the fields below are filled in.
    pub(in crate::game) meets: Needs,
    /// The search's answers, indexed by `SearchQuestion`.
    pub(in crate::game) answers: [Option<u32>; 3],
    /// `None` unless the key was too large to search whole.
    pub(in crate::game) proof: Option<Box<Proof>>,
    pub(crate) text: String,
    pub(crate) hash: u64,
    pub(crate) game_text: String,
    pub(crate) game_hash: u64,
    pub(crate) closed_forms: ClosedForms,
    /// For a job to note that it has dealt with this key. The note is lost with the entry.
    pub(crate) is_noted: AtomicBool,
}

/// A key's code is the product of a prime for each run with a move, which names it exactly.
#[derive(Debug)]
pub(in crate::game) struct KeyCache {
    rules: Rules,
    primes: Vec<u64>,
    fold: Box<Fold>,
    by_code: FxHashMap<u64, usize>,
    by_key: FxHashMap<Key, usize>,
    pub(in crate::game) entries: Vec<KeyEntry>,
    pub(in crate::game) bytes: usize,
}

impl KeyCache {
    pub(in crate::game) fn new(rules: Rules) -> Self {
        let is_prime = |&n: &u64| (2..=n.isqrt()).all(|divisor| n % divisor != 0);
        let mut unused = (2..).filter(is_prime);
        let prime = |run| if rules.has_move(run) { unused.next().unwrap_or(NO_CODE) } else { 1 };
        let primes: Vec<_> = (0..CODED_RUNS).map(prime).collect();
        let fold = Fold::new(|run| primes[run], u64::saturating_mul);
        let (by_code, by_key, entries) = Default::default();
        Self { rules, primes, fold, by_code, by_key, entries, bytes: 0 }
    }

    /// Replaces `ids` with each board's index among the entries, which holds until the next call.
    /// If the entries have grown past about `max_bytes`, they are all cleared first.
    pub(in crate::game) fn look_up(&mut self, masks: &Masks, ids: &mut Vec<u64>, max_bytes: usize) {
        if self.bytes > max_bytes {
            (self.by_code, self.by_key, self.entries, self.bytes) = Default::default();
        }
        self.find_codes(masks, ids);
        for (row, id) in ids.iter_mut().enumerate() {
            let known = self.by_code.get(id).copied();
            *id = known.unwrap_or_else(|| self.find(*id, Key::of_row(masks, row, &self.rules)))
                as u64;
        }
    }

    #[inline(always)]
    pub(in crate::game) fn find_codes(&self, masks: &Masks, codes: &mut Vec<u64>) {
        if masks.longest_board <= 64 {
            // The prime of a run of n is at most 2^n, and a `-` is between runs, so no code
            // overflows.
            self.fold.apply(masks, codes, |_| NO_CODE, u64::wrapping_mul);
        } else {
            self.fold.apply(masks, codes, |_| NO_CODE, u64::saturating_mul);
        }
        masks.full_rings.iter().for_each(|&row| codes[row] = NO_CODE);
    }

    /// The entry for what a move leaves.
    #[inline]
    pub(in crate::game) fn after(&mut self, id: usize, Cut { run, left, right }: Cut) -> usize {
        let code = match self.entries[id].code {
            NO_CODE => NO_CODE,
            code => {
                (code / self.primes[run]).saturating_mul(self.primes[left] * self.primes[right])
            }
        };
        self.by_code.get(&code).copied().unwrap_or_else(|| {
            let mut key = self.entries[id].key.without(run);
            [left, right]
                .into_iter()
                .filter(|&part| self.rules.has_move(part))
                .for_each(|part| key.add(part));
            self.find(code, key)
        })
    }

    #[cold]
    fn find(&mut self, code: u64, key: Key) -> usize {
        let new = self.entries.len();
        let id = match code {
            NO_CODE => *self.by_key.entry(key.clone()).or_insert(new),
            code => *self.by_code.entry(code).or_insert(new),
        };
        if id == new {
            self.bytes += size_of::<KeyEntry>() + 2 * size_of_val(key.runs()) + 64;
            self.entries.push(KeyEntry { key, code, ..KeyEntry::default() });
        }
        id
    }
}
