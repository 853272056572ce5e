//! Numbers as text.

use std::io::Write;

use crate::base::Buffer;

/// Up to eight digits come at once: each step splits every group of digits in a word in two.
#[inline(always)]
pub(crate) fn append_int(value: u64, text: &mut Buffer) {
    if value >= 100_000_000 {
        return text.append(itoa::Buffer::new().format(value).as_bytes());
    }
    let digits = if value < 100 {
        (value / 10) << 48 | (value % 10) << 56
    } else {
        let fours = (value / 10_000) | (value % 10_000) << 32;
        let high = (fours * 10_486) >> 20 & 0x7f_0000_007f;
        let twos = high | (fours - 100 * high) << 16;
        let high = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
        high | (twos - 10 * high) << 8
    };
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    text.room(8)
        .copy_from_slice(&((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros)).to_le_bytes());
    text.advance(8 - zeros);
}

/// Appends a number with nine decimals, rounded exactly as `{:.9}` would.
pub(crate) fn append_float(value: f64, text: &mut Buffer) {
    const SCALE: u64 = 1_000_000_000;
    let scaled = value * SCALE as f64;
    let rounded = (scaled + 0.5) as u64;
    // Below 2^40 the product is off by less than this margin, so only a near tie is in doubt.
    if (0.0..1e12).contains(&scaled) && (scaled - rounded as f64).abs() < 0.499 {
        append_int(rounded / SCALE, text);
        text.push(b'.');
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
            append_int(value, &mut buffer);
            fractions.iter().for_each(|&fraction| append_float(fraction, &mut buffer));
            let [a, b, c] = fractions;
            assert_eq!(str::from_utf8(&buffer).unwrap(), format!("{value}{a:.9}{b:.9}{c:.9}"));
        }
    }
}
