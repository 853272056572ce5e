//! The first lines of a text input, from which its layout is found.

use std::io::{Cursor, Read};

use super::charset::Charset;
use super::chunker::Chunker;
use super::lines::{last_line_end, line_at};
use crate::base::{Buffer, Error, Result};
use crate::formats::input_options::InputOptions;
use crate::storage::{
    Bytes, BytesRead, OpenedInput, SharedFile, failing, read_error, refuse_foreign,
};

const PREFIX_BYTES: usize = 64 << 10;
const MAX_PREFIX_BYTES: usize = 4 << 20;
/// The prefix grows until it holds this many lines that are neither blank nor comments.
const PREFIX_LINES: usize = 32;

/// The start of a text, as UTF-8.
#[derive(Clone, Copy)]
pub(crate) struct Prefix<'a> {
    pub(crate) text: &'a [u8],
    /// Whether the input ends where the prefix does.
    pub(crate) is_whole: bool,
    pub(crate) first_line: u64,
    pub(crate) charset: Charset,
}

fn refuse_binary(prefix: &[u8]) -> Result<()> {
    let start = &prefix[..prefix.len().min(1024)];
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
pub(crate) struct PrefixReader<'a> {
    pub(crate) prefix: Buffer,
    /// `None` once the stream has ended or failed.
    pub(crate) rest: Option<Bytes<'a>>,
    /// The file that `rest` reads, if nothing converts its bytes.
    file: Option<SharedFile>,
    /// A read error is kept here, so that the rows before it are still delivered.
    pub(crate) failure: Option<Error>,
    pub(crate) charset: Charset,
    /// The lines that `skip_rows` has skipped.
    pub(crate) skipped: u64,
    pub(crate) bytes_read: BytesRead,
}

impl<'a> PrefixReader<'a> {
    pub(crate) fn open(opened: OpenedInput<'a>, options: &InputOptions) -> Result<Self> {
        refuse_foreign(&opened.start)?;
        let (charset, bytes) =
            Charset::open(&opened.start, opened.bytes, options.encoding.as_deref())?;
        let mut reader = Self {
            prefix: Buffer::default(),
            rest: Some(bytes),
            file: opened.file.filter(|_| charset.is_utf8()),
            failure: None,
            charset,
            skipped: 0,
            bytes_read: opened.bytes_read,
        };
        reader.fill(PREFIX_BYTES);
        refuse_binary(&reader.prefix)?;
        reader.skipped = reader.skip_lines(options.skip_rows);
        Ok(reader)
    }

    /// Puts `convert` between the input and its reader, from the start of the prefix on.
    pub(crate) fn convert_with(&mut self, convert: impl FnOnce(Bytes<'a>) -> Bytes<'a>) {
        let (prefix, rest) = self.take_bytes();
        self.rest = Some(convert(Box::new(Cursor::new(prefix).chain(rest))));
        self.file = None;
    }

    /// Passes the prefix and the rest of the input to a chunker.
    pub(super) fn take_chunker(&mut self) -> Chunker<'a> {
        let file = self.file.take().filter(|_| self.rest.is_some());
        let (prefix, rest) = self.take_bytes();
        Chunker::new(prefix, rest, file)
    }

    fn take_bytes(&mut self) -> (Vec<u8>, Bytes<'a>) {
        let rest = self.rest.take().unwrap_or_else(|| failing(self.failure.take()));
        (std::mem::take(&mut self.prefix).into_vec(), rest)
    }

    fn fill(&mut self, len: usize) {
        let Some(rest) = &mut self.rest else { return };
        match self.prefix.fill_to(len, rest) {
            Ok(true) => return,
            Ok(false) => {}
            Err(error) => self.failure = Some(read_error(error)),
        }
        self.rest = None;
    }

    /// Makes the prefix longer. Returns false if it is the whole input, or as long as it may be.
    pub(crate) fn grow(&mut self) -> bool {
        let may_grow = self.rest.is_some() && self.prefix.len() < MAX_PREFIX_BYTES;
        if may_grow {
            self.fill((4 * self.prefix.len()).max(PREFIX_BYTES));
        }
        may_grow
    }

    /// Drops up to `lines` lines, and returns how many there were.
    pub(crate) fn skip_lines(&mut self, lines: u64) -> u64 {
        let mut skipped = 0;
        let mut is_inside_line = false;
        while skipped < lines && !(self.prefix.is_empty() && self.rest.is_none()) {
            self.fill(PREFIX_BYTES);
            // A last CR stays until it is known whether an LF follows it.
            let held = usize::from(self.rest.is_some() && self.prefix.ends_with(b"\r"));
            let text = &self.prefix[..self.prefix.len() - held];
            let mut end = 0;
            while skipped < lines && end < text.len() {
                let (line, next) = line_at(text, end);
                is_inside_line = end + line.len() == text.len();
                skipped += u64::from(!is_inside_line);
                end = next;
            }
            let kept = self.prefix.len() - end;
            self.prefix.copy_within(end.., 0);
            self.prefix.truncate(kept);
        }
        skipped + u64::from(is_inside_line)
    }

    fn has_enough_lines(&self) -> bool {
        let is_row = |line: &&[u8]| {
            !line.starts_with(b"#") && line.iter().any(|byte| !b" ,;\t|".contains(byte))
        };
        let lines = self.prefix.split(|&byte| byte == b'\n' || byte == b'\r');
        lines.filter(is_row).nth(PREFIX_LINES).is_some()
    }

    /// The prefix in whole lines, unless they are so long that this would leave too few.
    pub(crate) fn sample(&mut self) -> Vec<u8> {
        self.fill(PREFIX_BYTES);
        while !self.has_enough_lines() && self.grow() {}
        let drops_last_line =
            self.failure.is_some() || (self.rest.is_some() && self.has_enough_lines());
        let end =
            last_line_end(&self.prefix).filter(|_| drops_last_line).unwrap_or(self.prefix.len());
        self.prefix[..end].to_vec()
    }

    pub(crate) fn prefix_of<'t>(&self, text: &'t [u8], options: &InputOptions) -> Prefix<'t> {
        Prefix {
            text,
            is_whole: self.rest.is_none(),
            first_line: options.skip_rows.saturating_add(1),
            charset: self.charset,
        }
    }
}
