//! Runs a job from the shell, with its progress bar and its summary.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{ArgMatches, FromArgMatches};

use super::flags::{ShellFlags, When, input_paths};
use super::messages::{as_flag, hint_for_board, say};
use super::progress::{Bar, ProgressMode};
use crate::base::{Error, ErrorKind, Result, serial_share};
use crate::jobs::Command;
use crate::jobs::Generate;
use crate::pipeline::output::options::Output;
use crate::storage::Input;

/// The flags that decide what is shown while a job runs and after it.
pub(super) struct JobRunner {
    flags: ShellFlags,
    inputs: Vec<PathBuf>,
    rejects: Option<PathBuf>,
    is_dry_run: bool,
}

impl JobRunner {
    /// `matches` are those of the job's own subcommand.
    pub(super) fn new(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self {
            flags: ShellFlags::from_arg_matches(matches)?,
            inputs: input_paths(matches),
            rejects: matches.try_get_one("rejects").ok().flatten().cloned(),
            is_dry_run: matches!(matches.try_get_one("dry_run"), Ok(Some(true))),
        })
    }

    pub(super) fn start(&self, mut command: Command) -> Result<(), Error> {
        let started = Instant::now();
        command.run_options().option_style = as_flag;
        let progress = command.run_options().progress.clone();
        #[cfg(unix)]
        super::process::wait_for_unsaved_work(&progress);
        if let Command::Generate {
            options: Generate { count: Some(_), seed: seed @ None, .. },
            ..
        } = &mut command
        {
            // The seed is printed even under `--quiet`, since the boards cannot be made again
            // without it.
            let picked = *seed.insert(Generate::random_seed());
            say(format_args!("seed {picked} (--seed {picked} gives these boards again)"));
        }
        if self.is_typed_in() && !self.flags.quiet {
            say("reading boards from the terminal, one a line; Ctrl-D ends the input");
        }
        let mode = self.mode().filter(|_| !self.is_dry_run);
        let bar = mode.and_then(|mode| Bar::start(progress, mode));
        let inputs = self.inputs.iter().map(|path| Input::named(path)).collect();
        let done =
            command.run(inputs, self.flags.output.as_deref().map_or(Output::Stdout, Output::named));
        if let Some(bar) = bar {
            bar.end(done.as_ref().ok().map(|summary| summary.warnings.clone()));
        }
        let summary = done.map_err(|error| self.with_hint_for_board(error))?;
        if let Some(share) = serial_share::measured() {
            say(format_args!("serial share: {:.2}%", 100.0 * share));
        }
        if let Some(plan) = &summary.plan {
            return write!(io::stdout(), "{plan}").map_err(Error::output);
        }
        if self.flags.progress == When::Json {
            // Standard error holds nothing that a program could not parse.
        } else if self.flags.quiet {
            summary.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        } else {
            summary.report(started.elapsed().as_secs_f64(), as_flag).into_iter().for_each(say);
        }
        Ok(())
    }

    /// Points to `show` if the input that could not be opened is really a board.
    fn with_hint_for_board(&self, error: Error) -> Error {
        let missing = self.inputs.iter().find(|path| *path != Path::new("-") && !path.exists());
        match missing.and_then(|path| path.to_str()).and_then(hint_for_board) {
            Some(hint) if error.kind() == ErrorKind::Io => error.with_only_help(&hint),
            _ => error,
        }
    }

    fn is_typed_in(&self) -> bool {
        self.inputs.iter().any(|path| path == Path::new("-")) && io::stdin().is_terminal()
    }

    fn mode(&self) -> Option<ProgressMode> {
        let named = self.flags.output.as_deref().filter(|&path| path != Path::new("-"));
        let data = named.unwrap_or(Path::new("/dev/stdout"));
        let data_uses_terminal = self.is_typed_in()
            || [data].into_iter().chain(self.rejects.as_deref()).any(is_terminal);
        let has_terminal = io::stderr().is_terminal();
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        match self.flags.progress {
            When::Json => Some(ProgressMode::Json),
            // A bar would garble the rows on the same terminal.
            _ if data_uses_terminal && has_terminal => None,
            When::Always => Some(ProgressMode::Persistent),
            When::Auto if has_terminal && !self.flags.quiet && !is_dumb => {
                Some(if is_pipe(data) { ProgressMode::Transient } else { ProgressMode::Persistent })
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
