//! Every column against brute force.

use crate::brute_force::{Game, all_records};
use crate::scratch::{pipe, run};

fn check(game: Game, longest: usize, column_sets: &[&str]) {
    let expected = all_records(game, longest);
    let boards: String = expected.iter().map(|record| format!("{}\n", record["board"])).collect();
    let all: Vec<_> =
        expected[0].keys().map(String::as_str).filter(|&name| name != "board").collect();
    for (solver, columns) in [&all.join(",")[..]]
        .iter()
        .chain(column_sets)
        .flat_map(|columns| [("auto", columns), ("search", columns)])
    {
        let found = pipe(
            &format!("analyze {} --solver {solver} --columns {columns}", game.flags()),
            &boards,
        )
        .records();
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(&expected) {
            for (name, value) in found {
                let is_close = || {
                    (value.parse::<f64>().unwrap() - expected[name].parse::<f64>().unwrap()).abs()
                        < 0.501e-9
                };
                let agrees =
                    if name.starts_with("random") { is_close() } else { *value == expected[name] };
                assert!(
                    agrees,
                    "{game:?}, {solver}, {}: {name} is {value}, not {}",
                    expected["board"], expected[name]
                );
            }
        }
    }
}

const BY_MASK: &str = "length,plus_count,run_count,longest_run,move_count,moves,outcome,grundy,winning_move_count,winning_moves,move_starts,winning_starts";
const BY_KEY: &str = "key,move_widths,min_plies,max_plies,reachable_count,terminal_count,game_count,move_grundies,random_win_chance,random_mean_plies,winning_widths";

#[test]
fn the_flip_game_up_to_14_cells() {
    check(Game::FLIP, 14, &[BY_MASK, BY_KEY, "outcome"]);
}

#[test]
fn other_rules_rings_and_misere_play() {
    for rules in ["0.07", "0.77", "0.137", "0.4", "0.6", "0.15", "0.007", "0.3", "0.1", "0.0425"] {
        // Without `grundy` the search asks only who wins.
        Game::every_way(rules)
            .into_iter()
            .for_each(|game| check(game, 9, &["outcome,winning_starts"]));
    }
}

#[test]
fn both_solvers_agree_on_long_boards() {
    let boards = run("generate --length 40..64 --count 300 --seed 5 --density 0.8").ok();
    for flags in ["", "--misere", "--circular"] {
        let solve = |solver| {
            pipe(
                &format!("analyze --solve --columns remoteness {flags} --solver {solver}"),
                &boards,
            )
            .ok()
        };
        assert!(solve("auto") == solve("search"), "{flags}");
    }
}

#[test]
fn counts_are_exact_past_64_bits() {
    let row = &pipe("analyze --columns reachable_count,game_count", "+".repeat(150)).records()[0];
    let fibonacci = (0..150).fold((1u128, 1), |(a, b), _| (b, a + b)).0;
    assert_eq!(row["reachable_count"], fibonacci.to_string());
    // Thirty separate pairs can be flipped in any order.
    let games = pipe("analyze --columns game_count", "++-".repeat(30)).column("game_count");
    assert_eq!(games, [(1..=30).product::<u128>().to_string()]);
}

#[test]
fn random_play_on_a_long_run_meets_florys_constant() {
    // Random pairs leave e^-2 of a long row uncovered (Flory, 1939).
    let row = &pipe("analyze --columns random_mean_plies,random_win_chance", "+".repeat(1_000_000))
        .records()[0];
    let uncovered = 1_000_002.0 * (-2f64).exp();
    assert!(
        (row["random_mean_plies"].parse::<f64>().unwrap() - (1e6 - uncovered) / 2.0).abs() < 1e-8
    );
    assert_eq!(row["random_win_chance"], "0.500000000");
}

#[test]
fn a_deep_search_needs_no_deep_stack() {
    assert_eq!(
        pipe("analyze --columns remoteness", "++-".repeat(200_001)).column("remoteness"),
        ["200001"]
    );
    assert_eq!(
        pipe("analyze --rules 0.3 --misere --columns outcome", "+".repeat(200_001))
            .column("outcome"),
        ["lose"]
    );
}
