//! The `-` of a board that is being played, from which the ends of any run are found in a few
//! steps.

use super::cell_bits::words_of;

/// A tree of bit masks. Its lowest level has a bit for each cell. In each further level, bit `i` is
/// set if word `i` of the level below is not 0. The highest level is one word.
#[derive(Debug, Default)]
pub(crate) struct MinusCells {
    /// The lowest level. Bit `i` is set if cell `i` is a `-`, and so is the bit after the last
    /// cell.
    cells: Vec<u64>,
    /// The further levels, of which a short board has none.
    above: Vec<Vec<u64>>,
}

impl MinusCells {
    pub(crate) fn load(&mut self, board: &[u8], plus: u8) {
        self.cells.clear();
        self.cells.extend(words_of(board, plus).map(|plus_cells| !plus_cells));
        self.cells.resize(board.len() / 64 + 1, u64::MAX);
        self.above.clear();
        while let words @ [_, _, ..] = self.level(self.above.len()) {
            let mut level = vec![0; words.len().div_ceil(64)];
            for (index, &word) in words.iter().enumerate() {
                level[index / 64] |= u64::from(word != 0) << (index % 64);
            }
            self.above.push(level);
        }
    }

    #[inline]
    fn level(&self, height: usize) -> &[u64] {
        if height == 0 { &self.cells } else { &self.above[height - 1] }
    }

    #[inline]
    pub(crate) fn insert(&mut self, cell: usize) {
        self.cells[cell / 64] |= 1 << (cell % 64);
        let mut index = cell / 64;
        for level in &mut self.above {
            level[index / 64] |= 1 << (index % 64);
            index /= 64;
        }
    }

    /// How many `+` are in a row from `cell` on.
    #[inline]
    pub(crate) fn plus_from(&self, cell: usize) -> usize {
        self.first_bit_from(0, cell) - cell
    }

    /// How many `+` are in a row right before `cell`.
    #[inline]
    pub(crate) fn plus_before(&self, cell: usize) -> usize {
        cell - self.end_of_bits_before(0, cell)
    }

    /// There is always one, because the bit after the last cell is set.
    #[inline(always)]
    fn first_bit_from(&self, height: usize, index: usize) -> usize {
        match self.level(height)[index / 64] >> (index % 64) {
            0 => self.first_bit_after_word(height, index / 64),
            later => index + later.trailing_zeros() as usize,
        }
    }

    #[inline(never)]
    fn first_bit_after_word(&self, height: usize, word: usize) -> usize {
        let word = self.first_bit_from(height + 1, word + 1);
        64 * word + self.level(height)[word].trailing_zeros() as usize
    }

    /// The index after the last bit before `index`, or 0 if there is no such bit.
    #[inline(always)]
    fn end_of_bits_before(&self, height: usize, index: usize) -> usize {
        let earlier = self.level(height)[index / 64] & !(u64::MAX << (index % 64));
        if index >= 64 && earlier == 0 {
            return self.end_of_bits_before_word(height, index / 64);
        }
        index / 64 * 64 + 64 - earlier.leading_zeros() as usize
    }

    #[inline(never)]
    fn end_of_bits_before_word(&self, height: usize, word: usize) -> usize {
        match self.end_of_bits_before(height + 1, word) {
            0 => 0,
            words => 64 * words - self.level(height)[words - 1].leading_zeros() as usize,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::mix;

    #[test]
    fn the_runs_are_those_of_the_text_at_every_level() {
        let mut minus_cells = MinusCells::default();
        for len in [9000, 1, 63, 64, 65, 128, 4095, 4096, 4097, 270_000] {
            let mut board = vec![b'+'; len];
            board[len / 3] = if len % 2 == 0 { b'+' } else { b'-' };
            minus_cells.load(&board, b'+');
            for step in 0..12 {
                let random = |draw: u64| mix(100 * step + draw) as usize % len;
                let near_words = [0, 63, 64, 4095, 4096, len].map(|cell| cell.min(len));
                for cell in near_words.into_iter().chain((1..4).map(random)) {
                    let is_plus = |cell: &&u8| **cell == b'+';
                    let after = board[cell..].iter().take_while(is_plus).count();
                    let before = board[..cell].iter().rev().take_while(is_plus).count();
                    assert_eq!(minus_cells.plus_from(cell), after, "{cell} of {len}");
                    assert_eq!(minus_cells.plus_before(cell), before, "{cell} of {len}");
                }
                board[random(0)] = b'-';
                minus_cells.insert(random(0));
            }
        }
    }
}
