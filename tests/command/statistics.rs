//! The statistics of `summarize`, and `analyze --unique`, against plain loops over all rows.

use std::collections::{BTreeMap, BTreeSet};

use crate::brute_force::{SETTINGS, all_records};
use crate::scratch::{Record, Scratch, pipe, run};

fn boards_of(records: &[Record]) -> String {
    records.iter().map(|record| format!("{}\n", record["board"])).collect()
}

#[test]
fn the_statistics_of_all_boards_of_up_to_ten_cells_are_those_of_brute_force() {
    for game in SETTINGS {
        let records = all_records(game, 10);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for record in &records {
            groups
                .entry((record["length"].parse::<u64>().unwrap(), &record["outcome"]))
                .or_default()
                .push(record);
        }
        let words = format!(
            "summarize {} --by length,outcome --of remoteness,move_count --distinct key",
            game.flags()
        );
        let found = pipe(&words, boards_of(&records)).records();
        assert_eq!(found.len(), groups.len());
        for (found, ((length, outcome), rows)) in found.iter().zip(groups) {
            assert_eq!((&found["length"], &found["outcome"]), (&length.to_string(), outcome));
            let keys: BTreeSet<_> = rows.iter().map(|row| &row["key"]).collect();
            assert_eq!(found["distinct_key"], keys.len().to_string());
            for column in ["remoteness", "move_count"] {
                let mut values: Vec<f64> =
                    rows.iter().map(|row| row[column].parse().unwrap()).collect();
                values.sort_by(f64::total_cmp);
                let len = values.len();
                let mean = values.iter().sum::<f64>() / len as f64;
                let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                    / (len - 1) as f64;
                let median = (values[(len - 1) / 2] + values[len / 2]) / 2.0;
                for (name, expected) in [
                    ("mean", mean),
                    ("sd", variance.sqrt()),
                    ("min", values[0]),
                    ("median", median),
                    ("max", values[len - 1]),
                ] {
                    let text = &found[&format!("{name}_{column}")];
                    let agrees = text
                        .parse::<f64>()
                        .map_or(expected.is_nan(), |found| (found - expected).abs() < 1e-9);
                    assert!(
                        agrees,
                        "{game:?}, {length} {outcome}: {name}_{column} is {text}, not {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn statistics_take_large_values_and_no_rows() {
    let boards = [1, 200, 1000, 5000].map(|len| "+".repeat(len)).join("\n");
    let total = pipe("summarize --by none --of length --distinct board", boards).ok();
    assert!(total.ends_with(",1550.250000000,2340.007175915,1,600.000000000,5000,4\n"), "{total}");
    assert!(
        pipe("summarize --by none --of length --distinct game", "board\n")
            .ok()
            .ends_with(",0,,,,,,0\n")
    );
    pipe("summarize --of outcome", "++\n").fails(2, "whole numbers");
    pipe("summarize --by length,length", "++\n").fails(2, "twice");
}

#[test]
fn top_keeps_the_largest_groups_and_ties_stay_in_order() {
    let rows =
        pipe("summarize --by team --top 3", "team,board\nd,+\nc,+\nb,+\nc,++\na,++\nc,-\nd,+\n");
    assert_eq!(rows.column("team"), ["c", "d", "a"]);
}

#[test]
fn many_groups_come_in_order_whatever_the_threads() {
    let boards = run("generate --length 17..22 --count 120000 --seed 1").ok();
    let mut expected = BTreeMap::<_, usize>::new();
    boards
        .lines()
        .skip(1)
        .for_each(|row| *expected.entry(row.split_once(',').unwrap().1).or_default() += 1);
    for threads in [1, 3] {
        let table = pipe(&format!("summarize --by board -j {threads}"), &boards).ok();
        let found =
            table.lines().skip(1).map(|row| row.split(',').take(2).collect::<Vec<_>>().join(","));
        assert!(found.eq(expected.iter().map(|(board, rows)| format!("{board},{rows}"))));
    }
}

#[test]
fn unique_keeps_the_first_row_of_each_whatever_the_threads() {
    let scratch = Scratch::new();
    scratch.run("generate --length 10..18 --count 150000 --seed 2 -o in.csv").ok();
    let all = scratch.run("analyze in.csv --columns key,game_key").records();
    for (what, column) in [("board", "board"), ("key", "key"), ("game", "game_key")] {
        let mut seen = BTreeSet::new();
        let firsts: Vec<_> = all
            .iter()
            .filter(|row| seen.insert(&row[column]))
            .map(|row| row["id"].clone())
            .collect();
        for threads in [1, 3] {
            let words = format!("analyze in.csv --unique {what} -j {threads} --summary run.json");
            assert!(scratch.run(&words).column("id") == firsts, "{words}");
            assert_eq!(scratch.json("run.json")["duplicate_rows"], all.len() - firsts.len());
        }
    }
    scratch.run("analyze in.csv --unique key -o parts/ --resume").fails(2, "every row");
}

#[test]
fn unique_agrees_with_brute_force_and_comes_after_the_filters() {
    for game in SETTINGS {
        let records = all_records(game, 10);
        let mut seen = BTreeSet::new();
        let firsts = records.iter().filter(|row| row["length"] == "9" && seen.insert(&row["key"]));
        let found = pipe(
            &format!("analyze {} --unique key --where length=9", game.flags()),
            boards_of(&records),
        );
        assert!(found.column("board").iter().eq(firsts.map(|row| &row["board"])), "{game:?}");
    }
}
