//! Counts the descendants of a board, so that each has a number.

use std::ops::Range;

use super::paths::{Edge, PathState, Paths};
use crate::base::Result;
use crate::game::{Symbols, Variant};

/// The boards that can arise from one board, numbered by ply and then by their gaps from the left.
pub(crate) struct Descendants {
    pub(super) paths: Paths,
    /// As `Paths::count` gives them. A count that is too large is `u64::MAX`.
    counts: Vec<u64>,
}

impl Descendants {
    /// The boards up to the ply `depth`.
    pub(crate) fn new(
        cells: &[u8],
        symbols: Symbols,
        variant: &Variant,
        depth: usize,
    ) -> Result<Self> {
        let is_full_ring = variant.circular && !cells.contains(&symbols.minus);
        let runs = if is_full_ring {
            vec![Range { start: 0, end: cells.len() }]
        } else {
            runs_with_moves(cells, symbols, variant)
        };
        let paths = Paths::new(&runs, is_full_ring, &variant.rules, depth)?;
        let counts = paths.count(0, 1, |sum: &mut u64, more| *sum = sum.saturating_add(*more));
        Ok(Self { paths, counts })
    }

    /// How many paths continue from a state by one of its edges.
    #[inline]
    pub(super) fn paths_by(&self, at: PathState, edge: &Edge) -> u64 {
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

/// The cells of each run that has a move, on a board that is no full ring.
fn runs_with_moves(cells: &[u8], symbols: Symbols, variant: &Variant) -> Vec<Range<usize>> {
    // On a ring the first run is the end of the last, and its cells are numbered on past the end.
    let leading_plus = cells.iter().take_while(|&&cell| cell != symbols.minus);
    let wrapped = if variant.circular { leading_plus.count() } else { 0 };
    let (mut runs, mut start) = (Vec::new(), wrapped);
    for run in cells[wrapped..].split(|&cell| cell == symbols.minus) {
        let end = start + run.len();
        let run = start..if end == cells.len() { end + wrapped } else { end };
        if variant.rules.has_move(run.len()) {
            runs.push(run);
        }
        start = end + 1;
    }
    runs
}
