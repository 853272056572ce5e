//! The values of single runs or full rings, their period, and the misère quotient.

use std::ops::Range;

use super::runner::{BlockWriter, Frame, Job, Outputs, Subject, drive};
use super::{RunOptions, Summary};
use crate::base::{Error, Result, grouped};
use crate::batch::{self, Kind, NULL, OutputSchema, words};
use crate::game::quotient::Effort;
use crate::game::values::Period;
use crate::game::{Engine, Evaluator, GameOptions, MAX_BOARD_CELLS, Masks, Needs, Rules};
use crate::output::{Output, OutputOptions};
use crate::run::Extent;

/// The longest run without a period that is quick to prove. That of 0.354 takes over 20,000,000.
const MAX_LISTED_RUN: usize = 25_000_000;
const PERIOD_FIELDS: [(&str, Kind); 5] = [
    ("rules", Kind::Word),
    ("period", Kind::Int),
    ("preperiod", Kind::Int),
    ("searched_to", Kind::Int),
    ("max_value", Kind::Int),
];

/// The options of [`values`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Values {
    /// The longest run, or ring.
    pub up_to: u64,
    /// Writes only the period that these lengths prove, and where it starts.
    pub period: bool,
    /// In misère play: writes the size of the quotient up to each length.
    pub quotient: bool,
    /// With `period`: scans these codes, in place of the game's own.
    pub codes: Vec<Rules>,
    /// The game.
    pub game: GameOptions,
    /// How to write.
    pub output: OutputOptions,
    /// Threads, progress and cancelling.
    pub run: RunOptions,
}

/// Writes `length`, `outcome` and `grundy` for one run, or one full ring, of each length from 0 on.
pub fn values(output: Output, options: &Values) -> Result<Summary, Error> {
    Frame::new(output, &options.game, &options.output, &options.run).run(|job, _, outputs| {
        let (engine, up_to) = (&job.engine, options.up_to.min(i64::MAX as u64 / 4) as usize);
        outputs.summary.subject = Subject::Lengths;
        if options.quotient && (options.period || !engine.variant.misere) {
            return Err(Error::usage("`quotient` lists the quotients of misère play")
                .help("pass `misere`, and leave `period` out"));
        } else if !options.codes.is_empty() && !options.period {
            return Err(Error::usage("several `rules` are scanned for their periods alone")
                .help("pass `period`, or one code"));
        } else if !options.codes.is_empty() {
            return scan(job, outputs, options, up_to);
        }
        if options.quotient {
            write_quotients(job, outputs, up_to)?;
        } else if !options.period && !engine.uses_values() {
            // Checks the search limit before any work is done.
            value_by_search(&mut Evaluator::new(engine), up_to.min(MAX_BOARD_CELLS), true)?;
        }
        if !engine.variant.misere {
            engine.sequence().limit = MAX_LISTED_RUN;
            job.prepare_values(up_to)?;
        }
        let found =
            Scanned::of(engine, up_to, if options.period { Effort::FULL } else { Effort::QUICK })?;
        if options.period {
            let encoders =
                outputs.main.start(&job.described(OutputSchema::of(&PERIOD_FIELDS[..3])))?;
            outputs.main.write_rows(&encoders, &found.columns(&engine.variant.rules)[..3])?;
            outputs.summary.boards = up_to as u64 + 1;
        } else if !options.quotient {
            write_values(job, outputs, up_to)?;
        }
        let theorem = if engine.variant.misere {
            "for the misère quotient"
        } else {
            "by the Guy-Smith theorem"
        };
        outputs.summary.findings.push(match found.period {
            Some(Period { start, length }) => {
                format!("period {length} from length {start} on, proved {theorem}")
            }
            None if engine.variant.misere => format!(
                "no period is proved by the misère quotient up to {}",
                grouped(found.searched_to)
            ),
            None => format!("no period is proved yet by the lengths up to {}", grouped(up_to)),
        });
        Ok(())
    })
}

/// What the lengths up to some limit show.
struct Scanned {
    period: Option<Period>,
    /// The last length that the proof needs, or else that was looked at.
    searched_to: usize,
    /// In misère play there is none.
    max_value: u64,
}

impl Scanned {
    fn of(engine: &Engine, up_to: usize, effort: Effort) -> Result<Self> {
        let (rules, circular) = (&engine.variant.rules, engine.variant.circular);
        if engine.variant.misere {
            let quotient = engine.quotient(false, up_to, effort)?;
            let period = quotient.period.filter(|period| period.last_run_needed(rules) <= up_to);
            let searched_to = period
                .map_or(up_to.min(quotient.reach() - 1), |period| period.last_run_needed(rules));
            let of_rings =
                |period: Period| period.of_rings(rules, |ring| quotient.of_ring(rules, ring));
            return Ok(Self {
                period: if circular { period.map(of_rings) } else { period },
                searched_to,
                max_value: NULL,
            });
        }
        let mut sequence = engine.sequence();
        sequence.limit = MAX_LISTED_RUN;
        sequence.reach(up_to, &engine.interrupt)?;
        let values = sequence.with_latest_period();
        let searched_to = values
            .period(rules, false, up_to)
            .map_or(up_to, |period| period.last_run_needed(rules));
        Ok(Self {
            period: values.period(rules, circular, up_to),
            searched_to,
            max_value: values.largest(searched_to).get().into(),
        })
    }

    fn columns(&self, rules: &Rules) -> Vec<batch::ColumnValues<'static>> {
        let [length, start] =
            self.period.map_or([NULL; 2], |period| [period.length as u64, period.start as u64]);
        let numbers = [length, start, self.searched_to as u64, self.max_value]
            .map(|number| batch::ColumnValues::Ints(vec![number].into()));
        [words([rules.to_string()].into_iter())].into_iter().chain(numbers).collect()
    }
}

/// Codes differ a thousandfold in their cost, so each thread takes the next as soon as it is free.
fn scan(job: &Job, outputs: &mut Outputs, options: &Values, up_to: usize) -> Result<()> {
    use rayon::prelude::*;
    let scan_one = |rules: &Rules| {
        let engine = Engine::new(
            &GameOptions { rules: rules.clone(), ..options.game.clone() },
            1,
            job.engine.interrupt.clone(),
        );
        let found = Scanned::of(&engine, up_to, Effort::FULL);
        job.progress.advance(1);
        found
    };
    job.progress.start(options.codes.len() as u64);
    let found = crate::run::pool(job.threads)?
        .install(|| options.codes.par_iter().with_max_len(1).map(scan_one).collect::<Vec<_>>());
    let (encoders, mut solved) =
        (outputs.main.start(&job.described(OutputSchema::of(&PERIOD_FIELDS)))?, 0);
    let mut encoder = encoders.encoder();
    for (rules, found) in options.codes.iter().zip(found) {
        let found = found?;
        solved += u64::from(found.period.is_some());
        encoder.encode(&found.columns(rules))?;
    }
    (outputs.summary.subject, outputs.summary.boards) =
        (Subject::Codes, options.codes.len() as u64);
    outputs.summary.findings.push(format!("{} of them have a proved period", grouped(solved)));
    encoder.seal().and_then(|()| outputs.main.write(&mut encoder, 0))
}

/// With `only_checks`, no search is made.
fn value_by_search(evaluator: &mut Evaluator, length: usize, only_checks: bool) -> Result<u64> {
    let masks = Masks::all_plus(length, evaluator.engine.variant.circular);
    if only_checks {
        return evaluator
            .refusals(&masks, Needs::GRUNDY)?
            .pop()
            .map_or(Ok(0), |refusal| Err(refusal.1));
    }
    evaluator.evaluate_one(&masks, Needs::GRUNDY).map(|()| evaluator.values[0])
}

fn write_values(job: &Job, outputs: &mut Outputs, up_to: usize) -> Result<()> {
    let (engine, mut next) = (&job.engine, 0);
    let (rules, circular) = (&engine.variant.rules, engine.variant.circular);
    let values = engine.uses_values().then(|| engine.values(up_to)).transpose()?;
    let quotient = (engine.uses_theory && engine.variant.misere)
        .then(|| engine.quotient(true, up_to, Effort::QUICK))
        .transpose()?;
    let read = |(lengths, _): &mut (Range<usize>, Evaluator), output_bytes: usize| {
        *lengths = next..(up_to + 1).min(next + output_bytes / 16);
        next = lengths.end;
        Ok(Extent::last_if(next > up_to))
    };
    let work = |(lengths, evaluator): &mut (Range<usize>, Evaluator), out: &mut BlockWriter<()>| {
        let mut value = |length: usize| match (
            &values,
            quotient.as_ref().filter(|quotient| length < quotient.reach()),
        ) {
            (Some(values), _) => {
                Ok(if circular { values.of_ring(rules, length) } else { values.of_run(length) }
                    .get()
                    .into())
            }
            (_, Some(quotient)) => Ok(quotient.of_lone(rules, length, circular).into()),
            _ => value_by_search(evaluator, length, false),
        };
        let step = if values.is_some()
            || quotient.as_ref().is_some_and(|quotient| up_to < quotient.reach())
        {
            batch::BATCH_ROWS
        } else {
            1
        };
        for first in lengths.clone().step_by(step) {
            let lengths = first..lengths.end.min(first + step);
            let found = lengths.clone().map(&mut value).collect::<Result<Vec<u64>>>()?;
            out.counts.boards += found.len() as u64;
            out.counts.wins += found.iter().filter(|&&value| value != 0).count() as u64;
            job.progress.advance(found.len() as u64);
            out.write(&[
                batch::ColumnValues::ints(lengths.map(|length| length as u64)),
                batch::ColumnValues::outcomes(&found),
                batch::ColumnValues::Ints(found.into()),
            ])?;
        }
        Ok(())
    };
    job.progress.start(up_to as u64 + 1);
    outputs.summary.wins = Some(0);
    let table =
        OutputSchema::of(&[("length", Kind::Int), ("outcome", Kind::Word), ("grundy", Kind::Int)]);
    drive(job, outputs, table, || (0..0, Evaluator::new(engine)), read, work)
}

/// In text each row goes out as soon as it is proved, since the next may take for ever.
fn write_quotients(job: &Job, outputs: &mut Outputs, up_to: usize) -> Result<()> {
    let (engine, variant) = (&job.engine, &job.engine.variant);
    let table = OutputSchema::of(&[
        ("length", Kind::Int),
        ("outcome", Kind::Word),
        ("order", Kind::Int),
        ("losing_elements", Kind::Int),
    ]);
    job.progress.start(up_to as u64 + 1);
    drive(
        job,
        outputs,
        table,
        || (),
        |(), _| Ok(Extent::Last),
        |(), out: &mut BlockWriter<()>| {
            for length in 0..=up_to {
                let quotient = engine.quotient(false, length, Effort::UNLIMITED)?;
                if length >= quotient.reach() {
                    let cause = format!(
                        "the quotient of {} outgrows what can be held at a run of {}",
                        variant.rules,
                        grouped(length)
                    );
                    return Err(Error::limit(cause)
                        .help("lower `up_to`; the quotient may be infinite from there on"));
                }
                let number = |number: usize| batch::ColumnValues::Ints(vec![number as u64].into());
                let outcome = batch::ColumnValues::outcomes(&[quotient
                    .of_lone(&variant.rules, length, variant.circular)
                    .into()]);
                out.write(&[
                    number(length),
                    outcome,
                    number(quotient.order()),
                    number(quotient.losing_elements()),
                ])?;
                out.counts.boards += 1;
                job.progress.advance(1);
                if quotient.period.is_none() {
                    out.flush_text()?;
                }
            }
            Ok(())
        },
    )
}
