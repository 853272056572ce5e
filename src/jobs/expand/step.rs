//! What `expand` adds to the worker loop: it walks through the descendants of each board.

use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use crate::base::{Error, Result, counted, lock};
use crate::batch::{Batch, Boards, ColumnRef, ColumnValues, CommandColumns, NamedColumn, Splits};
use crate::game::{BoardWalk, Descendants, Needs, Symbols, Variant};
use crate::jobs::key_counts::SplitCounts;
use crate::jobs::move_rows::{MoveColumn, MoveRows};
use crate::jobs::positions::{FIRST_FREE_COLUMN, Positions};
use crate::pipeline::evaluate::row_size::SLICE_BYTES;
use crate::pipeline::plan::resolved::Plan;
use crate::pipeline::step::{DivisibleOutput, OutputSize, Rejections, RowSlice, Step};

pub(crate) const PLY: usize = FIRST_FREE_COLUMN;
pub(crate) const POSITION: usize = PLY + 1;
pub(crate) const SPLIT: usize = PLY + 2;
const FIRST_OF_EDGE: usize = PLY + 3;
/// No board may have more, so that the positions of a whole batch can be numbered in 64 bits.
const MOST_POSITIONS: u64 = u64::MAX >> 16;

pub(crate) fn edge_column(column: MoveColumn) -> NamedColumn {
    NamedColumn { column: ColumnRef::Command(FIRST_OF_EDGE + column as usize), ..column.named() }
}

/// What has to be found for each position, or `None` if its text is enough.
pub(crate) fn needs_of_positions(plan: &Plan) -> Option<Needs> {
    let filtered = plan.row_filters.iter().flat_map(|condition| condition.columns());
    let is_computed = |column| matches!(column, ColumnRef::Command(number) if number != PLY && number != POSITION);
    plan.output.iter().copied().chain(filtered).any(is_computed).then_some(plan.needs)
}

pub(crate) struct ExpandSettings<'a> {
    pub(crate) variant: &'a Variant,
    pub(crate) depth: usize,
    pub(crate) max_positions: u64,
    pub(crate) has_edges: bool,
    pub(crate) splits: Option<&'a Splits>,
    pub(crate) needs: Option<Needs>,
}

impl ExpandSettings<'_> {
    /// The descendants of a board, unless they are too many.
    pub(crate) fn descendants(&self, cells: &[u8], symbols: Symbols) -> Result<Descendants> {
        let limit = self.max_positions.min(MOST_POSITIONS);
        // Counting a long board is costly, so the depth is doubled step by step. Too many positions
        // then show at a small depth already.
        let mut depth = if cells.len() <= 64 { self.depth } else { self.depth.min(1) };
        loop {
            let descendants = Descendants::new(cells, symbols, self.variant, depth)?;
            if descendants.total() > limit {
                let cause = format!("the board has more than {}", counted(limit, "position"));
                return Err(Error::limit(cause)
                    .help("pass `depth`")
                    .or_help("raise `max_positions`"));
            }
            if depth == self.depth
                || descendants.by_ply().get(depth).is_none_or(|&boards| boards == 0)
            {
                return Ok(descendants);
            }
            depth = self.depth.min(2 * depth);
        }
    }

    /// The positions that give rows. With edges, those at the last ply give none.
    fn visited(&self, descendants: &Descendants) -> u64 {
        let plies = if self.has_edges { self.depth } else { usize::MAX };
        descendants.by_ply().iter().take(plies).sum()
    }
}

pub(crate) struct ExpandStep<'a> {
    settings: &'a ExpandSettings<'a>,
    /// Where the numbers of each board's positions end. The positions of all boards in a batch are
    /// numbered together, from 0.
    ends: Vec<u64>,
    /// The counted positions of each board, while some thread walks through them. For a long board
    /// they take much memory, so the threads share them.
    counted: Arc<[Mutex<Weak<Descendants>>]>,
    /// The positions that are still to come.
    wanted: Range<u64>,
    /// A board's row, and the walk through its descendants.
    walk: Option<(usize, BoardWalk)>,
    positions: Positions,
    plies: Vec<u64>,
    split_of_position: Vec<u64>,
    edges: MoveRows,
    origin_of_edge: Vec<usize>,
}

impl Clone for ExpandStep<'_> {
    fn clone(&self) -> Self {
        let (ends, counted) = (self.ends.clone(), self.counted.clone());
        Self { ends, counted, ..Self::new(self.settings, self.positions.clone()) }
    }
}

impl<'a> ExpandStep<'a> {
    pub(crate) fn new(settings: &'a ExpandSettings, positions: Positions) -> Self {
        let mut edges = MoveRows::default();
        edges.skips_final_boards = true;
        Self {
            settings,
            ends: Vec::new(),
            counted: Arc::default(),
            wanted: 0..0,
            walk: None,
            positions,
            plies: Vec::new(),
            split_of_position: Vec::new(),
            edges,
            origin_of_edge: Vec::new(),
        }
    }

    fn position_count(&self, boards: Boards) -> u64 {
        self.ends[..boards.batch.rows].last().copied().unwrap_or(0)
    }

    /// Fills and evaluates the next batch of positions.
    fn next_positions(&mut self, boards: Boards) -> Result<()> {
        self.positions.clear();
        self.plies.clear();
        while !self.wanted.is_empty() && !self.positions.is_full() {
            let row = self.ends.partition_point(|&end| end <= self.wanted.start);
            let mut walk = self.walk_descendants(row, boards)?;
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
        self.positions.finish(self.settings.needs)?;
        if let Some(splits) = self.settings.splits {
            let Boards { batch, evaluator, .. } = self.positions.boards();
            self.split_of_position = splits.indices(batch, evaluator);
        }
        Ok(())
    }

    fn walk_descendants(&mut self, row: usize, Boards { batch, .. }: Boards) -> Result<BoardWalk> {
        if let Some((_, walk)) = self.walk.take_if(|(known, _)| *known == row) {
            return Ok(walk);
        }
        let boards = batch.fields(Batch::BOARD);
        let mut shared = lock(&self.counted[row]);
        let descendants = match shared.upgrade() {
            Some(descendants) => descendants,
            None => Arc::new(self.settings.descendants(boards.field(row), batch.symbols)?),
        };
        *shared = Arc::downgrade(&descendants);
        Ok(BoardWalk::new(descendants, boards.field(row), batch.symbols.plus))
    }

    fn next_edges(&mut self) -> bool {
        let has_edges = self.settings.has_edges && self.edges.next_slice(self.positions.boards());
        self.origin_of_edge.clear();
        self.origin_of_edge
            .extend(self.edges.boards.iter().map(|&position| self.positions.origins[position]));
        has_edges
    }
}

impl CommandColumns for ExpandStep<'_> {
    fn board_of_row(&self) -> Option<&[usize]> {
        Some(if self.settings.has_edges { &self.origin_of_edge } else { &self.positions.origins })
    }

    fn values<'a>(&'a self, number: usize, _: Boards<'a>) -> ColumnValues<'a> {
        let of_positions = match (number, self.settings.splits) {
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
        if self.settings.has_edges {
            of_positions.into_rows(&self.edges.boards)
        } else {
            of_positions
        }
    }
}

impl Step for ExpandStep<'_> {
    type Aggregate = SplitCounts;

    /// Counts the positions of each board. One that has too many is rejected.
    fn process(&mut self, Boards { batch, evaluator, .. }: Boards) -> Result<Rejections> {
        let (boards, mut rejections, mut end) =
            (batch.fields(Batch::BOARD), Rejections::default(), 0);
        self.ends.clear();
        for row in 0..batch.rows {
            evaluator.engine.interrupt.check()?;
            match self.settings.descendants(boards.field(row), batch.symbols) {
                Ok(descendants) => {
                    end += self.settings.visited(&descendants);
                    self.ends.push(end);
                }
                Err(error) => rejections.bad_rows.push((row, error)),
            }
        }
        self.counted = self.ends.iter().map(|_| Mutex::default()).collect();
        self.walk = None;
        self.select(0..end);
        Ok(rejections)
    }

    fn next_slice(&mut self, boards: Boards, _: bool) -> Result<bool> {
        if self.positions.batch.rows > 0 && self.next_edges() {
            return Ok(true);
        }
        // The rows after a fatal bad row are gone, and their positions with them.
        self.wanted.end = self.wanted.end.min(self.position_count(boards));
        if self.wanted.is_empty() {
            return Ok(false);
        }
        boards.evaluator.engine.interrupt.check()?;
        self.next_positions(boards)?;
        self.edges.rewind();
        self.next_edges();
        Ok(true)
    }

    fn aggregate(&self, slice: &RowSlice, aggregate: &mut SplitCounts) {
        if self.settings.splits.is_some() {
            let evaluator = self.positions.boards().evaluator;
            aggregate.add(&self.split_of_position, evaluator, |row| slice.is_kept(row));
        }
    }

    fn as_divisible(&mut self) -> Option<&mut dyn DivisibleOutput> {
        Some(self)
    }
}

/// A unit is one position.
impl DivisibleOutput for ExpandStep<'_> {
    fn output_size(&self, boards: Boards) -> Option<OutputSize> {
        let row_bytes = 2 * boards.batch.masks.longest_board + 16;
        // Large rows are written one at a time, so other threads would only hold their boards.
        if row_bytes as u64 > SLICE_BYTES {
            return None;
        }
        let mut bytes_per_unit = row_bytes;
        if self.settings.has_edges {
            let most_moves = boards.evaluator.moves.counts().iter().max().map_or(0, |&moves| moves);
            // A position has fewer moves than its board: in a long run, about a fifth.
            bytes_per_unit = row_bytes * 3 / 2 * (most_moves as usize / 5 + 1);
        }
        Some(OutputSize { units: self.position_count(boards), bytes_per_unit })
    }

    fn select(&mut self, units: Range<u64>) {
        self.positions.clear();
        self.wanted = units;
    }
}
