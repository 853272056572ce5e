//! The commands as functions. Each takes an options type that holds all of its flags.
//!
//! ```
//! use flipgame::jobs::{self, Analyze, Input, Output};
//!
//! let mut options = Analyze::default();
//! options.columns = Some(vec!["outcome".into()]);
//! options.rows.filters.push("length>2".parse()?);
//!
//! let (boards, mut results) = (Input::Reader(Box::new(&b"board\n++\n+++\n"[..])), Vec::new());
//! let summary = jobs::analyze(vec![boards], Output::Writer(&mut results), &options)?;
//! assert_eq!(results, b"board,outcome\n+++,win\n");
//! assert_eq!((summary.boards, summary.filtered_rows), (1, 1));
//! # Ok::<(), flipgame::Error>(())
//! ```

mod analyze;
mod carry;
mod census;
mod drive;
mod filter;
mod generate;
mod grade;
mod groups;
mod job;
mod keys;
mod options;
mod rows;
mod show;
mod split;
pub(crate) mod stream;
mod summarize;
mod summary;
mod values;

pub use analyze::{Analyze, analyze, find_board_column};
pub use census::{Census, CensusBy, census};
pub use filter::Filter;
pub use generate::{Generate, Unique, generate};
pub use grade::{AnswerKind, Extract, Grade, Judge, Task, Verdict, grade};
pub use options::{MAX_THREADS, MaxRejects, RowOptions, RunOptions};
pub use show::show;
pub use split::{SplitBy, Splits};
pub use summarize::{Summarize, summarize};
pub use summary::{InputSummary, Summary};
pub use values::{Values, values};

pub use crate::input::{Input, InputOptions, Quote};
pub use crate::output::file::remove_unfinished_files;
pub use crate::output::{Output, OutputOptions};
pub use crate::run::Progress;
