//! The command: flags, the progress bar, messages and the exit status.
//!
//! It is the only place that prints or names a flag, and it uses the public API alone.

mod commands;
mod dispatch;
mod flags;
mod launch;
mod parse;
#[cfg(unix)]
mod process;
mod progress;

use std::ffi::OsString;

use clap::Parser;

use crate::ErrorKind;
use commands::Cli;
use dispatch::dispatch;
use flags::as_flag;
use launch::say;

const INTERRUPTED: u8 = 130;

/// Runs a command line, whose first word is the program, and returns the exit status.
///
/// It takes over the signals and the panic hook of the process, so call it only from a `main`.
pub fn run(words: Vec<OsString>) -> u8 {
    let command = match with_dashes_as_board(&words).map_or_else(|| Cli::try_parse_from(&words), Ok)
    {
        Ok(cli) => cli.command,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    #[cfg(unix)]
    {
        process::fit_address_limit();
        process::keep_freed_memory();
        if let Err(error) = process::watch_signals(INTERRUPTED) {
            say(format_args!("error: cannot watch for signals: {error}"));
            return 1;
        }
    }
    // The library turns the Parquet decoder's panics into errors, which must not be printed twice.
    std::panic::set_hook(Box::new(|panic| {
        let file = panic.location().map_or("", |location| location.file());
        if !["parquet-", "arrow-", "bytes-", "flatbuffers-"].iter().any(|name| file.contains(name))
        {
            say(panic);
        }
    }));
    let error = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| dispatch(command))) {
        Ok(Err(error)) if !error.is_closed_pipe() => error,
        Ok(_) => return 0,
        Err(_) => {
            say("error: an internal error stopped the job; please report it");
            return 101;
        }
    };
    let status = match error.kind() {
        ErrorKind::Usage => 2,
        ErrorKind::Interrupted => INTERRUPTED,
        _ => 1,
    };
    say(format_args!("error: {}", error.with_option_style(as_flag)));
    status
}

/// The board `--` looks like the end of the flags. A space hides that, and cleaning takes it off.
fn with_dashes_as_board(words: &[OsString]) -> Option<Cli> {
    let dashes = words
        .iter()
        .position(|word| word == "--")
        .filter(|_| words.get(1).is_some_and(|word| word == "show"))?;
    let mut words = words.to_vec();
    words[dashes] = " --".into();
    Cli::try_parse_from(words).ok()
}

/// The job that a signal first cancels and waits for, so that it can save what it has found.
static SAVING_JOB: std::sync::OnceLock<crate::run::Progress> = std::sync::OnceLock::new();

fn wait_for_unsaved_work(progress: &crate::run::Progress) {
    SAVING_JOB.get_or_init(|| progress.clone());
}
