//! Parquet through the program alone. `python/tests` has the other engines read and write it.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray, TimestampSecondArray};
use parquet::data_type::{ByteArrayType, DataType, Int96, Int96Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::scratch::{Scratch, finish, pipe};

/// A file with one row for each value of the column `x`, for types that no Python library writes.
fn file_with<T: DataType>(declaration: &str, values: &[T::T]) -> Vec<u8> {
    let schema = format!("message m {{ required binary board (STRING); required {declaration}; }}");
    let schema = parse_message_type(&schema).unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let boards = vec!["++".into(); values.len()];
    column.typed::<ByteArrayType>().write_batch(&boards, None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn an_enum_is_text() {
    let file = file_with::<ByteArrayType>("binary x (ENUM)", &["EASY".into(), "HÄRD".into()]);
    assert_eq!(pipe("analyze", &file).column("x"), ["EASY", "HÄRD"]);
    assert_eq!(pipe("analyze --where x=EASY", &file).column("x"), ["EASY"]);
    let scratch = Scratch::new();
    scratch.write("in.parquet", file).run("analyze in.parquet -o out.parquet").ok();
    assert_eq!(scratch.run("analyze out.parquet").column("x"), ["EASY", "HÄRD"]);
}

#[test]
fn int96_loses_neither_nanoseconds_nor_years() {
    // The nanoseconds of the day in two words, and then the Julian day.
    let fine = Int96::from(vec![1001, 0, 2_440_588]);
    let far = Int96::from(vec![1000, 0, 5_373_484]);
    let analyze = |times: &[Int96]| pipe("analyze", file_with::<Int96Type>("int96 x", times));
    assert_eq!(analyze(&[fine]).column("x"), ["1970-01-01T00:00:00.000001001Z"]);
    assert_eq!(analyze(&[far]).column("x"), ["9999-12-31T00:00:00.000001Z"]);
    let mut both = vec![far; 5000];
    both.push(fine);
    analyze(&both).fails(1, "INT96");
}

#[test]
fn an_empty_time_zone_is_no_zone() {
    let boards: ArrayRef = Arc::new(StringArray::from(vec!["++"]));
    let times: ArrayRef = Arc::new(TimestampSecondArray::from(vec![1]).with_timezone(""));
    let batch = RecordBatch::try_from_iter([("board", boards), ("x", times)]).unwrap();
    let mut stream = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    stream.write(&batch).unwrap();
    assert_eq!(pipe("analyze", stream.into_inner().unwrap()).column("x"), ["1970-01-01T00:00:01"]);
}

#[test]
fn every_command_writes_and_reads_parquet() {
    let scratch = Scratch::new();
    for format in ["csv", "parquet"] {
        scratch
            .run(&format!("generate --length 1..80 --count 3000 --seed 1 -o boards.{format}"))
            .ok();
        scratch
            .run(&format!(
                "analyze boards.{format} --columns best_move,moves,game_count -o played.{format}"
            ))
            .ok();
        scratch
            .run(&format!(
                "grade played.{format} --task moves --answer-column moves -o graded.{format}"
            ))
            .says("3,000 correct")
            .ok();
        scratch
            .run(&format!("summarize graded.{format} --by correct -o groups.{format}"))
            .says("1 group")
            .ok();
        scratch.run(&format!("values --up-to 9 -o values.{format}")).ok();
    }
    let back = |format| {
        scratch
            .run(&format!(
                "analyze graded.{format} --solve --keep id,board,best_move,game_count,correct"
            ))
            .ok()
    };
    assert!(back("parquet") == back("csv"));
    let typed = finish(
        scratch.command("analyze --format jsonl --columns length"),
        &scratch.bytes("played.parquet"),
    )
    .ok();
    assert!(
        typed.starts_with("{\"id\":1,\"board\":\"")
            && typed.contains("\"best_move\":null,\"moves\":[],\"game_count\":\"1\"")
    );
}

#[test]
fn a_damaged_file_is_an_error_and_never_a_panic() {
    let scratch = Scratch::new();
    scratch.run("generate --length 5..9 --count 40 --seed 1 -o whole.parquet").ok();
    let whole = scratch.bytes("whole.parquet");
    scratch
        .write("cut.parquet", &whole[..whole.len() / 2])
        .run("analyze cut.parquet")
        .fails(1, "cut off or damaged");
    let words = "analyze --columns grundy";
    for place in (0..whole.len()).step_by(7) {
        let mut damaged = whole.clone();
        damaged[place] ^= 0x55;
        let ran =
            scratch.write("damaged.parquet", damaged).run(&format!("{words} damaged.parquet"));
        assert!(
            matches!(ran.status, Some(0 | 1)) && !ran.err.contains("panicked"),
            "byte {place}: {}",
            ran.err
        );
        if ran.status == Some(0) {
            // Without checksums a changed cell cannot show, but no row may be lost or misjudged.
            assert_eq!(ran.out.lines().count(), 41, "byte {place}");
            assert_eq!(
                pipe(&format!("{words} --keep 1,2"), &ran.out).ok(),
                ran.out,
                "byte {place}"
            );
        }
    }
}
