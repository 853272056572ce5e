//! What a job may be given to read.

use std::io::Read;
use std::path::PathBuf;

/// Where rows come from.
#[non_exhaustive]
pub enum Input<'a> {
    /// A file, or a folder: every file under it whose name does not begin with `.` or `_`.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// The bytes of a file.
    Reader(Box<dyn Read + Send + 'a>),
    /// A table in memory.
    #[cfg(feature = "arrow")]
    Arrow(Box<dyn arrow_array::RecordBatchReader + Send>),
}

impl Input<'_> {
    /// A file or a folder, or standard input for `-`.
    pub(crate) fn named(path: &std::path::Path) -> Self {
        if path.as_os_str() == "-" { Self::Stdin } else { Self::Path(path.into()) }
    }
}
