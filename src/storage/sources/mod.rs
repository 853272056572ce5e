//! Where bytes come from: the files under a folder, and a file's compression.

pub(crate) mod hugging_face;
pub(crate) mod input;
pub(crate) mod listing;
pub(crate) mod logged_table;
pub(crate) mod opening;
pub(crate) mod shared_file;
