//! Files that were joined end to end, as by `cat`.
//!
//! A Parquet or Arrow file is read from the footer at its end, whose offsets count from its start.
//! After a join they point into the first file. If that has the same shape, its rows would be taken
//! for the whole input.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use crate::base::{Error, Result};
use crate::storage::read_error;

const SEARCH_BYTES: u64 = 1 << 20;

pub(crate) fn joined_files() -> Error {
    Error::data("more follows the end of its table, as if several files were joined into one")
        .help("name each file, or their folder")
}

/// `used` is the end of all that the footer refers to. A file begins and ends with `magic`, so a
/// join shows as two of them in the unused bytes between there and the footer.
pub(crate) fn refuse_joined(file: &File, used: u64, magic: &[u8]) -> Result<()> {
    if has_seam(file, used, magic).map_err(read_error)? { Err(joined_files()) } else { Ok(()) }
}

fn has_seam(mut file: &File, used: u64, magic: &[u8]) -> io::Result<bool> {
    // Both formats end with the footer, its length and the magic number.
    let mut footer_len = [0; 4];
    let footer_end = file.seek(SeekFrom::End(-4 - magic.len() as i64))?;
    file.read_exact(&mut footer_len)?;
    let footer_start = footer_end.saturating_sub(u32::from_le_bytes(footer_len).into());

    let (seam, mut bytes) = (magic.repeat(2), Vec::new());
    for start in (used..footer_start).step_by(SEARCH_BYTES as usize) {
        bytes.clear();
        file.seek(SeekFrom::Start(start))?;
        let len = (footer_start - start).min(SEARCH_BYTES + seam.len() as u64);
        file.take(len).read_to_end(&mut bytes)?;
        if memchr::memmem::find(&bytes, &seam).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
