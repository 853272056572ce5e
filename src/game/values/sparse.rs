//! The sparse-space method: the next value from far fewer splits than a run has.
//!
//! A colouring makes most runs common and a few rare. Two common runs xor to a value of one known
//! parity, so a value of the other parity can come only from a split with a rare part, and those
//! splits are few. A value of the known parity nearly always appears early in a scan.

use super::colouring::{Colouring, Histogram};
use crate::base::{Error, Result, grouped, simd};
use crate::game::Rules;

const VALUE_LIMIT: usize = 1 << 16;
const GROUP: usize = 16;
/// About how many splits a vector scan passes in the time that marking one takes.
const SCANS_PER_MARK: usize = 8;
/// The number of scans for each run that `marked` is tuned towards. Marking more splits leaves
/// fewer values to scan for.
const SCANS_PER_RUN: usize = 5;

/// Refuses a value whose xor with another could leave 16 bits.
pub(super) fn check_value(rules: &Rules, run: usize, value: usize) -> Result<()> {
    if value < VALUE_LIMIT / 2 {
        return Ok(());
    }
    let cause = format!("the values of {rules} outgrow 15 bits at a run of {} cells", grouped(run));
    Err(Error::limit(cause).help("keep the runs shorter"))
}

#[derive(Debug)]
pub(super) struct ValueTable {
    rules: Rules,
    values: Vec<u16>,
    /// The values in reverse order, at the end of this vector, so that both parts of a split are
    /// read forwards.
    reversed: Vec<u16>,
    /// `None` while no colouring makes the rare runs few.
    colouring: Option<Colouring>,
    rare_runs: Vec<(u32, u16)>,
    seen: Box<[bool; VALUE_LIMIT]>,
    /// A power of two above every value, and so above every xor of two.
    value_bound: usize,
    /// How many of the first splits are marked and not scanned. A scan finds one value only.
    marked: usize,
    work: u64,
}

impl ValueTable {
    pub(super) fn new(rules: Rules) -> Self {
        let seen = Box::new([false; VALUE_LIMIT]);
        let (values, reversed, rare_runs) = (vec![0], vec![0], Vec::new());
        Self {
            rules,
            values,
            reversed,
            colouring: None,
            rare_runs,
            seen,
            value_bound: 1,
            marked: 0,
            work: 0,
        }
    }

    /// Continues from `values`, which begin with that of length 0.
    pub(super) fn of_known(rules: Rules, values: Vec<u16>) -> Self {
        let largest = values.iter().copied().max().unwrap_or(0);
        let value_bound = (usize::from(largest) + 1).next_power_of_two();
        let mut table = Self { values, reversed: Vec::new(), value_bound, ..Self::new(rules) };
        table.choose_colouring();
        table
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    pub(super) fn values(&self) -> &[u16] {
        &self.values
    }

    /// A measure of the time spent so far that is the same on every machine.
    pub(super) fn work(&self) -> u64 {
        self.work
    }

    pub(super) fn extend_to(&mut self, len: usize) -> Result<()> {
        if self.reversed.len() < len {
            self.reversed = vec![0; 2 * len - self.len()];
            self.reversed.extend(self.values.iter().rev());
        }
        simd::tuned(
            #[inline(always)]
            |_| {
                for run in self.len()..len {
                    let value = self.next_value();
                    self.push(run, value)?;
                }
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn push(&mut self, run: usize, value: usize) -> Result<()> {
        check_value(&self.rules, run, value)?;
        self.value_bound = self.value_bound.max((value + 1).next_power_of_two());
        let value = value as u16;
        self.values.push(value);
        let from_end = self.reversed.len() - 1 - run;
        self.reversed[from_end] = value;
        if self.colouring.is_some_and(|colouring| colouring.is_rare(value, run)) {
            self.rare_runs.push((run as u32, value));
        }
        Ok(())
    }

    /// The values of the left and the right parts of the splits of `cells` into two runs.
    #[inline(always)]
    fn parts<'a>(
        rules: &Rules,
        values: &'a [u16],
        reversed: &'a [u16],
        cells: usize,
    ) -> (&'a [u16], &'a [u16]) {
        let splits = rules.longest_left_part(cells);
        (&values[1..][..splits], &reversed[reversed.len() - cells..][..splits])
    }

    #[inline(always)]
    fn next_value(&mut self) -> usize {
        self.mark_options();
        let (value, scans) = self.scan_for_mex();
        let step = self.marked / 64 + 1;
        self.marked = if scans > SCANS_PER_RUN {
            self.marked + step
        } else {
            self.marked.saturating_sub(step)
        };
        value
    }

    /// Marks the values of the moves that do not split, that leave a rare run, or that come first.
    #[inline(always)]
    fn mark_options(&mut self) {
        let Self { rules, values, reversed, rare_runs, seen, marked, work, .. } = self;
        seen[..self.value_bound].fill(false);
        for flip in rules.flips() {
            let Some(cells) = values.len().checked_sub(flip.width) else { break };
            if flip.fits(0, cells) {
                seen[usize::from(values[cells])] = true;
            }
            if !flip.leaves(2) {
                continue;
            }
            let too_long =
                rare_runs.iter().rev().take_while(|rare| rare.0 as usize >= cells).count();
            let (rare_runs, others) =
                (&rare_runs[..rare_runs.len() - too_long], &reversed[reversed.len() - 1 - cells..]);
            mark(
                seen,
                rare_runs,
                #[inline(always)]
                |&(run, value)| value ^ others[run as usize],
            );
            if rules.needs_unequal_parts() && cells % 2 == 0 {
                // A rare run beside itself is no move here. Any other way to 0 is found by the
                // scan.
                seen[0] = false;
            }
            let (left, right) = Self::parts(rules, values, reversed, cells);
            let left = &left[..left.len().min(*marked)];
            mark_xors(seen, left, right);
            *work += (rare_runs.len() + left.len()) as u64;
        }
    }

    /// The first value that is neither marked nor found among the other splits, and the scans made.
    #[inline(always)]
    fn scan_for_mex(&mut self) -> (usize, usize) {
        let Self { rules, values, reversed, colouring, seen, marked, work, .. } = self;
        let (mut candidate, mut scans) = (0, 0);
        'candidates: loop {
            candidate += first_unseen(&seen[candidate..]);
            if candidate >= self.value_bound {
                return (self.value_bound, scans);
            }
            for cells in
                rules.splitting_widths().filter_map(|width| values.len().checked_sub(width))
            {
                let (left, right) = Self::parts(rules, values, reversed, cells);
                if *marked >= left.len()
                    || colouring.is_some_and(|colouring| {
                        !colouring.common_parts_can_give(candidate as u16, cells)
                    })
                {
                    continue;
                }
                let (is_found, scanned) =
                    simd::scan_for_xor(&left[*marked..], &right[*marked..], candidate as u16);
                (scans, *work) = (scans + 1, *work + (scanned / SCANS_PER_MARK) as u64);
                if is_found {
                    candidate += 1;
                    continue 'candidates;
                }
            }
            return (candidate, scans);
        }
    }

    /// Picks the colouring with the fewest rare runs, if they are few enough.
    pub(super) fn choose_colouring(&mut self) {
        let mut histogram = Histogram::default();
        for (run, &value) in self.values.iter().enumerate().skip(1) {
            histogram.add(value, run, 1);
        }
        // A vector scan of all splits beats marking more rare ones than this.
        let most_rare = self.len() / 24;
        let best = histogram.best_colouring(&self.rules, self.len());
        self.colouring = best.filter(|&(_, rare)| rare <= most_rare).map(|(best, _)| best);
        self.rare_runs.clear();
        if let Some(colouring) = self.colouring {
            let runs = (0..).zip(self.values.iter().copied()).skip(1);
            self.rare_runs
                .extend(runs.filter(|&(run, value)| colouring.is_rare(value, run as usize)));
        }
    }
}

/// Marks the values that are packed four to a word.
///
/// All of a group is loaded before its first store, which on some machines no load may overtake.
#[inline(always)]
fn mark_packed(seen: &mut [bool; VALUE_LIMIT], values: &[u16; GROUP]) {
    let words: [u64; GROUP / 4] = std::array::from_fn(|word| {
        (0..4).fold(0, |packed, lane| packed | u64::from(values[4 * word + lane]) << (16 * lane))
    });
    for word in simd::in_registers(words) {
        for lane in 0..4 {
            seen[usize::from((word >> (16 * lane)) as u16)] = true;
        }
    }
}

#[inline(always)]
fn mark<T>(seen: &mut [bool; VALUE_LIMIT], items: &[T], value: impl Fn(&T) -> u16) {
    let (groups, rest) = items.as_chunks::<GROUP>();
    for group in groups {
        mark_packed(seen, &std::array::from_fn(|index| value(&group[index])));
    }
    for item in rest {
        seen[usize::from(value(item))] = true;
    }
}

#[inline(always)]
fn mark_xors(seen: &mut [bool; VALUE_LIMIT], left: &[u16], right: &[u16]) {
    let ((left_groups, left_rest), (right_groups, _)) =
        (left.as_chunks::<GROUP>(), right.as_chunks::<GROUP>());
    for (left, right) in left_groups.iter().zip(right_groups) {
        for index in 0..GROUP {
            seen[usize::from(left[index] ^ right[index])] = true;
        }
    }
    for (left, right) in left_rest.iter().zip(&right[GROUP * left_groups.len()..]) {
        seen[usize::from(left ^ right)] = true;
    }
}

#[inline(always)]
fn first_unseen(seen: &[bool]) -> usize {
    for (index, flags) in seen.as_chunks::<16>().0.iter().enumerate() {
        let unseen = simd::find_16(&flags.map(u8::from), [0], 0);
        if unseen != 0 {
            return 16 * index + unseen.trailing_zeros() as usize;
        }
    }
    seen.len()
}
