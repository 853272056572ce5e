//! The bad rows that are set aside, as a table in any format.

use super::destination::Destination;
use super::encoding::Encoding;
use crate::base::{Error, Result};
use crate::batch::{ColumnValues, FieldKind, Kind, OutputSchema, Text};
use crate::storage::OutputFile;

const FIELDS: [(&str, Kind); 4] = [
    ("file", Kind::Carried),
    ("line", Kind::Int),
    ("reason", Kind::Carried),
    ("row", Kind::Carried),
];

pub(crate) struct Rejects<'a> {
    destination: Destination<'a>,
    encoding: Encoding,
    /// The rows that are not yet written: the line, and then the file, the reason and the row.
    held: Vec<(u64, [String; 3])>,
    held_bytes: usize,
}

impl<'a> Rejects<'a> {
    pub(crate) fn start(mut destination: Destination<'a>) -> Result<Self> {
        let encoding = destination
            .start(&OutputSchema::of(&FIELDS))
            .map_err(|error| failure(error, destination.file().map(OutputFile::name)))?;
        Ok(Self { destination, encoding, held: Vec::new(), held_bytes: 0 })
    }

    pub(crate) fn add(&mut self, file: &str, error: &Error, row: String) -> Result<()> {
        self.held_bytes += row.len() + 256;
        self.held.push((error.line().unwrap_or(0), [file.into(), error.reason(), row]));
        if self.held_bytes > self.encoding.block_bytes().min(8 << 20) {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<()> {
        let (held, _) = (std::mem::take(&mut self.held), std::mem::take(&mut self.held_bytes));
        let texts = |index: usize| {
            ColumnValues::Text(Text::of(held.iter().map(|row| (&row.1[index], FieldKind::Text))))
        };
        let columns =
            [texts(0), ColumnValues::ints(held.iter().map(|row| row.0)), texts(1), texts(2)];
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
