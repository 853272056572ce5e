//! INT96, Parquet's old timestamp. It counts nanoseconds over more years than any Arrow type.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::TimeUnit;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::Result;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::damage::guarded;

const BATCH_ROWS: usize = 4096;

/// The unit that holds every time of a leaf column, if one does.
pub(crate) fn exact_unit(
    file: &Arc<File>,
    footer: &ParquetMetaData,
    leaf: usize,
    is_from_spark: bool,
) -> Option<TimeUnit> {
    // Spark has no finer unit, so its columns need no scan.
    if is_from_spark {
        return Some(TimeUnit::Microsecond);
    }
    // A damaged column is reported later, and only if the job reads it.
    guarded(|| scan_for_unit(file, footer, leaf)).unwrap_or(Some(TimeUnit::Microsecond))
}

/// Nanoseconds reach only from 1677 to 2262, so they are taken only where a time needs them.
fn scan_for_unit(
    file: &Arc<File>,
    footer: &ParquetMetaData,
    leaf: usize,
) -> Result<Option<TimeUnit>> {
    let (mut needs_nanoseconds, mut is_far) = (false, false);
    for group in footer.row_groups() {
        let chunk = group.column(leaf);
        let pages =
            SerializedPageReader::new(file.clone(), chunk, group.num_rows() as usize, None)?;
        let mut reader =
            ColumnReaderImpl::<Int96Type>::new(chunk.column_descr_ptr(), Box::new(pages));
        loop {
            let (mut definitions, mut repetitions) = (Vec::new(), Vec::new());
            let mut times: Vec<Int96> = Vec::new();
            reader.read_records(
                BATCH_ROWS,
                Some(&mut definitions),
                Some(&mut repetitions),
                &mut times,
            )?;
            if times.is_empty() && definitions.is_empty() {
                break;
            }
            for time in times {
                // The library's conversion to nanoseconds wraps around, and so does this product.
                let microseconds = time.to_micros();
                needs_nanoseconds |= time.to_nanos() != microseconds.wrapping_mul(1000);
                is_far |= microseconds.div_euclid(1000) != time.to_nanos().div_euclid(1_000_000);
            }
        }
    }
    Ok(match (needs_nanoseconds, is_far) {
        (false, _) => Some(TimeUnit::Microsecond),
        (true, false) => Some(TimeUnit::Nanosecond),
        (true, true) => None,
    })
}
