//! From encoded rows to finished files.

pub(crate) mod destination;
pub(crate) mod encoding;
pub(crate) mod folder;
pub(crate) mod options;
pub(crate) mod outputs;
pub(crate) mod partition;
pub(crate) mod rejects;
pub(crate) mod summary_file;
