//! The outputs of `values` that describe the misère quotient.

use std::sync::Arc;

use crate::base::{Error, Result, grouped};
use crate::batch::{ColumnValues, Kind, OutputSchema};
use crate::game::quotient::{Effort, Presentation, Quotient};
use crate::pipeline::job::Job;
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::parallel::block_queue::pool;

const SIZE_FIELDS: [(&str, Kind); 4] = [
    ("length", Kind::Int),
    ("outcome", Kind::Word),
    ("order", Kind::Int),
    ("losing_elements", Kind::Int),
];
/// A presentation lists the word of every run, and is held in memory.
const MAX_PRESENTED_RUN: usize = 1_000_000;

/// The quotient of the runs of up to `length` cells, however long it takes. Call it in a pool.
fn quotient_up_to(job: &Job, length: usize) -> Result<Arc<Quotient>> {
    let mut builder = job.engine.quotient_builder(false);
    builder.is_parallel = true;
    let quotient = builder.reach(length, Effort::UNLIMITED, &job.engine.interrupt);
    builder.is_parallel = false;
    let quotient = quotient?;
    if length < quotient.reach() {
        return Ok(quotient);
    }
    let cause = format!(
        "the quotient of {} outgrows what can be held at a run of {}",
        job.engine.variant.rules,
        grouped(quotient.reach())
    );
    let help = "lower `up_to`, or raise `max_order`; the quotient may be infinite from there on";
    Err(Error::limit(cause).help(help))
}

/// The next row may take forever. So text shows each row as soon as it is proved, and a job that is
/// stopped keeps its rows.
pub(super) fn write_sizes(job: &Job, outputs: &mut Outputs, up_to: usize) -> Result<()> {
    let variant = &job.engine.variant;
    let mut encoder = outputs.main.start(&job.described(OutputSchema::of(&SIZE_FIELDS)))?.encoder();
    outputs.keeps_rows_if_stopped = true;
    job.progress.start(up_to as u64 + 1);
    let proved = pool(job.threads)?.install(|| {
        for length in 0..=up_to {
            job.progress.check()?;
            let quotient = quotient_up_to(job, length)?;
            let number = |number: usize| ColumnValues::Ints(vec![number as u64].into());
            let value = quotient.of_lone(&variant.rules, length, variant.circular);
            encoder.encode(&[
                number(length),
                ColumnValues::outcomes(&[value.into()]),
                number(quotient.order()),
                number(quotient.losing_elements()),
            ])?;
            outputs.summary.boards += 1;
            job.progress.advance(1);
            if encoder.is_full() || (encoder.is_text() && quotient.period.is_none()) {
                encoder.seal()?;
                outputs.main.write(&mut encoder, 0)?;
            }
        }
        Ok(())
    });
    encoder.seal()?;
    outputs.main.write(&mut encoder, 0).and(proved)
}

pub(super) fn write_presentation(job: &Job, outputs: &mut Outputs, up_to: usize) -> Result<()> {
    if up_to > MAX_PRESENTED_RUN {
        let cause = format!("a `presentation` lists runs of up to {}", grouped(MAX_PRESENTED_RUN));
        return Err(Error::limit(cause).help("lower `up_to`"));
    }
    let quotient = pool(job.threads)?.install(|| quotient_up_to(job, up_to))?;
    let mut json =
        serde_json::to_string(&Presentation::of(&quotient, up_to)?).expect("words are JSON");
    json.push('\n');
    outputs.summary.boards = up_to as u64 + 1;
    outputs.main.write_text(json.as_bytes())
}
