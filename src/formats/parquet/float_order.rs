//! Float columns under Parquet's `TYPE_ORDER`.
//!
//! The library always writes the newer `IEEE_754_TOTAL_ORDER`, which Polars up to 1.40 cannot
//! parse. So the footer is relabelled, and the statistics are made to follow the older rules.

use parquet::basic::LogicalType;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::{Statistics, ValueStatistics};

/// The orders are the footer's last field, each as three bytes of compact Thrift. After them come
/// the footer's end, its length and the magic number.
pub(crate) fn relabel(file_end: &mut [u8], leaves: usize) {
    const TYPE_ORDER: [u8; 3] = [0x1c, 0, 0];
    const TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];
    let Some(start) = file_end.len().checked_sub(3 * leaves + 1 + 4 + 4) else { return };
    let orders = file_end[start..][..3 * leaves].as_chunks_mut().0;
    if orders.iter().all(|order| [TYPE_ORDER, TOTAL_ORDER].contains(order)) {
        orders.fill(TYPE_ORDER);
    }
}

pub(crate) fn adjust_statistics(chunk: &mut ColumnChunkMetaData) -> Result<()> {
    let builder = || chunk.clone().into_builder();
    let adjusted = match chunk.statistics() {
        Some(Statistics::Float(bounds)) => {
            builder().set_statistics(Statistics::Float(classic(bounds)))
        }
        Some(Statistics::Double(bounds)) => {
            builder().set_statistics(Statistics::Double(classic(bounds)))
        }
        // Half floats are rare, and statistics are optional.
        _ if chunk.column_descr().logical_type_ref() == Some(&LogicalType::Float16) => {
            builder().clear_statistics()
        }
        _ => return Ok(()),
    };
    *chunk = adjusted.build()?;
    Ok(())
}

/// Under `TYPE_ORDER` no bound is NaN, and a bound of zero includes both zeros.
fn classic<T: Copy + From<f32> + Into<f64>>(bounds: &ValueStatistics<T>) -> ValueStatistics<T> {
    let adjusted = |bound: Option<&T>, zero: f32| match bound.map(|&bound| bound.into()) {
        Some(value) if value.is_nan() => None,
        Some(0.0) => Some(zero.into()),
        _ => bound.copied(),
    };
    let (min, max) = (adjusted(bounds.min_opt(), -0.0), adjusted(bounds.max_opt(), 0.0));
    ValueStatistics::new(min, max, None, bounds.null_count_opt(), false)
        .with_nan_count(bounds.nan_count_opt())
        .with_backwards_compatible_min_max(bounds.is_min_max_backwards_compatible())
}
