//! A table's columns, and its record batches cut again into parts of blocks.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, FieldRef, SchemaRef};

use super::decoder::TableDecoder;
use super::old_calendar::OldCalendar;
use super::paths::{array_at, field_at};
use super::printing::bytes_of;
use super::types::{is_text, unreadable};
use crate::base::{Buffer, Error, Place, Result, literal, quoted};
use crate::batch::Batch;
use crate::formats::binding::{Binding, SlotSource};
use crate::formats::board_column::{BoardSearch, Candidate, Evidence, is_board_name};
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, Syntax, TopRows};
use crate::formats::reading::{BlockSize, InputStart, RawRows, TableReader};
use crate::game::Symbols;

pub(crate) const SAMPLE_ROWS: usize = 1000;
/// Batches with fewer rows are joined, as each costs about as much as a thousand rows.
const FEW_ROWS: usize = 1024;

pub(crate) type BatchStream = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// Where batches come from.
pub(crate) trait Store: Send {
    /// The first rows of one column.
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>>;
    /// All rows of these columns. It is called once.
    fn read(&mut self, columns: &[usize], reads_ahead: bool) -> Result<BatchStream>;
}

pub(crate) struct Batches {
    pub(crate) schema: SchemaRef,
    format: &'static str,
    /// For each column that cannot be read unchanged, the name of its type.
    pub(crate) unreadable: Vec<Option<&'static str>>,
    has_rows: bool,
    /// How far one row advances the progress bar. It is 0 if the table is no file.
    pub(crate) stored_bytes_per_row: f64,
    /// Where the file's dates differ from ours, if Spark wrote them in its old calendar.
    pub(crate) old_calendar: Option<OldCalendar>,
    store: Box<dyn Store>,
    stream: Option<BatchStream>,
    /// The rest of a batch that was too large for one block, and the bytes of its mean row.
    held: Option<(RecordBatch, usize)>,
}

/// A stream that can be read only once. Its first batch is kept as the sample.
struct Streamed {
    first: Option<RecordBatch>,
    rest: Option<BatchStream>,
}

impl Store for Streamed {
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>> {
        Ok(self
            .first
            .as_ref()
            .map(|batch| batch.column(column).slice(0, batch.num_rows().min(SAMPLE_ROWS))))
    }

    fn read(&mut self, columns: &[usize], _reads_ahead: bool) -> Result<BatchStream> {
        let (batches, columns) = (
            self.first.take().map(Ok).into_iter().chain(self.rest.take().into_iter().flatten()),
            columns.to_vec(),
        );
        Ok(Box::new(batches.map(move |batch| batch?.project(&columns).map_err(unreadable))))
    }
}

impl Batches {
    pub(crate) fn new(
        schema: SchemaRef,
        format: &'static str,
        has_rows: bool,
        store: Box<dyn Store>,
    ) -> Self {
        let unreadable = vec![None; schema.fields().len()];
        Self {
            schema,
            format,
            unreadable,
            has_rows,
            stored_bytes_per_row: 0.0,
            old_calendar: None,
            store,
            stream: None,
            held: None,
        }
    }

    pub(crate) fn of_stream(
        reader: Box<dyn RecordBatchReader + Send>,
        format: &'static str,
    ) -> Result<Self> {
        let (schema, mut reader) = (reader.schema(), reader.fuse());
        let joined_schema = schema.clone();
        let mut joined = std::iter::from_fn(move || {
            let (mut batches, mut rows) = (Vec::new(), 0);
            while let Some(batch) = if rows < FEW_ROWS { reader.next() } else { None } {
                let Ok(batch) = batch else { return Some(vec![batch]) };
                rows += batch.num_rows();
                batches.push(batch);
            }
            let large = batches.pop_if(|batch| batch.num_rows() >= FEW_ROWS);
            // Dictionaries that do not fit together stay apart.
            let small = (batches.len() > 1)
                .then(|| arrow_select::concat::concat_batches(&joined_schema, &batches).ok())
                .flatten();
            let batches = small.map_or(batches, |small| vec![small]).into_iter().chain(large);
            (rows > 0).then(|| batches.filter(|batch| batch.num_rows() > 0).map(Ok).collect())
        })
        .flatten()
        .map(|batch| batch.map_err(unreadable));
        let first = joined.next().transpose()?;
        Ok(Self::new(
            schema,
            format,
            first.is_some(),
            Box::new(Streamed { first, rest: Some(Box::new(joined)) }),
        ))
    }

    /// What the first values of a column, or of a field inside it, look like.
    fn weigh(&self, column: usize, steps: &[String], symbols: Symbols) -> Result<Evidence> {
        let mut evidence = Evidence::default();
        let Some(sample) = self.store.sample(column)? else { return Ok(evidence) };
        let sample = array_at(&sample, steps).map_err(unreadable)?;
        if let Some(bytes) = bytes_of(&sample) {
            for row in (0..sample.len()).filter(|&row| sample.is_valid(row)) {
                evidence.add(&String::from_utf8_lossy(bytes(row)), symbols);
            }
        }
        Ok(evidence)
    }

    /// Decoding a sample costs time, so columns without a name such as `board` come last, if at all.
    fn weigh_columns(&self, search: &mut BoardSearch) -> Result<()> {
        let symbols = search.options.symbols;
        for takes_named in [true, false] {
            for (column, field) in self.schema.fields().iter().enumerate() {
                if is_board_name(field.name()) != takes_named {
                    continue;
                }
                if is_text(field.data_type()) {
                    search.evidence[column] = self.weigh(column, &[], symbols)?;
                }
                for steps in board_paths(field) {
                    let evidence = self.weigh(column, &steps, symbols)?;
                    search.nested.push(Candidate { column, steps, evidence });
                }
            }
            let is_settled = search.evidence.iter().any(|evidence| evidence.holds_real_boards());
            if is_settled && search.options.text_column.is_none() {
                break;
            }
        }
        Ok(())
    }

    pub(crate) fn into_reader(
        self,
        options: &InputOptions,
        leader: Option<&Arc<Layout>>,
    ) -> Result<Box<dyn TableReader>> {
        let layout = self.detect(options, leader.map(Arc::as_ref))?.into();
        Ok(Box::new(ArrowReader { layout, batches: self }))
    }

    fn detect(&self, options: &InputOptions, leader: Option<&Layout>) -> Result<Layout> {
        let fields = self.schema.fields();
        let mut search = BoardSearch {
            written_names: fields.iter().map(|field| field.name().clone()).collect(),
            evidence: vec![Evidence::NOT_BOARDS; fields.len()],
            nested: Vec::new(),
            has_rows: self.has_rows,
            options,
            leader,
        };
        let syntax = Syntax::Table {
            format: self.format,
            schema: self.schema.clone(),
            unreadable: self.unreadable.clone(),
            old_calendar: self.old_calendar,
        };
        let layout = match leader
            .filter(|leader| leader.is_table() && leader.names == search.written_names)
        {
            Some(leader) => Layout { syntax, has_rows: self.has_rows, ..leader.clone() },
            None if options.board_column.is_some() => search.layout(syntax)?,
            None => {
                self.weigh_columns(&mut search)?;
                search.layout(syntax)?
            }
        };
        match field_at(&fields[layout.board.column], &layout.board.steps) {
            Some(field) if self.has_rows && !is_text(field.data_type()) => {
                let (name, kind) =
                    (quoted(layout.board_path().to_string()), literal(field.data_type()));
                Err(Error::data(format!("the column {name} holds {kind}, not text"))
                    .help("store the boards as strings"))
            }
            _ => Ok(layout),
        }
    }

    /// Rows for about `room` bytes of output, and those bytes.
    fn next(
        &mut self,
        binding: &Binding,
        room: usize,
        size: BlockSize,
    ) -> Result<Option<(RecordBatch, usize)>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => none.insert(self.store.read(&binding.decoded, size.reads_ahead)?),
        };
        let measured = |batch: RecordBatch| {
            let row_bytes = mean_row_bytes(&batch);
            (batch, row_bytes)
        };
        let next = || Some(stream.next()?.map(measured));
        let Some((batch, row_bytes)) = self.held.take().map(Ok).or_else(next).transpose()? else {
            return Ok(None);
        };
        let cells = mean_board_len(&batch, binding)?;
        let row_output = row_bytes.max((cells + 8 * batch.num_columns()) * size.growth(cells / 2));
        // Equal parts leave no stub at the end of each batch.
        let parts = (batch.num_rows() / (room / row_output).max(1)).max(1);
        let rows = batch.num_rows().div_ceil(parts);
        if rows < batch.num_rows() {
            self.held = Some((batch.slice(rows, batch.num_rows() - rows), row_bytes));
        }
        Ok(Some((batch.slice(0, rows), rows * row_output)))
    }
}

struct ArrowReader {
    layout: Arc<Layout>,
    batches: Batches,
}

impl TableReader for ArrowReader {
    fn start(&self) -> InputStart {
        InputStart {
            layout: Some(self.layout.clone()),
            top: TopRows::default(),
            first_place: Place::Row(1),
        }
    }

    fn read(
        &mut self,
        binding: &Binding,
        _: &mut Buffer,
        size: BlockSize,
        room: usize,
    ) -> Result<Option<RawRows>> {
        let Some((rows, expected_output)) = self.batches.next(binding, room, size)? else {
            return Ok(None);
        };
        let stored_bytes = (self.batches.stored_bytes_per_row * rows.num_rows() as f64) as u64;
        Ok(Some(RawRows {
            decoder: Box::new(TableDecoder::new(rows)),
            stored_bytes,
            expected_output,
        }))
    }
}

/// The memory of a mean row. A dictionary is left out, since all rows share it.
pub(crate) fn mean_row_bytes(batch: &RecordBatch) -> usize {
    let columns = batch.columns().iter().filter(|column| column.as_any_dictionary_opt().is_none());
    let bytes = |column: &ArrayRef| match column.as_string_view_opt() {
        Some(views) => views.total_buffer_bytes_used(),
        None => column.to_data().get_slice_memory_size().unwrap_or(0),
    };
    columns.map(bytes).sum::<usize>() / batch.num_rows().max(1)
}

fn mean_board_len(batch: &RecordBatch, binding: &Binding) -> Result<usize> {
    let SlotSource::Column(board) = binding.sources[Batch::BOARD] else { return Ok(0) };
    let column = batch.column(binding.decoded.partition_point(|&column| column < board));
    let sample = column.slice(0, batch.num_rows().min(64));
    let sample =
        array_at(&sample, &binding.selection.slots[Batch::BOARD].path.steps).map_err(unreadable)?;
    let total =
        bytes_of(&sample).map_or(0, |bytes| (0..sample.len()).map(|row| bytes(row).len()).sum());
    Ok(total / sample.len().max(1))
}

/// The paths to the text fields inside structs that have the name of a board.
fn board_paths(field: &FieldRef) -> Vec<Vec<String>> {
    let DataType::Struct(fields) = field.data_type() else { return Vec::new() };
    let paths = fields.iter().flat_map(|inner| {
        let here = (is_text(inner.data_type()) && is_board_name(inner.name())).then(Vec::new);
        board_paths(inner)
            .into_iter()
            .chain(here)
            .map(|rest| [vec![inner.name().clone()], rest].concat())
    });
    paths.collect()
}
