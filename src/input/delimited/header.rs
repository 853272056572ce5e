//! Tells titles, the header and the rows apart in a sample of a delimited file.
//!
//! The risk is to take a row for a title or for the header, and so lose it. A record that resembles
//! data therefore counts as data: if it is not, it fails loudly as a bad row. A record that could
//! be either stops the job.

use std::cmp::Reverse;

use super::dialect::Dialect;
use super::record::QuoteFault;
use super::sample::{MAX_COLUMNS, Record, Sample};
use crate::base::{Error, Place, Result, counted, grouped, quoted};
use crate::game::{clean, resembles_board, unwrap_cell};
use crate::input::layout::{self, BoardSearch, Evidence, Layout, Syntax, TopRows};
use crate::input::text::lines::{count_line_ends, count_lines, line_at};

/// Indices into the sample's records.
#[derive(Clone, Copy)]
struct Top {
    header: Option<usize>,
    first_row: usize,
}

impl Top {
    fn with_header(header: usize) -> Self {
        Self { header: Some(header), first_row: header + 1 }
    }

    fn without_header(first_row: usize) -> Self {
        Self { header: None, first_row }
    }
}

/// Whether a shard begins as the leading input does, so that it needs no detection of its own.
pub(in crate::input) fn shares_header(text: &[u8], leader: &Layout) -> bool {
    let Syntax::Delimited { dialect, shared_top: Some(top) } = &leader.syntax else { return false };
    let may_be_ruler = |byte: &u8| *byte == dialect.delimiter || b"-: \"".contains(byte);
    text.strip_prefix(&top[..]).is_some_and(|rows| !line_at(rows, 0).0.iter().all(may_be_ruler))
}

/// The layout of a sample, or `None` if it holds only blank lines.
///
/// `leader` is the layout of the job's first input with boards, if this input is another one.
pub(in crate::input) fn detect(sample: &Sample, leader: Option<&Layout>) -> Result<Option<Layout>> {
    if sample.records.is_empty() {
        return Ok(None);
    }
    let own = sample.layout(leader);
    let is_plain = |own: &Layout| own.has_boards && own.top.header_line.is_none();
    match leader {
        Some(leader) if sample.could_continue(leader) && !own.as_ref().is_ok_and(is_plain) => {
            Ok(Some(Layout { top: TopRows::default(), ..leader.clone() }))
        }
        _ => own.map(Some),
    }
}

fn is_number(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && cell.trim().parse::<f64>().is_ok()
}

fn name_of(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Whether `upper` has a word where `row` has a number, as a header or a title would.
fn has_word_over_number(upper: &Record, row: &Record) -> bool {
    let mut pairs = upper.cells.iter().zip(&row.cells);
    pairs.any(|(cell, below)| is_number(below) && !cell.trim().is_empty() && !is_number(cell))
}

impl Sample<'_> {
    /// Whether the sample looks like more rows of a leading input that has no header.
    fn could_continue(&self, leader: &Layout) -> bool {
        leader.top.header_line.is_none()
            && leader.dialect() == Some(self.dialect)
            && self.start == 0
            && self.named_header().is_none()
            && !self.records[0].is_comment
            && self.records[0].cells.len() == leader.names.len()
    }

    fn resembles_board(&self, cell: &str) -> bool {
        resembles_board(cell, self.options.symbols)
    }

    fn is_board_name(&self, cell: &str) -> bool {
        match self.options.board_column.as_ref().filter(|name| !is_number(name)) {
            Some(wanted) => name_of(cell).eq_ignore_ascii_case(wanted),
            None => layout::is_board_name(name_of(cell)),
        }
    }

    /// The record that names the board column, unless rows of data come before it.
    pub(super) fn named_header(&self) -> Option<usize> {
        // A title may use the word "board" too, but it has fewer cells or is a comment.
        let rank = |record: &Record| (!record.cells[0].starts_with("# "), record.named_cells());
        let mut best: Option<usize> = None;
        let mut widest_data = 0;
        for (index, record) in self.records.iter().enumerate() {
            if record.filled > widest_data && self.names_boards(index) {
                if best.is_none_or(|best| rank(record) > rank(&self.records[best])) {
                    best = Some(index);
                }
            } else if record.resembles_data {
                // A ruler above the header is one cell wide, while a row is as wide as the header.
                widest_data = widest_data.max(record.cells.len());
                if best.is_some() || record.named_cells() > 1 {
                    break;
                }
            }
        }
        best
    }

    /// Whether a record holds a name such as `board` as a heading, and not as a row's text.
    fn names_boards(&self, index: usize) -> bool {
        let record = &self.records[index];
        let columns =
            || (0..record.cells.len()).filter(|&at| self.is_board_name(&record.cells[at]));
        if columns().next().is_none() {
            return false;
        }
        let mut board = Vec::new();
        let mut longest_board = 0;
        for cell in &record.cells {
            if clean(cell.as_bytes(), self.options.symbols, &mut board).is_ok() {
                longest_board = longest_board.max(board.len());
            }
        }
        let stands_over_boards = self.records[index + 1..].iter().take(200).any(|row| {
            columns().any(|at| row.cells.get(at).is_some_and(|cell| self.resembles_board(cell)))
        });
        if stands_over_boards {
            // A lone + or - may be a heading.
            return longest_board <= 1;
        }
        let above = self.records[..index].iter().rev().take(200);
        let follows_a_header = above
            .take_while(|above| above.paragraph == record.paragraph)
            .any(|above| !above.is_comment && above.filled >= record.filled.max(2));
        let is_certain = self.options.board_column.is_some() || !follows_a_header;
        is_certain && (longest_board == 0 || (longest_board == 1 && self.records.len() == 1))
    }

    fn locate(&self) -> Result<Top> {
        if self.options.no_header {
            return Ok(Top::without_header(0));
        } else if let Some(header) = self.named_header() {
            return Ok(Top::with_header(header));
        }
        let Some(mut first) = self.first_data() else {
            let top = self.records.iter().position(|record| !record.is_comment).unwrap_or(0);
            let mut cells = self.records[top].cells.iter();
            let is_row = cells.any(|cell| is_number(cell) || self.begins_like_board(cell));
            return Ok(if is_row { Top::without_header(top) } else { Top::with_header(top) });
        };
        first += usize::from(self.has_symbol_headings(first));
        let data = &self.records[first];
        while first > 0 && self.is_broken_row(&self.records[first - 1], data) {
            first -= 1;
        }
        let header = self.unnamed_header(first, data);
        let doubtful = header.or(first.checked_sub(1)).map(|index| &self.records[index]);
        if let Some(record) = doubtful.filter(|record| self.could_be_row(record, data)) {
            return Err(self.header_or_row(record));
        }
        Ok(header.map_or(Top::without_header(first), Top::with_header))
    }

    /// Whether a record such as `id,cells,+` resembles data only because of a heading.
    fn has_symbol_headings(&self, index: usize) -> bool {
        let [record, below, ..] = &self.records[index..] else { return false };
        let mut boards =
            (0..record.cells.len()).filter(|&at| self.resembles_board(&record.cells[at]));
        below.resembles_data
            && has_word_over_number(record, below)
            && boards.all(|at| {
                record.cells[at].trim().len() == 1
                    && below.cells.get(at).is_none_or(|cell| !self.resembles_board(cell))
            })
    }

    fn has_heading_over_board(&self, record: &Record, data: &Record) -> bool {
        let mut boards = (0..data.cells.len()).filter(|&at| self.resembles_board(&data.cells[at]));
        boards.any(|at| !record.is_blank_at(at))
    }

    /// The widest record above the rows. Among equals it is the first of the last paragraph.
    fn unnamed_header(&self, first_row: usize, data: &Record) -> Option<usize> {
        let fits = |record: &Record| {
            let is_wide =
                record.cells.len() >= data.filled && (record.filled > 1 || data.filled == 1);
            // `#` is a common heading for row numbers.
            let matches_data = data.cells.len() > 1
                && [data.filled, data.cells.len()].contains(&record.filled)
                && record.filled > 1;
            is_wide && (!record.is_comment || matches_data)
        };
        (0..first_row).filter(|&index| fits(&self.records[index])).max_by_key(|&index| {
            let record = &self.records[index];
            let width = record.filled.min(data.cells.len());
            let names_board = self.has_heading_over_board(record, data);
            let is_comment = record.is_comment && record.cells[0].trim() != "#";
            (!is_comment, names_board, width, record.paragraph, Reverse(index))
        })
    }

    /// Whether a record above the first board might be a row whose board is missing.
    fn could_be_row(&self, record: &Record, data: &Record) -> bool {
        !record.is_comment
            && record.paragraph == data.paragraph
            && record.cells.len() == data.cells.len()
            && !self.has_heading_over_board(record, data)
            && !has_word_over_number(record, data)
    }

    fn header_or_row(&self, record: &Record) -> Error {
        let line = self.line_of(record.start);
        let text = quoted(line_at(self.head.text, record.start).0);
        Error::data(format!("{text} could be a header or title, or a row whose board is missing"))
            .help(format!("pass `no_header` if it is a row, or `skip_rows={line}` if it is not"))
            .at(Place::Line(line))
    }

    /// Whether a record above the first board is surely a row whose board is missing or wrong: it
    /// has numbers where `data` has numbers, or the start of a board where `data` has its board.
    fn is_broken_row(&self, record: &Record, data: &Record) -> bool {
        let names = record.cells.iter().skip(usize::from(record.cells[0].is_empty()));
        let is_pandas_header = record.filled == record.cells.len()
            && names.enumerate().all(|(index, name)| *name == index.to_string());
        let pairs = || record.cells.iter().zip(&data.cells);
        let has_numbers = pairs().any(|(cell, below)| is_number(cell) && is_number(below))
            && !has_word_over_number(record, data);
        let has_typo = pairs()
            .any(|(cell, below)| self.resembles_board(below) && self.begins_like_board(cell));
        !is_pandas_header && (has_numbers || has_typo)
    }

    /// A symbol that is a letter says nothing, because any name may begin with it.
    fn begins_like_board(&self, cell: &str) -> bool {
        let first = unwrap_cell(cell).bytes().next();
        first.is_some_and(|first| self.options.symbols.has(first) && !first.is_ascii_alphabetic())
    }

    /// Whether the record under the header is the line of dashes that SQL tools and Markdown draw.
    fn has_ruler(&self, header: usize, leader: Option<&Layout>) -> bool {
        let [names, ruler, below, ..] = &self.records[header..] else { return false };
        let is_dashes = |cell: &String| {
            cell.trim().len() != 1 && cell.trim().bytes().all(|byte| byte == b'-' || byte == b':')
        };
        if ruler.named_cells() < 2 || !ruler.cells.iter().all(is_dashes) {
            return false;
        }
        let Ok(layout) = self.columns(Some(names), &self.records[header + 2..], leader) else {
            return false;
        };
        let stands_over_text = (0..ruler.cells.len()).any(|at| {
            !ruler.is_blank_at(at)
                && !below.is_blank_at(at)
                && !self.resembles_board(&below.cells[at])
        });
        let board = ruler.cells.get(layout.board.column);
        let is_board = board.is_some_and(|cell| self.options.symbols.spell(cell.trim().as_bytes()));
        let is_markdown = self.dialect.delimiter == b'|'
            && names.cells.iter().any(|name| name.is_empty() || name.trim() != name);
        let widths = |cell: &String| [cell.chars().count(), cell.trim().chars().count()];
        let underlines = (names.cells.iter().zip(&ruler.cells))
            .all(|(name, dashes)| widths(name).iter().any(|width| widths(dashes).contains(width)));
        stands_over_text && (!is_board || is_markdown || underlines)
    }

    /// R leaves its row names out of the header, so the boards stand one cell right of their name.
    fn lacks_first_name(&self, header: &Record, rows: &[Record]) -> bool {
        let named = header.cells.iter().position(|cell| self.is_board_name(cell));
        rows.iter().all(|row| row.cells.len() == header.cells.len() + 1)
            && named.zip(rows.first()).is_some_and(|(at, row)| {
                self.resembles_board(&row.cells[at + 1]) && !self.resembles_board(&row.cells[at])
            })
    }

    fn line_of(&self, at: usize) -> u64 {
        self.head.first_line + count_line_ends(&self.head.text[..at])
    }

    fn quote_error(&self, fault: QuoteFault) -> Error {
        fault.error(self.head.text).at(Place::Line(self.line_of(fault.at)))
    }

    fn check_top(&self, Top { header, first_row }: Top) -> Result<()> {
        // A stray quote above the data may hide any number of rows.
        for (index, record) in self.records[..first_row].iter().enumerate() {
            let matters = |fault: &QuoteFault| fault.swallows_lines || Some(index) == header;
            if let Some(fault) = record.fault.filter(matters) {
                return Err(self.quote_error(fault));
            }
        }
        let top = &self.records[header.unwrap_or(first_row)];
        let is_cut_off = top.end == self.head.text.len()
            && !self.head.is_whole
            && !self.head.text.ends_with(b"\n");
        let error = if header.is_some() && is_cut_off {
            Error::limit("the first row holds no board and is too long for a header")
                .help("check that the file has line ends, or pass `no_header`")
        } else if top.filled > MAX_COLUMNS {
            Error::limit(format!("the row is past the limit of {} columns", grouped(MAX_COLUMNS)))
                .help("cut the file down to the columns that you need")
        } else {
            return Ok(());
        };
        Err(error.at(Place::Line(self.line_of(top.start))))
    }

    fn layout(&self, leader: Option<&Layout>) -> Result<Layout> {
        let mut top = self.locate()?;
        self.check_top(top)?;
        let has_ruler = top.header.is_some_and(|header| self.has_ruler(header, leader));
        top.first_row += usize::from(has_ruler);
        let header = top.header.map(|header| &self.records[header]);
        let rows = &self.records[top.first_row..];
        let mut layout = self.columns(header, rows, leader).map_err(|error| {
            let line = self.line_of(header.or(rows.first()).map_or(0, |top| top.start));
            let stray_quote = rows.iter().find_map(|row| row.fault);
            stray_quote.map_or(error.at(Place::Line(line)), |fault| self.quote_error(fault))
        })?;

        let last_above = self.records[..top.first_row].last();
        let top_text = &self.head.text[..last_above.map_or(self.start, |record| record.end)];
        let records_above =
            last_above.map_or(0, |record| record.number + 1) + u64::from(self.start > 0);
        layout.top = TopRows {
            lines: count_lines(top_text),
            header_line: header.map(|header| self.line_of(header.start)),
            skipped: records_above - u64::from(header.is_some()),
        };
        let is_shareable = !has_ruler
            && top_text.ends_with(b"\n")
            && header.is_some_and(|header| header.cells.len() == layout.names.len());
        let shared_top = is_shareable.then(|| top_text.to_vec());
        layout.syntax = Syntax::Delimited { dialect: self.dialect, shared_top };
        self.add_notices(&mut layout, top.header.unwrap_or(top.first_row), has_ruler);
        Ok(layout)
    }

    fn add_notices(&self, layout: &mut Layout, titles: usize, has_ruler: bool) {
        let Dialect { delimiter, is_spaced, .. } = self.dialect;
        if is_spaced {
            layout.notices.push("a space after each separator is taken as part of it".into());
        }
        if has_ruler {
            layout.notices.push("skipped the line of dashes under the header".into());
        }
        if titles > 0 {
            let lines = self.line_of(self.records[titles].start) - self.line_of(self.start);
            let first = quoted(line_at(self.head.text, self.records[0].start).0);
            let lines = counted(lines, "line");
            layout.notices.push(format!("skipped {lines} of title or comments, from {first} on"));
        }
        if delimiter != b',' && layout.names.len() > 1 && self.options.delimiter.is_none() {
            layout.notices.push(format!("separated by {}", self.dialect.delimiter_name()));
        }
    }

    /// Names the columns, and finds the one with the boards.
    fn columns(
        &self,
        header: Option<&Record>,
        rows: &[Record],
        leader: Option<&Layout>,
    ) -> Result<Layout> {
        let mut notices = Vec::new();
        let mut top = header.unwrap_or_else(|| &rows[0]).clone();
        if header.is_some() && self.lacks_first_name(&top, rows) {
            top.cells.insert(0, layout::numbered_name(0));
            top.filled += 1;
            let notice =
                "the header is one cell short, as R writes it: the first column is column_1";
            notices.push(notice.into());
        }
        // Trailing separators make no columns, unless some row fills them.
        let widths = rows.iter().map(|row| row.filled.min(top.cells.len()));
        let width = widths.fold(top.filled.max(1), usize::max);
        let mut evidence = vec![Evidence::default(); width];
        for row in rows {
            for (evidence, cell) in evidence.iter_mut().zip(&row.cells) {
                evidence.add(cell, self.options.symbols);
            }
        }
        let mut options = self.options.clone();
        let written: Vec<String> = match header {
            Some(_) => top.cells[..width].iter().map(|cell| name_of(cell).into()).collect(),
            None => {
                options.board_column.take_if(|name| name == "board");
                (0..width).map(layout::numbered_name).collect()
            }
        };
        let search = BoardSearch {
            written_names: written,
            evidence,
            nested: Vec::new(),
            has_rows: !rows.is_empty(),
            options: &options,
            leader,
        };
        let mut layout =
            search.layout(Syntax::Delimited { dialect: self.dialect, shared_top: None })?;
        if header.is_none() {
            layout.names[layout.board.column] = "board".into();
            layout.notices = Vec::from_iter((!options.no_header).then(|| "no header".into()));
        }
        layout.notices.extend(notices);
        Ok(layout)
    }
}
