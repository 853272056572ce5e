//! What a job may do with what its output folder holds.

use std::path::PathBuf;

use crate::base::{Error, Result};

#[derive(Clone, Debug, Default)]
pub(crate) struct FolderRules {
    pub(crate) mode: WriteMode,
    pub(crate) resumes: bool,
    /// Whether parts may stay although they do not match their receipts.
    pub(crate) skips_check: bool,
    /// The job's own summary file, which may be in the folder.
    pub(crate) summary: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum WriteMode {
    /// The job's inputs replace their parts, and the parts of any other input stop the job.
    #[default]
    Plain,
    /// Every part stays, and a changed input stops the job.
    Append,
    /// A changed input replaces its parts, and every other part stays.
    Update,
    /// The job's inputs replace all parts.
    Overwrite,
}

impl WriteMode {
    pub(crate) fn from_options(append: bool, update: bool, overwrite: bool) -> Result<Self> {
        if overwrite && (append || update) {
            let keeping = if update { "update" } else { "append" };
            let cause =
                format!("`{keeping}` keeps the earlier parts, and `overwrite` removes them");
            return Err(Error::usage(cause).help("pass one of the two"));
        }
        Ok(match (append, update, overwrite) {
            (_, true, _) => Self::Update,
            (true, _, _) => Self::Append,
            (_, _, true) => Self::Overwrite,
            _ => Self::Plain,
        })
    }

    /// Whether the job adds to the table that the folder holds.
    pub(crate) fn adds(self) -> bool {
        matches!(self, Self::Append | Self::Update)
    }
}
