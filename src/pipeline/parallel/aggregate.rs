//! What a command counts for each block, and how the counts of all blocks are merged.

use std::sync::{Mutex, PoisonError};

use super::block_queue::Turn;
use crate::base::serial_share::SerialSection;
use crate::base::text_set::BUCKETS;
use crate::base::{Result, lock};
use crate::pipeline::output::ordered_sink::WriteStatus;

/// What a command counts beyond the common figures. Each block has one, and they are merged in
/// order.
pub(crate) trait Aggregate: Default + Send {
    fn merge(&mut self, part: Self);

    /// Merges a block's aggregate into the total. One that can grow large goes through all
    /// `BUCKETS` buckets and gives each its part, so that threads can merge into different buckets
    /// at once.
    fn merge_into(self, buckets: &mut BucketVisits<Self>) -> Result<()> {
        let _serial = SerialSection::begin();
        buckets.visit_next(|total| total.merge(self))
    }
}

/// The aggregates of the written blocks.
pub(crate) struct SharedAggregate<T> {
    buckets: Vec<Mutex<Bucket<T>>>,
    /// Whether an input's rows are taken back if it turns out to be damaged.
    may_drop_inputs: bool,
}

#[derive(Default)]
struct Bucket<T> {
    /// The inputs before the latest. It stays empty if no input can be dropped.
    earlier: T,
    latest: T,
    latest_input: usize,
}

impl<T: Aggregate> SharedAggregate<T> {
    pub(crate) fn new(may_drop_inputs: bool) -> Self {
        Self { buckets: (0..BUCKETS).map(|_| Mutex::default()).collect(), may_drop_inputs }
    }

    pub(crate) fn add(
        &self,
        of_block: T,
        input: usize,
        status: WriteStatus,
        turn: &Turn,
    ) -> Result<()> {
        of_block.merge_into(&mut BucketVisits { totals: self, next_bucket: 0, input, status, turn })
    }

    /// The total of each bucket.
    pub(crate) fn into_totals(self) -> Vec<T> {
        let total = |bucket: Mutex<Bucket<T>>| {
            let mut bucket = bucket.into_inner().unwrap_or_else(PoisonError::into_inner);
            bucket.earlier.merge(bucket.latest);
            bucket.earlier
        };
        self.buckets.into_iter().map(total).collect()
    }
}

/// One block's pass through the buckets. Each bucket takes the blocks in their order, so that no
/// sum of floats depends on the threads.
pub(crate) struct BucketVisits<'a, T> {
    totals: &'a SharedAggregate<T>,
    next_bucket: usize,
    input: usize,
    status: WriteStatus,
    turn: &'a Turn,
}

impl<T: Aggregate> BucketVisits<'_, T> {
    pub(crate) fn block_number(&self) -> u64 {
        self.turn.block_number
    }

    /// Lets `merge` add to the total of the next bucket, unless the block's rows were dropped.
    pub(crate) fn visit_next(&mut self, merge: impl FnOnce(&mut T)) -> Result<()> {
        self.turn.enter_bucket()?;
        let mut guard = lock(&self.totals.buckets[self.next_bucket]);
        let Bucket { earlier, latest, latest_input } = &mut *guard;
        if self.totals.may_drop_inputs && self.input != *latest_input {
            earlier.merge(std::mem::take(latest));
            *latest_input = self.input;
        }
        match self.status {
            WriteStatus::Written => merge(latest),
            WriteStatus::BlockDropped => {}
            WriteStatus::InputDropped => *latest = T::default(),
        }
        drop(guard);
        self.turn.leave_bucket();
        self.next_bucket += 1;
        Ok(())
    }
}

pub(crate) fn merge_all<T: Aggregate>(totals: Vec<T>) -> T {
    let mut total = T::default();
    totals.into_iter().for_each(|aggregate| total.merge(aggregate));
    total
}
