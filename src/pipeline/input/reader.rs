//! Reads every input to its end, as one stream of blocks. It decides nothing.

use std::collections::VecDeque;
use std::sync::Arc;

use super::survey::{InputState, Inputs, open_stream};
use crate::base::{Error, Result};
use crate::batch::Batch;
use crate::formats::binding::{Binding, HeaderCheck, InputFile, Selection};
use crate::formats::input_options::{BadFiles, InputOptions};
use crate::formats::layout::Layout;
use crate::formats::reading::{BlockSize, InputStart, RawRows, TableReader};
use crate::pipeline::relay::Extent;

/// Each part counts as at least this much output, which bounds the parts in a block.
const LEAST_PART_BYTES: usize = 1 << 10;

/// The work that one thread takes at a time: some rows, from as many inputs as it takes.
#[derive(Default)]
pub(crate) struct Block {
    /// The batch that is reused for every part. Its text holds the text of all parts.
    pub(crate) batch: Batch,
    /// The parts of the block, each with the number of its input.
    pub(crate) parts: Vec<(usize, Part)>,
}

impl Block {
    pub(crate) fn is_large(&self) -> bool {
        self.batch.text.len() > 4 << 20
    }
}

/// An input gives `Start`, any number of `Rows`, and `End`. `Failure` may cut that short anywhere.
pub(crate) enum Part {
    Start(InputStart),
    Rows(Arc<Binding>, RawRows),
    End,
    /// The input is damaged, so the rest of it cannot be read.
    Failure(Error),
    /// The input does not fit the plan. That ends the job, even if bad files are skipped.
    Mismatch(Error),
}

struct Waiting<'a> {
    number: usize,
    file: InputFile,
    state: InputState<'a>,
}

struct OpenInput<'a> {
    number: usize,
    stream: Box<dyn TableReader + 'a>,
    binding: Arc<Binding>,
}

pub(crate) struct Reader<'a> {
    waiting: VecDeque<Waiting<'a>>,
    current: Option<OpenInput<'a>>,
    leader: Option<Arc<Layout>>,
    selection: Arc<Selection>,
    options: InputOptions,
    /// Whether a block ends with its input, so that one input's output can be kept or dropped alone.
    separates_inputs: bool,
    headers: HeaderCheck,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(inputs: Inputs<'a>, selection: Arc<Selection>, writes_parts: bool) -> Self {
        let leader = inputs.survey.leading_layout().cloned();
        let files = inputs.survey.files.into_iter().zip(inputs.states).enumerate();
        let waiting = files
            .filter_map(|(number, (file, state))| Some(Waiting { number, file, state: state? }))
            .collect();
        let separates_inputs = writes_parts || inputs.options.bad_files == BadFiles::Skip;
        Self {
            waiting,
            current: None,
            leader,
            selection,
            options: inputs.options,
            separates_inputs,
            headers: HeaderCheck::default(),
        }
    }

    /// Passes over the inputs whose results an earlier run has written.
    pub(crate) fn leave_out(&mut self, is_done: impl Fn(usize) -> bool) {
        self.waiting.retain(|input| !is_done(input.number));
    }

    pub(crate) fn fill(&mut self, block: &mut Block, size: BlockSize) -> Extent {
        block.batch.text.clear();
        block.batch.symbols = self.options.symbols;
        block.parts.clear();
        let mut room = size.output_bytes;
        while room > size.output_bytes / 4 {
            if let Some(current) = self.current.take() {
                room = room.saturating_sub(self.read_rows(current, block, size, room));
            } else if self.separates_inputs && !block.parts.is_empty() {
                break;
            } else if let Some(input) = self.waiting.pop_front() {
                let number = input.number;
                if let Err(error) = self.start(input, block) {
                    self.fail(number, error, block);
                } else if self.current.is_none() {
                    room = room.saturating_sub(LEAST_PART_BYTES);
                }
            } else {
                return Extent::Last;
            }
        }
        let is_large = block.batch.text.len() > size.output_bytes.max(2 << 20);
        if is_large { Extent::Large } else { Extent::Usual }
    }

    fn start(&mut self, input: Waiting<'a>, block: &mut Block) -> Result<()> {
        let Waiting { number, file, state } = input;
        let stream = match state {
            InputState::Closed(input) => open_stream(input, &self.options, self.leader.as_ref())?,
            InputState::Open(stream) => stream,
            InputState::Failed(error) => return Err(error),
        };
        block.parts.push((number, Part::Start(stream.start())));
        let bind = |layout: &Arc<Layout>| {
            self.headers.check(&file, layout)?;
            Binding::new(&self.selection, &file, layout)
        };
        match stream.start().layout.as_ref().map(bind) {
            Some(Ok(binding)) => {
                self.current = Some(OpenInput { number, stream, binding: binding.into() })
            }
            Some(Err(error)) => {
                block.parts.push((number, Part::Mismatch(error.in_file(&file.name))));
                self.waiting.clear();
            }
            None => block.parts.push((number, Part::End)),
        }
        Ok(())
    }

    /// Adds rows for about `room` bytes of output. Returns the output that they should give.
    fn read_rows(
        &mut self,
        mut current: OpenInput<'a>,
        block: &mut Block,
        size: BlockSize,
        room: usize,
    ) -> usize {
        let OpenInput { number, stream, binding } = &mut current;
        let text = &mut block.batch.text;
        match stream.read(binding, text, size, room) {
            Ok(Some(part)) => {
                let output = part.expected_output.max(LEAST_PART_BYTES);
                block.parts.push((*number, Part::Rows(binding.clone(), part)));
                self.current = Some(current);
                return output;
            }
            Ok(None) => block.parts.push((*number, Part::End)),
            Err(error) => self.fail(*number, error, block),
        }
        0
    }

    fn fail(&mut self, number: usize, error: Error, block: &mut Block) {
        block.parts.push((number, Part::Failure(error)));
        if self.options.bad_files == BadFiles::Fail {
            self.waiting.clear();
        }
    }
}
