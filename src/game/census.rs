//! Counts all boards of each length by what their runs combine to, without listing any.
//!
//! A board is a run, or a shorter board, a `-` and a run. So the counts of one length are sums of
//! earlier ones, each multiplied by a run's element. Past a period the runs with one element are a
//! period apart, and a running sum serves for all of them.

use std::collections::VecDeque;

use num_bigint::BigUint;

use super::values::Period;

/// What runs combine in: values under xor, or a misère quotient. Element 0 is the identity.
pub(crate) struct Algebra {
    pub(crate) order: usize,
    pub(crate) product: Box<dyn Fn(usize, usize) -> usize + Send + Sync>,
    /// For each element, a value that is 0 for a loss.
    pub(crate) values: Vec<u64>,
    /// For each length: the element of a run, and on a ring the value of the full ring.
    pub(crate) runs: Vec<usize>,
    pub(crate) full_rings: Option<Vec<u64>>,
    pub(crate) period: Option<Period>,
}

impl Algebra {
    /// The earlier lengths that each length adds up.
    pub(crate) fn terms(&self) -> usize {
        self.period.map_or(usize::MAX, |period| period.start + period.length).min(self.runs.len())
    }
}

/// A number of boards, or their chance.
pub(crate) trait Weight: Clone + Default {
    fn of(boards: usize) -> Self;
    /// Adds `other` times the chance of some cells. A count ignores the chance.
    fn add(&mut self, other: &Self, chance: f64);
    fn clear(&mut self);
}

impl Weight for BigUint {
    fn of(boards: usize) -> Self {
        boards.into()
    }

    fn add(&mut self, other: &Self, _: f64) {
        *self += other;
    }

    fn clear(&mut self) {
        self.assign_from_slice(&[]);
    }
}

impl Weight for f64 {
    fn of(boards: usize) -> Self {
        boards as f64
    }

    fn add(&mut self, other: &Self, chance: f64) {
        *self += other * chance;
    }

    fn clear(&mut self) {
        *self = 0.0;
    }
}

/// Gives the weight of each value, for the lengths 0, 1, 2 and so on.
pub(crate) struct Counter<'a, W> {
    algebra: &'a Algebra,
    density: f64,
    length: usize,
    /// The latest lengths, by element, the last one first; and each with those whole periods before
    /// it.
    recent: VecDeque<(Vec<W>, Vec<W>)>,
    /// The runs among the terms, by their element.
    by_element: Vec<(usize, Vec<(usize, f64)>)>,
}

impl<'a, W: Weight> Counter<'a, W> {
    pub(crate) fn new(algebra: &'a Algebra, density: f64) -> Self {
        let mut by_element = std::collections::BTreeMap::<_, Vec<_>>::new();
        for run in 0..algebra.terms() {
            by_element.entry(algebra.runs[run]).or_default().push((run, chance(density, run, 1)));
        }
        Self {
            algebra,
            density,
            length: 0,
            recent: VecDeque::new(),
            by_element: by_element.into_iter().collect(),
        }
    }

    pub(crate) fn next_length(&mut self) -> Vec<W> {
        let Self { algebra, density, length, .. } = *self;
        let (mut counts, mut sum) = (vec![W::default(); algebra.order], W::default());
        match (&algebra.full_rings, length.checked_sub(1)) {
            (None, _) => counts[algebra.runs[length]].add(&W::of(1), chance(density, length, 0)),
            // One `-` may be anywhere on a ring, and further blocks follow that of the first cell.
            (Some(_), Some(run)) => {
                counts[algebra.runs[run]].add(&W::of(length), chance(density, run, 1))
            }
            (Some(_), None) => {}
        }
        let periodic_from = algebra.period.map_or(usize::MAX, |period| period.start);
        for (element, runs) in &self.by_element {
            let runs = &runs[..runs.partition_point(|run| run.0 < length)];
            for earlier in (0..algebra.order).filter(|_| !runs.is_empty()) {
                sum.clear();
                for &(run, chance) in runs {
                    let (alone, with_earlier) = &self.recent[run];
                    sum.add(
                        &if run < periodic_from { alone } else { with_earlier }[earlier],
                        chance,
                    );
                }
                counts[(algebra.product)(earlier, *element)].add(&sum, 1.0);
            }
        }
        let mut by_value = vec![
            W::default();
            algebra
                .values
                .iter()
                .chain(algebra.full_rings.iter().flatten())
                .max()
                .map_or(0, |&most| most as usize + 1)
        ];
        counts
            .iter()
            .zip(&algebra.values)
            .for_each(|(count, &value)| by_value[value as usize].add(count, 1.0));
        if let Some(rings) = &algebra.full_rings {
            by_value[rings[length] as usize].add(&W::of(1), chance(density, length, 0));
        }
        let mut with_earlier = algebra.period.map_or(Vec::new(), |_| counts.clone());
        if let Some((period, (_, earlier))) = algebra
            .period
            .and_then(|period| Some((period.length, self.recent.get(period.length - 1)?)))
        {
            with_earlier
                .iter_mut()
                .zip(earlier)
                .for_each(|(sum, earlier)| sum.add(earlier, chance(density, period, 0)));
        }
        self.recent.push_front((counts, with_earlier));
        self.recent.truncate(algebra.terms());
        self.length += 1;
        by_value
    }
}

/// The chance that some given cells hold so many `+` and so many `-`. Negligible chances become 0,
/// since subnormal floats are slow.
fn chance(density: f64, plus: usize, minus: i32) -> f64 {
    Some(density.powi(plus as i32) * (1.0 - density).powi(minus))
        .filter(|&chance| chance > 1e-100)
        .unwrap_or(0.0)
}

/// Finds the first board with a value, in dictionary order with `+` before `-`.
pub(crate) struct Examples<'a> {
    algebra: &'a Algebra,
    /// For each length, the elements that its rows have.
    elements: Vec<Vec<usize>>,
}

impl<'a> Examples<'a> {
    pub(crate) fn new(algebra: &'a Algebra) -> Self {
        let mut elements: Vec<Vec<usize>> = Vec::new();
        for length in 0..algebra.runs.len() {
            let mut is_there = vec![false; algebra.order];
            is_there[algebra.runs[length]] = true;
            // A longer last run has the element of one a period shorter, and `-` can fill the rest.
            for run in 0..length.min(algebra.terms()) {
                elements[length - 1 - run].iter().for_each(|&earlier| {
                    is_there[(algebra.product)(earlier, algebra.runs[run])] = true
                });
            }
            elements.push((0..algebra.order).filter(|&element| is_there[element]).collect());
        }
        Self { algebra, elements }
    }

    /// The lengths of its runs, with a `-` between each two. Such a board must exist.
    pub(crate) fn first(&self, length: usize, is_wanted: impl Fn(u64) -> bool) -> Vec<usize> {
        let Algebra { product, values, runs, full_rings, .. } = self.algebra;
        if is_wanted(full_rings.as_ref().map_or(values[runs[length]], |rings| rings[length])) {
            return vec![length];
        }
        // On a ring the first run is held back, to be joined to the last.
        let ends_well = |so_far, held: Option<usize>, last: usize| {
            is_wanted(values[product(so_far, runs[held.unwrap_or(0) + last])])
        };
        let can_finish = |so_far, held: Option<usize>, cells: usize| match held {
            None => {
                self.elements[cells].iter().any(|&rest| is_wanted(values[product(so_far, rest)]))
            }
            Some(_) => {
                ends_well(so_far, held, cells)
                    || (0..cells).any(|last| {
                        self.elements[cells - 1 - last]
                            .iter()
                            .any(|&middle| ends_well(product(so_far, middle), held, last))
                    })
            }
        };
        let (mut found, mut so_far, mut held, mut cells) = (Vec::new(), 0, None, length);
        while found.is_empty() || !ends_well(so_far, held, cells) {
            let after = |run: usize| {
                if found.is_empty() && full_rings.is_some() {
                    (0, Some(run))
                } else {
                    (product(so_far, runs[run]), held)
                }
            };
            let run = (0..cells)
                .rfind(|&run| can_finish(after(run).0, after(run).1, cells - 1 - run))
                .expect("the board exists");
            ((so_far, held), cells) = (after(run), cells - 1 - run);
            found.push(run);
        }
        found.push(cells);
        found
    }
}
