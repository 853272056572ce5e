//! The temporary files and folders of all running jobs, so that a signal can remove them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use tempfile::TempPath;

use crate::base::lock;

const PREFIX: &str = ".flipgame-";
const SUFFIX: &str = ".tmp";

/// The temporary paths that may exist now. It is locked while one is made or renamed.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub(super) fn is_temporary(name: &str) -> bool {
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}

/// Makes the clean-up after a signal wait until the result is dropped. Gives the temporary paths.
pub(super) fn hold_signals() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    lock(&UNFINISHED)
}

/// Removes every temporary file. No other can appear or be renamed while the result is held.
pub(crate) fn remove_temporary_files() -> impl Sized {
    let paths = hold_signals();
    for path in paths.iter() {
        // The program is ending, so there is nobody to report a failure to.
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    paths
}

/// Lets `create` make a file under a new temporary name in `folder`.
pub(super) fn create_file(
    folder: &Path,
    create: impl FnMut(&Path) -> io::Result<File>,
) -> io::Result<(File, TempPath)> {
    let mut unfinished = hold_signals();
    let temporary =
        tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, create)?;
    unfinished.insert(temporary.path().into());
    Ok(temporary.into_parts())
}

/// Removes a folder with all that it holds, if there is one.
pub(super) fn remove_folder(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// The path of a folder that is removed when this is dropped.
pub(super) struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    /// Removes what is at the path now. The caller creates the folder once it needs it.
    pub(super) fn cleared(path: PathBuf) -> io::Result<Self> {
        remove_folder(&path)?;
        hold_signals().insert(path.clone());
        Ok(Self(path))
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        // If this fails, the next job in the folder tries again.
        let _ = remove_folder(&self.0);
        hold_signals().remove(&self.0);
    }
}
