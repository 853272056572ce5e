//! Two ways to hold a position during a search: packed in a word, and the plain list for any size.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::atoms::{Atoms, List};
use super::table::AnswerTable;
use crate::base::lock;

pub(super) struct Child<P> {
    pub(super) position: P,
    /// The value in normal play.
    pub(super) value: u32,
}

pub(super) trait Space {
    type Position;

    /// Appends the next positions. With `only_winning_moves`, a position that is won in normal play
    /// gives only those that are lost.
    fn expand(
        &self,
        position: &Self::Position,
        only_winning_moves: bool,
        children: &mut Vec<Child<Self::Position>>,
    );
    fn look_up(&self, position: &Self::Position) -> Option<u32>;
    fn store(&self, position: Self::Position, answer: u32);
}

/// A position is the product of its atoms' primes.
pub(super) struct Packed<'a> {
    pub(super) atoms: &'a Atoms,
    pub(super) table: &'a AnswerTable,
}

impl Space for Packed<'_> {
    type Position = u64;

    #[inline]
    fn expand(&self, &code: &u64, only_winning_moves: bool, children: &mut Vec<Child<u64>>) {
        // Each distinct atom of a position, with the code of the position without it. A `u64` has
        // at most 15 distinct prime factors.
        let (mut present, mut count) = ([(0, 0); 16], 0);
        let twos = code.trailing_zeros();
        let (mut unfactored, mut total) = (code >> twos, 0);
        if twos > 0 {
            (present[0], count) = ((0, code / 2), 1);
            total = self.atoms.primes[0].value * (twos % 2);
        }
        for (index, atom) in self.atoms.primes.iter().enumerate().skip(1) {
            if unfactored == 1 {
                break;
            }
            if unfactored.wrapping_mul(atom.inverse) <= atom.max_quotient {
                present[count] = (index, code.wrapping_mul(atom.inverse));
                count += 1;
                while unfactored.wrapping_mul(atom.inverse) <= atom.max_quotient {
                    unfactored = unfactored.wrapping_mul(atom.inverse);
                    total ^= atom.value;
                }
            }
        }
        let keeps_all = !only_winning_moves || total == 0;
        for &(index, rest) in &present[..count] {
            let atom = &self.atoms.primes[index];
            for &(option, value) in &atom.options {
                let value = total ^ atom.value ^ value;
                if keeps_all || value == 0 {
                    let product = rest * option;
                    let cancels = self.atoms.pairs_cancel && product % 4 == 0;
                    let position = if cancels { product / 4 } else { product };
                    self.table.prefetch(position);
                    children.push(Child { position, value });
                }
            }
        }
    }

    #[inline]
    fn look_up(&self, &code: &u64) -> Option<u32> {
        self.table.get(code)
    }

    #[inline]
    fn store(&self, code: u64, answer: u32) {
        self.table.insert(code, answer);
    }
}

#[derive(Debug, Default)]
pub(super) struct ListedTable {
    answers: FxHashMap<List, u32>,
    bytes: usize,
}

/// A position is the list of its atoms.
pub(super) struct Listed<'a> {
    pub(super) atoms: &'a Atoms,
    pub(super) table: &'a Mutex<ListedTable>,
}

impl Space for Listed<'_> {
    type Position = List;

    fn expand(&self, list: &List, only_winning_moves: bool, children: &mut Vec<Child<List>>) {
        let atoms = self.atoms;
        let total = atoms.value_of_list(list);
        for (index, &(atom, _)) in list.iter().enumerate() {
            for option in &atoms.atom(atom).options {
                let value = total ^ atoms.atom(atom).value ^ atoms.value_of(option);
                if !only_winning_moves || total == 0 || value == 0 {
                    let position = atoms.after_move(list, index, option);
                    children.push(Child { position, value });
                }
            }
        }
    }

    fn look_up(&self, list: &List) -> Option<u32> {
        lock(self.table).answers.get(list).copied()
    }

    fn store(&self, list: List, answer: u32) {
        const ENTRY_OVERHEAD: usize = 80;
        let mut table = lock(self.table);
        if table.bytes > AnswerTable::MAX_BYTES {
            *table = ListedTable::default();
        }
        table.bytes += ENTRY_OVERHEAD + 8 * list.capacity();
        table.answers.insert(list, answer);
    }
}
