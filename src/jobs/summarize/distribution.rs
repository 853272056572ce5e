//! How often each value of some columns occurs in a group, and the exact statistics of that.

use std::borrow::Cow;
use std::collections::BTreeMap;

/// A group with up to this many rows lists them, which takes less memory than counting its values.
const MAX_LISTED_ROWS: usize = 64;
/// Values below this are counted in an array.
const SMALL: u64 = 128;

/// The values of one group, in each of some columns.
#[derive(Debug)]
pub(super) enum Distributions {
    /// One row after the other.
    Listed {
        columns: usize,
        values: Vec<u32>,
    },
    Counted(Box<[ValueCounts]>),
}

impl Default for Distributions {
    fn default() -> Self {
        Self::Listed { columns: 0, values: Vec::new() }
    }
}

impl Distributions {
    #[inline]
    pub(super) fn add_row(&mut self, numbers: &[Cow<[u64]>], row: usize) {
        self.add(numbers.iter().map(|column| column[row]));
    }

    #[inline]
    fn add(&mut self, row: impl ExactSizeIterator<Item = u64> + Clone) {
        if let Self::Listed { columns, values } = self {
            *columns = row.len();
            let has_room = values.len() < MAX_LISTED_ROWS * row.len();
            if has_room && row.clone().all(|value| value <= u32::MAX.into()) {
                return values.extend(row.map(|value| value as u32));
            }
            self.count_listed_rows();
        }
        if let Self::Counted(counts) = self {
            counts.iter_mut().zip(row).for_each(|(counts, value)| counts.add(value, 1));
        }
    }

    #[cold]
    fn count_listed_rows(&mut self) {
        let Self::Listed { columns, values } = self else { return };
        let counts = (0..*columns).map(|_| ValueCounts::default()).collect();
        let listed = Self::Listed { columns: *columns, values: std::mem::take(values) };
        *self = Self::Counted(counts);
        self.merge(listed);
    }

    pub(super) fn merge(&mut self, other: Self) {
        match (&mut *self, other) {
            (_, Self::Listed { columns, values }) => {
                for row in values.chunks(columns.max(1)) {
                    self.add(row.iter().map(|&value| value.into()));
                }
            }
            (Self::Listed { .. }, counted) => {
                let listed = std::mem::replace(self, counted);
                self.merge(listed);
            }
            (Self::Counted(counts), Self::Counted(more)) => {
                for (counts, more) in counts.iter_mut().zip(more) {
                    more.iter().for_each(|(value, times)| counts.add(value, times));
                }
            }
        }
    }

    /// `None` if the group has no rows. `scratch` is passed only for its memory.
    pub(super) fn describe(
        &self,
        column: usize,
        scratch: &mut Vec<(u64, u64)>,
    ) -> Option<ColumnStats> {
        scratch.clear();
        match self {
            Self::Listed { columns, values } => {
                let values = values.iter().skip(column).step_by((*columns).max(1));
                scratch.extend(values.map(|&value| (value.into(), 1)));
                scratch.sort_unstable();
            }
            Self::Counted(counts) => scratch.extend(counts[column].iter()),
        }
        ColumnStats::of(scratch)
    }
}

/// How often each value of one column occurs.
#[derive(Debug, Default)]
pub(super) struct ValueCounts {
    small: Vec<u64>,
    large: BTreeMap<u64, u64>,
}

impl ValueCounts {
    #[inline]
    fn add(&mut self, value: u64, times: u64) {
        if let Some(count) = self.small.get_mut(value as usize) {
            *count += times;
        } else if value < SMALL {
            self.small.resize(value as usize, 0);
            self.small.push(times);
        } else {
            *self.large.entry(value).or_default() += times;
        }
    }

    /// Each value that occurs, from the least on, and how often.
    fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let small = self.small.iter().enumerate().map(|(value, &times)| (value as u64, times));
        small
            .filter(|&(_, times)| times > 0)
            .chain(self.large.iter().map(|(&value, &times)| (value, times)))
    }
}

/// The statistics of one column in one group.
#[derive(Clone, Copy)]
pub(super) struct ColumnStats {
    pub(super) mean: f64,
    /// The sample standard deviation, so a single value has none.
    pub(super) standard_deviation: Option<f64>,
    pub(super) min: u64,
    /// The middle value, or the mean of the two middle ones.
    pub(super) median: f64,
    pub(super) max: u64,
}

impl ColumnStats {
    /// `counts` are the values from the least on, each with how often it occurs.
    fn of(counts: &[(u64, u64)]) -> Option<Self> {
        let (&(min, _), &(max, _)) = (counts.first()?, counts.last()?);
        let len: u64 = counts.iter().map(|&(_, times)| times).sum();
        let sum: u128 =
            counts.iter().map(|&(value, times)| u128::from(value) * u128::from(times)).sum();
        let middle_values = value_at(counts, (len - 1) / 2)? + value_at(counts, len / 2)?;
        Some(Self {
            mean: sum as f64 / len as f64,
            standard_deviation: (len > 1).then(|| standard_deviation(counts, len.into(), sum)),
            min,
            median: middle_values as f64 / 2.0,
            max,
        })
    }
}

/// The squares are summed as integers around the mean, so nothing cancels.
fn standard_deviation(counts: &[(u64, u64)], len: u128, sum: u128) -> f64 {
    let (centre, rest) = (sum / len, (sum % len) as f64);
    let squares: u128 = counts
        .iter()
        .map(|&(value, times)| u128::from(value).abs_diff(centre).pow(2) * u128::from(times))
        .sum();
    ((squares as f64 - rest * rest / len as f64) / (len - 1) as f64).sqrt()
}

/// The value that has `index` others before it.
fn value_at(counts: &[(u64, u64)], index: u64) -> Option<u64> {
    let mut passed = 0;
    for &(value, times) in counts {
        passed += times;
        if passed > index {
            return Some(value);
        }
    }
    None
}
