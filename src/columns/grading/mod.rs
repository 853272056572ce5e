//! The columns of `grade`: finding the answer in a reply, and judging it.

mod answer;
mod chat;
mod extract;
mod judge;
mod marks;
mod phrases;
mod reply;

pub use answer::{AnswerKind, Task};
pub use extract::Extract;
pub use judge::{Judge, Verdict};

use super::{Boards, ColumnRef, NamedColumn};
use crate::base::fnv_hash;
use crate::batch::{BOOLEANS, Batch, CellKind, ColumnValues, Field, Kind, NULL, Text};
use answer::Answer;
use extract::{Found, Method};
use judge::Question;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GradeColumn {
    Sample,
    Verdict,
    Correct,
    ReadAs,
    ReadBy,
}

impl GradeColumn {
    pub(crate) fn named(self) -> NamedColumn {
        let field = match self {
            Self::Sample => Field::new("sample", Kind::Int),
            Self::Verdict => Field::new("verdict", Kind::Word),
            Self::Correct => Field::new("correct", Kind::Bool),
            Self::ReadAs => Field::new("read_as", Kind::Carried),
            Self::ReadBy => Field::new("read_by", Kind::Word),
        };
        NamedColumn { column: ColumnRef::Grade(self), field }
    }

    /// The words that it can hold, if they are a fixed set.
    pub(crate) fn choices(self) -> Option<&'static [&'static str]> {
        match self {
            Self::Verdict => Some(Verdict::NAMES),
            Self::ReadBy => Some(Method::NAMES),
            _ => None,
        }
    }
}

/// The graded replies of a batch.
#[derive(Debug, Default)]
pub(crate) struct Graded {
    /// The board that each reply is about.
    pub(crate) boards: Vec<usize>,
    pub(crate) replies: Vec<GradedReply>,
    /// Whether any cell of the answer column was filled.
    pub(crate) has_answers: bool,
}

#[derive(Debug)]
pub(crate) struct GradedReply {
    sample: u64,
    found: Option<Found>,
    pub(crate) verdict: Verdict,
    /// `None` where no answer could win.
    pub(crate) is_correct: Option<bool>,
}

impl Graded {
    /// Grades the replies in `slot`. With `has_samples` each cell holds a list of them.
    pub(crate) fn new(judge: &Judge, boards: Boards, slot: usize, has_samples: bool) -> Self {
        let (cells, answers) = (boards.batch.cells(Batch::BOARD), boards.batch.cells(slot));
        let mut graded = Self::default();
        for row in 0..boards.batch.rows {
            let question = Question::of_row(boards, &cells, row);
            let cell = String::from_utf8_lossy(answers.cell(row));
            graded.has_answers |= !cell.is_empty();
            let mut add = |sample: u64, reply: &str| {
                let found = judge.read(reply, question.symbols, question.board);
                let verdict = judge.judge(found.as_ref().map(|found| &found.answer), question);
                let is_correct = judge.is_correct(verdict, question);
                graded.boards.push(row);
                graded.replies.push(GradedReply { sample, found, verdict, is_correct });
            };
            match has_samples.then(|| chat::samples(&cell)).flatten() {
                Some(samples) => (0..).zip(samples).for_each(|(sample, reply)| add(sample, &reply)),
                None => add(0, &cell),
            }
        }
        graded
    }

    pub(super) fn values(&self, column: GradeColumn) -> ColumnValues<'static> {
        let numbers = |number: fn(&GradedReply) -> Option<u64>| -> Vec<u64> {
            self.replies.iter().map(|reply| number(reply).unwrap_or(NULL)).collect()
        };
        match column {
            GradeColumn::Sample => ColumnValues::Ints(numbers(|reply| Some(reply.sample)).into()),
            GradeColumn::Verdict => {
                ColumnValues::choices(Verdict::NAMES, numbers(|reply| Some(reply.verdict as u64)))
            }
            GradeColumn::Correct => {
                ColumnValues::choices(BOOLEANS, numbers(|reply| reply.is_correct.map(u64::from)))
            }
            GradeColumn::ReadBy => ColumnValues::choices(
                Method::NAMES,
                numbers(|reply| Some(reply.found.as_ref()?.method as u64)),
            ),
            GradeColumn::ReadAs => {
                ColumnValues::Text(Text::of(self.replies.iter().map(|reply| match &reply.found {
                    Some(found) => (found.answer.text(), CellKind::Text),
                    None => (Vec::new(), CellKind::Null),
                })))
            }
        }
    }

    /// A hash of a row's answer that is the same for every way of writing it, for a majority vote.
    pub(crate) fn vote(&self, row: usize, judge: &Judge, boards: Boards) -> Option<u64> {
        let answer = &self.replies[row].found.as_ref()?.answer;
        let (cells, row) = (boards.batch.cells(Batch::BOARD), self.boards[row]);
        let question = Question::of_row(boards, &cells, row);
        Some(fnv_hash(match (answer, &judge.legal_moves_named(answer, question)[..]) {
            (_, [step]) => format!("move {}:{}", step.start, step.width).into(),
            (Answer::Boards(list), _) => {
                let mut list = list.clone();
                list.sort_unstable();
                list.join(&b' ')
            }
            _ => answer.text(),
        }))
    }
}
