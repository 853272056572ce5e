//! The verdict on one reply.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::extract::{Extract, Found};
use crate::base::{Error, Result};
use crate::batch::{Boards, Task, Text};
use crate::game::{Board, Evaluator, Game, Move, Needs, Symbols};
use crate::jobs::answer::{Answer, AnswerForms, AnswerKind, flipped};
use crate::jobs::verdict::Verdict;

/// How replies are read.
///
/// ```
/// use flipgame::{Game, jobs::{Judge, Verdict}};
///
/// let verdict = Judge::default().verdict(&Game::default(), &"++++".parse()?, "Answer: **+--+**")?;
/// assert_eq!(verdict, Verdict::Winning);
/// # Ok::<(), flipgame::Error>(())
/// ```
#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Judge {
    /// What was asked: a good move, who wins, or all next boards.
    #[arg(long, default_value = "move")]
    pub task: Task,
    /// Whether a move is given as the next board, or as START or START:WIDTH.
    #[arg(long, value_name = "KIND", default_value = "auto", hide_short_help = true)]
    pub answer_kind: AnswerKind,
    /// The number that the answers give the first cell: 0 or 1.
    #[arg(long, value_name = "BASE", default_value = "0", hide_short_help = true)]
    pub index_base: u8,
    /// Where the answer stands in a reply: auto, strict, off, or the first group of a pattern.
    #[arg(
        long,
        value_name = "HOW",
        default_value = "auto",
        allow_hyphen_values = true,
        hide_short_help = true
    )]
    #[serde(deserialize_with = "parse_extract")]
    pub extract: Extract,
}

fn parse_extract<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Extract, D::Error> {
    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}

impl Judge {
    /// Judges one reply, as [`grade`](crate::jobs::grade) does.
    pub fn verdict(&self, game: &Game, board: &Board, reply: &str) -> Result<Verdict, Error> {
        self.judge_one(game, board, reply).map(|(verdict, _)| verdict)
    }

    /// Whether one reply is correct, or `None` if the task is a move and no answer could win.
    pub fn correct(&self, game: &Game, board: &Board, reply: &str) -> Result<Option<bool>, Error> {
        self.judge_one(game, board, reply).map(|(_, is_correct)| is_correct)
    }

    /// The one legal move that a reply names, if it does.
    pub fn legal_move(
        &self,
        game: &Game,
        board: &Board,
        reply: &str,
    ) -> Result<Option<Move>, Error> {
        let Some(answer) = self.read_one(board, reply)? else { return Ok(None) };
        game.ask(board, Needs::MOVES, |found| {
            match self.legal_moves_named(&answer, Question::of_board(board, found))[..] {
                [only] => Some(only),
                _ => None,
            }
        })
    }

    /// The answer in a reply about a single board, which is always written with `+` and `-`.
    fn read_one(&self, board: &Board, reply: &str) -> Result<Option<Answer>> {
        let symbols = Symbols::default();
        self.check(symbols)?;
        Ok(self.read(reply, symbols, board.as_bytes()).map(|found| found.answer))
    }

    fn judge_one(
        &self,
        game: &Game,
        board: &Board,
        reply: &str,
    ) -> Result<(Verdict, Option<bool>)> {
        let answer = self.read_one(board, reply)?;
        game.ask(board, self.task.needs(), |found| {
            let question = Question::of_board(board, found);
            let verdict = self.judge(answer.as_ref(), question);
            (verdict, self.is_correct(verdict, question))
        })
    }

    pub(crate) fn check(&self, symbols: Symbols) -> Result<()> {
        let Self { task, answer_kind: kind, index_base, .. } = *self;
        AnswerForms { task, kind, symbols, asked: b"", index_base }.check()
    }

    pub(crate) fn read(&self, reply: &str, symbols: Symbols, board: &[u8]) -> Option<Found> {
        let Self { task, answer_kind: kind, index_base, .. } = *self;
        self.extract.find(reply, AnswerForms { task, kind, symbols, asked: board, index_base })
    }

    pub(crate) fn judge(&self, answer: Option<&Answer>, question: Question) -> Verdict {
        let Question { found, row, .. } = question;
        let right_if = |is_right| if is_right { Verdict::Correct } else { Verdict::Wrong };
        match answer {
            None => Verdict::Unreadable,
            Some(Answer::Outcome(claim)) => right_if(claim.is_win() == (found.values[row] != 0)),
            Some(Answer::Boards(claimed)) => right_if(question.has_next_boards(claimed)),
            Some(Answer::NoMove) if found.moves.counts()[row] == 0 => Verdict::NoMove,
            Some(answer) => match self.legal_moves_named(answer, question)[..] {
                [] => Verdict::Illegal,
                [step] if found.winning_moves.contains(row, step) => Verdict::Winning,
                [_] if found.values[row] != 0 => Verdict::Blunder,
                [_] => Verdict::ForcedLoss,
                _ => Verdict::Unreadable,
            },
        }
    }

    /// In misère play a board without moves is won, and a true `none` wins it.
    pub(crate) fn is_correct(&self, verdict: Verdict, question: Question) -> Option<bool> {
        let can_be_right = self.task != Task::Move || question.found.values[question.row] != 0;
        can_be_right
            .then_some(matches!(verdict, Verdict::Winning | Verdict::NoMove | Verdict::Correct))
    }

    /// A start without a width may name several moves.
    pub(crate) fn legal_moves_named(&self, answer: &Answer, question: Question) -> Vec<Move> {
        match *answer {
            Answer::Start(start, width) => {
                let start = usize::try_from(start.saturating_sub(self.index_base.into()))
                    .unwrap_or(usize::MAX);
                let moves = question.found.moves.starting_at(question.row, start);
                moves.filter(|step| width.is_none_or(|width| width == step.width as i64)).collect()
            }
            Answer::Board(ref next) => Vec::from_iter(question.legal_move_to(next)),
            _ => Vec::new(),
        }
    }
}

/// One board of an evaluated batch.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) board: &'a [u8],
    pub(crate) symbols: Symbols,
    pub(crate) found: &'a Evaluator,
    pub(crate) row: usize,
}

impl<'a> Question<'a> {
    /// `cells` are the boards of the batch.
    pub(crate) fn of_row(boards: Boards<'a>, cells: &'a Text, row: usize) -> Self {
        Self { board: cells.field(row), symbols: boards.batch.symbols, found: boards.found, row }
    }

    fn of_board(board: &'a Board, found: &'a Evaluator) -> Self {
        Self { board: board.as_bytes(), symbols: Symbols::default(), found, row: 0 }
    }

    fn legal_move_to(self, next: &[u8]) -> Option<Move> {
        flipped(self.board, next, self.symbols)
            .filter(|&step| self.found.moves.contains(self.row, step))
    }

    /// Whether `claimed` holds the board after each legal move, once.
    fn has_next_boards(self, claimed: &[Vec<u8>]) -> bool {
        let moves: Option<BTreeSet<Move>> =
            claimed.iter().map(|next| self.legal_move_to(next)).collect();
        claimed.len() as u64 == self.found.moves.counts()[self.row]
            && moves.is_some_and(|moves| moves.len() == claimed.len())
    }
}
