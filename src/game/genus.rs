//! The genus of a position: its misère values when 0, 1, 2, … Nim heaps of size two are added.

use std::fmt;

use rustc_hash::FxHashMap;

use super::grundy::mex;
use super::{Interrupt, Rules};
use crate::base::{Error, Result, grouped};

/// Counting the positions takes quadratic time, so longer runs are refused without a count.
const MAX_RUN: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Genus {
    normal_value: u32,
    /// The last two of these alternate forever.
    misere_values: Vec<u32>,
}

impl Genus {
    /// The misère value of the position beside `heaps` Nim heaps of size two.
    pub(crate) fn misere_value(&self, heaps: usize) -> u32 {
        let settled = self.misere_values.len() - 2;
        self.misere_values[if heaps < settled { heaps } else { settled + (heaps - settled) % 2 }]
    }

    /// The genus of a position whose moves lead to positions of these.
    fn of_options(options: &[&Self]) -> Self {
        let with_heaps = |heaps| options.iter().map(move |option| option.misere_value(heaps));
        let mut values = vec![if options.is_empty() { 1 } else { mex(with_heaps(0)) }];
        let settled = options.iter().map(|option| option.misere_values.len()).max().unwrap_or(0);
        let repeats = |values: &[u32]| matches!(values, [.., earlier, _, last] if earlier == last);
        while values.len() <= settled || !repeats(&values) {
            // A move in an added heap removes it, or leaves a heap of one, which flips the last
            // bit.
            let fewer = values[values.len() - 1];
            values.push(mex(with_heaps(values.len()).chain([fewer, fewer ^ 1])));
        }
        while repeats(&values) {
            values.pop();
        }
        let normal_value = mex(options.iter().map(|option| option.normal_value));
        Self { normal_value, misere_values: values }
    }
}

impl fmt::Display for Genus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.misere_values.iter().any(|&value| value > 9) { "," } else { "" };
        let values: Vec<_> = self.misere_values.iter().map(u32::to_string).collect();
        write!(f, "{}^{}", self.normal_value, values.join(separator))
    }
}

/// Finds genera by a search over sorted runs.
pub(crate) struct GenusSearch<'a> {
    rules: &'a Rules,
    interrupt: &'a Interrupt,
    /// Few genera occur, so each position holds only its genus's index in this list.
    genera: Vec<Genus>,
    index_of_genus: FxHashMap<Genus, u32>,
    index_of_position: FxHashMap<Box<[u16]>, u32>,
}

impl<'a> GenusSearch<'a> {
    /// Refuses runs of `longest` cells if they could need more than `limit` positions.
    pub(crate) fn new(
        rules: &'a Rules,
        longest: usize,
        limit: u64,
        interrupt: &'a Interrupt,
    ) -> Result<Self> {
        // A split uses up at least `gap` cells, and without splits a position is one run.
        let gap = rules.splitting_widths().next().unwrap_or(longest);
        if longest > MAX_RUN {
            let cause = format!("the genus is found for runs of up to {} cells", grouped(MAX_RUN));
            return Err(Error::limit(cause).help("lower `up_to`"));
        } else if rules.count_keys(longest + gap, longest, gap)[longest + gap] > limit {
            let cause = format!(
                "the genus of a run of {} cells may need more than {} positions",
                grouped(longest),
                grouped(limit)
            );
            return Err(Error::limit(cause).help("lower `up_to`, or raise `search_limit`"));
        }
        let (genera, index_of_genus, index_of_position) = Default::default();
        Ok(Self { rules, interrupt, genera, index_of_genus, index_of_position })
    }

    /// The genus of a board that is all `+`. Ask for shorter ones first, which keeps the stack
    /// flat.
    pub(crate) fn of_lone(&mut self, cells: usize, circular: bool) -> Result<&Genus> {
        let genus_index = if circular {
            let rules = self.rules;
            let options = rules.ring_splits(cells).map(|split| self.after(&[], [0, split.right]));
            let options = options.collect::<Result<_>>()?;
            self.combine(options)
        } else {
            self.after(&[], [0, cells])?
        };
        Ok(&self.genera[genus_index as usize])
    }

    /// The index of the genus of `others` together with two more runs.
    fn after(&mut self, others: &[u16], parts: [usize; 2]) -> Result<u32> {
        let rules = self.rules;
        let playable = parts.into_iter().filter(|&run| rules.has_move(run)).map(|run| run as u16);
        let mut runs: Vec<u16> = others.iter().copied().chain(playable).collect();
        runs.sort_unstable();
        if let Some(&genus_index) = self.index_of_position.get(&runs[..]) {
            return Ok(genus_index);
        }
        self.interrupt.check()?;
        let mut options = Vec::new();
        for index in (0..runs.len()).filter(|&index| index == 0 || runs[index - 1] != runs[index]) {
            let others = [&runs[..index], &runs[index + 1..]].concat();
            for split in rules.splits(runs[index].into()) {
                options.push(self.after(&others, [split.left, split.right])?);
            }
        }
        let genus_index = self.combine(options);
        self.index_of_position.insert(runs.into(), genus_index);
        Ok(genus_index)
    }

    fn combine(&mut self, mut options: Vec<u32>) -> u32 {
        options.sort_unstable();
        options.dedup();
        let options: Vec<_> =
            options.iter().map(|&genus_index| &self.genera[genus_index as usize]).collect();
        let genus = Genus::of_options(&options);
        *self.index_of_genus.entry(genus).or_insert_with_key(|genus| {
            self.genera.push(genus.clone());
            self.genera.len() as u32 - 1
        })
    }
}
