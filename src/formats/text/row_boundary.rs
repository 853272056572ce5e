//! Turns chunks into whole rows.
//!
//! A chunk usually ends within a row. Its worker passes that unfinished row on to the worker of the
//! next chunk, which could not find it alone: a line end may be inside a quoted field.

use std::ops::Range;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use super::chunker::{Chunk, ChunkEnd, MAX_ROW_BYTES, MAX_ROW_WITH_END};
use super::lines::{last_line_end, line_at};
use crate::base::serial_share::SerialSection;
use crate::base::{Buffer, Error, Result};

/// The text after the last row that is known to be whole.
#[derive(Default)]
pub(super) struct UnfinishedRow {
    bytes: Vec<u8>,
    /// How much of it has been searched for a row end.
    searched: usize,
}

/// Links each chunk of an input to the one before.
#[derive(Default)]
pub(super) struct ChunkChain(Option<Receiver<UnfinishedRow>>);

pub(super) struct LinkedChunk {
    chunk: Chunk,
    /// `None` for the first chunk of an input.
    from_previous: Option<Receiver<UnfinishedRow>>,
    /// If this is dropped unused, all later chunks fail.
    to_next: SyncSender<UnfinishedRow>,
}

pub(super) struct WholeRows {
    /// Their range in the text of the block.
    pub(super) range: Range<usize>,
    /// The error for the row after them, if that is past the limit. Nothing after it can be read.
    pub(super) overlong: Option<Error>,
}

impl ChunkChain {
    pub(super) fn link(&mut self, chunk: Chunk) -> LinkedChunk {
        let (to_next, receiver) = sync_channel(1);
        LinkedChunk { chunk, from_previous: self.0.replace(receiver), to_next }
    }
}

impl LinkedChunk {
    /// Reads what is missing of the chunk, and returns the rows that end in it. `last_row_end`
    /// finds the end of the last whole row in a text that begins with a row.
    pub(super) fn load(
        self,
        text: &mut Buffer,
        last_row_end: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<WholeRows> {
        let Chunk { mut range, unused_before, unread, end } = self.chunk;
        if let Some((gap, cursor)) = unread {
            cursor.fill(&mut text[gap])?;
        }
        // A chunk's second line nearly always begins a row. The rows from there on are found before
        // that is confirmed, so that the next chunk does not wait for the search.
        let second_line = range.start + line_at(&text[range.clone()], 0).1;
        let later_rows = whole_rows(text, second_line..range.end, end, &last_row_end);

        let mut unfinished = match self.from_previous {
            Some(previous) => previous.recv().map_err(|_| Error::interrupted())?,
            None => UnfinishedRow::default(),
        };
        let _serial = SerialSection::begin();
        let mut is_confirmed = false;
        if unfinished.bytes.len() <= unused_before {
            let row_start = range.start - unfinished.bytes.len()..range.start;
            text[row_start.clone()].copy_from_slice(&unfinished.bytes);
            range.start = row_start.start;
            let first_row = &text[range.start..second_line];
            is_confirmed = first_row.len() < MAX_ROW_WITH_END
                && last_row_end(first_row) == Some(first_row.len());
        } else if end == ChunkEnd::Cut && !unfinished.is_worth_searching(range.len()) {
            unfinished.append(&text[range.clone()]);
            // Nobody receives it if the job has stopped.
            let _ = self.to_next.send(unfinished);
            return Ok(WholeRows { range: range.start..range.start, overlong: None });
        } else {
            range = join(unfinished.bytes, text, range);
        }
        let rows = if is_confirmed {
            WholeRows { range: range.start..later_rows.range.end, ..later_rows }
        } else {
            whole_rows(text, range.clone(), end, &last_row_end)
        };
        if rows.overlong.is_none() {
            let bytes = text[rows.range.end..range.end].to_vec();
            let _ = self.to_next.send(UnfinishedRow { searched: bytes.len(), bytes });
        }
        Ok(rows)
    }
}

impl UnfinishedRow {
    /// Whether to look for its end once it has `more` bytes. A search reads the row from its start,
    /// so searching after every chunk would take quadratic time on a row of many chunks.
    fn is_worth_searching(&self, more: usize) -> bool {
        self.bytes.len() + more >= self.len_of_next_search()
    }

    fn len_of_next_search(&self) -> usize {
        MAX_ROW_WITH_END.min(self.searched + self.searched / 2)
    }

    /// It grows just as far as the next search, since doubling could take twice the limit.
    fn append(&mut self, bytes: &[u8]) {
        self.bytes.reserve_exact(self.len_of_next_search() - self.bytes.len());
        self.bytes.extend_from_slice(bytes);
    }
}

/// Appends `start` and then the `chunk` of `text` to `text`, and returns the range of both.
fn join(start: Vec<u8>, text: &mut Buffer, chunk: Range<usize>) -> Range<usize> {
    let first = if chunk.end == text.len() { chunk.start } else { text.len() };
    let joined = first..first + start.len() + chunk.len();
    let added = joined.end - text.len();
    text.spare(added);
    text.advance(added);
    text.copy_within(chunk, first + start.len());
    text[first..][..start.len()].copy_from_slice(&start);
    joined
}

/// The whole rows in a range of `text` that begins with a row.
fn whole_rows(
    text: &[u8],
    range: Range<usize>,
    chunk_end: ChunkEnd,
    last_row_end: impl Fn(&[u8]) -> Option<usize>,
) -> WholeRows {
    let mut end = range.start;
    while range.end - end >= MAX_ROW_WITH_END {
        let longest_row = &text[end..end + MAX_ROW_WITH_END];
        let Some(len) = last_row_end(longest_row) else {
            let is_in_quotes = last_line_end(longest_row).is_some();
            return WholeRows { range: range.start..end, overlong: Some(overlong(is_in_quotes)) };
        };
        end += len;
    }
    end = match chunk_end {
        ChunkEnd::Input => range.end,
        ChunkEnd::Cut | ChunkEnd::Broken => end + last_row_end(&text[end..range.end]).unwrap_or(0),
    };
    WholeRows { range: range.start..end, overlong: None }
}

fn overlong(is_in_quotes: bool) -> Error {
    let limit = format!("the limit of {} MiB for an input row", MAX_ROW_BYTES >> 20);
    if is_in_quotes {
        Error::data(format!("unclosed quote: a quote in this row is still open at {limit}"))
            .help("close the quote")
    } else {
        Error::limit(format!("the row is past {limit}"))
            .help("check that the file has line ends, or shorten the row")
    }
}
