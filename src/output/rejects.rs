//! What becomes of bad rows: the first ends the job, or each is set aside in a CSV file.

use std::io::Write;

use super::{FormulaGuard, compress_all};
use crate::error::{Error, Result};
use crate::format::Compression;

pub(crate) enum Rejects<'a> {
    Fatal,
    /// Fatal, in a command that has `--rejects`.
    FatalWithHint,
    Kept(Box<RejectsFile<'a>>),
}

impl Rejects<'_> {
    pub(crate) fn are_kept(&self) -> bool {
        matches!(self, Self::Kept(_))
    }

    /// `row` is `None` for a fault that no job can go on after.
    pub(crate) fn add(&mut self, error: Error, file: &str, row: Option<String>) -> Result<()> {
        match (self, row) {
            (Self::Kept(rejects), Some(row)) => {
                rejects.record([file, &error.line().unwrap_or(0).to_string(), error.cause(), &row])
            }
            (Self::Kept(_), None) => Err(error
                .in_file(file)
                .and_help("--rejects cannot set it aside, as the row's end is unknown")),
            (Self::FatalWithHint, Some(_)) => {
                Err(error.in_file(file).and_help("--rejects FILE sets such rows aside and goes on"))
            }
            _ => Err(error.in_file(file)),
        }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        if let Self::Kept(rejects) = self { rejects.flush() } else { Ok(()) }
    }
}

pub(crate) struct RejectsFile<'a> {
    rows: csv::Writer<Vec<u8>>,
    bytes: &'a mut (dyn Write + Send),
    compression: Option<Compression>,
    guard: FormulaGuard,
}

impl<'a> RejectsFile<'a> {
    pub(crate) fn start(
        bytes: &'a mut (dyn Write + Send),
        compression: Option<Compression>,
        guard: FormulaGuard,
    ) -> Result<Rejects<'a>> {
        let mut rejects =
            Self { rows: csv::Writer::from_writer(Vec::new()), bytes, compression, guard };
        rejects.record(["file", "line", "reason", "row"])?;
        Ok(Rejects::Kept(rejects.into()))
    }

    fn record(&mut self, cells: [&str; 4]) -> Result<()> {
        let guarded = |cell: &str| {
            if self.guard.concerns(cell.as_bytes()) { format!("'{cell}") } else { cell.into() }
        };
        self.rows.write_record(cells.map(guarded)).map_err(failure)?;
        if self.rows.get_ref().len() > 256 << 10 { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let rows = std::mem::replace(&mut self.rows, csv::Writer::from_writer(Vec::new()));
        compress_all(&rows.into_inner().map_err(failure)?, self.compression, self.bytes)
            .map_err(failure)
    }
}

/// Never a closed pipe, which would end the job as a success with bad rows lost.
fn failure(error: impl std::error::Error) -> Error {
    let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    Error::io("write the rejects", std::io::Error::other(cause))
        .help("check the space and the path for --rejects")
}
