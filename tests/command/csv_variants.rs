//! Any table, saved in any way, reads back as the `csv` crate reads it.

use flipgame::FormulaGuard;
use flipgame::jobs::{self, Analyze, Input, Output, Quote};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug)]
struct Variant {
    delimiter: char,
    /// Used in turn.
    line_ends: Vec<&'static str>,
    quotes_all: bool,
    has_last_line_end: bool,
    encoding: &'static str,
}

fn variants() -> impl Strategy<Value = Variant> {
    let line_ends = prop::collection::vec(prop::sample::select(&["\n", "\r\n", "\r"][..]), 1..3);
    let encodings = prop::sample::select(&["utf-8", "utf-8", "marked", "utf-16", "1252"][..]);
    (
        prop::sample::select(&[',', ';', '\t', '|'][..]),
        line_ends,
        any::<bool>(),
        any::<bool>(),
        encodings,
    )
        .prop_map(|(delimiter, line_ends, quotes_all, has_last_line_end, encoding)| Variant {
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

/// The text, and the line that its last row begins on.
fn save(table: &[Vec<String>], variant: &Variant) -> (String, usize) {
    let (mut text, mut last) = (String::new(), 0);
    for (index, row) in table.iter().enumerate() {
        last = text.len();
        // A quote in the middle of a cell stays bare, as people type it.
        let needs_quotes =
            |cell: &str| cell.starts_with('"') || cell.contains([variant.delimiter, '\n', '\r']);
        let write = |cell: &String| {
            if variant.quotes_all || needs_quotes(cell) {
                format!("\"{}\"", cell.replace('"', "\"\""))
            } else {
                cell.clone()
            }
        };
        text += &row.iter().map(write).collect::<Vec<_>>().join(&variant.delimiter.to_string());
        if variant.has_last_line_end || index + 1 < table.len() {
            text += variant.line_ends[index % variant.line_ends.len()];
        }
    }
    let line = 1 + text[..last].replace("\r\n", "\n").matches(['\n', '\r']).count();
    (text, line)
}

fn encode(text: &str, encoding: &str) -> Vec<u8> {
    match encoding {
        "marked" => format!("\u{feff}{text}").into(),
        "utf-16" => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "1252" => encoding_rs::WINDOWS_1252.encode(text).0.into(),
        _ => text.into(),
    }
}

fn read(bytes: &[u8], encoding: &str) -> Result<Vec<Vec<String>>, flipgame::Error> {
    let (mut options, mut out) = (Analyze::default(), Vec::new());
    options.columns = Some(vec!["length".into()]);
    options.input.encoding = (encoding == "1252").then(|| "windows-1252".into());
    options.input.quote = Some(Quote::Double);
    options.output.formula_guard = FormulaGuard::Off;
    jobs::analyze(vec![Input::Reader(Box::new(bytes))], Output::Writer(&mut out), &options)?;
    let mut rows = cells(&out, b',');
    rows.iter_mut().for_each(|row| _ = row.pop());
    Ok(rows)
}

fn cells(text: &[u8], delimiter: u8) -> Vec<Vec<String>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).from_reader(text);
    reader.deserialize().map(Result::unwrap).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_table_reads_back_and_a_bad_row_has_its_line(mut table in tables(), variant in variants(), copies in prop_oneof![9 => Just(0), 1 => Just(7)]) {
        // Some tables are long enough to be cut into blocks.
        (0..copies).for_each(|_| table.extend_from_within(1..));
        let (text, _) = save(&table, &variant);
        prop_assert_eq!(&cells(text.as_bytes(), variant.delimiter as u8), &table);
        prop_assert_eq!(&read(&encode(&text, variant.encoding), variant.encoding).unwrap(), &table);

        let board = table[0].iter().position(|name| name == "board").unwrap();
        if let [_, _, .., last] = &mut table[..] {
            last[board] = "+x".into();
            let (text, line) = save(&table, &variant);
            let message = read(&encode(&text, variant.encoding), variant.encoding).unwrap_err().to_string();
            prop_assert!(message.contains(&format!("line {line},")), "{}", message);
        }
    }
}
