//! Finds the answer in a longer reply, in time linear in the reply. It never picks among several.

use std::str::FromStr;

use regex_lite::Regex;

use super::answer::{Answer, Forms, Task};
use crate::base::{Error, literal, quoted};

/// Words after which a sentence may mean the opposite of the answer in it.
const DOUBTS: [&str; 14] = [
    "not", "never", "cannot", "neither", "nor", "or", "either", "if", "whether", "unless", "maybe",
    "avoid", "second", "opponent",
];
const WRAPPERS: [&str; 7] =
    ["\\text{", "\\texttt{", "\\textbf{", "\\mathtt{", "\\mathbf{", "\\mathrm{", "\\fbox{"];

/// Where the answer stands in a reply, parsed from `auto`, `off` or a regular expression.
///
/// `auto`, the default, knows the ways of chat models. `off` takes the whole cell. Of a pattern the
/// last match counts, or its first group.
#[derive(Clone, Debug, Default)]
pub struct Extract(Way);

#[derive(Clone, Debug, Default)]
enum Way {
    #[default]
    Auto,
    Off,
    Pattern(Regex),
}

impl FromStr for Extract {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // One search runs through all matches and keeps the last. A search for each would be quadratic.
        let pattern =
            || Regex::new(text).and_then(|_| Regex::new(&format!("^(?:(?s:.*?)({text}))+")));
        let invalid = |error| {
            Error::usage(format!("{} is no regular expression: {}", quoted(text), literal(error)))
                .help("give auto, off or a pattern such as \"ANSWER=(.*)\"")
        };
        Ok(Self(match text {
            "auto" => Way::Auto,
            "off" => Way::Off,
            _ => Way::Pattern(pattern().map_err(invalid)?),
        }))
    }
}

impl Extract {
    /// `asked` is the board of the question, which a reply may repeat.
    pub(super) fn answer(&self, reply: &str, forms: Forms, asked: &[u8]) -> Option<Answer> {
        match &self.0 {
            Way::Off => forms.read(reply),
            Way::Auto => forms
                .read(reply)
                .or_else(|| Reply { forms, asked }.answer(&without_thoughts(reply))),
            Way::Pattern(pattern) => {
                let groups = pattern.captures(reply)?;
                let last = groups.get(1)?;
                let found = if groups.len() > 2 {
                    groups.get(2).filter(|group| group.start() >= last.start())?
                } else {
                    last
                };
                Reply { forms, asked }.bare(found.as_str())
            }
        }
    }
}

/// A block that is never closed runs to the end, and one that was opened in the prompt from the start.
fn without_thoughts(reply: &str) -> String {
    let (mut kept, mut is_thinking) = (String::new(), false);
    for (index, part) in reply.split('<').enumerate() {
        let tag = |names: [&str; 2]| {
            names.into_iter().find_map(|name| part.strip_prefix(name)).filter(|_| index > 0)
        };
        if tag(["think>", "thinking>"]).is_some() {
            is_thinking = true;
        } else if let Some(rest) = tag(["/think>", "/thinking>"]) {
            kept.truncate(if is_thinking { kept.len() } else { 0 });
            kept.extend(["\n", rest]);
            is_thinking = false;
        } else if !is_thinking {
            kept.extend([if index > 0 { "<" } else { "" }, part]);
        }
    }
    kept
}

#[derive(Clone, Copy)]
struct Reply<'a> {
    forms: Forms,
    asked: &'a [u8],
}

impl Reply<'_> {
    fn answer(self, text: &str) -> Option<Answer> {
        let lower = text.to_ascii_lowercase();
        if let Some(at) = lower.rfind("<answer>") {
            let (inner, len) = (&text[at + 8..], lower[at + 8..].find("</answer>"));
            let inner = &inner[..len.unwrap_or(inner.len())];
            return self.bare(boxed(inner).unwrap_or(inner)).or_else(|| self.sentence(inner));
        }
        if let Some(inner) = boxed(text) {
            // Two boxes in one line are two candidates.
            let line = text[..text.rfind("\\boxed{")?].rsplit('\n').next()?;
            return self.bare(inner).filter(|answer| {
                boxed(line).is_none_or(|other| self.bare(other).as_ref() == Some(answer))
            });
        }
        match after_label(&lower) {
            Some(at) => {
                let (line, below) = text[at..].split_once('\n').unwrap_or((&text[at..], ""));
                if self.plain(line).is_empty() {
                    self.block(below.lines())
                } else {
                    self.bare(line).or_else(|| self.sentence(line))
                }
            }
            None => self.block(text.lines().rev()),
        }
    }

    /// The code block that some lines begin with, or as many of them as are answers, or the first.
    fn block<'t>(self, lines: impl Iterator<Item = &'t str>) -> Option<Answer> {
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
        if taken.is_empty() { self.sentence(first) } else { self.bare(&taken.join("\n")) }
    }

    /// An answer with nothing but decoration around it, or around each of its lines.
    fn bare(self, text: &str) -> Option<Answer> {
        self.forms.read_words(text).or_else(|| {
            let lines: Vec<_> = text
                .lines()
                .filter(|line| !line.trim().starts_with("```") || line.matches("```").count() > 1)
                .map(|line| self.plain(line))
                .collect();
            let lines: Vec<_> =
                lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()).collect();
            self.forms.read_words(&lines.join("\n")).filter(|_| !lines.is_empty())
        })
    }

    /// A line without its bullet, its Markdown, its TeX and its full stop.
    fn plain(self, line: &str) -> String {
        let is_mark = |c: char| {
            "*_`$\"“”'‘’".contains(c) && !(c.is_ascii() && self.forms.symbols.has(c as u8))
        };
        let mut line = line.trim().to_string();
        for wrapper in WRAPPERS.iter().chain(&["\\(", "\\)", "\\[", "\\]", "\\,", "\\ "]) {
            line = line.replace(wrapper, if wrapper.ends_with('{') { "{" } else { " " });
        }
        line = line.replace("\\{", "[").replace("\\}", "]").replace(['{', '}'], "");
        let is_bullet = |word: &str| {
            matches!(word, "-" | "*" | "•" | ">")
                || word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok())
        };
        // A `-` before a space is a bullet, unless one cell is a whole board.
        let item = line
            .split_once(' ')
            .filter(|(word, _)| is_bullet(word) && self.asked.len() > 1)
            .map_or(&line[..], |parts| parts.1);
        let item = item.replace(is_mark, "");
        let is_stop = |c: char| matches!(c, '.' | '!') && !self.forms.symbols.has(c as u8);
        item.trim().trim_end_matches(is_stop).trim().into()
    }

    /// The one answer among other words.
    fn sentence(self, line: &str) -> Option<Answer> {
        let plain = self.plain(line);
        let is_gap = |c: char| c.is_whitespace() || ",;()[]=→".contains(c);
        let words = plain
            .split(is_gap)
            .map(|word| word.trim_end_matches([':', '.', '!']))
            .filter(|word| !word.is_empty());
        let is_doubt = |word: &str| DOUBTS.iter().any(|doubt| doubt.eq_ignore_ascii_case(word));
        if line.contains('?')
            || line.contains("n't")
            || line.contains("n’t")
            || words.clone().any(is_doubt)
        {
            return None;
        }
        let boards = |word| {
            self.forms
                .board(word)
                .filter(|board| board.len() == self.asked.len() && board != self.asked)
        };
        if self.forms.task == Task::Moves {
            return Some(words.filter_map(boards).collect::<Vec<_>>())
                .filter(|boards| !boards.is_empty())
                .map(Answer::Boards);
        }
        let mut answers =
            words.enumerate().filter_map(|(index, word)| match self.forms.read_words(word)? {
                Answer::Board(_) => boards(word).map(Answer::Board),
                // In a sentence "no" and numbers mostly mean something else.
                Answer::Outcome(_)
                    if index > 0
                        && (word.eq_ignore_ascii_case("no") || word.starts_with(['0', '1'])) =>
                {
                    None
                }
                answer => Some(answer),
            });
        let first = answers.next()?;
        // "Player 2 wins" is a loss.
        let names_other =
            self.forms.task == Task::Outcome && plain.to_ascii_lowercase().contains("player 2");
        (!names_other && answers.all(|answer| answer == first)).then_some(first)
    }
}

/// What the last `\boxed{}` holds.
fn boxed(text: &str) -> Option<&str> {
    let (inner, mut depth) = (&text[text.rfind("\\boxed{")? + 7..], 1);
    let end = inner.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    Some(&inner[..end?])
}

/// Where the last `answer:`, `answer is` or the like ends.
fn after_label(lower: &str) -> Option<usize> {
    lower.rmatch_indices("answer").find_map(|(at, label)| {
        let rest = lower[at + label.len()..].trim_start_matches(['*', '_', '"', ' ']);
        let is_heading = rest.starts_with(['\n', '\r']);
        let rest = ["is:", "is ", "is\n", ":", "=", "："]
            .iter()
            .find_map(|sign| rest.strip_prefix(sign))
            .or(is_heading.then_some(rest))?;
        Some(lower.len() - rest.len())
    })
}
