//! The way of every batch that a job reads: decoded, filtered, evaluated, and held to its limits.

use super::drive::{BlockWriter, Counts, Event, SLICE_BYTES, Tally, drive};
use super::filter::Filter;
use super::job::{Job, Outputs};
use super::options::RowOptions;
use super::summary::InputSummary;
use crate::base::{Error, ErrorKind, Result, grouped};
use crate::batch::{Batch, Field, Kind, Table, Values};
use crate::columns::Column;
use crate::game::{Evaluator, Needs, Symbols};
use crate::input::{Block, BlockSize, Dataset, Decoder, InputOptions, Part, Purpose, Source};

/// Boards past this many cells get a look before their moves or values are found.
const LONG_BOARD: usize = 1 << 16;

/// A column that a filter or a grouping names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Named {
    Input(usize),
    Result(Column),
    /// One of the job's own, by its place among them.
    Own(usize),
}

impl Named {
    pub(super) fn needs(self) -> Needs {
        if let Self::Result(column) = self { column.needs } else { Needs::NOTHING }
    }

    pub(super) fn values<'a>(
        self,
        batch: &'a Batch,
        found: &'a Evaluator,
        own: &[Values<'a>],
    ) -> Values<'a> {
        match self {
            Self::Input(slot) => Values::Text(batch.cells(slot)),
            Self::Result(column) => (column.compute)(batch, found),
            Self::Own(index) => own[index].clone(),
        }
    }
}

/// What a job asks of its input.
pub(super) struct Reading<'a> {
    pub(super) dataset: Dataset<'a>,
    /// The names of the columns that only this job computes.
    own: Vec<Field>,
    filters: Vec<(Named, Filter)>,
    symbols: Symbols,
    pub(super) needs: Needs,
    /// The slots and the columns that the job gets, and that count against the limit of a row.
    pub(super) carried: Vec<usize>,
    pub(super) columns: Vec<Column>,
    /// Whether there is a row for each move, which holds the next board too.
    pub(super) is_per_move: bool,
}

/// A batch that is ready for its job.
pub(super) struct Evaluated<'a> {
    pub(super) batch: &'a Batch,
    pub(super) found: &'a Evaluator,
    /// The carried columns and the results.
    pub(super) columns: Vec<Values<'a>>,
    filters: &'a [(Named, Filter)],
    needs: Needs,
}

impl Evaluated<'_> {
    /// Which rows pass the filters on the job's own columns, if there are any.
    pub(super) fn passing(&self, own: &[Values]) -> Option<Vec<bool>> {
        let mut keeps = None;
        for (named, filter) in self.filters {
            if let Named::Own(index) = *named {
                filter
                    .apply(&own[index], keeps.get_or_insert_with(|| vec![true; own[index].rows()]));
            }
        }
        keeps
    }

    /// Counts the boards, or those that are kept.
    pub(super) fn count(&self, keeps: Option<&[bool]>, counts: &mut Counts) {
        let sum = |numbers: &[u64], most: u64| match keeps {
            None => numbers.iter().map(|&number| number.min(most)).sum::<u64>(),
            Some(keeps) => numbers
                .iter()
                .zip(keeps)
                .map(|(&number, &keeps)| number.min(most) * u64::from(keeps))
                .sum(),
        };
        let boards =
            keeps.map_or(self.batch.rows, |keeps| keeps.iter().filter(|&&keeps| keeps).count());
        counts.boards += boards as u64;
        counts.filtered += (self.batch.rows - boards) as u64;
        counts.moves += sum(&self.found.moves.counts, u64::MAX);
        counts.wins += if self.needs.has(Needs::VERDICT) { sum(&self.found.values, 1) } else { 0 };
    }
}

impl<'a> Reading<'a> {
    /// `is_typed` tells whether the output keeps the types of columns.
    pub(super) fn open(
        (job, outputs): (&Job, &mut Outputs),
        sources: Vec<Source<'a>>,
        (input, rows): (InputOptions, &RowOptions),
        own: Vec<Field>,
    ) -> Result<Self> {
        outputs.summary.inputs = sources
            .iter()
            .map(|source| InputSummary { file: source.name.clone(), ..InputSummary::default() })
            .collect();
        let is_typed = outputs.scores.iter().chain([&outputs.main]).any(|output| output.is_typed());
        let (symbols, mut dataset) =
            (input.symbols, Dataset::open(sources, input, is_typed, &job.progress)?);
        (dataset.keeps_types, dataset.shows_bad_rows) =
            (outputs.main.is_typed(), outputs.rejects.is_some());
        let (filters, needs, carried, columns) = Default::default();
        let mut reading =
            Self { dataset, own, filters, symbols, needs, carried, columns, is_per_move: false };
        for filter in &rows.filters {
            let named = reading.find(&filter.column, "where")?;
            reading.filters.push((named, filter.clone()));
        }
        Ok(reading)
    }

    /// A result comes before an input column of its name, which is then `input_NAME`.
    pub(super) fn find(&mut self, name: &str, option: &str) -> Result<Named> {
        let has = |name: &str| self.dataset.names.iter().any(|other| other == name);
        let own = self.own.iter().position(|field| *field.name == *name).map(Named::Own);
        if let Some(named) = own.or(Column::named(name).map(Named::Result)) {
            let notice = has(name).then(|| {
                format!(
                    "`{option}` takes the computed {name}; input_{name} names the input's column"
                )
            });
            self.dataset.notices.extend(notice);
            return Ok(named);
        }
        let name =
            name.strip_prefix("input_").filter(|&bare| has(bare) && !has(name)).unwrap_or(name);
        let slot = self.dataset.select(name, option, Purpose::Compare);
        slot.map(Named::Input).map_err(|error| error.or_help("any result column of analyze"))
    }

    /// As a column of groups, which are held as text.
    pub(super) fn group_field(&self, named: Named) -> Field {
        match named {
            Named::Input(slot) => self.dataset.field(slot),
            Named::Result(column) => column.field(),
            Named::Own(index) => self.own[index].clone(),
        }
    }

    pub(super) fn filters_own(&self, index: usize) -> bool {
        self.filters.iter().any(|filter| filter.0 == Named::Own(index))
    }

    pub(super) fn run<T: Tally>(
        mut self,
        (job, outputs): (&Job, &mut Outputs),
        table: Option<Table>,
        work: impl Fn(Evaluated, &mut BlockWriter<T>) -> Result<()> + Sync,
    ) -> Result<T> {
        let needs = self.needs | Column::needs_of(&self.columns);
        outputs.summary.wins = needs.has(Needs::VERDICT).then_some(0);
        let lists = self.columns.iter().filter(|column| column.kind == Kind::Boards).count().min(1);
        let moves_per_pair = job
            .engine
            .variant
            .rules
            .flips()
            .iter()
            .map(|flip| if flip.width == 1 { 2 } else { 1 })
            .sum::<usize>()
            .min(8);
        let boards_per_pair = moves_per_pair * if self.is_per_move { 3 } else { lists };
        let steps = Steps {
            job,
            filters: &self.filters,
            needs,
            carried: &self.carried,
            columns: &self.columns,
            is_per_move: self.is_per_move,
            keeps_rejects: outputs.rejects.is_some(),
        };
        let worker = || {
            let batch = Batch {
                symbols: self.symbols,
                circular: job.engine.variant.circular,
                ..Batch::default()
            };
            (Block { batch, ..Block::default() }, Evaluator::new(&job.engine))
        };
        let read = |(block, _): &mut (Block, _), output_bytes| {
            self.dataset.read(block, BlockSize { output_bytes, boards_per_pair })
        };
        let tally = drive((job, outputs), table, worker, read, |state, out| {
            let (block, evaluator) = state;
            let is_large = block.batch.text.len() > 4 << 20;
            for part in block.parts.drain(..) {
                if !steps.run_part(part, &mut block.batch, evaluator, out, &work)? {
                    return Ok(());
                }
            }
            let failure = block.failure.take();
            // What a large row has taken must not sit with an idle thread.
            if is_large {
                *state = worker();
            }
            failure.map_or(Ok(()), Err)
        });
        outputs.summary.notices = self.dataset.notices;
        tally
    }
}

/// What is done to each batch.
struct Steps<'a> {
    job: &'a Job,
    filters: &'a [(Named, Filter)],
    needs: Needs,
    carried: &'a [usize],
    columns: &'a [Column],
    is_per_move: bool,
    keeps_rejects: bool,
}

impl Steps<'_> {
    /// Returns whether the job may go on.
    fn run_part<T: Tally>(
        &self,
        part: Part,
        batch: &mut Batch,
        evaluator: &mut Evaluator,
        out: &mut BlockWriter<T>,
        work: &impl Fn(Evaluated, &mut BlockWriter<T>) -> Result<()>,
    ) -> Result<bool> {
        let (binding, first_place) = (part.binding.clone(), part.first_place);
        first_place.map_or(Ok(()), |place| out.tell(Event::InputBegins(binding.clone(), place)))?;
        let (mut decoder, board_name) = (Decoder::new(part, batch)?, binding.board_name());
        while decoder.next(batch)? {
            self.job.engine.interrupt.check()?;
            self.reject(batch, Vec::new(), &board_name);
            self.filter(batch, evaluator, &board_name, &mut out.counts)?;
            self.look_at_long_boards(batch, evaluator, &board_name)?;
            loop {
                self.evaluate(batch, evaluator, self.needs, &board_name)?;
                let results = self.columns.iter().map(|column| (column.compute)(batch, evaluator));
                let columns: Vec<_> =
                    self.carried.iter().map(|&slot| batch.values(slot)).chain(results).collect();
                let too_large = self.too_large(batch, &columns);
                if too_large.is_empty() {
                    break work(
                        Evaluated {
                            batch,
                            found: evaluator,
                            columns,
                            filters: self.filters,
                            needs: self.needs,
                        },
                        out,
                    )?;
                }
                self.reject(batch, too_large, &board_name);
            }
            batch.faults.sort_by_key(|fault| fault.0.offset);
            for (origin, error) in std::mem::take(&mut batch.faults) {
                let text = decoder.row_text(batch, origin);
                let ends_job = text.is_none() || !self.keeps_rejects;
                out.tell(Event::BadRow(origin.offset.into(), error, text))?;
                if ends_job {
                    return Ok(false);
                }
            }
        }
        let (passed, empty) = decoder.passed();
        out.tell(Event::Counted(Counts {
            passed,
            empty,
            padded: decoder.padded_rows,
            ..Counts::default()
        }))
        .map(|()| true)
    }

    /// Takes bad rows out and, if they end the job, all rows behind the first.
    fn reject(&self, batch: &mut Batch, rows: Vec<(usize, Error)>, board_name: &str) {
        if !rows.is_empty() {
            batch.reject(
                rows.into_iter().map(|(row, error)| (row, error.in_column(board_name))).collect(),
            );
        }
        if let Some(first) =
            batch.faults.iter().map(|fault| fault.0.offset).min().filter(|_| !self.keeps_rejects)
        {
            batch.retain(
                &batch.origins[..batch.rows]
                    .iter()
                    .map(|origin| origin.offset < first)
                    .collect::<Vec<_>>(),
            );
        }
    }

    fn evaluate(
        &self,
        batch: &mut Batch,
        evaluator: &mut Evaluator,
        needs: Needs,
        board_name: &str,
    ) -> Result<()> {
        loop {
            match evaluator.evaluate(&batch.masks, needs)? {
                refusals if refusals.is_empty() => return Ok(()),
                refusals => self.reject(batch, refusals, board_name),
            }
        }
    }

    /// One filter after the other, so that a row that is left out meets no later limit.
    fn filter(
        &self,
        batch: &mut Batch,
        evaluator: &mut Evaluator,
        board_name: &str,
        counts: &mut Counts,
    ) -> Result<()> {
        for (named, filter) in
            self.filters.iter().filter(|filter| !matches!(filter.0, Named::Own(_)))
        {
            self.evaluate(batch, evaluator, named.needs(), board_name)?;
            let mut keeps = vec![true; batch.rows];
            filter.apply(&named.values(batch, evaluator, &[]), &mut keeps);
            batch.retain(&keeps);
            counts.filtered += (keeps.len() - batch.rows) as u64;
        }
        Ok(())
    }

    /// Refuses a list of far too many moves before it is made, and shows the progress of long runs.
    fn look_at_long_boards(
        &self,
        batch: &mut Batch,
        evaluator: &mut Evaluator,
        board_name: &str,
    ) -> Result<()> {
        if batch.masks.longest_board <= LONG_BOARD {
            return Ok(());
        }
        let lists_all_moves =
            |column: &&Column| column.needs.has(Needs::MOVES | Needs::NEXT_VALUES);
        if let Some(&column) = self.columns.iter().find(lists_all_moves) {
            self.evaluate(batch, evaluator, Needs::NOTHING, board_name)?;
            let least_bytes = evaluator.moves.counts.iter().map(|&count| 2 * count).enumerate();
            let refused = least_bytes
                .filter(|&(_, bytes)| bytes > self.job.max_row_bytes)
                .map(|(row, bytes)| (row, self.refusal(bytes, Some(column))));
            self.reject(batch, refused.collect(), board_name);
        }
        let longest = batch.masks.longest_runs().into_iter().max().unwrap_or(0) as usize;
        match (self.needs.has(Needs::VERDICT) && self.job.engine.uses_values())
            .then(|| self.job.prepare_values(longest))
        {
            Some(Err(error)) if error.kind() != ErrorKind::Limit => Err(error),
            _ => Ok(()),
        }
    }

    /// The rows past the limit, counted as CSV without quotes.
    fn too_large(&self, batch: &Batch, columns: &[Values]) -> Vec<(usize, Error)> {
        let (limit, boards) = (self.job.max_row_bytes, Values::Text(batch.cells(Batch::BOARD)));
        let (carried, results) = columns.split_at(self.carried.len());
        let carried = carried.iter().chain(self.is_per_move.then_some(&boards));
        // No board of a word has a megabyte of results, so most batches need only their text's size.
        let is_small = batch.masks.longest_board <= 64
            && limit >= (batch.text.len() * (carried.clone().count() + 1)) as u64 + 4 * SLICE_BYTES;
        if is_small || carried.clone().chain(results).map(Values::size_bound).sum::<u64>() <= limit
        {
            return Vec::new();
        }
        let refusal = |row: usize| {
            let mut bytes = carried.clone().map(|values| values.printed_len(row) + 1).sum::<u64>();
            let passes = results.iter().zip(self.columns).find(|(values, _)| {
                bytes += values.printed_len(row) + 1;
                bytes > limit
            });
            (bytes > limit).then(|| (row, self.refusal(bytes, passes.map(|(_, &column)| column))))
        };
        (0..batch.rows).filter_map(refusal).collect()
    }

    fn refusal(&self, bytes: u64, column: Option<Column>) -> Error {
        let cause = format!(
            "its output row would take {} bytes or more, past the limit of {}",
            grouped(bytes),
            grouped(self.job.max_row_bytes)
        );
        let help = match column.map(Column::name) {
            Some("moves") => {
                "moves grows with the square of the board: ask `columns` for move_starts instead"
            }
            Some("winning_moves") => {
                "winning_moves grows with the square of the board: ask `columns` for winning_starts or move_starts instead"
            }
            _ => {
                "ask for fewer `columns` (move_starts is the smallest list of moves) or `keep` fewer"
            }
        };
        Error::limit(cause).help(help).or_help("raise `max_row_bytes`")
    }
}
