//! Estimates and limits the size of output rows, counted as CSV without quotes.

use crate::base::{Error, grouped};
use crate::batch::{Batch, Boards, Column, ColumnRef, ColumnValues, Kind, Task};
use crate::game::Needs;
use crate::pipeline::plan::request::RowKind;
use crate::pipeline::plan::resolved::Plan;

/// The most output that is encoded at once, unless one row has more.
pub(crate) const SLICE_BYTES: u64 = 1 << 20;
/// On longer boards, even finding all moves takes too much memory to risk.
const LONG_BOARD: usize = 1 << 16;
/// No board of up to this many cells has a megabyte of results.
const SHORT_BOARD: usize = 64;
/// A group's text is addressed with 32 bits.
const MAX_GROUP_BYTES: u64 = 1 << 30;

pub(crate) struct RowLimit {
    max_bytes: u64,
    task: Task,
    /// The slots and the result columns that count against the limit.
    carried: Vec<usize>,
    results: Vec<Column>,
}

impl RowLimit {
    pub(crate) fn new(plan: &Plan, max_bytes: u64) -> Self {
        let (mut carried, mut results) = (Vec::new(), plan.of_positions.clone());
        let groups =
            plan.labels().map(|label| label.named.column).filter(|_| plan.output.is_empty());
        for column in plan.output.iter().copied().chain(groups) {
            match column {
                ColumnRef::Input(slot) if !plan.output.is_empty() => carried.push(slot),
                ColumnRef::Board(column) => results.push(column),
                _ => {}
            }
        }
        // Such a row holds a further board.
        if matches!(plan.row_kind, RowKind::Move | RowKind::Position) {
            carried.push(Batch::BOARD);
        }
        let max_bytes =
            if plan.groups.is_empty() { max_bytes } else { max_bytes.min(MAX_GROUP_BYTES) };
        Self { max_bytes, task: plan.task, carried, results }
    }

    /// A column that cannot be measured cheaply on this batch, and holds something for every move.
    fn costly_list(&self, batch: &Batch) -> Option<Column> {
        let longest = batch.masks.longest_board;
        let is_costly = |column: &Column| {
            if column.lists_moves_in_prose(self.task) {
                longest > SHORT_BOARD
            } else {
                longest > LONG_BOARD
                    && column.needs(self.task).intersects(Needs::MOVES | Needs::NEXT_VALUES)
            }
        };
        self.results.iter().copied().find(is_costly)
    }

    pub(crate) fn must_count_moves_first(&self, batch: &Batch) -> bool {
        self.costly_list(batch).is_some()
    }

    /// The rows that their number of moves alone puts past the limit.
    pub(crate) fn rows_with_too_many_moves(
        &self,
        Boards { batch, evaluator, .. }: Boards,
    ) -> Vec<(usize, Error)> {
        let Some(column) = self.costly_list(batch) else { return Vec::new() };
        let in_prose = column.lists_moves_in_prose(self.task);
        let limit = if in_prose { self.max_bytes.min(MAX_GROUP_BYTES) } else { self.max_bytes };
        let refusal = |row: usize| {
            let bytes = evaluator.moves.counts()[row]
                * if in_prose { batch.masks.lens[row] + 1 } else { 2 };
            (bytes > limit).then(|| (row, refusal(bytes, limit, Some(column))))
        };
        (0..batch.rows).filter_map(refusal).collect()
    }

    pub(crate) fn rows_past(&self, boards: Boards) -> Vec<(usize, Error)> {
        let batch = boards.batch;
        let most_carried = (batch.text.len() * (self.carried.len() + 1)) as u64;
        if batch.masks.longest_board <= SHORT_BOARD
            && self.max_bytes >= most_carried + 4 * SLICE_BYTES
        {
            return Vec::new();
        }
        let carried: Vec<_> = self.carried.iter().map(|&slot| batch.values(slot)).collect();
        let results: Vec<_> = self.results.iter().map(|column| (column.compute)(boards)).collect();
        if carried.iter().chain(&results).map(ColumnValues::size_bound).sum::<u64>()
            <= self.max_bytes
        {
            return Vec::new();
        }
        let refusal = |row: usize| {
            let mut bytes = carried.iter().map(|values| values.printed_len(row) + 1).sum::<u64>();
            let culprit = results.iter().position(|values| {
                bytes += values.printed_len(row) + 1;
                bytes > self.max_bytes
            });
            let culprit = culprit.map(|index| self.results[index]);
            (bytes > self.max_bytes).then(|| (row, refusal(bytes, self.max_bytes, culprit)))
        };
        (0..batch.rows).filter_map(refusal).collect()
    }
}

fn refusal(bytes: u64, limit: u64, culprit: Option<Column>) -> Error {
    let (bytes, limit) = (grouped(bytes), grouped(limit));
    let help = match culprit.map(Column::name) {
        Some("moves") => {
            "moves grows with the square of the board: ask `columns` for move_starts instead"
        }
        Some("winning_moves") => {
            "winning_moves grows with the square of the board: \
             ask `columns` for winning_starts or move_starts instead"
        }
        _ => "ask for fewer `columns` (move_starts is the smallest list of moves) or `keep` fewer",
    };
    Error::limit(format!(
        "its output row would take {bytes} bytes or more, past the limit of {limit}"
    ))
    .help(help)
    .or_help("raise `max_row_bytes`")
}

/// Whether short boards bound the size of a batch's rows. Measuring those would cost more than it
/// saves.
pub(crate) fn has_small_rows(plan: &Plan, batch: &Batch) -> bool {
    batch.masks.longest_board <= 32
        && batch.text.len() < SLICE_BYTES as usize / 2
        && plan.selection.game.rules.widest() <= 3
        && plan.row_kind != RowKind::Other
        && plan.of_positions.is_empty()
}

/// Some rows that are encoded together.
pub(crate) enum Slice {
    Rows(Vec<usize>),
    LargeRow(usize),
}

/// Cuts rows into slices of bounded size. `None` means that they are one such slice already.
pub(crate) fn slices_of(columns: &[ColumnValues]) -> Option<Vec<Slice>> {
    if columns.iter().map(ColumnValues::size_bound).sum::<u64>() <= SLICE_BYTES {
        return None;
    }
    let (mut slices, mut rows, mut bytes) = (Vec::new(), Vec::new(), 0);
    for row in 0..columns[0].rows() {
        let size: u64 = columns.iter().map(|values| values.printed_len(row) + 1).sum();
        if size > SLICE_BYTES || 2 * bytes >= SLICE_BYTES {
            slices.push(Slice::Rows(std::mem::take(&mut rows)));
            bytes = 0;
        }
        if size > SLICE_BYTES {
            slices.push(Slice::LargeRow(row));
        } else {
            rows.push(row);
            bytes += size;
        }
    }
    slices.push(Slice::Rows(rows));
    Some(slices)
}

/// How many copies of its board a row's output holds, for every two `+` on that board.
pub(crate) fn boards_per_pair(plan: &Plan) -> usize {
    let flips = plan.selection.game.rules.flips().iter();
    let moves_per_pair =
        flips.map(|flip| if flip.width == 1 { 2 } else { 1 }).sum::<usize>().min(8);
    let lists_boards = |column: &ColumnRef| matches!(column, ColumnRef::Board(column) if column.kind == Kind::Boards);
    match plan.row_kind {
        RowKind::Position => 16 * moves_per_pair,
        RowKind::Move => 3 * moves_per_pair,
        _ if plan.output.iter().any(lists_boards) => moves_per_pair,
        _ => 0,
    }
}
