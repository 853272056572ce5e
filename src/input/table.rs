//! Arrow tables as input, be they read from Parquet or handed over in memory.

use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeStringArray, RecordBatch, RecordBatchReader};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_json::writer::{EncoderOptions, NullableEncoder, make_encoder};
use arrow_schema::{ArrowError, DataType, FieldRef, SchemaRef};

use super::InputOptions;
use super::block::{BlockSize, Scratch, clean_board};
use super::layout::{self, Evidence, Layout, Syntax};
use crate::error::{Error, Result, quoted};
use crate::game::mask;
use crate::record::{BATCH_ROWS, Batch, Boards, CellKind, Row, Span};
use crate::simd::Cpu;

const SAMPLE_ROWS: usize = 1000;

fn unreadable(error: ArrowError) -> Error {
    Error::data(format!("cannot read the table: {error}")).help("write it again")
}

fn is_text(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Dictionary(_, values) => is_text(values),
        other => {
            matches!(other, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | Null)
        }
    }
}

/// Any kind of text column, in the one layout that the kernels read.
fn as_strings(column: &dyn Array) -> Result<LargeStringArray> {
    let options = arrow_cast::CastOptions { safe: false, ..Default::default() };
    Ok(arrow_cast::cast_with_options(column, &DataType::LargeUtf8, &options)
        .map_err(unreadable)?
        .as_string()
        .clone())
}

/// A stream of batches, cut again into blocks.
pub(super) struct Batches {
    schema: SchemaRef,
    stream: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
    held: VecDeque<RecordBatch>,
}

impl Batches {
    pub(super) fn new(
        schema: SchemaRef,
        stream: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    ) -> Self {
        let stream =
            stream.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0));
        Self { schema, stream: Box::new(stream.fuse()), held: VecDeque::new() }
    }

    pub(super) fn of_stream(reader: Box<dyn RecordBatchReader + Send>) -> Self {
        Self::new(reader.schema(), reader.map(|batch| batch.map_err(unreadable)))
    }

    /// The layout, and whether there are rows.
    pub(super) fn detect(
        &mut self,
        options: &InputOptions,
        notices: &mut Vec<String>,
    ) -> Result<(Layout, bool)> {
        self.held.extend(self.stream.next().transpose()?);
        let fields = self.schema.fields();
        let names = layout::distinct_names(
            fields.iter().map(|field| field.name().clone()).collect(),
            notices,
        );
        let mut evidence = vec![Evidence::default(); names.len()];
        for (column, evidence) in self.held.iter().flat_map(RecordBatch::columns).zip(&mut evidence)
        {
            let first = column.slice(0, column.len().min(SAMPLE_ROWS));
            if let Some(Ok(cells)) = is_text(first.data_type()).then(|| as_strings(&first)) {
                cells.iter().flatten().for_each(|cell| evidence.add(cell, options.symbols));
            }
        }
        let has_rows = !self.held.is_empty();
        let board = match layout::find_board(&names, &evidence, options, notices) {
            Err(_) if !has_rows && !names.is_empty() && options.board_column.is_none() => {
                names.len() - 1
            }
            board => board?,
        };
        if has_rows && !is_text(fields[board].data_type()) {
            let cause = format!(
                "the column {} holds {}, not text",
                quoted(&names[board]),
                fields[board].data_type()
            );
            return Err(Error::data(cause).help("store the boards as strings"));
        }
        Ok((
            Layout::new(names, board, Syntax::Table(self.schema.clone()), options.symbols),
            has_rows,
        ))
    }

    pub(super) fn next(&mut self, layout: &Layout, size: BlockSize) -> Result<Option<RecordBatch>> {
        let Some(batch) =
            self.held.pop_front().map(Ok).or_else(|| self.stream.next()).transpose()?
        else {
            return Ok(None);
        };
        let sample = as_strings(&batch.column(layout.board).slice(0, batch.num_rows().min(64)))?;
        let cells = sample.iter().flatten().map(str::len).sum::<usize>() / sample.len();
        let rows = (size.input_bytes(cells / 2) / (cells + 8 * batch.num_columns())).max(1);
        // Equal parts leave no stub at the end of each batch.
        let rows = batch.num_rows().div_ceil((batch.num_rows() / rows).max(1));
        if rows < batch.num_rows() {
            self.held.push_front(batch.slice(rows, batch.num_rows() - rows));
        }
        Ok(Some(batch.slice(0, rows)))
    }
}

/// Puts a batch's columns in the order of the first input and, if they are kept, gives them its types.
pub(super) fn conform(
    batch: &mut Option<RecordBatch>,
    layout: &Layout,
    first: &Layout,
    keeps_types: bool,
) -> Result<()> {
    let differs =
        |what: String| Err(Error::data(what).help("give inputs with the same types, or write CSV"));
    let kept = first.schema().filter(|_| keeps_types);
    let Some(batch) = batch else {
        return kept.map_or(Ok(()), |_| {
            differs(format!("it is text, but {} has typed columns", first.file))
        });
    };
    let mut columns: Vec<(&String, ArrayRef)> =
        first.names.iter().zip(batch.columns().iter().cloned()).collect();
    for (column, &slot) in batch.columns().iter().zip(&layout.slots) {
        let (found, wanted) =
            (column.data_type(), kept.map(|schema| schema.field(slot).data_type()));
        columns[slot].1 = match wanted {
            Some(wanted) if wanted != found => {
                let is_alike = found.equals_datatype(wanted)
                    || (is_text(found) && is_text(wanted))
                    || found.is_null();
                if !is_alike {
                    return differs(format!(
                        "the column {} holds {found}, but in {} it holds {wanted}",
                        quoted(&first.names[slot]),
                        first.file
                    ));
                }
                let options = arrow_cast::CastOptions { safe: false, ..Default::default() };
                arrow_cast::cast_with_options(column, wanted, &options).map_err(unreadable)?
            }
            _ => column.clone(),
        };
    }
    *batch = RecordBatch::try_from_iter(columns).map_err(unreadable)?;
    Ok(())
}

/// The same instants, with every time zone made UTC. Printing a named zone would take a database
/// of them, which costs each start of the program several milliseconds.
pub(super) fn in_utc(batch: &RecordBatch) -> Result<RecordBatch> {
    fn retyped(data_type: &DataType) -> DataType {
        use DataType::*;
        let inner = |field: &FieldRef| {
            Arc::new(field.as_ref().clone().with_data_type(retyped(field.data_type())))
        };
        match data_type {
            Timestamp(unit, Some(_)) => Timestamp(*unit, Some("+00:00".into())),
            List(item) => List(inner(item)),
            LargeList(item) => LargeList(inner(item)),
            FixedSizeList(item, len) => FixedSizeList(inner(item), *len),
            Map(entries, is_sorted) => Map(inner(entries), *is_sorted),
            Struct(fields) => Struct(fields.iter().map(inner).collect()),
            Dictionary(keys, values) => Dictionary(keys.clone(), retyped(values).into()),
            other => other.clone(),
        }
    }
    let column = |(field, column): (&FieldRef, &ArrayRef)| {
        Ok((field.name().clone(), arrow_cast::cast(column, &retyped(column.data_type()))?))
    };
    let columns: Result<Vec<_>, ArrowError> =
        batch.schema_ref().fields().iter().zip(batch.columns()).map(column).collect();
    columns.and_then(RecordBatch::try_from_iter).map_err(unreadable)
}

/// Turns the values of one column into cells of text.
enum Printer<'a> {
    Scalar(ArrayFormatter<'a>, CellKind),
    Nested(NullableEncoder<'a>),
}

impl<'a> Printer<'a> {
    fn new(field: &'a FieldRef, column: &'a ArrayRef) -> Result<Self> {
        static JSON: std::sync::LazyLock<EncoderOptions> =
            std::sync::LazyLock::new(|| EncoderOptions::default().with_explicit_nulls(true));
        let data_type = match column.data_type() {
            DataType::Dictionary(_, values) => values,
            other => other,
        };
        let kind = if data_type.is_numeric() || *data_type == DataType::Boolean {
            CellKind::Json
        } else {
            CellKind::Text
        };
        let printer = match data_type.is_nested() {
            true => make_encoder(field, column, &JSON).map(Self::Nested),
            false => ArrayFormatter::try_new(column, &FormatOptions::new())
                .map(|formatter| Self::Scalar(formatter, kind)),
        };
        printer.map_err(|error| {
            Error::data(format!("its values cannot be written as text: {error}"))
                .in_column(field.name())
                .help("leave it out with --keep, or write Parquet")
        })
    }

    fn print(&mut self, row: usize, text: &mut Vec<u8>) -> Result<CellKind> {
        struct Bytes<'a>(&'a mut Vec<u8>);

        impl Write for Bytes<'_> {
            fn write_str(&mut self, text: &str) -> std::fmt::Result {
                self.0.extend_from_slice(text.as_bytes());
                Ok(())
            }
        }
        let start = text.len();
        match self {
            Self::Nested(encoder) => {
                encoder.encode(row, text);
                Ok(CellKind::Json)
            }
            Self::Scalar(formatter, kind) => {
                formatter.value(row).write(&mut Bytes(text)).map_err(unreadable)?;
                let is_finite = !matches!(&text[start..], b"NaN" | b"inf" | b"-inf");
                Ok(if is_finite { *kind } else { CellKind::Text })
            }
        }
    }
}

pub(super) struct TableRows<'a> {
    batch: &'a RecordBatch,
    boards: LargeStringArray,
    printers: Vec<(usize, Printer<'a>, Option<arrow_buffer::NullBuffer>)>,
    next: usize,
}

impl<'a> TableRows<'a> {
    pub(super) fn new(batch: &'a RecordBatch, layout: &Layout, as_text: &[usize]) -> Result<Self> {
        let board = layout.slots[layout.board];
        let printer = |&index: &usize| {
            let column = batch.column(index);
            Ok((
                index,
                Printer::new(&batch.schema_ref().fields()[index], column)?,
                column.logical_nulls(),
            ))
        };
        let printers =
            as_text.iter().filter(|&&index| index != board).map(printer).collect::<Result<_>>()?;
        Ok(Self { batch, boards: as_strings(batch.column(board))?, printers, next: 0 })
    }

    pub(super) fn passed(&self) -> usize {
        self.next
    }

    #[inline(always)]
    pub(super) fn batch<'s>(
        &'s mut self,
        cpu: Cpu,
        layout: &Layout,
        boards: &'s mut Boards,
    ) -> Batch<'s> {
        let (text, symbols, first_index) = (self.boards.value_data(), layout.symbols, self.next);
        let most = if self.printers.is_empty() { BATCH_ROWS } else { 0 };
        let (nulls, mut count) = (self.boards.nulls(), 0);
        for ends in self.boards.value_offsets()[first_index..].windows(2).take(most) {
            let (start, len) = (ends[0] as usize, (ends[1] - ends[0]) as usize);
            let Some(window) = text[start..].first_chunk() else { break };
            let (plus, clean) = mask::leading_board(cpu, window, symbols);
            if !(1..=clean).contains(&len)
                || nulls.is_some_and(|nulls| nulls.is_null(first_index + count))
            {
                break;
            }
            boards.set(count, start, len, plus & mask::low_bits(len));
            count += 1;
        }
        (boards.count, self.next) = (count, first_index + count);
        Batch { boards, symbols, text, spans: &[], width: 0, first_index }
    }

    pub(super) fn next<'s>(
        &mut self,
        layout: &Layout,
        scratch: &'s mut Scratch,
    ) -> Option<Result<Row<'s>>> {
        (self.next < self.boards.len()).then(|| {
            self.next += 1;
            self.read(self.next - 1, layout, scratch)
        })
    }

    fn read<'s>(
        &mut self,
        index: usize,
        layout: &Layout,
        scratch: &'s mut Scratch,
    ) -> Result<Row<'s>> {
        let Scratch { record, spans, board, .. } = scratch;
        let cell =
            if self.boards.is_null(index) { "" } else { self.boards.value(index) }.as_bytes();
        let board = clean_board(layout, cell, board)?;
        record.text.clear();
        for (column, printer, nulls) in &mut self.printers {
            let (start, is_null) =
                (record.text.len(), nulls.as_ref().is_some_and(|nulls| nulls.is_null(index)));
            let kind =
                if is_null { CellKind::Null } else { printer.print(index, &mut record.text)? };
            spans[*column] = Span::new(start, record.text.len(), kind);
        }
        Ok(Row { origin: (index, board.bytes() != cell), ..Row::new(board, &record.text, spans) })
    }

    pub(super) fn last_as_json(&self) -> String {
        let row = arrow_array::StructArray::from(self.batch.slice(self.next - 1, 1));
        let field = Arc::new(arrow_schema::Field::new("", row.data_type().clone(), true));
        let (row, mut text): (ArrayRef, _) = (Arc::new(row), Vec::new());
        match Printer::new(&field, &row).and_then(|mut printer| printer.print(0, &mut text)) {
            Ok(_) => String::from_utf8_lossy(&text).into(),
            Err(_) => self.boards.value(self.next - 1).into(),
        }
    }
}
