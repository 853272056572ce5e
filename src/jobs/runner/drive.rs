//! Runs a job's blocks through the pipeline and into its output.

use super::job::Job;
use super::ledger::{Counts, Event, Ledger};
use super::outputs::Outputs;
use crate::base::Result;
use crate::batch::{ColumnValues, OutputSchema};
use crate::output::{Encoder, Encoding};
use crate::run::{Extent, Turn, in_order};

/// The most output that is encoded at once, unless one row has more.
pub(super) const SLICE_BYTES: u64 = 1 << 20;
/// A worker holds no more bad rows than this before it waits for its turn to report them.
const MAX_HELD_EVENTS: usize = 4096;

/// What a job counts beyond the common figures. Each worker has one, and they are merged in order.
pub(in crate::jobs) trait Tally: Default + Send {
    fn merge(&mut self, part: Self);
}

impl Tally for () {
    fn merge(&mut self, (): Self) {}
}

/// A worker's way to the output, for one block.
pub(in crate::jobs) struct BlockWriter<'w, 't, 'o, 'a, T> {
    job: &'w Job,
    encoding: &'w Encoding,
    encoder: &'w mut Encoder,
    turn: &'w mut Turn<'t, Ledger<'o, 'a, T>>,
    /// The input that the rows at hand come from.
    pub(super) input: usize,
    events: Vec<(usize, Event)>,
    pub(in crate::jobs) counts: Counts,
    pub(in crate::jobs) tally: T,
}

impl<T: Tally> BlockWriter<'_, '_, '_, '_, T> {
    /// Writes rows of any size, a bounded slice at a time.
    pub(in crate::jobs) fn write(&mut self, columns: &[ColumnValues]) -> Result<()> {
        if columns.iter().map(ColumnValues::size_bound).sum::<u64>() <= SLICE_BYTES {
            return self.write_slice(columns);
        }
        let slice =
            |rows: &[usize]| columns.iter().map(|values| values.take(rows)).collect::<Vec<_>>();
        let (mut rows, mut bytes) = (Vec::new(), 0);
        for row in 0..columns[0].rows() {
            let size: u64 = columns.iter().map(|values| values.printed_len(row) + 1).sum();
            if size > SLICE_BYTES || 2 * bytes >= SLICE_BYTES {
                self.write_slice(&slice(&std::mem::take(&mut rows)))?;
                bytes = 0;
            }
            if size > SLICE_BYTES {
                self.write_large(&slice(&[row]))?;
            } else {
                rows.push(row);
                bytes += size;
            }
        }
        self.write_slice(&slice(&rows))
    }

    /// Writes rows that are known to be small.
    pub(super) fn write_slice(&mut self, columns: &[ColumnValues]) -> Result<()> {
        self.encoder.encode(columns)?;
        if self.encoder.is_full() { self.flush() } else { Ok(()) }
    }

    /// Waits for this block's turn first, so that only one large row is in memory at a time.
    fn write_large(&mut self, columns: &[ColumnValues]) -> Result<()> {
        if !self.encoder.is_text() {
            self.turn.writer()?;
            return self.write_slice(columns);
        }
        self.flush()?;
        self.encoder.swap_memory(&mut self.turn.writer()?.large_row);
        self.encoder.encode(columns)?;
        self.flush()?;
        self.encoder.swap_memory(&mut self.turn.writer()?.large_row);
        Ok(())
    }

    /// Queues an event, behind the counts so far.
    pub(super) fn send_event(&mut self, event: Event) -> Result<()> {
        let is_bad_row = matches!(event, Event::BadRow { .. });
        self.queue_counts();
        self.events.push((self.input, event));
        if is_bad_row && self.events.len() >= MAX_HELD_EVENTS { self.report() } else { Ok(()) }
    }

    fn queue_counts(&mut self) {
        let counts = std::mem::take(&mut self.counts);
        self.events.push((self.input, Event::Counted { counts, lines: 0 }));
    }

    fn report(&mut self) -> Result<()> {
        self.queue_counts();
        let (ledger, tally) = (self.turn.writer()?, std::mem::take(&mut self.tally));
        if !ledger.is_skipped(self.input) {
            ledger.pending.merge(tally);
        }
        self.events.drain(..).try_for_each(|(input, event)| ledger.record(input, event))
    }

    fn flush(&mut self) -> Result<()> {
        self.encoder.seal()?;
        let ledger = self.turn.writer()?;
        let mut written = Ok(());
        if ledger.is_skipped(self.input) {
            // An earlier block found the input damaged while this one was already under way.
            *self.encoder = self.encoding.encoder();
        } else {
            self.job.progress.check()?;
            written = ledger.outputs.main.write(self.encoder, self.input);
        }
        match written {
            Err(error) if !error.is_closed_pipe() => Err(error),
            // The reader of a pipe may have had these rows, so their rejects are due either way.
            written => self.report().and(written),
        }
    }
}

/// Runs a job that makes its own rows.
///
/// Each thread makes a state with `new_state`. `read` fills it with the next block, given the
/// bytes of output that a block should make. `work` turns that block into rows of `schema`.
pub(in crate::jobs) fn drive<S, T: Tally>(
    job: &Job,
    outputs: &mut Outputs,
    schema: OutputSchema,
    new_state: impl Fn() -> S + Sync,
    read: impl FnMut(&mut S, usize) -> Result<Extent> + Send,
    work: impl Fn(&mut S, &mut BlockWriter<T>) -> Result<()> + Sync,
) -> Result<T> {
    let encoding = outputs.main.start(&job.described(schema))?;
    let count_boards = |state: &mut S, writer: &mut BlockWriter<T>| {
        work(state, writer)?;
        job.progress.add_boards(writer.counts.boards);
        Ok(())
    };
    run_blocks(job, Ledger::new(job, outputs, false), &encoding, new_state, read, count_boards)
}

pub(super) fn run_blocks<S, T: Tally>(
    job: &Job,
    mut ledger: Ledger<T>,
    encoding: &Encoding,
    new_state: impl Fn() -> S + Sync,
    mut read: impl FnMut(&mut S, usize) -> Result<Extent> + Send,
    work: impl Fn(&mut S, &mut BlockWriter<T>) -> Result<()> + Sync,
) -> Result<T> {
    let ran = in_order(
        job.threads,
        &mut ledger,
        || (new_state(), encoding.encoder()),
        |(state, _)| read(state, encoding.block_bytes()),
        |(state, encoder), turn| {
            let (events, counts, tally) = (Vec::new(), Counts::default(), T::default());
            let mut writer =
                BlockWriter { job, encoding, encoder, turn, input: 0, events, counts, tally };
            let worked = work(state, &mut writer);
            // The rows before a failure go out too, and a bad one among them is the earlier error.
            writer.flush().and(worked)
        },
        || job.stop(),
    );
    let tally = ledger.close();
    ran.map(|()| tally)
}
