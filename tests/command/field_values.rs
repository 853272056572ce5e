//! Filters, groups, `unique` and `distinct` agree on which fields have the same value.

use proptest::prelude::*;
use proptest::sample::Index;

use crate::scratch::{RunResult, Scratch, finish, pipe};

/// Each line holds the spellings of one value.
const VALUES: &[&[&str]] = &[
    &["", " "],
    &["true", "True", "TRUE "],
    &["false", "False"],
    &["0", "-0.0", "0.00", "0.0e+3"],
    &["1", "1.0", " 1.00", "+1", "10e-1"],
    &["-2.5", "'-2.5", "-25e-1"],
    &["0.00001", "1e-05", "1E-5"],
    &["300", "3e+2", "300.0"],
    &["0300", " 0300"],
    &["9007199254740992", "9007199254740992.0"],
    &["9007199254740993"],
    &["inf", "Infinity", "+inf"],
    &["-inf", "-Infinity"],
    &["2024-06-01", "2024-06-01T00:00:00", "2024-06-01 02:00:00+02:00"],
    &["2024-06-01 12:00", "2024-06-01T12:00:00Z"],
    &["01:02", "01:02:00"],
    &["1:2"],
    &["1:02"],
    &["NaN"],
    &["red", " red ", "\u{a0}red"],
    &["Red"],
    &["@home", "'@home"],
];

/// Writes a column `x` with these fields in each format, and returns the files' names.
fn write_in_each_format(scratch: &Scratch, fields: &[&str]) -> Vec<&'static str> {
    let (mut csv, mut jsonl) = (String::from("id,x,board\n"), String::new());
    for (id, field) in fields.iter().enumerate() {
        csv += &format!("{id},\"{field}\",++\n");
        // In every other row, JSON gets the field as a number, a boolean or a null if it is one.
        let json = match serde_json::from_str::<serde_json::Value>(field) {
            _ if id % 2 == 0 => serde_json::json!(field).to_string(),
            Ok(_) => field.to_string(),
            Err(_) if field.is_empty() => "null".into(),
            Err(_) => serde_json::json!(field).to_string(),
        };
        jsonl += &format!("{{\"id\":{id},\"x\":{json},\"board\":\"++\"}}\n");
    }
    scratch.write("in.csv", csv).write("in.jsonl", jsonl);
    let mut files = vec!["in.csv", "in.jsonl"];
    if cfg!(feature = "parquet") {
        scratch.run("analyze in.csv --columns length -o in.parquet").ok();
        files.push("in.parquet");
    }
    files
}

fn filter(scratch: &Scratch, file: &str, condition: &str) -> RunResult {
    let mut command = scratch.command(&format!("analyze {file} --keep id"));
    command.args(["--where", condition]);
    finish(command, b"")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 10,
        rng_seed: proptest::test_runner::RngSeed::Fixed(30),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_filter_keeps_exactly_the_rows_of_a_group(
        rows in prop::collection::vec((0..VALUES.len(), any::<Index>()), 1..80),
    ) {
        let fields: Vec<_> = rows.iter().map(|(value, pick)| *pick.get(VALUES[*value])).collect();
        let ids_of = |value: usize| -> Vec<String> {
            (0..rows.len()).filter(|&id| rows[id].0 == value).map(|id| id.to_string()).collect()
        };
        let is_first = |id: &usize| rows[..*id].iter().all(|row| row.0 != rows[*id].0);
        let firsts: Vec<_> = (0..rows.len()).filter(is_first).collect();

        let scratch = Scratch::new();
        for file in write_in_each_format(&scratch, &fields) {
            let groups = scratch.run(&format!("summarize {file} --by x --formula-guard off")).records();
            prop_assert_eq!(groups.len(), firsts.len(), "{}", file);
            for &first in &firsts {
                let label = fields[first].trim().trim_start_matches('\'');
                let group = groups.iter().find(|group| group["x"] == label);
                let ids = ids_of(rows[first].0);
                prop_assert_eq!(group.map(|group| &group["boards"]), Some(&ids.len().to_string()));
                prop_assert_eq!(filter(&scratch, file, &format!("x={label}")).column("id"), ids);
            }

            let kept = scratch.run(&format!("analyze {file} --unique x")).column("id");
            prop_assert_eq!(kept, firsts.iter().map(usize::to_string).collect::<Vec<_>>());
            let total = scratch.run(&format!("summarize {file} --by none --distinct x"));
            prop_assert_eq!(total.column("distinct_x"), [firsts.len().to_string()]);
        }
    }
}

#[test]
fn the_first_spelling_labels_a_group_whatever_the_threads() {
    let table = format!("x,board\n1.0,++\n{}", "1,++\n".repeat(400_000));
    for threads in [1, 4] {
        let groups = pipe(&format!("summarize --by x --threads {threads}"), &table).records();
        assert_eq!((groups.len(), &groups[0]["x"][..]), (1, "1.0"));
    }
}

#[test]
fn two_versions_are_never_merged_without_a_type() {
    let table = "v,team,board\n3.1,a,++\n3.10,b,++\n3.1,c,++\n";
    for by in ["v", "team,v"] {
        pipe(&format!("summarize --by {by}"), table).fails(1, "--types v=float").says("v=text");
    }
    assert_eq!(pipe("summarize --by v --types v=float", table).column("boards"), ["3"]);
    assert_eq!(pipe("summarize --by v --types v=text", table).column("boards"), ["2", "1"]);
    assert_eq!(pipe("summarize --by v --where v='3.10'", table).column("boards"), ["1"]);
    assert_eq!(pipe("analyze --unique v", table).column("team"), ["a", "b"]);
    assert_eq!(pipe("analyze --unique v --types v=float", table).column("team"), ["a"]);
    assert_eq!(pipe("summarize --by none --distinct v", table).column("distinct_v"), ["2"]);
}

#[test]
fn shards_with_different_decimal_marks_share_their_groups() {
    let scratch = Scratch::new();
    scratch.write("in/a.csv", "v;board\n1,50;++\n").write("in/b.csv", "v,board\n1.5,++\n");
    assert_eq!(scratch.run("summarize in --by v").column("boards"), ["2"]);
    assert_eq!(scratch.run("analyze in --where v=1,50").column("v"), ["1,50", "1.5"]);
}

#[test]
fn scores_group_cluster_and_compare_by_value() {
    let scratch = Scratch::new();
    let rows = "True,1,7,++++,1\ntrue,1.0,7.0,+++,0\nFalse,1.0,8,++++,0\nfalse,1,8.0,+++,0\n";
    scratch.write("in.csv", format!("tuned,level,game,board,reply\n{rows}"));
    let grade = "grade in.csv --answer-column reply --scores scores.csv --by tuned,level";
    scratch.run(&format!("{grade} --cluster game --baseline tuned=FALSE")).ok();
    let scores = crate::scratch::records(&scratch.read("scores.csv"));
    let column = |name: &str| scores.iter().map(|row| &row[name][..]).collect::<Vec<_>>();
    assert_eq!(column("tuned"), ["False", "True"]);
    assert_eq!(column("clusters"), ["1", "1"]);
    assert_eq!(column("difference")[1].parse(), Ok(0.5));
}

#[test]
fn a_float_keeps_the_sign_of_zero_and_nan_may_have_a_sign() {
    let table = "board,x\n++,-0.0\n++,0\n++, -0 \n++,-1e-999\n++,-nan\n++,+NaN\n++,-2.50\n";
    let written = pipe("analyze --types x=float", table).column("x");
    assert_eq!(written, ["-0.0", "0.0", "-0.0", "-0.0", "NaN", "NaN", "-2.5"]);
}
