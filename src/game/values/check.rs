//! Checks guessed values: each rare value below a guess must be that of some move.
//!
//! A check reads only earlier values, so all threads can check different runs at once.

use std::ops::Range;

use rayon::prelude::*;

use super::colouring::{Colouring, NO_RANK, RANKS};
use super::value_vec::StoredValue;
use crate::base::simd::{self, Cpu, LANES};
use crate::game::Rules;

/// Probes split off a run of up to this many cells.
const LONGEST_PROBE: usize = 8192;
/// With this many probes for each rank, under 1% of the rare values are left for a full scan.
const PROBES_PER_RANK: usize = 6;
/// The runs that one thread checks at a time.
const RUNS_PER_TASK: usize = 16 * LANES;

/// The first run whose guess is wrong, and its true value.
#[derive(Clone, Copy, Debug)]
pub(super) struct WrongGuess {
    pub(super) run: usize,
    pub(super) value: u16,
}

pub(super) struct Checker {
    rules: Rules,
    colouring: Colouring,
    /// The splits that are tried first: how much shorter each leaves the run, and the rank of the
    /// common run that it splits off. All ranks take turns, so that each rare value has an equal
    /// chance.
    probes: Vec<(u32, u8)>,
    /// The largest distance in `probes`.
    reach: usize,
}

impl Checker {
    /// For the runs that follow `values`.
    pub(super) fn new<T: StoredValue>(rules: &Rules, colouring: Colouring, values: &[T]) -> Self {
        // The part that is split off is the shorter one, so the two never have the same length.
        let longest = LONGEST_PROBE.min(values.len().saturating_sub(rules.widest() + 1) / 2);
        let mut by_rank = vec![Vec::new(); RANKS.into()];
        for (run, &value) in values.iter().enumerate().take(longest + 1).skip(LANES) {
            let rank = colouring.rank_of_run(value.into(), run);
            if rank != NO_RANK {
                let probes = rules.splitting_widths().map(|width| ((width + run) as u32, rank));
                by_rank[usize::from(rank)].extend(probes);
            }
        }
        let ranks = by_rank.iter().rposition(|probes| !probes.is_empty()).unwrap_or(0) + 1;
        let count = PROBES_PER_RANK * ranks.next_power_of_two();
        let turn = |turn: usize| by_rank.iter().filter_map(move |probes| probes.get(turn).copied());
        let probes: Vec<_> = (0..count).flat_map(turn).take(count).collect();
        let reach = probes.iter().map(|&(distance, _)| distance as usize).max().unwrap_or(0);
        Self { rules: rules.clone(), colouring, probes, reach }
    }

    /// Checks the guesses of `runs` in the current thread pool.
    pub(super) fn first_miss<T: StoredValue>(
        &self,
        values: &[T],
        runs: Range<usize>,
        uses_pool: bool,
    ) -> Option<WrongGuess> {
        let (ranked_from, end) = (runs.start - self.reach, runs.end);
        let ranks = self.colouring.ranks_of_runs(values, ranked_from..end);
        let check_task = |first: usize| {
            simd::tuned(
                #[inline(always)]
                |cpu| {
                    for tile in (first..end.min(first + RUNS_PER_TASK)).step_by(LANES) {
                        let miss =
                            self.check_tile(cpu, values, &ranks[..tile - ranked_from], tile..end);
                        if miss.is_some() {
                            return miss;
                        }
                    }
                    None
                },
            )
        };
        if uses_pool {
            runs.into_par_iter().step_by(RUNS_PER_TASK).with_max_len(1).find_map_first(check_task)
        } else {
            runs.step_by(RUNS_PER_TASK).find_map(check_task)
        }
    }

    /// Checks the first `LANES` of `runs`. `ranks` ends with that of the run before them.
    #[inline(always)]
    fn check_tile<T: StoredValue>(
        &self,
        cpu: Cpu,
        values: &[T],
        ranks: &[u8],
        runs: Range<usize>,
    ) -> Option<WrongGuess> {
        for (run, marks) in runs.zip(cpu.mark_ranks(ranks, &self.probes)) {
            let guess = values[run].into();
            let value = self.true_value(values, run, guess, marks);
            if value != guess {
                return Some(WrongGuess { run, value });
            }
        }
        None
    }

    /// The value of one run, given its guess. `marks` has the ranks of rare values with a known
    /// move.
    #[inline(always)]
    pub(super) fn true_value<T: StoredValue>(
        &self,
        values: &[T],
        run: usize,
        guess: u16,
        mut marks: u128,
    ) -> u16 {
        let mut rank = marks.trailing_ones() as u16;
        loop {
            let value = self.colouring.rare_value(rank, run);
            if value > guess {
                return guess;
            } else if !self.has_move_to(values, run, value) {
                return value;
            }
            marks |= marks.wrapping_add(1);
            rank = (rank + 1).max(marks.trailing_ones() as u16);
        }
    }

    /// Looks through all the moves of a run.
    #[inline(always)]
    fn has_move_to<T: StoredValue>(&self, values: &[T], run: usize, value: u16) -> bool {
        const STEP: usize = 256;
        for flip in self.rules.flips().iter().filter(|flip| flip.width <= run) {
            let cells = run - flip.width;
            if flip.fits(0, cells) && values[cells].into() == value {
                return true;
            }
            let splits = if flip.leaves(2) { self.rules.longest_left_part(cells) } else { 0 };
            let (left, right) = (&values[1..=splits], &values[cells - splits..cells]);
            for (left, right) in left.chunks(STEP).zip(right.rchunks(STEP)) {
                let mut closest = u16::MAX;
                for (&left, &right) in left.iter().zip(right.iter().rev()) {
                    closest = closest.min(left.into() ^ right.into() ^ value);
                }
                if closest == 0 {
                    return true;
                }
            }
        }
        false
    }
}
