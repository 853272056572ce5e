//! The link between a running job and whoever waits for it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::base::{Error, Result, counted, grouped};

/// How far a job has got, and the way to cancel it. Clones share both, so keep one for another thread.
///
/// ```
/// let progress = flipgame::jobs::Progress::default();
/// progress.clone().cancel();
/// assert!(progress.is_cancelled());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    is_cancelled: AtomicBool,
    boards: AtomicU64,
    /// Done and in all, in a unit of the job's choice. A total of 0 is unknown.
    work: [AtomicU64; 2],
    /// The same in run lengths, while the job waits for their values.
    values: [AtomicU64; 2],
}

impl Progress {
    /// Makes the job end soon with [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted).
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Relaxed)
    }

    /// The boards that are done.
    pub fn boards(&self) -> u64 {
        self.0.boards.load(Relaxed)
    }

    /// The work that is done and all of it, where that is known. The unit may change during a job.
    pub fn fraction(&self) -> Option<(u64, u64)> {
        pair(&self.0.values).or(pair(&self.0.work))
    }

    /// A line for people, given how long the job has run.
    pub fn describe(&self, seconds: f64) -> impl fmt::Display + use<> {
        let per_second = grouped((self.boards() as f64 / seconds.max(1e-6)) as u64);
        match pair(&self.0.values) {
            Some((done, all)) => format!("run values: {} of {}", grouped(done), grouped(all)),
            None => format!("{}, {per_second} boards/s", counted(self.boards(), "board")),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::interrupted()) } else { Ok(()) }
    }

    pub(crate) fn set_boards(&self, boards: u64) {
        self.0.boards.fetch_max(boards, Relaxed);
    }

    pub(crate) fn start(&self, total: u64) {
        self.0.work[0].store(0, Relaxed);
        self.0.work[1].store(total, Relaxed);
    }

    pub(crate) fn advance(&self, work: u64) {
        self.0.work[0].fetch_add(work, Relaxed);
    }

    pub(crate) fn set_values(&self, done: usize, wanted: usize) {
        self.0.values[0].store(done as u64, Relaxed);
        self.0.values[1].store(wanted as u64, Relaxed);
    }
}

fn pair([done, all]: &[AtomicU64; 2]) -> Option<(u64, u64)> {
    let all = all.load(Relaxed);
    (all > 0).then(|| (done.load(Relaxed).min(all), all))
}
