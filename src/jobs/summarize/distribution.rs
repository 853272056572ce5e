//! How often each value of a column occurs in a group, and the exact statistics of that.

use std::collections::BTreeMap;

/// Values below this are counted in an array.
const SMALL: u64 = 128;

#[derive(Debug, Default)]
pub(crate) struct Distribution {
    small: Vec<u64>,
    large: BTreeMap<u64, u64>,
}

impl Distribution {
    #[inline]
    pub(crate) fn add(&mut self, value: u64, times: u64) {
        if let Some(count) = self.small.get_mut(value as usize) {
            *count += times;
        } else if value < SMALL {
            self.small.resize(value as usize, 0);
            self.small.push(times);
        } else {
            *self.large.entry(value).or_default() += times;
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.counts().for_each(|(value, times)| self.add(value, times));
    }

    /// Each value that occurs, from the least on, and how often.
    fn counts(&self) -> impl DoubleEndedIterator<Item = (u64, u64)> {
        let small = self.small.iter().enumerate().map(|(value, &times)| (value as u64, times));
        small
            .filter(|&(_, times)| times > 0)
            .chain(self.large.iter().map(|(&value, &times)| (value, times)))
    }

    fn len(&self) -> u64 {
        self.counts().map(|(_, times)| times).sum()
    }

    fn sum(&self) -> u128 {
        self.counts().map(|(value, times)| u128::from(value) * u128::from(times)).sum()
    }

    pub(crate) fn min(&self) -> Option<u64> {
        self.counts().next().map(|(value, _)| value)
    }

    pub(crate) fn max(&self) -> Option<u64> {
        self.counts().next_back().map(|(value, _)| value)
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        (self.len() > 0).then(|| self.sum() as f64 / self.len() as f64)
    }

    /// That of a sample. The squares are summed as integers around the mean, so nothing cancels.
    pub(crate) fn standard_deviation(&self) -> Option<f64> {
        let len = Some(u128::from(self.len())).filter(|&len| len > 1)?;
        let (centre, rest) = (self.sum() / len, (self.sum() % len) as f64);
        let squares: u128 = self
            .counts()
            .map(|(value, times)| u128::from(value).abs_diff(centre).pow(2) * u128::from(times))
            .sum();
        Some(((squares as f64 - rest * rest / len as f64) / (len - 1) as f64).sqrt())
    }

    /// The middle value, or the mean of the two middle ones.
    pub(crate) fn median(&self) -> Option<f64> {
        let len = self.len();
        Some((self.value_at(len.checked_sub(1)? / 2)? + self.value_at(len / 2)?) as f64 / 2.0)
    }

    /// The value that has `place` others before it.
    fn value_at(&self, place: u64) -> Option<u64> {
        let mut passed = 0;
        for (value, times) in self.counts() {
            passed += times;
            if passed > place {
                return Some(value);
            }
        }
        None
    }
}
