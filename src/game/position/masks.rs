//! Many boards as bit masks: the one form that every kernel reads.
//!
//! ```text
//! board    + + + - + +     cell i is bit i
//! mask     1 1 1 0 1 1
//! starts   1 0 0 0 1 0     mask & !(mask << 1)
//! ```
//!
//! If every board fits in a word, each has one. Else each takes as many as leave a 0 above its last
//! cell, so that a shift across all words carries nothing from one board into another. A ring with
//! a `-` is held as the row that begins at its first `-`.

use std::ops::Range;

use crate::base::simd::{self, Cpu, WINDOW, bits, low_bits, window_of};
use crate::game::{MAX_BOARD_CELLS, Symbols};

#[derive(Clone, Debug, Default)]
pub(crate) struct Masks {
    pub(crate) lens: Vec<u64>,
    pub(crate) longest_board: usize,
    pub(in crate::game) words: Vec<u64>,
    pub(in crate::game) layout: MaskLayout,
    /// For rings: how many cells were moved from the front of each to its end.
    pub(in crate::game) turns: Vec<usize>,
    /// The rows whose ring has no `-`.
    pub(in crate::game) full_rings: Vec<usize>,
}

/// Where each board's words begin, and where the last ends. Empty if each has one word.
#[derive(Clone, Debug, Default)]
pub(in crate::game) struct MaskLayout(Vec<usize>);

impl MaskLayout {
    #[inline(always)]
    pub(in crate::game) fn is_one_word(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub(in crate::game) fn of(&self, row: usize) -> Range<usize> {
        if self.is_one_word() { row..row + 1 } else { self.0[row]..self.0[row + 1] }
    }

    /// Adds up `count` over the words of each board, into `sums`.
    #[inline(always)]
    pub(in crate::game) fn add_up(
        &self,
        words: &[u64],
        sums: &mut [u64],
        count: impl Fn(u64) -> u32,
    ) {
        if self.is_one_word() {
            return sums
                .iter_mut()
                .zip(words)
                .for_each(|(sum, &word)| *sum += u64::from(count(word)));
        }
        for (sum, ends) in sums.iter_mut().zip(self.0.windows(2)) {
            words[ends[0]..ends[1]].iter().for_each(|&word| *sum += u64::from(count(word)));
        }
    }

    /// For each word, the cells that have a `+` on their left.
    #[inline(always)]
    pub(in crate::game) fn after_plus(&self, words: &[u64], found: &mut Vec<u64>) {
        found.clear();
        found.extend(words.iter().map(|word| word << 1));
        if !self.is_one_word() {
            found[1..].iter_mut().zip(words).for_each(|(found, before)| *found |= before >> 63);
        }
    }
}

impl Masks {
    /// Takes each board from its span in `text`. Returns whether all are clean and not empty; the
    /// masks of the others mean nothing.
    #[inline(always)]
    pub(crate) fn load(
        &mut self,
        text: &[u8],
        boards: impl Iterator<Item = Range<usize>> + Clone,
        symbols: Symbols,
        circular: bool,
    ) -> bool {
        self.lens.clear();
        self.layout.0.clear();
        let is_clean = simd::tuned(
            #[inline(always)]
            |cpu| {
                self.lens.extend(boards.clone().map(|board| (board.end - board.start) as u64));
                let (shortest, longest) = (self.lens.iter().map(|&len| len as u32))
                    .fold((u32::MAX, 0), |(low, high), len| (low.min(len), high.max(len)));
                self.longest_board = longest as usize;
                let strays = match self.longest_board {
                    0..=32 => self.load_words::<32>(cpu, text, boards, symbols),
                    33..=64 => self.load_words::<64>(cpu, text, boards, symbols),
                    _ => self.load_long(cpu, text, boards, symbols),
                };
                strays == 0 && shortest > 0 && self.longest_board <= MAX_BOARD_CELLS
            },
        );
        self.turns.clear();
        self.full_rings.clear();
        if circular {
            simd::tuned(
                #[inline(always)]
                |_| self.cut_rings(),
            );
        }
        is_clean
    }

    /// The masks of one board that is all `+`: a single run, or a full ring.
    pub(crate) fn all_plus(len: usize, circular: bool) -> Self {
        let mut masks = Self::default();
        masks.load(&vec![b'+'; len], std::iter::once(0..len), Symbols::default(), circular);
        masks
    }

    #[inline(always)]
    fn load_words<const CELLS: usize>(
        &mut self,
        cpu: Cpu,
        text: &[u8],
        boards: impl Iterator<Item = Range<usize>>,
        symbols: Symbols,
    ) -> u64 {
        let mut strays = 0;
        self.words.resize(self.lens.len(), 0);
        for (word, board) in self.words.iter_mut().zip(boards) {
            *word = read::<CELLS>(cpu, text, board, symbols, &mut strays);
        }
        strays
    }

    #[inline(always)]
    fn load_long(
        &mut self,
        cpu: Cpu,
        text: &[u8],
        boards: impl Iterator<Item = Range<usize>>,
        symbols: Symbols,
    ) -> u64 {
        let (mut strays, mut total) = (0, 0);
        self.layout.0.push(0);
        self.layout.0.extend(self.lens.iter().map(|&len| {
            total += len as usize / 64 + 1;
            total
        }));
        self.words.resize(total, 0);
        for (board, ends) in boards.zip(self.layout.0.windows(2)) {
            for (index, word) in self.words[ends[0]..ends[1]].iter_mut().enumerate() {
                *word = read::<WINDOW>(
                    cpu,
                    text,
                    board.start + 64 * index..board.end,
                    symbols,
                    &mut strays,
                );
            }
        }
        strays
    }

    #[inline(always)]
    fn cut_rings(&mut self) {
        self.turns.resize(self.rows(), 0);
        for (row, (&len, turn)) in self.lens.iter().zip(&mut self.turns).enumerate() {
            let (words, len) = (&mut self.words[self.layout.of(row)], len as usize);
            match run_end(words, 0) {
                leading if leading < len => {
                    *turn = leading;
                    rotate(words, len, leading);
                }
                _ => self.full_rings.push(row),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn rows(&self) -> usize {
        self.lens.len()
    }

    #[inline(always)]
    pub(crate) fn words(&self, row: usize) -> &[u64] {
        &self.words[self.layout.of(row)]
    }

    /// A board as `+` and `-` again.
    pub(in crate::game) fn cells(&self, row: usize) -> impl Iterator<Item = u8> {
        let (words, len) = (self.words(row), self.lens[row] as usize);
        let turn = self.turns.get(row).copied().unwrap_or(0);
        let bits = (len - turn..len).chain(0..len - turn);
        bits.map(move |bit| if words[bit / 64] >> (bit % 64) & 1 == 1 { b'+' } else { b'-' })
    }

    pub(crate) fn is_full_ring(&self, row: usize) -> bool {
        self.full_rings.binary_search(&row).is_ok()
    }

    fn count_bits(&self, words: &[u64]) -> Vec<u64> {
        let mut counts = vec![0; self.rows()];
        simd::tuned(
            #[inline(always)]
            |_| self.layout.add_up(words, &mut counts, u64::count_ones),
        );
        counts
    }

    pub(crate) fn plus_counts(&self) -> Vec<u64> {
        self.count_bits(&self.words)
    }

    pub(crate) fn run_counts(&self) -> Vec<u64> {
        let mut starts = Vec::new();
        self.layout.after_plus(&self.words, &mut starts);
        starts.iter_mut().zip(&self.words).for_each(|(start, word)| *start = word & !*start);
        self.count_bits(&starts)
    }

    /// The lengths of a board's runs, from the left.
    pub(crate) fn runs(&self, row: usize) -> impl Iterator<Item = usize> {
        let words = self.words(row);
        (0..words.len()).flat_map(move |index| {
            let after_plus =
                words[index] << 1 | index.checked_sub(1).map_or(0, |left| words[left] >> 63);
            let starts = bits(words[index] & !after_plus).map(move |bit| 64 * index + bit);
            starts.map(|start| run_end(words, start) - start)
        })
    }
}

/// The mask of the `+` among the first `CELLS` bytes. Bytes that are neither symbol set their bit
/// in `strays`.
#[inline(always)]
fn read<const CELLS: usize>(
    cpu: Cpu,
    text: &[u8],
    cells: Range<usize>,
    symbols: Symbols,
    strays: &mut u64,
) -> u64 {
    let (window, all) =
        (window_of::<CELLS>(&text[cells.start..]), low_bits(cells.end - cells.start));
    *strays |= all & !cpu.find(&window, [symbols.plus, symbols.minus], 0);
    all & cpu.find(&window, [symbols.plus], 0)
}

/// The first `-` from `cell` on.
#[inline(always)]
pub(in crate::game) fn run_end(words: &[u64], cell: usize) -> usize {
    let mut end = cell + (words[cell / 64] >> (cell % 64)).trailing_ones() as usize;
    let mut index = cell / 64 + 1;
    while index < words.len() && end == 64 * index {
        (end, index) = (end + words[index].trailing_ones() as usize, index + 1);
    }
    end
}

/// The first cell of the run that holds `cell`.
#[inline(always)]
pub(in crate::game) fn run_start(words: &[u64], cell: usize) -> usize {
    let mut index = cell / 64;
    let mut start = cell + 1 - (words[index] << (63 - cell % 64)).leading_ones() as usize;
    while index > 0 && start == 64 * index {
        (start, index) = (start - words[index - 1].leading_ones() as usize, index - 1);
    }
    start
}

/// Moves the first `by` of `len` cells to the end.
#[inline(always)]
pub(in crate::game) fn rotate(words: &mut [u64], len: usize, by: usize) {
    #[inline(never)]
    fn rotate_long(words: &mut [u64], len: usize, by: usize) {
        let old = words.to_vec();
        for (index, word) in words.iter_mut().enumerate() {
            let from = (64 * index + by) % len;
            let pair = u128::from(old[from / 64])
                | u128::from(*old.get(from / 64 + 1).unwrap_or(&0)) << 64;
            let cells = (pair >> (from % 64)) as u64 | old[0].unbounded_shl((len - from) as u32);
            *word = cells & low_bits(len - 64 * index);
        }
    }
    match words {
        [word] => {
            *word = (word.unbounded_shr(by as u32) | word.unbounded_shl((len - by) as u32))
                & low_bits(len)
        }
        _ if by == 0 || by == len => {}
        _ => rotate_long(words, len, by),
    }
}
