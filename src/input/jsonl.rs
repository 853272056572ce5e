//! JSON Lines: one object a line. Values other than strings are carried as their source.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::InputOptions;
use super::block::{Scratch, TextCursor, clean_row};
use super::dialect::{is_blank, line_at};
use super::header::{Found, Head};
use super::layout::{self, Evidence, Layout, Syntax};
use crate::error::{Error, Place, Result, quoted};
use crate::record::{CellKind, Row, Span};

pub(super) fn is_likely(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    let text = text.strip_prefix(b"[").map_or(text, <[u8]>::trim_ascii_start);
    text.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

/// The columns are the keys of the first rows, in the order in which they appear.
pub(super) fn detect(
    head: Head,
    options: &InputOptions,
    notices: &mut Vec<String>,
) -> Result<Option<Found>> {
    let (mut names, mut evidence, mut places) = (Vec::new(), Vec::new(), FxHashMap::default());
    let (mut at, mut number, mut first_error) = (0, head.first_line, None);
    while at < head.text.len() {
        let (line, next) = line_at(head.text, at);
        let mut members = Vec::new();
        let parsed = parse(line, &mut members);
        if let (Err(error), false) = (parsed, is_blank(line)) {
            first_error.get_or_insert(error.at(Place::Line(number)));
            // A first row too long for the sample still shows its first keys.
            members.truncate(if next == head.text.len() && !head.is_whole {
                usize::MAX
            } else {
                0
            });
        }
        for (key, value) in members {
            let column = *places.entry(key).or_insert_with_key(|key| {
                names.push(key.to_string());
                evidence.push(Evidence::default());
                names.len() - 1
            });
            if let Ok((text, CellKind::Text)) = value.map_or(Ok(Default::default()), cell_of) {
                evidence[column].add(&text, options.symbols);
            }
        }
        (at, number) = (next, number + 1);
    }
    if names.is_empty() {
        return match first_error {
            None if is_blank(head.text) => Ok(None),
            error => Err(error.unwrap_or_else(|| {
                Error::data("the objects have no keys").help("give each a \"board\"")
            })),
        };
    }
    let board = layout::find_board(&names, &evidence, options, notices)?;
    let syntax = Syntax::Jsonl { ignores_new_keys: options.ignores_new_keys };
    Ok(Some(Found {
        layout: Layout::new(names, board, syntax, options.symbols),
        lines: 0,
        has_rows: true,
    }))
}

pub(super) fn next_row<'s>(
    cursor: &mut TextCursor,
    layout: &Layout,
    scratch: &'s mut Scratch,
) -> Option<Result<Row<'s>>> {
    while cursor.at < cursor.text().len() {
        let (line, next) = line_at(cursor.text(), cursor.at);
        cursor.take_row(next, 1);
        if !is_blank(line) {
            return Some(cursor.charset.check(line).and_then(|()| read_row(line, layout, scratch)));
        }
        scratch.counts.empty += 1;
    }
    None
}

fn read_row<'s>(line: &[u8], layout: &Layout, scratch: &'s mut Scratch) -> Result<Row<'s>> {
    let Scratch { record, spans, board, .. } = scratch;
    let mut members = Vec::with_capacity(layout.names.len());
    parse(line, &mut members)?;
    record.text.clear();
    spans.fill(Span::NULL);
    for (index, (key, value)) in members.iter().enumerate() {
        let in_order = layout.names.get(index).is_some_and(|name| name == key).then_some(index);
        let Some(column) = in_order.or_else(|| layout.names.iter().position(|name| name == key))
        else {
            if let Syntax::Jsonl { ignores_new_keys: true } = layout.syntax {
                continue;
            }
            return Err(Error::data(format!(
                "the key {} is not in the first rows, which set the columns",
                quoted(&**key)
            ))
            .help("add it to the first row (null will do), or pick the columns with --keep"));
        };
        let span = &mut spans[layout.slots[column]];
        if span.kind != CellKind::Null {
            return Err(
                Error::data(format!("the key {} stands twice", quoted(&**key))).help("remove one")
            );
        }
        let (text, kind) =
            value.map_or(Ok(Default::default()), cell_of).map_err(|error| error.in_column(key))?;
        *span = Span::new(record.text.len(), record.text.len() + text.len(), kind);
        record.text.extend_from_slice(text.as_bytes());
    }
    clean_row(layout, &record.text, spans, board)
}

/// A JSON value as a cell.
pub(super) fn cell_of(source: &str) -> Result<(Cow<'_, str>, CellKind)> {
    Ok(match source.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(text) if !text.contains('\\') => (text.into(), CellKind::Text),
        Some(_) => {
            (serde_json::from_str::<String>(source).map_err(invalid)?.into(), CellKind::Text)
        }
        None if source == "null" => ("".into(), CellKind::Null),
        None => (source.into(), CellKind::Json),
    })
}

/// A key, and the source of its value once that has been read.
type Member<'a> = (Cow<'a, str>, Option<&'a str>);

fn parse<'a>(line: &'a [u8], members: &mut Vec<Member<'a>>) -> Result<()> {
    let mut parser = serde_json::Deserializer::from_slice(line);
    parser.deserialize_map(Members(members)).and_then(|()| parser.end()).map_err(|error| match line
        .trim_ascii()
    {
        [b'[', ..] => Error::data("this is a JSON array, not JSON Lines")
            .help("write one object a line (in pandas: to_json(orient=\"records\", lines=True))"),
        _ => invalid(error),
    })
}

fn invalid(error: serde_json::Error) -> Error {
    let complaint = error.to_string();
    let complaint: String =
        complaint.split(" at line ").next().unwrap_or_default().chars().take(80).collect();
    Error::data(format!("not a valid JSON object at byte {}: {complaint}", error.column()))
        .help("write each row on one line, such as {\"board\": \"++-\"}")
}

struct Members<'m, 'a>(&'m mut Vec<Member<'a>>);

impl<'a> Visitor<'a> for Members<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Name(key)) = map.next_key()? {
            let value = map.next_value::<&RawValue>();
            self.0.push((key, value.as_ref().ok().map(|value| value.get())));
            value?;
        }
        Ok(())
    }
}

/// A key, borrowed unless it has escapes.
struct Name<'a>(Cow<'a, str>);

impl<'a> Deserialize<'a> for Name<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let source = <&RawValue>::deserialize(deserializer)?.get();
        cell_of(source)
            .map(|cell| Self(cell.0))
            .map_err(|_| serde::de::Error::custom("a key with a broken escape"))
    }
}
