//! Figures for each group of rows, where a group is the text of some columns.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::{Buffer, Result};
use crate::batch::{BATCH_ROWS, ColumnValues, FieldKind, Heading, Kind, OutputSchema, Text};
use crate::pipeline::job::Job;
use crate::pipeline::output::destination::Destination;
use crate::pipeline::plan::carry::rename_clashes;
use crate::pipeline::step::Tally;

/// A group that is one number below this needs no hashing.
const SMALL_NUMBERS: u64 = 1024;
const KINDS: [FieldKind; 3] = [FieldKind::Text, FieldKind::Json, FieldKind::Null];
/// In a group's key each label ends with this plus its kind. UTF-8 holds no such byte.
const LABEL_END: u8 = 0xf8;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Label {
    pub(super) text: String,
    pub(super) kind: FieldKind,
}

#[derive(Debug)]
pub(super) struct Group<F> {
    pub(super) labels: Vec<Label>,
    pub(super) figures: F,
}

impl<F> Group<F> {
    pub(super) fn figures(&self) -> &F {
        &self.figures
    }
}

#[derive(Debug, Default)]
pub(super) struct Groups<F> {
    by_labels: FxHashMap<Vec<u8>, F>,
    by_number: Vec<Option<F>>,
}

impl<F: Tally> Tally for Groups<F> {
    fn merge(&mut self, part: Self) {
        for (key, figures) in part.by_labels {
            self.by_labels.entry(key).or_default().merge(figures);
        }
        self.by_number.resize_with(self.by_number.len().max(part.by_number.len()), || None);
        for (figures, more) in self.by_number.iter_mut().zip(part.by_number) {
            more.into_iter().for_each(|more| figures.get_or_insert_default().merge(more));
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
        if let [ColumnValues::Ints(numbers)] = by
            && let Some(&most @ ..SMALL_NUMBERS) = numbers.iter().max()
        {
            self.by_number.resize_with(self.by_number.len().max(most as usize + 1), || None);
            return rows.for_each(|row| {
                add(row, self.by_number[numbers[row] as usize].get_or_insert_default())
            });
        }
        if by.is_empty() {
            let figures = self.by_labels.entry(Vec::new()).or_default();
            return rows.for_each(|row| add(row, figures));
        }
        let mut key = Buffer::default();
        for row in rows {
            key.clear();
            for values in by {
                let kind = values.print(row, &mut key);
                key.push(LABEL_END + kind as u8);
            }
            match self.by_labels.get_mut(&key[..]) {
                Some(figures) => add(row, figures),
                None => add(row, self.by_labels.entry(key.to_vec()).or_default()),
            }
        }
    }

    /// The groups in order. In each column, numbers come first, by size.
    pub(super) fn sorted(mut self, columns: usize) -> Vec<Group<F>> {
        for (number, figures) in self.by_number.into_iter().enumerate() {
            let key =
                [number.to_string().as_bytes(), &[LABEL_END + FieldKind::Json as u8]].concat();
            figures
                .into_iter()
                .for_each(|figures| self.by_labels.entry(key.clone()).or_default().merge(figures));
        }
        if columns == 0 {
            self.by_labels.entry(Vec::new()).or_default();
        }
        let label = |bytes: &[u8]| Label {
            text: String::from_utf8_lossy(&bytes[..bytes.len() - 1]).into(),
            kind: KINDS[usize::from(bytes[bytes.len() - 1] - LABEL_END) % KINDS.len()],
        };
        let group = |(key, figures): (Vec<u8>, F)| Group {
            labels: key.split_inclusive(|&byte| byte >= LABEL_END).map(label).collect(),
            figures,
        };
        let mut groups: Vec<_> = self.by_labels.into_iter().map(group).collect();
        let ranks = |group: &Group<F>| group.labels.iter().map(Label::rank).collect::<Vec<_>>();
        groups.sort_by_cached_key(|group| {
            (ranks(group), group.labels.iter().map(|label| label.kind as u8).collect::<Vec<_>>())
        });
        // The text 1 of a CSV shard and the number 1 of a JSON shard are one group.
        groups.dedup_by(|later, earlier| {
            let is_same = later
                .labels
                .iter()
                .zip(&earlier.labels)
                .all(|(a, b)| a.text == b.text && a.is_null() == b.is_null());
            if is_same {
                earlier.figures.merge(std::mem::take(&mut later.figures));
            }
            is_same
        });
        groups
    }
}

impl Label {
    fn is_null(&self) -> bool {
        self.kind == FieldKind::Null
    }

    fn rank(&self) -> (i64, String, bool) {
        let number = self.text.parse::<f64>().ok().filter(|number| number.is_finite());
        // This maps the order of floats to that of integers.
        let bits = number.unwrap_or(f64::INFINITY).to_bits() as i64;
        (bits ^ (bits >> 63 & i64::MAX), self.text.clone(), self.is_null())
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

/// `figures` gives the columns of figures for a range of the groups.
pub(super) fn write_groups<F>(
    job: &Job,
    output: &mut Destination,
    schema: OutputSchema,
    groups: &[Group<F>],
    figures: impl Fn(Range<usize>) -> Vec<ColumnValues<'static>>,
) -> Result<()> {
    let encoding = output.start(&job.described(schema))?;
    let mut first = 0;
    while first < groups.len() {
        // Text is addressed with 32 bits, so a slice is bounded by its bytes too.
        let mut bytes = 0;
        let fits = |group: &&Group<F>| {
            let has_room = bytes < 64 << 20;
            bytes += group.labels.iter().map(|label| label.text.len()).sum::<usize>();
            has_room
        };
        let range =
            first..first + groups[first..].iter().take(256 * BATCH_ROWS).take_while(fits).count();
        let labels = |column: usize| {
            let labels = groups[range.clone()].iter().map(|group| &group.labels[column]);
            ColumnValues::Text(Text::of(labels.map(|label| (&label.text, label.kind))))
        };
        let columns: Vec<_> =
            (0..groups[first].labels.len()).map(labels).chain(figures(range.clone())).collect();
        output.write_rows(&encoding, &columns)?;
        first = range.end;
    }
    Ok(())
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
