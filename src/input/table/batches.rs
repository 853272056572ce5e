//! A table's columns, and its record batches cut again into parts of blocks.

use std::collections::VecDeque;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, FieldRef, SchemaRef};

use super::paths::{array_at, field_at};
use super::printing::bytes_of;
use super::types::{is_text, unreadable};
use crate::base::{Error, Result, literal, quoted};
use crate::input::binding::{Binding, Origin};
use crate::input::layout::{self, Evidence, Layout, Path, Syntax, dotted};
use crate::input::options::InputOptions;

pub(super) const SAMPLE_ROWS: usize = 1000;
/// Batches with fewer rows are joined, as each costs about as much as a thousand rows.
const FEW_ROWS: usize = 1024;

pub(super) type BatchStream = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// Where batches come from.
pub(super) trait Store: Send {
    /// The first rows of one column.
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>>;
    /// All rows of these columns. It is called once.
    fn read(&mut self, columns: &[usize]) -> Result<BatchStream>;
}

pub(in crate::input) struct Batches {
    pub(super) schema: SchemaRef,
    /// For each column, why it cannot be read as it is.
    pub(super) refusals: Vec<Option<String>>,
    pub(in crate::input) has_rows: bool,
    pub(super) store: Box<dyn Store>,
    pub(super) stream: Option<BatchStream>,
    pub(super) held: VecDeque<RecordBatch>,
}

struct InMemory(Option<RecordBatch>, Option<BatchStream>);

impl Store for InMemory {
    fn sample(&self, column: usize) -> Result<Option<ArrayRef>> {
        Ok(self
            .0
            .as_ref()
            .map(|batch| batch.column(column).slice(0, batch.num_rows().min(SAMPLE_ROWS))))
    }

    fn read(&mut self, columns: &[usize]) -> Result<BatchStream> {
        let (batches, columns) = (
            self.0.take().map(Ok).into_iter().chain(self.1.take().into_iter().flatten()),
            columns.to_vec(),
        );
        Ok(Box::new(batches.map(move |batch| batch?.project(&columns).map_err(unreadable))))
    }
}

impl Batches {
    pub(super) fn new(schema: SchemaRef, has_rows: bool, store: Box<dyn Store>) -> Self {
        Self {
            refusals: vec![None; schema.fields().len()],
            schema,
            has_rows,
            store,
            stream: None,
            held: VecDeque::new(),
        }
    }

    pub(in crate::input) fn in_memory(reader: Box<dyn RecordBatchReader + Send>) -> Result<Self> {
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
        Ok(Self::new(schema, first.is_some(), Box::new(InMemory(first, Some(Box::new(joined))))))
    }

    pub(in crate::input) fn detect(
        &self,
        options: &InputOptions,
        notices: &mut Vec<String>,
    ) -> Result<Layout> {
        let fields = self.schema.fields();
        let names = layout::distinct_names(
            fields.iter().map(|field| field.name().clone()).collect(),
            notices,
        );
        let weigh = |column: usize, path: &[String]| {
            let sample = self
                .store
                .sample(column)
                .ok()
                .flatten()
                .and_then(|sample| array_at(&sample, path).ok());
            let mut evidence = Evidence::default();
            if let Some((sample, bytes)) =
                sample.as_ref().and_then(|sample| Some((sample, bytes_of(sample)?)))
            {
                (0..sample.len()).filter(|&row| sample.is_valid(row)).for_each(|row| {
                    evidence.add(&String::from_utf8_lossy(bytes(row)), options.symbols)
                });
            }
            evidence
        };
        // The other columns are decoded only if no name settles it.
        let (mut evidence, mut nested) = (vec![Evidence::default(); names.len()], Vec::new());
        for is_named in [true, false] {
            if options.board_column.is_some()
                || (options.answer_column.is_none()
                    && evidence.iter().any(|evidence| evidence.holds_boards()))
            {
                break;
            }
            for (column, field) in fields
                .iter()
                .enumerate()
                .filter(|&(column, _)| layout::is_board_name(&names[column]) == is_named)
            {
                if is_text(field.data_type()) {
                    evidence[column] = weigh(column, &[]);
                }
                nested.extend(
                    board_paths(field)
                        .into_iter()
                        .map(|path| (column, path.clone(), weigh(column, &path))),
                );
            }
        }
        let (board, board_path) =
            match layout::find_board(&names, &evidence, &nested, options, notices) {
                Err(_) if !self.has_rows && !names.is_empty() && options.board_column.is_none() => {
                    (names.len() - 1, Path::new())
                }
                board => board?,
            };
        if let Some(field) = field_at(&fields[board], &board_path)
            .filter(|field| self.has_rows && !is_text(field.data_type()))
        {
            let cause = format!(
                "the column {} holds {}, not text",
                quoted(dotted(&names[board], &board_path)),
                literal(field.data_type())
            );
            return Err(Error::data(cause).help("store the boards as strings"));
        }
        Ok(Layout {
            names,
            board,
            board_path,
            syntax: Syntax::Table(self.schema.clone(), self.refusals.clone()),
        })
    }

    /// Rows for about `room` bytes of output, and those bytes. `growth` takes the cells of a board.
    pub(in crate::input) fn next(
        &mut self,
        binding: &Binding,
        room: usize,
        growth: impl Fn(usize) -> usize,
    ) -> Result<Option<(RecordBatch, usize)>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => none.insert(self.store.read(&binding.decoded)?),
        };
        let Some(batch) = self.held.pop_front().map(Ok).or_else(|| stream.next()).transpose()?
        else {
            return Ok(None);
        };
        let Origin::Column(board) = binding.origins[0] else { return Ok(None) };
        let sample = batch
            .column(binding.decoded.partition_point(|&column| column < board))
            .slice(0, batch.num_rows().min(64));
        let sample = array_at(&sample, &binding.slots[0].path).map_err(unreadable)?;
        let cells = bytes_of(&sample).map_or(0, |bytes| {
            (0..sample.len()).map(|row| bytes(row).len()).sum::<usize>() / sample.len()
        });
        let row_output = (cells + 8 * batch.num_columns()) * growth(cells);
        // Equal parts leave no stub at the end of each batch.
        let rows =
            batch.num_rows().div_ceil((batch.num_rows() / (room / row_output).max(1)).max(1));
        if rows < batch.num_rows() {
            self.held.push_front(batch.slice(rows, batch.num_rows() - rows));
        }
        Ok(Some((batch.slice(0, rows), rows * row_output)))
    }
}

/// The paths to the text fields inside structs that have the name of a board.
fn board_paths(field: &FieldRef) -> Vec<Path> {
    let DataType::Struct(fields) = field.data_type() else { return Vec::new() };
    let paths = fields.iter().flat_map(|inner| {
        let here =
            (is_text(inner.data_type()) && layout::is_board_name(inner.name())).then(Path::new);
        board_paths(inner)
            .into_iter()
            .chain(here)
            .map(|rest| [vec![inner.name().clone()], rest].concat())
    });
    paths.collect()
}
