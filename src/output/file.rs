//! The output file that appears whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, IoSlice, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempPath;

use crate::base::os::{self, Blocking};
use crate::base::{Error, Result, lock};

/// While an older file waits to be replaced, the disk is kept this far behind, so the sync is short.
const WRITEBACK_BYTES: u64 = 16 << 20;

/// Linux fills its page cache faster with writes that begin on such a boundary.
const ALIGNMENT: usize = 64 << 10;
/// It fills it faster still if the disk's blocks are set aside beforehand, at most this far ahead.
const RESERVED_BYTES: u64 = 32 << 20;
/// Below this size a file reserves only the bytes that it writes. Reserving ahead would need a
/// truncation at the end, which costs a small file more than it saves.
const LARGE_FILE_BYTES: u64 = 8 << 20;

/// The temporary files that exist now. It is locked while one is made or renamed.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Removes every temporary file. No other can appear or be renamed while the result is held.
pub(crate) fn remove_temporary_files() -> impl Sized {
    let paths = lock(&UNFINISHED);
    paths.iter().for_each(|path| _ = fs::remove_file(path));
    paths
}

/// A regular file, written under a temporary name; or a device or a pipe, written as it is.
/// Dropped without `commit_all`, it leaves nothing behind.
pub(crate) struct OutputFile {
    /// `None` while it is closed to save a file handle.
    file: Option<Blocking>,
    name: String,
    /// The temporary path and the final one.
    rename: Option<(TempPath, PathBuf)>,
    replaces: bool,
    /// The bytes past the last multiple of `ALIGNMENT`, which wait for the next write.
    held: Vec<u8>,
    written: u64,
    reserved: u64,
    written_back: u64,
}

impl OutputFile {
    pub(crate) fn stdout() -> Result<Self> {
        let file = os::duplicate(&io::stdout())
            .map_err(|error| Error::io("write to standard output", error))?;
        Ok(Self::streaming(file, "standard output".into()))
    }

    fn streaming(file: File, name: String) -> Self {
        Self {
            file: Some(Blocking(file)),
            name,
            rename: None,
            replaces: false,
            held: Vec::new(),
            written: 0,
            reserved: 0,
            written_back: 0,
        }
    }

    pub(crate) fn create(path: &Path) -> Result<Self> {
        Self::try_create(path)
            .map_err(|error| Error::io("create it", error).in_file(&path.display().to_string()))
    }

    fn try_create(path: &Path) -> io::Result<Self> {
        let name = path.display().to_string();
        let old = fs::metadata(path).ok();
        let target = match resolve(path)? {
            Resolved::Descriptor(1) => {
                return Ok(Self::streaming(os::duplicate(&io::stdout())?, name));
            }
            Resolved::Path(target) if old.as_ref().is_none_or(|old| old.is_file()) => target,
            _ => return Ok(Self::streaming(OpenOptions::new().append(true).open(path)?, name)),
        };
        if name.ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // A rename would replace even a file that may not be written.
        let old = old.map(|_| OpenOptions::new().write(true).open(&target)).transpose()?;
        fs::metadata(folder_of(&target))?;
        Self::temporary(folder_of(&target), target.clone(), name, old)
    }

    /// A new file whose temporary name lies in `folder`. The target's folder need not exist yet.
    pub(crate) fn create_in(folder: &Path, target: PathBuf) -> Result<Self> {
        let name = target.display().to_string();
        Self::temporary(folder, target, name.clone(), None)
            .map_err(|error| Error::io("create it", error).in_file(&name))
    }

    fn temporary(
        folder: &Path,
        target: PathBuf,
        name: String,
        old: Option<File>,
    ) -> io::Result<Self> {
        let mut unfinished = lock(&UNFINISHED);
        let temporary = tempfile::Builder::new()
            .prefix(".flipgame-")
            .suffix(".tmp")
            .make_in(folder, |path| os::create_like(path, old.as_ref()))?;
        let (file, temporary) = temporary.into_parts();
        unfinished.insert(temporary.to_path_buf());
        Ok(Self {
            rename: Some((temporary, target)),
            replaces: old.is_some(),
            ..Self::streaming(file, name)
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.file.as_ref().is_some_and(|file| io::IsTerminal::is_terminal(&file.0))
    }

    pub(crate) fn len(&self) -> u64 {
        self.written + self.held.len() as u64
    }

    /// Gives the file handle and the buffer back until the next write.
    pub(crate) fn close_for_now(&mut self) -> io::Result<()> {
        self.complete()?;
        self.reserved = u64::MAX;
        self.held = Vec::new();
        self.file = None;
        Ok(())
    }

    fn reopened<'f>(
        file: &'f mut Option<Blocking>,
        rename: &Option<(TempPath, PathBuf)>,
    ) -> io::Result<&'f mut Blocking> {
        match (file, rename) {
            (Some(file), _) => Ok(file),
            (closed, Some((path, _))) => {
                Ok(closed.insert(Blocking(OpenOptions::new().append(true).open(path)?)))
            }
            (None, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    /// Gives each file its name, once all that replace an older one are safely on disk.
    pub(crate) fn commit_all(mut files: Vec<Self>) -> Result<()> {
        for file in &mut files {
            file.complete()
                .map_err(|error| Error::io("write it to disk", error).in_file(&file.name))?;
        }
        let mut unfinished = lock(&UNFINISHED);
        for Self { rename, name, .. } in files {
            if let Some((temporary, target)) = rename {
                unfinished.remove(&*temporary);
                temporary.persist(target).map_err(|failure| {
                    Error::io("give it its name", failure.error).in_file(&name)
                })?;
            }
        }
        Ok(())
    }
}

impl OutputFile {
    /// Writes what is held and then `more`.
    fn write_out(&mut self, more: &[u8]) -> io::Result<()> {
        let end = self.len() + more.len() as u64;
        if end == self.written {
            return Ok(());
        }
        let file = Self::reopened(&mut self.file, &self.rename)?;
        if end > self.reserved && end >= ALIGNMENT as u64 {
            let ahead = if end < LARGE_FILE_BYTES { end } else { end + end.min(RESERVED_BYTES) };
            self.reserved =
                if os::reserve(&file.0, self.reserved..ahead) { ahead } else { u64::MAX };
        }
        let mut parts = &mut [IoSlice::new(&self.held), IoSlice::new(more)][..];
        while self.written < end {
            match file.0.write_vectored(parts) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => {
                    IoSlice::advance_slices(&mut parts, count);
                    self.written += count as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.held.clear();
        if self.replaces && end - self.written_back >= WRITEBACK_BYTES {
            os::start_writeback(&file.0, self.written_back..end);
            self.written_back = end;
        }
        Ok(())
    }

    /// Writes the rest, gives back the space reserved beyond it and, if need be, waits for the disk.
    fn complete(&mut self) -> io::Result<()> {
        self.flush()?;
        let Some(Blocking(file)) = self.file.as_ref().filter(|_| self.rename.is_some()) else {
            return Ok(());
        };
        if self.reserved > self.written {
            file.set_len(self.written)?;
        }
        if self.replaces { file.sync_all() } else { Ok(()) }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.rename.is_none() {
            return Self::reopened(&mut self.file, &None)?.write(bytes);
        }
        let whole = (self.held.len() + bytes.len()) / ALIGNMENT * ALIGNMENT;
        let (now, later) = bytes.split_at(whole.saturating_sub(self.held.len()));
        if whole > 0 {
            self.write_out(now)?;
        }
        self.held.extend_from_slice(later);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_out(&[])
    }
}

enum Resolved {
    Path(PathBuf),
    /// A name such as `/dev/stdout`, whose file someone else opened and must not be replaced.
    Descriptor(u32),
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Follows symbolic links, even to a file that does not exist yet.
fn resolve(path: &Path) -> io::Result<Resolved> {
    let mut path = path.to_path_buf();
    for _ in 0..40 {
        let folder = fs::canonicalize(folder_of(&path))?;
        let name = path.file_name().ok_or(io::ErrorKind::IsADirectory)?;
        let lists_descriptors = folder == Path::new("/dev/fd")
            || (folder.starts_with("/proc") && folder.ends_with("fd"));
        match (name.to_string_lossy().parse(), fs::read_link(&path)) {
            (Ok(number), _) if lists_descriptors => return Ok(Resolved::Descriptor(number)),
            (_, Ok(link)) => path = folder.join(link),
            (_, Err(_)) => return Ok(Resolved::Path(folder.join(name))),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// What makes two names the same file.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Existing(os::FileId),
    Future(PathBuf),
}

impl Identity {
    /// `None` for what may be shared, such as `/dev/null`.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match (fs::metadata(path), resolve(path)) {
            (Ok(metadata), _) if !metadata.is_file() => None,
            (Ok(metadata), _) if let Some(id) = os::file_id(&metadata) => Some(Self::Existing(id)),
            (_, Ok(Resolved::Path(path))) => Some(Self::Future(path)),
            _ => None,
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
