//! Finds the answer in a longer reply. It never picks among several, and when in doubt finds none.

use std::fmt;
use std::str::FromStr;

use regex::Regex;

use super::chat::{assistant_text, final_words, next_question};
use super::marks;
use super::marks::Mark;
use super::reply::{MarkedAnswer, Reply};
use crate::base::{Error, Result, literal, quoted};
use crate::formats::csv::guard::without_guard;
use crate::jobs::answer::{Answer, AnswerForms};

/// Where to find the answer in a reply, parsed from `auto`, `strict`, `off` or a regular
/// expression.
///
/// `auto`, the default, understands the formats of chat models. `strict` takes only the whole
/// reply, or an `<answer>` or a `\boxed{}`. `off` takes the whole field. A pattern takes its match,
/// or that match's first group. Whichever is used, all answers that a reply marks must agree.
#[derive(Clone, Debug, Default)]
pub struct Extract(Mode);

#[derive(Clone, Debug, Default)]
enum Mode {
    #[default]
    Auto,
    Strict,
    Off,
    Pattern(Regex),
}

/// How an answer was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Cell,
    Tag,
    Box,
    Label,
    LastLine,
    Pattern,
}

impl Method {
    pub(crate) const NAMES: &[&str] = &["cell", "tag", "box", "label", "last_line", "pattern"];
}

#[derive(Debug)]
pub(crate) struct ExtractedAnswer {
    pub(crate) answer: Answer,
    pub(crate) method: Method,
}

impl fmt::Display for Extract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.0 {
            Mode::Auto => "auto",
            Mode::Strict => "strict",
            Mode::Off => "off",
            Mode::Pattern(pattern) => pattern.as_str(),
        })
    }
}

impl FromStr for Extract {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |error: regex::Error| {
            let complaint = error.to_string();
            let complaint = literal(complaint.rsplit("error: ").next().unwrap_or_default());
            Error::usage(format!("{} is not a regular expression: {complaint}", quoted(text)))
                .help("give auto, strict, off or a pattern such as \"ANSWER=(.*)\"")
        };
        Ok(Self(match text {
            "auto" => Mode::Auto,
            "strict" => Mode::Strict,
            "off" => Mode::Off,
            _ => Mode::Pattern(Regex::new(text).map_err(invalid)?),
        }))
    }
}

impl Extract {
    pub(crate) fn find(&self, field: &str, forms: AnswerForms) -> Option<ExtractedAnswer> {
        let field = without_guard(field);
        if !matches!(self.0, Mode::Pattern(_))
            && let Some(answer) = forms.read(field)
        {
            return Some(ExtractedAnswer { answer, method: Method::Cell });
        } else if matches!(self.0, Mode::Off) {
            return None;
        }
        let text = final_words(&assistant_text(field));
        let whole = Reply { text: &text, forms };
        let Some((before, after)) = next_question(&text).map(|start| text.split_at(start)) else {
            return self.find_in(whole);
        };
        let Some(found) = self.find_in(Reply { text: before, forms }) else {
            return self.find_in(whole);
        };

        // The line may begin another question, or a correction. So no later answer may differ.
        let claims = self.marked_claims(whole);
        let is_disputed = claims.iter().any(|(_, claim)| whole.disputes(claim, &found.answer));
        let others = [whole, Reply { text: after, forms }].map(|reply| self.find_in(reply));
        let all_agree =
            others.iter().flatten().all(|other| forms.agree(&found.answer, &other.answer));
        (all_agree && !is_disputed).then_some(found)
    }

    fn find_in(&self, reply: Reply) -> Option<ExtractedAnswer> {
        let claims = self.marked_claims(reply);
        let (method, chosen) = self.choose(reply, &claims)?;
        let answer = chosen.answer?;

        let is_disputed = claims.iter().any(|(_, other)| reply.disputes(other, &answer));
        let list_goes_on = matches!(answer, Answer::Boards(_))
            && reply.has_other_answer(chosen.inner.end..reply.text.len(), &answer);
        (!is_disputed && !list_goes_on).then_some(ExtractedAnswer { answer, method })
    }

    /// All that a reply marks as its answer.
    fn marked_claims(&self, reply: Reply) -> Vec<(Method, MarkedAnswer)> {
        let mut claims = Vec::new();
        if let Mode::Pattern(pattern) = &self.0 {
            let matches = matches_of(pattern, reply.text).into_iter();
            claims.extend(matches.map(|mark| (Method::Pattern, reply.enclosed(mark))));
        }
        let lower = reply.text.to_ascii_lowercase();
        let (tags, boxes) = (marks::tags(&lower), marks::boxes(reply.text));
        claims.extend(tags.into_iter().map(|mark| (Method::Tag, reply.enclosed(mark))));
        claims.extend(boxes.into_iter().map(|mark| (Method::Box, reply.enclosed(mark))));
        let labels = marks::labels(&lower).into_iter();
        claims.extend(labels.map(|mark| (Method::Label, reply.labelled(mark))));
        claims
            .retain(|(method, claim)| *method == Method::Tag || !reply.is_digit_for_outcome(claim));
        claims
    }

    /// The marked answer that this mode takes for the answer.
    fn choose(
        &self,
        reply: Reply,
        claims: &[(Method, MarkedAnswer)],
    ) -> Option<(Method, MarkedAnswer)> {
        let last = |wanted: Method| claims.iter().rfind(|(method, _)| *method == wanted).cloned();
        let unless_doubted =
            |chosen: (Method, MarkedAnswer)| (!reply.is_doubted(&chosen.1)).then_some(chosen);
        if let Mode::Pattern(_) = self.0 {
            return last(Method::Pattern);
        }
        if let Some(enclosed) = last(Method::Tag).or_else(|| last(Method::Box)) {
            return unless_doubted(enclosed);
        }
        if let answer @ Some(_) = reply.bare(reply.text) {
            let whole = 0..reply.text.len();
            return Some((
                Method::Cell,
                MarkedAnswer { whole: whole.clone(), inner: whole, answer },
            ));
        }
        if let Mode::Strict = self.0 {
            return None;
        }
        if let Some(labelled) = last(Method::Label) {
            return unless_doubted(labelled);
        }
        let last_lines = reply.last_lines().filter(|claim| !reply.is_digit_for_outcome(claim))?;
        Some((Method::LastLine, last_lines))
    }
}

/// Each match of a pattern. Its first group is the answer, if it has one.
fn matches_of(pattern: &Regex, text: &str) -> Vec<Mark> {
    let mut marks = Vec::new();
    for groups in pattern.captures_iter(text) {
        if let Some(inner) = groups.get(pattern.captures_len().min(2) - 1) {
            marks.push(Mark { whole: groups.get_match().range(), inner: inner.range() });
        }
    }
    marks
}
