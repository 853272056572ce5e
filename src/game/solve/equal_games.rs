//! Which runs have the same game tree as a sum of shorter ones, derived from the rules.
//!
//! Every position is written with the runs that equal no such sum. Two games whose options are
//! written alike have the same tree, so each identity found is proved. For the Flip Game,
//! a test shows the converse up to 14 cells.

use crate::game::{Key, Rules};

/// Longer runs and rings are never rewritten. Users' splits depend on this, so it never changes.
const LONGEST_COMPARED: usize = 100;

/// The lengths of some runs, sorted.
type Sum = Vec<usize>;

#[derive(Debug)]
pub(crate) struct EqualGames {
    rules: Rules,
    /// For each run length, the simplest sum of runs that equals it, and the positions that it can
    /// move to.
    by_run: Vec<(Sum, Vec<Sum>)>,
}

impl EqualGames {
    pub(crate) fn new(rules: Rules) -> Self {
        Self { rules, by_run: Vec::new() }
    }

    pub(crate) fn simplest(&mut self, key: &Key) -> Key {
        self.cover(key.longest());
        if let Some(ring) = key.ring() {
            return self.simplest_ring(ring);
        }
        let mut simplest = Key::default();
        for runs in key.runs() {
            match self.by_run.get(runs.len as usize) {
                Some((sum, _)) => {
                    sum.iter().for_each(|&len| simplest.add_many(len as u32, runs.count))
                }
                None => simplest.add_many(runs.len, runs.count),
            }
        }
        simplest
    }

    fn simplest_ring(&self, ring: usize) -> Key {
        if ring > LONGEST_COMPARED {
            return Key::of_ring(ring);
        }
        let options_of = |ring| {
            set(self.rules.ring_splits(ring).map(|split| self.by_run[split.right].0.clone()))
        };
        let options = options_of(ring);
        let first = (1..ring).find(|&shorter| options_of(shorter) == options).unwrap_or(ring);
        self.sum_with(&options, first + 1).map_or(Key::of_ring(first), Key::of_runs)
    }

    fn cover(&mut self, longest: usize) {
        for run in self.by_run.len()..=longest.min(LONGEST_COMPARED) {
            let parts =
                |left: usize, right: usize| joined(&self.by_run[left].0, &self.by_run[right].0);
            let options = set(self.rules.splits(run).map(|split| parts(split.left, split.right)));
            self.by_run.push((self.sum_with(&options, run).unwrap_or(vec![run]), options));
        }
    }

    /// A sum of runs shorter than `bound` that has exactly these options. Candidates come from
    /// undoing one move in an option.
    fn sum_with(&self, options: &[Sum], bound: usize) -> Option<Sum> {
        let Some(option) = options.first() else { return Some(Sum::new()) };
        let simplest =
            self.by_run[..bound].iter().enumerate().filter(|(run, (sum, _))| *sum == [*run]);
        let mut candidates = simplest.flat_map(|(run, (_, moves))| {
            moves.iter().filter_map(move |left| Some(joined(&without(option, left)?, &[run])))
        });
        candidates.find(|sum| self.options_of(sum) == options)
    }

    fn options_of(&self, sum: &Sum) -> Vec<Sum> {
        set(sum.chunk_by(|a, b| a == b).flat_map(|same| {
            let rest = without(sum, &same[..1]).unwrap_or_default();
            self.by_run[same[0]].1.iter().map(move |left| joined(&rest, left))
        }))
    }
}

fn set(sums: impl Iterator<Item = Sum>) -> Vec<Sum> {
    sums.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn joined(a: &[usize], b: &[usize]) -> Sum {
    let mut sum = [a, b].concat();
    sum.sort_unstable();
    sum
}

fn without(sum: &[usize], part: &[usize]) -> Option<Sum> {
    let mut rest = sum.to_vec();
    for run in part {
        rest.remove(rest.binary_search(run).ok()?);
    }
    Some(rest)
}
