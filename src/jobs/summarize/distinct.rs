//! Counts the different values of a column in each group.
//!
//! One set holds every pair of a group and a value. It is split into buckets by the value, so that
//! a few large groups keep all threads busy, and so that equal values meet however their group is
//! spelled.

use super::group_stats::GroupStats;
use crate::base::Buffer;
use crate::base::text_set::{self, ByBucket, HashedText, TextList, TextSet};
use crate::batch::Boards;
use crate::jobs::groups::{GroupFields, GroupList, labels_of};
use crate::pipeline::evaluate::unique_key::with_identities;
use crate::pipeline::parallel::aggregate::Aggregate;
use crate::pipeline::plan::compared::ComparedColumn;

/// A pair is the key of the group, the identity of the value, and the key's length in four bytes.
#[derive(Default)]
pub(super) struct DistinctValues {
    pairs: TextSet,
}

fn key_and_value(pair: &[u8]) -> (&[u8], &[u8]) {
    let (both, key_len) = pair.split_last_chunk().expect("a pair ends in a length");
    both.split_at(u32::from_le_bytes(*key_len) as usize)
}

impl Aggregate for DistinctValues {
    fn merge(&mut self, part: Self) {
        if self.pairs.len() == 0 {
            *self = part;
        } else {
            self.add_from(&part, &part.pairs.hashed());
        }
    }
}

impl DistinctValues {
    pub(super) fn by_bucket(&self) -> ByBucket {
        let bucket_of = |pair| text_set::bucket_of(key_and_value(pair).1);
        let buckets: Vec<_> = self.pairs.texts().iter().map(bucket_of).collect();
        ByBucket::new(buckets.iter().copied().zip(self.pairs.hashed().iter().copied()))
    }

    pub(super) fn add_from(&mut self, part: &Self, some: &[HashedText]) {
        self.pairs.insert_all(part.pairs.texts(), some);
    }

    pub(super) fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Adds each board's value in `column`.
    pub(super) fn add(&mut self, boards: Boards, by: &GroupFields, column: &ComparedColumn) {
        let mut pair = Buffer::default();
        with_identities(column, boards, |identities| {
            for (row, identity) in identities.iter().enumerate() {
                pair.clear();
                by.append_key(row, &mut pair);
                let key_len = pair.len() as u32;
                pair.append(identity);
                pair.append(&key_len.to_le_bytes());
                self.pairs.insert(&pair);
            }
        });
    }

    /// Each group with its number of values in this bucket, and no other figure.
    pub(super) fn into_groups(self, by: &[ComparedColumn]) -> GroupList<GroupStats> {
        let pairs = self.pairs.into_texts();
        let mut keys = TextSet::default();
        let key_of_pair: Vec<_> =
            pairs.iter().map(|pair| keys.insert(key_and_value(pair).0)).collect();
        let (group_of_key, groups) = number_by_value(keys.texts(), by);

        // A value that came under two spellings of its group counts once.
        let has_spellings = groups < keys.len();
        let (mut counted, mut pair_of_group) = (TextSet::default(), Vec::new());
        let mut counts = vec![0; keys.len()];
        for (pair, key) in pairs.iter().zip(key_of_pair) {
            let mut is_new = true;
            if has_spellings {
                pair_of_group.clear();
                pair_of_group.extend(group_of_key[key].to_le_bytes());
                pair_of_group.extend(key_and_value(pair).1);
                let known = counted.len();
                is_new = counted.insert(&pair_of_group) == known;
            }
            counts[key] += u64::from(is_new);
        }

        let mut list = GroupList::default();
        for (key, count) in keys.texts().iter().zip(counts) {
            // The groups of the other figures tell which spelling came first.
            list.push(key, GroupStats::of_distinct(count), u64::MAX);
        }
        list
    }
}

/// For each key a number that the keys with the same values share, and how many numbers there are.
fn number_by_value(keys: &TextList, by: &[ComparedColumn]) -> (Vec<usize>, usize) {
    let (mut identities, mut identity) = (TextSet::default(), Buffer::default());
    let mut numbers = Vec::with_capacity(keys.len());
    for key in keys.iter() {
        identity.clear();
        for (label, column) in labels_of(key).zip(by) {
            label.value(column).append_identity(&mut identity);
            let end = identity.len() as u64;
            identity.append(&end.to_le_bytes());
        }
        numbers.push(identities.insert(&identity));
    }
    (numbers, identities.len())
}
