//! Grading for research: no false credit, chat formats, worked solutions and honest statistics.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use serde_json::{Value, json};

use crate::brute_force::Game;
use crate::scratch::{Record, pipe, records, run};

/// Grades replies about `++++`, which wins by `+--+` alone.
fn graded(flags: &str, replies: impl IntoIterator<Item = Value>) -> Vec<Record> {
    let line = |reply| json!({"board": "++++", "reply": reply}).to_string() + "\n";
    let input: String = replies.into_iter().map(line).collect();
    pipe(&format!("grade --answer-column reply {flags}"), input).records()
}

#[track_caller]
fn assert_all(flags: &str, verdict: &str, replies: impl IntoIterator<Item = Value>) {
    for row in graded(flags, replies) {
        assert_eq!(row["verdict"], verdict, "{}", row["reply"]);
    }
}

#[test]
fn negations_hedges_and_prompts_give_no_credit() {
    let doubts = [
        "{} is a mistake.",
        "Not {}.",
        "I would never play {}",
        "Maybe {}?",
        "Avoid this:\n{}",
        "It could be {} or something else.",
        "The other player gets {}.",
        "Do not answer {}",
        "Answer: not {}",
        "Answer: {} is wrong",
        "For example, {}",
        "Is it {}?",
        "If {}, then I lose.",
        "<think>{}</think>I give up.",
        "{}</think>No idea.",
        "Answer: maybe {}",
        "Anything but {}",
        "<think>So <answer>{}</answer>",
        "Reply like <answer>{}</answer> if you can.",
    ];
    let openings = ["", "Let me see.\n", "The board has one run.\n\n", "<think>Hmm.</think>"];
    let marks = ["", "**", "`", "\""];
    let wrapping = (
        prop::sample::select(openings.to_vec()),
        prop::sample::select(doubts.to_vec()),
        prop::sample::select(marks.to_vec()),
        prop::sample::select(vec!["", "\n", "<|im_end|>"]),
        0..3,
    );
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    for (task, answer) in [("move", "+--+"), ("move", "1"), ("outcome", "win"), ("outcome", "yes")]
    {
        let replies = (0..1500).map(|_| {
            let (opening, doubt, mark, end, storage) = wrapping.new_tree(&mut runner).unwrap().current();
            let text = format!("{opening}{}{end}", doubt.replace("{}", &format!("{mark}{answer}{mark}")));
            let prompt = json!({"role": "user", "content": format!("Answer: {answer}")});
            match storage {
                0 => json!(text),
                1 => json!([prompt, {"role": "assistant", "content": text}]),
                _ => json!([{"type": "thinking", "thinking": answer}, {"type": "text", "text": text}]),
            }
        });
        for row in graded(&format!("--task {task}"), replies) {
            assert_ne!(row["correct"], "true", "{}", row["reply"]);
        }
    }
    assert_all("--task outcome", "unreadable", [json!("The other player wins.")]);
}

#[test]
fn replies_are_read_as_they_are_stored() {
    let replies = [
        json!([{"role": "user", "content": "Answer: --++"}, {"role": "assistant", "content": "+--+"}]),
        json!([{"role": "assistant", "content": [{"type": "text", "text": "Answer: +--+"}]}]),
        json!(
            "<|channel|>analysis<|message|>--++<|end|><|start|>assistant<|channel|>final<|message|>+--+<|return|>"
        ),
        json!("first --++</think>+--+</s>"),
        json!("Answer: +--+\n\nQuestion: and for +++?"),
        json!("+ - - +"),
        json!("+[--]+"),
        json!("(1, 2)"),
        json!([1, 2]),
    ];
    assert_all("", "winning", replies);
    assert_all("", "unreadable", [json!([{"role": "user", "content": "+--+"}])]);
    assert_all("--task outcome", "wrong", [json!("No, the first player cannot win.")]);
    assert_all("--task outcome", "correct", [json!("Yes, the first player can win.")]);

    let failed = "{\"board\":\"++++\",\"response\":null}\n".repeat(5000);
    let input = failed + r#"{"board":"++++","response":{"messages":["x","+--+"]}}"#;
    let verdicts = pipe("grade --answer-column response.messages.-1", input).column("verdict");
    assert_eq!(verdicts[4999..], ["unreadable", "winning"]);
}

#[test]
fn strict_takes_only_tags_and_boxes_and_the_method_is_shown() {
    let replies = [
        "+--+",
        "So <answer>1</answer>",
        "\\boxed{1}",
        "Answer: 1",
        "Hm.\n+--+",
        "\\boxed{+--+}\n\\boxed{1}",
    ];
    let methods = |flags: &str| {
        let rows = graded(&format!("--show-method {flags}"), replies.map(Value::from));
        rows.iter().map(|row| row["read_by"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(methods(""), ["cell", "tag", "box", "label", "last_line", "box"]);
    assert_eq!(methods("--extract strict"), ["cell", "tag", "box", "", "", "box"]);
    assert_all("--extract \\p{Greek}+:(\\S+)", "winning", [json!("λύση:+--+")]);
}

#[test]
fn every_explanation_is_a_correct_reply() {
    let boards = run("generate --all --length 1..8").ok();
    for game in ["0.07", "0.77", "0.137"].into_iter().flat_map(Game::every_way) {
        for task in ["move", "outcome", "moves"] {
            let flags = format!("--task {task} {}", game.flags());
            let lessons =
                pipe(&format!("analyze --columns prompt,explanation {flags}"), &boards).ok();
            for extract in ["auto", "strict"] {
                let words =
                    format!("grade --answer-column explanation --extract {extract} {flags}");
                for row in pipe(&words, &lessons).records() {
                    let is_right = ["winning", "forced_loss", "no_move", "correct"]
                        .contains(&&row["verdict"][..]);
                    assert!(is_right && row["prompt"].contains(&row["board"]), "{flags}: {row:?}");
                }
            }
        }
    }
}

fn scores(flags: &str, input: &str) -> Vec<Record> {
    records(
        &pipe(&format!("grade --answer-column reply -o out.csv --scores - {flags}"), input).ok(),
    )
}

fn number(row: &Record, name: &str) -> f64 {
    row[name].parse().unwrap()
}

#[test]
fn samples_get_rows_and_an_unbiased_estimate() {
    let input = r#"{"board":"++++","reply":["1","0","0","0"]}"#;
    let rows = pipe("grade --answer-column reply --samples", input).records();
    let cells = |name: &str| rows.iter().map(|row| row[name].clone()).collect::<Vec<_>>();
    assert_eq!(cells("sample"), ["0", "1", "2", "3"]);
    assert_eq!(cells("correct"), ["true", "false", "false", "false"]);
    let found = &scores("--samples --pass-at 1,2", input)[0];
    assert_eq!(
        ["pass_at_1", "pass_at_2", "majority"].map(|name| number(found, name)),
        [0.25, 0.5, 0.0]
    );
}

#[test]
fn a_difference_is_paired_by_board() {
    let input = "board,player,reply\n++++,a,1\n++,a,0\n-++,a,0\n++++,b,0\n++,b,0\n";
    let rows = scores("--by player --baseline player=b", input);
    assert_eq!(number(&rows[0], "difference"), 0.5);
    assert!(number(&rows[0], "difference_low") < 0.5 && number(&rows[0], "difference_high") > 0.5);
}
