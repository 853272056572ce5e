//! Gets from a stored reply to what the model said: no prompt, thinking or end tokens.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The replies in a field that holds a JSON list of them. An empty list is one missing reply.
pub(crate) fn samples(field: &str) -> Option<Vec<String>> {
    let samples: Vec<Value> = serde_json::from_str(field).ok()?;
    // A conversation is one reply, and its prompt is not a sample.
    if samples.iter().any(|sample| sample["role"].as_str().is_some_and(|role| !is_assistant(role)))
    {
        return None;
    }
    let text = |sample| match sample {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    };
    Some(if samples.is_empty() {
        vec![String::new()]
    } else {
        samples.into_iter().map(text).collect()
    })
}

fn is_assistant(role: &str) -> bool {
    ["assistant", "model", "gpt", "ai"].iter().any(|name| name.eq_ignore_ascii_case(role))
}

/// The text of the last assistant message, if the cell holds chat messages or content blocks.
pub(crate) fn assistant_text(field: &str) -> Cow<'_, str> {
    let inside = field.trim_start().trim_start_matches(['[', ' ', '\n']);
    if inside.starts_with("{'") && field.trim_end().ends_with([']', '}']) {
        // Python's own notation, as pandas writes messages into CSV, does not show which is the
        // reply.
        return "".into();
    }
    let value = inside.starts_with('{').then(|| serde_json::from_str(field).ok()).flatten();
    value.and_then(|value| text_of(&value)).map_or(field.into(), Cow::Owned)
}

fn role_of(message: &Value) -> Option<&str> {
    message["role"].as_str().or(message["from"].as_str())
}

/// `None` for JSON that is neither messages nor blocks.
fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(items) if items.iter().any(|item| role_of(item).is_some()) => {
            let turn = items.iter().rfind(|item| {
                role_of(item).is_some_and(|role| is_assistant(role) || role == "user")
            });
            Some(turn.and_then(text_of).unwrap_or_default())
        }
        Value::Array(blocks) => {
            let texts: Vec<_> = blocks.iter().filter_map(text_of).collect();
            (!texts.is_empty()).then(|| texts.join("\n"))
        }
        Value::Object(_) => {
            let is_visible = role_of(value).is_none_or(is_assistant)
                && value["type"]
                    .as_str()
                    .is_none_or(|kind| ["text", "output_text", "message"].contains(&kind))
                && value["thought"] != true
                && value["channel"].as_str().is_none_or(|channel| channel == "final");
            if !is_visible {
                return Some(String::new());
            }
            let mut parts = ["content", "text", "parts", "message", "value"].into_iter();
            parts.find_map(|part| text_of(&value[part])).or(role_of(value).map(|_| String::new()))
        }
        _ => None,
    }
}

/// What is left of a reply without its thinking and its end tokens.
pub(crate) fn final_words(reply: &str) -> String {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"</s>|<eos>|<end_of_turn>|<\|(im_end|im_start|endoftext|end_of_text|eot_id|eom_id|end|return|user)\|>|<｜end▁of▁sentence｜>",
        )
    });
    let reply = final_channel(last_turn(reply));
    let reply = &reply[..END.find(reply).map_or(reply.len(), |token| token.start())];
    without_thoughts(reply)
}

/// In a transcript that still has its chat template, the text of the model's last turn.
fn last_turn(text: &str) -> &str {
    static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^\s*(<s>|<bos>|<\|begin_of_text\|>)*\s*(<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|\[INST\]|<\|(user|system)\|>)",
        )
    });
    static TURN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"<\|im_start\|>assistant|assistant<\|end_header_id\|>|<start_of_turn>model|\[/INST\]|<\|assistant\|>",
        )
    });
    if !TEMPLATE.is_match(text) {
        return text;
    }
    TURN.find_iter(text).last().map_or("", |header| &text[header.end()..])
}

/// Some models write to named channels, of which only `final` is their reply.
fn final_channel(text: &str) -> &str {
    if text.contains("<|channel|>") {
        let last = text
            .rsplit_once("<|channel|>final")
            .and_then(|(_, rest)| rest.split_once("<|message|>"));
        last.map_or("", |(_, message)| message)
    } else if text.starts_with("analysis") {
        // The same, decoded without the special tokens. Without a final channel it is only a word.
        text.rsplit_once("assistantfinal").map_or(text, |(_, message)| message)
    } else {
        text
    }
}

/// A block that is never closed runs to the end. One that is only closed was opened in the prompt.
fn without_thoughts(reply: &str) -> String {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)[<\[◁]/?(seed:)?(think|thinking|thought|reasoning|scratchpad|analysis)[>\]▷]|<\|(begin|end)_of_thought\|>",
        )
    });
    let (mut kept, mut is_thinking, mut at) = (String::new(), false, 0);
    for mark in MARK.find_iter(reply) {
        let closes = mark.as_str().contains('/') || mark.as_str().contains("end_of");
        match (is_thinking, closes) {
            (false, false) => kept.extend([&reply[at..mark.start()], "\n"]),
            (false, true) => kept.clear(),
            (true, _) => {}
        }
        is_thinking = !closes;
        at = mark.end();
    }
    kept + if is_thinking { "" } else { &reply[at..] }
}

/// Where a line such as `Question:` follows other text. A base model often answers, and then goes
/// on to ask itself another question.
pub(crate) fn next_question(text: &str) -> Option<usize> {
    static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?im)^[ #*]*(next |new |another )?(question|q|problem|user|human|example)( ?\d+)?[ *]*:",
        )
    });
    let mut starts = QUESTION.find_iter(text).map(|question| question.start());
    starts.find(|&start| !text[..start].trim().is_empty())
}
