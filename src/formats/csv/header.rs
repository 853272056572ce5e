//! The rules that tell titles, the header and the rows apart.
//!
//! The risk is to take a row for a title or for the header, and so lose it. A line that looks like
//! a row therefore counts as one: if it is not, it fails loudly as a bad row.

use super::ruler::{check_first_row, has_ruler, is_underline};
use super::sample::{Line, Sample, is_number};
use super::width::commonest_width;
use crate::base::{Error, Result};
use crate::formats::layout::Layout;
use crate::game::unwrap_field;

/// Indices into the sample's lines.
#[derive(Clone, Copy)]
pub(crate) struct HeaderPosition {
    pub(crate) header: Option<usize>,
    pub(crate) first_row: usize,
}

impl HeaderPosition {
    fn with_header(header: usize) -> Self {
        Self { header: Some(header), first_row: header + 1 }
    }

    fn without_header(first_row: usize) -> Self {
        Self { header: None, first_row }
    }

    pub(crate) fn has_ruler(self) -> bool {
        self.header.is_some_and(|header| self.first_row > header + 1)
    }
}

/// `reference` is the layout of the job's first input with boards, if this input is another one.
pub(crate) fn find_top(sample: &Sample, reference: Option<&Layout>) -> Result<HeaderPosition> {
    if sample.options.no_header {
        return Ok(HeaderPosition::without_header(0));
    }
    let mut top = match BoardLines::of(sample) {
        Some(rows) => top_above(&rows, reference)?,
        None => top_without_boards(sample, reference),
    };
    match top.header {
        Some(header) => top.first_row += usize::from(has_ruler(sample, header)?),
        None => check_first_row(sample, top.first_row)?,
    }
    Ok(top)
}

/// The lines that hold a board.
struct BoardLines<'a> {
    sample: &'a Sample<'a>,
    /// The index of the first among all lines.
    first: usize,
    lines: Vec<&'a Line>,
    /// The commonest number of fields.
    width: usize,
    /// Whether all that they hold is in their first field.
    have_one_column: bool,
}

impl<'a> BoardLines<'a> {
    fn of(sample: &'a Sample) -> Option<Self> {
        let mut with_board: Vec<_> =
            sample.lines.iter().enumerate().filter(|(_, line)| sample.holds_board(line)).collect();
        // Above a table of several columns, a line of dashes does not end the search for the
        // header.
        let underlines =
            with_board.iter().take_while(|(_, line)| is_underline(sample, line)).count();
        if with_board.get(underlines).is_some_and(|(_, line)| line.filled > 1) {
            with_board.drain(..underlines);
        }
        let first = with_board.first()?.0;
        let lines: Vec<_> = with_board.into_iter().map(|(_, line)| line).collect();
        let width = commonest_width(lines.iter().copied()).fields;
        let have_one_column =
            lines.iter().all(|line| line.fields.len() != width || line.filled == 1);
        Some(Self { sample, first, lines, width, have_one_column })
    }

    fn have_boards_at(&self, column: usize) -> bool {
        self.lines.iter().any(|row| self.sample.has_board_at(row, column))
    }

    /// Whether a line names a board column, and the boards are under that name. R's header lacks a
    /// name for the first column.
    fn are_named_by(&self, line: &Line) -> bool {
        let is_from_r =
            self.sample.dialect.delimiter == b'\t' && self.width == line.fields.len() + 1;
        let mut named = self.sample.named_columns(line);
        named.any(|column| {
            self.have_boards_at(column) || (is_from_r && self.have_boards_at(column + 1))
        })
    }

    /// Whether a line looks like one of these lines, but with a missing or wrong board.
    fn are_resembled_by(&self, line: &Line) -> bool {
        let model =
            self.lines.iter().find(|row| row.fields.len() == self.width).unwrap_or(&self.lines[0]);
        let symbols = self.sample.options.symbols;
        // A symbol that is a letter says nothing, because any name may begin with it.
        let is_lost_board = |column: usize| match unwrap_field(line.field(column)).bytes().next() {
            Some(first) => symbols.has(first) && !first.is_ascii_alphabetic(),
            None => true,
        };
        let mut boards = line.columns().filter(|&column| self.sample.has_board_at(model, column));
        let lacks_board = boards.clone().next().is_some() && boards.all(is_lost_board);

        let above_numbers = line.columns().filter(|&column| is_number(model.field(column)));
        let filled: Vec<_> = above_numbers
            .map(|column| line.field(column))
            .filter(|field| !field.is_empty())
            .collect();
        let has_numbers = !filled.is_empty() && filled.iter().all(|field| is_number(field));
        let is_from_pandas = line.filled > 1
            && line.columns().all(|column| line.field(column) == column.to_string());
        !is_from_pandas && (lacks_board || has_numbers)
    }
}

/// Of the lines that name a board column, the first with the most fields.
fn best_named(sample: &Sample, named: impl DoubleEndedIterator<Item = usize>) -> Option<usize> {
    named.rev().max_by_key(|&index| (!sample.lines[index].is_comment, sample.lines[index].filled))
}

fn top_above(rows: &BoardLines, reference: Option<&Layout>) -> Result<HeaderPosition> {
    let (sample, lines) = (rows.sample, &rows.sample.lines);
    let above = || (0..rows.first).filter(|&index| !lines[index].is_comment);
    let is_wide_enough = |&index: &usize| lines[index].filled > 1 || rows.have_one_column;

    let named = above().filter(is_wide_enough).filter(|&index| rows.are_named_by(&lines[index]));
    if let Some(header) = best_named(sample, named) {
        return Ok(HeaderPosition::with_header(header));
    }
    if reference.is_some_and(Layout::lacks_header) {
        return Ok(HeaderPosition::without_header(above().next().unwrap_or(rows.first)));
    }
    let (row_like, others): (Vec<_>, Vec<_>) =
        above().partition(|&index| rows.are_resembled_by(&lines[index]));
    let candidates: Vec<_> = others.iter().copied().filter(is_wide_enough).collect();
    if let Some(header) = only_header(rows, &candidates)? {
        return Ok(HeaderPosition::with_header(header));
    }
    // NumPy writes its header as a comment, and R gives a single column a single name.
    let may_be_header = |&index: &usize| match &lines[index] {
        comment if comment.is_comment => comment.filled > 1 && comment.fields.len() == rows.width,
        line => line.filled == 1,
    };
    let is_named = |&index: &usize| sample.named_columns(&lines[index]).next().is_some();
    if let Some(header) = best_named(sample, (0..rows.first).filter(may_be_header).filter(is_named))
    {
        return Ok(HeaderPosition::with_header(header));
    }
    let first_row = row_like.first().copied().unwrap_or(rows.first);
    // Under a header of one column, a single row with a field too many would look the same.
    if let Some(&title) = others.last()
        && rows.lines.len() == 1
        && lines[title].number + 1 == lines[title + 1].number
    {
        return Err(two_readings(
            sample,
            &lines[title],
            "a title, or a header with too few fields",
        ));
    }
    Ok(HeaderPosition::without_header(first_row))
}

/// The first of the lines that could be the header, once the titles among them are skipped.
fn only_header(rows: &BoardLines, candidates: &[usize]) -> Result<Option<usize>> {
    let lines = &rows.sample.lines;
    for pair in candidates.windows(2) {
        let (line, next) = (&lines[pair[0]], &lines[pair[1]]);
        let is_narrow = line.fields.len() < rows.width && line.filled < next.filled;
        let is_set_off = lines[pair[0] + 1].number > line.number + 1;
        let is_prose = rows.sample.text_of(line).trim_ascii().contains(&b' ');
        let is_title = is_narrow || (is_set_off && is_prose);
        if !is_title {
            let shown = rows.sample.shown(next);
            return Err(two_readings(
                rows.sample,
                next,
                &format!("the header, or a row without a board; it reads {shown}"),
            ));
        }
    }
    Ok(candidates.last().copied())
}

fn two_readings(sample: &Sample, line: &Line, readings: &str) -> Error {
    let error = Error::data(format!("this line could be {readings}"))
        .help("name the column of the boards with `board_column`, or skip titles with `skip_rows`");
    sample.error_at(line, error)
}

/// If the sample has no board, only a name or the other shards' header marks a header.
fn top_without_boards(sample: &Sample, reference: Option<&Layout>) -> HeaderPosition {
    let repeats_reference = |line: &Line| {
        let Some(reference) = reference.filter(|reference| reference.top.header_line.is_some())
        else {
            return false;
        };
        let has_name = |name: &String| line.columns().any(|column| line.field(column) == name);
        line.filled == reference.names.len() && reference.names.iter().all(has_name)
    };
    let is_header = |line: &Line| {
        !line.is_comment && (sample.named_columns(line).next().is_some() || repeats_reference(line))
    };
    let lines = &sample.lines;
    match best_named(sample, (0..lines.len()).filter(|&index| is_header(&lines[index]))) {
        Some(header) => HeaderPosition::with_header(header),
        None => {
            HeaderPosition::without_header(lines.iter().take_while(|line| line.is_comment).count())
        }
    }
}
