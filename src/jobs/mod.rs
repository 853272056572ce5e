//! One file for each job. A job joins input, game, columns and output on the pipeline.

pub(crate) mod analyze;
mod drive;
pub(crate) mod generate;
pub(crate) mod grade;
mod keys;
mod rows;
pub(crate) mod split;
pub(crate) mod summarize;
pub(crate) mod values;

use std::sync::Arc;

use crate::error::Result;
use crate::game::Engine;
use crate::input::{Input, InputOptions, Layout, Source};
use crate::output::{OutputOptions, Rejects, Target};

pub(crate) const MAX_THREADS: usize = 1024;

/// What all jobs have in common.
pub(crate) struct Job {
    pub(crate) engine: Arc<Engine>,
    /// 0 is one for each core.
    pub(crate) threads: usize,
    pub(crate) input: InputOptions,
    pub(crate) output: OutputOptions,
}

/// The two ends of a job.
pub(crate) struct Ends<'a> {
    pub(crate) inputs: Vec<Input<'a>>,
    pub(crate) target: Target<'a>,
    pub(crate) rejects: Rejects<'a>,
}

impl Job {
    fn threads(&self) -> usize {
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads.min(MAX_THREADS),
        }
    }

    /// Opens the inputs of a job whose output rows begin with the input's.
    fn open<'a>(
        &self,
        inputs: Vec<Input<'a>>,
        target: &Target,
        mut options: InputOptions,
    ) -> Result<(Source<'a>, Layout)> {
        options.ignores_new_keys = self.output.keep.is_some();
        let (mut source, layout) = Source::open(inputs, options, self.engine.watch.clone())?;
        source.keeps_types = target.is_typed(self.output.format);
        Ok((source, layout))
    }
}

/// What a job did. Every input row is among the boards, the rejected rows or the empty rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Boards that were analysed.
    pub boards: u64,
    /// Legal moves on all of them.
    pub moves: u64,
    /// Boards that the player to move wins, if the job had to know.
    pub wins: Option<u64>,
    /// Bad rows that were set aside.
    pub rejected_rows: u64,
    /// Rows that were skipped as wholly empty.
    pub empty_rows: u64,
    /// Rows with fewer cells than the header, which were padded.
    pub padded_rows: u64,
    /// Cells that the formula guard changed.
    pub guarded_cells: u64,
    /// What was detected, renamed or passed on, for people to read.
    pub notices: Vec<String>,
    /// Lines of a job's own results.
    pub(crate) findings: Vec<String>,
    pub(crate) warnings: Vec<String>,
}
