//! Any table, in any dialect and cut into blocks of any size, reads back the same.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::survey::{Way, check_ways_agree, read};

#[derive(Clone, Debug)]
struct Saving {
    delimiter: char,
    /// Used in turn.
    line_ends: Vec<&'static str>,
    quotes_all: bool,
    has_last_line_end: bool,
    encoding: &'static str,
}

fn savings() -> impl Strategy<Value = Saving> {
    let line_ends = prop::collection::vec(prop::sample::select(&["\n", "\r\n", "\r"][..]), 1..3);
    let encodings = prop::sample::select(&["utf-8", "utf-8", "marked", "utf-16", "1252"][..]);
    (
        prop::sample::select(&[',', ';', '\t', '|'][..]),
        line_ends,
        any::<bool>(),
        any::<bool>(),
        encodings,
    )
        .prop_map(|(delimiter, line_ends, quotes_all, has_last_line_end, encoding)| Saving {
            delimiter,
            line_ends,
            quotes_all,
            has_last_line_end,
            encoding,
        })
}

/// A header and rows, with the board in any column.
fn tables() -> impl Strategy<Value = Vec<Vec<String>>> {
    let cell =
        || prop_oneof![6 => "[a-z0-9]{0,8}", 1 => "[a ,;|\t\"\n\ré+-]{0,8}", 1 => "[a-z]{0,300}"];
    let board = prop_oneof![9 => "[+-]{1,66}", 1 => "[+-]{120,130}"];
    let row = (prop::collection::vec(cell(), 3), board);
    (0..4usize, 0..4usize, prop::collection::vec(row, 0..40)).prop_map(|(others, place, rows)| {
        let header = (vec!["id".into(), "note".into(), "x".into()], "board".to_string());
        let join = |(mut cells, board): (Vec<String>, String)| {
            cells.truncate(others);
            cells.insert(place.min(others), board);
            cells
        };
        [header].into_iter().chain(rows).map(join).collect()
    })
}

/// The text, and the line that each row begins on.
fn save(table: &[Vec<String>], saving: &Saving) -> (String, Vec<u64>) {
    let (mut text, mut lines) = (String::new(), Vec::new());
    for (index, row) in table.iter().enumerate() {
        lines.push(1 + text.replace("\r\n", "\n").matches(['\n', '\r']).count() as u64);
        // A quote in the middle of a cell stays bare, as people type it.
        let needs_quotes =
            |cell: &str| cell.starts_with('"') || cell.contains([saving.delimiter, '\n', '\r']);
        let write = |cell: &String| {
            if saving.quotes_all || needs_quotes(cell) {
                format!("\"{}\"", cell.replace('"', "\"\""))
            } else {
                cell.clone()
            }
        };
        text += &row.iter().map(write).collect::<Vec<_>>().join(&saving.delimiter.to_string());
        if saving.has_last_line_end || index + 1 < table.len() {
            text += saving.line_ends[index % saving.line_ends.len()];
        }
    }
    (text, lines)
}

fn encode(text: &str, encoding: &str) -> Vec<u8> {
    match encoding {
        "marked" => format!("\u{feff}{text}").into(),
        "utf-16" => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "1252" => encoding_rs::WINDOWS_1252.encode(text).0.into(),
        _ => text.into(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_table_reads_back_as_the_csv_crate_reads_it(table in tables(), saving in savings(), block_bytes in 1..2000usize) {
        let (text, lines) = save(&table, &saving);
        let mut twin = csv::ReaderBuilder::new().delimiter(saving.delimiter as u8).has_headers(false).from_reader(text.as_bytes());
        prop_assert_eq!(&twin.deserialize().collect::<Result<Vec<Vec<String>>, _>>().unwrap(), &table);

        let rows = lines.into_iter().zip(table.iter().cloned().map(Ok)).skip(1).collect();
        let expected = Ok((table[0].clone(), rows));
        for way in [Way::Batches, Way::PlainRows, Way::Records] {
            prop_assert_eq!(&read(&encode(&text, saving.encoding), block_bytes, way), &expected, "{:?}", way);
        }
    }

    #[test]
    fn broken_text_reads_alike_in_every_way(
        header in prop::sample::select(&["id,board\n", "id, board, note\r\n", "board\n", ""][..]),
        body in "(1,[+-]{1,9}\n|\"2\",\"\\+-\"\r\n|[\",+ \n\ra\\\\]){0,120}",
        block_bytes in 1..40usize,
    ) {
        check_ways_agree(format!("{header}{body}").as_bytes(), block_bytes);
    }
}
