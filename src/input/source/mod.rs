//! Where bytes come from: the files under a folder, and a file's compression.

mod listing;
pub(super) mod opening;

pub(crate) use listing::{Source, list};
