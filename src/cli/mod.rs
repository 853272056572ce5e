//! The command: flags, the progress bar, messages and the exit status.
//!
//! It is the only place that prints or names a flag.

mod flags;
mod messages;
#[cfg(unix)]
mod process;
mod progress;
mod run_job;

use std::ffi::OsString;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};
use std::sync::Mutex;

use clap::error::{ContextKind, ContextValue};
use clap::{ArgMatches, FromArgMatches};

use crate::base::{Error, ErrorKind, Result, lock};
use crate::game::Board;
use crate::jobs;
use crate::jobs::Command;
use crate::jobs::Show;
use flags::command_line;
use messages::{as_flag, hint_for_board, say};
use run_job::JobRunner;

const INTERRUPTED: u8 = 130;

/// The message of the latest panic. The library turns those of the Parquet decoder into errors, so
/// one is printed only if it ends the job.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// Runs a command line, whose first word is the program, and returns the exit status.
///
/// It takes over the signals and the panic hook of the process, so call it only from a `main`.
pub fn run(words: Vec<OsString>) -> u8 {
    let parsed = with_dashes_as_board(&words)
        .map_or_else(|| command_line().try_get_matches_from(&words), Ok);
    let matches = match parsed {
        Ok(matches) => matches,
        Err(error) => {
            let _ = error.print();
            // A board that begins with `-` looks like an unknown flag.
            if error.kind() == clap::error::ErrorKind::UnknownArgument
                && error.get(ContextKind::InvalidArg).is_some_and(is_only_signs)
                && let Some(hint) = words.iter().find_map(|word| hint_for_board(word.to_str()?))
            {
                say(format_args!("help: {hint}"));
            }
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
    set_hook(Box::new(|panic| *lock(&LAST_PANIC) = panic.to_string()));
    let error = match catch_unwind(AssertUnwindSafe(|| dispatch(&matches))) {
        Ok(Err(error)) if !error.is_closed_pipe() => error,
        Ok(_) => return 0,
        Err(_) => {
            say(lock(&LAST_PANIC));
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

fn is_only_signs(flag: &ContextValue) -> bool {
    flag.to_string().chars().all(|sign| matches!(sign, '+' | '-'))
}

/// The board `--` looks like the end of the flags. A leading space prevents that, and is trimmed
/// later.
fn with_dashes_as_board(words: &[OsString]) -> Option<ArgMatches> {
    let dashes = words
        .iter()
        .position(|word| word == "--")
        .filter(|_| words.get(1).is_some_and(|word| word == "show"))?;
    let mut words = words.to_vec();
    words[dashes] = " --".into();
    command_line().try_get_matches_from(words).ok()
}

fn dispatch(matches: &ArgMatches) -> Result<(), Error> {
    const IS_PARSED: &str = "clap has checked the command line";
    let (name, own) = matches.subcommand().expect(IS_PARSED);
    match name {
        "show" => show(
            own.get_one::<String>("board").expect(IS_PARSED),
            &Show::from_arg_matches(own).expect(IS_PARSED),
        ),
        "completions" => print_completions(*own.get_one("shell").expect(IS_PARSED)),
        _ => JobRunner::new(own)
            .expect(IS_PARSED)
            .start(Command::from_matches(matches).expect(IS_PARSED)),
    }
}

fn show(board: &str, options: &Show) -> Result<(), Error> {
    // A board may begin with dashes, so the parser takes a mistyped flag for the board.
    let looks_like_flag =
        board.starts_with('-') && board.trim_start_matches('-').starts_with(char::is_alphabetic);
    if looks_like_flag && Board::parse_with(board, options.symbols).is_err() {
        let cause =
            format!("{board:?} is neither a flag of show nor a board; see flipgame show --help");
        return Err(Error::usage(cause));
    }
    anstream::stdout().write_all(jobs::show(board, options)?.as_bytes()).map_err(Error::output)
}

fn print_completions(shell: clap_complete::Shell) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command_line(), "flipgame", &mut script);
    let mut stdout = std::io::stdout();
    stdout.write_all(&script).and_then(|()| stdout.flush()).map_err(Error::output)
}
