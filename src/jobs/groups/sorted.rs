//! Groups in the order in which they are written.

use std::cmp::Reverse;
use std::ops::Range;

use super::labels::{Label, label_at, labels_of};
use super::table::GroupList;
use crate::base::simd::prefetch;
use crate::batch::{ColumnValues, FieldKind, Text};

/// Where a group is held.
#[derive(Clone, Copy)]
pub(super) struct GroupId {
    bucket: u32,
    index: u32,
}

impl GroupId {
    pub(super) fn new(bucket: usize, index: usize) -> Self {
        Self { bucket: bucket as u32, index: index as u32 }
    }

    pub(super) fn bucket(self) -> usize {
        self.bucket as usize
    }

    pub(super) fn index(self) -> usize {
        self.index as usize
    }
}

pub(crate) struct SortedGroups<F> {
    buckets: Vec<GroupList<F>>,
    order: Vec<GroupId>,
}

impl<F: Default> SortedGroups<F> {
    pub(super) fn new(buckets: Vec<GroupList<F>>, order: Vec<GroupId>) -> Self {
        Self { buckets, order }
    }

    pub(crate) fn len(&self) -> usize {
        self.order.len()
    }

    fn key(&self, group: GroupId) -> &[u8] {
        self.buckets[group.bucket()].keys.get(group.index())
    }

    pub(crate) fn figures(&self, indices: Range<usize>) -> impl Iterator<Item = &F> {
        self.order[indices].iter().map(|group| &self.buckets[group.bucket()].figures[group.index()])
    }

    pub(crate) fn labels(&self, index: usize) -> impl Iterator<Item = Label<'_>> {
        labels_of(self.key(self.order[index]))
    }

    /// Neighbours in the order are scattered in memory. Fetched together, their cache misses
    /// overlap.
    pub(crate) fn prefetch(&self, indices: Range<usize>) {
        let groups = &self.order[indices];
        for group in groups {
            let bucket = &self.buckets[group.bucket()];
            bucket.keys.prefetch_offset(group.index());
            prefetch(&bucket.figures[group.index()]);
        }
        groups.iter().for_each(|group| self.buckets[group.bucket()].keys.prefetch(group.index()));
    }

    /// The labels of some groups, as so many columns.
    pub(crate) fn label_columns(
        &self,
        indices: Range<usize>,
        columns: usize,
    ) -> Vec<ColumnValues<'static>> {
        let column = |column: usize| {
            let label = |&group: &GroupId| match label_at(self.key(group), column, columns) {
                Some(label) => (label.shown(), label.kind),
                // The one total has no label of its own.
                None => (&b"all"[..], FieldKind::Text),
            };
            ColumnValues::Text(Text::of(self.order[indices.clone()].iter().map(label)))
        };
        (0..columns).map(column).collect()
    }

    /// The bytes of the longest group's labels.
    pub(crate) fn longest_key(&self) -> usize {
        self.buckets
            .iter()
            .flat_map(|bucket| bucket.keys.iter())
            .map(<[u8]>::len)
            .max()
            .unwrap_or(0)
    }

    /// Keeps only the `count` largest groups, largest first. Groups of one size stay in order.
    pub(crate) fn keep_largest(&mut self, count: usize, size: impl Fn(&F) -> u64) {
        let sizes = self.figures(0..self.len()).map(|figures| Reverse(size(figures)));
        let mut largest: Vec<_> = sizes.zip(0..self.len()).collect();
        if count < largest.len() {
            largest.select_nth_unstable(count);
            largest.truncate(count);
        }
        largest.sort_unstable();
        self.order = largest.into_iter().map(|(_, index)| self.order[index]).collect();
    }

    pub(crate) fn take_figures(&mut self, index: usize) -> F {
        let group = self.order[index];
        std::mem::take(&mut self.buckets[group.bucket()].figures[group.index()])
    }
}
