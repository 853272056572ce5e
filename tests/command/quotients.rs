//! Misère quotients against the search, and against Plambeck and Siegel, "Misère quotients for
//! impartial games" (2008).

use crate::scratch::{pipe, run};

#[test]
fn published_quotients() {
    for (rules, order, losing, period) in [("0.77", "40", "9", "12"), ("0.123", "20", "5", "5")] {
        let words = format!("values --misere --rules {rules} --up-to 200");
        let rows = run(&format!("{words} --quotient")).records();
        assert_eq!([&rows[200]["order"], &rows[200]["losing_elements"]], [order, losing]);
        assert_eq!(run(&format!("{words} --period")).column("period"), [period]);
    }
    let orders = run("values --misere --quotient --up-to 30").column("order");
    assert_eq!([24, 26, 29, 30].map(|run| &orders[run][..]), ["24", "144", "176", "360"]);
}

#[track_caller]
fn assert_solvers_agree(flags: &str, boards: &str) {
    let solve = |solver| pipe(&format!("analyze --misere {flags} --solver {solver}"), boards).ok();
    assert!(solve("auto") == solve("search"), "{flags}");
}

#[test]
fn every_flip_game_position_up_to_40_cells() {
    let boards = run("generate --all --unique key --length 1..40").ok();
    assert!(boards.lines().count() > 10_000);
    assert_solvers_agree("--columns outcome,winning_starts", &boards);
    assert_solvers_agree("--columns grundy", &boards);
}

#[test]
fn samples_under_twenty_other_codes() {
    let codes = "77 123 137 4 6 15 007 3 0425 17 75 34 52 26 16 56 36 71 145 644";
    for (seed, code) in codes.split(' ').enumerate() {
        let boards =
            run(&format!("generate --length 8..30 --count 400 --density 0.8 --seed {seed}")).ok();
        assert_solvers_agree(
            &format!("--rules 0.{code} --columns outcome,winning_starts"),
            &boards,
        );
        assert_solvers_agree(
            &format!("--rules 0.{code} --circular --columns move_grundies"),
            &boards,
        );
    }
}

#[test]
fn long_boards_need_no_search() {
    let boards = run("generate --length 500 --count 200 --seed 1").ok();
    for rules in ["0.07", "kayles"] {
        let words = format!("analyze --misere --rules {rules} --search-limit 1 --solve");
        for row in pipe(&words, &boards).records() {
            assert_eq!(row["outcome"] == "win", !row["winning_moves"].is_empty());
        }
    }
    let words = "analyze --misere --rules kayles --columns outcome";
    assert_eq!(pipe(words, "+".repeat(1_000_000)).column("outcome"), ["win"]);
}
