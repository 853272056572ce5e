//! Options and layouts in, a `Plan` out. Everything about a job is decided here, once.
//!
//! Nothing in this folder touches a file, so its tests need none.

pub(crate) mod carry;
#[cfg(feature = "arrow")]
mod common_types;
pub(crate) mod compared;
pub(crate) mod condition;
pub(crate) mod filter;
pub(crate) mod metadata;
mod names;
pub(crate) mod report;
pub(crate) mod request;
pub(crate) mod resolved;
pub(crate) mod resolver;
#[cfg(test)]
mod tests;
pub(crate) mod value_type;
