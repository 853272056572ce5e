//! Parallel, ordered and bounded. Knows no game and no format.
//!
//! Each worker takes a block, turns it into pieces and queues them. Whoever finds the queue's head
//! ready and nobody writing does the writing, so no thread exists only to wait.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Bytes that may wait for their turn, per thread and in all.
const QUEUED_BYTES_PER_THREAD: usize = 2 << 20;
const MAX_QUEUED_BYTES: usize = 16 << 20;
/// Even an empty piece counts as this much, so that their number is bounded too.
const LEAST_PIECE_BYTES: usize = 64 << 10;
/// A block or a row that is larger than its thread's share of this waits for its turn, so that few
/// of them are in memory at once.
const LARGE_BYTES: usize = 8 << 20;
/// Nothing smaller waits, however many threads there are.
pub(crate) const SMALL_BYTES: usize = 1 << 20;

/// Fills in the next block and returns its size, or `None` at the end.
type Read<'a, B, E> = dyn FnMut(&mut B) -> Result<Option<usize>, E> + Send + 'a;
/// Uses up a piece and leaves it empty, to be filled again.
type Write<'a, P, E> = dyn FnMut(&mut P) -> Result<(), E> + Send + 'a;

/// Runs `work` once on each thread, and returns the first error in the order of the blocks.
///
/// The pool is the job's own: rayon's global one would hang in a forked child.
pub(crate) fn run<B, P: Default + Send, E: Send>(
    threads: usize,
    mut read: impl FnMut(&mut B) -> Result<Option<usize>, E> + Send,
    work: impl Fn(&mut Lane<B, P, E>) + Sync,
    mut write: impl FnMut(&mut P) -> Result<(), E> + Send,
) -> Result<Result<(), E>, rayon::ThreadPoolBuildError> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let (slots, spare) = (VecDeque::new(), Vec::new());
    let queue = Queue {
        slots,
        head: 0,
        bytes: 0,
        spare,
        is_writing: false,
        waiting: 0,
        is_stopped: false,
        error: None,
    };
    let shared = Shared {
        reader: Mutex::new(Some(&mut read)),
        writer: Mutex::new(&mut write),
        queue: Mutex::new(queue),
        moved: Condvar::new(),
        budget: (threads * QUEUED_BYTES_PER_THREAD).min(MAX_QUEUED_BYTES),
        large: (LARGE_BYTES / threads).max(SMALL_BYTES),
    };
    pool.broadcast(|_| work(&mut Lane { shared: &shared, block: None }));
    Ok(lock(&shared.queue).error.take().map_or(Ok(()), Err))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reading a block from the page cache takes less time than falling asleep and being woken.
fn lock_eagerly<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let started = Instant::now();
    while started.elapsed() < Duration::from_micros(60) {
        match mutex.try_lock() {
            Ok(guard) => return guard,
            Err(_) => std::hint::spin_loop(),
        }
    }
    lock(mutex)
}

struct Shared<'a, B, P, E> {
    /// `None` once the input has ended.
    reader: Mutex<Option<&'a mut Read<'a, B, E>>>,
    writer: Mutex<&'a mut Write<'a, P, E>>,
    queue: Mutex<Queue<P, E>>,
    moved: Condvar,
    budget: usize,
    large: usize,
}

struct Queue<P, E> {
    /// One for each block that is taken and not yet written, from block number `head` on.
    slots: VecDeque<Slot<P, E>>,
    head: usize,
    bytes: usize,
    spare: Vec<P>,
    is_writing: bool,
    waiting: usize,
    is_stopped: bool,
    error: Option<E>,
}

struct Slot<P, E> {
    pieces: VecDeque<(Result<P, E>, usize)>,
    is_complete: bool,
}

/// One worker's way into the pipeline.
pub(crate) struct Lane<'s, 'a, B, P, E> {
    shared: &'s Shared<'a, B, P, E>,
    /// The number of the block at hand.
    block: Option<usize>,
}

/// The part of a lane that takes pieces. Each method returns false once the job has stopped.
pub(crate) trait Outlet<P> {
    /// Queues `piece`, which is about `bytes` large, and leaves an empty one in its place.
    fn emit(&mut self, piece: &mut P, bytes: usize, ends_block: bool) -> bool;
    /// To be called before making something `bytes` large.
    fn admit(&mut self, bytes: usize) -> bool;
}

impl<'s, B, P: Default, E> Lane<'s, '_, B, P, E> {
    /// Takes the next block, which must end in `emit` with `ends_block`, or in `fail`.
    pub(crate) fn take(&mut self, block: &mut B) -> bool {
        let mut reader = lock_eagerly(&self.shared.reader);
        let Some(read) = reader.as_mut().filter(|_| !lock(&self.shared.queue).is_stopped) else {
            return false;
        };
        let Some(size) = read(block).transpose() else {
            *reader = None;
            return false;
        };
        let mut queue = lock(&self.shared.queue);
        self.block = Some(queue.head + queue.slots.len());
        queue.slots.push_back(Slot { pieces: VecDeque::new(), is_complete: false });
        drop(queue);
        match size {
            // The reader stays locked while a large block waits, so no further one is read.
            Ok(size) => self.admit(size),
            Err(error) => {
                *reader = None;
                self.fail(error);
                false
            }
        }
    }

    /// Ends the job with `error`, unless an earlier block fails too.
    pub(crate) fn fail(&mut self, error: E) {
        drop(self.enqueue(Err(error), 0, true));
    }

    fn enqueue(
        &mut self,
        piece: Result<P, E>,
        bytes: usize,
        ends_block: bool,
    ) -> MutexGuard<'s, Queue<P, E>> {
        let mut queue = lock(&self.shared.queue);
        let index = self.block.and_then(|block| block.checked_sub(queue.head));
        if let Some(slot) = index.and_then(|index| queue.slots.get_mut(index)) {
            slot.pieces.push_back((piece, bytes));
            slot.is_complete = ends_block;
            queue.bytes += bytes;
        }
        if queue.is_writing { queue } else { self.write_what_is_ready(queue) }
    }

    fn write_what_is_ready(
        &self,
        mut queue: MutexGuard<'s, Queue<P, E>>,
    ) -> MutexGuard<'s, Queue<P, E>> {
        queue.is_writing = true;
        while !queue.is_stopped {
            let Some(slot) = queue.slots.front_mut() else { break };
            match slot.pieces.pop_front() {
                Some((piece, bytes)) => {
                    self.wake_others(queue);
                    let written = piece.and_then(|mut piece| {
                        lock(&self.shared.writer)(&mut piece).map(|()| piece)
                    });
                    queue = lock(&self.shared.queue);
                    queue.bytes -= bytes;
                    match written {
                        Ok(piece) => queue.spare.push(piece),
                        Err(error) => (queue.error, queue.is_stopped) = (Some(error), true),
                    }
                }
                None if slot.is_complete => {
                    queue.slots.pop_front();
                    queue.head += 1;
                }
                None => break,
            }
        }
        queue.is_writing = false;
        if queue.waiting > 0 {
            self.shared.moved.notify_all();
        }
        queue
    }

    /// Waking is a system call on the writer's time, so it waits until there is room for a while.
    fn wake_others(&self, queue: MutexGuard<Queue<P, E>>) {
        let is_worth_it = queue.waiting > 0 && queue.bytes <= self.shared.budget / 2;
        drop(queue);
        if is_worth_it {
            self.shared.moved.notify_all();
        }
    }

    /// Waits while `must_wait` holds and the writer has work that comes before this lane's next.
    fn wait(
        &self,
        mut queue: MutexGuard<'s, Queue<P, E>>,
        must_wait: impl Fn(&Queue<P, E>) -> bool,
    ) -> MutexGuard<'s, Queue<P, E>> {
        let has_turn = |queue: &Queue<P, E>| {
            self.block.is_none_or(|block| block <= queue.head) && !queue.is_writing
        };
        while !queue.is_stopped && must_wait(&queue) && !has_turn(&queue) {
            queue.waiting += 1;
            queue = self.shared.moved.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.waiting -= 1;
        }
        queue
    }
}

impl<B, P: Default, E> Outlet<P> for Lane<'_, '_, B, P, E> {
    fn emit(&mut self, piece: &mut P, bytes: usize, ends_block: bool) -> bool {
        let queue =
            self.enqueue(Ok(std::mem::take(piece)), bytes.max(LEAST_PIECE_BYTES), ends_block);
        let mut queue = self.wait(queue, |queue| queue.bytes > self.shared.budget);
        *piece = queue.spare.pop().unwrap_or_default();
        !queue.is_stopped
    }

    fn admit(&mut self, bytes: usize) -> bool {
        bytes <= self.shared.large || !self.wait(lock(&self.shared.queue), |_| true).is_stopped
    }
}

/// A worker that panics must not leave the others waiting for its block.
impl<B, P, E> Drop for Lane<'_, '_, B, P, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.shared.queue).is_stopped = true;
            self.shared.moved.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    /// Block `n` gives `n % 4 + 1` pieces of mixed sizes, and fails if `fails(n)`.
    fn run_blocks(
        threads: usize,
        fails: fn(usize) -> bool,
    ) -> (Result<(), usize>, Vec<usize>, usize) {
        let (mut blocks, mut written, mut lead) = (0..600, Vec::new(), 0);
        let taken = AtomicUsize::new(0);
        let read = |block: &mut usize| {
            Ok(blocks.next().map(|next| {
                *block = next;
                taken.store(next, SeqCst);
                if next % 50 == 7 { 2 * LARGE_BYTES } else { 1 }
            }))
        };
        let work = |lane: &mut Lane<usize, Vec<usize>, usize>| {
            let (mut block, mut piece) = (0, Vec::new());
            while lane.take(&mut block) {
                if fails(block) {
                    return lane.fail(block);
                }
                for part in 0..=block % 4 {
                    piece.push(4 * block + part);
                    lane.emit(&mut piece, (block % 5) << 20, part == block % 4);
                }
            }
        };
        let write = |piece: &mut Vec<usize>| {
            lead = lead.max(taken.load(SeqCst) - piece[0] / 4);
            std::thread::yield_now();
            written.append(piece);
            Ok(())
        };
        (run(threads, read, work, write).unwrap(), written, lead)
    }

    #[test]
    fn pieces_keep_their_order_and_the_reader_stays_close() {
        let expected: Vec<_> =
            (0..600).flat_map(|block| 4 * block..=4 * block + block % 4).collect();
        for threads in [1, 2, 7] {
            let (result, written, lead) = run_blocks(threads, |_| false);
            assert_eq!((result, &written), (Ok(()), &expected));
            assert!(lead < 30, "{lead} blocks ahead");
        }
    }

    #[test]
    fn the_first_error_in_order_wins() {
        let (result, written, _) = run_blocks(7, |block| block >= 300);
        assert_eq!((result, written.last()), (Err(300), Some(&(4 * 299 + 3))));
    }
}
