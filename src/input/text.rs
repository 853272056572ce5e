//! One text input: from its first bytes to a layout and a stream of blocks.

use std::io::{Cursor, Read};

use super::charset::Charset;
use super::cutter::Cutter;
use super::dialect::{self, count_lines};
use super::layout::{Found, Head, Syntax};
use super::opening::{Bytes, Opened, read_error, refuse_foreign};
use super::options::InputOptions;
use super::{header, json_array, jsonl};
use crate::base::{Buffer, Error, Place, Result};
use crate::batch::Format;

const HEAD_BYTES: usize = 64 << 10;
const MAX_HEAD_BYTES: usize = 4 << 20;
/// The head grows until it holds this many lines that are neither blank nor comments.
const HEAD_LINES: usize = 32;

pub(super) struct Text<'a> {
    pub(super) cutter: Cutter<'a>,
    pub(super) charset: Charset,
    pub(super) found: Found,
    pub(super) first_place: Place,
    /// In the first rows.
    pub(super) plus_per_row: usize,
}

/// `None` if the input is empty.
pub(super) fn open<'a>(
    opened: Opened<'a>,
    options: &InputOptions,
    notices: &mut Vec<String>,
) -> Result<Option<Text<'a>>> {
    refuse_foreign(&opened.start)?;
    let (mut charset, bytes) =
        Charset::open(&opened.start, opened.bytes, options.encoding.as_deref())?;
    let mut reader = HeadReader { head: Buffer::default(), rest: Some(bytes) };
    reader.fill(HEAD_BYTES)?;
    refuse_binary(&reader.head)?;
    reader.skip_lines(options.skip_rows)?;
    let named = opened.endings.format();
    let is_array = json_array::is_likely(&reader.head, options.format.or(named), options.symbols);
    if is_array {
        let lines = json_array::Lines::new(reader.into_bytes());
        reader = HeadReader { head: Buffer::default(), rest: Some(Box::new(lines)) };
    }
    let mut sample = reader.sample()?;
    charset.settle(&sample);
    let whole = 0..sample.len();
    let converted = charset.convert(&mut sample, whole);
    let sample = &sample[converted];

    let head =
        Head { text: sample, is_whole: reader.rest.is_none(), first_line: options.skip_rows + 1 };
    let found = match options.format {
        _ if is_array => jsonl::detect(head, options, notices)?,
        Some(Format::Jsonl) => jsonl::detect(head, options, notices)?,
        Some(Format::Tsv) => {
            let options =
                InputOptions { delimiter: options.delimiter.or(Some(b'\t')), ..options.clone() };
            header::detect(head, true, &options, notices)?
        }
        None if named == Some(Format::Jsonl) || jsonl::is_likely(sample) => {
            jsonl::detect(head, options, notices)?
        }
        _ => header::detect(head, named == Some(Format::Tsv), options, notices)?,
    };
    let Some(found) = found else {
        return match reader.rest {
            None => Ok(None),
            Some(_) => {
                Err(Error::data("the first megabytes are all blank").help("pass `skip_rows`"))
            }
        };
    };
    if found.layout.names.iter().any(|name| name.contains('\u{fffd}')) {
        let line = (0..found.lines).fold(0, |at, _| dialect::line_at(sample, at).1);
        charset
            .check(&sample[..line])
            .map_err(|error| error.at(Place::Line(options.skip_rows + found.lines)))?;
    }
    reader.skip_lines(found.lines)?;
    let first_place =
        if is_array { Place::Row(1) } else { Place::Line(options.skip_rows + found.lines + 1) };
    let dialect =
        if let Syntax::Delimited(dialect) = found.layout.syntax { Some(dialect) } else { None };
    let plus_per_row = plus_per_row(&reader.head, options.symbols.plus);
    Ok(Some(Text {
        cutter: Cutter::new(reader.into_bytes(), dialect),
        charset,
        found,
        first_place,
        plus_per_row,
    }))
}

/// Judged by the first rows of `text`.
pub(super) fn plus_per_row(text: &[u8], plus: u8) -> usize {
    let sample = &text[..text.len().min(2048)];
    memchr::memchr_iter(plus, sample).count() / count_lines(sample).max(1) as usize
}

fn refuse_binary(head: &[u8]) -> Result<()> {
    let start = &head[..head.len().min(1024)];
    let controls = start
        .iter()
        .filter(|&&byte| byte < b' ' && !b"\t\n\r\x1a\x1b\x1f\x01".contains(&byte))
        .count();
    if dialect::line_at(start, 0).0.contains(&0) || (controls > 8 && 20 * controls > start.len()) {
        return Err(Error::data("this is a binary file, not text").help(
            "give CSV, TSV, JSON Lines or Parquet; for text in a rare encoding, pass `encoding`",
        ));
    }
    Ok(())
}

/// A stream whose start is held in memory.
struct HeadReader<'a> {
    head: Buffer,
    /// `None` once it has ended.
    rest: Option<Bytes<'a>>,
}

impl<'a> HeadReader<'a> {
    fn into_bytes(self) -> Bytes<'a> {
        Box::new(
            Cursor::new(self.head.to_vec()).chain(self.rest.unwrap_or(Box::new(std::io::empty()))),
        )
    }

    fn fill(&mut self, len: usize) -> Result<()> {
        if let Some(rest) = &mut self.rest
            && !self.head.fill_to(len, rest).map_err(read_error)?
        {
            self.rest = None;
        }
        Ok(())
    }

    fn skip_lines(&mut self, mut lines: u64) -> Result<()> {
        while lines > 0 && !(self.head.is_empty() && self.rest.is_none()) {
            self.fill(HEAD_BYTES)?;
            // A last CR stays until it is known whether an LF follows it.
            let held = usize::from(self.rest.is_some() && self.head.ends_with(b"\r"));
            let text = &self.head[..self.head.len() - held];
            let whole_lines = count_lines(text);
            let end = match whole_lines < lines {
                true => text.len(),
                false => (0..lines).fold(0, |at, _| dialect::line_at(text, at).1),
            };
            lines -= whole_lines.min(lines);
            let kept = self.head.len() - end;
            self.head.copy_within(end.., 0);
            self.head.truncate(kept);
        }
        Ok(())
    }

    /// The first lines: whole ones, unless they are so long that this would leave no row.
    fn sample(&mut self) -> Result<Buffer> {
        let has_enough = |text: &[u8]| {
            let lines = text.split(|&byte| byte == b'\n' || byte == b'\r');
            lines
                .filter(|line| {
                    !line.starts_with(b"#") && line.iter().any(|byte| !b" ,;\t|".contains(byte))
                })
                .nth(HEAD_LINES)
                .is_some()
        };
        self.fill(HEAD_BYTES)?;
        while self.rest.is_some() && self.head.len() < MAX_HEAD_BYTES && !has_enough(&self.head) {
            self.fill(4 * self.head.len())?;
        }
        let whole_lines = dialect::last_line_end(&self.head)
            .filter(|_| self.rest.is_some() && has_enough(&self.head));
        let mut sample = Buffer::default();
        sample.append(&self.head[..whole_lines.unwrap_or(self.head.len())]);
        Ok(sample)
    }
}
