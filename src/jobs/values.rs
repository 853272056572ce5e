//! The values of single runs or full rings, and their period.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::drive::{Out, drive, write_table};
use super::{Job, Summary};
use crate::columns::{Kind, Sink};
use crate::error::{Result, grouped};
use crate::game::values::Period;
use crate::game::{MAX_CELLS, Needs, Solver};
use crate::output::{Plan, Rejects, Target};

pub(crate) fn run(job: &Job, up_to: usize, only_period: bool, target: Target) -> Result<Summary> {
    let engine = &job.engine;
    if !only_period && !engine.uses_values() {
        // Checks the search limit before any work is done.
        Solver::new(engine, Needs::GRUNDY).load_all_plus(up_to.min(MAX_CELLS))?;
    }
    let period = engine.period(up_to)?;
    let mut summary = if only_period {
        write_period(job, period, target)
    } else {
        write_values(job, up_to, target)
    }?;
    if only_period {
        (summary.boards, summary.wins) = (up_to as u64 + 1, None);
    }
    summary.findings.push(match period {
        Some(Period { start, length }) => {
            format!("period {length} from length {start} on, proved by the Guy-Smith theorem")
        }
        None if engine.variant.misere => "no period is claimed in misère play".into(),
        None => format!("no period is proved yet by the lengths up to {}", grouped(up_to)),
    });
    Ok(summary)
}

fn write_period(job: &Job, period: Option<Period>, target: Target) -> Result<Summary> {
    let fields = vec![("rules", Kind::Word), ("period", Kind::Int), ("preperiod", Kind::Int)];
    write_table(job, &Plan::new(&job.output, Vec::new(), fields)?, target, |out| {
        out.sink().word(job.engine.variant.rules.to_string().as_bytes());
        for value in [period.map(|period| period.length), period.map(|period| period.start)] {
            match value {
                Some(value) => out.sink().int(value as u64),
                None => out.sink().null(),
            }
        }
        out.end_row()
    })
}

fn write_values(job: &Job, up_to: usize, target: Target) -> Result<Summary> {
    let (engine, mut next) = (&job.engine, 0);
    let values = engine.uses_values().then(|| engine.values(up_to)).transpose()?;
    let fields = vec![("length", Kind::Int), ("outcome", Kind::Word), ("grundy", Kind::Int)];
    engine.watch.total.store(up_to as u64 + 1, Relaxed);
    let read = |lengths: &mut Range<usize>, output_bytes: usize| {
        *lengths = next..(up_to + 1).min(next + output_bytes / 16);
        next = lengths.end;
        Ok((lengths.start < lengths.end).then_some(0))
    };
    let work = |solver: &mut Solver, lengths: &mut Range<usize>, out: &mut Out<()>| {
        for length in lengths.clone() {
            let value = match &values {
                Some(values) if engine.variant.circular => {
                    values.of_ring(&engine.variant.rules, length)
                }
                Some(values) => values.of_run(length),
                None => {
                    engine.watch.done.fetch_max(length as u64, Relaxed);
                    solver.load_all_plus(length).map(|()| solver.grundy())?
                }
            };
            out.sink().int(length as u64);
            out.sink().outcome(value.outcome());
            out.sink().int(value.get().into());
            out.account.counts.add(0, value.outcome().is_win());
            out.end_row()?;
        }
        engine.watch.done.fetch_max(lengths.end as u64, Relaxed);
        Ok(())
    };
    let plan = Plan::new(&job.output, Vec::new(), fields)?;
    Ok(drive(
        job,
        &plan,
        (target, Rejects::Fatal),
        read,
        || Solver::new(engine, Needs::GRUNDY),
        work,
    )?
    .summary)
}
