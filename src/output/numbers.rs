//! Numbers as text.

use std::io::Write;

use crate::base::Buffer;

/// Holds any number and the byte behind it.
pub(super) const NUMBER_BYTES: usize = 24;

/// Writes a number and then `end`, and returns how many bytes that took.
///
/// Up to eight digits come at once: each step splits every group of digits in a word in two.
#[inline(always)]
pub(super) fn write_int(value: u64, end: u8, room: &mut [u8; NUMBER_BYTES]) -> usize {
    let len = if value < 100_000_000 {
        let fours = (value / 10_000) | (value % 10_000) << 32;
        let high = (fours * 10_486) >> 20 & 0x7f_0000_007f;
        let twos = high | (fours - 100 * high) << 16;
        let high = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
        let digits = high | (twos - 10 * high) << 8;
        let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros);
        room[..8].copy_from_slice(&text.to_le_bytes());
        8 - zeros
    } else {
        let mut digits = itoa::Buffer::new();
        let digits = digits.format(value).as_bytes();
        room[..digits.len()].copy_from_slice(digits);
        digits.len()
    };
    room[len] = end;
    len + 1
}

#[inline(always)]
pub(super) fn append_int(value: u64, end: u8, text: &mut Buffer) {
    let room = text.room(NUMBER_BYTES).as_mut_array().expect("the room is that large");
    let len = if value < 100 {
        let (tens, ones) = (b'0' + value as u8 / 10, b'0' + value as u8 % 10);
        room[..3].copy_from_slice(&if value < 10 { [ones, end, end] } else { [tens, ones, end] });
        2 + usize::from(value >= 10)
    } else {
        write_int(value, end, room)
    };
    text.advance(len);
}

/// With nine decimals, rounded as its exact value demands.
pub(super) fn append_float(value: f64, text: &mut Buffer) {
    const SCALE: u64 = 1_000_000_000;
    let scaled = value * SCALE as f64;
    let rounded = (scaled + 0.5) as u64;
    // Below 2^40 the product is off by less than this margin, so only a near tie is in doubt.
    if (0.0..1e12).contains(&scaled) && (scaled - rounded as f64).abs() < 0.499 {
        append_int(rounded / SCALE, b'.', text);
        text.append(&itoa::Buffer::new().format(SCALE + rounded % SCALE).as_bytes()[1..10]);
    } else {
        // Writing to memory cannot fail.
        let _ = write!(text, "{value:.9}");
    }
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
            append_int(value, b',', &mut buffer);
            fractions.iter().for_each(|&fraction| append_float(fraction, &mut buffer));
            let [a, b, c] = fractions;
            assert_eq!(str::from_utf8(&buffer).unwrap(), format!("{value},{a:.9}{b:.9}{c:.9}"));
        }
    }
}
