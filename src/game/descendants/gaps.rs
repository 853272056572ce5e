//! The fewest moves that flip a stretch of cells, and nothing beside it.

use crate::game::Rules;

/// The cost of a gap that no moves can make. Sums of a few of these still fit.
pub(super) const NEVER: u32 = u32::MAX / 4;

pub(super) struct GapCosts {
    /// By the number of the gap's sides that keep a `+`, and then by its length.
    in_run: [Vec<u32>; 3],
    /// For a gap between two `+` that holds the first move on a full ring.
    opening_ring: Vec<u32>,
}

impl GapCosts {
    pub(super) fn up_to(longest: usize, rules: &Rules) -> Self {
        let mut costs = Self { in_run: [vec![0], vec![0], vec![0]], opening_ring: vec![NEVER] };
        for len in 1..=longest {
            for (sides, (left, right)) in [(0, 0), (1, 0), (1, 1)].into_iter().enumerate() {
                let cost = costs.cheapest(len, rules, (left, right), None);
                costs.in_run[sides].push(cost);
            }
            // However it is placed, a first move on a ring leaves one piece.
            let cost = costs.cheapest(len, rules, (1, 1), Some(1));
            costs.opening_ring.push(cost);
        }
        costs
    }

    /// Tries every first move. `left` and `right` are 1 where a `+` stays beside the gap.
    fn cheapest(
        &self,
        len: usize,
        rules: &Rules,
        (left, right): (usize, usize),
        pieces: Option<usize>,
    ) -> u32 {
        let mut best = NEVER;
        for flip in rules.flips().iter().filter(|flip| flip.width <= len) {
            for before in 0..=len - flip.width {
                let after = len - flip.width - before;
                let in_run = usize::from(before + left > 0) + usize::from(after + right > 0);
                if flip.leaves(pieces.unwrap_or(in_run)) {
                    best = best.min(1 + self.in_run[left][before] + self.in_run[right][after]);
                }
            }
        }
        best
    }

    pub(super) fn longest(&self) -> usize {
        self.opening_ring.len() - 1
    }

    pub(super) fn of(&self, len: usize, sides_with_plus: usize) -> u32 {
        self.in_run[sides_with_plus].get(len).copied().unwrap_or(NEVER)
    }

    pub(super) fn of_ring_opening(&self, len: usize) -> u32 {
        self.opening_ring[len]
    }

    pub(super) fn of_whole_ring(&self, ring: usize, rules: &Rules) -> u32 {
        rules.ring_splits(ring).map(|split| 1 + self.of(split.right, 0)).fold(NEVER, u32::min)
    }
}
