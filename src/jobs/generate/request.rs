//! What every part of the job needs to know.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::random::{Density, DrawPurpose, RandomCells};
use crate::batch::{Batch, Splits};
use crate::game::{BitsToCells, Evaluator, Needs, Symbols};
use crate::pipeline::evaluate::unique_key::UniqueKey;
use crate::pipeline::job::Job;

/// What a count of random boards asks for.
#[derive(Clone, Debug)]
pub(super) struct RandomBoards {
    pub(super) count: u64,
    pub(super) seed: u64,
    pub(super) density: Density,
    pub(super) balance: bool,
}

impl RandomBoards {
    /// The boards in a unit of a quota: one, or a win and a loss.
    pub(super) fn unit(&self) -> usize {
        1 + usize::from(self.balance)
    }

    pub(super) fn stream(&self, purpose: DrawPurpose, length: usize, number: u64) -> RandomCells {
        RandomCells::new(self.seed, self.density, purpose, length, number)
    }
}

pub(super) struct GenerateRequest<'a> {
    pub(super) job: &'a Job,
    pub(super) lengths: RangeInclusive<usize>,
    pub(super) splits: Option<&'a Splits>,
    pub(super) unique: Option<UniqueKey>,
    /// The hashes of the games that must not occur.
    pub(super) excluded: FxHashSet<u64>,
    pub(super) symbols: Symbols,
    pub(super) bits_to_cells: BitsToCells,
}

impl GenerateRequest<'_> {
    pub(super) fn batch(&self) -> Batch {
        Batch {
            symbols: self.symbols,
            circular: self.job.engine.variant.circular,
            ..Batch::default()
        }
    }

    /// Drawing meets far more keys than a file of boards has, so the threads share more memory for
    /// them.
    pub(super) fn evaluator(&self) -> Evaluator {
        const KEY_MEMORY: usize = 24 << 20;
        let mut evaluator = Evaluator::new(&self.job.engine);
        evaluator.key_memory = evaluator.key_memory.max(KEY_MEMORY / self.job.threads);
        evaluator
    }

    /// What it takes to tell whether a board may be used, and where.
    pub(super) fn needs(&self) -> Needs {
        let by_game = self.unique == Some(UniqueKey::Game) || !self.excluded.is_empty();
        Needs::KEY
            | Needs::GAME_KEY.when(by_game)
            | self.splits.map_or(Needs::NOTHING, Splits::needs)
    }

    pub(super) fn excludes(&self, game_hash: u64) -> bool {
        self.excluded.contains(&game_hash)
    }

    /// Whether some random boards have to be discarded.
    pub(super) fn needs_classifier(&self, sample: &RandomBoards) -> bool {
        sample.balance || self.splits.is_some() || !self.excluded.is_empty()
    }
}
