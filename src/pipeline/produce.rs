//! The parallel loop for a command that reads no rows, and makes its own.

use std::sync::Mutex;

use super::job::Job;
use super::output::ordered_sink::OrderedSink;
use super::output::outputs::Outputs;
use super::output::row_writer::{RowWriter, on_all_threads};
use super::parallel::block_queue::{BlockKind, BlockQueue};
use crate::base::{Result, lock};
use crate::batch::OutputSchema;

/// Writes a table of `schema`.
///
/// `fill` puts the next piece of work into a block, given the bytes of output that it should make.
/// `work` turns a block into rows, with the state that `new_state` has made for its thread.
pub(crate) fn produce_rows<B: Default + Send, S>(
    job: &Job,
    outputs: &mut Outputs,
    schema: OutputSchema,
    mut fill: impl FnMut(&mut B, usize) -> Result<BlockKind> + Send,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut B, &mut S, &mut RowWriter) -> Result<()> + Sync,
) -> Result<()> {
    let encoding = outputs.main.start(&job.described(schema))?;
    let output_bytes = encoding.block_bytes();
    let blocks = BlockQueue::new(move |block: &mut B| fill(block, output_bytes));
    // These rows come from no input, so the counts of any inputs stay as they are.
    let inputs = std::mem::take(&mut outputs.summary.inputs);
    let sink = Mutex::new(OrderedSink::new(job, outputs, false));
    let ran = on_all_threads(job, &sink, &encoding, &blocks, |out| {
        let (mut block, mut state) = (B::default(), new_state());
        while blocks.read(&mut block, &mut out.turn)? {
            work(&mut block, &mut state, out)?;
            job.progress.add_boards(out.counts.boards);
            out.flush()?;
        }
        Ok(())
    });
    lock(&sink).close();
    outputs.summary.inputs = inputs;
    ran
}
