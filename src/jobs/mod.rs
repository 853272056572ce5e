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
mod answer;
mod census;
mod command;
mod expand;
mod generate;
mod grade;
mod groups;
mod key_counts;
mod legal_moves;
mod move_rows;
mod positions;
mod replay;
mod shared_flags;
mod show;
mod summarize;
mod unique;
mod values;
mod verdict;

pub use analyze::{Analyze, analyze};
pub use answer::AnswerKind;
pub use census::{Census, CensusBy, census};
pub use command::Command;
pub use expand::{Expand, expand};
pub use generate::{Generate, generate};
pub use grade::replies::extract::Extract;
pub use grade::replies::judge::Judge;
pub use grade::{Grade, check_prompt, grade};
pub use replay::{Replay, replay, verdicts};
pub use show::{Show, show};
pub use summarize::{Summarize, summarize};
pub use unique::Unique;
pub use values::{Values, values};
pub use verdict::Verdict;

pub use crate::batch::{SplitBy, Splits, Task};
pub use crate::formats::csv::dialect::Quote;
pub use crate::formats::field_types::ColumnTypes;
pub use crate::formats::input_options::{BadFiles, DecimalMark, InputOptions};
pub use crate::pipeline::job::options::{MAX_THREADS, MaxRejects, RowOptions, RunOptions};
pub use crate::pipeline::job::progress::Progress;
pub use crate::pipeline::job::summary::{FolderSummary, InputStatus, InputSummary, Summary};
pub use crate::pipeline::output::options::{Output, OutputOptions};
pub use crate::pipeline::output::summary_file::remove_unfinished_files;
pub use crate::pipeline::plan::filter::Filter;
pub use crate::pipeline::plan::report::{PlanReport, PlannedChange, PlannedColumn, PlannedInput};
pub use crate::storage::Input;
