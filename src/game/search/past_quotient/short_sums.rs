//! What is true of all sums of short runs that have one product in the quotient.
//!
//! Such sums differ in their moves. Two things are known about all of them: every move that any of
//! them has, and the least sets of products that each of them can move to. The second is the
//! minimal part of the transition algebra of Plambeck and Siegel (2008).

use std::collections::{BTreeMap, VecDeque};

use super::MAX_RUN;
use crate::game::Rules;
use crate::game::quotient::Quotient;
use crate::game::rules::count_multisets;
use crate::game::search::atoms::Atoms;
use crate::game::search::forms::AtomId;

/// A larger level would take too long for each table.
pub(super) const MAX_ORDER: usize = 2048;
/// A level is left out if it has more least sets than this for each element. The Flip Game has
/// four.
const MAX_SETS_PER_ELEMENT: usize = 32;

/// The number of an element within one level. The empty sum has 0.
pub(super) type Element = u16;
/// It is sorted, and holds nothing twice.
type ElementSet = Vec<Element>;

/// The sums of the atoms before `first_exact`.
pub(super) struct ShortSums {
    pub(super) first_exact: AtomId,
    /// Each element as the quotient numbers it, and the reverse.
    pub(super) in_quotient: Vec<u16>,
    of_quotient: Vec<Element>,
    products: Vec<Element>,
    of_atom: Vec<Element>,
    /// For each element: every sum with that product can move to all elements of one of these sets.
    pub(super) least_options: Vec<Vec<ElementSet>>,
    /// For each element, all moves of the sums with that product, by the element that they lead to.
    pub(super) moves: Vec<Vec<(Element, Vec<ShortMove>)>>,
    pub(super) pieces: Vec<Pieces>,
    /// For each run length, a bound on the sets of exact runs that play can leave of it.
    descendants: Vec<u64>,
}

/// A move in one run of a sum.
#[derive(Clone, Copy)]
pub(super) struct ShortMove {
    /// The product of the other runs.
    pub(super) others: Element,
    /// What it leaves of its run, as an index into `ShortSums::pieces`.
    pub(super) pieces: u32,
}

#[derive(PartialEq)]
pub(super) struct Pieces {
    pub(super) product: Element,
    /// The products of the pieces after each move in one of them.
    pub(super) options: ElementSet,
}

/// The quotient's elements for the sums of the atoms before `first_exact`, the identity first.
pub(super) fn elements_of_sums(
    atoms: &Atoms,
    quotient: &Quotient,
    first_exact: AtomId,
) -> Vec<u16> {
    let (mut elements, mut is_listed) = (vec![0], vec![false; quotient.order()]);
    is_listed[0] = true;
    for atom in 1..first_exact {
        let factor = quotient.of_run(atoms.atom(atom).run).unwrap_or(0);
        let mut index = 0;
        while let Some(&element) = elements.get(index) {
            let product = quotient.product(u64::from(element), factor);
            if !std::mem::replace(&mut is_listed[product as usize], true) {
                elements.push(product as u16);
            }
            index += 1;
        }
    }
    elements
}

fn sorted(elements: impl Iterator<Item = Element>) -> ElementSet {
    let mut set: ElementSet = elements.collect();
    set.sort_unstable();
    set.dedup();
    set
}

fn is_subset(part: &[Element], whole: &[Element]) -> bool {
    part.len() <= whole.len() && part.iter().all(|element| whole.binary_search(element).is_ok())
}

impl ShortSums {
    /// `in_quotient` is what `elements_of_sums` gives. `None` if the sums differ too much.
    pub(super) fn new(
        rules: &Rules,
        atoms: &Atoms,
        quotient: &Quotient,
        first_exact: AtomId,
        in_quotient: Vec<u16>,
    ) -> Option<Self> {
        let mut of_quotient = vec![0; quotient.order()];
        for (element, &known_as) in (0..).zip(&in_quotient) {
            of_quotient[usize::from(known_as)] = element;
        }
        let mut products = Vec::with_capacity(in_quotient.len().pow(2));
        for &one in &in_quotient {
            let product = |&other: &u16| quotient.product(one.into(), other.into()) as usize;
            products.extend(in_quotient.iter().map(|other| of_quotient[product(other)]));
        }
        let element_of = |atom| quotient.of_run(atoms.atom(atom).run).unwrap_or(0) as usize;
        let shortest_exact_run = atoms.atom(first_exact - 1).run + 1;
        let mut sums = Self {
            first_exact,
            of_atom: (0..first_exact).map(|atom| of_quotient[element_of(atom)]).collect(),
            in_quotient,
            of_quotient,
            products,
            least_options: Vec::new(),
            moves: Vec::new(),
            pieces: Vec::new(),
            descendants: count_descendants(rules, shortest_exact_run),
        };
        let options_of = |atom| sorted(atoms.atom(atom).options.iter().map(|sum| sums.sum(sum)));
        let options: Vec<_> = (0..first_exact).map(options_of).collect();
        sums.least_options = sums.find_least_options(&options)?;
        sums.list_moves(atoms, &options);
        Some(sums)
    }

    pub(super) fn order(&self) -> usize {
        self.in_quotient.len()
    }

    pub(super) fn element(&self, in_quotient: u64) -> Element {
        self.of_quotient[in_quotient as usize]
    }

    /// The products of an element with each element.
    #[inline]
    pub(super) fn times(&self, element: Element) -> &[Element] {
        &self.products[usize::from(element) * self.order()..][..self.order()]
    }

    fn product(&self, one: Element, other: Element) -> Element {
        self.times(one)[usize::from(other)]
    }

    /// The product of the short atoms among these.
    pub(super) fn sum(&self, atoms: &[AtomId]) -> Element {
        let elements = atoms.iter().filter_map(|&atom| self.of_atom.get(atom as usize));
        elements.fold(0, |product, &element| self.product(product, element))
    }

    /// A bound on the tables that a table with such a run needs.
    pub(super) fn descendants(&self, run: usize) -> u64 {
        self.descendants[run]
    }

    /// Builds up all sums, one atom at a time. A sum whose options include those of another with
    /// the same product still has more once an atom is added to both, so it can be forgotten.
    fn find_least_options(&self, of_atoms: &[ElementSet]) -> Option<Vec<Vec<ElementSet>>> {
        let mut least = vec![Vec::new(); self.order()];
        least[0].push(ElementSet::new());
        let mut unextended = VecDeque::from([(0, ElementSet::new())]);
        let mut sets_left = MAX_SETS_PER_ELEMENT * self.order();
        while let Some((sum, options)) = unextended.pop_front() {
            if !least[usize::from(sum)].contains(&options) {
                continue;
            }
            sets_left = sets_left.checked_sub(1)?;
            for (&atom, of_atom) in self.of_atom.iter().zip(of_atoms).skip(1) {
                let moved_in_sum = options.iter().map(|&option| self.product(atom, option));
                let moved_in_atom = of_atom.iter().map(|&option| self.product(sum, option));
                let (larger, options) =
                    (self.product(sum, atom), sorted(moved_in_sum.chain(moved_in_atom)));
                let known = &mut least[usize::from(larger)];
                if !known.iter().any(|known| is_subset(known, &options)) {
                    known.retain(|known| !is_subset(&options, known));
                    known.push(options.clone());
                    unextended.push_back((larger, options));
                }
            }
        }
        Some(least)
    }

    fn list_moves(&mut self, atoms: &Atoms, of_atoms: &[ElementSet]) {
        let mut moves = vec![BTreeMap::<Element, Vec<ShortMove>>::new(); self.order()];
        for atom in 1..self.first_exact {
            let first = self.pieces.len();
            for option in &atoms.atom(atom).options {
                let pieces = self.pieces_of(option, of_atoms);
                if !self.pieces[first..].contains(&pieces) {
                    self.pieces.push(pieces);
                }
            }
            for others in 0..self.order() as Element {
                let before = self.product(others, self.of_atom[atom as usize]);
                for (pieces, index) in self.pieces[first..].iter().zip(first as u32..) {
                    let after = self.product(others, pieces.product);
                    moves[usize::from(before)]
                        .entry(after)
                        .or_default()
                        .push(ShortMove { others, pieces: index });
                }
            }
        }
        self.moves = moves.into_iter().map(Vec::from_iter).collect();
    }

    fn pieces_of(&self, atoms: &[AtomId], of_atoms: &[ElementSet]) -> Pieces {
        let mut options = Vec::new();
        for (index, &atom) in atoms.iter().enumerate() {
            let others = self.product(self.sum(&atoms[..index]), self.sum(&atoms[index + 1..]));
            options
                .extend(of_atoms[atom as usize].iter().map(|&option| self.product(others, option)));
        }
        Pieces { product: self.sum(atoms), options: sorted(options.into_iter()) }
    }
}

/// Counts by weight, as the bound of the whole search does: a run weighs its cells and those of the
/// narrowest move that splits, so no move adds weight.
fn count_descendants(rules: &Rules, shortest_run: usize) -> Vec<u64> {
    let gap = rules.splitting_widths().next().unwrap_or(1);
    let weights = (shortest_run..=MAX_RUN).map(|run| run + gap);
    count_multisets(MAX_RUN + gap, weights).split_off(gap)
}
