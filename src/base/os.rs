//! What differs between operating systems, and every system call that `std` lacks.
//!
//! The calls go through rustix, except those that it lacks or that take a bare descriptor.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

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

/// Reserves a range of the disk for a file, without making the file longer. Returns whether it did.
///
/// It is done only on ext4, where it is measured to be faster. On btrfs, for example, it would turn
/// compression off.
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

/// The bytes of memory that the machine has, or less if a cgroup around the process sets a limit.
#[cfg(target_os = "linux")]
pub(crate) fn memory_limit() -> Option<u64> {
    // Finding it takes many system calls, and a scan of games asks once for each game.
    static LIMIT: std::sync::OnceLock<Option<u64>> = std::sync::OnceLock::new();
    *LIMIT.get_or_init(read_memory_limit)
}

#[cfg(target_os = "linux")]
fn read_memory_limit() -> Option<u64> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

    let mut system = System::new().ok()?;
    system.refresh_memory();
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0)?;
    let pid = sysinfo::Pid::from_u32(std::process::id());
    let only_this_process = ProcessesToUpdate::Some(&[pid]);
    system.refresh_processes_specifics(only_this_process, false, ProcessRefreshKind::nothing());
    let of_own_group = system.process(pid).and_then(sysinfo::Process::cgroup_limits);
    // A container's limit also holds for a group inside it that has no memory controller.
    let of_root_group = system.cgroup_limits();
    let limits = of_own_group.into_iter().chain(of_root_group);
    Some(limits.map(|limits| limits.total_memory).fold(machine, u64::min))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn memory_limit() -> Option<u64> {
    None
}

#[cfg(unix)]
mod unix {
    use std::os::fd::{AsFd, FromRawFd, IntoRawFd};
    use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown};

    use rustix::time::{ClockId, clock_gettime};

    use super::*;

    /// A standard stream as a file, without the buffering of `std`.
    pub(crate) fn duplicate(stream: &impl AsFd) -> io::Result<File> {
        stream.as_fd().try_clone_to_owned().map(File::from)
    }

    /// The file that a name such as `/dev/fd/3` represents, sharing its position with the original.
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

    /// Reads from `offset` on. Several threads may do this at once.
    pub(crate) fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
        file.read_at(bytes, offset)
    }

    pub(crate) fn thread_cpu_time() -> Duration {
        clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
    }

    pub(crate) fn process_cpu_time() -> Duration {
        clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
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

    /// When a file's content or status last changed, in nanoseconds. No program can set this time.
    pub(crate) fn status_change_time(metadata: &Metadata) -> u64 {
        (metadata.ctime() as u64)
            .wrapping_mul(1_000_000_000)
            .wrapping_add(metadata.ctime_nsec() as u64)
    }

    /// Waits until the names in a folder are on disk.
    pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
        super::sync(&File::open(path)?)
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

    /// With an access list, a file's group bits are only an upper limit. Without the list they
    /// would grant access.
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

    /// Unlike on Unix, this also moves the file's position.
    pub(crate) fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(file, bytes, offset)
    }

    pub(crate) fn thread_cpu_time() -> Duration {
        Duration::ZERO
    }

    pub(crate) fn process_cpu_time() -> Duration {
        Duration::ZERO
    }

    pub(crate) fn close(file: File) -> io::Result<()> {
        drop(file);
        Ok(())
    }

    pub(crate) fn file_id(_: &Metadata) -> Option<FileId> {
        None
    }

    pub(crate) fn status_change_time(_: &Metadata) -> u64 {
        0
    }

    pub(crate) fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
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
