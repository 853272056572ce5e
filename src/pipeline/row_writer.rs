//! One thread's way to the output. It encodes side by side with the others, and writes in its turn.

use std::sync::Mutex;

use super::job::Job;
use super::ledger::{BlockFate, Counts, Event, Journal};
use super::output::encoding::{Encoder, Encoding};
use super::relay::{Relay, Turn};
use super::row_size::{Slice, slices_of};
use crate::base::{Error, Result, lock};
use crate::batch::Lists;
use crate::batch::{ColumnValues, Consequence};

/// A thread holds no more bad rows than this before it waits for its turn to report them.
const MAX_HELD_EVENTS: usize = 4096;

pub(crate) struct RowWriter<'a> {
    job: &'a Job,
    /// It is locked only by the thread whose turn it is, so nobody waits for the lock.
    ledger: &'a Mutex<dyn Journal + 'a>,
    encoding: &'a Encoding,
    encoder: Encoder,
    pub(crate) turn: Turn,
    /// The input that the rows at hand come from.
    pub(crate) input: usize,
    events: Vec<(usize, Event)>,
    pub(crate) counts: Counts,
}

/// Runs `work` on every thread of a job, each with a writer of its own.
pub(crate) fn on_all_threads<'a, B: Default + Send>(
    job: &'a Job,
    ledger: &'a Mutex<dyn Journal + 'a>,
    encoding: &'a Encoding,
    blocks: &Relay<B>,
    work: impl Fn(&mut RowWriter) -> Result<()> + Sync,
) -> Result<()> {
    blocks.run(job.threads, || {
        let mut out = RowWriter {
            job,
            ledger,
            encoding,
            encoder: encoding.encoder(),
            turn: Turn::default(),
            input: 0,
            events: Vec::new(),
            counts: Counts::default(),
        };
        let Err(error) = work(&mut out) else { return };
        // The rows before a failure go out too, and a bad one among them is the earlier error.
        let error = out.write_block().err().unwrap_or(error);
        if blocks.fail(out.turn, error) {
            job.stop();
        }
    })
}

impl RowWriter<'_> {
    pub(crate) fn block_bytes(&self) -> usize {
        self.encoding.block_bytes()
    }

    /// Lets all threads write `pieces` of this block. It must be this block's turn.
    pub(crate) fn with_all_threads<B: Default + Send>(
        &self,
        pieces: &Relay<B>,
        work: impl Fn(&mut RowWriter) -> Result<()> + Sync,
    ) -> Result<()> {
        let input = self.input;
        on_all_threads(self.job, self.ledger, self.encoding, pieces, |out| {
            out.input = input;
            work(out)
        })
    }

    /// Encodes and counts the rows that `keeps` marks, or all. Rows that `are_small` are not measured.
    pub(crate) fn encode_kept(
        &mut self,
        columns: &[ColumnValues],
        keeps: Option<&[bool]>,
        are_small: bool,
    ) -> Result<()> {
        if let Some(keeps) = keeps {
            let kept: Vec<_> = (0..keeps.len()).filter(|&row| keeps[row]).collect();
            self.counts.written += kept.len() as u64;
            return self.encode(&rows_of(columns, &kept));
        }
        self.counts.written += columns.first().map_or(0, ColumnValues::rows) as u64;
        if are_small { self.encode_slice(columns) } else { self.encode(columns) }
    }

    /// Encodes and counts a row for each move at once, if the format can.
    pub(crate) fn encode_moves(
        &mut self,
        of_boards: &[ColumnValues],
        moves: &Lists,
    ) -> Result<bool> {
        if !self.encoder.encode_moves(of_boards, moves)? {
            return Ok(false);
        }
        self.counts.written += moves.moves.counts().iter().map(|&count| count.max(1)).sum::<u64>();
        if self.encoder.is_full() {
            self.write_block()?;
        }
        Ok(true)
    }

    /// Encodes rows of any size, a bounded slice at a time.
    pub(crate) fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        let Some(slices) = slices_of(columns) else { return self.encode_slice(columns) };
        for slice in slices {
            match slice {
                Slice::Rows(rows) => self.encode_slice(&rows_of(columns, &rows))?,
                Slice::LargeRow(row) => self.encode_large(&rows_of(columns, &[row]))?,
            }
        }
        Ok(())
    }

    fn encode_slice(&mut self, columns: &[ColumnValues]) -> Result<()> {
        self.encoder.encode(columns)?;
        if self.encoder.is_full() {
            self.write_block()?;
        }
        Ok(())
    }

    /// Waits for this block's turn first, so that only one large row is in memory at a time.
    fn encode_large(&mut self, columns: &[ColumnValues]) -> Result<()> {
        if !self.encoder.is_text() {
            self.turn.wait()?;
            return self.encode_slice(columns);
        }
        self.write_block()?;
        self.encoder.swap_memory(lock(self.ledger).large_row());
        self.encoder.encode(columns)?;
        self.write_block()?;
        self.encoder.swap_memory(lock(self.ledger).large_row());
        Ok(())
    }

    /// Queues an event, behind the counts so far.
    pub(crate) fn send_event(&mut self, event: Event) -> Result<()> {
        let is_set_aside = matches!(event, Event::BadRow { consequence: Consequence::RowOnly, .. });
        self.queue_counts();
        self.events.push((self.input, event));
        if is_set_aside && self.events.len() >= MAX_HELD_EVENTS { self.report() } else { Ok(()) }
    }

    fn queue_counts(&mut self) {
        let counts = std::mem::take(&mut self.counts);
        self.events.push((self.input, Event::Counted { counts, lines: 0 }));
    }

    fn report(&mut self) -> Result<()> {
        self.queue_counts();
        self.turn.wait()?;
        let mut ledger = lock(self.ledger);
        self.events.drain(..).try_for_each(|(input, event)| ledger.record(input, event))
    }

    /// Waits for this block's turn, writes the rows so far, and reports what else has happened.
    pub(crate) fn write_block(&mut self) -> Result<BlockFate> {
        self.encoder.seal()?;
        self.turn.wait()?;
        if lock(self.ledger).is_skipped(self.input) {
            // An earlier block found the input damaged while this one was already under way.
            self.encoder = self.encoding.encoder();
            self.report()?;
            return Ok(BlockFate::BlockDropped);
        }
        self.job.progress.check()?;
        let written = lock(self.ledger).write(&mut self.encoder, self.input);
        // The reader of a closed pipe may have had these rows, so their rejects are due too.
        if written.is_ok() || written.as_ref().is_err_and(Error::is_closed_pipe) {
            self.report()?;
        }
        written?;
        Ok(lock(self.ledger).fate_of(self.input))
    }
}

fn rows_of<'a>(columns: &'a [ColumnValues], rows: &[usize]) -> Vec<ColumnValues<'a>> {
    columns.iter().map(|values| values.take(rows)).collect()
}
