//! Periods of value sequences, proved by the Guy-Smith theorem.

use memchr::memmem::FinderRev;

use super::value_vec::StoredValue;
use crate::game::Rules;

/// From `start` on, each value equals the one `length` later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Period {
    pub(crate) start: usize,
    pub(crate) length: usize,
}

impl Period {
    /// The first length with the same value as this one, which is past the start.
    pub(crate) fn earliest_like(self, run: usize) -> usize {
        self.start + (run - self.start) % self.length
    }

    /// The theorem asks for `g(n + p) = g(n)` on `s <= n < 2s + p + t`, with `s >= 1`.
    pub(crate) fn last_run_needed(self, rules: &Rules) -> usize {
        2 * self.start.max(1) + 2 * self.length + rules.widest() - 1
    }

    /// The smallest period that `values` prove, in linear time and without a second array.
    ///
    /// A proof needs the second half of the values to equal their shifted selves. If any shift
    /// proves a period, then by the theorem of Fine and Wilf the smallest matching shift does.
    pub(crate) fn prove<T: StoredValue>(values: &[T], rules: &Rules) -> Option<Self> {
        /// Searching for this short end first rules most tables out sooner.
        const SAMPLE: usize = 4096;
        if rules.needs_unequal_parts() || values.len() < 2 {
            return None;
        }
        let half = values.len() / 2;
        smallest_shift(values, half.min(SAMPLE))?;
        let length = smallest_shift(values, half)?;
        let last_exception =
            (0..values.len() - half - length).rfind(|&run| values[run] != values[run + length]);
        let period = Self { start: last_exception.map_or(0, |run| run + 1), length };
        (period.last_run_needed(rules) < values.len()).then_some(period)
    }

    /// The smallest and earliest period of full rings, if runs have this one.
    pub(crate) fn of_rings<T: PartialEq>(
        mut self,
        rules: &Rules,
        value: impl Fn(usize) -> T,
    ) -> Self {
        self.start += rules.widest() + 1;
        let repeats = |at: usize, shift: usize| value(at) == value(at + shift);
        let length = (1..self.length)
            .filter(|&shift| self.length.is_multiple_of(shift))
            .find(|&shift| (self.start..self.start + self.length).all(|at| repeats(at, shift)))
            .unwrap_or(self.length);
        let last_exception = (0..self.start).rfind(|&at| !repeats(at, length));
        Self { start: last_exception.map_or(0, |at| at + 1), length }
    }
}

/// How far back the last `count` values occur again.
fn smallest_shift<T: StoredValue>(values: &[T], count: usize) -> Option<usize> {
    let (bytes, width) = (bytemuck::cast_slice::<T, u8>(values), size_of::<T>());
    let tail_start = bytes.len() - count * width;
    let (finder, mut end) = (FinderRev::new(&bytes[tail_start..]), bytes.len() - width);
    loop {
        let found = finder.rfind(&bytes[..end])?;
        if found % width == 0 {
            return Some((tail_start - found) / width);
        }
        // The bytes matched across two values.
        end = found + count * width - 1;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_search_agrees_with_trying_every_shift(
            head in prop::collection::vec(prop::sample::select(&[0u16, 1, 256][..]), 0..8),
            cycle in prop::collection::vec(prop::sample::select(&[0u16, 1, 256][..]), 1..8),
            len in 0..40usize,
        ) {
            let values: Vec<u16> = head.iter().chain(cycle.iter().cycle()).copied().take(len).collect();
            let rules = Rules::default();
            let plain = (1..len).find_map(|length| {
                let last_exception = (0..len - length).rfind(|&run| values[run] != values[run + length]);
                let period = Period { start: last_exception.map_or(0, |run| run + 1), length };
                (period.last_run_needed(&rules) < len).then_some(period)
            });
            prop_assert_eq!(Period::prove(&values, &rules), plain);
        }
    }
}
