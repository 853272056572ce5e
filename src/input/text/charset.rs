//! Text encodings. All become UTF-8, with a byte that UTF-8 never has wherever they are broken.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::base::{Buffer, Error, Result, quoted, simd};
use crate::input::source::opening::{Bytes, read_error};

const BROKEN: u8 = 0xff;

/// How the bytes of a block are to be read.
#[derive(Clone, Debug, Default)]
pub(in crate::input) enum Charset {
    /// All ASCII so far. The first line that is not decides, however late it comes.
    #[default]
    Undecided,
    Utf8,
    Windows1252,
    /// Turned into UTF-8 before it was cut. U+FFFD marks broken bytes, unless the file holds it too.
    Decoded(&'static Encoding, Arc<AtomicBool>),
}

impl Charset {
    /// Takes off a byte-order mark, and decodes whatever cannot be cut into blocks as it stands.
    pub(in crate::input) fn open<'a>(
        start: &[u8],
        mut bytes: Bytes<'a>,
        named: Option<&str>,
    ) -> Result<(Self, Bytes<'a>)> {
        let (marked, mark_len) = Encoding::for_bom(start).unzip();
        let named = named.map(encoding_named).transpose()?;
        bytes.read_exact(&mut [0; 3][..mark_len.unwrap_or(0)]).map_err(read_error)?;
        Ok(match marked.or(named).or_else(|| unmarked_utf16(start)) {
            None => (Self::Undecided, bytes),
            Some(encoding) if encoding == UTF_8 => (Self::Utf8, bytes),
            Some(encoding) => {
                let tap = Tap { bytes, encoding, holds_replacement: Arc::default() };
                let charset = Self::Decoded(encoding, tap.holds_replacement.clone());
                let decoded = DecodeReaderBytesBuilder::new()
                    .encoding(Some(encoding))
                    .bom_sniffing(false)
                    .build(tap);
                (charset, Box::new(decoded))
            }
        })
    }

    pub(in crate::input) fn settle(&mut self, text: &[u8]) {
        if !matches!(self, Self::Undecided) || simd::is_ascii(text) {
            return;
        }
        let rest = &text[Encoding::ascii_valid_up_to(text)..];
        if !rest.is_empty() {
            let line = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
            // The sample that a header is sought in may end inside a character.
            let is_cut = |error: std::str::Utf8Error| {
                error.error_len().is_none() && error.valid_up_to() > 0 && line.len() == rest.len()
            };
            *self = if str::from_utf8(line).err().is_none_or(is_cut) {
                Self::Utf8
            } else {
                Self::Windows1252
            };
        }
    }

    /// Makes a stretch of `text` UTF-8, and returns where it then stands. A line that contradicts
    /// the guess of Windows-1252 is marked as broken.
    pub(in crate::input) fn convert(
        &self,
        text: &mut Buffer,
        stretch: Range<usize>,
    ) -> Range<usize> {
        let raw = &text[stretch.clone()];
        match self {
            Self::Windows1252 if !simd::is_ascii(raw) => {
                let is_unassigned = |byte: u8| {
                    b"\x81\x8d\x8f\x90\x9d".iter().fold(false, |any, &one| any | (byte == one))
                };
                let is_suspect = |(&first, &second): (&u8, &u8)| {
                    (first >= 0xc2) & (second & 0xc0 == 0x80) | is_unassigned(second)
                };
                let has_suspects = is_unassigned(raw[0])
                    || simd::tuned(
                        #[inline(always)]
                        |_| {
                            raw.iter()
                                .zip(&raw[1..])
                                .fold(false, |any, pair| any | is_suspect(pair))
                        },
                    );
                let decode =
                    |raw| WINDOWS_1252.decode_without_bom_handling(raw).0.into_owned().into_bytes();
                let checked = |line| match line {
                    _ if <[u8]>::is_ascii(line)
                        || (str::from_utf8(line).is_err()
                            && !line.iter().copied().any(is_unassigned)) =>
                    {
                        decode(line)
                    }
                    _ => {
                        let (ascii, rest) = line.split_at(Encoding::ascii_valid_up_to(line));
                        [ascii, &[BROKEN], rest].concat()
                    }
                };
                let lines = raw.split_inclusive(|&byte| byte == b'\n' || byte == b'\r');
                let converted: Vec<_> =
                    if has_suspects { lines.flat_map(checked).collect() } else { decode(raw) };
                text.append(&converted);
                return text.len() - converted.len()..text.len();
            }
            Self::Decoded(_, holds_replacement) if !holds_replacement.load(Relaxed) => {
                // A character that lacks its last byte is as long, and is no UTF-8.
                let broken: Vec<_> = memchr::memmem::find_iter(raw, "\u{fffd}").collect();
                broken.into_iter().for_each(|at| {
                    text[stretch.start + at..][..3].copy_from_slice(&[0xf0, 0x90, 0x80])
                });
            }
            _ => {}
        }
        stretch
    }

    pub(in crate::input) fn check(&self, row: &[u8]) -> Result<()> {
        if str::from_utf8(row).is_ok() {
            return Ok(());
        }
        let cause = match self {
            Self::Windows1252 => {
                "the row is not in the encoding of the earlier rows, which read as Windows-1252"
                    .into()
            }
            Self::Decoded(encoding, _) => format!(
                "the row holds bytes that are not valid in the encoding {}",
                encoding.name()
            ),
            Self::Utf8 | Self::Undecided => {
                "the row holds bytes that are not valid in the encoding UTF-8".into()
            }
        };
        Err(Error::data(cause).help("save the file as UTF-8, or name its encoding with `encoding`"))
    }

    pub(in crate::input) fn notice(&self) -> Option<String> {
        match self {
            Self::Windows1252 => {
                Some("not UTF-8, so read as Windows-1252 (`encoding` names another)".into())
            }
            Self::Decoded(encoding, _) => Some(format!("read as {}", encoding.name())),
            Self::Utf8 | Self::Undecided => None,
        }
    }
}

/// Mostly Latin text in UTF-16 has a zero in every other byte.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |offset| start.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
    let is_high_byte =
        |offset| 4 * zeros(offset) > start.len() && 16 * zeros(1 - offset) < start.len();
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|&(offset, _)| is_high_byte(offset))
        .map(|found| found.1)
}

/// The labels of the web, and the spellings that Python users know.
pub(crate) fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let spellings = [
        ("_", "-"),
        ("-sig", ""),
        ("16-", "16"),
        ("utf16", "utf-16"),
        ("latin-", "latin"),
        ("mac-roman", "mac"),
        ("cp932", "shift_jis"),
        ("cp936", "gbk"),
        ("cp949", "euc-kr"),
        ("cp950", "big5"),
    ];
    let label = spellings
        .iter()
        .fold(name.to_lowercase(), |label, (theirs, ours)| label.replace(theirs, ours));
    let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    known(name).or(known(&label)).ok_or_else(|| {
        Error::usage(format!("{} is not a known encoding", quoted(name)))
            .help("give a name such as utf-8, utf-16le, windows-1252, shift_jis or macintosh")
    })
}

/// Notes whether a file holds U+FFFD itself, which the decoder also writes for broken bytes.
struct Tap<'a> {
    bytes: Bytes<'a>,
    encoding: &'static Encoding,
    holds_replacement: Arc<AtomicBool>,
}

impl Read for Tap<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let forms = [
            (UTF_16LE, &b"\xfd\xff"[..]),
            (UTF_16BE, b"\xff\xfd"),
            (encoding_rs::GB18030, b"\x84\x31\xa4\x37"),
        ];
        let is_here = |&(encoding, form): &(_, &[u8])| {
            encoding == self.encoding && memchr::memmem::find(&buffer[..count], form).is_some()
        };
        self.holds_replacement.fetch_or(forms.iter().any(is_here), Relaxed);
        Ok(count)
    }
}
