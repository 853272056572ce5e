//! What the command says on standard error.

use std::io::{self, Write};

use crate::game::{Board, KeyText};

/// Prints a line. If standard error is closed, the job goes on regardless.
pub(super) fn say(line: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// An option as a flag: `search_limit=5` is `--search-limit 5`.
pub(super) fn as_flag(option: &str) -> String {
    match option.split_once('=') {
        Some((name, value)) => format!("--{} {value}", name.replace('_', "-")),
        None => format!("--{}", option.replace('_', "-")),
    }
}

/// The advice for a word that should name a file, but is a board or a key.
pub(super) fn hint_for_board(word: &str) -> Option<String> {
    // The key of a board without moves is just `runs`, which more likely means a folder.
    let is_key = KeyText::parse(word).is_some_and(|key| !key.lengths.is_empty());
    // `-` is standard input, and `--` ends the flags.
    let is_board = !matches!(word, "" | "-" | "--") && word.parse::<Board>().is_ok();
    (is_key || is_board)
        .then(|| format!("this command reads files; for one board, run: flipgame show {word}"))
}
