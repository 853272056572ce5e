//! What every command runs on: the plan, the parallel loop, the counts and the outputs.
//!
//! Start at `road`, which is the main job on one page. Nothing here knows a command.

pub(crate) mod batch_rows;
pub(crate) mod block_decoder;
pub(crate) mod input;
pub(crate) mod job;
pub(crate) mod ledger;
pub(crate) mod made_rows;
pub(crate) mod options;
pub(crate) mod output;
pub(crate) mod plan;
pub(crate) mod progress;
pub(crate) mod reading;
pub(crate) mod relay;
pub(crate) mod road;
pub(crate) mod row_size;
pub(crate) mod row_writer;
pub(crate) mod setup;
pub(crate) mod sifter;
pub(crate) mod step;
pub(crate) mod summary;
