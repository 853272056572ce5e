//! A byte buffer with room behind its end, so that reads and writes can be of fixed width.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use crate::simd::WINDOW;

/// Buffers that one large row has grown past this give their memory back.
const KEPT_BYTES: usize = 2 << 20;

/// The memory last given back. The next large row takes it over, and is spared its page faults.
static SPARE: Mutex<Vec<u8>> = Mutex::new(Vec::new());

fn swap_spare(bytes: Vec<u8>) -> Vec<u8> {
    std::mem::replace(&mut SPARE.lock().unwrap_or_else(PoisonError::into_inner), bytes)
}

/// To be called when a job ends.
pub(crate) fn drop_spare() {
    swap_spare(Vec::new());
}

#[derive(Debug, Default)]
pub(crate) struct Buffer {
    /// All initialised; the content is the first `len`.
    bytes: Vec<u8>,
    len: usize,
    /// Its own memory, while it uses the spare.
    small: Vec<u8>,
}

impl Buffer {
    /// Exactly `count` bytes behind the content. `advance` makes them content.
    #[inline(always)]
    pub(crate) fn room(&mut self, count: usize) -> &mut [u8] {
        let (start, end) = (self.len, self.len + count);
        if end > self.bytes.len() {
            self.grow(end);
        }
        &mut self.bytes[start..end]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, needed: usize) {
        if needed > KEPT_BYTES && self.bytes.len() <= KEPT_BYTES {
            let mut spare = swap_spare(Vec::new());
            if spare.len() >= needed {
                spare[..self.len].copy_from_slice(self);
                self.small = std::mem::replace(&mut self.bytes, spare);
                return;
            }
        }
        // Doubling would waste most on the largest rows, where memory is scarcest.
        if needed > self.bytes.capacity() {
            self.bytes.reserve_exact(needed + needed.min(KEPT_BYTES) - self.bytes.len());
        }
        let most = if needed <= KEPT_BYTES { KEPT_BYTES } else { usize::MAX };
        self.bytes.resize((needed + (16 << 10)).min(self.bytes.capacity()).min(most), 0);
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
        self.room(1)[0] = byte;
        self.len += 1;
    }

    #[inline(always)]
    pub(crate) fn append(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Appends the first `len` of `padded` and then `end`, by one copy of `N` bytes where that does.
    #[inline(always)]
    pub(crate) fn append_short<const N: usize>(&mut self, padded: &[u8], len: usize, end: u8) {
        match padded.first_chunk::<N>() {
            Some(window) if len <= N => {
                let room = self.room(N + 1);
                room[..N].copy_from_slice(window);
                room[len] = end;
                self.len += len + 1;
            }
            _ => {
                self.append(&padded[..len]);
                self.push(end);
            }
        }
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub(crate) fn clear(&mut self) {
        self.len = 0;
        if self.bytes.len() > KEPT_BYTES {
            swap_spare(std::mem::replace(&mut self.bytes, std::mem::take(&mut self.small)));
        }
    }

    /// Reads until the content is `len` long. Returns false if the reader ended first.
    pub(crate) fn fill_to(&mut self, len: usize, reader: &mut impl Read) -> io::Result<bool> {
        while self.len < len {
            match reader.read(self.room((len - self.len).min(1 << 20))) {
                Ok(0) => return Ok(false),
                Ok(count) => self.len += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    /// The content, and then a window of zeros.
    pub(crate) fn padded(&mut self) -> &[u8] {
        self.room(WINDOW).fill(0);
        &self.bytes[..self.len + WINDOW]
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity), ..Self::default() }
    }

    #[cfg(feature = "arrow")]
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
