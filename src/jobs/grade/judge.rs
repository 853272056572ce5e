//! The verdict on one reply.

use std::fmt;

use serde::Serialize;

use super::answer::{Answer, AnswerKind, Forms, Task};
use super::extract::Extract;
use crate::base::{Error, Result};
use crate::game::{Board, Evaluator, Game, Move, Needs, Symbols};

/// What a reply is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The move wins.
    Winning,
    /// The move is legal, and throws a win away.
    Blunder,
    /// The move is legal, and no move wins.
    ForcedLoss,
    /// It rightly says that there is no move.
    NoMove,
    /// It names no legal move.
    Illegal,
    /// The outcome or the list is right.
    Correct,
    /// The outcome or the list is wrong.
    Wrong,
    /// It holds no answer, or several.
    Unreadable,
}

impl Verdict {
    pub(super) const NAMES: &[&str] = &[
        "winning",
        "blunder",
        "forced_loss",
        "no_move",
        "illegal",
        "correct",
        "wrong",
        "unreadable",
    ];
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize])
    }
}

/// How replies are read.
///
/// ```
/// use flipgame::{Game, jobs::{Judge, Verdict}};
///
/// let verdict = Judge::default().verdict(&Game::default(), &"++++".parse()?, "Answer: **+--+**")?;
/// assert_eq!(verdict, Verdict::Winning);
/// # Ok::<(), flipgame::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Judge {
    /// What was asked.
    pub task: Task,
    /// How a move is given.
    pub answer_kind: AnswerKind,
    /// The number that the answers give the first cell: 0 or 1.
    pub index_base: u8,
    /// Where the answer stands in a reply.
    pub extract: Extract,
}

impl Judge {
    /// Judges one reply, as [`grade`](crate::jobs::grade) does.
    pub fn verdict(&self, game: &Game, board: &Board, reply: &str) -> Result<Verdict, Error> {
        let symbols = Symbols::default();
        self.check(symbols)?;
        let answer = self.read(reply, symbols, board.as_bytes());
        game.ask(board, self.needs(), |found| {
            self.judge(answer.as_ref(), (board.as_bytes(), symbols), found, 0)
        })
    }

    pub(super) fn check(&self, symbols: Symbols) -> Result<()> {
        if self.index_base > 1 {
            return Err(
                Error::usage("the first cell is numbered 0 or 1").help("check `index_base`")
            );
        }
        if self.task == Task::Move
            && self.answer_kind == AnswerKind::Auto
            && (symbols.plus.is_ascii_digit() || symbols.minus.is_ascii_digit())
        {
            return Err(Error::usage(
                "with these `symbols` an answer such as 10 could be a board or a start",
            )
            .help("pass `answer_kind=board` or `answer_kind=start`"));
        }
        Ok(())
    }

    pub(super) fn needs(&self) -> Needs {
        match self.task {
            Task::Move => Needs::WINNING_MOVES,
            Task::Outcome => Needs::OUTCOME,
            Task::Moves => Needs::MOVES,
        }
    }

    pub(super) fn read(&self, reply: &str, symbols: Symbols, board: &[u8]) -> Option<Answer> {
        self.extract.answer(
            reply,
            Forms { task: self.task, kind: self.answer_kind, symbols },
            board,
        )
    }

    pub(super) fn judge(
        &self,
        answer: Option<&Answer>,
        (board, symbols): (&[u8], Symbols),
        found: &Evaluator,
        row: usize,
    ) -> Verdict {
        let of_match = |matches| if matches { Verdict::Correct } else { Verdict::Wrong };
        let after = |step: Move| {
            let mut next = board.to_vec();
            step.flip(&mut next, board.len(), symbols.minus);
            next
        };
        let named: [Option<Move>; 2] = match answer {
            None => return Verdict::Unreadable,
            Some(Answer::Outcome(claim)) => {
                return of_match(claim.is_win() == (found.values[row] != 0));
            }
            Some(Answer::NoMove) => {
                return if found.moves.counts[row] == 0 {
                    Verdict::NoMove
                } else {
                    Verdict::Illegal
                };
            }
            Some(Answer::Boards(claimed)) if claimed.len() as u64 != found.moves.counts[row] => {
                return Verdict::Wrong;
            }
            Some(Answer::Boards(claimed)) => {
                let mut both =
                    [claimed.clone(), found.moves.list(row).into_iter().map(after).collect()];
                both.iter_mut().for_each(|boards| boards.sort_unstable());
                return of_match(both[0] == both[1]);
            }
            Some(&Answer::Start(start, width)) => {
                let start = usize::try_from(start.saturating_sub(self.index_base.into()))
                    .unwrap_or(usize::MAX);
                let mut moves = found
                    .moves
                    .starting_at(row, start)
                    .filter(|step| width.is_none_or(|width| width == step.width as i64));
                [moves.next(), moves.next()]
            }
            Some(Answer::Board(next)) => [
                flipped(board, next, symbols).filter(|&step| found.moves.contains(row, step)),
                None,
            ],
        };
        match named {
            [None, _] => Verdict::Illegal,
            [Some(_), Some(_)] => Verdict::Unreadable,
            [Some(step), _] if found.winning_moves.contains(row, step) => Verdict::Winning,
            _ if found.values[row] != 0 => Verdict::Blunder,
            _ => Verdict::ForcedLoss,
        }
    }
}

/// The one stretch of `+`, perhaps round the end, whose flip gives `next`.
fn flipped(board: &[u8], next: &[u8], symbols: Symbols) -> Option<Move> {
    let len = Some(board.len()).filter(|&len| len == next.len())?;
    let differs = |cell: usize| board[cell] != next[cell];
    let width = (0..len).filter(|&cell| differs(cell)).count();
    let start = (0..len)
        .find(|&cell| differs(cell) && !differs(cell.checked_sub(1).unwrap_or(len - 1)))
        .unwrap_or(0);
    let is_flipped = |cell: usize| differs(cell % len) && next[cell % len] == symbols.minus;
    (start..start + width).all(is_flipped).then_some(Move::new(start, width))
}
