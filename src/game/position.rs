//! The one place that splits a board into runs, and the move generator for all rules.

use std::borrow::Borrow;

use super::{Cells, Key, Move, Rules, Variant, mask};

/// A run of `+`. On a ring it may reach past the last cell, round to the first.
#[derive(Clone, Copy, Debug)]
struct Run {
    start: u32,
    len: u32,
}

/// A move, and what it leaves of its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) start: usize,
    pub(crate) width: usize,
    pub(crate) left: usize,
    pub(crate) right: usize,
}

impl Step {
    /// A flip of two cells, for those who do not ask what it leaves.
    #[inline(always)]
    pub(crate) fn of_pair(start: usize) -> Self {
        Self { start, width: 2, left: 0, right: 0 }
    }

    pub(crate) fn run(self) -> usize {
        self.left + self.width + self.right
    }

    /// Turns a copy of the board into the next board.
    #[inline(always)]
    pub(crate) fn flip(self, board: &mut [u8], minus: u8) {
        match board.get_mut(self.start..self.start + self.width) {
            Some([first, second]) => (*first, *second) = (minus, minus),
            Some(cells) => cells.fill(minus),
            None => {
                let wrapped = self.start + self.width - board.len();
                board[self.start..].fill(minus);
                board[..wrapped].fill(minus);
            }
        }
    }
}

impl From<Step> for Move {
    fn from(step: Step) -> Self {
        Self { start: step.start, width: step.width }
    }
}

/// A board's runs under some rules. Loading another board reuses the memory.
#[derive(Clone, Debug)]
pub(crate) struct Position {
    rules: Rules,
    circular: bool,
    /// The number of moves in each short run, to spare the loop over the digits.
    short_move_counts: [u32; 65],
    /// The runs that have a move, from the left.
    live: Vec<Run>,
    is_ring: bool,
    pub(crate) len: usize,
    pub(crate) plus_count: usize,
    pub(crate) run_count: usize,
    pub(crate) longest_run: usize,
    pub(crate) move_count: usize,
}

impl Position {
    /// The empty board.
    pub(crate) fn new(variant: &Variant) -> Self {
        Self {
            rules: variant.rules.clone(),
            circular: variant.circular,
            short_move_counts: std::array::from_fn(|run| variant.rules.move_count(run) as u32),
            live: Vec::new(),
            is_ring: false,
            len: 0,
            plus_count: 0,
            run_count: 0,
            longest_run: 0,
            move_count: 0,
        }
    }

    fn reset(&mut self, len: usize) {
        self.live.clear();

        (self.len, self.is_ring) = (len, false);
        (self.plus_count, self.run_count, self.longest_run, self.move_count) = (0, 0, 0, 0);
    }

    pub(crate) fn load(&mut self, cells: Cells) {
        let is_plus = |&&byte: &&u8| byte == cells.symbols.plus;
        let leading =
            if self.circular { cells.bytes().iter().take_while(is_plus).count() } else { 0 };
        if leading == cells.len {
            return self.load_all_plus(cells.len);
        }
        self.reset(cells.len);
        // On a ring the leading `+` belong to the run that ends the board.
        let mut open = None;
        for base in (leading..cells.len).step_by(64) {
            let word = mask::of(&cells.padded[base..], cells.len - base, cells.symbols.plus);
            let edges = word ^ (word << 1 | u64::from(open.is_some()));
            for edge in mask::bits(edges & mask::low_bits(cells.len - base)) {
                match open.take() {
                    Some(start) => self.add_run(start, base + edge - start),
                    None => open = Some(base + edge),
                }
            }
        }
        let start = open.unwrap_or(cells.len);
        self.add_run(start, cells.len + leading - start);
    }

    /// One run of `len` cells, or a full ring.
    pub(crate) fn load_all_plus(&mut self, len: usize) {
        self.reset(len);
        self.is_ring = self.circular;
        self.add_run(0, len);
    }

    #[inline(always)]
    fn add_run(&mut self, start: usize, len: usize) {
        let moves = match self.short_move_counts.get(len) {
            _ if self.is_ring => self.rules.ring_splits(len).map(|split| split.moves).sum(),
            Some(&moves) => moves as usize,
            None => self.rules.move_count(len),
        };
        self.plus_count += len;
        self.run_count += usize::from(len > 0);
        self.longest_run = self.longest_run.max(len);
        self.move_count += moves;
        if moves > 0 {
            self.live.push(Run { start: start as u32, len: len as u32 });
        }
    }

    /// Whether the board is a full ring with a move.
    pub(crate) fn is_ring(&self) -> bool {
        self.is_ring && !self.live.is_empty()
    }

    /// The lengths of the runs that have a move.
    pub(crate) fn live_runs(&self) -> impl Iterator<Item = usize> {
        self.live.iter().map(|run| run.len as usize)
    }

    pub(crate) fn fill_key(&self, key: &mut Key) {
        key.reset(self.is_ring());
        self.live_runs().for_each(|len| key.add(len));
    }

    /// The moves, by start and then by width.
    pub(crate) fn moves(&self) -> Steps<&Self> {
        Steps::new(self)
    }

    pub(crate) fn into_moves(self) -> Steps<Self> {
        Steps::new(self)
    }
}

/// The lazy move generator.
#[derive(Clone, Debug)]
pub(crate) struct Steps<P> {
    position: P,
    next_run: usize,
    run_len: usize,
    /// The cell at hand, its offset in its run, and the next digit to try there.
    cell: usize,
    offset: usize,
    flip: usize,
    end_offset: usize,
}

impl<P: Borrow<Position>> Steps<P> {
    fn new(position: P) -> Self {
        let Position { live, len, .. } = position.borrow();
        // What the last run holds beyond the end of a ring stands leftmost, so it comes first.
        let (run_len, offset) =
            live.last().map_or((0, 0), |run| (run.len as usize, len - run.start as usize));
        Self { position, next_run: 0, run_len, cell: 0, offset, flip: 0, end_offset: run_len }
    }
}

impl<P: Borrow<Position>> Iterator for Steps<P> {
    type Item = Step;

    #[inline(always)]
    fn next(&mut self) -> Option<Step> {
        let position = self.position.borrow();
        loop {
            while self.offset >= self.end_offset {
                let run = position.live.get(self.next_run)?;
                self.next_run += 1;
                (self.cell, self.offset, self.run_len) = (run.start as usize, 0, run.len as usize);
                self.end_offset = self.run_len.min(position.len - self.cell);
            }
            let left = if position.is_ring { 0 } else { self.offset };
            while let Some(flip) = position.rules.flips().get(self.flip) {
                self.flip += 1;
                let Some(right) = (self.run_len - left).checked_sub(flip.width) else { break };
                // Flipping a whole ring gives the same board from every start.
                let repeats = position.is_ring && right == 0 && self.offset > 0;
                if flip.fits(left, right) && !repeats {
                    return Some(Step { start: self.cell, width: flip.width, left, right });
                }
            }
            (self.cell, self.offset, self.flip) = (self.cell + 1, self.offset + 1, 0);
        }
    }
}
