//! The one search, over sorted runs, for whatever has no formula.

mod atoms;
mod bound;
mod forms;
mod spaces;
mod table;

use super::grundy::mex;
use super::{Key, Rules, Watch};
use atoms::Atoms;
pub(super) use bound::Bound;
use spaces::{Child, Listed, ListedTable, Packed, Space};
use table::Table;

/// What a search finds out about a position. Each answer is a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Question {
    /// 1 if the player to move wins, else 0.
    Outcome,
    Grundy,
    Remoteness,
}

impl Question {
    /// The answer for a position, from the answers for its next positions.
    pub(super) fn combine(self, misere: bool, answers: &[u32]) -> u32 {
        let answers = answers.iter().copied();
        match self {
            Self::Remoteness => {
                let loses = |plies: &u32| (plies % 2 == 1) == misere;
                answers.clone().filter(loses).min().or(answers.max()).map_or(0, |plies| plies + 1)
            }
            _ if answers.len() == 0 => u32::from(misere),
            Self::Outcome => u32::from(answers.min() == Some(0)),
            Self::Grundy => mex(answers),
        }
    }
}

/// Answers one question under one set of rules, and keeps what it has found.
#[derive(Debug)]
pub(super) struct Search {
    plan: Plan,
    atoms: Atoms,
    packed: Table,
    listed: ListedTable,
}

#[derive(Clone, Copy, Debug)]
struct Plan {
    question: Question,
    misere: bool,
    /// Whether normal-play values may prune and order the moves.
    uses_values: bool,
}

impl Search {
    /// Without `uses_theory` nothing is xored, and runs merge only if they have the same moves.
    pub(super) fn new(rules: Rules, misere: bool, question: Question, uses_theory: bool) -> Self {
        // Equal misère games may last for different numbers of plies.
        let uses_forms = uses_theory && misere && question != Question::Remoteness;
        Self {
            plan: Plan { question, misere, uses_values: uses_theory },
            atoms: Atoms::new(rules, uses_forms),
            packed: Table::default(),
            listed: ListedTable::default(),
        }
    }

    /// The answer for a key that is no ring, or `None` if `watch` stopped the search.
    pub(super) fn answer(&mut self, key: &Key, watch: &Watch) -> Option<u32> {
        self.atoms.cover(key.longest());
        let root = self.atoms.list(key);
        let atoms = &self.atoms;
        match atoms.pack(&root) {
            Some(code) => {
                self.plan.solve(&mut Packed { atoms, table: &mut self.packed }, code, watch)
            }
            None => self.plan.solve(&mut Listed { atoms, table: &mut self.listed }, root, watch),
        }
    }
}

/// A position being solved. Its unsolved children and the answers so far top the shared stacks.
struct Frame<P> {
    position: P,
    first_pending: usize,
    first_answer: usize,
}

impl Plan {
    /// Depth first, on stacks of its own, so that no depth overflows the thread's.
    fn solve<S: Space>(self, space: &mut S, root: S::Position, watch: &Watch) -> Option<u32> {
        let only_winning_moves =
            self.uses_values && !self.misere && self.question == Question::Remoteness;
        let decides = |answer: u32| self.question == Question::Outcome && answer == 0;
        let mut frames: Vec<Frame<S::Position>> = Vec::new();
        let mut pending = vec![Child { position: root, value: 0 }];
        let (mut answers, mut children) = (Vec::new(), Vec::new());
        loop {
            let (first_pending, first_answer) =
                frames.last().map_or((0, 0), |top| (top.first_pending, top.first_answer));
            if answers[first_answer..].last().is_some_and(|&answer| decides(answer)) {
                pending.truncate(first_pending);
            }
            let next = if pending.len() > first_pending { pending.pop() } else { None };
            let Some(Child { position, .. }) = next else {
                let Some(frame) = frames.pop() else { return answers.pop() };
                let answer = self.question.combine(self.misere, &answers[first_answer..]);
                space.store(frame.position, answer);
                answers.truncate(first_answer);
                answers.push(answer);
                continue;
            };
            // A sibling's search may have solved it since it was put aside.
            if let Some(answer) = space.look_up(&position) {
                answers.push(answer);
                continue;
            }
            if watch.is_stopped() {
                return None;
            }
            space.expand(&position, only_winning_moves, &mut children);
            let first_pending = pending.len();
            frames.push(Frame { position, first_pending, first_answer: answers.len() });
            for child in children.drain(..) {
                let Some(answer) = space.look_up(&child.position) else {
                    pending.push(child);
                    continue;
                };
                answers.push(answer);
                if decides(answer) {
                    break;
                }
            }
            if self.uses_values && self.question == Question::Outcome {
                // What loses in normal play mostly loses in misère play too, so it is tried first.
                pending[first_pending..].sort_by_key(|child| child.value == 0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reductions_pruning_and_packing_change_no_answer() {
        let watch = Watch::default();
        for code in ["0.07", "0.77", "0.137", "0.6", "0.15", "0.007", "0.33", "0.52"] {
            for question in [Question::Outcome, Question::Grundy, Question::Remoteness] {
                for misere in [false, true] {
                    let new = |uses_theory| {
                        Search::new(code.parse().unwrap(), misere, question, uses_theory)
                    };
                    let (mut fast, mut plain) = (new(true), new(false));
                    for (first, second) in (0..=24).flat_map(|run| [(run, 0), (run / 2, 24 - run)])
                    {
                        let mut key = Key::default();
                        key.add(first);
                        key.add(second);
                        plain.atoms.cover(24);
                        let mut space = Listed { atoms: &plain.atoms, table: &mut plain.listed };
                        let expected = plain.plan.solve(&mut space, plain.atoms.list(&key), &watch);
                        assert_eq!(
                            fast.answer(&key, &watch),
                            expected,
                            "{code} {question:?} {misere} {key:?}"
                        );
                    }
                }
            }
        }
    }
}
