//! The work that one board's proof may take. It is counted, and never timed.

use crate::base::Error;
use crate::game::Interrupt;

/// The number of table entries that take about as long as one position of the depth-first search.
const ENTRIES_PER_POSITION: u64 = 200;
/// What a table costs beyond its entries.
const ENTRIES_PER_TABLE: u64 = 200;
/// The tables of one board take about a byte for each entry, and stay below this under any limit.
const MAX_TABLE_ENTRIES: u64 = 512 << 20;

/// Why a proof has ended without a verdict.
pub(super) enum Stop {
    OutOfWork,
    Interrupted(Error),
}

/// Work is counted in entries of tables, and `search_limit` is their number.
pub(super) struct Budget<'a> {
    limit: u64,
    spent: u64,
    spent_on_tables: u64,
    interrupt: &'a Interrupt,
}

impl<'a> Budget<'a> {
    pub(super) fn new(limit: u64, interrupt: &'a Interrupt) -> Self {
        Self { limit, spent: 0, spent_on_tables: 0, interrupt }
    }

    /// Allows the limit once more.
    pub(super) fn renew(&mut self) {
        self.spent = 0;
    }

    /// Whether a table that may need `entries` entries in all is worth starting. The search would
    /// have no work left after a larger one.
    pub(super) fn can_afford(&self, entries: u64) -> bool {
        entries <= self.limit.min(MAX_TABLE_ENTRIES) / 5 * 2
    }

    pub(super) fn spend_on_position(&mut self) -> Result<(), Stop> {
        self.spend(ENTRIES_PER_POSITION)
    }

    pub(super) fn spend_on_table(&mut self, entries: usize) -> Result<(), Stop> {
        let cost = entries as u64 + ENTRIES_PER_TABLE;
        self.spent_on_tables += cost;
        if self.spent_on_tables > MAX_TABLE_ENTRIES {
            return Err(Stop::OutOfWork);
        }
        self.spend(cost)
    }

    fn spend(&mut self, work: u64) -> Result<(), Stop> {
        self.interrupt.check().map_err(Stop::Interrupted)?;
        self.spent += work;
        if self.spent > self.limit { Err(Stop::OutOfWork) } else { Ok(()) }
    }
}
