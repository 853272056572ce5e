//! Makes boards: all of some lengths, or random ones under quotas.

mod allocation;
mod classifier;
mod exhaustive;
mod job;
mod listing;
mod packed;
mod quota;
mod random;
mod request;
mod unique;

pub use job::{Generate, generate};
