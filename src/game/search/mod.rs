//! The one search, over sorted runs, for whatever has no formula.
//!
//! Runs that have the same moves are merged into one of the `atoms`, and a position is a multiset
//! of atoms. In misère play, `forms` shows which runs also equal nothing, a shorter run or a sum of
//! two. The values of normal play prune the search for the remoteness, and order the moves in
//! misère play. `solver=search` uses neither the values nor the forms.
//!
//! Threads work in parallel on one table. An answer is a fact about its position, so it does not
//! matter who finds it.
//!
//! A board is searched whole only if `bound` shows beforehand that this ends within the limit. For
//! the misère outcome of a larger board, `past_quotient` searches only until the quotient can
//! answer.

mod atoms;
mod bound;
mod forms;
mod past_quotient;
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
pub(super) use past_quotient::{MAX_RUN as MAX_PROVED_RUN, PastQuotient, Proof, Prover};
use spaces::{Listed, ListedTable, Packed};
use table::AnswerTable;
pub(super) use walk::SearchQuestion;
use walk::{Goal, Walk, uses_forms};

/// The answers that a walk stores between two pauses, in which the table may grow.
const ANSWERS_PER_ADVANCE: usize = 1024;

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
        question: SearchQuestion,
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
        let (mut codes, mut lists, mut are_packed) = (Vec::new(), Vec::new(), Vec::new());
        let tables = self.read();
        for key in keys {
            let list = tables.atoms.list(key);
            let code = tables.atoms.pack(&list);
            are_packed.push(code.is_some());
            match code {
                Some(code) => codes.push(code),
                None => lists.push(list),
            }
        }
        drop(tables);

        let allows_helpers = self.threads > 1;
        let packed =
            self.solve(&codes, allows_helpers, interrupt, |walk| self.advance_packed(walk))?;
        // The table of lists has a lock, so more threads would only contend for it.
        let listed = self.solve(&lists, false, interrupt, |walk| self.advance_listed(walk))?;
        let (mut packed, mut listed) = (packed.into_iter(), listed.into_iter());
        let answer = |is_packed| if is_packed { packed.next() } else { listed.next() };
        Ok(are_packed.into_iter().filter_map(answer).collect())
    }

    fn advance_packed(&self, walk: &mut Walk<u64>) {
        let tables = self.read();
        let stored = walk
            .advance(&Packed { atoms: &tables.atoms, table: &tables.packed }, ANSWERS_PER_ADVANCE);
        if tables.packed.is_crowded_after(stored) {
            drop(tables);
            self.write().packed.grow();
        }
    }

    fn advance_listed(&self, walk: &mut Walk<atoms::List>) {
        let tables = self.read();
        walk.advance(&Listed { atoms: &tables.atoms, table: &tables.listed }, ANSWERS_PER_ADVANCE);
    }

    /// The answer for each root. A search that takes a while is joined by idle threads, if the caller
    /// `allows_helpers`.
    fn solve<P: Clone + Send + Sync>(
        &self,
        roots: &[P],
        allows_helpers: bool,
        interrupt: &Interrupt,
        advance: impl Fn(&mut Walk<P>) + Sync,
    ) -> Result<Vec<u32>> {
        let order = self.walking.fetch_add(1, Relaxed);
        let mut walk = Walk::new(self.goal, order, roots.iter().cloned());
        advance(&mut walk);

        // Most searches have ended by now, and start no thread.
        let pool = if allows_helpers && !walk.is_done() { self.helper_pool() } else { None };
        let result = match pool {
            Some(pool) => self.finish_with_helpers(pool, roots, &mut walk, interrupt, &advance),
            None => finish(&mut walk, interrupt, &advance),
        };
        self.walking.fetch_sub(1, Relaxed);
        result.map(|()| walk.answers)
    }

    /// The pool is the search's own, because rayon's global one would hang in a forked child.
    fn helper_pool(&self) -> Option<&ThreadPool> {
        let start = || ThreadPoolBuilder::new().num_threads(self.threads - 1).build().ok();
        self.helpers.get_or_init(start).as_ref()
    }

    /// Runs `walk` to its end, and starts a helper whenever a thread is idle.
    fn finish_with_helpers<P: Clone + Send + Sync>(
        &self,
        pool: &ThreadPool,
        roots: &[P],
        walk: &mut Walk<P>,
        interrupt: &Interrupt,
        advance: &(impl Fn(&mut Walk<P>) + Sync),
    ) -> Result<()> {
        let is_over = &AtomicBool::new(false);
        pool.in_place_scope(|scope| {
            let mut result = Ok(());
            while result.is_ok() && !walk.is_done() {
                if let Some(order) = self.claim_idle_thread() {
                    scope.spawn(move |_| self.help(roots, order, is_over, advance));
                }
                advance(walk);
                result = interrupt.check();
            }
            is_over.store(true, Relaxed);
            result
        })
    }

    /// Counts one more thread as walking, if one is idle, and returns its order of moves.
    fn claim_idle_thread(&self) -> Option<usize> {
        let add_one = |walking| (walking < self.threads).then_some(walking + 1);
        self.walking.fetch_update(Relaxed, Relaxed, add_one).ok()
    }

    /// Searches the same roots in another order. The answers reach the main walk through the table.
    /// A helper stops early if more threads are walking than the job has.
    fn help<P: Clone>(
        &self,
        roots: &[P],
        order: usize,
        is_over: &AtomicBool,
        advance: impl Fn(&mut Walk<P>),
    ) {
        let (later, earlier) = roots.split_at(roots.len() * (order - 1) / self.threads);
        let mut walk = Walk::new(self.goal, order, later.iter().chain(earlier).rev().cloned());
        while !walk.is_done()
            && !is_over.load(Relaxed)
            && self.walking.load(Relaxed) <= self.threads
        {
            advance(&mut walk);
        }
        self.walking.fetch_sub(1, Relaxed);
    }
}

fn finish<P>(
    walk: &mut Walk<P>,
    interrupt: &Interrupt,
    advance: impl Fn(&mut Walk<P>),
) -> Result<()> {
    while !walk.is_done() {
        advance(walk);
        interrupt.check()?;
    }
    Ok(())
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
            for question in
                [SearchQuestion::Outcome, SearchQuestion::Grundy, SearchQuestion::Remoteness]
            {
                for misere in [false, true] {
                    let variant = Variant { rules: code.parse().unwrap(), circular: false, misere };
                    let plain = Search::new(&variant, question, false, 1);
                    plain.write().atoms.cover(24);
                    let lists: Vec<_> =
                        keys.iter().map(|key| plain.read().atoms.list(key)).collect();
                    let expected =
                        plain.solve(&lists, false, &never, |walk| plain.advance_listed(walk));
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
            let search = Search::new(&Variant::default(), SearchQuestion::Remoteness, false, 1);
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
