//! The division of runs into common and rare ones, which the sparse-space method uses.

use std::fmt;
use std::ops::Range;

use super::value_vec::StoredValue;
use crate::base::simd;
use crate::game::Rules;

/// Values of a lower rank than this are marked in one `u128`.
pub(super) const RANKS: u16 = 128;
/// Represents the rank of a run that is rare or has a large value. No xor with a rank changes that.
pub(super) const NO_RANK: u8 = 0x80;

/// A run's colour is the parity of its value under `mask`, flipped for odd lengths if `by_length`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Colouring {
    mask: u16,
    by_length: bool,
    /// The colour of the rare runs.
    rare: bool,
}

impl Colouring {
    #[inline(always)]
    fn of(self, value: u16, length: usize) -> bool {
        ((value & self.mask).count_ones() % 2 == 1) ^ (self.by_length && length % 2 == 1)
    }

    #[inline(always)]
    pub(crate) fn is_rare(self, value: u16, length: usize) -> bool {
        self.of(value, length) == self.rare
    }

    /// Whether two runs of one colour, `cells` long together, can xor to `value`.
    pub(super) fn common_parts_can_give(self, value: u16, cells: usize) -> bool {
        !self.of(value, cells)
    }

    /// A value's index among the values of its colour.
    ///
    /// The lowest bit of the mask follows from the colour and the higher bits, so it is left out.
    /// That keeps the order, and the rank of an xor is the xor of the ranks.
    #[inline(always)]
    pub(super) fn rank(self, value: u16) -> u16 {
        let below = (1 << self.mask.trailing_zeros()) - 1;
        value & below | (value >> 1) & !below
    }

    /// The common value of this rank, for a run of `length`.
    #[inline(always)]
    pub(super) fn common_value(self, rank: u16, length: usize) -> u16 {
        let dropped = 1 << self.mask.trailing_zeros();
        let value = rank & (dropped - 1) | (rank & !(dropped - 1)) << 1;
        if self.is_rare(value, length) { value | dropped } else { value }
    }

    /// The rare value of this rank, for a run of `length`.
    #[inline(always)]
    pub(super) fn rare_value(self, rank: u16, length: usize) -> u16 {
        self.common_value(rank, length) ^ 1 << self.mask.trailing_zeros()
    }

    /// The rank of a common run with a small value, and else [`NO_RANK`].
    #[inline(always)]
    pub(super) fn rank_of_run(self, value: u16, length: usize) -> u8 {
        let rank = self.rank(value);
        if (rank >= RANKS) | self.is_rare(value, length) { NO_RANK } else { rank as u8 }
    }

    pub(super) fn ranks_of_runs<T: StoredValue>(self, values: &[T], runs: Range<usize>) -> Vec<u8> {
        let mut ranks = vec![0; runs.len()];
        simd::tuned(
            #[inline(always)]
            |_| {
                for (place, (rank, &value)) in
                    ranks.iter_mut().zip(&values[runs.clone()]).enumerate()
                {
                    *rank = self.rank_of_run(value.into(), runs.start + place);
                }
            },
        );
        ranks
    }
}

impl fmt::Display for Colouring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parity = if self.rare { "odd" } else { "even" };
        let length = if self.by_length { ", plus its length," } else { "" };
        write!(
            f,
            "a run is rare if the number of its value's bits under the mask {:b}{length} is {parity}",
            self.mask
        )
    }
}

/// How many runs of even and of odd length have each value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Histogram(Vec<[u64; 2]>);

impl Histogram {
    #[inline(always)]
    pub(crate) fn add(&mut self, value: u16, length: usize, times: u64) {
        if usize::from(value) >= self.0.len() {
            self.0.resize((usize::from(value) + 1).next_power_of_two(), [0; 2]);
        }
        self.0[usize::from(value)][length % 2] += times;
    }

    pub(crate) fn count(&self, value: usize) -> u64 {
        self.0.get(value).map_or(0, |[even, odd]| even + odd)
    }

    /// The colouring with the fewest rare runs among `runs`, and their number.
    ///
    /// A Walsh-Hadamard transform gives the imbalance of every colouring at once.
    pub(crate) fn best_colouring(&self, rules: &Rules, runs: usize) -> Option<(Colouring, usize)> {
        let mut imbalance: Vec<i64> = self.0.iter().flatten().map(|&count| count as i64).collect();
        for bit in 0..imbalance.len().max(1).ilog2() {
            for low in (0..imbalance.len()).filter(|index| index >> bit & 1 == 0) {
                let (a, b) = (imbalance[low], imbalance[low | 1 << bit]);
                (imbalance[low], imbalance[low | 1 << bit]) = (a + b, a - b);
            }
        }
        // The common colour has to be the one that two common runs cannot give. The length's parity
        // can be part of that only if every splitting move changes it alike.
        let splits_at = |parity| rules.splitting_widths().any(|width| width % 2 == parity);
        let (has_even_width, has_odd_width) = (splits_at(0), splits_at(1));
        let colourings = (2..imbalance.len()).filter_map(|index| {
            let by_length = index & 1 == 1;
            let rare = by_length && has_odd_width;
            let surplus = if rare { -imbalance[index] } else { imbalance[index] };
            let colouring = Colouring { mask: (index >> 1) as u16, by_length, rare };
            let is_usable = !(by_length && has_even_width && has_odd_width);
            is_usable.then_some((colouring, ((runs as i64 + surplus) / 2) as usize))
        });
        colourings.min_by_key(|&(_, rare_runs)| rare_runs)
    }
}
