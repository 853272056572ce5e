//! What a path leads to, once its links are followed.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::base::os;

pub(super) enum Resolved {
    Path(PathBuf),
    /// A name such as `/dev/stdout`, whose file someone else opened and must not be replaced.
    /// It has a number if the descriptor is one of this process.
    Descriptor(Option<u32>),
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Follows symbolic links, even to a file that does not exist yet.
pub(super) fn resolve(path: &Path) -> io::Result<Resolved> {
    let mut path = path.to_path_buf();
    for _ in 0..40 {
        let folder = fs::canonicalize(folder_of(&path))?;
        let name = path.file_name().ok_or(io::ErrorKind::IsADirectory)?;
        if fs::canonicalize("/dev/fd").is_ok_and(|own_descriptors| folder == own_descriptors) {
            return Ok(Resolved::Descriptor(name.to_string_lossy().parse().ok()));
        } else if folder.starts_with("/proc") && folder.ends_with("fd") {
            return Ok(Resolved::Descriptor(None));
        }
        match fs::read_link(&path) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(Resolved::Path(folder.join(name))),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// The absolute path without links. Its last parts need not exist yet.
pub(crate) fn real_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    for known in path.ancestors() {
        if let Ok(real) = known.canonicalize() {
            return Some(real.join(path.strip_prefix(known).ok()?));
        }
    }
    None
}

/// What makes two names the same file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Existing(os::FileId),
    Future(PathBuf),
}

impl Identity {
    /// `None` for what may be shared, such as `/dev/null`.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() => None,
            Ok(metadata) if let Some(id) = os::file_id(&metadata) => Some(Self::Existing(id)),
            _ => match resolve(path) {
                Ok(Resolved::Path(path)) => Some(Self::Future(path)),
                _ => None,
            },
        }
    }

    pub(crate) fn of_folder(path: &Path) -> io::Result<Self> {
        match os::file_id(&fs::metadata(path)?) {
            Some(id) => Ok(Self::Existing(id)),
            None => fs::canonicalize(path).map(Self::Future),
        }
    }

    pub(crate) fn of_open(metadata: &fs::Metadata) -> Option<Self> {
        os::file_id(metadata).filter(|_| metadata.is_file()).map(Self::Existing)
    }
}
