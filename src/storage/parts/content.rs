//! Tells whether a file still has the content that it had when its parts were written.
//!
//! A stamp is quick to compare, but changes when a file is merely copied or touched. A checksum
//! then decides.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::UNIX_EPOCH;

use crate::base::{fnv_hash, os};

const LARGE_FILE_BYTES: u64 = 2 << 20;

/// What a receipt remembers about the bytes of an input file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ContentHashes {
    pub(super) stamp: u64,
    /// It is 0 if it is not known.
    pub(super) checksum: u64,
}

/// A file's modification time in nanoseconds since 1970.
pub(crate) fn modification_time(metadata: &Metadata) -> Option<u64> {
    let since_1970 = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(since_1970.as_nanos() as u64)
}

/// A hash of a file's size and times, which changes whenever the file is written to.
pub(crate) fn stamp_of(metadata: &Metadata) -> u64 {
    let modified = modification_time(metadata).unwrap_or(0);
    let numbers = [metadata.len(), modified, os::status_change_time(metadata)];
    fnv_hash(numbers.into_iter().flat_map(u64::to_le_bytes))
}

/// A hash of a file's size and its CRC-32.
pub(super) fn checksum_of(path: &Path) -> io::Result<u64> {
    checksum_while(path, || true)
}

fn checksum_while(path: &Path, is_wanted: impl Fn() -> bool) -> io::Result<u64> {
    let mut reader = BufReader::with_capacity(64 << 10, File::open(path)?);
    let (mut crc, mut size) = (crc32fast::Hasher::new(), 0u64);
    while let bytes @ [_, ..] = reader.fill_buf()? {
        if !is_wanted() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let count = bytes.len();
        crc.update(bytes);
        size += count as u64;
        reader.consume(count);
    }
    Ok(fnv_hash(size.to_le_bytes().into_iter().chain(crc.finalize().to_le_bytes())))
}

/// The checksum of a large file, which a thread finds while the job reads that file's rows. The
/// thread stops if this is dropped.
pub(super) struct RunningChecksum {
    thread: JoinHandle<io::Result<u64>>,
    _is_wanted: Arc<()>,
}

impl RunningChecksum {
    /// `None` for a file that is too small to be worth a thread.
    pub(super) fn start(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(|metadata| metadata.len() >= LARGE_FILE_BYTES)?;
        let (path, is_wanted) = (path.to_owned(), Arc::new(()));
        let watched = Arc::downgrade(&is_wanted);
        let work = move || checksum_while(&path, || watched.strong_count() > 0);
        Some(Self { thread: thread::Builder::new().spawn(work).ok()?, _is_wanted: is_wanted })
    }

    fn wait(self) -> Option<u64> {
        self.thread.join().ok()?.ok()
    }
}

impl ContentHashes {
    /// The content of a file that has just been read. `stamp` is from before that.
    pub(super) fn after_reading(path: &Path, stamp: u64, running: Option<RunningChecksum>) -> Self {
        let checksum = running.map_or_else(|| checksum_of(path).ok(), RunningChecksum::wait);
        // The checksum of a file that changed meanwhile does not describe the rows that were read.
        let is_unchanged = fs::metadata(path).is_ok_and(|metadata| stamp_of(&metadata) == stamp);
        Self { stamp, checksum: checksum.filter(|_| is_unchanged).unwrap_or(0) }
    }

    pub(super) fn is_that_of(self, path: &Path, stamp: u64) -> io::Result<bool> {
        Ok(self.stamp == stamp || self.checksum == checksum_of(path)?)
    }
}
