//! The output file that appears whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, IoSlice, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::identity::{Resolved, folder_of, resolve};
use super::temporary;
use crate::base::os::Blocking;
use crate::base::{Error, Result, os};

/// While an older file waits to be replaced, at most this much is left unwritten to disk, so that
/// the final sync is short.
const WRITEBACK_BYTES: u64 = 16 << 20;

/// Linux fills its page cache faster with writes that begin on such a boundary.
const ALIGNMENT: usize = 64 << 10;
/// It fills it faster still if the disk's blocks are reserved beforehand, at most this far ahead.
const RESERVED_BYTES: u64 = 32 << 20;
/// Below this size a file reserves only the bytes that it writes. Reserving ahead would need a
/// truncation at the end, which costs a small file more than it saves.
const LARGE_FILE_BYTES: u64 = 8 << 20;

/// A regular file, written under a temporary name; or a device or a pipe, written as it is.
/// Dropped without `commit_all`, it leaves nothing behind.
pub(crate) struct OutputFile {
    /// `None` while it is closed.
    file: Option<Blocking>,
    name: String,
    /// The temporary path and the final one.
    rename: Option<(TempPath, PathBuf)>,
    /// Whether it has to be safely on disk before it gets its name, since it replaces older data.
    needs_sync: bool,
    /// The bytes past the last multiple of `ALIGNMENT`, which wait for the next write.
    held: Vec<u8>,
    written: u64,
    may_reserve: bool,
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
            needs_sync: false,
            held: Vec::new(),
            written: 0,
            may_reserve: true,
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
            // Opening it again would give a second position in its file, and each would write
            // over the other.
            #[cfg(unix)]
            Resolved::Descriptor(Some(number)) => {
                return Ok(Self::streaming(os::duplicate_number(number)?, name));
            }
            Resolved::Path(target) if old.as_ref().is_none_or(|old| old.is_file()) => target,
            _ => return Ok(Self::streaming(OpenOptions::new().append(true).open(path)?, name)),
        };
        if name.ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // A rename would replace even a file that may not be written.
        let old = old.map(|_| OpenOptions::new().write(true).open(&target)).transpose()?;
        let create = |path: &Path| os::create_like(path, old.as_ref());
        let (file, temporary) = temporary::create_file(folder_of(&target), create)?;
        Ok(Self {
            rename: Some((temporary, target)),
            needs_sync: old.is_some(),
            ..Self::streaming(file, name)
        })
    }

    /// A new file whose temporary name is in `folder`. The target's folder need not exist yet.
    pub(super) fn create_in(
        folder: &Path,
        target: PathBuf,
        name: String,
        needs_sync: bool,
    ) -> Result<Self> {
        let (file, temporary) = temporary::create_file(folder, |path| os::create_like(path, None))
            .map_err(|error| Error::io("create it", error).in_file(&name))?;
        Ok(Self { rename: Some((temporary, target)), needs_sync, ..Self::streaming(file, name) })
    }

    /// Takes a regular file's name away. Committing the result gives the name back.
    pub(crate) fn set_aside(path: &Path) -> io::Result<Self> {
        let target = path.canonicalize()?;
        let create = |path: &Path| os::create_like(path, None);
        let (empty, temporary) = temporary::create_file(folder_of(&target), create)?;
        let mut aside = Self::streaming(empty, path.display().to_string());
        aside.file = None;
        fs::rename(&target, &temporary)?;
        aside.rename = Some((temporary, target));
        Ok(aside)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Whether a regular file with content has its name now.
    pub(crate) fn replaces_a_file(&self) -> bool {
        let target = self.rename.as_ref().and_then(|(_, target)| fs::metadata(target).ok());
        target.is_some_and(|file| file.len() > 0)
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.file.as_ref().is_some_and(|file| io::IsTerminal::is_terminal(&file.0))
    }

    pub(super) fn len(&self) -> u64 {
        self.written + self.held.len() as u64
    }

    /// Gives the file handle and the buffer back. The next write opens the file again.
    pub(crate) fn close_for_now(&mut self) -> Result<()> {
        self.close(false)
    }

    /// Writes the rest, and closes the file. It has all its bytes only if this succeeds.
    pub(crate) fn complete(&mut self) -> Result<()> {
        let needs_sync = std::mem::take(&mut self.needs_sync);
        self.close(needs_sync)
    }

    /// Gives each file its name, once all are complete.
    pub(crate) fn commit_all(mut files: Vec<Self>) -> Result<()> {
        files.iter_mut().try_for_each(Self::complete)?;
        let mut unfinished = temporary::hold_signals();
        for Self { rename, name, .. } in files {
            if let Some((mut temporary, target)) = rename {
                unfinished.remove(&*temporary);
                // Unlike `TempPath::persist`, this takes paths past the 260 characters of Windows.
                fs::rename(&temporary, target)
                    .map_err(|error| Error::io("give it its name", error).in_file(&name))?;
                temporary.disable_cleanup(true);
            }
        }
        Ok(())
    }

    fn close(&mut self, syncs: bool) -> Result<()> {
        self.try_close(syncs)
            .map_err(|error| Error::io("write it to disk", error).in_file(&self.name))
    }

    fn try_close(&mut self, syncs: bool) -> io::Result<()> {
        self.flush()?;
        self.held = Vec::new();
        self.may_reserve = false;
        if syncs {
            self.reopen()?;
        }
        let Some(Blocking(file)) = self.file.take() else { return Ok(()) };
        if std::mem::take(&mut self.reserved) > self.written {
            file.set_len(self.written)?;
        }
        if syncs {
            os::sync(&file)?;
        }
        os::close(file)
    }

    fn reopen(&mut self) -> io::Result<()> {
        if let (None, Some((path, _))) = (&self.file, &self.rename) {
            // Not for appending: Windows would deny such a handle a sync or a new length.
            let mut file = OpenOptions::new().write(true).open(path)?;
            file.seek(SeekFrom::End(0))?;
            self.file = Some(Blocking(file));
        }
        Ok(())
    }

    /// Writes what is held and then `more`.
    fn write_out(&mut self, more: &[u8]) -> io::Result<()> {
        let end = self.len() + more.len() as u64;
        if end == self.written {
            return Ok(());
        }
        self.reopen()?;
        let Blocking(file) = self.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        if self.may_reserve && end > self.reserved && end >= ALIGNMENT as u64 {
            let ahead = if end < LARGE_FILE_BYTES { end } else { end + end.min(RESERVED_BYTES) };
            self.may_reserve = os::reserve(file, self.reserved..ahead);
            // A reservation that fails may still have taken some of the space.
            self.reserved = ahead;
        }
        let mut parts = &mut [IoSlice::new(&self.held), IoSlice::new(more)][..];
        while self.written < end {
            match file.write_vectored(parts) {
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
        if self.needs_sync && end - self.written_back >= WRITEBACK_BYTES {
            os::start_writeback(file, self.written_back..end);
            self.written_back = end;
        }
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let (Some(stream), None) = (&mut self.file, &self.rename) {
            return stream.write(bytes);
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
