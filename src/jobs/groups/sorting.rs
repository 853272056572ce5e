//! Sorts groups by their values on all threads, and merges those whose values are equal.
//!
//! This is a sample sort. A sample of the groups divides the values into ranges of about equal
//! size. Each bucket lists its groups by range, and then each range is sorted by itself.

use std::cmp::Ordering;

use super::labels::{Label, label_at, labels_of};
use super::sorted::{GroupId, SortedGroups};
use super::table::GroupList;
use super::task_pool::TaskPool;
use super::versions::check_versions;
use crate::base::Result;
use crate::base::buckets::Buckets;
use crate::base::text_set::{FETCHED_AT_ONCE, TextList};
use crate::pipeline::parallel::aggregate::Aggregate;
use crate::pipeline::plan::compared::ComparedColumn;

const MIN_GROUPS_PER_RANGE: usize = 4096;
/// With many ranges for each thread, all threads stay busy until near the end.
const RANGES_PER_THREAD: usize = 16;
const MAX_RANGES: usize = 1024;
const SAMPLES_PER_RANGE: usize = 16;

/// Orders most labels without another look at their text. Labels that differ may still tie.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Rank([u64; 4]);

impl Rank {
    /// That of a key's label in the column at `column_index`.
    #[inline]
    fn of(key: &[u8], by: &[ComparedColumn], column_index: usize) -> Self {
        let label = label_at(key, column_index, by.len());
        Self(label.map_or([0; 4], |label| label.value(&by[column_index]).sort_key()))
    }

    /// It has no branch, as a sort could not predict one.
    #[inline(always)]
    fn is_below(self, other: Self) -> bool {
        let halves = |Self([a, b, c, d]): Self| {
            (u128::from(a) << 64 | u128::from(b), u128::from(c) << 64 | u128::from(d))
        };
        let ((high, low), (other_high, other_low)) = (halves(self), halves(other));
        (high < other_high) | ((high == other_high) & (low < other_low))
    }

    #[inline(always)]
    fn compare(self, other: Self) -> Ordering {
        if self.is_below(other) {
            Ordering::Less
        } else if self == other {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    rank: Rank,
    group: GroupId,
}

/// The numbers of one bucket's groups, range by range.
type ByRange = Buckets<u32>;

/// Several buckets may hold the same group.
pub(crate) fn sort_groups<F: Aggregate>(
    mut buckets: Vec<GroupList<F>>,
    by: &[ComparedColumn],
    threads: usize,
) -> Result<SortedGroups<F>> {
    if by.is_empty() {
        // There is a total even without rows.
        let mut total = GroupList::default();
        total.push(b"", F::default(), u64::MAX);
        buckets.push(total);
    }
    let groups: usize = buckets.iter().map(GroupList::len).sum();
    let pool = TaskPool::new(threads, groups)?;
    let keys: Vec<_> = buckets.iter().map(|bucket| &bucket.keys).collect();
    check_versions(keys.clone(), by, &pool)?;

    let ranges = (groups / MIN_GROUPS_PER_RANGE).min(RANGES_PER_THREAD * threads).min(MAX_RANGES);
    let bounds = Bounds::from_sample(&buckets, ranges, by);
    let arrivals: Vec<_> = buckets.iter().map(|bucket| &bucket.arrivals[..]).collect();
    let by_range = pool.map(keys.clone(), |keys| bounds.order_by_range(keys, by));
    let sorted_ranges = pool.map((0..bounds.ranges()).collect(), |range| {
        let mut entries = entries_of_range(range, &by_range, &keys, by);
        let sorted =
            SortedRange { order: Vec::with_capacity(entries.len()), other_spellings: Vec::new() };
        let mut sorter = RangeSorter { keys: &keys, arrivals: &arrivals, by, sorted };
        sorter.sort(&mut entries, 0);
        sorter.sorted
    });

    let mut order = Vec::with_capacity(groups);
    for range in sorted_ranges {
        order.extend(range.order);
        for (first, other) in range.other_spellings {
            let figures = std::mem::take(&mut buckets[other.bucket()].figures[other.index()]);
            buckets[first.bucket()].figures[first.index()].merge(figures);
        }
    }
    Ok(SortedGroups::new(buckets, order))
}

/// The ranks are computed a second time here. Keeping them all would take 32 bytes for each group.
fn entries_of_range(
    range: usize,
    by_range: &[ByRange],
    keys: &[&TextList],
    by: &[ComparedColumn],
) -> Vec<Entry> {
    let mut entries =
        Vec::with_capacity(by_range.iter().map(|bucket| bucket.get(range).len()).sum());
    for (bucket, (by_range, keys)) in by_range.iter().zip(keys).enumerate() {
        for some in by_range.get(range).chunks(FETCHED_AT_ONCE) {
            let indices = some.iter().map(|&index| index as usize);
            indices.clone().for_each(|index| keys.prefetch_offset(index));
            indices.clone().for_each(|index| keys.prefetch(index));
            for index in indices {
                let rank = Rank::of(keys.get(index), by, 0);
                entries.push(Entry { rank, group: GroupId::new(bucket, index) });
            }
        }
    }
    entries
}

/// The key at which each range but the first begins, in order.
struct Bounds {
    keys: TextList,
    ranks: Vec<Rank>,
}

impl Bounds {
    fn from_sample<F>(buckets: &[GroupList<F>], ranges: usize, by: &[ComparedColumn]) -> Self {
        let mut bounds = Self { keys: TextList::default(), ranks: Vec::new() };
        if ranges < 2 {
            return bounds;
        }
        let groups: usize = buckets.iter().map(GroupList::len).sum();
        let step = groups / (ranges * SAMPLES_PER_RANGE);
        let mut sample = Vec::new();
        for (number, bucket) in buckets.iter().enumerate() {
            // If the input was sorted, so is each bucket. The buckets must not all give their
            // samples from the same positions.
            let indices = (number * step / buckets.len()..bucket.len()).step_by(step);
            let keys = indices.map(|index| bucket.keys.get(index));
            sample.extend(keys.map(|key| (Rank::of(key, by, 0), key)));
        }
        sample.sort_unstable_by(|(rank, key), (other_rank, other)| {
            rank.compare(*other_rank).then_with(|| compare_keys(key, other, by))
        });
        for &(rank, key) in sample.iter().step_by(SAMPLES_PER_RANGE).skip(1) {
            bounds.keys.push(key);
            bounds.ranks.push(rank);
        }
        bounds
    }

    fn ranges(&self) -> usize {
        self.ranks.len() + 1
    }

    /// Keys with equal values get the same range.
    #[inline]
    fn range_of(&self, key: &[u8], rank: Rank, by: &[ComparedColumn]) -> usize {
        let mut low = self.ranks.partition_point(|bound| bound.is_below(rank));
        if self.ranks.get(low) != Some(&rank) {
            return low;
        }
        // A binary search among the bounds that the rank does not distinguish from the key.
        let mut high = self.ranks.partition_point(|&bound| !rank.is_below(bound));
        while low < high {
            let middle = low.midpoint(high);
            match compare_keys(self.keys.get(middle), key, by) {
                Ordering::Less | Ordering::Equal => low = middle + 1,
                Ordering::Greater => high = middle,
            }
        }
        low
    }

    /// Orders the groups of one bucket by range.
    fn order_by_range(&self, keys: &TextList, by: &[ComparedColumn]) -> ByRange {
        let ranks: Vec<_> = keys.iter().map(|key| Rank::of(key, by, 0)).collect();
        let ranges: Vec<_> =
            keys.iter().zip(&ranks).map(|(key, &rank)| self.range_of(key, rank, by)).collect();
        Buckets::new(self.ranges(), ranges.iter().copied().zip(0..))
    }
}

struct SortedRange {
    /// Each value once, as its first row spells it.
    order: Vec<GroupId>,
    /// Pairs of a group in `order` and another with the same values.
    other_spellings: Vec<(GroupId, GroupId)>,
}

struct RangeSorter<'a> {
    /// Those of each bucket.
    keys: &'a [&'a TextList],
    arrivals: &'a [&'a [u64]],
    by: &'a [ComparedColumn],
    sorted: SortedRange,
}

impl RangeSorter<'_> {
    /// Sorts entries that have equal values in the columns before `column_index`, and the ranks of
    /// their labels in that column.
    fn sort(&mut self, entries: &mut [Entry], column_index: usize) {
        let (keys, by) = (self.keys, self.by);
        let label = |Entry { group, .. }: &Entry| {
            label_at(keys[group.bucket()].get(group.index()), column_index, by.len())
        };
        let by_label = |one: &Entry, other: &Entry| match (label(one), label(other)) {
            (Some(one), Some(other)) => compare_labels(one, other, &by[column_index]),
            _ => Ordering::Equal,
        };
        entries.sort_unstable_by(|one, other| one.rank.compare(other.rank));
        for tied in entries.chunk_by_mut(|one, other| one.rank == other.rank) {
            if let [only] = tied {
                self.sorted.order.push(only.group);
                continue;
            }
            tied.sort_unstable_by(by_label);
            for equal in tied.chunk_by_mut(|one, other| by_label(one, other).is_eq()) {
                self.sort_by_later_columns(equal, column_index + 1);
            }
        }
    }

    fn sort_by_later_columns(&mut self, entries: &mut [Entry], column_index: usize) {
        if column_index < self.by.len() && entries.len() > 1 {
            for Entry { rank, group } in entries.iter_mut() {
                *rank =
                    Rank::of(self.keys[group.bucket()].get(group.index()), self.by, column_index);
            }
            return self.sort(entries, column_index);
        }
        entries.sort_unstable_by_key(|Entry { group, .. }| {
            self.arrivals[group.bucket()][group.index()]
        });
        let first = entries[0].group;
        self.sorted.order.push(first);
        self.sorted.other_spellings.extend(entries[1..].iter().map(|other| (first, other.group)));
    }
}

fn compare_labels(one: Label, other: Label, column: &ComparedColumn) -> Ordering {
    if one == other { Ordering::Equal } else { one.value(column).sort_order(other.value(column)) }
}

fn compare_keys(key: &[u8], other: &[u8], by: &[ComparedColumn]) -> Ordering {
    for ((label, other), column) in labels_of(key).zip(labels_of(other)).zip(by) {
        let order = compare_labels(label, other, column);
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}
