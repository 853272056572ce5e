//! The columns that split over runs, and so come from closed forms or tables per run length.

mod boards;
mod by_plies;
mod count;
mod games;
mod layers;
mod limits;
mod plies;
mod random_play;

use super::{Interrupt, Key, Needs, Variant};
use crate::base::Result;
use boards::BoardCounts;
use games::GameCounts;
use layers::Layers;
use plies::Plies;
use random_play::{MeanPlies, Parity};

/// What is known of a key. Only what was needed is filled in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) min_plies: usize,
    pub(crate) max_plies: usize,
    /// Counts in decimal, which for a large one costs more than finding it.
    pub(crate) reachable_count: String,
    pub(crate) terminal_count: String,
    pub(crate) game_count: String,
    /// A count for each ply, with spaces between them.
    pub(crate) position_counts: String,
    pub(crate) perft: String,
    pub(crate) random_win_chance: f64,
    pub(crate) random_mean_plies: f64,
}

/// The tables behind the facts.
#[derive(Debug)]
pub(super) struct FactFinder {
    plies: Plies,
    reachable: BoardCounts,
    terminal: BoardCounts,
    games: GameCounts,
    layers: Layers,
    parity: Parity,
    mean_plies: MeanPlies,
}

impl FactFinder {
    pub(super) fn new() -> Self {
        Self {
            plies: Plies::default(),
            reachable: BoardCounts::new(false),
            terminal: BoardCounts::new(true),
            games: GameCounts::default(),
            layers: Layers::default(),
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
    ) -> Result<Facts> {
        let (rules, mut facts) = (&variant.rules, Facts::default());
        interrupt.check()?;
        // The tightest limits come first, so that a refusal waits for no other work.
        if needs.intersects(Needs::POSITION_COUNTS) {
            facts.position_counts = self.layers.position_counts(rules, key)?;
        }
        if needs.intersects(Needs::PERFT) {
            facts.perft = self.layers.perft(rules, key, interrupt)?;
        }
        if needs.intersects(Needs::GAMES) {
            facts.game_count = self.games.of(rules, key, interrupt)?.to_string();
        }
        if needs.intersects(Needs::REACHABLE) {
            facts.reachable_count = self.reachable.of(rules, key)?.to_string();
        }
        if needs.intersects(Needs::TERMINAL) {
            facts.terminal_count = self.terminal.of(rules, key)?.to_string();
        }
        if needs.intersects(Needs::PLIES) {
            (facts.min_plies, facts.max_plies) = self.plies.of(rules, key)?;
        }
        if needs.intersects(Needs::RANDOM_WIN) {
            facts.random_win_chance = self.parity.win_chance(rules, key, variant.misere)?;
        }
        if needs.intersects(Needs::RANDOM_PLIES) {
            facts.random_mean_plies = self.mean_plies.of(rules, key);
        }
        Ok(facts)
    }
}
