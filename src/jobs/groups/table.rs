//! Collects groups by the text of their labels.

use super::labels::Label;
use crate::base::Buffer;
use crate::base::simd::prefetch;
use crate::base::text_set::{ByBucket, HashedText, TextList, TextSet};
use crate::batch::{ColumnValues, NumberStyle, Rows};
use crate::pipeline::parallel::aggregate::Aggregate;
use crate::pipeline::plan::compared::ComparedColumn;

/// Columns of numbers and words that together take up to this many bits need no hashing.
const MAX_CODE_BITS: u32 = 14;
const NO_GROUP: u32 = u32::MAX;
/// The bits that the number of a group within its block takes at most.
const BLOCK_GROUP_BITS: u32 = 28;

/// The fields of some rows in the columns that group them.
pub(crate) struct GroupFields<'a> {
    columns: Vec<ColumnValues<'a>>,
    style: NumberStyle,
}

impl<'a> GroupFields<'a> {
    pub(crate) fn new(by: &[ComparedColumn], rows: &Rows<'a>) -> Self {
        let columns = by.iter().map(|column| rows.printable(column.named.column)).collect();
        Self { columns, style: rows.boards.batch.number_style }
    }

    /// Appends the key of a row's group, which holds all its labels.
    #[inline]
    pub(crate) fn append_key(&self, row: usize, key: &mut Buffer) {
        for values in &self.columns {
            let kind = values.print(row, key);
            key.push(Label::end_byte(kind, self.style));
        }
    }
}

/// Some groups in any order. Each of the lists has an entry for every group.
#[derive(Debug, Default)]
pub(crate) struct GroupList<F> {
    pub(super) keys: TextList,
    pub(super) figures: Vec<F>,
    /// Numbers that are in the order of the groups' first rows.
    pub(super) arrivals: Vec<u64>,
}

impl<F> GroupList<F> {
    pub(super) fn len(&self) -> usize {
        self.figures.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, key: &[u8], figures: F, arrival: u64) {
        self.keys.push(key);
        self.figures.push(figures);
        self.arrivals.push(arrival);
    }
}

/// The groups of one block, or of one bucket. The first three fields are those of a [`GroupList`].
#[derive(Debug, Default)]
pub(crate) struct Groups<F> {
    keys: TextSet,
    figures: Vec<F>,
    arrivals: Vec<u64>,
    /// The group of each code, and the bits that each column has in a code.
    by_code: Vec<u32>,
    code_bits: Vec<u32>,
}

impl<F: Aggregate> Aggregate for Groups<F> {
    /// The rows of `part` come after those that are counted already.
    fn merge(&mut self, mut part: Self) {
        if self.figures.is_empty() {
            *self = part;
            return;
        }
        let all = part.keys.hashed();
        self.take_from(&mut part, &all, 0);
    }
}

/// The groups of a block, ready to be merged into the buckets.
pub(crate) struct BucketedGroups<F> {
    groups: Groups<F>,
    by_bucket: ByBucket,
    first_arrival: u64,
}

impl<F: Aggregate> BucketedGroups<F> {
    pub(crate) fn new(groups: Groups<F>, block_number: u64) -> Self {
        let by_bucket = ByBucket::by_hash(&groups.keys.hashed());
        Self { groups, by_bucket, first_arrival: block_number << BLOCK_GROUP_BITS }
    }

    pub(crate) fn merge_bucket(&mut self, bucket: usize, total: &mut Groups<F>) {
        total.take_from(&mut self.groups, self.by_bucket.get(bucket), self.first_arrival);
    }
}

impl<F: Aggregate> Groups<F> {
    pub(crate) fn into_list(self) -> GroupList<F> {
        GroupList { keys: self.keys.into_texts(), figures: self.figures, arrivals: self.arrivals }
    }

    /// Moves the figures of `some` groups of `part` here. Their arrivals count from
    /// `first_arrival`.
    fn take_from(&mut self, part: &mut Self, some: &[HashedText], first_arrival: u64) {
        let groups = self.keys.insert_all(part.keys.texts(), some);
        groups.iter().filter_map(|&group| self.figures.get(group)).for_each(prefetch);
        for (group, key) in groups.into_iter().zip(some) {
            let figures = std::mem::take(&mut part.figures[key.number()]);
            if let Some(known) = self.figures.get_mut(group) {
                known.merge(figures);
            } else {
                self.figures.push(figures);
                self.arrivals.push(first_arrival + part.arrivals[key.number()]);
            }
        }
    }

    /// Calls `add` with each of the rows and its group's figures.
    #[inline]
    pub(crate) fn add(
        &mut self,
        by: &GroupFields,
        rows: impl Iterator<Item = usize>,
        mut add: impl FnMut(usize, &mut F),
    ) {
        let (codes, mut key) = (self.codes_of(&by.columns), Buffer::default());
        for row in rows {
            let code = codes.as_ref().map(|codes| codes.get(row).map_or(0, |&code| code as usize));
            let group = match code.map(|code| self.by_code[code]) {
                Some(group) if group != NO_GROUP => group as usize,
                _ => self.look_up(by, row, code, &mut key),
            };
            add(row, &mut self.figures[group]);
        }
    }

    fn look_up(
        &mut self,
        by: &GroupFields,
        row: usize,
        code: Option<usize>,
        key: &mut Buffer,
    ) -> usize {
        key.clear();
        by.append_key(row, key);
        let group = self.keys.insert(key);
        if group == self.figures.len() {
            self.figures.push(F::default());
            self.arrivals.push(group as u64);
        }
        if let Some(code) = code {
            self.by_code[code] = group as u32;
        }
        group
    }

    /// Packs each row's labels into one small number, if they fit. Without columns the list is
    /// empty.
    fn codes_of(&mut self, by: &[ColumnValues]) -> Option<Vec<u32>> {
        let mut columns = Vec::new();
        let mut bits = self.code_bits.clone();
        bits.resize(by.len(), 0);
        for (values, bits) in by.iter().zip(&mut bits) {
            let (ColumnValues::Ints(numbers) | ColumnValues::Choices(_, numbers)) = values else {
                return None;
            };
            // Adding one makes null 0.
            let all = numbers.iter().fold(0, |all, number| all | number.wrapping_add(1));
            *bits = (u64::BITS - all.leading_zeros()).max(*bits);
            columns.push(numbers);
        }
        let total: u32 = bits.iter().sum();
        if total > MAX_CODE_BITS {
            return None;
        } else if bits != self.code_bits || self.by_code.is_empty() {
            (self.by_code, self.code_bits) = (vec![NO_GROUP; 1 << total], bits);
        }
        let mut codes = vec![0; columns.first().map_or(0, |numbers| numbers.len())];
        for (numbers, bits) in columns.iter().zip(&self.code_bits) {
            for (code, number) in codes.iter_mut().zip(numbers.iter()) {
                *code = *code << bits | number.wrapping_add(1) as u32;
            }
        }
        Some(codes)
    }
}
