//! The verdict on one reply.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::extract::{Extract, ExtractedAnswer};
use crate::base::{Error, Result};
use crate::batch::{Boards, Task, Text};
use crate::game::{Board, Evaluator, Game, Move, Needs, Rules, Symbols};
use crate::jobs::answer::{Answer, AnswerForms, AnswerKind};
use crate::jobs::legal_moves::LegalMoves;
use crate::jobs::shared_flags::{SharedFlags, shared_help};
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
    #[doc = shared_help!(task)]
    #[arg(task_flag(), hide_short_help = false)]
    pub task: Task,
    #[doc = shared_help!(answer_kind)]
    #[arg(answer_kind_flag())]
    pub answer_kind: AnswerKind,
    #[doc = shared_help!(index_base)]
    #[arg(index_base_flag())]
    pub index_base: u8,
    /// Where to find the answer in a reply: auto, strict, off, or the first group of a pattern.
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
        game.ask(board, Needs::MOVES, |evaluator| {
            Question::of_board(board, evaluator).move_named(&answer, self.index_base).ok()
        })
    }

    /// The answer in a reply about a single board, which is always written with `+` and `-`.
    fn read_one(&self, board: &Board, reply: &str) -> Result<Option<Answer>> {
        let symbols = Symbols::default();
        self.check(symbols)?;
        Ok(self.read(reply, symbols, board.as_bytes()).map(|extracted| extracted.answer))
    }

    fn judge_one(
        &self,
        game: &Game,
        board: &Board,
        reply: &str,
    ) -> Result<(Verdict, Option<bool>)> {
        let answer = self.read_one(board, reply)?;
        game.ask(board, self.task.needs(), |evaluator| {
            let question = Question::of_board(board, evaluator);
            let verdict = self.judge(answer.as_ref(), question);
            (verdict, self.is_correct(verdict, question))
        })
    }

    pub(crate) fn check(&self, symbols: Symbols) -> Result<()> {
        let Self { task, answer_kind: kind, index_base, .. } = *self;
        AnswerForms { task, kind, symbols, asked: b"", index_base }.check()
    }

    pub(crate) fn read(
        &self,
        reply: &str,
        symbols: Symbols,
        board: &[u8],
    ) -> Option<ExtractedAnswer> {
        let Self { task, answer_kind: kind, index_base, .. } = *self;
        self.extract.find(reply, AnswerForms { task, kind, symbols, asked: board, index_base })
    }

    pub(crate) fn judge(&self, answer: Option<&Answer>, mut question: Question) -> Verdict {
        let Question { evaluator, row, .. } = question;
        let right_if = |is_right| if is_right { Verdict::Correct } else { Verdict::Wrong };
        match answer {
            None => Verdict::Unreadable,
            Some(Answer::Outcome(claim)) => {
                right_if(claim.is_win() == (evaluator.values[row] != 0))
            }
            Some(Answer::Boards(claimed)) => right_if(question.has_next_boards(claimed)),
            Some(answer) => match question.move_named(answer, self.index_base) {
                Ok(step) => {
                    let wins = evaluator.winning_moves.contains(row, step);
                    Verdict::of_legal_move(wins, evaluator.values[row] != 0)
                }
                Err(verdict) => verdict,
            },
        }
    }

    /// In misère play a board without moves is won, and a true `none` wins it.
    pub(crate) fn is_correct(&self, verdict: Verdict, question: Question) -> Option<bool> {
        let can_be_right = self.task != Task::Move || question.evaluator.values[question.row] != 0;
        can_be_right
            .then_some(matches!(verdict, Verdict::Winning | Verdict::NoMove | Verdict::Correct))
    }
}

/// One board of an evaluated batch.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) board: &'a [u8],
    pub(crate) symbols: Symbols,
    pub(crate) evaluator: &'a Evaluator,
    pub(crate) row: usize,
}

impl<'a> Question<'a> {
    /// `cells` are the boards of the batch.
    pub(crate) fn of_row(boards: Boards<'a>, cells: &'a Text, row: usize) -> Self {
        Self {
            board: cells.field(row),
            symbols: boards.batch.symbols,
            evaluator: boards.evaluator,
            row,
        }
    }

    fn of_board(board: &'a Board, evaluator: &'a Evaluator) -> Self {
        Self { board: board.as_bytes(), symbols: Symbols::default(), evaluator, row: 0 }
    }

    /// Whether `claimed` holds the board after each legal move, once.
    fn has_next_boards(self, claimed: &[Vec<u8>]) -> bool {
        let moves: Option<BTreeSet<Move>> = claimed.iter().map(|next| self.move_to(next)).collect();
        claimed.len() as u64 == self.evaluator.moves.counts()[self.row]
            && moves.is_some_and(|moves| moves.len() == claimed.len())
    }
}

impl LegalMoves for Question<'_> {
    fn cells(&self) -> &[u8] {
        self.board
    }

    fn symbols(&self) -> Symbols {
        self.symbols
    }

    fn rules(&self) -> &Rules {
        &self.evaluator.engine.variant.rules
    }

    fn allows(&self, step: Move) -> bool {
        self.evaluator.moves.contains(self.row, step)
    }

    fn has_move(&mut self) -> bool {
        self.evaluator.moves.counts()[self.row] > 0
    }
}
