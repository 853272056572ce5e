//! Text encodings. All become UTF-8, with a byte that UTF-8 never has wherever they are broken.

use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::opening::Bytes;
use crate::buffer::Buffer;
use crate::error::{Error, Result};

const BROKEN: u8 = 0xff;

/// How the bytes of a block are to be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Charset {
    /// All ASCII so far. The first line that is not decides, however late it comes.
    #[default]
    Undecided,
    Utf8,
    Windows1252,
    /// Turned into UTF-8 before it was cut into blocks.
    Decoded(&'static Encoding),
}

impl Charset {
    /// Takes off a byte-order mark, and decodes whatever cannot be cut into blocks as it stands.
    pub(super) fn open<'a>(
        start: &[u8],
        mut bytes: Bytes<'a>,
        named: Option<&'static Encoding>,
    ) -> io::Result<(Self, Bytes<'a>)> {
        let (marked, mark_len) = Encoding::for_bom(start).unzip();
        bytes.read_exact(&mut [0; 3][..mark_len.unwrap_or(0)])?;
        Ok(match marked.or(named).or_else(|| unmarked_utf16(start)) {
            None => (Self::Undecided, bytes),
            Some(encoding) if encoding == UTF_8 => (Self::Utf8, bytes),
            Some(encoding) => {
                let decoder = Some(encoding.new_decoder_without_bom_handling());
                let decoding = Decoding {
                    bytes,
                    decoder,
                    raw: Buffer::default(),
                    text: Buffer::default(),
                    given: 0,
                };
                (Self::Decoded(encoding), Box::new(decoding))
            }
        })
    }

    pub(super) fn settle(&mut self, text: &[u8]) {
        if *self != Self::Undecided || crate::simd::is_ascii(text) {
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

    /// Makes `text` UTF-8. A line that contradicts the guess of Windows-1252 is marked as broken.
    pub(super) fn convert(self, text: &mut Buffer) {
        if self != Self::Windows1252 || text.is_ascii() {
            return;
        }
        let mut converted = Buffer::default();
        for line in text.split_inclusive(|&byte| byte == b'\n' || byte == b'\r') {
            let has_unassigned = || line.iter().any(|byte| b"\x81\x8d\x8f\x90\x9d".contains(byte));
            if !line.is_ascii() && (str::from_utf8(line).is_ok() || has_unassigned()) {
                let first = Encoding::ascii_valid_up_to(line);
                [&line[..first], &[BROKEN], &line[first..]]
                    .iter()
                    .for_each(|part| converted.append(part));
            } else {
                converted.append(WINDOWS_1252.decode_without_bom_handling(line).0.as_bytes());
            }
        }
        *text = converted;
    }

    pub(super) fn check(self, row: &[u8]) -> Result<()> {
        if str::from_utf8(row).is_ok() {
            return Ok(());
        }
        let cause = match self {
            Self::Windows1252 => {
                "the row is not in the encoding of the earlier rows, which read as Windows-1252"
                    .into()
            }
            Self::Decoded(encoding) => format!(
                "the row holds bytes that are not valid in the encoding {}",
                encoding.name()
            ),
            Self::Utf8 | Self::Undecided => {
                "the row holds bytes that are not valid in the encoding UTF-8".into()
            }
        };
        Err(Error::data(cause).help("save the file as UTF-8, or name its encoding with --encoding"))
    }

    pub(super) fn notice(self) -> Option<String> {
        match self {
            Self::Windows1252 => {
                Some("not UTF-8, so read as Windows-1252 (--encoding names another)".into())
            }
            Self::Decoded(encoding) => Some(format!("read as {}", encoding.name())),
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

struct Decoding<'a> {
    bytes: Bytes<'a>,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
    raw: Buffer,
    text: Buffer,
    given: usize,
}

impl Read for Decoding<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.given == self.text.len() {
            let Some(decoder) = &mut self.decoder else { return Ok(0) };
            self.raw.clear();
            self.text.clear();
            self.given = 0;
            let is_last = !self.raw.fill_to(32 << 10, &mut self.bytes)?;
            let mut raw = &self.raw[..];
            loop {
                let room = self.text.room(3 * raw.len() + 32);
                let (result, read, written) =
                    decoder.decode_to_utf8_without_replacement(raw, room, is_last);
                self.text.advance(written);
                raw = &raw[read..];
                match result {
                    DecoderResult::InputEmpty => break,
                    DecoderResult::OutputFull => {}
                    DecoderResult::Malformed(..) => self.text.push(BROKEN),
                }
            }
            if is_last {
                self.decoder = None;
            }
        }
        (&self.text[self.given..]).read(out).inspect(|count| self.given += count)
    }
}
