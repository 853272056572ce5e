//! Counts the boards below a board, so that each has a number.

use std::ops::Range;

use super::paths::{Edge, Junction, Paths};
use crate::base::Result;
use crate::game::{Symbols, Variant};

/// The boards that can arise from one board, numbered by ply and then by their gaps from the left.
pub(crate) struct Below {
    pub(super) paths: Paths,
    /// As `Paths::count` gives them. A count that is too large is `u64::MAX`.
    counts: Vec<u64>,
}

impl Below {
    /// The boards up to the ply `depth`.
    pub(crate) fn new(
        cells: &[u8],
        symbols: Symbols,
        variant: &Variant,
        depth: usize,
    ) -> Result<Self> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        let mut start = 0;
        for run in cells.split(|&cell| cell == symbols.minus) {
            runs.push(start..start + run.len());
            start += run.len() + 1;
        }
        let is_full_ring = variant.circular && runs.len() == 1;
        if variant.circular && !is_full_ring {
            // The first run is the end of the last. Its cells are numbered on, past the board's end.
            let first = runs.remove(0);
            let last = runs.len() - 1;
            runs[last].end += first.len();
        }
        if !is_full_ring {
            runs.retain(|run| variant.rules.has_move(run.len()));
        }
        let paths = Paths::new(&runs, is_full_ring, &variant.rules, depth)?;
        let counts = paths.count(0, 1, |sum: &mut u64, more| *sum = sum.saturating_add(*more));
        Ok(Self { paths, counts })
    }

    /// How many paths go on from a junction by one of its edges.
    #[inline]
    pub(super) fn paths_by(&self, at: Junction, edge: &Edge) -> u64 {
        let Some(plies) = at.plies_left.checked_sub(edge.plies) else { return 0 };
        self.counts[edge.target as usize * (self.paths.max_plies + 1) + plies as usize]
    }

    /// The number of boards at each ply.
    pub(crate) fn by_ply(&self) -> &[u64] {
        &self.counts[self.paths.root() as usize * (self.paths.max_plies + 1)..]
    }

    pub(crate) fn total(&self) -> u64 {
        self.by_ply().iter().fold(0, |sum, &count| sum.saturating_add(count))
    }
}
