//! Verdicts for whole classes of positions: some *exact* runs, beside any sum of short runs that
//! has a given product in the quotient.
//!
//! A table is for one set of exact runs, and has a verdict for each product. It is found from the
//! tables that a move in an exact run leads to, and by induction on the short runs:
//!
//! - A class is lost if every move in it can be answered by a move to a lost class.
//! - A class is won if each of its positions has a move to a lost class.
//!
//! All classes are first assumed to be lost, and then those that fail the test are removed until
//! none does. Every game ends, so the rest are proved. A class that is neither stays undecided, and
//! may hold both wins and losses.

use rustc_hash::FxHashMap;

use super::PastQuotient;
use super::budget::{Budget, Stop};
use super::short_sums::{Element, ShortMove, ShortSums};
use crate::game::search::atoms::List;
use crate::game::search::forms::AtomId;

/// A verdict is two bits. So `|` over the verdicts after several moves tells whether any of them
/// may be lost, and whether any is proved to be.
const MAY_BE_LOST_BIT: u8 = 1;
const PROVED_LOST_BIT: u8 = 2;
const WON: u8 = 0;
const UNDECIDED: u8 = MAY_BE_LOST_BIT;
const LOST: u8 = MAY_BE_LOST_BIT | PROVED_LOST_BIT;

/// The tables of one level that a thread has found so far.
#[derive(Default)]
pub(super) struct TableCache {
    tables: Vec<Table>,
    by_exact_runs: FxHashMap<List, u32>,
    /// Their approximate size in memory.
    pub(super) bytes: usize,
}

struct Table {
    verdicts: Box<[u8]>,
    /// The tables that it was found from.
    sources: Box<[u32]>,
    /// The latest board that was charged for it.
    charged_to: u64,
}

/// One board's use of the tables of one level.
pub(super) struct TableUse<'a, 'b> {
    pub(super) shared: &'a PastQuotient,
    pub(super) sums: &'a ShortSums,
    pub(super) cache: &'a mut TableCache,
    /// A number that no earlier board of this thread has had.
    pub(super) board: u64,
    pub(super) budget: &'a mut Budget<'b>,
}

impl TableUse<'_, '_> {
    /// Whether the player to move wins a position, if its class is decided.
    pub(super) fn verdict(&mut self, position: &[(AtomId, u32)]) -> Result<Option<bool>, Stop> {
        let first_exact = position.partition_point(|&(atom, _)| atom < self.sums.first_exact);
        let (short, exact) = position.split_at(first_exact);
        let mut entries = self.sums.order() as u64;
        for &(atom, count) in exact {
            let tables = self.sums.descendants(self.shared.atoms.atom(atom).run);
            entries = entries.saturating_mul(tables.saturating_pow(count));
        }
        if !self.budget.can_afford(entries) {
            return Ok(None);
        }
        let (table, element) =
            (self.table(exact)?, self.sums.element(self.shared.element_of(short)));
        Ok(match self.cache.tables[table as usize].verdicts[usize::from(element)] {
            UNDECIDED => None,
            verdict => Some(verdict == WON),
        })
    }

    fn table(&mut self, exact: &[(AtomId, u32)]) -> Result<u32, Stop> {
        if let Some(&known) = self.cache.by_exact_runs.get(exact) {
            self.charge_for(known)?;
            return Ok(known);
        }
        self.budget.spend_on_table(self.sums.order())?;
        let table = if self.shared.has_long_atom(exact) {
            self.solve(exact)?
        } else {
            let verdicts = self.read_from_quotient(exact);
            Table { verdicts, sources: Box::default(), charged_to: self.board }
        };
        let TableCache { tables, by_exact_runs, bytes } = self.cache;
        *bytes += size_of::<Table>() + table.verdicts.len() + size_of_val(&*table.sources) + 128;
        let number = tables.len() as u32;
        tables.push(table);
        by_exact_runs.insert(exact.to_vec(), number);
        Ok(number)
    }

    /// A board is charged for a cached table as if it had computed it. So no refusal depends on the
    /// boards that came before.
    fn charge_for(&mut self, number: u32) -> Result<(), Stop> {
        let table = &mut self.cache.tables[number as usize];
        if std::mem::replace(&mut table.charged_to, self.board) == self.board {
            return Ok(());
        }
        self.budget.spend_on_table(self.sums.order())?;
        for index in 0..table.sources.len() {
            self.charge_for(self.cache.tables[number as usize].sources[index])?;
        }
        Ok(())
    }

    fn read_from_quotient(&self, exact: &[(AtomId, u32)]) -> Box<[u8]> {
        let (quotient, of_exact) = (&self.shared.quotient, self.shared.element_of(exact));
        let verdict =
            |&element: &u16| match quotient.value(quotient.product(of_exact, element.into())) {
                0 => LOST,
                _ => WON,
            };
        self.sums.in_quotient.iter().map(verdict).collect()
    }

    /// The table for exact runs of which at least one is long.
    fn solve(&mut self, exact: &[(AtomId, u32)]) -> Result<Table, Stop> {
        let (shared, sums) = (self.shared, self.sums);
        // Each move in an exact run leads to a table, and multiplies the element by its short
        // pieces.
        let mut moves = Vec::new();
        for (index, &(atom, _)) in exact.iter().enumerate() {
            for pieces in &shared.atoms.atom(atom).options {
                let exact_pieces =
                    &pieces[pieces.partition_point(|&piece| piece < sums.first_exact)..];
                moves.push((
                    self.table(&shared.atoms.after_move(exact, index, exact_pieces))?,
                    sums.sum(pieces),
                ));
            }
        }
        moves.sort_unstable();
        moves.dedup();

        let mut after_exact_moves = vec![WON; sums.order()];
        for &(table, pieces) in &moves {
            let verdicts = &self.cache.tables[table as usize].verdicts;
            for (joined, &next) in after_exact_moves.iter_mut().zip(sums.times(pieces)) {
                *joined |= verdicts[usize::from(next)];
            }
        }
        moves.dedup_by_key(|&mut (table, _)| table);
        let sources = moves.into_iter().map(|(table, _)| table).collect();
        let verdicts = Induction::new(sums, &after_exact_moves).run();
        Ok(Table { verdicts, sources, charged_to: self.board })
    }
}

/// The part of one table's proof that is about moves in the short runs.
struct Induction<'a> {
    sums: &'a ShortSums,
    /// For each element, whether a move in an exact run wins.
    has_exact_win: Vec<bool>,
    /// The classes that have not been removed.
    is_lost: Vec<bool>,
}

impl<'a> Induction<'a> {
    /// `after_exact_moves` joins, for each element, the verdicts after all moves in the exact runs.
    fn new(sums: &'a ShortSums, after_exact_moves: &[u8]) -> Self {
        Self {
            sums,
            has_exact_win: after_exact_moves
                .iter()
                .map(|&joined| joined & PROVED_LOST_BIT != 0)
                .collect(),
            is_lost: after_exact_moves.iter().map(|&joined| joined == WON).collect(),
        }
    }

    fn run(mut self) -> Box<[u8]> {
        let elements = 0..self.sums.order();
        loop {
            let is_won: Vec<_> = elements.clone().map(|element| self.is_won(element)).collect();
            let mut has_removed_class = false;
            for element in elements.clone() {
                if self.is_lost[element] && !self.answers_every_move(element, &is_won) {
                    self.is_lost[element] = false;
                    has_removed_class = true;
                }
            }
            if !has_removed_class {
                let verdict = |element: usize| match (self.is_lost[element], is_won[element]) {
                    (true, _) => LOST,
                    (false, true) => WON,
                    (false, false) => UNDECIDED,
                };
                return elements.map(verdict).collect();
            }
        }
    }

    fn is_won(&self, element: usize) -> bool {
        self.has_exact_win[element] || self.can_always_move_to_loss(element as Element, 0)
    }

    /// Whether every sum with the product `moved` has a move to a lost class, beside other short
    /// runs with the product `beside`.
    fn can_always_move_to_loss(&self, moved: Element, beside: Element) -> bool {
        let sets = &self.sums.least_options[usize::from(moved)];
        sets.iter().all(|options| self.includes_loss(options, beside))
    }

    fn includes_loss(&self, options: &[Element], beside: Element) -> bool {
        let products = self.sums.times(beside);
        options.iter().any(|&option| self.is_lost[usize::from(products[usize::from(option)])])
    }

    /// A move may lead to a class that is not won as a whole. Its own positions can still be, as
    /// they are known to hold the pieces that it has left.
    fn answers_every_move(&self, element: usize, is_won: &[bool]) -> bool {
        let has_answer = |&ShortMove { others, pieces }: &ShortMove| {
            let pieces = &self.sums.pieces[pieces as usize];
            self.includes_loss(&pieces.options, others)
                || self.can_always_move_to_loss(others, pieces.product)
        };
        let mut by_next_class = self.sums.moves[element].iter();
        by_next_class
            .all(|(next, moves)| is_won[usize::from(*next)] || moves.iter().all(has_answer))
    }
}
