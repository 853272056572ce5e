//! What surrounds every job: its files, its bar, and its summary.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::files::{self, Inputs};
use super::flags::{GameFlags, InputFlags, OutputFlags, RunFlags, When};
use super::progress::{Drawing, Progress};
use super::report::{self, Subject, say};
use crate::Format;
use crate::error::{Error, ErrorKind, Result, printable};
use crate::format::Endings;
use crate::jobs::{Ends, Job, Summary};
use crate::output::file::OutputFile;
use crate::output::{Rejects, RejectsFile, Target};

pub(super) struct Launch<'a> {
    pub(super) job: Job,
    output: &'a OutputFlags,
    run: &'a RunFlags,
    inputs: Vec<PathBuf>,
    rejects: Option<PathBuf>,
}

impl<'a> Launch<'a> {
    pub(super) fn new(
        game: &GameFlags,
        output: &'a OutputFlags,
        run: &'a RunFlags,
        allows_html: bool,
    ) -> Result<Self> {
        let engine = game.options().engine(Arc::default());
        let job = Job {
            engine,
            threads: run.threads.into(),
            input: Default::default(),
            output: output.options(allows_html)?,
        };
        Ok(Self { job, output, run, inputs: Vec::new(), rejects: None })
    }

    pub(super) fn reading(mut self, flags: &InputFlags) -> Result<Self> {
        self.job.input = flags.options()?;
        self.inputs = if flags.inputs.is_empty() { vec!["-".into()] } else { flags.inputs.clone() };
        self.rejects = flags.rejects.clone();
        Ok(self)
    }

    pub(super) fn run(
        self,
        subject: Subject,
        work: impl FnOnce(&Job, Ends) -> Result<Summary>,
    ) -> Result<()> {
        let (started, job) = (Instant::now(), &self.job);
        let inputs = Inputs::check(&self.inputs)?;
        let (mut output, mut rejects) =
            files::create(self.output.output.as_deref(), self.rejects.as_deref(), &inputs)?;
        if job.output.format == Format::Parquet && output.is_terminal() {
            return Err(Error::usage("Parquet is not text, and would garble the terminal")
                .help("name a file with -o"));
        }
        if inputs.is_typed_in && !self.run.quiet {
            say("reading boards from the terminal, one a line; Ctrl-D ends the input");
        }
        job.engine.watch.total.store(inputs.bytes.unwrap_or(0), Relaxed);
        let uses_terminal = inputs.is_typed_in
            || output.is_terminal()
            || rejects.as_ref().is_some_and(OutputFile::is_terminal);
        let compression = self.rejects.as_deref().and_then(|path| Endings::of(path).compression);
        let kept = rejects
            .as_mut()
            .map(|file| RejectsFile::start(file, compression, job.output.guard))
            .transpose()?;
        let progress = self
            .drawing(&output, uses_terminal)
            .and_then(|drawing| Progress::start(job.engine.watch.clone(), drawing));

        let ends = Ends {
            inputs: inputs.inputs,
            target: Target::Bytes(&mut output),
            rejects: kept.unwrap_or(Rejects::FatalWithHint),
        };
        // A fault of an input names its file already.
        let worked = work(job, ends).map_err(|error| {
            if error.kind() == ErrorKind::Io { error.in_file(output.name()) } else { error }
        });
        let rejects_name = rejects.as_ref().map(|file| printable(file.name()));
        let committed = worked.and_then(|summary| {
            OutputFile::commit_all(rejects.into_iter().chain([output]).collect()).map(|()| summary)
        });
        progress.into_iter().for_each(|progress| progress.end(committed.is_ok()));
        let summary = committed?;
        if !self.run.quiet {
            report::summary(&summary, subject, rejects_name.as_deref(), started.elapsed());
        }
        Ok(())
    }

    /// No bar is ever drawn on a terminal that the data uses.
    fn drawing(&self, output: &OutputFile, uses_terminal: bool) -> Option<Drawing> {
        let is_terminal = io::stderr().is_terminal();
        match self.run.progress {
            _ if uses_terminal && is_terminal => None,
            When::Always => Some(Drawing::Lasting),
            When::Auto
                if is_terminal
                    && !self.run.quiet
                    && std::env::var_os("TERM").is_none_or(|term| term != "dumb") =>
            {
                Some(if output.is_pipe() { Drawing::Passing } else { Drawing::Lasting })
            }
            _ => None,
        }
    }
}
