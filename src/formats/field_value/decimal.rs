//! Exact decimal numbers, read from text without rounding.

use std::cmp::Ordering;

use crate::base::Buffer;
use crate::batch::NumberStyle;

/// The magnitude of infinity. No written number reaches it, as its exponent has 32 bits.
const INFINITE: i64 = 1 << 60;

/// A decimal number with all of its digits. It is `0.DIGITS` times ten to the `magnitude`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decimal<'a> {
    /// -1, 0 or 1.
    sign: i8,
    /// The text from the first to the last digit that is not 0. Marks may be among the digits.
    significant: &'a [u8],
    magnitude: i64,
}

pub(super) fn are_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

/// The text before and after the first byte that `is_mark` picks.
pub(super) fn split_at_mark(text: &[u8], is_mark: impl Fn(u8) -> bool) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| is_mark(byte))?;
    Some((&text[..at], &text[at + 1..]))
}

pub(crate) fn without_sign(text: &[u8]) -> &[u8] {
    match text {
        [b'+' | b'-', rest @ ..] => rest,
        _ => text,
    }
}

/// Whether `mark` splits the text into thousands, as in `12.500.000`.
pub(super) fn is_grouped(text: &[u8], mark: u8) -> bool {
    let Some((first, rest)) = split_at_mark(text, |byte| byte == mark) else { return false };
    let is_thousand = |group: &[u8]| group.len() == 3 && are_digits(group);
    (1..=3).contains(&first.len())
        && are_digits(first)
        && first[0] != b'0'
        && rest.split(|&byte| byte == mark).all(is_thousand)
}

impl<'a> Decimal<'a> {
    /// Reads a number such as `-12`, `.5`, `1e-7` or `inf`.
    pub(super) fn parse(text: &'a [u8], style: NumberStyle) -> Option<Self> {
        let sign = if text.starts_with(b"-") { -1 } else { 1 };
        let unsigned = without_sign(text);
        if unsigned.eq_ignore_ascii_case(b"inf") || unsigned.eq_ignore_ascii_case(b"infinity") {
            return Some(Self { sign, significant: b"1", magnitude: INFINITE });
        }

        let (mantissa, exponent) = match split_at_mark(unsigned, |byte| matches!(byte, b'e' | b'E'))
        {
            Some((mantissa, exponent)) => (mantissa, str::from_utf8(exponent).ok()?.parse().ok()?),
            None => (unsigned, 0i32),
        };
        let (whole, fraction) =
            split_at_mark(mantissa, |byte| style.is_decimal_mark(byte)).unwrap_or((mantissa, &[]));
        let whole_digits = match style.thousands_mark() {
            _ if are_digits(whole) => whole.len(),
            // Every fourth byte from the end is a thousands mark.
            Some(mark) if is_grouped(whole, mark) => whole.len() - whole.len() / 4,
            _ => return None,
        };
        if whole.len() + fraction.len() == 0 || !are_digits(fraction) {
            return None;
        }

        let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
        let Some(first) = mantissa.iter().position(is_significant) else {
            return Some(Self { sign: 0, significant: &[], magnitude: 0 });
        };
        let last = mantissa.iter().rposition(is_significant)?;
        let leading_zeros = mantissa[..first].iter().filter(|&&byte| byte == b'0').count();
        let magnitude = whole_digits as i64 - leading_zeros as i64 + i64::from(exponent);
        Some(Self { sign, significant: &mantissa[first..=last], magnitude })
    }

    fn digits(self) -> impl Iterator<Item = u8> {
        self.significant.iter().copied().filter(u8::is_ascii_digit)
    }

    /// The first `count` digits as a whole number. Zeros follow the last digit.
    fn leading_digits(self, count: usize) -> u64 {
        let digits = self.digits().chain(std::iter::repeat(b'0')).take(count);
        digits.fold(0, |number, digit| 10 * number + u64::from(digit - b'0'))
    }

    pub(crate) fn compare(self, other: Self) -> Ordering {
        if self.sign != other.sign {
            return self.sign.cmp(&other.sign);
        }
        let by_digits = || self.digits().cmp(other.digits());
        let by_size = self.magnitude.cmp(&other.magnitude).then_with(by_digits);
        if self.sign < 0 { by_size.reverse() } else { by_size }
    }

    /// A sort key that never contradicts `compare`. It ties if the first 19 digits agree.
    pub(super) fn sort_key(self) -> [u64; 3] {
        let (magnitude, digits) = ((self.magnitude + INFINITE) as u64, self.leading_digits(19));
        match self.sign {
            -1 => [0, !magnitude, !digits],
            0 => [1, 0, 0],
            _ => [2, magnitude, digits],
        }
    }

    /// Appends bytes that only equal numbers share.
    pub(super) fn append_identity(self, bytes: &mut Buffer) {
        let magnitude_and_sign = self.magnitude * 4 + i64::from(self.sign);
        bytes.append(&magnitude_and_sign.to_le_bytes());
        self.digits().for_each(|digit| bytes.push(digit));
    }

    /// `None` unless it is a whole number that fits.
    pub(crate) fn to_i64(self) -> Option<i64> {
        let whole_digits = usize::try_from(self.magnitude).ok().filter(|&digits| digits <= 19)?;
        if self.digits().count() > whole_digits {
            return None;
        }
        i64::try_from(i128::from(self.sign) * i128::from(self.leading_digits(whole_digits))).ok()
    }

    /// The nearest float, unless a finite number is too large for one.
    pub(crate) fn to_f64(self) -> Option<f64> {
        let digits: String = self.digits().map(char::from).collect();
        let size: f64 = format!("0.{digits}e{}", self.magnitude).parse().ok()?;
        (size.is_finite() || self.magnitude == INFINITE).then_some(f64::from(self.sign) * size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(text: &str) -> Decimal<'_> {
        Decimal::parse(text.as_bytes(), NumberStyle::Point).unwrap()
    }

    fn identity(text: &str) -> Vec<u8> {
        let mut bytes = Buffer::default();
        decimal(text).append_identity(&mut bytes);
        bytes.into_vec()
    }

    #[test]
    fn numbers_are_ordered_by_all_their_digits() {
        let ascending: [&[&str]; 11] = [
            &["-inf", "-Infinity"],
            &["-1e400"],
            &["-12", "-012.0", "-1.2E1"],
            &["-0.05", "-5e-2"],
            &["0", "-0.0", "+.0", "0e99"],
            &["1e-400"],
            &["0.1", ".10"],
            &["0.10000000000000000001"],
            &["9007199254740992", "9007199254740992."],
            &["9007199254740993"],
            &["inf", "+Inf"],
        ];
        let mut ranked = Vec::new();
        for (rank, texts) in ascending.into_iter().enumerate() {
            ranked.extend(texts.iter().map(|&text| (rank, text)));
        }
        for &(rank, text) in &ranked {
            for &(other_rank, other) in &ranked {
                let order = rank.cmp(&other_rank);
                assert_eq!(decimal(text).compare(decimal(other)), order, "{text} {other}");
                assert_eq!(identity(text) == identity(other), order.is_eq(), "{text} {other}");
                let by_key = decimal(text).sort_key().cmp(&decimal(other).sort_key());
                assert!(by_key == order || by_key.is_eq(), "{text} {other}");
            }
            let nearest = text.parse().ok().filter(|_| text != "-1e400");
            assert_eq!(decimal(text).to_f64(), nearest, "{text}");
        }
        for text in ["", ".", "-", "1,5", "1.2.3", "1e", "--1", "0x1", "nan", "1 000"] {
            assert!(Decimal::parse(text.as_bytes(), NumberStyle::Point).is_none(), "{text}");
        }
    }

    #[test]
    fn beside_a_named_decimal_mark_the_other_sign_separates_thousands() {
        let texts = ["1.000", "-12.345.678,5", "1,5", "1.5", "0.125", "1.0000", "1234.567"];
        let expected = [Some(1000.0), Some(-12_345_678.5), Some(1.5), None, None, None, None];
        let read = |text: &str, style| Decimal::parse(text.as_bytes(), style)?.to_f64();
        assert_eq!(texts.map(|text| read(text, NumberStyle::NamedComma)), expected);

        let swapped = |text: &str| text.replace('.', "_").replace(',', ".").replace('_', ",");
        assert_eq!(texts.map(|text| read(&swapped(text), NumberStyle::NamedPoint)), expected);
    }

    #[test]
    fn only_whole_numbers_that_fit_are_integers() {
        let texts =
            ["3.0", "-3e2", "120e-1", "-9223372036854775808", "9223372036854775808", "1.5", "0.01"];
        let expected = [Some(3), Some(-300), Some(12), Some(i64::MIN), None, None, None];
        assert_eq!(texts.map(|text| decimal(text).to_i64()), expected);
        assert_eq!(["0.0", "inf"].map(|text| decimal(text).to_i64()), [Some(0), None]);
    }
}
