//! The counts of a job's records, which end up in its summary and in a folder's receipts.

use crate::batch::Boards;
use crate::game::Needs;
use crate::pipeline::plan::request::RowKind;
use crate::pipeline::plan::resolved::Plan;

/// What became of some records. Each is in exactly one of the first seven counts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowCounts {
    pub(crate) boards: u64,
    pub(crate) filtered: u64,
    pub(crate) duplicates: u64,
    pub(crate) rejected: u64,
    pub(crate) empty: u64,
    pub(crate) skipped: u64,
    pub(crate) headers: u64,
    pub(crate) padded: u64,
    pub(crate) moves: u64,
    pub(crate) wins: u64,
    /// The output rows. A board can have several, for example under `per_move`.
    pub(crate) written: u64,
}

impl RowCounts {
    /// The order is that of an output folder's receipts, so it never changes. A job that has
    /// duplicates cannot be resumed, so no receipt holds those.
    fn fields(&mut self) -> [&mut u64; 10] {
        let Self {
            boards,
            filtered,
            rejected,
            empty,
            skipped,
            headers,
            padded,
            moves,
            wins,
            written,
            duplicates: _,
        } = self;
        [boards, filtered, rejected, empty, skipped, headers, padded, moves, wins, written]
    }

    /// Counts the boards of a batch, and returns their number. `keeps` tells which of the last
    /// output rows passed the filters, which matters only if each board has one row.
    pub(crate) fn add_boards(
        &mut self,
        plan: &Plan,
        boards: Boards,
        keeps: Option<&[bool]>,
    ) -> u64 {
        let Boards { batch, evaluator, .. } = boards;
        let keeps = keeps.filter(|_| plan.row_kind == RowKind::Board);
        let sum_of_kept = |numbers: &[u64], most: u64| -> u64 {
            let numbers = numbers.iter().map(|&number| number.min(most));
            match keeps {
                None => numbers.sum(),
                Some(keeps) => {
                    numbers.zip(keeps).map(|(number, &keeps)| number * u64::from(keeps)).sum()
                }
            }
        };
        let kept = keeps.map_or(batch.rows, |keeps| keeps.iter().filter(|&&keeps| keeps).count());
        self.boards += kept as u64;
        self.filtered += (batch.rows - kept) as u64;
        self.moves += sum_of_kept(evaluator.moves.counts(), u64::MAX);
        if plan.needs.intersects(Needs::VERDICT) {
            self.wins += sum_of_kept(&evaluator.values, 1);
        }
        kept as u64
    }

    /// Adds counts that are in the order of a receipt.
    pub(super) fn add(&mut self, more: &[u64]) {
        self.fields().into_iter().zip(more).for_each(|(count, more)| *count += more);
    }

    pub(super) fn merge(&mut self, more: Self) {
        self.add(&more.numbers());
        self.duplicates += more.duplicates;
    }

    /// The counts in the order of a receipt.
    pub(super) fn numbers(mut self) -> [u64; 10] {
        self.fields().map(|count| *count)
    }
}
