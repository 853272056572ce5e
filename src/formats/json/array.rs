//! A JSON array as a stream of JSON Lines. A bare string becomes an object with a `board`.

use std::collections::VecDeque;
use std::io::{self, Read};

use super::keys::begins_as_object;
use crate::base::Error;
use crate::formats::format::Format;
use crate::game::{Symbols, resembles_board};
use crate::storage::Bytes;

pub(crate) fn begins_as_array(prefix: &[u8], named: Option<Format>, symbols: Symbols) -> bool {
    let Some(items) = prefix.trim_ascii_start().strip_prefix(b"[").map(<[u8]>::trim_ascii_start)
    else {
        return false;
    };
    let first_string =
        items.strip_prefix(b"\"").and_then(|rest| rest.split(|&byte| byte == b'"').next());
    let is_board =
        first_string.is_some_and(|text| resembles_board(&String::from_utf8_lossy(text), symbols));
    named == Some(Format::Jsonl) || begins_as_object(items) || (is_board && named.is_none())
}

pub(crate) struct ArrayAsLines<'a> {
    bytes: Bytes<'a>,
    ready: VecDeque<u8>,
    depth: usize,
    is_closed: bool,
    is_in_string: bool,
    is_escaped: bool,
    is_in_line_break: bool,
    /// What ends the current item, once it has begun.
    closing: Option<&'static [u8]>,
}

impl<'a> ArrayAsLines<'a> {
    pub(crate) fn new(bytes: Bytes<'a>) -> Self {
        let [is_closed, is_in_string, is_escaped, is_in_line_break] = [false; 4];
        Self {
            bytes,
            ready: VecDeque::new(),
            depth: 0,
            is_closed,
            is_in_string,
            is_escaped,
            is_in_line_break,
            closing: None,
        }
    }

    fn take(&mut self, byte: u8) -> io::Result<()> {
        let is_line_end = matches!(byte, b'\n' | b'\r');
        if self.is_in_string {
            self.is_in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            // Any other control character is as invalid there, and ends no line.
            self.ready.push_back(if is_line_end { 1 } else { byte });
        } else if byte.is_ascii_whitespace() {
            self.ready.extend((self.closing.is_some() && !self.is_in_line_break).then_some(b' '));
            self.is_in_line_break |= is_line_end;
        } else if self.is_closed {
            return Err(broken("more text follows the end of the JSON array"));
        } else if self.depth == 0 {
            self.depth = 1;
        } else if self.depth == 1 && matches!(byte, b',' | b']') {
            self.ready.extend(self.closing.take().unwrap_or_default());
            self.is_closed = byte == b']';
        } else {
            if self.closing.is_none() {
                let (opening, closing) =
                    if byte == b'{' { ("", "\n") } else { ("{\"board\":", "}\n") };
                self.ready.extend(opening.as_bytes());
                self.closing = Some(closing.as_bytes());
            }
            self.depth = (self.depth + usize::from(matches!(byte, b'{' | b'['))
                - usize::from(matches!(byte, b'}' | b']')))
            .max(1);
            (self.is_in_string, self.is_in_line_break) = (byte == b'"', false);
            self.ready.push_back(byte);
        }
        Ok(())
    }
}

fn broken(cause: &str) -> io::Error {
    io::Error::other(Error::data(cause).help("write one array of rows, or one object a line"))
}

impl Read for ArrayAsLines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut raw = [0; 8 << 10];
        while self.ready.is_empty() {
            match self.bytes.read(&mut raw)? {
                0 if self.is_closed => return Ok(0),
                0 => {
                    return Err(broken(
                        "the JSON array is cut off, or a bracket or a quote in it is unclosed",
                    ));
                }
                count => raw[..count].iter().try_for_each(|&byte| self.take(byte))?,
            }
        }
        self.ready.read(buffer)
    }
}
