//! The one search, over sorted runs, for whatever has no formula.
//!
//! Threads work side by side on one table. An answer is a fact about its position, so it does not
//! matter who finds it.

mod atoms;
mod bound;
mod forms;
mod spaces;
mod table;
mod walk;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{Interrupt, Key, Variant};
use crate::base::Result;
use atoms::Atoms;
pub(super) use bound::Bound;
use spaces::{Listed, ListedTable, Packed};
use table::AnswerTable;
pub(super) use walk::SearchGoal;
use walk::{Goal, Walk, uses_forms};

/// The answers that a walk stores between two pauses, in which the table may grow.
const STINT: usize = 1024;

/// Answers one question under one set of rules, and keeps what it has found.
#[derive(Debug)]
pub(super) struct Search {
    goal: Goal,
    tables: RwLock<Tables>,
    threads: usize,
    walking: AtomicUsize,
    /// Started when a walk first needs help. `None` if the threads could not be started.
    helpers: OnceLock<Option<ThreadPool>>,
}

#[derive(Debug)]
struct Tables {
    atoms: Atoms,
    packed: AnswerTable,
    listed: Mutex<ListedTable>,
}

impl Search {
    /// Without `uses_theory` nothing is xored, and runs merge only if they have the same moves.
    pub(super) fn new(
        variant: &Variant,
        question: SearchGoal,
        uses_theory: bool,
        threads: usize,
    ) -> Self {
        let tables = Tables {
            atoms: Atoms::new(variant.rules.clone(), uses_forms(variant, question, uses_theory)),
            packed: AnswerTable::new(AnswerTable::MAX_BYTES),
            listed: Mutex::default(),
        };
        let goal = Goal { question, misere: variant.misere, uses_values: uses_theory };
        Self { goal, tables: tables.into(), threads, walking: 0.into(), helpers: OnceLock::new() }
    }

    fn read(&self) -> RwLockReadGuard<'_, Tables> {
        self.tables.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Tables> {
        self.tables.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The answer for each key, of which none is a ring.
    pub(super) fn answers(&self, keys: &[&Key], interrupt: &Interrupt) -> Result<Vec<u32>> {
        let longest = keys.iter().map(|key| key.longest()).max().unwrap_or(0);
        if !self.read().atoms.covers(longest) {
            self.write().atoms.cover(longest);
        }
        let (mut codes, mut lists, tables) = (Vec::new(), Vec::new(), self.read());
        let sort = |key: &&Key| {
            let list = tables.atoms.list(key);
            let code = tables.atoms.pack(&list);
            codes.extend(code);
            lists.extend(code.is_none().then_some(list));
            code.is_some()
        };
        let are_packed: Vec<_> = keys.iter().map(sort).collect();
        drop(tables);
        let mut packed = self
            .solve(&codes, self.threads, interrupt, |walk| self.advance_packed(walk))?
            .into_iter();
        // The table of unpacked positions is behind a lock, so more threads would only contend for
        // it.
        let mut listed =
            self.solve(&lists, 0, interrupt, |walk| self.advance_listed(walk))?.into_iter();
        let answer = |is_packed| if is_packed { packed.next() } else { listed.next() };
        Ok(are_packed.into_iter().filter_map(answer).collect())
    }

    fn advance_packed(&self, walk: &mut Walk<u64>) {
        let tables = self.read();
        let stored = walk.advance(&Packed { atoms: &tables.atoms, table: &tables.packed }, STINT);
        if tables.packed.is_crowded_after(stored) {
            drop(tables);
            self.write().packed.grow();
        }
    }

    fn advance_listed(&self, walk: &mut Walk<atoms::List>) {
        let tables = self.read();
        walk.advance(&Listed { atoms: &tables.atoms, table: &tables.listed }, STINT);
    }

    /// A search that takes a while is joined by idle threads, up to `threads` in all.
    fn solve<P: Clone + Send + Sync>(
        &self,
        roots: &[P],
        threads: usize,
        interrupt: &Interrupt,
        advance: impl Fn(&mut Walk<P>) + Sync,
    ) -> Result<Vec<u32>> {
        let is_over = AtomicBool::new(false);
        let help = |order: usize| {
            let (later, earlier) = roots.split_at(roots.len() * (order - 1) / threads);
            let mut walk = Walk::new(self.goal, order, later.iter().chain(earlier).rev().cloned());
            while !walk.is_done() && !is_over.load(Relaxed) && self.walking.load(Relaxed) <= threads
            {
                advance(&mut walk);
            }
            self.walking.fetch_sub(1, Relaxed);
        };
        let mut walk =
            Walk::new(self.goal, self.walking.fetch_add(1, Relaxed), roots.iter().cloned());
        advance(&mut walk);
        let needs_help = threads > 1 && !walk.is_done();
        let mut finish = |start_helper: Option<&dyn Fn(usize)>| {
            let mut ended = Ok(());
            while ended.is_ok() && !walk.is_done() {
                let join = |walking| (walking < threads).then_some(walking + 1);
                if let Some(start_helper) = start_helper
                    && let Ok(order) = self.walking.fetch_update(Relaxed, Relaxed, join)
                {
                    start_helper(order);
                }
                advance(&mut walk);
                ended = interrupt.check();
            }
            is_over.store(true, Relaxed);
            ended
        };
        // The pool is the search's own, because rayon's global one would hang in a forked child.
        let start_pool = || ThreadPoolBuilder::new().num_threads(self.threads - 1).build().ok();
        let ended = match needs_help.then(|| self.helpers.get_or_init(start_pool)) {
            Some(Some(pool)) => pool
                .in_place_scope(|scope| finish(Some(&|order| scope.spawn(move |_| help(order))))),
            _ => finish(None),
        };
        self.walking.fetch_sub(1, Relaxed);
        ended.map(|()| walk.answers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reductions_pruning_packing_helpers_and_eviction_change_no_answer() {
        let never = Interrupt::default();
        let pairs = (0..=24).flat_map(|run| [[run, 0], [run / 2, 24 - run]]);
        let keys: Vec<_> = pairs.map(Key::of_runs).collect();
        let keys: Vec<_> = keys.iter().collect();
        for code in ["0.07", "0.77", "0.137", "0.6", "0.15", "0.007", "0.33", "0.52"] {
            for question in [SearchGoal::Outcome, SearchGoal::Grundy, SearchGoal::Remoteness] {
                for misere in [false, true] {
                    let variant = Variant { rules: code.parse().unwrap(), circular: false, misere };
                    let plain = Search::new(&variant, question, false, 1);
                    plain.write().atoms.cover(24);
                    let lists: Vec<_> =
                        keys.iter().map(|key| plain.read().atoms.list(key)).collect();
                    let expected =
                        plain.solve(&lists, 0, &never, |walk| plain.advance_listed(walk));
                    let fast = Search::new(&variant, question, true, 3);
                    assert_eq!(
                        fast.answers(&keys, &never).unwrap(),
                        expected.unwrap(),
                        "{variant}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_full_table_forgets_answers_and_stays_exact() {
        let solve = |bytes| {
            let search = Search::new(&Variant::default(), SearchGoal::Remoteness, false, 1);
            search.write().packed = AnswerTable::new(bytes);
            let keys: Vec<_> = (30..=38).map(|run| Key::of_runs([run])).collect();
            let answers = search.answers(&keys.iter().collect::<Vec<_>>(), &Interrupt::default());
            (answers.unwrap(), search.read().packed.inserts())
        };
        let (answers, positions) = solve(AnswerTable::MAX_BYTES);
        let cramped = solve(positions * 9 / 10 * size_of::<u64>());
        assert!(cramped.1 > positions, "some were solved twice");
        assert_eq!(cramped.0, answers);
    }
}
