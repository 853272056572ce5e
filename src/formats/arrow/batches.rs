//! Reads Arrow record batches from any source, and cuts them into the segments of blocks.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, FieldRef, SchemaRef};

use super::decode_queue::DecodeQueue;
use super::decoder::ArrowBlockDecoder;
use super::old_calendar::OldCalendar;
use super::paths::{array_at, field_at};
use super::printing::bytes_of;
use super::types::{is_text, unreadable};
use crate::base::{Buffer, Error, Location, Result, literal, quoted};
use crate::batch::Batch;
use crate::formats::binding::{Binding, SlotSource};
use crate::formats::board_column::{BoardSearch, Candidate, Evidence, is_board_name};
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, Syntax, TopRows};
use crate::formats::reading::{BlockSize, BlockSource, InputStart, ReadAhead, UndecodedRows};
use crate::game::Symbols;

pub(crate) const SAMPLE_ROWS: usize = 1000;
/// Batches with fewer rows are joined, as each costs about as much as a thousand rows.
const FEW_ROWS: usize = 1024;
/// What each thread may decode ahead, beyond the rows for its next block.
const READ_AHEAD_BYTES: usize = 2 << 20;

pub(crate) type BatchStream = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// The source of the record batches: a Parquet file, an Arrow file or a stream.
pub(crate) trait BatchSource: Send {
    /// The first rows of one column.
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>>;
    /// All rows of these columns. It is called once.
    fn read(&mut self, columns: &[usize]) -> Result<BatchStream>;
}

pub(crate) struct ArrowInput {
    pub(crate) schema: SchemaRef,
    format: &'static str,
    /// For each column that cannot be read unchanged, the name of its type.
    pub(crate) unreadable: Vec<Option<&'static str>>,
    has_rows: bool,
    /// How far one row advances the progress bar. It is 0 if the table is no file.
    pub(crate) stored_bytes_per_row: f64,
    /// Where the file's dates differ from ours, if Spark wrote them in its old calendar.
    pub(crate) old_calendar: Option<OldCalendar>,
    /// The queue through which the source decodes, if threads can share that work.
    pub(crate) queue: Option<Arc<DecodeQueue>>,
    source: Box<dyn BatchSource>,
    stream: Option<BatchStream>,
    /// The rest of a batch that was too large for one block, and the bytes of its mean row.
    held: Option<(RecordBatch, usize)>,
}

/// A stream that can be read only once. Its first batch is kept as the sample.
struct OneTimeStream {
    first: Option<RecordBatch>,
    rest: Option<BatchStream>,
}

impl BatchSource for OneTimeStream {
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>> {
        Ok(self
            .first
            .as_ref()
            .map(|batch| batch.column(column).slice(0, batch.num_rows().min(SAMPLE_ROWS))))
    }

    fn read(&mut self, columns: &[usize]) -> Result<BatchStream> {
        let (batches, columns) = (
            self.first.take().map(Ok).into_iter().chain(self.rest.take().into_iter().flatten()),
            columns.to_vec(),
        );
        Ok(Box::new(batches.map(move |batch| batch?.project(&columns).map_err(unreadable))))
    }
}

impl ArrowInput {
    pub(crate) fn new(
        schema: SchemaRef,
        format: &'static str,
        has_rows: bool,
        source: Box<dyn BatchSource>,
    ) -> Self {
        let unreadable = vec![None; schema.fields().len()];
        Self {
            schema,
            format,
            unreadable,
            has_rows,
            stored_bytes_per_row: 0.0,
            old_calendar: None,
            queue: None,
            source,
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
            Box::new(OneTimeStream { first, rest: Some(Box::new(joined)) }),
        ))
    }

    /// Counts how many of the first values of a column, or of a field inside it, look like boards.
    fn weigh(&self, column: usize, steps: &[String], symbols: Symbols) -> Result<Evidence> {
        let mut evidence = Evidence::default();
        let Some(sample) = self.source.sample(column)? else { return Ok(evidence) };
        let sample = array_at(&sample, steps).map_err(unreadable)?;
        if let Some(bytes) = bytes_of(&sample) {
            for row in (0..sample.len()).filter(|&row| sample.is_valid(row)) {
                evidence.add(&String::from_utf8_lossy(bytes(row)), symbols);
            }
        }
        Ok(evidence)
    }

    /// Decoding a sample costs time, so columns without a name such as `board` come last, if at
    /// all.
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

    pub(crate) fn into_block_source(
        self,
        options: &InputOptions,
        reference: Option<&Arc<Layout>>,
    ) -> Result<Box<dyn BlockSource>> {
        let layout = self.detect(options, reference.map(Arc::as_ref))?.into();
        Ok(Box::new(ArrowBlockSource { layout, batches: self }))
    }

    fn detect(&self, options: &InputOptions, reference: Option<&Layout>) -> Result<Layout> {
        let fields = self.schema.fields();
        let mut search = BoardSearch {
            written_names: fields.iter().map(|field| field.name().clone()).collect(),
            evidence: vec![Evidence::NOT_BOARDS; fields.len()],
            nested: Vec::new(),
            has_rows: self.has_rows,
            options,
            reference,
        };
        let syntax = Syntax::Table {
            format: self.format,
            schema: self.schema.clone(),
            unreadable: self.unreadable.clone(),
            old_calendar: self.old_calendar,
        };
        let layout = match reference
            .filter(|reference| reference.is_table() && reference.names == search.written_names)
        {
            Some(reference) => Layout { syntax, has_rows: self.has_rows, ..reference.clone() },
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

    /// Rows for about `output_left` bytes of output, and those bytes.
    fn next(
        &mut self,
        binding: &Binding,
        output_left: usize,
        size: BlockSize,
    ) -> Result<Option<(RecordBatch, usize)>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => none.insert(self.source.read(&binding.decoded)?),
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
        if let Some(queue) = &self.queue {
            let block_input = size.output_bytes / row_output * row_bytes;
            queue.set_limit(size.threads * (block_input + READ_AHEAD_BYTES));
        }
        // Equal slices avoid a tiny one at the end of each batch.
        let parts = (batch.num_rows() / (output_left / row_output).max(1)).max(1);
        let rows = batch.num_rows().div_ceil(parts);
        if rows < batch.num_rows() {
            self.held = Some((batch.slice(rows, batch.num_rows() - rows), row_bytes));
        }
        Ok(Some((batch.slice(0, rows), rows * row_output)))
    }
}

struct ArrowBlockSource {
    layout: Arc<Layout>,
    batches: ArrowInput,
}

impl BlockSource for ArrowBlockSource {
    fn start(&self) -> InputStart {
        InputStart {
            layout: Some(self.layout.clone()),
            top: TopRows::default(),
            first_location: Location::Row(1),
        }
    }

    fn read(
        &mut self,
        binding: &Binding,
        _: &mut Buffer,
        size: BlockSize,
        output_left: usize,
    ) -> Result<Option<UndecodedRows>> {
        let Some((rows, expected_output)) = self.batches.next(binding, output_left, size)? else {
            return Ok(None);
        };
        let stored_bytes = (self.batches.stored_bytes_per_row * rows.num_rows() as f64) as u64;
        Ok(Some(UndecodedRows {
            decoder: Box::new(ArrowBlockDecoder::new(rows)),
            stored_bytes,
            expected_output,
        }))
    }

    fn read_ahead(&self) -> Option<Arc<dyn ReadAhead>> {
        Some(self.batches.queue.clone()?)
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
