//! The depth-first search for one board's outcome, and for its winning moves.

use rustc_hash::FxHashMap;

use super::PastQuotient;
use super::budget::{Budget, Stop};
use super::tables::{TableCache, TableUse};
use crate::base::Result;
use crate::game::position::moves::Cut;
use crate::game::search::atoms::List;
use crate::game::{Interrupt, Key};

/// A thread forgets its tables between two boards, once they take this much memory.
const MAX_KEPT_BYTES: usize = 64 << 20;
/// A board forgets its positions once it has so many, which happens only under a very high limit.
const MAX_KNOWN_POSITIONS: usize = 2_000_000;
/// A longer line of play would overflow the thread's stack, and has too many branches to end.
const MAX_PLIES: usize = 1000;

/// What has been proved about one board. A part is `None` if the search gave up.
#[derive(Debug)]
pub(in crate::game) struct Proof {
    pub(in crate::game) is_win: Option<bool>,
    /// Whether the winning moves were looked for.
    pub(in crate::game) has_tried_moves: bool,
    /// The length of the run and of the shorter and the longer piece, for each winning move.
    winning_cuts: Option<Vec<[usize; 3]>>,
}

impl Proof {
    pub(in crate::game) fn has_winning_moves(&self) -> bool {
        self.winning_cuts.is_some()
    }

    /// `None` unless the winning moves are known.
    pub(in crate::game) fn is_winning(&self, Cut { run, left, right }: Cut) -> Option<bool> {
        Some(self.winning_cuts.as_ref()?.contains(&[run, left.min(right), left.max(right)]))
    }
}

/// One thread's memory for proofs. It saves time, and changes no result.
#[derive(Default)]
pub(in crate::game) struct Prover {
    /// The tables of each level.
    caches: Vec<TableCache>,
    boards: u64,
}

impl Prover {
    /// The outcome may take `limit` of work, and all the winning moves together as much again.
    pub(in crate::game) fn prove(
        &mut self,
        shared: &PastQuotient,
        key: &Key,
        wants_moves: bool,
        limit: u64,
        interrupt: &Interrupt,
    ) -> Result<Proof> {
        if self.caches.iter().map(|cache| cache.bytes).sum::<usize>() > MAX_KEPT_BYTES {
            self.caches.clear();
        }
        self.caches.resize_with(shared.levels.len(), TableCache::default);
        self.boards += 1;
        let mut search = ProofSearch {
            shared,
            caches: &mut self.caches,
            board: self.boards,
            budget: Budget::new(limit, interrupt),
            known: FxHashMap::default(),
        };
        let is_win = unless_out_of_work(search.is_win(key))?;
        search.budget.renew();
        let winning_cuts = match is_win {
            Some(true) if wants_moves => unless_out_of_work(search.winning_cuts(key))?,
            Some(false) => Some(Vec::new()),
            _ => None,
        };
        Ok(Proof { is_win, has_tried_moves: wants_moves, winning_cuts })
    }
}

fn unless_out_of_work<T>(result: Result<T, Stop>) -> Result<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(Stop::OutOfWork) => Ok(None),
        Err(Stop::Interrupted(error)) => Err(error),
    }
}

struct ProofSearch<'a> {
    shared: &'a PastQuotient,
    caches: &'a mut [TableCache],
    board: u64,
    budget: Budget<'a>,
    /// Whether the player to move wins, for each position whose moves were searched.
    known: FxHashMap<List, bool>,
}

/// A move of a position. The likeliest to win, and the quickest to prove so, is the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    fails_in_normal_play: bool,
    added_effort: i64,
    /// The index of the atom in the position, and of the move among that atom's options.
    index: usize,
    option: usize,
}

impl ProofSearch<'_> {
    fn is_win(&mut self, key: &Key) -> Result<bool, Stop> {
        if key.ring().is_none() {
            return self.wins(&self.shared.atoms.list(key), 0);
        }
        for (_, next) in self.moves_of(key) {
            if !self.wins(&next, 0)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn winning_cuts(&mut self, key: &Key) -> Result<Vec<[usize; 3]>, Stop> {
        let mut cuts = Vec::new();
        for (cut, next) in self.moves_of(key) {
            if !self.wins(&next, 0)? {
                cuts.push(cut);
            }
        }
        Ok(cuts)
    }

    /// Each move of a board by the lengths of its run and its pieces, and the position after it.
    fn moves_of(&self, key: &Key) -> Vec<([usize; 3], List)> {
        let (rules, mut moves) = (&self.shared.rules, Vec::new());
        for run in key.runs().iter().map(|runs| runs.len as usize) {
            let splits: Vec<_> = match key.ring() {
                Some(ring) => rules.ring_splits(ring).collect(),
                None => rules.splits(run).collect(),
            };
            for split in splits {
                let mut next = key.without(run);
                next.add(split.left);
                next.add(split.right);
                moves.push(([run, split.left, split.right], self.shared.atoms.list(&next)));
            }
        }
        moves
    }

    /// Whether the player to move wins a position that is so many plies deep in the search.
    fn wins(&mut self, position: &List, plies: usize) -> Result<bool, Stop> {
        if let Some(wins) = self.look_up(position)? {
            return Ok(wins);
        }
        if plies == MAX_PLIES {
            return Err(Stop::OutOfWork);
        }
        let wins = self.has_winning_move(position, plies)?;
        if self.known.len() == MAX_KNOWN_POSITIONS {
            self.known.clear();
        }
        self.known.insert(position.clone(), wins);
        Ok(wins)
    }

    /// The position has a long atom, and so it has a move.
    fn has_winning_move(&mut self, position: &List, plies: usize) -> Result<bool, Stop> {
        let (shared, candidates) = (self.shared, self.candidates(position));
        let after = |&Candidate { index, option, .. }: &Candidate| {
            shared.atoms.after_move(
                position,
                index,
                &shared.atoms.atom(position[index].0).options[option],
            )
        };
        // One of the likely moves is often known to win, so none is searched before all are looked
        // up.
        for candidate in candidates.iter().take_while(|candidate| !candidate.fails_in_normal_play) {
            if self.look_up(&after(candidate))? == Some(false) {
                return Ok(true);
            }
        }
        for candidate in &candidates {
            if !self.wins(&after(candidate), plies + 1)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the player to move wins, if that is known without a search.
    fn look_up(&mut self, position: &List) -> Result<Option<bool>, Stop> {
        let shared = self.shared;
        self.budget.spend_on_position()?;
        if !shared.has_long_atom(position) {
            return Ok(Some(shared.quotient.value(shared.element_of(position)) != 0));
        }
        if let Some(&wins) = self.known.get(position) {
            return Ok(Some(wins));
        }
        // A win is quick to prove by its move, so only a likely loss is worth the further levels.
        let levels =
            if shared.atoms.value_of_list(position) == 0 { shared.levels.len() } else { 1 };
        for (sums, cache) in shared.levels.iter().zip(&mut *self.caches).take(levels) {
            let mut level =
                TableUse { shared, sums, cache, board: self.board, budget: &mut self.budget };
            if let Some(wins) = level.verdict(position)? {
                return Ok(Some(wins));
            }
        }
        Ok(None)
    }

    fn candidates(&self, position: &List) -> Vec<Candidate> {
        let atoms = &self.shared.atoms;
        let (value, mut candidates) = (atoms.value_of_list(position), Vec::new());
        for (index, &(atom, _)) in position.iter().enumerate() {
            let atom = atoms.atom(atom);
            for (option, pieces) in atom.options.iter().enumerate() {
                let effort: i64 =
                    pieces.iter().map(|&piece| self.effort(atoms.atom(piece).run)).sum();
                candidates.push(Candidate {
                    fails_in_normal_play: value ^ atom.value ^ atoms.value_of(pieces) != 0,
                    added_effort: effort - self.effort(atom.run),
                    index,
                    option,
                });
            }
        }
        candidates.sort_unstable();
        candidates
    }

    /// About what a run adds to a proof. Most of it is the moves that it takes to leave no long
    /// run.
    fn effort(&self, run: usize) -> i64 {
        let gap = self.shared.rules.widest();
        let longest_short_run = self.shared.quotient.reach() - 1;
        let moves = (run + gap).saturating_sub(1) / (longest_short_run + gap).max(1);
        ((moves as i64) << 32) + (run as i64).pow(2)
    }
}
