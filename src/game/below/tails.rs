//! A *tail* is one way to finish a path. Tails are listed once for all the boards that share them.
//!
//! Stepping from one path to the next is full of branches that cannot be predicted. So a walk stops
//! where few paths are left, and takes the cells that each of them flips from a list.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::counts::Below;
use super::paths::Junction;
use crate::base::simd::low_bits;

/// A tail is one word, so only a board of up to this many cells has lists.
const MAX_CELLS: usize = 64;
const MAX_LIST_LEN: u64 = 256;
/// Past this many tails, which fill much of a core's cache, all lists are forgotten.
const MAX_HELD: usize = 1 << 15;

pub(super) struct Tails {
    /// For each tail, the mask of the cells that it flips. The first is the empty tail.
    pub(super) masks: Vec<u64>,
    lists: FxHashMap<Junction, Range<usize>>,
}

impl Tails {
    pub(super) fn new() -> Self {
        Self { masks: vec![0], lists: FxHashMap::default() }
    }

    /// The places in `masks` of the tails from a junction, which has `paths` of them. It is `None` if
    /// they are too many or the board is too long, so that the walk has to go on.
    pub(super) fn list(
        &mut self,
        below: &Below,
        cells: usize,
        at: Junction,
        paths: u64,
    ) -> Option<Range<usize>> {
        if at.plies_left == 0 {
            return Some(0..1);
        }
        if cells > MAX_CELLS || paths > MAX_LIST_LEN {
            return None;
        }
        if let Some(list) = self.lists.get(&at) {
            return Some(list.clone());
        }
        if self.masks.len() > MAX_HELD {
            self.masks.truncate(1);
            self.lists.clear();
        }
        let first = self.masks.len();
        self.add(below, cells, at, 0);
        self.lists.insert(at, first..self.masks.len());
        Some(first..self.masks.len())
    }

    fn add(&mut self, below: &Below, cells: usize, at: Junction, flipped: u64) {
        if at.plies_left == 0 {
            return self.masks.push(flipped);
        }
        for edge in &below.paths.edges[below.paths.edges_of(at.node)] {
            if below.paths_by(at, edge) > 0 {
                // On a ring, a gap may go round the end.
                let start = (at.cursor + edge.skip) % cells as u32;
                let gap = u128::from(low_bits(edge.flipped as usize)) << start;
                let gap = (gap | gap >> cells) as u64 & low_bits(cells);
                self.add(below, cells, at.after(edge), flipped | gap);
            }
        }
    }
}
