//! The places where a reply marks its answer: tags, boxes and labels.

use std::ops::Range;

/// An `<answer>`, a `\boxed{}`, a label with what follows it, or a match of the user's pattern.
#[derive(Clone)]
pub(crate) struct Mark {
    pub(crate) whole: Range<usize>,
    pub(crate) inner: Range<usize>,
}

/// A tag that is never closed runs to the next one, since generation often stops at `</answer>`.
pub(crate) fn tags(lower: &str) -> Vec<Mark> {
    let starts: Vec<_> = lower.match_indices("<answer>").map(|(start, _)| start).collect();
    let mut tags = Vec::new();
    for (index, &start) in starts.iter().enumerate() {
        let inner = start + "<answer>".len();
        let limit = starts.get(index + 1).copied().unwrap_or(lower.len());
        tags.push(match lower[inner..limit].find("</answer>") {
            Some(len) => {
                Mark { whole: start..inner + len + "</answer>".len(), inner: inner..inner + len }
            }
            None => Mark { whole: start..limit, inner: inner..limit },
        });
    }
    tags
}

/// A box that is never closed holds nothing.
pub(crate) fn boxes(text: &str) -> Vec<Mark> {
    let (mut boxes, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find("\\boxed{").map(|found| at + found) {
        let (inner, mut depth) = (start + "\\boxed{".len(), 1);
        let len = text[inner..].bytes().position(|byte| {
            depth += i64::from(byte == b'{') - i64::from(byte == b'}');
            depth == 0
        });
        at = len.map_or(text.len(), |len| inner + len + 1);
        boxes.push(Mark { whole: start..at, inner: inner..inner + len.unwrap_or(0) });
    }
    boxes
}

/// Each label such as `Answer:` or `answer is`. Its `inner` is all the text up to the next label.
pub(crate) fn labels(lower: &str) -> Vec<Mark> {
    let mut labels: Vec<Mark> = Vec::new();
    for (start, word) in lower.match_indices("answer") {
        let rest = lower[start + word.len()..].trim_start_matches(['*', '_', '"', ' ']);
        let is_heading = rest.starts_with(['\n', '\r']);
        let signs = ["is:", "is ", "is\n", ":", "=", "："];
        let after_sign = signs.iter().find_map(|sign| rest.strip_prefix(sign));
        let Some(rest) = after_sign.or(is_heading.then_some(rest)) else { continue };
        if let Some(before) = labels.last_mut() {
            before.whole.end = start;
            before.inner.end = start;
        }
        labels
            .push(Mark { whole: start..lower.len(), inner: lower.len() - rest.len()..lower.len() });
    }
    labels
}
