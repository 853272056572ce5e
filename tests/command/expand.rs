//! `expand` against a search with a set of seen boards.

use std::collections::BTreeSet;

use crate::brute_force::{Boards, Game, SETTINGS};
use crate::scratch::{Scratch, pipe};

fn lines_of(boards: &Boards) -> String {
    (0..boards.solved.len()).map(|board| boards.text(board) + "\n").collect()
}

/// The rows must come by board and by ply. Within a ply their order is the command's own.
fn assert_same_rows(found: &str, mut expected: Vec<String>, what: &str) {
    let mut found: Vec<_> = found.lines().skip(1).collect();
    let board_and_ply = |row: &str| row.split(',').take(2).collect::<Vec<_>>().join(",");
    assert!(
        found
            .iter()
            .map(|row| board_and_ply(row))
            .eq(expected.iter().map(|row| board_and_ply(row))),
        "{what}"
    );
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected, "{what}");
}

fn check(game: Game, len: usize, depth: usize) {
    let boards = Boards::solve(game, len);
    let (mut positions, mut edges) = (Vec::new(), Vec::new());
    for board in 0..boards.solved.len() {
        for (ply, layer) in boards.layers(board).iter().enumerate().take(depth + 1) {
            for &position in layer {
                let solved = &boards.solved[position];
                let row = format!(
                    "{},{ply},{},{}",
                    boards.text(board),
                    boards.text(position),
                    solved.grundy
                );
                for step in solved.moves.iter().filter(|_| ply < depth) {
                    let next = &boards.solved[step.next];
                    let verdict = format!(
                        "{},{},{}",
                        if next.wins { "win" } else { "lose" },
                        next.grundy,
                        !next.wins
                    );
                    edges.push(format!(
                        "{row},{},{},{},{verdict}",
                        step.start,
                        step.width,
                        boards.text(step.next)
                    ));
                }
                positions.push(row);
            }
        }
    }
    let words = format!("expand {} --columns grundy --depth {depth}", game.flags());
    assert_same_rows(&pipe(&words, lines_of(&boards)).ok(), positions, &words);
    assert_same_rows(
        &pipe(&format!("{words} --edges --solve"), lines_of(&boards)).ok(),
        edges,
        &words,
    );
}

#[test]
fn every_board_of_up_to_ten_cells_has_the_positions_and_edges_of_brute_force() {
    for game in SETTINGS {
        (1..=10).for_each(|len| check(game, len, 99));
        (0..3).for_each(|depth| check(game, 7, depth));
    }
}

#[test]
fn a_full_ring_has_the_positions_of_brute_force_under_every_code_of_three_digits() {
    use flipgame::jobs::{self, Expand, Input, Output};
    for code in 1..0o1000 {
        let rules: &str = format!("0.{code:03o}").leak();
        let boards = Boards::solve(Game { rules, circular: true, misere: false }, 8);
        let mut expected = vec![];
        for (ply, layer) in boards.layers(255).iter().enumerate() {
            expected.extend(
                layer.iter().map(|&position| format!("++++++++,{ply},{}", boards.text(position))),
            );
        }
        let (mut options, mut found) = (Expand::default(), Vec::new());
        (options.game.rules, options.game.circular) = (rules.parse().unwrap(), true);
        jobs::expand(
            vec![Input::Reader(Box::new(&b"++++++++\n"[..]))],
            Output::Writer(&mut found),
            &options,
        )
        .unwrap();
        assert_same_rows(str::from_utf8(&found).unwrap(), expected, rules);
    }
}

/// Boards of up to 64 cells take their last gaps from lists, and longer ones do not.
#[test]
fn boards_around_a_word_in_length_have_the_positions_of_a_plain_search() {
    for setting in SETTINGS {
        let mut options = flipgame::GameOptions::default();
        (options.rules, options.circular) = (setting.rules.parse().unwrap(), setting.circular);
        let game = flipgame::Game::new(&options);
        for len in [63, 64, 65, 129] {
            let sparse = format!("+++++{}++++++", "-".repeat(len - 11));
            for (board, depth) in [(sparse, 11), ("+".repeat(len.min(65)), 2)] {
                let mut layer = vec![board.parse::<flipgame::Board>().unwrap()];
                let (mut seen, mut expected) = (BTreeSet::new(), Vec::new());
                for ply in 0..=depth {
                    layer.retain(|position| seen.insert(position.to_string()));
                    expected
                        .extend(layer.iter().map(|position| format!("{board},{ply},{position}")));
                    if ply < depth {
                        layer =
                            layer.iter().flat_map(|position| game.next_states(position)).collect();
                    }
                }
                let words =
                    format!("expand {} --depth {depth}", setting.flags()).replace("--misere", "");
                assert_same_rows(&pipe(&words, &board).ok(), expected, &words);
            }
        }
    }
}

#[test]
fn a_board_that_is_shared_among_threads_gives_each_position_once_and_the_same_bytes() {
    for (flags, len) in [("", 24), ("--rules kayles --circular", 16)] {
        let input = format!("id,board\n1,++\n2,{}\n3,+++\n", "+".repeat(len));
        let alone = pipe(&format!("expand {flags} -j 1"), &input).ok();
        assert!(alone.len() > 2 << 20);
        assert!(alone == pipe(&format!("expand {flags} -j 3"), &input).ok());
        let counts = pipe(&format!("analyze {flags} --columns reachable_count"), &input)
            .column("reachable_count");
        let count: usize = counts.iter().map(|count| count.parse::<usize>().unwrap()).sum();
        let different: BTreeSet<_> =
            alone.lines().skip(1).map(|row| row.rsplit(',').next()).collect();
        assert_eq!((alone.lines().count() - 1, different.len()), (count, count));
    }
    let edges = pipe("expand --edges -j 3", "+".repeat(20)).records();
    let moves = pipe("expand --columns move_count", "+".repeat(20)).column("move_count");
    assert_eq!(
        edges.len(),
        moves.iter().map(|count| count.parse::<usize>().unwrap()).sum::<usize>()
    );
}

#[test]
fn filters_and_splits_apply_to_the_positions() {
    let losing = pipe("expand --where outcome=lose --where ply>0", "++++\n").column("position");
    assert_eq!(losing, ["+--+", "----"]);
    let positions = pipe("expand --split a=0.5,b=0.5 --keep ''", "+".repeat(12)).ok();
    let again =
        pipe("analyze --board-column position --columns length --split a=0.5,b=0.5", positions)
            .records();
    assert!(again.len() == 233 && again.iter().all(|row| row["split"] == row["input_split"]));
}

#[test]
fn a_small_depth_works_on_a_long_board_under_any_rules() {
    let rows = |flags: &str| {
        pipe(&format!("expand --depth 2 --keep '' --where ply=9 {flags}"), "+".repeat(500))
    };
    for flags in ["", "--rules 0.137 --circular"] {
        rows(flags).says("0 positions").ok();
    }
    assert_eq!(pipe("expand --depth 1 --rules kayles", "+".repeat(500)).records().len(), 1000);
}

#[test]
fn a_board_with_too_many_positions_is_a_bad_row_and_loses_no_other() {
    let scratch = Scratch::new();
    scratch.write("in.csv", format!("++\n{}\n{}\n+++\n", "+".repeat(50), "+".repeat(100_000)));
    scratch
        .run("expand in.csv")
        .fails(1, "line 2: the board has more than 1,000,000,000 positions");
    assert_eq!(
        scratch.run("expand in.csv --rejects bad.csv").column("position"),
        ["++", "--", "+++", "--+", "+--"]
    );
    assert_eq!(scratch.read("bad.csv").lines().count(), 3);
    pipe("expand --max-positions 4", "++++\n").fails(1, "more than 4 positions");
    pipe("expand --max-positions 5", "++++\n").ok();
}

#[test]
fn the_page_draws_one_small_graph() {
    let page = pipe("expand --format html", "++++\n").ok();
    assert_eq!(
        (page.matches("<rect").count(), page.matches(" class=\"marked\"><rect").count()),
        (5, 2)
    );
    let winning =
        page.split("<path class=\"marked\" d=\"").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(winning.matches('M').count(), 3);
    pipe("expand --format html", "++++\n++\n").fails(2, "draws one board");
    pipe("expand --format html", "+".repeat(14)).fails(1, "up to 500 positions");
    assert!(page.contains("viewBox"), "the graph can be scaled to fit the screen");
}

#[test]
fn max_positions_sets_the_limit_of_the_page() {
    pipe("expand --format html --max-positions 4", "++++\n").fails(1, "--max-positions 5");
    // Some plies of a run of 17 have more positions than fit in a batch.
    let page = pipe("expand --format html --max-positions 3000", "+".repeat(17)).ok();
    assert_eq!(page.matches("<rect").count(), 2584);
    let edges = pipe("expand --edges", "+".repeat(17)).records().len();
    let curve = regex::Regex::new(r"M\d+ \d+C").unwrap();
    assert_eq!(curve.find_iter(&page).count(), edges);
    pipe("expand --format html --max-positions 1e9", "+".repeat(20)).fails(1, "up to 10,000");
}

#[test]
fn the_columns_of_plies_are_lists_in_json() {
    let row = pipe("analyze --columns perft,best_line --format jsonl", "+++\n-\n").ok();
    assert_eq!(
        row,
        "{\"board\":\"+++\",\"perft\":[\"1\",\"2\"],\"best_line\":[\"--+\"]}\n{\"board\":\"-\",\"perft\":[\"1\"],\"best_line\":[]}\n"
    );
    pipe("analyze --columns perft", "+".repeat(1001)).fails(1, "past the limit of 1,000 for perft");
}
