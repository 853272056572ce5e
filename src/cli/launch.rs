//! What surrounds every job on a terminal: its bar and its summary.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use super::flags::{InputFlags, OutputFlags, RunFlags, When, as_flag};
use super::progress::{Bar, Drawing};
use crate::jobs::{Input, Output, RunOptions};
use crate::{Error, Summary};

/// Prints a line to standard error. If that is closed, the job goes on regardless.
pub(super) fn say(line: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// The flags that decide what is shown around a job.
pub(super) struct Launch<'a> {
    pub(super) run: &'a RunFlags,
    pub(super) output: &'a OutputFlags,
    pub(super) input: Option<&'a InputFlags>,
}

impl Launch<'_> {
    /// Runs `job`, which is given its output and the options that watch it.
    pub(super) fn start(
        &self,
        job: impl FnOnce(Output<'static>, RunOptions) -> Result<Summary, Error>,
    ) -> Result<(), Error> {
        let (started, options) = (Instant::now(), self.run.options());
        if self.is_typed_in() && !self.run.quiet {
            say("reading boards from the terminal, one a line; Ctrl-D ends the input");
        }
        let is_dry_run = self.input.is_some_and(|input| input.dry_run);
        let drawing = self.drawing().filter(|_| !is_dry_run);
        let bar = drawing.and_then(|drawing| Bar::start(options.progress.clone(), drawing));
        let done = job(self.output.output(), options);
        if let Some(bar) = bar {
            bar.end(done.as_ref().ok().map(|summary| summary.warnings.clone()));
        }
        let summary = done?;
        if let Some(plan) = &summary.plan {
            return write!(io::stdout(), "{plan}").map_err(Error::output);
        }
        if self.run.progress == When::Json {
            // Standard error holds nothing that a program could not parse.
        } else if self.run.quiet {
            summary.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        } else {
            summary.report(started.elapsed().as_secs_f64(), as_flag).into_iter().for_each(say);
        }
        Ok(())
    }

    fn is_typed_in(&self) -> bool {
        let reads_stdin =
            |input: &InputFlags| input.inputs().iter().any(|input| matches!(input, Input::Stdin));
        self.input.is_some_and(reads_stdin) && io::stdin().is_terminal()
    }

    fn drawing(&self) -> Option<Drawing> {
        let named = self.output.output.as_deref().filter(|&path| path != Path::new("-"));
        let data = named.unwrap_or(Path::new("/dev/stdout"));
        let rejects = self.input.and_then(|input| input.rows().rejects);
        let data_uses_terminal =
            self.is_typed_in() || [data].into_iter().chain(rejects.as_deref()).any(is_terminal);
        let has_terminal = io::stderr().is_terminal();
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        match self.run.progress {
            When::Json => Some(Drawing::Json),
            // A bar would garble the rows on the same terminal.
            _ if data_uses_terminal && has_terminal => None,
            When::Always => Some(Drawing::Lasting),
            When::Auto if has_terminal && !self.run.quiet && !is_dumb => {
                Some(if is_pipe(data) { Drawing::Passing } else { Drawing::Lasting })
            }
            _ => None,
        }
    }
}

fn is_terminal(path: &Path) -> bool {
    // Opening a pipe would wait for its reader.
    let is_device = || path.starts_with("/dev") && !is_pipe(path);
    if path == Path::new("/dev/stdout") {
        io::stdout().is_terminal()
    } else {
        is_device() && std::fs::File::open(path).is_ok_and(|file| file.is_terminal())
    }
}

/// Whether another program takes the bytes as they come.
#[cfg_attr(not(unix), allow(unused_variables))]
fn is_pipe(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| {
        use std::os::unix::fs::FileTypeExt;
        file.file_type().is_fifo() || file.file_type().is_socket()
    });
    #[cfg(not(unix))]
    false
}
