//! Numbers and boards as text, for the formats that share it.

use std::io::Write;

use crate::buffer::Buffer;
use crate::game::mask::{self, MAX_CELLS};
use crate::game::{Cells, Outcome, Step};

/// The digits of the numbers below 100, from the left.
static SMALL: [[u8; 2]; 100] = {
    let (mut table, mut value) = ([[0; 2]; 100], 0);
    while value < 100 {
        let (tens, ones) = (b'0' + value / 10, b'0' + value % 10);
        table[value as usize] = if value < 10 { [ones, 0] } else { [tens, ones] };
        value += 1;
    }
    table
};

impl Buffer {
    /// Appends a number and then `end`.
    #[inline(always)]
    pub(super) fn append_int(&mut self, value: u64, end: u8) {
        let Some(digits) = SMALL.get(value as usize).filter(|_| value < 100) else {
            return self.append_large_int(value, end);
        };
        let len = 1 + usize::from(value >= 10);
        let room = self.room(3);
        room[..2].copy_from_slice(digits);
        room[len] = end;
        self.advance(len + 1);
    }

    /// Eight digits at once: each step splits every group of digits in a word in two.
    #[inline]
    fn append_large_int(&mut self, value: u64, end: u8) {
        if value >= 100_000_000 {
            self.append(itoa::Buffer::new().format(value).as_bytes());
            return self.push(end);
        }
        let fours = (value / 10_000) | (value % 10_000) << 32;
        let high = (fours * 10_486) >> 20 & 0x7f_0000_007f;
        let twos = high | (fours - 100 * high) << 16;
        let high = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
        let digits = high | (twos - 10 * high) << 8;
        let zeros = digits.trailing_zeros() as usize / 8;
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros);
        self.append_short::<8>(&text.to_le_bytes(), 8 - zeros, end);
    }

    /// Appends a number with nine decimals, rounded as its exact value demands, and then `end`.
    pub(super) fn append_float(&mut self, value: f64, end: u8) {
        const SCALE: u64 = 1_000_000_000;
        let scaled = value * SCALE as f64;
        let rounded = (scaled + 0.5) as u64;
        // Below 2^40 the product is off by less than this margin, so only a near tie is in doubt.
        if (0.0..1e12).contains(&scaled) && (scaled - rounded as f64).abs() < 0.499 {
            self.append_int(rounded / SCALE, b'.');
            self.append(&itoa::Buffer::new().format(SCALE + rounded % SCALE).as_bytes()[1..]);
        } else {
            // Writing to memory cannot fail.
            let _ = write!(self, "{value:.9}");
        }
        self.push(end);
    }

    /// Without a branch, since the next outcome cannot be guessed.
    #[inline(always)]
    pub(super) fn append_outcome(&mut self, outcome: Outcome, end: u8) {
        static WORDS: [[u8; 4]; 2] = [*b"lose", *b"win "];
        let wins = usize::from(outcome.is_win());
        self.append_short::<4>(&WORDS[wins], 4 - wins, end);
    }

    #[inline(always)]
    pub(super) fn append_board(&mut self, cells: Cells, step: Option<Step>) {
        let room = self.room(cells.len);
        room.copy_from_slice(cells.bytes());
        if let Some(step) = step {
            step.flip(room, cells.symbols.minus);
        }
        self.advance(cells.len);
    }

    /// Turns the separator after a list's last item into `end`, or appends `end` to an empty list.
    #[inline(always)]
    pub(super) fn close_list(&mut self, start: usize, end: u8) {
        self.truncate(self.len() - usize::from(self.len() > start));
        self.push(end);
    }
}

#[inline(always)]
pub(super) fn window<const N: usize>(out: &mut [u8], at: u32) -> &mut [u8; N] {
    out[at as usize..at as usize + N].as_mut_array().expect("the range is that long")
}

/// Writes the board with each pair of `starts` flipped, and `gap` spaces after each. A next board
/// is one copy of fixed width and a store of two bytes. Returns where the last ends.
#[inline(always)]
pub(super) fn write_pair_flips(
    out: &mut [u8],
    mut at: u32,
    padded: &[u8],
    len: u8,
    minus: u8,
    starts: u64,
    gap: u32,
) -> u32 {
    let board: [u8; MAX_CELLS] = *padded.first_chunk().expect("a batch's boards are padded");
    for start in mask::bits(starts) {
        let next = window::<128>(out, at);
        next[..MAX_CELLS].copy_from_slice(&board);
        next[start..start + 2].copy_from_slice(&[minus; 2]);
        next[usize::from(len % 128)] = b' ';
        at += u32::from(len) + gap;
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_as_the_standard_library_prints_them() {
        let mut buffer = Buffer::default();
        let powers = (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for value in (0..20_000).chain((0..100_000_000).step_by(9973)).chain(powers) {
            // Odd multiples of 1/1024 are exact ties at the ninth decimal.
            let fractions = [value as f64 / 1024.0, value as f64 / 7.0, value as f64 / 2e9];
            buffer.clear();
            buffer.append_int(value, b',');
            fractions.iter().for_each(|&fraction| buffer.append_float(fraction, b','));
            let [a, b, c] = fractions;
            assert_eq!(str::from_utf8(&buffer).unwrap(), format!("{value},{a:.9},{b:.9},{c:.9},"));
        }
    }
}
