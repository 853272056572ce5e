//! Opening an input: what its first bytes say it is, and undoing its compression.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};

use crate::base::os::Blocking;
use crate::base::{Error, Result, literal};
use crate::batch::Endings;
use crate::run::Progress;

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// An uncompressed stream whose first bytes are known.
pub(super) struct Opened<'a> {
    pub(super) start: Vec<u8>,
    /// Everything, `start` included.
    pub(super) bytes: Bytes<'a>,
    /// The same bytes, where they can be read in any order.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub(super) file: Option<File>,
    pub(super) endings: Endings,
}

pub(super) fn open_file(
    mut file: File,
    endings: Endings,
    progress: &Progress,
) -> Result<Opened<'static>> {
    let size =
        file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    let is_at_start = size.is_some() && file.stream_position().is_ok_and(|position| position == 0);
    let twin = is_at_start.then(|| file.try_clone().ok()).flatten();
    open_stream(Box::new(Unshrunk(Blocking(file), size)), twin, endings, progress)
}

/// A file whose end must not come early, where it would cut a row short.
struct Unshrunk(Blocking, Option<u64>);

impl Read for Unshrunk {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, size) = self;
        let count = file.read(buffer)?;
        if let (0, Some(size), false) = (count, *size, buffer.is_empty()) {
            let now = file.0.metadata()?.len();
            // A file of the system may say that it is empty and still hold text.
            if now < size || (size > 0 && now < file.0.stream_position()?) {
                let error = Error::data("the file shrank while it was read")
                    .help("run the job again once nothing writes to it");
                return Err(io::Error::other(error));
            }
        }
        Ok(count)
    }
}

/// Any number of gzip members, and the zeros that tapes and `dd` leave behind them.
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

pub(super) fn open_stream<'a>(
    bytes: Bytes<'a>,
    file: Option<File>,
    endings: Endings,
    progress: &Progress,
) -> Result<Opened<'a>> {
    let (start, bytes) = peek(Box::new(Counted(bytes, progress.clone())))?;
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
        _ if endings.compression.is_some() && start.len() < 4 => {
            return Err(damaged("compressed", "is cut off"));
        }
        _ => return Ok(Opened { start, bytes, file, endings }),
    };
    let (start, bytes) = peek(bytes)?;
    Ok(Opened { start, bytes, file: None, endings })
}

fn peek(mut bytes: Bytes) -> Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    bytes.by_ref().take(1024).read_to_end(&mut start).map_err(read_error)?;
    // A terminal that has signalled its end would wait for more if it were asked again.
    let rest: Bytes = if start.len() < 1024 { Box::new(io::empty()) } else { bytes };
    Ok((start.clone(), Box::new(Cursor::new(start).chain(rest))))
}

/// Our own error if the reader carried one, else the system's.
pub(super) fn read_error(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| Error::io("read it", error))
}

fn damaged(compression: &str, how: &str) -> Error {
    Error::data(format!("the {compression} data {how}")).help("copy or download the file again")
}

/// Reports the bytes read as progress.
struct Counted<'a>(Bytes<'a>, Progress);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.advance(count as u64))
    }
}

/// Puts a decoder's complaints into words.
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
pub(super) fn refuse_foreign(start: &[u8]) -> Result<()> {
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
        (b"ARROW1", "an Arrow or Feather file", EXPORT),
        (b"\xff\xfe\0\0", "UTF-32 text", "save it as UTF-8"),
        (b"\0\0\xfe\xff", "UTF-32 text", "save it as UTF-8"),
    ];
    match kinds.iter().find(|kind| start.starts_with(kind.0)) {
        Some((_, what, help)) => {
            Err(Error::data(format!("this is {what}, which flipgame does not read")).help(*help))
        }
        None => Ok(()),
    }
}
