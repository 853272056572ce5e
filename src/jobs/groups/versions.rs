//! Refuses labels such as `3.1` and `3.10`, which may be one number or two versions.

use rustc_hash::FxHashMap;

use super::labels::{Label, labels_of};
use super::task_pool::TaskPool;
use crate::base::text_set::TextList;
use crate::base::{Error, Result, literal, quoted};
use crate::formats::field_value::FieldValue;
use crate::pipeline::plan::compared::ComparedColumn;
use crate::pipeline::plan::value_type::ValueType;

/// `keys` are those of all groups. Of several such pairs, the message names the least.
pub(super) fn check_versions(
    keys: Vec<&TextList>,
    by: &[ComparedColumn],
    pool: &TaskPool,
) -> Result<()> {
    for (index, column) in by.iter().enumerate() {
        if column.value_type != ValueType::Untyped {
            continue;
        }
        let find_zeros = |keys| {
            let labels =
                labels_with_point(keys, index).filter(|label| label.shown().ends_with(b"0"));
            let numbers = labels.filter_map(|label| Number::of(label, column));
            numbers.filter(|number| number.zeros > 0).collect::<Vec<_>>()
        };
        let mut with_zeros = FxHashMap::default();
        for number in pool.map(keys.clone(), find_zeros).into_iter().flatten() {
            let spelling = (number.text, number.zeros);
            let least = with_zeros.entry(number.identity).or_insert(spelling);
            *least = spelling.min(*least);
        }
        if with_zeros.is_empty() {
            continue;
        }
        let find_pair = |keys| {
            let pair_with = |label| {
                let number = Number::of(label, column)?;
                let &(other, other_zeros) = with_zeros.get(&number.identity)?;
                (number.zeros != other_zeros).then_some((number.text, other))
            };
            labels_at(keys, index).filter_map(pair_with).min()
        };
        if let Some((one, other)) = pool.map(keys.clone(), find_pair).into_iter().flatten().min() {
            return Err(one_number_or_two_versions(one, other, &column.named.field.name));
        }
    }
    Ok(())
}

fn labels_at(keys: &TextList, index: usize) -> impl Iterator<Item = Label<'_>> {
    keys.iter().filter_map(move |key| labels_of(key).nth(index))
}

fn labels_with_point(keys: &TextList, index: usize) -> impl Iterator<Item = Label<'_>> {
    // Most tables have no point at all, which one scan shows.
    let has_point = memchr::memchr(b'.', keys.bytes()).is_some();
    let labels = has_point.then(|| labels_at(keys, index));
    labels.into_iter().flatten().filter(|label| label.text.contains(&b'.'))
}

struct Number<'a> {
    text: &'a [u8],
    /// Bytes that only equal numbers share.
    identity: Vec<u8>,
    /// The zeros at its end that could tell a version.
    zeros: usize,
}

impl<'a> Number<'a> {
    fn of(label: Label<'a>, column: &ComparedColumn) -> Option<Self> {
        let FieldValue::Number { number, version_zeros } = label.value(column) else { return None };
        let identity = FieldValue::number(number).identity();
        Some(Self { text: label.shown(), identity, zeros: version_zeros })
    }
}

fn one_number_or_two_versions(one: &[u8], other: &[u8], column: &str) -> Error {
    let (one, other, name) = (quoted(one), quoted(other), literal(column));
    Error::data(format!("{one} and {other} could be one number or two versions"))
        .in_column(column)
        .help(format!("pass `types={name}=float` for one group, or `types={name}=text` for two"))
}
