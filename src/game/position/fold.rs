//! Combines one value for each run of every board: by xor, by product, or as the largest.
//!
//! A board is taken eight cells at a time. Of each byte a table knows the `+` at its two ends and
//! the combined value of the runs between, so the time is linear and no branch depends on a run.

use std::sync::LazyLock;

use crate::base::simd;
use crate::game::Masks;

/// Boards of one word that are shortened together: few enough to stay in registers.
const GROUP: usize = 16;

/// Runs up to this long are in a fold's own table.
const SHORT_RUNS: usize = 128;

/// The value of each short run, and the byte tables built from them. The empty run's value must be
/// the identity.
#[derive(Clone, Debug)]
pub(in crate::game) struct Fold {
    pub(in crate::game) of_run: [u64; SHORT_RUNS],
    /// For each byte, the value of the runs that touch neither of its ends.
    inner: [u64; 256],
}

/// For each byte, the `+` that it begins with and those that it ends with.
static ENDS: [[u8; 2]; 256] = {
    let (mut ends, mut byte) = ([[0; 2]; 256], 0);
    while byte < 256 {
        ends[byte] = [(byte as u8).trailing_ones() as u8, (byte as u8).leading_ones() as u8];
        byte += 1;
    }
    ends
};

impl Fold {
    pub(in crate::game) fn new(
        of_run: impl Fn(usize) -> u64,
        combine: impl Fn(u64, u64) -> u64,
    ) -> Box<Self> {
        let of_run: [u64; SHORT_RUNS] = std::array::from_fn(of_run);
        let inner = std::array::from_fn(|byte| {
            let [first, last] = ENDS[byte];
            let (mut cells, mut value) = ((byte & 0xff >> last) >> first, of_run[0]);
            while cells != 0 {
                cells >>= cells.trailing_zeros();
                value = combine(value, of_run[cells.trailing_ones() as usize]);
                cells >>= cells.trailing_ones();
            }
            value
        });
        Box::new(Self { of_run, inner })
    }

    /// Fills `results` with one value for each board. Pass the same two functions as to `new`.
    #[inline(always)]
    pub(in crate::game) fn apply(
        &self,
        masks: &Masks,
        results: &mut Vec<u64>,
        of_long_run: impl Fn(usize) -> u64,
        combine: impl Fn(u64, u64) -> u64 + Copy,
    ) {
        let short = |run: usize| self.of_run[run % SHORT_RUNS];
        let any = |run: usize| self.of_run.get(run).copied().unwrap_or_else(|| of_long_run(run));
        let words = masks.words.iter().map(|word| word.to_le_bytes());
        results.clear();
        match masks.longest_board {
            0..=32 => results
                .extend(words.map(|bytes| self.board(bytes[..4].iter().copied(), short, combine))),
            33..=64 => {
                results.extend(words.map(|bytes| self.board(bytes.into_iter(), short, combine)))
            }
            _ => results.extend(masks.lens.iter().enumerate().map(|(row, &len)| {
                let (last, whole) = masks.words(row).split_last().expect("a board has a word");
                let mut state = (self.of_run[0], 0);
                for word in whole {
                    state = self.bytes(state, word.to_le_bytes().into_iter(), any, combine);
                }
                let rest = (0..(len % 64).div_ceil(8)).map(|byte| (last >> (8 * byte)) as u8);
                let (value, open) = self.bytes(state, rest, any, combine);
                combine(value, any(open))
            })),
        }
    }

    #[inline(always)]
    fn board(
        &self,
        bytes: impl Iterator<Item = u8>,
        of_run: impl Fn(usize) -> u64 + Copy,
        combine: impl Fn(u64, u64) -> u64 + Copy,
    ) -> u64 {
        let (value, open) = self.bytes((self.of_run[0], 0), bytes, of_run, combine);
        combine(value, of_run(open))
    }

    /// Folds one more word of a board. The state is the value of the finished runs and the length
    /// of the open one.
    #[inline(always)]
    fn bytes(
        &self,
        (mut value, mut open): (u64, usize),
        bytes: impl Iterator<Item = u8>,
        of_run: impl Fn(usize) -> u64,
        combine: impl Fn(u64, u64) -> u64,
    ) -> (u64, usize) {
        for byte in bytes {
            let [first, last] = ENDS[usize::from(byte)];
            open += usize::from(first);
            if byte != u8::MAX {
                value = combine(value, combine(of_run(open), self.inner[usize::from(byte)]));
                open = last.into();
            }
        }
        (value, open)
    }
}

impl Masks {
    pub(crate) fn longest_runs(&self) -> Vec<u64> {
        static LONGEST: LazyLock<Box<Fold>> =
            LazyLock::new(|| Fold::new(|run| run as u64, u64::max));
        let mut longest = Vec::with_capacity(self.rows() + GROUP);
        if !self.layout.is_one_word() {
            LONGEST.apply(self, &mut longest, |run| run as u64, u64::max);
            return longest;
        }
        simd::tuned(
            #[inline(always)]
            |_| {
                for boards in self.words.chunks(GROUP) {
                    longest.extend_from_slice(&rounds_to_empty(boards));
                }
            },
        );
        longest.truncate(self.rows());
        longest
    }
}

/// Finds each board's longest run, by shortening all its runs one cell at a time until none is
/// left.
#[inline(always)]
fn rounds_to_empty(boards: &[u64]) -> [u64; GROUP] {
    let mut group: [u64; GROUP] = boards
        .as_array()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|index| boards.get(index).copied().unwrap_or(0)));
    let mut rounds = [0; GROUP];
    while group.iter().fold(0, |any, board| any | board) != 0 {
        for _ in 0..4 {
            for (board, rounds) in group.iter_mut().zip(&mut rounds) {
                *rounds += u64::from(*board != 0);
                *board &= *board >> 1;
            }
        }
    }
    rounds
}
