//! An output folder never loses earlier work, whatever the next job is and however it ends.

use crate::folders::parts;
use crate::scratch::{RunResult, Scratch, finish};

fn days() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("day1.csv", "n,board\n1,++\n").write("day2.csv", "n,board\n2,+++++\n");
    scratch.write("bad.csv", "n,board\n3,+x\n").run("analyze day1.csv -o res/").ok();
    scratch
}

fn rows(scratch: &Scratch) -> Vec<String> {
    scratch.run("analyze res").column("n")
}

/// Builds the library that makes the disk misbehave.
pub fn with_faulty_disk(scratch: Scratch) -> Scratch {
    scratch.write("disk.c", include_str!("faulty_disk.c"));
    scratch.shell("cc -shared -fPIC -std=gnu11 -o disk.so disk.c -ldl").ok();
    scratch
}

pub fn run_with_fault(scratch: &Scratch, fault: &str, words: &str) -> RunResult {
    let mut command = scratch.command(words);
    command.env("LD_PRELOAD", scratch.path("disk.so")).env("FAULT", fault);
    finish(command, b"")
}

#[test]
fn the_parts_of_other_inputs_stay_unless_the_job_says_otherwise() {
    let scratch = days();
    for words in ["analyze day2.csv", "analyze day2.csv --resume", "analyze -", "census --length 3"]
    {
        scratch.run(&format!("{words} -o res/")).fails(2, "--append").says("--overwrite");
    }
    scratch.run("analyze day2.csv -o res/ --append --overwrite").fails(2, "one of the two");
    scratch.run("analyze day2.csv -o res/ --append").ok();
    assert_eq!(rows(&scratch), ["1", "2"]);
    scratch.run("analyze day2.csv -o res/ --overwrite").ok();
    assert_eq!(rows(&scratch), ["2"]);
}

#[test]
fn rows_from_no_file_are_the_same_input_only_if_their_recipe_is() {
    let scratch = days();
    for _ in 0..2 {
        scratch.shell("cat day2.csv | flipgame analyze -o res/ --append").ok();
        scratch.run("generate --length 9 --count 2 --seed 1 -o made/").ok();
    }
    assert_eq!(rows(&scratch), ["1", "2", "2"]);
    scratch.run("generate --length 9 --count 2 --seed 2 -o made/").fails(2, "--append");
}

#[test]
fn only_parts_of_the_same_table_are_appended() {
    let scratch = days();
    for flags in
        ["--solve", "--misere", "--rules kayles", "--format tsv", "--where n=2", "--partition-by n"]
    {
        scratch
            .run(&format!("analyze day2.csv -o res/ --append {flags}"))
            .fails(2, "repeat the options");
    }
    scratch.write("day3.txt", "title\nn;board\n3;+\n");
    scratch.run("analyze day3.txt -o res/ --append --skip-rows 1 --delimiter ; -j 1").ok();
    assert_eq!(rows(&scratch), ["1", "3"]);
}

#[test]
fn an_input_is_known_however_it_is_spelt_and_wherever_both_are_moved() {
    let scratch = days();
    scratch.shell("ln -s day1.csv link.csv; mkdir d").ok();
    for name in ["./day1.csv", "d/../day1.csv", "link.csv", "$PWD/day1.csv"] {
        scratch.shell(&format!("flipgame analyze {name} -o res/ --append")).ok();
    }
    let before = parts(&scratch, "res");
    scratch.shell("mv day1.csv res d").ok();
    scratch.run("analyze d/day1.csv -o d/res/ --append --resume").says("kept the parts").ok();
    assert_eq!((before.len(), parts(&scratch, "d/res")), (1, before));
}

#[test]
fn a_failed_job_changes_nothing_and_resumes_where_it_stopped() {
    let scratch = days();
    let before = parts(&scratch, "res");
    for flags in ["--overwrite", "--append", "day1.csv --solve", "day1.csv --solve --resume"] {
        scratch.run(&format!("analyze {flags} day2.csv bad.csv -o res/")).fails(1, "bad.csv");
        assert_eq!((rows(&scratch), parts(&scratch, "res")), (vec!["1".into()], before.clone()));
    }
    scratch.write("bad.csv", "n,board\n3,++\n");
    scratch
        .run("analyze day1.csv day2.csv bad.csv --solve --resume -o res/")
        .says("parts of 2 inputs")
        .ok();
    assert_eq!(rows(&scratch), ["3", "1", "2"]);
}

#[test]
fn a_skipped_input_keeps_its_earlier_parts() {
    let scratch = days();
    let words = "analyze day1.csv day2.csv --bad-files skip -o res/";
    scratch.write("day1.csv", "<html>").run(words).says("earlier parts stay").ok();
    scratch.run(&format!("{words} --solve")).fails(1, "--overwrite");
    assert_eq!(rows(&scratch), ["1", "2"]);
}

#[test]
fn a_users_copy_of_a_part_is_neither_removed_nor_replaced_nor_read_twice() {
    let scratch = days();
    let part = parts(&scratch, "res").into_keys().next().unwrap();
    let copies =
        [part.replace(".csv", ".tsv"), format!("old=1/{part}"), part.replace("day1", "mine")];
    for copy in &copies {
        scratch.write(&format!("res/{copy}"), "mine");
    }
    scratch.run("analyze res").fails(1, "the same rows");
    scratch.run("analyze day1.csv --format tsv -o res/").fails(2, "did not write");
    scratch.run("analyze day1.csv --solve -o res/").ok();
    scratch.run("analyze day2.csv --overwrite -o res/").ok();
    assert!(copies.iter().all(|copy| scratch.read(&format!("res/{copy}")) == "mine"));
}

#[test]
fn no_link_leads_from_the_inputs_into_the_output() {
    for link in ["ln -s ../res in/link", "ln -s ../res/part-* in/a.csv"] {
        let scratch = days();
        scratch.shell(&format!("mkdir in; cd in; {}", link.replace("in/", ""))).ok();
        scratch.run("analyze in -o res/ --overwrite").fails(2, "inside each other");
        assert_eq!(rows(&scratch), ["1"]);
    }
}

#[test]
fn placeholders_and_the_own_summary_leave_a_folder_empty() {
    let scratch = days();
    scratch.write("a/.gitkeep", "").write("a/lost+found/7", "x").write("a/run.json", "{}");
    for folder in ["a", "a", "new"] {
        scratch.run(&format!("analyze day1.csv -o {folder}/ --summary {folder}/run.json")).ok();
        assert_eq!(scratch.run(&format!("analyze {folder}")).column("n"), ["1"]);
    }
}

#[test]
fn an_error_on_close_fails_the_job_and_a_missing_fsync_does_not() {
    let scratch = with_faulty_disk(days());
    scratch.write("out.csv", "old");
    let before = parts(&scratch, "res");
    for output in ["out.csv", "out.csv.gz", "res/", "new/", "split/ --partition-by n"] {
        run_with_fault(&scratch, "close", &format!("analyze day1.csv --solve -o {output}"))
            .fails(1, "quota");
    }
    run_with_fault(&scratch, "close", "analyze day1.csv --rejects out.csv").fails(1, "quota");
    assert_eq!((scratch.read("out.csv"), parts(&scratch, "res")), ("old".into(), before));
    assert!(!scratch.path("new/_SUCCESS").exists() && !scratch.path("out.csv.gz").exists());
    for output in ["out.csv", "res/"] {
        run_with_fault(&scratch, "fsync", &format!("analyze day1.csv -o {output}")).ok();
    }
}
