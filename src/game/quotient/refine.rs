//! Enlarges a candidate quotient with counters for some runs, and then merges the states that are
//! equivalent.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::monoid::Quotient;
use super::verify::{ReachedStates, RunCounts};
use crate::game::Rules;

/// The states that a refined candidate may have, for each element that a candidate may have.
const STATES_PER_ELEMENT: usize = 2048;
const STATES_PER_TASK: usize = 8192;

/// The product of a candidate quotient and some counters. A state has an element in its low `shift`
/// bits, and the counters' values above them.
pub(super) struct RefinedMonoid<'a> {
    quotient: &'a Quotient,
    /// For each run, where it takes each state, as an index into `steps`.
    step_of_run: Vec<usize>,
    /// For each distinct step: where it takes each element, and each setting of the counters.
    steps: Vec<(&'a [u16], Vec<usize>)>,
    shift: u32,
    reached: ReachedStates,
    values: Vec<u8>,
    max_order: usize,
}

impl<'a> RefinedMonoid<'a> {
    /// Each counter counts one run exactly up to a threshold, and by parity from there on.
    pub(super) fn new(
        quotient: &'a Quotient,
        counters: &[(usize, usize)],
        max_order: usize,
        work: &mut u64,
    ) -> Option<Self> {
        let shift = quotient.order().next_power_of_two().ilog2();
        let settings =
            counters.iter().try_fold(1usize, |all, counter| all.checked_mul(counter.1 + 2))?;
        let size = settings
            .checked_mul(1 << shift)
            .filter(|&size| size <= STATES_PER_ELEMENT * max_order)?;
        let (mut steps, mut step_of_run, mut known) =
            (Vec::new(), Vec::new(), FxHashMap::default());
        let mut reached = ReachedStates::new(size, [0].into_iter());
        for (run, &element) in quotient.by_run.iter().enumerate() {
            let counter = counters.iter().position(|counter| counter.0 == run);
            step_of_run.push(*known.entry((element, counter)).or_insert(steps.len()));
            if step_of_run[run] < steps.len() {
                continue;
            }
            let counted = |setting: usize| {
                let Some(counter) = counter else { return setting };
                let (unit, base) = (
                    counters[..counter].iter().map(|counter| counter.1 + 2).product::<usize>(),
                    counters[counter].1 + 2,
                );
                if setting / unit % base + 1 < base { setting + unit } else { setting - unit }
            };
            let step = (
                quotient.row(element),
                (0..settings).map(|setting| counted(setting) << shift).collect(),
            );
            let mut index = 0;
            while let Some(&(state, ..)) = reached.states.get(index) {
                reached.add(apply(&step, shift, state as usize), index, run);
                index += 1;
            }
            *work += (index + settings) as u64;
            steps.push(step);
        }
        Some(Self {
            quotient,
            step_of_run,
            steps,
            shift,
            reached,
            values: vec![1; size],
            max_order,
        })
    }

    #[inline(always)]
    fn with_run(&self, state: usize, run: usize) -> usize {
        apply(&self.steps[self.step_of_run[run]], self.shift, state)
    }

    /// Whether `position` is the least position that has its state.
    pub(super) fn sets_apart(&self, position: &RunCounts) -> bool {
        let state = position.iter().fold(0, |state, &run| self.with_run(state, run));
        let index = self.reached.states.iter().position(|reached| reached.0 as usize == state);
        index.is_some_and(|index| self.reached.position(index).eq(position.iter().copied()))
    }

    /// Gives each state the value that the rules give its least position.
    pub(super) fn evaluate(&mut self, rules: &Rules, work: &mut u64) {
        let splits: Vec<Vec<_>> =
            (0..self.step_of_run.len()).map(|run| rules.splits(run).collect()).collect();
        let (mut position, mut next) = (RunCounts::new(), Vec::new());
        for index in 1..self.reached.states.len() {
            position.clear();
            position.extend(self.reached.position(index));
            next.clear();
            for (place, &run) in position
                .iter()
                .enumerate()
                .filter(|&(place, &run)| place == 0 || position[place - 1] != run)
            {
                let others = position[..place].iter().chain(&position[place + 1..]);
                let others = others.fold(0, |state, &run| self.with_run(state, run));
                next.extend(splits[run].iter().map(|split| {
                    self.values[self.with_run(self.with_run(others, split.left), split.right)]
                }));
            }
            *work += 3 * next.len() as u64;
            self.values[self.reached.states[index].0 as usize] =
                self.quotient.value_from(next.iter().copied());
        }
    }

    /// An existing element that the new run can map to, because both give the same value beside
    /// every element. The only counter must be the new run's.
    pub(super) fn element_like_last_run(&self) -> Option<u16> {
        let with_one = &self.values[1 << self.shift..];
        (0..self.quotient.order() as u16).find(|&element| {
            let products = self.quotient.row(element).iter();
            products
                .zip(with_one)
                .all(|(&product, &value)| self.quotient.value(product.into()) == value)
        })
    }

    /// Merges the states that no further runs tell apart.
    pub(super) fn reduce(&self, is_parallel: bool, work: &mut u64) -> Option<Quotient> {
        let states: Vec<_> = self.reached.states.iter().map(|reached| reached.0 as usize).collect();
        let mut marks: Vec<u64> = self.values.iter().map(|&value| u64::from(value) + 1).collect();
        let (mut classes, mut firsts) = (FxHashMap::default(), Vec::new());
        // Partition refinement by hashing: mix each state's mark with its successors' marks, until
        // the number of classes stops growing.
        loop {
            for step in &self.steps {
                let mixed = |&state: &usize| {
                    let mixed = (marks[state].rotate_left(23)
                        ^ marks[apply(step, self.shift, state)])
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15);
                    (mixed ^ mixed >> 29).wrapping_add(marks[state])
                };
                let next: Vec<_> = if is_parallel {
                    states.par_iter().with_min_len(STATES_PER_TASK).map(mixed).collect()
                } else {
                    states.iter().map(mixed).collect()
                };
                states.iter().zip(next).for_each(|(&state, mark)| marks[state] = mark);
            }
            *work += (states.len() * (2 * self.steps.len() + 8)) as u64;
            let before = std::mem::take(&mut firsts).len();
            classes.clear();
            for (index, &state) in states.iter().enumerate() {
                classes.entry(marks[state]).or_insert_with(|| {
                    firsts.push(index);
                    (firsts.len() - 1) as u16
                });
                if firsts.len() > self.max_order {
                    return None;
                }
            }
            if firsts.len() <= before {
                break;
            }
        }
        states.iter().for_each(|&state| marks[state] = classes[&marks[state]].into());
        let class = |state: usize| marks[state] as u16;
        let act = |step| {
            firsts.iter().map(|&first| class(apply(step, self.shift, states[first]))).collect()
        };
        let actions: Vec<Vec<u16>> = self.steps.iter().map(act).collect();
        // Marks are hashes, so the proof depends on this check: the classes are those of a monoid.
        let respects = |(step, action): (_, &Vec<u16>)| {
            states.iter().all(|&state| {
                class(apply(step, self.shift, state)) == action[usize::from(class(state))]
            })
        };
        let is_monoid = if is_parallel {
            self.steps.par_iter().zip(&actions).all(respects)
        } else {
            self.steps.iter().zip(&actions).all(respects)
        };
        if !is_monoid {
            return None;
        }
        let order = firsts.len();
        let mut products: Vec<u16> = (0..order as u16).collect();
        products.reserve_exact(order * order - order);
        for &first in &firsts[1..] {
            let (_, parent, run) = self.reached.states[first];
            let (parent, action) = (
                usize::from(class(states[parent as usize])),
                &actions[self.step_of_run[run as usize]],
            );
            products.extend_from_within(parent * order..(parent + 1) * order);
            let row = products.len() - order;
            products[row..].iter_mut().for_each(|product| *product = action[usize::from(*product)]);
        }
        *work += (order * order + 2 * states.len() * self.steps.len()) as u64;
        Some(Quotient {
            values: firsts.iter().map(|&first| self.values[states[first]]).collect(),
            products,
            by_run: self.step_of_run.iter().map(|&step| actions[step][0]).collect(),
            of_values: self.quotient.of_values,
            period: None,
        })
    }
}

#[inline(always)]
fn apply((elements, settings): &(&[u16], Vec<usize>), shift: u32, state: usize) -> usize {
    usize::from(elements[state & ((1 << shift) - 1)]) | settings[state >> shift]
}
