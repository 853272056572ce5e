//! A filter understands a field, or says that it cannot.

use crate::scratch::{RunResult, Scratch, finish, pipe};

/// Runs a filter on a column `x` with these fields.
fn filter(condition: &str, flags: &str, separator: char, fields: &[&str]) -> RunResult {
    let rows: String = fields.iter().map(|field| format!("\"{field}\"{separator}++\n")).collect();
    let scratch = Scratch::new();
    let mut command = scratch.command(&format!("analyze {flags}"));
    command.args(["--where", condition]);
    finish(command, format!("x{separator}board\n{rows}").as_bytes())
}

#[track_caller]
fn check(condition: &str, passing: &[&str], failing: &[&str]) {
    assert_eq!(filter(condition, "", ',', &[passing, failing].concat()).column("x"), passing);
}

#[test]
fn numbers_are_compared_exactly() {
    check("x>0.1", &["0.10000000000000000001", " 2 ", "1e400", "inf"], &["0.1", "-3", "", "NA"]);
    check("x=300", &["300", "300.0", "3e+2", "'+300"], &["301", "a1", "", "3e2", "0300"]);
    check("x=3.1", &["3.1", "3.10"], &["3.11"]);
    check("x!=9007199254740993.0", &["9007199254740992", "NA"], &["9007199254740993"]);
    assert_eq!(
        filter("x>0.5", "", ';', &["0,7", "0,3", "1", "0.6"]).column("x"),
        ["0,7", "1", "0.6"]
    );
}

#[test]
fn codes_and_words_are_compared_as_text() {
    check("x=0300", &["0300", " 0300"], &["300", "3e2"]);
    check("x!=12e4567", &["120e4566"], &["12e4567"]);
    check("x=red", &["red ", "\u{a0}red"], &["Red"]);
    check("x>299", &["0300", "3e2"], &["0299"]);
    check("x!=false", &["True", "0", ""], &["False", "FALSE"]);
}

#[test]
fn a_value_in_quotes_is_text() {
    check("x='3.10'", &["3.10", " 3.10"], &["3.1"]);
    check("x=\"length\"", &["length"], &["2"]);
    check("x='=a'", &["'=a"], &["a"]);
    check("x!=''", &["a"], &["", " "]);
    filter("x>'5'", "", ',', &["10"]).fails(2, "without quotes");
}

#[test]
fn a_mistyped_sign_is_refused() {
    for condition in ["x=>1", "x=<1", "x<>1", "x=!1", "x===1", "x> =1"] {
        filter(condition, "", ',', &["1"]).fails(2, ">=");
    }
}

#[test]
fn a_point_that_may_separate_thousands_is_a_bad_row_until_the_mark_is_named() {
    let table = "x;board\n1,5;++\n1.000;++\n";
    for job in [
        "analyze --where x>500",
        "analyze --where x=1",
        "analyze --per-move --where x=result_move_start",
        "analyze --types x=float",
        "analyze --unique x",
        "summarize --by x",
        "summarize --distinct x",
    ] {
        pipe(job, table).fails(1, "line 3, column \"x\"").says("--decimal-mark ,");
        pipe(&format!("{job} --decimal-mark ,"), table).ok();
    }
    let fields = ["1.000", "2.000,5", "0,5"];
    assert_eq!(filter("x>500", "--decimal-mark ,", ';', &fields).column("x"), ["1.000", "2.000,5"]);
    assert_eq!(filter("x=1", "--decimal-mark .", ';', &["1.000", "1,000"]).column("x"), ["1.000"]);
    assert_eq!(filter("x=1,000", "--decimal-mark .", ',', &["1", "1000"]).column("x"), ["1000"]);
    let typed = filter("x>1.000", "--types x=float --decimal-mark ,", ';', &["1,250", "1.250"]);
    assert_eq!(typed.column("x"), ["1250.0"]);

    assert_eq!(filter("x!=1,5", "", ';', &["1,50", "1.5", "2,5"]).column("x"), ["2,5"]);
    assert_eq!(filter("x='1.000'", "", ';', &["1.000", "1"]).column("x"), ["1.000"]);
    filter("x>1.000", "", ';', &["1"]).fails(2, "--decimal-mark");
}

#[test]
fn dates_and_times_are_compared_as_times() {
    let noon = [
        "2024-06-01T12:00",
        "2024-06-01 12:00:00+00",
        "2024-06-01 14:00:00.0 +0200",
        "2024-06-01T07:00:00-05:00",
        "2024-06-01T12:00:00Z",
    ];
    check("x=2024-06-01 12:00:00", &noon, &["2024-06-01", "2024-06-01 12:00:00+01"]);
    check("x>=2024-06-01", &["2024-6-1", "2024-10-01"], &["2024-06-01 01:00:00+02", "", "never"]);
    check("x<10:00:00", &["09:30"], &["10:00"]);
    check("x=1:2", &["1:2"], &["1:02", "01:02"]);

    let scratch = Scratch::new();
    for day in ["2024-06-01 00%3A00%3A00%2B00", "2024-05-31", "__HIVE_DEFAULT_PARTITION__"] {
        scratch.write(&format!("in/day={day}/a.csv"), "board\n++\n");
    }
    assert_eq!(scratch.run("analyze in --where day=2024-06-01").records().len(), 1);
    assert_eq!(scratch.run("analyze in --where day<2024-06-01").column("day"), ["2024-05-31"]);
}

#[test]
fn a_field_with_digits_that_cannot_be_ordered_is_a_bad_row() {
    for (condition, flags, field) in [
        ("x>2", "", "1,250.75"),
        ("x>2", "", "0,7"),
        ("x<2024-06-01", "", "13/06/2024"),
        ("length<x", "", "5 kg"),
        ("x>move_start", "--per-move", "5 kg"),
    ] {
        filter(condition, flags, ',', &["", field]).fails(1, "line 3, column \"x\"");
        let flags = format!("{flags} --rejects bad.csv");
        filter(condition, &flags, ',', &["", field]).says("1 row rejected").ok();
    }
}

#[test]
fn text_is_ordered_only_on_request() {
    for condition in
        ["x<m", "x>=01/06/2024", "x>0,5", "outcome>lose", "key<runs:3", "move_starts>1"]
    {
        filter(condition, "", ',', &["a"]).fails(2, "--where cannot order");
    }
    assert_eq!(filter("x<m", "--types x=text", ',', &["a", "", " ", "z"]).column("x"), ["a"]);
}

#[test]
fn types_read_what_filters_read() {
    let typed = |kind: &str, field: &str| {
        filter("length=2", &format!("--types x={kind}"), ';', &[field]).column("x")
    };
    assert_eq!(typed("float", " 0,7"), ["0.7"]);
    assert_eq!(typed("int", "3,0e2"), ["300"]);
    assert_eq!(typed("timestamp", "2024-06-01 12:00:00+01"), ["2024-06-01T11:00:00"]);
}
