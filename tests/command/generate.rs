use std::collections::{BTreeMap, HashSet};

use crate::scratch::{Record, pipe, run};

/// The generated rows, with their length, key and outcome.
fn generate(flags: &str, game: &str) -> Vec<Record> {
    pipe(
        &format!("analyze --columns length,key,outcome {game}"),
        run(&format!("generate {flags} {game}")).ok(),
    )
    .records()
}

fn counts(rows: &[Record], columns: &[&str]) -> BTreeMap<Vec<String>, usize> {
    let mut counts = BTreeMap::new();
    rows.iter().for_each(|row| {
        *counts.entry(columns.iter().map(|&name| row[name].clone()).collect()).or_default() += 1
    });
    counts
}

#[track_caller]
fn assert_balanced(rows: &[Record], within: &[&str]) {
    let (wins, losses): (Vec<_>, Vec<_>) =
        rows.iter().cloned().partition(|row| row["outcome"] == "win");
    assert_eq!(counts(&wins, within), counts(&losses, within));
}

#[test]
fn all_boards_come_in_dictionary_order() {
    assert_eq!(
        run("generate --length 1..2 --all").ok(),
        "id,board\n1,+\n2,-\n3,++\n4,+-\n5,-+\n6,--\n"
    );
    let boards = run("generate --length 16 --all").column("board");
    assert!(boards.len() == 1 << 16 && boards.is_sorted_by(|a, b| a < b));
    run("generate --length 40 --all").fails(1, "1,099,511,627,776 boards");
}

/// Users' datasets depend on these bytes: a change here breaks a promise.
#[test]
fn a_seed_always_gives_the_same_bytes() {
    assert_eq!(
        run("generate --length 12 --count 2 --seed 1").ok(),
        "id,board\n1,--+--+--++++\n2,-+---+-+-+++\n"
    );
    for (flags, pinned) in [
        ("--length 8..70 --count 100000", 0x2ddd372f),
        ("--length 20 --count 100000 --density 0.3", 0xd85664ff),
        (
            "--length 1..30 --count 50000 --balance --split a=0.7,b=0.2,c=0.1 --split-seed 2 --split-by key",
            0x8f23e759,
        ),
        (
            "--length 3..16 --count 30000 --unique board --split a=0.5,b=0.5 --split-by board",
            0x91cbdeef,
        ),
        ("--length 12..32 --count 1000 --unique key --balance", 0xf093630d),
    ] {
        for threads in [1, 3] {
            let mut checksum = flate2::Crc::new();
            checksum
                .update(run(&format!("generate --seed 42 -j {threads} {flags}")).ok().as_bytes());
            assert_eq!(checksum.sum(), pinned, "{flags}");
        }
    }
}

#[test]
fn a_picked_seed_is_printed() {
    let ran = run("generate --length 30 --count 5 -q");
    let seed = ran.err.split(' ').nth(1).unwrap().to_string();
    assert_eq!(ran.ok(), run(&format!("generate --length 30 --count 5 --seed {seed}")).ok());
}

#[test]
fn the_count_is_shared_evenly_and_the_density_holds() {
    let rows = generate("--length 50..56 --count 10001 --seed 1 --density 0.3", "");
    assert!(counts(&rows, &["length"]).values().all(|count| (1428..=1429).contains(count)));
    let cells: String = rows.iter().map(|row| &row["board"][..]).collect();
    assert_eq!(rows.len(), 10_001);
    assert!((cells.matches('+').count() as f64 / cells.len() as f64 - 0.3).abs() < 0.003);
}

#[test]
fn no_key_is_in_two_splits_and_each_gets_its_balanced_quota() {
    for game in ["", "--rules kayles --circular", "--misere"] {
        let rows = generate(
            "--length 12..32 --count 4200 --seed 1 --balance --split train=0.8,val=0.1,test=0.1",
            game,
        );
        assert_eq!(counts(&rows, &["split"]).into_values().collect::<Vec<_>>(), [420, 3360, 420]);
        assert!(counts(&rows, &["length"]).values().all(|&count| count == 200));
        assert_balanced(&rows, &["length", "split"]);
        assert_eq!(counts(&rows, &["key"]).len(), counts(&rows, &["key", "split"]).len());

        // Mirrored copies, labelled by `analyze`, land on the same side.
        let mirrored: String = rows
            .iter()
            .map(|row| row["board"].chars().rev().chain(['\n']).collect::<String>())
            .collect();
        let labels = pipe(&format!("analyze --split train=0.8,val=0.1,test=0.1 {game}"), mirrored)
            .says("split val: 420 rows, ")
            .column("split");
        assert!(labels.iter().eq(rows.iter().map(|row| &row["split"])));
    }
    run("generate --length 8 --count 1000 --seed 1 --split a=0.5,b=0.5")
        .says("distinct games")
        .says("depends on a few games");
}

#[test]
fn a_length_that_runs_out_passes_its_share_on() {
    let flags = "--length 1..10 --count 1000 --seed 1 --unique board";
    let boards = run(&format!("generate {flags}")).says("ran out").column("board");
    assert_eq!(boards.iter().collect::<HashSet<_>>().len(), 1000);
    assert_eq!(boards.iter().filter(|board| board.len() <= 7).count(), 254);

    let rows = generate("--length 1..12 --count 600 --seed 1 --unique board --balance", "");
    assert_eq!(counts(&rows, &["board"]).len(), 600);
    assert_balanced(&rows, &["length"]);
}

#[test]
fn even_the_rarest_keys_are_found() {
    assert_eq!(
        counts(&generate("--length 12..32 --count 3301 --seed 1 --unique key", ""), &["key"]).len(),
        3301
    );
    let all = counts(&generate("--length 8..9 --all", "--circular"), &["key"]).len();
    let rows =
        generate(&format!("--length 8..9 --count {all} --seed 1 --unique key"), "--circular");
    assert_eq!(counts(&rows, &["key"]).len(), all);
}

#[test]
fn a_request_that_cannot_be_met_ends_with_the_reason() {
    for (flags, reason) in [
        ("--length 3 --count 9 --unique board", "only 8 distinct boards"),
        ("--length 12..32 --count 3302 --unique key", "only 3,301 distinct keys"),
        ("--length 1 --count 10 --balance", "as many wins as losses"),
        ("--length 20 --count 11 --balance", "even --count"),
        ("--length 40 --count 10 --density 0 --balance", "found only 0"),
        ("--length 40 --count 10 --density 1 --unique board", "found only 1"),
        ("--length 3 --count 8 --unique board --balance", "found only 6"),
        ("--length 1 --count 10 --split a=0.5,b=0.5", "for split"),
    ] {
        assert_eq!(run(&format!("generate --seed 1 {flags}")).fails(1, reason).out, "");
    }
    for flags in [
        "--length 0 --all",
        "--length 5..3 --all",
        "--length 5",
        "--length 5 --all --balance",
        "--length 5 --count 1 --density 2",
    ] {
        run(&format!("generate {flags}")).fails(2, "error");
    }
}
