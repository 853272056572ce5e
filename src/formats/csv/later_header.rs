//! A header among the rows, as in files that were joined.

use super::record::RecordParser;
use super::sample::{MAX_COLUMNS, is_number};
use crate::base::Error;
use crate::batch::BadRow;
use crate::formats::board_column::is_board_name;
use crate::formats::column_names::distinct_names;
use crate::formats::layout::Layout;
use crate::game::unwrap_field;

/// If a bad row is a header, gives it an error that says so. `text` is the row as the input has it.
///
/// Below the same header, the rows can still be read. A different one ends the file, because the
/// fields below it would land in the wrong columns.
pub(crate) fn recognise(bad: &mut BadRow, text: &str, layout: &Layout, parser: &mut RecordParser) {
    let fields = fields_of(text, parser);
    let advice = "give the files as separate inputs";
    let has_header = layout.top.header_line.is_some();
    if has_header && distinct_names(&fields, &mut Vec::new()) == layout.names {
        bad.error =
            Error::data("the header appears again, as in files that were joined").help(advice);
    } else if is_header(&fields, layout) {
        let error = Error::data("a different header appears here, as in files that were joined");
        *bad = BadRow::ending_input(bad.position, error.help(advice));
    }
}

/// A row may hold a word such as "position" too, so a board name alone makes no header.
fn is_header(fields: &[String], layout: &Layout) -> bool {
    let board_column = layout.board.column;
    let has_value = fields.iter().any(|field| is_number(field));
    // A header may begin with an empty name, as pandas writes it above its index.
    let lacks_board = fields.get(board_column).is_some_and(String::is_empty) && board_column > 0;
    let has_name = |name: &String| {
        !name.is_empty() && fields.iter().any(|field| field.eq_ignore_ascii_case(name))
    };
    let names_boards = has_name(&layout.names[board_column])
        || fields.get(board_column).is_some_and(|field| is_board_name(field))
        || (fields.iter().any(|field| is_board_name(field)) && layout.names.iter().any(has_name));
    names_boards && !has_value && !lacks_board
}

/// The fields of a row, up to the last that is not blank.
fn fields_of(text: &str, parser: &mut RecordParser) -> Vec<String> {
    parser.text.clear();
    parser.read(text.trim_start_matches('\u{feff}').as_bytes(), 0, MAX_COLUMNS);
    let filled = parser.spans.iter().take(parser.filled);
    filled
        .map(|span| unwrap_field(&String::from_utf8_lossy(span.of(&parser.text))).into())
        .collect()
}
