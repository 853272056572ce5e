//! The outputs of `values` that have a row for each length, or for some of the lengths.

use std::ops::Range;

use crate::base::{Error, Result, counted, grouped};
use crate::batch::{BATCH_ROWS, ColumnValues, Kind, OutputSchema, words};
use crate::game::quotient::Effort;
use crate::game::values::Sequence;
use crate::game::{Evaluator, GenusSearch, MAX_BOARD_CELLS, Masks, Needs};
use crate::pipeline::job::Job;
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::output::row_writer::RowWriter;
use crate::pipeline::parallel::block_queue::BlockKind;
use crate::pipeline::produce::produce_rows;

const VALUE_FIELDS: [(&str, Kind); 3] =
    [("length", Kind::Int), ("outcome", Kind::Word), ("grundy", Kind::Int)];
const SELECTION_FIELDS: [(&str, Kind); 2] = [("length", Kind::Int), ("grundy", Kind::Int)];
/// About how many bytes a row takes.
const ROW_BYTES: usize = 16;

/// Hands the lengths from 0 to `last` to the threads, `step` of them at a time.
fn for_lengths<S>(
    job: &Job,
    outputs: &mut Outputs,
    fields: &[(&str, Kind)],
    Lengths { last, step }: Lengths,
    new_state: impl Fn() -> S + Sync,
    write: impl Fn(&mut S, Range<usize>, &mut RowWriter) -> Result<()> + Sync,
) -> Result<()> {
    let mut next = 0;
    let read = |lengths: &mut Range<usize>, output_bytes: usize| {
        *lengths = next..(last + 1).min(next + output_bytes / ROW_BYTES);
        next = lengths.end;
        Ok(BlockKind::last_if(next > last))
    };
    let work = |lengths: &mut Range<usize>, state: &mut S, out: &mut RowWriter| {
        for first in lengths.clone().step_by(step) {
            let lengths = first..lengths.end.min(first + step);
            write(state, lengths.clone(), out)?;
            out.counts.boards += lengths.len() as u64;
            job.progress.advance(lengths.len() as u64);
        }
        Ok(())
    };
    job.progress.start(last as u64 + 1);
    produce_rows(job, outputs, OutputSchema::of(fields), read, new_state, work)
}

struct Lengths {
    last: usize,
    step: usize,
}

fn value_columns(lengths: Range<usize>, values: Vec<u64>) -> Vec<ColumnValues<'static>> {
    vec![
        ColumnValues::ints(lengths.map(|length| length as u64)),
        ColumnValues::outcomes(&values),
        ColumnValues::Ints(values.into()),
    ]
}

fn count_wins(values: &[u64]) -> u64 {
    values.iter().filter(|&&value| value != 0).count() as u64
}

/// Writes a row for every length, with the Grundy value that `value_of` finds for it.
fn write_every_length<S>(
    job: &Job,
    outputs: &mut Outputs,
    all: Lengths,
    new_state: impl Fn() -> S + Sync,
    value_of: impl Fn(&mut S, usize) -> Result<u64> + Sync,
) -> Result<()> {
    outputs.summary.wins = Some(0);
    for_lengths(job, outputs, &VALUE_FIELDS, all, new_state, |state, lengths, out| {
        let mut values = Vec::with_capacity(lengths.len());
        for length in lengths.clone() {
            values.push(value_of(state, length)?);
        }
        out.counts.wins += count_wins(&values);
        out.write_rows(&value_columns(lengths, values))
    })
}

pub(super) fn write_values(
    job: &Job,
    outputs: &mut Outputs,
    sequence: &Sequence,
    up_to: usize,
) -> Result<()> {
    let value = |(): &mut (), length| {
        if job.engine.variant.circular {
            Ok(sequence.of_ring(length).into())
        } else {
            Ok(sequence.of_run(length).into())
        }
    };
    write_every_length(job, outputs, Lengths { last: up_to, step: BATCH_ROWS }, || (), value)
}

/// Refuses a list whose longest run is past the search limit, before any work is done.
pub(super) fn check_search_limit(job: &Job, up_to: usize) -> Result<()> {
    let (engine, rules) = (&job.engine, &job.engine.variant.rules);
    if rules.splits_without_flipping() {
        // Such a game has no boards, so the quotient must answer alone.
        let reach = engine.quotient(true, up_to, Effort::FULL)?.reach();
        let cause = format!("the misère values of {rules} are known up to {}", grouped(reach - 1));
        return if up_to < reach {
            Ok(())
        } else {
            Err(Error::limit(cause).help("lower `up_to`, or pass `genus`"))
        };
    }
    let masks = Masks::all_plus(up_to.min(MAX_BOARD_CELLS), engine.variant.circular);
    let refusal = Evaluator::new(engine).refusals(&masks, Needs::GRUNDY)?.pop();
    refusal.map_or(Ok(()), |(_, error)| Err(error))
}

/// The values come from the misère quotient as far as it reaches, and from a search beyond it.
pub(super) fn write_searched(job: &Job, outputs: &mut Outputs, up_to: usize) -> Result<()> {
    let (engine, variant) = (&job.engine, &job.engine.variant);
    let quotient = (engine.uses_theory && variant.misere)
        .then(|| engine.quotient(true, up_to, Effort::QUICK))
        .transpose()?;
    let covering = |length: usize| quotient.as_ref().filter(|quotient| length < quotient.reach());
    let value = |evaluator: &mut Evaluator, length: usize| match covering(length) {
        Some(quotient) => Ok(quotient.of_lone(&variant.rules, length, variant.circular).into()),
        None => {
            evaluator.evaluate_one(&Masks::all_plus(length, variant.circular), Needs::GRUNDY)?;
            Ok(evaluator.values[0])
        }
    };
    let all = Lengths { last: up_to, step: if covering(up_to).is_some() { BATCH_ROWS } else { 1 } };
    write_every_length(job, outputs, all, || Evaluator::new(engine), value)
}

pub(super) fn write_genera(
    job: &Job,
    outputs: &mut Outputs,
    limit: u64,
    up_to: usize,
) -> Result<()> {
    let variant = &job.engine.variant;
    let mut search = GenusSearch::new(&variant.rules, up_to, limit, &job.engine.interrupt)?;
    let (mut values, mut genera) = (Vec::new(), Vec::new());
    job.progress.start(up_to as u64 + 1);
    for length in 0..=up_to {
        let genus = search.of_lone(length, variant.circular)?;
        values.push(genus.misere_value(0).into());
        genera.push(genus.to_string());
        job.progress.advance(1);
    }
    outputs.summary.boards = values.len() as u64;
    outputs.summary.wins = Some(count_wins(&values));
    let mut columns = value_columns(0..up_to + 1, values);
    columns.push(words(genera.into_iter()));
    let fields = [&VALUE_FIELDS[..], &[("genus", Kind::Word)]].concat();
    let encoding = outputs.main.start(&job.described(OutputSchema::of(&fields)))?;
    outputs.main.write_rows(&encoding, &columns)
}

/// The length and the value of each run whose value is larger than all before it.
pub(super) fn records(sequence: &Sequence, up_to: usize) -> Vec<(usize, u16)> {
    let mut records = vec![(0, 0)];
    // Past the table the values only repeat.
    for run in 1..sequence.values().len().min(up_to + 1) {
        if sequence.of_run(run) > records[records.len() - 1].1 {
            records.push((run, sequence.of_run(run)));
        }
    }
    records
}

fn selection_columns(runs: &[(usize, u16)]) -> [ColumnValues<'static>; 2] {
    [
        ColumnValues::ints(runs.iter().map(|&(run, _)| run as u64)),
        ColumnValues::ints(runs.iter().map(|&(_, value)| value.into())),
    ]
}

pub(super) fn write_records(
    job: &Job,
    outputs: &mut Outputs,
    sequence: &Sequence,
    up_to: usize,
) -> Result<()> {
    let encoding = outputs.main.start(&job.described(OutputSchema::of(&SELECTION_FIELDS)))?;
    outputs.summary.boards = up_to as u64 + 1;
    outputs.main.write_rows(&encoding, &selection_columns(&records(sequence, up_to)))
}

pub(super) fn write_rare(
    job: &Job,
    outputs: &mut Outputs,
    sequence: &Sequence,
    up_to: usize,
) -> Result<()> {
    let rules = &job.engine.variant.rules;
    let Some((colouring, count)) = sequence.histogram(up_to).best_colouring(rules, up_to) else {
        let cause =
            format!("every value of {rules} up to {} is 0, so no run is rare", grouped(up_to));
        return Err(Error::usage(cause).help("raise `up_to`"));
    };
    outputs.summary.notices.push(colouring.to_string());
    let is_rare = |&(run, value): &(usize, u16)| colouring.is_rare(value, run);
    // The histogram leaves out the run of no cells, which published counts include.
    let count = count + usize::from(is_rare(&(0, 0)));
    let rare_among =
        |lengths: Range<usize>| lengths.map(|run| (run, sequence.of_run(run))).filter(is_rare);
    // A table that proves a period holds it twice. If it has all rare runs, no later run is rare.
    let table_end = sequence.values().len().min(up_to + 1);
    let last = if rare_among(0..table_end).count() == count { table_end - 1 } else { up_to };
    let all = Lengths { last, step: 16 * BATCH_ROWS };
    for_lengths(
        job,
        outputs,
        &SELECTION_FIELDS,
        all,
        || (),
        |(), lengths, out| out.write_rows(&selection_columns(&Vec::from_iter(rare_among(lengths)))),
    )?;
    outputs.summary.boards = up_to as u64 + 1;
    outputs.summary.findings.push(counted(count as u64, "rare run"));
    Ok(())
}

pub(super) fn write_b_file(
    job: &Job,
    outputs: &mut Outputs,
    sequence: &Sequence,
    up_to: usize,
) -> Result<()> {
    const LINES_AT_ONCE: usize = 1 << 16;
    let (mut text, mut number) = (String::new(), itoa::Buffer::new());
    job.progress.start(up_to as u64 + 1);
    for first in (0..=up_to).step_by(LINES_AT_ONCE) {
        let runs = first..(up_to + 1).min(first + LINES_AT_ONCE);
        text.clear();
        for run in runs.clone() {
            text += number.format(run);
            text += " ";
            text += number.format(sequence.of_run(run));
            text += "\n";
        }
        job.progress.check()?;
        outputs.main.write_text(text.as_bytes())?;
        outputs.summary.boards += runs.len() as u64;
        job.progress.advance(runs.len() as u64);
    }
    Ok(())
}
