//! Threads read in turn, work in parallel, and write in the order in which they read.
//!
//! Each block has a turn to write, which its thread passes to the next block's thread through a
//! channel. So a thread writes what is still in its own cache, and memory is bounded by what the
//! threads hold.
//!
//! A second channel orders the work on a hash table that is split into buckets. It carries one
//! signal for each bucket, so the next block can take a bucket as soon as this one has left it.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use crate::base::serial_share::{SerialSection, parallel};
use crate::base::{Error, Result, lock};

/// One block's position in the order of the blocks. The default has no position, and never waits.
#[derive(Default)]
pub(crate) struct Turn {
    /// It counts from 0.
    pub(crate) block_number: u64,
    /// `None` once the previous block has released its turn.
    from_previous: Option<Receiver<()>>,
    /// If this is dropped unused, all later blocks fail.
    to_next: Option<SyncSender<()>>,
    buckets_from_previous: Option<Receiver<()>>,
    buckets_to_next: Option<Sender<()>>,
    /// It lasts for as long as the block holds the right to write.
    writing: Option<SerialSection>,
}

impl Turn {
    /// Waits until all earlier blocks are written. Fails if one of them has failed.
    pub(crate) fn wait(&mut self) -> Result<()> {
        if let Some(from_previous) = &self.from_previous {
            from_previous.recv().map_err(|_| Error::interrupted())?;
            self.from_previous = None;
        }
        if self.to_next.is_some() {
            self.writing.get_or_insert_with(SerialSection::begin);
        }
        Ok(())
    }

    /// Lets the next block write.
    pub(crate) fn release(&mut self) -> Result<()> {
        self.wait()?;
        if let Some(to_next) = self.to_next.take() {
            // Nobody waits for the last block.
            let _ = to_next.send(());
        }
        self.writing = None;
        Ok(())
    }

    /// Waits until all earlier blocks have left the next bucket. All blocks of a job must go
    /// through the same buckets in the same order.
    pub(crate) fn enter_bucket(&self) -> Result<()> {
        match &self.buckets_from_previous {
            Some(previous) => previous.recv().map_err(|_| Error::interrupted()),
            None => Ok(()),
        }
    }

    pub(crate) fn leave_bucket(&self) {
        if let Some(next) = &self.buckets_to_next {
            let _ = next.send(());
        }
    }
}

/// What is known of a block once it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    Usual,
    /// The block needs much memory. It waits for its turn, and meanwhile no other block is read.
    Large,
    Last,
}

impl BlockKind {
    pub(crate) fn last_if(is_last: bool) -> Self {
        if is_last { Self::Last } else { Self::Usual }
    }
}

type Fill<'a, B> = Box<dyn FnMut(&mut B) -> Result<BlockKind> + Send + 'a>;

/// Hands out the blocks of one stream, each with its turn to write.
pub(crate) struct BlockQueue<'a, B> {
    state: Mutex<QueueState<'a, B>>,
    has_one_block: bool,
    /// The first error in the order of the blocks.
    failure: Mutex<Option<Error>>,
}

struct QueueState<'a, B> {
    /// `None` once the stream has ended.
    fill: Option<Fill<'a, B>>,
    /// It is read ahead, so that a small job starts no threads.
    first: Option<(B, Result<BlockKind>)>,
    next_block_number: u64,
    from_last_block: Option<Receiver<()>>,
    buckets_from_last_block: Option<Receiver<()>>,
}

fn is_last(read: &Result<BlockKind>) -> bool {
    !matches!(read, Ok(BlockKind::Usual | BlockKind::Large))
}

impl<'a, B: Default + Send> BlockQueue<'a, B> {
    /// `fill` puts the next piece of work into a block.
    pub(crate) fn new(mut fill: impl FnMut(&mut B) -> Result<BlockKind> + Send + 'a) -> Self {
        let mut block = B::default();
        let read = fill(&mut block);
        let has_one_block = is_last(&read);
        let state = QueueState {
            fill: Some(Box::new(fill)),
            first: Some((block, read)),
            next_block_number: 0,
            from_last_block: None,
            buckets_from_last_block: None,
        };
        Self { state: Mutex::new(state), has_one_block, failure: Mutex::new(None) }
    }

    /// Releases the turn of this thread's last block, and reads the next. Returns false at the end.
    pub(crate) fn read(&self, block: &mut B, turn: &mut Turn) -> Result<bool> {
        turn.release()?;
        // The old channels are freed and the new ones made here, to keep the lock short.
        *turn = Turn::default();
        let (to_next, from_this) = sync_channel(1);
        let (buckets_to_next, buckets_from_this) = channel();

        let state = &mut *lock(&self.state);
        let _reading = SerialSection::begin();
        let has_failed = lock(&self.failure).is_some();
        let Some(fill) = state.fill.as_mut().filter(|_| !has_failed) else { return Ok(false) };
        let read = match state.first.take() {
            Some((first, read)) => {
                *block = first;
                read
            }
            None => fill(block),
        };
        if is_last(&read) {
            state.fill = None;
        }
        *turn = Turn {
            block_number: state.next_block_number,
            from_previous: state.from_last_block.replace(from_this),
            to_next: Some(to_next),
            buckets_from_previous: state.buckets_from_last_block.replace(buckets_from_this),
            buckets_to_next: Some(buckets_to_next),
            writing: None,
        };
        state.next_block_number += 1;
        if read? == BlockKind::Large {
            turn.wait()?;
        }
        Ok(true)
    }

    /// Ends the stream with the error of the block that has `turn`, unless an earlier block has
    /// failed. Returns whether it was the first.
    pub(crate) fn fail(&self, mut turn: Turn, error: Error) -> bool {
        let is_first = turn.wait().is_ok();
        if is_first {
            lock(&self.failure).get_or_insert(error);
        }
        is_first
    }

    /// Runs `work` on this thread and on a rayon pool, and returns the first block's error.
    pub(crate) fn run(&self, threads: usize, work: impl Fn() + Sync) -> Result<()> {
        if self.has_one_block {
            work();
        } else if threads == 1 {
            parallel(&work);
        } else {
            pool(threads - 1)?.in_place_scope(|scope| {
                scope.spawn_broadcast(|_, _| parallel(&work));
                parallel(&work);
            });
        }
        lock(&self.failure).take().map_or(Ok(()), Err)
    }
}

/// Threads of the job's own: rayon's global pool would hang in a forked child.
pub(crate) fn pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| {
        Error::io("start the threads", std::io::Error::other(error)).help("lower `threads`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each block writes its number, and those from `first_bad` on fail.
    fn run_blocks(threads: usize, first_bad: usize) -> (Result<(), String>, Vec<usize>) {
        let (mut blocks, written) = (0..600, Mutex::new(Vec::new()));
        let queue = BlockQueue::new(move |block: &mut usize| {
            *block = blocks.next().unwrap();
            Ok(if *block % 50 == 7 { BlockKind::Large } else { BlockKind::last_if(*block == 599) })
        });
        let work = |turn: &mut Turn| {
            let mut block = 0;
            while queue.read(&mut block, turn)? {
                if block >= first_bad {
                    return Err(Error::data(block.to_string()));
                }
                turn.wait()?;
                lock(&written).push(block);
            }
            Ok(())
        };
        let ran = queue.run(threads, || {
            let mut turn = Turn::default();
            if let Err(error) = work(&mut turn) {
                queue.fail(turn, error);
            }
        });
        (ran.map_err(|error| error.reason()), written.into_inner().unwrap())
    }

    #[test]
    fn blocks_keep_their_order_and_the_first_error_wins() {
        for threads in [1, 2, 7] {
            assert_eq!(run_blocks(threads, 600), (Ok(()), (0..600).collect()));
            assert_eq!(run_blocks(threads, 300), (Err("300".into()), (0..300).collect()));
        }
    }
}
