//! Opens one text input: samples its first lines for a layout, and leaves it at its first row.

use std::io::{Cursor, Read};
use std::sync::Arc;

use super::charset::Charset;
use super::cutter::Cutter;
use super::lines::{count_line_ends, count_lines, last_line_end, line_at};
use crate::base::{Buffer, Error, Place, Result};
use crate::batch::Format;
use crate::input::delimited;
use crate::input::source::opening::{Bytes, Opened, failing, read_error, refuse_foreign};
use crate::input::{InputOptions, Layout, TopRows, json};

const HEAD_BYTES: usize = 64 << 10;
const MAX_HEAD_BYTES: usize = 4 << 20;
/// The head grows until it holds this many lines that are neither blank nor comments.
const HEAD_LINES: usize = 32;

/// The start of a text, as UTF-8.
#[derive(Clone, Copy)]
pub(in crate::input) struct Head<'a> {
    pub(in crate::input) text: &'a [u8],
    /// Whether the input ends where the head does.
    pub(in crate::input) is_whole: bool,
    pub(in crate::input) first_line: u64,
    pub(in crate::input) charset: Charset,
}

pub(in crate::input) struct TextInput<'a> {
    pub(in crate::input) cutter: Cutter<'a>,
    pub(in crate::input) charset: Charset,
    /// `None` if the input holds only blank lines.
    pub(in crate::input) layout: Option<Arc<Layout>>,
    /// The lines above the first row, including those that `skip_rows` passed over.
    pub(in crate::input) top: TopRows,
    pub(in crate::input) first_place: Place,
    /// The mean number of `+` in the latest rows, which tells how much output a row gives.
    pub(in crate::input) plus_per_row: usize,
}

/// `leader` is the layout of the job's first input with boards, if this input is another one.
pub(in crate::input) fn open<'a>(
    opened: Opened<'a>,
    options: &InputOptions,
    leader: Option<&Arc<Layout>>,
) -> Result<TextInput<'a>> {
    refuse_foreign(&opened.start)?;
    let (charset, bytes) = Charset::open(&opened.start, opened.bytes, options.encoding.as_deref())?;
    let mut reader =
        HeadReader { head: Buffer::default(), rest: Some(bytes), failure: None, charset };
    reader.fill(HEAD_BYTES);
    refuse_binary(&reader.head)?;
    let skipped = reader.skip_lines(options.skip_rows);
    let named = opened.endings.format();
    let is_array = json::array::is_likely(&reader.head, options.format.or(named), options.symbols);
    if is_array {
        reader.rest = Some(Box::new(json::array::Lines::new(reader.take_bytes())));
    }
    let found = match leader {
        Some(leader) if delimited::shares_header(&reader.head, leader) => Ok(Some(leader.clone())),
        _ => {
            let is_json = is_array
                || options.format.or(named) == Some(Format::Jsonl)
                || (options.format.is_none() && json::is_likely(&reader.head));
            let leader = leader.map(Arc::as_ref);
            let layout = match is_json {
                true => reader.detect_json(options, leader),
                false => reader.detect_delimited(named, options, leader),
            };
            layout.map(|layout| layout.map(Arc::new))
        }
    };
    // If damage cut the sample short before any board, the damage is the error to report.
    let has_boards = matches!(&found, Ok(Some(layout)) if layout.has_boards);
    let layout = reader.failure.take_if(|_| !has_boards).map_or(found, Err)?;
    if layout.is_none() && reader.rest.is_some() {
        return Err(Error::data("the first megabytes are all blank").help("pass `skip_rows`"));
    }
    let blank_lines = || {
        let lines = count_lines(&reader.head);
        TopRows { lines, header_line: None, skipped: lines }
    };
    let mut top = layout.as_ref().map_or_else(blank_lines, |layout| layout.top);
    reader.skip_lines(top.lines);
    top.lines += skipped;
    top.skipped += skipped;
    let plus_per_row = plus_per_row(&reader.head, options.symbols.plus);
    Ok(TextInput {
        cutter: Cutter::new(
            reader.take_bytes(),
            layout.as_ref().and_then(|layout| layout.dialect()),
        ),
        charset: reader.charset,
        layout,
        top,
        first_place: if is_array { Place::Row(1) } else { Place::Line(top.lines + 1) },
        plus_per_row,
    })
}

/// The mean number of `+` in the first rows of `text`.
pub(in crate::input) fn plus_per_row(text: &[u8], plus: u8) -> usize {
    let sample = &text[..text.len().min(2048)];
    memchr::memchr_iter(plus, sample).count() / count_line_ends(sample).max(1) as usize
}

fn refuse_binary(head: &[u8]) -> Result<()> {
    let start = &head[..head.len().min(1024)];
    let is_control = |byte: &&u8| **byte < b' ' && !b"\t\n\r\x1a\x1b\x1f\x01".contains(byte);
    let controls = start.iter().filter(is_control).count();
    if line_at(start, 0).0.contains(&0) || (controls > 8 && 20 * controls > start.len()) {
        return Err(Error::data("this is a binary file, not text").help(
            "give CSV, TSV, JSON Lines or Parquet; for text in a rare encoding, pass `encoding`",
        ));
    }
    Ok(())
}

/// A stream whose start is held in memory.
struct HeadReader<'a> {
    head: Buffer,
    /// `None` once the stream has ended or failed.
    rest: Option<Bytes<'a>>,
    /// A read error waits here, so that the rows before it are still delivered.
    failure: Option<Error>,
    charset: Charset,
}

impl<'a> HeadReader<'a> {
    /// The head and the rest as one stream again.
    fn take_bytes(&mut self) -> Bytes<'a> {
        let rest = self.rest.take().unwrap_or_else(|| failing(self.failure.take()));
        Box::new(Cursor::new(std::mem::take(&mut self.head).into_vec()).chain(rest))
    }

    fn fill(&mut self, len: usize) {
        let Some(rest) = &mut self.rest else { return };
        match self.head.fill_to(len, rest) {
            Ok(true) => return,
            Ok(false) => {}
            Err(error) => self.failure = Some(read_error(error)),
        }
        self.rest = None;
    }

    /// Makes the head longer. Returns false if it is the whole input, or as long as it may be.
    fn grow(&mut self) -> bool {
        let may_grow = self.rest.is_some() && self.head.len() < MAX_HEAD_BYTES;
        if may_grow {
            self.fill((4 * self.head.len()).max(HEAD_BYTES));
        }
        may_grow
    }

    /// Drops up to `lines` lines, and returns how many there were.
    fn skip_lines(&mut self, lines: u64) -> u64 {
        let mut skipped = 0;
        let mut is_inside_line = false;
        while skipped < lines && !(self.head.is_empty() && self.rest.is_none()) {
            self.fill(HEAD_BYTES);
            // A last CR stays until it is known whether an LF follows it.
            let held = usize::from(self.rest.is_some() && self.head.ends_with(b"\r"));
            let text = &self.head[..self.head.len() - held];
            let mut end = 0;
            while skipped < lines && end < text.len() {
                let (line, next) = line_at(text, end);
                is_inside_line = end + line.len() == text.len();
                skipped += u64::from(!is_inside_line);
                end = next;
            }
            let kept = self.head.len() - end;
            self.head.copy_within(end.., 0);
            self.head.truncate(kept);
        }
        skipped + u64::from(is_inside_line)
    }

    fn has_enough_lines(&self) -> bool {
        let is_row = |line: &&[u8]| {
            !line.starts_with(b"#") && line.iter().any(|byte| !b" ,;\t|".contains(byte))
        };
        let lines = self.head.split(|&byte| byte == b'\n' || byte == b'\r');
        lines.filter(is_row).nth(HEAD_LINES).is_some()
    }

    /// The head in whole lines, unless they are so long that this would leave too few.
    fn sample(&mut self) -> Vec<u8> {
        self.fill(HEAD_BYTES);
        while !self.has_enough_lines() && self.grow() {}
        let drops_last_line =
            self.failure.is_some() || (self.rest.is_some() && self.has_enough_lines());
        let end = last_line_end(&self.head).filter(|_| drops_last_line).unwrap_or(self.head.len());
        self.head[..end].to_vec()
    }

    fn head_of<'t>(&self, text: &'t [u8], options: &InputOptions) -> Head<'t> {
        Head {
            text,
            is_whole: self.rest.is_none(),
            first_line: options.skip_rows.saturating_add(1),
            charset: self.charset,
        }
    }

    fn detect_json(
        &mut self,
        options: &InputOptions,
        leader: Option<&Layout>,
    ) -> Result<Option<Layout>> {
        let text = self.sample();
        json::detect(self.head_of(&text, options), options, leader)
    }

    fn detect_delimited(
        &mut self,
        named: Option<Format>,
        options: &InputOptions,
        leader: Option<&Layout>,
    ) -> Result<Option<Layout>> {
        let mut options = options.clone();
        if options.format == Some(Format::Tsv) {
            options.delimiter.get_or_insert(b'\t');
        }
        loop {
            let text = self.sample();
            let head = self.head_of(&text, &options);
            let samples = delimited::samples(head, named == Some(Format::Tsv), &options);
            if samples.iter().any(|sample| sample.is_sufficient) || !self.grow() {
                return delimited::detect(samples, leader);
            }
        }
    }
}
