//! The census against brute force, and against its recurrence in the plainest form.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use crate::brute_force::{Boards, Game};
use crate::scratch::run;

#[test]
fn every_mode_equals_brute_force() {
    for game in ["0.07", "0.77", "0.123"].into_iter().flat_map(Game::every_way) {
        let (mut by_value, mut by_outcome) =
            (String::from("length,grundy,boards,example\n"), Vec::new());
        for len in 1..=if game.rules == "0.07" { 14 } else { 11 } {
            let (boards, mut groups, mut weight) = (Boards::solve(game, len), BTreeMap::new(), 0.0);
            for (board, solved) in boards.solved.iter().enumerate() {
                let (text, pluses) = (boards.text(board), board.count_ones() as i32);
                let group = groups.entry(solved.grundy).or_insert((0, text.clone()));
                *group = (group.0 + 1, text.min(group.1.clone()));
                weight +=
                    f64::from(solved.wins) * 0.7f64.powi(pluses) * 0.3f64.powi(len as i32 - pluses);
            }
            by_outcome.push((groups.get(&0).map_or(0, |group| group.0), weight));
            for (value, (count, first)) in groups {
                by_value += &format!("{len},{value},{count},{first}\n");
            }
        }
        let words = format!("census --length 1..{} {}", by_outcome.len(), game.flags());
        assert_eq!(run(&format!("{words} --by grundy --example")).ok(), by_value, "{game:?}");
        let rows = run(&format!("{words} --density 0.7")).records();
        assert_eq!(rows.len(), by_outcome.len());
        for (row, (losses, weight)) in rows.iter().zip(by_outcome) {
            assert_eq!(row["losses"], losses.to_string(), "{game:?}");
            assert!((row["win_rate"].parse::<f64>().unwrap() - weight).abs() < 1e-9, "{game:?}");
        }
    }
}

#[test]
fn long_boards_equal_the_plain_recurrence() {
    const LONGEST: usize = 300;
    for rules in ["0.07", "0.77", "0.6"] {
        let values = run(&format!("values --rules {rules} --up-to {LONGEST}")).column("grundy");
        let values: Vec<usize> = values.iter().map(|value| value.parse().unwrap()).collect();
        let (mut counts, mut expected) =
            (Vec::<BTreeMap<usize, BigUint>>::new(), String::from("length,grundy,boards\n"));
        for len in 0..=LONGEST {
            let mut boards = BTreeMap::from([(values[len], BigUint::from(1u8))]);
            for (before, counts) in counts.iter().enumerate() {
                for (value, count) in counts {
                    *boards.entry(value ^ values[len - before - 1]).or_default() += count;
                }
            }
            for (value, count) in boards.iter().filter(|_| len > 0) {
                expected += &format!("{len},{value},{count}\n");
            }
            counts.push(boards);
        }
        assert!(
            run(&format!("census --rules {rules} --length 1..{LONGEST} --by grundy")).ok()
                == expected,
            "{rules}"
        );
    }
}

#[test]
fn known_counts_a_page_and_the_limits() {
    assert_eq!(run("census --length 20").column("losses"), ["370716"]);
    let rate: f64 = run("census --length 1000").column("win_rate")[0].parse().unwrap();
    assert_eq!(format!("{:.6}", 1.0 - rate), "0.245371");
    let rows = run("census --length 1..80 --by grundy").records();
    assert_eq!(rows.iter().find(|row| row["grundy"] == "8").unwrap()["length"], "69");
    assert!(run("census --length 1..30 --format html").ok().contains("<svg"));
    run("census --length 100001").fails(1, "100,000");
}
