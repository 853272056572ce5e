//! The moves of many boards, as one mask of starts for each width.
//!
//! ```text
//! board        + + + - + +
//! fits, k = 2  1 1 0 0 1 0     m & m >> 1 & … & m >> (k - 1)
//! left         0 1 1 1 0 1     m << 1: the move leaves a piece before it
//! right        1 0 0 0 0 0     where k + 1 cells fit: it leaves one after it
//! ```

use serde::{Deserialize, Serialize};

use super::masks::{MaskLayout, Masks, rotate, run_end, run_start};
use crate::base::simd::{self, bits, low_bits};
use crate::game::rules::Rules;

/// A move: it flips `width` cells from `start` on. On a ring it may wrap round the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Move {
    /// The first flipped cell, counted from 0.
    pub start: usize,
    /// How many cells it flips.
    pub width: usize,
}

impl Move {
    /// A move, which may or may not be legal.
    ///
    /// ```
    /// use flipgame::{Board, Move};
    ///
    /// let board: Board = "-++".parse()?;
    /// assert_eq!(board.moves().next(), Some(Move::new(1, 2)));
    /// # Ok::<(), flipgame::Error>(())
    /// ```
    pub fn new(start: usize, width: usize) -> Self {
        Self { start, width }
    }

    /// Turns the first `len` of `cells` into the next board. Up to two cells take no branch.
    #[inline(always)]
    pub(crate) fn flip(self, cells: &mut [u8], len: usize, minus: u8) {
        let wrapped = |cell: usize| cell.min(cell.wrapping_sub(len));
        cells[self.start] = minus;
        cells[wrapped(self.start + self.width - 1)] = minus;
        if self.width > 2 {
            (self.start + 1..self.start + self.width).for_each(|cell| cells[wrapped(cell)] = minus);
        }
    }
}

/// The moves of up to this many widths are visited in one interleaved mask.
const INTERLEAVED: usize = 4;

/// Moves each bit to `INTERLEAVED` times its position.
#[inline(always)]
fn spread(bits: u32) -> u128 {
    static OF_BYTE: [u32; 256] = {
        let (mut table, mut byte) = ([0; 256], 1);
        while byte < 256 {
            table[byte] = table[byte / 2] << INTERLEAVED | byte as u32 & 1;
            byte += 1;
        }
        table
    };
    let bytes = bits.to_le_bytes().into_iter().rev();
    bytes.fold(0, |spread, byte| spread << 32 | u128::from(OF_BYTE[usize::from(byte)]))
}

/// What a move does to its run. On a full ring it leaves nothing on the left.
#[derive(Clone, Copy, Debug)]
pub(in crate::game) struct Cut {
    pub(in crate::game) run: usize,
    pub(in crate::game) left: usize,
    pub(in crate::game) right: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MoveSet {
    /// The number of bits in each board's `starts`. The loops that write next boards reserve their
    /// memory by it, so only this file may change it.
    counts: Vec<u64>,
    /// The masks of the moves' first cells: one plane for each width, laid out like the boards'
    /// masks.
    starts: Vec<u64>,
    widths: Vec<usize>,
    layout: MaskLayout,
    words: usize,
    may_wrap: bool,
    scratch: [Vec<u64>; 3],
}

impl MoveSet {
    /// The number of moves of each board.
    #[inline(always)]
    pub(crate) fn counts(&self) -> &[u64] {
        &self.counts
    }

    fn reset(&mut self, masks: &Masks, rules: &Rules) {
        self.counts.clear();
        self.counts.resize(masks.rows(), 0);
        self.starts.clear();
        self.widths.clear();
        self.widths.extend(rules.flips().iter().map(|flip| flip.width));
        self.layout.clone_from(&masks.layout);
        (self.words, self.may_wrap) = (masks.words.len(), !masks.turns.is_empty());
    }

    /// Counts the legal moves, and with `keeps_starts` notes where they are.
    pub(crate) fn find(&mut self, masks: &Masks, rules: &Rules, keeps_starts: bool) {
        self.reset(masks, rules);
        simd::tuned(
            #[inline(always)]
            |_| self.find_starts(masks, rules, keeps_starts),
        );
    }

    #[inline(always)]
    fn find_starts(&mut self, masks: &Masks, rules: &Rules, keeps_starts: bool) {
        let [left, fits, wider] = &mut self.scratch;
        masks.layout.after_plus(&masks.words, left);
        wider.clone_from(&masks.words);
        let mut width = 0;
        for flip in rules.flips() {
            while width < flip.width {
                std::mem::swap(fits, wider);
                wider.clear();
                wider.extend(fits.iter().map(|word| word & word >> 1));
                if !masks.layout.is_one_word() {
                    for (wider, pair) in wider.iter_mut().zip(fits.windows(2)) {
                        *wider |= pair[0] & pair[1] << 63;
                    }
                }
                width += 1;
            }
            let [none, one, two] =
                [0, 1, 2].map(|pieces| if flip.leaves(pieces) { u64::MAX } else { 0 });
            let first = if keeps_starts { self.starts.len() } else { 0 };
            self.starts.truncate(first);
            self.starts.extend(fits.iter().zip(&*left).zip(&*wider).map(
                |((fits, left), right)| {
                    fits & (none & !(left | right) | one & (left ^ right) | two & left & right)
                },
            ));
            let starts = &mut self.starts[first..];
            for &row in &masks.full_rings {
                // Flipping a whole ring gives the same board from every start.
                let len = masks.lens[row] as usize;
                let start_count = match len.checked_sub(width) {
                    Some(rest) if flip.fits(0, rest) => {
                        if rest == 0 {
                            1
                        } else {
                            len
                        }
                    }
                    _ => 0,
                };
                for (index, word) in starts[masks.layout.of(row)].iter_mut().enumerate() {
                    *word = low_bits(start_count.saturating_sub(64 * index));
                }
            }
            masks.layout.add_up(starts, &mut self.counts, u64::count_ones);
            for (row, &turn) in masks.turns.iter().enumerate().filter(|_| keeps_starts) {
                let len = masks.lens[row] as usize;
                rotate(&mut starts[masks.layout.of(row)], len, len - turn);
            }
        }
    }

    /// Replaces this set with the moves of `all` that `picks` accepts. Rows that `looks_at` refuses
    /// get no moves.
    #[inline(always)]
    pub(in crate::game) fn pick(
        &mut self,
        (all, masks, rules): (&Self, &Masks, &Rules),
        looks_at: impl Fn(usize) -> bool,
        mut picks: impl FnMut(usize, Cut) -> bool,
    ) {
        self.reset(masks, rules);
        self.starts.resize(all.starts.len(), 0);
        simd::tuned(
            #[inline(always)]
            |_| {
                for row in (0..masks.rows()).filter(|&row| looks_at(row)) {
                    let (words, len) = (masks.words(row), masks.lens[row] as usize);
                    let (turn, is_ring) =
                        (masks.turns.get(row).copied().unwrap_or(0), masks.is_full_ring(row));
                    let (mut run, mut count) = (0..0, 0);
                    all.visit(
                        row,
                        #[inline(always)]
                        |Move { start, width }, place| {
                            let cell = start.wrapping_sub(turn).min(start + len - turn);
                            if let [word] = *words {
                                run = run_start(&[word], cell % 64)..run_end(&[word], cell % 64);
                            } else if !run.contains(&cell) {
                                run = run_start(words, cell)..run_end(words, cell);
                            }
                            let left = if is_ring { 0 } else { cell - run.start };
                            let cut = Cut {
                                run: run.end - run.start,
                                left,
                                right: run.end - run.start - left - width,
                            };
                            let is_picked = u64::from(picks(row, cut));
                            self.starts[place] |= is_picked << (start % 64);
                            count += is_picked;
                        },
                    );
                    self.counts[row] = count;
                }
            },
        );
    }

    /// Replaces this set with the Flip Game moves that xor each board's value with its entry in
    /// `changes`. It looks up a whole run at a time.
    pub(in crate::game) fn pick_pairs(
        &mut self,
        (pairs, masks, rules): (&[u64], &Masks, &Rules),
        of_run: &[u64],
        changes: &[u64],
    ) {
        let of_run = &of_run[..=masks.longest_board];
        let values = of_run.iter().fold(1, |all, &value| all | value as usize) + 1;
        let values = values.next_power_of_two();
        let mut starts = vec![0u64; of_run.len() * values];
        for run in 2..of_run.len() {
            for left in 0..run - 1 {
                let change = of_run[run] ^ of_run[left] ^ of_run[run - 2 - left];
                starts[run * values + change as usize] |= 1 << left;
            }
        }
        self.reset(masks, rules);
        self.starts.resize(pairs.len(), 0);
        simd::tuned(
            #[inline(always)]
            |_| {
                let boards = masks.words.iter().zip(pairs).zip(changes);
                for (((&cells, &pairs), &change), (picked, count)) in
                    boards.zip(self.starts.iter_mut().zip(&mut self.counts))
                {
                    let mut found = 0;
                    for start in bits(cells & cells >> 1 & !(cells << 1)) {
                        found |= starts
                            [(cells >> start).trailing_ones() as usize * values + change as usize]
                            << start;
                    }
                    (*picked, *count) = (found & pairs, (found & pairs).count_ones().into());
                }
            },
        );
    }

    /// Each board's starts, if each is one word and every move flips two adjacent cells.
    pub(crate) fn pairs(&self) -> Option<&[u64]> {
        (self.layout.is_one_word() && self.widths == [2] && !self.may_wrap).then_some(&self.starts)
    }

    /// The most cells that a move flips, if each board is one word and no move wraps round its end.
    pub(crate) fn widest_in_one_word(&self) -> Option<usize> {
        self.widths.last().copied().filter(|_| self.layout.is_one_word() && !self.may_wrap)
    }

    /// Where each board's moves begin among those of all.
    pub(crate) fn firsts(&self) -> Vec<usize> {
        self.counts
            .iter()
            .scan(0, |next, &count| Some(std::mem::replace(next, *next + count as usize)))
            .collect()
    }

    /// How many 64-cell words a board takes.
    pub(crate) fn word_count(&self, row: usize) -> usize {
        self.layout.of(row).len()
    }

    /// A board's moves, by start and then by width.
    #[inline(always)]
    pub(crate) fn for_each(&self, row: usize, mut each: impl FnMut(Move)) {
        self.visit(
            row,
            #[inline(always)]
            |step, _| each(step),
        );
    }

    /// The moves that start in one word of a board.
    #[inline(always)]
    pub(crate) fn for_each_in(&self, row: usize, index: usize, mut each: impl FnMut(Move)) {
        self.visit_word(
            self.layout.of(row).start + index,
            index,
            #[inline(always)]
            |step, _| each(step),
        );
    }

    pub(crate) fn first(&self, row: usize) -> Option<Move> {
        let (word, starts) = self
            .layout
            .of(row)
            .map(|word| self.any_width(word))
            .enumerate()
            .find(|word| word.1 != 0)?;
        self.starting_at(row, 64 * word + starts.trailing_zeros() as usize).next()
    }

    pub(crate) fn list(&self, row: usize) -> Vec<Move> {
        let mut moves = Vec::with_capacity(self.counts[row] as usize);
        self.for_each(row, |step| moves.push(step));
        moves
    }

    pub(crate) fn contains(&self, row: usize, Move { start, width }: Move) -> bool {
        let word = self.layout.of(row).nth(start / 64);
        let plane = self.widths.binary_search(&width).ok();
        word.zip(plane).is_some_and(|(word, plane)| {
            self.starts[plane * self.words + word] >> (start % 64) & 1 == 1
        })
    }

    /// The moves that start at one cell.
    fn starting_at(&self, row: usize, start: usize) -> impl Iterator<Item = Move> {
        let moves = self.widths.iter().map(move |&width| Move { start, width });
        moves.filter(move |&step| self.contains(row, step))
    }

    /// The cells at which some move starts.
    pub(crate) fn start_count(&self, row: usize) -> u32 {
        self.layout.of(row).map(|word| self.any_width(word).count_ones()).sum()
    }

    #[inline(always)]
    fn any_width(&self, word: usize) -> u64 {
        (0..self.widths.len()).fold(0, |any, plane| any | self.starts[plane * self.words + word])
    }

    /// Gives each move with the index of its word among the starts.
    #[inline(always)]
    fn visit(&self, row: usize, mut each: impl FnMut(Move, usize)) {
        for (index, word) in self.layout.of(row).enumerate() {
            self.visit_word(
                word,
                index,
                #[inline(always)]
                #[expect(
                    clippy::redundant_closure,
                    reason = "a call through `&mut` is not inlined"
                )]
                |step, place| each(step, place),
            );
        }
    }

    #[inline(always)]
    fn visit_word(&self, word: usize, index: usize, mut each: impl FnMut(Move, usize)) {
        if let [width] = self.widths[..] {
            for bit in bits(self.starts[word]) {
                each(Move { start: 64 * index + bit, width }, word);
            }
            return;
        }
        if self.widths.len() <= INTERLEAVED {
            // With the widths' bits interleaved, one loop meets the moves in order, and needs no
            // branch for whether each width fits.
            for first_cell in [0, 32] {
                let plane = |plane: usize| {
                    spread((self.starts[plane * self.words + word] >> first_cell) as u32) << plane
                };
                let mut moves = (0..self.widths.len()).fold(0, |moves, index| moves | plane(index));
                while moves != 0 {
                    let bit = moves.trailing_zeros() as usize;
                    let (cell, plane) = (first_cell + bit / INTERLEAVED, bit % INTERLEAVED);
                    each(
                        Move { start: 64 * index + cell, width: self.widths[plane] },
                        plane * self.words + word,
                    );
                    moves &= moves - 1;
                }
            }
            return;
        }
        for bit in bits(self.any_width(word)) {
            for (plane, &width) in self.widths.iter().enumerate() {
                let place = plane * self.words + word;
                if self.starts[place] >> bit & 1 == 1 {
                    each(Move { start: 64 * index + bit, width }, place);
                }
            }
        }
    }
}
