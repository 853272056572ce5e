//! Figures for each group of rows, where a group is the text of some columns.

use std::cmp::Ordering;
use std::ops::Range;

use rayon::prelude::*;

use super::text_set::TextSet;
use crate::base::simd::window_of;
use crate::base::{Buffer, Result};
use crate::batch::{ColumnValues, FieldKind, Heading, Kind, OutputSchema, Text};
use crate::pipeline::output::destination::Destination;
use crate::pipeline::plan::carry::rename_clashes;
use crate::pipeline::relay::pool;
use crate::pipeline::step::Tally;

/// Columns of numbers and words that together take up to this many bits need no hashing.
const MAX_CODE_BITS: u32 = 14;
const NO_GROUP: u32 = u32::MAX;
/// Fewer groups than this are sorted without starting threads.
const MANY_GROUPS: usize = 50_000;
const KINDS: [FieldKind; 3] = [FieldKind::Text, FieldKind::Json, FieldKind::Null];
/// In a group's key each label ends with this plus its kind. UTF-8 holds no such byte.
const LABEL_END: u8 = 0xf8;

#[derive(Debug, Default)]
pub(crate) struct Groups<F> {
    keys: TextSet,
    figures: Vec<F>,
    /// The group of each code, and the bits that each column has in a code.
    by_code: Vec<u32>,
    code_bits: Vec<u32>,
}

impl<F: Tally> Tally for Groups<F> {
    fn merge(&mut self, part: Self) {
        if self.figures.is_empty() {
            *self = part;
            return;
        }
        let groups = self.keys.insert_all(part.keys.texts());
        self.figures.resize_with(self.keys.len(), F::default);
        for (group, figures) in groups.into_iter().zip(part.figures) {
            self.figures[group].merge(figures);
        }
    }
}

impl<F: Tally> Groups<F> {
    /// Calls `add` with each of the rows and its group's figures.
    #[inline]
    pub(super) fn add(
        &mut self,
        by: &[ColumnValues],
        rows: impl Iterator<Item = usize>,
        mut add: impl FnMut(usize, &mut F),
    ) {
        let (codes, mut key) = (self.codes_of(by), Buffer::default());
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
        by: &[ColumnValues],
        row: usize,
        code: Option<usize>,
        key: &mut Buffer,
    ) -> usize {
        key.clear();
        for values in by {
            let kind = values.print(row, key);
            key.push(LABEL_END + kind as u8);
        }
        let group = self.keys.insert(key);
        self.figures.resize_with(self.keys.len(), F::default);
        if let Some(code) = code {
            self.by_code[code] = group as u32;
        }
        group
    }

    /// Packs each row's labels into one small number, if they fit. Without columns the list is empty.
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

    /// Puts the groups in order. In each of the `columns`, numbers come first, by size.
    pub(super) fn sort(mut self, columns: usize, threads: usize) -> Result<SortedGroups<F>> {
        if columns == 0 {
            // There is a total even without rows.
            self.look_up(&[], 0, None, &mut Buffer::default());
        }
        let Self { mut keys, mut figures, .. } = self;
        keys.freeze();
        let rank = |group: usize| (first_rank(keys.get(group)), group as u32);
        let compare = |(rank, group): &([u64; 4], u32), (other_rank, other): &([u64; 4], u32)| {
            rank.cmp(other_rank).then_with(|| {
                let (key, other) = (keys.get(*group as usize), keys.get(*other as usize));
                compare_keys(key, other).then_with(|| key.cmp(other))
            })
        };
        let mut ranked = Vec::new();
        if keys.len() < MANY_GROUPS {
            ranked.extend((0..keys.len()).map(rank));
            ranked.sort_unstable_by(compare);
        } else {
            pool(threads)?.install(|| {
                (0..keys.len()).into_par_iter().map(rank).collect_into_vec(&mut ranked);
                ranked.par_sort_unstable_by(compare);
            });
        }
        // The text 1 of a CSV shard and the number 1 of a JSON shard are one group.
        ranked.dedup_by(|(later_rank, later), (rank, earlier)| {
            let (later, earlier) = (*later as usize, *earlier as usize);
            let is_same =
                later_rank == rank && compare_keys(keys.get(later), keys.get(earlier)).is_eq();
            if is_same {
                let more = std::mem::take(&mut figures[later]);
                figures[earlier].merge(more);
            }
            is_same
        });
        Ok(SortedGroups { keys, figures, order: ranked.iter().map(|&(_, group)| group).collect() })
    }
}

fn labels_of(mut key: &[u8]) -> impl Iterator<Item = (&[u8], FieldKind)> {
    std::iter::from_fn(move || {
        let end = memchr::memchr3(LABEL_END, LABEL_END + 1, LABEL_END + 2, key)?;
        let label = (&key[..end], KINDS[usize::from(key[end] - LABEL_END)]);
        key = &key[end + 1..];
        Some(label)
    })
}

/// A finite number as an integer of the same order.
fn number_rank(text: &[u8]) -> Option<u64> {
    let has_digit = text.iter().take(3).any(u8::is_ascii_digit);
    let number: f64 = str::from_utf8(Some(text).filter(|_| has_digit)?).ok()?.parse().ok()?;
    let bits = number.to_bits();
    number.is_finite().then_some(if number.is_sign_negative() { !bits } else { bits | 1 << 63 })
}

/// Orders most keys without a look at their text: by the first label's number, or its first bytes.
fn first_rank(key: &[u8]) -> [u64; 4] {
    let text = labels_of(key).next().map_or(&[][..], |(text, _)| text);
    if let Some(number) = number_rank(text) {
        return [0, number, 0, 0];
    }
    let start: [[u8; 8]; 4] = bytemuck::cast(window_of::<32>(text));
    let [first, second, third, fourth] = start.map(u64::from_be_bytes);
    // Only a number has 0 first, and no text begins with eight bytes of 0xff.
    [first + 1, second, third, fourth]
}

fn compare_keys(key: &[u8], other: &[u8]) -> Ordering {
    fn rank((text, kind): (&[u8], FieldKind)) -> (u64, &[u8], bool) {
        (number_rank(text).unwrap_or(u64::MAX), text, kind == FieldKind::Null)
    }
    labels_of(key).map(rank).cmp(labels_of(other).map(rank))
}

pub(crate) struct SortedGroups<F> {
    keys: TextSet,
    figures: Vec<F>,
    order: Vec<u32>,
}

impl<F: Tally> SortedGroups<F> {
    pub(super) fn len(&self) -> usize {
        self.order.len()
    }

    pub(super) fn figures(&self, place: usize) -> &F {
        &self.figures[self.order[place] as usize]
    }

    pub(super) fn labels(&self, place: usize) -> impl Iterator<Item = (&[u8], FieldKind)> {
        labels_of(self.keys.get(self.order[place] as usize))
    }

    /// The labels of some groups, as so many columns.
    pub(super) fn label_columns(
        &self,
        places: Range<usize>,
        columns: usize,
    ) -> Vec<ColumnValues<'static>> {
        // The keys lie all over memory. In a short loop, their cache misses overlap.
        let keys: Vec<_> =
            self.order[places].iter().map(|&group| self.keys.get(group as usize)).collect();
        let keys = Text::of(keys.into_iter().map(|key| (key, FieldKind::Text)));
        let column = |column: usize| {
            // The one total has no label of its own.
            let label =
                |row| labels_of(keys.field(row)).nth(column).unwrap_or((b"all", FieldKind::Text));
            ColumnValues::Text(Text::of((0..keys.spans.len()).map(label)))
        };
        (0..columns).map(column).collect()
    }

    /// The bytes of the longest group's labels.
    pub(super) fn longest_key(&self) -> usize {
        self.keys.texts().map(<[u8]>::len).max().unwrap_or(0)
    }

    /// Keeps only the `count` largest groups, largest first. Groups of one size stay in order.
    pub(super) fn keep_largest(&mut self, count: usize, size: impl Fn(&F) -> u64) {
        self.order
            .sort_by_cached_key(|&group| std::cmp::Reverse(size(&self.figures[group as usize])));
        self.order.truncate(count);
    }

    pub(super) fn take_figures(&mut self, place: usize) -> F {
        std::mem::take(&mut self.figures[self.order[place] as usize])
    }
}

/// A table with the labels of each group, and then its figures.
pub(super) struct GroupTable {
    pub(super) by: Vec<Heading>,
    pub(super) figures: Vec<Heading>,
}

impl GroupTable {
    pub(super) fn schema(self, output: &Destination, notices: &mut Vec<String>) -> OutputSchema {
        let mut fields: Vec<_> = self.by.into_iter().map(held_as_text).collect();
        rename_clashes(&mut fields, &self.figures, output.is_typed, notices);
        fields.extend(self.figures);
        OutputSchema { fields, ..OutputSchema::default() }
    }
}

/// A group keeps its type only if its text is sure to give that type back.
fn held_as_text(field: Heading) -> Heading {
    #[cfg(feature = "arrow")]
    let field = {
        use arrow_schema::DataType::{Boolean, Date32, Timestamp};
        let of_kind =
            || arrow_schema::Field::new("", crate::batch::in_arrow(field.kind), true).into();
        let typed = field.typed.clone().unwrap_or_else(of_kind);
        let is_safe = typed.data_type().is_numeric()
            || matches!(typed.data_type(), Boolean | Date32 | Timestamp(_, None));
        Heading { typed: is_safe.then_some(typed), ..field }
    };
    Heading { kind: Kind::Carried, ..field }
}
