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
        "Not 0.\nIt is $\\boxed{\\text{+--+}}$",
        "--++ fails.\n**Final answer:** `+--+`\nGood luck!",
        "Here:\n```text\n+--+\n```",
        "Answer: 1.",
    ];
    check("", "winning", &moves);
    check("--extract off", "unreadable", &moves);
    check("--task outcome", "correct", &["Yes", "True.", "The answer is: **win**"]);
    check("--task outcome", "wrong", &["no", "<answer>loss</answer>"]);
    check(r"--extract @(\d)", "winning", &["<think>@0</think> @1 and not 2, so @1"]);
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

#[test]
fn all_marked_answers_must_agree_in_every_mode() {
    let marks = [
        "<answer>{}</answer>",
        "\\boxed{{}}",
        "Final answer: {}",
        "**Answer**\n{}",
        "Answer: {} (I think)",
    ];
    for flags in ["", "--extract strict", "--extract <answer>(.*?)</answer>"] {
        for mark in marks {
            let both_orders = |other: &str| {
                let (other, tag) = (mark.replace("{}", other), "<answer>+--+</answer>");
                [format!("{tag}\n{other}"), format!("{other}\n{tag}")]
            };
            for (other, verdict) in
                [("--++", "unreadable"), ("0", "unreadable"), ("+--+", "winning"), ("1", "winning")]
            {
                check(flags, verdict, &both_orders(other).each_ref().map(String::as_str));
            }
        }
    }
    check("", "unreadable", &["Answer: --++\nAnswer: +--+", "\\boxed{0}\nSo \\boxed{1}"]);
    check(r"--extract @(\d)", "unreadable", &["@0 then @1"]);
    check("--task outcome", "unreadable", &["<answer>win</answer>\nThe answer is: lose"]);
}

#[test]
fn a_digit_is_an_outcome_only_alone_or_in_a_tag() {
    check(
        "--task outcome",
        "correct",
        &["1", "**1**", "So <answer>1</answer>", "\\boxed{0} Answer: win"],
    );
    check("--task outcome", "unreadable", &["\\boxed{1}", "Answer: 1", "The value:\n1"]);
}

#[test]
fn a_list_ends_with_its_last_board() {
    let lists =
        ["<answer>--++ +--+ ++--</answer>", "Answer: --++, +--+, ++--", "\\boxed{--++ +--+ ++--}"];
    for list in lists {
        check("--task moves", "unreadable", &[&format!("{list}\nAlso `----`.")]);
        check(
            "--task moves",
            "correct",
            &[&format!("{list}\nEach flips ++ in ++++, and +--+ wins.")],
        );
    }
}

#[test]
fn a_marked_answer_may_have_bullets_a_participle_or_an_arrow() {
    let lists = ["<answer>\n- --++\n- +--+\n- ++--\n</answer>", "Answer:\n+ --++\n+ +--+\n+ ++--"];
    check("--task moves", "correct", &lists);
    check("--task outcome", "wrong", &["<answer>Losing</answer>", "Answer: losing."]);
    check("", "winning", &["<answer>++++ → +--+</answer>", "Answer: `++++` -> `+--+`"]);
    check("", "unreadable", &["<answer>--++ → +--+</answer>", "++++ → +--+"]);
}

/// One pass over these replies takes a second of processor time. A pass for each part would take
/// hours, and so meet the limit. Unlike the time on the clock, this does not depend on the
/// machine's load.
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
fn scores_are_listed_by_group() {
    let rows = "++++,<b>,1\n".repeat(6) + &"++++,<b>,0\n".repeat(4) + "++++,c,?\n+,c,none\n";
    let (scratch, input) = (Scratch::new(), format!("board,player,answer\n{rows}"));
    let grade = |flags: &str| {
        finish(scratch.command(&format!("grade --answer-column answer {flags}")), input.as_bytes())
    };
    assert_eq!(
        grade("--show-answer --scores s.csv --by player --cluster none").column("read_as")[10..],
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

#[test]
fn a_line_that_begins_a_question_hides_no_answer() {
    let disagreeing = [
        "<answer>+--+</answer>\nProblem: I misread it.\n<answer>--++</answer>",
        "Answer: 1\n\nQuestion: and on -++++?\nAnswer: 2",
        "+--+\nProblem: that was hasty.\n--++",
    ];
    check("", "unreadable", &disagreeing);
    let agreeing = [
        "Leave no pair.\nExample: the middle.\n<answer>+--+</answer>",
        "Problem: win on ++++.\nExample: the middle.\n<answer>+--+</answer>",
        "Answer: 1\nExample: it gives\n<answer>+--+</answer>",
        "+--+\nQuestion: what is next?",
    ];
    check("", "winning", &agreeing);
}

#[test]
fn the_word_analysis_begins_a_channel_only_before_a_final_one() {
    let replies = [
        "analysis shows the middle wins. <answer>+--+</answer>",
        "analysisTry <answer>--++</answer>assistantfinal+--+",
    ];
    check("", "winning", &replies);
}

#[test]
fn grading_guarded_output_again_changes_no_verdict() {
    let scratch = Scratch::new();
    let replies =
        ["\"- Move: (1, 2)\"", "+ - - +", "+[--]+", "'+--+'", "\"- Answer (final): '+--+'\""];
    scratch.write("in.csv", format!("board,reply\n++++,{}\n", replies.join("\n++++,")));
    for guard in ["auto", "all"] {
        let grade = format!("grade --answer-column reply --replace --formula-guard {guard}");
        let first = scratch.run(&format!("{grade} in.csv")).ok();
        assert!(first.contains("'- Move"), "{first}");
        assert_eq!(pipe(&grade, &first).ok(), first);
    }
}

#[test]
fn a_prompt_of_another_game_stops_the_job_unless_the_rules_are_named() {
    let grade = "grade --task outcome --answer-column explanation --rejects bad.csv";
    for (written, graded, advice) in [
        ("--misere", "", "pass --misere"),
        ("--circular", "--misere", "pass --circular and leave out --misere"),
        ("--rules kayles", "", "pass the --rules"),
    ] {
        let ask = format!("analyze {written} --task outcome --columns prompt,explanation");
        let lessons = pipe(&ask, "board\n++\n").ok();
        pipe(&format!("{grade} {graded}"), &lessons).fails(1, "line 2").says(advice);
        assert_eq!(pipe(&format!("{grade} {written}"), &lessons).column("verdict"), ["correct"]);
        pipe(&format!("{grade} --rules flip"), &lessons).ok();
        pipe(&format!("{grade} --where length>2"), &lessons).ok();
    }
    pipe(grade, "board,prompt,explanation\n++,Whoever cannot move wins.,win\n").ok();
}
