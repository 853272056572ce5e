//! A finite commutative monoid with an element for each run and a value for each element.

use crate::game::Rules;
use crate::game::grundy::mex;
use crate::game::values::Period;

/// Element 0 is the identity, which is the board without moves.
#[derive(Clone, Debug)]
pub(crate) struct Quotient {
    /// Whether values are misère Grundy values, not just 0 for a loss and 1 for a win.
    pub(super) of_values: bool,
    pub(super) values: Vec<u8>,
    pub(super) products: Vec<u16>,
    pub(super) by_run: Vec<u16>,
    pub(crate) period: Option<Period>,
}

impl Quotient {
    /// The quotient that covers only the empty run.
    pub(super) fn trivial(of_values: bool) -> Self {
        Self { of_values, values: vec![1], products: vec![0], by_run: vec![0], period: None }
    }

    pub(crate) fn order(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn losing_elements(&self) -> usize {
        self.values.iter().filter(|&&value| value == 0).count()
    }

    /// The shortest run that the quotient does not cover.
    pub(crate) fn reach(&self) -> usize {
        if self.period.is_some() { usize::MAX } else { self.by_run.len() }
    }

    #[inline]
    pub(crate) fn of_run(&self, run: usize) -> Option<u64> {
        let repeated = || self.period.map(|period| &self.by_run[period.earliest_like(run)]);
        self.by_run.get(run).or_else(repeated).map(|&element| element.into())
    }

    #[inline(always)]
    pub(crate) fn product(&self, a: u64, b: u64) -> u64 {
        self.products[a as usize * self.order() + b as usize].into()
    }

    pub(crate) fn power(&self, element: u64, exponent: u32) -> u64 {
        match exponent {
            0 => 0,
            1 => element,
            _ => {
                let even = self.power(self.product(element, element), exponent / 2);
                if exponent % 2 == 1 { self.product(even, element) } else { even }
            }
        }
    }

    /// One row of the multiplication table.
    pub(super) fn row(&self, element: u16) -> &[u16] {
        &self.products[usize::from(element) * self.order()..][..self.order()]
    }

    #[inline(always)]
    pub(crate) fn value(&self, element: u64) -> u8 {
        self.values[element as usize]
    }

    /// The value of a position whose moves lead to these values.
    pub(super) fn value_from(&self, next: impl Iterator<Item = u8> + Clone) -> u8 {
        let value = if next.clone().next().is_none() { 1 } else { mex(next.map(u32::from)) };
        value.min(if self.of_values { u8::MAX.into() } else { 1 }) as u8
    }

    pub(crate) fn of_ring(&self, rules: &Rules, ring: usize) -> u8 {
        let value = |run| self.value(self.of_run(run).unwrap_or(0));
        self.value_from(rules.ring_splits(ring).map(|split| value(split.right)))
    }

    /// The value of a board that is all `+`.
    pub(crate) fn of_lone(&self, rules: &Rules, cells: usize, circular: bool) -> u8 {
        if circular {
            self.of_ring(rules, cells)
        } else {
            self.value(self.of_run(cells).unwrap_or(0))
        }
    }

    /// The distinct elements that the moves in a run leave.
    pub(super) fn options(&self, rules: &Rules, run: usize) -> Vec<u16> {
        let splits = rules.splits(run);
        let mut options: Vec<_> = splits
            .map(|split| self.row(self.by_run[split.left])[usize::from(self.by_run[split.right])])
            .collect();
        options.sort_unstable();
        options.dedup();
        options
    }

    /// For each element among some runs, the product of all runs but one of that element.
    ///
    /// Elements have no inverses, so this is the product of the runs before it and after it.
    pub(crate) fn cofactors(&self, runs: impl Iterator<Item = usize>, cofactors: &mut Vec<u64>) {
        let elements: Vec<_> = runs.filter_map(|run| self.of_run(run)).collect();
        let (mut before, mut after) = (vec![0], 0);
        elements
            .iter()
            .for_each(|&element| before.push(self.product(before[before.len() - 1], element)));
        cofactors.resize(self.order(), 0);
        for (&element, &before) in elements.iter().zip(&before).rev() {
            cofactors[element as usize] = self.product(before, after);
            after = self.product(after, element);
        }
    }

    /// The value once a run has become two parts.
    pub(crate) fn value_after(&self, cofactors: &[u64], run: usize, parts: [usize; 2]) -> u32 {
        let [run, left, right] = [run, parts[0], parts[1]].map(|run| self.of_run(run).unwrap_or(0));
        self.value(self.product(cofactors[run as usize], self.product(left, right))).into()
    }
}
