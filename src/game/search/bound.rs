//! How many positions a search may meet, known from the board's runs before it starts.

use super::atoms::Atoms;
use super::walk::{SearchQuestion, uses_forms};
use crate::base::{Error, Result, grouped};
use crate::game::{Engine, Key, Rules};

/// Longer runs are never searched: each length takes memory of its own.
const MAX_RUN: usize = 1_000_000;
/// Partitions are counted for weights below this. Beyond it there are far too many.
const MAX_WEIGHT: usize = 4096;
/// Only short runs turn out to be equal.
const MAX_COMPARED_RUN: usize = 64;
/// Past this a search is not known to end within minutes, or within its table.
const MOST_ADVISED: u64 = 500_000_000;

/// A run weighs its length plus the narrowest splitting move, so no move adds weight. The positions
/// that can follow a board are thus among the partitions of at most its weight.
#[derive(Debug)]
pub(crate) struct Bound {
    rules: Rules,
    gap: Option<usize>,
    /// Entry `w` counts the positions of at most weight `w`.
    up_to_weight: Vec<u64>,
    /// The atoms without the misère simplifications, and with them.
    atoms: [Option<Atoms>; 2],
}

impl Bound {
    pub(crate) fn new(rules: Rules) -> Self {
        let gap = rules.splitting_widths().next();
        Self { rules, gap, up_to_weight: Vec::new(), atoms: [None, None] }
    }

    pub(crate) fn admit(
        &mut self,
        engine: &Engine,
        question: SearchQuestion,
        key: &Key,
        limit: u64,
    ) -> Result<()> {
        let mut bound = self.positions(key, limit);
        if bound > limit {
            bound = bound
                .min(self.by_atoms(key, uses_forms(&engine.variant, question, engine.uses_theory)));
        }
        if bound <= limit && bound < u64::MAX {
            return Ok(());
        }
        let other_way = if question == SearchQuestion::Grundy && engine.uses_theory {
            "ask for outcome and winning_moves instead of the Grundy values that `solve` includes"
        } else {
            "ask for nothing that needs a search (remoteness, best_move, `misere`, `solver=search`)"
        };
        if bound == u64::MAX {
            return Err(Error::limit("the board is too large to search under any `search_limit`")
                .help(other_way));
        }
        let error = Error::limit(format!(
            "the search may need {} positions, past the limit of {}",
            grouped(bound),
            grouped(limit)
        ));
        // A search for a value visits most of its bound, and one for an outcome a tiny part.
        let most_advised =
            if question == SearchQuestion::Outcome { 100 * MOST_ADVISED } else { MOST_ADVISED };
        Err(if bound <= most_advised {
            error.help(format!("pass `search_limit={bound}`"))
        } else {
            error.help("shorten the board")
        }
        .or_help(other_way))
    }

    /// The positions as the search holds them, where runs that it knows to be equal are one.
    fn by_atoms(&mut self, key: &Key, uses_forms: bool) -> u64 {
        let Some(gap) = self.gap else { return u64::MAX };
        let weight: usize = key.lengths().map(|run| run + gap).sum();
        if weight >= MAX_WEIGHT {
            return u64::MAX;
        }
        let atoms = self.atoms[usize::from(uses_forms)]
            .get_or_insert_with(|| Atoms::new(self.rules.clone(), uses_forms));
        let compared = key.longest().min(MAX_COMPARED_RUN);
        atoms.cover(compared);
        let Some(mut weights) = atoms.weights(compared, gap) else { return u64::MAX };
        weights.extend(
            (compared + 1..=key.longest())
                .filter(|&run| self.rules.has_move(run))
                .map(|run| run + gap),
        );
        let mut counts = vec![1u64; weight + 1];
        for (index, &part) in weights.iter().enumerate() {
            let mut add =
                |total: usize| counts[total] = counts[total].saturating_add(counts[total - part]);
            // Counting downwards uses a part at most once.
            if index == 0 && atoms.pairs_cancel {
                (part..=weight).rev().for_each(&mut add)
            } else {
                (part..=weight).for_each(add)
            }
        }
        counts[weight]
    }

    /// An upper bound on the positions that can arise, tightened only until it is within `limit`.
    /// `u64::MAX` represents any larger number.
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
                        let mut next = key.without(run);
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
