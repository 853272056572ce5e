//! Applies the rules to the sample of a delimited file, and describes what they found.

use super::dialect::Dialect;
use super::header::{HeaderPosition, find_top};
use super::record::QuoteFault;
use super::row_width::RowWidth;
use super::sample::{Line, MAX_COLUMNS, Sample};
use super::separator::is_spaced;
use super::width::commonest_width;
use super::{separator, width};
use crate::base::{Error, ErrorKind, Result, counted, grouped};
use crate::formats::board_column::{BoardSearch, Evidence};
use crate::formats::column_names::numbered_name;
use crate::formats::layout::{Layout, Syntax, TopRows};
use crate::formats::text::lines::{count_lines, line_at};

/// Whether a shard begins as the reference input does, so that it needs no detection of its own.
pub(crate) fn shares_header(text: &[u8], reference: &Layout) -> bool {
    let Syntax::Delimited { dialect, shared_top: Some(top), .. } = &reference.syntax else {
        return false;
    };
    let Some(rows) = text.strip_prefix(&top[..]) else { return false };
    // A ruler or a separator at the end of the rows has to be found in each file.
    let first_row = line_at(rows, 0).0;
    let is_ruler_part = |byte: &u8| *byte == dialect.delimiter || b"-: \"".contains(byte);
    let separators = memchr::memchr_iter(dialect.delimiter, first_row).count();
    separators + 1 == reference.names.len() && !first_row.iter().all(is_ruler_part)
}

/// The layout of a file, or `None` if it holds only empty lines and comments.
///
/// `reference` is the layout of the job's first input with boards, if this input is another one.
pub(crate) fn detect(samples: Vec<Sample>, reference: Option<&Layout>) -> Result<Option<Layout>> {
    let mut sample = separator::choose(samples)?;
    if sample.lines.is_empty() {
        return Ok(None);
    }
    let mut top = find_top(&sample, reference)?;
    if has_spaced_separators(&sample, top) {
        let dialect = Dialect { is_spaced: true, ..sample.dialect };
        sample = Sample::parse(sample.prefix, sample.start, dialect, sample.options);
        top = find_top(&sample, reference)?;
    }
    if top.header.is_none() && top.first_row == sample.lines.len() {
        return Ok(None);
    }
    check_top(&sample, top)?;
    let header = top.header.map(|header| &sample.lines[header]);
    let rows = &sample.lines[top.first_row..];
    let (names, width) = names_and_width(&sample, header, rows)?;
    let is_shareable = !top.has_ruler()
        && header.is_some_and(|header| width == RowWidth::exactly(header.fields.len()));
    let last_above = sample.lines[..top.first_row].last();
    let top_text = &sample.prefix.text[..last_above.map_or(sample.start, |line| line.end)];
    let shared_top = (is_shareable && top_text.ends_with(b"\n")).then(|| top_text.to_vec());
    let syntax = Syntax::Delimited { dialect: sample.dialect, width, shared_top };

    let mut layout = with_board_column(&sample, top, names, width, syntax, reference)?;
    let lines_above = last_above.map_or(0, |line| line.number + 1) + u64::from(sample.start > 0);
    layout.top = TopRows {
        lines: count_lines(top_text),
        header_line: header.map(|header| sample.line_number(header.start)),
        skipped: lines_above - u64::from(header.is_some()),
    };
    add_notices(&sample, top, &mut layout);
    Ok(Some(layout))
}

/// The header decides, or without one most rows.
fn has_spaced_separators(sample: &Sample, top: HeaderPosition) -> bool {
    let lines = match top.header {
        Some(header) => &sample.lines[header..=header],
        None => &sample.lines[top.first_row..],
    };
    2 * lines.iter().filter(|line| is_spaced(sample, line)).count() > lines.len()
}

fn check_top(sample: &Sample, top: HeaderPosition) -> Result<()> {
    // A stray quote above the rows may hide any number of them.
    for (index, line) in sample.lines[..top.first_row].iter().enumerate() {
        let matters = |fault: &QuoteFault| fault.swallows_lines || Some(index) == top.header;
        if let Some(fault) = line.fault.filter(matters) {
            return Err(sample.quote_error(fault));
        }
    }
    let first = &sample.lines[top.header.unwrap_or(top.first_row)];
    let checked = if first.filled > MAX_COLUMNS {
        Err(Error::limit(format!("the row is past the limit of {} columns", grouped(MAX_COLUMNS)))
            .help("cut the file down to the columns that you need"))
    } else if top.header.is_none() {
        Ok(())
    } else if sample.is_cut_by_prefix(first.end, None) {
        Err(Error::limit("the first row holds no board and is too long for a header")
            .help("check that the file has line ends, or pass `no_header`"))
    } else {
        sample.prefix.charset.check(sample.text_of(first))
    };
    checked.map_err(|error| sample.error_at(first, error))
}

fn names_and_width(
    sample: &Sample,
    header: Option<&Line>,
    rows: &[Line],
) -> Result<(Vec<String>, RowWidth)> {
    let Some(header) = header else {
        let width = width::without_header(sample, rows)?;
        return Ok(((0..width.columns).map(numbered_name).collect(), width));
    };
    let mut names = Vec::from_iter(is_from_r(sample, header, rows).then(|| numbered_name(0)));
    let named = names.len() + header.filled;
    names.extend(header.columns().map(|column| header.field(column).to_string()));
    let width = width::under_header(sample, names.len(), named, rows)?;
    names.truncate(width.columns);
    Ok((names, width))
}

/// R leaves its row names out of the header, so the boards are one field to the right of their
/// name.
fn is_from_r(sample: &Sample, header: &Line, rows: &[Line]) -> bool {
    let holds_boards = |column| {
        2 * rows.iter().filter(|row| sample.has_board_at(row, column)).count() >= rows.len()
    };
    sample.dialect.delimiter == b'\t'
        && commonest_width(rows.iter()).fields == header.fields.len() + 1
        && sample
            .named_columns(header)
            .any(|column| holds_boards(column + 1) && !holds_boards(column))
}

fn with_board_column(
    sample: &Sample,
    top: HeaderPosition,
    names: Vec<String>,
    width: RowWidth,
    syntax: Syntax,
    reference: Option<&Layout>,
) -> Result<Layout> {
    let rows = &sample.lines[top.first_row..];
    let mut evidence = vec![Evidence::default(); names.len()];
    // A row with too many fields has them in the wrong columns, so it is ignored here.
    let mut first_bad_row = None;
    for row in rows {
        if let Some(fault) = row.fault {
            first_bad_row.get_or_insert_with(|| sample.quote_error(fault));
        }
        if let Err(error) = width.check_surplus(sample.text_of(row), row.fields.len(), row.filled) {
            first_bad_row.get_or_insert_with(|| sample.error_at(row, error));
            continue;
        }
        for (evidence, field) in evidence.iter_mut().zip(&row.fields) {
            evidence.add(field, sample.options.symbols);
        }
    }
    let mut options = sample.options.clone();
    let mut written_names = names;
    if top.header.is_none() {
        if options.board_column.as_deref() == Some("board") {
            options.board_column = None;
        }
        // A shard without a header has its boards where the reference input has them.
        if let Some(reference) = reference.filter(|reference| reference.lacks_header())
            && reference.names.len() == written_names.len()
        {
            written_names.clone_from(&reference.names);
        }
    }
    let has_rows = !rows.is_empty();
    let search = BoardSearch {
        written_names,
        evidence,
        nested: Vec::new(),
        has_rows,
        options: &options,
        reference,
    };
    let first_line = &sample.lines[top.header.unwrap_or(top.first_row)];
    let mut layout = search.layout(syntax).map_err(|error| {
        let has_boards = rows.iter().any(|row| sample.holds_board(row));
        let error = match error.kind() {
            ErrorKind::Data if top.header.is_none() && !has_boards => no_boards(sample, first_line),
            _ => error,
        };
        first_bad_row.unwrap_or_else(|| sample.error_at(first_line, error))
    })?;
    if top.header.is_none() {
        layout.names = (0..layout.names.len()).map(numbered_name).collect();
        layout.names[layout.board.column] = "board".into();
        layout.notices = Vec::from_iter((!options.no_header).then(|| "no header".into()));
    }
    Ok(layout)
}

fn no_boards(sample: &Sample, first_line: &Line) -> Error {
    Error::data(format!("no column holds boards, and {} names none", sample.shown(first_line)))
        .help("name one with `board_column`, or check `delimiter`, `skip_rows` and `symbols`")
}

fn add_notices(sample: &Sample, top: HeaderPosition, layout: &mut Layout) {
    let Dialect { delimiter, is_spaced, .. } = sample.dialect;
    let notices = &mut layout.notices;
    if top.header.is_some_and(|header| sample.lines[header].fields.len() < layout.names.len()) {
        notices.push(
            "the header is one field short, as R writes it: the first column is column_1".into(),
        );
    }
    if is_spaced {
        notices.push("a space after each separator is taken as part of it".into());
    }
    if top.has_ruler() {
        notices.push("skipped the line of dashes under the header".into());
    }
    if let first_kept @ 1.. = top.header.unwrap_or(top.first_row) {
        let lines =
            sample.line_number(sample.lines[first_kept].start) - sample.line_number(sample.start);
        let (lines, first) = (counted(lines, "line"), sample.shown(&sample.lines[0]));
        notices.push(format!("skipped {lines} of title or comments, from {first} on"));
    }
    if delimiter != b',' && layout.names.len() > 1 && sample.options.delimiter.is_none() {
        notices.push(format!("separated by {}", sample.dialect.delimiter_name()));
    }
}
