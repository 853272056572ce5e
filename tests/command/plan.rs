//! What is decided before the rows are read: the header, the board column, names and filters.

use proptest::prelude::*;

use crate::scratch::{Scratch, pipe};

fn boards(input: &str) -> Vec<String> {
    pipe("analyze --columns length", input).column("length")
}

#[test]
fn a_misleading_beginning_loses_no_row() {
    let empty_rows = format!("\"n\",\"board\"\n{}\"1\",\"++++\"\n", "\"\",\"\"\n".repeat(30_000));
    let preamble = format!("{}n,board\n1,++++\n", "from the second trial\n".repeat(500));
    let long_row = format!("{}board,note\n++++,{}\n", "heading\n".repeat(70), "n".repeat(90_000));
    let long_cell = format!("note,cells\n\"{}\",++++\n", "more\n".repeat(20_000));
    for input in [empty_rows, preamble, long_row, long_cell] {
        assert_eq!(boards(&input), ["4"], "{}", &input[..40]);
    }
    assert_eq!(boards(",sort,board\n0,state,+＋-\n1,other,++++\n"), ["3", "4"]);
}

#[test]
fn a_first_row_without_a_board_is_a_bad_row_and_no_header() {
    for input in ["sort,cells,note\nstate,,later\nmove,++,ok\n", ",who,cells\na,ann,?\nb,bo,++\n"] {
        pipe("analyze", input).fails(1, "line 2");
    }
}

#[test]
fn unusual_column_names_are_kept() {
    let header = |input: &str| {
        pipe("analyze --columns length", input).ok().lines().next().unwrap().to_string()
    };
    assert_eq!(header("#,cells,note\n1,++,a\n2,+-+,b\n"), "#,cells,note,length");
    assert_eq!(header("board,+,-\n++,2,0\n+-+,2,1\n"), "board,+,-,length");
}

#[test]
fn a_wrong_guess_stops_the_job_even_with_rejects() {
    let input = format!("n,board,state\n{}2,+++,-\n", "1,,-\n".repeat(300));
    for flags in ["", "--rejects bad.csv"] {
        pipe(&format!("analyze {flags}"), &input).fails(1, "line 302").says("--board-column");
    }
    assert_eq!(pipe("analyze --board-column state", &input).records().len(), 301);
}

#[test]
fn shards_share_a_layout() {
    let scratch = Scratch::new();
    scratch.write("s/a.csv", "ann,+++\nbo,++\n").write("s/b.csv", "cy,\ndee,++++\n");
    scratch.run("analyze s").fails(1, "b.csv, line 1");
    scratch.write("t/a.csv", "n,cells\n1,++\n").write("t/b.csv", "n,cells\n2,\n3,\n");
    scratch.run("analyze t --rejects bad.csv").says("2 rows").ok();
    assert_eq!(scratch.read("bad.csv").lines().count(), 3);
}

/// Counts on both sides of each sample that the reader takes, in rows and in bytes.
fn around_samples() -> impl Strategy<Value = usize> {
    let edges = prop::sample::select(
        &[0usize, 2, 16, 32, 64, 100, 128, 200, 512, 1000, 11_000, 22_000][..],
    );
    (edges, 0..3usize).prop_map(|(edge, offset)| (edge + offset).saturating_sub(1))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 120,
        rng_seed: proptest::test_runner::RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_record_lands_in_one_count(
        titles in around_samples(),
        empty in around_samples(),
        missing in around_samples(),
        good in 1..4usize,
        note_bytes in prop::sample::select(&[1usize, 4095, 65_530, 65_540, 300_000][..]),
        quote in prop::sample::select(&["", "\""][..]),
    ) {
        let row = |cells: [&str; 2]| cells.map(|cell| format!("{quote}{cell}{quote}")).join(",") + "\n";
        let input = [
            "a title\n".repeat(titles),
            row(["note", "board"]),
            row(["", ""]).repeat(empty),
            row(["n", ""]).repeat(missing),
            row([&"n".repeat(note_bytes), "++"]).repeat(good),
            row(["n", "+"]),
        ];
        let scratch = Scratch::new();
        let words = "analyze in.csv --where length>1 --rejects bad.csv --summary run.json -o out.csv";
        scratch.write("in.csv", input.concat()).run(words).ok();
        let summary = scratch.json("run.json");
        let names = ["skipped_rows", "header_rows", "empty_rows", "rejected_rows", "boards", "filtered_rows"];
        let counts = names.map(|name| summary[name].as_u64().unwrap() as usize);
        prop_assert_eq!(counts, [titles, 1, empty, missing, good, 1]);
    }
}

#[test]
fn a_filter_compares_by_type() {
    let input = "board,low,name\n++,2,a\n++++,9,low\n++++++,1,c\n";
    let kept = |filter: &str| pipe(&format!("analyze --where {filter}"), input).column("length");
    assert_eq!(kept("max_plies>min_plies"), ["4", "6"]);
    assert_eq!(kept("length>low"), ["6"]);
    assert_eq!(kept("name='low'"), ["4"]);
    for (filter, complaint) in
        [("outcome=loss", "lose"), ("length>1,000", "number"), ("length=x", "number")]
    {
        pipe(&format!("analyze --where {filter}"), input).fails(2, complaint);
    }
    let found = pipe("analyze --symbols 10 --where board=011", "board\n11\n011\n0011\n");
    assert_eq!(found.column("board"), ["011"]);
    pipe("analyze --where length>9", input).says("no row passes").ok();
    let two = "flipgame analyze --where 'length>1 and length<9' < in.csv";
    #[cfg(unix)]
    Scratch::new().write("in.csv", input).shell(two).fails(2, "repeat");
}

#[test]
fn a_number_is_one_group_in_csv_and_in_json() {
    let scratch = Scratch::new();
    scratch.write("s/a.csv", "board,n\n++,1\n").write("s/b.jsonl", "{\"board\":\"++\",\"n\":1}\n");
    assert_eq!(scratch.run("summarize s --by n").column("boards"), ["2"]);
}

#[test]
fn a_dry_run_prints_the_plan_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "a title\nn;cells\n1;++\n");
    let plan =
        scratch.run("analyze in.csv --columns outcome --dry-run -o out.csv --summary s.json").ok();
    assert!(
        ["in.csv", "line 2", "\"cells\"", "outcome"].iter().all(|part| plan.contains(part)),
        "{plan}"
    );
    assert_eq!(scratch.files(), ["in.csv"]);
}

#[test]
fn a_row_past_four_gibibytes_is_no_panic() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "+".repeat(66_000));
    let mut command =
        scratch.command("analyze in.csv --keep '' --columns moves --max-row-bytes 8G");
    let status = command.stdout(std::process::Stdio::null()).status().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{status}");
}

/// The limit is on processor time, which quadratic work on these inputs would pass many times over.
#[cfg(unix)]
#[test]
fn wide_and_deep_inputs_take_linear_time() {
    let scratch = Scratch::new();
    let names: String = (0..60_000).map(|column| format!("c{column},")).collect();
    scratch.write("wide.csv", format!("{names}board\n{}++\n", "x,".repeat(60_000)));
    let nested: String =
        (0..50_000).map(|key| format!("\"k{key}\":{{\"state\":\"none\"}},")).collect();
    scratch.write("deep.jsonl", format!("{{{nested}\"last\":{{\"state\":\"++\"}}}}\n"));
    for name in ["wide.csv", "deep.jsonl"] {
        let line = format!("ulimit -t 20; flipgame analyze {name} --columns length");
        assert_eq!(scratch.shell(&line).column("length"), ["2"]);
    }
}

#[test]
fn messages_fit_their_command() {
    let scratch = Scratch::new();
    scratch.run("census --length 4 --solver search").fails(2, "--solver search");
    scratch.run("generate --length 30 --count 5000 --unique game").fails(1, "found only 537");
    scratch.write("old.csv", "board\n++\n+x\n");
    let failed = scratch.run("generate --length 9 --count 2 --exclude old.csv").fails(1, "line 3");
    assert!(!failed.err.contains("--rejects"), "{}", failed.err);
}

#[test]
fn fast_and_plain_readers_agree_on_rows_that_change_their_form() {
    let forms = [
        r#"{"a_name_of_more_than_sixteen_bytes":7,"board":"++"}"#,
        r#"{"a_name_of_more_than_sixteen_bytes":"x","board":"+++"}"#,
        r#"{"a_name_of_more_than_sixteen_bytes": 1.5, "board": "+\u002b"}"#,
        r#"{"board":"-++","a_name_of_more_than_sixteen_bytes":null}"#,
    ];
    let order = (0..3000usize).map(|row| if row % 700 > 690 { row % 4 } else { row % 2 });
    let lines: Vec<_> = order.map(|form| forms[form]).collect();
    let expected = lines.iter().map(|line| {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let first = &row["a_name_of_more_than_sixteen_bytes"];
        let first = first.as_str().map_or(first.to_string().replace("null", ""), String::from);
        format!("{first},{}", row["board"].as_str().unwrap())
    });
    let expected: Vec<_> = expected.collect();
    let quoted = expected.iter().map(|row| format!("\"{}\"", row.replace(',', "\",\"")));
    let quoted: Vec<_> = ["\"n\",\"board\"".to_string()].into_iter().chain(quoted).collect();
    for input in [lines.join("\n"), lines.join("\r\n"), quoted.join("\n"), quoted.join("\r\n")] {
        let found = pipe("analyze --columns length", input).ok();
        let cells = found.lines().skip(1).map(|line| line.rsplit_once(',').unwrap().0);
        assert!(cells.eq(&expected));
    }
}
