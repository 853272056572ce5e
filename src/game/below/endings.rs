//! The ways to finish a path, listed once for all the boards that share them.
//!
//! Stepping from one path to the next is full of branches that cannot be predicted. So a walk stops
//! where few paths are left, and takes the cells that each of them flips from a list.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::counts::Below;
use super::paths::Junction;
use crate::base::simd::low_bits;

/// An ending is one word, so only a board of up to this many cells has lists.
const MAX_CELLS: usize = 64;
const MAX_LIST_LEN: u64 = 256;
/// Past this many endings, which fill much of a core's cache, all lists are forgotten.
const MAX_HELD: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Endings {
    /// For each ending, the mask of the cells that it flips.
    pub(super) masks: Vec<u64>,
    lists: FxHashMap<Junction, Range<usize>>,
}

impl Endings {
    /// The places in `masks` of the `paths` that go on from a junction, unless they are to be walked.
    pub(super) fn list(
        &mut self,
        below: &Below,
        cells: usize,
        at: Junction,
        paths: u64,
    ) -> Option<Range<usize>> {
        if at.plies_left > 0 && (cells > MAX_CELLS || paths > MAX_LIST_LEN) {
            return None;
        }
        if let Some(list) = self.lists.get(&at) {
            return Some(list.clone());
        }
        if self.masks.len() > MAX_HELD {
            self.masks.clear();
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
