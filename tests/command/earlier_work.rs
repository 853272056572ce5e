//! An output folder never loses earlier work, whatever the next job is and however it ends.

use std::collections::BTreeMap;
use std::fs;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::folders::parts;
use crate::scratch::{Ran, Scratch, finish};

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
fn with_faulty_disk(scratch: Scratch) -> Scratch {
    scratch.write("disk.c", include_str!("faulty_disk.c"));
    scratch.shell("cc -shared -fPIC -std=gnu11 -o disk.so disk.c -ldl").ok();
    scratch
}

fn run_with_fault(scratch: &Scratch, fault: &str, words: &str) -> Ran {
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

/// For each input that has parts: the header and the rows of all of them.
fn held(scratch: &Scratch) -> BTreeMap<usize, (Vec<String>, Vec<String>)> {
    let mut held = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for (name, bytes) in parts(scratch, "res") {
        let day = name.split("part-day").nth(1).unwrap()[..1].parse().unwrap();
        let text = String::from_utf8(bytes).unwrap();
        let (headers, numbers) = held.entry(day).or_default();
        headers.push(text.lines().next().unwrap().to_string());
        numbers.extend(text.lines().skip(1).map(|row| row[..2].to_string()));
    }
    held
}

#[test]
fn no_sequence_of_jobs_failures_and_kills_loses_a_part_or_doubles_a_row() {
    let scratch = with_faulty_disk(Scratch::new());
    let numbers = |day: usize| [1, 2, 3].map(|row| format!("{day}{row}"));
    for day in 0..4 {
        let [a, b, c] = numbers(day);
        scratch.write(&format!("day{day}.csv"), format!("n,board\n{a},++\n{b},+++++\n{c},++\n"));
    }
    scratch.write("bad.csv", "n,board\n9,+x\n");
    let mut random = ChaCha8Rng::seed_from_u64(23);
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let mut endings = BTreeMap::<_, usize>::new();
    for step in 0..400 {
        if step % 25 == 0 {
            let _ = fs::remove_dir_all(scratch.path("res"));
        }
        let named: Vec<_> = (0..4).filter(|day| *day == step % 4 || below(2) == 0).collect();
        let inputs: String = named.iter().map(|day| format!(" day{day}.csv")).collect();
        let failure = [" bad.csv", "", "", "", ""][below(5)];
        let options = ["", "", "--solve", "--partition-by outcome"][below(4)];
        let mode = ["", "--append", "--append", "--overwrite"][below(4)];
        let resume = ["", "--resume"][below(2)];
        let kill_at = [0, 1 + below(12)][below(2)];
        let words = format!("analyze{inputs}{failure} {options} {mode} {resume} -o res/");

        let (before, parts_before) = (held(&scratch), parts(&scratch, "res"));
        let status = run_with_fault(&scratch, &kill_at.to_string(), &words).status;
        *endings.entry(status).or_default() += 1;
        let (after, parts_after) = (held(&scratch), parts(&scratch, "res"));
        let context = format!("step {step}: {words}, killed at {kill_at}, ended with {status:?}");

        for (day, (_, rows)) in &before {
            let may_go =
                mode == "--overwrite" && !named.contains(day) && !matches!(status, Some(1 | 2));
            let stays = |row| after.get(day).is_some_and(|(_, rows)| rows.contains(row));
            assert!(may_go || rows.iter().all(stays), "{context}: day {day} lost rows");
        }
        if let Some(1 | 2) = status {
            assert!(
                parts_before.iter().all(|(name, old)| parts_after.get(name) == Some(old)),
                "{context}"
            );
        }
        if status == Some(0) {
            assert!(scratch.path("res/_SUCCESS").exists(), "{context}");
            assert!(named.iter().all(|day| after.contains_key(day)), "{context}");
            assert!(mode == "--append" || after.len() == named.len(), "{context}");
        }
        if scratch.path("res/_SUCCESS").exists() {
            let header = &after.values().next().unwrap().0[0];
            let is_partitioned = |name: &String| name.contains('=');
            assert!(
                parts_after.keys().all(is_partitioned) || !parts_after.keys().any(is_partitioned)
            );
            for (&day, (headers, rows)) in &after {
                let mut rows = rows.clone();
                rows.sort();
                assert_eq!(rows, numbers(day), "{context}");
                assert!(headers.iter().all(|other| other == header), "{context}");
            }
        }
    }
    assert!(endings.len() == 4 && endings.values().all(|&count| count >= 20), "{endings:?}");
}
