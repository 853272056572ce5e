//! Folders of parts, resuming, damaged files, typed columns, and other tools' datasets.

use std::collections::BTreeMap;
use std::fs;

use crate::scratch::{Scratch, pipe};

/// Each part's path inside the folder, with its bytes.
pub fn parts(scratch: &Scratch, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let root = scratch.path(folder);
    let entries = walkdir::WalkDir::new(&root).into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != "_flipgame").flatten();
    let parts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("part-"));
    let name = |path: &std::path::Path| path.strip_prefix(&root).unwrap().display().to_string();
    parts.map(|part| (name(part.path()), fs::read(part.path()).unwrap())).collect()
}

fn shards() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("in/a.csv", "n,board\n1,++\n2,+++++\n")
        .write("in/b.jsonl", "{\"n\":3,\"board\":\"++++\"}\n");
    scratch
}

#[test]
fn a_folder_reads_back_as_one_table() {
    let scratch = shards();
    scratch.run("analyze in --columns outcome -o out/").ok();
    assert_eq!(parts(&scratch, "out").len(), 2);
    assert!(scratch.path("out/_SUCCESS").exists());
    assert_eq!(scratch.run("analyze out").column("n"), ["1", "2", "3"]);
    scratch.run("analyze in --columns outcome -o out/ --partition-by outcome").ok();
    assert_eq!(parts(&scratch, "out").len(), 3);
    assert_eq!(scratch.run("analyze out").column("outcome"), ["lose", "win", "win"]);
    scratch.run("generate --all --length 2..3 -o made/ --partition-by length").ok();
    assert_eq!(scratch.run("summarize made --by input_length").column("boards"), ["4", "8"]);
}

#[test]
fn no_partition_value_leads_outside_the_folder() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "tag,board\n../../x,++\n/,++\n..,++\na=b%20,++\n");
    scratch.run("analyze in.csv -o out/ --partition-by tag").ok();
    assert_eq!(scratch.files(), ["in.csv", "out"]);
    let mut tags = scratch.run("analyze out").column("tag");
    tags.sort();
    assert_eq!(tags, ["..", "../../x", "/", "a=b%20"]);
}

#[cfg(unix)]
#[test]
fn many_partitions_need_few_file_handles_and_have_a_limit() {
    let scratch = Scratch::new();
    let rows = |count| (0..count).map(|n| format!("{n},++\n")).collect::<String>();
    scratch
        .write("some.csv", format!("n,board\n{}", rows(300)))
        .write("all.csv", format!("n,board\n{}", rows(2001)));
    scratch.shell("ulimit -n 64; flipgame analyze some.csv -o out/ --partition-by n").ok();
    assert_eq!(parts(&scratch, "out").len(), 300);
    scratch.run("analyze all.csv -o more/ --partition-by n").fails(1, "2,000");
}

#[test]
fn other_peoples_files_are_never_removed() {
    let scratch = shards();
    scratch
        .write("theirs/notes.txt", "mine")
        .run("analyze in -o theirs/")
        .fails(2, "did not write");
    scratch.run("analyze in -o out/").ok();
    scratch.write("out/notes.txt", "mine").run("analyze in --solve -o out/").ok();
    assert_eq!(scratch.read("out/notes.txt"), "mine");
}

#[test]
fn resuming_redoes_only_what_has_changed() {
    let scratch = shards();
    let agrees_with_a_fresh_run = |flags: &str| {
        let resumed = scratch
            .run(&format!("analyze in {flags} -o out/ --resume --overwrite --summary r.json"));
        scratch.run(&format!("analyze in {flags} -o fresh/ --overwrite --summary f.json")).ok();
        assert_eq!(parts(&scratch, "out"), parts(&scratch, "fresh"));
        assert_eq!(scratch.json("r.json")["moves"], scratch.json("f.json")["moves"]);
        resumed
    };
    assert!(!agrees_with_a_fresh_run("").err.contains("kept"));
    agrees_with_a_fresh_run("").says("kept the parts of 2 inputs");
    scratch.write("in/a.csv", "n,board\n1,+++\n");
    agrees_with_a_fresh_run("").says("kept the parts of 1 input");
    fs::remove_file(scratch.path("in/b.jsonl")).unwrap();
    agrees_with_a_fresh_run("").says("kept the parts of 1 input");
    for flags in ["--solve", "--solve --misere", "--where length>2", "--partition-by length"] {
        assert!(!agrees_with_a_fresh_run(flags).err.contains("kept"), "{flags}");
        agrees_with_a_fresh_run(flags).says("kept");
    }
}

#[test]
fn a_damaged_file_fails_the_job_or_is_skipped_and_named() {
    for (name, bytes) in [
        ("in/c.csv", &b"<html>503</html>"[..]),
        ("in/c.parquet", b""),
        ("in/c.parquet", b"PAR1 and no more"),
        ("in/c.csv.gz", b"\x1f\x8b\x08\x00\x00"),
    ] {
        let scratch = shards();
        scratch.write(name, bytes).run("analyze in --union -o out.csv").fails(1, &name[3..]);
        scratch.run("analyze in --bad-files skip -o out/ --summary s.json").says(&name[3..]).ok();
        assert_eq!(parts(&scratch, "out").len(), 2);
        let skipped = &scratch.json("s.json")["inputs"][2];
        assert!(skipped["status"] == "skipped" && skipped["error"].is_string(), "{skipped}");
    }
}

#[test]
fn carried_columns_take_types() {
    let input = "n,x,ok,day,board\n7,1.5,True,2024-06-01,++\n,,,,++\n";
    let words = "analyze --columns length --format jsonl --types n=int,x=float,ok=bool,day=date";
    assert_eq!(
        pipe(words, input).ok(),
        "{\"n\":7,\"x\":1.5,\"ok\":true,\"day\":\"2024-06-01\",\"board\":\"++\",\"length\":2}\n\
         {\"n\":null,\"x\":null,\"ok\":null,\"day\":null,\"board\":\"++\",\"length\":2}\n"
    );
    pipe("analyze --types x=int", input).fails(1, "line 2");
    pipe("analyze --types y=int", input).fails(2, "\"y\"");
}

#[test]
fn a_result_may_replace_its_namesake() {
    let input = "length,board\nold,++\n";
    assert_eq!(pipe("analyze --columns length --replace", input).ok(), "length,board\n2,++\n");
    assert_eq!(pipe("analyze --columns length", input).column("input_length"), ["old"]);
}

#[test]
fn a_table_with_a_log_is_refused_by_name() {
    for (marker, name) in [
        ("t/_delta_log/00000000000000000000.json", "Delta"),
        ("t/metadata/v1.metadata.json", "Iceberg"),
        ("t/metadata/00001-2cd22b57.gz.metadata.json", "Iceberg"),
        ("t/.hoodie/hoodie.properties", "Hudi"),
    ] {
        let scratch = Scratch::new();
        scratch.write("t/2024/06/a.parquet", "").write(marker, "{}");
        for folder in [".", "t", "t/2024", "t/2024/06", "t/2024/06/a.parquet"] {
            scratch.run(&format!("analyze {folder}")).fails(1, name).says("--raw-files");
        }
        scratch.write("t/exports/a.csv", "board\n++\n").run("analyze t/exports").ok();
    }
}

#[cfg(unix)]
#[test]
fn two_partitions_never_share_a_folder() {
    let scratch = Scratch::new();
    let words = "analyze in -o out/ --partition-by k --resume";
    scratch.write("in/1.csv", "board,k\n++,a\n").run(words).ok();
    // The link stands in for a file system that ignores letter case.
    std::os::unix::fs::symlink("k=a", scratch.path("out/k=A")).ok();
    scratch.write("in/2.csv", "board,k\n++,A\n").run(words).fails(1, "one folder");
    assert_eq!(fs::read_dir(scratch.path("out/k=a")).unwrap().count(), 1);
}

#[test]
fn what_describes_a_dataset_is_skipped_with_a_notice() {
    let scratch = Scratch::new();
    scratch
        .write("d/_day=1/a.csv", "board\n++\n")
        .write("d/README.md", "---\n")
        .write("d/LICENSE", "MIT");
    assert_eq!(scratch.run("analyze d").says("README.md").says("LICENSE").column("_day"), ["1"]);
    pipe("analyze", r#"{"board":{"0":"++","1":"+++"},"n":{"0":1,"1":2}}"#)
        .fails(1, "orient=\"records\"");
    let lone_surrogate = "{\"board\":\"++\",\"note\":\"\\ud83d\"}\n";
    assert!(pipe("analyze --format jsonl", lone_surrogate).ok().contains("\"\\ud83d\""));
}

#[test]
fn a_summary_is_never_that_of_an_earlier_run() {
    let scratch = shards();
    scratch.run("analyze in --summary s.json").ok();
    let summary = scratch.json("s.json");
    assert!(
        summary["status"] == "ok"
            && summary["seconds"].is_number()
            && summary["version"].is_string()
    );
    for wrong_usage in ["--columns nothing", "--no-such-flag", "--rules 0.9", "--where x=1"] {
        scratch.run(&format!("analyze in --summary s.json {wrong_usage}")).fails(2, "");
        assert_eq!(scratch.json("s.json"), summary, "{wrong_usage}");
    }
    scratch.run("analyze missing.csv --summary s.json").fails(1, "missing.csv");
    assert_eq!(scratch.json("s.json")["status"], "failed");
    scratch
        .write("out.csv", "old")
        .run("analyze in -o out.csv --summary missing/s.json")
        .fails(1, "missing");
    assert_eq!(scratch.read("out.csv"), "old");
}

#[cfg(unix)]
#[test]
fn a_summary_records_an_interruption() {
    let scratch = Scratch::new();
    scratch.write("s.json", "{\"status\":\"ok\"}");
    let mut child = scratch.command("analyze --summary s.json -o out.csv").spawn().unwrap();
    let _open_input = child.stdin.take();
    scratch
        .wait_until(|| scratch.files().iter().filter(|name| name.ends_with(".tmp")).count() == 2);
    scratch.shell(&format!("kill -TERM {}", child.id())).ok();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(scratch.json("s.json")["status"], "interrupted");
    assert_eq!(scratch.files(), ["s.json"]);
}

#[cfg(unix)]
#[test]
fn scores_are_whole_even_if_the_reader_leaves() {
    let scratch = Scratch::new();
    scratch.write("in.csv", format!("board,answer\n{}", "++++,1\n".repeat(200_000)));
    scratch.shell("flipgame grade in.csv --answer-column answer --scores s.csv | head -n 1").ok();
    assert_eq!(crate::scratch::records(&scratch.read("s.csv"))[0]["answers"], "200000");
}

#[test]
fn json_progress_is_all_that_standard_error_holds() {
    let ran = shards().run("analyze in --progress json");
    let lines: Vec<serde_json::Value> =
        ran.err.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.last().unwrap()["boards"], 3);
}

#[test]
fn a_folder_whose_files_may_not_be_its_rows_is_read_only_on_request() {
    for (mark, cause) in [
        ("t/_flipgame/version-2", "no _SUCCESS"),
        ("t/_spark_metadata/0", "streaming sink"),
        ("t/day=1/_started_7", "marks"),
        ("t/day=1/_committed_7", "marks"),
    ] {
        let scratch = Scratch::new();
        scratch.write("t/day=1/a.csv", "board\n++\n").write(mark, "");
        for folder in [".", "t", "t/day=1"] {
            scratch.run(&format!("summarize {folder}")).fails(1, cause).says("--raw-files");
            assert_eq!(
                scratch.run(&format!("analyze {folder} --raw-files")).column("board"),
                ["++"]
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_is_named_twice_is_refused() {
    let scratch = shards();
    scratch.shell("ln -s in/a.csv link.csv; ln in/a.csv twin.csv").ok();
    for second in ["in", "in/a.csv", "./in/../in/a.csv", "link.csv", "twin.csv", "- < in/a.csv"] {
        scratch.shell(&format!("flipgame summarize in {second}")).fails(2, "named twice");
    }
}
