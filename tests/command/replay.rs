//! `replay` against games that are followed through the table of brute force.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::brute_force::{Boards, SETTINGS};
use crate::scratch::{Scratch, pipe};

/// A random game from one board, which may stop early or try any move at all.
struct Played {
    log: Vec<String>,
    /// The columns from `plies` on, and those of each ply.
    game_row: String,
    ply_rows: Vec<String>,
}

fn play(boards: &Boards, mut board: usize, is_misere: bool, random: &mut ChaCha8Rng) -> Played {
    let mut pick = |count: usize| random.next_u32() as usize % count;
    let (mut log, mut ply_rows, mut verdicts) = (Vec::new(), Vec::new(), Vec::new());
    let players = ["first", "second"];
    while verdicts.last() != Some(&"illegal") && pick(12) > 0 {
        let solved = &boards.solved[board];
        let (start, width) = match solved.moves.len() {
            _ if pick(10) == 0 => (pick(11), 1 + pick(4)),
            0 => break,
            moves => {
                let step = solved.moves[pick(moves)];
                (step.start, step.width)
            }
        };
        let next = solved
            .moves
            .iter()
            .find(|step| (step.start, step.width) == (start, width))
            .map(|step| step.next);
        let verdict = match next {
            None => "illegal",
            Some(next) if !boards.solved[next].wins => "winning",
            Some(_) if solved.wins => "blunder",
            Some(_) => "forced_loss",
        };
        let next_text = next.map_or(String::new(), |next| boards.text(next));
        log.push(if next.is_some() && pick(2) == 0 {
            next_text.clone()
        } else {
            format!("{start}:{width}")
        });
        let player = players[verdicts.len() % 2];
        verdicts.push(verdict);
        ply_rows.push(format!(
            "{},{player},{},{},{next_text},{verdict}",
            verdicts.len(),
            boards.text(board),
            solved.grundy
        ));
        board = next.unwrap_or(board);
    }
    let plies = verdicts.iter().filter(|&&verdict| verdict != "illegal").count();
    let (ending, winner) = match (plies < verdicts.len(), boards.solved[board].moves.is_empty()) {
        (true, _) => ("illegal", players[(plies + 1) % 2]),
        (_, true) => ("finished", players[(plies + usize::from(!is_misere)) % 2]),
        _ => ("unfinished", ""),
    };
    let mistake = verdicts.iter().position(|verdict| ["blunder", "illegal"].contains(verdict));
    let mistake = mistake.map_or(String::new(), |place| (place + 1).to_string());
    let [first, second] = [0, 1].map(|player| {
        verdicts.iter().skip(player).step_by(2).filter(|&&verdict| verdict == "blunder").count()
    });
    if ply_rows.is_empty() {
        ply_rows.push(",,,,,".into());
    }
    Played {
        log,
        ply_rows,
        game_row: format!(
            "{plies},{ending},{winner},{mistake},{first},{second},{}",
            boards.text(board)
        ),
    }
}

#[test]
fn games_from_every_board_of_up_to_ten_cells_are_judged_as_brute_force_judges_them() {
    let mut random = ChaCha8Rng::seed_from_u64(26);
    for game in SETTINGS {
        let (mut input, mut game_rows, mut ply_rows) =
            (String::from("board,log\n"), Vec::new(), Vec::new());
        for len in 1..=10 {
            let boards = Boards::solve(game, len);
            // The full board is the one on which rings differ most.
            for board in (0..1 << len).chain([(1 << len) - 1; 50]) {
                let played = play(&boards, board, game.misere, &mut random);
                input += &format!("{},{}\n", boards.text(board), played.log.join(" "));
                game_rows.push(played.game_row);
                ply_rows.extend(played.ply_rows);
            }
        }
        for (flags, expected) in [
            ("", &game_rows),
            ("--solver search", &game_rows),
            ("--per-move --columns grundy", &ply_rows),
        ] {
            let found = pipe(
                &format!("replay --moves-column log --keep '' {} {flags}", game.flags()),
                &input,
            )
            .ok();
            assert_eq!(found.lines().count(), expected.len() + 1);
            for (found, expected) in found.lines().skip(1).zip(expected) {
                assert_eq!(found, expected, "{game:?} {flags}");
            }
        }
    }
}

#[test]
fn a_log_may_be_any_usual_list() {
    let logs = [
        "2 0",
        "[2, 0]",
        "2,0",
        "[2 0]",
        "[[2, 2], [0, 2]]",
        "[(2, 2), (0, 2)]",
        "['++--', '----']",
        "[\"++--\",\"0:2\"]",
        "[2.0, 0.0]",
        "[{\"start\":2,\"width\":2},0]",
        "2 0 none",
    ];
    let input: String = logs
        .iter()
        .map(|log| format!("{}\n", serde_json::json!({"board": "++++", "log": log})))
        .collect();
    let endings = pipe("replay --moves-column log", input + "{\"board\":\"++++\",\"log\":[2,0]}\n")
        .column("ending");
    assert_eq!(endings, ["finished"; 12]);
    assert_eq!(
        pipe("replay --moves-column log --index-base 1", "board,log\n++++,3 1\n").column("winner"),
        ["second"]
    );
}

#[test]
fn a_bad_move_gets_a_verdict() {
    let rows = pipe(
        "replay --moves-column log --keep ''",
        "board,log\n++++,\"[2, 2]\"\n++++,1 resigns\n++++,-1\n",
    )
    .ok();
    assert!(rows.ends_with("1,illegal,first,1,1,0,++--\n1,unreadable,first,2,0,0,+--+\n0,illegal,second,1,0,0,++++\n"), "{rows}");
    assert_eq!(
        pipe("replay --moves-column log --rules kayles", "board,log\n++++,1\n").column("ending"),
        ["unreadable"]
    );
}

#[test]
fn a_log_that_is_no_list_is_a_bad_row_and_loses_no_other() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "board,log\n++,0\n++++,\"[1, 2\"\n++++,\"(1, 2)\"\n+++,1\n");
    scratch
        .run("replay in.csv --moves-column log")
        .fails(1, "line 3, column \"log\": \"[1, 2\" is no list of moves");
    let rest =
        scratch.run("replay in.csv --moves-column log --rejects bad.csv").says("2 rows rejected");
    assert_eq!(rest.column("final_board"), ["--", "+--"]);
}

#[test]
fn a_long_board_needs_no_search() {
    let log: Vec<_> = (0..25_000).map(|pair| (2 * pair).to_string()).collect();
    let input = format!("board,log\n{},{}\n", "+".repeat(50_000), log.join(" "));
    let row = pipe("replay --moves-column log", input).records().remove(0);
    assert_eq!((&row["plies"][..], &row["winner"][..]), ("25000", "second"));
}
