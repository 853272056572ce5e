//! Threads read in turn, work side by side, and write in the order in which they read.
//!
//! The right to write travels from each block's thread to the next one's, like a baton. So a thread
//! writes what is still in its own cache, and memory is bounded by what the threads hold.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use crate::base::{Error, Result, lock};

/// One block's place in the order of writing. The default is no place at all.
#[derive(Default)]
pub(crate) struct Turn {
    /// `None` once the baton has come.
    from_previous: Option<Receiver<()>>,
    /// If this is dropped unused, all later blocks fail.
    to_next: Option<SyncSender<()>>,
}

impl Turn {
    /// Waits until all earlier blocks are written. Fails if one of them has failed.
    pub(crate) fn wait(&mut self) -> Result<()> {
        if let Some(from_previous) = &self.from_previous {
            from_previous.recv().map_err(|_| Error::interrupted())?;
            self.from_previous = None;
        }
        Ok(())
    }

    fn pass_on(&mut self) -> Result<()> {
        self.wait()?;
        if let Some(to_next) = self.to_next.take() {
            // Nobody waits behind the last block.
            let _ = to_next.send(());
        }
        Ok(())
    }
}

/// What is known of a block once it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Usual,
    /// The block needs much memory. It waits for its turn, and meanwhile no other block is read.
    Large,
    Last,
}

impl Extent {
    pub(crate) fn last_if(is_last: bool) -> Self {
        if is_last { Self::Last } else { Self::Usual }
    }
}

type Fill<'a, B> = Box<dyn FnMut(&mut B) -> Result<Extent> + Send + 'a>;

/// Hands out the blocks of one stream, each with its turn to write.
pub(crate) struct Relay<'a, B> {
    queue: Mutex<Queue<'a, B>>,
    has_one_block: bool,
    /// The first error in the order of the blocks.
    failure: Mutex<Option<Error>>,
}

struct Queue<'a, B> {
    /// `None` once the stream has ended.
    fill: Option<Fill<'a, B>>,
    /// It is read ahead, so that a small job starts no threads.
    first: Option<(B, Result<Extent>)>,
    next_baton: Option<Receiver<()>>,
}

fn is_last(read: &Result<Extent>) -> bool {
    !matches!(read, Ok(Extent::Usual | Extent::Large))
}

impl<'a, B: Default + Send> Relay<'a, B> {
    /// `fill` puts the next piece of work into a block.
    pub(crate) fn new(mut fill: impl FnMut(&mut B) -> Result<Extent> + Send + 'a) -> Self {
        let mut block = B::default();
        let read = fill(&mut block);
        let has_one_block = is_last(&read);
        let queue =
            Queue { fill: Some(Box::new(fill)), first: Some((block, read)), next_baton: None };
        Self { queue: Mutex::new(queue), has_one_block, failure: Mutex::new(None) }
    }

    /// Passes on the turn of this thread's last block, and reads the next. Returns false at the end.
    pub(crate) fn read(&self, block: &mut B, turn: &mut Turn) -> Result<bool> {
        turn.pass_on()?;
        let queue = &mut *lock(&self.queue);
        let has_failed = lock(&self.failure).is_some();
        let Some(fill) = queue.fill.as_mut().filter(|_| !has_failed) else { return Ok(false) };
        let read = match queue.first.take() {
            Some((first, read)) => {
                *block = first;
                read
            }
            None => fill(block),
        };
        if is_last(&read) {
            queue.fill = None;
        }
        let (to_next, next_baton) = sync_channel(1);
        *turn =
            Turn { from_previous: queue.next_baton.replace(next_baton), to_next: Some(to_next) };
        if read? == Extent::Large {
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
        if threads == 1 || self.has_one_block {
            work();
        } else {
            pool(threads - 1)?.in_place_scope(|scope| {
                scope.spawn_broadcast(|_, _| work());
                work();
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
        let relay = Relay::new(move |block: &mut usize| {
            *block = blocks.next().unwrap();
            Ok(if *block % 50 == 7 { Extent::Large } else { Extent::last_if(*block == 599) })
        });
        let work = |turn: &mut Turn| {
            let mut block = 0;
            while relay.read(&mut block, turn)? {
                if block >= first_bad {
                    return Err(Error::data(block.to_string()));
                }
                turn.wait()?;
                lock(&written).push(block);
            }
            Ok(())
        };
        let ran = relay.run(threads, || {
            let mut turn = Turn::default();
            if let Err(error) = work(&mut turn) {
                relay.fail(turn, error);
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
