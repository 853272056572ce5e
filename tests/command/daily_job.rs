//! A file arrives every day, and its results are added to a folder.

use serde_json::json;

use crate::folders::parts;
use crate::scratch::{RunResult, Scratch, records};

/// A folder `out` that holds the first day, and a second day that is still to come.
fn two_days(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.csv", "id,board\n1,++++\n2,+++++\n").write("b.csv", "id,board\n3,++\n");
    append(&scratch, &format!("a.csv {flags}")).ok();
    scratch
}

fn append(scratch: &Scratch, words: &str) -> RunResult {
    scratch.run(&format!("analyze {words} -o out/ --append"))
}

fn ids(scratch: &Scratch) -> Vec<String> {
    let mut ids = scratch.run("analyze out --keep id").column("id");
    ids.sort();
    ids
}

#[test]
fn an_unchanged_input_is_left_alone_even_if_it_was_written_again() {
    let scratch = two_days("");
    scratch.shell("cp a.csv copy; mv copy a.csv; touch -d 2001-01-01 out/part-*").ok();
    append(&scratch, "a.csv b.csv --summary run.json").says("1 added, 1 kept").ok();
    let summary = scratch.json("run.json");
    assert_eq!(summary["folder"], json!({"added": 1, "kept": 1, "replaced": 0, "removed": 0}));
    assert_eq!(summary["boards"], 1);
    assert_eq!(scratch.shell("find out -name 'part-*' -mtime +999").ok().lines().count(), 1);
}

#[test]
fn a_large_input_is_known_by_its_bytes_too() {
    let (scratch, boards) = (Scratch::new(), crate::output_failures::many_boards());
    append(scratch.write("a.csv", &boards), "a.csv --columns length").ok();
    append(scratch.write("a.csv", &boards), "a.csv --columns length").says("1 kept").ok();
    let changed = format!("{}-\n", &boards[..boards.len() - 2]);
    append(scratch.write("a.csv", changed), "a.csv --columns length").fails(2, "has changed");
}

#[test]
fn a_changed_input_stops_append_and_replaces_its_parts_under_update() {
    for (change, name, rows) in [
        ("cp b.csv a.csv", "a.csv", &["3"][..]),
        ("cp -p a.csv old; sed -i s/1,/7,/ a.csv; touch -r old a.csv", "a.csv", &["2", "7"]),
        ("gzip a.csv", "a.csv.gz", &["1", "2"]),
        ("flipgame analyze b.csv --columns '' -o a.jsonl", "a.jsonl", &["3"]),
    ] {
        let scratch = two_days("");
        let before = parts(&scratch, "out");
        scratch.shell(change).ok();
        append(&scratch, name).fails(2, "--update").says("new name").says("standard input");
        assert_eq!(parts(&scratch, "out"), before);
        append(&scratch, &format!("{name} --update")).says("inputs: 1 replaced").ok();
        assert_eq!(ids(&scratch), rows);
    }
    let scratch = two_days("");
    scratch.shell("gzip -k a.csv").ok();
    append(&scratch, "a.csv a.csv.gz --update").fails(2, "only one of the two");
}

#[test]
fn a_table_that_is_made_again_is_appended_only_once() {
    let scratch = Scratch::new();
    let census = |flags: &str| scratch.run(&format!("census --length 3 -o out/ {flags}"));
    census("--append").ok();
    census("--append").says("inputs: 1 kept").ok();
    census("--append --density 0.9").fails(2, "--update");
    census("--update --density 0.9").says("1 replaced").ok();
}

#[test]
fn a_dry_run_lists_what_becomes_of_each_input() {
    let scratch = two_days("");
    append(&scratch, "b.csv").ok();
    let before = parts(&scratch, "out");
    scratch.write("a.csv", "id,board\n7,++\n").write("c.csv", "id,board\n8,++\n");
    let plan = |mode: &str| scratch.run(&format!("analyze a.csv c.csv -o out/ --dry-run {mode}"));
    plan("--append").fails(2, "--update");
    let other = before.keys().last().unwrap();
    for (mode, action) in [("--update", "keep   "), ("--overwrite", "remove ")] {
        let text = plan(mode).ok();
        let lines = ["add      c.csv", "replace  a.csv", &format!("{action}  {other}")];
        assert!(lines.iter().all(|line| text.contains(line)), "{text}");
    }
    assert_eq!(parts(&scratch, "out"), before);
    scratch.run("analyze a.csv -o new/ --append --dry-run").ok();
    assert!(!scratch.path("new").exists());
}

#[test]
fn an_empty_day_is_accepted_whether_it_comes_first_or_later() {
    let formats =
        ["csv", "jsonl"].into_iter().chain(cfg!(feature = "parquet").then_some("parquet"));
    for format in formats {
        let scratch = Scratch::new();
        scratch.write("a.csv", "").write("b.jsonl", "{\"id\":1,\"low\":0,\"board\":\"++\"}\n");
        scratch.write("c.csv", "").write("d.csv", "board,id,low\n").write("e.jsonl", "");
        for name in ["a.csv", "b.jsonl", "c.csv", "d.csv", "e.jsonl", "c.csv"] {
            append(
                &scratch,
                &format!("{name} --format {format} --where length>low --types id=int"),
            )
            .ok();
        }
        assert_eq!(ids(&scratch), ["1"]);
    }
}

#[test]
fn columns_in_another_order_are_written_in_that_of_the_folder() {
    for flags in ["", "--partition-by outcome", "--partition-by id", "--format jsonl"] {
        let scratch = two_days(flags);
        append(scratch.write("b.csv", "board,id\n++,3\n"), &format!("b.csv {flags}")).ok();
        let starts: Vec<_> =
            parts(&scratch, "out").into_values().map(|part| part[..5].to_vec()).collect();
        assert!(starts.iter().all(|start| *start == starts[0]), "{flags}");
        assert_eq!(ids(&scratch), ["1", "2", "3"]);
    }
}

#[test]
fn a_refusal_names_what_differs_and_never_suggests_overwrite() {
    let scratch = two_days("");
    let part = parts(&scratch, "out").into_keys().next().unwrap();
    scratch.write("wide.csv", "id,board,level\n3,++,1\n").write("narrow.csv", "board\n++\n");
    for (words, difference) in [
        ("wide.csv", "has the column \"level\""),
        ("narrow.csv", "lacks the column \"id\""),
        ("b.csv --solve", "has the column \"outcome\""),
        ("b.csv --misere", "--misere is set in this job, but not set"),
        ("b.csv --format tsv", "--format is tsv in this job, but csv"),
        ("a.csv --where id=1", "--where is id = \"1\""),
    ] {
        let refusal = append(&scratch, words).fails(2, difference).says(&part);
        assert!(!refusal.err.contains("overwrite"), "{}", refusal.err);
    }
}

#[cfg(feature = "parquet")]
#[test]
fn a_column_never_loses_its_type_without_a_word() {
    let scratch = two_days("");
    scratch.shell("mkdir in; cp b.csv in; flipgame analyze a.csv --types id=int --columns '' -o in/a.parquet").ok();
    let job = |words: &str| scratch.run(&format!("analyze {words} --format parquet -o typed/"));
    job("in/a.parquet").ok();
    job("in/b.csv --append").fails(2, "\"id\" is text in this job, but Int64");
    job("in/b.csv --append --types id=int").ok();
    job("in").says("warning: the column \"id\" is Int64 in in/a.parquet but not in in/b.csv").ok();
}

#[test]
fn the_rejects_of_earlier_days_stay_once_each() {
    for name in ["bad.csv", "bad.tsv.gz", "bad.jsonl"] {
        let scratch = Scratch::new();
        scratch.write("a.csv", "id,board\n1,++\n=2,x\n").write("b.csv", "id,board\n3,y\n");
        let add = |words: &str| append(&scratch, &format!("{words} --rejects {name}")).ok();
        let text = || scratch.shell(&format!("gzip -dcf {name}")).ok();
        add("a.csv");
        let first_day = text();
        add("a.csv b.csv");
        let both_days = text();
        assert!(both_days.starts_with(&first_day) && both_days.matches("3,y").count() == 1);
        add("./b.csv a.csv");
        assert_eq!(text(), both_days);

        scratch.write("b.csv", "id,board\n3,+\n").shell("gzip b.csv").ok();
        add("b.csv.gz --update");
        assert_eq!(text(), first_day);
    }
}

#[cfg(feature = "parquet")]
#[test]
fn earlier_rejects_are_read_from_parquet_too() {
    use parquet::file::reader::{FileReader, SerializedFileReader};
    let scratch = Scratch::new();
    for name in ["a.csv", "b.csv"] {
        append(scratch.write(name, "board\n++\nx\n"), &format!("{name} --rejects bad.parquet"))
            .ok();
    }
    let file = SerializedFileReader::new(std::fs::File::open(scratch.path("bad.parquet")).unwrap());
    assert_eq!(file.unwrap().metadata().file_metadata().num_rows(), 2);
}

#[test]
fn a_failed_day_loses_no_earlier_reject() {
    let scratch = Scratch::new();
    scratch.write("a.csv", "board\n++\nx\n").write("b.csv", "board\n++\ny\nz\n");
    append(&scratch, "a.csv --rejects bad.csv").ok();
    append(&scratch, "b.csv --rejects bad.csv --max-rejects 1").fails(1, "more than 1");
    append(&scratch, "b.csv --rejects bad.csv").ok();
    let rows: Vec<_> =
        records(&scratch.read("bad.csv")).iter().map(|row| row["row"].clone()).collect();
    assert_eq!(rows, ["x", "y", "z"]);
    append(&scratch, "a.csv --rejects b.csv").fails(2, "not a rejects file");
    scratch.write("lists.jsonl", "[]\n");
    append(&scratch, "a.csv --rejects lists.jsonl")
        .fails(2, "the columns file, line, reason and row");
}

#[test]
fn scores_are_never_left_out_for_an_input_that_is_kept() {
    let scratch = Scratch::new();
    let grade = "grade a.csv --answer-column reply --scores scores.csv -o out/ --append";
    scratch.write("a.csv", "board,reply\n++,0\n").run(grade).ok();
    scratch.run(grade).fails(2, "needs every row");
}

#[test]
fn a_damaged_part_stops_every_job_by_name() {
    for damage in ["truncate -s 0", "truncate -s -3", "rm"] {
        let flags = "--partition-by outcome";
        let scratch = two_days(flags);
        scratch.shell(&format!("{damage} out/outcome=win/part-*")).ok();
        for job in ["analyze out", "summarize out/outcome=lose", "summarize out/*/part-*"] {
            scratch.shell(&format!("flipgame {job}")).fails(1, "part-a_csv").says("--raw-files");
        }
        append(&scratch, &format!("b.csv {flags}")).fails(1, "part-a_csv");
        append(&scratch, &format!("a.csv {flags}")).fails(1, "part-a_csv");
        scratch.run("analyze out/outcome=lose --raw-files").ok();
        append(&scratch, &format!("a.csv {flags} --update")).ok();
        assert_eq!(ids(&scratch), ["1", "2"]);
    }
}

#[test]
fn an_input_whose_parts_are_all_deleted_is_withdrawn() {
    let scratch = two_days("");
    append(&scratch, "b.csv").ok();
    scratch.shell("rm out/part-a*").ok();
    assert_eq!(ids(&scratch), ["3"]);
    append(scratch.write("a.csv", "id,board\n7,++\n"), "a.csv").says("1 added, 1 kept").ok();
    assert_eq!(ids(&scratch), ["3", "7"]);
    scratch.shell("rm out/part-*").ok();
    assert_eq!(ids(&scratch), [""; 0]);
    assert_eq!(scratch.run("summarize out --by none").column("boards"), ["0"]);
}

#[test]
fn a_file_of_an_unknown_kind_in_a_folder_is_a_bad_file() {
    let scratch = Scratch::new();
    scratch.write("in/a.txt", "board\n++\n").write("in/b", "board\n+\n");
    scratch.write("in/c.csv.part", "board\n+++\n");
    scratch
        .run("analyze in")
        .fails(1, "c.csv.part")
        .says("--input-format")
        .says("--bad-files skip");
    let lengths = |words: &str| scratch.run(&format!("analyze {words}")).column("length");
    assert_eq!(lengths("in --bad-files skip"), ["2", "1"]);
    assert_eq!(lengths("in --input-format csv"), ["2", "1", "3"]);
    assert_eq!(lengths("in/c.csv.part"), ["3"]);
}

#[test]
fn partitions_in_the_typed_path_give_columns() {
    let scratch = Scratch::new();
    scratch.write("src/day=1/a.csv", "board\n++\n").write("src/day=2/a.csv", "board\n+\n");
    let days = |path: &str| scratch.shell(&format!("flipgame analyze {path}")).column("day");
    assert_eq!(days("src/day=2"), ["2"]);
    assert_eq!(days("src/*/a.csv"), ["1", "2"]);
    assert_eq!(days("src/day=1/../day=2/a.csv"), ["2"]);
    assert!(!scratch.shell("cd src/day=1; flipgame analyze a.csv").ok().contains("day"));
}

#[test]
fn no_partition_ends_in_a_dot() {
    let scratch = Scratch::new();
    scratch
        .write("in.csv", "tag,board\nJr.,++\n")
        .run("analyze in.csv -o out/ --partition-by tag")
        .ok();
    assert!(scratch.path("out/tag=Jr%2E").is_dir());
    assert_eq!(scratch.run("analyze out").column("tag"), ["Jr."]);
}
