//! Reads a bare answer. Whatever cannot be read is `None`, never an error.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::base::{Error, Result};
use crate::batch::Task;
use crate::game::{Move, Outcome, Symbols, clean, unwrap_field};

/// How a move is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AnswerKind {
    /// Either way.
    #[default]
    Auto,
    /// As the next board.
    Board,
    /// As START or START:WIDTH.
    Start,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    NoMove,
    Start(i64, Option<i64>),
    Board(Vec<u8>),
    Outcome(Outcome),
    Boards(Vec<Vec<u8>>),
}

impl Answer {
    pub(crate) fn text(&self) -> Vec<u8> {
        match self {
            Self::NoMove => "none".into(),
            Self::Start(start, None) => start.to_string().into(),
            Self::Start(start, Some(width)) => format!("{start}:{width}").into(),
            Self::Board(board) => board.clone(),
            Self::Outcome(outcome) => outcome.name().into(),
            Self::Boards(boards) => boards.join(&b' '),
        }
    }
}

/// The forms that an answer may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AnswerForms<'a> {
    pub(crate) task: Task,
    pub(crate) kind: AnswerKind,
    pub(crate) symbols: Symbols,
    /// The board in the question.
    pub(crate) asked: &'a [u8],
    /// The number that the answers give the first cell.
    pub(crate) index_base: u8,
}

impl AnswerForms<'_> {
    /// Refuses options under which answers cannot be read.
    pub(crate) fn check(self) -> Result<()> {
        let symbols = self.symbols;
        if self.index_base > 1 {
            return Err(
                Error::usage("the first cell is numbered 0 or 1").help("check `index_base`")
            );
        }
        if self.task == Task::Move
            && self.kind == AnswerKind::Auto
            && (symbols.plus.is_ascii_digit() || symbols.minus.is_ascii_digit())
        {
            return Err(Error::usage(
                "with these `symbols` an answer such as 10 could be a board or a start",
            )
            .help("pass `answer_kind=board` or `answer_kind=start`"));
        }
        Ok(())
    }

    pub(crate) fn read(self, field: &str) -> Option<Answer> {
        match self.task {
            Task::Move => self.read_move(field),
            Task::Outcome => {
                outcome(field, [&["lose", "false", "0", "0.0"], &["win", "true", "1", "1.0"]])
            }
            Task::Moves => self.boards(field).map(Answer::Boards),
        }
    }

    /// As `read`, but also in the words that people use, such as "yes".
    pub(crate) fn read_words(self, text: &str) -> Option<Answer> {
        self.read(text).or_else(|| match self.task {
            Task::Outcome => outcome(text, [&["no", "loses", "loss"], &["yes", "wins"]]),
            Task::Moves if unwrap_field(text).eq_ignore_ascii_case("none") => {
                Some(Answer::Boards(Vec::new()))
            }
            _ => None,
        })
    }

    /// Whether two answers say the same, though perhaps in different forms.
    pub(crate) fn agree(self, one: &Answer, other: &Answer) -> bool {
        match (one, other) {
            (Answer::Start(start, width), Answer::Start(other_start, other_width)) => {
                start == other_start && width.zip(*other_width).is_none_or(|(a, b)| a == b)
            }
            (start @ Answer::Start(..), Answer::Board(next))
            | (Answer::Board(next), start @ Answer::Start(..)) => {
                let Some(step) = flipped(self.asked, next, self.symbols) else { return false };
                let first = step.start as i64 + i64::from(self.index_base);
                self.agree(start, &Answer::Start(first, Some(step.width as i64)))
            }
            (Answer::Boards(one), Answer::Boards(other)) => {
                BTreeSet::from_iter(one) == BTreeSet::from_iter(other)
            }
            _ => one == other,
        }
    }

    fn read_move(self, field: &str) -> Option<Answer> {
        if let Some(next) = self.board(field).filter(|_| self.kind != AnswerKind::Start) {
            return Some(Answer::Board(next));
        }
        let text = unwrap_field(field);
        if text.eq_ignore_ascii_case("none") {
            return Some(Answer::NoMove);
        }
        let start = start_and_width(text).or_else(|| printed_move(text));
        let board =
            || self.spaced_board(text).or_else(|| self.shown_board(text)).map(Answer::Board);
        match self.kind {
            AnswerKind::Auto => start.or_else(board),
            AnswerKind::Board => board(),
            AnswerKind::Start => start,
        }
    }

    /// A board of the question's length with a space between its cells: `+ - - +`.
    pub(crate) fn spaced_board(self, text: &str) -> Option<Vec<u8>> {
        let is_spaced = text.split(' ').all(|cell| cell.chars().count() == 1);
        let board = is_spaced.then(|| self.board(&text.replace(' ', ""))).flatten();
        board.filter(|board| board.len() == self.asked.len())
    }

    /// A board as `show` marks its move, `+[--]+`, or the whole line that `show` prints for it.
    fn shown_board(self, text: &str) -> Option<Vec<u8>> {
        let mut words = text.split_whitespace();
        let first = words.next()?;
        let marked = if first.contains('[') {
            first
        } else {
            words.next().filter(|word| word.contains('['))?
        };
        let board = self.board(&marked.replace(['[', ']'], ""))?;
        let is_label = |word: &str| {
            ["start", "value", "winning"].contains(&word) || word.parse::<u64>().is_ok()
        };
        (words.all(is_label) && (first == marked || first.as_bytes() == board)).then_some(board)
    }

    pub(crate) fn board(self, field: &str) -> Option<Vec<u8>> {
        if self.symbols.spell(field.as_bytes()) {
            return Some(field.into());
        }
        let mut board = Vec::new();
        let could_be_one =
            !unwrap_field(field).starts_with(|c: char| c.is_ascii() && !self.symbols.has(c as u8));
        (could_be_one && clean(field.as_bytes(), self.symbols, &mut board).is_ok()).then_some(board)
    }

    /// A `-` or `+` that begins a line is a list's bullet, unless a board has just one cell.
    fn without_bullet(self, line: &str) -> &str {
        let item = line.trim_start().strip_prefix(['-', '+']).filter(|item| item.starts_with(' '));
        item.filter(|_| self.asked.len() > 1).unwrap_or(line)
    }

    /// Boards with spaces between them, or a JSON, Python or NumPy list of them.
    fn boards(self, field: &str) -> Option<Vec<Vec<u8>>> {
        let items = |list: &str| {
            let brackets = [('[', ']'), ('(', ')'), ('{', '}')];
            let inner = brackets
                .iter()
                .find_map(|&(open, close)| list.strip_prefix(open)?.strip_suffix(close));
            let lines = inner.unwrap_or(list).lines().map(|line| self.without_bullet(line));
            let items = lines.flat_map(|line| line.split(|c: char| c == ',' || c.is_whitespace()));
            items
                .filter(|item| !item.is_empty())
                .map(|item| self.board(item))
                .collect::<Option<_>>()
        };
        items(field.trim()).or_else(|| items(unwrap_field(field)))
    }
}

/// `START` or `START:WIDTH`.
fn start_and_width(text: &str) -> Option<Answer> {
    match text.split_once(':') {
        Some((start, width)) => {
            Some(Answer::Start(whole_number(start)?, Some(whole_number(width)?)))
        }
        None => Some(Answer::Start(whole_number(text)?, None)),
    }
}

/// A move as the library prints or returns it: `(1, 2)`, `[1, 2]`, `{"start":1,"width":2}`,
/// `Move { start: 1, width: 2 }` or `start 1`.
fn printed_move(text: &str) -> Option<Answer> {
    static MOVE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"[(\[] *([0-9]+) *, *([0-9]+) *[)\]]";
        let named = r#"(?:Move)?[ {]*"?start"?[ :=]+([0-9]+)(?:, *"?width"?[ :=]+([0-9]+))?[ }]*"#;
        Regex::new(&format!("^(?:{pair}|{named})$")).expect("the pattern is valid")
    });
    let groups = MOVE.captures(text)?;
    let mut numbers =
        groups.iter().skip(1).flatten().filter_map(|number| whole_number(number.as_str()));
    Some(Answer::Start(numbers.next()?, numbers.next()))
}

/// pandas writes `3.0` in a column of integers that has a gap. Too many digits still name a cell.
fn whole_number(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| {
        let text = text.trim().replace('\u{2212}', "-");
        let whole = text
            .split_once('.')
            .filter(|parts| parts.1.bytes().all(|digit| digit == b'0'))
            .map_or(&text[..], |parts| parts.0);
        let is_digits = !whole.is_empty() && whole.bytes().all(|digit| digit.is_ascii_digit());
        whole.parse().ok().or(is_digits.then_some(i64::MAX))
    })
}

/// `words` holds the words for a loss, and then those for a win.
fn outcome(field: &str, words: [&[&str]; 2]) -> Option<Answer> {
    let text = unwrap_field(field);
    let wins =
        words.iter().position(|words| words.iter().any(|word| word.eq_ignore_ascii_case(text)))?;
    Some(Answer::Outcome(Outcome::from_win(wins == 1)))
}

/// The one stretch of `+`, perhaps round the end, whose flip gives `next`.
pub(crate) fn flipped(board: &[u8], next: &[u8], symbols: Symbols) -> Option<Move> {
    let len = Some(board.len()).filter(|&len| len == next.len())?;
    let differs = |cell: usize| board[cell] != next[cell];
    let width = (0..len).filter(|&cell| differs(cell)).count();
    let start = (0..len)
        .find(|&cell| differs(cell) && !differs(cell.checked_sub(1).unwrap_or(len - 1)))
        .unwrap_or(0);
    let is_flipped = |cell: usize| differs(cell % len) && next[cell % len] == symbols.minus;
    (start..start + width).all(is_flipped).then_some(Move::new(start, width))
}
