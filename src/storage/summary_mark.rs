//! Tells the summary file of a job from the user's own files.

use std::fs;
use std::io::Read;
use std::path::Path;

/// How every summary begins.
const START: &[u8] = b"{\n  \"status\": ";

pub(crate) fn is_summary_file(path: &Path) -> bool {
    // Only a regular file is read, since reading a pipe would wait for its writer.
    let is_regular = path.metadata().is_ok_and(|file| file.is_file());
    if !is_regular || path.starts_with("/dev") || path.starts_with("/proc") {
        return false;
    }
    let mut start = [0; START.len()];
    let read = fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    if read.is_err() || start != START {
        return false;
    }
    let text = fs::read(path).unwrap_or_default();
    let summary: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
    summary["rejected_rows"].is_u64()
}
