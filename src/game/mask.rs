//! The Flip Game on a board of up to 64 cells, held in one word. `Position` is its plain twin.
//!
//! ```text
//! board    + + + - + +     cell i is bit i
//! mask     1 1 1 0 1 1
//! moves    1 1 0 0 1 0     mask & mask >> 1
//! starts   1 0 0 0 1 0     mask & !(mask << 1)
//! ```

use super::{Grundy, Symbols};
use crate::simd::Cpu;

pub(crate) const MAX_CELLS: usize = 64;

/// The `plus` bytes among the first `len` of `bytes`, as far as a word holds them.
#[inline(always)]
pub(crate) fn of(bytes: &[u8], len: usize, plus: u8) -> u64 {
    match bytes.first_chunk::<MAX_CELLS>() {
        Some(window) => Cpu::ANY.equal_bits(window, plus) & low_bits(len),
        None => {
            bytes[..len].iter().rev().fold(0, |mask, &byte| mask << 1 | u64::from(byte == plus))
        }
    }
}

/// The `+` in a window, and how many of its first bytes are cells.
#[inline(always)]
pub(crate) fn leading_board(cpu: Cpu, window: &[u8; MAX_CELLS], symbols: Symbols) -> (u64, usize) {
    let plus = cpu.equal_bits(window, symbols.plus);
    (plus, (plus | cpu.equal_bits(window, symbols.minus)).trailing_ones() as usize)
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

/// Boards that are shortened together: few enough to stay in registers.
const GROUP: usize = 16;

/// Calls `each` with a group of boards, filled up with empty ones, and the place for its results.
#[inline(always)]
fn in_groups(masks: &[u64], results: &mut [u8], each: impl Fn([u64; GROUP]) -> [u8; GROUP]) {
    let (groups, rest) = masks.as_chunks();
    let mut last = [0; GROUP];
    last[..rest.len()].copy_from_slice(rest);
    let groups = groups.iter().chain((!rest.is_empty()).then_some(&last));
    for (group, results) in groups.zip(results.as_chunks_mut().0) {
        *results = each(*group);
    }
}

/// Takes a cell off every run of every board. Returns whether any cell is left.
#[inline(always)]
fn shorten(group: &mut [u64; GROUP]) -> bool {
    let mut left = 0;
    for mask in group {
        *mask = moves(*mask);
        left |= *mask;
    }
    left != 0
}

/// `longest` has room for whole groups.
#[inline(always)]
pub(crate) fn longest_runs(masks: &[u64], longest: &mut [u8]) {
    in_groups(
        masks,
        longest,
        #[inline(always)]
        |mut group| {
            let mut rounds = [0u64; GROUP];
            loop {
                for index in 0..GROUP {
                    rounds[index] += u64::from(group[index] != 0);
                }
                if !shorten(&mut group) {
                    return rounds.map(|rounds| rounds as u8);
                }
            }
        },
    );
}

/// The bits of the values of runs that fit in a word.
const VALUE_BITS: usize = 4;

/// The values of the runs that fit in a word.
#[derive(Clone, Debug)]
pub(crate) struct RunValues {
    values: [u8; MAX_CELLS + 1],
    /// Entry `k` is the xor of the values of `k` and of `k + 1` cells.
    steps: [u8; MAX_CELLS],
}

impl RunValues {
    /// `None` if a value has too many bits.
    pub(crate) fn new(value_of: impl Fn(usize) -> Grundy) -> Option<Self> {
        let values: [u8; MAX_CELLS + 1] = std::array::from_fn(|run| value_of(run).0.min(255) as u8);
        let steps = std::array::from_fn(|run| values[run] ^ values[run + 1]);
        values.iter().all(|value| value >> VALUE_BITS == 0).then_some(Self { values, steps })
    }

    /// Shortens all runs at once, a cell a round, and each run that is left takes that round's step.
    /// A run's value builds up at its first cell, one word for each bit, so the xor is a parity.
    #[inline(always)]
    pub(crate) fn grundy_values(&self, masks: &[u64], values: &mut [u8]) {
        in_groups(
            masks,
            values,
            #[inline(always)]
            |boards| {
                let (mut group, mut planes) = (boards, [[0; GROUP]; VALUE_BITS]);
                for step in self.steps {
                    for (bit, plane) in planes.iter_mut().enumerate() {
                        if step >> bit & 1 == 1 {
                            (0..GROUP).for_each(|index| plane[index] ^= group[index]);
                        }
                    }
                    if !shorten(&mut group) {
                        break;
                    }
                }
                let mut values = [0; GROUP];
                for (bit, plane) in planes.iter().enumerate() {
                    for index in 0..GROUP {
                        values[index] |=
                            u64::from((plane[index] & run_starts(boards[index])).count_ones() & 1)
                                << bit;
                    }
                }
                values.map(|value| value as u8)
            },
        );
    }

    /// Fills in the value after each move, given the board's own, and returns the starts of the
    /// moves that leave 0.
    #[inline(always)]
    pub(crate) fn judge_moves(
        &self,
        mask: u64,
        value: u8,
        next_values: &mut [u8; MAX_CELLS],
    ) -> u64 {
        let mut winning = 0;
        for (next, start) in next_values.iter_mut().zip(bits(moves(mask))) {
            let left = (mask << 1 << (63 - start)).leading_ones() as usize;
            let right = (mask >> start >> 2).trailing_ones() as usize;
            *next = value ^ self.values[left + 2 + right] ^ self.values[left] ^ self.values[right];
            winning |= u64::from(*next == 0) << start;
        }
        winning
    }
}

/// A number that names a board's key exactly: the product of a prime for each run with a move.
#[inline(always)]
pub(crate) fn key_code(mask: u64) -> u64 {
    const PRIMES: [u16; MAX_CELLS] = {
        let (mut primes, mut found, mut candidate) = ([1; MAX_CELLS], 1, 2);
        while found < MAX_CELLS {
            let mut divisor = 2;
            while candidate % divisor != 0 {
                divisor += 1;
            }
            if divisor == candidate {
                primes[found] = candidate;
                found += 1;
            }
            candidate += 1;
        }
        primes
    };
    // A run of `n` moves takes `n + 2` cells for a prime below 2^(n + 1), so 64 cells cannot overflow.
    let (moves, mut code) = (moves(mask), 1);
    for start in bits(run_starts(moves)) {
        code *= u64::from(PRIMES[(moves >> start).trailing_ones() as usize % MAX_CELLS]);
    }
    code
}
