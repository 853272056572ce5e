//! The bad rows that are set aside, as a table in any format.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::destination::Destination;
use super::earlier_rejects::read_earlier_rejects;
use super::encoding::Encoding;
use super::rejected_row::RejectedRow;
use crate::base::{Error, Result};
use crate::batch::OutputSchema;
use crate::storage::{Origin, OutputFile, names_in_other_forms, real_path};

pub(crate) struct Rejects<'a> {
    destination: Destination<'a>,
    path: PathBuf,
    encoding: Encoding,
    /// The rows that are not yet written.
    buffered: Vec<RejectedRow>,
    buffered_bytes: usize,
}

impl<'a> Rejects<'a> {
    pub(crate) fn start(mut destination: Destination<'a>, path: PathBuf) -> Result<Self> {
        let encoding = destination
            .start(&OutputSchema::of(&RejectedRow::COLUMNS))
            .map_err(|error| failure(error, destination.file().map(OutputFile::name)))?;
        Ok(Self { destination, path, encoding, buffered: Vec::new(), buffered_bytes: 0 })
    }

    /// Begins with the rows that the file holds from earlier jobs. Those of the files that are
    /// `read` now are left out, since this job finds them again unless they were fixed.
    pub(crate) fn keep_earlier<'o>(
        &mut self,
        read: impl Iterator<Item = &'o Origin>,
    ) -> Result<()> {
        if !self.destination.file().is_some_and(OutputFile::replaces_a_file) {
            return Ok(());
        }
        let mut read_paths = FxHashSet::default();
        for origin in read {
            let Origin::File(path, _) = origin else { continue };
            read_paths.extend(real_path(path));
        }
        // A file that is gone may have come back in another format or compression.
        let is_read_again = |file: &str| {
            let mut names = vec![file.to_string()];
            if !Path::new(file).exists() {
                names.extend(names_in_other_forms(file));
            }
            names
                .iter()
                .filter_map(|name| real_path(name.as_ref()))
                .any(|path| read_paths.contains(&path))
        };
        let (path, mut is_file_replaced) = (self.path.clone(), FxHashMap::default());
        let kept = read_earlier_rejects(&path, self.destination.format, &mut |earlier| {
            let file = &earlier.file;
            let is_replaced =
                *is_file_replaced.entry(file.clone()).or_insert_with(|| is_read_again(file));
            if is_replaced { Ok(()) } else { self.buffer(earlier) }
        });
        kept.map_err(|error| error.in_file(&path.display().to_string()))
    }

    pub(crate) fn add(&mut self, file: &str, error: &Error, row: String) -> Result<()> {
        let line = error.line().unwrap_or(0);
        self.buffer(RejectedRow { file: file.into(), line, reason: error.reason(), row })
    }

    fn buffer(&mut self, reject: RejectedRow) -> Result<()> {
        self.buffered_bytes += reject.row.len() + 256;
        self.buffered.push(reject);
        if self.buffered_bytes > self.encoding.block_bytes().min(8 << 20) {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<()> {
        let columns = RejectedRow::column_values(&self.buffered);
        self.buffered.clear();
        self.buffered_bytes = 0;
        self.destination
            .write_rows(&self.encoding, &columns)
            .map_err(|error| failure(error, self.destination.file().map(OutputFile::name)))
    }

    /// Returns the file to commit.
    pub(crate) fn finish(mut self) -> Result<Option<OutputFile>> {
        self.flush()?;
        let name = self.destination.file().map(|file| file.name().to_string());
        self.destination.finish().map_err(|error| failure(error, name.as_deref()))
    }
}

/// The error for a failed write. It hides a closed pipe, which would end the job as a success.
fn failure(error: Error, file: Option<&str>) -> Error {
    let Some(cause) = std::error::Error::source(&error) else { return error };
    let error = Error::io("write the rejects", std::io::Error::other(cause.to_string()));
    error.in_file(file.unwrap_or_default()).help("check the space and the path for `rejects`")
}
