//! What surrounds every job on a terminal: its bar and its summary.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use super::flags::{InputFlags, OutputFlags, RunFlags, When, as_flag};
use super::progress::{Bar, Drawing};
use crate::jobs::{Input, Output, RunOptions};
use crate::{Error, Summary};

/// Nobody may be listening, which is no fault of the job.
pub(super) fn say(line: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Runs `job`, which is given its output and the options that watch it.
pub(super) fn launch(
    (run, output, input): (&RunFlags, &OutputFlags, Option<&InputFlags>),
    job: impl FnOnce(Output<'static>, RunOptions) -> Result<Summary, Error>,
) -> Result<(), Error> {
    let (started, options) = (Instant::now(), run.options());
    let is_typed_in = input
        .is_some_and(|input| input.inputs().iter().any(|input| matches!(input, Input::Stdin)))
        && io::stdin().is_terminal();
    if is_typed_in && !run.quiet {
        say("reading boards from the terminal, one a line; Ctrl-D ends the input");
    }
    let data = output
        .output
        .as_deref()
        .filter(|&path| path != Path::new("-"))
        .unwrap_or(Path::new("/dev/stdout"));
    let rejects = input.and_then(|input| input.rows().rejects);
    let uses_terminal =
        is_typed_in || [data].into_iter().chain(rejects.as_deref()).any(is_terminal);
    let has_terminal = io::stderr().is_terminal();
    // No bar is ever drawn on a terminal that the data uses.
    let drawing = match run.progress {
        _ if uses_terminal && has_terminal => None,
        When::Always => Some(Drawing::Lasting),
        When::Auto
            if has_terminal
                && !run.quiet
                && std::env::var_os("TERM").is_none_or(|term| term != "dumb") =>
        {
            Some(if is_pipe(data) { Drawing::Passing } else { Drawing::Lasting })
        }
        _ => None,
    };
    let bar = drawing.and_then(|drawing| Bar::start(options.progress.clone(), drawing));
    let done = job(output.output(), options);
    bar.into_iter().for_each(|bar| bar.end(done.is_ok()));
    done?
        .report(started.elapsed().as_secs_f64(), as_flag)
        .into_iter()
        .filter(|_| !run.quiet)
        .for_each(say);
    Ok(())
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
