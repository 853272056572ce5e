//! The Flip Game on a board of up to 64 cells, held in one word. `Position` is its plain twin.
//!
//! ```text
//! board    + + + - + +     cell i is bit i
//! mask     1 1 1 0 1 1
//! moves    1 1 0 0 1 0     mask & mask >> 1
//! starts   1 0 0 0 1 0     mask & !(mask << 1)
//! ```

use super::{Grundy, Symbols};
use crate::simd;

pub(crate) const MAX_CELLS: usize = 64;

/// The `plus` bytes among the first `len` of `bytes`, as far as a word holds them.
#[inline(always)]
pub(crate) fn of(bytes: &[u8], len: usize, plus: u8) -> u64 {
    match bytes.first_chunk::<MAX_CELLS>() {
        Some(window) => simd::equal_bits(window, plus) & low_bits(len),
        None => {
            bytes[..len].iter().rev().fold(0, |mask, &byte| mask << 1 | u64::from(byte == plus))
        }
    }
}

/// The `+` in a window, and how many of its first bytes are cells.
#[inline(always)]
pub(crate) fn leading_board(window: &[u8; MAX_CELLS], symbols: Symbols) -> (u64, usize) {
    let plus = simd::equal_bits(window, symbols.plus);
    (plus, (plus | simd::equal_bits(window, symbols.minus)).trailing_ones() as usize)
}

#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

#[inline(always)]
pub(crate) fn moves(mask: u64) -> u64 {
    mask & mask >> 1
}

#[inline(always)]
pub(crate) fn run_starts(mask: u64) -> u64 {
    mask & !(mask << 1)
}

/// The indices of the set bits, lowest first.
#[inline(always)]
pub(crate) fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        index
    })
}

/// Rounds that run without a branch. Few random boards hold a longer run.
const FIXED_ROUNDS: usize = 10;

#[inline(always)]
pub(crate) fn longest_run(mut mask: u64) -> usize {
    let mut longest = 0;
    for _ in 0..FIXED_ROUNDS {
        longest += usize::from(mask != 0);
        mask = moves(mask);
    }
    while mask != 0 {
        longest += 1;
        mask = moves(mask);
    }
    longest
}

/// The values of the runs that fit in a word.
#[derive(Clone, Debug)]
pub(crate) struct RunValues {
    values: [u32; MAX_CELLS + 1],
    /// Entry `k` is the xor of the values of `k` and of `k + 1` cells.
    steps: [u32; MAX_CELLS],
}

impl RunValues {
    pub(crate) fn new(value_of: impl Fn(usize) -> Grundy) -> Self {
        let values: [u32; MAX_CELLS + 1] = std::array::from_fn(|run| value_of(run).0);
        Self { values, steps: std::array::from_fn(|run| values[run] ^ values[run + 1]) }
    }

    /// Shortens all runs at once, a cell a round; each run that is left adds that round's step.
    #[inline(always)]
    pub(crate) fn grundy(&self, mut mask: u64) -> Grundy {
        let starts = run_starts(mask);
        let odd_runs = |mask: u64| ((mask & starts).count_ones() & 1).wrapping_neg();
        let mut value = 0;
        for step in &self.steps[..FIXED_ROUNDS] {
            value ^= step & odd_runs(mask);
            mask = moves(mask);
        }
        for step in &self.steps[FIXED_ROUNDS..] {
            if mask == 0 {
                break;
            }
            value ^= step & odd_runs(mask);
            mask = moves(mask);
        }
        Grundy(value)
    }

    /// The starts of the moves that bring `value`, the board's own, to 0.
    #[inline(always)]
    pub(crate) fn winning_moves(&self, mask: u64, value: Grundy) -> u64 {
        let mut winning = 0;
        for start in bits(moves(mask)) {
            let left = (mask << 1 << (63 - start)).leading_ones() as usize;
            let right = (mask >> start >> 2).trailing_ones() as usize;
            let change = self.values[left + 2 + right] ^ self.values[left] ^ self.values[right];
            winning |= u64::from(change == value.0) << start;
        }
        winning
    }
}
