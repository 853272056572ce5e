//! The command: flags, the progress bar, messages and the exit status.
//!
//! It is the only place that prints or names a flag, and it uses the public API alone.

mod commands;
mod flags;
mod launch;
mod parse;
#[cfg(unix)]
mod process;
mod progress;

use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser};

use crate::jobs::{self, Analyze, Census, Generate, Grade, Judge, Summarize, Values};
use crate::{Board, Error, ErrorKind, Rules};
use commands::{Cli, Command};
use flags::{as_flag, as_input, as_output};
use launch::{launch, say};

const INTERRUPTED: u8 = 130;

/// Runs a command line, whose first word is the program, and returns the exit status.
///
/// It takes over the signals of the process, so call it only from a `main`.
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
        if let Err(error) = process::watch_signals(INTERRUPTED) {
            say(format_args!("error: cannot watch for signals: {error}"));
            return 1;
        }
    }
    let Some(error) = dispatch(command).err().filter(|error| !error.is_closed_pipe()) else {
        return 0;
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

fn dispatch(command: Command) -> Result<(), Error> {
    match command {
        Command::Analyze(flags) => {
            launch((&flags.run, &flags.output, Some(&flags.input)), |output, run| {
                let options = Analyze {
                    solve: flags.solve,
                    columns: flags.columns,
                    per_move: flags.per_move,
                    keep: flags.carry.names(),
                    split: flags.split.splits(),
                    game: flags.game.options()?,
                    input: flags.input.options(),
                    rows: flags.input.rows(),
                    output: flags.output.options(),
                    run,
                };
                jobs::analyze(flags.input.inputs(), output, &options)
            })
        }
        Command::Grade(flags) => {
            launch((&flags.run, &flags.output, Some(&flags.input)), |output, run| {
                let commands::Grade { task, answer_kind, index_base, extract, show_answer, .. } =
                    flags;
                let options = Grade {
                    answer_column: flags.answer_column,
                    judge: Judge { task, answer_kind, index_base, extract },
                    show_answer,
                    by: flags.by,
                    keep: flags.carry.names(),
                    game: flags.game.options()?,
                    input: flags.input.options(),
                    rows: flags.input.rows(),
                    output: flags.output.options(),
                    run,
                };
                jobs::grade(
                    flags.input.inputs(),
                    output,
                    flags.scores.as_deref().map(as_output),
                    &options,
                )
            })
        }
        Command::Summarize(flags) => {
            launch((&flags.run, &flags.output, Some(&flags.input)), |output, run| {
                let (game, input, rows) =
                    (flags.game.options()?, flags.input.options(), flags.input.rows());
                let options = Summarize {
                    by: Some(flags.by),
                    game,
                    input,
                    rows,
                    output: flags.output.options(),
                    run,
                };
                jobs::summarize(flags.input.inputs(), output, &options)
            })
        }
        Command::Generate(flags) => {
            let commands::Generate { length, count, density, balance, unique, .. } = flags;
            let (game, seed) =
                (flags.game.options()?, count.map(|_| flags.seed.unwrap_or_else(pick_seed)));
            launch((&flags.run, &flags.output, None), |output, run| {
                let (split, symbols) = (flags.split.splits(), flags.symbols.symbols);
                let options = Generate {
                    length,
                    count,
                    seed,
                    density,
                    balance,
                    unique,
                    split,
                    symbols,
                    game,
                    output: flags.output.options(),
                    run,
                };
                jobs::generate(
                    flags.exclude.iter().map(|path| as_input(path)).collect(),
                    output,
                    &options,
                )
            })
        }
        Command::Values(flags) => launch((&flags.run, &flags.output, None), |output, run| {
            let commands::Values { up_to, period, quotient, .. } = flags;
            let mut codes = Rules::list(&flags.game.rules)?;
            let game = flags.game.with_rules(codes[0].clone());
            codes.retain(|_| flags.game.rules.parse::<Rules>().is_err());
            jobs::values(
                output,
                &Values {
                    up_to,
                    period,
                    quotient,
                    codes,
                    game,
                    output: flags.output.options(),
                    run,
                },
            )
        }),
        Command::Census(flags) => launch((&flags.run, &flags.output, None), |output, run| {
            let commands::Census { length, by, density, example, .. } = flags;
            let (symbols, game) = (flags.symbols.symbols, flags.game.options()?);
            jobs::census(
                output,
                &Census {
                    length,
                    by,
                    density,
                    example,
                    symbols,
                    game,
                    output: flags.output.options(),
                    run,
                },
            )
        }),
        Command::Show(flags) => {
            let (board, symbols) = (&flags.board, flags.symbols.symbols);
            // So that `--++` is a board, a mistyped flag has to be one too.
            if board.starts_with('-')
                && board.trim_start_matches('-').starts_with(char::is_alphabetic)
                && Board::parse_with(board, symbols).is_err()
            {
                return Err(Error::usage(format!(
                    "{board:?} is neither a flag of show nor a board; see flipgame show --help"
                )));
            }
            let text = jobs::show(board, symbols, &flags.game.options()?)?;
            anstream::stdout().write_all(text.as_bytes()).map_err(Error::output)
        }
        Command::Completions { shell } => {
            let (mut script, mut stdout) = (Vec::new(), std::io::stdout());
            clap_complete::generate(shell, &mut Cli::command(), "flipgame", &mut script);
            stdout.write_all(&script).and_then(|()| stdout.flush()).map_err(Error::output)
        }
    }
}

/// Said even under `--quiet`, since without it the boards cannot be made again.
fn pick_seed() -> u64 {
    let seed = Generate::random_seed();
    say(format_args!("seed {seed} (--seed {seed} gives these boards again)"));
    seed
}
