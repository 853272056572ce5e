//! Reads the answer in one stretch of a reply, whatever decoration it has.

use std::collections::BTreeSet;
use std::ops::Range;

use super::marks::Mark;
use super::phrases::{after_lead_in, casts_doubt, stated_outcome, without_reason};
use crate::batch::Task;
use crate::game::Outcome;
use crate::jobs::answer::{Answer, AnswerForms};

const TEX_WRAPPERS: [&str; 7] =
    ["\\text{", "\\texttt{", "\\textbf{", "\\mathtt{", "\\mathbf{", "\\mathrm{", "\\fbox{"];

/// What a model said, without its thinking.
#[derive(Clone, Copy)]
pub(crate) struct Reply<'a> {
    pub(crate) text: &'a str,
    pub(crate) forms: AnswerForms<'a>,
}

/// A stretch of a reply that should hold an answer.
#[derive(Clone)]
pub(crate) struct MarkedAnswer {
    /// With its mark, if it has one.
    pub(crate) whole: Range<usize>,
    pub(crate) inner: Range<usize>,
    /// `None` if it cannot be read.
    pub(crate) answer: Option<Answer>,
}

impl<'a> Reply<'a> {
    /// The marked answer in a tag, a box or a match.
    pub(crate) fn enclosed(self, Mark { whole, inner }: Mark) -> MarkedAnswer {
        let answer = self.marked(&self.text[inner.clone()]);
        MarkedAnswer { whole, inner, answer }
    }

    /// The marked answer after a label: the rest of its line, or else the lines below it.
    pub(crate) fn labelled(self, label: Mark) -> MarkedAnswer {
        let rest = &self.text[label.inner];
        let (line, below) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
        let on_line = self.range_of(without_reason(line));
        let inner = if self.undecorated(line).is_empty() {
            self.block(below.lines()).unwrap_or(on_line)
        } else {
            on_line
        };
        let whole = label.whole.start..inner.end.max(self.range_of(line).end);
        self.enclosed(Mark { whole, inner })
    }

    /// The answer in the last line or code block.
    pub(crate) fn last_lines(self) -> Option<MarkedAnswer> {
        let range = self.block(self.text.lines().rev())?;
        let before = self.text[..range.start].trim_end();
        let before = before.strip_suffix("```text").unwrap_or(before);
        let answer = self.statement(&self.text[range.clone()]).filter(|_| !casts_doubt(before, ""));
        Some(MarkedAnswer { whole: range.clone(), inner: range, answer })
    }

    pub(crate) fn is_doubted(self, claim: &MarkedAnswer) -> bool {
        casts_doubt(&self.text[..claim.whole.start], &self.text[claim.whole.end..])
    }

    /// Whether a marked answer is an outcome that is written as 0 or 1. It might be a Grundy value.
    pub(crate) fn is_digit_for_outcome(self, claim: &MarkedAnswer) -> bool {
        self.forms.task == Task::Outcome
            && self.undecorated(&self.text[claim.inner.clone()]).starts_with(['0', '1'])
            && claim.answer.is_some()
    }

    /// Whether a marked answer differs from `answer`. One that cannot be read does so if any of its
    /// words does.
    pub(crate) fn disputes(self, claim: &MarkedAnswer, answer: &Answer) -> bool {
        match &claim.answer {
            Some(other) => !self.forms.agree(answer, other),
            None => self.has_other_answer(claim.inner.clone(), answer),
        }
    }

    /// Whether some word in a stretch is an answer that `answer` does not hold.
    pub(crate) fn has_other_answer(self, range: Range<usize>, answer: &Answer) -> bool {
        let is_gap = |c: char| {
            let is_symbol = c.is_ascii() && self.forms.symbols.has(c as u8);
            !is_symbol && (c.is_whitespace() || ",;:.!?()[]{}<>*_`$\"'“”→".contains(c))
        };
        let listed: BTreeSet<_> = match answer {
            Answer::Boards(listed) => listed.iter().collect(),
            _ => BTreeSet::new(),
        };
        let is_next_board =
            |board: &[u8]| board.len() == self.forms.asked.len() && board != self.forms.asked;
        let is_other = |word: &str| match self.forms.read_words(word) {
            Some(Answer::Boards(boards)) => {
                boards.iter().any(|board| is_next_board(board) && !listed.contains(board))
            }
            Some(Answer::Board(board)) if !is_next_board(&board) => false,
            Some(Answer::Outcome(_)) if word.starts_with(['0', '1']) => false,
            Some(other) => !self.forms.agree(answer, &other),
            None => false,
        };
        self.text[range].split(is_gap).filter(|word| !word.is_empty()).any(is_other)
    }

    fn range_of(self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    /// The code block that `lines` begin with, or as many of them as are answers, or the first.
    fn block(self, lines: impl Iterator<Item = &'a str>) -> Option<Range<usize>> {
        let is_fence =
            |line: &str| line.trim().strip_prefix("```").is_some_and(|rest| !rest.contains('`'));
        let mut lines =
            lines.filter(|line| !matches!(line.trim(), "" | "\\[" | "\\]" | "$$")).peekable();
        let first = *lines.peek()?;
        let taken: Vec<_> = if is_fence(first) {
            lines.skip(1).take_while(|line| !is_fence(line)).collect()
        } else {
            lines.take_while(|line| self.bare(line).is_some()).collect()
        };
        // The lines may have come from the last to the first.
        let one_end = self.range_of(taken.first().unwrap_or(&first));
        let other_end = self.range_of(taken.last().unwrap_or(&first));
        Some(one_end.start.min(other_end.start)..one_end.end.max(other_end.end))
    }

    /// An answer inside a mark, which may have two more forms than a bare one.
    fn marked(self, text: &str) -> Option<Answer> {
        let text = text.replace("\\boxed{", "{");
        if let Some(answer) = self.statement(&text) {
            return Some(answer);
        }
        if self.forms.task == Task::Outcome {
            return match &self.undecorated(&text).to_ascii_lowercase()[..] {
                "winning" => Some(Answer::Outcome(Outcome::Win)),
                "losing" => Some(Answer::Outcome(Outcome::Lose)),
                _ => None,
            };
        }
        let mut after_arrows = Vec::new();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let (before, after) = line.split_once('→').or_else(|| line.split_once("->"))?;
            self.forms
                .board(&self.undecorated(before))
                .filter(|board| board == self.forms.asked)?;
            after_arrows.push(after);
        }
        self.bare(&after_arrows.join("\n"))
    }

    /// A bare answer, or one of the known whole sentences.
    fn statement(self, text: &str) -> Option<Answer> {
        self.bare(text).or_else(|| {
            let sentence = self.undecorated(text);
            match self.forms.task {
                Task::Outcome => stated_outcome(&sentence).map(Answer::Outcome),
                Task::Move | Task::Moves => {
                    after_lead_in(&sentence).find_map(|rest| self.bare(rest))
                }
            }
        })
    }

    /// An answer with nothing but decoration around it, or around each of its lines.
    pub(crate) fn bare(self, text: &str) -> Option<Answer> {
        let whole = (!text.trim().is_empty()).then(|| self.forms.read_words(text));
        whole?.or_else(|| {
            let is_fence =
                |line: &str| line.trim().starts_with("```") && line.matches("```").count() == 1;
            let lines =
                text.lines().filter(|line| !is_fence(line)).map(|line| self.undecorated(line));
            let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
            self.forms.read_words(&lines.join("\n")).filter(|_| !lines.is_empty())
        })
    }

    /// A line without its bullet, its Markdown, its TeX and its full stop.
    fn undecorated(self, line: &str) -> String {
        let is_symbol = |c: char| c.is_ascii() && self.forms.symbols.has(c as u8);
        let mut line = line.trim().to_string();
        if line.contains('\\') {
            for wrapper in TEX_WRAPPERS.iter().chain(&["\\(", "\\)", "\\[", "\\]", "\\,", "\\ "]) {
                line = line.replace(wrapper, if wrapper.ends_with('{') { "{" } else { " " });
            }
            line = line.replace("\\{", "[").replace("\\}", "]");
        }
        let is_bullet = |word: &str| {
            matches!(word, "-" | "*" | "•" | ">")
                || word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok())
        };
        let strip = |text: &str| {
            let text = text.replace(|c: char| "{}*_`$\"“”'‘’".contains(c) && !is_symbol(c), "");
            text.trim()
                .trim_end_matches(|c: char| matches!(c, '.' | '!') && !is_symbol(c))
                .trim()
                .to_string()
        };
        let whole = strip(&line.replace("can't", "cannot"));
        // A `-` before a space is a bullet, unless it is a cell of a spaced board or a whole board.
        let may_have_bullet =
            self.forms.asked.len() > 1 && self.forms.spaced_board(&whole).is_none();
        match line.split_once(' ') {
            Some((word, item)) if may_have_bullet && is_bullet(word) => strip(item),
            _ => whole,
        }
    }
}
