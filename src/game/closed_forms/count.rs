//! An exact count, held in a `u64` while it fits and in a big integer after that.

use std::borrow::Cow;
use std::fmt;
use std::iter::{Product, Sum};
use std::ops::{AddAssign, Mul};

use num_bigint::BigUint;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    Small(u64),
    /// Above `u64::MAX`.
    Big(BigUint),
}

impl Count {
    pub(crate) const ZERO: Self = Self::Small(0);
    pub(crate) const ONE: Self = Self::Small(1);

    fn big(&self) -> Cow<'_, BigUint> {
        match self {
            Self::Small(small) => Cow::Owned(BigUint::from(*small)),
            Self::Big(big) => Cow::Borrowed(big),
        }
    }

    fn from_big(big: BigUint) -> Self {
        u64::try_from(&big).map_or_else(|_| Self::Big(big), Self::Small)
    }

    /// Multiplies by a fraction, where the result is known to be whole.
    pub(super) fn scaled(&self, numerator: usize, denominator: usize) -> Self {
        match self * &Self::from(numerator) {
            Self::Small(small) => Self::Small(small / denominator as u64),
            Self::Big(big) => Self::from_big(big / denominator),
        }
    }
}

impl From<usize> for Count {
    fn from(count: usize) -> Self {
        Self::Small(count as u64)
    }
}

impl AddAssign<&Count> for Count {
    fn add_assign(&mut self, other: &Count) {
        match (&mut *self, other) {
            (Self::Small(a), Self::Small(b)) if a.checked_add(*b).is_some() => *a += b,
            (Self::Big(a), _) => *a += &*other.big(),
            (Self::Small(a), _) => *self = Self::Big(other.big().into_owned() + *a),
        }
    }
}

impl Mul for &Count {
    type Output = Count;

    fn mul(self, other: Self) -> Count {
        match (self, other) {
            (Count::Small(a), Count::Small(b)) if a.checked_mul(*b).is_some() => {
                Count::Small(a * b)
            }
            (Count::Small(small), big) | (big, Count::Small(small)) => {
                Count::from_big(&*big.big() * small)
            }
            (Count::Big(a), Count::Big(b)) => Count::Big(a * b),
        }
    }
}

impl Sum for Count {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let mut sum = Self::ZERO;
        terms.for_each(|term| sum += &term);
        sum
    }
}

impl Product for Count {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(Self::ONE, |product, factor| &product * &factor)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Small(small) => small.fmt(f),
            Self::Big(big) => big.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_and_big_integers_agree_across_the_boundary() {
        let edges =
            [0, 1, 3, 1 << 32, 1 << 63, u64::MAX.into(), 1 << 64, u128::MAX].map(BigUint::from);
        for (a, b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
            let (mut x, y) = (Count::from_big(a.clone()), Count::from_big(b.clone()));
            assert_eq!(&x * &y, Count::from_big(a * b));
            assert_eq!(x.scaled(6, 6), x);
            x += &y;
            assert_eq!(x, Count::from_big(a + b));
        }
    }
}
