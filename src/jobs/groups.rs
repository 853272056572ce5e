//! Figures for each group of rows, where a group is the text of some columns.

use rustc_hash::FxHashMap;

use super::carry::rename_clashes;
use super::drive::Tally;
use super::job::Job;
use crate::base::{Buffer, Result};
use crate::batch::{BATCH_ROWS, CellKind, Field, Kind, Table, Text, Values};
use crate::output::Destination;

/// Numbers below this that are a row's whole group need no hashing.
const SMALL_NUMBERS: u64 = 1024;
const KINDS: [CellKind; 3] = [CellKind::Text, CellKind::Json, CellKind::Null];

pub(super) type Cell = (String, CellKind);

#[derive(Debug, Default)]
pub(super) struct Groups<S> {
    /// Each cell is its text, and then 0xf8 plus its kind, which is no byte of UTF-8.
    by_cells: FxHashMap<Vec<u8>, S>,
    by_number: Vec<Option<S>>,
}

impl<S: Tally> Tally for Groups<S> {
    fn absorb(&mut self, part: Self) {
        part.by_cells
            .into_iter()
            .for_each(|(key, figures)| self.by_cells.entry(key).or_default().absorb(figures));
        self.by_number.resize_with(self.by_number.len().max(part.by_number.len()), || None);
        for (figures, more) in self.by_number.iter_mut().zip(part.by_number) {
            more.into_iter().for_each(|more| figures.get_or_insert_default().absorb(more));
        }
    }
}

impl<S: Tally> Groups<S> {
    /// Shows `add` each of the rows with its group's figures.
    #[inline]
    pub(super) fn add(
        &mut self,
        by: &[Values],
        rows: impl Iterator<Item = usize>,
        mut add: impl FnMut(usize, &mut S),
    ) {
        let small = match by {
            [Values::Ints(numbers)] => numbers
                .iter()
                .max()
                .filter(|&&most| most < SMALL_NUMBERS)
                .map(|&most| (numbers, most)),
            _ => None,
        };
        if let Some((numbers, most)) = small {
            self.by_number.resize_with(self.by_number.len().max(most as usize + 1), || None);
            return rows.for_each(|row| {
                add(row, self.by_number[numbers[row] as usize].get_or_insert_default())
            });
        }
        if by.is_empty() {
            let figures = self.by_cells.entry(Vec::new()).or_default();
            return rows.for_each(|row| add(row, figures));
        }
        let mut key = Buffer::default();
        for row in rows {
            key.clear();
            for values in by {
                let kind = values.print(row, &mut key);
                key.push(0xf8 + kind as u8);
            }
            match self.by_cells.get_mut(&key[..]) {
                Some(figures) => add(row, figures),
                None => add(row, self.by_cells.entry(key.to_vec()).or_default()),
            }
        }
    }

    /// Column by column, groups that are numbers come first, by size.
    pub(super) fn sorted(mut self, columns: usize) -> Vec<(Vec<Cell>, S)> {
        for (number, figures) in self
            .by_number
            .into_iter()
            .enumerate()
            .filter_map(|(number, figures)| Some((number, figures?)))
        {
            let key = [number.to_string().as_bytes(), &[0xf8 + CellKind::Json as u8]].concat();
            self.by_cells.entry(key).or_default().absorb(figures);
        }
        if columns == 0 {
            self.by_cells.entry(Vec::new()).or_default();
        }
        let cell = |bytes: &[u8]| {
            (
                String::from_utf8_lossy(&bytes[..bytes.len() - 1]).into(),
                KINDS[usize::from(bytes[bytes.len() - 1] & 3) % 3],
            )
        };
        let groups = self.by_cells.into_iter().map(|(key, figures)| {
            (key.split_inclusive(|&byte| byte >= 0xf8).map(cell).collect(), figures)
        });
        let mut groups: Vec<(Vec<Cell>, S)> = groups.collect();
        let rank = |(text, kind): &Cell| {
            let bits = text
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
                .unwrap_or(f64::INFINITY)
                .to_bits() as i64;
            // The order of floats, as that of integers.
            (bits ^ (bits >> 63 & i64::MAX), text.clone(), *kind as u8)
        };
        groups.sort_by_cached_key(|group| group.0.iter().map(rank).collect::<Vec<_>>());
        groups
    }
}

/// Writes the groups' cells, and then what `figures` gives for some groups.
pub(super) fn write_table<S>(
    (job, output): (&Job, &mut Destination),
    (by, results): (Vec<Field>, &[(&str, Kind)]),
    groups: &[(Vec<Cell>, S)],
    figures: impl Fn(&[(Vec<Cell>, S)]) -> Vec<Values<'static>>,
    notices: &mut Vec<String>,
) -> Result<()> {
    let (mut fields, results): (Vec<_>, _) =
        (by.into_iter().map(held_as_text).collect(), Table::of(results).fields);
    rename_clashes(&mut fields, &results, output.is_typed(), notices);
    let columns = fields.len();
    let encoders = output.start(
        &job.described(Table { fields: [fields, results].concat(), metadata: Vec::new() }),
    )?;
    groups.chunks(256 * BATCH_ROWS).try_for_each(|groups| {
        let cells = |column: usize| {
            Values::Text(Text::of(
                groups.iter().map(|group| (&group.0[column].0, group.0[column].1)),
            ))
        };
        output.write_rows(
            &encoders,
            &(0..columns).map(cells).chain(figures(groups)).collect::<Vec<_>>(),
        )
    })
}

/// A group keeps its type only if its text is sure to give that back.
fn held_as_text(field: Field) -> Field {
    #[cfg(feature = "arrow")]
    let field = {
        use arrow_schema::DataType::{Boolean, Date32, Timestamp};
        let typed = field.typed.clone().unwrap_or_else(|| {
            arrow_schema::Field::new("", crate::batch::in_arrow(field.kind), true).into()
        });
        let is_safe = typed.data_type().is_numeric()
            || matches!(typed.data_type(), Boolean | Date32 | Timestamp(_, None));
        Field { typed: is_safe.then_some(typed), ..field }
    };
    Field { kind: Kind::Carried, ..field }
}
