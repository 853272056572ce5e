//! Folders, nested JSON, filters and summaries, and files that could be misread in silence.

use std::fs;

use serde_json::{Value, json};

use crate::scratch::{Scratch, pipe, run};

const WORDS: &str = "analyze --columns grundy";

#[test]
fn other_writers_files_open() {
    for (flags, input, expected) in [
        (
            "",
            "board\tnote\n++\t\"big\" one\n--\t5\"\n",
            "board,note,grundy\n++,\"\"\"big\"\" one\",1\n--,\"5\"\"\",0\n",
        ),
        ("", "board\tnote\n++\t\"two\nlines\"\n", "board,note,grundy\n++,\"two\nlines\",1\n"),
        (
            "--quote none",
            "board\tn\n++\t\"a\n--\tb\"\n",
            "board,n,grundy\n++,\"\"\"a\",1\n--,\"b\"\"\",0\n",
        ),
        ("--quote double", "board\tn\n++\t\"a\n--\tb\"\n", "board,n,grundy\n++,\"a\n--\tb\",1\n"),
        ("", "board,answer\n----,----\n", "board,answer,grundy\n----,----,0\n"),
        ("", "board,score\n-----,-----\n++,7\n", "board,score,grundy\n++,7,1\n"),
        ("", "board\tn\nr1\t++\t5\nr2\t--\t6\n", "column_1,board,n,grundy\nr1,++,5,1\nr2,--,6,0\n"),
        (
            "",
            "{\"board\":\"++\",\"x\":NaN}\n{\"board\":\"-\",\"x\":Infinity}\n",
            "board,x,grundy\n++,NaN,1\n-,Infinity,0\n",
        ),
        (
            "",
            "[\n {\"board\": \"++\", \"x\": \"],\"},\n {\"board\": \"-\"}\n]",
            "board,x,grundy\n++,\"],\",1\n-,,0\n",
        ),
        ("", "[\"++\", \"-\"]", "board,grundy\n++,1\n-,0\n"),
        (
            "--keep target",
            "{\"target\":\"--\",\"doc\":{\"board\":\"++\"}}\n",
            "target,grundy\n--,1\n",
        ),
        ("--keep a.1.b --board-column a.0", "{\"a\":[\"++\",{\"b\":7}]}\n", "a.1.b,grundy\n7,1\n"),
        ("--keep '' --board-column a.b", "{\"a\":{\"b\":\"--\"},\"a.b\":\"++\"}\n", "grundy\n1\n"),
        ("--keep board", "{\"board\":\"++\",\"x\":\"\\ud800\"}\n", "board,grundy\n++,1\n"),
    ] {
        assert_eq!(pipe(&format!("{WORDS} {flags}"), input).ok(), expected, "{input}");
    }
    pipe(WORDS, "board\tn\n++\t\"a\n--\tb\"\n").fails(1, "line 2").says("--quote");
    assert_eq!(
        pipe(&format!("{WORDS} --encoding cp932"), b"board,n\n++,\x82\xa0\n").column("n"),
        ["あ"]
    );
}

#[test]
fn a_late_key_passes_through_to_json_lines() {
    let objects = "{\"board\":\"++\"}\n".repeat(20_000) + "{\"board\":\"++\",\"late\":[1]}\n";
    let lines = pipe(&format!("{WORDS} --format jsonl"), objects).ok();
    let last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    assert_eq!(last, json!({"board": "++", "late": [1], "grundy": 1}));
}

fn shards() -> Scratch {
    let scratch = Scratch::new();
    for folder in ["in/day=a%20b", "in/day=__HIVE_DEFAULT_PARTITION__", "in/_temporary"] {
        fs::create_dir_all(scratch.path(folder)).unwrap();
    }
    scratch
        .write("in/day=a%20b/1.csv", "board,n\n++,1\n+x,2\n++++,3\n")
        .write("in/day=__HIVE_DEFAULT_PARTITION__/2.jsonl", "{\"m\":9,\"board\":\"-\"}\n")
        .write("in/_temporary/3.csv", "board\n++\n")
        .write("in/.1.csv.crc", "\0");
    scratch
}

#[test]
fn a_folder_is_one_table() {
    let scratch = shards();
    scratch.run("analyze in --rejects bad.csv").fails(1, "--union");
    let words = format!("{WORDS} in --rejects bad.jsonl --summary run.json");
    assert_eq!(
        scratch.run(&format!("{words} --keep board,day")).ok(),
        "board,day,grundy\n-,,0\n++,a b,1\n++++,a b,2\n"
    );
    let rows = scratch.run(&format!("{words} --union --source-column file")).records();
    let cells = |row: usize| ["m", "n", "file"].map(|name| &rows[row][name][..]);
    assert_eq!(cells(0), ["9", "", "in/day=__HIVE_DEFAULT_PARTITION__/2.jsonl"]);
    assert_eq!(cells(2), ["", "3", "in/day=a%20b/1.csv"]);
    let [reject, summary]: [Value; 2] =
        ["bad.jsonl", "run.json"].map(|name| serde_json::from_str(&scratch.read(name)).unwrap());
    assert_eq!([&reject["line"], &reject["row"]], [&json!(3), &json!("+x,2")]);
    assert_eq!(
        [&summary["status"], &summary["boards"], &summary["inputs"][1]["boards"]],
        [&json!("ok"), &json!(3), &json!(2)]
    );
}

#[test]
fn too_many_rejects_fail_the_job_and_are_still_written() {
    for (most, status) in [("0", 1), ("1", 0), ("20%", 1), ("25%", 0)] {
        let scratch = shards();
        let words = "summarize in --union --rejects bad.csv --summary run.json -o out.csv";
        assert_eq!(
            scratch.run(&format!("{words} --max-rejects {most}")).status,
            Some(status),
            "{most}"
        );
        assert_eq!(scratch.path("out.csv").exists(), status == 0);
        assert!(scratch.read("bad.csv").contains("+x,2"));
        assert_eq!(scratch.read("run.json").contains("\"failed\""), status == 1);
    }
}

#[test]
fn filters_compare_numbers_as_numbers() {
    let input = "n,board\n9,++\n10,++++\nx,+\n";
    for (filters, boards) in [
        ("n>9 --where n!=x", &["++++"][..]),
        ("n=x", &["+"]),
        ("outcome=win --where length<=2", &["++"]),
        ("key!=runs:2", &["++++", "+"]),
    ] {
        assert_eq!(
            pipe(&format!("{WORDS} --where {filters}"), input).column("board"),
            boards,
            "{filters}"
        );
    }
    assert_ne!(pipe("analyze --where nothing=1", input).says("nothing").status, Some(0));
}

#[test]
fn nested_json_reads_alike_with_and_without_spaces_that_send_it_to_the_parser() {
    let deep = format!("{}1{}", "{\"a\":".repeat(12), "}".repeat(12));
    for inner in ["{\"n\":0}", "{}", "{\"board\":\"-\"}", "\"}\"", &deep] {
        let row = format!("{{\"doc\":{{\"x\":{inner},\"board\":\"++\",\"y\":7}}}}\n");
        let words = format!("{WORDS} --board-column doc.board --keep doc.y");
        for row in [row.replace(':', " : "), row] {
            assert_eq!(pipe(&words, &row).ok(), "doc.y,grundy\n7,1\n", "{row}");
        }
    }
    pipe(WORDS, "{\"board\":\"+\",\"d\":1}\n{\"board\":\"+\",\"d\":{\"n\":01}}\n")
        .fails(1, "line 2");
}

#[test]
fn rows_for_moves_cannot_be_split() {
    for job in ["analyze --per-move", "expand --edges"] {
        pipe(&format!("{job} --split a=0.5,b=0.5"), "++++\n").fails(2, "--split");
    }
}

#[test]
fn a_split_counts_the_rows_that_are_written() {
    let boards = run("generate --length 8..12 --count 100 --seed 1").ok();
    for job in ["analyze --where split=a", "expand --where ply=1"] {
        let ran = pipe(&format!("{job} --split a=0.5,b=0.5"), &boards);
        let said = ran.err.replace(',', "");
        let splits = ran.column("split");
        for name in ["a", "b"] {
            let rows = splits.iter().filter(|split| *split == name).count();
            assert!(said.contains(&format!("split {name}: {rows} row")), "{rows}: {said}");
        }
    }
}
