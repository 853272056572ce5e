//! The text of a board: its two symbols, and how a field as people write it is cleaned.

use std::str::FromStr;

use crate::base::{Error, Result, grouped, quoted};

/// The most cells that a board may have.
pub const MAX_BOARD_CELLS: usize = 10_000_000;

/// The two characters that represent `+` and `-`, parsed from a text such as `10`.
///
/// Neither ever needs quoting in CSV or JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbols {
    pub(crate) plus: u8,
    pub(crate) minus: u8,
}

impl Default for Symbols {
    fn default() -> Self {
        Self { plus: b'+', minus: b'-' }
    }
}

impl Symbols {
    /// The symbol that a character represents, if any.
    fn read(self, c: char) -> Option<u8> {
        let byte = match c {
            '\u{2212}' => b'-',
            // The full-width forms of ASCII.
            '\u{ff01}'..='\u{ff5e}' => (c as u32 - 0xfee0) as u8,
            _ => u8::try_from(c).ok()?,
        };
        self.has(byte).then_some(byte)
    }

    #[inline(always)]
    pub(crate) fn has(self, byte: u8) -> bool {
        (byte == self.plus) | (byte == self.minus)
    }

    /// Whether `text` is a board that needs no cleaning.
    pub(crate) fn spell(self, text: &[u8]) -> bool {
        !text.is_empty() && text.iter().fold(true, |all, &byte| all & self.has(byte))
    }
}

impl std::fmt::Display for Symbols {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", char::from(self.plus), char::from(self.minus))
    }
}

impl FromStr for Symbols {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let usable = |byte: u8| byte.is_ascii_graphic() && !b"\"',;|\\=[]{}:".contains(&byte);
        match *text.as_bytes() {
            [plus, minus] if plus != minus && usable(plus) && usable(minus) => Ok(Self { plus, minus }),
            _ => Err(Error::usage(format!("{} cannot represent + and -", quoted(text))).help(
                "give two different ASCII characters, such as 10 or XO, and none of \" ' , ; : | \\ = [ ] { }",
            )),
        }
    }
}

/// Removes what people and spreadsheets put around a value: spaces, quotes, `'` and `="…"`.
pub(crate) fn unwrap_field(cell: &str) -> &str {
    let trim = |text| {
        str::trim_matches(text, |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
    };
    let cell = trim(cell);
    let wrappers = [("=\"", "\""), ("\"", "\""), ("“", "”"), ("'", "'"), ("‘", "’"), ("'", "")];
    let inner =
        wrappers.iter().find_map(|(open, close)| cell.strip_prefix(open)?.strip_suffix(close));
    inner.map_or(cell, trim)
}

/// Replaces `board` with the clean form of `cell`.
pub(crate) fn clean(cell: &[u8], symbols: Symbols, board: &mut Vec<u8>) -> Result<()> {
    board.clear();
    if symbols.spell(cell) {
        check_length(cell.len())?;
        board.extend_from_slice(cell);
        return Ok(());
    }
    let cell = String::from_utf8_lossy(cell);
    let text = unwrap_field(&cell);
    if text.is_empty() {
        return Err(Error::data("the board is missing").help("fill it in"));
    }
    for (index, c) in text.chars().enumerate() {
        board.push(symbols.read(c).ok_or_else(|| stray_character(text, index, c, symbols))?);
    }
    check_length(board.len())
}

fn check_length(cells: usize) -> Result<()> {
    if cells <= MAX_BOARD_CELLS {
        return Ok(());
    }
    let cause = format!(
        "the board has {} cells, past the limit of {}",
        grouped(cells),
        grouped(MAX_BOARD_CELLS)
    );
    Err(Error::limit(cause).help("cut it into shorter boards"))
}

fn is_spreadsheet_error(text: &str) -> bool {
    let numbered = text.strip_prefix("Err:5").is_some_and(|rest| rest.len() == 2);
    // Excel translates these, as in #NOM? and #¿NOMBRE?, but keeps their shape.
    let shaped = text.len() > 3 && text.starts_with('#') && text.ends_with(['?', '!']);
    numbered || text == "#N/A" || (shaped && !text.contains(|c: char| c.is_lowercase()))
}

fn stray_character(text: &str, index: usize, c: char, symbols: Symbols) -> Error {
    if is_spreadsheet_error(text) {
        return Error::data(format!("{} is what a spreadsheet leaves when it takes a board for a formula", quoted(text)))
            .help("enter the boards again in a column formatted as text; `formula_guard=all` writes files that open as text");
    }
    let number = index + 1;
    let (plus, minus) = (char::from(symbols.plus), char::from(symbols.minus));
    if let '–' | '—' = c {
        let name = if c == '–' { "en" } else { "em" };
        let why = "autocorrect makes it from one hyphen or from two, so the board is unclear";
        return Error::data(format!("character {number} is an {name} dash ({c}): {why}"))
            .help("retype it with \"-\"");
    }
    let code = if c.is_ascii() { String::new() } else { format!(" (U+{:04X})", c as u32) };
    let shown = quoted(c.encode_utf8(&mut [0; 4]));
    Error::data(format!(
        "character {number} is {shown}{code}, but a board holds only \"{plus}\" and \"{minus}\""
    ))
    .help(format!("correct {}; `symbols` reads boards written with other characters", quoted(text)))
}

/// Whether a field was meant as a board, even a misspelt one. Such a field is never taken for a
/// header.
pub(crate) fn resembles_board(cell: &str, symbols: Symbols) -> bool {
    if symbols.spell(cell.as_bytes()) {
        return true;
    }
    let text = unwrap_field(cell);
    let fits = |&c: &char| symbols.read(c).is_some() || matches!(c, '–' | '—');
    let sample = text.chars().take(256);
    2 * sample.clone().filter(fits).count() > sample.count() || is_spreadsheet_error(text)
}
