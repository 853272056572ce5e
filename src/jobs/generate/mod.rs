//! Makes boards: all of some lengths, or random ones under quotas.

mod allocation;
mod listing;
mod packed;
mod quota;
mod random;
mod request;
mod run;
mod sieve;
mod sweep;
mod unique;

pub use request::Unique;
pub use run::{Generate, generate};
