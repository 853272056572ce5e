//! Misère quotients, computed from the rules and proved, after Plambeck and Siegel (2008).
//!
//! Two positions are equivalent if both have the same outcome beside every third position. The
//! classes are the quotient's elements, and they form a commutative monoid. So a board's outcome
//! follows from the product of its runs' elements. The column `grundy` uses a finer quotient of its
//! own.
//!
//! `builder` adds the runs one at a time, to a candidate for the quotient. `verify` proves the
//! candidate right, or finds the least position that it gets wrong. `refine` then adds a counter
//! for a run of that position, and merges the states that no further runs tell apart. A candidate
//! can be much larger than the quotient that it ends in. The Guy-Smith condition, applied to the
//! elements, proves a period.

mod builder;
mod monoid;
mod presentation;
mod product;
mod refine;
mod verify;

pub(crate) use builder::{Effort, QuotientBuilder};
pub(crate) use monoid::Quotient;
pub(crate) use presentation::Presentation;
pub(crate) use product::RunProduct;
