//! Opening an input: what its first bytes say it is, and undoing its compression.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, Result};
use crate::format::Endings;
use crate::game::Watch;

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// Where rows come from.
pub(crate) enum Input<'a> {
    Path(PathBuf),
    /// A name for messages, which may be empty, and the bytes.
    Stream(String, Bytes<'a>),
    #[cfg(feature = "arrow")]
    Table(Box<dyn arrow_array::RecordBatchReader + Send>),
}

impl Input<'_> {
    pub(super) fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Stream(name, _) => name.clone(),
            #[cfg(feature = "arrow")]
            Self::Table(_) => String::new(),
        }
    }
}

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

pub(super) fn open_path(path: &PathBuf, watch: &Arc<Watch>) -> Result<Opened<'static>> {
    let file = File::open(path).map_err(|error| Error::io("open it", error))?;
    let seekable = file.metadata().is_ok_and(|metadata| metadata.is_file());
    let twin = seekable.then(|| file.try_clone().ok()).flatten();
    open_stream(Box::new(file), twin, Endings::of(path), watch)
}

pub(super) fn open_stream<'a>(
    bytes: Bytes<'a>,
    file: Option<File>,
    endings: Endings,
    watch: &Arc<Watch>,
) -> Result<Opened<'a>> {
    let (start, bytes) = peek(Box::new(Counted(bytes, watch.clone())))?;
    let bytes = match start[..] {
        [0x1f, 0x8b, ..] => unpacked(
            "gzip",
            flate2::bufread::MultiGzDecoder::new(BufReader::with_capacity(64 << 10, bytes)),
        ),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            unpacked("zstd", zstd::Decoder::new(bytes).map_err(read_error)?)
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
struct Counted<'a>(Bytes<'a>, Arc<Watch>);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.done.fetch_add(count as u64, Relaxed))
    }
}

/// Puts a decoder's complaints into words.
fn unpacked<'a>(compression: &'static str, decoder: impl Read + Send + 'a) -> Bytes<'a> {
    struct Named<R>(&'static str, R);

    impl<R: Read> Read for Named<R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.1.read(buffer).map_err(|error| match error.kind() {
                _ if error.raw_os_error().is_some() => error,
                io::ErrorKind::Interrupted => error,
                io::ErrorKind::UnexpectedEof => {
                    io::Error::other(damaged(self.0, "is cut off (truncated) before its end"))
                }
                _ => io::Error::other(damaged(self.0, &format!("is damaged or cut off ({error})"))),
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
