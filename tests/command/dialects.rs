//! Files as people save them: each gives the clean result, or a message that names the cause.

use std::io::Write;

use crate::scratch::{Scratch, finish, pipe, records};

const WORDS: &str = "analyze --columns grundy";

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

fn zstd_with_a_long_window(text: &str) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(30).unwrap();
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    let (top, bottom) = ("n,board,who\n7,++++,Zoë\n", "8,-+,\n");
    let cases: [(Vec<u8>, &str); 23] = [
        ("n;board;who\r\n7;++++;Zoë\r\n8;-+;".into(), "semicolons"),
        ("n\tboard\twho\r7\t++++\tZoë\n8\t-+\t\r\n".into(), "tabs"),
        ("n | board |who\n---|------|---\n7| ++++ |Zoë\n8| -+ |\n".into(), "line of dashes"),
        ("sep=:\nn:board:who\n7:++++:Zoë\n8:-+:\n".into(), "separated by ':'"),
        (
            "\u{feff}\"n\",\"board\",\"who\"\r\n\"7\",\"++++\",\"Zoë\"\r\n\"8\",\"-+\",\"\"\r\n"
                .into(),
            "",
        ),
        (utf16(&format!("\u{feff}{top}{bottom}")), ""),
        (format!("Board,,\n,,\n{top}{bottom}").into(), "skipped 2 lines"),
        (format!("C++ games\n---------\n{top}{bottom}").into(), "skipped 2 lines"),
        (
            format!("# such as, ++, or \"--\n# state, board, position, more\n{top}{bottom}").into(),
            "skipped 2 lines",
        ),
        (format!("{}{top}{bottom}", "# a long licence text\n".repeat(9000)).into(), "9,000 lines"),
        (format!("\n\n{top},,\n \n{bottom}\u{1a}").into(), "3 empty rows skipped"),
        ("n,board,who,,\n7,++++,Zoë,,\n8,-+,,,\n".into(), ""),
        (format!("{top}8,-+\n").into(), "1 short row padded"),
        ("n,board,who\n7,'++++,Zoë\n8,\"=\"\"-+\"\"\",\n".into(), ""),
        ("n,board,who\n7,＋＋＋＋,Zoë\n8,\u{a0}−+ ,\n".into(), ""),
        ("n, board, who\n7, \"++++\", \"Zoë\"\n8, -+,\n".into(), "a space after each"),
        ("n, board, who\n7,++++, Zoë\n8, -+, \n".into(), "a space after each"),
        ([gzip(top), gzip(bottom)].concat(), ""),
        ([zstd(top), zstd(bottom)].concat(), ""),
        ([gzip(top), gzip(bottom), vec![0; 512]].concat(), ""),
        (zstd_with_a_long_window(&format!("{top}{bottom}")), ""),
        (
            "{\"n\":7,\"board\":\"++++\",\"who\":\"Zo\\u00eb\"}\r\n\r\n{\"board\":\"-+\",\"n\":8}"
                .into(),
            "",
        ),
        (
            gzip(
                "{\"n\":7,\"board\":\"++++\",\"who\":\"Zoë\"}\n{\"n\":8,\"board\":\"-+\",\"who\":null}\n",
            ),
            "",
        ),
    ];
    for (input, notice) in cases {
        let ran = pipe(WORDS, &input).says(notice);
        assert!(!notice.is_empty() || !ran.err.contains("note: "), "{}", ran.err);
        let expected = "n,board,who,grundy\n7,++++,Zoë,2\n8,-+,,0\n";
        assert_eq!(ran.ok(), expected, "{}", String::from_utf8_lossy(&input));
    }
}

#[test]
fn the_header_and_the_board_column_are_found() {
    for (flags, input, expected) in [
        ("", "++\n-", "board,grundy\n++,1\n-,0\n"),
        ("", "# my boards\n++\n", "board,grundy\n++,1\n"),
        ("", "a,++,x,\n", "column_1,board,column_3,grundy\na,++,x,1\n"),
        ("", "Week 3\n\n1;++\n", "column_1,board,grundy\n1,++,1\n"),
        ("", "Games, week 3\n\nid,cells\n1,++\n", "id,cells,grundy\n1,++,1\n"),
        ("", ",0\n0,++\n", ",0,grundy\n0,++,1\n"),
        ("", "#,cells\n#1,++\n", "#,cells,grundy\n#1,++,1\n"),
        ("", "state,cells\nOhio,++\n", "state,cells,grundy\nOhio,++,1\n"),
        ("", "sign,POSITION\n+,++\n", "sign,POSITION,grundy\n+,++,1\n"),
        ("", "a,board,a,,b\n1,++,2,3,4\n", "a,board,a_2,column_4,b,grundy\n1,++,2,3,4,1\n"),
        ("", "id;board\n", "id,board,grundy\n"),
        ("--board-column cells", "id,cells", "id,cells,grundy\n"),
        ("", "", "board,grundy\n"),
        ("--board-column b", "a,b\n-,++\n", "a,b,grundy\n-,++,1\n"),
        ("--board-column 1", "--,++\n", "board,column_2,grundy\n--,++,0\n"),
        ("--no-header", "board,++\n", "column_1,board,grundy\nboard,++,1\n"),
        ("--skip-rows 2", "++\r\n\"open\rboard\n--\n", "board,grundy\n--,0\n"),
        ("--delimiter space", "id board\n1 ++\n", "id,board,grundy\n1,++,1\n"),
    ] {
        assert_eq!(pipe(&format!("{WORDS} {flags}"), input).ok(), expected, "{input}");
    }
    assert_eq!(
        pipe(&format!("{WORDS} --encoding cp1251"), b"board,\xff\n++,\xe4\xe0\n").ok(),
        "board,я,grundy\n++,да,1\n"
    );
}

#[test]
fn carried_cells_keep_their_text() {
    let cells =
        ["007", "1e5", "NA", " a ", "5\" wide", "a,b;c", "two\r\nlines", "\"", "C:\\", "-5.00"];
    let rows: String =
        cells.iter().map(|cell| format!("\"{}\",++\n", cell.replace('"', "\"\""))).collect();
    let input = format!("note,board\n{rows}");
    assert_eq!(pipe(WORDS, &input).column("note"), cells);
    for format in ["tsv", "jsonl"] {
        assert_eq!(
            pipe(WORDS, pipe(&format!("{WORDS} --format {format}"), &input).ok()).column("note"),
            cells
        );
    }
}

/// A row is copied with its quotes only if they are just those that the `csv` crate would write.
#[test]
fn fields_get_the_same_quotes_however_the_input_has_quoted_them() {
    let fields = [
        "",
        "a",
        "a\\",
        "5\" disk",
        "\"\"",
        "\"a\"",
        "\"a,b\"",
        "\",\"",
        "\"a;b\"",
        "\"a\tb\"",
        "\"a\"\",b\"",
    ];
    for (delimiter, format, separator) in
        [(',', "csv", b','), (';', "csv", b','), ('\t', "tsv", b'\t')]
    {
        for first in fields {
            // One odd field changes how its whole batch is copied, so each pair is an input of its
            // own.
            for last in fields {
                let input = format!(
                    "a{delimiter}board{delimiter}b\n{first}{delimiter}++{delimiter}{last}\r\n"
                );
                let mut reader = csv::ReaderBuilder::new();
                reader.delimiter(delimiter as u8).has_headers(false);
                let mut writer =
                    csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
                for (row, length) in
                    reader.from_reader(input.as_bytes()).records().zip(["length", "2"])
                {
                    writer.write_record(row.unwrap().iter().chain([length])).unwrap();
                }
                let found =
                    pipe(&format!("analyze --columns length --format {format}"), &input).ok();
                assert_eq!(found.as_bytes(), writer.into_inner().unwrap(), "{input:?}");
            }
        }
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let whole = format!("board\n{}", "+-++\n--+\n".repeat(50_000));
    let cases: [(Vec<u8>, &str); 29] = [
        ("id,board\n1,++\n2,+x\n".into(), "line 3, column \"board\": character 2 is \"x\""),
        (
            "n,board\r\n\"a\r\nb\",++\r\n\r\n\r\n2,+ +\r\n".into(),
            "line 6, column \"board\": character 2 is \" \"",
        ),
        ("sep=;\rn;board\r\r1;+—\r".into(), "line 4, column \"board\": character 2 is an em dash"),
        ("board\n#ERROR!\n".into(), "takes a board for a formula"),
        ("Err:510\n++\n".into(), "line 1, column \"board\": \"Err:510\""),
        ("#NAME?\n++\n".into(), "line 1, column \"board\": \"#NAME?\""),
        ("++x+\n++\n".into(), "line 1, column \"board\": character 3"),
        ("+x\n".into(), "line 1, column \"board\": character 2"),
        ("+abc\n++\n".into(), "line 1, column \"board\": character 2"),
        ("1,NA\n2,++\n".into(), "line 1, column \"board\": character 1"),
        ("id,cells\n1,oops\n2,++\n".into(), "line 2, column \"cells\": character 1"),
        ("id,cells\n1,\n2,++\n".into(), "line 2, column \"cells\": the board is missing"),
        ("id,board\n1,++\n2,++,x\n".into(), "line 3: the row has 3 fields"),
        ("id,board\n1,++\nid,board\n".into(), "line 3: the header appears again"),
        ("board,n\n++,\"open\n--,x\n".into(), "line 2: unclosed quote"),
        ("board,n\n++,\"open\n--,\"x\"\n".into(), "line 2: unclosed quote"),
        ("\"board,n\n++,x\n".into(), "line 1: unclosed quote"),
        ("board,n\n++,\"say \\\"hi\\\"\"\n".into(), "line 2: a quote is escaped with a backslash"),
        ("a,b\n++,--\n".into(), "could hold the board: \"a\", \"b\""),
        ("board,board\n++,--\n".into(), "could hold the board"),
        ("a,b\n1,2\n".into(), "no column holds boards"),
        (
            b"board,n\n++,\xc3\xa9\n++,\xe9\n".into(),
            "line 3: the row holds bytes that are not valid",
        ),
        (
            b"board,n\n++,\xe9\n++,\xc3\xa9\n".into(),
            "line 2: the row holds bytes that are not valid",
        ),
        (gzip(&whole)[..300].into(), "gzip data is cut off"),
        (zstd(&whole)[..40].into(), "zstd data is cut off"),
        (b"PK\x03\x04\x14\0".into(), ".xlsx"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0".into(), "binary file"),
        ("[{\"board\":\"++\"},".into(), "array"),
        ("{\"board\":\"++\"}\n{\"board\":\"++\",\n".into(), "line 2: not a valid JSON object"),
    ];
    for (input, cause) in cases {
        let scratch = Scratch::new();
        scratch
            .write("in.csv", input)
            .run("analyze in.csv -o out.csv")
            .fails(1, cause)
            .says("error: in.csv")
            .says("\nhelp: ");
        assert_eq!(scratch.files(), ["in.csv"]);
    }
}

#[test]
fn nothing_decided_from_the_first_rows_misreads_a_later_one() {
    let plain = format!("board,note\n{}", "++,plain\n".repeat(100_000));
    let last = |row: &[u8]| {
        pipe(WORDS, [plain.as_bytes(), row].concat())
            .ok()
            .rsplit_once("plain,1\n")
            .unwrap()
            .1
            .to_string()
    };
    pipe(WORDS, [plain.as_bytes(), b"++,caf\xe9\n"].concat()).fails(1, "line 100002");
    assert_eq!(last("++,café\n".as_bytes()), "++,café,1\n");
    assert_eq!(last(b"\"++\",\"a\n--,b\"\r\n"), "++,\"a\n--,b\",1\n");

    let objects = "{\"board\":\"++\"}\n".repeat(20_000) + "{\"board\":\"++\",\"late\":1}\n";
    pipe(WORDS, &objects).fails(1, "line 20001: the key \"late\"");
    assert_eq!(pipe("analyze --keep board", &objects).records().len(), 20_001);
}

#[test]
fn every_row_is_analysed_rejected_or_skipped() {
    let scratch = Scratch::new();
    let rows = "\"a\r\nb\",++\r\n\r\n=x,+?\r\n3,++,extra\r\n\"c\"d,++\r\n".repeat(20_000);
    let ran = finish(
        scratch.command("analyze -j 3 --rejects bad.csv"),
        format!("n,board\r\n{rows}").as_bytes(),
    );
    assert_eq!(
        ran.says("20,000 boards")
            .says("60,000 rows rejected")
            .says("20,000 empty rows")
            .records()
            .len(),
        20_000
    );
    let rejects = records(&scratch.read("bad.csv"));
    let lines = (0..20_000).flat_map(|group| [5, 6, 7].map(|line| (6 * group + line).to_string()));
    assert!(rejects.iter().map(|row| row["line"].clone()).eq(lines));
    assert_eq!(
        [&rejects[0]["file"], &rejects[0]["row"], &rejects[1]["row"]],
        ["standard input", "'=x,+?", "3,++,extra"]
    );
    assert!(rejects[1]["reason"].contains("3 fields"));

    finish(scratch.command("analyze --rejects lost.csv"), b"board,n\n++,\"open\n--,x\n")
        .fails(1, "cannot set it aside");
    assert_eq!(scratch.files(), ["bad.csv"]);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    for input in [
        "board\n+\x1b[2J\n",
        "a\x1b]0;x\x07,b\u{9b}\n++,--\n",
        "board,\x1b,\x1b\n++,1,2\n",
        "{\"board\":\"+\\u001b\u{202e}\"}",
    ] {
        let err = pipe(WORDS, input).says("\\u{1b}").err;
        assert!(
            !err.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
            "{err:?}"
        );
    }
}
