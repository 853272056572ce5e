//! Text is UTF-8, or what its byte-order mark says, or what the user names.

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::base::{Error, Result, quoted};
use crate::storage::Bytes;

/// The encoding that a text was stored in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Charset(&'static Encoding);

impl Default for Charset {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl Charset {
    /// Returns the text as UTF-8, without a byte-order mark. `start` is its first bytes.
    pub(crate) fn open<'a>(
        start: &[u8],
        bytes: Bytes<'a>,
        named: Option<&str>,
    ) -> Result<(Self, Bytes<'a>)> {
        let marked = Encoding::for_bom(start).map(|(encoding, _)| encoding);
        let encoding = marked.or(named.map(encoding_named).transpose()?).unwrap_or(UTF_8);
        // UTF-8 passes through unchecked, so that the workers can check it in parallel.
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Ok((Self(encoding), Box::new(text)))
    }

    pub(crate) fn is_utf8(self) -> bool {
        self.0 == UTF_8
    }

    /// The length of the text up to its first bytes that were not valid in the encoding.
    pub(crate) fn valid_len(self, text: &[u8]) -> usize {
        let checked = simdutf8::compat::from_utf8(text);
        let utf8_len = checked.map_or_else(|error| error.valid_up_to(), str::len);
        if self.is_utf8() {
            return utf8_len;
        }
        // The decoder writes U+FFFD for bytes that the encoding does not have.
        memchr::memmem::find(&text[..utf8_len], "\u{fffd}".as_bytes()).unwrap_or(utf8_len)
    }

    pub(crate) fn check(self, row: &[u8]) -> Result<()> {
        if self.valid_len(row) == row.len() {
            return Ok(());
        }
        Err(Error::data(format!("the row holds bytes that are not valid in {}", self.0.name()))
            .help("name the file's encoding with `encoding`; Excel on Western Windows saves windows-1252"))
    }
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
