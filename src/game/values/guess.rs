//! Guesses values from the splits that have a rare part.
//!
//! The guess for a run is the smallest common value that none of those splits gives. No other split
//! can give a common value, so the true value is the guess or else a smaller, rare one.

use super::colouring::{Colouring, NO_RANK, RANKS};
use super::value_vec::StoredValue;
use crate::base::simd::{self, Cpu, LANES};
use crate::game::Rules;

/// How far back the ranks of runs are kept. This much stays in the processor's cache.
const WINDOW: usize = 1 << 16;

/// A move that leaves a run `distance` cells shorter than before. It also leaves a rare run of
/// `value`, or else nothing, and then `value` is 0.
#[derive(Clone, Copy, Debug)]
struct RareMove {
    distance: usize,
    value: u16,
}

pub(super) struct Guesser {
    colouring: Colouring,
    /// Every move that can lead to a common value. `far`, `near` and `others` share these out.
    all: Vec<RareMove>,
    /// The distance and the rank of each move that reaches back past a whole tile of `LANES` runs.
    /// These are marked for the tile at once.
    far: Vec<(u32, u8)>,
    /// The same for the moves that stay inside the tile.
    near: Vec<(u32, u8)>,
    /// The moves that are marked one by one: those that do not split, have a large rank, or reach
    /// too far back.
    others: Vec<RareMove>,
    /// The largest distance in `far` and `near`.
    reach: usize,
}

impl Guesser {
    /// For the runs from `len` on. `rare_runs` has the length and the value of each before them.
    pub(super) fn new(
        rules: &Rules,
        colouring: Colouring,
        rare_runs: &[(usize, u16)],
        len: usize,
    ) -> Self {
        let shortening = rules.flips().iter().filter(|flip| flip.leaves(1));
        let mut others: Vec<_> =
            shortening.map(|flip| RareMove { distance: flip.width, value: 0 }).collect();
        let (mut all, mut far, mut near) = (others.clone(), Vec::new(), Vec::new());
        for width in rules.splitting_widths() {
            for &(run, value) in rare_runs {
                let (distance, rank) = (width + run, colouring.rank(value));
                all.push(RareMove { distance, value });
                if rank >= RANKS || distance >= WINDOW.min(len) {
                    others.push(RareMove { distance, value });
                } else if distance >= LANES {
                    far.push((distance as u32, rank as u8));
                } else {
                    near.push((distance as u32, rank as u8));
                }
            }
        }
        let reach = far.iter().chain(&near).map(|step| step.0 as usize).max().unwrap_or(0);
        Self { colouring, all, far, near, others, reach }
    }

    /// Fills `guesses` with those of the runs that follow `known`. Returns how many it has made,
    /// which is fewer if one does not fit in `T`.
    pub(super) fn guess<T: StoredValue>(&self, known: &[T], guesses: &mut [T]) -> usize {
        simd::tuned(
            #[inline(always)]
            |cpu| self.guess_with(cpu, known, guesses),
        )
    }

    #[inline(always)]
    fn guess_with<T: StoredValue>(&self, cpu: Cpu, known: &[T], guesses: &mut [T]) -> usize {
        let mut ranks = self.colouring.ranks_of_runs(known, known.len() - self.reach..known.len());
        let mut far_marks = [0; LANES];
        for index in 0..guesses.len() {
            if index % LANES == 0 {
                far_marks = cpu.mark_ranks(&ranks, &self.far);
            }
            let run = known.len() + index;
            let value_of =
                |run: usize| known.get(run).unwrap_or_else(|| &guesses[run - known.len()]);
            let value_of = |run| (*value_of(run)).into();
            let mut marks = far_marks[index % LANES];
            for &(distance, rank) in &self.near {
                marks |= BITS[usize::from(ranks[ranks.len() - distance as usize] ^ rank)];
            }
            for rank in self.ranks_reached(run, value_of) {
                marks |= BITS[usize::from(rank.min(RANKS))];
            }
            let rank = match marks.trailing_ones() as u16 {
                RANKS => self.large_rank(run, value_of),
                rank => rank,
            };
            let value = self.colouring.common_value(rank, run);
            let Ok(guess) = T::try_from(value) else { return index };
            guesses[index] = guess;
            ranks.push(if rank < RANKS { rank as u8 } else { NO_RANK });
        }
        guesses.len()
    }

    /// The guess for the run that follows `known`, however large it is.
    pub(super) fn guess_one<T: StoredValue>(&self, known: &[T]) -> u16 {
        let rank = self.large_rank(known.len(), |run| known[run].into());
        self.colouring.common_value(rank, known.len())
    }

    /// The ranks of the common values that the moves in `others` lead to.
    #[inline(always)]
    fn ranks_reached(
        &self,
        run: usize,
        value_of: impl Fn(usize) -> u16,
    ) -> impl Iterator<Item = u16> {
        let possible = self.others.iter().filter(move |step| step.distance < run);
        let values = possible.map(move |step| step.value ^ value_of(run - step.distance));
        values.map(move |value| {
            if self.colouring.is_rare(value, run) { u16::MAX } else { self.colouring.rank(value) }
        })
    }

    /// The plain way to a guess, for one that is past `RANKS`.
    #[inline(never)]
    fn large_rank(&self, run: usize, value_of: impl Fn(usize) -> u16) -> u16 {
        // The guess's rank is at most the number of moves, and a value is at most twice its rank
        // plus one.
        let mut is_marked = vec![false; 2 * self.all.len() + 2];
        for step in self.all.iter().filter(|step| step.distance < run) {
            let value = step.value ^ value_of(run - step.distance);
            if let Some(is_marked) = is_marked.get_mut(usize::from(value)) {
                *is_marked = true;
            }
        }
        let is_marked =
            |&rank: &u16| is_marked[usize::from(self.colouring.common_value(rank, run))];
        (0..u16::MAX).take_while(is_marked).count() as u16
    }
}

/// The bit of each rank, and none for what is past `RANKS`.
static BITS: [u128; 256] = {
    let (mut bits, mut rank) = ([0; 256], 0);
    while rank < RANKS as usize {
        bits[rank] = 1 << rank;
        rank += 1;
    }
    bits
};
