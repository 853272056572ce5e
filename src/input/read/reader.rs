//! Reads every input to its end, as one stream of blocks. It decides nothing.

use std::collections::VecDeque;
use std::sync::Arc;

use super::inputs::{InputFile, Inputs, State, open_stream};
use super::stream::{BlockSize, RowsPart, Stream};
use super::{Binding, HeaderCheck, Selection};
use crate::base::{Error, Place, Result};
use crate::batch::Batch;
use crate::input::{BadFiles, InputOptions, Layout, TopRows};
use crate::run::Extent;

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

/// An input gives `Start`, any number of `Rows`, and `End`. `Failure` may cut that short anywhere.
pub(crate) enum Part {
    Start(InputStart),
    Rows(RowsPart),
    End,
    /// The input is damaged, so the rest of it cannot be read.
    Failure(Error),
    /// The input does not fit the plan. That ends the job, even if bad files are skipped.
    Mismatch(Error),
}

pub(crate) struct InputStart {
    /// `None` if the input is empty.
    pub(crate) layout: Option<Arc<Layout>>,
    pub(crate) top: TopRows,
    pub(crate) first_place: Place,
}

struct Waiting<'a> {
    number: usize,
    file: InputFile,
    state: State<'a>,
}

struct Current<'a> {
    number: usize,
    stream: Box<Stream<'a>>,
    binding: Arc<Binding>,
}

pub(crate) struct Reader<'a> {
    waiting: VecDeque<Waiting<'a>>,
    current: Option<Current<'a>>,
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
        block.parts.clear();
        let mut room = size.output_bytes;
        while room > size.output_bytes / 4 {
            if let Some(current) = self.current.take() {
                room = room.saturating_sub(self.read_rows(current, block, size, room));
            } else if self.separates_inputs && !block.parts.is_empty() {
                break;
            } else if let Some(input) = self.waiting.pop_front() {
                let number = input.number;
                match self.start(input, block) {
                    Ok(()) => {
                        room = room
                            .saturating_sub(LEAST_PART_BYTES * usize::from(self.current.is_none()))
                    }
                    Err(error) => self.fail(number, error, block),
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
            State::Closed(input) => open_stream(input, &self.options, self.leader.as_ref())?,
            State::Open(stream) => stream,
            State::Failed(error) => return Err(error),
        };
        block.parts.push((number, Part::Start(stream.start())));
        let bind = |layout: &Arc<Layout>| {
            self.headers.check(&file, layout)?;
            Binding::new(&self.selection, &file, layout)
        };
        match stream.layout.as_ref().map(bind) {
            Some(Ok(binding)) => {
                self.current = Some(Current { number, stream, binding: binding.into() })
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
        mut current: Current<'a>,
        block: &mut Block,
        size: BlockSize,
        room: usize,
    ) -> usize {
        let Current { number, stream, binding } = &mut current;
        let text = &mut block.batch.text;
        match stream.read(binding, text, self.options.symbols.plus, size, room) {
            Ok(Some(part)) => {
                let output = part.expected_output.max(LEAST_PART_BYTES);
                block.parts.push((*number, Part::Rows(part)));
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
