//! Splits and confidence intervals are sound without extra flags.

use std::collections::{BTreeMap, BTreeSet};

#[cfg(feature = "parquet")]
use crate::scratch::Scratch;
use crate::scratch::{Record, pipe, run};

fn scores(flags: &str, rows: &str) -> Vec<Record> {
    let words = format!("grade --answer-column answer -o /dev/null --scores - {flags}");
    pipe(&words, format!("board,player,answer\n{rows}")).records()
}

#[test]
fn no_game_is_in_two_splits_and_the_summary_counts_them() {
    let split = "--split train=0.8,test=0.2";
    let made = run(&format!("generate --length 12..24 --count 3000 --seed 1 {split}"));
    let labelled = pipe(&format!("analyze --keep board --columns length {split}"), &made.out);
    for ran in [made, labelled] {
        let mut games = BTreeMap::<_, Vec<_>>::new();
        for row in pipe("analyze --columns game_key", &ran.out).records() {
            games.entry(row["split"].clone()).or_default().push(row["game_key"].clone());
        }
        let [train, test] = ["train", "test"].map(|name| BTreeSet::from_iter(&games[name]));
        assert!(train.is_disjoint(&test));
        ran.says(&format!(
            "split test: {} rows, {} distinct games",
            games["test"].len(),
            test.len()
        ));
    }
}

#[test]
fn repeated_samples_of_a_game_do_not_narrow_the_interval() {
    let rows = "++++,a,1\n++++++,a,0\n".repeat(100);
    let low = |flags: &str| scores(flags, &rows)[0]["low"].parse::<f64>().unwrap();
    assert_eq!(scores("", &rows), scores("--cluster game_key", &rows));
    assert!(low("") < 0.1 && low("--cluster none") > 0.4);
}

#[test]
fn two_differences_are_opposite() {
    let rows =
        "++++,a,1\n".repeat(9) + "++++++,a,0\n++++,b,0\n++++++,b,2\n++,a,0\n++,b,7\n++,b,0\n";
    for cluster in ["game_key", "none", "player"] {
        let difference = |baseline: &str, group: usize| {
            let flags = format!("--by player --cluster {cluster} --baseline player={baseline}");
            let row = scores(&flags, &rows).remove(group);
            ["difference", "difference_low", "difference_high"]
                .map(|name| row[name].parse::<f64>().unwrap())
        };
        let ([mean, low, high], opposite) = (difference("b", 0), difference("a", 1));
        assert_eq!([-mean, -high, -low], opposite);
        assert!((mean - (1.0 - 1.0 + 0.5) / 3.0).abs() < 1e-8);
    }
}

#[test]
fn illegal_answers_are_counted_on_lost_boards_too() {
    let found = scores("", "+++++,a,9\n++++,a,9\n++++,a,1\n").remove(0);
    assert_eq!([&found["illegal"], &found["judged"]], ["2", "2"]);
}

#[test]
fn quiet_keeps_the_warnings() {
    let words = "analyze --split a=0.5,b=0.5";
    let said = pipe(&format!("{words} -q"), "++\n").says("is empty").err;
    assert!(said.lines().all(|line| line.starts_with("warning: ")), "{said}");
    pipe(&format!("{words} --progress json"), "++\n").says("is empty");
}

#[cfg(feature = "parquet")]
#[test]
fn a_file_that_states_another_game_stops_a_job_that_does_not_name_its_own() {
    let scratch = Scratch::new();
    for (made, forgetful) in
        [("--misere", "--circular"), ("--circular", ""), ("--rules kayles", "--misere")]
    {
        scratch.run(&format!("generate --all --length 3 {made} -o in.parquet")).ok();
        for words in ["analyze", "summarize", "analyze --bad-files skip"] {
            scratch.run(&format!("{words} in.parquet {forgetful}")).fails(1, "--rules flip");
            scratch.run(&format!("{words} in.parquet {made}")).ok();
            scratch.run(&format!("{words} in.parquet --rules flip")).ok();
        }
    }
    scratch.run("generate --all --length 3 -o in.parquet").ok();
    scratch.run("analyze in.parquet --misere").ok();
}
