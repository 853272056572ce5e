//! Lists the descendants of a board, starting from any one of them.

use std::ops::Range;
use std::sync::Arc;

use super::counts::Descendants;
use super::paths::PathState;
use super::suffix_table::SuffixTable;
use crate::base::Buffer;
use crate::game::{BitsToCells, CellBits};

/// Iterates over the descendants of a board, in the order of their numbers.
pub(crate) struct BoardWalk {
    descendants: Arc<Descendants>,
    /// The first board, with the gaps that the next few boards share.
    cells: CellBits,
    /// The edges that have cut those gaps, each with the state before it.
    taken: Vec<(PathState, usize)>,
    suffixes: SuffixTable,
    /// The suffixes that make those few boards.
    next_suffixes: Range<usize>,
    /// The ply of the boards that were written last.
    pub(crate) ply: u32,
    next_number: u64,
}

impl BoardWalk {
    /// Starts at number 0, which is the board itself.
    pub(crate) fn new(descendants: Arc<Descendants>, board: &[u8], plus: u8) -> Self {
        let mut walk = Self {
            descendants,
            cells: CellBits::default(),
            taken: Vec::new(),
            suffixes: SuffixTable::new(),
            next_suffixes: 0..0,
            ply: 0,
            next_number: 0,
        };
        walk.cells.load(board, plus);
        walk.descend_from_root(0);
        walk
    }

    /// Makes the board with this number the next. It must be below the total.
    pub(crate) fn go_to(&mut self, number: u64) {
        if number == self.next_number {
            return;
        }
        while let Some((state, edge)) = self.taken.pop() {
            self.toggle_gap(state, edge);
        }
        let mut index_in_ply = number;
        self.ply = 0;
        while index_in_ply >= self.descendants.by_ply()[self.ply as usize] {
            index_in_ply -= self.descendants.by_ply()[self.ply as usize];
            self.ply += 1;
        }
        self.descend_from_root(index_in_ply);
        self.next_number = number;
    }

    /// Appends the next boards without separators, and returns their number. They are all of one
    /// ply, and at most `most`. There must be a next board.
    pub(crate) fn write_next(
        &mut self,
        most: usize,
        spelling: &BitsToCells,
        text: &mut Buffer,
    ) -> usize {
        if self.next_suffixes.is_empty() {
            self.advance();
        }
        let count = self.next_suffixes.len().min(most);
        let (len, words) = (self.cells.len(), self.cells.words());
        if len <= 64 {
            let suffixes = &self.suffixes.masks[self.next_suffixes.start..][..count];
            spelling.append_short_boards(
                len,
                suffixes.iter().map(|suffix| words[0] ^ suffix),
                text,
            );
        } else {
            // A longer board has only the empty suffix.
            let mut words = words.iter();
            spelling.append(len, || words.next().copied().unwrap_or(0), text);
        }
        self.next_suffixes.start += count;
        self.next_number += count as u64;
        count
    }

    /// Backtracks until a gap has another choice after it, or else begins the next ply.
    fn advance(&mut self) {
        while let Some((state, edge)) = self.taken.pop() {
            self.toggle_gap(state, edge);
            if self.descend(state, edge + 1, 0) {
                return;
            }
        }
        self.ply += 1;
        self.descend_from_root(0);
    }

    fn descend_from_root(&mut self, skipped: u64) {
        let root =
            PathState { node: self.descendants.paths.root(), plies_left: self.ply, cursor: 0 };
        let is_found =
            self.descend(root, self.descendants.paths.edges_of(root.node).start, skipped);
        assert!(is_found, "every ply up to the last has a board");
    }

    /// Takes the path that comes after `skipped` others, among those from `edge` on, if there is
    /// one.
    fn descend(&mut self, mut at: PathState, mut edge: usize, mut skipped: u64) -> bool {
        loop {
            let choice = self.descendants.paths.edges[edge];
            let paths = self.descendants.paths_by(at, &choice);
            if skipped >= paths {
                let last = self.descendants.paths.edges_of(at.node).end - 1;
                if edge == last {
                    return false;
                }
                skipped -= paths;
                // After an edge that takes too many plies, only the last can take fewer.
                edge = if choice.plies <= at.plies_left { edge + 1 } else { last };
                continue;
            }
            if choice.flipped > 0 {
                self.toggle_gap(at, edge);
                self.taken.push((at, edge));
            }
            at = at.after(&choice);
            if let Some(list) = self.suffixes.list(&self.descendants, self.cells.len(), at, paths) {
                self.next_suffixes = list.start + skipped as usize..list.end;
                return true;
            }
            edge = self.descendants.paths.edges_of(at.node).start;
        }
    }

    fn toggle_gap(&mut self, at: PathState, edge: usize) {
        let edge = self.descendants.paths.edges[edge];
        self.cells.turn_over((at.cursor + edge.skip) as usize, edge.flipped as usize);
    }
}
