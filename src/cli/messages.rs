//! What the command says on standard error.

use std::io::{self, Write};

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
