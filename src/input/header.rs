//! Finds the separator and the header of delimited text, from its first rows.
//!
//! The one risk is to take a row for a title and so lose it. Whatever resembles data therefore
//! counts as data, and if it is not, it fails loudly as a bad row.

use super::dialect::{self, Dialect, QuoteFault, Record, count_lines};
use super::layout::{self, Evidence, Found, Head, Layout, Syntax};
use super::options::InputOptions;
use crate::base::{Error, Place, Result, counted, grouped};
use crate::game::{Symbols, resembles_board, unwrap_cell};

const SAMPLE_ROWS: usize = 200;
const MAX_COLUMNS: usize = 1 << 16;
/// Enough of a cell to judge it, and more than any name.
const SAMPLE_CELL_BYTES: usize = 64 << 10;

/// A record that is not blank.
struct Line {
    start: usize,
    end: usize,
    cells: Vec<String>,
    filled: usize,
    follows_blank: bool,
    fault: Option<QuoteFault>,
}

struct Sample<'a> {
    dialect: Dialect,
    lines: Vec<Line>,
    options: &'a InputOptions,
}

/// `None` if the text holds nothing but blank lines.
pub(super) fn detect(
    head: Head,
    prefers_tab: bool,
    options: &InputOptions,
    notices: &mut Vec<String>,
) -> Result<Option<Found>> {
    let (declared, start) = declared_delimiter(head.text).unzip();
    let candidates = match options.delimiter.or(declared) {
        Some(delimiter) => vec![delimiter],
        None if prefers_tab => b"\t,;|".to_vec(),
        None => b",;\t|".to_vec(),
    };
    let read = |delimiter, is_spaced| {
        Sample::read(
            head,
            start.unwrap_or(0),
            Dialect { delimiter, is_spaced, quote: options.quote },
            options,
        )
    };
    // Among equals the last wins, so the preferred comes last.
    let is_there = |&(index, delimiter): &(usize, u8)| {
        index == 0 || memchr::memchr(delimiter, head.text).is_some()
    };
    let samples = candidates
        .into_iter()
        .enumerate()
        .filter(is_there)
        .rev()
        .map(|(_, delimiter)| read(delimiter, false));
    let Some(mut sample) =
        samples.max_by_key(Sample::merit).filter(|sample| !sample.lines.is_empty())
    else {
        return Ok(None);
    };
    if sample.is_spaced(head.text) {
        sample = read(sample.dialect.delimiter, true);
        notices.push("a space after each separator is taken as part of it".into());
    }
    let found = sample.interpret(head, start.unwrap_or(0), notices)?;
    if sample.dialect.delimiter != b','
        && found.layout.names.len() > 1
        && options.delimiter.is_none()
    {
        notices.push(format!("separated by {}", delimiter_name(sample.dialect.delimiter)));
    }
    Ok(Some(found))
}

fn delimiter_name(delimiter: u8) -> String {
    match delimiter {
        b'\t' => "tabs".into(),
        b';' => "semicolons (;)".into(),
        b'|' => "bars (|)".into(),
        other => format!("{:?}", char::from(other)),
    }
}

/// Excel's first line `sep=;`, and where the next line begins.
fn declared_delimiter(text: &[u8]) -> Option<(u8, usize)> {
    let (line, next) = dialect::line_at(text, 0);
    let line = line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line);
    let (word, rest) = line.split_at_checked(4)?;
    let &delimiter = rest.first().filter(|byte| byte.is_ascii() && **byte != b'"')?;
    (word.eq_ignore_ascii_case(b"sep=")
        && rest.iter().all(|&byte| byte == delimiter || byte == b' '))
    .then_some((delimiter, next))
}

fn is_number(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && cell.trim().parse::<f64>().is_ok()
}

impl Line {
    fn has_board(&self, symbols: Symbols) -> bool {
        self.cells.iter().any(|cell| symbols.spell(unwrap_cell(cell).as_bytes()))
    }

    /// `#1,++` is a row and `#NAME?` a broken one, but `# see ++` is a comment.
    fn is_comment(&self, symbols: Symbols) -> bool {
        let first = self.cells[0].trim_start();
        let has_data = self.cells[1..].iter().any(|cell| resembles_board(cell, symbols))
            || (first.ends_with(['?', '!', 'A']) && resembles_board(first, symbols));
        first.starts_with("# ") || (first.starts_with('#') && !has_data)
    }

    fn resembles_data(&self, symbols: Symbols) -> bool {
        !self.is_comment(symbols) && self.cells.iter().any(|cell| resembles_board(cell, symbols))
    }

    fn named_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

impl<'a> Sample<'a> {
    fn read(head: Head, mut at: usize, dialect: Dialect, options: &'a InputOptions) -> Self {
        let (mut lines, mut record, mut follows_blank) = (Vec::new(), Record::default(), false);
        let (mut rows, mut cell_count) = (0, 0);
        while at < head.text.len() && rows < SAMPLE_ROWS && cell_count < 4 * MAX_COLUMNS {
            let start = at;
            record.text.truncate(0);
            at = dialect.read(head.text, at, MAX_COLUMNS + 1, &mut record);
            if record.filled > 0 || record.fault.is_some() {
                let cells = record.spans.iter().map(|span| span.of(&record.text));
                let cells = cells
                    .map(|cell| {
                        String::from_utf8_lossy(&cell[..cell.len().min(SAMPLE_CELL_BYTES)]).into()
                    })
                    .collect();
                let line = Line {
                    start,
                    end: at,
                    cells,
                    filled: record.filled.min(MAX_COLUMNS + 1),
                    follows_blank,
                    fault: record.fault,
                };
                rows += usize::from(!line.is_comment(options.symbols));
                cell_count += line.cells.len();
                lines.push(line);
            }
            follows_blank = record.filled == 0;
        }
        Self { dialect, lines, options }
    }

    /// How well this delimiter explains the text.
    fn merit(&self) -> (bool, usize, usize) {
        let data = || self.lines.iter().filter(|line| line.resembles_data(self.options.symbols));
        let width = data()
            .next()
            .or(self.lines.first())
            .filter(|line| line.fault.is_none())
            .map_or(0, |line| line.cells.len());
        let is_named = self.named_header().is_some_and(|header| self.lines[header].fault.is_none());
        (is_named, data().filter(|line| line.fault.is_none()).count(), width)
    }

    /// Whether the header, or else the first row, has a space after each delimiter.
    fn is_spaced(&self, text: &[u8]) -> bool {
        let line = &self.lines[self.named_header().or(self.first_data()).unwrap_or(0)];
        let raw = &text[line.start..line.end];
        let followers =
            memchr::memchr_iter(self.dialect.delimiter, raw).filter_map(|at| raw.get(at + 1));
        let spaced = followers.clone().all(|byte| b" \r\n".contains(byte));
        self.dialect.delimiter != b' '
            && line.cells.len() > 1
            && spaced
            && followers.clone().any(|&byte| byte == b' ')
    }

    fn first_data(&self) -> Option<usize> {
        self.lines.iter().position(|line| line.resembles_data(self.options.symbols))
    }

    /// The line that names the board column, unless rows of data come before it.
    fn named_header(&self) -> Option<usize> {
        let symbols = self.options.symbols;
        let mut best: Option<(usize, (bool, usize))> = None;
        let mut widest_data = 0;
        for (index, line) in self.lines.iter().enumerate() {
            if line.cells.iter().any(|cell| self.is_board_name(cell))
                && !line.has_board(symbols)
                && line.filled > widest_data
            {
                // A title may use the word too, but has fewer cells or is a comment.
                let rank = (!line.cells[0].starts_with("# "), line.named_cells());
                if best.is_none_or(|(_, earlier)| rank > earlier) {
                    best = Some((index, rank));
                }
            } else if line.resembles_data(symbols) {
                // A ruler above the header is one cell wide, where a row is as wide as the header.
                widest_data = widest_data.max(line.cells.len());
                if best.is_some() || line.named_cells() > 1 {
                    break;
                }
            }
        }
        best.map(|(index, _)| index)
    }

    /// The header, if there is one, and the first line of data.
    fn locate(&self) -> (Option<usize>, usize) {
        let symbols = self.options.symbols;
        if self.options.no_header {
            return (None, 0);
        }
        if let Some(header) = self.named_header() {
            return (Some(header), header + 1);
        }
        let Some(mut first) = self.first_data() else {
            let header = self.lines.iter().position(|line| !line.is_comment(symbols)).unwrap_or(0);
            let is_row = self.lines[header]
                .cells
                .iter()
                .any(|cell| is_number(cell) || self.begins_like_board(cell));
            return if is_row { (None, header) } else { (Some(header), header + 1) };
        };
        let data = &self.lines[first];
        while first > 0 && self.is_broken_row(&self.lines[first - 1], data) {
            first -= 1;
        }
        // Of the lines that are wide enough, take the fullest; among equals, the first of the last paragraph.
        let mut paragraph = 0;
        let ranked = self.lines[..first].iter().enumerate().filter_map(|(index, line)| {
            paragraph += usize::from(line.follows_blank);
            let is_comment = line.is_comment(symbols);
            let is_wide = line.cells.len() >= data.filled && (line.filled > 1 || data.filled == 1);
            let is_name = !is_comment || (data.filled > 1 && line.filled == data.filled);
            (is_wide && is_name).then_some((
                !is_comment,
                line.named_cells().min(data.cells.len()),
                paragraph,
                std::cmp::Reverse(index),
            ))
        });
        match ranked.max() {
            Some((.., std::cmp::Reverse(header))) => (Some(header), header + 1),
            None => (None, first),
        }
    }

    /// Whether a line above the first board is a row whose board is missing or wrong: it has
    /// numbers where that row has numbers, or a start of a board. pandas' `0,1,2` is a header all the same.
    fn is_broken_row(&self, line: &Line, data: &Line) -> bool {
        let names = line.cells.iter().skip(usize::from(line.cells[0].is_empty()));
        let counts_up = line.filled == line.cells.len()
            && names.enumerate().all(|(index, name)| *name == index.to_string());
        let pairs = line.cells.iter().zip(&data.cells);
        let numeric =
            pairs.clone().filter(|(cell, below)| is_number(below) && !cell.trim().is_empty());
        let has_numbers =
            numeric.clone().count() > 0 && numeric.clone().all(|(cell, _)| is_number(cell));
        let has_typo = pairs.clone().any(|(cell, below)| {
            resembles_board(below, self.options.symbols) && self.begins_like_board(cell)
        });
        !counts_up && (has_numbers || has_typo)
    }

    /// No column's name does. A letter among the symbols says nothing, as any name may begin with it.
    fn begins_like_board(&self, cell: &str) -> bool {
        unwrap_cell(cell)
            .bytes()
            .next()
            .is_some_and(|first| self.options.symbols.has(first) && !first.is_ascii_alphabetic())
    }

    /// Whether the dashes under a header are what SQL tools and Markdown draw there, and no row.
    fn is_ruler(&self, header: usize, board: usize) -> bool {
        let [names, line, below, ..] = &self.lines[header..] else { return false };
        let is_dashes = |cell: &String| {
            cell.trim().len() != 1 && cell.trim().bytes().all(|byte| byte == b'-' || byte == b':')
        };
        let is_other =
            |cell: &String| !cell.trim().is_empty() && !resembles_board(cell, self.options.symbols);
        let stands_over_text = line
            .cells
            .iter()
            .zip(&below.cells)
            .any(|(cell, below)| !cell.trim().is_empty() && is_other(below));
        let is_board = line
            .cells
            .get(board)
            .is_some_and(|cell| self.options.symbols.spell(cell.trim().as_bytes()));
        let is_markdown = self.dialect.delimiter == b'|'
            && names.cells.iter().any(|name| name.is_empty() || name.trim() != name);
        let widths = |cell: &String| [cell.chars().count(), cell.trim().chars().count()];
        let underlines =
            names.cells.iter().zip(&line.cells).all(|(name, dashes)| {
                widths(name).iter().any(|width| widths(dashes).contains(width))
            });
        line.named_cells() > 1
            && line.cells.iter().all(is_dashes)
            && stands_over_text
            && (!is_board || is_markdown || underlines)
    }

    /// R leaves its row names out of the header, so the boards stand one cell right of their name.
    fn lacks_first_name(&self, header: &Line, rows: &[Line]) -> bool {
        let is_board =
            |row: &Line, column: usize| resembles_board(&row.cells[column], self.options.symbols);
        let named = header.cells.iter().position(|cell| self.is_board_name(cell));
        rows.iter().all(|row| row.cells.len() == header.cells.len() + 1)
            && named
                .zip(rows.first())
                .is_some_and(|(column, row)| is_board(row, column + 1) && !is_board(row, column))
    }

    fn is_board_name(&self, cell: &str) -> bool {
        match self.options.board_column.as_ref().filter(|name| !is_number(name)) {
            Some(wanted) => name_of(cell).eq_ignore_ascii_case(wanted),
            None => layout::is_board_name(name_of(cell)),
        }
    }

    fn interpret(&self, head: Head, start: usize, notices: &mut Vec<String>) -> Result<Found> {
        let (header, mut first) = self.locate();
        let line_of = |at: usize| count_lines(&head.text[..at]);
        let place = |at: usize| Place::Line(head.first_line + line_of(at));
        // A quote that ran astray above the data may hold any number of rows.
        for (index, line) in self.lines[..first].iter().enumerate() {
            if let Some(fault) =
                line.fault.filter(|fault| fault.swallows_lines || Some(index) == header)
            {
                return Err(fault.error(head.text).at(place(fault.at)));
            }
        }
        if let Some(line) = header.map(|header| &self.lines[header])
            && line.end == head.text.len()
            && !head.is_whole
            && !head.text.ends_with(b"\n")
        {
            return Err(Error::limit("the first row holds no board and is too long for a header")
                .help("check that the file has line ends, or pass `no_header`")
                .at(place(line.start)));
        }
        if let Some(line) =
            self.lines[header.unwrap_or(first)..].first().filter(|line| line.filled > MAX_COLUMNS)
        {
            let cause = format!("the row is past the limit of {} columns", grouped(MAX_COLUMNS));
            return Err(Error::limit(cause)
                .help("cut the file down to the columns that you need")
                .at(place(line.start)));
        }
        if let Some(header) = header
            && let Ok(layout) = self.layout(
                Some(&self.lines[header]),
                self.lines.get(first + 1..).unwrap_or_default(),
                &mut Vec::new(),
            )
            && self.is_ruler(header, layout.board)
        {
            notices.push("skipped the line of dashes under the header".into());
            first += 1;
        }
        let rows = &self.lines[first..];
        let layout = self.layout(header.map(|header| &self.lines[header]), rows, notices).map_err(
            |error| {
                let stray_quote = rows.iter().find_map(|line| line.fault);
                stray_quote.map_or(error, |fault| fault.error(head.text).at(place(fault.at)))
            },
        )?;
        let above = header.unwrap_or(first);
        if above > 0 {
            let skipped = line_of(self.lines[above].start) - line_of(start);
            notices.push(format!(
                "skipped {} of title or comments at the top",
                counted(skipped, "line")
            ));
        }
        let lines = match self.lines[..first].last() {
            Some(last) => {
                line_of(last.end) + u64::from(!matches!(head.text[last.end - 1], b'\n' | b'\r'))
            }
            None => line_of(start),
        };
        Ok(Found { layout, lines, has_rows: !rows.is_empty() })
    }

    fn layout(
        &self,
        header: Option<&Line>,
        rows: &[Line],
        notices: &mut Vec<String>,
    ) -> Result<Layout> {
        if let Some(header) = header.filter(|header| self.lacks_first_name(header, rows)) {
            notices.push(
                "the header is one cell short, as R writes it: the first column is column_1".into(),
            );
            let cells = [vec![layout::numbered_name(0)], header.cells.clone()].concat();
            return self.layout(
                Some(&Line { cells, filled: header.filled + 1, ..*header }),
                rows,
                notices,
            );
        }
        // Trailing separators make no columns, unless some row fills them.
        let top = header.unwrap_or_else(|| &rows[0]);
        let width = rows
            .iter()
            .map(|row| row.filled.min(top.cells.len()))
            .fold(top.filled.max(1), usize::max);
        let mut evidence = vec![Evidence::default(); width];
        for row in rows {
            evidence
                .iter_mut()
                .zip(&row.cells)
                .for_each(|(evidence, cell)| evidence.add(cell, self.options.symbols));
        }
        let syntax = Syntax::Delimited(self.dialect);
        let Some(header) = header else {
            let mut names: Vec<_> = (0..width).map(layout::numbered_name).collect();
            let mut options = self.options.clone();
            options.board_column.take_if(|name| name == "board");
            let board = layout::find_board(&names, &evidence, &[], &options, &mut Vec::new())?.0;
            names[board] = "board".into();
            notices.extend((!options.no_header).then(|| "no header".into()));
            return Ok(Layout::new(names, board, syntax));
        };
        let names = layout::distinct_names(
            header.cells[..width].iter().map(|cell| name_of(cell).into()).collect(),
            notices,
        );
        // The second `board` has been renamed, but is as much a candidate as the first.
        let mut as_written = names.clone();
        for (name, cell) in as_written.iter_mut().zip(&header.cells) {
            if self.options.board_column.is_none() && layout::is_board_name(name_of(cell)) {
                *name = name_of(cell).into();
            }
        }
        let board = match layout::find_board(&as_written, &evidence, &[], self.options, notices) {
            Err(_) if rows.is_empty() && self.options.board_column.is_none() => width - 1,
            board => board?.0,
        };
        Ok(Layout::new(names, board, syntax))
    }
}

fn name_of(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}
