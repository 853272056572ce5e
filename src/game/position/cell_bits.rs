//! One board at a bit a cell, and the ways between its text and its bits.

use crate::base::Buffer;
use crate::base::simd::{WINDOW, find_16};
use crate::game::Symbols;

/// A board that changes step by step. Cell `i` is bit `i`, which is 1 for a `+`.
#[derive(Clone, Debug, Default)]
pub(crate) struct CellBits {
    /// They have a 0 above the last cell.
    words: Vec<u64>,
    len: usize,
}

impl CellBits {
    pub(crate) fn load(&mut self, board: &[u8], plus: u8) {
        self.len = board.len();
        self.words.clear();
        self.words.extend(words_of(board, plus));
        self.words.resize(self.len / 64 + 1, 0);
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.words
    }

    /// Toggles `count` cells from `start` on. On a ring, the numbers of the cells continue past its
    /// end.
    #[inline]
    pub(crate) fn turn_over(&mut self, start: usize, count: usize) {
        for cell in start..start + count {
            let cell = if cell < self.len { cell } else { cell % self.len };
            self.words[cell / 64] ^= 1 << (cell % 64);
        }
    }
}

/// The `+` of a board as bits, 64 cells to a word.
pub(crate) fn words_of(board: &[u8], plus: u8) -> impl Iterator<Item = u64> {
    board.chunks(WINDOW).map(move |cells| match cells.last_chunk() {
        // The last sixteen cells may overlap those before them, which sets the same bits twice.
        Some(last) => {
            let of_last = u64::from(find_16(last, [plus], 0)) << (cells.len() - 16);
            let sixteens = cells.as_chunks().0.iter().enumerate();
            sixteens.fold(of_last, |word, (index, cells)| {
                word | u64::from(find_16(cells, [plus], 0)) << (16 * index)
            })
        }
        None => cells.iter().rev().fold(0, |word, &cell| word << 1 | u64::from(cell == plus)),
    })
}

/// Turns bits into cells, the lowest bit first.
#[derive(Clone)]
pub(crate) struct BitsToCells([[u8; 8]; 256]);

impl BitsToCells {
    pub(crate) fn new(symbols: Symbols) -> Self {
        Self(std::array::from_fn(|bits| {
            std::array::from_fn(
                |cell| if bits >> cell & 1 == 1 { symbols.plus } else { symbols.minus },
            )
        }))
    }

    /// Appends `count` cells, from as many words as that takes.
    #[inline(always)]
    pub(crate) fn append(&self, count: usize, mut word: impl FnMut() -> u64, cells: &mut Buffer) {
        for window in cells.spare(count.next_multiple_of(64)).as_chunks_mut::<64>().0 {
            for (eight, bits) in window.as_chunks_mut().0.iter_mut().zip(word().to_le_bytes()) {
                *eight = self.0[usize::from(bits)];
            }
        }
        cells.advance(count);
    }

    /// Appends a board of `count` cells, which is 1 to 64, for each word.
    #[inline]
    pub(crate) fn append_short_boards(
        &self,
        count: usize,
        words: impl ExactSizeIterator<Item = u64>,
        cells: &mut Buffer,
    ) {
        match count {
            ..=32 => self.append_in_eights::<4>(count, words, cells),
            33..=48 => self.append_in_eights::<6>(count, words, cells),
            49.. => self.append_in_eights::<8>(count, words, cells),
        }
    }

    /// Each board is written as `8 * EIGHTS` cells, and the next overwrites those that are too
    /// many.
    fn append_in_eights<const EIGHTS: usize>(
        &self,
        count: usize,
        words: impl ExactSizeIterator<Item = u64>,
        cells: &mut Buffer,
    ) {
        let len = words.len() * count;
        let spare = cells.spare(len + 8 * EIGHTS);
        for (board, word) in words.enumerate() {
            let eights = spare[board * count..][..8 * EIGHTS].as_chunks_mut().0;
            for (eight, bits) in eights.iter_mut().zip(word.to_le_bytes()) {
                *eight = self.0[usize::from(bits)];
            }
        }
        cells.advance(len);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_agree_with_the_text_at_every_word_boundary() {
        for len in [1, 15, 16, 32, 33, 48, 49, 63, 64, 65, 127, 128, 200] {
            for start in 0..len {
                let mut bits = CellBits::default();
                let mut board = vec![b'+'; len];
                bits.load(&board, b'+');
                bits.turn_over(start, 2.min(len));
                board[start] = b'-';
                board[(start + 1) % len] = b'-';

                let (mut text, mut words) = (Buffer::default(), bits.words().iter());
                BitsToCells::new(Symbols::default()).append(
                    len,
                    || *words.next().unwrap(),
                    &mut text,
                );
                assert_eq!(text[..], board);
                if len <= 64 {
                    let twice = [bits.words()[0]; 2].into_iter();
                    BitsToCells::new(Symbols::default()).append_short_boards(len, twice, &mut text);
                    assert_eq!(text[..], board.repeat(3));
                }
            }
        }
    }
}
