//! `game_key` against whole game trees, and what depends on it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::brute_force::{Boards, Game};
use crate::scratch::{Scratch, pipe, run};

/// The number of distinct keys, of distinct trees, and of distinct pairs of both.
fn distinct(game: Game, longest: usize) -> [usize; 3] {
    let (mut numbers, mut trees, mut text) = (HashMap::new(), Vec::new(), String::new());
    for boards in (1..=longest).map(|len| Boards::solve(game, len)) {
        let first = trees.len();
        for (board, solved) in boards.solved.iter().enumerate() {
            let options: BTreeSet<usize> =
                solved.moves.iter().map(|step| trees[first + step.next]).collect();
            let next = numbers.len();
            trees.push(*numbers.entry(options).or_insert(next));
            text += &(boards.text(board) + "\n");
        }
    }
    let keys =
        pipe(&format!("analyze --columns game_key {}", game.flags()), text).column("game_key");
    let pairs: HashSet<_> = keys.iter().zip(&trees).collect();
    [keys.iter().collect::<HashSet<_>>().len(), numbers.len(), pairs.len()]
}

#[test]
fn flip_game_boards_share_a_key_exactly_when_their_trees_are_equal() {
    let [keys, trees, pairs] = distinct(Game::FLIP, 14);
    assert_eq!([keys, trees], [pairs; 2]);
}

#[test]
fn under_other_rules_equal_keys_mean_equal_trees() {
    for game in ["0.07", "0.77", "0.137", "0.4", "0.6", "0.15", "0.007", "0.3", "0.0425"]
        .into_iter()
        .flat_map(Game::every_way)
    {
        let [keys, _, pairs] = distinct(game, 11);
        assert_eq!(keys, pairs, "{game:?}");
    }
}

#[test]
fn no_game_crosses_a_split_or_an_exclusion() {
    let scratch = Scratch::new();
    let generate = "generate --length 20..30 --count 600";
    scratch
        .run(&format!("{generate} --seed 1 --split a=0.5,b=0.5 --split-by game -o old.csv"))
        .ok();
    scratch.run(&format!("{generate} --seed 2 --density 0.8 --exclude old.csv -o new.csv")).ok();
    let games = |words: &str| -> HashSet<_> {
        scratch
            .run(&format!("analyze --columns game_key {words}"))
            .column("game_key")
            .into_iter()
            .collect()
    };
    let [a, b, new] = ["old.csv --where split=a", "old.csv --where split=b", "new.csv"].map(games);
    assert!(a.len().min(b.len()).min(new.len()) > 10);
    assert!(a.is_disjoint(&b) && new.is_disjoint(&a) && new.is_disjoint(&b));
}

#[test]
fn each_position_is_listed_once() {
    for game in ["0.07", "0.137"].into_iter().flat_map(Game::every_way) {
        for (unique, column) in [("key", "key"), ("game", "game_key")] {
            let keys = |flag: &str| {
                let boards =
                    run(&format!("generate --all --length 3..12 {} {flag}", game.flags())).ok();
                let mut keys =
                    pipe(&format!("analyze --columns {column} {}", game.flags()), boards)
                        .column(column);
                keys.sort();
                keys
            };
            let mut all = keys("");
            all.dedup();
            assert_eq!(keys(&format!("--unique {unique}")), all, "{game:?}");
        }
    }
}

#[test]
fn show_takes_a_key_for_its_shortest_board() {
    for (key, board) in [
        ("runs:5:4:2", "+++++-++++-++"),
        ("runs:3:2 --circular", "+++-++- --circular"),
        ("ring:5", "+++++ --circular"),
    ] {
        assert_eq!(run(&format!("show {key}")).ok(), run(&format!("show {board}")).ok());
    }
    for key in ["ring", "ring:3:2", "runs:", "runs:0", "runs:x"] {
        run(&format!("show {key}")).fails(1, "is not the key of a board");
    }
}

#[test]
fn the_cells_between_the_runs_of_a_key_count_towards_the_longest_board() {
    for key in ["runs:5000000:5000000", "runs:10000000 --circular", "ring:10000001"] {
        run(&format!("show {key}")).fails(1, "a board of up to 10,000,000 cells");
    }
}
