//! Samples the start of a job's inputs, from which its plan is made.

use std::sync::Arc;

use crate::base::{Error, ErrorKind, Result, quoted, quoted_list};
use crate::formats::binding::InputFile;
use crate::formats::input_options::{BadFiles, InputOptions};
use crate::formats::layout::Layout;
use crate::formats::open_block_source;
use crate::formats::reading::BlockSource;
use crate::pipeline::job::progress::Progress;
use crate::storage::{Input, Source};

/// What sampling has found. A plan is made from this alone.
#[derive(Debug, Default)]
pub(crate) struct InputSample {
    pub(crate) files: Vec<InputFile>,
    /// The first input that showed a board. The others take their board column from it.
    pub(crate) reference: Option<usize>,
}

impl InputSample {
    pub(crate) fn layouts(&self) -> impl Iterator<Item = (&InputFile, &Arc<Layout>)> + Clone {
        self.files.iter().filter_map(|file| Some((file, file.layout.as_ref()?)))
    }

    /// Whether some input has a row. If none does, all of them have been sampled.
    pub(crate) fn has_rows(&self) -> bool {
        self.layouts().any(|(_, layout)| layout.has_rows)
    }

    pub(crate) fn reference_layout(&self) -> Option<&Arc<Layout>> {
        self.files[self.reference?].layout.as_ref()
    }
}

pub(crate) enum InputState<'a> {
    /// Not opened yet, or closed again so that thousands of files are not open at once.
    Closed(Input<'a>),
    Open(Box<dyn BlockSource + 'a>),
    Failed(Error),
}

pub(crate) struct SampledInputs<'a> {
    pub(crate) sample: InputSample,
    /// One for each input. It is `None` only while that input is being sampled.
    pub(crate) states: Vec<Option<InputState<'a>>>,
    /// Whether each input is a regular file, which can be opened twice.
    can_reopen: Vec<bool>,
    pub(crate) options: InputOptions,
}

impl<'a> SampledInputs<'a> {
    /// Samples the inputs in order, until one shows a board.
    pub(crate) fn open(
        sources: Vec<Source<'a>>,
        options: InputOptions,
        progress: &Progress,
    ) -> Result<Self> {
        options.check()?;
        let sample = InputSample::default();
        let mut inputs = Self { sample, states: Vec::new(), can_reopen: Vec::new(), options };
        for source in sources {
            inputs.can_reopen.push(source.path().is_some());
            let Source { input, name, partitions: mut constants, refusal, .. } = source;
            let source_column = inputs.options.source_column.clone();
            constants.extend(source_column.map(|column| (column, Some(name.clone()))));
            inputs.sample.files.push(InputFile { name, constants, layout: None });
            inputs.states.push(Some(refusal.map_or(InputState::Closed(input), InputState::Failed)));
        }
        inputs.find_reference(progress)?;
        Ok(inputs)
    }

    fn find_reference(&mut self, progress: &Progress) -> Result<()> {
        let mut unclear = Vec::new();
        for index in 0..self.states.len() {
            progress.check()?;
            // An input without boards is sampled again once a later one has shown the layout.
            let path = match &self.states[index] {
                Some(InputState::Closed(Input::Path(path))) if self.can_reopen[index] => {
                    Some(path.clone())
                }
                _ => None,
            };
            self.sample_input(index, true);
            if self.sample.files[index].layout.as_ref().is_some_and(|layout| layout.has_boards) {
                self.sample.reference = Some(index);
                break;
            }
            if let Some(path) = path.filter(|_| self.states.len() > 1) {
                self.states[index] = Some(InputState::Closed(Input::Path(path)));
                unclear.push(index);
            }
        }
        unclear.into_iter().for_each(|index| self.sample_input(index, false));
        let with_rows =
            |file: &InputFile| file.layout.as_ref().is_some_and(|layout| layout.has_rows);
        let files = &self.sample.files;
        self.sample.reference = (self.sample.reference)
            .or_else(|| files.iter().position(with_rows))
            .or_else(|| files.iter().position(|file| file.layout.is_some()));
        self.fail_on_bad_file()
    }

    /// Samples all the other inputs too, which a union of columns or a common type needs.
    pub(crate) fn sample_all(&mut self, progress: &Progress) -> Result<()> {
        for index in 0..self.states.len() {
            if self.sample.files[index].layout.is_none() {
                progress.check()?;
                self.sample_input(index, false);
            }
        }
        self.fail_on_bad_file()
    }

    fn sample_input(&mut self, index: usize, stays_open: bool) {
        let is_closed = |state: &mut InputState| matches!(state, InputState::Closed(_));
        let Some(InputState::Closed(input)) = self.states[index].take_if(is_closed) else { return };
        let path = match &input {
            Input::Path(path) if self.can_reopen[index] && !stays_open => Some(path.clone()),
            _ => None,
        };
        let source = open_input(input, &self.options, self.sample.reference_layout());
        self.sample.files[index].layout =
            source.as_ref().ok().and_then(|source| source.start().layout);
        self.states[index] = Some(match (source, path) {
            (Err(error), _) => InputState::Failed(error),
            (Ok(_), Some(path)) => InputState::Closed(Input::Path(path)),
            (Ok(source), None) => InputState::Open(source),
        });
    }

    /// Returns the first input's error that `bad_files` does not allow the job to skip.
    fn fail_on_bad_file(&mut self) -> Result<()> {
        // If no input can be read, the options are more likely at fault than the files.
        let skips = self.options.bad_files == BadFiles::Skip && self.sample.reference.is_some();
        let is_fatal = |state: &mut InputState| matches!(state, InputState::Failed(error) if !skips || error.kind() == ErrorKind::Usage);
        for (state, file) in self.states.iter_mut().zip(&self.sample.files) {
            if let Some(InputState::Failed(error)) = state.take_if(is_fatal) {
                return Err(error.in_file(&file.name));
            }
        }
        Ok(())
    }
}

/// Opens an input, and refuses one that has nothing to do with the others, such as an error page.
pub(crate) fn open_input<'a>(
    input: Input<'a>,
    options: &InputOptions,
    reference: Option<&Arc<Layout>>,
) -> Result<Box<dyn BlockSource + 'a>> {
    let source = open_block_source(input, options, reference)?;
    let Some(layout) = source.start().layout else { return Ok(source) };
    if let Some(name) = options.source_column.as_ref().filter(|name| layout.names.contains(name)) {
        return Err(Error::usage(format!("it has a column {} already", quoted(name)))
            .help("give `source_column` another name"));
    }
    let is_foreign = !layout.has_boards
        && (layout.has_rows || !layout.is_table())
        && reference.is_some_and(|reference| reference.board_path() != layout.board_path());
    if is_foreign {
        let columns = quoted_list(&layout.names);
        return Err(Error::data(format!("no column holds boards; the columns are {columns}"))
            .help("check that the file belongs with the others, or pass `bad_files=skip`"));
    }
    Ok(source)
}
