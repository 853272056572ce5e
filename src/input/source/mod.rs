//! Where bytes come from: the files under a folder, and a file's compression.

mod hugging_face;
mod listing;
mod logged_table;
pub(super) mod opening;

pub(crate) use listing::{Source, list};
