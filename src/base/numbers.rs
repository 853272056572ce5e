//! Numbers as text.

use std::io::Write;

use crate::base::Buffer;

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The digits of a number below 100,000,000, one in each byte and the first in the lowest. Each
/// step splits every group of digits in the word in two.
#[inline(always)]
fn eight_digits(value: u64) -> u64 {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let high = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = high | (fours - 100 * high) << 16;
    let high = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    high | (twos - 10 * high) << 8
}

/// How many of `eight_digits` are leading zeros. The last digit never counts, so that 0 is written.
#[inline(always)]
fn leading_zero_digits(digits: u64) -> usize {
    (digits | 1 << 56).trailing_zeros() as usize / 8
}

#[inline(always)]
pub(crate) fn append_int(value: u64, text: &mut Buffer) {
    if value >= 100_000_000 {
        return text.append(itoa::Buffer::new().format(value).as_bytes());
    }
    let digits =
        if value < 100 { (value / 10) << 48 | (value % 10) << 56 } else { eight_digits(value) };
    let zeros = leading_zero_digits(digits);
    text.spare(8).copy_from_slice(&((digits | ZEROS) >> (8 * zeros)).to_le_bytes());
    text.advance(8 - zeros);
}

/// The text of a number below 100,000,000 in eight bytes, and how many of those are leading zeros.
#[inline(always)]
pub(crate) fn zero_padded(value: u32) -> ([u8; 8], usize) {
    let digits = eight_digits(value.into());
    ((digits | ZEROS).to_le_bytes(), leading_zero_digits(digits))
}

/// Appends a number with nine decimals, rounded exactly as `{:.9}` would.
pub(crate) fn append_float(value: f64, text: &mut Buffer) {
    const SCALE: u64 = 1_000_000_000;
    let scaled = value * SCALE as f64;
    // Processors convert signed integers much faster than unsigned ones.
    let rounded = (scaled + 0.5) as i64;
    // Below 2^40 the product is off by less than this margin, so only a near tie is in doubt.
    if (0.0..1e12).contains(&scaled) && (scaled - rounded as f64).abs() < 0.499 {
        let rounded = rounded as u64;
        append_int(rounded / SCALE, text);
        let decimals = rounded % SCALE;
        text.append(&[b'.', b'0' + (decimals / 100_000_000) as u8]);
        text.append(&zero_padded((decimals % 100_000_000) as u32).0);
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
            append_int(value, &mut buffer);
            if value < 100_000_000 {
                let (digits, zeros) = zero_padded(value as u32);
                assert_eq!(digits[zeros..], buffer[..]);
            }
            fractions.iter().for_each(|&fraction| append_float(fraction, &mut buffer));
            let [a, b, c] = fractions;
            assert_eq!(str::from_utf8(&buffer).unwrap(), format!("{value}{a:.9}{b:.9}{c:.9}"));
        }
    }
}
