//! Lists the boards below a board, from any one of them on.

use std::ops::Range;

use super::counts::Below;
use super::paths::Junction;
use super::tails::Tails;
use crate::base::Buffer;
use crate::game::{BitsToCells, CellBits};

/// Goes through the boards below a board, in the order of their numbers.
pub(crate) struct BoardWalk {
    below: Below,
    /// The first board, with the gaps that the next few boards share.
    cells: CellBits,
    /// The edges that have cut those gaps, each with the junction before it.
    taken: Vec<(Junction, usize)>,
    tails: Tails,
    /// The tails that make those few boards.
    next_tails: Range<usize>,
    /// The ply of the boards that were written last.
    pub(crate) ply: u32,
    next_number: u64,
}

impl BoardWalk {
    /// Starts at number 0, which is the board itself.
    pub(crate) fn new(below: Below, board: &[u8], plus: u8) -> Self {
        let mut walk = Self {
            below,
            cells: CellBits::default(),
            taken: Vec::new(),
            tails: Tails::new(),
            next_tails: 0..0,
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
        while let Some((junction, edge)) = self.taken.pop() {
            self.turn_gap_over(junction, edge);
        }
        let mut place_in_ply = number;
        self.ply = 0;
        while place_in_ply >= self.below.by_ply()[self.ply as usize] {
            place_in_ply -= self.below.by_ply()[self.ply as usize];
            self.ply += 1;
        }
        self.descend_from_root(place_in_ply);
        self.next_number = number;
    }

    /// Appends the next boards back to back, and returns their number. They are all of one ply, and
    /// at most `most`. There must be a next board.
    pub(crate) fn write_next(
        &mut self,
        most: usize,
        spelling: &BitsToCells,
        text: &mut Buffer,
    ) -> usize {
        if self.next_tails.is_empty() {
            self.advance();
        }
        let count = self.next_tails.len().min(most);
        for &tail in &self.tails.masks[self.next_tails.start..][..count] {
            // A tail changes only the first word.
            let (mut words, mut flipped) = (self.cells.words().iter(), tail);
            let next_word = || words.next().unwrap_or(&0) ^ std::mem::take(&mut flipped);
            spelling.append(self.cells.len(), next_word, text);
        }
        self.next_tails.start += count;
        self.next_number += count as u64;
        count
    }

    /// Takes back gaps until one has another choice behind it, or else begins the next ply.
    fn advance(&mut self) {
        while let Some((junction, edge)) = self.taken.pop() {
            self.turn_gap_over(junction, edge);
            if self.descend(junction, edge + 1, 0) {
                return;
            }
        }
        self.ply += 1;
        self.descend_from_root(0);
    }

    fn descend_from_root(&mut self, skipped: u64) {
        let root = Junction { node: self.below.paths.root(), plies_left: self.ply, cursor: 0 };
        let is_found = self.descend(root, self.below.paths.edges_of(root.node).start, skipped);
        assert!(is_found, "every ply up to the last has a board");
    }

    /// Takes the path that comes after `skipped` others, among those from `edge` on, if there is one.
    fn descend(&mut self, mut at: Junction, mut edge: usize, mut skipped: u64) -> bool {
        loop {
            let choice = self.below.paths.edges[edge];
            let paths = self.below.paths_by(at, &choice);
            if skipped >= paths {
                let last = self.below.paths.edges_of(at.node).end - 1;
                if edge == last {
                    return false;
                }
                skipped -= paths;
                // Behind an edge that takes too many plies, only the last can take fewer.
                edge = if choice.plies <= at.plies_left { edge + 1 } else { last };
                continue;
            }
            if choice.flipped > 0 {
                self.turn_gap_over(at, edge);
                self.taken.push((at, edge));
            }
            at = at.after(&choice);
            if let Some(list) = self.tails.list(&self.below, self.cells.len(), at, paths) {
                self.next_tails = list.start + skipped as usize..list.end;
                return true;
            }
            edge = self.below.paths.edges_of(at.node).start;
        }
    }

    fn turn_gap_over(&mut self, at: Junction, edge: usize) {
        let edge = self.below.paths.edges[edge];
        self.cells.turn_over((at.cursor + edge.skip) as usize, edge.flipped as usize);
    }
}
