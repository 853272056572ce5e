//! The sparse-space method: the next value from far fewer splits than a run has.
//!
//! A colouring makes most runs common and a few rare. Two common runs xor to a value of one known
//! parity, so a value of the other parity can come only from a split with a rare part, and those
//! splits are few. A value of the known parity nearly always turns up early in a scan.

use crate::error::{Error, Result, grouped};
use crate::game::Rules;
use crate::simd;

const VALUE_LIMIT: usize = 1 << 16;

/// A run's colour is the parity of its value under `mask`, flipped for odd lengths if `by_length`.
#[derive(Clone, Copy, Debug)]
struct Colouring {
    mask: u16,
    by_length: bool,
    rare: bool,
}

impl Colouring {
    fn of(self, value: u16, length: usize) -> bool {
        ((value & self.mask).count_ones() % 2 == 1) ^ (self.by_length && length % 2 == 1)
    }

    /// Whether two runs of one colour, `cells` long together, can xor to `value`.
    fn common_parts_can_give(self, value: u16, cells: usize) -> bool {
        !self.of(value, cells)
    }
}

#[derive(Debug)]
pub(super) struct Table {
    rules: Rules,
    values: Vec<u16>,
    /// Ends with the values in reverse, so that both parts of a split are read forwards.
    reversed: Vec<u16>,
    /// `None` while no colouring makes the rare runs few.
    colouring: Option<Colouring>,
    rare_runs: Vec<(u32, u16)>,
    seen: Box<[bool; VALUE_LIMIT]>,
    /// A power of two above every value, and so above every xor of two.
    value_bound: usize,
    work: u64,
}

impl Table {
    pub(super) fn new(rules: Rules) -> Self {
        let seen = Box::new([false; VALUE_LIMIT]);
        let (values, reversed, rare_runs) = (vec![0], vec![0], Vec::new());
        Self { rules, values, reversed, colouring: None, rare_runs, seen, value_bound: 1, work: 0 }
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
        if value >= VALUE_LIMIT / 2 {
            let cause = format!(
                "the values of {} outgrow 15 bits at a run of {} cells",
                self.rules,
                grouped(run)
            );
            return Err(Error::limit(cause).help("keep the runs shorter"));
        }
        self.value_bound = self.value_bound.max((value + 1).next_power_of_two());
        let value = value as u16;
        self.values.push(value);
        let from_end = self.reversed.len() - 1 - run;
        self.reversed[from_end] = value;
        if self.colouring.is_some_and(|colouring| colouring.of(value, run) == colouring.rare) {
            self.rare_runs.push((run as u32, value));
        }
        Ok(())
    }

    /// The values of the left and the right parts of the splits of `cells` into two runs.
    #[inline(always)]
    fn parts<'a>(values: &'a [u16], reversed: &'a [u16], cells: usize) -> (&'a [u16], &'a [u16]) {
        (&values[1..][..cells / 2], &reversed[reversed.len() - cells..][..cells / 2])
    }

    #[inline(always)]
    fn next_value(&mut self) -> usize {
        let Self { rules, values, reversed, colouring, rare_runs, seen, value_bound, work } = self;
        let (run, values, seen) = (values.len(), &values[..], &mut **seen);
        // Marking costs a store per split and a scan far less, but a scan finds one value only.
        let marked = *value_bound * if colouring.is_some() { 1 } else { 2 };
        seen[..*value_bound].fill(false);
        for flip in rules.flips() {
            let Some(cells) = run.checked_sub(flip.width) else { break };
            seen[usize::from(values[cells])] |= flip.fits(0, cells);
            if !flip.leaves(2) {
                continue;
            }
            let usable = rare_runs.len()
                - rare_runs.iter().rev().take_while(|rare| rare.0 as usize >= cells).count();
            for &(rare_run, value) in &rare_runs[..usable] {
                seen[usize::from(value ^ values[cells - rare_run as usize])] = true;
            }
            let (left, right) = Self::parts(values, reversed, cells);
            for (left, right) in left.iter().zip(right).take(marked) {
                seen[usize::from(left ^ right)] = true;
            }
            *work += (usable + marked + if colouring.is_some() { 0 } else { cells / 8 }) as u64;
        }
        let mut candidate = 0;
        'candidates: loop {
            candidate += first_unseen(&seen[candidate..]);
            if candidate >= *value_bound {
                return *value_bound;
            }
            for cells in rules.splitting_widths().filter_map(|width| run.checked_sub(width)) {
                let value = candidate as u16;
                let (left, right) = Self::parts(values, reversed, cells);
                let skipped = marked.min(left.len());
                if colouring.is_none_or(|colouring| colouring.common_parts_can_give(value, cells))
                    && simd::any_xor_is(&left[skipped..], &right[skipped..], value)
                {
                    candidate += 1;
                    continue 'candidates;
                }
            }
            return candidate;
        }
    }

    /// Picks the colouring with the fewest rare runs. A Walsh-Hadamard transform of the values'
    /// histogram gives the imbalance of every colouring at once.
    pub(super) fn choose_colouring(&mut self) {
        let mut imbalance = vec![0i64; 2 * self.value_bound];
        for (run, &value) in self.values.iter().enumerate().skip(1) {
            imbalance[usize::from(value) << 1 | run & 1] += 1;
        }
        for bit in 0..imbalance.len().ilog2() {
            for low in (0..imbalance.len()).filter(|index| index >> bit & 1 == 0) {
                let (a, b) = (imbalance[low], imbalance[low | 1 << bit]);
                (imbalance[low], imbalance[low | 1 << bit]) = (a + b, a - b);
            }
        }
        // The length's parity helps only if every splitting move changes it alike.
        let parities = self.rules.splitting_widths().fold(0, |seen, width| seen | 1 << (width % 2));
        let candidates = (2..imbalance.len()).filter(|index| index & 1 == 0 || parities != 0b11);
        let best = candidates.max_by_key(|&index| imbalance[index].abs());
        // A vector scan of all splits beats marking more rare ones than this.
        let most_rare = self.len() / 24;
        self.colouring = best
            .filter(|&index| {
                (self.len() - imbalance[index].unsigned_abs() as usize) / 2 <= most_rare
            })
            .map(|index| Colouring {
                mask: (index >> 1) as u16,
                by_length: index & 1 == 1,
                rare: imbalance[index] > 0,
            });
        self.rare_runs.clear();
        if let Some(colouring) = self.colouring {
            let runs = (0..).zip(self.values.iter().copied()).skip(1);
            self.rare_runs.extend(
                runs.filter(|&(run, value)| colouring.of(value, run as usize) == colouring.rare),
            );
        }
    }
}

#[inline(always)]
fn first_unseen(seen: &[bool]) -> usize {
    for (index, flags) in seen.as_chunks::<16>().0.iter().enumerate() {
        let unseen = simd::equal_bits_16(&flags.map(u8::from), 0);
        if unseen != 0 {
            return 16 * index + unseen.trailing_zeros() as usize;
        }
    }
    seen.len()
}
