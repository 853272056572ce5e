//! Computes the values of a `values` job, with its limits, its progress and its checkpoint.

use std::path::Path;

use super::checkpoint::Checkpoint;
use crate::base::{ErrorKind, Result};
use crate::game::Engine;
use crate::game::values::{MAX_LONG_RUN, Sequence, ValueVec};
use crate::pipeline::job::Job;
use crate::pipeline::parallel::block_queue::pool;

/// Refuses a request that is too long or too large, unless an early period will cut it short.
pub(super) fn start(engine: &Engine, known: Option<ValueVec>, up_to: usize) -> Result<Sequence> {
    let mut sequence = Sequence::new(engine.variant.rules.clone(), known);
    if up_to > MAX_LONG_RUN {
        sequence.require_quick_period(up_to, MAX_LONG_RUN, &engine.interrupt)?;
    } else if let Err(too_large) = sequence.reserve(up_to) {
        match sequence.require_quick_period(up_to, MAX_LONG_RUN, &engine.interrupt) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            Err(_) => return Err(too_large),
        }
    }
    Ok(sequence)
}

pub(super) fn compute(job: &Job, checkpoint: Option<&Path>, up_to: usize) -> Result<Sequence> {
    let _unsaved = checkpoint.map(|_| job.progress.hold_unsaved_work());
    let opened = checkpoint.map(|path| Checkpoint::open(path, &job.engine.variant.rules));
    let (mut checkpoint, known) = opened.transpose()?.unzip();
    let mut sequence = start(&job.engine, known.flatten(), up_to)?;
    let watch = |values: &ValueVec, checked: usize| {
        job.progress.set_values(checked, up_to);
        job.engine.interrupt.check()?;
        checkpoint.iter_mut().try_for_each(|file| file.save_if_due(values, checked))
    };
    let reached = pool(job.threads)?.install(|| sequence.reach(up_to, true, watch));
    job.progress.set_values(0, 0);
    if let Some(checkpoint) = &mut checkpoint {
        checkpoint.save(sequence.values(), sequence.values().len())?;
    }
    reached.map(|()| sequence)
}
