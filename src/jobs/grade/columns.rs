//! The columns that `grade` adds.

use super::replies::chat;
use super::replies::extract::{ExtractedAnswer, Method};
use super::replies::judge::{Judge, Question};
use crate::base::fnv_hash;
use crate::batch::{
    BOOLEANS, Batch, Boards, ColumnValues, FieldKind, Kind, NULL, NamedColumn, Text,
};
use crate::game::Needs;
use crate::jobs::answer::Answer;
use crate::jobs::legal_moves::LegalMoves;
use crate::jobs::verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GradeColumn {
    Sample,
    Verdict,
    Correct,
    ReadAs,
    ReadBy,
}

impl GradeColumn {
    pub(crate) const ALL: [Self; 5] =
        [Self::Sample, Self::Verdict, Self::Correct, Self::ReadAs, Self::ReadBy];

    pub(crate) fn named(self) -> NamedColumn {
        let own = |name, kind| NamedColumn::own(self as usize, name, kind, Needs::NOTHING);
        match self {
            Self::Sample => own("sample", Kind::Int),
            Self::Verdict => own("verdict", Kind::Word).one_of(Verdict::NAMES),
            Self::Correct => own("correct", Kind::Bool),
            Self::ReadAs => own("read_as", Kind::Carried),
            Self::ReadBy => own("read_by", Kind::Word).one_of(Method::NAMES),
        }
    }
}

/// The graded replies of a batch.
#[derive(Debug, Default)]
pub(crate) struct GradedBatch {
    /// The board that each reply is about.
    pub(crate) boards: Vec<usize>,
    pub(crate) replies: Vec<GradedReply>,
    /// Whether any field of the answer column was filled.
    pub(crate) has_answers: bool,
}

#[derive(Debug)]
pub(crate) struct GradedReply {
    sample: u64,
    extracted: Option<ExtractedAnswer>,
    pub(crate) verdict: Verdict,
    /// `None` where no answer could win.
    pub(crate) is_correct: Option<bool>,
}

impl GradedBatch {
    /// Grades the replies in `slot` of the first `rows` rows. With `has_samples` each field holds a
    /// list of replies.
    pub(crate) fn new(
        judge: &Judge,
        boards: Boards,
        rows: usize,
        slot: usize,
        has_samples: bool,
    ) -> Self {
        let (cells, answers) = (boards.batch.fields(Batch::BOARD), boards.batch.fields(slot));
        let mut graded = Self::default();
        for row in 0..rows {
            let question = Question::of_row(boards, &cells, row);
            let field = String::from_utf8_lossy(answers.field(row));
            graded.has_answers |= !field.is_empty();
            let mut add = |sample: u64, reply: &str| {
                let extracted = judge.read(reply, question.symbols, question.board);
                let verdict =
                    judge.judge(extracted.as_ref().map(|extracted| &extracted.answer), question);
                let is_correct = judge.is_correct(verdict, question);
                graded.boards.push(row);
                graded.replies.push(GradedReply { sample, extracted, verdict, is_correct });
            };
            match has_samples.then(|| chat::samples(&field)).flatten() {
                Some(samples) => (0..).zip(samples).for_each(|(sample, reply)| add(sample, &reply)),
                None => add(0, &field),
            }
        }
        graded
    }

    pub(crate) fn values(&self, column: GradeColumn) -> ColumnValues<'static> {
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
                numbers(|reply| Some(reply.extracted.as_ref()?.method as u64)),
            ),
            GradeColumn::ReadAs => {
                ColumnValues::Text(Text::of(self.replies.iter().map(
                    |reply| match &reply.extracted {
                        Some(extracted) => (extracted.answer.text(), FieldKind::Text),
                        None => (Vec::new(), FieldKind::Null),
                    },
                )))
            }
        }
    }

    /// A hash of a row's answer that is the same for every way of writing it, for a majority vote.
    pub(crate) fn vote(&self, row: usize, judge: &Judge, boards: Boards) -> Option<u64> {
        let answer = &self.replies[row].extracted.as_ref()?.answer;
        let (cells, row) = (boards.batch.fields(Batch::BOARD), self.boards[row]);
        let named = Question::of_row(boards, &cells, row).move_named(answer, judge.index_base);
        Some(fnv_hash(match (answer, named) {
            (_, Ok(step)) => format!("move {}:{}", step.start, step.width).into(),
            (Answer::Boards(list), _) => {
                let mut list = list.clone();
                list.sort_unstable();
                list.join(&b' ')
            }
            _ => answer.text(),
        }))
    }
}
