//! Drops the rows whose value in a column an earlier row has had, for the option `unique`.
//!
//! Whether a row is the first of its value depends on all earlier blocks. So that a block need not
//! wait until those are written, it first decodes all its rows and buffers them. Then it looks up
//! all their values at once, in a set that is split into buckets, and goes on with the new rows.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::batch_evaluator::BatchEvaluator;
use super::unique_key::{UniqueKey, with_identities};
use crate::base::text_set::{
    BUCKETS, BYTES_PER_TEXT, ByBucket, HashedText, TextList, TextSet, bucket_of,
};
use crate::base::{Error, Result, grouped, lock};
use crate::batch::{Batch, Boards};
use crate::pipeline::input::blocks::{Block, Segment};
use crate::pipeline::input::buffered_batch::BufferedBatch;
use crate::pipeline::job::Job;
use crate::pipeline::job::progress::SegmentProgress;
use crate::pipeline::parallel::block_queue::Turn;
use crate::pipeline::plan::compared::ComparedColumn;

/// The memory for the values that have been seen. The block that fills it is still taken whole.
const MAX_BYTES: usize = 2 << 30;

/// The values of all rows so far.
pub(crate) struct SeenValues {
    column: ComparedColumn,
    buckets: Vec<Mutex<TextSet>>,
    /// The memory of the buckets, and of all that the blocks which are in them may still add.
    reserved_bytes: AtomicUsize,
    max_bytes: usize,
}

/// The value of each row that a block holds.
#[derive(Default)]
struct BlockValues {
    texts: TextList,
    hashed: Vec<HashedText>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Occurrence {
    First,
    Duplicate,
    /// It is new, but the set is full with so many values.
    PastLimit(usize),
}

impl SeenValues {
    pub(crate) fn new(column: ComparedColumn) -> Self {
        let buckets = (0..BUCKETS).map(|_| Mutex::default()).collect();
        Self { column, buckets, reserved_bytes: 0.into(), max_bytes: MAX_BYTES }
    }

    /// Removes the duplicates from a block, so that its decoders give only the first row of each
    /// value.
    pub(crate) fn drop_duplicates(
        &self,
        job: &Job,
        block: &mut Block,
        evaluator: &mut BatchEvaluator,
        turn: &mut Turn,
    ) -> Result<()> {
        let mut values = BlockValues::default();
        self.buffer_rows(job, block, evaluator, &mut values)?;
        let mut occurrences = self.insert(&values, turn)?.into_iter();
        for (_, segment) in &mut block.segments {
            let Segment::Rows { batches, .. } = segment else { continue };
            for batch in batches.buffered_batches() {
                for (row, occurrence) in (0..batch.rows()).zip(&mut occurrences) {
                    match occurrence {
                        Occurrence::First => {}
                        Occurrence::Duplicate => batch.drop_duplicate(row),
                        Occurrence::PastLimit(known) => batch.reject(row, too_many(known)),
                    }
                }
            }
        }
        Ok(())
    }

    /// Decodes the block, and collects the values. A row that is filtered out or bad is not the
    /// first of its value, so this filters and evaluates too.
    fn buffer_rows(
        &self,
        job: &Job,
        block: &mut Block,
        evaluator: &mut BatchEvaluator,
        values: &mut BlockValues,
    ) -> Result<()> {
        let batch = &mut block.batch;
        for (_, segment) in &mut block.segments {
            let Segment::Rows { batches, stored_bytes } = segment else { continue };
            // The slow work is done here, so the progress is reported here.
            let mut progress = SegmentProgress::new(&job.progress, std::mem::take(stored_bytes));
            let reads_on = batches.decode_all(batch, |batch, share, buffered| {
                job.engine.interrupt.check()?;
                progress.begin_batch(share, batch.rows);
                evaluator.evaluate_and_apply_filters(
                    batch,
                    &mut progress,
                    &mut buffered.filtered,
                )?;
                evaluator.evaluate(batch, &mut progress)?;
                progress.end_batch(0);
                self.collect_values(evaluator, batch, values, buffered);
                Ok(!evaluator.stops_reading(batch))
            })?;
            if !reads_on {
                break;
            }
        }
        Ok(())
    }

    fn collect_values(
        &self,
        evaluator: &BatchEvaluator,
        batch: &mut Batch,
        values: &mut BlockValues,
        buffered: &mut BufferedBatch,
    ) {
        let boards = evaluator.boards(batch);
        let Some(by_key @ (UniqueKey::Key | UniqueKey::Game)) = UniqueKey::of_column(&self.column)
        else {
            return with_identities(&self.column, boards, |texts| {
                texts.iter().for_each(|text| values.push(text));
            });
        };
        let keeps = self.collect_new_keys(by_key, boards, values);
        buffered.duplicates = keeps.iter().filter(|&&keeps| !keeps).count() as u64;
        batch.retain(&keeps);
    }

    /// Collects the keys that the set does not hold yet, and returns which rows have such a key.
    /// Most keys repeat, so one that is found in the set is noted, and is not looked up again.
    fn collect_new_keys(
        &self,
        by_key: UniqueKey,
        boards: Boards,
        values: &mut BlockValues,
    ) -> Vec<bool> {
        let mut are_new = Vec::with_capacity(boards.batch.rows);
        for key in boards.evaluator.keys() {
            if !key.is_noted.load(Relaxed) {
                // Later blocks insert only after this one, so a key in the set is from an earlier
                // row.
                let text = by_key.text_of(key);
                if lock(&self.buckets[bucket_of(text)]).contains(text) {
                    key.is_noted.store(true, Relaxed)
                } else {
                    values.push(text)
                }
            }
            are_new.push(!key.is_noted.load(Relaxed));
        }
        are_new
    }

    /// Adds a block's values after those of all earlier blocks.
    fn insert(&self, values: &BlockValues, turn: &mut Turn) -> Result<Vec<Occurrence>> {
        let mut occurrences = vec![Occurrence::Duplicate; values.texts.len()];
        let by_bucket = ByBucket::by_hash(&values.hashed);
        let mut unused_bytes = size_of_texts(&values.texts);
        let mut known_if_full = None;
        for index in 0..BUCKETS {
            let rows = by_bucket.get(index);
            turn.enter_bucket()?;
            if index == 0 {
                known_if_full = self.known_if_full(turn)?;
                self.reserved_bytes.fetch_add(unused_bytes, Relaxed);
            }
            let mut bucket = lock(&self.buckets[index]);
            if let Some(known) = known_if_full {
                for row in rows.iter().map(|row| row.number()) {
                    if !bucket.contains(values.texts.get(row)) {
                        occurrences[row] = Occurrence::PastLimit(known);
                    }
                }
            } else {
                let (mut next_new, bytes_before) = (bucket.len(), size_of_texts(bucket.texts()));
                for (number, row) in bucket.insert_all(&values.texts, rows).into_iter().zip(rows) {
                    let is_new = number == next_new;
                    occurrences[row.number()] =
                        if is_new { Occurrence::First } else { Occurrence::Duplicate };
                    next_new += usize::from(is_new);
                }
                unused_bytes -= size_of_texts(bucket.texts()) - bytes_before;
            }
            drop(bucket);
            turn.leave_bucket();
        }
        self.reserved_bytes.fetch_sub(unused_bytes, Relaxed);
        Ok(occurrences)
    }

    /// The number of values, if the earlier blocks fill the memory. Near the limit this waits for
    /// them, so that the answer does not depend on how far they have got.
    fn known_if_full(&self, turn: &mut Turn) -> Result<Option<usize>> {
        let is_full = || self.reserved_bytes.load(Relaxed) >= self.max_bytes;
        if !is_full() {
            return Ok(None);
        }
        turn.wait()?;
        Ok(is_full().then(|| self.buckets.iter().map(|bucket| lock(bucket).len()).sum()))
    }
}

impl BlockValues {
    #[inline]
    fn push(&mut self, value: &[u8]) {
        self.hashed.push(HashedText::new(value, self.texts.len()));
        self.texts.push(value);
    }
}

fn size_of_texts(texts: &TextList) -> usize {
    texts.bytes().len() + BYTES_PER_TEXT * texts.len()
}

fn too_many(known: usize) -> Error {
    let cause = format!("`unique` holds {} different rows, which fill its 2 GiB", grouped(known));
    Error::limit(cause).help("run the job for one length at a time, with `where`")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::base::mix;
    use crate::batch::{ColumnSchema, Kind, NamedColumn};
    use crate::pipeline::parallel::block_queue::{BlockKind, BlockQueue};
    use crate::pipeline::plan::value_type::ValueType;

    const BLOCKS: u64 = 200;
    const MAX_BYTES: usize = 100_000;

    fn values_of(block: u64) -> impl Iterator<Item = String> {
        (50 * block..50 * (block + 1)).map(|row| (mix(row) % 6000).to_string())
    }

    fn with_one_plain_set() -> Vec<Occurrence> {
        let (mut seen, mut occurrences) = (HashSet::<String>::new(), Vec::new());
        for block in 0..BLOCKS {
            let bytes: usize = seen.iter().map(|value| value.len() + BYTES_PER_TEXT).sum();
            for value in values_of(block) {
                occurrences.push(if seen.contains(&value) {
                    Occurrence::Duplicate
                } else if bytes >= MAX_BYTES {
                    Occurrence::PastLimit(seen.len())
                } else {
                    seen.insert(value);
                    Occurrence::First
                });
            }
        }
        occurrences
    }

    fn with_buckets(threads: usize) -> Vec<Occurrence> {
        let named = NamedColumn::of_input(Batch::BOARD, ColumnSchema::new("board", Kind::Board));
        let column = ComparedColumn { named, value_type: ValueType::Unordered };
        let seen = SeenValues { max_bytes: MAX_BYTES, ..SeenValues::new(column) };
        let mut blocks = 1..;
        let queue = BlockQueue::new(move |_: &mut ()| {
            Ok(BlockKind::last_if(blocks.next() == Some(BLOCKS)))
        });
        let occurrences = Mutex::new(Vec::new());
        let work = || {
            let mut turn = Turn::default();
            while queue.read(&mut (), &mut turn).unwrap() {
                let mut values = BlockValues::default();
                values_of(turn.block_number).for_each(|value| values.push(value.as_bytes()));
                let of_block = seen.insert(&values, &mut turn).unwrap();
                turn.wait().unwrap();
                lock(&occurrences).extend(of_block);
            }
        };
        queue.run(threads, work).unwrap();
        occurrences.into_inner().unwrap()
    }

    #[test]
    fn the_first_row_wins_and_past_the_limit_only_new_values_are_refused() {
        let expected = with_one_plain_set();
        assert!(expected.iter().any(|occurrence| matches!(occurrence, Occurrence::PastLimit(_))));
        for threads in [1, 3, 64] {
            assert_eq!(with_buckets(threads), expected);
        }
    }
}
