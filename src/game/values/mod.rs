//! The Sprague-Grundy values of single runs in normal play, computed from the rules.

mod cells;
mod check;
mod colouring;
mod guess;
mod period;
mod sequence;
mod snapshot;
mod sparse;

pub(crate) use cells::Cells;
pub(crate) use period::Period;
pub(crate) use sequence::{MAX_LONG_RUN, Sequence};
pub(crate) use snapshot::{MAX_RUN_WITHOUT_PERIOD, RunValues};
