//! Misère verdicts for boards that have runs past the quotient, and are too large to search whole.
//!
//! Each job here first builds the whole quotient, which takes seconds. So there are few of them,
//! and the unit tests of `past_quotient` check many more rules with short quotients.

use flipgame::jobs::{Verdict, verdicts};
use flipgame::{Board, ErrorKind, Game, GameOptions};

use crate::scratch::{Record, Scratch, pipe, records, run};

fn dense_boards(count: usize) -> Vec<String> {
    run(&format!("generate --seed 5 --count {count} --length 500 --density 0.9")).column("board")
}

fn has_long_run(board: &str) -> bool {
    board.contains(&"+".repeat(34))
}

#[test]
fn proofs_agree_with_the_search_of_all_positions() {
    let runs_of = |row: usize| [34 + row % 5, 14, 12, 10 + row % 4, 6, 4, 4, 2 + row % 3];
    let board = |row| runs_of(row).map(|run| "+".repeat(run)).join("-") + "\n";
    let boards: String = (0..12).map(board).collect();
    let (job, limit) = ("--misere --columns outcome", "--search-limit 30000");
    let searched =
        pipe(&format!("analyze {job} --solver search --search-limit 1e15"), &boards).ok();
    assert!(searched.contains("win") && searched.contains("lose"));
    assert_eq!(pipe(&format!("analyze {job} {limit}"), &boards).ok(), searched);
    // `expand` takes no proof, so this shows that every board has needed one.
    let expanded = pipe(&format!("expand --depth 0 {job} {limit} --rejects bad.csv"), &boards);
    assert_eq!(expanded.says("12 rows rejected").ok(), "board,ply,position,outcome\n");
}

#[test]
fn most_dense_boards_are_answered_whatever_their_order_and_the_threads() {
    let (scratch, mut boards) = (Scratch::new(), dense_boards(120));
    boards.push("+".repeat(300));
    let analyze = |boards: &[String], threads| {
        scratch.write("in.csv", boards.join("\n"));
        let job = "analyze in.csv --misere --columns outcome --rejects bad.csv";
        let mut answered = scratch.run(&format!("{job} -j {threads}")).records();
        answered.sort_by_key(|record| record["board"].clone());
        answered
    };
    let answered = analyze(&boards, 1);
    assert!(answered.len() >= 108, "{}", answered.len());
    let past_quotient = |record: &&Record| has_long_run(&record["board"]);
    let outcomes: Vec<_> =
        answered.iter().filter(past_quotient).map(|row| &*row["outcome"]).collect();
    assert!(outcomes.contains(&"win") && outcomes.contains(&"lose"));
    let rejects = records(&scratch.read("bad.csv"));
    assert!(rejects.iter().all(|reject| reject["reason"].contains("has not found who wins")));

    boards.reverse();
    assert!(analyze(&boards, 3) == answered);
}

#[test]
fn a_refusal_first_offers_a_higher_limit() {
    pipe("analyze --misere --columns outcome --search-limit 1000", "+".repeat(120))
        .fails(1, "has not found who wins within its limit of 1,000 positions")
        .says("help: try --search-limit 10000, or");
}

/// Perfect play goes on until the long runs are gone, and the quotient confirms who has won.
#[test]
fn winning_moves_lead_to_lost_boards_and_are_judged_so() {
    let mut options = GameOptions::default();
    options.misere = true;
    let (game, mut games) = (Game::new(&options), Vec::new());
    for text in dense_boards(14).iter().filter(|board| has_long_run(board)) {
        let start: Board = text.parse().unwrap();
        let (mut board, mut moves, mut expected) = (start.clone(), Vec::new(), Vec::new());
        let is_in_long_run =
            |board: &Board, start: usize| board.to_string()[start..].starts_with(&"+".repeat(20));
        while has_long_run(&board.to_string()) {
            let winning = match game.winning_moves(&board) {
                Err(error) if error.kind() == ErrorKind::Limit => break,
                winning => winning.unwrap(),
            };
            let choices =
                if winning.is_empty() { game.moves(&board).collect() } else { winning.clone() };
            let step = *choices
                .iter()
                .rfind(|step| is_in_long_run(&board, step.start))
                .unwrap_or(&choices[0]);
            expected.push(if winning.is_empty() { Verdict::ForcedLoss } else { Verdict::Winning });
            moves.push(step);
            board = game.play(&board, step).unwrap();
        }
        if !has_long_run(&board.to_string()) {
            assert!(expected.windows(2).all(|plies| plies[0] != plies[1]));
            assert_eq!(
                game.outcome(&board).unwrap().is_win(),
                expected.last() == Some(&Verdict::ForcedLoss)
            );
            assert_eq!(verdicts(&game, &start, &moves).unwrap(), expected);
            games.push((text.clone(), moves, expected));
        }
    }
    assert!(games.len() >= 3, "{}", games.len());

    let (board, moves, expected) = games.iter().find(|game| game.2[0] == Verdict::Winning).unwrap();
    let starts: Vec<_> = moves.iter().map(|step| step.start.to_string()).collect();
    let table = format!("board,game,answer\n{board},{},{}\n", starts.join(" "), starts[0]);
    let names: Vec<_> = expected.iter().map(Verdict::to_string).collect();
    let replay = "replay --misere --moves-column game --per-move --columns winning_starts";
    assert_eq!(pipe(replay, &table).column("verdict"), names);
    assert_eq!(
        pipe("grade --misere --answer-column answer", &table).column("verdict"),
        ["winning"]
    );
    assert!(run(&format!("show --misere {board}")).ok().contains("win for"));
}
