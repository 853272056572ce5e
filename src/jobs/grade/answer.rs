//! Reads a player's answer. Whatever cannot be read is `None`, never an error.

use crate::game::{Cells, Outcome, Step, Symbols, clean, unwrap_cell};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum AnswerKind {
    #[default]
    Auto,
    Board,
    Start,
}

/// An answer to the task `move`.
pub(crate) enum Claim {
    NoMove,
    Start {
        start: i64,
        width: Option<i64>,
    },
    /// The next board, and how many cells it flips; `None` if flips alone do not give it.
    Board(Vec<u8>, Option<usize>),
}

impl Claim {
    pub(crate) fn read(cell: &str, kind: AnswerKind, cells: Cells) -> Option<Self> {
        let text = unwrap_cell(cell);
        if text.eq_ignore_ascii_case("none") {
            return Some(Self::NoMove);
        }
        if let Some(next) = board(cell, cells.symbols).filter(|_| kind != AnswerKind::Start) {
            let mut changes =
                cells.bytes().iter().zip(&next).filter(|(before, after)| before != after);
            let flips = changes.try_fold(0, |flips, (&before, _)| {
                (before == cells.symbols.plus).then_some(flips + 1)
            });
            let flips = flips.filter(|_| next.len() == cells.len);
            return Some(Self::Board(next, flips));
        }
        let (start, width) =
            text.split_once(':').map_or((text, None), |(start, width)| (start, Some(width)));
        let width = width.map_or(Some(None), |width| whole_number(width).map(Some))?;
        Some(Self::Start { start: whole_number(start)?, width })
            .filter(|_| kind != AnswerKind::Board)
    }

    pub(crate) fn names(&self, step: Step, index_base: i64, minus: u8) -> bool {
        match self {
            Self::NoMove => false,
            Self::Start { start, width } => {
                *start == step.start as i64 + index_base
                    && width.is_none_or(|width| width == step.width as i64)
            }
            Self::Board(next, flips) => {
                *flips == Some(step.width)
                    && (step.start..step.start + step.width)
                        .all(|cell| next[cell % next.len()] == minus)
            }
        }
    }
}

/// pandas writes `3.0` in a column of integers that has a gap. Too many digits still name a place.
fn whole_number(text: &str) -> Option<i64> {
    let text = text.trim().replace('\u{2212}', "-");
    let whole = text
        .split_once('.')
        .filter(|parts| parts.1.bytes().all(|digit| digit == b'0'))
        .map_or(&text[..], |parts| parts.0);
    let is_digits = !whole.is_empty() && whole.bytes().all(|digit| digit.is_ascii_digit());
    whole.parse().ok().or(is_digits.then_some(i64::MAX))
}

fn board(cell: &str, symbols: Symbols) -> Option<Vec<u8>> {
    let mut board = Vec::new();
    let could_be_one =
        !unwrap_cell(cell).starts_with(|c: char| c.is_ascii() && !symbols.has(c as u8));
    (could_be_one && clean(cell.as_bytes(), symbols, &mut board).is_ok()).then_some(board)
}

pub(crate) fn outcome(cell: &str) -> Option<Outcome> {
    let is_among =
        |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(unwrap_cell(cell)));
    let (wins, loses) =
        (is_among(["win", "true", "1", "1.0"]), is_among(["lose", "false", "0", "0.0"]));
    (wins || loses).then(|| Outcome::from_win(wins))
}

/// Boards with spaces between them, or a JSON, Python or NumPy list of them.
pub(crate) fn boards(cell: &str, symbols: Symbols) -> Option<Vec<Vec<u8>>> {
    let items = |list: &str| {
        let brackets = [('[', ']'), ('(', ')'), ('{', '}')];
        let inner =
            brackets.iter().find_map(|&(open, close)| list.strip_prefix(open)?.strip_suffix(close));
        let items = inner.unwrap_or(list).split(|c: char| c == ',' || c.is_whitespace());
        items
            .filter(|item| !item.is_empty())
            .map(|item| board(item, symbols))
            .collect::<Option<_>>()
    };
    items(cell.trim()).or_else(|| items(unwrap_cell(cell)))
}
