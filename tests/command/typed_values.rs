//! A typed column is compared by its type, and shards by their common type.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, Date32Array, Float32Array, Float64Array, Int64Array, RecordBatch, StringArray,
    Time32MillisecondArray, TimestampMicrosecondArray, TimestampMillisecondArray,
};
use parquet::arrow::ArrowWriter;

use crate::scratch::Scratch;

/// A folder `in` with one Parquet file for each array. The rows are numbered in `id`.
fn shards(columns: Vec<ArrayRef>) -> Scratch {
    let (scratch, mut rows) = (Scratch::new(), 0);
    for (shard, x) in columns.into_iter().enumerate() {
        let ids: ArrayRef = Arc::new(Int64Array::from_iter_values((rows..).take(x.len())));
        let boards: ArrayRef = Arc::new(StringArray::from(vec!["++"; x.len()]));
        rows += x.len() as i64;
        let batch = RecordBatch::try_from_iter([("id", ids), ("board", boards), ("x", x)]).unwrap();
        let mut file = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
        file.write(&batch).unwrap();
        scratch.write(&format!("in/{shard}.parquet"), file.into_inner().unwrap());
    }
    scratch
}

#[track_caller]
fn kept(scratch: &Scratch, condition: &str) -> Vec<String> {
    scratch.run(&format!("analyze in --keep id --where {condition}")).column("id")
}

#[test]
fn times_of_any_year_are_compared() {
    let year_10000 = 253_402_300_800_000_000;
    let times = vec![Some(0), Some(year_10000), Some(i64::MAX), Some(-i64::MAX), None];
    let scratch = shards(vec![Arc::new(TimestampMicrosecondArray::from(times))]);
    assert_eq!(kept(&scratch, "x>2024-06-01"), ["1", "2"]);
    assert_eq!(kept(&scratch, "x<=1970-01-01"), ["0", "3"]);
    assert_eq!(kept(&scratch, "x=+10000-01-01T00:00:00"), ["1"]);
    assert_eq!(kept(&scratch, "x="), ["4"]);

    let days = shards(vec![Arc::new(Date32Array::from(vec![1, i32::MAX]))]);
    assert_eq!(kept(&days, "x>1970-01-02"), ["1"]);
    let clock = shards(vec![Arc::new(Time32MillisecondArray::from(vec![60_000, 60_001]))]);
    assert_eq!(kept(&clock, "x=00:01"), ["0"]);
}

#[test]
fn beside_a_zone_other_than_utc_a_time_needs_an_offset() {
    let in_zone = |zone: &str| {
        shards(vec![Arc::new(TimestampMillisecondArray::from(vec![0]).with_timezone(zone))])
    };
    let berlin = in_zone("Europe/Berlin");
    for value in ["1970-01-01", "1970-01-01T01:00"] {
        berlin.run(&format!("analyze in --where x>={value}")).fails(2, "offset");
    }
    assert_eq!(kept(&berlin, "x=1970-01-01T01:00+01:00"), ["0"]);
    assert_eq!(kept(&in_zone("UTC"), "x=1970-01-01"), ["0"]);
}

#[test]
fn shards_are_cast_to_their_common_type_before_they_are_grouped_or_partitioned() {
    let scratch = shards(vec![
        Arc::new(Int64Array::from(vec![1, 10_000_000_000_000_000])),
        Arc::new(Float64Array::from(vec![1.0, 1e16])),
        Arc::new(Float32Array::from(vec![1.0])),
    ]);
    let groups = scratch.run("summarize in --by x").records();
    assert_eq!(groups.iter().map(|group| &group["boards"]).collect::<Vec<_>>(), ["3", "2"]);
    assert_eq!(kept(&scratch, &format!("x={}", groups[1]["x"])), ["1", "3"]);
    assert_eq!(scratch.run("analyze in --unique x").column("id"), ["0", "1"]);

    scratch.run("analyze in -o out/ --partition-by x").ok();
    let folders = std::fs::read_dir(scratch.path("out")).unwrap();
    let names = folders.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(names.filter(|name| name.starts_with("x=")).count(), 2);
}
