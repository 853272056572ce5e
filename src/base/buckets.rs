//! Items sorted into numbered buckets, with a counting sort.

pub(crate) struct Buckets<T> {
    /// Bucket after bucket.
    items: Vec<T>,
    /// Where each bucket begins in `items`, and where the last one ends.
    starts: Vec<usize>,
}

impl<T: Copy + Default> Buckets<T> {
    /// Each item comes with the number of its bucket. The items of a bucket keep their order.
    pub(crate) fn new(buckets: usize, items: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; buckets + 1];
        for (bucket, _) in items.clone() {
            starts[bucket + 1] += 1;
        }
        for bucket in 0..buckets {
            starts[bucket + 1] += starts[bucket];
        }
        let mut sorted = vec![T::default(); starts[buckets]];
        let mut next = starts.clone();
        for (bucket, item) in items {
            sorted[next[bucket]] = item;
            next[bucket] += 1;
        }
        Self { items: sorted, starts }
    }

    pub(crate) fn get(&self, bucket: usize) -> &[T] {
        &self.items[self.starts[bucket]..self.starts[bucket + 1]]
    }
}
