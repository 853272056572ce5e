//! Periods of value sequences, proved by the Guy-Smith theorem.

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

    /// The smallest period that `values` prove, in linear time.
    ///
    /// This is the Z-algorithm on the reversed values: for each shift it finds how far back the
    /// values equal their shifted selves.
    pub(crate) fn prove(values: &[u16], rules: &Rules) -> Option<Self> {
        let len = values.len();
        let from_end = |index: usize| values[len - 1 - index];
        let mut matches = vec![0u32; len / 2 + 1];
        let (mut window_start, mut window_end) = (0, 0);
        for length in 1..matches.len() {
            let mut matched = match window_end > length {
                true => (matches[length - window_start] as usize).min(window_end - length),
                false => 0,
            };
            while length + matched < len && from_end(matched) == from_end(length + matched) {
                matched += 1;
            }
            let period = Self { start: len - length - matched, length };
            if period.last_run_needed(rules) < len {
                return Some(period);
            }
            matches[length] = matched as u32;
            if length + matched > window_end {
                (window_start, window_end) = (length, length + matched);
            }
        }
        None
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
