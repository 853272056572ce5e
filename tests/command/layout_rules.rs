//! The rules in `docs/input.md` by which a text file is read.

use flipgame::jobs::{self, Analyze, Input, Output};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::scratch::{Scratch, pipe};

const WORDS: &str = "analyze --columns length";

#[test]
fn text_is_utf_8_unless_a_mark_or_the_user_says_otherwise() {
    for (encoding, word) in
        [("windows-1252", "café"), ("shift_jis", "山田"), ("windows-1251", "Иван")]
    {
        let text = format!("name,board\n{word},++\nplain,+\n");
        let bytes = encoding_rs::Encoding::for_label(encoding.as_bytes()).unwrap().encode(&text).0;
        pipe(WORDS, &bytes).fails(1, "line 2").says("--encoding").says("windows-1252");
        assert_eq!(pipe(&format!("{WORDS} --rejects bad.csv"), &bytes).column("name"), ["plain"]);
        assert_eq!(
            pipe(&format!("{WORDS} --encoding {encoding}"), &bytes).column("name"),
            [word, "plain"]
        );
        let marked = pipe(&format!("{WORDS} --encoding {encoding}"), format!("\u{feff}{text}"));
        assert_eq!(marked.column("name"), [word, "plain"]);
    }
    pipe(&format!("{WORDS} --encoding shift_jis"), b"n,board\n\x82,++\n").fails(1, "line 2");
    pipe(WORDS, b"caf\xe9,board\n1,++\n").fails(1, "line 1").says("--encoding");
    pipe(WORDS, b"+\0+\0\n\0").fails(1, "--encoding");
}

#[test]
fn decoded_text_is_checked_like_other_text() {
    let cut_off: [(&str, &[u8]); 3] = [
        ("shift_jis", b"board,name\n++,a\n++,\x82"),
        ("windows-1252", b"\xef\xbb\xbfboard,name\n++,a\n++,\xc3"),
        ("utf-16le", b"b\0o\0a\0r\0d\0,\0n\0\n\0+\0,\0a\0\n\0+\0,\0\x3d\xd8"),
    ];
    for (encoding, bytes) in cut_off {
        pipe(&format!("{WORDS} --encoding {encoding}"), bytes).fails(1, "line 3").says("not valid");
    }
}

#[test]
fn output_for_excel_begins_with_one_mark() {
    assert_eq!(
        pipe(&format!("{WORDS} --bom"), "\u{feff}board\n++\n").ok(),
        "\u{feff}board,length\n++,2\n"
    );
    pipe("analyze --bom --format jsonl", "++\n").fails(2, "--bom");
}

#[test]
fn a_row_never_sets_the_width() {
    for (input, line) in [
        ("n,cells\n1,++,x\n2,++\n", 2),
        ("n,who,cells\n1,a,b,++\n2,c,d,++\n", 2),
        ("n,board\nx,1,++\nx,2,++\n", 2),
        ("board,who,note\n++,a,\n++,b,c,\n", 3),
        ("n,board\n1,++,\n2,++,\n3,++,,\n", 4),
        ("n,board\n1,++,\n2,++,\n3,++\n", 4),
        ("1,++,x\n2,++\n3,++\n", 1),
    ] {
        pipe(WORDS, input).fails(1, &format!("line {line}:"));
    }
    assert_eq!(pipe(WORDS, "n,board\n1,++,\n2,+,\n").ok(), "n,board,length\n1,++,2\n2,+,1\n");
}

#[test]
fn a_short_last_row_without_a_line_end_was_cut_off() {
    for input in
        ["n,board,x\n1,++++,a\n2,++", "1,++++,a\n2,++++,b\n3,++", "n,board,\n1,++++,\n2,++"]
    {
        pipe(WORDS, input).fails(1, "line 3").says("cut off");
        pipe(WORDS, format!("{input}\n")).ok();
    }
}

#[test]
fn a_line_of_dashes_that_cannot_be_a_row_is_skipped() {
    for input in [
        " board | n \n-------+---\n ++    | 1\n",
        " who | board\n-----+------\n ann | ++\n",
        "id,board\n--,-----\n1,++\n",
        "board   \tn   \n--------\t----\n++      \t1\n",
        "| board | n |\n|---|---|\n| ++ | 1 |\n",
        "| board |\n|:--|\n| ++ |\n",
    ] {
        assert_eq!(pipe(WORDS, input).says("line of dashes").column("length"), ["2"], "{input}");
    }
    for input in ["Flip Game\n---------\n1,++\n2,+\n", "Flip Game\n---------\nboard,n\n++,1\n+,2\n"]
    {
        assert_eq!(pipe(WORDS, input).says("title").column("length"), ["2", "1"], "{input}");
    }
}

#[test]
fn the_borders_of_a_printed_table_are_never_boards() {
    for input in [
        "+-------+----+\n| board | id |\n+-------+----+\n| ++    |  1 |\n+-------+----+\n",
        "+-----+\n|board|\n+-----+\n|   ++|\n+-----+\n",
    ] {
        pipe(WORDS, input).fails(1, "line 5");
        assert_eq!(pipe(&format!("{WORDS} --rejects bad.csv"), input).column("length"), ["2"]);
    }
}

#[test]
fn a_line_of_dashes_that_could_be_a_row_stops_the_job() {
    let words = format!("{WORDS} --rejects bad.csv");
    for (top, dashes, rest) in [
        ("board\n", "-----", "\n++\n"),
        ("board,n\n", "-----", ",-\n++,1\n"),
        ("board,note\n", "-----", ",---\n++,new\n"),
        ("board,next\n", "-----", ",----\n++,--\n"),
        ("|board|\n|", "-----", "|\n|++|\n"),
    ] {
        pipe(&words, format!("{top}{dashes}{rest}")).fails(1, "line 2").says("--skip-rows 2");
        let quoted = pipe(&words, format!("{top}\"{dashes}\"{rest}"));
        assert_eq!(quoted.column("length"), ["5", "2"]);
    }
    let titled = "Flip Game\n---------\n++,1\n+++,2\n";
    pipe(&words, titled).fails(1, "line 2").says("--skip-rows 2");
    assert_eq!(pipe(&format!("{words} --skip-rows 2"), titled).column("length"), ["2", "3"]);
}

#[test]
fn a_line_of_dashes_that_is_no_ruler_is_a_row() {
    for input in ["board\n----\n++\n", "board,best\n----,-\n++,0\n", "----\n++\n"] {
        assert_eq!(pipe(WORDS, input).column("length"), ["4", "2"], "{input}");
    }
}

#[test]
fn a_board_name_above_boards_is_the_header_whatever_its_other_names() {
    for name in ["+/-", "C++", "+", "-", "--", "#NAME?"] {
        for separator in [",", ";", "\t"] {
            let input = format!("id,board,{name}\n1,++++,3\n2,++,1\n").replace(',', separator);
            assert_eq!(pipe(WORDS, input).column(name), ["3", "1"]);
        }
    }
    assert_eq!(pipe(WORDS, "board,+/-,+\n").ok(), "board,+/-,+,length\n");
    assert_eq!(pipe(WORDS, "++++,state\n++,position\n").column("length"), ["4", "2"]);
}

#[test]
fn a_different_header_further_down_ends_the_file() {
    let words = format!("{WORDS} --rejects bad.csv");
    let joined = |header: &str| format!("id,team,board\n1,red,++\n{header}\n2,blue,+++\n");
    for header in ["team,id,board", "board,id,team", "id,team,level,board", "id,state", "a,b,State"]
    {
        pipe(&words, joined(header)).fails(1, "line 3: a different header");
        assert_eq!(pipe(&format!("{words} --bad-files skip"), joined(header)).column("id"), ["1"]);
    }
    for bad_row in ["id,team,board", "\u{feff}\"id\",team,board", "7,board,", "x,position,n/a"] {
        assert_eq!(pipe(&words, joined(bad_row)).column("id"), ["1", "2"], "{bad_row}");
    }
}

#[test]
fn a_column_of_lone_dashes_gives_way() {
    assert_eq!(pipe(WORDS, "note,cells\n-,+++\n-,++\n").column("length"), ["3", "2"]);
    assert_eq!(pipe(WORDS, "board,state\n+++,-\n").column("length"), ["3"]);
    assert_eq!(pipe(WORDS, "n,cells\n1,-\n").column("length"), ["1"]);
    pipe(WORDS, "state,cells\n-,+++\n").fails(1, "--board-column");
}

#[test]
fn two_readings_stop_the_job_and_the_named_flag_chooses() {
    for (input, flag, value) in [
        ("who,cells\nann,oops\nbo,++\n", "--board-column", "cells"),
        ("first,second\nwho,cells\nbo,++\n", "--skip-rows", "1"),
        ("title\nbo,++\n", "--skip-rows", "1"),
        ("a;++;b,-,c\n", "--delimiter", ";"),
        ("board,cells\noops,++\n", "--board-column", "cells"),
    ] {
        let words = format!("{WORDS} --rejects bad.csv");
        pipe(&words, input).fails(1, flag);
        assert_eq!(pipe(&format!("{words} {flag} {value}"), input).column("length"), ["2"]);
    }
}

#[test]
fn a_single_line_is_a_header_only_by_its_name_or_by_the_other_shards() {
    for input in ["runs:5:4\n", "n,cells\n"] {
        pipe(WORDS, input).fails(1, "board");
    }
    let scratch = Scratch::new();
    for name in ["a", "c"] {
        scratch.write(&format!("in/{name}.csv"), "n,cells");
    }
    assert_eq!(scratch.write("in/b.csv", "n,cells\n1,++\n").run("analyze in").column("n"), ["1"]);
}

#[test]
fn a_shard_without_the_header_stops_the_job() {
    let scratch = Scratch::new();
    scratch.write("in/a", "n,board\n1,++\n").write("in/b", "2,+++\n");
    for flags in ["", "--union", "--keep board", "--bad-files skip", "--dry-run"] {
        scratch.run(&format!("analyze in {flags}")).fails(1, "in/b: it has no header");
    }
}

#[test]
fn backups_and_files_of_the_system_are_skipped_with_a_notice() {
    for name in ["a.csv~", "a.csv.BAK", "Thumbs.db", "desktop.ini"] {
        let scratch = Scratch::new();
        scratch.write("in/a.csv", "board\n++\n").write(&format!("in/{name}"), "board\n+\n");
        assert_eq!(scratch.run("analyze in").says(name).column("board"), ["++"]);
    }
}

#[derive(Clone, Debug)]
struct Table {
    header: Option<Vec<String>>,
    rows: Vec<Vec<String>>,
    board_column: usize,
}

/// Without a header there is a column of numbers, since `ann,oops` above `bo,++` is a header to
/// anyone.
fn tables() -> impl Strategy<Value = Table> {
    let row = ("[+-]{2,12}", "[a-z]{0,6}", "[A-Z][a-z]{1,5}( [a-z]{3})?");
    let board_name = select(&[Some("board"), Some("Position"), Some("cells"), None][..]);
    (prop::collection::vec(row, 1..7), board_name, 0..4usize, any::<Index>()).prop_map(
        |(rows, board_name, others, place)| {
            let others = others.max(usize::from(board_name.is_none()));
            let board_column = place.index(others + 1);
            let line = |fields: [String; 3], board: String| {
                let mut line = fields[..others].to_vec();
                line.insert(board_column, board);
                line
            };
            let header =
                board_name.map(|name| line(["id", "team", "note"].map(String::from), name.into()));
            let row =
                |(id, (board, note, team)): (u32, _)| line([id.to_string(), team, note], board);
            // A first board of dashes could be a ruler, and a column needs some field to exist.
            let mut rows: Vec<_> = (1..).zip(rows).map(row).collect();
            rows[0][board_column].push('+');
            rows.iter_mut()
                .take(2)
                .flatten()
                .filter(|field| field.is_empty())
                .for_each(|field| field.push('x'));
            Table { header, rows, board_column }
        },
    )
}

impl Table {
    fn lines(&self, separator: &str) -> Vec<String> {
        self.header.iter().chain(&self.rows).map(|fields| fields.join(separator)).collect()
    }
}

/// The lines of the output, with bad rows set aside.
fn analysed(lines: &[String]) -> Result<Vec<String>, flipgame::Error> {
    let (scratch, mut options, mut output) = (Scratch::new(), Analyze::default(), Vec::new());
    options.rows.rejects = Some(scratch.path("bad.csv"));
    let text = lines.join("\n") + "\n";
    jobs::analyze(
        vec![Input::Reader(Box::new(text.as_bytes()))],
        Output::Writer(&mut output),
        &options,
    )?;
    Ok(String::from_utf8(output).unwrap().lines().map(String::from).collect())
}

fn damaged(fields: &[String], board_column: usize, damage: usize, place: Index) -> Vec<String> {
    let mut fields = fields.to_vec();
    let place = place.index(fields.len());
    match damage {
        0 => fields.push("extra".into()),
        1 => fields.push(String::new()),
        2 => fields.insert(place, "Doe".into()),
        3 => fields.insert(place, "--".into()),
        4 => _ = fields.remove(place),
        5 => fields[board_column].clear(),
        6 => fields[board_column] = "n/a".into(),
        7 => fields[board_column].push('x'),
        8 => fields[place].insert(0, '"'),
        _ => fields[place].push_str(";a|b\tc"),
    }
    fields
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2500,
        rng_seed: proptest::test_runner::RngSeed::Fixed(24),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn titles_comments_empty_rows_and_separators_change_nothing(
        table in tables(),
        separator in select(&[",", ";", "\t", "|", ", "][..]),
        title in select(&["", "Results of week 3", "Boards, as played on Monday", "Board"][..]),
        comment in select(&["", "# board, state; \"++", "#TYPE Object"][..]),
        empty_rows in prop::collection::vec((any::<Index>(), any::<bool>()), 0..3),
    ) {
        let mut lines = table.lines(separator);
        let width = table.rows[0].len();
        for (place, has_separators) in empty_rows {
            let empty = separator.repeat(if has_separators { width - 1 } else { 0 });
            lines.insert(place.index(lines.len() + 1), empty);
        }
        // Above a table without a header or of one column, these could be the header.
        let could_be_header = (table.header.is_none() || width == 1) && (title.contains(',') || title == "Board");
        if !title.is_empty() && !could_be_header {
            lines.splice(0..0, [title.to_string(), String::new()]);
        }
        lines.insert(0, comment.into());
        let found = analysed(&lines).map_err(|error| error.to_string());
        prop_assert_eq!(found, Ok(analysed(&table.lines(",")).unwrap()), "{:?}", lines);
    }

    #[test]
    fn a_damaged_row_leaves_the_others_as_they_were_or_stops_the_job(
        table in tables(),
        separator in select(&[",", ";", "\t", "|"][..]),
        row in any::<Index>(),
        damage in 0..10usize,
        place in any::<Index>(),
    ) {
        // If the only row is damaged, nothing but a board name shows what the lines are.
        // With tabs, even then it may be just what R writes.
        let is_named = table.header.as_ref().is_some_and(|names| names[table.board_column] != "cells");
        prop_assume!((is_named && separator != "\t") || table.rows.len() > 1);
        let row = row.index(table.rows.len());
        let mut expected = analysed(&table.lines(separator)).unwrap();
        expected.remove(1 + row);
        let mut broken = table.clone();
        broken.rows[row] = damaged(&table.rows[row], table.board_column, damage, place);
        let lines = broken.lines(separator);
        if let Ok(mut found) = analysed(&lines) {
            if found.len() > expected.len() {
                found.remove(1 + row);
            }
            prop_assert_eq!(found, expected, "{:?}", lines);
        }
    }
}
