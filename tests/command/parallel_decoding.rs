//! Parquet and Arrow files that threads decode in parallel give the rows of the same table in CSV.

use std::sync::Arc;

use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{ArrayRef, DictionaryArray, Int64Array, ListArray, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};

use crate::scratch::{Scratch, records};
use crate::threads::{board, on_any_threads, random};

const ROWS: usize = 30_000;
const JOB: &str = "--columns move_count --rejects bad.csv";

fn is_bad(row: usize) -> bool {
    row % 7001 == 7000
}

/// The first ids are printed in eight bytes each, and the later ones are too long for that.
fn id(row: usize) -> i64 {
    match row {
        ..20_000 => 4999 * row as i64,
        _ => (random(row) as i64 - (1 << 30)) << 20,
    }
}

fn note(row: usize) -> Option<String> {
    (!row.is_multiple_of(5)).then(|| format!("note {}", random(row) % 3000))
}

fn table() -> RecordBatch {
    let boards = (0..ROWS).map(|row| if is_bad(row) { "+x+".into() } else { board(row) });
    let lists = (0..ROWS).map(|row| Some((0..row as i64 % 4).map(Some)));
    let teams: DictionaryArray<Int32Type> = (0..ROWS).map(|row| ["a", "b", "c"][row % 3]).collect();
    let columns: [(&str, ArrayRef); 5] = [
        ("id", Arc::new(Int64Array::from_iter_values((0..ROWS).map(id)))),
        ("board", Arc::new(StringArray::from_iter_values(boards))),
        ("note", Arc::new((0..ROWS).map(note).collect::<StringArray>())),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))),
        ("team", Arc::new(teams)),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

#[track_caller]
fn check_rows(output: &str) {
    let (written, mut rows) = (records(output), (0..ROWS).filter(|&row| !is_bad(row)));
    for record in written {
        let row = rows.next().unwrap();
        let list = ["[]", "[0]", "[0,1]", "[0,1,2]"][row % 4];
        let (id, note) = (id(row).to_string(), note(row).unwrap_or_default());
        let expected = [&id, &board(row), &note, list, ["a", "b", "c"][row % 3]];
        assert_eq!(["id", "board", "note", "list", "team"].map(|name| &*record[name]), expected);
    }
    assert_eq!(rows.next(), None);
}

/// Each column's pages end at other rows, and its dictionary is given up after a few of them.
fn small_pages() -> WriterPropertiesBuilder {
    let properties = WriterProperties::builder().set_write_batch_size(100);
    properties.set_data_page_size_limit(9000).set_dictionary_page_size_limit(40_000)
}

fn parquet_file(table: &RecordBatch, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let mut writer =
        ArrowWriter::try_new(Vec::new(), table.schema(), Some(properties.build())).unwrap();
    writer.write(table).unwrap();
    writer.into_inner().unwrap()
}

fn arrow_file(table: &RecordBatch) -> Vec<u8> {
    let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &table.schema()).unwrap();
    for first in (0..ROWS).step_by(1500) {
        writer.write(&table.slice(first, 1500)).unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn every_layout_of_a_table_gives_its_rows() {
    let (scratch, table) = (Scratch::new(), table());
    let files = [
        parquet_file(&table, small_pages()),
        parquet_file(&table, small_pages().set_writer_version(WriterVersion::PARQUET_2_0)),
        parquet_file(&table, small_pages().set_max_row_group_row_count(Some(700))),
        arrow_file(&table),
    ];
    for file in files {
        scratch.write("in", file);
        check_rows(&on_any_threads(&scratch, &format!("analyze in {JOB}"), &["bad.csv"]).ok());
        let rejects = records(&scratch.read("bad.csv"));
        let lines: Vec<_> = rejects.iter().map(|reject| &reject["line"]).collect();
        assert_eq!(lines, ["7001", "14002", "21003", "28004"]);
    }
}

/// With so many entries in each page, every range of pages but the first has to find the
/// dictionary.
#[test]
fn a_dictionary_serves_all_pages_of_a_large_row_group() {
    let scratch = Scratch::new();
    let boards: Vec<_> = (0..150_000).map(|row| board(random(row) % 4000)).collect();
    let column: ArrayRef = Arc::new(StringArray::from_iter_values(&boards));
    let table = RecordBatch::try_from_iter([("board", column)]).unwrap();
    let properties = WriterProperties::builder().set_data_page_row_count_limit(10_000);
    scratch.write("in", parquet_file(&table, properties));
    assert!(on_any_threads(&scratch, "analyze in --columns length", &[]).column("board") == boards);
}

#[test]
fn typed_output_is_the_same_bytes_also_without_duplicates() {
    let scratch = Scratch::new();
    scratch.write("in", parquet_file(&table(), small_pages()));
    let job = format!("analyze in {JOB} --unique board");
    on_any_threads(&scratch, &format!("{job} -o out.parquet"), &["out.parquet"]).ok();
    let read_back =
        scratch.run("analyze out.parquet --keep id,board,note,list,team --columns move_count");
    assert!(read_back.ok() == scratch.run(&job).ok());
}

#[test]
fn the_columns_of_a_wide_table_stay_in_their_places() {
    let scratch = Scratch::new();
    let numbers = |column: i64| -> (String, ArrayRef) {
        let values = (0..300).map(|row| 1000 * column + row);
        (format!("c{column}"), Arc::new(Int64Array::from_iter_values(values)))
    };
    let boards: ArrayRef = Arc::new(StringArray::from_iter_values((0..300).map(board)));
    let table = RecordBatch::try_from_iter((0..150).map(numbers).chain([("board".into(), boards)]));
    let properties = small_pages().set_max_row_group_row_count(Some(70));
    scratch.write("in", parquet_file(&table.unwrap(), properties));
    let written = on_any_threads(&scratch, "analyze in", &[]).records();
    assert_eq!(written.len(), 300);
    for (row, record) in written.iter().enumerate() {
        assert!(
            (0..150)
                .all(|column| record[&format!("c{column}")] == (1000 * column + row).to_string())
        );
    }
}

#[test]
fn a_damaged_table_stops_at_the_same_row() {
    let (scratch, table) = (Scratch::new(), table().project(&[0, 1]).unwrap());
    let snappy = || small_pages().set_compression(Compression::SNAPPY);
    let files = [
        parquet_file(&table, snappy()),
        parquet_file(&table, snappy().set_max_row_group_row_count(Some(4000))),
        arrow_file(&table),
    ];
    for file in files {
        let whole = scratch.write("in", &file).run(&format!("analyze in {JOB}")).ok();
        let mut rows_before_damage = 0;
        for place in [file.len() / 3, file.len() * 4 / 5] {
            // This is more than a page, so it takes in a header too.
            let mut damaged = file.clone();
            damaged[place..place + 20_000].fill(0xff);
            let ran =
                on_any_threads(scratch.write("in", damaged), &format!("analyze in {JOB}"), &[]);
            let written = ran.fails(1, "damaged").out;
            assert!(whole.starts_with(&written));
            rows_before_damage += written.lines().count();
        }
        assert!(rows_before_damage > 1000);
    }
}
