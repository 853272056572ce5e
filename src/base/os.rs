//! What differs between operating systems, and every system call that `std` lacks.
//!
//! The calls go through rustix, except those that it lacks or that take a bare descriptor.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;

pub(crate) type FileId = (u64, u64);

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// Asks the disk to begin writing a range, and does not wait. It is only a hint.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn start_writeback(file: &File, range: Range<u64>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes no pointer, and the descriptor is open.
    unsafe {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        libc::sync_file_range(
            descriptor,
            range.start as _,
            (range.end - range.start) as _,
            libc::SYNC_FILE_RANGE_WRITE,
        );
    }
}

/// Sets a range of the disk aside for a file, without making the file longer. Returns whether it did.
///
/// Only on ext4, where it is measured to pay: on btrfs, for one, it would turn compression off.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn reserve(file: &File, range: Range<u64>) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{FallocateFlags, fallocate, fstatfs};
        let is_ext4 =
            fstatfs(file).is_ok_and(|system| system.f_type as u32 == libc::EXT4_SUPER_MAGIC as u32);
        is_ext4
            && fallocate(file, FallocateFlags::KEEP_SIZE, range.start, range.end - range.start)
                .is_ok()
    }
    #[cfg(not(target_os = "linux"))]
    false
}

/// Waits until a file is on disk. A file system that cannot promise that is no error.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    match file.sync_all() {
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        #[cfg(unix)]
        Err(error) if error.raw_os_error() == Some(libc::ENOTSUP) => Ok(()),
        synced => synced,
    }
}

/// The bytes of memory that the machine has, or that the process's container may use.
pub(crate) fn memory_limit() -> Option<u64> {
    let first_number = |path: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.split_whitespace().find_map(|word| word.parse::<u64>().ok())
    };
    // The first line of `meminfo` is the total, in KiB.
    let machine = first_number("/proc/meminfo").map(|kibibytes| kibibytes << 10);
    machine.into_iter().chain(first_number("/sys/fs/cgroup/memory.max")).min()
}

#[cfg(unix)]
mod unix {
    use std::os::fd::{AsFd, FromRawFd, IntoRawFd};
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

    use super::*;

    /// A standard stream as a file, without the buffering of `std`.
    pub(crate) fn duplicate(stream: &impl AsFd) -> io::Result<File> {
        stream.as_fd().try_clone_to_owned().map(File::from)
    }

    /// The file that a name such as `/dev/fd/3` stands for, sharing its position with the original.
    pub(crate) fn duplicate_number(descriptor: u32) -> io::Result<File> {
        // SAFETY: the call takes no pointer, and fails unless the descriptor is open. Nothing else
        // owns the new one.
        unsafe {
            match libc::fcntl(descriptor as libc::c_int, libc::F_DUPFD_CLOEXEC, 3) {
                -1 => Err(io::Error::last_os_error()),
                copy => Ok(File::from_raw_fd(copy)),
            }
        }
    }

    /// Dropping a file ignores this error, and NFS reports a full quota nowhere else.
    pub(crate) fn close(file: File) -> io::Result<()> {
        // SAFETY: the file gives up its descriptor, so it is closed once.
        match unsafe { libc::close(file.into_raw_fd()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub(crate) fn file_id(metadata: &Metadata) -> Option<FileId> {
        Some((metadata.dev(), metadata.ino()))
    }

    /// Creates a new file with the permissions and, where allowed, the owner of `old`.
    pub(crate) fn create_like(path: &Path, old: Option<&File>) -> io::Result<File> {
        let mode = if old.is_some() { 0o600 } else { 0o666 };
        let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
        if let Some(old_file) = old {
            let old = old_file.metadata()?;
            #[cfg(target_os = "linux")]
            copy_access_list(old_file, &file)?;
            // Only root may give a file away, and some file systems have no modes at all.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&file, None, Some(old.gid())));
            let _ = file.set_permissions(old.permissions());
        }
        Ok(file)
    }

    /// With an access list, a file's group bits are only a ceiling, and would else become a grant.
    #[cfg(target_os = "linux")]
    fn copy_access_list(from: &File, to: &File) -> io::Result<()> {
        use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr};
        let (name, mut list) = ("system.posix_acl_access", vec![0u8; 64 << 10]);
        match fgetxattr(from, name, &mut list[..]) {
            Ok(len @ 1..) => fsetxattr(to, name, &list[..len], XattrFlags::empty())?,
            // The folder may have given the new file a list that the old one did not have.
            _ => _ = fremovexattr(to, name),
        }
        Ok(())
    }

    pub(super) fn wait_for(file: &File, to_write: bool) {
        use rustix::event::{PollFd, PollFlags, poll};
        let event = if to_write { PollFlags::OUT } else { PollFlags::IN };
        // If the wait fails, the next read or write shows why.
        let _ = poll(&mut [PollFd::new(file, event)], None);
    }
}

#[cfg(windows)]
mod windows {
    use std::os::windows::io::AsHandle;

    use super::*;

    pub(crate) fn duplicate(stream: &impl AsHandle) -> io::Result<File> {
        stream.as_handle().try_clone_to_owned().map(File::from)
    }

    pub(crate) fn close(file: File) -> io::Result<()> {
        drop(file);
        Ok(())
    }

    pub(crate) fn file_id(_: &Metadata) -> Option<FileId> {
        None
    }

    pub(crate) fn create_like(path: &Path, _: Option<&File>) -> io::Result<File> {
        OpenOptions::new().write(true).create_new(true).open(path)
    }

    pub(super) fn wait_for(_: &File, _to_write: bool) {
        std::thread::yield_now();
    }
}

/// A file that is waited for even if another program has made it non-blocking.
pub(crate) struct Blocking(pub(crate) File);

impl Blocking {
    fn retry(
        &mut self,
        to_write: bool,
        mut call: impl FnMut(&mut File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match call(&mut self.0) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    wait_for(&self.0, to_write)
                }
                done => return done,
            }
        }
    }
}

impl Read for Blocking {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.retry(false, |file| file.read(bytes))
    }
}

impl Write for Blocking {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(true, |file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
