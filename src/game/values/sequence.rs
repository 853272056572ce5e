//! A sequence of up to billions of values, computed on all threads.
//!
//! While rare runs keep appearing, each value is computed exactly, one by one. Once they have
//! become scarce, one thread guesses a stretch of values while the others check the stretch before
//! it. If a check fails, that run is rare, and guessing starts again from there. No value is used
//! before it is checked. Grossman used this method for the game 0.6.

use std::ops::Range;

use super::check::{Checker, WrongGuess};
use super::colouring::{Colouring, Histogram};
use super::guess::Guesser;
use super::period::Period;
use super::sparse::{ValueTable, check_value};
use super::value_vec::{StoredValue, ValueVec, with_values};
use crate::base::{Error, Result, grouped, os};
use crate::game::grundy::mex;
use crate::game::{Interrupt, Rules};

/// The longest run that is valued without a period that is quick to prove.
pub(crate) const MAX_LONG_RUN: usize = 2_000_000_000;
/// Guessing needs a table that is much longer than any move.
const FIRST_GUESS: usize = 8192;
/// A wrong guess wastes a stretch, so guessing starts only if at most one recent run in this many
/// is rare.
const RUNS_PER_RARE_RUN: usize = 512;
const SHORTEST_STRETCH: usize = 256;
const LONGEST_STRETCH: usize = 1 << 17;
/// The runs that are computed one by one between two reports to the caller.
const EXACT_STEP: usize = 256;

/// The work spent looking for a period before a run past a limit is refused: well under a second.
const PERIOD_SEARCH_WORK: u64 = 500_000_000;
/// A table grows through fixed lengths, at each of which a period is looked for.
const FIRST_STOP: usize = 256;

fn stop_after(stop: usize) -> usize {
    stop + (stop / 4).next_multiple_of(FIRST_STOP)
}

/// A callback that gets the table and its number of checked values, several times a second. An
/// error from it stops the work.
pub(crate) trait ProgressCallback: FnMut(&ValueVec, usize) -> Result<()> {}
impl<F: FnMut(&ValueVec, usize) -> Result<()>> ProgressCallback for F {}

pub(crate) struct Sequence {
    rules: Rules,
    values: ValueVec,
    period: Option<Period>,
    /// Counts the runs from length 1 to just before `counted`.
    histogram: Histogram,
    counted: usize,
    /// The colouring that guesses use, or `None` while values are computed one by one. `rare_runs`
    /// has the length and the value of each run that it makes rare.
    colouring: Option<Colouring>,
    rare_runs: Vec<(usize, u16)>,
    /// The table that computes values one by one. It is dropped once guessing takes over.
    exact: Option<ValueTable>,
    /// The length for which memory is reserved.
    planned_len: usize,
    has_quick_period: Option<bool>,
    /// Whether guesses are checked in the current thread pool.
    uses_pool: bool,
}

impl Sequence {
    /// Continues from `known` values, such as those of a checkpoint.
    pub(crate) fn new(rules: Rules, known: Option<ValueVec>) -> Self {
        Self {
            rules,
            values: known.unwrap_or(ValueVec::Narrow(vec![0])),
            period: None,
            histogram: Histogram::default(),
            counted: 1,
            colouring: None,
            rare_runs: Vec::new(),
            exact: None,
            planned_len: 0,
            has_quick_period: None,
            uses_pool: false,
        }
    }

    pub(crate) fn values(&self) -> &ValueVec {
        &self.values
    }

    /// The value of a run that the table or the period covers.
    #[inline(always)]
    pub(crate) fn of_run(&self, run: usize) -> u16 {
        let repeats = self.period.filter(|_| run >= self.values.len());
        self.values.get(repeats.map_or(run, |period| period.earliest_like(run)))
    }

    /// The value of a full ring.
    pub(crate) fn of_ring(&self, ring: usize) -> u32 {
        mex(self.rules.ring_splits(ring).map(|split| self.of_run(split.right).into()))
    }

    /// The period of runs, if those of up to `up_to` cells prove it.
    pub(crate) fn period(&self, up_to: usize) -> Option<Period> {
        self.period.filter(|period| period.last_run_needed(&self.rules) <= up_to)
    }

    /// Counts the runs of 1 to `up_to` cells.
    pub(crate) fn histogram(&self, up_to: usize) -> Histogram {
        let mut histogram = Histogram::default();
        // Two periods, since the histogram tells odd lengths from even ones.
        let (start, cycle) =
            self.period.map_or((usize::MAX, 0), |period| (period.start.max(1), 2 * period.length));
        for run in 1..start.saturating_add(cycle).min(up_to + 1) {
            let repeats = if run < start { 0 } else { (up_to - run) / cycle };
            histogram.add(self.of_run(run), run, 1 + repeats as u64);
        }
        histogram
    }

    /// Reserves memory for the runs of up to `up_to` cells, or says how much they would need.
    pub(crate) fn reserve(&mut self, up_to: usize) -> Result<()> {
        self.planned_len = up_to + 1;
        let needed = self.planned_len * self.values.bytes_per_value();
        let more = self.planned_len.saturating_sub(self.values.len());
        let fits = os::memory_limit().is_none_or(|limit| needed as u64 <= limit);
        if fits && with_values!(&mut self.values, values => values.try_reserve_exact(more).is_ok())
        {
            return Ok(());
        }
        self.planned_len = 0;
        let cause = format!(
            "the values of {} up to {} need {} MiB of memory, which is more than there is",
            self.rules,
            grouped(up_to),
            grouped(needed.div_ceil(1 << 20))
        );
        Err(Error::limit(cause).help("lower `up_to`, or use a larger machine"))
    }

    /// Refuses a run past `limit` unless a fixed amount of work proves a period. That work starts
    /// from nothing, so that no refusal depends on what was asked before.
    pub(crate) fn require_quick_period(
        &mut self,
        run: usize,
        limit: usize,
        interrupt: &Interrupt,
    ) -> Result<()> {
        if self.has_quick_period.is_none() {
            self.has_quick_period = Some(search_for_period(&self.rules, limit, interrupt)?);
        }
        if self.has_quick_period == Some(true) {
            return Ok(());
        }
        let cause = format!(
            "a run of {} cells is past the limit of {} for {}, whose values have no period that is quick to prove",
            grouped(run),
            grouped(limit),
            self.rules
        );
        Err(Error::limit(cause).help("keep the runs within the limit"))
    }

    /// Computes values up to `up_to`, or until they prove a period.
    pub(crate) fn reach(
        &mut self,
        up_to: usize,
        uses_pool: bool,
        mut watch: impl ProgressCallback,
    ) -> Result<()> {
        self.uses_pool = uses_pool;
        let mut stop = FIRST_STOP;
        loop {
            self.period = with_values!(&self.values, values => Period::prove(values, &self.rules));
            if self.period.is_some() || self.values.len() > up_to {
                return Ok(());
            }
            while stop <= self.values.len() {
                stop = stop_after(stop);
            }
            let len = stop.min(up_to + 1);
            match self.colouring_for_guesses() {
                Some(colouring) => self.guess_and_check(colouring, len, &mut watch)?,
                None => self.compute_exactly(len, &mut watch)?,
            }
        }
    }

    fn push(&mut self, value: u16) -> Result<()> {
        check_value(&self.rules, self.values.len(), value.into())?;
        let width = self.values.bytes_per_value();
        self.values.push(value);
        match self.planned_len {
            1.. if self.values.bytes_per_value() > width => self.reserve(self.planned_len - 1),
            _ => Ok(()),
        }
    }

    /// Brings the histogram and the rare runs up to date, and judges whether guessing will pay.
    fn colouring_for_guesses(&mut self) -> Option<Colouring> {
        let len = self.values.len();
        for run in std::mem::replace(&mut self.counted, len)..len {
            self.histogram.add(self.values.get(run), run, 1);
        }
        let best = self.histogram.best_colouring(&self.rules, len);
        let best = best.filter(|&(_, rare)| len >= FIRST_GUESS && rare <= len / 8);
        let colouring = best.map(|(colouring, _)| colouring);
        if std::mem::replace(&mut self.colouring, colouring) != colouring {
            let colouring = colouring?;
            let runs = (1..len).map(|run| (run, self.values.get(run)));
            self.rare_runs = runs.filter(|&(run, value)| colouring.is_rare(value, run)).collect();
        }
        let recent = self.rare_runs.iter().rev().take_while(|rare| rare.0 >= len - len / 8);
        if recent.count() > len / 8 / RUNS_PER_RARE_RUN {
            self.colouring = None;
        }
        self.colouring
    }

    fn compute_exactly(&mut self, len: usize, watch: &mut impl ProgressCallback) -> Result<()> {
        let known = (0..self.values.len()).map(|run| self.values.get(run));
        let fresh = || ValueTable::of_known(self.rules.clone(), known.collect());
        let mut table = self.exact.take().unwrap_or_else(fresh);
        while self.values.len() < len {
            table.extend_to(len.min(table.len() + EXACT_STEP))?;
            table.values()[self.values.len()..].iter().try_for_each(|&value| self.push(value))?;
            watch(&self.values, self.values.len())?;
        }
        table.choose_colouring();
        self.exact = Some(table);
        Ok(())
    }

    fn guess_and_check(
        &mut self,
        colouring: Colouring,
        len: usize,
        watch: &mut impl ProgressCallback,
    ) -> Result<()> {
        self.exact = None;
        let checker =
            with_values!(&self.values, values => Checker::new(&self.rules, colouring, values));
        while self.values.len() < len {
            let guesser = Guesser::new(&self.rules, colouring, &self.rare_runs, self.values.len());
            let Some(value) = self.guess_until_miss(&guesser, &checker, len, watch)? else { break };
            if colouring.is_rare(value, self.values.len()) {
                self.rare_runs.push((self.values.len(), value));
            }
            self.push(value)?;
        }
        Ok(())
    }

    /// Extends the table towards `len` with checked guesses. If a guess is wrong or too large for
    /// the table, it stops before that run and returns the run's true value.
    fn guess_until_miss(
        &mut self,
        guesser: &Guesser,
        checker: &Checker,
        len: usize,
        watch: &mut impl ProgressCallback,
    ) -> Result<Option<u16>> {
        // Each rare run costs time in every guess, so many of them make the stretches short.
        let longest = (LONGEST_STRETCH / (1 + self.rare_runs.len() / 128)).max(SHORTEST_STRETCH);
        let (mut checked, mut stretch) = (self.values.len(), SHORTEST_STRETCH);
        while checked < len {
            let unchecked = checked..self.values.len();
            let wanted = stretch.min(len - unchecked.end);
            let miss = with_values!(&mut self.values, values => advance(values, guesser, checker, unchecked.clone(), wanted, self.uses_pool));
            if let Some(miss) = miss {
                return Ok(Some(miss.value));
            } else if self.values.len() == checked {
                return Ok(Some(with_values!(&self.values, values => {
                    checker.true_value(values, checked, guesser.guess_one(values), 0)
                })));
            }
            (checked, stretch) = (unchecked.end, longest.min(2 * stretch));
            if let Err(error) = watch(&self.values, checked) {
                with_values!(&mut self.values, values => values.truncate(checked));
                return Err(error);
            }
        }
        Ok(None)
    }
}

fn search_for_period(rules: &Rules, limit: usize, interrupt: &Interrupt) -> Result<bool> {
    let (mut table, mut stop) = (ValueTable::new(rules.clone()), FIRST_STOP);
    while table.len() <= limit && table.work() <= PERIOD_SEARCH_WORK {
        interrupt.check()?;
        table.extend_to(stop.min(table.len() + EXACT_STEP))?;
        if table.len() == stop {
            if Period::prove(table.values(), rules).is_some() {
                return Ok(table.work() <= PERIOD_SEARCH_WORK);
            }
            table.choose_colouring();
            stop = stop_after(stop);
        }
    }
    Ok(false)
}

/// Checks the `unchecked` guesses at the end of `values`, and meanwhile adds up to `wanted` more.
/// After a miss, the table ends just before the run that was missed.
fn advance<T: StoredValue>(
    values: &mut Vec<T>,
    guesser: &Guesser,
    checker: &Checker,
    unchecked: Range<usize>,
    wanted: usize,
    uses_pool: bool,
) -> Option<WrongGuess> {
    let known_len = values.len();
    values.resize(known_len + wanted, T::default());
    let (known, guesses) = values.split_at_mut(known_len);
    let known = &*known;
    let (guessed, miss) = if uses_pool {
        rayon::join(|| guesser.guess(known, guesses), || checker.first_miss(known, unchecked, true))
    } else {
        (guesser.guess(known, guesses), checker.first_miss(known, unchecked, false))
    };
    values.truncate(miss.map_or(known_len + guessed, |miss| miss.run));
    miss
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::RunGames;

    fn sequence(code: &str, up_to: usize) -> Sequence {
        let rules = code.parse::<RunGames>().unwrap().codes()[0].clone();
        let mut sequence = Sequence::new(rules, None);
        sequence.reach(up_to, true, |_: &ValueVec, _| Ok(())).unwrap();
        sequence
    }

    /// The recurrence for one run, from all of its moves.
    fn plain_value(sequence: &Sequence, run: usize) -> u16 {
        let mut seen = [false; 4096];
        for split in sequence.rules.splits(run) {
            seen[usize::from(sequence.of_run(split.left) ^ sequence.of_run(split.right))] = true;
        }
        seen.iter().position(|&seen| !seen).unwrap() as u16
    }

    #[test]
    fn guessed_values_equal_the_plain_recurrence() {
        use rand_chacha::rand_core::{Rng, SeedableRng};
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(19);
        let random_codes = (0..24).map(|_| {
            let bits = random.next_u32();
            format!("{}.{:03o}", bits >> 9 & 4, (bits % 512).max(1))
        });
        let known_codes =
            "0.6 grundy 0.454 0.16 0.56 0.127 0.376 0.104 0.106 0.644 4.045".split(' ');
        let mut late_misses = 0;
        for code in known_codes.map(String::from).chain(random_codes) {
            let sequence = sequence(&code, 14_000);
            for run in (0..300).chain(FIRST_GUESS..=14_000).filter(|run| run % 3 == 0 || *run < 300)
            {
                assert_eq!(sequence.of_run(run), plain_value(&sequence, run), "{code}, run {run}");
            }
            let is_guessed = sequence.colouring.is_some();
            late_misses +=
                sequence.rare_runs.iter().filter(|rare| is_guessed && rare.0 > 12_000).count();
        }
        assert!(late_misses > 0, "no guess failed, so going back is not tested");
    }

    #[test]
    fn guessed_values_equal_those_computed_one_by_one() {
        for code in ["0.6", "grundy"] {
            let sequence = sequence(code, 36_000);
            let mut table = ValueTable::new(sequence.rules.clone());
            for len in (1..=36).map(|thousands| 1000 * thousands) {
                table.extend_to(len).unwrap();
                table.choose_colouring();
            }
            assert!((0..).zip(table.values()).all(|(run, &value)| sequence.of_run(run) == value));
        }
    }

    #[test]
    fn the_histogram_of_a_periodic_game_counts_every_run() {
        let sequence = sequence("0.07", 10_000);
        let histogram = sequence.histogram(10_000);
        for value in 0..16 {
            let runs = (1..=10_000).filter(|&run| sequence.of_run(run) == value);
            assert_eq!(histogram.count(value.into()), runs.count() as u64);
        }
    }
}
