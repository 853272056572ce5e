//! The list of the commands that write a table. The shell and Python both parse their options here.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, FromArgMatches};

use super::analyze::{Analyze, analyze};
use super::census::{Census, census};
use super::expand::{Expand, expand};
use super::generate::{Generate, generate};
use super::grade::Grade;
use super::grade::grade;
use super::replay::{Replay, replay};
use super::summarize::{Summarize, summarize};
use super::values::{Values, values};
use crate::base::{Error, Result};
use crate::batch::Column;
use crate::game_options::GameOptions;
use crate::pipeline::job::options::RunOptions;
use crate::pipeline::job::summary::Summary;
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::storage::Input;

/// A command with its options, for a program that takes them as words.
#[derive(Clone, Debug, clap::Subcommand)]
#[non_exhaustive]
pub enum Command {
    /// Write the moves, statistics and verdicts of many boards.
    #[command(before_help = "Example:\n  flipgame analyze boards.csv --solve -o results.csv")]
    #[command(after_help = common_columns(), after_long_help = column_reference())]
    Analyze(Analyze),
    /// List the boards that can arise from each board, or the moves between them.
    #[command(
        before_help = "Example:\n  flipgame expand boards.csv --edges --solve -o edges.parquet"
    )]
    Expand(Expand),
    /// Check played games, and find each one's first mistake.
    #[command(
        before_help = "Example:\n  flipgame replay games.csv --moves-column moves -o checked.csv"
    )]
    Replay(Replay),
    /// Make boards: all of some lengths, or a random dataset.
    #[command(
        before_help = "Example:\n  flipgame generate --length 24..48 --count 10000 --seed 1 -o boards.csv"
    )]
    #[group(skip)]
    Generate {
        /// Every board, by length and then with + before -.
        #[arg(long, required_unless_present = "count", conflicts_with_all = ["count", "seed", "density", "balance"])]
        all: bool,
        /// Leave out boards that play like a board in this file or folder.
        #[arg(long, value_name = "FILE")]
        exclude: Vec<PathBuf>,
        /// The other options.
        #[command(flatten)]
        options: Generate,
    },
    /// Count wins and moves for each group of boards, or make a report.
    #[command(before_help = "Example:\n  flipgame summarize boards.csv -o report.html")]
    Summarize(Summarize),
    /// Judge a player's answer on each row.
    #[command(
        before_help = "Example:\n  flipgame grade answers.csv --answer-column answer -o graded.csv"
    )]
    #[group(skip)]
    Grade {
        /// Write the accuracy of each group to this table, or to a page that ends in .html.
        #[arg(long, value_name = "FILE")]
        scores: Option<PathBuf>,
        /// The other options.
        #[command(flatten)]
        options: Grade,
    },
    /// List the values of single runs, and prove their period.
    #[command(before_help = "Example:\n  flipgame values --rules 0.16 --up-to 1000000 --period")]
    Values(Values),
    /// Count all boards of some lengths exactly, by outcome or by value.
    #[command(before_help = "Example:\n  flipgame census --length 1..80 --by grundy --example")]
    Census(Census),
}

fn common_columns() -> String {
    let names = |columns: &[Column]| {
        columns.iter().map(|column| column.name()).collect::<Vec<_>>().join(", ")
    };
    format!(
        "Default columns: {}\n--solve adds {}; --help lists all columns",
        names(Column::DEFAULT),
        names(Column::SOLVE)
    )
}

fn column_reference() -> String {
    let mut text = String::from("Columns (* by default, + with --solve):\n");
    for column in Column::ALL {
        let mark = match (Column::DEFAULT.contains(column), Column::SOLVE.contains(column)) {
            (true, _) => '*',
            (_, true) => '+',
            _ => ' ',
        };
        text += &format!("  {mark} {:<19} {}\n", column.name(), column.meaning());
    }
    text
}

/// The options that every command has.
struct CommonOptions<'a> {
    game: &'a mut GameOptions,
    output: &'a mut OutputOptions,
    run: &'a mut RunOptions,
}

impl Command {
    /// The command that clap has parsed, as a subcommand of `matches`.
    pub fn from_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut command = Self::from_arg_matches(matches)?;
        let Some((_, own)) = matches.subcommand() else { return Ok(command) };
        command.shared().game.rules_are_named =
            own.value_source("rules") == Some(ValueSource::CommandLine);
        if let Self::Values(options) = &mut command {
            let rules = own.get_raw("rules").and_then(|mut given| given.next()?.to_str());
            options.games = rules.and_then(|rules| rules.parse().ok());
        }
        Ok(command)
    }

    fn shared(&mut self) -> CommonOptions<'_> {
        match self {
            Self::Analyze(Analyze { game, output, run, .. })
            | Self::Generate { options: Generate { game, output, run, .. }, .. }
            | Self::Expand(Expand { game, output, run, .. })
            | Self::Replay(Replay { game, output, run, .. })
            | Self::Summarize(Summarize { game, output, run, .. })
            | Self::Grade { options: Grade { game, output, run, .. }, .. }
            | Self::Values(Values { game, output, run, .. })
            | Self::Census(Census { game, output, run, .. }) => CommonOptions { game, output, run },
        }
    }

    /// Its options for writing.
    pub fn output_options(&mut self) -> &mut OutputOptions {
        self.shared().output
    }

    /// Its threads, its progress and how its messages spell options.
    pub fn run_options(&mut self) -> &mut RunOptions {
        self.shared().run
    }

    /// Runs it. For `generate` the inputs are further boards to exclude.
    pub fn run(&self, mut inputs: Vec<Input>, output: Output) -> Result<Summary, Error> {
        match self {
            Self::Analyze(options) => analyze(inputs, output, options),
            Self::Generate { exclude, options, .. } => {
                inputs.extend(exclude.iter().map(|path| Input::named(path)));
                generate(inputs, output, options)
            }
            Self::Expand(options) => expand(inputs, output, options),
            Self::Replay(options) => replay(inputs, output, options),
            Self::Summarize(options) => summarize(inputs, output, options),
            Self::Grade { scores, options } => {
                grade(inputs, output, scores.as_deref().map(Output::named), options)
            }
            Self::Values(options) => values(output, options),
            Self::Census(options) => census(output, options),
        }
    }
}
