//! Lines of dashes: the ruler under a header, the underline of a title, and the border of a table.
//!
//! Dashes also spell a board. So such a line is skipped only if it cannot be a row, and is analysed
//! only if it cannot be decoration. If it can be both, the job stops.

use super::sample::{Line, Sample, is_number};
use crate::base::{Error, Result};

/// A shorter group of dashes is more often a missing value than a ruler.
const RULER_DASHES: usize = 3;

/// Whether a line is only dashes, or a border such as `+---+---+` in a table that is drawn with
/// `|`.
pub(crate) fn is_underline(sample: &Sample, line: &Line) -> bool {
    let text = line.field(0);
    let is_border =
        sample.dialect.delimiter == b'|' && text.starts_with("+-") && text.ends_with("-+");
    let is_drawn = |byte: u8| byte == b'-' || (is_border && byte == b'+');
    line.filled == 1 && text.bytes().all(is_drawn) && !is_quoted(sample, line)
}

/// Nothing draws its lines in quotes, so quotes mark a line of dashes as a row.
fn is_quoted(sample: &Sample, line: &Line) -> bool {
    sample.text_of(line).contains(&b'"')
}

/// Fails if the first row of a file without a header could be a line that is drawn above the table.
pub(crate) fn check_first_row(sample: &Sample, first_row: usize) -> Result<()> {
    let [line, below @ ..] = &sample.lines[first_row..] else { return Ok(()) };
    let is_wider = |row: &Line| row.fields.len() > line.fields.len();
    if is_underline(sample, line) && below.first().is_some_and(is_wider) {
        return Err(row_or_decoration(sample, line, "the underline of a title"));
    }
    Ok(())
}

/// Whether the line under the header is the ruler that a database or Markdown draws there.
pub(crate) fn has_ruler(sample: &Sample, header: usize) -> Result<bool> {
    let [names, line, below @ ..] = &sample.lines[header..] else { return Ok(false) };
    // psql draws a + where the header has its separators.
    let pieces: Vec<&str> = match &line.fields[..] {
        [whole] if sample.dialect.delimiter == b'|' => whole.split('+').collect(),
        fields => fields.iter().map(String::as_str).collect(),
    };
    let is_dashes = |piece: &&str| piece.trim().bytes().all(|byte| byte == b'-' || byte == b':');
    if pieces.len() != names.fields.len()
        || !pieces.iter().all(is_dashes)
        || is_quoted(sample, line)
    {
        return Ok(false);
    }

    // Databases underline each name. In Markdown, the dashes may have any width.
    let fits_names = sample.dialect.delimiter == b'|'
        || pieces.iter().zip(&names.fields).all(|(dashes, name)| is_as_wide(dashes, name));
    let is_over_text = |column: usize| {
        let is_text =
            |row: &Line| !row.field(column).is_empty() && !sample.has_board_at(row, column);
        pieces[column].trim().len() >= RULER_DASHES
            && !below.is_empty()
            && below.iter().all(is_text)
    };
    let underlines_text = pieces.len() > 1 && (0..pieces.len()).any(is_over_text);
    if !fits_names && !underlines_text {
        return Ok(false);
    }

    let named: Vec<_> = sample.named_columns(names).collect();
    let is_board_column = |column: usize| {
        if named.is_empty() {
            below.is_empty() || below.iter().any(|row| sample.has_board_at(row, column))
        } else {
            named.contains(&column)
        }
    };
    let has_board = |column| sample.has_clean_board_at(line, column) && is_board_column(column);
    let underlines_numbers = |column: usize| {
        let has_number = below.first().is_some_and(|row| is_number(row.field(column)));
        fits_names && has_number && pieces[column].trim().len() > 1
    };
    if line.columns().any(has_board) && !(0..pieces.len()).any(underlines_numbers) {
        return Err(row_or_decoration(sample, line, "the ruler under the header"));
    }
    Ok(true)
}

fn is_as_wide(dashes: &str, name: &str) -> bool {
    let length = |text: &str| text.chars().count();
    length(dashes) == length(name) || length(dashes.trim()) == length(name.trim())
}

fn row_or_decoration(sample: &Sample, line: &Line, decoration: &str) -> Error {
    let number = sample.line_number(line.start);
    let error = Error::data(format!("this line of dashes could be a row, or {decoration}"))
        .help(format!(
            "if it is a row, put its board in quotes; if not, delete it or pass `skip_rows={number}`"
        ));
    sample.error_at(line, error)
}
