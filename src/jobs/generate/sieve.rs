//! Sorts boards into the classes that quotas are set for: by split, and under `--balance` by outcome.

use super::dealer::{Dealer, Purpose};
use super::quota::{Supply, Table};
use super::{Random, Setting};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::game::{Cells, Solver};

/// A class counts as there once a trial has met it this often. One rarer would take too long to fill.
const TRIAL_HITS: u64 = 4;

pub(super) struct Sieve<'a> {
    pub(super) setting: &'a Setting<'a>,
    pub(super) random: &'a Random,
    pub(super) solver: Solver,
}

impl<'a> Sieve<'a> {
    pub(super) fn new(setting: &'a Setting, random: &'a Random) -> Self {
        Self { setting, random, solver: setting.solver() }
    }

    /// The classes of one split stand side by side.
    pub(super) fn class_of(&mut self, cells: Cells) -> Result<usize> {
        self.solver.load(cells)?;
        let split = self.setting.splits.map_or(0, |splits| splits.index(&mut self.solver, cells));
        Ok(split * self.random.unit()
            + usize::from(self.random.balance && self.solver.outcome().is_win()))
    }

    /// The boards of each class in so many units of each split.
    pub(super) fn per_class(&self, units: &[u64]) -> Vec<u64> {
        units.iter().flat_map(|&units| std::iter::repeat_n(units, self.random.unit())).collect()
    }

    /// How many draws to allow where `base` would do for splits of ordinary size.
    pub(super) fn patience(&self, base: u64) -> u64 {
        let smallest_share = self.setting.splits.map_or(1.0, |splits| splits.smallest_share());
        base.max((200.0 / smallest_share) as u64).min(1 << 22)
    }

    /// Shows random boards to `visit` for as long as it returns true.
    pub(super) fn draw(
        &mut self,
        dealer: &mut Dealer,
        length: usize,
        mut visit: impl FnMut(&mut Self, Cells) -> Result<bool>,
    ) -> Result<()> {
        let (mut cells, batch) = (Buffer::default(), (1024 / length).max(1));
        while !self.setting.job.engine.watch.is_stopped() {
            cells.clear();
            self.setting.speller.append(batch * length, || dealer.cells(), &mut cells);
            let cells = cells.padded();
            for index in 0..batch {
                if !visit(self, self.setting.board(&cells[index * length..], length))? {
                    return Ok(());
                }
            }
        }
        Err(crate::Error::interrupted())
    }

    /// Appends random boards to `cells` until each split has its `units`.
    pub(super) fn fill(
        &mut self,
        dealer: &mut Dealer,
        length: usize,
        units: &[u64],
        cells: &mut Buffer,
    ) -> Result<()> {
        let mut missing = self.per_class(units);
        let mut total: u64 = missing.iter().sum();
        if total == 0 {
            return Ok(());
        }
        self.draw(dealer, length, |sieve, board| {
            let missing = &mut missing[sieve.class_of(board)?];
            if *missing > 0 {
                (*missing, total) = (*missing - 1, total - 1);
                cells.append(board.bytes());
            }
            Ok(total > 0)
        })
    }

    /// Whether each of the `wanted` splits can be filled at this length.
    fn try_out(&mut self, length: usize, wanted: &[u64]) -> Result<Vec<bool>> {
        let mut missing: Vec<_> = self
            .per_class(wanted)
            .iter()
            .map(|&boards| if boards > 0 { TRIAL_HITS } else { 0 })
            .collect();
        // Short boards are few and long ones costly.
        let mut draws = self
            .patience(((1 << 24) / length as u64).clamp(200, 1 << 16).min(64 << length.min(16)));
        self.draw(&mut self.random.dealer(Purpose::Trial, length, 0), length, |sieve, board| {
            let class = sieve.class_of(board)?;
            (missing[class], draws) = (missing[class].saturating_sub(1), draws - 1);
            Ok(draws > 0 && missing.iter().any(|&hits| hits > 0))
        })?;
        Ok(missing
            .chunks(self.random.unit())
            .map(|classes| classes.iter().all(|&hits| hits == 0))
            .collect())
    }
}

/// With repeats allowed, a class that is there at all never runs out.
impl Supply for Sieve<'_> {
    fn provide(&mut self, wanted: &Table) -> Result<Table> {
        let mut provided = wanted.clone();
        if !self.setting.sieves(self.random) {
            return Ok(provided);
        }
        for (length, units) in self
            .setting
            .lengths
            .clone()
            .zip(&mut provided)
            .filter(|(_, units)| units.iter().any(|&units| units > 0))
        {
            for (is_there, units) in self.try_out(length, units)?.into_iter().zip(units) {
                *units *= u64::from(is_there);
            }
        }
        Ok(provided)
    }
}
