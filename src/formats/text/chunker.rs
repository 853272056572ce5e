//! Cuts text into chunks. The cuts depend on the data alone, not on how it arrives.
//!
//! One thread at a time does this, so it reads no more than it must. Of a plain file it reads only
//! a sample now and then, and leaves the other bytes to the chunks' workers.

use std::io::{Chain, Cursor, Read};
use std::ops::Range;

use memchr::memchr2;

use super::lines::{after_line_end, count_line_ends};
use crate::base::{Buffer, Error, Result};
use crate::storage::{Bytes, FileCursor, SharedFile, Skipper, read_error};

pub(super) const MAX_ROW_BYTES: usize = 64 << 20;
/// A row of the largest size, its CRLF, and nothing more.
pub(super) const MAX_ROW_WITH_END: usize = MAX_ROW_BYTES + 2;
/// The bytes that are read first in search of a line end. They also serve as a sample of the rows.
pub(super) const SAMPLE_BYTES: usize = 2048;
/// The most that is read at once in that search, which bounds what is read too far.
const MAX_SEARCH_STEP: usize = 64 << 10;
/// After a sample with so many lines, the next few chunks are cut without reading the text. Longer
/// lines are followed to their ends, or many chunks would hold no row.
const SHORT_LINES_IN_SAMPLE: u64 = 4;
const BLIND_CUTS: u32 = 15;
/// The space before a chunk for the start of its first row, which the chunk before may hold.
const ROW_START_BYTES: usize = 1024;

pub(super) struct Chunker<'a> {
    /// The prefix of the input, which is in memory, and then the rest. `None` once it has ended.
    bytes: Option<Chain<Cursor<Vec<u8>>, Bytes<'a>>>,
    /// It skips in the file that the rest comes from, if its bytes are the text as they are.
    skipper: Option<Skipper>,
    /// How many more chunks are cut without reading the text.
    blind_cuts: u32,
    has_cut: bool,
    /// What was read past the end of the last chunk.
    leftover: Vec<u8>,
    /// A read error, held back until the rows before it are delivered.
    failure: Option<Error>,
}

/// Some bytes of an input. The ranges are offsets into the text of a block.
pub(super) struct Chunk {
    pub(super) range: Range<usize>,
    /// The unused bytes right before it.
    pub(super) unused_before: usize,
    /// A part of the chunk that is still to be read, and where the file has it.
    pub(super) unread: Option<(Range<usize>, FileCursor)>,
    pub(super) end: ChunkEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ChunkEnd {
    /// Another chunk follows.
    Cut,
    Input,
    /// Reading stopped within a line, at an error or because the line is too long.
    Broken,
}

impl<'a> Chunker<'a> {
    pub(super) fn new(prefix: Vec<u8>, rest: Bytes<'a>, file: Option<SharedFile>) -> Self {
        let bytes = Some(Cursor::new(prefix).chain(rest));
        let skipper = file.and_then(Skipper::new);
        Self { bytes, skipper, blind_cuts: 0, has_cut: false, leftover: Vec::new(), failure: None }
    }

    /// Appends about `size` bytes to `text`. If the chunker takes a sample of the bytes that
    /// follow, it shows them to `look_at_sample`. Returns `None` after the last chunk.
    pub(super) fn cut(
        &mut self,
        text: &mut Buffer,
        size: usize,
        look_at_sample: impl FnOnce(&[u8]),
    ) -> Result<Option<Chunk>> {
        if self.bytes.is_none() {
            return self.failure.take().map_or(Ok(None), Err);
        }
        let unused_before = if self.has_cut { ROW_START_BYTES } else { 0 };
        self.has_cut = true;
        text.spare(unused_before);
        text.advance(unused_before);

        let (start, least_end) = (text.len(), text.len() + size);
        text.append(&self.leftover);
        self.leftover.clear();
        let unread = self.skip_to(text, least_end)?;
        let found = if self.blind_cuts > 0 {
            self.blind_cuts -= 1;
            self.fill_to(text, least_end).map(|()| least_end)
        } else {
            self.read_to_line_end(text, least_end).inspect(|_| {
                let sample = &text[least_end..least_end + SAMPLE_BYTES];
                if count_line_ends(sample) >= SHORT_LINES_IN_SAMPLE {
                    self.blind_cuts = BLIND_CUTS;
                }
                look_at_sample(sample);
            })
        };
        let end = match found {
            Ok(cut) => {
                self.leftover.extend_from_slice(&text[cut..]);
                text.truncate(cut);
                ChunkEnd::Cut
            }
            Err(end) => {
                self.bytes = None;
                end
            }
        };
        Ok(Some(Chunk { range: start..text.len(), unused_before, unread, end }))
    }

    /// Makes `text` as long as `len` without reading, if a worker can read those bytes later.
    fn skip_to(
        &mut self,
        text: &mut Buffer,
        len: usize,
    ) -> Result<Option<(Range<usize>, FileCursor)>> {
        let (Some(skipper), Some(bytes)) = (&mut self.skipper, &self.bytes) else {
            return Ok(None);
        };
        let (prefix, _) = bytes.get_ref();
        let is_past_prefix = prefix.position() == prefix.get_ref().len() as u64;
        let gap = text.len()..len;
        if !is_past_prefix || gap.is_empty() {
            return Ok(None);
        }
        let Some(cursor) = skipper.skip(gap.len()).map_err(read_error)? else { return Ok(None) };
        text.spare(gap.len());
        text.advance(gap.len());
        Ok(Some((gap, cursor)))
    }

    /// Returns the position after the first line end at or after `from`, or why none was reached.
    fn read_to_line_end(&mut self, text: &mut Buffer, from: usize) -> Result<usize, ChunkEnd> {
        let (mut searched, mut step) = (from, SAMPLE_BYTES);
        while searched - from < MAX_ROW_WITH_END {
            // One byte more tells whether an LF follows a CR.
            self.fill_to(text, searched + step + 1)?;
            if let Some(found) = memchr2(b'\n', b'\r', &text[searched..searched + step]) {
                return Ok(after_line_end(text, searched + found));
            }
            searched += step;
            step = MAX_SEARCH_STEP.min(2 * step);
        }
        Err(ChunkEnd::Broken)
    }

    fn fill_to(&mut self, text: &mut Buffer, len: usize) -> Result<(), ChunkEnd> {
        if text.len() >= len {
            return Ok(());
        }
        let bytes = self.bytes.as_mut().ok_or(ChunkEnd::Input)?;
        let caught_up = self.skipper.as_mut().map_or(Ok(()), Skipper::catch_up);
        match caught_up.and_then(|()| text.fill_to(len, bytes)) {
            Ok(true) => Ok(()),
            Ok(false) => Err(ChunkEnd::Input),
            Err(error) => {
                self.failure = Some(read_error(error));
                Err(ChunkEnd::Broken)
            }
        }
    }
}
