//! The command: flags, the progress bar, messages and the exit status. The only place that prints.

mod commands;
mod files;
mod flags;
mod launch;
pub(crate) mod parse;
mod progress;
mod report;
mod show;

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use clap::{CommandFactory, Parser};

use crate::error::{Error, ErrorKind, Result};
use crate::jobs::{analyze, generate, grade, summarize, values};
use crate::os;
use commands::{Cli, Command};
use launch::Launch;
use report::{Subject, say};

const INTERRUPTED: u8 = 130;

/// Runs the command line, whose first word is the program, and returns the exit status.
pub fn run(words: Vec<OsString>) -> u8 {
    os::tune_allocator();
    #[cfg(feature = "parquet")]
    crate::input::silence_caught_panics();
    let parsed = with_dashes_as_board(&words).map_or_else(|| Cli::try_parse_from(&words), Ok);
    let command = match parsed {
        Ok(cli) => cli.command,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    match os::on_interrupt(interrupt)
        .map_err(|error| Error::io("watch for signals", error))
        .and_then(|()| dispatch(command))
    {
        Ok(()) => 0,
        Err(error) if error.is_closed_pipe() => 0,
        Err(error) => {
            say(format_args!("error: {error}"));
            match error.kind() {
                ErrorKind::Usage => 2,
                ErrorKind::Interrupted => INTERRUPTED,
                _ => 1,
            }
        }
    }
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

fn interrupt() {
    let _no_more_files = crate::output::file::abandon_all();
    if std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        say("\ninterrupted");
    }
    std::process::exit(INTERRUPTED.into());
}

fn dispatch(command: Command) -> Result<()> {
    let boards = Subject { noun: "board", has_moves: true };
    match command {
        Command::Analyze(flags) => {
            let request = analyze::Request {
                columns: flags.columns,
                solve: flags.solve,
                per_move: flags.per_move,
                splits: flags.split.splits(),
            };
            let mut launch = Launch::new(&flags.game, &flags.output, &flags.run, false)?
                .reading(&flags.input)?;
            launch.job.output.keep = flags.carry.names();
            launch.run(boards, |job, ends| analyze::run(job, &request, ends))
        }
        Command::Grade(flags) => {
            let request = grade::Request {
                answer_column: flags.answer_column,
                task: flags.task,
                answer_kind: flags.answer_kind,
                index_base: flags.index_base,
            };
            let mut launch = Launch::new(&flags.game, &flags.output, &flags.run, false)?
                .reading(&flags.input)?;
            launch.job.output.keep = flags.carry.names();
            launch.run(boards, |job, ends| grade::run(job, &request, ends))
        }
        Command::Summarize(flags) => {
            let launch =
                Launch::new(&flags.game, &flags.output, &flags.run, true)?.reading(&flags.input)?;
            launch.run(boards, |job, ends| {
                summarize::run(job, &flags.by, flags.output.is_html(), ends)
            })
        }
        Command::Generate(flags) => {
            let mut launch = Launch::new(&flags.game, &flags.output, &flags.run, false)?;
            launch.job.input.symbols = flags.symbols.symbols;
            let random = flags.count.map(|count| {
                generate::Random::new(
                    count,
                    flags.seed.unwrap_or_else(pick_seed),
                    flags.density,
                    flags.balance,
                    flags.unique,
                )
            });
            let request =
                generate::Request { lengths: flags.length, random, splits: flags.split.splits() };
            launch.run(Subject { has_moves: false, ..boards }, |job, ends| {
                generate::run(job, &request, ends.target)
            })
        }
        Command::Values(flags) => {
            let launch = Launch::new(&flags.game, &flags.output, &flags.run, false)?;
            let lengths = Subject { noun: "length", has_moves: false };
            launch.run(lengths, |job, ends| {
                values::run(job, flags.up_to as usize, flags.period, ends.target)
            })
        }
        Command::Show(flags) => show::run(&flags),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "flipgame", &mut script);
            let mut stdout = std::io::stdout();
            stdout.write_all(&script).and_then(|()| stdout.flush()).map_err(Error::output)
        }
    }
}

/// Said even under `--quiet`, since without it the boards cannot be made again.
fn pick_seed() -> u64 {
    let seed = RandomState::new().hash_one(()) >> 16;
    say(format_args!("seed {seed} (--seed {seed} gives these boards again)"));
    seed
}
