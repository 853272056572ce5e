//! The Sprague-Grundy values of single runs in normal play, computed from the rules.
//!
//! No move crosses a `-`, so a board is a sum of its runs, and its value is the xor of theirs. A
//! run's value is the smallest number that none of its moves gives. A ring with a `-` is a row, cut
//! at that cell, and the first move on a full ring leaves one run or none.
//!
//! A *split* is a move that leaves two runs. A long run has many, but `sparse` needs few of them.
//! For very long sequences, `sequence` lets `guess` and `check` work in parallel. `period` looks
//! for a proof of a period each time that the table has grown by a quarter, and that answers any
//! length.

mod check;
mod colouring;
mod guess;
mod period;
mod sequence;
mod snapshot;
mod sparse;
mod value_vec;

pub(crate) use period::Period;
pub(crate) use sequence::{MAX_LONG_RUN, Sequence};
pub(crate) use snapshot::{MAX_RUN_WITHOUT_PERIOD, RunValues};
pub(crate) use value_vec::ValueVec;
