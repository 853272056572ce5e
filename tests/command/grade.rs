use crate::brute_force::{Boards, Game};
use crate::scratch::{RunResult, pipe};

fn grade(flags: &str, rows: &[(impl AsRef<str>, impl AsRef<str>)]) -> RunResult {
    let line = |(board, answer): &(_, _)| {
        format!(
            "{},\"{}\"\n",
            AsRef::<str>::as_ref(board),
            AsRef::<str>::as_ref(answer).replace('"', "\"\"")
        )
    };
    pipe(
        &format!("grade --answer-column answer {flags}"),
        format!("cells,answer\n{}", rows.iter().map(line).collect::<String>()),
    )
}

#[track_caller]
fn check(flags: &str, cases: &[(&str, &str, &str)]) {
    let rows: Vec<_> = cases.iter().map(|case| (case.0, case.1)).collect();
    let found = grade(flags, &rows).records();
    let found: Vec<_> = found
        .iter()
        .map(|row| format!("{},{},{}", row["verdict"], row["correct"], row["expected"]))
        .collect();
    assert_eq!(found, cases.iter().map(|case| case.2).collect::<Vec<_>>());
}

#[test]
fn each_verdict_on_a_move() {
    check(
        "",
        &[
            ("++++", "+--+", "winning,true,+--+"),
            ("++++", " '＋−−＋", "winning,true,+--+"),
            ("++++", "1.0", "winning,true,+--+"),
            ("++++", "0:2", "blunder,false,+--+"),
            ("++++", "3", "illegal,false,+--+"),
            ("++++", "-1", "illegal,false,+--+"),
            ("++++", "1:1", "illegal,false,+--+"),
            ("++++", "+--", "illegal,false,+--+"),
            ("++++", "none", "illegal,false,+--+"),
            ("++++", "", "unreadable,false,+--+"),
            ("++++", "the middle", "unreadable,false,+--+"),
            ("++-++", "---++", "forced_loss,,"),
            ("++-++", "--+++", "illegal,,"),
            ("+-+", "None", "no_move,,"),
        ],
    );
    check(
        "--index-base 1",
        &[("++++", "2", "winning,true,+--+"), ("++++", "0", "illegal,false,+--+")],
    );
    check("--rules kayles", &[("++", "0", "unreadable,false,--"), ("++", "1", "blunder,false,--")]);
    check("--misere", &[("+", "none", "no_move,true,"), ("++", "--", "forced_loss,,")]);
    check("--symbols 10 --answer-kind board", &[("11", "00", "winning,true,00")]);
    check("--symbols 10 --answer-kind start", &[("011", "1", "winning,true,000")]);
    grade("--symbols 10", &[("11", "0")]).fails(2, "--answer-kind");
}

#[test]
fn every_legal_move_is_judged_as_brute_force_judges_it() {
    for game in ["0.07", "0.137", "0.6"].into_iter().flat_map(Game::every_way) {
        let (boards, mut rows, mut expected) = (Boards::solve(game, 7), Vec::new(), Vec::new());
        for (board, solved) in boards.solved.iter().enumerate() {
            for step in &solved.moves {
                let answers = [boards.text(step.next), format!("{}:{}", step.start, step.width)];
                rows.extend(answers.map(|answer| (boards.text(board), answer)));
                let loss = if solved.wins { "blunder" } else { "forced_loss" };
                expected.extend([if boards.solved[step.next].wins { loss } else { "winning" }; 2]);
            }
        }
        assert_eq!(grade(&game.flags(), &rows).column("verdict"), expected, "{game:?}");
    }
}

#[test]
fn outcomes_and_lists_of_moves() {
    check(
        "--task outcome",
        &[
            ("++", "TRUE", "correct,true,win"),
            ("++", "0", "wrong,false,win"),
            ("+", "lose", "correct,true,lose"),
            ("+", "?", "unreadable,false,lose"),
        ],
    );
    let right = ["+-- --+", "[\"--+\", \"+--\"]", "['+--','--+']", "'--+ +--", "=\"--+ +--\""];
    check("--task moves", &right.map(|answer| ("+++", answer, "correct,true,--+ +--")));
    check(
        "--task moves",
        &["", "--+", "--+ --+", "--+ +-- ---"].map(|answer| ("+++", answer, "wrong,false,--+ +--")),
    );
    check(
        "--task moves",
        &[
            ("+", "", "correct,true,"),
            ("+", "[]", "correct,true,"),
            ("+", "[1]", "unreadable,false,"),
        ],
    );
}

#[test]
fn the_score_is_shown_beside_chance() {
    let rows = [
        [("++++", "1"); 6].as_slice(),
        &[("++++", "0"); 2],
        &[("++++", "9"); 2],
        &[("++-++", "0"); 10],
    ]
    .concat();
    // Wilson's interval for 6 of 10 is 0.3127 to 0.8318, and for 18 of 20 it is 0.6990 to 0.9721.
    grade("--cluster none", &rows)
        .says("legal answers: 90.0% (18 of 20; 95% interval 69.9% to 97.2%); a random start: 57.5%")
        .says("winnable boards won: 60.0% (6 of 10; 95% interval 31.3% to 83.2%); a random legal move: 33.3%")
        .says("2 distinct keys");
}
