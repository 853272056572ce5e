//! What the targets in `.fuzz/` run. Each panics only if it has found a fault.

use crate::game::{Cells, Symbols};
use crate::input::survey::check_ways_agree;
use crate::jobs::grade::answer;
use crate::{Board, Rules};

/// Any bytes as a file: its encoding, its dialect, its header and its rows.
pub fn file(bytes: &[u8]) {
    check_ways_agree(bytes, 1 + bytes.len() % 23);
}

/// Any bytes after a first row that makes the file JSON Lines.
pub fn json_lines(bytes: &[u8]) {
    file(&[b"{\"id\":1,\"board\":\"++\"}\n", bytes].concat());
}

/// Any text as a board, and as each kind of answer.
pub fn cell(text: &str) {
    if let Ok(board) = text.parse::<Board>() {
        assert_eq!(board.to_string().parse::<Board>().unwrap(), board);
    }
    let symbols = Symbols::default();
    let claim =
        answer::Claim::read(text, answer::AnswerKind::Auto, Cells::new(b"+++-++", 6, symbols));
    let position = "+++-++".parse::<Board>().unwrap().position(&Default::default());
    assert!(claim.is_none_or(|claim| {
        position.moves().filter(|&step| claim.names(step, 1, b'-')).count() <= 1
    }));
    assert!(answer::boards(text, symbols).iter().flatten().all(|board| symbols.spell(board)));
    answer::outcome(text);
}

/// Any text as the value of each flag that we parse ourselves.
pub fn flag(text: &str) {
    use crate::cli::parse;
    if let Ok(rules) = text.parse::<Rules>() {
        assert_eq!(rules.to_string().parse::<Rules>().unwrap(), rules);
    }
    assert!(parse::lengths(text).iter().all(|lengths| !lengths.is_empty()));
    let _ = (text.parse::<crate::jobs::split::Splits>(), text.parse::<Symbols>());
    let _ = (parse::count(text), parse::size(text), parse::delimiter(text), parse::encoding(text));
}
