//! The threads for the work after a job has read its rows.

use rayon::prelude::*;

use crate::base::Result;
use crate::base::serial_share::parallel;
use crate::pipeline::parallel::block_queue::pool;

/// Fewer items than this are not worth starting threads for.
const MANY_ITEMS: usize = 20_000;

/// It has no pool if the calling thread does the work alone.
pub(crate) struct TaskPool(Option<rayon::ThreadPool>);

impl TaskPool {
    /// `items` is the number of things that all tasks together go through, such as groups.
    pub(crate) fn new(threads: usize, items: usize) -> Result<Self> {
        Ok(Self((items >= MANY_ITEMS).then(|| pool(threads)).transpose()?))
    }

    pub(crate) fn map<T: Send, U: Send>(
        &self,
        tasks: Vec<T>,
        work: impl Fn(T) -> U + Sync,
    ) -> Vec<U> {
        let Some(pool) = &self.0 else { return tasks.into_iter().map(work).collect() };
        let tasks = tasks.into_par_iter().with_max_len(1);
        pool.install(|| tasks.map(|task| parallel(|| work(task))).collect())
    }
}
