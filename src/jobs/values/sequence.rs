//! Computes the values of a `values` job, with its limits, its progress and its checkpoint.

use std::path::Path;

use super::checkpoint::Checkpoint;
use crate::base::{ErrorKind, Result};
use crate::game::Engine;
use crate::game::values::{Cells, LongSequence, MAX_LONG_RUN};
use crate::jobs::runner::Job;

/// Refuses a request that is too long or too large, unless an early period will cut it short.
pub(super) fn start(engine: &Engine, known: Option<Cells>, up_to: usize) -> Result<LongSequence> {
    let mut sequence = LongSequence::new(engine.variant.rules.clone(), known);
    let hunt_period = || {
        let mut short = engine.sequence();
        short.limit = MAX_LONG_RUN;
        short.reach(up_to.max(MAX_LONG_RUN + 1), &engine.interrupt)
    };
    if up_to > MAX_LONG_RUN {
        hunt_period()?;
    } else if let Err(too_large) = sequence.reserve(up_to) {
        hunt_period().map_err(|error| match error.kind() {
            ErrorKind::Interrupted => error,
            _ => too_large,
        })?;
    }
    Ok(sequence)
}

pub(super) fn compute(job: &Job, checkpoint: Option<&Path>, up_to: usize) -> Result<LongSequence> {
    let _unsaved = checkpoint.map(|_| job.progress.hold_unsaved_work());
    let opened = checkpoint.map(|path| Checkpoint::open(path, &job.engine.variant.rules));
    let (mut checkpoint, known) = opened.transpose()?.unzip();
    let mut sequence = start(&job.engine, known.flatten(), up_to)?;
    let watch = |cells: &Cells, checked: usize| {
        job.progress.set_values(checked, up_to);
        job.engine.interrupt.check()?;
        checkpoint.iter_mut().try_for_each(|file| file.save_if_due(cells, checked))
    };
    let reached = crate::run::pool(job.threads)?.install(|| sequence.reach(up_to, watch));
    job.progress.set_values(0, 0);
    if let Some(checkpoint) = &mut checkpoint {
        checkpoint.save(sequence.cells(), sequence.cells().len())?;
    }
    reached.map(|()| sequence)
}
