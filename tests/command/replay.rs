//! `replay` against games that are followed through the table of brute force.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::brute_force::{Boards, SETTINGS};
use crate::scratch::{RunResult, Scratch, pipe};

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
        (true, false) => ("illegal", players[(plies + 1) % 2]),
        (true, true) => ("illegal", players[(plies + usize::from(!is_misere)) % 2]),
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
        "2;0",
        "2 | 0",
        "{2,0}",
        "[2. 0.]",
        "++++ ++-- ----",
        "'++++ 2 0",
        "[\"++++\", 2, 0]",
        "2,0,",
        "[2, 0, -1, -100]",
        "[2.0, 0.0, -1.0, nan]",
        "[2, 0, null, None]",
        "[[2, 2], [0, 2], [-1, -1]]",
    ];
    let input: String = logs
        .iter()
        .map(|log| format!("{}\n", serde_json::json!({"board": "++++", "log": log})))
        .collect();
    let endings = pipe("replay --moves-column log", input + "{\"board\":\"++++\",\"log\":[2,0]}\n")
        .column("ending");
    assert_eq!(endings, vec!["finished"; logs.len() + 1]);
    assert_eq!(
        pipe("replay --moves-column log --index-base 1", "board,log\n++++,3 1\n").column("winner"),
        ["second"]
    );
}

/// Replays one game on `++++`.
fn replay(log: &str, flags: &str) -> RunResult {
    pipe(&format!("replay --moves-column log {flags}"), format!("board,log\n++++,\"{log}\"\n"))
}

#[test]
fn an_illegal_move_forfeits_a_game_unless_it_was_over() {
    for (log, flags, ending, winner) in [
        ("[2, 2]", "", "illegal", "first"),
        ("-1 0", "", "illegal", "second"),
        ("none", "", "illegal", "second"),
        ("1 0", "", "illegal", "first"),
        ("1 0", "--misere", "illegal", "second"),
        ("1 none 0", "--misere", "illegal", "second"),
        ("[0, -1]", "", "unfinished", ""),
        ("[0, None]", "", "unfinished", ""),
        ("NA", "", "unfinished", ""),
    ] {
        let row = replay(log, flags).records().remove(0);
        assert_eq!((&row["ending"][..], &row["winner"][..]), (ending, winner), "{log} {flags}");
    }
}

#[test]
fn a_log_that_is_not_understood_has_no_winner() {
    for log in [
        "1 resigns",
        "9 resigns",
        "1. 0 2",
        "0 2 0-1",
        "[np.int64(1)]",
        "[0, null, 2]",
        "0,,2",
        "-",
        "0 - 2",
        "{\"\"start\"\":1,\"\"width\"\":2}",
    ] {
        replay(log, "").fails(1, "line 2, column \"log\"").says("is no list of moves");
    }
    replay("1", "--rules kayles").fails(1, "START:WIDTH");
}

#[test]
fn the_closing_line_counts_games() {
    let ran = replay("0", "").says("1 game in").says("0 finished, 1 unfinished, 0 illegal");
    assert!(!ran.err.contains("win"), "{}", ran.err);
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

/// `replay` updates a board's value move by move. `analyze` finds it from the whole board.
#[test]
fn long_games_get_the_verdicts_that_their_boards_have() {
    let many_runs: String = (0..260).map(|run| "+".repeat(2 + run * 7 % 19) + "-").collect();
    let (one_run, past_quotient) = ("+".repeat(4200), "+".repeat(38) + "-++++-++++++");
    let games = [
        ("", &one_run),
        ("--circular", &one_run),
        ("--misere", &many_runs),
        ("--misere --circular --rules kayles", &one_run),
        ("--misere", &past_quotient),
    ];
    for (game, board) in games {
        let (mut cells, mut moves) = (board.clone().into_bytes(), Vec::new());
        for start in (0..150).map(|ply| crate::threads::random(ply) % (board.len() - 1)) {
            if cells[start..start + 2] == *b"++" {
                cells[start..start + 2].fill(b'-');
                moves.push(format!("{start}:2"));
            }
        }
        let log = format!("board,game\n{board},{}\n", moves.join(" "));
        let plies =
            pipe(&format!("replay --moves-column game --per-move --keep '' {game}"), log).records();
        assert_eq!(plies.len(), moves.len());
        let later_boards = plies.iter().map(|ply| format!("{}\n", ply["next_board"]));
        let boards: String = [format!("{board}\n")].into_iter().chain(later_boards).collect();
        let outcomes = pipe(&format!("analyze --columns outcome {game}"), boards).column("outcome");
        for (ply, outcomes) in plies.iter().zip(outcomes.windows(2)) {
            let expected = match (&*outcomes[0], &*outcomes[1]) {
                (_, "lose") => "winning",
                ("win", _) => "blunder",
                _ => "forced_loss",
            };
            assert_eq!(ply["verdict"], expected, "{game}, ply {}", ply["ply"]);
        }
    }
}
