//! Lists the boards below a board, from any one of them on.

use std::ops::Range;

use super::paths::Paths;
use crate::base::{Buffer, Result};
use crate::game::{Symbols, Variant};

/// The boards that can arise from one board, numbered by ply and then by their gaps from the left.
pub(crate) struct Below {
    paths: Paths,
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

    #[inline]
    fn count(&self, node: u32, plies: u32) -> u64 {
        self.counts[node as usize * (self.paths.max_plies + 1) + plies as usize]
    }

    /// The number of boards at each ply.
    pub(crate) fn by_ply(&self) -> &[u64] {
        &self.counts[self.paths.root() as usize * (self.paths.max_plies + 1)..]
    }

    pub(crate) fn total(&self) -> u64 {
        self.by_ply().iter().fold(0, |sum, &count| sum.saturating_add(count))
    }
}

/// Where a path stands before one of its choices.
#[derive(Clone, Copy)]
struct Junction {
    node: u32,
    plies_left: u32,
    cursor: u32,
}

/// One of the boards below a board, which can step on to the next.
pub(crate) struct BoardWalk {
    pub(crate) below: Below,
    symbols: Symbols,
    /// The current board, with padding behind it.
    pub(crate) cells: Buffer,
    pub(crate) ply: u32,
    /// The edges that have cut the current board's gaps, each with the junction before it.
    taken: Vec<(Junction, usize)>,
}

impl BoardWalk {
    /// Starts at the board with this number, which must be below the total.
    pub(crate) fn new(below: Below, board: &[u8], symbols: Symbols, mut number: u64) -> Self {
        let mut walk = Self { below, symbols, cells: Buffer::default(), ply: 0, taken: Vec::new() };
        walk.cells.append(board);
        walk.cells.pad();
        while number >= walk.below.by_ply()[walk.ply as usize] {
            number -= walk.below.by_ply()[walk.ply as usize];
            walk.ply += 1;
        }
        walk.descend_from_root(number);
        walk
    }

    /// Steps on to the next board. There must be one.
    #[inline]
    pub(crate) fn advance(&mut self) {
        while let Some((junction, edge)) = self.taken.pop() {
            self.fill(junction, edge, self.symbols.plus);
            if self.descend(junction, edge + 1, 0) {
                return;
            }
        }
        self.ply += 1;
        self.descend_from_root(0);
    }

    fn descend_from_root(&mut self, number: u64) {
        let root = Junction { node: self.below.paths.root(), plies_left: self.ply, cursor: 0 };
        let is_found = self.descend(root, self.below.paths.edges_of(root.node).start, number);
        assert!(is_found, "every ply up to the last has a board");
    }

    /// Takes the path that comes after `skipped` others, among those from `edge` on, if there is one.
    #[inline(always)]
    fn descend(&mut self, mut at: Junction, mut edge: usize, mut skipped: u64) -> bool {
        let mut last = self.below.paths.edges_of(at.node).end - 1;
        while at.plies_left > 0 {
            let choice = self.below.paths.edges[edge];
            let is_affordable = choice.plies <= at.plies_left;
            let paths = if is_affordable {
                self.below.count(choice.target, at.plies_left - choice.plies)
            } else {
                0
            };
            if skipped >= paths {
                if edge == last {
                    return false;
                }
                skipped -= paths;
                edge = if is_affordable { edge + 1 } else { last };
                continue;
            }
            if choice.flipped > 0 {
                self.fill(at, edge, self.symbols.minus);
                self.taken.push((at, edge));
            }
            at = Junction {
                node: choice.target,
                plies_left: at.plies_left - choice.plies,
                cursor: at.cursor + choice.advance,
            };
            let edges = self.below.paths.edges_of(at.node);
            // The node where paths end has no edges, but it is reached only with no plies left.
            (edge, last) = (edges.start, edges.end.max(1) - 1);
        }
        true
    }

    /// Sets the cells of an edge's gap, which on a ring may go round the end.
    #[inline(always)]
    fn fill(&mut self, at: Junction, edge: usize, symbol: u8) {
        let edge = self.below.paths.edges[edge];
        let start = (at.cursor + edge.skip) as usize;
        let cells = &mut self.cells[..];
        match cells.get_mut(start..start + edge.flipped as usize) {
            Some([first, second]) => (*first, *second) = (symbol, symbol),
            Some(gap) => gap.fill(symbol),
            None => (start..start + edge.flipped as usize)
                .for_each(|cell| cells[cell % cells.len()] = symbol),
        }
    }
}
