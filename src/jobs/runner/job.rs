//! What surrounds every job: opening its files, checking them against each other, and the summary.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::outputs::Outputs;
use super::report::Summary;
use super::summary_file::SummaryFile;
use crate::base::{Error, OptionStyle, Result, literal, spelled};
use crate::batch::OutputSchema;
use crate::game::values::MAX_RUN_WITHOUT_PERIOD;
use crate::game::{Engine, GameOptions, Interrupt};
use crate::input::{self, Input, Source};
use crate::jobs::{MAX_THREADS, RowOptions, RunOptions};
use crate::output::{Output, OutputOptions};
use crate::run::Progress;
use crate::storage::{Identity, Origin, real_path};

/// The inputs, the outputs and the options that all jobs have.
pub(in crate::jobs) struct Frame<'o, 'i, 'a> {
    pub(in crate::jobs) game: &'o GameOptions,
    pub(in crate::jobs) output_options: &'o OutputOptions,
    pub(in crate::jobs) run: &'o RunOptions,
    pub(in crate::jobs) output: Output<'a>,
    pub(in crate::jobs) scores: Option<Output<'a>>,
    pub(in crate::jobs) inputs: Vec<Input<'i>>,
    /// `None` unless the job reads rows under the user's options.
    pub(in crate::jobs) rows: Option<&'o RowOptions>,
    /// A further file that the job writes by itself.
    pub(in crate::jobs) checkpoint: Option<&'o Path>,
    /// Whether the files of an unfinished folder, or of a table with a log, may be read.
    pub(in crate::jobs) reads_raw_files: bool,
    /// Describes the table that the job makes from its inputs. `None` if each run gives another.
    pub(in crate::jobs) recipe: Option<String>,
    pub(in crate::jobs) may_be_page: bool,
    pub(in crate::jobs) may_be_partitioned: bool,
    pub(in crate::jobs) is_dry_run: bool,
}

/// What all threads of a job share.
pub(in crate::jobs) struct Job {
    pub(in crate::jobs) engine: Arc<Engine>,
    pub(in crate::jobs) threads: usize,
    pub(in crate::jobs) progress: Progress,
    pub(in crate::jobs) output_options: OutputOptions,
    pub(in crate::jobs) option_style: OptionStyle,
    pub(in crate::jobs) is_dry_run: bool,
    pub(super) game: GameOptions,
    has_failed: Arc<AtomicBool>,
}

pub(in crate::jobs) fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Job {
    fn new(frame: &Frame) -> Self {
        let threads = match frame.run.threads {
            0 => core_count(),
            threads => threads.min(MAX_THREADS),
        };
        let (progress, has_failed) = (frame.run.progress.clone(), Arc::<AtomicBool>::default());
        let interrupt = {
            let (progress, has_failed) = (progress.clone(), has_failed.clone());
            Interrupt::when(move || progress.is_cancelled() || has_failed.load(Relaxed))
        };
        Self {
            engine: Engine::new(frame.game, threads, interrupt),
            threads,
            progress,
            output_options: frame.output_options.clone(),
            option_style: frame.run.option_style,
            is_dry_run: frame.is_dry_run,
            game: frame.game.clone(),
            has_failed,
        }
    }

    /// Interrupts the other workers, which may be deep in a search whose answer nobody needs now.
    pub(super) fn stop(&self) {
        self.has_failed.store(true, Relaxed);
    }

    /// Adds the game and the version to a schema's metadata.
    pub(in crate::jobs) fn described(&self, mut schema: OutputSchema) -> OutputSchema {
        let variant = &self.engine.variant;
        let notes = [
            ("version", env!("CARGO_PKG_VERSION").to_string()),
            ("rules", variant.rules.to_string()),
            ("circular", variant.circular.to_string()),
            ("misere", variant.misere.to_string()),
        ];
        schema.metadata.extend(notes.map(|(key, value)| (format!("flipgame.{key}"), value)));
        schema.settings.add("rules", variant.rules.to_string());
        schema.settings.add("circular", variant.circular);
        schema.settings.add("misere", variant.misere);
        schema
    }

    /// Finds the values of long runs step by step, so that the progress shows.
    pub(in crate::jobs) fn prepare_values(&self, run: usize) -> Result<()> {
        let mut sequence = self.engine.sequence();
        let stepped = if run <= sequence.limit { run } else { 0 };
        let steps = (0..stepped).step_by(MAX_RUN_WITHOUT_PERIOD >> 6).skip(1);
        let reached = steps.chain([run]).try_for_each(|step| {
            sequence.reach(step, &self.engine.interrupt)?;
            self.progress.set_values(step, run);
            Ok(())
        });
        self.progress.set_values(0, 0);
        reached
    }
}

impl<'o, 'i, 'a> Frame<'o, 'i, 'a> {
    /// The frame of a job that reads nothing and writes one table.
    pub(in crate::jobs) fn new(
        output: Output<'a>,
        game: &'o GameOptions,
        output_options: &'o OutputOptions,
        run: &'o RunOptions,
    ) -> Self {
        Self {
            game,
            output_options,
            run,
            output,
            scores: None,
            inputs: Vec::new(),
            rows: None,
            checkpoint: None,
            reads_raw_files: false,
            recipe: None,
            may_be_page: false,
            may_be_partitioned: false,
            is_dry_run: false,
        }
    }

    /// Opens the job's files, lets `work` fill them, and gives them their names together.
    pub(in crate::jobs) fn run(
        self,
        work: impl FnOnce(&Job, Vec<Source<'i>>, &mut Outputs<'a>) -> Result<()>,
    ) -> Result<Summary> {
        let style = self.run.option_style;
        self.run_unstyled(work).map_err(|error| error.with_option_style(style))
    }

    fn run_unstyled(
        mut self,
        work: impl FnOnce(&Job, Vec<Source<'i>>, &mut Outputs<'a>) -> Result<()>,
    ) -> Result<Summary> {
        let job = Job::new(&self);
        let named: Vec<PathBuf> = (self.inputs.iter())
            .filter_map(
                |input| if let Input::Path(path) = input { Some(path.clone()) } else { None },
            )
            .collect();
        let mut summary = Summary::default();
        let inputs = std::mem::take(&mut self.inputs);
        let sources = input::list(inputs, self.reads_raw_files, &mut summary.notices);
        self.check_distinct(&named, sources.as_deref().ok())?;
        self.check_folders(&named, sources.as_deref().unwrap_or_default())?;
        let summary_path = self.run.summary.as_deref().filter(|_| !self.is_dry_run);
        if let (Some(summary), Output::Folder(folder)) = (summary_path, &self.output)
            && summary.parent().and_then(real_path) == real_path(folder)
        {
            // If this fails, so does creating the summary.
            let _ = std::fs::create_dir_all(folder);
        }
        let mut summary_file =
            summary_path.map(|path| SummaryFile::create(path, &job)).transpose()?;

        let done = sources.and_then(|sources| {
            let sizes = sources.iter().map(|source| Some(source.metadata.as_ref()?.len()));
            job.progress.start(sizes.sum::<Option<_>>().unwrap_or(0));
            let origin = self.origin(&sources);
            let mut outputs = Outputs::open(self, &origin, summary.clone())?;
            let worked = work(&job, sources, &mut outputs);
            let Summary { notices, findings, warnings, .. } = &mut outputs.summary;
            for line in notices.iter_mut().chain(findings).chain(warnings) {
                *line = spelled(line, job.option_style);
            }
            let committed = outputs.commit(worked, summary_file.as_mut());
            summary = outputs.summary;
            committed
        });
        let Err(error) = done else { return Ok(summary) };
        let error = error.with_option_style(job.option_style);
        let reported = summary_file.map_or(Ok(()), |file| file.report_failure(&summary, &error));
        // A closed pipe counts as success, so it must not hide that the summary is missing.
        Err(if error.is_closed_pipe() { reported.err().unwrap_or(error) } else { error })
    }

    /// What the job's table is made from, for a job that writes one part in all.
    fn origin(&self, sources: &[Source]) -> Origin {
        let Some(mut recipe) = self.recipe.clone() else { return Origin::Stream };
        for source in sources {
            let Origin::File(path) = source.origin() else { return Origin::Stream };
            recipe += &format!("\n{}", real_path(&path).unwrap_or(path).display());
        }
        Origin::Recipe(recipe)
    }

    /// Refuses outputs that would overwrite an input or each other. `sources` is `None` if the
    /// inputs could not be listed.
    fn check_distinct(&self, named: &[PathBuf], sources: Option<&[Source]>) -> Result<()> {
        let read: Vec<Identity> = match sources {
            Some(sources) => sources
                .iter()
                .filter_map(|source| Identity::of_open(source.metadata.as_ref()?))
                .collect(),
            None => named.iter().filter_map(|path| Identity::of(path)).collect(),
        };
        let side_file = |path: Option<&Path>| path.map(|path| Output::Path(path.into()));
        let rejects = side_file(self.rows.and_then(|rows| rows.rejects.as_deref()));
        let (summary, checkpoint) =
            (side_file(self.run.summary.as_deref()), side_file(self.checkpoint));
        let outputs = [
            (Some(&self.output), "the output"),
            (self.scores.as_ref(), "the scores"),
            (rejects.as_ref(), "the rejects"),
            (summary.as_ref(), "the summary"),
            (checkpoint.as_ref(), "the checkpoint"),
        ];
        let mut earlier: Vec<(&Output, Option<Identity>, &str)> = Vec::new();
        for (output, role) in outputs {
            let Some(output) = output else { continue };
            let identity = output.identity();
            let same_output = earlier.iter().find(|(other, other_identity, _)| {
                (output.is_stdout() && other.is_stdout())
                    || (identity.is_some() && identity == *other_identity)
            });
            let as_input =
                identity.as_ref().filter(|identity| read.contains(identity)).map(|_| "an input");
            if let Some(role) = as_input.or(same_output.map(|other| other.2)) {
                return Err(Error::usage(format!("it is also {role}, which would be overwritten"))
                    .in_file(&output.name())
                    .help("write to another file"));
            }
            earlier.push((output, identity, role));
        }
        Ok(())
    }

    /// Refuses an output folder that holds an input, or that an input folder holds. Links are followed.
    fn check_folders(&self, named: &[PathBuf], sources: &[Source]) -> Result<()> {
        for output in self.scores.iter().chain([&self.output]) {
            let Output::Folder(folder) = output else { continue };
            let Some(folder) = real_path(folder) else { continue };
            let listed = sources.iter().filter_map(Source::path);
            for input in named.iter().map(PathBuf::as_path).chain(listed) {
                let Some(real) = real_path(input) else { continue };
                if real.starts_with(&folder) || folder.starts_with(&real) {
                    let input = literal(input.display());
                    let cause = format!("this folder and the input {input} lie inside each other");
                    return Err(Error::usage(cause)
                        .in_file(&output.name())
                        .help("write to a folder beside the inputs"));
                }
            }
        }
        Ok(())
    }
}
