//! The progress of a running job, and the way to cancel it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::base::{Error, Result, counted, grouped};

/// How far a job has got, and the way to cancel it. Clones share both, so keep one for another
/// thread.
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
    /// Each further owner represents some work that is not saved yet.
    unsaved_work: Arc<()>,
    is_cancelled: AtomicBool,
    boards: AtomicU64,
    /// Those of `boards` that an earlier run has done.
    kept_boards: AtomicU64,
    /// The work done and the total, in a unit of the job's choice. A total of 0 is unknown.
    work: [AtomicU64; 2],
    /// The run lengths done and wanted, while the job waits for their values.
    values: [AtomicU64; 2],
    /// The same for the rows of a board that gives very many.
    units: [AtomicU64; 2],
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
        pair(&self.0.values).or(pair(&self.0.work)).or(pair(&self.0.units))
    }

    /// A line for people, given how long the job has run. With 0 seconds it has no rate.
    pub fn describe(&self, seconds: f64) -> impl fmt::Display + use<> {
        let new_boards = self.boards().saturating_sub(self.kept_boards());
        let per_second = grouped((new_boards as f64 / seconds.max(1e-6)) as u64);
        match pair(&self.0.values) {
            Some((done, all)) => format!("run values: {} of {}", grouped(done), grouped(all)),
            None if let Some((done, _)) = pair(&self.0.units) => counted(done, "position"),
            None if seconds == 0.0 => counted(self.boards(), "board"),
            None => format!("{}, {per_second} boards/s", counted(self.boards(), "board")),
        }
    }

    /// Until the result is dropped, the job has work that it will save if it is cancelled.
    pub(crate) fn hold_unsaved_work(&self) -> impl Sized + use<> {
        self.0.unsaved_work.clone()
    }

    #[cfg(unix)]
    pub(crate) fn has_unsaved_work(&self) -> bool {
        Arc::strong_count(&self.0.unsaved_work) > 1
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::interrupted()) } else { Ok(()) }
    }

    pub(crate) fn set_boards(&self, boards: u64) {
        self.0.boards.store(boards, Relaxed);
    }

    pub(crate) fn add_boards(&self, boards: u64) {
        self.0.boards.fetch_add(boards, Relaxed);
    }

    /// Counts what an earlier run has done.
    pub(crate) fn keep(&self, work: u64, boards: u64) {
        self.advance(work);
        self.add_boards(boards);
        self.0.kept_boards.fetch_add(boards, Relaxed);
    }

    pub(crate) fn kept_boards(&self) -> u64 {
        self.0.kept_boards.load(Relaxed)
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

/// Reports one segment of an input as its boards are finished, which may be long after they are
/// read.
pub(crate) struct SegmentProgress {
    progress: Progress,
    /// The work of the whole segment, and how much of that has been reported.
    work: u64,
    reported_work: u64,
    /// The share of the segment before the current batch, and the share up to that batch's end.
    batch_share: Range<f64>,
    batch_rows: usize,
    reported_boards: u64,
}

impl SegmentProgress {
    pub(crate) fn new(progress: &Progress, work: u64) -> Self {
        Self {
            progress: progress.clone(),
            work,
            reported_work: 0,
            batch_share: 0.0..0.0,
            batch_rows: 0,
            reported_boards: 0,
        }
    }

    pub(crate) fn begin_batch(&mut self, end_share: f64, rows: usize) {
        self.batch_share = self.batch_share.end..end_share;
        self.batch_rows = rows;
        self.reported_boards = 0;
    }

    /// Reports that the search has finished the first `rows` of the batch.
    pub(crate) fn rows_done(&mut self, rows: usize) {
        let Range { start, end } = self.batch_share;
        let share = start + (end - start) * rows as f64 / self.batch_rows.max(1) as f64;
        self.report(share, self.reported_boards.max(rows as u64));
    }

    /// Reports how far the rows of a batch have got, if they are very many.
    pub(crate) fn units_done(&mut self, done: u64, all: u64) {
        let Range { start, end } = self.batch_share;
        self.report(start + (end - start) * done as f64 / all as f64, self.reported_boards);
        self.progress.0.units[0].store(done, Relaxed);
        self.progress.0.units[1].store(if done < all { all } else { 0 }, Relaxed);
    }

    /// `boards` may be fewer than were reported, if a filter has left some out since.
    pub(crate) fn end_batch(&mut self, boards: u64) {
        self.report(self.batch_share.end, boards);
    }

    fn report(&mut self, share: f64, boards: u64) {
        let work = self.reported_work.max((self.work as f64 * share) as u64);
        self.progress.advance(work - std::mem::replace(&mut self.reported_work, work));
        self.progress
            .add_boards(boards.wrapping_sub(std::mem::replace(&mut self.reported_boards, boards)));
    }
}
