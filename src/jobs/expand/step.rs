//! What `expand` adds to the road: it walks through the boards below each board.

use std::ops::Range;

use crate::base::{Error, Result, counted};
use crate::batch::{Batch, Boards, ColumnRef, ColumnValues, NamedColumn, OwnColumns, Splits};
use crate::game::{Below, BoardWalk, Needs, Symbols, Variant};
use crate::jobs::key_counts::SplitTally;
use crate::jobs::move_rows::{MoveColumn, MoveRows};
use crate::jobs::positions::{FIRST_FREE_COLUMN, Positions};
use crate::pipeline::plan::resolved::Plan;
use crate::pipeline::relay::Turn;
use crate::pipeline::step::{RowSlice, Sifted, Step, Workload};

pub(crate) const PLY: usize = FIRST_FREE_COLUMN;
pub(crate) const POSITION: usize = PLY + 1;
pub(crate) const SPLIT: usize = PLY + 2;
const FIRST_OF_EDGE: usize = PLY + 3;
/// No board may have more, so that the positions of a whole batch can be numbered in 64 bits.
const MOST_POSITIONS: u64 = u64::MAX >> 16;

pub(crate) fn edge_column(column: MoveColumn) -> NamedColumn {
    NamedColumn { column: ColumnRef::Own(FIRST_OF_EDGE + column as usize), ..column.named() }
}

/// What has to be found for each position, or `None` if its text is enough.
pub(crate) fn needs_of_positions(plan: &Plan) -> Option<Needs> {
    let filtered = plan.row_filters.iter().flat_map(|condition| condition.columns());
    let is_computed =
        |column| matches!(column, ColumnRef::Own(number) if number != PLY && number != POSITION);
    plan.output.iter().copied().chain(filtered).any(is_computed).then_some(plan.needs)
}

pub(crate) struct Expansion<'a> {
    pub(crate) variant: &'a Variant,
    pub(crate) depth: usize,
    pub(crate) max_positions: u64,
    pub(crate) has_edges: bool,
    pub(crate) splits: Option<&'a Splits>,
    pub(crate) needs: Option<Needs>,
}

impl Expansion<'_> {
    /// The boards below a board, unless they are too many.
    pub(crate) fn below(&self, cells: &[u8], symbols: Symbols) -> Result<Below> {
        let limit = self.max_positions.min(MOST_POSITIONS);
        // Counting a long board is costly, so the depth is doubled step by step. Too many positions
        // then show at a small depth already.
        let mut depth = if cells.len() <= 64 { self.depth } else { self.depth.min(1) };
        loop {
            let below = Below::new(cells, symbols, self.variant, depth)?;
            if below.total() > limit {
                let cause = format!("the board has more than {}", counted(limit, "position"));
                return Err(Error::limit(cause)
                    .help("pass `depth`")
                    .or_help("raise `max_positions`"));
            }
            if depth == self.depth || below.by_ply().get(depth).is_none_or(|&boards| boards == 0) {
                return Ok(below);
            }
            depth = self.depth.min(2 * depth);
        }
    }

    /// The positions that give rows. With edges, those at the last ply give none.
    fn visited(&self, below: &Below) -> u64 {
        let plies = if self.has_edges { self.depth } else { usize::MAX };
        below.by_ply().iter().take(plies).sum()
    }
}

pub(crate) struct ExpandStep<'a> {
    expansion: &'a Expansion<'a>,
    /// The positions of all boards in a batch are numbered from 0. Each board's last number, plus 1.
    ends: Vec<u64>,
    bytes_per_position: usize,
    /// The positions that are still to come.
    wanted: Range<u64>,
    /// A board's row, and the walk below it.
    walk: Option<(usize, BoardWalk)>,
    positions: Positions,
    plies: Vec<u64>,
    split_of_position: Vec<u64>,
    edges: MoveRows,
    origin_of_edge: Vec<usize>,
    /// Whether the current rows are the first that `positions` has given.
    are_positions_new: bool,
}

impl Clone for ExpandStep<'_> {
    fn clone(&self) -> Self {
        Self { ends: self.ends.clone(), ..Self::new(self.expansion, self.positions.clone()) }
    }
}

impl<'a> ExpandStep<'a> {
    pub(crate) fn new(expansion: &'a Expansion, positions: Positions) -> Self {
        let mut edges = MoveRows::default();
        edges.skips_final_boards = true;
        Self {
            expansion,
            ends: Vec::new(),
            bytes_per_position: 1,
            wanted: 0..0,
            walk: None,
            positions,
            plies: Vec::new(),
            split_of_position: Vec::new(),
            edges,
            origin_of_edge: Vec::new(),
            are_positions_new: false,
        }
    }

    /// Fills and evaluates the next batch of positions.
    fn next_positions(&mut self, boards: Boards) -> Result<()> {
        self.positions.clear();
        self.plies.clear();
        while !self.wanted.is_empty() && !self.positions.is_full() {
            let row = self.ends.partition_point(|&end| end <= self.wanted.start);
            let mut walk = self.walk_below(row, boards)?;
            let first_of_row = row.checked_sub(1).map_or(0, |before| self.ends[before]);
            walk.go_to(self.wanted.start - first_of_row);
            let end = self.ends[row].min(self.wanted.end);
            while self.wanted.start < end && !self.positions.is_full() {
                let count = self.positions.push_from(&mut walk, end - self.wanted.start, row);
                self.plies.resize(self.plies.len() + count, walk.ply.into());
                self.wanted.start += count as u64;
            }
            self.walk = Some((row, walk));
        }
        self.positions.finish(self.expansion.needs)?;
        if let Some(splits) = self.expansion.splits {
            let Boards { batch, found, .. } = self.positions.boards();
            self.split_of_position = splits.indices(batch, found);
        }
        Ok(())
    }

    fn walk_below(&mut self, row: usize, Boards { batch, .. }: Boards) -> Result<BoardWalk> {
        if let Some((_, walk)) = self.walk.take_if(|(known, _)| *known == row) {
            return Ok(walk);
        }
        let boards = batch.fields(Batch::BOARD);
        let below = self.expansion.below(boards.field(row), batch.symbols)?;
        Ok(BoardWalk::new(below, boards.field(row), batch.symbols.plus))
    }

    fn next_edges(&mut self) -> bool {
        let has_edges = self.expansion.has_edges && self.edges.next_slice(self.positions.boards());
        self.origin_of_edge.clear();
        self.origin_of_edge
            .extend(self.edges.boards.iter().map(|&position| self.positions.origins[position]));
        has_edges
    }
}

impl OwnColumns for ExpandStep<'_> {
    fn board_of_row(&self) -> Option<&[usize]> {
        Some(if self.expansion.has_edges { &self.origin_of_edge } else { &self.positions.origins })
    }

    fn values<'a>(&'a self, number: usize, _: Boards<'a>) -> ColumnValues<'a> {
        let of_positions = match (number, self.expansion.splits) {
            (FIRST_OF_EDGE.., _) => {
                return self
                    .edges
                    .values(MoveColumn::ALL[number - FIRST_OF_EDGE], self.positions.boards());
            }
            (PLY, _) => ColumnValues::Ints(self.plies[..].into()),
            (POSITION, _) => self.positions.batch.values(Batch::BOARD),
            (SPLIT, Some(splits)) => splits.labels(&self.split_of_position),
            _ => self.positions.values(number),
        };
        if self.expansion.has_edges {
            of_positions.into_rows(&self.edges.boards)
        } else {
            of_positions
        }
    }
}

impl Step for ExpandStep<'_> {
    type Tally = SplitTally;

    fn sift(&mut self, Boards { batch, found, .. }: Boards, _: &mut Turn) -> Result<Sifted> {
        let (boards, mut sifted, mut end) = (batch.fields(Batch::BOARD), Sifted::default(), 0);
        self.ends.clear();
        for row in 0..batch.rows {
            found.engine.interrupt.check()?;
            match self.expansion.below(boards.field(row), batch.symbols) {
                Ok(below) => {
                    end += self.expansion.visited(&below);
                    self.ends.push(end);
                }
                Err(error) => sifted.refused.push((row, error)),
            }
        }
        Ok(sifted)
    }

    fn begin(&mut self, Boards { batch, found, .. }: Boards) -> Result<()> {
        // The rows behind one that stops the job are gone too.
        self.ends.truncate(batch.rows);
        self.walk = None;
        self.keep_to(0..self.ends.last().copied().unwrap_or(0));
        let row_bytes = 2 * batch.masks.longest_board + 16;
        let most_moves = found.moves.counts().iter().max().map_or(0, |&moves| moves as usize);
        // A position has fewer moves than its board: in a long run, about a fifth.
        self.bytes_per_position = if self.expansion.has_edges {
            row_bytes * 3 / 2 * (most_moves / 5 + 1)
        } else {
            row_bytes
        };
        Ok(())
    }

    fn next_rows(&mut self, boards: Boards, _: bool) -> Result<bool> {
        self.are_positions_new = false;
        if self.positions.batch.rows > 0 && self.next_edges() {
            return Ok(true);
        }
        if self.wanted.is_empty() {
            return Ok(false);
        }
        boards.found.engine.interrupt.check()?;
        self.next_positions(boards)?;
        self.are_positions_new = true;
        self.edges.rewind();
        self.next_edges();
        Ok(true)
    }

    /// A split counts positions, however many edges they have.
    fn count(&self, _: &RowSlice, tally: &mut SplitTally) {
        if let Some(splits) = self.expansion.splits.filter(|_| self.are_positions_new) {
            tally.add(splits, &self.split_of_position, self.positions.boards().found);
        }
    }

    fn workload(&self) -> Option<Workload> {
        Some(Workload { units: self.wanted.end, bytes_per_unit: self.bytes_per_position })
    }

    fn keep_to(&mut self, units: Range<u64>) {
        self.positions.clear();
        self.wanted = units;
    }
}
