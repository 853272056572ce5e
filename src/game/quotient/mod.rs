//! Misère quotients, computed from the rules and proved, after Plambeck and Siegel (2008).
//!
//! Runs are added one at a time. A candidate monoid is checked against the rules; the least position
//! that it gets wrong shows which runs to count apart, and the refined monoid is reduced again.

mod builder;
mod monoid;
mod presentation;
mod refine;
mod verify;

pub(crate) use builder::{Effort, QuotientBuilder};
pub(crate) use monoid::Quotient;
pub(crate) use presentation::Presentation;
