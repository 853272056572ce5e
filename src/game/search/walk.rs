//! One thread's depth-first walk, on stacks of its own: no depth overflows the thread's stack, and
//! it can pause at any point.

use super::spaces::{Child, Space};
use crate::game::Variant;
use crate::game::grundy::mex;

/// What a search finds out about a position. Each answer is a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SearchQuestion {
    /// 1 if the player to move wins, else 0.
    Outcome,
    Grundy,
    Remoteness,
}

impl SearchQuestion {
    /// The answer for a position, from the answers for its next positions.
    pub(crate) fn combine(self, misere: bool, answers: &[u32]) -> u32 {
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

/// Misère simplifications do not apply to the remoteness, since equal games may last for different
/// numbers of plies.
pub(super) fn uses_forms(variant: &Variant, question: SearchQuestion, uses_theory: bool) -> bool {
    uses_theory && variant.misere && question != SearchQuestion::Remoteness
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub(super) question: SearchQuestion,
    pub(super) misere: bool,
    /// Whether normal-play values may prune and order the moves.
    pub(super) uses_values: bool,
}

/// A position that is being solved. Its unsolved children and its answers so far are on top of the
/// shared stacks.
struct Frame<P> {
    position: P,
    first_pending: usize,
    first_answer: usize,
}

pub(super) struct Walk<P> {
    goal: Goal,
    /// Walks that share a table try moves in different orders, and so seldom do the same work.
    order: usize,
    frames: Vec<Frame<P>>,
    pending: Vec<Child<P>>,
    /// The stack of answers. When the walk is done, it holds one for each root position.
    pub(super) answers: Vec<u32>,
}

impl<P> Walk<P> {
    pub(super) fn new(goal: Goal, order: usize, roots: impl DoubleEndedIterator<Item = P>) -> Self {
        let pending = roots.rev().map(|position| Child { position, value: 0 }).collect();
        Self { goal, order, frames: Vec::new(), pending, answers: Vec::new() }
    }

    pub(super) fn is_done(&self) -> bool {
        self.frames.is_empty() && self.pending.is_empty()
    }

    /// Goes on until it is done or has stored `most` answers, and returns how many it stored.
    pub(super) fn advance(&mut self, space: &impl Space<Position = P>, most: usize) -> usize {
        let Self { goal, order, frames, pending, answers } = self;
        let only_winning_moves =
            goal.uses_values && !goal.misere && goal.question == SearchQuestion::Remoteness;
        let decides = |answer: u32| goal.question == SearchQuestion::Outcome && answer == 0;
        let (mut children, mut stored) = (Vec::new(), 0);
        while stored < most {
            let (first_pending, first_answer) =
                frames.last().map_or((0, 0), |top| (top.first_pending, top.first_answer));
            if !frames.is_empty() && answers[first_answer..].last().copied().is_some_and(decides) {
                pending.truncate(first_pending);
            }
            let next = if pending.len() > first_pending { pending.pop() } else { None };
            let Some(Child { position, .. }) = next else {
                let Some(frame) = frames.pop() else { break };
                let answer = goal.question.combine(goal.misere, &answers[first_answer..]);
                space.store(frame.position, answer);
                answers.truncate(first_answer);
                answers.push(answer);
                stored += 1;
                continue;
            };
            // Another walk, or a sibling's search, may have solved it since it was pushed.
            if let Some(answer) = space.look_up(&position) {
                answers.push(answer);
                continue;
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
            let unsolved = &mut pending[first_pending..];
            if *order > 0 && unsolved.len() > 1 {
                unsolved.rotate_left(*order / 2 * frames.len() % unsolved.len());
                if *order % 2 == 1 {
                    unsolved.reverse();
                }
            }
            if goal.uses_values && goal.question == SearchQuestion::Outcome {
                // What loses in normal play mostly loses in misère play too, so it is tried first.
                unsolved.sort_by_key(|child| child.value == 0);
            }
        }
        stored
    }
}
