//! The options that several jobs share, beside those of the game, the input and the output.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::progress::Progress;
use crate::base::option_values::{number, side_file};
use crate::base::{Error, OptionStyle, Result, as_field, quoted};
use crate::pipeline::plan::filter::Filter;

/// More threads than this are never started.
pub const MAX_THREADS: usize = 1024;

/// How a job runs.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Run")]
#[non_exhaustive]
pub struct RunOptions {
    /// The number of threads; 0 is one for each core.
    #[arg(short = 'j', long, value_name = "N", default_value = "0", value_parser = thread_count)]
    pub threads: usize,
    /// Keep a clone to watch or cancel the job.
    #[arg(skip)]
    pub progress: Progress,
    /// Write the run's counts to this file as JSON, also when it fails.
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().map(side_file), hide_short_help = true)]
    pub summary: Option<PathBuf>,
    /// How errors, notices and the reasons among the rejects spell options.
    #[arg(skip = as_field as OptionStyle)]
    pub option_style: OptionStyle,
}

fn thread_count(text: &str) -> Result<usize, String> {
    let threads = number(text)?;
    if threads <= MAX_THREADS { Ok(threads) } else { Err(format!("give at most {MAX_THREADS}")) }
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { threads: 0, progress: Progress::default(), summary: None, option_style: as_field }
    }
}

/// Which input rows are left out.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
#[non_exhaustive]
pub struct RowOptions {
    /// Keep only rows that pass, such as outcome=win or length<9.
    #[arg(id = "where", long = "where", value_name = "CONDITION")]
    pub filters: Vec<Filter>,
    /// Set bad rows aside in this file, and go on.
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().map(side_file))]
    pub rejects: Option<PathBuf>,
    /// Past this many bad rows, or this share, fail and write only the rejects.
    #[arg(long, value_name = "N|P%", hide_short_help = true)]
    pub max_rejects: Option<MaxRejects>,
}

/// A limit on bad rows, parsed from a text such as `100` or `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum MaxRejects {
    /// A number of rows.
    Rows(u64),
    /// A percentage of all rows that are not empty.
    Percent(f64),
}

impl FromStr for MaxRejects {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let limit = match text.trim().strip_suffix('%') {
            Some(share) => share
                .trim()
                .parse()
                .ok()
                .filter(|share| (0.0..=100.0).contains(share))
                .map(Self::Percent),
            None => number(text).ok().map(Self::Rows),
        };
        limit.ok_or_else(|| {
            Error::usage(format!("{} is not a limit on bad rows", quoted(text)))
                .help("give a number such as 100, or a share such as 0.5%")
        })
    }
}
