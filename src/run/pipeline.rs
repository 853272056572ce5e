//! Workers read in turn, work side by side, and write in the order in which they read.
//!
//! The writer itself travels from each block's worker to the next one's, through a channel. So a
//! worker writes what is still in its own cache, and memory is bounded by what the workers hold.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use crate::base::{Error, Result, lock};

/// One block's right to the writer.
pub(crate) struct Turn<'w, W> {
    writer: Option<&'w mut W>,
    from_previous: Receiver<&'w mut W>,
    to_next: SyncSender<&'w mut W>,
}

impl<W> Turn<'_, W> {
    /// Waits until all earlier blocks are written. Fails if one of them has failed.
    pub(crate) fn writer(&mut self) -> Result<&mut W> {
        self.writer = self.writer.take().or_else(|| self.from_previous.recv().ok());
        self.writer.as_deref_mut().ok_or_else(Error::interrupted)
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

struct Reader<'w, W, R> {
    /// `None` once the input has ended.
    read: Option<R>,
    next_turn: Receiver<&'w mut W>,
}

/// `read` fills a worker's state with the next block. `stop` is called on the first error in the
/// order of the blocks, which is returned.
///
/// The calling thread is a worker, and the others start only if a second block may follow.
pub(crate) fn in_order<S, W: Send>(
    threads: usize,
    writer: &mut W,
    new_state: impl Fn() -> S + Sync,
    read: impl FnMut(&mut S) -> Result<Extent> + Send,
    work: impl Fn(&mut S, &mut Turn<W>) -> Result<()> + Sync,
    stop: impl Fn() + Sync,
) -> Result<()> {
    let (first, next_turn) = sync_channel(1);
    let _ = first.send(writer);
    let (reader, failure) = (Mutex::new(Reader { read: Some(read), next_turn }), Mutex::new(None));
    let take = |state: &mut S| {
        let mut reader = lock(&reader);
        let read = reader.read.as_mut().filter(|_| lock(&failure).is_none())?(state);
        reader.read.take_if(|_| !matches!(read, Ok(Extent::Usual | Extent::Large)));
        let (to_next, next_turn) = sync_channel(1);
        let from_previous = std::mem::replace(&mut reader.next_turn, next_turn);
        let mut turn = Turn { writer: None, from_previous, to_next };
        let read =
            read.and_then(
                |extent| if extent == Extent::Large { turn.writer().map(drop) } else { Ok(()) },
            );
        Some((turn, read))
    };
    let finish = |state: &mut S, (mut turn, read): (Turn<W>, Result<()>)| {
        let worked = read.and_then(|()| work(state, &mut turn));
        // A turn that is dropped with its writer, or without, ends all later ones.
        turn.writer().ok()?;
        if let Err(error) = worked {
            *lock(&failure) = Some(error);
            stop();
            return None;
        }
        turn.to_next.send(turn.writer?).ok()
    };
    let go_on =
        |state: &mut S| while take(state).and_then(|block| finish(state, block)).is_some() {};

    let mut state = new_state();
    let first = take(&mut state);
    let own_share =
        || first.and_then(|block| finish(&mut state, block)).map(|()| go_on(&mut state));
    if threads == 1 || lock(&reader).read.is_none() {
        own_share();
    } else {
        pool(threads - 1)?.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| go_on(&mut new_state()));
            own_share()
        });
    }
    lock(&failure).take().map_or(Ok(()), Err)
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

    /// Block `n` writes `n % 4 + 1` numbers, and those from `first_bad` on fail.
    fn run_blocks(threads: usize, first_bad: usize) -> (Result<(), String>, Vec<usize>) {
        let (mut blocks, mut written) = (0..600, Vec::new());
        let read = |block: &mut usize| {
            *block = blocks.next().unwrap();
            Ok(if *block % 50 == 7 { Extent::Large } else { Extent::last_if(*block == 599) })
        };
        let work = |&mut block: &mut usize, turn: &mut Turn<Vec<usize>>| {
            if block >= first_bad {
                return Err(Error::data(block.to_string()));
            }
            (0..=block % 4)
                .try_for_each(|part| turn.writer().map(|written| written.push(4 * block + part)))
        };
        let ran = in_order(threads, &mut written, || 0, read, work, || ());
        (ran.map_err(|error| error.reason()), written)
    }

    #[test]
    fn blocks_keep_their_order_and_the_first_error_wins() {
        let expected = |end| (0..end).flat_map(|block| 4 * block..=4 * block + block % 4).collect();
        for threads in [1, 2, 7] {
            assert_eq!(run_blocks(threads, 600), (Ok(()), expected(600)));
            assert_eq!(run_blocks(threads, 300), (Err("300".into()), expected(300)));
        }
    }
}
