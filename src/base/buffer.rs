//! A byte buffer with padding after its end, so that reads and writes can be of fixed width.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};

use super::simd::WINDOW;

/// Buffers that one large row has grown past this give their memory back.
const KEPT_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Buffer {
    /// Every byte is initialised, but only the first `len` are the buffer's content.
    bytes: Vec<u8>,
    len: usize,
}

impl Buffer {
    /// Exactly `count` bytes after the content. `advance` makes them content.
    #[inline(always)]
    pub(crate) fn spare(&mut self, count: usize) -> &mut [u8] {
        let (start, end) = (self.len, self.len + count);
        if end > self.bytes.len() {
            self.grow(end);
        }
        &mut self.bytes[start..end]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, needed: usize) {
        // Doubling would waste most on the largest rows, where memory is scarcest.
        if needed > self.bytes.capacity() {
            self.bytes.reserve_exact(needed + needed.min(KEPT_BYTES) - self.bytes.len());
        }
        self.bytes.resize((needed + (4 << 10)).min(self.bytes.capacity()), 0);
    }

    #[inline(always)]
    pub(crate) fn advance(&mut self, count: usize) {
        self.len += count;
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, byte: u8) {
        self.spare(1)[0] = byte;
        self.len += 1;
    }

    #[inline(always)]
    pub(crate) fn append(&mut self, bytes: &[u8]) {
        self.spare(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Appends the first `len` bytes of `padded`. A short text takes one copy of fixed width.
    #[inline(always)]
    pub(crate) fn append_padded(&mut self, padded: &[u8], len: usize) {
        match padded.first_chunk::<WINDOW>() {
            Some(window) if len <= WINDOW => {
                self.spare(WINDOW).copy_from_slice(window);
                self.len += len;
            }
            _ => self.append_out_of_line(&padded[..len]),
        }
    }

    /// Inlined, this copy and that of fixed width would be merged into one slow call.
    #[inline(never)]
    fn append_out_of_line(&mut self, bytes: &[u8]) {
        self.append(bytes);
    }

    #[inline(always)]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Unlike `truncate`, gives back the memory that a large row took.
    pub(crate) fn clear(&mut self) {
        self.len = 0;
        if self.bytes.len() > KEPT_BYTES {
            self.bytes = Vec::new();
        }
    }

    /// Reads until the content is `len` long. Returns false if the reader ended first.
    pub(crate) fn fill_to(&mut self, len: usize, reader: &mut impl Read) -> io::Result<bool> {
        while self.len < len {
            match reader.read(self.spare((len - self.len).min(1 << 20))) {
                Ok(0) => return Ok(false),
                Ok(count) => self.len += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    /// Leaves a window of padding after the content, for `padded`.
    pub(crate) fn pad(&mut self) {
        self.spare(WINDOW);
    }

    /// The content, followed by padding that a fixed-width read may run into.
    #[inline(always)]
    pub(crate) fn padded(&self) -> &[u8] {
        &self.bytes
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity), len: 0 }
    }

    /// A buffer with its padding and not a byte more.
    #[cfg(test)]
    pub(crate) fn tight(content: &[u8]) -> Self {
        Self { bytes: [content, &[0; WINDOW]].concat(), len: content.len() }
    }

    pub(crate) fn into_vec(mut self) -> Vec<u8> {
        self.bytes.truncate(self.len);
        self.bytes
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }
}

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
