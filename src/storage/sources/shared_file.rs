//! A regular file of which several threads read different parts at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use crate::base::os::read_at;
use crate::base::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct SharedFile {
    pub(crate) file: Arc<File>,
    /// Its size when it was opened.
    pub(crate) len: u64,
}

/// Reads a shared file from an offset of its own.
pub(crate) struct FileCursor {
    file: Arc<File>,
    offset: u64,
}

impl SharedFile {
    pub(crate) fn cursor_at(&self, offset: u64) -> FileCursor {
        FileCursor { file: self.file.clone(), offset }
    }
}

/// Lets the reader of a file skip bytes, which other threads then read. A skip is no system call.
pub(crate) struct Skipper {
    file: SharedFile,
    /// Where the reader should be, while the file's own position is still before that.
    position: Option<u64>,
}

impl Skipper {
    /// `None` on Windows, where a cursor would move the file's own position.
    pub(crate) fn new(file: SharedFile) -> Option<Self> {
        cfg!(unix).then_some(Self { file, position: None })
    }

    /// Skips `count` bytes, and returns a cursor at them. If fewer are left, it skips none.
    pub(crate) fn skip(&mut self, count: usize) -> io::Result<Option<FileCursor>> {
        let start = match self.position {
            Some(position) => position,
            None => (&*self.file.file).stream_position()?,
        };
        let end = start + count as u64;
        if end > self.file.len {
            return Ok(None);
        }
        self.position = Some(end);
        Ok(Some(self.file.cursor_at(start)))
    }

    /// Moves the file's own position past the skipped bytes. Call it before the reader reads again.
    pub(crate) fn catch_up(&mut self) -> io::Result<()> {
        if let Some(position) = self.position.take() {
            (&*self.file.file).seek(SeekFrom::Start(position))?;
        }
        Ok(())
    }
}

impl FileCursor {
    /// Reads bytes that the file is known to have had.
    pub(crate) fn fill(mut self, bytes: &mut [u8]) -> Result<()> {
        self.read_exact(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => shrank(),
            _ => Error::io("read it", error),
        })
    }
}

impl Read for FileCursor {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = read_at(&self.file, bytes, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

pub(super) fn shrank() -> Error {
    Error::data("the file shrank while it was read")
        .help("run the job again once nothing writes to it")
}
