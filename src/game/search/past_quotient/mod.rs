//! Misère outcomes of boards that have a few runs past the quotient, and are too large for the
//! search of all positions.
//!
//! A run is *long* if the quotient does not cover it. A position without long runs needs no search,
//! so a proof only has to get rid of those. Two parts work together:
//!
//! - `proof` searches positions depth first, and tries first what wins in normal play.
//! - `tables` ends most of its lines at once. A table takes the longest runs of a position as they
//!   are, and the others only as their product in the quotient. It holds what is true of every
//!   position with those runs and that product, however many short runs there are.
//!
//! Short runs with one product can differ beside a long run, so some classes stay undecided.
//! Further *levels* of tables then treat more of the runs as they treat the long ones. For the Flip
//! Game these are the runs past 28, 24 and 20 cells.
//!
//! Normal play only orders the moves. Every verdict follows from the rules of misère play.

mod budget;
mod proof;
mod short_sums;
mod tables;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::atoms::Atoms;
use super::forms::AtomId;
use crate::game::Rules;
use crate::game::quotient::Quotient;
pub(in crate::game) use proof::{Proof, Prover};
use short_sums::ShortSums;

/// No proof is tried for a longer run. The moves of all runs up to this length are held in memory.
pub(in crate::game) const MAX_RUN: usize = 500;
/// The most ways in which a position is divided into short runs and the others.
const MAX_LEVELS: usize = 4;

/// What all threads share for their proofs. It depends only on the rules and on the quotient.
pub(in crate::game) struct PastQuotient {
    rules: Rules,
    quotient: Arc<Quotient>,
    atoms: Atoms,
    /// The atoms before this one are short, and the others are long.
    first_long: AtomId,
    /// Each counts fewer atoms as short than the one before. That knows more about a position, and
    /// so can decide more, but it needs more tables.
    levels: Vec<ShortSums>,
}

impl PastQuotient {
    pub(in crate::game) fn new(rules: &Rules, quotient: Arc<Quotient>) -> Self {
        let mut atoms = Atoms::new(rules.clone(), true);
        atoms.cover(MAX_RUN);
        let first_long = atoms.atoms.partition_point(|atom| atom.run < quotient.reach()) as AtomId;
        let mut levels = Vec::new();
        let mut max_order = short_sums::MAX_ORDER;
        for first_exact in (2..=first_long).rev() {
            if levels.len() == MAX_LEVELS {
                break;
            }
            let elements = short_sums::elements_of_sums(&atoms, &quotient, first_exact);
            if elements.len() <= max_order {
                // A level with nearly as many elements would decide little more.
                max_order = elements.len() / 2;
                levels.extend(ShortSums::new(rules, &atoms, &quotient, first_exact, elements));
            }
        }
        Self { rules: rules.clone(), quotient, atoms, first_long, levels }
    }

    fn has_long_atom(&self, position: &[(AtomId, u32)]) -> bool {
        position.last().is_some_and(|&(atom, _)| atom >= self.first_long)
    }

    /// The product of some short atoms in the quotient.
    fn element_of(&self, position: &[(AtomId, u32)]) -> u64 {
        let mut product = 0;
        for &(atom, count) in position {
            let element = self.quotient.of_run(self.atoms.atom(atom).run).unwrap_or(0);
            product = self.quotient.product(product, self.quotient.power(element, count));
        }
        product
    }
}
