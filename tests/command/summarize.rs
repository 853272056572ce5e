use crate::brute_force::{Boards, Game};
use crate::scratch::{pipe, run};

const FIGURES: &str = "boards,wins,losses,win_rate,terminal,mean_moves,max_moves";

#[test]
fn all_boards_give_the_counts_of_brute_force() {
    for (game, longest) in
        [(Game::FLIP, 14), (Game { rules: "0.77", circular: true, misere: true }, 8)]
    {
        let mut expected = format!("length,{FIGURES}\n");
        for length in 1..=longest {
            let solved = Boards::solve(game, length).solved;
            let (boards, wins) = (solved.len(), solved.iter().filter(|board| board.wins).count());
            let moves = solved.iter().map(|board| board.moves.len());
            let (terminal, most) =
                (moves.clone().filter(|&moves| moves == 0).count(), moves.clone().max().unwrap());
            let [rate, mean] = [wins, moves.sum()].map(|sum| sum as f64 / boards as f64);
            expected += &format!(
                "{length},{boards},{wins},{},{rate:.9},{terminal},{mean:.9},{most}\n",
                boards - wins
            );
        }
        let boards = run(&format!("generate --length 1..{longest} --all")).ok();
        assert_eq!(pipe(&format!("summarize {}", game.flags()), boards).ok(), expected);
    }
}

#[test]
fn groups_are_inputs_results_or_one_total() {
    let input = "who,board,length\nb,++,x\n10,+-,x\n\"=a,c\",+++,y\n9,++,y\nb, -,y\n";
    let groups = |by: &str, name| {
        let rows = pipe(&format!("summarize --by {by}"), input).records();
        rows.iter()
            .map(|row| format!("{}:{}", row[name], row["boards"]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(groups("who", "who"), "9:1 10:1 '=a,c:1 b:2");
    assert_eq!(groups("board", "board"), "++:2 +++:1 +-:1 -:1");
    assert_eq!(groups("key", "key"), "runs:2 runs:2:2 runs:3:1");
    assert_eq!(groups("length", "length"), "1:1 2:3 3:1");
    assert_eq!(groups("input_length", "length"), "x:2 y:3");
    assert_eq!(
        pipe("summarize --by none", input).ok(),
        format!("group,{FIGURES}\nall,5,3,2,0.600000000,2,0.800000000,2\n")
    );
    assert_eq!(
        pipe("summarize --by none", "board\n").ok(),
        format!("group,{FIGURES}\nall,0,0,0,,0,,0\n")
    );
    assert!(
        pipe("summarize --format jsonl", input).ok().starts_with("{\"length\":1,\"boards\":1,")
    );
    pipe("summarize --by nope", input).fails(2, "no such column");
}

#[test]
fn batches_group_as_single_rows_do() {
    let boards = run("generate --length 1..70 --count 3000 --seed 1 --split a=0.5,b=0.5").ok();
    for by in [
        "none",
        "length",
        "split",
        "board",
        "key",
        "outcome",
        "grundy",
        "winning_starts",
        "random_win_chance",
    ] {
        // The search never takes batches.
        let summarize =
            |solver| pipe(&format!("summarize --by {by} --solver {solver}"), &boards).ok();
        assert!(summarize("auto") == summarize("search"), "{by}");
    }
}

#[test]
fn graded_rows_group_by_verdict() {
    let graded =
        pipe("grade --answer-column move", "board,move\n++++,+--+\n++,--\n++++,--++\n").ok();
    let rows = pipe("summarize --by verdict", graded).records();
    assert_eq!(
        rows.iter().map(|row| [&row["verdict"], &row["boards"]]).collect::<Vec<_>>(),
        [["blunder", "1"], ["winning", "2"]]
    );
}

#[test]
fn the_report_is_self_contained_and_users_text_stays_text() {
    let page =
        pipe("summarize --by <b> --format html", "<b>,board\n<script>&\"',++\nx,+++++\n").ok();
    for part in [
        "&lt;script&gt;&amp;&quot;&#39;",
        "Boards by &lt;b&gt;",
        "<dt>win rate</dt><dd>50.0%",
        "length 5: 1 board, win rate 0.0%",
        "Grundy value 1: 1 board",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(
        ["<script", "http:", "https:", "src=", "url("]
            .iter()
            .all(|outside| !page.contains(outside))
    );
    assert!(pipe("summarize --format html", "board\n").ok().contains("No boards."));
}
