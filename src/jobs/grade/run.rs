//! The job: a verdict for each row, and the scores.

use super::answer::Task;
use super::judge::{Judge, Verdict};
use super::score::{self, Score};
use crate::base::{Error, Result};
use crate::batch::{BOOLEANS, Batch, CellKind, Field, Format, Kind, NULL, Text, Values};
use crate::columns::Column;
use crate::game::{Evaluator, GameOptions, Needs};
use crate::input::{Input, InputOptions, Purpose};
use crate::jobs::carry;
use crate::jobs::drive::{BlockWriter, Tally};
use crate::jobs::groups::{Groups, write_table};
use crate::jobs::job::{self, Common};
use crate::jobs::keys::KeyCounts;
use crate::jobs::options::{RowOptions, RunOptions};
use crate::jobs::rows::{Named, Reading};
use crate::jobs::summary::Summary;
use crate::output::{Output, OutputOptions};

/// The place of `read_as` among the job's own columns.
const READ_AS: usize = 3;

/// The options of [`grade`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Grade {
    /// The column, or the path, that holds the replies.
    pub answer_column: String,
    /// How they are read.
    pub judge: Judge,
    /// Adds `read_as`: the answer as it was understood.
    pub show_answer: bool,
    /// The input and result columns that group the scores.
    pub by: Vec<String>,
    /// The input columns to carry; all if `None`.
    pub keep: Option<Vec<String>>,
    /// The game.
    pub game: GameOptions,
    /// How to read.
    pub input: InputOptions,
    /// Which rows are left out.
    pub rows: RowOptions,
    /// How to write the rows. The name of the scores' file tells their format.
    pub output: OutputOptions,
    /// Threads, progress and cancelling.
    pub run: RunOptions,
}

#[derive(Default)]
struct Scores(Groups<Score>, KeyCounts);

impl Tally for Scores {
    fn absorb(&mut self, part: Self) {
        self.0.absorb(part.0);
        self.1.absorb(part.1);
    }
}

/// Writes each row with `verdict`, `correct` and `expected`, and to `scores` a row for each group.
pub fn grade<'a>(
    inputs: Vec<Input>,
    output: Output<'a>,
    scores: Option<Output<'a>>,
    options: &Grade,
) -> Result<Summary, Error> {
    let (judge, symbols) = (&options.judge, options.input.symbols);
    let common = Common {
        game: &options.game,
        output: &options.output,
        run: &options.run,
        rows: Some(&options.rows),
        may_be_page: false,
    };
    job::run(common, inputs, (output, scores), |job, sources, outputs| {
        judge.check(symbols)?;
        if outputs.scores.is_none() && !options.by.is_empty() {
            return Err(
                Error::usage("`by` groups the scores").help("name a file for them with `scores`")
            );
        }
        let expected = Column::named(["winning_moves", "outcome", "moves"][judge.task as usize])
            .expect("these are columns");
        let own = [
            ("verdict", Kind::Word),
            ("correct", Kind::Bool),
            ("expected", expected.kind),
            ("read_as", Kind::Carried),
        ]
        .map(|(name, kind)| Field::new(name, kind));
        let input = InputOptions {
            answer_column: Some(options.answer_column.clone()),
            ..options.input.clone()
        };
        let mut reading =
            Reading::open((job, outputs), sources, (input, &options.rows), own.to_vec())?;
        let answers =
            reading.dataset.select(&options.answer_column, "answer_column", Purpose::Answer)?;
        if answers == Batch::BOARD {
            return Err(Error::usage("the answers and the boards are the same column")
                .help("check `answer_column` and `board_column`"));
        }
        let by = options
            .by
            .iter()
            .map(|name| reading.find(name.trim(), "by"))
            .collect::<Result<Vec<_>>>()?;
        let by_fields: Vec<_> = by.iter().map(|&named| reading.group_field(named)).collect();
        let written = READ_AS + usize::from(options.show_answer);
        let spells_answers = options.show_answer
            || reading.filters_own(READ_AS)
            || by.contains(&Named::Own(READ_AS));
        let (carried, table) = carry::table(
            &mut reading.dataset,
            options.keep.as_deref(),
            own[..written].into(),
            &outputs.main,
        )?;
        reading.needs = by.iter().fold(Needs::KEY, |needs, named| needs | named.needs());
        (reading.carried, reading.columns) = (carried, vec![expected]);

        let Scores(groups, keys) = reading.run(
            (job, outputs),
            Some(table),
            |mut rows, out: &mut BlockWriter<Scores>| {
                let (batch, found) = (rows.batch, rows.found);
                let (boards, replies) = (batch.cells(Batch::BOARD), batch.cells(answers));
                let read: Vec<_> = (0..batch.rows)
                    .map(|row| {
                        judge.read(
                            &String::from_utf8_lossy(replies.cell(row)),
                            symbols,
                            boards.cell(row),
                        )
                    })
                    .collect();
                let verdicts: Vec<_> = (0..batch.rows)
                    .map(|row| {
                        judge.judge(read[row].as_ref(), (boards.cell(row), symbols), found, row)
                    })
                    .collect();
                // In misère play a board without moves is won, and a true `none` wins it.
                let correct = |row: usize| {
                    (judge.task != Task::Move || found.values[row] != 0).then(|| {
                        matches!(
                            verdicts[row],
                            Verdict::Winning | Verdict::NoMove | Verdict::Correct
                        )
                    })
                };
                let mut own = vec![
                    Values::Choices(
                        Verdict::NAMES,
                        verdicts.iter().map(|&verdict| verdict as u64).collect(),
                    ),
                    Values::Choices(
                        BOOLEANS,
                        (0..batch.rows).map(|row| correct(row).map_or(NULL, u64::from)).collect(),
                    ),
                ];
                own.extend(rows.columns.pop());
                let spelled = read.iter().map(|answer| {
                    answer.as_ref().map_or((Vec::new(), CellKind::Null), |answer| {
                        (answer.text(), CellKind::Text)
                    })
                });
                own.extend(spells_answers.then(|| Values::Text(Text::of(spelled))));

                let keeps = rows.passing(&own);
                let kept =
                    (0..batch.rows).filter(|&row| keeps.as_ref().is_none_or(|keeps| keeps[row]));
                let by: Vec<_> = by.iter().map(|named| named.values(batch, found, &own)).collect();
                out.tally.0.add(&by, kept.clone(), |row, score| {
                    let (legal, right) = chances(judge.task, found, row, boards.spans[row].len());
                    score.verdicts[verdicts[row] as usize] += 1;
                    score.legal.add(
                        !matches!(verdicts[row], Verdict::Illegal | Verdict::Unreadable),
                        legal,
                    );
                    correct(row).into_iter().for_each(|correct| score.right.add(correct, right));
                });
                let hashes: Vec<_> = found.keys().map(|key| key.hash).collect();
                kept.for_each(|row| out.tally.1.add(hashes[row], 0));
                rows.count(keeps.as_deref(), &mut out.counts);
                rows.columns.extend(own.into_iter().take(written));
                out.write_some(&rows.columns, keeps.as_deref())
            },
        )?;
        outputs.check_rejects(true)?;
        let groups = groups.sorted(by.len());
        outputs.summary.findings.extend(
            Score::sum(&groups).describe(judge.task).into_iter().chain([keys.describe(0, "key")]),
        );
        match &mut outputs.scores {
            Some(scores) if scores.format == Format::Html => {
                let what = [
                    "boards that can be won, on which the reply wins",
                    "outcomes that are right",
                    "lists of moves that are right",
                ][judge.task as usize];
                let names: Vec<_> = by_fields.iter().map(|field| &*field.name).collect();
                let page = score::page(
                    format!("Rules {}. Accuracy is the share of {what}.", job.engine.variant),
                    &names,
                    &groups,
                );
                scores.write_text(page.render(groups.len()).as_bytes())
            }
            Some(scores) => write_table(
                (job, scores),
                (by_fields, &score::FIELDS),
                &groups,
                score::columns,
                &mut outputs.summary.notices,
            ),
            None => Ok(()),
        }
    })
}

/// That a random player's answer is legal, and that it is right.
///
/// For a move, it names any cell and it makes any legal move; where there is none, it says so.
fn chances(task: Task, found: &Evaluator, row: usize, cells: usize) -> (f64, f64) {
    let moves = found.moves.counts[row];
    match task {
        Task::Move if moves == 0 => (1.0, 1.0),
        Task::Move => (
            f64::from(found.moves.start_count(row)) / cells as f64,
            found.winning_moves.counts[row] as f64 / moves as f64,
        ),
        Task::Outcome => (1.0, 0.5),
        Task::Moves => (1.0, 0.5f64.powi(moves.min(1000) as i32)),
    }
}
