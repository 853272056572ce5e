//! Checks guessed values: each rare value below a guess must be that of some move.
//!
//! A check reads only earlier values, so all threads can check different runs at once.

use std::ops::Range;

use rayon::prelude::*;

use super::cells::Cell;
use super::colouring::{Colouring, Histogram};
use crate::base::simd::{self, LANES};
use crate::game::Rules;

/// Probes split off a run of up to this many cells.
const LONGEST_PROBE: usize = 16_384;
const PROBES_PER_VALUE: usize = 2048;
/// This many probes are tried between two looks at whether all lanes are done.
const PROBE_GROUP: usize = 16;
/// The runs that one thread checks at a time.
const RUNS_PER_TASK: usize = 16 * LANES;

/// A move to a certain value, if the run that is `distance` cells shorter has the value `wanted`.
#[derive(Clone, Copy, Debug)]
struct Probe {
    distance: u16,
    wanted: u16,
}

/// The first run whose guess is wrong, and its true value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Miss {
    pub(super) run: usize,
    pub(super) value: u16,
}

pub(super) struct Checker {
    rules: Rules,
    colouring: Colouring,
    /// For each value, the probes that most often find a move to it.
    probes: Vec<Vec<Probe>>,
}

impl Checker {
    /// For the runs that follow `values`, which `histogram` has counted.
    pub(super) fn new<T: Cell>(
        rules: &Rules,
        colouring: Colouring,
        values: &[T],
        histogram: &Histogram,
    ) -> Self {
        // The part that is split off is the shorter one, so the two never have the same length.
        let longest = LONGEST_PROBE.min(values.len().saturating_sub(rules.widest() + 1) / 2);
        let mut distances_by_value = vec![Vec::new(); histogram.bound()];
        for (run, &value) in values.iter().enumerate().take(longest + 1).skip(1) {
            let distances = rules.splitting_widths().map(|width| (width + run) as u16);
            distances_by_value[usize::from(value.into())].extend(distances);
        }
        let mut by_frequency: Vec<usize> = (0..histogram.bound()).collect();
        by_frequency.sort_by_key(|&value| std::cmp::Reverse(histogram.count(value)));
        by_frequency.retain(|&value| histogram.count(value) > 0);
        let probes_for = |value: usize| {
            let probes = by_frequency.iter().flat_map(|&wanted| {
                let distances = distances_by_value[value ^ wanted].iter();
                distances.map(move |&distance| Probe { distance, wanted: wanted as u16 })
            });
            probes.take(PROBES_PER_VALUE).collect()
        };
        let probes = (0..histogram.bound()).map(probes_for).collect();
        Self { rules: rules.clone(), colouring, probes }
    }

    /// Checks the guesses of `runs` in the current thread pool.
    pub(super) fn first_miss<T: Cell>(&self, values: &[T], runs: Range<usize>) -> Option<Miss> {
        let end = runs.end;
        let tasks = runs.into_par_iter().step_by(RUNS_PER_TASK).with_max_len(1);
        tasks.find_map_first(|first| {
            simd::tuned(
                #[inline(always)]
                |_| {
                    for tile in (first..end.min(first + RUNS_PER_TASK)).step_by(LANES) {
                        let miss = match tile + LANES <= end {
                            true => self.check_tile(values, tile),
                            false => (tile..end).find_map(|run| self.miss(values, run)),
                        };
                        if miss.is_some() {
                            return miss;
                        }
                    }
                    None
                },
            )
        })
    }

    /// Checks `LANES` runs side by side, one value after the other.
    #[inline(always)]
    fn check_tile<T: Cell>(&self, values: &[T], first: usize) -> Option<Miss> {
        let guesses: &[T; LANES] = values[first..].first_chunk()?;
        let largest: u16 = guesses.iter().copied().max()?.into();
        let mut miss: Option<Miss> = None;
        for value in 0..largest {
            let is_rare = [0, 1].map(|parity| self.colouring.is_rare(value, first + parity));
            if is_rare == [false; 2] {
                continue;
            }
            // A lane is settled once its number is 0.
            let mut unsettled = [T::default(); LANES];
            for (lane, &guess) in guesses.iter().enumerate() {
                if is_rare[lane % 2] && guess.into() > value {
                    unsettled[lane] = guess;
                }
            }
            if self.probe(values, first, value, &mut unsettled) {
                continue;
            }
            let runs = (first..miss.map_or(first + LANES, |miss| miss.run)).zip(unsettled);
            let mut doubtful = runs.filter(|&(_, lane)| lane != T::default()).map(|(run, _)| run);
            if let Some(run) = doubtful.find(|&run| !self.has_move_to(values, run, value)) {
                miss = Some(Miss { run, value });
            }
        }
        miss
    }

    /// Settles the lanes for which a probe finds a move to `value`. Returns whether all are settled.
    #[inline(always)]
    fn probe<T: Cell>(
        &self,
        values: &[T],
        first: usize,
        value: u16,
        unsettled: &mut [T; LANES],
    ) -> bool {
        let probes = self.probes.get(usize::from(value)).map_or(&[][..], Vec::as_slice);
        let mut lanes = *unsettled;
        for group in probes.as_chunks::<PROBE_GROUP>().0 {
            for probe in group {
                let others = &values[first - usize::from(probe.distance)..][..LANES];
                let wanted = T::truncated(probe.wanted);
                for lane in 0..LANES {
                    lanes[lane] = if others[lane] == wanted { T::default() } else { lanes[lane] };
                }
            }
            if lanes == [T::default(); LANES] {
                return true;
            }
        }
        *unsettled = lanes;
        false
    }

    fn miss<T: Cell>(&self, values: &[T], run: usize) -> Option<Miss> {
        let value = self.true_value(values, run, values[run].into());
        (value != values[run].into()).then_some(Miss { run, value })
    }

    /// The value of one run, given its guess.
    pub(super) fn true_value<T: Cell>(&self, values: &[T], run: usize, guess: u16) -> u16 {
        let mut rare = (0..guess).filter(|&value| self.colouring.is_rare(value, run));
        rare.find(|&value| !self.has_move_to(values, run, value)).unwrap_or(guess)
    }

    /// Looks through all the moves of a run.
    #[inline(always)]
    fn has_move_to<T: Cell>(&self, values: &[T], run: usize, value: u16) -> bool {
        const STEP: usize = 512;
        self.rules.flips().iter().filter(|flip| flip.width <= run).any(|flip| {
            let cells = run - flip.width;
            if flip.fits(0, cells) && values[cells].into() == value {
                return true;
            }
            let splits = if flip.leaves(2) { self.rules.longest_left_part(cells) } else { 0 };
            let (left, right) = (&values[1..=splits], &values[cells - splits..cells]);
            left.chunks(STEP).zip(right.rchunks(STEP)).any(|(left, right)| {
                let xors = left.iter().zip(right.iter().rev()).map(|(&a, &b)| a.into() ^ b.into());
                xors.fold(false, |is_found, xor: u16| is_found | (xor == value))
            })
        })
    }
}
