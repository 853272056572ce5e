//! Changes a folder's table in one step, however many files that takes.
//!
//! The new parts are *staged* in `_flipgame/waiting/`, beside a mark for each receipt that is to be
//! removed. Renaming that folder to `commit` records the commit. From then on the new table counts.
//! Whichever job finds the record finishes the commit, and each step of that can be repeated.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::directory::{PartDirectory, StoredInput, names_in, remove_file};
use super::receipt::{RECEIPTS, SUCCESS};
use super::table::remove_unused_settings;
use crate::base::{Error, Result, os};
use crate::storage::temporary;

/// The empty files that name the versions of the receipts in a folder, oldest first.
pub(super) const VERSIONS: [&str; 3] = ["version-1", "version-2", "version-3"];
/// Before the name of a receipt, it marks that receipt and its parts for removal.
const DROP_MARK: &str = "drop.";

/// Keeps other jobs out for as long as the result is open. It locks the folder's oldest version
/// file, so that jobs of different releases take the same lock.
pub(super) fn lock(root: &Path) -> Result<File> {
    let (receipts, name) = (root.join(RECEIPTS), root.display().to_string());
    let [older @ .., current] = VERSIONS.map(|version| receipts.join(version));
    let path = older.into_iter().find(|path| path.exists()).unwrap_or(current);
    let file = fs::create_dir_all(&receipts).and_then(|()| File::create(path));
    let file = file.map_err(|error| Error::io("write to the folder", error).in_file(&name))?;
    // A file system without locks is no reason to refuse the job.
    if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        return Err(Error::limit("another job is writing to this folder")
            .in_file(&name)
            .help("wait for it to end, or name another folder"));
    }
    Ok(file)
}

pub(super) fn is_recorded(root: &Path) -> bool {
    PartDirectory::committed(root).parts.exists()
}

/// A dry run writes nothing, so it cannot finish a commit, and would describe a mix of two tables.
pub(super) fn check_none_is_recorded(root: &Path) -> Result<()> {
    if !is_recorded(root) {
        return Ok(());
    }
    Err(Error::data("the last job in this folder was stopped while it put its parts in place")
        .in_file(&root.display().to_string())
        .help("read or write the folder once without `dry_run`, which finishes that"))
}

/// Removes the marks that say which receipts a commit drops.
pub(super) fn remove_drop_marks(directory: &PartDirectory) -> io::Result<()> {
    for name in names_in(&directory.receipts)? {
        if name.starts_with(DROP_MARK) {
            fs::remove_file(directory.receipts.join(name))?;
        }
    }
    Ok(())
}

/// Decides that the staged parts join the table, and that the `dropped` ones leave it.
pub(super) fn record(root: &Path, dropped: &[StoredInput]) -> io::Result<()> {
    let staged = PartDirectory::staged(root).parts;
    fs::create_dir_all(&staged)?;
    for stored in dropped {
        File::create(staged.join(format!("{DROP_MARK}{}", stored.receipt.file_name())))?;
    }
    os::sync_folder(&staged)?;
    fs::rename(staged, PartDirectory::committed(root).parts)
}

/// Carries out the recorded commit, if there is one. The caller holds the lock.
pub(super) fn finish(root: &Path) -> Result<()> {
    if !is_recorded(root) {
        return Ok(());
    }
    try_finish(root).map_err(|error| {
        Error::io("put the new parts in place", error)
            .in_file(&root.display().to_string())
            .and_help("the new table is complete, and the next job on this folder puts it in place")
    })
}

fn try_finish(root: &Path) -> io::Result<()> {
    let (visible, committed) = (PartDirectory::visible(root), PartDirectory::committed(root));
    os::sync_folder(&visible.receipts)?;
    // Other tools can tell from the missing file that the folder holds a mix of two tables.
    remove_file(&root.join(SUCCESS))?;

    // A new part may get the name of a dropped one. So no part moves while a mark is left.
    let names = names_in(&committed.receipts)?;
    let dropped: FxHashSet<_> =
        names.iter().filter_map(|name| name.strip_prefix(DROP_MARK)).collect();
    if !dropped.is_empty() {
        for stored in visible.contents()?.inputs {
            if dropped.contains(&stored.receipt.file_name()[..]) {
                stored.parts.iter().try_for_each(|part| visible.remove_part(part))?;
                visible.remove_receipt(&stored.receipt)?;
            }
        }
        remove_drop_marks(&committed)?;
    }

    for stored in committed.contents()?.inputs {
        visible.add_receipt(&stored.receipt)?;
        for part in &stored.parts {
            let target = visible.path_of(part);
            fs::create_dir_all(target.parent().unwrap_or(root))?;
            fs::rename(committed.path_of(part), target)?;
        }
    }
    mark_finished(root)?;
    os::sync_folder(root)?;
    temporary::remove_folder(&committed.parts)
}

/// Says that the visible parts are a whole table.
pub(super) fn mark_finished(root: &Path) -> io::Result<()> {
    temporary::remove_folder(&PartDirectory::staged(root).parts)?;
    remove_unused_settings(root)?;
    File::create(root.join(SUCCESS)).map(drop)
}
