//! The columns that split over runs, and so come from closed forms or tables per run length.
//!
//! The fewest and the most plies add over runs, and so does the mean of random play. The numbers of
//! boards multiply, and so does the mean of -1 to the power of the plies. Sequences of moves
//! interleave. Each thread caches the results by key.

mod boards;
mod by_plies;
mod count;
mod games;
mod limits;
mod plies;
mod ply_counts;
mod random_play;
mod sequences;

use super::{Interrupt, Key, Needs, Variant};
use crate::base::Result;
use boards::BoardCounts;
use games::GameCounts;
use plies::Plies;
use ply_counts::PlyCounts;
use random_play::{MeanPlies, Parity};

/// The values of these columns for one key. Only those that were needed are filled in.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClosedForms {
    pub(crate) min_plies: usize,
    pub(crate) max_plies: usize,
    /// The counts are cached as decimal text, since printing a large one costs more than computing
    /// it.
    pub(crate) reachable_count: String,
    pub(crate) terminal_count: String,
    pub(crate) game_count: String,
    /// A count for each ply, with spaces between them.
    pub(crate) position_counts: String,
    pub(crate) perft: String,
    pub(crate) random_win_chance: f64,
    pub(crate) random_mean_plies: f64,
}

/// The tables from which the closed forms are computed.
#[derive(Debug)]
pub(super) struct ClosedFormTables {
    plies: Plies,
    reachable: BoardCounts,
    terminal: BoardCounts,
    games: GameCounts,
    ply_counts: PlyCounts,
    parity: Parity,
    mean_plies: MeanPlies,
}

impl ClosedFormTables {
    pub(super) fn new() -> Self {
        Self {
            plies: Plies::default(),
            reachable: BoardCounts::new(false),
            terminal: BoardCounts::new(true),
            games: GameCounts::new(),
            ply_counts: PlyCounts::new(),
            parity: Parity::default(),
            mean_plies: MeanPlies::default(),
        }
    }

    pub(super) fn find(
        &mut self,
        variant: &Variant,
        needs: Needs,
        key: &Key,
        interrupt: &Interrupt,
    ) -> Result<ClosedForms> {
        let (rules, mut closed_forms) = (&variant.rules, ClosedForms::default());
        interrupt.check()?;
        // The tightest limits come first, so that a refusal waits for no other work.
        if needs.intersects(Needs::POSITION_COUNTS) {
            closed_forms.position_counts = self.ply_counts.position_counts(rules, key)?;
        }
        if needs.intersects(Needs::PERFT) {
            closed_forms.perft = self.ply_counts.perft(rules, key, interrupt)?;
        }
        if needs.intersects(Needs::GAMES) {
            closed_forms.game_count = self.games.of(rules, key, interrupt)?.to_string();
        }
        if needs.intersects(Needs::REACHABLE) {
            closed_forms.reachable_count = self.reachable.of(rules, key)?.to_string();
        }
        if needs.intersects(Needs::TERMINAL) {
            closed_forms.terminal_count = self.terminal.of(rules, key)?.to_string();
        }
        if needs.intersects(Needs::PLIES) {
            (closed_forms.min_plies, closed_forms.max_plies) = self.plies.of(rules, key)?;
        }
        if needs.intersects(Needs::RANDOM_WIN) {
            closed_forms.random_win_chance = self.parity.win_chance(rules, key, variant.misere)?;
        }
        if needs.intersects(Needs::RANDOM_PLIES) {
            closed_forms.random_mean_plies = self.mean_plies.of(rules, key);
        }
        Ok(closed_forms)
    }
}
