//! Arrow batches: the typed output that Parquet, Python and Spark share.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, RecordBatch, StringArray,
    UInt64Array, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};

use crate::base::{Buffer, Error, Result, literal, simd};
use crate::batch::next_boards::frame;
use crate::batch::{
    ColumnValues, FieldKind, Item, Kind, Lists, NULL, NextBoards, OutputSchema, Text, cast,
    in_arrow,
};
use crate::formats::writing::{RowEncoder, Sink, SinkTarget, TableWriter};

pub(crate) fn unwritable(error: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot build the typed output: {}", literal(error)))
        .help("leave the column out with `keep`, or write CSV")
}

pub(crate) fn arrow_schema_of(table: &OutputSchema) -> SchemaRef {
    let fields = table.fields.iter().map(|field| match &field.typed {
        Some(typed) => typed.as_ref().clone().with_name(&*field.name).with_nullable(true),
        None => Field::new(&*field.name, in_arrow(field.kind), true),
    });
    let metadata: std::collections::HashMap<_, _> = table.metadata.iter().cloned().collect();
    Arc::new(Schema::new_with_metadata(fields.collect::<Vec<_>>(), metadata))
}

/// Offsets are 32 bits wide, and this keeps a record batch far below that.
const RECORD_BATCH_BYTES: usize = 8 << 20;

/// Hands record batches over in memory.
pub(crate) struct BatchWriter {
    schema: SchemaRef,
    kinds: Vec<Kind>,
}

impl BatchWriter {
    pub(crate) fn new(table: &OutputSchema) -> Self {
        Self {
            schema: arrow_schema_of(table),
            kinds: table.fields.iter().map(|field| field.kind).collect(),
        }
    }
}

fn hand_over(batches: impl IntoIterator<Item = RecordBatch>, sink: &mut Sink) -> Result<()> {
    let SinkTarget::Arrow(taken) = &mut sink.target else {
        unreachable!("only memory takes record batches")
    };
    taken.extend(batches);
    Ok(())
}

impl TableWriter for BatchWriter {
    fn block_bytes(&self) -> usize {
        RECORD_BATCH_BYTES
    }

    fn encoder(self: Arc<Self>) -> Box<dyn RowEncoder> {
        Box::new(ArrowEncoder::new(self.schema.clone(), self.kinds.iter().copied()))
    }

    fn write_header(&self, sink: &mut Sink) -> Result<()> {
        hand_over([RecordBatch::new_empty(self.schema.clone())], sink)
    }
}

impl RowEncoder for ArrowEncoder {
    fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        self.add(columns.iter())
    }

    fn size(&self) -> usize {
        self.size
    }

    fn seal(&mut self) -> Result<()> {
        self.close_batch()
    }

    fn write_to(&mut self, sink: &mut Sink) -> Result<()> {
        hand_over(self.take()?, sink)
    }
}

/// Collects rows, and makes record batches of them.
#[derive(Debug)]
pub(crate) struct ArrowEncoder {
    schema: SchemaRef,
    builders: Vec<(Kind, Builder)>,
    rows: usize,
    /// About the bytes of all rows that are held, and of those that are no batch yet.
    pub(crate) size: usize,
    open_size: usize,
    batches: Vec<RecordBatch>,
}

impl ArrowEncoder {
    pub(crate) fn new(schema: SchemaRef, kinds: impl Iterator<Item = Kind>) -> Self {
        let builders = kinds.map(|kind| (kind, Builder::like(&Builder::default()))).collect();
        Self { schema, builders, rows: 0, size: 0, open_size: 0, batches: Vec::new() }
    }

    pub(crate) fn add<'a>(
        &mut self,
        columns: impl Iterator<Item = &'a ColumnValues<'a>> + Clone,
    ) -> Result<()> {
        let goes_on = |((_, builder), values): (&(Kind, Builder), &ColumnValues)| match (
            &builder.source,
            values,
        ) {
            (Some(source), ColumnValues::Typed(array, _)) => Arc::ptr_eq(source, array),
            (source, values) => source.is_none() && !matches!(values, ColumnValues::Typed(..)),
        };
        if !self.builders.iter().zip(columns.clone()).all(goes_on) {
            self.close_batch()?;
        }
        let before = self.open_size;
        self.open_size = 0;
        for ((kind, builder), values) in self.builders.iter_mut().zip(columns.clone()) {
            builder.extend(*kind, values, self.rows);
            self.open_size +=
                builder.bytes.len() + 8 * builder.numbers.len() + 4 * builder.string_ends.len();
        }
        self.rows += columns.take(1).map(ColumnValues::rows).sum::<usize>();
        self.size += self.open_size - before;
        Ok(())
    }

    fn close_batch(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        if rows > 0 {
            let finish = |((kind, builder), field): (&mut (Kind, Builder), &Arc<Field>)| {
                builder.finish(*kind, field.data_type(), rows)
            };
            let columns = self
                .builders
                .iter_mut()
                .zip(self.schema.fields())
                .map(finish)
                .collect::<Result<_, _>>();
            self.batches.push(
                columns
                    .and_then(|columns| RecordBatch::try_new(self.schema.clone(), columns))
                    .map_err(unwritable)?,
            );
            self.open_size = 0;
        }
        Ok(())
    }

    pub(crate) fn take(&mut self) -> Result<Vec<RecordBatch>> {
        self.close_batch()?;
        self.size = 0;
        Ok(std::mem::take(&mut self.batches))
    }
}

/// The values of one column. Each type uses the parts that it needs.
#[derive(Debug, Default)]
struct Builder {
    /// Integers, booleans, the bits of floats, or the rows to take from `source`.
    numbers: Vec<i64>,
    bytes: Buffer,
    string_ends: Vec<i32>,
    list_ends: Vec<i32>,
    null_rows: Vec<usize>,
    source: Option<ArrayRef>,
}

impl Builder {
    /// An empty builder with room for a little more than `last` held, so that it seldom
    /// reallocates.
    fn like(last: &Self) -> Self {
        let ample = |len: usize| (len + len / 8).min(32 << 20);
        let offsets = |last: &Vec<i32>| {
            let mut offsets = Vec::with_capacity(ample(last.len()));
            offsets.push(0);
            offsets
        };
        Self {
            numbers: Vec::with_capacity(ample(last.numbers.len())),
            bytes: Buffer::with_capacity(ample(last.bytes.len())),
            string_ends: offsets(&last.string_ends),
            list_ends: offsets(&last.list_ends),
            ..Self::default()
        }
    }

    fn extend(&mut self, kind: Kind, values: &ColumnValues, first_row: usize) {
        match values {
            ColumnValues::Choices(words, indices) if kind != Kind::Bool => {
                self.extend_text(&Text::of_choices(words).take_choices(indices), first_row);
            }
            ColumnValues::Ints(numbers) | ColumnValues::Choices(_, numbers) => {
                if numbers.iter().fold(0, |all, number| all | number) == NULL {
                    self.null_rows.extend(
                        (first_row..)
                            .zip(numbers.iter())
                            .filter(|row| *row.1 == NULL)
                            .map(|row| row.0),
                    );
                }
                self.numbers.extend(numbers.iter().map(|&number| number as i64));
            }
            ColumnValues::Floats(numbers) => {
                self.null_rows.extend(
                    (first_row..).zip(numbers.iter()).filter(|row| row.1.is_nan()).map(|row| row.0),
                );
                self.numbers.extend(numbers.iter().map(|number| number.to_bits() as i64));
            }
            ColumnValues::Text(lists) if kind == Kind::Words => {
                for row in 0..lists.spans.len() {
                    for item in lists.items(row) {
                        self.bytes.append(item);
                        self.string_ends.push(self.bytes.len() as i32);
                    }
                    self.list_ends.push(self.string_ends.len() as i32 - 1);
                }
            }
            ColumnValues::Text(text) => self.extend_text(text, first_row),
            ColumnValues::Lists(lists @ Lists { item: Item::NextBoard(boards, minus), .. }) => {
                simd::tuned(
                    #[inline(always)]
                    |_| self.extend_boards(lists, boards, *minus),
                );
            }
            ColumnValues::Lists(lists) => {
                for &board in lists.boards.iter() {
                    lists.for_each_number(board, |number| self.numbers.push(number as i64));
                    self.list_ends.push(self.numbers.len() as i32);
                }
            }
            ColumnValues::Typed(array, rows) => {
                self.source = Some(Arc::clone(array));
                self.numbers.extend(rows.iter().map(|&row| row as i64));
            }
        }
    }

    fn extend_text(&mut self, text: &Text, first_row: usize) {
        for (row, span) in (first_row..).zip(text.spans.iter()) {
            if span.kind == FieldKind::Null {
                self.null_rows.push(row);
            }
            self.bytes.append_padded(&text.bytes.padded()[span.start as usize..], span.len());
            self.string_ends.push(self.bytes.len() as i32);
        }
    }

    #[inline(always)]
    fn extend_boards(&mut self, lists: &Lists, boards: &Text, minus: u8) {
        let mut end = self.bytes.len();
        NextBoards::new(boards, minus).append_lists::<{ frame::BARE }>(
            lists.moves,
            &lists.boards,
            &mut self.bytes,
        );
        for &board in lists.boards.iter() {
            let (count, len) = (lists.moves.counts()[board] as usize, boards.spans[board].len());
            self.string_ends.extend((1..count + 1).map(|boards| (end + boards * len) as i32));
            self.list_ends.push(self.string_ends.len() as i32 - 1);
            end += count * len;
        }
    }

    fn finish(
        &mut self,
        kind: Kind,
        wanted: &DataType,
        rows: usize,
    ) -> Result<ArrayRef, ArrowError> {
        let next = Self::like(self);
        let Self { numbers, bytes, string_ends, list_ends, null_rows, source } =
            std::mem::replace(self, next);
        if let Some(source) = source {
            let is_range =
                numbers.windows(2).fold(true, |all, pair| all & (pair[1] == pair[0] + 1));
            let values = if is_range {
                source.slice(numbers[0] as usize, rows)
            } else {
                let indices = UInt64Array::from_iter_values(numbers.iter().map(|&row| row as u64));
                arrow_select::take::take(&source, &indices, None)?
            };
            return if values.data_type() == wanted { Ok(values) } else { cast(&values, wanted) };
        }
        if null_rows.len() == rows {
            return Ok(new_null_array(wanted, rows));
        }
        if i32::try_from(bytes.len()).is_err() {
            return Err(ArrowError::InvalidArgumentError(
                "one row holds more than 2 GiB in one column".into(),
            ));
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
        match in_arrow(kind) {
            DataType::List(item) => Ok(Arc::new(ListArray::try_new(
                item.clone(),
                OffsetBuffer::new(list_ends.into()),
                values(item.data_type(), None)?,
                nulls,
            )?)),
            built if built == *wanted => values(&built, nulls),
            built => cast(&values(&built, nulls)?, wanted),
        }
    }
}
