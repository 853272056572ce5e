//! The options that several jobs share, beside those of the game, the input and the output.

use std::path::PathBuf;
use std::str::FromStr;

use super::Filter;
use crate::base::{Error, OptionStyle, as_field, quoted};
use crate::run::Progress;

/// More threads than this are never started.
pub const MAX_THREADS: usize = 1024;

/// How a job runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// The number of threads; 0 is one for each core.
    pub threads: usize,
    /// Keep a clone to watch or cancel the job.
    pub progress: Progress,
    /// A file that gets the [`Summary`](super::Summary) as JSON, also when the job fails.
    pub summary: Option<PathBuf>,
    /// How errors, notices and the reasons among the rejects spell options.
    pub option_style: OptionStyle,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { threads: 0, progress: Progress::default(), summary: None, option_style: as_field }
    }
}

/// Which input rows are left out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RowOptions {
    /// Only rows that pass all of these are kept.
    pub filters: Vec<Filter>,
    /// A file for the bad rows, in the format of its name. Without it, the first one ends the job.
    pub rejects: Option<PathBuf>,
    /// Past this the job fails, and writes the rejects but no output.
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
            None => text.trim().replace('_', "").parse().ok().map(Self::Rows),
        };
        limit.ok_or_else(|| {
            Error::usage(format!("{} is no limit on bad rows", quoted(text)))
                .help("give a number such as 100, or a share such as 0.5%")
        })
    }
}
