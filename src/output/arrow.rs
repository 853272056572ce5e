//! Arrow batches: the typed output that Parquet, Python and Spark share.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, ListArray, RecordBatch,
    StringArray, UInt32Array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, SchemaRef};

use super::encoder::write_row_by_row;
use super::text::write_pair_flips;
use super::{Carried, Plan, RowSink};
use crate::buffer::Buffer;
use crate::columns::quick::Values;
use crate::columns::{Kind, Sink};
use crate::error::{Error, Result};
use crate::game::{Cells, Outcome, Step, Variant, mask};
use crate::record::{Batch, CellKind, Row};

pub(super) fn unwritable(error: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot build the typed output: {error}"))
        .help("leave the column out with --keep, or write CSV")
}

/// Integers are signed, as Spark has no others.
pub(super) fn field(name: &str, kind: Kind) -> Field {
    let list_of = |item| DataType::List(Arc::new(Field::new_list_field(item, true)));
    let data_type = match kind {
        Kind::Int => DataType::Int64,
        Kind::Float => DataType::Float64,
        Kind::Bool => DataType::Boolean,
        Kind::Word | Kind::Board => DataType::Utf8,
        Kind::Ints => list_of(DataType::Int64),
        Kind::Boards => list_of(DataType::Utf8),
    };
    Field::new(name, data_type, true)
}

/// The game and the version stand in the metadata.
pub(super) fn schema(plan: &Plan, variant: &Variant) -> SchemaRef {
    let carried = plan.carried.iter().map(|carried| match &carried.field {
        Some(field) => field.as_ref().clone().with_name(&carried.name).with_nullable(true),
        None => Field::new(&carried.name, DataType::Utf8, true),
    });
    let results = plan.results.iter().map(|&(name, kind)| field(name, kind));
    let metadata = [
        ("flipgame.version", env!("CARGO_PKG_VERSION").to_string()),
        ("flipgame.rules", variant.rules.to_string()),
        ("flipgame.circular", variant.circular.to_string()),
        ("flipgame.misere", variant.misere.to_string()),
    ];
    let metadata: std::collections::HashMap<_, _> =
        metadata.into_iter().map(|(key, value)| (key.to_string(), value)).collect();
    Arc::new(Schema::new_with_metadata(carried.chain(results).collect::<Vec<_>>(), metadata))
}

/// The values of one column. Each type uses the parts that it needs.
#[derive(Debug, Default)]
struct Builder {
    /// Integers, booleans, and the bits of floats.
    numbers: Vec<i64>,
    bytes: Buffer,
    string_ends: Vec<i32>,
    list_ends: Vec<i32>,
    null_rows: Vec<usize>,
}

impl Builder {
    /// An empty builder with room for a little more than `last` held, so that it seldom moves.
    fn like(last: &Self) -> Self {
        let ample = |len: usize| len + len / 8;
        let offsets = |last: &Vec<i32>| {
            let mut offsets = Vec::with_capacity(ample(last.len()));
            offsets.push(0);
            offsets
        };
        Self {
            numbers: Vec::with_capacity(ample(last.numbers.len())),
            bytes: Buffer::with_capacity(ample(last.bytes.len()).min(2 * MAX_BATCH_BYTES)),
            string_ends: offsets(&last.string_ends),
            list_ends: offsets(&last.list_ends),
            null_rows: Vec::new(),
        }
    }

    #[inline(always)]
    fn end_string(&mut self) {
        self.string_ends.push(self.bytes.len() as i32);
    }

    fn finish(&mut self, data_type: &DataType, rows: usize) -> Result<ArrayRef, ArrowError> {
        let next = Self::like(self);
        let Self { numbers, bytes, string_ends, list_ends, null_rows } =
            std::mem::replace(self, next);
        if i32::try_from(bytes.len()).is_err() {
            return Err(ArrowError::OffsetOverflowError(bytes.len()));
        }
        let nulls = (!null_rows.is_empty()).then(|| {
            let mut is_valid = vec![true; rows];
            null_rows.iter().for_each(|&row| is_valid[row] = false);
            NullBuffer::from(is_valid)
        });
        let values = |data_type: &DataType, nulls| -> Result<ArrayRef, ArrowError> {
            Ok(match data_type {
                DataType::Int64 => Arc::new(Int64Array::try_new(numbers.into(), nulls)?),
                DataType::Float64 => Arc::new(Float64Array::try_new(
                    numbers.iter().map(|&bits| f64::from_bits(bits as u64)).collect(),
                    nulls,
                )?),
                DataType::Boolean => Arc::new(BooleanArray::new(
                    numbers.iter().map(|&flag| flag != 0).collect(),
                    nulls,
                )),
                _ => Arc::new(StringArray::try_new(
                    OffsetBuffer::new(string_ends.into()),
                    bytes.into_vec().into(),
                    nulls,
                )?),
            })
        };
        let DataType::List(item) = data_type else { return values(data_type, nulls) };
        Ok(Arc::new(ListArray::try_new(
            item.clone(),
            OffsetBuffer::new(list_ends.into()),
            values(item.data_type(), None)?,
            nulls,
        )?))
    }
}

/// Offsets are 32 bits wide, and this keeps a batch far below that.
pub(super) const MAX_BATCH_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(crate) struct Columns {
    schema: SchemaRef,
    carried: Vec<Carried>,
    /// One for each column of the output. Those of carried columns serve only for text.
    builders: Vec<Builder>,
    next: usize,
    rows: usize,
    size: usize,
    /// The typed input that the carried columns are taken from, and its rows to take.
    source: Option<RecordBatch>,
    source_rows: Vec<u32>,
    /// The output rows whose board differs from the source's.
    cleaned: Vec<(usize, String)>,
}

impl Columns {
    pub(super) fn new(plan: &Plan, schema: SchemaRef) -> Self {
        let builders = schema.fields().iter().map(|_| Builder::like(&Builder::default())).collect();
        let (carried, source_rows, cleaned) = (plan.carried.clone(), Vec::new(), Vec::new());
        Self {
            schema,
            carried,
            builders,
            next: 0,
            rows: 0,
            size: 0,
            source: None,
            source_rows,
            cleaned,
        }
    }

    pub(super) fn take_from(&mut self, source: Option<&RecordBatch>) {
        self.source = source.filter(|_| self.carried.iter().all(Carried::is_typed)).cloned();
    }

    #[inline(always)]
    fn builder(&mut self) -> &mut Builder {
        self.next += 1;
        &mut self.builders[self.next - 1]
    }

    /// The rows so far, if any.
    pub(super) fn finish(&mut self) -> Result<Option<RecordBatch>> {
        let rows = std::mem::take(&mut self.rows);
        if rows == 0 {
            return Ok(None);
        }
        let schema = self.schema.clone();
        let columns = schema
            .fields()
            .iter()
            .enumerate()
            .map(|(index, field)| self.finish_column(index, field, rows));
        let batch = columns
            .collect::<Result<_, _>>()
            .and_then(|columns| RecordBatch::try_new(self.schema.clone(), columns));
        self.size = 0;
        self.source_rows.clear();
        self.cleaned.clear();
        batch.map(Some).map_err(unwritable)
    }

    fn finish_column(
        &mut self,
        index: usize,
        field: &FieldRef,
        rows: usize,
    ) -> Result<ArrayRef, ArrowError> {
        let Some(carried) = self.carried.get(index) else {
            return self.builders[index].finish(field.data_type(), rows);
        };
        let cast = |column: &ArrayRef, to| {
            arrow_cast::cast_with_options(
                column,
                to,
                &arrow_cast::CastOptions { safe: false, ..Default::default() },
            )
        };
        let Some(source) = &self.source else {
            return cast(&self.builders[index].finish(&DataType::Utf8, rows)?, field.data_type());
        };
        let (column, taken) = (source.column(carried.column), &self.source_rows);
        let column = match taken.windows(2).fold(true, |all, pair| all & (pair[1] == pair[0] + 1)) {
            true => column.slice(taken[0] as usize, rows),
            false => arrow_select::take::take(column, &UInt32Array::from(taken.clone()), None)?,
        };
        if !carried.is_board || self.cleaned.is_empty() {
            return Ok(column);
        }
        let column = cast(&column, &DataType::LargeUtf8)?;
        let mut boards: Vec<_> = column.as_string::<i64>().iter().collect();
        self.cleaned.iter().for_each(|(row, board)| boards[*row] = Some(board));
        cast(&(Arc::new(LargeStringArray::from(boards)) as ArrayRef), field.data_type())
    }

    fn carry_text(&mut self, row: &Row) {
        for (carried, builder) in self.carried.iter().zip(&mut self.builders) {
            if carried.is_board {
                builder.bytes.append(row.board.bytes());
            } else if row.spans[carried.column].kind == CellKind::Null {
                builder.null_rows.push(self.rows);
            } else {
                builder.bytes.append(row.cell(carried.column));
            }
            builder.end_string();
        }
    }
}

impl Builder {
    /// Adds a whole column of a batch, and returns the bytes that this took beyond one word a row.
    #[inline(always)]
    fn extend(&mut self, batch: &Batch, column: Values) -> usize {
        let (rows, before) = (batch.len(), self.bytes.len() + 8 * self.numbers.len());
        match column {
            Values::Small(numbers) => {
                self.numbers.extend(numbers[..rows].iter().map(|&number| i64::from(number)));
                return 0;
            }
            Values::Outcomes(values) => {
                for &value in &values[..rows] {
                    self.bytes.append_outcome(Outcome::from_win(value != 0), 0);
                    self.bytes.truncate(self.bytes.len() - 1);
                    self.end_string();
                }
            }
            Values::Starts(starts) => {
                for &starts in &starts[..rows] {
                    self.numbers.extend(mask::bits(starts).map(|start| start as i64));
                    self.list_ends.push(self.numbers.len() as i32);
                }
            }
            Values::Flips(starts) => self.extend_flips(batch, &starts[..rows]),
            _ => unreachable!("these go row by row"),
        }
        self.bytes.len() + 8 * self.numbers.len() - before
    }

    #[inline(always)]
    fn extend_flips(&mut self, batch: &Batch, starts: &[u64]) {
        /// The ends of a row's boards are written this many at a time, to spare a guess at their number.
        const AT_ONCE: usize = 16;
        let boards: usize = starts.iter().map(|starts| starts.count_ones() as usize).sum();
        let (before, mut strings, mut at) = (self.bytes.len(), self.string_ends.len(), 0);
        self.string_ends.resize(strings + boards + AT_ONCE, 0);
        let room = self.bytes.room((boards + 2) * mask::MAX_CELLS);
        for (row, &starts) in starts.iter().enumerate() {
            let (board, count) = (batch.board(row), starts.count_ones() as usize);
            let ends = self.string_ends[strings..].as_chunks_mut::<AT_ONCE>().0;
            for (chunk, ends) in ends.iter_mut().enumerate().take(count.max(1).div_ceil(AT_ONCE)) {
                let first = (before + at + (chunk * AT_ONCE + 1) * board.len) as i32;
                *ends = std::array::from_fn(|index| {
                    first.wrapping_add(index as i32 * board.len as i32)
                });
            }
            at = write_pair_flips(
                room,
                at as u32,
                board.padded,
                board.len as u8,
                board.symbols.minus,
                starts,
                0,
            ) as usize;
            strings += count;
            self.list_ends.push(strings as i32 - 1);
        }
        self.string_ends.truncate(strings);
        self.bytes.advance(at);
    }
}

impl RowSink for Columns {
    #[inline(always)]
    fn write_batch<'a>(
        &mut self,
        batch: &Batch,
        columns: impl Iterator<Item = Values<'a>> + Clone,
    ) {
        if columns.clone().any(|column| {
            matches!(column, Values::Widths(_) | Values::Lists(..) | Values::Keyed(..))
        }) {
            return write_row_by_row(self, batch, columns);
        }
        let (first, rows) = (batch.first_index as u32, batch.len());
        if self.source.is_some() {
            self.source_rows.extend(first..first + rows as u32);
        } else {
            (0..rows).for_each(|row| self.carry(&batch.row(row)));
        }
        self.size += 8 * rows * self.builders.len();
        self.rows += rows;
        for (builder, column) in self.builders[self.carried.len()..].iter_mut().zip(columns) {
            self.size += builder.extend(batch, column);
        }
    }

    #[inline(always)]
    fn carry(&mut self, row: &Row) {
        self.next = self.carried.len();
        self.size += row.size;
        if self.source.is_none() {
            return self.carry_text(row);
        }
        let (index, is_cleaned) = row.origin;
        self.source_rows.push(index as u32);
        if is_cleaned {
            self.cleaned.push((self.rows, String::from_utf8_lossy(row.board.bytes()).into()));
        }
    }

    #[inline(always)]
    fn end_row(&mut self) {
        (self.next, self.rows) = (0, self.rows + 1);
        self.size += 8 * self.builders.len();
    }

    #[inline(always)]
    fn size(&self) -> usize {
        self.size
    }
}

impl Sink for Columns {
    fn null(&mut self) {
        let (row, is_text) =
            (self.rows, *self.schema.field(self.next).data_type() == DataType::Utf8);
        let builder = self.builder();
        builder.null_rows.push(row);
        if is_text { builder.end_string() } else { builder.numbers.push(0) }
    }

    #[inline(always)]
    fn int(&mut self, value: u64) {
        self.builder().numbers.push(value as i64);
    }

    fn float(&mut self, value: f64) {
        self.int(value.to_bits());
    }

    fn boolean(&mut self, value: bool) {
        self.int(value.into());
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8]) {
        self.size += word.len();
        let builder = self.builder();
        builder.bytes.append(word);
        builder.end_string();
    }

    fn board(&mut self, cells: Cells, step: Option<Step>) {
        self.size += cells.len;
        let builder = self.builder();
        builder.bytes.append_board(cells, step);
        builder.end_string();
    }

    fn ints(&mut self, values: impl Iterator<Item = u64>) {
        let builder = self.builder();
        let before = builder.numbers.len();
        builder.numbers.extend(values.map(|value| value as i64));
        builder.list_ends.push(builder.numbers.len() as i32);
        self.size += 8 * (builder.numbers.len() - before);
    }

    fn boards(&mut self, cells: Cells, steps: impl Iterator<Item = Step>) {
        let builder = self.builder();
        let before = builder.bytes.len();
        for step in steps {
            builder.bytes.append_board(cells, Some(step));
            builder.end_string();
        }
        builder.list_ends.push(builder.string_ends.len() as i32 - 1);
        self.size += builder.bytes.len() - before;
    }
}
