//! Options and layouts in, a `Plan` out. Everything about a job is decided here, once.
//!
//! Nothing in this folder touches a file, so its tests need none.

pub(crate) mod carry;
pub(crate) mod comparison;
pub(crate) mod condition;
pub(crate) mod filter;
pub(crate) mod metadata;
pub(crate) mod names;
pub(crate) mod report;
pub(crate) mod request;
pub(crate) mod resolved;
#[cfg(test)]
mod tests;
