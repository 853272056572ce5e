//! Finds the answer in a longer reply. It never picks among several, and when in doubt finds none.

use std::ops::Range;
use std::str::FromStr;

use regex::Regex;

use super::answer::{Answer, Forms, Task};
use super::chat::{assistant_text, final_words};
use super::phrases::{after_lead_in, casts_doubt, stated_outcome, without_reason};
use crate::base::{Error, literal, quoted};

const TEX_WRAPPERS: [&str; 7] =
    ["\\text{", "\\texttt{", "\\textbf{", "\\mathtt{", "\\mathbf{", "\\mathrm{", "\\fbox{"];

/// Where the answer stands in a reply, parsed from `auto`, `strict`, `off` or a regular expression.
///
/// `auto`, the default, knows the ways of chat models. `strict` takes only the whole reply, or its
/// single `<answer>` or `\boxed{}`. `off` takes the whole cell. Of a pattern the last match counts,
/// or that match's first group.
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
pub(super) enum Method {
    Cell,
    Tag,
    Box,
    Label,
    LastLine,
    Pattern,
}

impl Method {
    pub(super) const NAMES: &[&str] = &["cell", "tag", "box", "label", "last_line", "pattern"];
}

#[derive(Debug)]
pub(super) struct Found {
    pub(super) answer: Answer,
    pub(super) method: Method,
}

fn found_by(method: Method, answer: Option<Answer>) -> Option<Found> {
    answer.map(|answer| Found { answer, method })
}

impl FromStr for Extract {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |error: regex::Error| {
            let complaint = error.to_string();
            let complaint = literal(complaint.rsplit("error: ").next().unwrap_or_default());
            Error::usage(format!("{} is no regular expression: {complaint}", quoted(text)))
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
    pub(super) fn find(&self, cell: &str, forms: Forms) -> Option<Found> {
        match &self.0 {
            Mode::Off => found_by(Method::Cell, forms.read(cell)),
            Mode::Auto | Mode::Strict => found_by(Method::Cell, forms.read(cell)).or_else(|| {
                let text = final_words(&assistant_text(cell));
                Reply { text: &text, forms }.find(matches!(self.0, Mode::Strict))
            }),
            Mode::Pattern(pattern) => {
                let text = assistant_text(cell);
                let last = pattern.find_iter(&text).last()?;
                let inner = match pattern.captures_len() {
                    1 => last,
                    _ => pattern.captures_at(&text, last.start())?.get(1)?,
                };
                found_by(Method::Pattern, Reply { text: &text, forms }.bare(inner.as_str()))
            }
        }
    }
}

/// An `<answer>` or a `\boxed{}`.
struct Marked {
    whole: Range<usize>,
    inner: Range<usize>,
}

/// A tag that is never closed runs to the next one, since generation often stops at `</answer>`.
fn tags(lower: &str) -> Vec<Marked> {
    let starts: Vec<_> = lower.match_indices("<answer>").map(|(start, _)| start).collect();
    let limits = starts.iter().skip(1).copied().chain([lower.len()]);
    let tag = |(&start, limit): (&usize, usize)| {
        let inner = start + "<answer>".len();
        match lower[inner..limit].find("</answer>") {
            Some(len) => {
                Marked { whole: start..inner + len + "</answer>".len(), inner: inner..inner + len }
            }
            None => Marked { whole: start..limit, inner: inner..limit },
        }
    };
    starts.iter().zip(limits).map(tag).collect()
}

/// A box that is never closed holds nothing.
fn boxes(text: &str) -> Vec<Marked> {
    let (mut boxes, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find("\\boxed{").map(|found| at + found) {
        let (inner, mut depth) = (start + "\\boxed{".len(), 1);
        let len = text[inner..].bytes().position(|byte| {
            depth += i64::from(byte == b'{') - i64::from(byte == b'}');
            depth == 0
        });
        at = len.map_or(text.len(), |len| inner + len + 1);
        boxes.push(Marked { whole: start..at, inner: inner..inner + len.unwrap_or(0) });
    }
    boxes
}

/// The range of the last label such as `Answer:` or `answer is`.
fn last_label(lower: &str) -> Option<Range<usize>> {
    lower.rmatch_indices("answer").find_map(|(start, word)| {
        let rest = lower[start + word.len()..].trim_start_matches(['*', '_', '"', ' ']);
        let is_heading = rest.starts_with(['\n', '\r']);
        let signs = ["is:", "is ", "is\n", ":", "=", "："];
        let rest =
            signs.iter().find_map(|sign| rest.strip_prefix(sign)).or(is_heading.then_some(rest))?;
        Some(start..lower.len() - rest.len())
    })
}

#[derive(Clone, Copy)]
struct Reply<'a> {
    text: &'a str,
    forms: Forms,
}

impl<'a> Reply<'a> {
    fn find(self, is_strict: bool) -> Option<Found> {
        let lower = self.text.to_ascii_lowercase();
        let (tags, boxes) = (tags(&lower), boxes(self.text));
        if is_strict && (tags.len() > 1 || boxes.len() > 1) {
            return None;
        }
        if let Some(last) = tags.last() {
            // A box outside the tag is one more candidate.
            let later_boxes =
                boxes.iter().filter(|other| is_strict || other.whole.start > last.whole.start);
            return found_by(Method::Tag, self.undisputed(last, tags.iter().chain(later_boxes)));
        }
        if let Some(last) = boxes.last() {
            // Boxes on earlier lines are often steps on the way.
            let line_start = self.text[..last.whole.start].rfind('\n').unwrap_or(0);
            let same_line = boxes.iter().filter(|other| other.whole.start >= line_start);
            return found_by(Method::Box, self.undisputed(last, same_line));
        }
        if let Some(answer) = self.bare(self.text) {
            return found_by(Method::Cell, Some(answer));
        }
        match last_label(&lower) {
            _ if is_strict => None,
            Some(label) => found_by(Method::Label, self.labelled(label)),
            None => found_by(Method::LastLine, self.last_lines()),
        }
    }

    /// The answer in `chosen`, unless one of `others` holds a different one.
    fn undisputed<'m>(
        self,
        chosen: &Marked,
        others: impl Iterator<Item = &'m Marked>,
    ) -> Option<Answer> {
        let read = |marked: &Marked| {
            let inner = &self.text[marked.inner.clone()];
            self.statement(&inner.replace("\\boxed{", "{"))
        };
        let answer = self.unless_doubted(chosen.whole.clone(), read(chosen))?;
        others.filter_map(read).all(|other| other == answer).then_some(answer)
    }

    fn unless_doubted(self, range: Range<usize>, answer: Option<Answer>) -> Option<Answer> {
        answer.filter(|_| !casts_doubt(&self.text[..range.start], &self.text[range.end..]))
    }

    fn range_of(self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    fn labelled(self, label: Range<usize>) -> Option<Answer> {
        let rest = &self.text[label.end..];
        let (line, below) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
        let (range, answer) = match self.undecorated(line).is_empty() {
            true => self.block(below.lines())?,
            false => (self.range_of(line), self.statement(without_reason(line))),
        };
        self.unless_doubted(label.start..range.end, answer)
    }

    fn last_lines(self) -> Option<Answer> {
        let (range, answer) = self.block(self.text.lines().rev())?;
        let before = self.text[..range.start].trim_end();
        let before = before.strip_suffix("```text").unwrap_or(before);
        answer.filter(|_| !casts_doubt(before, ""))
    }

    /// Reads the code block that `lines` begin with, or as many of them as are answers, or the first.
    fn block(self, lines: impl Iterator<Item = &'a str>) -> Option<(Range<usize>, Option<Answer>)> {
        let is_fence =
            |line: &str| line.trim().strip_prefix("```").is_some_and(|rest| !rest.contains('`'));
        let mut lines =
            lines.filter(|line| !matches!(line.trim(), "" | "\\[" | "\\]" | "$$")).peekable();
        let first = *lines.peek()?;
        let mut taken: Vec<_> = match is_fence(first) {
            true => lines.skip(1).take_while(|line| !is_fence(line)).collect(),
            false => lines.take_while(|line| self.bare(line).is_some()).collect(),
        };
        taken.sort_by_key(|line| line.as_ptr());
        let (Some(top), Some(bottom)) = (taken.first(), taken.last()) else {
            return Some((self.range_of(first), self.statement(first)));
        };
        Some((self.range_of(top).start..self.range_of(bottom).end, self.bare(&taken.join("\n"))))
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
    fn bare(self, text: &str) -> Option<Answer> {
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
        let may_have_bullet = self.forms.cells > 1 && self.forms.spaced_board(&whole).is_none();
        match line.split_once(' ') {
            Some((word, item)) if may_have_bullet && is_bullet(word) => strip(item),
            _ => whole,
        }
    }
}
