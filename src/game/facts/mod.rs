//! The columns that split over runs, and so come from closed forms or tables per run length.

mod boards;
mod count;
mod games;
mod plies;
mod random_play;

use rustc_hash::FxHashMap;

use super::{Key, Needs, Rules, Variant};
use crate::error::{Error, Result, grouped};
use boards::BoardCounts;
pub(crate) use count::Count;
use games::GameCounts;
use plies::Plies;
use random_play::{MeanPlies, Parity};

/// The longest run for a table whose cost grows with the square of its length.
const MAX_TABLE_RUN: usize = 10_000;
/// Roughly the bytes of facts that one finder remembers.
const MEMO_BYTES: usize = 4 << 20;

/// What is known of a key. Only what was needed is filled in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) min_plies: usize,
    pub(crate) max_plies: usize,
    /// Counts in decimal, which for a large one costs more than finding it.
    pub(crate) reachable_count: String,
    pub(crate) terminal_count: String,
    pub(crate) game_count: String,
    pub(crate) random_win_chance: f64,
    pub(crate) random_mean_plies: f64,
}

/// Finds the facts of a key, once: most datasets hold few keys.
#[derive(Debug)]
pub(super) struct FactFinder {
    variant: Variant,
    needs: Needs,
    plies: Plies,
    reachable: BoardCounts,
    terminal: BoardCounts,
    games: GameCounts,
    parity: Parity,
    mean_plies: MeanPlies,
    indices: FxHashMap<Key, usize>,
    known: Vec<Facts>,
    bytes: usize,
    current: usize,
}

impl FactFinder {
    pub(super) fn new(variant: Variant, needs: Needs) -> Self {
        Self {
            needs,
            plies: Plies::default(),
            reachable: BoardCounts::new(false),
            terminal: BoardCounts::new(true),
            games: GameCounts::default(),
            parity: Parity::default(),
            mean_plies: MeanPlies::default(),
            variant,
            indices: FxHashMap::default(),
            known: Vec::new(),
            bytes: 0,
            current: 0,
        }
    }

    pub(super) fn current(&self) -> &Facts {
        &self.known[self.current]
    }

    pub(super) fn load(&mut self, key: &Key) -> Result<()> {
        if let Some(&index) = self.indices.get(key) {
            self.current = index;
            return Ok(());
        }
        let facts = self.find(key)?;
        if self.bytes > MEMO_BYTES {
            self.indices.clear();
            self.known.clear();
            self.bytes = 0;
        }
        let digits =
            facts.reachable_count.len() + facts.terminal_count.len() + facts.game_count.len();
        self.bytes += 2 * size_of::<Facts>() + size_of_val(key.runs()) + digits;
        self.current = self.known.len();
        self.known.push(facts);
        self.indices.insert(key.clone(), self.current);
        Ok(())
    }

    fn find(&mut self, key: &Key) -> Result<Facts> {
        let (rules, mut facts) = (&self.variant.rules, Facts::default());
        // The tightest limits come first, so that a refusal waits for no other work.
        if self.needs.has(Needs::GAMES) {
            facts.game_count = self.games.of(rules, key)?.to_string();
        }
        if self.needs.has(Needs::REACHABLE) {
            facts.reachable_count = self.reachable.of(rules, key)?.to_string();
        }
        if self.needs.has(Needs::TERMINAL) {
            facts.terminal_count = self.terminal.of(rules, key)?.to_string();
        }
        if self.needs.has(Needs::PLIES) {
            (facts.min_plies, facts.max_plies) = self.plies.of(rules, key)?;
        }
        if self.needs.has(Needs::RANDOM_WIN) {
            facts.random_win_chance = self.parity.win_chance(rules, key, self.variant.misere)?;
        }
        if self.needs.has(Needs::RANDOM_PLIES) {
            facts.random_mean_plies = self.mean_plies.of(rules, key);
        }
        Ok(facts)
    }
}

fn check_run(column: &str, rules: &Rules, key: &Key, limit: usize) -> Result<()> {
    check(column, rules, "a run of", key.longest(), limit)
}

fn check_cells(column: &str, rules: &Rules, key: &Key, limit: usize) -> Result<()> {
    check(column, rules, "runs with moves that add up to", key.cells(), limit)
}

fn check(column: &str, rules: &Rules, what: &str, cells: usize, limit: usize) -> Result<()> {
    if cells <= limit {
        return Ok(());
    }
    let (cells, limit) = (grouped(cells), grouped(limit));
    Err(Error::limit(format!(
        "the board has {what} {cells} cells, past the limit of {limit} for {column} under {rules}"
    ))
    .help(format!("leave {column} out of --columns")))
}
