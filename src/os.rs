//! What differs between operating systems, and every system call that `std` lacks.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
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
    // SAFETY: `fstatfs` fills in the zeroed struct, which is valid as it is, and the descriptor is open.
    return unsafe {
        let (descriptor, mut system) =
            (std::os::fd::AsRawFd::as_raw_fd(file), std::mem::zeroed::<libc::statfs>());
        libc::fstatfs(descriptor, &mut system) == 0
            && system.f_type as u32 == libc::EXT4_SUPER_MAGIC as u32
            && libc::fallocate(
                descriptor,
                libc::FALLOC_FL_KEEP_SIZE,
                range.start as _,
                (range.end - range.start) as _,
            ) == 0
    };
    #[cfg(not(target_os = "linux"))]
    false
}

#[cfg(unix)]
mod unix {
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, fchown};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    use super::*;

    /// A standard stream as a file, without the buffering of `std`.
    pub(crate) fn duplicate(stream: &impl AsFd) -> io::Result<File> {
        stream.as_fd().try_clone_to_owned().map(File::from)
    }

    pub(crate) fn file_id(metadata: &Metadata) -> Option<FileId> {
        Some((metadata.dev(), metadata.ino()))
    }

    pub(crate) fn is_pipe(metadata: &Metadata) -> bool {
        metadata.file_type().is_fifo() || metadata.file_type().is_socket()
    }

    /// Creates a new file with the permissions and, where allowed, the owner of `old`.
    pub(crate) fn create_like(path: &Path, old: Option<&Metadata>) -> io::Result<File> {
        let mode = old.map_or(0o666, |old| old.mode() & 0o777);
        let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
        if let Some(old) = old {
            // Only root may give a file away, and some file systems have no modes at all.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&file, None, Some(old.gid())));
            let _ = file.set_permissions(old.permissions());
        }
        Ok(file)
    }

    /// Calls `handler` on a thread of its own at the first request to end. System calls restart
    /// after a signal, so a flag would never wake a blocked read.
    pub(crate) fn on_interrupt(handler: fn()) -> io::Result<()> {
        // SAFETY: ignoring a signal installs no code. A write past `ulimit -f` then fails, and does not kill.
        unsafe { libc::signal(SIGXFSZ, libc::SIG_IGN) };
        // SAFETY: the call only fills in the zeroed struct, which is valid as it is.
        let survives_hangup = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        };
        let mut signals = signal_hook::iterator::Signals::new(
            [SIGINT, SIGTERM].into_iter().chain((!survives_hangup).then_some(SIGHUP)),
        )?;
        let wait = move || signals.forever().next().map(|_| handler());
        std::thread::Builder::new().stack_size(128 << 10).spawn(wait).map(drop)
    }
}

#[cfg(windows)]
mod windows {
    use std::os::windows::io::AsHandle;

    use super::*;

    pub(crate) fn duplicate(stream: &impl AsHandle) -> io::Result<File> {
        stream.as_handle().try_clone_to_owned().map(File::from)
    }

    pub(crate) fn is_pipe(metadata: &Metadata) -> bool {
        !metadata.is_file()
    }

    pub(crate) fn file_id(_: &Metadata) -> Option<FileId> {
        None
    }

    pub(crate) fn create_like(path: &Path, _: Option<&Metadata>) -> io::Result<File> {
        OpenOptions::new().write(true).create_new(true).open(path)
    }

    pub(crate) fn on_interrupt(_: fn()) -> io::Result<()> {
        Ok(())
    }
}

/// Keeps glibc from holding on to memory that the job has no more use for.
pub(crate) fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `getrlimit` fills in a valid struct, and `mallopt` takes no pointer.
    unsafe {
        // Left alone, these grow with the largest row, and every thread then keeps one.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
        // Each thread's arena reserves 64 MiB of address space, which `ulimit -v` counts as used.
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        if libc::getrlimit(libc::RLIMIT_AS, &mut limit) == 0
            && limit.rlim_cur != libc::RLIM_INFINITY
        {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}
