//! Opening an input: what its first bytes say it is, and undoing its compression.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::input::Input;
use super::shared_file::{SharedFile, shrank};
use crate::base::os::{Blocking, duplicate};
use crate::base::{Error, Result, literal};
use crate::storage::extensions::Extensions;

pub(crate) type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// An uncompressed stream whose first bytes are known.
pub(crate) struct OpenedInput<'a> {
    pub(crate) start: Vec<u8>,
    /// Everything, `start` included.
    pub(crate) bytes: Bytes<'a>,
    /// The same bytes, where they can be read in any order. Its position is that of `bytes`.
    pub(crate) file: Option<SharedFile>,
    pub(crate) extensions: Extensions,
    pub(crate) bytes_read: BytesRead,
}

impl OpenedInput<'_> {
    /// The bytes as a file that can be read in any order. A stream is copied to a temporary one.
    #[cfg(feature = "parquet")]
    pub(crate) fn into_seekable(mut self) -> Result<SharedFile> {
        if let Some(file) = self.file {
            return Ok(file);
        }
        let mut file = tempfile::tempfile()
            .map_err(|error| Error::io("make a temporary file for it", error))?;
        let len = io::copy(&mut self.bytes, &mut file).map_err(read_error)?;
        Ok(SharedFile { file: file.into(), len })
    }
}

/// Opens any input that is bytes.
pub(crate) fn open_bytes(input: Input) -> Result<OpenedInput> {
    let unopened = |error| Error::io("open it", error);
    match input {
        Input::Path(path) => open_file(File::open(&path).map_err(unopened)?, Extensions::of(&path)),
        Input::Stdin => {
            open_file(duplicate(&io::stdin()).map_err(unopened)?, Extensions::default())
        }
        Input::Reader(bytes) => open_stream(bytes, None, Extensions::default()),
        #[cfg(feature = "arrow")]
        Input::Arrow(_) => unreachable!("a table in memory has no bytes"),
    }
}

fn open_file(mut file: File, extensions: Extensions) -> Result<OpenedInput<'static>> {
    let size =
        file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    let is_at_start = size.is_some() && file.stream_position().is_ok_and(|position| position == 0);
    let twin = is_at_start.then(|| file.try_clone().ok()).flatten();
    let shared = twin.zip(size).map(|(file, len)| SharedFile { file: file.into(), len });
    open_stream(Box::new(SizeCheckedFile(Blocking(file), size)), shared, extensions)
}

/// A file whose end must not come early, where it would cut a row short.
struct SizeCheckedFile(Blocking, Option<u64>);

impl Read for SizeCheckedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, size) = self;
        let count = file.read(buffer)?;
        if let (0, Some(size), false) = (count, *size, buffer.is_empty()) {
            let now = file.0.metadata()?.len();
            // A file of the system may say that it is empty and still hold text.
            if now < size || (size > 0 && now < file.0.stream_position()?) {
                return Err(io::Error::other(shrank()));
            }
        }
        Ok(count)
    }
}

/// Any number of gzip members, and the zeros that tapes and `dd` leave after them.
struct GzipMembers<'a>(Option<flate2::bufread::GzDecoder<BufReader<Bytes<'a>>>>);

impl Read for GzipMembers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let rest = member.get_mut();
            while rest.fill_buf()?.first() == Some(&0) {
                rest.consume(1);
            }
            let goes_on = !rest.fill_buf()?.is_empty();
            self.0 = self
                .0
                .take()
                .filter(|_| goes_on)
                .map(|ended| flate2::bufread::GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

fn open_stream<'a>(
    bytes: Bytes<'a>,
    file: Option<SharedFile>,
    extensions: Extensions,
) -> Result<OpenedInput<'a>> {
    let bytes_read = BytesRead::default();
    let (start, bytes) = peek(Box::new(CountingReader(bytes, bytes_read.clone())))?;
    let bytes = match start[..] {
        [0x1f, 0x8b, ..] => unpacked(
            "gzip",
            GzipMembers(Some(flate2::bufread::GzDecoder::new(BufReader::with_capacity(
                64 << 10,
                bytes,
            )))),
        ),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::new(bytes).map_err(read_error)?;
            // The largest window that `zstd --long` writes.
            decoder
                .window_log_max(if cfg!(target_pointer_width = "64") { 31 } else { 30 })
                .map_err(read_error)?;
            unpacked("zstd", decoder)
        }
        _ if extensions.compression.is_some() && start.len() < 4 => {
            return Err(damaged("compressed", "is cut off"));
        }
        _ => return Ok(OpenedInput { start, bytes, file, extensions, bytes_read }),
    };
    let (start, bytes) = peek(bytes)?;
    Ok(OpenedInput { start, bytes, file: None, extensions, bytes_read })
}

fn peek(mut bytes: Bytes) -> Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    let failure = bytes.by_ref().take(1024).read_to_end(&mut start).err().map(read_error);
    let rest = match failure {
        Some(error) if start.is_empty() => return Err(error),
        None if start.len() == 1024 => bytes,
        // A terminal that has signalled its end would wait for more if it were asked again.
        failure => failing(failure),
    };
    Ok((start.clone(), Box::new(Cursor::new(start).chain(rest))))
}

/// A stream without bytes. It fails with `error`, if there is one.
pub(crate) fn failing(error: Option<Error>) -> Bytes<'static> {
    struct Failing(Option<Error>);

    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.0.take().map_or(Ok(0), |error| Err(io::Error::other(error)))
        }
    }
    Box::new(Failing(error))
}

/// Our own error if the reader carried one, else the system's.
pub(crate) fn read_error(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| Error::io("read it", error))
}

fn damaged(compression: &str, how: &str) -> Error {
    Error::data(format!("the {compression} data {how}")).help("copy or download the file again")
}

/// The bytes of the stored file that have been read, and not yet counted as progress.
#[derive(Clone, Default)]
pub(crate) struct BytesRead(Arc<AtomicU64>);

impl BytesRead {
    pub(crate) fn take(&self, most: u64) -> u64 {
        let taken = self.0.load(Relaxed).min(most);
        self.0.fetch_sub(taken, Relaxed);
        taken
    }
}

struct CountingReader<'a>(Bytes<'a>, BytesRead);

impl Read for CountingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.0.fetch_add(count as u64, Relaxed))
    }
}

/// Turns a decompressor's errors into our messages.
fn unpacked<'a>(compression: &'static str, decoder: impl Read + Send + 'a) -> Bytes<'a> {
    struct Named<R>(&'static str, R);

    impl<R: Read> Read for Named<R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.1.read(buffer).map_err(|error| match error.kind() {
                _ if error.raw_os_error().is_some()
                    || error.get_ref().is_some_and(|inner| inner.is::<Error>()) =>
                {
                    error
                }
                io::ErrorKind::Interrupted => error,
                io::ErrorKind::UnexpectedEof => {
                    io::Error::other(damaged(self.0, "is cut off (truncated) before its end"))
                }
                _ => io::Error::other(damaged(
                    self.0,
                    &format!("is damaged or cut off ({})", literal(&error)),
                )),
            })
        }
    }
    Box::new(Named(compression, decoder))
}

/// Refuses the kinds of file that people give by mistake, by name.
pub(crate) fn refuse_foreign(start: &[u8]) -> Result<()> {
    const SAVE: &str = "save the sheet as CSV";
    const UNPACK: &str = "unpack it first; only gzip and zstd are read directly";
    const EXPORT: &str = "export the boards as CSV, JSON Lines or Parquet";
    let kinds: [(&[u8], &str, &str); 11] = [
        (
            b"PK\x03\x04",
            "an Excel .xlsx workbook, an .ods sheet or another zip archive",
            "save the sheet as CSV, or unpack the archive",
        ),
        (b"\xd0\xcf\x11\xe0", "an Excel .xls workbook", SAVE),
        (b"BZh91AY", "a bzip2 archive", UNPACK),
        (b"\xfd7zXZ", "an xz archive", UNPACK),
        (b"7z\xbc\xaf", "a 7z archive", UNPACK),
        (b"%PDF-", "a PDF document", EXPORT),
        (b"{\\rtf", "an RTF document", "save it as plain text"),
        (b"SQLite format 3", "an SQLite database", EXPORT),
        (b"FEA1", "a Feather file of version 1", EXPORT),
        (b"\xff\xfe\0\0", "UTF-32 text", "save it as UTF-8"),
        (b"\0\0\xfe\xff", "UTF-32 text", "save it as UTF-8"),
    ];
    let lower = start.trim_ascii_start().to_ascii_lowercase();
    if [&b"<html"[..], b"<!doctype", b"<?xml"].iter().any(|tag| lower.starts_with(tag)) {
        return Err(Error::data(
            "this is an HTML or XML page, perhaps the error of a failed download",
        )
        .help("download the file again, or pass `bad_files=skip`"));
    }
    match kinds.iter().find(|kind| start.starts_with(kind.0)) {
        Some((_, what, help)) => {
            Err(Error::data(format!("this is {what}, which flipgame does not read")).help(*help))
        }
        None => Ok(()),
    }
}
