//! What all jobs share: their files, the loop that runs a plan, and the summary.

mod batches;
mod drive;
mod job;
mod ledger;
mod limits;
mod outputs;
mod reading;
mod report;
mod summary_file;

pub(super) use drive::{BlockWriter, Tally, drive};
pub(super) use job::{Frame, Job, core_count};
pub(super) use outputs::Outputs;
pub(super) use reading::Reading;
pub(super) use report::Subject;
pub use report::{InputStatus, InputSummary, Summary};
pub use summary_file::remove_unfinished_files;
