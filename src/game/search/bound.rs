//! How many positions a search may meet, known from the board's runs before it starts.

use crate::game::{Key, Rules};

/// Longer runs are never searched: each length takes memory of its own.
const MAX_RUN: usize = 1_000_000;
/// Partitions are counted for weights below this. Beyond it there are far too many.
const MAX_WEIGHT: usize = 4096;

/// A run weighs its length plus the narrowest splitting move, so no move adds weight. The positions
/// that can follow a board are thus among the partitions of at most its weight.
#[derive(Debug)]
pub(crate) struct Bound {
    rules: Rules,
    gap: Option<usize>,
    /// Entry `w` counts the positions of at most weight `w`.
    up_to_weight: Vec<u64>,
}

impl Bound {
    pub(crate) fn new(rules: Rules) -> Self {
        let gap = rules.splitting_widths().next();
        Self { rules, gap, up_to_weight: Vec::new() }
    }

    /// An upper bound on the positions that can arise, tightened only until it is within `limit`.
    /// `u64::MAX` stands for any larger number.
    pub(crate) fn positions(&mut self, key: &Key, limit: u64) -> u64 {
        if key.longest() > MAX_RUN {
            return u64::MAX;
        }
        let gap = self.gap.unwrap_or(1);
        let weight =
            key.runs().iter().map(|runs| (runs.len as usize + gap) * runs.count as usize).sum();
        let mut bound = self.of_weight(weight);
        if bound > limit {
            let per_length =
                key.runs().iter().map(|runs| multisets(self.of_run(runs.len as usize), runs.count));
            bound = bound.min(per_length.fold(1, u64::saturating_mul));
        }
        if bound > limit && weight < MAX_WEIGHT {
            bound = bound.min(self.rules.count_keys(weight, key.longest(), gap)[weight]);
        }
        bound
    }

    fn of_run(&mut self, run: usize) -> u64 {
        match self.gap {
            Some(gap) => self.of_weight(run + gap),
            None => run as u64 + 1,
        }
    }

    fn of_weight(&mut self, weight: usize) -> u64 {
        if (self.up_to_weight.len()..MAX_WEIGHT).contains(&weight) {
            let covered = (weight + 1).next_power_of_two();
            self.up_to_weight = self.rules.count_keys(covered - 1, covered, self.gap.unwrap_or(1));
        }
        self.up_to_weight.get(weight).copied().unwrap_or(u64::MAX)
    }
}

/// The ways to pick `count` of `kinds` things, with repeats and in no order.
fn multisets(kinds: u64, count: u32) -> u64 {
    let (a, b) = (u128::from(kinds - 1), u128::from(count));
    let mut ways = 1;
    for step in 1..=a.min(b) {
        ways = ways * (a.max(b) + step).min(u64::MAX.into()) / step;
        if ways >= u64::MAX.into() {
            return u64::MAX;
        }
    }
    ways as u64
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_bound_is_never_below_the_positions_that_can_arise() {
        for code in ["0.07", "0.77", "0.137", "0.4", "0.33", "0.0041"] {
            let rules: Rules = code.parse().unwrap();
            for runs in [&[20][..], &[9, 9, 4], &[4; 7], &[11, 2, 2, 2]] {
                let mut root = Key::default();
                runs.iter().filter(|&&run| rules.has_move(run)).for_each(|&run| root.add(run));
                let (mut seen, mut todo) = (HashSet::from([root.clone()]), vec![root.clone()]);
                while let Some(key) = todo.pop() {
                    for (run, split) in key
                        .lengths()
                        .flat_map(|run| rules.splits(run).map(move |split| (run, split)))
                    {
                        let mut next = Key::default();
                        next.set_to_all_but(&key, run);
                        [split.left, split.right]
                            .into_iter()
                            .filter(|&part| rules.has_move(part))
                            .for_each(|part| next.add(part));
                        todo.extend(seen.insert(next.clone()).then_some(next));
                    }
                }
                assert!(
                    Bound::new(rules.clone()).positions(&root, 0) >= seen.len() as u64,
                    "{code} {runs:?}"
                );
            }
        }
    }
}
