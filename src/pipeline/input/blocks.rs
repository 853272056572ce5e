//! Reads every input to its end, as one stream of blocks. The plan has made all decisions by now.

use std::collections::VecDeque;
use std::sync::Arc;

use super::sample::{InputState, SampledInputs, open_input};
use super::segment_batches::SegmentBatches;
use crate::base::{Error, Result};
use crate::batch::Batch;
use crate::formats::binding::{Binding, HeaderCheck, InputFile, Selection};
use crate::formats::input_options::{BadFiles, InputOptions};
use crate::formats::layout::Layout;
use crate::formats::reading::{BlockSize, BlockSource, InputStart, ReadAhead};
use crate::pipeline::parallel::block_queue::BlockKind;

/// Each segment counts as at least this much output, which bounds the segments in a block.
const MIN_SEGMENT_BYTES: usize = 1 << 10;

/// The work that one thread takes at a time: some rows, from as many inputs as it takes.
#[derive(Default)]
pub(crate) struct Block {
    /// The batch that is reused for every segment. Its text holds the text of all segments.
    pub(crate) batch: Batch,
    /// The segments of the block, each with the number of its input.
    pub(crate) segments: Vec<(usize, Segment)>,
    /// Work on the later rows of the input that the block ends in.
    read_ahead: Option<Arc<dyn ReadAhead>>,
}

impl Block {
    /// Reads those of the block's bytes that could be left until after the input lock.
    pub(crate) fn load(&mut self) {
        for (_, segment) in &mut self.segments {
            if let Segment::Rows { batches, .. } = segment {
                batches.load(&mut self.batch.text);
            }
        }
    }

    /// Decodes some of the rows that later blocks will take, if the format allows that.
    pub(crate) fn read_ahead(&mut self) {
        if let Some(work) = self.read_ahead.take() {
            work.run();
        }
    }

    pub(crate) fn is_large(&self) -> bool {
        self.batch.text.len() > 4 << 20
    }
}

/// A piece of a block that belongs to one input. An input gives `Start`, any number of `Rows`, and
/// `End`. `Failure` may cut that short anywhere.
pub(crate) enum Segment {
    Start(InputStart),
    Rows {
        batches: SegmentBatches,
        /// The bytes of the stored file that the progress bar still has to count for these rows.
        stored_bytes: u64,
    },
    End,
    /// The input is damaged, so the rest of it cannot be read.
    Failure(Error),
    /// The input does not fit the plan. That ends the job, even if bad files are skipped.
    Mismatch(Error),
}

struct PendingInput<'a> {
    number: usize,
    file: InputFile,
    state: InputState<'a>,
}

struct OpenInput<'a> {
    number: usize,
    source: Box<dyn BlockSource + 'a>,
    binding: Arc<Binding>,
}

pub(crate) struct MultiInputSource<'a> {
    pending: VecDeque<PendingInput<'a>>,
    current: Option<OpenInput<'a>>,
    reference: Option<Arc<Layout>>,
    selection: Arc<Selection>,
    options: InputOptions,
    /// Whether a block ends with its input, so that one input's output can be kept or dropped
    /// alone.
    separates_inputs: bool,
    headers: HeaderCheck,
}

impl<'a> MultiInputSource<'a> {
    pub(crate) fn new(
        inputs: SampledInputs<'a>,
        selection: Arc<Selection>,
        writes_parts: bool,
    ) -> Self {
        let reference = inputs.sample.reference_layout().cloned();
        let files = inputs.sample.files.into_iter().zip(inputs.states).enumerate();
        let pending = files
            .filter_map(|(number, (file, state))| {
                Some(PendingInput { number, file, state: state? })
            })
            .collect();
        let separates_inputs = writes_parts || inputs.options.bad_files == BadFiles::Skip;
        Self {
            pending,
            current: None,
            reference,
            selection,
            options: inputs.options,
            separates_inputs,
            headers: HeaderCheck::default(),
        }
    }

    /// Skips the inputs whose results an earlier run has written.
    pub(crate) fn skip_inputs(&mut self, is_done: impl Fn(usize) -> bool) {
        self.pending.retain(|input| !is_done(input.number));
    }

    pub(crate) fn fill(&mut self, block: &mut Block, size: BlockSize) -> BlockKind {
        block.batch.text.clear();
        block.batch.symbols = self.options.symbols;
        block.batch.circular = self.selection.game.circular;
        block.segments.clear();
        let mut output_left = size.output_bytes;
        while output_left > size.output_bytes / 4 {
            if let Some(current) = self.current.take() {
                output_left =
                    output_left.saturating_sub(self.read_rows(current, block, size, output_left));
            } else if self.separates_inputs && !block.segments.is_empty() {
                break;
            } else if let Some(input) = self.pending.pop_front() {
                let number = input.number;
                if let Err(error) = self.start(input, block) {
                    self.fail(number, error, block);
                } else if self.current.is_none() {
                    output_left = output_left.saturating_sub(MIN_SEGMENT_BYTES);
                }
            } else {
                return BlockKind::Last;
            }
        }
        block.read_ahead = self.current.as_ref().and_then(|input| input.source.read_ahead());
        let is_large = block.batch.text.len() > size.output_bytes.max(2 << 20);
        if is_large { BlockKind::Large } else { BlockKind::Usual }
    }

    fn start(&mut self, input: PendingInput<'a>, block: &mut Block) -> Result<()> {
        let PendingInput { number, file, state } = input;
        let source = match state {
            InputState::Closed(input) => open_input(input, &self.options, self.reference.as_ref())?,
            InputState::Open(source) => source,
            InputState::Failed(error) => return Err(error),
        };
        block.segments.push((number, Segment::Start(source.start())));
        let bind = |layout: &Arc<Layout>| {
            self.headers.check(&file, layout)?;
            Binding::new(&self.selection, &file, layout)
        };
        match source.start().layout.as_ref().map(bind) {
            Some(Ok(binding)) => {
                self.current = Some(OpenInput { number, source, binding: binding.into() })
            }
            Some(Err(error)) => {
                block.segments.push((number, Segment::Mismatch(error.in_file(&file.name))));
                self.pending.clear();
            }
            None => block.segments.push((number, Segment::End)),
        }
        Ok(())
    }

    /// Adds rows for about `output_left` bytes of output. Returns the output that they should give.
    fn read_rows(
        &mut self,
        mut current: OpenInput<'a>,
        block: &mut Block,
        size: BlockSize,
        output_left: usize,
    ) -> usize {
        let OpenInput { number, source, binding } = &mut current;
        let text = &mut block.batch.text;
        match source.read(binding, text, size, output_left) {
            Ok(Some(segment)) => {
                let output = segment.expected_output.max(MIN_SEGMENT_BYTES);
                let batches = SegmentBatches::new(binding.clone(), segment.decoder);
                block
                    .segments
                    .push((*number, Segment::Rows { batches, stored_bytes: segment.stored_bytes }));
                self.current = Some(current);
                return output;
            }
            Ok(None) => block.segments.push((*number, Segment::End)),
            Err(error) => self.fail(*number, error, block),
        }
        0
    }

    fn fail(&mut self, number: usize, error: Error, block: &mut Block) {
        block.segments.push((number, Segment::Failure(error)));
        if self.options.bad_files == BadFiles::Fail {
            self.pending.clear();
        }
    }
}
