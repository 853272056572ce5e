//! The distinct games that runs amount to. A position is a multiset of these atoms.

use rustc_hash::FxHashMap;

use super::forms::{AtomId, FormSum, Forms};
use crate::game::grundy::mex;
use crate::game::{Key, Rules};

/// A position as `(atom, count)`, sorted.
pub(super) type List = Vec<(AtomId, u32)>;

/// The first run with a move can only end at once, so the first atom is one forced move.
pub(super) const FORCED_MOVE: AtomId = 1;
/// A packed position and its answer share a word.
pub(super) const CODE_BITS: u32 = 56;
const MAX_PACKED_PLIES: u64 = 255;

#[derive(Debug, Default)]
pub(super) struct Atom {
    /// The length of the shortest run that is this atom.
    pub(super) run: usize,
    pub(super) options: Vec<FormSum>,
    /// The value in normal play.
    pub(super) value: u32,
    /// The longest game.
    plies: u64,
}

/// An atom as a prime. A position is the product of its atoms' primes, which names it exactly.
#[derive(Debug)]
pub(super) struct Prime {
    pub(super) prime: u64,
    /// Multiplying by `inverse` divides a multiple of `prime`, and gives more than `max_quotient`
    /// for any other number.
    pub(super) inverse: u64,
    pub(super) max_quotient: u64,
    pub(super) value: u32,
    /// The code and the normal-play value of each option.
    pub(super) options: Vec<(u64, u32)>,
    /// The largest code that play from this atom can reach.
    largest_code: u64,
}

#[derive(Debug)]
pub(super) struct Atoms {
    rules: Rules,
    of_run: Vec<[AtomId; 2]>,
    pub(super) atoms: Vec<Atom>,
    /// Entry `i` is for atom `i + 1`, as far as codes can hold the atoms.
    pub(super) primes: Vec<Prime>,
    by_options: FxHashMap<Vec<FormSum>, AtomId>,
    /// `None` once the forms have grown too large to help, or if they are not to be used.
    forms: Option<Forms>,
    /// Whether two forced moves equal none.
    pub(super) pairs_cancel: bool,
}

impl Atoms {
    pub(super) fn new(rules: Rules, uses_misere_forms: bool) -> Self {
        let mut forms = uses_misere_forms.then(Forms::new);
        let pairs_cancel = forms.as_mut().is_some_and(Forms::two_forced_moves_are_nothing);
        let by_options = FxHashMap::from_iter([(Vec::new(), 0)]);
        let atoms = vec![Atom::default()];
        Self {
            rules,
            of_run: Vec::new(),
            atoms,
            primes: Vec::new(),
            by_options,
            forms,
            pairs_cancel,
        }
    }

    pub(super) fn covers(&self, run: usize) -> bool {
        run < self.of_run.len()
    }

    /// Works out the atoms of all runs of up to `longest` cells.
    pub(super) fn cover(&mut self, longest: usize) {
        for run in self.of_run.len()..=longest {
            let mut options: Vec<_> =
                self.rules.splits(run).map(|split| self.sum(split.left, split.right)).collect();
            options.sort_unstable();
            options.dedup();
            let atoms = self.identify(run, options);
            self.of_run.push(atoms);
        }
    }

    fn sum(&self, left: usize, right: usize) -> FormSum {
        let ([a, b], [c, d]) = (self.of_run[left], self.of_run[right]);
        let mut sum = [a, b, c, d];
        sum.sort_unstable();
        if let Some(at) =
            sum.windows(2).position(|pair| self.pairs_cancel && pair == [FORCED_MOVE; 2])
        {
            sum[at..at + 2].fill(0);
        }
        sum.sort_unstable();
        sum
    }

    /// The atoms of a run with these options: known ones if it equals them, else a new one.
    fn identify(&mut self, run: usize, options: Vec<FormSum>) -> [AtomId; 2] {
        if let Some(&atom) = self.by_options.get(&options) {
            return [atom, 0];
        }
        let new = self.atoms.len() as AtomId;
        if let Some(forms) = &mut self.forms {
            match forms.identify(&options, new) {
                Some(known) if known != [new, 0] => return known,
                Some(_) => {}
                None => self.forms = None,
            }
        }
        let plies = options.iter().map(|sum| sum.iter().map(|&atom| self.atom(atom).plies).sum());
        let plies = 1 + plies.max().unwrap_or(0);
        let value = mex(options.iter().map(|sum| self.value_of(sum)));
        if plies <= MAX_PACKED_PLIES && self.primes.len() + 1 == new as usize {
            self.primes.push(self.next_prime(&options, value));
        }
        self.by_options.insert(options.clone(), new);
        self.atoms.push(Atom { run, options, value, plies });
        [new, 0]
    }

    fn next_prime(&self, options: &[FormSum], value: u32) -> Prime {
        let mut prime = self.primes.last().map_or(2, |last| last.prime + 1);
        while self.primes.iter().any(|smaller| prime.is_multiple_of(smaller.prime)) {
            prime += 1;
        }
        // Newton's iteration doubles the correct low bits. It means nothing for 2, which is shifted
        // out.
        let inverse = (0..5)
            .fold(prime, |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(prime.wrapping_mul(x))));
        let product = |sum: &FormSum, factor: fn(&Prime) -> u64| {
            let factors = sum
                .iter()
                .filter(|&&atom| atom != 0)
                .map(|&atom| factor(&self.primes[atom as usize - 1]));
            factors.fold(1, u64::saturating_mul)
        };
        Prime {
            prime,
            inverse,
            max_quotient: u64::MAX / prime,
            value,
            options: options
                .iter()
                .map(|sum| (product(sum, |atom| atom.prime), self.value_of(sum)))
                .collect(),
            largest_code: options
                .iter()
                .map(|sum| product(sum, |atom| atom.largest_code))
                .fold(prime, u64::max),
        }
    }

    /// For each atom of the runs up to `longest`, its shortest run plus `gap`. `None` if some run
    /// represents atoms that weigh more than it does.
    pub(super) fn weights(&self, longest: usize, gap: usize) -> Option<Vec<usize>> {
        let mut weights = vec![0];
        for (run, &[first, second]) in self.of_run[..=longest].iter().enumerate() {
            weights.extend((first as usize == weights.len()).then_some(run + gap));
            let is_heavy =
                |weights: &[usize]| weights[first as usize] + weights[second as usize] > run + gap;
            // A forced move that occurs at most once may as well weigh nothing.
            if is_heavy(&weights) && self.pairs_cancel {
                weights[FORCED_MOVE as usize] = 0;
            }
            if is_heavy(&weights) {
                return None;
            }
        }
        Some(weights.split_off(1))
    }

    pub(super) fn atom(&self, id: AtomId) -> &Atom {
        &self.atoms[id as usize]
    }

    pub(super) fn value_of(&self, sum: &FormSum) -> u32 {
        sum.iter().fold(0, |value, &atom| value ^ self.atom(atom).value)
    }

    pub(super) fn value_of_list(&self, list: &List) -> u32 {
        list.iter().fold(0, |value, &(atom, count)| value ^ (self.atom(atom).value * (count % 2)))
    }

    pub(super) fn list(&self, key: &Key) -> List {
        let mut list = List::new();
        for runs in key.runs() {
            self.of_run[runs.len as usize]
                .iter()
                .for_each(|&atom| self.add(&mut list, atom, runs.count));
        }
        list
    }

    pub(super) fn add(&self, list: &mut List, atom: AtomId, count: u32) {
        if atom == 0 {
            return;
        }
        let index = list.binary_search_by_key(&atom, |entry| entry.0).unwrap_or_else(|index| {
            list.insert(index, (atom, 0));
            index
        });
        list[index].1 += count;
        if self.pairs_cancel && atom == FORCED_MOVE {
            list[index].1 %= 2;
        }
        list.retain(|entry| entry.1 > 0);
    }

    /// The position after the atom at `index` has become `pieces`.
    pub(super) fn after_move(
        &self,
        position: &[(AtomId, u32)],
        index: usize,
        pieces: &[AtomId],
    ) -> List {
        let mut next = Vec::with_capacity(position.len() + pieces.len());
        next.extend_from_slice(position);
        next[index].1 -= 1;
        if next[index].1 == 0 {
            next.remove(index);
        }
        for &piece in pieces {
            self.add(&mut next, piece, 1);
        }
        next
    }

    /// The position's code, if every code and answer that can follow from it fits.
    pub(super) fn pack(&self, list: &List) -> Option<u64> {
        let (mut code, mut largest, mut plies) = (1u64, 1u64, 0);
        for &(atom, count) in list {
            let prime = self.primes.get(atom as usize - 1)?;
            largest = largest.checked_mul(prime.largest_code.checked_pow(count)?)?;
            code *= prime.prime.pow(count);
            plies += self.atom(atom).plies * u64::from(count);
        }
        (largest >> CODE_BITS == 0 && plies <= MAX_PACKED_PLIES).then_some(code)
    }
}
