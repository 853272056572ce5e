//! Proves a candidate right for all positions, or finds the least one that it gets wrong.
//!
//! By induction it is right if no position has a move to its own value (for outcomes: from a loss
//! to a loss), and each position with a move has one to every smaller value.

use super::monoid::Quotient;
use crate::game::Rules;

/// The runs of a position, longest first. Compared as lists, a move always leads to a lesser one.
pub(super) type RunCounts = Vec<usize>;

/// States in the order of the least position that reaches each, with its parent and its longest
/// run.
#[derive(Default)]
pub(super) struct ReachedStates {
    pub(super) states: Vec<(u32, u32, u32)>,
    is_reached: Vec<bool>,
}

impl ReachedStates {
    pub(super) fn new(size: usize, starts: impl Iterator<Item = usize>) -> Self {
        let mut reached = Self { states: Vec::new(), is_reached: vec![false; size] };
        starts.for_each(|state| reached.add(state, 0, 0));
        reached
    }

    /// To keep the order, add runs shortest first, each to every state in turn, new ones included.
    #[inline(always)]
    pub(super) fn add(&mut self, state: usize, parent: usize, run: usize) {
        if !std::mem::replace(&mut self.is_reached[state], true) {
            self.states.push((state as u32, parent as u32, run as u32));
        }
    }

    pub(super) fn position(&self, mut index: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::from_fn(move || {
            let (_, parent, run) = self.states[index];
            index = parent as usize;
            (run > 0).then_some(run as usize)
        })
    }
}

/// A run with a move: its length, its element, and those of its options.
struct Generator(usize, u16, Vec<u16>);

pub(super) fn least_failure(
    quotient: &Quotient,
    rules: &Rules,
    is_parallel: bool,
    work: &mut u64,
) -> Option<RunCounts> {
    let mut generators: Vec<Generator> = Vec::new();
    for (run, &element) in
        quotient.by_run.iter().enumerate().filter(|&(run, _)| rules.has_move(run))
    {
        let options = quotient.options(rules, run);
        *work += run as u64;
        if !generators.iter().any(|known| known.1 == element && known.2 == options) {
            generators.push(Generator(run, element, options));
        }
    }
    let largest = quotient.values.iter().copied().max().unwrap_or(1);
    let mut first_work = 0;
    let mut first_check = || keeps_its_value(quotient, &generators, &mut first_work);
    let mut second_check =
        || (0..largest).filter_map(|value| misses_value(quotient, &generators, value, work)).min();
    let (first, second) = if is_parallel {
        rayon::join(first_check, second_check)
    } else {
        (first_check(), second_check())
    };
    *work += first_work;
    first.into_iter().chain(second).min()
}

fn keeps_its_value(
    quotient: &Quotient,
    generators: &[Generator],
    work: &mut u64,
) -> Option<RunCounts> {
    let mut reached = ReachedStates::new(quotient.order(), [0].into_iter());
    for &Generator(run, element, _) in generators {
        let mut index = 0;
        while let Some(&(state, ..)) = reached.states.get(index) {
            reached.add(quotient.row(element)[state as usize].into(), index, run);
            index += 1;
        }
    }
    let failures = generators.iter().filter_map(|Generator(run, element, options)| {
        *work += (quotient.order() * options.len()) as u64;
        let index = reached.states.iter().position(|&(others, ..)| {
            let value_with =
                |element: u16| quotient.value(quotient.product(others.into(), element.into()));
            let value = value_with(*element);
            (quotient.of_values || value == 0)
                && options.iter().any(|&option| value_with(option) == value)
        })?;
        let mut position: RunCounts = reached.position(index).chain([*run]).collect();
        position.sort_unstable_by(|a, b| b.cmp(a));
        Some(position)
    });
    failures.min()
}

/// The least position above `value` in which no run has a move to it.
///
/// Whether a run has such a move depends only on the product of the others. So read the position
/// run by run, knowing the product of the runs read and guessing that of the runs to come: a
/// failure is a path through these pairs, from the identity read to the identity left.
fn misses_value(
    quotient: &Quotient,
    generators: &[Generator],
    value: u8,
    work: &mut u64,
) -> Option<RunCounts> {
    let order = quotient.order();
    let above = (0..order).filter(|&element| quotient.values[element] > value);
    let mut reached = ReachedStates::new(order << order.next_power_of_two().ilog2(), above);
    let shift = order.next_power_of_two().ilog2();
    for Generator(run, element, options) in generators {
        let times_run = quotient.row(*element);
        let mut is_stuck = vec![true; order];
        for &option in options {
            for (is_stuck, &next) in is_stuck.iter_mut().zip(quotient.row(option)) {
                *is_stuck &= quotient.values[usize::from(next)] != value;
            }
        }
        let mut divided: Vec<_> = (0..order as u16).collect();
        divided.sort_by_key(|&rest| times_run[usize::from(rest)]);
        let firsts: Vec<_> = (0..=order)
            .map(|product| {
                divided.partition_point(|&rest| usize::from(times_run[usize::from(rest)]) < product)
            })
            .collect();
        let mut index = 0;
        while let Some(&(state, ..)) = reached.states.get(index) {
            let (read, left) = (state as usize >> shift, state as usize & ((1 << shift) - 1));
            let (times_read, next) =
                (quotient.row(read as u16), usize::from(times_run[read]) << shift);
            for &rest in &divided[firsts[left]..firsts[left + 1]] {
                if is_stuck[usize::from(times_read[usize::from(rest)])] {
                    if rest == 0 {
                        return Some([*run].into_iter().chain(reached.position(index)).collect());
                    }
                    reached.add(next | usize::from(rest), index, *run);
                }
            }
            index += 1;
        }
        *work += (4 * index + order * (options.len() + 30)) as u64;
    }
    None
}
