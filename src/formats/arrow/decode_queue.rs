//! Lets all threads decode a Parquet or Arrow file, ahead of the one thread that cuts it into
//! blocks.
//!
//! The file is divided into tasks, each of which gives one record batch. Between two blocks a
//! thread runs the earliest tasks, until the finished batches reach a limit of memory. The reader
//! takes the batches in order, and runs a task itself if nobody has started it. So neither the
//! batches nor the position of an error depend on the threads.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;

use super::panics::catching_panics;
use crate::base::{Error, Result, lock};
use crate::formats::reading::ReadAhead;

/// The position of a batch in its file. The reader takes the batches in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BatchPosition {
    /// The row group in Parquet, or the record batch in Arrow.
    pub(crate) group: usize,
    /// The first row, within the group.
    pub(crate) row: usize,
    /// Which of the columns it holds, where they are decoded separately.
    pub(crate) column_set: usize,
}

impl BatchPosition {
    pub(crate) fn start_of(group: usize) -> Self {
        Self { group, row: 0, column_set: 0 }
    }
}

type DecodeFn = Box<dyn FnOnce(&DecodeQueue) -> Result<RecordBatch> + Send>;

struct DecodeTask {
    /// The memory that is counted for it while it runs.
    expected_bytes: usize,
    decode: DecodeFn,
}

struct DecodedBatch {
    bytes: usize,
    batch: Result<RecordBatch>,
}

#[derive(Default)]
pub(crate) struct DecodeQueue {
    state: Mutex<State>,
    task_finished: Condvar,
}

#[derive(Default)]
struct State {
    waiting: BTreeMap<BatchPosition, DecodeTask>,
    finished: BTreeMap<BatchPosition, DecodedBatch>,
    /// The memory of the running and the finished tasks.
    bytes: usize,
    max_bytes: usize,
}

impl DecodeQueue {
    /// Adds a task, which may add the tasks for later batches in turn.
    pub(crate) fn add(
        &self,
        position: BatchPosition,
        expected_bytes: usize,
        decode: impl FnOnce(&Self) -> Result<RecordBatch> + Send + 'static,
    ) {
        lock(&self.state)
            .waiting
            .insert(position, DecodeTask { expected_bytes, decode: Box::new(decode) });
    }

    /// Sets the memory at which threads stop decoding ahead. It is 0 at first.
    pub(crate) fn set_limit(&self, max_bytes: usize) {
        lock(&self.state).max_bytes = max_bytes;
    }

    /// The batch at `position`. Its task must have been added, or be added by a task that has
    /// finished.
    pub(crate) fn take(&self, position: BatchPosition) -> Result<RecordBatch> {
        let mut state = lock(&self.state);
        loop {
            if let Some(finished) = state.finished.remove(&position) {
                state.bytes -= finished.bytes;
                return finished.batch;
            }
            state = match state.waiting.remove(&position) {
                Some(task) => self.run_task(state, position, task),
                None => self.task_finished.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }

    /// Releases the lock while the task runs.
    fn run_task<'q>(
        &'q self,
        mut state: MutexGuard<'q, State>,
        position: BatchPosition,
        task: DecodeTask,
    ) -> MutexGuard<'q, State> {
        state.bytes += task.expected_bytes;
        drop(state);
        // A task must finish even if it panics, or the reader would wait forever.
        let decoded = catching_panics(|| Ok::<_, Error>((task.decode)(self)));
        let batch = decoded.unwrap_or_else(|complaint| {
            Err(Error::data(format!("the file is damaged: {complaint}")).help("copy it again"))
        });
        let bytes = batch.as_ref().map_or(0, RecordBatch::get_array_memory_size);

        let mut state = lock(&self.state);
        state.bytes = state.bytes - task.expected_bytes + bytes;
        state.finished.insert(position, DecodedBatch { bytes, batch });
        self.task_finished.notify_one();
        state
    }
}

impl ReadAhead for DecodeQueue {
    fn run(&self) {
        let mut state = lock(&self.state);
        while state.bytes < state.max_bytes
            && let Some((position, task)) = state.waiting.pop_first()
        {
            state = self.run_task(state, position, task);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use arrow_array::{ArrayRef, UInt8Array};

    use super::*;

    #[test]
    fn decoding_ahead_stops_at_the_limit_and_a_panic_is_an_error_in_its_place() {
        let (queue, started) = (DecodeQueue::default(), Arc::new(AtomicUsize::new(0)));
        let position = BatchPosition::start_of;
        for group in 0..10 {
            let started = started.clone();
            queue.add(position(group), 0, move |_| {
                started.fetch_add(1, Relaxed);
                assert_ne!(group, 4, "this batch is damaged");
                let column: ArrayRef = Arc::new(UInt8Array::from(vec![0; 10_000 + group]));
                Ok(RecordBatch::try_from_iter([("x", column)]).unwrap())
            });
        }
        queue.run();
        assert_eq!(started.load(Relaxed), 0);
        queue.set_limit(25_000);
        for group in 0..4 {
            queue.run();
            // The damaged batch takes no memory, so one more fits.
            assert_eq!(started.load(Relaxed), group + 3 + usize::from(group >= 2));
            assert_eq!(queue.take(position(group)).unwrap().num_rows(), 10_000 + group);
        }
        assert!(queue.take(position(4)).unwrap_err().reason().contains("damaged"));
    }
}
