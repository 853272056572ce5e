//! How many distinct boards can arise, or be final. Both multiply over runs.

use rustc_hash::FxHashMap;

use super::count::Count;
use super::limits::{MAX_TABLE_RUN, check_cells, check_run};
use crate::base::{Result, simd};
use crate::game::{Key, Rules};

const MAX_COUNTED_CELLS: usize = 100_000;
/// Listing takes time and memory that double with each cell.
const MAX_LISTED_RUN: usize = 24;

#[derive(Debug)]
pub(super) struct BoardCounts {
    only_final: bool,
    by_recurrence: Vec<Count>,
    /// Rings, and runs that had to be listed, by length and whether it is a ring.
    single: FxHashMap<(usize, bool), Count>,
}

impl BoardCounts {
    pub(super) fn new(only_final: bool) -> Self {
        Self { only_final, by_recurrence: Vec::new(), single: FxHashMap::default() }
    }

    pub(super) fn of(&mut self, rules: &Rules, key: &Key) -> Result<Count> {
        let only_final = self.only_final;
        let column = if only_final { "terminal_count" } else { "reachable_count" };
        let recurs = rules.flips().iter().all(|flip| (0..3).all(|pieces| flip.leaves(pieces)));
        check_run(column, rules, key, if recurs { MAX_TABLE_RUN } else { MAX_LISTED_RUN })?;
        check_cells(column, rules, key, MAX_COUNTED_CELLS)?;
        let is_ring = key.ring().is_some();
        if recurs && !is_ring {
            if self.by_recurrence.len() <= key.longest() {
                self.by_recurrence =
                    Patterns::new(rules, only_final).rows((2 * key.longest()).min(MAX_TABLE_RUN));
            }
            return Ok(key.lengths().map(|run| self.by_recurrence[run].clone()).product());
        }
        let count = |len| {
            if recurs {
                Patterns::new(rules, only_final).ring(len)
            } else {
                list(rules, len, is_ring, only_final)
            }
        };
        Ok(key
            .lengths()
            .map(|len| self.single.entry((len, is_ring)).or_insert_with(|| count(len)).clone())
            .product())
    }
}

/// Where every digit is 0 or 7 a move is legal wherever it finds enough cells. A board can then
/// arise if each gap of `-` is a sum of widths, and is final if each stretch of `+` is too short
/// for a move.
struct Patterns {
    narrowest: usize,
    /// For each remainder modulo `narrowest` that a gap can have, the shortest such gap.
    shortest_gaps: Vec<usize>,
    only_final: bool,
}

impl Patterns {
    fn new(rules: &Rules, only_final: bool) -> Self {
        let narrowest = rules.flips()[0].width;
        let mut is_sum = vec![true];
        let mut shortest_gaps: Vec<usize> = Vec::new();
        for gap in 1..=narrowest * rules.widest() {
            is_sum.push(
                rules.flips().iter().any(|flip| flip.width <= gap && is_sum[gap - flip.width]),
            );
            if is_sum[gap] && (gap <= narrowest || !is_sum[gap - narrowest]) {
                shortest_gaps.push(gap);
            }
        }
        Self { narrowest, shortest_gaps, only_final }
    }

    fn is_gap(&self, len: usize) -> bool {
        self.shortest_gaps
            .iter()
            .any(|&gap| gap <= len && (len - gap).is_multiple_of(self.narrowest))
    }

    /// Calls `each` for the lengths from 0 to `longest`, with the patterns that end in a `+` and
    /// those that end in a gap. The empty pattern counts as the second kind.
    fn walk(&self, longest: usize, may_open_with_gap: bool, mut each: impl FnMut(&Count, &Count)) {
        let mut in_gap = vec![Count::ONE];
        let mut in_plus = Count::ZERO;
        // Entry n sums the patterns that a gap may follow, over the lengths n, n - narrowest, …
        let mut before_gap = vec![Count::from(usize::from(may_open_with_gap))];
        each(&in_plus, &in_gap[0]);
        for len in 1..=longest {
            if self.only_final {
                in_plus = in_gap.iter().rev().take(self.narrowest - 1).cloned().sum();
            } else {
                in_plus += &in_gap[len - 1];
            }
            let gaps = self.shortest_gaps.iter().filter_map(|&gap| len.checked_sub(gap));
            in_gap.push(gaps.map(|rest| before_gap[rest].clone()).sum());
            let mut sum = in_plus.clone();
            len.checked_sub(self.narrowest)
                .into_iter()
                .for_each(|shorter| sum += &before_gap[shorter]);
            before_gap.push(sum);
            each(&in_plus, &in_gap[len]);
        }
    }

    /// The counts for the runs of 0 to `longest` cells.
    fn rows(&self, longest: usize) -> Vec<Count> {
        let mut counts = Vec::new();
        self.walk(longest, true, |in_plus, in_gap| {
            counts.push([in_plus.clone(), in_gap.clone()].into_iter().sum())
        });
        counts
    }

    /// A ring is a cycle of blocks, each a stretch of `+` and a gap. Cell 0 lies somewhere in one.
    fn ring(&self, ring: usize) -> Count {
        let mut gaps_below = vec![0];
        (0..ring).for_each(|len| gaps_below.push(gaps_below[len] + usize::from(self.is_gap(len))));
        let longest_stretch = if self.only_final { self.narrowest - 1 } else { ring };
        let without_blocks = usize::from(self.is_gap(ring)) + usize::from(longest_stretch >= ring);
        let (mut count, mut rest) = (Count::from(without_blocks), 0);
        self.walk(ring - 1, false, |_, other_blocks| {
            let block = ring - rest;
            let shapes = gaps_below[block] - gaps_below[block.saturating_sub(longest_stretch)];
            count += &(other_blocks * &(block * shapes).into());
            rest += 1;
        });
        count
    }
}

/// Visits every board that can arise from one run or one full ring.
fn list(rules: &Rules, len: usize, is_ring: bool, only_final: bool) -> Count {
    // A row is a ring with one more cell, which is `-`.
    let size = len + usize::from(!is_ring);
    let all = simd::low_bits(size);
    let turn = |board: u64, by: usize| (board >> by | board << (size - by)) & all;
    let start = simd::low_bits(len);
    let mut arises = vec![0u64; (start as usize >> 6) + 1];
    arises[start as usize >> 6] = 1 << (start & 63);
    let mut count = 0;
    // A move only clears bits, so a board comes after all those that lead to it.
    for board in (0..=start).rev() {
        if arises[board as usize >> 6] >> (board & 63) & 1 == 0 {
            continue;
        }
        let mut is_final = true;
        for flip in rules.flips().iter().filter(|flip| flip.width <= len) {
            let allows = |pieces: usize| if flip.leaves(pieces) { all } else { 0 };
            let starts = if board == all {
                allows(usize::from(flip.width < len))
            } else {
                let (left, right) = (turn(board, size - 1), turn(board, flip.width));
                let fitting =
                    (0..flip.width).fold(all, |fitting, cell| fitting & turn(board, cell));
                fitting
                    & (allows(0) & !(left | right)
                        | allows(1) & (left ^ right)
                        | allows(2) & left & right)
            };
            is_final &= starts == 0;
            for start in simd::bits(starts) {
                let next = board & !turn(simd::low_bits(flip.width), size - start);
                arises[next as usize >> 6] |= 1 << (next & 63);
            }
        }
        count += usize::from(is_final || !only_final);
    }
    count.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recurrence_agrees_with_listing() {
        for code in ["0.7", "0.07", "0.77", "0.007", "0.077", "0.0707", "0.00707", "0.00077"] {
            let rules: Rules = code.parse().unwrap();
            for only_final in [false, true] {
                let patterns = Patterns::new(&rules, only_final);
                for (len, row) in patterns.rows(16).into_iter().enumerate().skip(1) {
                    assert_eq!(row, list(&rules, len, false, only_final), "{code}, row of {len}");
                    assert_eq!(
                        patterns.ring(len),
                        list(&rules, len, true, only_final),
                        "{code}, ring of {len}"
                    );
                }
            }
        }
    }
}
