//! The quotient's element for a board whose runs change move by move.

use std::sync::Arc;

use super::monoid::Quotient;

/// Elements have no inverses, so a run cannot be divided out of a product. This keeps the powers of
/// each element instead, so that a move costs the same however many runs there are.
#[derive(Debug)]
pub(crate) struct RunProduct {
    quotient: Arc<Quotient>,
    /// For each element, its first power, its second, and so on up to its number of runs.
    powers: Vec<Vec<u16>>,
    /// The elements that some run has.
    present: Vec<usize>,
    /// The runs that the quotient does not cover.
    uncovered: usize,
}

impl RunProduct {
    /// That of a board without runs.
    pub(crate) fn new(quotient: Arc<Quotient>) -> Self {
        let powers = vec![Vec::new(); quotient.order()];
        Self { quotient, powers, present: Vec::new(), uncovered: 0 }
    }

    /// The shortest run that the quotient does not cover.
    pub(crate) fn reach(&self) -> usize {
        self.quotient.reach()
    }

    pub(crate) fn clear(&mut self) {
        self.present.drain(..).for_each(|element| self.powers[element].clear());
        self.uncovered = 0;
    }

    pub(crate) fn add(&mut self, run: usize) {
        match self.quotient.of_run(run) {
            None => self.uncovered += 1,
            Some(0) => {}
            Some(element) => {
                let powers = &mut self.powers[element as usize];
                if powers.is_empty() {
                    self.present.push(element as usize);
                }
                let highest = powers.last().map_or(0, |&power| power.into());
                powers.push(self.quotient.product(highest, element) as u16);
            }
        }
    }

    /// The run must have been added.
    pub(crate) fn remove(&mut self, run: usize) {
        match self.quotient.of_run(run) {
            None => self.uncovered -= 1,
            Some(0) => {}
            Some(element) => {
                let powers = &mut self.powers[element as usize];
                powers.pop();
                if powers.is_empty() {
                    self.present.retain(|&other| other != element as usize);
                }
            }
        }
    }

    /// The value of the board, which is 0 for a loss. `None` unless the quotient covers every run.
    pub(crate) fn value(&self) -> Option<u8> {
        let powers = self.present.iter().filter_map(|&element| self.powers[element].last());
        let element =
            powers.fold(0, |product, &power| self.quotient.product(product, power.into()));
        (self.uncovered == 0).then(|| self.quotient.value(element))
    }
}
