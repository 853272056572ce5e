//! What a job does before it reads a folder that flipgame wrote.

use std::path::{Path, PathBuf};

use super::commit;
use super::directory::PartDirectory;
use super::receipt::{RECEIPTS, SUCCESS};
use crate::base::{Error, Result};
use crate::storage::extensions::is_partition_folder;

pub(crate) fn is_own_folder(folder: &Path) -> bool {
    folder.join(RECEIPTS).is_dir()
}

/// The folder of ours that this one is, or is a partition of.
pub(crate) fn own_folder_around(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let root = folder.ancestors().find(|path| is_own_folder(path) || !is_partition_folder(path))?;
    is_own_folder(root).then(|| root.into())
}

/// Finishes the commit of a job that was stopped. Returns whether there was one.
pub(crate) fn finish_commit(root: &Path, is_dry_run: bool) -> Result<bool> {
    if is_dry_run {
        commit::check_none_is_recorded(root)?;
        return Ok(false);
    }
    if !commit::is_recorded(root) {
        return Ok(false);
    }
    let _lock = commit::lock(root)?;
    commit::finish(root)?;
    Ok(true)
}

/// Checks the parts of some inputs against their receipts. `is_read` picks the inputs by their ids.
pub(crate) fn check_parts(root: &Path, is_read: impl Fn(u64) -> bool) -> Result<()> {
    let contents = PartDirectory::visible(root).contents().map_err(|error| {
        Error::io("read the folder", error).in_file(&root.display().to_string())
    })?;
    let mut read = contents.inputs.iter().filter(|stored| is_read(stored.receipt.id));
    read.try_for_each(|stored| stored.check(root))
}

pub(crate) fn is_finished(root: &Path) -> bool {
    root.join(SUCCESS).exists()
}
