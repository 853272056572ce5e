//! JSON Lines: one object a line. Values other than strings are carried as their source.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::binding::{Binding, LateKeys, Origin};
use super::delimited::TextCursor;
use super::dialect::{after_line_end, is_blank, line_at};
use super::json::{self, Member, cell_of, name_of};
use super::layout::{self, Evidence, Found, Head, Layout, Nested, Path, Syntax};
use super::options::InputOptions;
use crate::base::{Buffer, Error, Place, Result, quoted};
use crate::batch::{Batch, CellKind, Span};
use crate::game::Symbols;

/// How deep a board is sought inside objects.
const MAX_DEPTH: usize = 8;

pub(super) fn is_likely(text: &[u8]) -> bool {
    text.trim_ascii_start()
        .strip_prefix(b"{")
        .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

/// The columns are the keys of the first rows, in the order in which they appear.
pub(super) fn detect(
    head: Head,
    options: &InputOptions,
    notices: &mut Vec<String>,
) -> Result<Option<Found>> {
    let (mut names, mut evidence, mut places) = (Vec::new(), Vec::new(), FxHashMap::default());
    let (mut samples, mut nested, mut members) =
        (Vec::<Vec<String>>::new(), Vec::new(), Vec::new());
    let (mut at, mut number, mut first_error) = (0, head.first_line, None);
    while at < head.text.len() {
        let (line, next) = line_at(head.text, at);
        if let (Err(error), false) =
            (json::members(line, 0..line.len(), &mut members), is_blank(line))
        {
            first_error.get_or_insert(error.at(Place::Line(number)));
            // A first row too long for the sample still shows its first keys.
            members.retain(|_| next == head.text.len() && !head.is_whole);
        }
        for (key, value) in members.drain(..) {
            let column = *places.entry(name_of(&line[key])).or_insert_with_key(|name| {
                names.push(name.clone());
                evidence.push(Evidence::default());
                samples.push(Vec::new());
                names.len() - 1
            });
            let value = &line[value];
            weigh(value, &mut evidence[column], options.symbols);
            if let [b'{' | b'[', ..] = value {
                samples[column].push(String::from_utf8_lossy(value).into());
                weigh_nested(value, (column, &mut Path::new()), &mut nested, options.symbols);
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
    let (board, board_path) = layout::find_board(&names, &evidence, &nested, options, notices)?;
    Ok(Some(Found {
        layout: Layout { names, board, board_path, syntax: Syntax::Json(samples) },
        lines: 0,
        has_rows: true,
    }))
}

fn weigh(value: &[u8], evidence: &mut Evidence, symbols: Symbols) {
    if let Ok((text, CellKind::Text)) = cell_of(value) {
        evidence.add(&String::from_utf8_lossy(&text), symbols);
    }
}

fn weigh_nested(
    object: &[u8],
    (column, path): (usize, &mut Path),
    nested: &mut Vec<Nested>,
    symbols: Symbols,
) {
    let mut members = Vec::new();
    if path.len() == MAX_DEPTH
        || !object.starts_with(b"{")
        || json::members(object, 0..object.len(), &mut members).is_err()
    {
        return;
    }
    for (key, value) in members {
        path.push(name_of(&object[key]));
        if layout::is_board_name(&path[path.len() - 1]) {
            let known = nested.iter().position(|field| field.0 == column && field.1 == *path);
            nested.extend(known.is_none().then(|| (column, path.clone(), Evidence::default())));
            let index = known.unwrap_or(nested.len() - 1);
            weigh(&object[value.clone()], &mut nested[index].2, symbols);
        }
        weigh_nested(&object[value], (column, path), nested, symbols);
        path.pop();
    }
}

#[derive(Default)]
pub(super) struct JsonDecoder {
    members: Vec<Member>,
    /// For each column, its value in the row at hand.
    values: Vec<Range<usize>>,
    columns: FxHashMap<String, usize>,
    /// Cells that do not stand in the text as they are.
    rewritten: Buffer,
}

impl JsonDecoder {
    pub(super) fn fill(&mut self, cursor: &mut TextCursor, binding: &Binding, batch: &mut Batch) {
        let first = cursor.at;
        self.rewritten.clear();
        while cursor.has_more_for(batch, first) {
            let (text, origin) = (&batch.text[..cursor.end], cursor.origin());
            self.members.clear();
            let flat_end = json::flat_members(text, cursor.at, |member| self.members.push(member))
                .filter(|&end| matches!(text.get(end), None | Some(b'\n' | b'\r')));
            let line =
                cursor.at..flat_end.unwrap_or_else(|| cursor.at + line_at(text, cursor.at).0.len());
            let mut read = cursor.pass(text, after_line_end(text, line.end), 1);
            if flat_end.is_none() {
                if is_blank(&text[line.clone()]) {
                    cursor.empty_rows += 1;
                    continue;
                }
                read = read.and_then(|()| json::members(text, line, &mut self.members));
            }
            match read.and_then(|()| self.add_row(binding, batch, flat_end.is_some())) {
                Ok(()) => (batch.origins[batch.rows], batch.rows) = (origin, batch.rows + 1),
                Err(error) => batch.faults.push((origin, error)),
            }
        }
        batch.text.append(&self.rewritten);
    }

    #[inline]
    fn add_row(&mut self, binding: &Binding, batch: &mut Batch, is_flat: bool) -> Result<()> {
        let (text, names, base) = (&batch.text[..], &binding.layout.names, batch.text.len());
        let late_start = self.rewritten.len();
        self.values.clear();
        self.values.resize(names.len(), 0..0);
        for index in 0..self.members.len() {
            let (key, value) = self.members[index].clone();
            let is_in_order = names.get(index).is_some_and(|name| {
                name.as_bytes() == &text[key.start + 1..key.end - 1]
                    && (is_flat || !name.contains('\\'))
            });
            let Some(column) = (if is_in_order {
                Some(index)
            } else {
                self.column_of(&text[key], &text[value.clone()], binding)?
            }) else {
                continue;
            };
            let earlier = std::mem::replace(&mut self.values[column], value);
            if !matches!(&text[earlier], b"" | b"null") {
                return Err(Error::data(format!(
                    "the key {} stands twice",
                    quoted(&names[column])
                ))
                .help("remove one"));
            }
        }
        let late_keys = Span::new(base + late_start, base + self.rewritten.len(), CellKind::Json);
        for (slot, origin) in binding.origins.iter().enumerate() {
            batch.spans[slot * batch.capacity + batch.rows] = match *origin {
                Origin::Column(column) => {
                    let (mut value, path) =
                        (self.values[column].clone(), &binding.slots[slot].path);
                    if !path.is_empty() {
                        value = json::find(&text[value.clone()], path).map_or(0..0, |inner| {
                            value.start + inner.start..value.start + inner.end
                        });
                    }
                    let source = &text[value.clone()];
                    let cell = match source {
                        [b'"', cell @ .., _] if is_flat => (cell.into(), CellKind::Text),
                        _ => cell_of(source).map_err(|error| error.in_column(&names[column]))?,
                    };
                    match cell {
                        (_, CellKind::Null) => Span::NULL,
                        (_, CellKind::Json) => Span::new(value.start, value.end, CellKind::Json),
                        (Cow::Borrowed(_), kind) => Span::new(value.start + 1, value.end - 1, kind),
                        (Cow::Owned(cell), kind) => {
                            self.rewritten.append(&cell);
                            Span::new(
                                base + self.rewritten.len() - cell.len(),
                                base + self.rewritten.len(),
                                kind,
                            )
                        }
                    }
                }
                Origin::LateKeys => late_keys,
                Origin::Constant(_) => continue,
            };
        }
        Ok(())
    }

    /// The column of a key that is not in its usual place. A late key is dealt with here.
    fn column_of(&mut self, key: &[u8], value: &[u8], binding: &Binding) -> Result<Option<usize>> {
        if self.columns.is_empty() {
            self.columns = binding.layout.names.iter().cloned().zip(0..).collect();
        }
        let mut name = name_of(key);
        match (self.columns.get(&name), &binding.late_keys) {
            (Some(&column), _) => return Ok(Some(column)),
            (None, LateKeys::Ignored) if binding.slots.iter().all(|slot| slot.column != name) => {}
            (None, LateKeys::Passed(taken))
                if binding.slots.iter().all(|slot| slot.column != name) =>
            {
                while taken.contains(&name) {
                    name.insert_str(0, "input_");
                }
                // Writing to memory cannot fail.
                let _ = write!(
                    self.rewritten,
                    "{}:{},",
                    serde_json::Value::from(name),
                    String::from_utf8_lossy(value)
                );
            }
            (None, _) => {
                let cause = format!(
                    "the key {} is not in the first rows, which set the columns",
                    quoted(name)
                );
                return Err(Error::data(cause).help("add it to the first row (null will do), pick the columns with `keep`, or write JSON Lines"));
            }
        }
        Ok(None)
    }
}
