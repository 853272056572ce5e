//! The command line: the jobs' own options, and the flags that only a shell has.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Subcommand, ValueEnum, value_parser};

use crate::jobs::Command;
use crate::jobs::Show;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum When {
    Auto,
    Always,
    Never,
    /// One JSON object a line, about once a second and at the end
    Json,
}

// The flags that every job has in a shell.
#[derive(Args)]
pub(super) struct ShellFlags {
    /// The file to write, or FOLDER/ for a part for each input
    #[arg(short, long, value_name = "OUT", help_heading = "Output")]
    pub(super) output: Option<PathBuf>,
    /// When to draw the progress bar on standard error; auto draws it on a terminal
    #[arg(
        long,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Run",
        hide_short_help = true
    )]
    pub(super) progress: When,
    /// No bar, notes or closing counts; warnings stay
    #[arg(short, long, help_heading = "Run")]
    pub(super) quiet: bool,
}

/// Help says what a command does, and then shows an example.
const HELP: &str = "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

pub(super) fn command_line() -> clap::Command {
    let program =
        clap::Command::new("flipgame").bin_name("flipgame").version(env!("CARGO_PKG_VERSION"));
    let board = Arg::new("board")
        .value_name("BOARD")
        .required(true)
        .allow_hyphen_values(true)
        .help("A row of + and -, or a key such as runs:5:4:2");
    let show = Show::augment_args(clap::Command::new("show").arg(board))
        .about("Explain one board: its runs, its moves, and who wins")
        .before_help("Example:\n  flipgame show +++-++");
    let shell = Arg::new("shell")
        .value_name("SHELL")
        .required(true)
        .value_parser(value_parser!(clap_complete::Shell));
    let completions = clap::Command::new("completions")
        .arg(shell.help("The shell"))
        .about("Print the completion script for a shell")
        .before_help("Example:\n  flipgame completions bash > ~/.local/share/bash-completion/completions/flipgame");
    Command::augment_subcommands(program)
        .mut_subcommands(with_shell_flags)
        .subcommands([show, completions])
        .about("Exact, fast analysis of Flip Game boards in bulk. A board is a row of + and -. A move turns ++ into --, and whoever cannot move loses")
        .before_help("Example:\n  flipgame analyze boards.csv --solve -o results.csv")
        .mut_subcommands(|command| command.help_template(HELP))
        .help_template(HELP)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .max_term_width(100)
}

fn with_shell_flags(job: clap::Command) -> clap::Command {
    let reads_rows = job.get_arguments().any(|option| option.get_id() == "board_column");
    let inputs = Arg::new("inputs")
        .value_name("INPUT")
        .action(ArgAction::Append)
        .default_value("-")
        .hide_default_value(true)
        .value_parser(value_parser!(PathBuf))
        .help_heading("Input")
        .help("Files or folders of boards; none, or -, is standard input");
    ShellFlags::augment_args(job).args(reads_rows.then_some(inputs))
}

/// The paths that a job is to read, where `-` is standard input.
pub(super) fn input_paths(matches: &ArgMatches) -> Vec<PathBuf> {
    let given = matches.try_get_many::<PathBuf>("inputs").ok().flatten();
    given.map_or(Vec::new(), |paths| paths.cloned().collect())
}
