//! The main job: boards in, moves and verdicts out.

use super::carry;
use super::drive::{BlockWriter, SLICE_BYTES};
use super::job::{self, Common};
use super::options::{RowOptions, RunOptions};
use super::rows::{Evaluated, Reading};
use super::split::{SplitTally, Splits};
use super::summary::Summary;
use crate::base::{Error, Result};
use crate::batch::{BATCH_ROWS, BOOLEANS, Batch, Field, Kind, NULL, Values};
use crate::columns::Column;
use crate::game::{GameOptions, Move, Needs};
use crate::input::{self, Dataset, Input, InputOptions};
use crate::output::{Output, OutputOptions};

/// The last three are written only with `solve`.
const MOVE_FIELDS: [(&str, Kind); 6] = [
    ("move_start", Kind::Int),
    ("move_width", Kind::Int),
    ("next_board", Kind::Board),
    ("next_outcome", Kind::Word),
    ("next_grundy", Kind::Int),
    ("is_winning", Kind::Bool),
];

/// The options of [`analyze`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Analyze {
    /// Adds `outcome`, `grundy`, `winning_move_count` and `winning_moves`.
    pub solve: bool,
    /// The [result columns](crate::Column), in place of the default ones.
    pub columns: Option<Vec<String>>,
    /// Writes one row for each move.
    pub per_move: bool,
    /// The input columns to carry; all if `None`.
    pub keep: Option<Vec<String>>,
    /// Adds the column `split`.
    pub split: Option<Splits>,
    /// The game.
    pub game: GameOptions,
    /// How to read.
    pub input: InputOptions,
    /// Which rows are left out.
    pub rows: RowOptions,
    /// How to write.
    pub output: OutputOptions,
    /// Threads, progress and cancelling.
    pub run: RunOptions,
}

/// Writes each row of the inputs, followed by the results for its board.
pub fn analyze(inputs: Vec<Input>, output: Output, options: &Analyze) -> Result<Summary, Error> {
    let Analyze { solve, per_move, split, game, run, .. } = options;
    let common = Common {
        game,
        output: &options.output,
        run,
        rows: Some(&options.rows),
        may_be_page: false,
    };
    job::run(common, inputs, (output, None), |job, sources, outputs| {
        let columns = options.board_columns()?;
        let move_fields =
            MOVE_FIELDS.iter().filter(|_| *per_move).map(|&(name, kind)| Field::new(name, kind));
        let own = split.iter().map(|_| Splits::field()).chain(move_fields.clone());
        let mut reading = Reading::open(
            (job, outputs),
            sources,
            (options.input.clone(), &options.rows),
            own.collect(),
        )?;
        let written = if *solve { 6 } else { 3 };
        let results = columns
            .iter()
            .map(|column| column.field())
            .chain(move_fields.take(written))
            .chain(split.iter().map(|_| Splits::field()));
        let (carried, table) = carry::table(
            &mut reading.dataset,
            options.keep.as_deref(),
            results.collect(),
            &outputs.main,
        )?;
        let names = split.as_ref().map(Splits::names).unwrap_or_default();
        let solves_moves = *per_move
            && (*solve
                || (3..6).any(|field| reading.filters_own(field + usize::from(split.is_some()))));
        reading.needs = Needs::MOVES.when(*per_move)
            | Needs::NEXT_VALUES.when(solves_moves)
            | split.as_ref().map_or(Needs::NOTHING, Splits::needs);
        (reading.carried, reading.columns, reading.is_per_move) = (carried, columns, *per_move);

        let tally = reading.run(
            (job, outputs),
            Some(table),
            |rows, out: &mut BlockWriter<SplitTally>| {
                let labels = split.as_ref().map(|split| {
                    let indices = split.indices(rows.batch, rows.found);
                    split.count(&indices, rows.found, &mut out.tally);
                    Values::Choices(&names, indices.into())
                });
                if *per_move {
                    rows.count(None, &mut out.counts);
                    return write_moves(&rows, labels.as_ref(), (solves_moves, written), out);
                }
                let keeps = rows.passing(labels.as_slice());
                rows.count(keeps.as_deref(), &mut out.counts);
                let is_small = keeps.is_none()
                    && rows.batch.masks.longest_board <= 32
                    && rows.batch.text.len() < SLICE_BYTES as usize / 2
                    && game.rules.widest() <= 2;
                let mut columns = rows.columns;
                columns.extend(labels);
                if is_small {
                    out.write_slice(&columns)
                } else {
                    out.write_some(&columns, keeps.as_deref())
                }
            },
        )?;
        split.iter().for_each(|split| split.report(&tally, &mut outputs.summary));
        Ok(())
    })
}

/// The name, or the path, of the column in which [`analyze`] would find the boards.
///
/// `answer_column` names one that holds something else, however much it looks like boards.
pub fn find_board_column(
    input: Input,
    options: &InputOptions,
    answer_column: Option<&str>,
) -> Result<String, Error> {
    let options =
        InputOptions { answer_column: answer_column.map(String::from), ..options.clone() };
    let dataset = Dataset::open(input::list(vec![input])?, options, false, &Default::default())?;
    Ok(dataset.field(Batch::BOARD).name.to_string())
}

impl Analyze {
    fn board_columns(&self) -> Result<Vec<Column>> {
        let mut columns = match &self.columns {
            Some(names) => Column::list(names)?,
            None if self.per_move => Vec::new(),
            None => Column::DEFAULT.into(),
        };
        let solved: Vec<_> = Column::SOLVE
            .iter()
            .filter(|column| self.solve && !self.per_move && !columns.contains(column))
            .collect();
        columns.extend(solved);
        Ok(columns)
    }
}

/// A row for each move, and one for each board without any.
fn write_moves(
    rows: &Evaluated,
    labels: Option<&Values>,
    (is_solved, written): (bool, usize),
    out: &mut BlockWriter<SplitTally>,
) -> Result<()> {
    let Evaluated { batch, found, .. } = *rows;
    let (boards, mut next_values) = (batch.cells(Batch::BOARD), found.next_values.iter());
    let mut write = |moves: &[(usize, Option<Move>)]| {
        let of_row: Vec<_> = moves.iter().map(|step| step.0).collect();
        let part = |part: fn(Move) -> usize| {
            Values::ints(moves.iter().map(|step| step.1.map_or(NULL, |step| part(step) as u64)))
        };
        let mut own: Vec<_> = labels.map(|labels| labels.take(&of_row)).into_iter().collect();
        own.extend([
            part(|step| step.start),
            part(|step| step.width),
            Values::Text(boards.after_moves(batch.symbols.minus, moves.iter().copied())),
        ]);
        if is_solved {
            let values: Vec<_> = moves
                .iter()
                .map(|step| {
                    step.1.and_then(|_| next_values.next()).map_or(NULL, |&value| value.into())
                })
                .collect();
            let wins = values
                .iter()
                .map(|&value| if value == NULL { NULL } else { u64::from(value == 0) })
                .collect();
            own.extend([
                Values::outcomes(&values),
                Values::Ints(values.into()),
                Values::Choices(BOOLEANS, wins),
            ]);
        }
        let keeps = rows.passing(&own);
        let label = labels.map(|_| own.remove(0));
        let columns = rows.columns.iter().map(|values| values.take(&of_row));
        let columns: Vec<_> = columns.chain(own.into_iter().take(written)).chain(label).collect();
        out.write_some(&columns, keeps.as_deref())
    };
    let (slice, mut moves) = (
        (SLICE_BYTES as usize / batch.masks.longest_board.max(1)).clamp(1, 2 * BATCH_ROWS),
        Vec::new(),
    );
    for row in 0..batch.rows {
        moves.extend((found.moves.counts[row] == 0).then_some((row, None)));
        for stretch in 0..found.moves.stretches(row) {
            found.moves.for_each_in(row, stretch, |step| moves.push((row, Some(step))));
            while moves.len() >= slice {
                write(&moves[..slice])?;
                moves.drain(..slice);
            }
        }
    }
    write(&moves)
}
