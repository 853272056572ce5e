//! One thread's buffered writer. It encodes rows in parallel with the other threads, and flushes
//! them to the `OrderedSink` when it is its block's turn.

use std::sync::Mutex;

use super::encoding::{Encoder, Encoding};
use super::ordered_sink::{InputEvent, OrderedSink, WriteStatus};
use super::row_counts::RowCounts;
use crate::base::{Error, Result, lock};
use crate::batch::{ColumnValues, Lists, Severity};
use crate::pipeline::evaluate::row_size::{Slice, slices_of};
use crate::pipeline::job::Job;
use crate::pipeline::parallel::block_queue::{BlockQueue, Turn};

/// A thread holds no more bad rows than this before it waits for its turn to report them.
const MAX_QUEUED_EVENTS: usize = 4096;

pub(crate) struct RowWriter<'a, 'out> {
    job: &'a Job,
    /// It is locked only by the thread whose turn it is, so nobody waits for the lock.
    sink: &'a Mutex<OrderedSink<'a, 'out>>,
    encoding: &'a Encoding,
    encoder: Encoder,
    pub(crate) turn: Turn,
    /// The input that the current rows come from.
    pub(crate) input: usize,
    events: Vec<(usize, InputEvent)>,
    pub(crate) counts: RowCounts,
}

/// Runs `work` on every thread of a job, each with a writer of its own.
pub(crate) fn on_all_threads<'a, 'out, B: Default + Send>(
    job: &'a Job,
    sink: &'a Mutex<OrderedSink<'a, 'out>>,
    encoding: &'a Encoding,
    blocks: &BlockQueue<B>,
    work: impl Fn(&mut RowWriter) -> Result<()> + Sync,
) -> Result<()> {
    blocks.run(job.threads, || {
        let mut out = RowWriter {
            job,
            sink,
            encoding,
            encoder: encoding.encoder(),
            turn: Turn::default(),
            input: 0,
            events: Vec::new(),
            counts: RowCounts::default(),
        };
        let Err(error) = work(&mut out) else { return };
        // The rows before a failure are written too, and a bad one among them is the earlier error.
        let error = out.flush().err().unwrap_or(error);
        if blocks.fail(out.turn, error) {
            job.stop();
        }
    })
}

impl RowWriter<'_, '_> {
    pub(crate) fn block_bytes(&self) -> usize {
        self.encoding.block_bytes()
    }

    /// Lets all threads write `pieces` of this block. It must be this block's turn.
    pub(crate) fn with_all_threads<B: Default + Send>(
        &self,
        pieces: &BlockQueue<B>,
        work: impl Fn(&mut RowWriter) -> Result<()> + Sync,
    ) -> Result<()> {
        let input = self.input;
        on_all_threads(self.job, self.sink, self.encoding, pieces, |out| {
            out.input = input;
            work(out)
        })
    }

    /// Writes and counts the rows that `keeps` marks, or all of them. If `are_small` is set, their
    /// size is known to be bounded and is not measured.
    pub(crate) fn write_kept_rows(
        &mut self,
        columns: &[ColumnValues],
        keeps: Option<&[bool]>,
        are_small: bool,
    ) -> Result<()> {
        if let Some(keeps) = keeps {
            let kept: Vec<_> = (0..keeps.len()).filter(|&row| keeps[row]).collect();
            self.counts.written += kept.len() as u64;
            return self.write_rows(&rows_of(columns, &kept));
        }
        self.counts.written += columns.first().map_or(0, ColumnValues::rows) as u64;
        if are_small { self.write_slice(columns) } else { self.write_rows(columns) }
    }

    /// Writes and counts a row for each move. Returns false if the format has no fast path for
    /// that.
    pub(crate) fn write_moves(
        &mut self,
        of_boards: &[ColumnValues],
        moves: &Lists,
    ) -> Result<bool> {
        if !self.encoder.encode_moves(of_boards, moves)? {
            return Ok(false);
        }
        self.counts.written += moves.moves.counts().iter().map(|&count| count.max(1)).sum::<u64>();
        if self.encoder.is_full() {
            self.flush()?;
        }
        Ok(true)
    }

    /// Encodes rows of any size into the buffer, a bounded slice at a time, and flushes it when
    /// full.
    pub(crate) fn write_rows(&mut self, columns: &[ColumnValues]) -> Result<()> {
        let Some(slices) = slices_of(columns) else { return self.write_slice(columns) };
        for slice in slices {
            match slice {
                Slice::Rows(rows) => self.write_slice(&rows_of(columns, &rows))?,
                Slice::LargeRow(row) => self.write_large_row(&rows_of(columns, &[row]))?,
            }
        }
        Ok(())
    }

    fn write_slice(&mut self, columns: &[ColumnValues]) -> Result<()> {
        self.encoder.encode(columns)?;
        if self.encoder.is_full() {
            self.flush()?;
        }
        Ok(())
    }

    /// Waits for this block's turn first, so that only one large row is in memory at a time.
    fn write_large_row(&mut self, columns: &[ColumnValues]) -> Result<()> {
        if !self.encoder.is_text() {
            self.turn.wait()?;
            return self.write_slice(columns);
        }
        self.flush()?;
        self.encoder.swap_memory(&mut lock(self.sink).large_row);
        self.encoder.encode(columns)?;
        self.flush()?;
        self.encoder.swap_memory(&mut lock(self.sink).large_row);
        Ok(())
    }

    /// Queues an event, after the counts so far.
    pub(crate) fn send_event(&mut self, event: InputEvent) -> Result<()> {
        let is_set_aside = matches!(event, InputEvent::BadRow { severity: Severity::RowOnly, .. });
        self.queue_counts();
        self.events.push((self.input, event));
        if is_set_aside && self.events.len() >= MAX_QUEUED_EVENTS {
            self.send_queued_events()
        } else {
            Ok(())
        }
    }

    fn queue_counts(&mut self) {
        let counts = std::mem::take(&mut self.counts);
        self.events.push((self.input, InputEvent::Counted { counts, lines: 0 }));
    }

    fn send_queued_events(&mut self) -> Result<()> {
        self.queue_counts();
        self.turn.wait()?;
        let mut sink = lock(self.sink);
        self.events.drain(..).try_for_each(|(input, event)| sink.record(input, event))
    }

    /// Waits for this block's turn, writes the rows so far, and reports what else has happened.
    pub(crate) fn flush(&mut self) -> Result<WriteStatus> {
        self.encoder.seal()?;
        self.turn.wait()?;
        if lock(self.sink).is_skipped(self.input) {
            // An earlier block found the input damaged while this one was already being encoded.
            self.encoder = self.encoding.encoder();
            self.send_queued_events()?;
            return Ok(WriteStatus::BlockDropped);
        }
        self.job.progress.check()?;
        let written = lock(self.sink).write(&mut self.encoder, self.input);
        // The reader of a closed pipe may have had these rows, so their rejects must be written
        // too.
        if written.is_ok() || written.as_ref().is_err_and(Error::is_closed_pipe) {
            self.send_queued_events()?;
        }
        written?;
        Ok(lock(self.sink).write_status(self.input))
    }
}

fn rows_of<'a>(columns: &'a [ColumnValues], rows: &[usize]) -> Vec<ColumnValues<'a>> {
    columns.iter().map(|values| values.take(rows)).collect()
}
