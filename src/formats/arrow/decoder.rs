//! Decodes a record batch. Boards and compared fields become text, and carried fields keep their
//! types.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, LargeStringArray, RecordBatch, StructArray};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

use super::old_calendar::OldCalendar;
use super::paths::{array_at, field_at};
use super::printing::{bytes_of, for_printing, printer};
use super::types::unreadable;
use crate::base::{Buffer, Error, Result, literal, simd, zero_padded};
use crate::batch::{BadRow, Batch, FieldKind, RowPosition, Span, cast, with_leaves};
use crate::formats::binding::{Binding, Purpose, Slot, SlotSource};
use crate::formats::layout::Syntax;
use crate::formats::reading::{BlockDecoder, DecodeProgress};

/// The text at which a batch should be full.
const BATCH_BYTES: usize = 256 << 10;

pub(crate) struct ArrowBlockDecoder {
    rows: RecordBatch,
    /// For each slot: its values with the output's type, and the values to print.
    typed: Vec<Option<(ArrayRef, u32)>>,
    printed: Vec<Option<(FieldRef, ArrayRef)>>,
    /// For each row, a slot in which it has a date of the old calendar. Empty for most files.
    early_dates: Vec<Option<usize>>,
    /// How many rows the next batch takes.
    step: usize,
    decoded_rows: u32,
}

impl ArrowBlockDecoder {
    pub(crate) fn new(rows: RecordBatch) -> Self {
        Self {
            rows,
            typed: Vec::new(),
            printed: Vec::new(),
            early_dates: Vec::new(),
            step: 16,
            decoded_rows: 0,
        }
    }

    /// Picks the columns that the job reads, and gives them the types that it needs.
    fn select_columns(&mut self, binding: &Binding) -> Result<()> {
        let rows = &self.rows;
        let (mut typed, mut printed) =
            (vec![None; binding.sources.len()], vec![None; binding.sources.len()]);
        let mut early_dates = Vec::new();
        for (index, (slot, source)) in
            binding.selection.slots.iter().zip(&binding.sources).enumerate()
        {
            let SlotSource::Column(column) = source else { continue };
            let column = binding.decoded.partition_point(|decoded| decoded < column);
            let field = field_at(&rows.schema_ref().fields()[column], &slot.path.steps)
                .expect("the path is known");
            let array = array_at(rows.column(column), &slot.path.steps).map_err(unreadable)?;
            if let Syntax::Table { old_calendar: Some(calendar), .. } = binding.layout.syntax {
                early_dates.resize(rows.num_rows(), None);
                let early_rows = calendar.early_rows(&array).map_err(unreadable)?;
                for row in (0..early_rows.len()).filter(|&row| early_rows[row]) {
                    early_dates[row] = Some(index);
                }
            }
            if slot.typed.is_none() || index == Batch::BOARD {
                printed[index] = Some(for_printing(&field, &array).map_err(unreadable)?);
            }
            let Some(wanted) = &slot.typed else { continue };
            let widened = widened(&array, wanted.data_type())
                .map_err(|error| type_mismatch(slot, wanted.data_type(), error))?;
            if slot.stays_typed() {
                typed[index] = Some((widened, 0));
            } else {
                printed[index] = Some(for_printing(wanted, &widened).map_err(unreadable)?);
            }
        }
        (self.typed, self.printed, self.early_dates) = (typed, printed, early_dates);
        Ok(())
    }
}

fn type_mismatch(slot: &Slot, common_type: &DataType, error: ArrowError) -> Error {
    let cause = format!(
        "its values do not fit {}, the type of all inputs together: {}",
        literal(common_type),
        literal(error)
    );
    let help = match slot.purpose {
        Purpose::Carry => "leave it out with `keep`, or write text",
        _ => "give it a type with `types`, such as text",
    };
    Error::data(cause).in_column(&slot.path.column).help(help)
}

impl BlockDecoder for ArrowBlockDecoder {
    fn fill(&mut self, binding: &Binding, batch: &mut Batch) -> Result<bool> {
        let (first, before) = (self.decoded_rows as usize, batch.text.len());
        if first == self.rows.num_rows() {
            return Ok(false);
        } else if first == 0 {
            self.select_columns(binding)?;
        }
        batch.rows = self.step.min(batch.capacity).min(self.rows.num_rows() - first);
        for (position, offset) in batch.positions.iter_mut().zip(self.decoded_rows..) {
            *position = RowPosition { offset, start: 0 };
        }
        self.decoded_rows += batch.rows as u32;
        batch.arrays.clone_from(&self.typed);
        batch.is_plain = true;
        let mut keeps = vec![true; batch.rows];
        for (row, slot) in self.early_dates.iter().skip(first).take(batch.rows).enumerate() {
            if let Some(slot) = *slot {
                let error =
                    OldCalendar::error().in_column(&binding.selection.slots[slot].path.column);
                batch.bad_rows.push(BadRow::new(batch.positions[row], error));
                keeps[row] = false;
            }
        }
        for (index, (printed, slot)) in
            self.printed.iter().zip(&binding.selection.slots).enumerate()
        {
            let spans = &mut batch.spans[index * batch.capacity..][..batch.rows];
            let Some((field, array)) = printed else {
                spans.fill(Span::NULL);
                continue;
            };
            let as_bytes = index == Batch::BOARD || slot.purpose == Purpose::Text;
            let unprintable = |error: ArrowError| {
                Error::data(format!("the value cannot be written as text: {}", literal(error)))
                    .in_column(&slot.path.column)
                    .help("leave the column out with `keep`, or write Parquet")
            };
            let rows = array.slice(first, batch.rows);
            batch.is_plain &= index == Batch::BOARD || rows.data_type().is_integer();
            for (row, error) in
                print(field, &rows, as_bytes, spans, &mut batch.text).map_err(unprintable)?
            {
                if std::mem::take(&mut keeps[row]) {
                    batch.bad_rows.push(BadRow::new(batch.positions[row], unprintable(error)));
                }
            }
        }
        if u32::try_from(batch.text.len()).is_err() {
            return Err(Error::limit("a few rows hold more than 4 GiB of text")
                .help("leave the large column out with `keep`"));
        }
        self.step = (batch.rows * BATCH_BYTES / (batch.text.len() - before + 1)).max(1);
        if !batch.bad_rows.is_empty() {
            batch.retain(&keeps);
        }
        Ok(true)
    }

    fn boards_were_cleaned(&mut self, batch: &mut Batch, is_good: &[bool]) -> Result<()> {
        retype_boards(batch, is_good)
    }

    fn progress(&self) -> DecodeProgress {
        let share = f64::from(self.decoded_rows) / self.rows.num_rows().max(1) as f64;
        DecodeProgress { lines: self.decoded_rows.into(), share, ..DecodeProgress::default() }
    }

    /// The row as JSON.
    fn row_text(&mut self, _: &Batch, position: RowPosition) -> String {
        let row = position.offset as usize;
        let row: ArrayRef = Arc::new(StructArray::from(self.rows.slice(row, 1)));
        let mut text = Buffer::default();
        let printed = for_printing(&Field::new("", DataType::Null, true), &row)
            .and_then(|(field, row)| printer(&field, &row)?(0, &mut text));
        printed.map_or_else(|error| error.to_string(), |_| String::from_utf8_lossy(&text).into())
    }
}

/// Fills `spans` with the text of each value. Returns the rows that have none.
fn print(
    field: &FieldRef,
    array: &ArrayRef,
    as_bytes: bool,
    spans: &mut [Span],
    text: &mut Buffer,
) -> Result<Vec<(usize, ArrowError)>, ArrowError> {
    let nulls = array.logical_nulls();
    if let Some(strings) = array.as_string_opt::<i32>().filter(|_| nulls.is_none()) {
        let (offsets, base) = (strings.value_offsets(), text.len());
        text.append(&strings.value_data()[offsets[0] as usize..offsets[spans.len()] as usize]);
        for (span, ends) in spans.iter_mut().zip(offsets.windows(2)) {
            *span = Span::new(
                base + (ends[0] - offsets[0]) as usize,
                base + (ends[1] - offsets[0]) as usize,
                FieldKind::Text,
            );
        }
        return Ok(Vec::new());
    }
    if let Some(numbers) = array.as_primitive_opt::<Int64Type>().filter(|_| nulls.is_none()) {
        print_integers(numbers.values(), spans, text);
        return Ok(Vec::new());
    }
    let mut unprintable = Vec::new();
    let mut print = match bytes_of(array).filter(|_| as_bytes) {
        Some(bytes) => Box::new(move |row, text: &mut Buffer| {
            Ok(Span::appended(text, bytes(row), FieldKind::Text).kind)
        }),
        None => printer(field, array)?,
    };
    for (row, span) in spans.iter_mut().enumerate() {
        let start = text.len();
        let kind = if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            FieldKind::Null
        } else {
            print(row, text).unwrap_or_else(|error| {
                unprintable.push((row, error));
                FieldKind::Null
            })
        };
        *span = Span::new(start, text.len(), kind);
    }
    Ok(unprintable)
}

fn print_integers(numbers: &[i64], spans: &mut [Span], text: &mut Buffer) {
    let largest = numbers.iter().fold(0, |largest, &number| largest.max(number as u64));
    if largest >= 100_000_000 {
        for (span, &number) in spans.iter_mut().zip(numbers) {
            *span = Span::appended(
                text,
                itoa::Buffer::new().format(number).as_bytes(),
                FieldKind::Json,
            );
        }
        return;
    }
    // Each number gets eight bytes, so that none has to wait for the length of the one before.
    let base = text.len();
    let slots = text.spare(8 * numbers.len()).as_chunks_mut().0;
    simd::tuned(
        #[inline(always)]
        |_| {
            for (row, ((slot, span), &number)) in
                slots.iter_mut().zip(spans).zip(numbers).enumerate()
            {
                let (digits, zeros) = zero_padded(number as u32);
                *slot = digits;
                *span = Span::new(base + 8 * row + zeros, base + 8 * (row + 1), FieldKind::Json);
            }
        },
    );
    text.advance(8 * numbers.len());
}

/// A cast that changes no value. Only a large integer in a float would change without an error.
fn widened(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    if array.data_type() == to {
        return Ok(array.clone());
    }
    let wide = cast(array, to)?;
    let integers = |data_type: &DataType| {
        let mut count = 0;
        with_leaves(&Field::new("", data_type.clone(), true), &mut |leaf| {
            count += usize::from(leaf.data_type().is_integer());
            leaf
        });
        count
    };
    if integers(array.data_type()) > integers(to)
        && (to.is_floating() || to.is_nested())
        && cast(&wide, array.data_type())?.to_data() != array.to_data()
    {
        return Err(ArrowError::CastError("an integer has too many digits for a float".into()));
    }
    Ok(wide)
}

/// Makes the typed boards of a batch those of its text, in which some were cleaned.
fn retype_boards(batch: &mut Batch, is_good: &[bool]) -> Result<()> {
    let Some(Some((old, _))) = batch.arrays.first() else { return Ok(()) };
    let cells = batch.fields(Batch::BOARD);
    let first = batch.positions[0].offset;
    let mut boards = vec![None; (batch.positions[batch.rows - 1].offset - first) as usize + 1];
    for row in (0..batch.rows).filter(|&row| is_good[row]) {
        boards[(batch.positions[row].offset - first) as usize] =
            str::from_utf8(cells.field(row)).ok();
    }
    let boards = LargeStringArray::from(boards);
    batch.arrays[Batch::BOARD] = Some((cast(&boards, old.data_type()).map_err(unreadable)?, first));
    Ok(())
}
