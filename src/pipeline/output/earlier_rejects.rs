//! Reads back a rejects file, for a job that adds to a folder and so to its rejects.

use std::fmt::Display;
use std::io::BufReader;
use std::path::Path;

use super::rejected_row::RejectedRow;
use crate::base::{Error, Result, literal};
use crate::formats::csv::guard::without_guard;
use crate::formats::format::Format;
use crate::storage::{Bytes, Input, open_bytes};

type RejectHandler<'r> = &'r mut dyn FnMut(RejectedRow) -> Result<()>;

/// Gives each row of the file to `receive`.
pub(super) fn read_earlier_rejects(
    path: &Path,
    format: Format,
    receive: RejectHandler,
) -> Result<()> {
    let opened = open_bytes(Input::Path(path.into()))?;
    match format {
        Format::Jsonl => read_json(opened.bytes, receive),
        #[cfg(feature = "parquet")]
        Format::Parquet => read_parquet(&opened.into_seekable()?.file, receive),
        Format::Tsv => read_delimited(opened.bytes, b'\t', receive),
        _ => read_delimited(opened.bytes, b',', receive),
    }
}

fn unreadable(error: impl Display) -> Error {
    Error::usage(format!("cannot add to it, as it is not a rejects file: {}", literal(error)))
        .help("name another file with `rejects`")
}

fn read_delimited(bytes: Bytes, delimiter: u8, receive: RejectHandler) -> Result<()> {
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(bytes);
    for reject in reader.deserialize::<RejectedRow>() {
        let reject = reject.map_err(unreadable)?;
        receive(RejectedRow { file: without_guard(&reject.file).into(), ..reject })?;
    }
    Ok(())
}

fn read_json(bytes: Bytes, receive: RejectHandler) -> Result<()> {
    for reject in serde_json::Deserializer::from_reader(BufReader::new(bytes)).into_iter() {
        receive(reject.map_err(unreadable)?)?;
    }
    Ok(())
}

#[cfg(feature = "parquet")]
fn read_parquet(file: &std::fs::File, receive: RejectHandler) -> Result<()> {
    use parquet::file::reader::SerializedFileReader;
    use parquet::record::RowAccessor;

    let file = file.try_clone().map_err(crate::storage::read_error)?;
    for row in SerializedFileReader::new(file).map_err(unreadable)? {
        let row = row.map_err(unreadable)?;
        if !row
            .get_column_iter()
            .map(|(name, _)| name)
            .eq(RejectedRow::COLUMNS.map(|(name, _)| name))
        {
            return Err(unreadable("it has other columns"));
        }
        let text = |column| row.get_string(column).cloned().map_err(unreadable);
        let line = row.get_long(1).map_err(unreadable)? as u64;
        receive(RejectedRow { file: text(0)?, line, reason: text(2)?, row: text(3)? })?;
    }
    Ok(())
}
