//! Answers inside longer replies, and the scores of groups.

use crate::scratch::{Scratch, finish, pipe};

fn verdicts(flags: &str, replies: &[&str]) -> Vec<String> {
    let line = |reply: &&str| {
        serde_json::json!({"board": "++++", "r": {"text": reply}}).to_string() + "\n"
    };
    pipe(
        &format!("grade --answer-column r.text {flags}"),
        replies.iter().map(line).collect::<String>(),
    )
    .column("verdict")
}

#[track_caller]
fn check(flags: &str, verdict: &str, replies: &[&str]) {
    assert_eq!(verdicts(flags, replies), vec![verdict; replies.len()], "{replies:?}");
}

#[test]
fn an_answer_is_found_where_models_put_it() {
    let moves = [
        "<think>Try <answer>--++</answer></think><answer> +--+ </answer>",
        "Not \\boxed{0}.\nIt is $\\boxed{\\text{+--+}}$",
        "--++ fails.\n**Final answer:** `+--+`\nGood luck!",
        "Here:\n```text\n+--+\n```",
        "Answer: 1.",
    ];
    check("", "winning", &moves);
    check("--extract off", "unreadable", &moves);
    check("--task outcome", "correct", &["Yes", "True.", "The answer is: **win**"]);
    check("--task outcome", "wrong", &["no", "<answer>loss</answer>"]);
    check(r"--extract @(\d)", "winning", &["@0, no: @1 and not 2"]);
}

#[test]
fn a_reply_with_several_candidates_is_never_credited() {
    check(
        "",
        "unreadable",
        &[
            "+--+ or --++",
            "Answer: 0 or 1",
            "<think>+--+",
            "\\boxed{0} or \\boxed{1}",
            "<answer>--++ +--+</answer>",
        ],
    );
    check("--task outcome", "unreadable", &["win or lose"]);
}

/// One pass over these takes a second of processor time. A pass for each part would take hours, and
/// so meet the limit. Unlike the time on the clock, this does not depend on the machine's load.
#[cfg(unix)]
#[test]
fn a_hostile_reply_is_read_in_one_pass() {
    let parts = [
        "\\boxed{", "<answer>", "<think>", "</think>", "```\n", "*", "a", "Answer: ", "<|end|>",
        "[",
    ];
    let rows = parts.map(|part| {
        serde_json::json!({"board": "++++", "reply": part.repeat(400_000)}).to_string()
    });
    let scratch = Scratch::new();
    scratch.write("replies.jsonl", rows.join("\n"));
    for flags in ["", "--extract '(a*)*b'"] {
        let grade = format!("flipgame grade replies.jsonl --answer-column reply --keep '' {flags}");
        let verdicts = scratch.shell(&format!("ulimit -t 120; {grade}")).column("verdict");
        assert_eq!(verdicts, parts.map(|_| "unreadable"));
    }
}

#[test]
fn scores_stand_by_group() {
    let rows = "++++,<b>,1\n".repeat(6) + &"++++,<b>,0\n".repeat(4) + "++++,c,?\n+,c,none\n";
    let (scratch, input) = (Scratch::new(), format!("board,player,answer\n{rows}"));
    let grade = |flags: &str| {
        finish(scratch.command(&format!("grade --answer-column answer {flags}")), input.as_bytes())
    };
    assert_eq!(
        grade("--show-answer --scores s.csv --by player").column("read_as")[10..],
        ["", "none"]
    );
    let scores = crate::scratch::records(&scratch.read("s.csv"));
    let numbers = |row: usize| {
        ["answers", "unreadable", "judged", "correct", "accuracy", "low", "high", "chance"]
            .map(|name| (scores[row][name].parse::<f64>().unwrap() * 1e4).round() / 1e4)
    };
    assert_eq!(numbers(0), [10.0, 0.0, 10.0, 6.0, 0.6, 0.3127, 0.8318, 0.3333]);
    assert_eq!(numbers(1)[..4], [2.0, 1.0, 1.0, 0.0]);
    grade("--scores s.html --by length,player").ok();
    let page = scratch.read("s.html");
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b><"));
}
