//! The road that every row takes.

use std::sync::Mutex;

use super::batch_rows::BatchRows;
use super::block_decoder::BlockDecoder;
use super::input::reader::Block;
use super::job::Job;
use super::plan::resolved::Plan;
use super::relay::Relay;
use super::row_writer::RowWriter;
use super::sifter::Sifter;
use super::step::{Step, Tallies};
use crate::base::{Result, lock};

/// What the threads of a job share while they read.
pub(crate) struct Road<'a, S: Step> {
    pub(crate) job: &'a Job,
    pub(crate) plan: &'a Plan,
    pub(crate) blocks: Relay<'a, Block>,
    pub(crate) keeps_rejects: bool,
    /// The command's own part of the work. Each thread takes a copy.
    pub(crate) step: S,
    pub(crate) tallies: Mutex<Tallies<S::Tally>>,
}

impl<S: Step> Road<'_, S> {
    /// The main job. Each thread runs this until the inputs end.
    pub(crate) fn travel(&self, out: &mut RowWriter) -> Result<()> {
        let (job, plan) = (self.job, self.plan);
        let mut block = Block::default();
        let mut sifter = Sifter::new(job, plan, self.keeps_rejects);
        let mut step = self.step.clone();

        // Read: the threads take turns to cut a block of whole rows from the inputs.
        while self.blocks.read(&mut block, &mut out.turn)? {
            let mut decoder = BlockDecoder::new(job, &mut block, self.keeps_rejects);
            let mut tally = S::Tally::default();
            let batch = &mut block.batch;

            // Decode: the next rows become a batch of columns, with their boards as bit masks.
            while decoder.decode_next(batch, out)? {
                // Filter: a board that fails a condition costs nothing further.
                out.counts.filtered += sifter.filter(batch, &mut decoder.progress)?;

                // Evaluate: find the moves, and whatever else the plan needs.
                sifter.evaluate(batch, &mut decoder.progress)?;

                // The command may refuse some boards too, or find that they are duplicates.
                let sifted = step.sift(sifter.boards(batch), &mut out.turn)?;
                out.counts.duplicates += sifter.take_out(sifted, batch, &mut decoder.progress)?;

                // Encode: a board gives one row, or as many as the command's step makes of it.
                let rows = BatchRows { plan, boards: sifter.boards(batch) };
                let counted = rows.encode(&mut step, &mut tally, &mut decoder.progress, out)?;
                decoder.progress.end_batch(counted);
            }

            // Write: the block waits until all earlier ones are written.
            let fate = out.write_block()?;
            lock(&self.tallies).add(out.input, tally, fate);

            // An idle thread must not hold on to the memory of a large row.
            if block.is_large() {
                block = Block::default();
                sifter = Sifter::new(job, plan, self.keeps_rejects);
            }
        }
        Ok(())
    }
}
