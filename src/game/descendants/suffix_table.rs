//! A *suffix* is one way to finish a path. Suffixes are listed once for all the boards that share
//! them.
//!
//! Stepping from one path to the next is full of branches that cannot be predicted. So a walk stops
//! where few paths are left, and takes the cells that each of them flips from a list.
//! Without this, `expand` of a run of 36 takes 3.5 times as long.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::counts::Descendants;
use super::paths::PathState;
use crate::base::simd::low_bits;

/// A suffix is one word, so only a board of up to this many cells has lists.
const MAX_CELLS: usize = 64;
const MAX_LIST_LEN: u64 = 256;
/// Past this many suffixes, which fill much of a core's cache, all lists are cleared.
const MAX_SUFFIXES: usize = 1 << 15;

pub(super) struct SuffixTable {
    /// For each suffix, the mask of the cells that it flips. The first is the empty suffix.
    pub(super) masks: Vec<u64>,
    lists: FxHashMap<PathState, Range<usize>>,
}

impl SuffixTable {
    pub(super) fn new() -> Self {
        Self { masks: vec![0], lists: FxHashMap::default() }
    }

    /// The range in `masks` of the suffixes from a state, which has `paths` of them. It is `None`
    /// if they are too many or the board is too long, so that the walk has to continue.
    pub(super) fn list(
        &mut self,
        descendants: &Descendants,
        cells: usize,
        at: PathState,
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
        if self.masks.len() > MAX_SUFFIXES {
            self.masks.truncate(1);
            self.lists.clear();
        }
        let first = self.masks.len();
        self.add(descendants, cells, at, 0);
        self.lists.insert(at, first..self.masks.len());
        Some(first..self.masks.len())
    }

    fn add(&mut self, descendants: &Descendants, cells: usize, at: PathState, flipped: u64) {
        if at.plies_left == 0 {
            return self.masks.push(flipped);
        }
        for edge in &descendants.paths.edges[descendants.paths.edges_of(at.node)] {
            if descendants.paths_by(at, edge) > 0 {
                // On a ring, a gap may go round the end.
                let start = (at.cursor + edge.skip) % cells as u32;
                let gap = u128::from(low_bits(edge.flipped as usize)) << start;
                let gap = (gap | gap >> cells) as u64 & low_bits(cells);
                self.add(descendants, cells, at.after(edge), flipped | gap);
            }
        }
    }
}
