//! Lines that end in LF, CRLF or CR, in any mix.

use memchr::{memchr2, memchr2_iter, memrchr2};

/// Whether a field or a line holds nothing but white space.
pub(crate) fn is_blank(field: &[u8]) -> bool {
    // 0x1a is the end-of-file mark of old Windows tools.
    let is_space = |c: char| c.is_whitespace() || matches!(c, '\u{1a}' | '\u{feff}');
    !field.first().is_some_and(u8::is_ascii_graphic)
        && str::from_utf8(field).is_ok_and(|field| field.chars().all(is_space))
}

/// The position after the line end at `at`, or the end of the text.
pub(crate) fn after_line_end(text: &[u8], at: usize) -> usize {
    text.len().min(at + 1 + usize::from(text[at..].starts_with(b"\r\n")))
}

/// The line that begins at `at`, without its end, and where the next line begins.
pub(crate) fn line_at(text: &[u8], at: usize) -> (&[u8], usize) {
    let end = memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |found| at + found);
    (&text[at..end], after_line_end(text, end))
}

pub(crate) fn count_line_ends(text: &[u8]) -> u64 {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

/// The lines of a text, including a last one without a line end.
pub(crate) fn count_lines(text: &[u8]) -> u64 {
    count_line_ends(text) + u64::from(!matches!(text.last(), None | Some(b'\n' | b'\r')))
}

/// The position after the last line end. A CR at the very end is left out, as its LF may follow.
pub(crate) fn last_line_end(text: &[u8]) -> Option<usize> {
    memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text)).map(|at| at + 1)
}
