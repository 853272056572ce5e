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
mod census;
mod generate;
mod grade;
mod groups;
mod key_counts;
mod options;
mod runner;
mod show;
pub(crate) mod stream;
mod summarize;
mod values;

pub use analyze::{Analyze, analyze, find_board_column};
pub use census::{Census, CensusBy, census};
pub use generate::{Generate, Unique, generate};
pub use grade::{Grade, grade};
pub use options::{MAX_THREADS, MaxRejects, RowOptions, RunOptions};
pub use runner::{InputStatus, InputSummary, Summary, remove_unfinished_files};
pub use show::{show, show_in_full};
pub use summarize::{Summarize, summarize};
pub use values::{Values, values};

pub use crate::columns::grading::{AnswerKind, Extract, Judge, Task, Verdict};
pub use crate::columns::{SplitBy, Splits};
pub use crate::input::{BadFiles, ColumnTypes, Input, InputOptions, Quote};
pub use crate::output::{Output, OutputOptions};
pub use crate::plan::{Filter, PlanReport, PlannedColumn, PlannedInput};
pub use crate::run::Progress;
